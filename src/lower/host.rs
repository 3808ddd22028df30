//! What the lowering builds with. One host makes the back end's SSA, and the other `llvm` operations.
//!
//! The vocabulary is the SSA's. A host hands out [`Value`]s for leaves, which are scalars, pointers
//! and flat vectors. A type of the `llvm` dialect stands for its leaves, in order.

use dialects::{Constant, Flags, Op, Type};
use lowering::{
    cfg::Block,
    ir::{Access, GpuOp, Opcode, Value},
};
use melior::ir::Type as MlirType;
use smallvec::SmallVec;

use crate::{
    failure::Reading,
    ops::properties::{FunctionType, Operand, Operation},
};

/// The scalars and vectors that stand for one value.
pub type Leaves = SmallVec<[Value; 4]>;

/// Where a terminator goes, and what it passes.
pub type Edge<'a> = (Block, &'a [Value]);

/// How a block ends. The edges of one terminator all go to different blocks.
pub enum Transfer<'a> {
    Jump,
    /// By the first edge if the condition holds, and else by the second.
    Branch(Value),
    /// By the edge whose number stands beside the selector's value, and else by the first.
    Switch(Value, &'a [(u128, u32)]),
    Return(&'a [Value]),
    Unreachable,
}

pub enum Callee<'a, 'c> {
    /// A function of the module, by its `llvm.func`.
    Declared(Operation<'c>),
    /// An address, with the call if its attributes say how the arguments are passed.
    Indirect(Value, &'a FunctionType<'c>, Option<Operation<'c>>),
    /// A function of libc or of MLIR's runtime, with its result.
    Runtime(&'static str, Option<MlirType<'c>>),
}

/// The room that a type takes in memory.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    pub size: u64,
    pub align_log2: u8,
}

pub trait Host<'c> {
    /// What is built from now on comes from `operation`, and so does an error.
    fn locate(&mut self, operation: Operation<'c>);

    /// A pointer counts as an integer, and a leaf that has no [`Type`] as void.
    fn ty(&self, value: Value) -> Type;
    fn as_constant(&self, value: Value) -> Option<&Constant>;
    fn footprint(&mut self, ty: MlirType<'c>) -> Reading<Footprint>;
    /// The `llvm.func` or `llvm.mlir.global` of that name.
    fn declaration(&self, name: &[u8]) -> Reading<Operation<'c>>;

    /// The leaves of a value of the input. A function's parameters have them from the start.
    fn leaves(&mut self, source: Operand<'c>) -> Leaves;
    /// Sets those of a value that has one leaf, and is no aggregate.
    fn define_leaf(&mut self, source: Operand<'c>, value: Value);
    fn define(&mut self, source: Operand<'c>, leaves: Leaves) -> Reading<()>;

    fn constant(&mut self, ty: Type, constant: Constant) -> Value;
    fn undefined(&mut self, ty: Type) -> Value;
    fn emit(&mut self, opcode: Opcode, ty: Type, operands: &[Value], flags: Flags) -> Value;

    /// Whether `Dot` or `MatrixDot` is worth building. No other host than the SSA has them.
    fn takes(&self, _product: Op) -> bool {
        false
    }

    fn undefined_whole(&mut self, ty: MlirType<'c>) -> Reading<Leaves>;
    fn load_whole(&mut self, ty: MlirType<'c>, address: Value, access: Access) -> Reading<Leaves>;
    fn store_whole(
        &mut self,
        ty: MlirType<'c>,
        address: Value,
        leaves: &[Value],
        access: Access,
    ) -> Reading<()>;

    fn address_of(&mut self, name: &[u8], space: u8) -> Reading<Value>;
    /// A pointer with these bits, which points to nothing.
    fn stray_pointer(&mut self, bits: u32, space: u8) -> Value;
    /// The bits of a pointer, as an integer of its width.
    fn pointer_bits(&mut self, pointer: Value) -> Value;
    fn cast_space(&mut self, pointer: Value, from: u8, to: u8) -> Reading<Value>;
    /// A place in the frame that is the same each time. It is in the stack's address space.
    fn slot(&mut self, footprint: Footprint) -> Value;

    /// The first edge to a block settles what parameters it has.
    fn new_block(&mut self) -> Block;
    /// Goes on in a block that an edge leads to, and gives its parameters.
    fn enter(&mut self, block: Block) -> Leaves;
    fn terminate(&mut self, transfer: Transfer, edges: &[Edge]);
    fn call(&mut self, callee: Callee<'_, 'c>, arguments: &[Value]) -> Reading<Leaves>;

    /// What the launch of a kernel gives, which is less than `bound`.
    fn launch_input(&mut self, input: GpuOp, bound: Option<u32>) -> Value;
    /// The target's name, if there is a target.
    fn processor(&self) -> &'static str;
    /// One of `llvm.amdgcn`, by the rest of its name. Its result may be void.
    fn intrinsic(&mut self, name: &str, ty: Type, operands: &[Value]) -> Reading<Option<Value>>;
    /// Waits for the workgroup, and orders its accesses to memory.
    fn barrier(&mut self);

    /// Takes an operation that is low-level already. It has no successors.
    fn pass_on(&mut self, operation: Operation<'c>) -> Reading<()>;
    /// Takes arithmetic, or for `None` a constant, on numbers that have no [`Type`].
    fn pass_on_as(&mut self, operation: Operation<'c>, op: Option<Op>) -> Reading<()>;
    /// Goes on in a region of an operation that was passed on, and gives its parameters.
    fn open_region(&mut self, operation: Operation<'c>, index: usize) -> Reading<Leaves>;
    /// Goes on after that operation.
    fn close_region(&mut self) -> Reading<()>;
    /// Says that the loop of this counter may run its rounds in any order.
    fn mark_parallel(&mut self, counter: Value);
}
