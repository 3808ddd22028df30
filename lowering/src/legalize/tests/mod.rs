//! Random functions mean the same before and after legalization, and end up legal.

mod machines;
mod mixed;
mod program;
mod steps;

use dialects::{Op, Type};

use super::{Legality, legalize_for, machine::Machine};
use crate::{
    SourceLoc, interpret,
    ir::{self, Function, Module, Opcode, SymbolId, Value},
};
use machines::{Gpu, Minimal, Simd};
pub use mixed::case;
use program::{Program, generate};

const MACHINES: [(&str, &dyn Legality); 4] = [
    ("rich", &Simd { is_rich: true }),
    ("plain", &Simd { is_rich: false }),
    ("minimal", &Minimal),
    ("gpu", &Gpu),
];

/// Whether `value` makes, moves or takes apart a tuple.
fn handles_tuple(function: &Function, machine: Machine, value: Value) -> bool {
    let tuple = match function.opcode(value) {
        Opcode::Load(_) | Opcode::Pure(Op::InsertLane) => value,
        Opcode::Pure(Op::ExtractLane) => function.operand(value, 0),
        Opcode::Store(_) => function.operand(value, 1),
        _ => return false,
    };
    let words = machine.rules.max_tuple_words(ir::Access {
        align_log2: 4,
        ..Default::default()
    });
    (2..=words).any(|lanes| function.ty(tuple) == Type::I32.vector(lanes))
}

fn legalized(function: &Function, rules: &dyn Legality) -> Result<Function, String> {
    let mut function = function.clone();
    legalize_for(&mut function, rules).map_err(|error| error.message)?;
    ir::verify(&function)?;
    let machine = Machine::new(rules);
    if !machine.accepts_signature(&function.signature) {
        return Err("the signature is not legal".into());
    }
    for value in function
        .values()
        .filter(|&value| function.block_of(value).is_some())
    {
        if !machine.accepts(&function, value) && !handles_tuple(&function, machine, value) {
            return Err(format!("`{}` is not legal", function.display(value)));
        }
    }
    Ok(function)
}

/// Checks the programs that `body` makes, on each machine.
fn check_with(seeds: u64, others: impl Fn(u64) -> Vec<Function>, body: impl Fn(&mut Program)) {
    let seeds = testbed::seeds::range(seeds);
    let real = crate::targets()
        .iter()
        .map(|target| (target.identity().name, target.legality()));
    let machines: Vec<_> = MACHINES.into_iter().chain(real).collect();
    let mut conclusive = 0;
    for seed in seeds.clone() {
        let (name, rules) = machines[seed as usize % machines.len()];
        let (function, argument) = generate(seed, rules.has_runtime(), &body);
        let mut before = Module {
            functions: vec![function],
            ..Module::default()
        };
        before.functions.extend(others(seed));
        let context = || format!("seed {seed} on {name}, from\n{}", before.functions[0]);
        let functions = before
            .functions
            .iter()
            .map(|function| legalized(function, rules));
        let functions = functions.collect::<Result<_, _>>();
        let functions = functions.unwrap_or_else(|fault| panic!("{fault}: {}", context()));
        let after = Module {
            functions,
            ..Module::default()
        };
        match interpret::compare(&before, &after, SymbolId::from_u32(0), &[argument]) {
            Ok(is_defined) => conclusive += u64::from(is_defined),
            Err(fault) => panic!("{fault}: {}to\n{}", context(), after.functions[0]),
        }
    }
    assert!(
        2 * conclusive > seeds.end - seeds.start,
        "most programs must be defined"
    );
}

fn check(seeds: u64, body: impl Fn(&mut Program)) {
    check_with(seeds, |_| Vec::new(), body);
}

/// Checks one `step` on scalars and vectors of what `scalar` gives.
fn check_step(seeds: u64, scalar: fn(&mut Program) -> Type, step: fn(&mut Program, Type)) {
    check(seeds, |program| {
        let scalar = scalar(program);
        let ty = program.shaped(scalar);
        step(program, ty);
    });
}

fn check_vectors(seeds: u64, step: fn(&mut Program, Type)) {
    check(seeds, |program| {
        let ty = program.scalar().vector(program.lanes());
        step(program, ty);
    });
}

#[test]
fn integer_operations() {
    check_step(1500, |p| p.integer(), |p, ty| p.integer_step(ty));
}

#[test]
fn divisions() {
    check_step(300, |p| p.integer(), |p, ty| p.division_step(ty));
}

#[test]
fn float_operations() {
    check_step(1000, |p| p.float(), |p, ty| p.float_step(ty));
}

#[test]
fn conversions() {
    check_step(1000, |p| p.scalar(), |p, ty| p.conversion_step(ty));
}

#[test]
fn bitcasts() {
    check_step(400, |p| p.scalar(), |p, ty| p.bitcast_step(ty));
}

#[test]
fn selects() {
    check_step(300, |p| p.scalar(), |p, ty| p.select_step(ty));
}

#[test]
fn lane_moves() {
    check_vectors(400, |p, ty| (0..3).for_each(|_| p.lane_step(ty)));
}

#[test]
fn reductions() {
    check_vectors(400, |p, ty| p.reduction_step(ty));
}

#[test]
fn masked_accesses() {
    check_vectors(100, |p, ty| (0..2).for_each(|_| p.masked_step(ty)));
}

#[test]
fn bulk_memory() {
    check(200, |p| p.bulk_step());
}

#[test]
fn atomics() {
    check(300, |p| p.atomic_step());
}

#[test]
fn phis_and_switches() {
    check_step(150, |p| p.scalar(), |p, ty| p.control_step(ty));
}

#[test]
fn chains_of_operations() {
    check(150, |program| {
        let mut ty = program.any_type();
        for _ in 0..8 {
            match program.rng.u32(..6) {
                0 => program.conversion_step(ty),
                1 => program.select_step(ty),
                2 if ty.is_vector() => program.lane_step(ty),
                _ if ty.is_float() => program.float_step(ty),
                _ => program.integer_step(ty),
            }
            ty = program
                .results
                .last()
                .map_or(ty, |&last| program.build.ty(last));
        }
    });
}

#[test]
fn calls() {
    let call = |program: &mut Program| {
        let ty = program.any_type();
        program.call_step(ty);
    };
    let reverser = |seed| {
        let (caller, _) = generate(seed, true, call);
        let site = caller.calls.values().next().expect("it calls");
        vec![mixed::reverser(SymbolId::from_u32(1), site)]
    };
    check_with(200, reverser, call);
}

#[test]
fn the_longest_vectors() {
    check(4, |program| {
        let ty = Type::I16.vector(Type::MAX_LANES);
        program.select_step(ty);
        program.reduction_step(ty);
    });
}

#[test]
fn legal_code_is_left_alone() {
    let (mut function, _) = generate(0, true, |program| {
        let x = program.loaded(Type::F32.vector(4), &[0; 4]);
        program.emit(Op::Fma, Type::F32.vector(4), &[x, x, x]);
    });
    let values = function.value_count();
    let changed = legalize_for(&mut function, &Simd { is_rich: true });
    assert_eq!(
        (changed.ok(), function.value_count()),
        (Some(false), values)
    );
}

#[test]
fn what_has_no_remedy_is_an_error_at_its_location() {
    let (mut function, _) = generate(0, false, |program| {
        let x = program.loaded(Type::F32.vector(3), &[0; 3]);
        program.build.loc = SourceLoc(7);
        program.emit(Op::Erf, Type::F32.vector(3), &[x]);
    });
    let error = legalize_for(&mut function, &Gpu).expect_err("there is no libm");
    assert_eq!(error.loc, SourceLoc(7));
    assert_eq!(error.message, "this target cannot compute Erf of f32");
}
