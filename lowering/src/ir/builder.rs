//! Builds instructions at one position. It is also the SSA's host for the rewrite rules.

use std::ops::{Deref, DerefMut};

use dialects::{Constant, Denormals, Flags, Graph, IntCondition, Op, Type};
use smallvec::SmallVec;

use super::{Access, CallSite, Function, Opcode, Value};
use crate::{SourceLoc, cfg::Block};

/// Where an instruction goes.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    Before(Value),
    End(Block),
}

/// A function, with the position and source location that new instructions get.
pub struct Builder<'f> {
    function: &'f mut Function,
    pub position: Position,
    pub loc: SourceLoc,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, position: Position, loc: SourceLoc) -> Self {
        Self {
            function,
            position,
            loc,
        }
    }

    /// Builds just before `value`, at its source location.
    pub fn before(function: &'f mut Function, value: Value) -> Self {
        let loc = function.loc(value);
        Self::new(function, Position::Before(value), loc)
    }

    /// The block that new instructions go to.
    pub fn block(&self) -> Block {
        match self.position {
            Position::End(block) => block,
            Position::Before(value) => self.block_of(value).expect("the anchor is in a block"),
        }
    }

    #[inline]
    pub fn emit(&mut self, opcode: impl Into<Opcode>, ty: Type, operands: &[Value]) -> Value {
        self.emit_flagged(opcode, ty, operands, Flags::NONE)
    }

    #[inline]
    pub fn emit_flagged(
        &mut self,
        opcode: impl Into<Opcode>,
        ty: Type,
        operands: &[Value],
        flags: Flags,
    ) -> Value {
        let value = self
            .function
            .create(opcode.into(), ty, operands, flags, self.loc);
        self.function.link(value, self.position);
        value
    }

    /// An operation whose result has the type of `a`.
    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.function.ty(a), &[a])
    }

    /// An operation whose result has the type of `a`.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.function.ty(a), &[a, b])
    }

    /// The same with a constant second operand.
    pub fn binary_int(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.function.int(self.function.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit(
            Op::ICmp(condition),
            self.function.ty(a).with_int_lanes(1),
            &[a, b],
        )
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(
            Op::Select,
            self.function.ty(if_true),
            &[condition, if_true, if_false],
        )
    }

    /// `value` as integers of type `ty`: truncated, unchanged, or widened by `extension`.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Op) -> Value {
        match self.function.ty(value).lane_bits().cmp(&ty.lane_bits()) {
            std::cmp::Ordering::Less => self.emit(extension, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.emit(Op::Trunc, ty, &[value]),
        }
    }

    pub fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let lane = self.int(Type::I64, lane.into());
        self.emit(
            Op::ExtractLane,
            self.function.ty(vector).scalar(),
            &[vector, lane],
        )
    }

    pub fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let lane = self.int(Type::I64, lane.into());
        self.emit(
            Op::InsertLane,
            self.function.ty(vector),
            &[vector, scalar, lane],
        )
    }

    /// These lanes of two vectors, which are numbered on from the first to the second.
    pub fn shuffle(&mut self, [a, b]: [Value; 2], lanes: impl IntoIterator<Item = u32>) -> Value {
        let lanes = SmallVec::<[u128; 32]>::from_iter(lanes.into_iter().map(u128::from));
        let count = lanes.len() as u32;
        let list = self
            .function
            .constant(Type::I32.vector(count), lanes.into_iter().collect());
        let ty = self.ty(a).vector(count);
        self.emit(Op::Shuffle, ty, &[a, b, list])
    }

    /// `address` plus a constant number of bytes.
    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 {
            address
        } else {
            self.binary_int(Op::PtrAdd, address, bytes)
        }
    }

    /// The first multiple of `alignment` from `address` on.
    pub fn align_up(&mut self, address: Value, alignment: u32) -> Value {
        let ty = self.ty(address);
        let zero = self.int(ty, 0);
        let negated = self.binary(Op::Sub, zero, address);
        let gap = self.binary_int(Op::And, negated, i64::from(alignment) - 1);
        self.binary(Op::PtrAdd, address, gap)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.emit(Opcode::Load(access), ty, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Value {
        self.emit(Opcode::Store(access), Type::VOID, &[address, value])
    }

    /// Builds a call, and returns its results.
    pub fn call(&mut self, site: CallSite, operands: &[Value]) -> SmallVec<[Value; 2]> {
        let signature = site.signature.clone();
        let id = self.calls.push(site);
        let call = self.emit(Opcode::Call(id), Type::VOID, operands);
        ((0..).zip(&signature.results))
            .map(|(index, result)| self.emit(Opcode::CallResult(index), result.ty, &[call]))
            .collect()
    }

    /// Ends the block. The caller pushes an operand onto each phi of `to`.
    pub fn jump(&mut self, to: Block) {
        self.terminate(Opcode::Jump, &[], &[to]);
    }

    /// Ends the block. The caller pushes an operand onto each phi of the two, which differ.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Opcode::Branch, &[condition], &[if_true, if_false]);
    }

    /// Ends the block with any terminator.
    pub fn terminate(&mut self, opcode: Opcode, operands: &[Value], successors: &[Block]) {
        let from = self.block();
        self.emit(opcode, Type::VOID, operands);
        for &to in successors {
            self.add_edge(from, to);
        }
    }
}

impl Function {
    /// Builds as soon after `value`, which is in a block, as anything can go.
    pub fn builder_after(&mut self, value: Value) -> Builder<'_> {
        let mut following = std::iter::successors(self.next(value), |&next| self.next(next));
        let anchor = following.find(|&next| {
            !matches!(
                self.opcode(next),
                Opcode::Phi | Opcode::Parameter(_) | Opcode::CallResult(_)
            )
        });
        let loc = self.loc(value);
        Builder::new(
            self,
            Position::Before(anchor.expect("a terminator follows")),
            loc,
        )
    }

    /// Puts a new phi at the start of `block`.
    pub fn add_phi(&mut self, block: Block, ty: Type, operands: &[Value]) -> Value {
        let first = self.first(block);
        let loc = first.map_or(SourceLoc::default(), |first| self.loc(first));
        let phi = self.create(Opcode::Phi, ty, operands, Flags::NONE, loc);
        self.place(phi, first.map_or(Position::End(block), Position::Before));
        phi
    }
}

impl Deref for Builder<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl Graph for Builder<'_> {
    type Value = Value;

    #[inline]
    fn op(&self, value: Value) -> Option<Op> {
        self.function.op(value)
    }

    #[inline]
    fn operand(&self, value: Value, index: usize) -> Value {
        self.function.operand(value, index)
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    fn flags(&self, value: Value) -> Flags {
        self.function.flags(value)
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<Constant> {
        self.as_constant(value).cloned()
    }

    #[inline]
    fn splat_bits(&self, value: Value) -> Option<u128> {
        self.as_bits(value)
    }

    fn is_undefined(&self, value: Value) -> bool {
        self.opcode(value) == Opcode::Undefined
    }

    #[inline]
    fn has_one_use(&self, value: Value) -> bool {
        self.use_count(value) == 1
    }

    fn users(&self, value: Value) -> impl Iterator<Item = Option<Value>> {
        let users = self.function.users(value);
        users.map(|user| self.function.op(user).map(|_| user))
    }

    fn incoming(&self, value: Value) -> Option<Vec<Value>> {
        (self.is_phi(value)).then(|| self.function.operands(value).to_vec())
    }

    fn is_beside_root(&self, value: Value) -> bool {
        self.block_of(value) == Some(self.block())
    }

    fn denormals(&self) -> Denormals {
        self.attributes.denormals
    }

    fn build_as(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        self.emit_flagged(op, ty, operands, flags)
    }

    fn build_constant(&mut self, ty: Type, constant: Constant) -> Value {
        self.function.constant(ty, constant)
    }

    fn build_before(&mut self, anchor: Value) {
        self.position = Position::Before(anchor);
    }
}
