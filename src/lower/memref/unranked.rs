//! Unranked memrefs: a rank, and the address of a ranked memref's descriptor.
//!
//! That lies on the stack. It crosses a return on the heap, and the caller frees it.

use dialects::{Flags, Op, Type};
use lowering::ir::{Access, Opcode, Value, space};
use melior::ir::ValueLike;
use smallvec::smallvec;

use super::MemRef;
use crate::{
    failure::Reading,
    lower::{
        function::Lowerer,
        host::Leaves,
        loops::Body,
        types::{Sort, descriptor},
    },
    ops::properties::Operand,
};

const WORD_BYTES: u64 = 8;

fn word_access() -> Access {
    Access {
        align_log2: WORD_BYTES.ilog2() as u8,
        ..Access::default()
    }
}

impl<'a, 'c> Lowerer<'a, 'c> {
    /// The bytes before the sizes in a descriptor.
    fn head_bytes(&mut self, memref: Operand<'c>) -> Reading<Value> {
        let head = self.host.footprint(descriptor(memref.r#type(), 0)?)?;
        Ok(self.index(head.size as i64))
    }

    fn descriptor_bytes(&mut self, memref: Operand<'c>, rank: Value) -> Reading<Value> {
        let lists = self.binary_int(Op::Mul, rank, 2 * WORD_BYTES as i64);
        let head = self.head_bytes(memref)?;
        Ok(self.add(head, lists))
    }

    /// The address of one of the sizes, which the strides follow.
    fn list_entry(
        &mut self,
        memref: Operand<'c>,
        descriptor: Value,
        index: Value,
    ) -> Reading<Value> {
        let head = self.head_bytes(memref)?;
        let lists = self.binary(Op::PtrAdd, descriptor, head);
        Ok(self.advance(lists, index, WORD_BYTES, Flags::NONE))
    }

    /// The fields of an unranked memref, as far as one of this rank has them.
    pub fn assume_rank(&mut self, source: Operand<'c>, rank: usize) -> Reading<Leaves> {
        let address = self.leaves(source)[1];
        (self.host).load_whole(descriptor(source.r#type(), rank)?, address, word_access())
    }

    /// The allocated and the aligned pointer of any memref.
    pub(super) fn pointers(&mut self, source: Operand<'c>) -> Reading<[Value; 2]> {
        self.head_of(source).map(|head| [head[0], head[1]])
    }

    /// Those, and its offset.
    pub fn head_of(&mut self, source: Operand<'c>) -> Reading<[Value; 3]> {
        let leaves = match self.form(source)?.sort {
            Sort::Unranked(_) => self.assume_rank(source, 0)?,
            _ => self.leaves(source),
        };
        Ok([leaves[0], leaves[1], leaves[2]])
    }

    /// Carries values through `step`, which also gets each size of any memref with its stride.
    pub fn fold_dimensions(
        &mut self,
        source: Operand<'c>,
        start: &[Value],
        step: Body<'_, 'a, 'c>,
    ) -> Reading<Leaves> {
        if let Ok(ranked) = self.memref(source) {
            let mut dimensions = ranked.sizes.into_iter().zip(ranked.strides);
            return dimensions.try_fold(start.into(), |carried: Leaves, (size, stride)| {
                step(self, &[size, stride], &carried)
            });
        }
        let rank = self.leaves(source)[0];
        let range = self.up_to(rank);
        self.nest(&[range], start, &mut |l, counter, carried| {
            let places = [counter[0], l.add(rank, counter[0])];
            let [size, stride] = places.map(|place| l.unranked_size(source, place));
            step(l, &[size?, stride?], carried)
        })
    }

    pub(super) fn unranked_size(
        &mut self,
        source: Operand<'c>,
        dimension: Value,
    ) -> Reading<Value> {
        let descriptor = self.leaves(source)[1];
        let address = self.list_entry(source, descriptor, dimension)?;
        Ok(self.effect(Opcode::Load(word_access()), Type::I64, &[address]))
    }

    fn room_for(&mut self, bytes: Value, is_fixed: bool) -> Reading<Value> {
        self.on_stack(bytes, word_access().align_log2, is_fixed, space::FLAT)
    }

    /// A ranked memref as an unranked one, whose descriptor is overwritten next time if `is_fixed`.
    pub(super) fn forget_rank(&mut self, source: Operand<'c>, is_fixed: bool) -> Reading<Leaves> {
        let memref = self.memref(source)?;
        let rank = self.index(memref.sizes.len() as i64);
        let bytes = self.descriptor_bytes(source, rank)?;
        let address = self.room_for(bytes, is_fixed)?;
        (self.host).store_whole(
            memref.form.converted,
            address,
            &memref.leaves(),
            word_access(),
        )?;
        Ok(smallvec![rank, address])
    }

    /// The address of a copy of some leaves of 64 bits.
    pub(super) fn spill_words(&mut self, words: &[Value], is_fixed: bool) -> Reading<Value> {
        let bytes = self.index((WORD_BYTES as usize * words.len()) as i64);
        let start = self.room_for(bytes, is_fixed)?;
        for (index, &word) in (0..).zip(words) {
            let address = self.binary_int(Op::PtrAdd, start, index * WORD_BYTES as i64);
            self.store_leaf(address, word, word_access());
        }
        Ok(start)
    }

    /// Packed elements from `head` on, in a shape of any length.
    pub(super) fn reshape_unranked(
        &mut self,
        result: Operand<'c>,
        head: [Value; 3],
        shape: &MemRef<'c>,
    ) -> Reading<()> {
        let (rank, one) = (shape.sizes[0], self.index(1));
        let bytes = self.descriptor_bytes(result, rank)?;
        let address = self.room_for(bytes, false)?;
        (self.host).store_whole(
            descriptor(result.r#type(), 0)?,
            address,
            &head,
            word_access(),
        )?;
        let (range, last) = (self.up_to(rank), self.sub(rank, one));
        self.nest(&[range], &[one], &mut |l, counter, stride| {
            let dimension = l.sub(last, counter[0]);
            let size = l.size_in(shape, dimension)?;
            for (index, word) in [(dimension, size), (l.add(rank, dimension), stride[0])] {
                let entry = l.list_entry(result, address, index)?;
                l.store_leaf(entry, word, word_access());
            }
            Ok(smallvec![l.mul(stride[0], size)])
        })?;
        self.define(result, smallvec![rank, address])
    }

    /// The new address of the descriptor of `source`, which has these leaves.
    pub fn descriptor_to_heap(&mut self, source: Operand<'c>, leaves: &[Value]) -> Reading<Value> {
        let bytes = self.descriptor_bytes(source, leaves[0])?;
        let copy = self.malloc(bytes)?;
        self.effect(
            Opcode::MemoryCopy(word_access()),
            Type::VOID,
            &[copy, leaves[1], bytes],
        );
        Ok(copy)
    }

    pub fn descriptor_from_heap(
        &mut self,
        source: Operand<'c>,
        leaves: &[Value],
    ) -> Reading<Value> {
        let bytes = self.descriptor_bytes(source, leaves[0])?;
        let copy = self.room_for(bytes, false)?;
        self.effect(
            Opcode::MemoryCopy(word_access()),
            Type::VOID,
            &[copy, leaves[1], bytes],
        );
        self.free(leaves[1])?;
        Ok(copy)
    }
}
