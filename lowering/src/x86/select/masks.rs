//! Comparisons that give masks, and the selects that read those: on vectors and on scalar floats.

use dialects::{FloatCondition, IntCondition, Op, Signedness, Type};

use super::Selector;
use crate::{
    cpu::Masks,
    ir::Value,
    mir::VReg,
    operands,
    x86::{
        fields::predicate,
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// How deep `and` and `or` of scalar comparisons are done on masks.
const LONGEST_JUNCTION: u32 = 4;

impl Masks for Selector<'_> {
    const HAS_EVERY_FLOAT_CONDITION: bool = true;

    /// Unsigned lanes are compared with their minimum, but quadwords have none.
    fn lacks(&self, condition: IntCondition, comparison: Value) -> bool {
        use IntCondition::*;
        match condition {
            Eq | Slt | Sgt => false,
            Ne | Sle | Sge => true,
            _ => matches!(condition, Ule | Uge) == (self.ty(comparison).lane_bits() == 64),
        }
    }

    fn integer_mask(&mut self, condition: IntCondition, [a, b]: [Value; 2]) -> VReg {
        use IntCondition::*;
        let (shape, width) = (Shape::of(self.ty(a)), Width::of(self.ty(a)));
        let [equal, greater] = [op::PCMPEQ, op::PCMPGT].map(|family| family.row(shape));
        match condition {
            Eq => self.binary(equal, [a, b]),
            Sgt => self.binary(greater, [a, b]),
            Slt => self.binary(greater, [b, a]),
            Ule | Uge => {
                let (family, first) = (
                    if condition == Ule {
                        op::PMINU
                    } else {
                        op::PMAXU
                    },
                    self.reg(a),
                );
                let bounded = self.apply_to(family.row(shape), operands![first], b);
                self.combine(equal, first, bounded)
            }
            _ => {
                let ordered = if condition == Ugt { [a, b] } else { [b, a] };
                let [high, low] = ordered.map(|side| match self.function.as_bits(side) {
                    Some(bits) => self.lanes_of(width, Size::Q, bits as u64 ^ 1 << 63),
                    None => {
                        let (bits, sign) = (self.reg(side), self.lanes_of(width, Size::Q, 1 << 63));
                        self.combine(op::PXOR.row(width), bits, sign)
                    }
                });
                self.combine(greater, high, low)
            }
        }
    }

    fn float_mask(&mut self, condition: FloatCondition, [a, b]: [Value; 2]) -> VReg {
        let row = op::FCMP.row(Shape::of(self.ty(a)));
        let (condition, a, b) = match self.folds(row, a) {
            true => (condition.swapped(), b, a),
            false => (condition, a, b),
        };
        let leading = operands![self.reg(a), predicate(condition)];
        self.apply_to(row, leading, b)
    }

    fn invert_mask(&mut self, ty: Type, mask: VReg) -> VReg {
        let ones = self.table(Width::of(ty), u128::MAX);
        self.combine(op::PXOR.row(Width::of(ty)), mask, ones)
    }

    fn unite_masks(&mut self, ty: Type, [a, b]: [VReg; 2]) -> VReg {
        self.combine(op::POR.row(Width::of(ty)), a, b)
    }

    fn blend(&mut self, value: Value) -> VReg {
        self.as_float_extreme(value).unwrap_or_else(|| {
            let (mask, arms) = self.mask_and_arms(value);
            self.blend_values(mask, arms)
        })
    }
}

impl Selector<'_> {
    /// A `Select` between scalar floats, which has no conditional move.
    pub(super) fn choose_float(&mut self, value: Value) -> VReg {
        if let Some(extreme) = self.as_float_extreme(value) {
            return extreme;
        }
        let [flag, if_true, if_false] = self.function.operand_array(value);
        let mask = self.scalar_mask(flag, self.word(value), LONGEST_JUNCTION);
        self.blend_values(mask, [if_true, if_false])
    }

    /// An `i1` as a mask in lane 0. Comparisons of floats are combined where they are made.
    fn scalar_mask(&mut self, flag: Value, size: Size, depth: u32) -> VReg {
        if let Some(Op::FCmp(_)) = self.function.op(flag) {
            let operands = self.function.operand_array(flag);
            let mask = self.float_mask(self.float_condition(flag), operands);
            return match self.word(operands[0]) < size {
                true => self.build(op::PSHUFD_X, operands![0, mask]),
                false => mask,
            };
        }
        if let Some((sides, is_and)) = self.function.as_junction(flag)
            && self.compares_only_floats(flag, depth)
        {
            let [a, b] = sides.map(|side| self.scalar_mask(side, size, depth - 1));
            return self.combine(if is_and { op::FAND_X } else { op::FOR_X }, a, b);
        }
        let bits = self.extended(flag, Signedness::Signed, size);
        self.build(op::TO_VECTOR.row(size), operands![bits])
    }

    fn compares_only_floats(&self, flag: Value, depth: u32) -> bool {
        match self.function.as_junction(flag) {
            Some((sides, _)) if depth > 0 => {
                (sides.iter()).all(|&side| self.compares_only_floats(side, depth - 1))
            }
            _ => matches!(self.function.op(flag), Some(Op::FCmp(_))),
        }
    }

    /// `vminps` or `vmaxps`, if the select picks one side of its own comparison as they do.
    fn as_float_extreme(&mut self, select: Value) -> Option<VReg> {
        use FloatCondition::*;
        let [flag, mut if_true, mut if_false] = self.function.operand_array(select);
        let Op::FCmp(mut condition) = self.function.op(flag)? else {
            return None;
        };
        if matches!(condition, Uge | Ule) {
            (condition, if_true, if_false) = (condition.inverse(), if_false, if_true);
        }
        let compared = self.function.operand_array(flag);
        if compared == [if_false, if_true] {
            condition = condition.swapped();
        } else if compared != [if_true, if_false] {
            return None;
        }
        let family = match condition {
            Olt => op::FMIN,
            Ogt => op::FMAX,
            _ => return None,
        };
        Some(self.binary(family.row(Shape::of(self.ty(select))), [if_true, if_false]))
    }

    pub(super) fn blend_values(&mut self, mask: VReg, [if_set, if_clear]: [Value; 2]) -> VReg {
        let ty = self.ty(if_set);
        let [and, and_not, or] = match ty.is_float() {
            true => [op::FAND, op::FANDN, op::FOR],
            false => [op::PAND, op::PANDN, op::POR],
        };
        let (family, other) = match [if_set, if_clear].map(|arm| self.function.as_signed(arm)) {
            [_, Some(0)] => (and, if_set),
            [Some(0), _] => (and_not, if_clear),
            [Some(-1), _] => (or, if_clear),
            _ => {
                let arms = [if_set, if_clear].map(|arm| self.reg(arm));
                return self.blend_registers(ty, mask, arms);
            }
        };
        self.apply_to(family.row(Width::of(ty)), operands![mask], other)
    }

    pub(super) fn blend_registers(&mut self, ty: Type, mask: VReg, arms: [VReg; 2]) -> VReg {
        let lane = Some(Size::of_lane(ty)).filter(|&lane| lane >= Size::D);
        let row = op::BLENDV.row(Width::of(ty).with_lanes(lane.unwrap_or(Size::B)));
        self.build(row, operands![arms[1], mask, arms[0]])
    }

    pub(super) fn sign_bits(&mut self, value: Value) -> VReg {
        let vector = self.function.operand(value, 0);
        let ty = self.ty(vector);
        let (mut source, mut shape) = (self.reg(vector), Shape::of(ty));
        if ty.lane_bits() == 16 {
            (source, shape) = (
                self.pack(op::PACKSS, ty, source),
                Width::X.with_lanes(Size::B),
            );
        }
        let signs = self.build(op::SIGNS.row(shape), operands![source]);
        if ty.bytes() >= 16 && ty != Type::I16.vector(8) {
            return signs;
        }
        self.build(op::AND_IMM_D, operands![signs, (1_i64 << ty.lanes()) - 1])
    }
}
