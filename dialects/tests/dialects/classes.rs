//! The float-class analysis: each operation on every operand of an 8-bit format, then whole graphs.

use std::collections::{HashMap, HashSet};

use dialects::{
    Flags, FloatClasses, Format, Graph,
    Op::{self, *},
    Type,
    analysis::{float_classes, has_negative_zero_product, result_classes},
    example::{Definition, Example},
    semantics::{compute_float, compute_lane},
};

const SMALL: Format = Format::E5M2;

/// Checks `op` on each list of operands. An answer for sets of classes must cover their members'.
fn check(op: Op, operands: impl Iterator<Item = [u128; 3]>) {
    let mut seen: HashMap<_, FloatClasses> = HashMap::new();
    for operands in operands {
        let mut class = SMALL.class_of(compute_float(op, SMALL, operands).value);
        if op == FMulAdd {
            let product = compute_float(FMul, SMALL, operands).value;
            class |= SMALL.class_of(compute_float(FAdd, SMALL, [product, operands[2], 0]).value);
        }
        let classes = operands.map(|bits| SMALL.class_of(bits));
        for is_square in [false, operands[0] == operands[1]] {
            *seen.entry((classes, is_square)).or_insert(class) |= class;
        }
    }
    let mut random = fastrand::Rng::with_seed(4);
    for ((classes, is_square), results) in seen {
        let mut more =
            classes.map(|class| class | FloatClasses::from_bits_truncate(random.u16(..)));
        if is_square {
            more[1] = more[0];
        }
        for operands in [classes, more] {
            let stated = result_classes(op, [SMALL; 2], operands, is_square);
            assert!(
                stated.contains(results),
                "{op:?} of {operands:?} misses {:?}",
                results - stated
            );
        }
    }
}

fn pairs() -> impl Iterator<Item = [u128; 3]> {
    (0..1 << 16).map(|bits| [bits >> 8, bits & 0xff, 0])
}

#[test]
fn operations_of_one_and_two_operands() {
    for op in [
        FNeg,
        FAbs,
        Sqrt,
        Rcp,
        Rsq,
        Floor,
        Ceil,
        RoundToZero,
        RoundAway,
        RoundEven,
        Fract,
        Exp,
        Exp2,
        Exp10,
        Cosh,
        Sin,
        Cos,
        Tanh,
        Atan,
        Erf,
    ] {
        check(op, (0..256).map(|bits| [bits, 0, 0]));
    }
    for op in [
        FAdd, FSub, FMul, FDiv, FMulLegacy, CopySign, MinNum, MaxNum, Minimum, Maximum,
    ] {
        check(op, pairs());
    }
    for [a, b, _] in pairs() {
        if (SMALL.to_f64(a) * SMALL.to_f64(b)).to_bits() == (-0f64).to_bits() {
            assert!(has_negative_zero_product(
                SMALL.class_of(a),
                SMALL.class_of(b)
            ));
        }
    }
}

/// Factors of the same classes with the same exact product give the same results.
#[test]
fn multiply_adds() {
    let mut products = HashSet::new();
    let factors: Vec<_> = pairs()
        .filter(|&[a, b, _]| {
            let product = (SMALL.to_f64(a) * SMALL.to_f64(b)).to_bits();
            products.insert((SMALL.class_of(a), SMALL.class_of(b), a == b, product))
        })
        .collect();
    for op in [FMulAdd, FmaLegacy] {
        check(
            op,
            factors
                .iter()
                .flat_map(|&[a, b, _]| (0..256).map(move |c| [a, b, c])),
        );
    }
}

/// A median only compares, so three values of each class show every order.
#[test]
fn medians() {
    let positive = [0, 1, 2, 3, 4, 5, 6, 0x7c, 0x7d, 0x7e];
    let value = |index: usize| positive[index % 10] | (index as u128 / 10 % 2) << 7;
    check(
        FMed3,
        (0..8000).map(|n| [value(n), value(n / 20), value(n / 400)]),
    );
}

#[test]
fn conversions_of_every_half() {
    for (op, from, to) in [
        (FExt, Type::F16, Type::F32),
        (FExt, Type::BF16, Type::F32),
        (FTrunc, Type::BF16, Type::F16),
        (SIToFP, Type::I16, Type::F16),
        (UIToFP, Type::I16, Type::F16),
        (UIToFP, Type::int(15), Type::F16),
    ] {
        let mut seen = HashMap::new();
        for bits in 0..=from.lane_mask() {
            let class = to
                .format()
                .class_of(compute_lane(op, to, &[(from, bits)]).value);
            seen.insert(
                (class, from.is_float().then(|| from.format().class_of(bits))),
                bits,
            );
        }
        for ((class, _), bits) in seen {
            let mut g = Example::default();
            let operand = g.build_constant(from, [bits].into_iter().collect());
            let result = g.build_as(op, to, &[operand], Flags::NONE);
            assert!(
                float_classes(&g, result).contains(class),
                "{op:?} of {bits:x}"
            );
        }
    }
}

fn classes_of(text: &str) -> FloatClasses {
    let g = Example::parse(text);
    float_classes(&g, g.results()[0])
}

#[test]
fn selections_flags_and_the_denormal_mode() {
    use FloatClasses as C;
    assert_eq!(
        classes_of("uitofp(n:i8)"),
        C::POSITIVE_ZERO | C::POSITIVE_NORMAL
    );
    assert_eq!(
        classes_of("select(p, 1, fneg(inf))"),
        C::POSITIVE_NORMAL | C::NEGATIVE_INFINITY
    );
    assert_eq!(
        classes_of("minnum(maxnum(x, 0), 1)"),
        C::FINITE & C::POSITIVE
    );
    assert_eq!(classes_of("fadd.nnan.ninf(x, y)"), C::FINITE);
    assert_eq!(
        classes_of("fmul.fast(x, x)"),
        C::FINITE & C::POSITIVE | C::ZERO
    );
    assert!(!classes_of("fadd(x, 0)").contains(C::NEGATIVE_ZERO));
    assert!(classes_of("fadd.contract(x, 0)").contains(C::NEGATIVE_ZERO));
    assert_eq!(
        classes_of("[flush] 0.00001"),
        C::POSITIVE_SUBNORMAL | C::POSITIVE_ZERO
    );
    assert_eq!(classes_of("freeze(fabs.nnan(x))"), C::all());
}

#[test]
fn block_arguments_round_a_loop() {
    use FloatClasses as C;
    for (op, expected) in [
        (FAdd, C::POSITIVE - C::POSITIVE_SUBNORMAL),
        (FSub, C::all()),
    ] {
        let mut g = Example::parse("uitofp(n:i8)");
        let term = g.results()[0];
        let sum = g.add(Definition::Argument, Type::F16, Flags::NONE, &[term]);
        let next = g.build(op, [sum, term], Flags::NONE);
        g.add_operand(sum, next);
        let found = float_classes(&g, sum);
        assert!(expected.contains(found), "{found:?}");
        assert_eq!(found.contains(C::NEGATIVE_NORMAL), op == FSub);
        assert!(found.intersects(C::INFINITY));
    }
}
