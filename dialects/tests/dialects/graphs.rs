//! Graphs to try the rules on. The tests of the two real hosts include this file too.

use dialects::{
    Constant, Flags, Graph,
    Op::{self, *},
    Type,
    example::{Definition, Example},
};

pub const TARGETS: [Option<&str>; 5] = [
    None,
    Some("aarch64"),
    Some("ppc64le"),
    Some("x86_64"),
    Some("gfx1030"),
];
pub const OPS: [Op; 18] = [
    FNeg, FAdd, FSub, FMul, Fma, FDiv, FAbs, Sqrt, FMulAdd, Fmad, FMulLegacy, FmaLegacy, MinNum,
    Maximum, FMed3, Rcp, Floor, Fract,
];
pub const CONSTANTS: [f64; 7] = [0.0, -0.0, 1.0, -1.0, 3.0, f64::INFINITY, f64::NAN];
const FLAG_SETS: [Flags; 5] = [
    Flags::NONE,
    Flags::FAST,
    Flags::NSZ,
    Flags::CONTRACT,
    Flags::REASSOC.union(Flags::CONTRACT),
];

/// A graph of inputs and constants alone.
pub fn leaves(ty: Type, target: Option<&str>, inputs: &[&str], constants: &[f64]) -> Example {
    let mut g = Example::default();
    g.target = target.map(str::to_owned);
    for name in inputs {
        g.add(Definition::Input((*name).into()), ty, Flags::NONE, &[]);
    }
    for &constant in constants {
        g.build_constant(ty, Constant::Splat(ty.format().round(constant)));
    }
    g
}

/// Up to a dozen operations, mostly with the same flags, and mostly with one user each.
pub fn seeded(random: &mut fastrand::Rng) -> Example {
    let ty = random
        .choice([Type::F16, Type::F32, Type::F64, Type::F32.vector(2)])
        .unwrap();
    let constants = [(); 2].map(|()| random.choice(CONSTANTS).unwrap());
    let mut g = leaves(
        ty,
        random.choice(TARGETS).unwrap(),
        &["x", "y", "z"],
        &constants,
    );
    let usual = random.choice(FLAG_SETS).unwrap();
    let ops = &OPS[..random.choice([5, 8, OPS.len()]).unwrap()];
    let first = g.nodes().len();
    for count in first..first + random.usize(3..12) {
        let op = *random.choice(ops).unwrap();
        let unused: Vec<_> = (first..count).filter(|&value| !g.is_live(value)).collect();
        let mut operands: Vec<_> = (0..op.info().arity)
            .map(|_| random.usize(..first + 1).min(count - 1))
            .collect();
        for value in random.choose_multiple(unused, op.info().arity.min(2)) {
            operands[random.usize(..op.info().arity)] = value;
        }
        if random.u8(..4) == 0 {
            operands[0] = random.usize(..count);
        }
        let is_odd = !usual.is_empty() && random.u8(..6) == 0;
        let flags = if is_odd {
            Flags::from_bits_retain(random.u16(..128))
        } else {
            usual
        };
        g.build_as(op, ty, &operands, flags);
    }
    for value in (first..g.nodes().len()).rev() {
        if !g.is_live(value) {
            g.add_result(value);
        }
    }
    g
}
