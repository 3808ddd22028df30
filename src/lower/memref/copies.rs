//! `memref.copy`: one block if both sides are packed, and else element by element.

use dialects::{Op, Type};
use lowering::ir::{Opcode, Value};

use super::MemRef;
use crate::{
    failure::Reading,
    lower::{
        function::Lowerer,
        host::{Callee, Leaves},
        types::{DYNAMIC, Sort},
    },
    ops::properties::{Operation, Properties},
};

impl MemRef<'_> {
    /// Whether the type shows that the elements lie in order, without gaps.
    fn is_packed(&self) -> bool {
        let (buffer, mut expected) = (self.buffer(), Some(1));
        let follows_on = |(&size, &stride): (&i64, &i64)| {
            let fits = size == 1 || Some(stride) == expected;
            expected = expected
                .filter(|_| size != DYNAMIC)
                .and_then(|count| size.checked_mul(count));
            fits
        };
        buffer.is_identity
            || self
                .form
                .shape
                .iter()
                .zip(&buffer.strides)
                .rev()
                .all(follows_on)
    }
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn copy(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (Ok(from), Ok(to)) = (
            self.memref(operation.input(0)),
            self.memref(operation.input(1)),
        ) else {
            return self.copy_unranked(operation);
        };
        if from.is_packed() && to.is_packed() && from.buffer().space == to.buffer().space {
            let (_, count) = self.packed_strides(&from.sizes);
            return self.copy_packed(&from, &to, count);
        }
        let ranges: Vec<_> = from.sizes.iter().map(|&size| self.up_to(size)).collect();
        self.nest(&ranges, &[], &mut |l, indices, _| {
            let element = l.load_element(&from, indices, None)?;
            l.store_element(&to, indices, &element, None)?;
            Ok(Leaves::new())
        })?;
        Ok(())
    }

    /// Copies the first elements. The two are in one address space.
    pub(super) fn copy_packed(&mut self, from: &MemRef, to: &MemRef, count: Value) -> Reading<()> {
        let [target, source] = [to, from].map(|memref| self.address(memref, &[], false));
        let size = self.index(to.buffer().footprint.size as i64);
        let bytes = self.mul(count, size);
        let bytes = self.resize(bytes, self.ty(target).bits(), Op::ZExt);
        let copy = Opcode::MemoryCopy(self.access(to.buffer(), None)?);
        self.effect(copy, Type::VOID, &[target, source, bytes]);
        Ok(())
    }

    /// MLIR's runtime takes the size of an element, and the address of each unranked memref.
    fn copy_unranked(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.form(operation.input(0))?;
        let size = form.buffer().expect("it is a memref").footprint.size;
        let mut arguments = vec![self.index(size as i64)];
        for source in [operation.input(0), operation.input(1)] {
            let unranked = match self.form(source)?.sort {
                Sort::Unranked(_) => self.leaves(source),
                _ => self.forget_rank(source, true)?,
            };
            arguments.push(self.spill_words(&unranked, true)?);
        }
        self.host
            .call(Callee::Runtime("memrefCopy", None), &arguments)?;
        Ok(())
    }
}
