//! The walk as a host for the lowering of upstream's dialects, which then builds the SSA directly.

use std::sync::Arc;

use dialects::{Constant, Flags, Op, Type};
use lowering::{
    cfg::Block,
    ir::{
        self, Access, CallMarks, CallSite, GpuOp, MemoryEffect, Opcode, Parameter, Position,
        Signature, StackSlot, SwitchTable, Value, space,
    },
};
use melior::ir::{Type as MlirType, ValueLike};
use rustc_hash::FxHashMap;

use super::{LocationList, buffers, function::Walker, kinds::Kind, signatures::signature};
use crate::{
    failure::Reading,
    langref::stated,
    layout::shapes::TypeShape,
    lower::{
        converted,
        host::{Callee, Edge, Footprint, Host, Leaves, Transfer},
    },
    ops::{
        Parts,
        properties::{Operand, Operation, Properties},
        structure,
    },
};

pub struct SsaHost<'h, 'f, 'w, 'c> {
    walker: &'h mut Walker<'f, 'w, 'c>,
    locations: &'h mut LocationList<'c>,
    /// The parameters of each block that an edge leads to.
    phis: FxHashMap<Block, Leaves>,
    /// The operation that is being lowered.
    source: Operation<'c>,
}

impl Footprint {
    pub fn of(shape: &TypeShape) -> Self {
        Self {
            size: shape.size,
            align_log2: shape.align_log2,
        }
    }
}

impl<'h, 'f, 'w, 'c> SsaHost<'h, 'f, 'w, 'c> {
    pub fn new(
        walker: &'h mut Walker<'f, 'w, 'c>,
        locations: &'h mut LocationList<'c>,
        function: Operation<'c>,
    ) -> Self {
        Self {
            walker,
            locations,
            phis: FxHashMap::default(),
            source: function,
        }
    }

    fn pointer_type(&self, space: u8) -> Type {
        Type::int(self.walker.module.layout.pointer(space.into()).0)
    }

    /// The address and the access for each leaf of a value in memory.
    fn parts(
        &mut self,
        shape: &TypeShape,
        address: Value,
        mut access: Access,
    ) -> Reading<impl Iterator<Item = (Type, Value, Access)> + use<>> {
        if access.space != space::BUFFER {
            self.walker.check_space(access.space)?;
        }
        let address = self.walker.narrowed(address, &mut access);
        let part = |(ty, offset): (Type, u64)| {
            (
                ty,
                self.walker.builder.offset(address, offset as i64),
                access.at_offset(offset),
            )
        };
        let parts: smallvec::SmallVec<[_; 2]> = shape.leaves()?.into_iter().map(part).collect();
        Ok(parts.into_iter())
    }

    fn runtime_site(
        &mut self,
        name: &'static str,
        result: Option<MlirType>,
        arguments: &[Value],
    ) -> Reading<CallSite> {
        let parameter = |&argument| Parameter::new(self.ty(argument));
        let mut signature = Signature {
            parameters: arguments.iter().map(parameter).collect(),
            ..Signature::default()
        };
        if let Some(result) = result {
            signature.results.push(Parameter {
                no_alias: name == "malloc",
                ..Parameter::new(self.walker.caches.shapes.of(result)?.leaf()?)
            });
        }
        // A GPU has no libraries but what the module declares.
        let declared = self.walker.module.symbols.address(name.as_bytes());
        Ok(CallSite {
            callee: match declared {
                Ok(declared) if self.walker.is_on_gpu() => ir::Callee::Symbol(declared.symbol),
                _ => ir::Callee::Runtime(name.into()),
            },
            signature: Arc::new(signature),
            memory: MemoryEffect::Writes,
            marks: CallMarks::default(),
        })
    }
}

impl<'c> Host<'c> for SsaHost<'_, '_, '_, 'c> {
    #[inline]
    fn locate(&mut self, operation: Operation<'c>) {
        self.walker.builder.loc = self.locations.add(operation);
        self.source = operation;
    }

    fn ty(&self, value: Value) -> Type {
        self.walker.builder.ty(value)
    }

    fn as_constant(&self, value: Value) -> Option<&Constant> {
        self.walker.builder.as_constant(value)
    }

    fn footprint(&mut self, ty: MlirType<'c>) -> Reading<Footprint> {
        Ok(Footprint::of(&*self.walker.caches.shapes.of(ty)?))
    }

    fn declaration(&self, name: &[u8]) -> Reading<Operation<'c>> {
        Ok(self.walker.module.symbols.address(name)?.declaration)
    }

    fn leaves(&mut self, source: Operand<'c>) -> Leaves {
        self.walker.peek_leaves(source)
    }

    fn define_leaf(&mut self, source: Operand<'c>, value: Value) {
        self.walker.define(source, value);
    }

    fn define(&mut self, source: Operand<'c>, leaves: Leaves) -> Reading<()> {
        let converted = converted(source.r#type())?;
        match self.walker.caches.shapes.of(converted)?.is_aggregate() {
            true => self.walker.define_aggregate(source, leaves),
            false => self.walker.define(source, leaves[0]),
        }
        Ok(())
    }

    fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.walker.builder.constant(ty, constant)
    }

    fn undefined(&mut self, ty: Type) -> Value {
        self.walker.builder.undefined(ty)
    }

    fn emit(&mut self, mut opcode: Opcode, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let w = &mut *self.walker;
        if let Some(value) = w
            .is_on_gpu()
            .then(|| buffers::emit(&mut w.builder, opcode, ty, operands))
            .flatten()
        {
            return value;
        }
        let twin = operands
            .first()
            .filter(|_| w.is_on_gpu())
            .and_then(|&first| w.narrow_twin(first));
        let Some((twin, space)) = twin.filter(|_| !matches!(opcode, Opcode::MemoryCopy(_))) else {
            return w.builder.emit_flagged(opcode, ty, operands, flags);
        };
        let mut operands = Leaves::from_slice(operands);
        if let Some(access) = opcode.access_mut() {
            operands[0] = w.narrowed(operands[0], access);
        }
        let value = w.builder.emit_flagged(opcode, ty, &operands, flags);
        if opcode == Opcode::Pure(Op::PtrAdd) {
            let bytes = w.resize(operands[1], Type::I32, Op::SExt);
            let twin = w
                .builder
                .emit_flagged(opcode, Type::I32, &[twin, bytes], flags);
            w.narrow_twins.insert(value, (twin, space));
        }
        value
    }

    fn takes(&self, product: Op) -> bool {
        let cpu = self.walker.builder.attributes.subtarget;
        cpu.is_some_and(|cpu| match product {
            Op::Dot(factors) => cpu.target().tuning().gains_from_dot(factors),
            _ => cpu.row_for(product, Type::I32.vector(4)).is_some(),
        })
    }

    fn undefined_whole(&mut self, ty: MlirType<'c>) -> Reading<Leaves> {
        let leaves = self.walker.caches.shapes.of(ty)?.leaves()?;
        Ok(leaves
            .into_iter()
            .map(|(ty, _)| self.undefined(ty))
            .collect())
    }

    fn load_whole(&mut self, ty: MlirType<'c>, address: Value, access: Access) -> Reading<Leaves> {
        let shape = self.walker.caches.shapes.of(ty)?;
        let parts = self.parts(&shape, address, access)?;
        Ok(parts
            .map(|(ty, address, access)| {
                self.emit(Opcode::Load(access), ty, &[address], Flags::NONE)
            })
            .collect())
    }

    fn store_whole(
        &mut self,
        ty: MlirType<'c>,
        address: Value,
        leaves: &[Value],
        access: Access,
    ) -> Reading<()> {
        let shape = self.walker.caches.shapes.of(ty)?;
        for ((_, address, access), &leaf) in self.parts(&shape, address, access)?.zip(leaves) {
            self.emit(
                Opcode::Store(access),
                Type::VOID,
                &[address, leaf],
                Flags::NONE,
            );
        }
        Ok(())
    }

    fn address_of(&mut self, name: &[u8], space: u8) -> Reading<Value> {
        self.walker.address_of(name, self.pointer_type(space))
    }

    fn stray_pointer(&mut self, bits: u32, space: u8) -> Value {
        self.constant(self.pointer_type(space), Constant::Splat(bits.into()))
    }

    fn pointer_bits(&mut self, pointer: Value) -> Value {
        pointer
    }

    fn cast_space(&mut self, pointer: Value, from: u8, to: u8) -> Reading<Value> {
        match self.walker.is_on_gpu() {
            true => self.walker.cast_space(pointer, from, to),
            false => Ok(pointer),
        }
    }

    fn slot(&mut self, Footprint { size, align_log2 }: Footprint) -> Value {
        let ty = Type::int(if self.walker.is_on_gpu() { 32 } else { 64 });
        let slot = self
            .walker
            .builder
            .slots
            .push(StackSlot { size, align_log2 });
        self.walker.builder.floating(Opcode::Slot(slot), ty)
    }

    fn new_block(&mut self) -> Block {
        self.walker.builder.add_block()
    }

    fn enter(&mut self, block: Block) -> Leaves {
        self.walker.builder.position = Position::End(block);
        self.phis[&block].clone()
    }

    fn terminate(&mut self, transfer: Transfer, edges: &[Edge]) {
        let b = &mut self.walker.builder;
        let (opcode, operands) = match &transfer {
            Transfer::Jump => (Opcode::Jump, &[][..]),
            Transfer::Branch(condition) => (Opcode::Branch, std::slice::from_ref(condition)),
            Transfer::Switch(selector, cases) => {
                let table = b.switches.push(SwitchTable {
                    cases: cases.to_vec(),
                });
                (Opcode::Switch(table), std::slice::from_ref(selector))
            }
            Transfer::Return(results) => (Opcode::Return, *results),
            Transfer::Unreachable => (Opcode::Unreachable, &[][..]),
        };
        b.emit(opcode, Type::VOID, operands);
        let from = b.block();
        for &(to, passed) in edges {
            b.add_edge(from, to);
            b.position = Position::End(to);
            let phi = |&value| {
                let ty = b.ty(value);
                b.emit(Opcode::Phi, ty, &[])
            };
            let phis = self
                .phis
                .entry(to)
                .or_insert_with(|| passed.iter().map(phi).collect());
            phis.iter()
                .zip(passed)
                .for_each(|(&phi, &value)| b.push_operand(phi, value));
        }
    }

    fn call(&mut self, callee: Callee<'_, 'c>, arguments: &[Value]) -> Reading<Leaves> {
        let mut operands = Leaves::from_slice(arguments);
        let site = match callee {
            Callee::Runtime(name, result) => self.runtime_site(name, result, arguments)?,
            Callee::Declared(_)
                if (self.source.text("callee")).is_some_and(|name| name.starts_with(b"llvm.")) =>
            {
                self.walker.call_intrinsic(self.source, "callee")?;
                return Ok(self
                    .source
                    .result_at(0)
                    .map(|result| self.leaves(result))
                    .unwrap_or_default());
            }
            Callee::Declared(function) => self.walker.declared_site(self.source, function)?,
            Callee::Indirect(address, ty, owner) => {
                operands.push(address);
                CallSite {
                    callee: ir::Callee::Indirect,
                    signature: Arc::new(signature(
                        &mut self.walker.caches.shapes,
                        ty,
                        0,
                        owner.as_slice(),
                    )?),
                    memory: MemoryEffect::Writes,
                    marks: CallMarks::default(),
                }
            }
        };
        Ok(Leaves::from_slice(
            &self.walker.builder.call(site, &operands),
        ))
    }

    fn launch_input(&mut self, input: GpuOp, bound: Option<u32>) -> Value {
        let ty = if input == GpuOp::HiddenArguments {
            Type::I64
        } else {
            Type::I32
        };
        self.walker
            .input_below(bound.unwrap_or(u32::MAX), input, ty)
    }

    fn processor(&self) -> &'static str {
        self.walker.module.target.identity().name
    }

    fn intrinsic(&mut self, name: &str, ty: Type, operands: &[Value]) -> Reading<Option<Value>> {
        self.walker.wave_named(name, ty, operands)
    }

    fn barrier(&mut self) {
        self.walker.synchronize();
    }

    fn pass_on(&mut self, operation: Operation<'c>) -> Reading<()> {
        let kind = self.walker.caches.kinds.get(operation, Kind::of_operation);
        stated::check_carried(operation)?;
        self.walker.operation(operation, kind)
    }

    fn pass_on_as(&mut self, operation: Operation<'c>, op: Option<Op>) -> Reading<()> {
        self.walker
            .operation(operation, op.map_or(Kind::Constant, Kind::Pure))
    }

    fn open_region(&mut self, operation: Operation<'c>, _: usize) -> Reading<Leaves> {
        Err(crate::failure::refusal(structure::name(operation)))
    }

    fn close_region(&mut self) -> Reading<()> {
        Ok(())
    }

    fn mark_parallel(&mut self, counter: Value) {
        self.walker.builder.set_flags(counter, Flags::PARALLEL);
    }
}
