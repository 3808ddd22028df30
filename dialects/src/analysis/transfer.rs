//! The classes of an operation's result, from those of its operands.
//!
//! Arithmetic is stated for one positive class of each operand; signs are added afterwards.

use crate::{FloatClasses as Classes, Format, Op};

const NONE: Classes = Classes::empty();
const NAN: Classes = Classes::NAN;
const ZERO: Classes = Classes::POSITIVE_ZERO;
const SUBNORMAL: Classes = Classes::POSITIVE_SUBNORMAL;
const NORMAL: Classes = Classes::POSITIVE_NORMAL;
const INFINITY: Classes = Classes::POSITIVE_INFINITY;
const FINITE: Classes = ZERO.union(SUBNORMAL).union(NORMAL);
const ANY: Classes = Classes::POSITIVE;

/// The classes that `op` may give. `formats` are those of its first operand and of its result.
///
/// `is_square` says that the first two operands are one value.
pub fn result_classes(
    op: Op,
    formats: [Format; 2],
    [a, b, c]: [Classes; 3],
    is_square: bool,
) -> Classes {
    let product = || {
        if is_square {
            odd(a, |a| multiply(a, a)).magnitudes()
        } else {
            signed_pairs(a, b, multiply)
        }
    };
    let legacy_zero = when((a | b).intersects(Classes::ZERO), ZERO);
    let nonzero = |classes: Classes| classes - Classes::ZERO;
    match op {
        Op::FNeg => a.negated(),
        Op::FAbs => a.magnitudes(),
        Op::CopySign => {
            when(b.intersects(Classes::POSITIVE | NAN), a.magnitudes())
                | when(
                    b.intersects(Classes::NEGATIVE | NAN),
                    a.magnitudes().negated(),
                )
        }
        Op::FAdd => sum(a, b),
        Op::FSub => sum(a, b.negated()),
        Op::FMul => product(),
        Op::FDiv => signed_pairs(a, b, |a, b| multiply(a, reciprocal(b))),
        Op::Fma | Op::FMulAdd => fused_sum(product(), c),
        Op::FMulLegacy => legacy_zero | signed_pairs(nonzero(a), nonzero(b), multiply),
        Op::FmaLegacy => fused_sum(
            legacy_zero | signed_pairs(nonzero(a), nonzero(b), multiply),
            c,
        ),
        Op::Sqrt => square_root(a),
        // The hardware flushes subnormals on the way in and out.
        Op::Rcp => flushed(odd(flushed(a), reciprocal)),
        Op::Rsq => odd(square_root(flushed(a)), reciprocal),
        Op::MinNum | Op::Minimum => extremum(op == Op::Minimum, a, b),
        Op::MaxNum | Op::Maximum => extremum(op == Op::Maximum, a.negated(), b.negated()).negated(),
        Op::FMed3 => {
            let least = extremum(false, extremum(false, a, b), c);
            let larger =
                |a: Classes, b: Classes| extremum(true, a.negated(), b.negated()).negated();
            let median = larger(extremum(true, a, b), extremum(true, larger(a, b), c));
            (median - NAN) | when(median.intersects(NAN), least)
        }
        Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundAway | Op::RoundEven => {
            odd(a, |a| if is_extreme(a) { a } else { ZERO | NORMAL })
        }
        Op::Fract => FINITE | when(a.intersects(NAN | Classes::INFINITY), NAN),
        Op::Ldexp | Op::FTrunc => odd(a, |a| if is_extreme(a) { a } else { ANY }),
        Op::FExt if formats[1].min_exponent() < formats[0].min_exponent() => {
            odd(a, |a| if a == SUBNORMAL { NORMAL } else { a })
        }
        Op::FExt => odd(a, |a| a),
        Op::Exp | Op::Exp2 | Op::Exp10 | Op::Cosh => ANY | nan_from(a),
        Op::Sin | Op::Cos => Classes::FINITE | when(a.intersects(NAN | Classes::INFINITY), NAN),
        Op::Tanh | Op::Atan | Op::Erf => Classes::FINITE | nan_from(a),
        _ => Classes::all(),
    }
}

/// Whether a zero factor can meet a finite one of the other sign.
pub fn has_negative_zero_product(a: Classes, b: Classes) -> bool {
    let zeros = |a: Classes, b| signed_pairs(a & Classes::ZERO, b, multiply);
    (zeros(a, b) | zeros(b, a)).contains(Classes::NEGATIVE_ZERO)
}

fn when(condition: bool, classes: Classes) -> Classes {
    if condition { classes } else { NONE }
}

/// Folds may leave a signaling NaN as it is, so any NaN gives either kind.
fn nan_from(classes: Classes) -> Classes {
    when(classes.intersects(NAN), NAN)
}

fn is_extreme(class: Classes) -> bool {
    class == ZERO || class == INFINITY
}

/// Each class but the NaNs, as its positive twin and whether it is negative.
fn each(classes: Classes) -> impl Iterator<Item = (Classes, bool)> {
    [ZERO, SUBNORMAL, NORMAL, INFINITY]
        .into_iter()
        .flat_map(|class| [(class, false), (class, true)])
        .filter(move |&(class, is_negative)| classes.contains(with_sign(class, is_negative)))
}

fn with_sign(classes: Classes, is_negative: bool) -> Classes {
    if is_negative {
        classes.negated()
    } else {
        classes
    }
}

/// For a function that keeps its operand's sign.
fn odd(a: Classes, magnitude: impl Fn(Classes) -> Classes) -> Classes {
    each(a).fold(nan_from(a), |all, (a, sign)| {
        all | with_sign(magnitude(a), sign)
    })
}

/// For a function that multiplies its operands' signs.
fn signed_pairs(
    a: Classes,
    b: Classes,
    magnitude: impl Fn(Classes, Classes) -> Classes,
) -> Classes {
    each(b).fold(nan_from(a | b), |all, (b, sign)| {
        all | with_sign(odd(a, |a| magnitude(a, b)), sign)
    })
}

/// `b` may be several classes of finite values, with or without one extreme.
fn multiply(a: Classes, b: Classes) -> Classes {
    match (is_extreme(a), is_extreme(b)) {
        (true, true) if a != b => NAN,
        (true, _) => a,
        (_, true) => b,
        _ if a == SUBNORMAL && !b.contains(INFINITY) => FINITE,
        _ => ANY,
    }
}

fn reciprocal(a: Classes) -> Classes {
    match a {
        ZERO => INFINITY,
        INFINITY => ZERO,
        SUBNORMAL => NORMAL | INFINITY,
        _ => SUBNORMAL | NORMAL,
    }
}

fn square_root(a: Classes) -> Classes {
    let below_zero = Classes::NEGATIVE - Classes::NEGATIVE_ZERO;
    odd(a - below_zero, |a| if is_extreme(a) { a } else { NORMAL })
        | when(a.intersects(below_zero), NAN)
}

fn flushed(a: Classes) -> Classes {
    odd(a, |a| a | when(a == SUBNORMAL, ZERO))
}

fn sum(a: Classes, b: Classes) -> Classes {
    let mut all = nan_from(a | b);
    for (a, a_sign) in each(a) {
        for (b, b_sign) in each(b) {
            all |= match (a, b) {
                (ZERO, ZERO) => with_sign(ZERO, a_sign && b_sign),
                (INFINITY, INFINITY) if a_sign != b_sign => NAN,
                (INFINITY, _) | (_, ZERO) => with_sign(a, a_sign),
                (_, INFINITY) | (ZERO, _) => with_sign(b, b_sign),
                _ if a_sign != b_sign => Classes::FINITE - Classes::NEGATIVE_ZERO,
                (NORMAL, NORMAL) => with_sign(NORMAL | INFINITY, a_sign),
                (SUBNORMAL, SUBNORMAL) => with_sign(SUBNORMAL | NORMAL, a_sign),
                _ => with_sign(NORMAL, a_sign),
            };
        }
    }
    all
}

/// The sum, whether or not the product is rounded first.
fn fused_sum(product: Classes, addend: Classes) -> Classes {
    // A product that is neither zero nor infinite before rounding may be subnormal after it. With
    // an addend that is not of its sign, it can then give a zero of its own sign, or of the other.
    let inexact = product & Classes::SUBNORMAL;
    let mut all = sum(product, addend);
    for (_, sign) in each(inexact) {
        let addend = with_sign(addend, sign) & Classes::FINITE;
        all |= when(addend.intersects(ZERO), with_sign(ZERO, sign))
            | when(addend.intersects(Classes::NEGATIVE), Classes::FINITE);
    }
    all
}

/// The smaller of two values, given whether a NaN operand makes the result one.
fn extremum(keeps_nan: bool, a: Classes, b: Classes) -> Classes {
    // The classes are numbered upwards, so these are those of `a` that do not exceed all of `b`.
    let not_above = |a: Classes, b: Classes| {
        let end = u16::MAX.unbounded_shr((b - NAN).bits().leading_zeros());
        (a - NAN) & Classes::from_bits_truncate(end)
    };
    let (a_is_nan, b_is_nan) = (a.intersects(NAN), b.intersects(NAN));
    let ordered = not_above(a, b) | not_above(b, a);
    if keeps_nan {
        ordered | nan_from(a | b)
    } else {
        ordered
            | when(a_is_nan, b - NAN)
            | when(b_is_nan, a - NAN)
            | when(a_is_nan && b_is_nan, NAN)
    }
}
