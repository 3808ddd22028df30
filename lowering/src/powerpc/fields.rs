//! Conditions, masks, and the instructions that build a number.

use dialects::IntCondition;
use smallvec::{SmallVec, smallvec};

use super::{shape::is_short, table::op};
use crate::mir::{Opcode, Operand};

/// The bits of a condition field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Less,
    Greater,
    Equal,
    Unordered,
}

/// A test of one bit of a condition field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub bit: Bit,
    pub is_set: bool,
}

impl Condition {
    pub const EQUAL: Self = Self::set(Bit::Equal);
    pub const UNEQUAL: Self = Self::EQUAL.inverse();

    pub const fn set(bit: Bit) -> Self {
        Self { bit, is_set: true }
    }

    pub const fn inverse(self) -> Self {
        Self {
            is_set: !self.is_set,
            ..self
        }
    }

    pub fn of(operand: Operand) -> Self {
        let number = operand.imm() as usize;
        Self {
            bit: [Bit::Less, Bit::Greater, Bit::Equal, Bit::Unordered][number & 3],
            is_set: number & 4 != 0,
        }
    }

    pub fn name(self) -> &'static str {
        let names = [["ge", "le", "ne", "nu"], ["lt", "gt", "eq", "un"]];
        names[usize::from(self.is_set)][self.bit as usize]
    }

    /// The test after a comparison of the right signedness.
    pub fn for_integers(condition: IntCondition) -> Self {
        use IntCondition::*;
        match condition {
            Eq => Self::EQUAL,
            Slt | Ult => Self::set(Bit::Less),
            Sgt | Ugt => Self::set(Bit::Greater),
            _ => Self::for_integers(condition.inverse()).inverse(),
        }
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Self {
        Self::Imm(i64::from(condition.is_set) << 2 | condition.bit as i64)
    }
}

/// A row, and its immediates.
pub type Step = (Opcode, SmallVec<[i64; 3]>);

/// The instruction, if any, that rotates a register left and keeps the bits of `mask`.
pub fn rotate_and_mask(rotation: u32, mask: u64) -> Option<Step> {
    let (below, above) = (mask.trailing_zeros(), mask.leading_zeros());
    if below + above + mask.count_ones() != 64 {
        return None;
    }
    let [amount, first, last] = [rotation, above, 63 - below].map(i64::from);
    Some(if (mask | mask.rotate_right(rotation)) >> 32 == 0 {
        (op::RLWINM, smallvec![amount % 32, first - 32, last - 32])
    } else if below == rotation {
        (op::RLDIC, smallvec![amount, first])
    } else if below == 0 {
        (op::RLDICL, smallvec![amount, first])
    } else if above == 0 {
        (op::RLDICR, smallvec![amount, last])
    } else {
        return None;
    })
}

/// `number` as a high half that is shifted by 16 and a low half, both signed, if it fits.
pub fn halves(number: i64) -> Option<[i64; 2]> {
    let low = i64::from(number as i16);
    let high = number.checked_sub(low)? >> 16;
    is_short(high).then_some([high, low])
}

/// The instructions that put `number` in a register. All but the first also read that register.
pub fn integer(number: i64) -> SmallVec<[Step; 5]> {
    let or = |opcode, bits: i64| (bits & 0xffff != 0).then(|| (opcode, smallvec![bits & 0xffff]));
    if is_short(number) {
        return smallvec![(op::LI, smallvec![number])];
    }
    if i32::try_from(number).is_ok() {
        let high = (op::LIS, smallvec![number >> 16]);
        return [high].into_iter().chain(or(op::ORI, number)).collect();
    }
    let mut steps = integer(number >> 32);
    if (number >> 32) as i32 == number as i32 {
        steps.push((op::RLDIMI, smallvec![32, 0]));
    } else {
        steps.extend((number >> 32 != 0).then(|| (op::RLDIC, smallvec![32, 0])));
        steps.extend(
            or(op::ORIS, number >> 16)
                .into_iter()
                .chain(or(op::ORI, number)),
        );
    }
    // A short number may be shifted into place, and lose the ones that its sign brought.
    let (below, above) = (number.trailing_zeros(), number.leading_zeros());
    let signed = number << above >> above >> below;
    if i32::try_from(signed).is_ok() && integer(signed).len() + 1 < steps.len() {
        steps = integer(signed);
        steps.push((op::RLDIC, smallvec![below.into(), above.into()]));
    }
    steps
}
