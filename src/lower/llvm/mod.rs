//! The host that builds operations of the `llvm` dialect, for LLVM's own back ends.
//!
//! Each region is built anew beside the old one, and takes its place once it is whole. Each
//! `unsafe` here passes handles into a module that the caller lets us change.

mod instructions;
mod libraries;
mod values;
mod wide;

use std::collections::BTreeMap;

use dialects::{Constant, Flags, Op, Type};
use lowering::{
    cfg::Block,
    ir::{Access, GpuOp, Opcode, Value, space},
};
use melior::ir::{BlockLike, Type as MlirType, TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::*;
use rustc_hash::FxHashMap;
use values::{Binding, Held};

use super::{
    build::{Builder, erase, remove_attribute, set_attribute},
    function::{Caches, lower_regions, results},
    host::{Callee, Edge, Footprint, Host, Leaves, Transfer},
    module::{GROWS_STACK, NEEDS_LOWERING, USES_STACK},
    types::{array, converted},
};
use crate::{
    failure::{Reading, Reported, report},
    layout::shapes::TypeShapes,
    ops::{
        Parts, argument, arguments,
        properties::{FunctionType, MlirBlockRef, Operand, Operation, Properties, function_type},
        structure,
    },
    target,
};

/// Lowers the regions of each marked operation of the module that `is_wanted`.
pub fn lower<'c>(
    module: Operation<'c>,
    shapes: &mut TypeShapes,
    &super::Options {
        wave_size,
        processor,
        ..
    }: &super::Options,
    is_wanted: impl Fn(Operation) -> bool,
) -> Result<(), Reported> {
    let owners: Vec<_> = (structure::children(module)
        .filter(|&owner| is_wanted(owner) && owner.has_attribute(NEEDS_LOWERING)))
    .collect();
    let Some(&first) = owners.first() else {
        return Ok(());
    };
    let named =
        structure::children(module).filter_map(|symbol| Some((symbol.text("sym_name")?, symbol)));
    let mut host = LlvmHost {
        module,
        symbols: named.collect(),
        libraries: BTreeMap::new(),
        shapes,
        is_for_gpu: wave_size.is_some(),
        processor,
        has_libm: wave_size.is_none() && !target::triple_of(module).is_some_and(is_of_gpu),
        b: Builder::before(first),
        source: first,
        values: Vec::new(),
        bindings: FxHashMap::default(),
        blocks: Vec::new(),
        regions: Vec::new(),
        last_copy: None,
        failure: None,
    };
    let mut caches = Caches::default();
    for owner in owners {
        remove_attribute(owner, NEEDS_LOWERING);
        host.locate(owner);
        host.last_copy = None;
        lower_regions(owner, &mut host, &mut caches, wave_size)
            .map_err(|message| report(host.source, &message))?;
        // The old operations are gone, and new ones may have their addresses.
        host.bindings = FxHashMap::default();
        host.values.clear();
        host.blocks.clear();
    }
    host.give_libraries_their_names();
    Ok(())
}

fn is_of_gpu(triple: &str) -> bool {
    ["amdgcn", "amdgpu", "nvptx", "spir"]
        .iter()
        .any(|start| triple.starts_with(start))
}

/// LLVM wants a GPU's stack in the private address space.
pub fn allocate_privately(module: Operation) {
    let is_alloca = |&operation: &Operation| structure::name(operation) == "llvm.alloca";
    for old in structure::descendants(module).into_iter().filter(is_alloca) {
        let (b, flat) = (Builder::before(old), old.output().r#type());
        if flat != b.pointer(space::PRIVATE) {
            let place = b.copy(old).output();
            unsafe {
                mlirValueSetType(place.to_raw(), b.pointer(space::PRIVATE).to_raw());
                mlirValueReplaceAllUsesOfWith(
                    old.output().to_raw(),
                    b.value("llvm.addrspacecast", &[place], flat, &[]).to_raw(),
                );
            }
            erase(old);
        }
    }
}

struct LlvmHost<'a, 'w, 'c> {
    module: Operation<'c>,
    symbols: FxHashMap<&'c [u8], Operation<'c>>,
    /// The functions of the libraries that have been declared.
    libraries: BTreeMap<String, Operation<'c>>,
    shapes: &'a mut TypeShapes<'w>,
    is_for_gpu: bool,
    processor: &'static str,
    has_libm: bool,
    b: Builder<'c>,
    /// The operation that is being lowered.
    source: Operation<'c>,
    values: Vec<(Type, Held<'c>)>,
    bindings: FxHashMap<usize, Binding<'c>>,
    /// Each is made with its first edge.
    blocks: Vec<Option<MlirBlockRef<'c>>>,
    /// The regions that are being built, the innermost last.
    regions: Vec<OpenRegion<'c>>,
    /// What the operation that was last passed on has become.
    last_copy: Option<Operation<'c>>,
    /// The first operation that arithmetic could not be built for, and why.
    failure: Option<(Operation<'c>, String)>,
}

struct OpenRegion<'c> {
    new: MlirRegion,
    entry: MlirBlockRef<'c>,
    /// Whose region it becomes.
    owner: Operation<'c>,
    index: usize,
    outside: Builder<'c>,
    is_wrapper: bool,
}

impl<'c> LlvmHost<'_, '_, 'c> {
    fn stack_space(&self) -> u8 {
        if self.is_for_gpu {
            space::PRIVATE
        } else {
            space::FLAT
        }
    }

    /// The block that an edge leads to, and the values that it passes.
    fn edge(&mut self, &(block, leaves): &Edge) -> (MlirBlockRef<'c>, Vec<Operand<'c>>) {
        let known = self.blocks[block.as_u32() as usize];
        let wanted = |index| Some(argument(known?, index)?.r#type());
        let passed: Vec<_> = (leaves
            .iter()
            .enumerate()
            .map(|(index, &leaf)| self.operand_like(leaf, wanted(index))))
        .collect();
        let block = *self.blocks[block.as_u32() as usize].get_or_insert_with(|| {
            let block = self
                .b
                .detached_block(&Vec::from_iter(passed.iter().map(ValueLike::r#type)));
            let region = self.regions.last().expect("a region is open").new;
            unsafe { mlirRegionAppendOwnedBlock(region, block.to_raw()) };
            block
        });
        (block, passed)
    }

    /// Where the operands of an operation are put together. A region without a terminator is one
    /// of OpenMP's wrappers, which may hold nothing but their loop.
    fn place_for_operands(&self) -> Builder<'c> {
        let wrappers = self
            .regions
            .iter()
            .rev()
            .take_while(|region| region.is_wrapper);
        wrappers
            .last()
            .map_or(self.b, |outermost| Builder::before(outermost.owner))
    }

    fn symbol_address(&self, symbol: Operation<'c>, space: u8) -> Operand<'c> {
        let name = self.b.reference(&String::from_utf8_lossy(
            symbol.text("sym_name").unwrap_or_default(),
        ));
        self.b.value(
            "llvm.mlir.addressof",
            &[],
            self.b.pointer(space),
            &[("global_name", name)],
        )
    }
}

impl<'c> Host<'c> for LlvmHost<'_, '_, 'c> {
    fn locate(&mut self, operation: Operation<'c>) {
        (self.source, self.b.location) = (operation, operation.location());
    }

    fn ty(&self, value: Value) -> Type {
        self.values[value.as_u32() as usize].0
    }

    fn as_constant(&self, value: Value) -> Option<&Constant> {
        match &self.values[value.as_u32() as usize].1 {
            Held::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    fn footprint(&mut self, ty: MlirType<'c>) -> Reading<Footprint> {
        Ok(Footprint::of(&*self.shapes.of(ty)?))
    }

    fn declaration(&self, name: &[u8]) -> Reading<Operation<'c>> {
        let found = self.symbols.get(name).copied();
        found.ok_or_else(|| format!("`{}` has no address", String::from_utf8_lossy(name)))
    }

    fn leaves(&mut self, source: Operand<'c>) -> Leaves {
        match self.binding(source) {
            Binding::Leaves(leaves) => leaves,
            Binding::Whole(whole) => self.unpack(whole),
        }
    }

    fn define_leaf(&mut self, source: Operand<'c>, value: Value) {
        self.bind(source, Binding::Leaves([value][..].into()));
    }

    fn define(&mut self, source: Operand<'c>, leaves: Leaves) -> Reading<()> {
        self.bind(source, Binding::Leaves(leaves));
        Ok(())
    }

    fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let narrow = self.hold(ty, Held::Constant(constant));
        (self.wide_lane(ty)).map_or(narrow, |lane| self.widened(ty, narrow, lane))
    }

    fn undefined(&mut self, ty: Type) -> Value {
        self.hold(ty, Held::Undefined(self.real_type(ty)))
    }

    fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value], flags: Flags) -> Value {
        match self.instruction(opcode, ty, operands, flags) {
            Some(result) => self.hold(ty, Held::Built(result)),
            None => self.undefined(Type::I1),
        }
    }

    fn undefined_whole(&mut self, ty: MlirType<'c>) -> Reading<Leaves> {
        self.undefined_leaves(ty)
    }

    fn load_whole(&mut self, ty: MlirType<'c>, address: Value, access: Access) -> Reading<Leaves> {
        let address = self.operand(address);
        Ok(self.unpack(
            self.b
                .value("llvm.load", &[address], ty, &self.access(access)),
        ))
    }

    fn store_whole(
        &mut self,
        ty: MlirType<'c>,
        address: Value,
        mut leaves: &[Value],
        access: Access,
    ) -> Reading<()> {
        let operands = [self.pack(ty, &mut leaves), self.operand(address)];
        self.b
            .create("llvm.store", &operands, &[], &self.access(access));
        Ok(())
    }

    fn address_of(&mut self, name: &[u8], space: u8) -> Reading<Value> {
        Ok(self.wrap(self.symbol_address(self.declaration(name)?, space)))
    }

    fn stray_pointer(&mut self, bits: u32, space: u8) -> Value {
        let bits = self.constant(Type::I64, Constant::Splat(bits.into()));
        self.cast("llvm.inttoptr", bits, self.b.pointer(space))
    }

    fn pointer_bits(&mut self, pointer: Value) -> Value {
        self.cast("llvm.ptrtoint", pointer, self.mlir_type(self.ty(pointer)))
    }

    fn cast_space(&mut self, pointer: Value, from: u8, to: u8) -> Reading<Value> {
        Ok(match from == to {
            true => pointer,
            false => self.cast("llvm.addrspacecast", pointer, self.b.pointer(to)),
        })
    }

    fn slot(&mut self, footprint: Footprint) -> Value {
        let block = self.regions.last().expect("a region is open").entry;
        let b = Builder {
            block,
            anchor: block.first_operation(),
            ..self.b
        };
        let bytes = array(b.integer(8), footprint.size);
        self.wrap(b.allocate(bytes, self.stack_space(), Some(1 << footprint.align_log2)))
    }

    fn new_block(&mut self) -> Block {
        self.blocks.push(None);
        Block::from_u32(self.blocks.len() as u32 - 1)
    }

    fn enter(&mut self, block: Block) -> Leaves {
        let block = self.blocks[block.as_u32() as usize].expect("an edge leads to it");
        unsafe {
            mlirBlockDetach(block.to_raw());
            mlirRegionAppendOwnedBlock(
                self.regions.last().expect("a region is open").new,
                block.to_raw(),
            );
        }
        self.b = self.b.at_end(block);
        arguments(block)
            .map(|argument| self.wrap(argument))
            .collect()
    }

    fn terminate(&mut self, transfer: Transfer, edges: &[Edge]) {
        let (blocks, passed): (Vec<_>, Vec<_>) = edges.iter().map(|edge| self.edge(edge)).unzip();
        self.terminator(transfer, &blocks, &passed);
    }

    fn call(&mut self, callee: Callee<'_, 'c>, mut leaves: &[Value]) -> Reading<Leaves> {
        let mut pack = |host: &mut Self, ty: &FunctionType<'c>| -> Vec<_> {
            (ty.parameters
                .iter()
                .map(|&parameter| host.pack(parameter, &mut leaves)))
            .collect()
        };
        let call = match callee {
            Callee::Declared(function) => {
                let ty = function_type(function, "function_type").expect("it is a function");
                let operands = pack(self, &ty);
                self.b.call(Some(function), &operands, ty.result)
            }
            Callee::Indirect(address, ty, owner) => {
                let operands = [vec![self.operand(address)], pack(self, ty)].concat();
                let call = self.b.call(None, &operands, ty.result);
                owner
                    .into_iter()
                    .for_each(|owner| copy_properties(owner, call, &["arg_attrs", "res_attrs"]));
                call
            }
            Callee::Runtime(name, result) => {
                let operands: Vec<_> = leaves.iter().map(|&leaf| self.operand(leaf)).collect();
                self.call_library(name, &operands, result)?
            }
        };
        copy_properties(self.source, call, &["no_inline"]);
        Ok(call
            .result_at(0)
            .map(|result| self.unpack(result))
            .unwrap_or_default())
    }

    fn launch_input(&mut self, input: GpuOp, bound: Option<u32>) -> Value {
        self.wrap(self.input_of_launch(input, bound))
    }

    fn processor(&self) -> &'static str {
        self.processor
    }

    fn intrinsic(&mut self, name: &str, ty: Type, leaves: &[Value]) -> Reading<Option<Value>> {
        let operands: Vec<_> = leaves.iter().map(|&leaf| self.operand(leaf)).collect();
        let (b, whole) = (self.b, format!("llvm.amdgcn.{name}"));
        let result = match name {
            "make.buffer.rsrc" => Some(b.pointer(lowering::ir::space::BUFFER)),
            _ => (ty != Type::VOID).then(|| self.mlir_type(ty)),
        };
        let attributes = [
            &[("intrin", b.text(whole.as_bytes()))][..],
            &b.call_attributes(leaves.len() as _),
        ]
        .concat();
        let call = b.create(
            "llvm.call_intrinsic",
            &operands,
            result.as_slice(),
            &attributes,
        );
        Ok(call.result_at(0).map(|result| self.wrap(result)))
    }

    fn barrier(&mut self) {
        self.b.create("rocdl.barrier", &[], &[], &[]);
    }

    fn pass_on(&mut self, operation: Operation<'c>) -> Reading<()> {
        let here = self.b;
        self.b = self.place_for_operands();
        let operands: Reading<Vec<_>> = operation
            .operands()
            .map(|operand| Ok(self.whole(operand)?.to_raw()))
            .collect();
        self.b = here;
        let (operands, copy) = (operands?, self.b.copy(operation));
        unsafe {
            mlirOperationSetOperands(copy.to_raw(), operands.len() as isize, operands.as_ptr())
        };
        for (old, new) in results(operation).zip(results(copy)) {
            unsafe { mlirValueSetType(new.to_raw(), converted(old.r#type())?.to_raw()) };
            self.bind(old, Binding::Whole(new));
        }
        if copy.region_count() > 0 {
            [USES_STACK, GROWS_STACK]
                .into_iter()
                .for_each(|mark| remove_attribute(copy, mark));
        }
        self.last_copy = Some(copy);
        Ok(())
    }

    fn pass_on_as(&mut self, operation: Operation<'c>, op: Option<Op>) -> Reading<()> {
        let Some(value) = operation.property("value").filter(|_| op.is_none()) else {
            let ty = operation.input(0).r#type();
            return Err(format!("this operation is not supported on `{ty}`"));
        };
        let ty = converted(operation.output().r#type())?;
        let result = self
            .b
            .value("llvm.mlir.constant", &[], ty, &[("value", value)]);
        self.bind(operation.output(), Binding::Whole(result));
        Ok(())
    }

    fn open_region(&mut self, operation: Operation<'c>, index: usize) -> Reading<Leaves> {
        let old = operation.entry_of(index).expect("the region has a block");
        let types = arguments(old).map(|argument| converted(argument.r#type()));
        let entry = self.b.detached_block(&types.collect::<Reading<Vec<_>>>()?);
        let new = unsafe { mlirRegionCreate() };
        unsafe { mlirRegionAppendOwnedBlock(new, entry.to_raw()) };
        self.regions.push(OpenRegion {
            new,
            entry,
            owner: self.last_copy.unwrap_or(operation),
            index,
            outside: self.b,
            is_wrapper: old.terminator().is_none(),
        });
        self.b = self.b.at_end(entry);
        Ok(arguments(entry)
            .flat_map(|argument| self.unpack(argument))
            .collect())
    }

    fn close_region(&mut self) -> Reading<()> {
        if let Some((operation, message)) = self.failure.take() {
            self.source = operation;
            return Err(message);
        }
        let region = self.regions.pop().expect("a region is open");
        unsafe {
            mlirRegionTakeBody(
                mlirOperationGetRegion(region.owner.to_raw(), region.index as isize),
                region.new,
            );
            mlirRegionDestroy(region.new);
        }
        (self.b, self.last_copy) = (region.outside, Some(region.owner));
        Ok(())
    }

    fn mark_parallel(&mut self, _: Value) {}
}

fn copy_properties(from: Operation, to: Operation, names: &[&str]) {
    for name in names {
        if let Some(value) = from.property(name) {
            set_attribute(to, name, value);
        }
    }
}
