//! New buffers, on the heap and on the stack, and those of globals.

use dialects::{Flags, IntCondition, Op, Type};
use lowering::ir::{Opcode, Value, space};
use melior::{
    dialect::llvm::r#type::pointer,
    ir::{BlockLike, RegionLike, ValueLike, operation::OperationLike},
};

use super::MemRef;
use crate::{
    failure::Reading,
    layout::align_log2,
    lower::{
        affine::Map,
        control::Arm,
        function::{Lowerer, operands_from},
        guards::GUARD,
        host::{Callee, Footprint, Leaves},
        module::{GROWS_STACK, USES_STACK},
        types::{DYNAMIC, sizes},
    },
    ops::{
        borrow_context,
        properties::{Operand, Operation, Properties},
        structure,
    },
};

/// What `malloc` promises on every target.
const HEAP_ALIGN_LOG2: u8 = 4;
/// Upstream's mark, in a descriptor, for memory that cannot be freed.
const NOT_ALLOCATED: u32 = 0xdead_beef;
/// On a CPU, a larger buffer in an inner scope takes room only while that scope runs.
const MAX_FIXED_ELEMENTS: i64 = 4096;
/// The largest buffer of a static size.
const MAX_BYTES: u64 = 1 << 48;

/// Whether what is allocated on the stack in this operation is freed when its region ends.
pub fn is_scope(name: &str) -> bool {
    const SCOPES: [&str; 8] = [
        "affine.for",
        "affine.parallel",
        "llvm.func",
        "memref.alloca_scope",
        "scf.for",
        "scf.forall",
        "scf.parallel",
        "scf.reduce",
    ];
    SCOPES.contains(&name) || name.starts_with("linalg.")
}

/// Whether one place in the frame serves an `alloca`: its size is static, and its scope ends
/// before it runs again.
pub fn is_fixed(alloca: Operation, is_on_gpu: bool) -> bool {
    const RUN_ONCE: [&str; 4] = [
        "affine.if",
        "scf.execute_region",
        "scf.if",
        "scf.index_switch",
    ];
    let count = (sizes(alloca.output().r#type()).into_iter()).fold(1, i64::saturating_mul);
    for (inner, owner) in structure::ancestors(alloca).zip(structure::ancestors(alloca).skip(1)) {
        let (block, name) = (inner.block(), structure::name(owner));
        if block.and_then(|block| block.parent_region()?.first_block()) != block {
            return false;
        } else if !RUN_ONCE.contains(&name) {
            let has_room = is_on_gpu || count <= MAX_FIXED_ELEMENTS || name == "llvm.func";
            // The frame is taken before any check can run.
            let is_plain = alloca.operand_count() == 0 && !alloca.has_attribute(GUARD);
            return is_scope(name) && has_room && is_plain;
        }
    }
    false
}

/// A buffer that has no address yet.
struct Plan<'c> {
    memref: MemRef<'c>,
    bytes: Value,
    /// How many elements lie before the aligned pointer, as negative strides may have it.
    lead: Value,
    align_log2: u8,
}

impl<'a, 'c> Lowerer<'a, 'c> {
    /// The dynamic sizes start at operand `next`, and the symbols of the layout follow them.
    fn plan(&mut self, operation: Operation<'c>, mut next: usize) -> Reading<Plan<'c>> {
        let form = self.form(operation.output())?;
        let (buffer, zero) = (form.buffer().expect("it is a memref"), self.index(0));
        let known = form.shape.iter().filter(|&&size| size != DYNAMIC);
        if known.fold(buffer.footprint.size, |bytes, &size| {
            bytes.saturating_mul(size as u64)
        }) > MAX_BYTES
        {
            return Err(format!("a buffer may take at most {MAX_BYTES} bytes"));
        }
        let sizes = self.mixed(operation, &form.shape, &mut next);
        let (mut strides, mut count) = self.packed_strides(&sizes);
        let (mut offset, mut lead) = (zero, zero);
        if !buffer.is_identity {
            let symbols = self.gather(operands_from(operation, next));
            (offset, strides) = self.layout_of(Map::of_layout(form.source), &symbols)?;
            (lead, count) = self.extent(offset, &sizes, &strides);
        }
        let size = self.index(buffer.footprint.size as i64);
        let stated = align_log2(operation.number("alignment"))?;
        Ok(Plan {
            bytes: self.mul(count, size),
            lead,
            align_log2: stated.unwrap_or(0).max(buffer.footprint.align_log2),
            memref: MemRef {
                allocated: zero,
                aligned: zero,
                offset,
                sizes,
                strides,
                form: form.clone(),
            },
        })
    }

    /// The offset and the strides of a linear map.
    fn layout_of(&mut self, map: Map, symbols: &[Value]) -> Reading<(Value, Leaves)> {
        let rank = map.dimension_count();
        if map.input_count() != rank + symbols.len() || map.dimensions().count() != 1 {
            return Err("the allocation's operands do not settle its layout".into());
        }
        let at = |l: &mut Self, dimension| {
            let unit: Leaves = (0..rank)
                .map(|each| l.index((each == dimension).into()))
                .collect();
            l.apply(map, &[&unit[..], symbols].concat())[0]
        };
        let offset = at(self, rank);
        let strides = (0..rank).map(|dimension| {
            let next = at(self, dimension);
            self.sub(next, offset)
        });
        Ok((offset, strides.collect()))
    }

    /// How many elements a layout reaches before position zero, and how many in all.
    fn extent(&mut self, offset: Value, sizes: &[Value], strides: &[Value]) -> (Value, Value) {
        let (mut first, mut last) = (offset, offset);
        for (&size, &stride) in sizes.iter().zip(strides) {
            let steps = self.binary_int(Op::USubSat, size, 1);
            let reach = self.mul(steps, stride);
            let [back, forward] = [Op::SMin, Op::SMax].map(|op| self.binary_int(op, reach, 0));
            (first, last) = (self.add(first, back), self.add(last, forward));
        }
        let first = self.binary_int(Op::SMin, first, 0);
        let (lead, end) = (self.negate(first), self.binary_int(Op::Add, last, 1));
        (lead, self.add(lead, end))
    }

    fn place(&mut self, plan: Plan<'c>, allocated: Value, start: Value) -> MemRef<'c> {
        let size = plan.memref.buffer().footprint.size;
        MemRef {
            allocated,
            aligned: self.advance(start, plan.lead, size, Flags::NONE),
            ..plan.memref
        }
    }

    pub fn malloc(&mut self, bytes: Value) -> Reading<Value> {
        let address = pointer(borrow_context(self.function.context()), 0);
        Ok(self
            .host
            .call(Callee::Runtime("malloc", Some(address)), &[bytes])?[0])
    }

    pub fn free(&mut self, address: Value) -> Reading<()> {
        self.host.call(Callee::Runtime("free", None), &[address])?;
        Ok(())
    }

    fn on_heap(&mut self, plan: Plan<'c>) -> Reading<MemRef<'c>> {
        let slack = match plan.align_log2 {
            ..=HEAP_ALIGN_LOG2 => 0,
            more => (1 << more) - 1,
        };
        let bytes = self.binary_int(Op::Add, plan.bytes, slack);
        let flat = self.malloc(bytes)?;
        if self.is_guarded() {
            let is_empty = self.compare_int(IntCondition::Eq, bytes, 0);
            let exists = self.compare_int(IntCondition::Ne, flat, 0);
            let holds = self.or(is_empty, exists);
            self.require(&[holds]);
        }
        let allocated = (self.host).cast_space(flat, space::FLAT, plan.memref.buffer().space)?;
        let mut start = allocated;
        if slack > 0 {
            let bits = self.host.pointer_bits(allocated);
            let negated = self.negate(bits);
            let gap = self.binary_int(Op::And, negated, slack);
            start = self.binary(Op::PtrAdd, allocated, gap);
        }
        Ok(self.place(plan, allocated, start))
    }

    pub(super) fn allocate_on_heap(&mut self, operation: Operation<'c>) -> Reading<()> {
        let plan = self.plan(operation, 0)?;
        let memref = self.on_heap(plan)?;
        self.define(operation.output(), memref.leaves())
    }

    pub(super) fn deallocate(&mut self, source: Operand<'c>) -> Reading<()> {
        let ([allocated, _], form) = (self.pointers(source)?, self.form(source)?);
        let from = form.buffer().expect("it is a memref").space;
        let flat = self.host.cast_space(allocated, from, space::FLAT)?;
        self.free(flat)
    }

    /// A buffer that does not grow stays where it is.
    pub(super) fn reallocate(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (old, plan) = (self.memref(operation.input(0))?, self.plan(operation, 1)?);
        let mut moves = self.compare(IntCondition::Ugt, plan.memref.sizes[0], old.sizes[0]);
        if operation.has("alignment") {
            let bits = self.host.pointer_bits(old.aligned);
            let low = self.binary_int(Op::And, bits, (1 << plan.align_log2) - 1);
            let is_misaligned = self.compare_int(IntCondition::Ne, low, 0);
            moves = self.or(moves, is_misaligned);
        }
        let kept = MemRef {
            allocated: old.allocated,
            aligned: old.aligned,
            ..plan.memref.clone()
        };
        let leaves = self.when(moves, &kept.leaves(), &mut |l| {
            let plan = l.plan(operation, 1)?;
            let new = l.on_heap(plan)?;
            let count = l.binary(Op::UMin, old.sizes[0], new.sizes[0]);
            l.copy_packed(&old, &new, count)?;
            l.deallocate(operation.input(0))?;
            Ok(new.leaves())
        })?;
        self.define(operation.output(), leaves)
    }

    /// Memory in the frame, by a pointer of that address space. Unless it `is_fixed`, it is new
    /// each time.
    pub fn on_stack(
        &mut self,
        bytes: Value,
        align_log2: u8,
        is_fixed: bool,
        to: u8,
    ) -> Reading<Value> {
        let (bits, from) = match self.wave_size {
            Some(_) => (32, space::PRIVATE),
            None => (64, space::FLAT),
        };
        let address = match self.as_bits(bytes).filter(|_| is_fixed) {
            Some(size) => self.host.slot(Footprint {
                size: (size as u64).min(MAX_BYTES),
                align_log2,
            }),
            None => {
                let bytes = self.resize(bytes, bits, Op::ZExt);
                self.effect(Opcode::Allocate(align_log2), Type::int(bits), &[bytes])
            }
        };
        self.host.cast_space(address, from, to)
    }

    pub(super) fn allocate_on_stack(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (plan, is_fixed) = (
            self.plan(operation, 0)?,
            is_fixed(operation, self.wave_size.is_some()),
        );
        self.require_stack(plan.bytes)?;
        let address = self.on_stack(
            plan.bytes,
            plan.align_log2,
            is_fixed,
            plan.memref.buffer().space,
        )?;
        let memref = self.place(plan, address, address);
        self.define(operation.output(), memref.leaves())
    }

    /// Builds one run of a scope's region, and frees what that adds to the stack.
    pub fn in_scope(&mut self, owner: Operation<'c>, run: Arm<'_, 'a, 'c>) -> Reading<Leaves> {
        // A frame on a GPU never grows.
        let grows = self.wave_size.is_none() && owner.has_attribute(GROWS_STACK);
        let saved = grows.then(|| self.effect(Opcode::SaveStack, Type::I64, &[]));
        let results = run(self)?;
        if let Some(saved) = saved {
            self.effect(Opcode::RestoreStack, Type::VOID, &[saved]);
        }
        Ok(results)
    }

    /// Rounds that the input keeps apart depend on each other once they use the same stack.
    pub fn shares_stack_between_rounds(&self, owner: Operation<'c>) -> bool {
        owner.has_attribute(USES_STACK)
    }

    pub(super) fn get_global(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.form(operation.output())?;
        let space = form.buffer().expect("it is a memref").space;
        let address = (self.host).address_of(operation.text("name").unwrap_or_default(), space)?;
        let mut leaves = Leaves::from_elem(address, form.leaf_count);
        leaves[0] = self.host.stray_pointer(NOT_ALLOCATED, space);
        self.define(operation.output(), leaves)
    }
}
