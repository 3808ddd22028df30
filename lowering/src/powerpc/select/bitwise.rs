//! Scalar logic, shifts and bit counts.

use dialects::{Op, Signedness, Type};

use super::{Selector, both_orders};
use crate::{
    ir::Value,
    mir::{self, Operand, VReg},
    operands,
    powerpc::{
        fields::rotate_and_mask,
        shape::{Transfer, Width},
        table::op,
    },
};

/// How many operations one rotation may stand for.
const DEEPEST_FIELD: u32 = 4;

/// A value, extended with zeros, as the register of `source` rotated left and masked.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    rotation: u32,
    mask: u64,
}

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (ty, first) = (self.ty(value), self.function.operand(value, 0));
        let width = Width::of_register(ty);
        Some(match op {
            Op::And => self.rotated(value, 1).unwrap_or_else(|| self.and(value)),
            Op::Or => self.inserted(value).unwrap_or_else(|| self.or(value)),
            Op::Xor => self.xor(value),
            Op::Shl => (self
                .extended_and_shifted(value)
                .or_else(|| self.rotated(value, 1)))
            .unwrap_or_else(|| self.direct::<2>(op::SL.row(width), value)),
            Op::LShr => self.rotated(value, 1).unwrap_or_else(|| {
                let amount = self.function.operand(value, 1);
                let operands = operands![
                    self.comparable(first, Signedness::Unsigned),
                    self.reg(amount)
                ];
                self.build(op::SR.row(width), operands)
            }),
            Op::AShr => {
                let source = self.comparable(first, Signedness::Signed);
                match self.as_shift(value, op) {
                    Some((_, amount)) => {
                        self.build(op::SRAI.row(width), operands![source, i64::from(amount)])
                    }
                    None => {
                        let amount = self.reg(self.function.operand(value, 1));
                        self.build(op::SRA.row(width), operands![source, amount])
                    }
                }
            }
            Op::FunnelShl | Op::FunnelShr => self.funnel(value, op == Op::FunnelShl),
            Op::Ctlz => self.apply(op::CNTLZ.row(width), [first]),
            Op::Cttz => self.apply(op::CNTTZ.row(width), [first]),
            Op::Ctpop => self.apply(op::POPCNT.row(width), [first]),
            Op::ByteSwap => match self.absorb_load(first) {
                Some(address) => self.load_from(address, Transfer::reversed(ty.bytes())),
                None => {
                    let bits = self.in_left_half(first);
                    let reversed = self.build(op::REVERSE.row(Width::of_lane(ty)), operands![bits]);
                    self.build(op::MFVSRD, operands![reversed])
                }
            },
            _ => return None,
        })
    }

    /// `value` as one rotation, which takes in as many operations as it can and at least `least`.
    pub(super) fn rotated(&mut self, value: Value, least: u32) -> Option<VReg> {
        let is_free = value == self.root() || self.can_absorb(value);
        let deepest = if is_free { DEEPEST_FIELD } else { 0 };
        let (source, (opcode, numbers)) = (least..=deepest).rev().find_map(|depth| {
            let field = self.field(value, depth)?;
            Some((field.source, rotate_and_mask(field.rotation, field.mask)?))
        })?;
        let source = self.reg(source).into();
        Some(
            self.build(
                opcode,
                [source]
                    .into_iter()
                    .chain(numbers.into_iter().map(Operand::Imm)),
            ),
        )
    }

    /// `value` as a field of what lies exactly `depth` operations under it.
    fn field(&self, value: Value, depth: u32) -> Option<Field> {
        let all = self.ty(value).lane_mask() as u64;
        if depth == 0 {
            return Some(Field {
                source: value,
                rotation: 0,
                mask: all,
            });
        }
        let op = self.function.op(value)?;
        let (rotation, kept) = match op {
            Op::ZExt | Op::Trunc => (0, all),
            Op::And => (
                0,
                self.function.as_bits(self.function.operand(value, 1))? as u64,
            ),
            Op::Shl => self
                .as_shift(value, op)
                .map(|(_, amount)| (amount, all & all << amount))?,
            Op::LShr => self
                .as_shift(value, op)
                .map(|(_, amount)| (64 - amount, all >> amount))?,
            _ => return None,
        };
        let operand = Some(self.function.operand(value, 0))
            .filter(|&operand| depth == 1 || self.can_absorb(operand));
        let inner = self.field(operand?, depth - 1)?;
        Some(Field {
            source: inner.source,
            rotation: (inner.rotation + rotation) % 64,
            mask: inner.mask.rotate_left(rotation) & kept,
        })
    }

    fn extended_and_shifted(&mut self, value: Value) -> Option<VReg> {
        let (extension, amount) = self.as_shift(value, Op::Shl)?;
        let [word] = self.absorb(extension, Op::SExt)?;
        (self.ty(word) == Type::I32).then(|| {
            let word = self.reg(word);
            self.build(op::EXTSWSLI, operands![word, i64::from(amount)])
        })
    }

    /// `low | high << n`, where `low` has no bits from `n` on.
    fn inserted(&mut self, value: Value) -> Option<VReg> {
        let orders = both_orders(self.function.operand_array(value));
        let (low, high, amount) = orders.into_iter().find_map(|[low, shifted]| {
            let (high, amount) = self.absorb_shift(shifted, Op::Shl)?;
            (self.can_absorb(low) && self.used_bits(low) <= amount).then_some((low, high, amount))
        })?;
        let unused = 64 - i64::from(self.ty(value).bits());
        let operands = operands![self.reg(low), self.reg(high), i64::from(amount), unused];
        Some(self.build(op::RLDIMI, operands))
    }

    fn and(&mut self, value: Value) -> VReg {
        let [a, b] = self.function.operand_array(value);
        self.and_immediate(a, b)
            .unwrap_or_else(|| self.combine(value, op::AND, op::ANDC))
    }

    /// `a & mask` by an instruction that also compares it with zero, if one holds the mask.
    pub(super) fn and_immediate(&mut self, a: Value, mask: Value) -> Option<VReg> {
        let (opcode, bits) = match self.function.as_bits(mask)? {
            bits if bits & !0xffff == 0 => (op::ANDI, bits),
            bits if bits & !0xffff_0000 == 0 => (op::ANDIS, bits >> 16),
            _ => return None,
        };
        let a = self.reg(a);
        Some(self.build(opcode, operands![a, bits as i64]))
    }

    fn or(&mut self, value: Value) -> VReg {
        (self.with_halves(value, [op::ORIS, op::ORI]))
            .unwrap_or_else(|| self.combine(value, op::OR, op::ORC))
    }

    fn xor(&mut self, value: Value) -> VReg {
        let Some(inner) = self.as_wide_not(value) else {
            let immediate = self.with_halves(value, [op::XORIS, op::XORI]);
            return immediate.unwrap_or_else(|| self.combine(value, op::XOR, op::EQV));
        };
        let inverses = [(Op::And, op::NAND), (Op::Or, op::NOR), (Op::Xor, op::EQV)];
        let absorbed = inverses
            .into_iter()
            .find_map(|(op, inverse)| Some((inverse, self.absorb(inner, op)?)));
        let (opcode, operands) = absorbed.unwrap_or((op::NOR, [inner, inner]));
        self.apply(opcode, operands)
    }

    /// An `or` or `xor` with a constant word, a half at a time. A loop hoists one that needs both.
    fn with_halves(&mut self, value: Value, [high, low]: [mir::Opcode; 2]) -> Option<VReg> {
        let [a, b] = self.function.operand_array(value);
        let bits = u32::try_from(self.function.as_bits(b)?).ok()?;
        let halves = [(high, bits >> 16), (low, bits & 0xffff)];
        let steps = halves.into_iter().filter(|&(_, half)| half != 0);
        (steps.clone().count() < 2 || !self.is_in_loop()).then(|| {
            steps.fold(self.reg(a), |source, (opcode, half)| {
                self.build(opcode, operands![source, i64::from(half)])
            })
        })
    }

    fn combine(&mut self, value: Value, plain: mir::Opcode, inverting: mir::Opcode) -> VReg {
        let operands = self.function.operand_array(value);
        match both_orders(operands)
            .into_iter()
            .find_map(|[a, b]| Some([a, self.as_wide_not(b)?]))
        {
            Some(operands) => self.apply(inverting, operands),
            None => self.apply(plain, operands),
        }
    }

    /// Inverting a whole register would spoil what is known above an `i1`.
    fn as_wide_not(&self, value: Value) -> Option<Value> {
        self.as_not(value).filter(|_| self.ty(value) != Type::I1)
    }

    fn funnel(&mut self, value: Value, goes_left: bool) -> VReg {
        let (ty, [high, low, amount]) = (self.ty(value), self.function.operand_array(value));
        let (width, bits) = (Width::of_register(ty), i64::from(ty.bits()));
        let known = self
            .function
            .as_signed(amount)
            .map(|amount| amount & (bits - 1));
        let (is_rotation, [high, low]) = (high == low, [high, low].map(|half| self.reg(half)));
        let [amount, rest] = match (known, is_rotation) {
            (Some(amount), true) => {
                let left = if goes_left {
                    amount
                } else {
                    -amount & (bits - 1)
                };
                return match width {
                    Width::D => self.build(op::RLDICL, operands![high, left, 0]),
                    _ => self.build(op::RLWINM, operands![high, left, 0, 31]),
                };
            }
            (None, true) => {
                let left = if goes_left {
                    self.reg(amount)
                } else {
                    self.apply(op::NEG, [amount])
                };
                return self.build(op::ROTL.row(width), operands![high, left]);
            }
            (Some(amount), false) => [self.number(amount), self.number(bits - amount)],
            (None, false) => {
                let amount = self.reg(amount);
                let amount = self.build(
                    op::RLDICL,
                    operands![amount, 0, i64::from(64 - bits.ilog2())],
                );
                [amount, self.build(op::SUBFIC, operands![amount, bits])]
            }
        };
        // A shift by the whole width gives zero.
        let [left, right] = if goes_left {
            [amount, rest]
        } else {
            [rest, amount]
        };
        let high = self.build(op::SL.row(width), operands![high, left]);
        let low = self.build(op::SR.row(width), operands![low, right]);
        self.build(op::OR, operands![high, low])
    }
}
