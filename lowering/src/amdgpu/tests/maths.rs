//! Float arithmetic is exact, and the maths library keeps the bounds that its manual gives.

use std::sync::Arc;

use dialects::{Flags, Op, Type, semantics::compute_lane};
use emulator::{Call, Gpu};

use super::{CHIPS, load, program::symbol};
use crate::{
    SourceLoc,
    cfg::Block,
    ir::{Builder, Function, Module, Opcode, Parameter, Position, Signature, SymbolKind},
};

const MANUAL: &str = include_str!("../../../../docs/amdgpu-maths.md");

/// A function that does one operation.
#[derive(Clone, Copy, Debug)]
struct Probe {
    op: Op,
    ty: Type,
    flags: Flags,
    flushes: bool,
}

/// Bits of the operands, of which a function takes the first few.
type Operands = [u128; 3];

impl Probe {
    fn new(op: Op, ty: Type) -> Self {
        let (flags, flushes) = (Flags::NONE, false);
        Self {
            op,
            ty,
            flags,
            flushes,
        }
    }

    fn add_to(self, module: &mut Module) {
        let name = symbol(format!("f{}", module.functions.len()), SymbolKind::Function);
        let signature = Signature {
            parameters: vec![Parameter::new(self.ty); 3],
            results: vec![Parameter::new(self.ty)],
            named_parameters: None,
        };
        let mut function = Function::new(module.symbols.push(name), Arc::new(signature));
        function.attributes.denormals.may_flush_f32 = self.flushes;
        let start = Position::End(Block::ENTRY);
        let mut b = Builder::new(&mut function, start, SourceLoc::default());
        let operands = [0, 1, 2].map(|index| b.emit(Opcode::Parameter(index), self.ty, &[]));
        let operands = &operands[..self.op.info().arity];
        let result = b.emit_flagged(self.op, self.ty, operands, self.flags);
        b.terminate(Opcode::Return, &[result], &[]);
        module.functions.push(function);
    }

    fn run(self, gpu: &mut Gpu, index: usize, inputs: &[Operands]) -> Vec<u128> {
        let result_words = self.ty.bits().div_ceil(32) as usize;
        let words = |&bits: &u128| (0..result_words).map(move |word| (bits >> (32 * word)) as u32);
        let mut results = Vec::new();
        for wave in inputs.chunks(32) {
            let lanes = wave
                .iter()
                .map(|lane| lane.iter().flat_map(words).collect());
            let call = Call {
                function: &format!("f{index}"),
                arguments: &lanes.collect::<Vec<_>>(),
                result_words,
                flushes_f32: self.flushes,
            };
            let lanes = (gpu.call(&call)).unwrap_or_else(|fault| panic!("{self:?}: {fault}"));
            results.extend(lanes.iter().map(|words| {
                let bits =
                    (words.iter().rev()).fold(0, |bits, &word| bits << 32 | u128::from(word));
                bits & ((1 << self.ty.bits()) - 1)
            }));
        }
        results
    }

    /// The operands as numbers, and the result in double precision.
    fn reference(self, operands: Operands) -> ([f64; 3], f64) {
        let numbers = operands.map(|bits| self.ty.format().to_f64(bits));
        let doubles = numbers.map(|number| (Type::F64, number.to_bits().into()));
        let result = compute_lane(self.op, Type::F64, &doubles[..self.op.info().arity]);
        (numbers, f64::from_bits(result.value as u64))
    }

    /// In units in the last place. Zeros, infinities and NaNs must be what they should.
    fn error(self, got: u128, wanted: f64) -> f64 {
        let format = self.ty.format();
        let (got, rounded) = (format.to_f64(got), format.to_f64(format.round(wanted)));
        let is_flushed = self.flushes && got == 0.0 && wanted.abs() <= f32::MIN_POSITIVE.into();
        if got.is_nan() && wanted.is_nan() || got.to_bits() == rounded.to_bits() {
            return 0.0;
        }
        let is_special = !wanted.is_finite() || wanted == 0.0 || got.is_nan();
        if is_special || got.is_sign_negative() != wanted.is_sign_negative() {
            return f64::INFINITY;
        }
        let largest = format.to_f64(format.infinity() - 1);
        let [got, wanted] = [got, wanted].map(|number| number.abs().min(largest));
        let exponent = ((wanted.to_bits() >> 52) as i32 - 1023).max(format.min_exponent());
        let ulps =
            (got - wanted).abs() / 2_f64.powi(exponent) * 2_f64.powi(format.fraction_bits() as i32);
        if is_flushed { 0.0 } else { ulps }
    }

    /// Every pair of special values, and then numbers of every kind.
    fn inputs(self, rng: &mut fastrand::Rng) -> Vec<Operands> {
        let format = self.ty.format();
        let (normal, infinity) = (format.smallest_normal(), format.infinity());
        // The first is hard for `erfc`. The last two are the single and the double nearest to a
        // multiple of a quarter turn.
        let notable = [
            f64::from(f32::from_bits(0x3b34_fa78)),
            0.5,
            1.0,
            2.0,
            3.0,
            7.729_178_919_452_9e28,
            5.319_372_648_326_541e255,
        ];
        let special = [
            0,
            1,
            normal - 1,
            normal,
            infinity - 1,
            infinity,
            infinity + 1,
        ]
        .into_iter()
        .chain([format.quiet_nan(), format.one() - 1, format.one() + 1])
        .chain(notable.map(|number| format.round(number)))
        .flat_map(|bits| [bits, bits | format.sign_bit()]);
        let seconds = if self.op.info().arity > 1 {
            usize::MAX
        } else {
            1
        };
        let pairs =
            (special.clone()).flat_map(|a| special.clone().take(seconds).map(move |b| [a, b, a]));
        let random = testbed::seeds::range(320).map(|_| self.random_operands(rng));
        let flush = |bits: u128| match self.flushes && format.magnitude(bits) < normal {
            true => bits & format.sign_bit(),
            false => bits,
        };
        pairs.chain(random).map(|lane| lane.map(flush)).collect()
    }

    fn random_operands(self, rng: &mut fastrand::Rng) -> Operands {
        let format = self.ty.format();
        let most = f64::from(format.max_exponent());
        let mut numbers = [(); 3].map(|()| {
            let spread = rng.f64() * 2.0 - 1.0;
            match rng.u8(..8) {
                0 | 1 => format.to_f64(rng.u128(..2 * format.sign_bit())),
                2 => spread * most * 1.2,
                3 => spread * 2_f64.powi(rng.i32(-30..40)),
                4 => 1.0 + spread * 2_f64.powi(rng.i32(-30..0)),
                5 => f64::from(rng.i32(..) >> rng.u32(..32)) * std::f64::consts::FRAC_PI_2,
                _ => spread * 2_f64.powi(rng.i32(0..4)),
            }
        });
        // The hardest powers are those that only just fit.
        if self.op == Op::Pow && rng.bool() {
            numbers[1] = ((rng.f64() * 2.0 - 1.0) * most / numbers[0].abs().log2()).round();
        }
        numbers.map(|number| format.round(number))
    }
}

/// Calls `check` with each probe, its inputs and its results. The chips take turns, and their
/// estimates err both ways.
fn run_all(probes: &[Probe], mut check: impl FnMut(Probe, &[Operands], &[u128])) {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut probes = probes.to_vec();
    rng.shuffle(&mut probes);
    for (chip, share) in CHIPS.iter().zip(probes.chunks(probes.len().div_ceil(4))) {
        let mut module = Module::default();
        share.iter().for_each(|probe| probe.add_to(&mut module));
        let mut gpu = load(&module, chip);
        for (index, &probe) in share.iter().enumerate() {
            let inputs = probe.inputs(rng);
            for estimates_high in [false, true] {
                gpu.conditions.estimates_high = estimates_high;
                check(probe, &inputs, &probe.run(&mut gpu, index, &inputs));
            }
        }
    }
}

fn library() -> impl Iterator<Item = (Op, &'static str)> {
    let functions = dialects::OPS
        .iter()
        .filter_map(|info| Some((info.op, info.libm?)));
    functions.filter(|(op, _)| !matches!(op, Op::FRem | Op::Ldexp))
}

/// The cell of the manual's table in this function's row.
fn documented_bound(Probe { op, ty, .. }: Probe) -> f64 {
    let name = format!("`{}`", op.info().libm.unwrap());
    let row = MANUAL
        .lines()
        .find(|line| line.starts_with('|') && line.contains(&name));
    let column = ty.bits().ilog2() as usize - 2;
    let cell = row.and_then(|row| row.split('|').nth(column));
    cell.expect("each function has a row")
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn the_maths_library_keeps_its_documented_bounds() {
    let probes = library().flat_map(|(op, _)| {
        let [half, single, double] = [Type::F16, Type::F32, Type::F64].map(|ty| Probe::new(op, ty));
        let flushing = Probe {
            flushes: true,
            ..single
        };
        [half, single, double, flushing]
    });
    let mut faults = Vec::new();
    run_all(&probes.collect::<Vec<_>>(), |probe, inputs, results| {
        let errors = inputs.iter().zip(results).map(|(&operands, &got)| {
            let (numbers, wanted) = probe.reference(operands);
            (probe.error(got, wanted), numbers, got)
        });
        let (error, [x, y, _], got) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let report = format!("{probe:?}: {error:.2} ulps at {x:e}, {y:e}, which gave {got:#x}");
        println!("{report}");
        faults.extend((error > documented_bound(probe)).then_some(report));
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn approximate_functions_keep_their_documented_bounds() {
    let probes = library().map(|(op, _)| Probe {
        flags: Flags::AFN,
        ..Probe::new(op, Type::F32)
    });
    run_all(&probes.collect::<Vec<_>>(), |probe, inputs, results| {
        for (&operands, &got) in inputs.iter().zip(results) {
            let ([x, y, _], wanted) = probe.reference(operands);
            let distance = (Type::F32.format().to_f64(got) - wanted).abs();
            let ulps = probe.error(got, wanted);
            let is_close = match probe.op {
                Op::Exp | Op::Exp2 | Op::Exp10 | Op::Sinh | Op::Cosh | Op::Pow => {
                    let growth = wanted.abs().log2().abs().min(150.0);
                    ulps <= 4.0 + 4.0 * growth || distance <= f32::MIN_POSITIVE.into()
                }
                Op::Sin | Op::Cos => ulps == 0.0 || distance <= (2.0 + x.abs()) / 2_f64.powi(22),
                Op::Tanh => ulps == 0.0 || distance <= 2_f64.powi(-22),
                _ => ulps <= documented_bound(probe) + 1.0,
            };
            assert!(is_close, "{probe:?} at {x:e}, {y:e}: {ulps} ulps");
        }
    });
}

#[test]
fn arithmetic_is_correctly_rounded() {
    use Op::*;
    let ops = [
        FAdd, FSub, FMul, Fma, FDiv, FDiv, Sqrt, Sqrt, FRem, Maximum, Minimum, Floor, RoundAway,
        CopySign, FNeg,
    ];
    let types = [Type::F16, Type::F32, Type::F64];
    let plain = ops
        .into_iter()
        .flat_map(|op| types.map(|ty| Probe::new(op, ty)));
    let flushing = [FDiv, FDiv, Sqrt].map(|op| Probe {
        flushes: true,
        ..Probe::new(op, Type::F32)
    });
    let probes: Vec<Probe> = plain.chain(flushing).collect();
    run_all(&probes, |probe, inputs, results| {
        for (operands, &got) in inputs.iter().zip(results) {
            check_exact(probe, *operands, got);
        }
    });
}

fn check_exact(probe: Probe, operands: Operands, got: u128) {
    let (format, typed) = (probe.ty.format(), operands.map(|bits| (probe.ty, bits)));
    let wanted = compute_lane(probe.op, probe.ty, &typed[..probe.op.info().arity]).value;
    let is_flushed = probe.flushes
        && format.magnitude(wanted) <= format.smallest_normal()
        && got == wanted & format.sign_bit();
    assert!(
        got == wanted || format.is_nan(got) && format.is_nan(wanted) || is_flushed,
        "{probe:?} of {operands:x?} gave {got:#x}, not {wanted:#x}"
    );
}

#[test]
fn packed_arithmetic_is_correctly_rounded() {
    use Op::*;
    let rng = &mut fastrand::Rng::with_seed(2);
    let ops = [FAdd, FSub, FMul, Fma, FDiv, Maximum, FNeg, FAbs, CopySign];
    let probes = ops.map(|op| Probe::new(op, Type::F16.vector(2)));
    let mut module = Module::default();
    probes.iter().for_each(|probe| probe.add_to(&mut module));
    for chip in &CHIPS {
        let mut gpu = load(&module, chip);
        for (index, probe) in probes.into_iter().enumerate() {
            let half = Probe::new(probe.op, Type::F16);
            let lanes: Vec<_> = (0..128)
                .map(|_| [(); 2].map(|()| half.random_operands(rng)))
                .collect();
            let pack = |[low, high]: &[Operands; 2]| [0, 1, 2].map(|at| high[at] << 16 | low[at]);
            let results = probe.run(&mut gpu, index, &lanes.iter().map(pack).collect::<Vec<_>>());
            for ([low, high], got) in lanes.into_iter().zip(results) {
                check_exact(half, low, got & 0xffff);
                check_exact(half, high, got >> 16);
            }
        }
    }
}
