//! Builds operations of any type out of legal instructions.
//!
//! [`Legalizer::build`] takes whatever the SSA can express, and emits only what the target accepts.
//! A remedy builds its own steps the same way, so remedies compose. Each leads to narrower types or
//! to simpler operations, which bounds the depth whatever the input.

use cranelift_entity::{EntityRef, SecondaryMap};
use dialects::{Constant, Denormals, Flags, FloatCondition, Graph, IntCondition, Op, Type};
use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::{
    Error, SourceLoc,
    cfg::{Block, Dominators},
    ir::{Function, Opcode, Position, Slot, Value},
};

/// How many new operations are kept for reuse. Repeats are close together, and a table that
/// outgrows the cache would cost more than all else.
const REMEMBERED_OPERATIONS: usize = 1024;

/// One function's legalization in progress.
pub struct Legalizer<'a> {
    pub function: &'a mut Function,
    pub machine: Machine<'a>,
    dominators: &'a Dominators,
    /// How many values the function had before.
    original_values: usize,
    /// New instructions go just before this one.
    anchor: Value,
    block: Block,
    loc: SourceLoc,
    /// Where the parts of each value of an illegal type start and end in `part_pool`.
    pub part_ranges: SecondaryMap<Value, (u32, u32)>,
    pub part_pool: Vec<Value>,
    emitted: FxHashMap<(Op, Type, Flags, [Value; 3]), Value>,
    /// The lane width that suits the users of the mask being built.
    pub wanted_mask_bits: Option<u32>,
    /// Where a vector is put to reach a lane by its number.
    pub scratch: Option<Slot>,
    pub error: Option<Error>,
}

impl<'a> Legalizer<'a> {
    pub fn new(
        function: &'a mut Function,
        machine: Machine<'a>,
        dominators: &'a Dominators,
    ) -> Self {
        Self {
            anchor: function.terminator(Block::ENTRY),
            original_values: function.value_count(),
            function,
            machine,
            dominators,
            block: Block::ENTRY,
            loc: SourceLoc::default(),
            part_ranges: SecondaryMap::new(),
            part_pool: Vec::new(),
            emitted: FxHashMap::default(),
            wanted_mask_bits: None,
            scratch: None,
            error: None,
        }
    }

    /// Builds before `anchor` from now on. Within a block, the anchor only moves forwards.
    pub fn move_before(&mut self, anchor: Value) {
        self.anchor = anchor;
        self.block = self.function.block_of(anchor).expect("it is in a block");
        self.loc = self.function.loc(anchor);
    }

    /// Adds an instruction just as it is given.
    pub fn place(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        let value = (self.function).create(opcode, ty, operands, Flags::NONE, self.loc);
        self.function.place(value, Position::Before(self.anchor));
        value
    }

    /// Adds a legal operation, unless it is available already.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let padded = std::array::from_fn(|index| *operands.get(index).unwrap_or(&operands[0]));
        let key = (op, ty, flags, padded);
        if let Some(&earlier) = self.emitted.get(&key)
            && let Some(home) = self.function.block_of(earlier)
            && self.dominators.dominates(home, self.block)
// A lane is better read beside its user, which may take it straight from the vector.
&& (op != Op::ExtractLane || home == self.block)
        {
            return earlier;
        }
        let value = self.place(op.into(), ty, operands);
        self.function.set_flags(value, flags);
        if self.emitted.len() == REMEMBERED_OPERATIONS {
            self.emitted.clear();
        }
        self.emitted.insert(key, value);
        value
    }

    /// Records that the function cannot be compiled, and gives a value to go on with.
    pub fn fail(&mut self, ty: Type, message: String) -> Value {
        self.error.get_or_insert(Error::new(self.loc, message));
        self.function.undefined(ty)
    }

    /// The result of any operation on any types.
    pub fn build_flagged(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        if let &[a, b] = operands
            && op.info().commutative
            && self.is_constant(a)
            && !self.is_constant(b)
        {
            return self.build_flagged(op, ty, &[b, a], flags);
        }
        if let Some(value) = self.fold(op, ty, operands) {
            value
        } else if !op.info().lanewise {
            self.lower_across_lanes(op, ty, operands, flags)
        } else if self.machine.accepts_pure(self.function, op, ty, operands) {
            self.emit(op, ty, operands, flags)
        } else {
            self.lower_lanewise(op, ty, operands, flags)
        }
    }

    pub fn build(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.build_flagged(op, ty, operands, Flags::NONE)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Whether `value` was there before legalization.
    pub fn is_original(&self, value: Value) -> bool {
        value.index() < self.original_values
    }

    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self.function.opcode(value), Opcode::Constant(_))
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        self.function.opcode(value) == Opcode::Undefined
    }

    /// The constant with `number`, rounded, in every lane.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.function.bits(ty, ty.format().round(number))
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.build(op, self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.build(op, self.ty(a), &[a, b])
    }

    /// An operation whose second operand has `bits` in every lane.
    pub fn binary_bits(&mut self, op: Op, a: Value, bits: impl Into<u128>) -> Value {
        let b = self.function.bits(self.ty(a), bits.into());
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_bits(Op::Xor, a, u128::MAX)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.function.bits(self.ty(a), 0);
        self.binary(Op::Sub, zero, a)
    }

    /// All ones where `a` is negative.
    pub fn sign_of(&mut self, a: Value) -> Value {
        self.binary_bits(Op::AShr, a, self.ty(a).lane_bits() - 1)
    }

    /// `-a` where `sign` is all ones, and `a` where it is zero.
    pub fn apply_sign(&mut self, a: Value, sign: Value) -> Value {
        let flipped = self.binary(Op::Xor, a, sign);
        self.binary(Op::Sub, flipped, sign)
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.build(Op::ICmp(condition), self.ty(a).with_int_lanes(1), &[a, b])
    }

    pub fn compare_bits(&mut self, condition: IntCondition, a: Value, bits: u128) -> Value {
        let b = self.function.bits(self.ty(a), bits);
        self.compare(condition, a, b)
    }

    pub fn compare_floats(&mut self, condition: FloatCondition, a: Value, b: Value) -> Value {
        self.build(Op::FCmp(condition), self.ty(a).with_int_lanes(1), &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let operands = [condition, if_true, if_false];
        self.build(Op::Select, self.ty(if_true), &operands)
    }

    /// `value` with integer lanes of `bits`: truncated, unchanged, or widened by `extension`.
    pub fn resize(&mut self, value: Value, bits: u32, extension: Op) -> Value {
        let ty = self.ty(value);
        match ty.lane_bits().cmp(&bits) {
            std::cmp::Ordering::Less => self.build(extension, ty.with_int_lanes(bits), &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.build(Op::Trunc, ty.with_int_lanes(bits), &[value]),
        }
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        self.build(Op::Bitcast, ty, &[value])
    }

    /// The bits of each lane, as an integer.
    pub fn as_int(&mut self, value: Value) -> Value {
        self.bitcast(value, self.ty(value).as_int())
    }
}

/// For the expansions that `dialects` shares with MLIR's conversions.
impl Graph for Legalizer<'_> {
    type Value = Value;

    fn op(&self, value: Value) -> Option<Op> {
        self.function.op(value)
    }

    fn operand(&self, value: Value, index: usize) -> Value {
        self.function.operand(value, index)
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn flags(&self, value: Value) -> Flags {
        self.function.flags(value)
    }

    fn constant(&self, value: Value) -> Option<Constant> {
        self.function.as_constant(value).cloned()
    }

    fn is_undefined(&self, value: Value) -> bool {
        Legalizer::is_undefined(self, value)
    }

    // A value's users are not all built yet, so the next four assume the worst.

    fn has_one_use(&self, _: Value) -> bool {
        false
    }

    fn users(&self, _: Value) -> impl Iterator<Item = Option<Value>> {
        std::iter::once(None)
    }

    fn incoming(&self, _: Value) -> Option<Vec<Value>> {
        None
    }

    fn is_beside_root(&self, _: Value) -> bool {
        false
    }

    fn denormals(&self) -> Denormals {
        self.function.attributes.denormals
    }

    fn build_as(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        self.build_flagged(op, ty, operands, flags)
    }

    fn build_constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }
}
