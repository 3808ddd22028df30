//! Masks, and `vector.mask`, which hands its own to the one operation in it.

use dialects::{IntCondition, Op, Type};
use lowering::ir::Value;
use melior::ir::operation::OperationLike;

use super::{Vector, outer, positions, width};
use crate::{
    failure::Reading,
    lower::{function::Lowerer, host::Leaves},
    ops::{properties::Operation, structure},
};

impl<'c> Lowerer<'_, 'c> {
    /// The lanes whose numbers are less than `bound`, which may be any number.
    pub(super) fn lanes_below(&mut self, bound: Value, lanes: u32) -> Value {
        let ty = Type::I1.vector(lanes);
        if let Some(bound) = self.known(bound) {
            let lanes = (0..i64::from(lanes)).map(|lane| u128::from(lane < bound));
            return self.host.constant(ty, lanes.collect());
        }
        // Once it is in range, narrow lanes do.
        let bound = self.binary_int(Op::SMax, bound, 0);
        let bound = self.binary_int(Op::SMin, bound, lanes.into());
        let bound = self.resize(bound, 32, Op::ZExt);
        let (bounds, steps) = (self.splat(bound, lanes), self.steps(ty.with_int_lanes(32)));
        self.compare(IntCondition::Sgt, bounds, steps)
    }

    /// The mask that is on below a bound in each dimension.
    pub(super) fn box_mask(&mut self, operation: Operation<'c>, bounds: &[Value]) -> Reading<()> {
        let shape = self.result_shape(operation)?;
        let lanes = self.lanes_below(bounds[bounds.len() - 1], width(&shape) as u32);
        let off = self.bits(self.ty(lanes), 0);
        let rows = positions(outer(&shape)).map(|position| {
            let mut is_on = self.truth(true);
            for (index, &bound) in position.into_iter().zip(bounds) {
                let is_inside = self.compare_int(IntCondition::Sgt, bound, index);
                is_on = self.and(is_on, is_inside);
            }
            self.select(is_on, lanes, off)
        });
        let rows = rows.collect();
        self.give_rows(operation, rows)
    }

    pub(super) fn mask(&mut self, operation: Operation<'c>) -> Reading<()> {
        let mask = self.vector_input(operation, 0)?;
        let others = (operation.operand_count() > 1).then(|| self.vector_input(operation, 1));
        self.masking = Some((mask, others.transpose()?));
        let mut results = self.inline(operation, 0, &[])?;
        if let Some((mask, others)) = self.masking.take() {
            if structure::children(operation).nth(1).is_some() {
                return Err("this operation cannot be masked".into());
            } else if let Some(others) = others {
                results = self.blend(&mask.rows, &results, &others.rows);
            }
        }
        self.give_all(operation, &results)
    }

    /// The mask around an operation that takes no pass-through.
    pub(super) fn take_mask(&mut self) -> Option<Vector> {
        self.masking.take().map(|(mask, _)| mask)
    }

    pub(super) fn blend(&mut self, mask: &[Value], on: &[Value], off: &[Value]) -> Leaves {
        let rows = mask.iter().zip(on).zip(off);
        rows.map(|((&mask, &on), &off)| self.select(mask, on, off))
            .collect()
    }

    /// The lanes that are on in an operation's own mask and in the one around it.
    pub(super) fn both_masks(
        &mut self,
        own: Option<Vector>,
        around: Option<&Vector>,
    ) -> Option<Vector> {
        let Some(mut own) = own else {
            return around.cloned();
        };
        for (own, &around) in own
            .rows
            .iter_mut()
            .zip(around.iter().flat_map(|mask| &mask.rows))
        {
            *own = self.and(*own, around);
        }
        Some(own)
    }
}
