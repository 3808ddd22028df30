//! Conversions between floats and integers, and moves between their registers.

use dialects::{Element, Op, Signedness, Type};

use super::{Selector, by_sign};
use crate::{
    cpu::{Conversions, Lanes},
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{
        registers::is_vsx,
        shape::{Shape, Transfer, Width},
        table::op,
    },
    select::LaneMask,
};

impl Conversions for Selector<'_> {
    fn bitcast(&mut self, ty: Type, source: Value) -> VReg {
        let from = self.ty(source);
        if ty == from || (ty.is_vector() && from.is_vector()) || !(is_vsx(ty) || is_vsx(from)) {
            return self.reg(source);
        }
        if ty.is_vector() {
            return self.splat(ty, source);
        }
        if let Some(address) = self.absorb_load(source) {
            return self.load_from(address, Transfer::of(ty));
        }
        if from.is_vector() {
            return self.lane_as_scalar(source, 0, ty);
        }
        match self.as_lane(source) {
            Some((vector, lane)) => self.lane_as_scalar(vector, lane, ty),
            None if ty == Type::F32 => {
                let words = self.apply(op::MTVSRWS, [source]);
                self.build(op::XSCVSPDPN, operands![words])
            }
            None if ty == Type::F64 => self.in_left_half(source),
            None => {
                let bits = self.in_left_half(source);
                self.move_to_general(bits, ty)
            }
        }
    }

    fn resize_float(&mut self, value: Value) -> VReg {
        let (ty, source) = (self.ty(value), self.function.operand(value, 0));
        let from = self.ty(source).element();
        match (from, ty.element(), ty.is_vector()) {
            (Element::F16, _, false) => {
                let half = self.in_left_half(source);
                self.build(op::XSCVHPDP, operands![half])
            }
            (_, Element::F16, false) => {
                let half = self.apply(op::XSCVDPHP, [source]);
                self.build(op::MFVSRWZ, operands![half])
            }
            (Element::F32, _, false) => self.reg(source),
            (_, _, false) => self.apply(op::XSRSP, [source]),
            (Element::F16, ..) | (_, Element::F64, _) => {
                let doubled = self.doubled(source);
                self.build(
                    if from == Element::F16 {
                        op::XVCVHPSP
                    } else {
                        op::XVCVSPDP
                    },
                    operands![doubled],
                )
            }
            _ => self.narrow_floats([source, source]),
        }
    }

    fn float_from_integer(&mut self, value: Value, signedness: Signedness) -> VReg {
        let source = self.function.operand(value, 0);
        let (ty, is_signed) = (self.ty(source), signedness == Signedness::Signed);
        let register = match ty.bits() {
            _ if ty.is_vector() => self.reg(source),
            64 if self.ty(value) == Type::F32 => {
                // qemu rounds twice in the VSX instructions for this.
                let bits = match self.as_lane(source) {
                    Some((vector, lane)) => self.lane_as_scalar(vector, lane, Type::F64),
                    None => self.in_left_half(source),
                };
                return self.build(
                    by_sign(signedness, op::FCFIDS, op::FCFIDUS),
                    operands![bits],
                );
            }
            64 => self.in_left_half(source),
            bits if (bits == 32 || !is_signed) && self.can_absorb_load(source) => {
                let address = self.absorb_load(source).expect("it can be absorbed");
                self.load_from(
                    address,
                    by_sign(
                        signedness,
                        Transfer::SignedWord,
                        Transfer::left_half(ty.bytes()),
                    ),
                )
            }
            _ => {
                let word = self.comparable(source, signedness);
                self.build(
                    by_sign(signedness, op::MTVSRWA, op::MTVSRWZ),
                    operands![word],
                )
            }
        };
        let family = by_sign(signedness, op::FROM_SIGNED, op::FROM_UNSIGNED);
        self.build(family.row(Shape::of(self.ty(value))), operands![register])
    }

    fn integer_from_float(&mut self, value: Value, _: Signedness) -> VReg {
        let (ty, converted) = (self.ty(value), self.convert_in_place(value));
        if ty.is_vector() {
            converted
        } else {
            self.move_to_general(converted, ty)
        }
    }
}

impl Selector<'_> {
    /// Two vectors of floats, rounded to half their width, in one register.
    pub(super) fn narrow_floats(&mut self, [low, high]: [Value; 2]) -> VReg {
        let is_double = self.ty(low).element() == Element::F64;
        let opcode = if is_double {
            op::XVCVDPSP
        } else {
            op::XVCVSPHP
        };
        let first = self.apply(opcode, [low]);
        let second = if high == low {
            first
        } else {
            self.apply(opcode, [high])
        };
        if is_double {
            // Each single is in the high word of its lane.
            self.look_up(LaneMask::new(4, [1, 3, 5, 7].map(Some)), [first, second])
        } else {
            self.build(op::PACK_H, operands![second, first])
        }
    }

    /// The unsigned instructions saturate, so they serve the saturating operation too.
    fn convert_in_place(&mut self, value: Value) -> VReg {
        let is_signed = self.function.op(value) == Some(Op::FPToSI);
        let family = if is_signed {
            op::TO_SIGNED
        } else {
            op::TO_UNSIGNED
        };
        self.direct::<1>(family.row(Shape::of(self.ty(value))), value)
    }

    fn move_to_general(&mut self, left: VReg, ty: Type) -> VReg {
        self.build(
            if ty.bits() == 64 {
                op::MFVSRD
            } else {
                op::MFVSRWZ
            },
            operands![left],
        )
    }

    /// Whether the scalar `value` gets to a VSX register's left half sooner than to its own.
    pub(super) fn is_made_in_left_half(&self, value: Value) -> bool {
        match self.function.op(value).filter(|_| self.can_absorb(value)) {
            Some(Op::ExtractLane | Op::FPToSI | Op::FPToUI | Op::FPToUISat) => true,
            Some(Op::FTrunc) => self.ty(value) == Type::F16,
            _ => false,
        }
    }

    /// The bits of a scalar or a short vector, at the low end of a VSX register's left half.
    pub(super) fn in_left_half(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if let Some(address) = self.absorb_load(value) {
            return self.load_from(address, Transfer::left_half(ty.bytes()));
        }
        if ty.is_vector() {
            let (whole, lane) = self.unsliced(value, 0);
            let is_repeated = self.ty(whole).bits() <= 64 && self.fills_both_halves(whole);
            let further = if is_repeated {
                8 / Width::of_lane(ty).bytes()
            } else {
                0
            };
            return self.lane_in_left_half(whole, lane + further);
        }
        if let Some((vector, lane)) = self
            .as_lane(value)
            .filter(|_| self.can_absorb(value) || ty == Type::F32)
        {
            return self.lane_in_left_half(vector, lane);
        }
        match ty {
            Type::F64 => self.reg(value),
            Type::F32 => self.apply(op::XSCVDPSPN, [value]),
            _ if !self.is_made_in_left_half(value) => self.apply(op::MTVSRD, [value]),
            Type::F16 => self.direct::<1>(op::XSCVDPHP, value),
            _ => self.convert_in_place(value),
        }
    }
}
