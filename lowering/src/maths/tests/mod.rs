//! Each expansion, compiled and run, is within one unit in the last place. A scalar gets the bits
//! that a lane does, and every CPU gets the same. `driver.c` makes the operands and measures.

use std::{fmt::Write, fs, path::Path, sync::Arc};

use dialects::{Flags, Op, Type};
use tempfile::TempDir;
use testbed::{Toolchain, seeds, tool::Run};

use super::{cost, expand};
use crate::{
    Options, Output, SourceLoc, Target,
    cfg::Block,
    compile,
    ir::{
        Access, Builder, Function, Linkage, Module, Opcode, Parameter, Position, Signature,
        SymbolKind,
    },
    tests::{cpus, symbol},
};

/// As in the driver.
const LANES: u32 = 16;

/// A function of one precision.
#[derive(Clone, Copy)]
struct Kernel {
    op: Op,
    lane: Type,
    libm: &'static str,
}

impl Kernel {
    fn all() -> impl Iterator<Item = Self> {
        let functions = dialects::OPS
            .iter()
            .filter_map(|info| Some((info.op, info.libm?)));
        functions
            .flat_map(|(op, libm)| [Type::F32, Type::F64].map(|lane| Self { op, lane, libm }))
            .filter(|kernel| cost(kernel.op, kernel.lane, Flags::NONE).is_some())
    }

    fn name(self) -> String {
        format!("{}_{}", self.libm, self.lane)
    }

    /// Adds `void form(T *x, T *y, T *result)`. Only a scalar needs to be expanded by hand.
    fn define(self, module: &mut Module, form: &str, ty: Type, flags: Flags) -> String {
        let name = format!("{form}_{}", self.name());
        let id = (module.symbols).push(symbol(&name, SymbolKind::Function, Linkage::External));
        let signature = Signature {
            parameters: vec![Parameter::new(Type::I64); 3],
            ..Signature::default()
        };
        let mut function = Function::new(id, Arc::new(signature));
        let end = Position::End(Block::ENTRY);
        let mut b = Builder::new(&mut function, end, SourceLoc::default());
        let [x, y, output] =
            [0, 1, 2].map(|index| b.emit(Opcode::Parameter(index), Type::I64, &[]));
        let operands = [x, y].map(|address| b.load(ty, address, Access::default()));
        let operands = &operands[..self.op.info().arity];
        let result = match ty.is_vector() {
            true => b.emit_flagged(self.op, ty, operands, flags),
            false => expand(&mut b, self.op, operands, flags),
        };
        b.store(output, result, Access::default());
        b.terminate(Opcode::Return, &[], &[]);
        module.functions.push(function);
        name
    }
}

/// The driver, linked with every kernel.
struct Driver {
    machine: Toolchain,
    folder: TempDir,
}

impl Driver {
    fn new(target: &'static dyn Target) -> Self {
        let (mut module, mut declarations, mut rows) =
            (Module::default(), String::new(), String::new());
        for kernel in Kernel::all() {
            let Kernel { op, lane, libm } = kernel;
            let forms = [
                kernel.define(&mut module, "vector", lane.vector(LANES), Flags::NONE),
                kernel.define(&mut module, "scalar", lane, Flags::NONE),
                kernel.define(&mut module, "finite", lane.vector(LANES), Flags::FAST),
            ];
            let (name, forms) = (kernel.name(), forms.join(", "));
            let (is_single, arity) = (u8::from(lane == Type::F32), op.info().arity);
            writeln!(declarations, "Code {forms};").unwrap();
            writeln!(
                rows,
                r#"{{"{name}", {is_single}, {arity}, {forms}, {libm}, {libm}l}},"#
            )
            .unwrap();
        }
        let options = Options {
            target,
            output: Output::Object,
            parallel: false,
            verify: true,
            print: false,
        };
        let (machine, folder) = (
            Toolchain::named(target.identity().name),
            TempDir::new().unwrap(),
        );
        let header = format!("{declarations}static const Kernel KERNELS[] = {{\n{rows}}};\n");
        fs::write(folder.path().join("kernels.h"), header).unwrap();
        fs::write(
            folder.path().join("kernels.o"),
            compile(module, &options).unwrap(),
        )
        .unwrap();
        let mut link = machine.gcc();
        link.current_dir(&folder)
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/maths/tests/driver.c"))
            .args([
                "-O3",
                "-fno-trapping-math",
                "-ffp-contract=off",
                "-I.",
                "kernels.o",
                "-lm",
                "-o",
                "driver",
            ])
            .args(machine.is_native().then_some("-mavx2"));
        link.run().unwrap();
        Self { machine, folder }
    }

    /// Prints the errors, checks them, and gives each kernel's name and digest.
    fn measure(&self, arguments: &[&str]) -> Vec<String> {
        let program = self.folder.path().join("driver");
        let report = (self.machine.runner().arg(program).args(arguments).text()).unwrap();
        print!("{report}");
        let check = |line: &str| {
            let words = Vec::from_iter(line.split(' '));
            let error: f64 = words[1].parse().unwrap();
            assert!(error < 1.0, "on {}: {line}", self.machine.name());
            format!("{} {}", words[0], words[3])
        };
        report.lines().map(check).collect()
    }
}

#[test]
fn special_and_sampled_operands() {
    let seeds = seeds::range(500);
    let [first, count] = [seeds.start, seeds.end - seeds.start].map(|number| number.to_string());
    let mut first_digests = None;
    for target in cpus() {
        let digests = Driver::new(target).measure(&["sample", &first, &count]);
        assert_eq!(digests.len(), Kernel::all().count());
        assert_eq!(
            &digests,
            first_digests.get_or_insert_with(|| digests.clone())
        );
    }
}

/// `ONLY` picks functions by the start of their names.
#[test]
#[ignore = "it takes minutes, and `make fuzz` runs it"]
fn every_single() {
    let is_native = |target: &&dyn Target| Toolchain::named(target.identity().name).is_native();
    let Some(target) = cpus().into_iter().find(is_native) else {
        return println!("skipped: this would take days in an emulator");
    };
    let (driver, only) = (
        Driver::new(target),
        std::env::var("ONLY").unwrap_or_default(),
    );
    for kernel in Kernel::all().filter(|kernel| kernel.name().starts_with(&only)) {
        if kernel.lane == Type::F32 && kernel.op.info().arity == 1 {
            for part in 0..16 {
                assert_eq!(
                    driver.measure(&[&kernel.name(), &part.to_string()]).len(),
                    1
                );
            }
        }
    }
}

#[test]
fn cost_counts_registers() {
    let of = |op, lane| cost(op, lane, Flags::NONE);
    assert!((15..25).contains(&of(Op::Exp, Type::F32).unwrap()));
    assert!(
        of(Op::Sin, Type::F64).unwrap() < 60,
        "huge angles do not count"
    );
    assert!(of(Op::Exp, Type::F16) > of(Op::Exp, Type::F32).map(|cost| 2 * cost));
    assert_eq!(
        [of(Op::Erfc, Type::F64), of(Op::FAdd, Type::F32)],
        [None; 2]
    );
}
