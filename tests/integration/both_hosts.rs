//! The rules give the same values on MLIR's operations and on the back end's SSA.
//!
//! Each rule's examples and some seeded graphs are written as one module. What either host makes of
//! it must do what the module itself permits, in the reference interpreter.

#[path = "../../dialects/tests/dialects/graphs.rs"]
mod graphs;

use std::fmt::Write;

use dialects::{
    Constant, Flags, Graph, Op, Signedness, Type,
    example::{Definition, Example, Id},
    rules,
};
use lowering::{
    Target,
    interpret::{Argument, Effects, Interpreter},
    ir,
};

use crate::{invocation::rust_opt, run::in_process};

fn mlir_type(ty: Type) -> String {
    if ty.is_vector() {
        format!("vector<{ty}>")
    } else {
        ty.to_string()
    }
}

fn constant(ty: Type, constant: &Constant) -> String {
    let lanes = (0..ty.lanes() as usize).map(|lane| format!("{:#x}", constant.lane(lane)));
    let lanes = lanes.collect::<Vec<_>>().join(", ");
    let value = if ty.is_vector() {
        format!("dense<[{lanes}]>")
    } else {
        lanes
    };
    format!("llvm.mlir.constant({value} : {0}) : {0}", mlir_type(ty))
}

/// In MLIR's generic syntax, as our own operation or else the `llvm` one.
fn operation(g: &Example, value: Id, op: Op) -> String {
    let (node, info) = (&g.nodes()[value], op.info());
    let mut operands = &node.operands[..];
    let mut twins = info.twins.iter().filter(|twin| twin.starts_with("llvm."));
    let name = match op {
        Op::Splat => "vector.broadcast",
        Op::Shuffle => "llvm.shufflevector",
        _ => info.own_name.or(twins.next().copied()).unwrap(),
    };
    let flags = node.flags.names().join(", ");
    let mut attributes = Vec::from_iter(match op {
        _ if flags.is_empty() => None,
        _ if info.own_name.is_some() => Some(format!("fastmath = #arith.fastmath<{flags}>")),
        _ => Some(format!("fastmathFlags = #llvm.fastmath<{flags}>")),
    });
    attributes.extend(match op {
        Op::FCmp(condition) => Some(format!("predicate = {}", condition as u8)),
        Op::IsClass(classes) => Some(format!("bit = {} : i32", classes.bits())),
        Op::MulWide(Signedness::Unsigned) => Some("isUnsigned".into()),
        Op::Shuffle => {
            let mask = g.constant(*operands.split_off_last().unwrap()).unwrap();
            let lanes = (0..node.ty.lanes() as usize).map(|lane| mask.lane(lane).to_string());
            Some(format!(
                "mask = array<i32: {}>",
                lanes.collect::<Vec<_>>().join(", ")
            ))
        }
        _ => None,
    });
    let list =
        |item: &dyn Fn(Id) -> String| Vec::from_iter(operands.iter().map(|&v| item(v))).join(", ");
    let (values, types) = (list(&|v| format!("%v{v}")), list(&|v| mlir_type(g.ty(v))));
    let (attributes, result) = (attributes.join(", "), mlir_type(node.ty));
    format!("\"{name}\"({values}) {{{attributes}}} : ({types}) -> {result}")
}

/// It returns the first result, and stores the others only to give them a user.
fn function(g: &Example, name: &str, dialect: &str) -> String {
    let (mut parameters, mut body) = ("%out: !llvm.ptr".to_owned(), String::new());
    for (value, node) in g.nodes().iter().enumerate() {
        let definition = match &node.definition {
            Definition::Constant(bits) => constant(node.ty, bits),
            Definition::Undefined => format!("llvm.mlir.poison : {}", mlir_type(node.ty)),
            &Definition::Operation(op) => operation(g, value, op),
            Definition::Input(_) | Definition::Argument => {
                write!(parameters, ", %v{value}: {}", mlir_type(node.ty)).unwrap();
                continue;
            }
        };
        writeln!(body, "  %v{value} = {definition}").unwrap();
    }
    for &other in &g.results()[1..] {
        let ty = mlir_type(g.ty(other));
        writeln!(
            body,
            "  llvm.store volatile %v{other}, %out : {ty}, !llvm.ptr"
        )
        .unwrap();
    }
    let (result, ty) = (g.results()[0], mlir_type(g.ty(g.results()[0])));
    format!(
        "{dialect}.func @{name}({parameters}) -> {ty} {{\n{body}  {dialect}.return %v{result} : {ty}\n}}\n"
    )
}

/// Whether the contract lets the graph round in more than one way.
fn is_relaxed(g: &Example) -> bool {
    g.nodes().iter().any(|node| {
        node.flags
            .intersects(Flags::REASSOC | Flags::CONTRACT | Flags::ARCP)
            || node.definition == Definition::Operation(Op::FMulAdd)
    })
}

/// A relaxed graph gets small positive numbers, on which its ways of rounding stay close.
fn arguments(g: &Example, random: &mut fastrand::Rng) -> Vec<Argument> {
    let mut lane = |ty: Type| match random.u8(..3) {
        _ if !ty.is_float() => random.u128(..) & ty.lane_mask(),
        _ if is_relaxed(g) => ty.format().round(random.choice([0.25, 1.0, 4.0]).unwrap()),
        0 => random.u128(..) & ty.lane_mask(),
        _ => ty.format().round(random.choice(graphs::CONSTANTS).unwrap()),
    };
    let inputs = g
        .nodes()
        .iter()
        .filter(|node| matches!(node.definition, Definition::Input(_)));
    let values = inputs.map(|node| (0..node.ty.lanes()).map(|_| lane(node.ty)).collect());
    let out = Argument::Buffer(vec![0; 16]);
    [out]
        .into_iter()
        .chain(values.map(Argument::Value))
        .collect()
}

fn agree(wanted: &Effects, got: &Effects, may_round: bool) -> bool {
    let (wanted, got) = (&wanted.results[0], &got.results[0]);
    wanted.lanes.iter().zip(&got.lanes).all(|(a, b)| {
        let is_close = || {
            let [a, b] = [a, b].map(|lane| wanted.ty.format().to_f64(lane.bits));
            (a - b).abs() < 0.02 * (1.0 + a.abs()) || !a.is_finite()
        };
        a.permits(wanted.ty, *b) || may_round && b.defined().is_some() && is_close()
    })
}

fn size(module: &ir::Module) -> usize {
    let size = |f: &ir::Function| f.blocks().flat_map(|block| f.instructions(block)).count();
    module.functions.iter().map(size).sum()
}

/// The module as it is, then after each way of running the rules.
fn versions(text: &str, target: &'static dyn Target) -> Vec<(String, ir::Module)> {
    let file = tempfile::NamedTempFile::with_suffix(".mlir").unwrap();
    let read = |text: &str| {
        std::fs::write(&file, text).unwrap();
        in_process::read(file.path(), target).unwrap()
    };
    let mut optimized = read(text);
    in_process::optimize_module(&mut optimized, target);
    let combine = format!("--rarith-combine=target={}", target.identity().name);
    let mut versions = vec![
        ("input".into(), read(text)),
        ("the back end".into(), optimized),
    ];
    for pass in ["--canonicalize".into(), combine] {
        let module = read(&rust_opt(&pass).stdin(text).text());
        versions.push((pass, module));
    }
    versions
}

#[test]
fn they_give_the_same_values() {
    let mut random = fastrand::Rng::with_seed(9);
    let families = rules::FAMILIES.iter().copied().chain([&rules::SPLITTING]);
    let examples = families
        .flat_map(|family| family.rules)
        .flat_map(|rule| rule.examples);
    let mut graphs: Vec<_> = examples.map(|text| Example::parse(text)).collect();
    graphs.extend((0..300).map(|_| graphs::seeded(&mut random)));
    // The rules build in the dialects of the function around them.
    let functions = (graphs.iter().enumerate()).flat_map(|(index, g)| {
        ["func", "llvm"].map(|dialect| (g, format!("{dialect}{index}"), dialect))
    });
    let functions: Vec<_> = functions.collect();
    let text: String = functions
        .iter()
        .map(|(g, name, dialect)| function(g, name, dialect))
        .collect();

    for &target in lowering::targets()
        .iter()
        .filter(|target| bench::chips::runs_every_test(target.identity().name))
    {
        let versions = versions(&text, target);
        let mut interpreters = Vec::from_iter(versions.iter().map(|(_, m)| Interpreter::new(m)));
        for (g, name, _) in &functions {
            for arguments in [(); 6].map(|()| arguments(g, &mut random)) {
                let mut effects = interpreters.iter_mut().map(|interpreter| {
                    let symbol = interpreter.function_named(name).unwrap().symbol;
                    interpreter.call(symbol, &arguments).unwrap()
                });
                let wanted = effects.next().unwrap();
                for (got, (host, _)) in effects.zip(&versions[1..]) {
                    assert!(
                        agree(&wanted, &got, is_relaxed(g)),
                        "{host} on {g} in @{name} for {arguments:x?}: {:?}, not {:?}",
                        got.results,
                        wanted.results,
                    );
                }
            }
        }
        for (host, module) in &versions[1..] {
            assert!(
                size(module) < size(&versions[0].1) * 9 / 10,
                "{host} did little"
            );
        }
    }
}

#[test]
fn a_long_sum_becomes_one_chain_in_mlir() {
    const PRODUCTS: usize = 10_000;
    let mut text = "func.func @f(%a: f32, %b: f32, %e: f32) -> f32 {\n".to_owned();
    text += "%s1 = rarith.mulf %a, %a fastmath<fast> : f32\n";
    for n in 2..=PRODUCTS {
        writeln!(text, "%m{n} = rarith.mulf %a, %b fastmath<fast> : f32").unwrap();
        writeln!(
            text,
            "%s{n} = rarith.addf %s{}, %m{n} fastmath<fast> : f32",
            n - 1
        )
        .unwrap();
    }
    writeln!(
        text,
        "%r = rarith.addf %e, %s{PRODUCTS} fastmath<fast> : f32"
    )
    .unwrap();
    text += "return %r : f32\n}";
    for pass in ["--canonicalize", "--canonicalize=top-down=false"] {
        let result = rust_opt(pass).stdin(&text).text();
        let counts = ["rarith.", "rarith.fma"].map(|name| result.matches(name).count());
        assert_eq!(counts, [PRODUCTS; 2], "{pass}");
    }
}

#[test]
fn divisions_share_one_reciprocal_in_mlir() {
    let text = "func.func @f(%x: f32, %y: f32, %d: f32) -> (f32, f32) {
        %p = rarith.divf %x, %d fastmath<arcp> : f32
        %q = rarith.divf %y, %d fastmath<arcp> : f32
        return %p, %q : f32, f32
    }";
    let result = rust_opt("--rarith-combine=target=aarch64")
        .stdin(text)
        .text();
    let counts = ["rarith.divf", "rarith.mulf"].map(|name| result.matches(name).count());
    assert_eq!(counts, [1, 2], "{result}");
}
