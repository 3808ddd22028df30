//! Pure operations on values that may be poison or partly undefined.

use dialects::{
    Constant, Factors, Flags, Op, Type,
    semantics::{Certainty, compute_lane},
};

use super::{Datum, Fault, Lane, transfer::open_bits, undefined};

/// The result, of type `ty`, of `op`.
pub(super) fn compute(op: Op, ty: Type, flags: Flags, operands: &[&Datum]) -> Result<Datum, Fault> {
    let first = operands[0];
    if let Some(combiner) = op.info().combiner {
        let combine = |a, b: &Lane| one_lane(combiner, ty, flags, &[(ty, a), (ty, *b)]);
        let total = first.lanes[1..].iter().try_fold(first.lanes[0], combine)?;
        return Ok(Datum::splat(ty, total));
    }
    if let Op::MatrixDot(factors) = op {
        return matrix_dot(factors, operands);
    }
    if !op.info().lanewise {
        return Ok(move_lanes(op, ty, operands));
    }
    let lanes = (0..ty.lanes() as usize).map(|index| {
        // A select's condition may be one scalar for all lanes.
        let lane = |datum: &&Datum| (datum.ty, datum.lanes[index % datum.lanes.len()]);
        let operands: Vec<(Type, Lane)> = operands.iter().map(lane).collect();
        one_lane(op, ty, flags, &operands)
    });
    let lanes = lanes.collect::<Result<_, _>>()?;
    Ok(Datum { ty, lanes })
}

fn matrix_dot(factors: Factors, operands: &[&Datum]) -> Result<Datum, Fault> {
    let [sums, a, b] = [0, 1, 2].map(|index| &operands[index].lanes);
    let lane = |lane: usize| {
        (0..2).try_fold(sums[lane], |sum, step| {
            let words = [sum, a[(lane & 2) + step], b[lane % 2 * 2 + step]];
            let words = words.map(|word| (Type::I32, word));
            one_lane(Op::Dot(factors), Type::I32, Flags::NONE, &words)
        })
    };
    let lanes = (0..4).map(lane).collect::<Result<_, _>>()?;
    Ok(Datum {
        ty: operands[0].ty,
        lanes,
    })
}

fn move_lanes(op: Op, ty: Type, operands: &[&Datum]) -> Datum {
    let first = operands[0];
    if op == Op::Bitcast && ty.lane_bits() != first.ty.lane_bits() {
        return Datum::repack(&first.lanes, first.ty.lane_bits(), ty);
    }
    if op == Op::SignBits {
        let top = |lane: &Lane| lane.map(|bits| bits >> (first.ty.lane_bits() - 1));
        let zeros = std::iter::repeat(Lane::exactly(0));
        let signs = first.lanes.iter().map(top).chain(zeros).take(32);
        // Poison in a spare lane must not spread to the others.
        let signs = signs.map(|sign| Lane {
            is_poison: false,
            ..sign
        });
        return Datum::repack(&Vec::from_iter(signs), 1, ty);
    }
    let count = first.lanes.len();
    let of_both = |lane: usize| operands[lane / count].lanes[lane % count];
    // The lane number in an operand, if `length` lanes from there on exist.
    let start = |operand: usize, length: u32| {
        let start = usize::try_from(operands[operand].lanes[0].defined()?).ok()?;
        (start.saturating_add(length as usize) <= count).then_some(start)
    };
    Datum::from_fn(ty, |lane| match op {
        Op::Bitcast => first.lanes[lane],
        Op::Splat => first.lanes[0],
        Op::Concat => of_both(lane),
        Op::ExtractLane | Op::Slice => {
            start(1, ty.lanes()).map_or(Lane::poison(ty), |start| first.lanes[start + lane])
        }
        Op::InsertLane => match start(2, 1) {
            None => Lane::poison(ty),
            Some(index) if index == lane => operands[1].lanes[0],
            Some(_) => first.lanes[lane],
        },
        Op::Lookup => match operands[1].lanes[lane].defined() {
            Some(index) => *first.lanes.get(index as usize).unwrap_or(&Lane::exactly(0)),
            None => Lane::poison(ty),
        },
        Op::Shuffle => match operands[2].lanes[lane].defined() {
            None | Some(Constant::ANY_LANE) => Lane::undefined(ty),
            Some(index) => of_both(index as usize),
        },
        _ => unreachable!("{op:?} moves no lanes"),
    })
}

fn one_lane(op: Op, ty: Type, flags: Flags, operands: &[(Type, Lane)]) -> Result<Lane, Fault> {
    let first = operands[0].1;
    if op == Op::Freeze {
        return Ok(Lane {
            arbitrary: first.arbitrary | first.undefined,
            ..Lane::exactly(first.bits)
        });
    }
    if op == Op::Select {
        let chosen = select(ty, operands[0], operands[1].1, operands[2].1);
        return Ok(under_float_flags(ty, flags, chosen));
    }
    // Between conditions these stand for selects too, so a deciding operand hides the other.
    if matches!(op, Op::And | Op::Or) && ty.lane_bits() == 1 {
        let deciding = u128::from(op == Op::Or);
        if operands
            .iter()
            .any(|(_, lane)| lane.defined() == Some(deciding) && lane.arbitrary == 0)
        {
            return Ok(Lane::exactly(deciding));
        }
    }
    if op.info().may_trap {
        operands[1].1.used_as("a divisor")?;
    }
    let operands: Vec<(Type, Lane)> = (operands.iter())
        .map(|&(ty, lane)| (ty, under_float_flags(ty, flags, lane)))
        .collect();
    let bits: Vec<(Type, u128)> = operands.iter().map(|(ty, lane)| (*ty, lane.bits)).collect();
    let outcome = compute_lane(op, ty, &bits);
    if outcome.certainty == Certainty::Undefined {
        return undefined("a division by zero, or one that overflows");
    }
    if outcome.certainty == Certainty::Poison
        || operands.iter().any(|(_, lane)| lane.is_poison)
        || breaks_integer_flags(op, ty, flags, &bits, outcome.value)
    {
        return Ok(Lane::poison(ty));
    }
    let spread = |open: fn(&Lane) -> u128| {
        let masks: Vec<u128> = operands.iter().map(|(_, lane)| open(lane)).collect();
        open_bits(op, ty, &bits, &masks)
    };
    let lane = Lane {
        bits: outcome.value,
        undefined: spread(|lane| lane.undefined),
        arbitrary: spread(|lane| lane.arbitrary) | left_to_the_target(op, ty, &bits, outcome.value),
        is_poison: false,
    };
    Ok(under_float_flags(ty, flags, lane))
}

fn select(ty: Type, (mask_type, mask): (Type, Lane), if_true: Lane, if_false: Lane) -> Lane {
    // Targets select bit by bit, so a wide mask must be all ones or all zeros.
    let is_mixed = mask.undefined == 0 && mask.bits != 0 && mask.bits != mask_type.lane_mask();
    if mask.is_poison || is_mixed {
        return Lane::poison(ty);
    }
    let mut chosen = if mask.bits != 0 { if_true } else { if_false };
    let open = |lane: Lane| lane.undefined | lane.arbitrary;
    let differing = (if_true.bits ^ if_false.bits) | open(if_true) | open(if_false);
    if mask.undefined != 0 {
        chosen.undefined |= differing;
    } else if mask.arbitrary != 0 {
        chosen.arbitrary |= differing;
    }
    chosen
}

/// Another right run may choose the arbitrary bits so that a divisor is zero, or a promise broken.
pub(super) fn assume_worst_choice(
    op: Op,
    flags: Flags,
    operands: &[&Datum],
    result: &mut Datum,
) -> Result<(), Fault> {
    let is_open = |lane: &Lane| lane.arbitrary != 0;
    if op.info().may_trap && operands[1].lanes.iter().any(is_open) {
        return undefined("a divisor depends on an arbitrary choice");
    }
    if flags.intersects(Flags::NSW | Flags::NUW | Flags::EXACT) {
        for (index, lane) in result.lanes.iter_mut().enumerate() {
            if (operands.iter()).any(|operand| operand.lanes.get(index).is_some_and(is_open)) {
                *lane = Lane::poison(result.ty);
            }
        }
    }
    Ok(())
}

/// An operand or result, as `nnan`, `ninf` and `nsz` make it.
fn under_float_flags(ty: Type, flags: Flags, mut lane: Lane) -> Lane {
    if !ty.is_float() || lane.undefined != 0 {
        return lane;
    }
    let format = ty.format();
    let magnitude = format.magnitude(lane.bits);
    if (flags.contains(Flags::NNAN) && format.is_nan(lane.bits))
        || (flags.contains(Flags::NINF) && magnitude == format.infinity())
    {
        return Lane::poison(ty);
    }
    if flags.contains(Flags::NSZ) && magnitude == 0 {
        lane.arbitrary |= format.sign_bit();
    }
    lane
}

/// The bits of a result that the floating-point contract does not fix.
fn left_to_the_target(op: Op, ty: Type, operands: &[(Type, u128)], result: u128) -> u128 {
    if !ty.is_float() || matches!(op, Op::FNeg | Op::FAbs | Op::CopySign) {
        return 0;
    }
    let format = ty.format();
    if op == Op::FMulAdd {
        let product = compute_lane(Op::FMul, ty, &operands[..2]).value;
        let unfused = compute_lane(Op::FAdd, ty, &[(ty, product), operands[2]]).value;
        if unfused != result && !(format.is_nan(unfused) && format.is_nan(result)) {
            return ty.lane_mask();
        }
    }
    if format.is_nan(result) {
        ty.lane_mask() & !format.quiet_nan()
    } else {
        0
    }
}

/// Whether `result` breaks a promise of `nsw`, `nuw` or `exact`.
fn breaks_integer_flags(
    op: Op,
    ty: Type,
    flags: Flags,
    operands: &[(Type, u128)],
    result: u128,
) -> bool {
    let (source, a) = operands[0];
    if ty.is_float() || !flags.intersects(Flags::NSW | Flags::NUW | Flags::EXACT) {
        return false;
    }
    let b = operands.get(1).map_or(0, |operand| operand.1);
    let (signed_a, signed_b, signed) = (source.signed(a), source.signed(b), ty.signed(result));
    let (unsigned_whole, signed_whole) = match op {
        Op::Add => (a.checked_add(b), signed_a.checked_add(signed_b)),
        Op::Sub => (a.checked_sub(b), signed_a.checked_sub(signed_b)),
        Op::Mul => (a.checked_mul(b), signed_a.checked_mul(signed_b)),
        Op::Trunc => (Some(a), Some(signed_a)),
        Op::Shl => (
            (result >> b == a).then_some(result),
            (signed >> b == signed_a).then_some(signed),
        ),
        Op::LShr | Op::AShr => return flags.contains(Flags::EXACT) && a >> b << b != a,
        Op::UDiv => return flags.contains(Flags::EXACT) && a % b != 0,
        Op::SDiv => return flags.contains(Flags::EXACT) && signed_a % signed_b != 0,
        _ => return false,
    };
    (flags.contains(Flags::NUW) && unsigned_whole != Some(result))
        || (flags.contains(Flags::NSW) && signed_whole != Some(signed))
}
