//! The semantics, against the host's own arithmetic and against worked values.

use dialects::{
    Constant, FloatCondition, Format, OPS, Op, Signedness, Type,
    semantics::{Certainty, compute, compute_lane, evaluate, evaluate_lane},
};

fn lane(op: Op, ty: Type, operands: &[u128]) -> Option<u128> {
    convert(op, ty, ty, operands)
}

fn convert(op: Op, from: Type, to: Type, operands: &[u128]) -> Option<u128> {
    let operands: Vec<_> = operands.iter().map(|&bits| (from, bits)).collect();
    evaluate_lane(op, to, &operands)
}

fn single(op: Op, operands: &[f32]) -> u32 {
    let operands: Vec<_> = operands.iter().map(|x| x.to_bits().into()).collect();
    lane(op, Type::F32, &operands).unwrap() as u32
}

#[test]
fn floats_agree_with_the_host() {
    let mut random = fastrand::Rng::with_seed(1);
    let special = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -2.5,
        1e-40,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    for _ in 0..5000 {
        let operands @ [a, b, c] = [(); 3].map(|()| match random.u8(..3) {
            0 => random.choice(special).unwrap(),
            1 => random.f32() * 8.0 - 4.0,
            _ => f32::from_bits(random.u32(..)),
        });
        for (op, expected) in [
            (Op::FAdd, a + b),
            (Op::FSub, a - b),
            (Op::FMul, a * b),
            (Op::FDiv, a / b),
            (Op::FRem, a % b),
            (Op::Fma, a.mul_add(b, c)),
            (Op::Sqrt, a.sqrt()),
            (Op::CopySign, a.copysign(b)),
            (Op::Floor, a.floor()),
            (Op::Ceil, a.ceil()),
            (Op::RoundToZero, a.trunc()),
            (Op::RoundAway, a.round()),
            (Op::RoundEven, a.round_ties_even()),
        ] {
            let bits = single(op, &operands[..op.info().arity]);
            let both_nan = expected.is_nan() && f32::from_bits(bits).is_nan();
            assert!(
                bits == expected.to_bits() || both_nan,
                "{op:?} {operands:?}"
            );
        }
        let bits = [a, b].map(|x| u128::from(x.to_bits()));
        let to_int = |op, ty| convert(op, Type::F32, ty, &bits[..1]);
        assert_eq!(
            to_int(Op::FPToSISat, Type::I8),
            Some((a as i8 as u8).into())
        );
        assert_eq!(to_int(Op::FPToUISat, Type::I128), Some(a as u128));
        let holds = |condition| convert(Op::FCmp(condition), Type::F32, Type::I8, &bits);
        assert_eq!(
            holds(FloatCondition::Ole),
            Some(if a <= b { 255 } else { 0 })
        );
        for condition in FloatCondition::ALL {
            assert_ne!(holds(condition), holds(condition.inverse()));
        }
    }
}

#[test]
fn shader_maths_keeps_its_zeros() {
    assert_eq!(single(Op::FMulLegacy, &[-0.0, f32::NAN]), 0);
    assert_eq!(single(Op::FmaLegacy, &[0.0, -7.25, -0.0]), 0);
    assert_eq!(single(Op::FMed3, &[-6.0, -0.0, 0.0]), 0x8000_0000);
    assert_eq!(single(Op::FMed3, &[2.0, f32::NAN, 1.0]), 1f32.to_bits());
    assert_eq!(single(Op::Fract, &[-1e-20]), 0x3f7f_ffff);
    assert!(f32::from_bits(single(Op::Fract, &[f32::INFINITY])).is_nan());
    assert_eq!(single(Op::MaxNum, &[-0.0, 0.0]), 0);
    assert_eq!(single(Op::Fmad, &[1e-20, -1e-20, -0.0]), 0x8000_0000);
    let scale =
        |bits, by| evaluate_lane(Op::Ldexp, Type::F16, &[(Type::F16, bits), (Type::I8, by)]);
    assert_eq!(scale(1, 39), Some(Format::F16.power_of_two(15)));
    assert_eq!(scale(3, 0xff), Some(2));
}

#[test]
fn integers_of_any_width() {
    let (max, i7) = (u128::MAX, Type::int(7));
    assert_eq!(lane(Op::UMulHigh, Type::I128, &[max, max]), Some(max - 1));
    assert_eq!(lane(Op::SMulHigh, Type::I128, &[max, 5]), Some(max));
    assert_eq!(lane(Op::SMulHigh, i7, &[0x40, 0x40]), Some(0x20));
    assert_eq!(lane(Op::FunnelShl, Type::I8, &[0x12, 0x34, 12]), Some(0x23));
    assert_eq!(lane(Op::FunnelShl, Type::I128, &[1, 2, 0]), Some(1));
    assert_eq!(lane(Op::FunnelShr, Type::I128, &[1, 2, 0]), Some(2));
    assert_eq!(lane(Op::SSubSat, i7, &[0x40, 1]), Some(0x40));
    assert_eq!(lane(Op::Ctlz, i7, &[0]), Some(7));
    assert_eq!(lane(Op::Shl, i7, &[1, 7]), None);
    assert_eq!(lane(Op::SDiv, i7, &[0x40, 0x7f]), None);
    let wide = |sign| convert(Op::MulWide(sign), Type::I8, Type::I16, &[0xff, 2]);
    assert_eq!(wide(Signedness::Signed), Some(0xfffe));
    assert_eq!(wide(Signedness::Unsigned), Some(0x1fe));
    let to_int = |op, x| convert(op, Type::F64, Type::I8, &[Format::F64.round(x)]);
    assert_eq!(to_int(Op::FPToSI, -128.9), Some(0x80));
    assert_eq!(to_int(Op::FPToSI, 128.0), None);
    assert_eq!(to_int(Op::FPToUI, -0.9), Some(0));
}

#[test]
fn lanes_count_from_the_low_bits() {
    let vector = |lanes: &[u128]| lanes.iter().copied().collect::<Constant>();
    let (bytes, pair) = (Type::I8.vector(4), Type::I16.vector(2));
    let a = (bytes, &vector(&[1, 2, 3, 4]));
    let b = (bytes, &vector(&[5, 6, 7, 8]));
    let one = (Type::I32, &Constant::Splat(1));
    let words = vector(&[0x201, 0x403]);
    assert_eq!(evaluate(Op::Bitcast, pair, &[a]).as_ref(), Some(&words));
    assert_eq!(
        evaluate(Op::Bitcast, bytes, &[(pair, &words)]).as_ref(),
        Some(a.1)
    );
    let mask = (Type::I32.vector(4), &vector(&[7, 0, 4, 3]));
    assert_eq!(
        evaluate(Op::Shuffle, bytes, &[a, b, mask]),
        Some(vector(&[8, 1, 5, 4]))
    );
    assert_eq!(
        evaluate(Op::Slice, Type::I8.vector(2), &[a, one]),
        Some(vector(&[2, 3]))
    );
    assert_eq!(evaluate(Op::Slice, bytes, &[a, one]), None);
    let inserted = evaluate(
        Op::InsertLane,
        bytes,
        &[a, (Type::I8, &Constant::Splat(9)), one],
    );
    assert_eq!(inserted, Some(vector(&[1, 9, 3, 4])));
    assert_eq!(evaluate(Op::ReduceMul, Type::I8, &[a]), Some(vector(&[24])));
    let shifted = compute(Op::Shl, bytes, &[a, b]);
    assert_eq!(
        (shifted.certainty, shifted.value.lane(0)),
        (Certainty::Poison, 32)
    );
}

#[test]
fn library_functions_are_approximate() {
    let half = (Type::F64, Format::F64.round(0.5));
    for info in OPS.iter().filter(|info| info.libm.is_some()) {
        if !matches!(info.op, Op::FRem | Op::Ldexp) {
            let outcome = compute_lane(info.op, Type::F64, &vec![half; info.arity]);
            assert_eq!(outcome.certainty, Certainty::Approximate, "{:?}", info.op);
        }
    }
    let root = compute_lane(Op::Rsq, Type::F32, &[(Type::F32, Format::F32.round(4.0))]);
    assert_eq!(root.value, Format::F32.round(0.5));
}

#[test]
fn huge_powers_of_a_base_near_one_are_accurate() {
    let power = |base: f64, exponent: f64| {
        let operands = [base, exponent].map(|number| (Type::F64, number.to_bits().into()));
        f64::from_bits(compute_lane(Op::Pow, Type::F64, &operands).value as u64)
    };
    // Worked out to 60 digits.
    let (base, wanted) = (1.0000001838446997, 4.5216242984751526e-296_f64);
    let got = power(-base, -3699080691.0);
    assert!(got.to_bits().abs_diff((-wanted).to_bits()) <= 1, "{got:e}");
    assert_eq!(power(-1.0, f64::INFINITY), 1.0);
    assert_eq!(power(base, 1e300), f64::INFINITY);
}
