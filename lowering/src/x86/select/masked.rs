//! Masked loads and stores, and gathers.

use dialects::{Op, Type};

use super::Selector;
use crate::{
    ir::{Opcode, Value},
    mir::{Operand, VReg},
    operands,
    select::both_orders,
    x86::{
        fields::ABSENT,
        registers::class_for,
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// The control of `vinsertps` that keeps lanes 0 and 1, and clears the others.
const CLEARS_HIGH_LANES: i64 = 0b1100;

impl Selector<'_> {
    /// A mask that is off in the lanes beyond a short vector.
    fn whole_mask(&mut self, mask: Value) -> VReg {
        let register = self.reg(mask);
        match self.ty(mask).bytes() {
            16.. => register,
            _ => self.build(
                op::INSERTPS,
                operands![register, CLEARS_HIGH_LANES, register],
            ),
        }
    }

    pub(super) fn masked_load(&mut self, value: Value) -> VReg {
        let (ty, [address, mask, others]) = (self.ty(value), self.function.operand_array(value));
        let (mask, address) = (self.whole_mask(mask), self.address(address));
        let operands = [mask.into()].into_iter().chain(address);
        let loaded = self.build(op::MASKED_LOAD.row(Shape::of(ty)), operands);
        if self.is_zero(others) || self.function.opcode(others) == Opcode::Undefined {
            return loaded;
        }
        let others = self.reg(others);
        self.blend_registers(ty, mask, [loaded, others])
    }

    pub(super) fn masked_store(&mut self, store: Value) {
        let [address, value, mask] = self.function.operand_array(store);
        let leading = operands![self.reg(value), self.whole_mask(mask)];
        let address = self.address(address);
        let row = op::MASKED_STORE.row(Shape::of(self.ty(value)));
        self.emit(row, leading.into_iter().chain(address));
    }

    pub(super) fn gather(&mut self, value: Value) -> VReg {
        let (ty, [addresses, mask, others]) = (self.ty(value), self.function.operand_array(value));
        let (base, offsets) = self.split_base(addresses);
        let (indices, scale) = self.as_scaled(offsets).unwrap_or((offsets, 0));
        let (family, indices) = match self.function.matches(indices, Op::SExt) {
            Some([words]) => (op::GATHER_D, words),
            None => (op::GATHER_Q, indices),
        };
        let width = Width::holding(ty.bytes().max(self.ty(indices).bytes()));
        let others = match self.function.opcode(others) {
            Opcode::Undefined => self.table(Width::of(ty), 0),
            _ => self.reg(others),
        };
        // Copies keep the registers apart, even if the values are the same.
        let mask = self.whole_mask(mask);
        let [others, mask] = [others, mask].map(|register| self.copied(ty, register));
        let results = [(); 2].map(|()| self.machine.new_vreg(class_for(ty)));
        let address = [
            base,
            self.reg(indices).into(),
            i64::from(scale).into(),
            0.into(),
        ];
        let leading = operands![results[0], results[1], others, mask];
        let row = family.row(width.with_lanes(Size::of_lane(ty)));
        self.emit(row, leading.into_iter().chain(address));
        results[0]
    }

    /// Addresses as what all of them add, and the rest.
    fn split_base(&mut self, addresses: Value) -> (Operand, Value) {
        let terms = self.function.matches(addresses, Op::Add);
        let mut orders = terms.into_iter().flat_map(both_orders);
        match orders.find_map(|[all, each]| Some((self.function.matches(all, Op::Splat)?, each))) {
            Some(([base], offsets)) => (self.reg(base).into(), offsets),
            None => (ABSENT, addresses),
        }
    }

    fn copied(&mut self, ty: Type, register: VReg) -> VReg {
        self.build_in(class_for(ty), op::COPY, operands![register])
    }
}
