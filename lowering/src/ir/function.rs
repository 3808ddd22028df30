//! A function: its instructions, and the linked list that orders them in each block.
//!
//! A value's number is not reused until [`Function::compact`], so tables indexed by value stay
//! valid while a pass edits.

use std::{hash::BuildHasher, sync::Arc};

use cranelift_entity::{PrimaryMap, SecondaryMap, packed_option::PackedOption};
use dialects::{Constant, Denormals, Flags, Op, Type};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    CallId, CallSite, ConstantId, Kernel, Opcode, Position, Protections, Signature, Slot, SwitchId,
    SymbolId, Value,
    uses::{Use, UseLink},
};
use crate::{
    SourceLoc,
    cfg::{Block, Cfg},
    short_hash::spread,
    subtarget::Subtarget,
};

/// A function in SSA form.
#[derive(Clone)]
pub struct Function {
    pub symbol: SymbolId,
    pub signature: Arc<Signature>,
    pub attributes: FunctionAttributes,
    pub slots: PrimaryMap<Slot, StackSlot>,
    pub calls: PrimaryMap<CallId, CallSite>,
    pub switches: PrimaryMap<SwitchId, SwitchTable>,
    pub(super) cfg: Cfg,
    pub(super) nodes: PrimaryMap<Value, Node>,
    pub(super) operand_pool: Vec<Value>,
    pub(super) use_links: Vec<UseLink>,
    pub(super) ends: SecondaryMap<Block, BlockEnds>,
    constants: PrimaryMap<ConstantId, Constant>,
    /// Each with its hash. The entries are small, since a long block has many.
    pub(super) constant_values: HashTable<(u32, Value)>,
    pub(super) floating_values: FxHashMap<(Type, Opcode), Value>,
    /// How many of the values have been removed.
    pub(super) removed: u32,
    /// For each pure operation, whether the function has ever had one.
    has_had: [bool; Op::COUNT],
}

/// What the input says about a function as a whole.
#[derive(Clone, Debug, Default)]
pub struct FunctionAttributes {
    pub denormals: Denormals,
    pub inlining: Inlining,
    pub protections: Protections,
    /// On a CPU, its processor. Without one it has the module's.
    pub subtarget: Option<Subtarget>,
    /// It calls `setjmp` or the like, so its frame must outlast its calls and keep its dead values.
    pub is_reentered: bool,
    /// Its switches must not become indirect jumps.
    pub shuns_jump_tables: bool,
    /// None of its calls may become a jump.
    pub shuns_tail_calls: bool,
    /// None of its loops may become a call of libc.
    pub shuns_builtins: bool,
    /// How many bits its accesses use for scopes: see [`AliasClass`](super::AliasClass).
    pub alias_scopes: u8,
    /// It may hold an [`Opcode::ObjectSize`].
    pub asks_object_sizes: bool,
    /// The optimizer has cleaned it up, and nothing has changed it since.
    pub is_clean: bool,
    /// The module's aliases. Unlike other symbols, one may share its bytes with another.
    pub aliases: Option<Arc<FxHashSet<SymbolId>>>,
    /// Set for a function that a GPU launches.
    pub kernel: Option<Arc<Kernel>>,
    /// Once a GPU target has laid out LDS: where this function's variables are, and their end.
    pub local_addresses: Vec<(SymbolId, u32)>,
    pub local_bytes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    IfProfitable,
    /// As that, with a little more room to grow.
    Suggested,
    /// It is seldom called, or wants to be small, so it is inlined only if that saves room.
    IfSmaller,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug)]
pub struct StackSlot {
    pub size: u64,
    pub align_log2: u8,
}

/// The cases of a switch: distinct values, each with the index of a successor.
#[derive(Clone, Debug, Default)]
pub struct SwitchTable {
    pub cases: Vec<(u128, u32)>,
}

impl SwitchTable {
    /// The index of the successor for a selector with these bits.
    pub fn successor_for(&self, bits: u128) -> usize {
        let found = self.cases.iter().find(|case| case.0 == bits);
        found.map_or(0, |case| case.1 as usize)
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub opcode: Opcode,
    ty: Type,
    flags: Flags,
    loc: SourceLoc,
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Value>,
    pub next: PackedOption<Value>,
    /// Whether the pool has room for the operands to grow to the next power of two.
    pub has_spare_operands: bool,
    pub first_operand: u32,
    pub operand_count: u32,
    pub first_use: PackedOption<Use>,
    pub use_count: u32,
}

#[derive(Clone, Default)]
pub(super) struct BlockEnds {
    pub first: PackedOption<Value>,
    pub last: PackedOption<Value>,
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(symbol: SymbolId, signature: Arc<Signature>) -> Self {
        let mut cfg = Cfg::default();
        cfg.add_block();
        Self {
            symbol,
            signature,
            attributes: FunctionAttributes::default(),
            slots: PrimaryMap::new(),
            calls: PrimaryMap::new(),
            switches: PrimaryMap::new(),
            cfg,
            nodes: PrimaryMap::new(),
            operand_pool: Vec::new(),
            use_links: Vec::new(),
            ends: SecondaryMap::new(),
            constants: PrimaryMap::new(),
            constant_values: HashTable::new(),
            floating_values: FxHashMap::default(),
            removed: 0,
            has_had: [false; Op::COUNT],
        }
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.nodes.reserve(instructions);
        self.operand_pool.reserve(2 * instructions);
        self.use_links.reserve(2 * instructions);
        self.constants.reserve(instructions / 4);
        (self.constant_values).reserve(instructions / 4, |&(hash, _)| spread(hash));
    }

    #[inline]
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The blocks that hold instructions, by number. A deleted block holds none.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.cfg
            .blocks()
            .filter(|&block| self.first(block).is_some())
    }

    /// One more than the highest value number.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// A table with room for every value so far, so that filling it never has to grow it.
    pub fn value_table<T: Clone + Default>(&self) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.value_count());
        table
    }

    /// The same for a pass that also makes values.
    pub fn roomy_value_table<T: Clone + Default>(&self) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.value_count() * 5 / 4);
        table
    }

    /// Every value ever made, the removed ones too.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.nodes.keys()
    }

    /// False if the function has no such operation, whatever its payload. It spares a search.
    #[inline]
    pub fn may_have(&self, op: Op) -> bool {
        self.has_had[op.index()]
    }

    #[inline]
    fn note(&mut self, opcode: Opcode) {
        if let Opcode::Pure(op) = opcode {
            self.has_had[op.index()] = true;
        }
    }

    #[inline]
    pub fn opcode(&self, value: Value) -> Opcode {
        self.nodes[value].opcode
    }

    #[inline]
    pub fn is_phi(&self, value: Value) -> bool {
        matches!(self.opcode(value), Opcode::Phi)
    }

    /// The operation, if it is a pure one.
    #[inline]
    pub fn op(&self, value: Value) -> Option<Op> {
        match self.opcode(value) {
            Opcode::Pure(op) => Some(op),
            _ => None,
        }
    }

    /// The operands of `value`, if `op` defines it. Inlined, the comparison is of one byte.
    #[inline(always)]
    pub fn matches<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        matches!(self.opcode(value), Opcode::Pure(own) if own == op)
            .then(|| self.operand_array(value))
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    #[inline]
    pub fn flags(&self, value: Value) -> Flags {
        self.nodes[value].flags
    }

    #[inline]
    pub fn loc(&self, value: Value) -> SourceLoc {
        self.nodes[value].loc
    }

    pub fn set_opcode(&mut self, value: Value, opcode: Opcode) {
        self.note(opcode);
        self.nodes[value].opcode = opcode;
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.nodes[value].ty = ty;
    }

    pub fn set_flags(&mut self, value: Value, flags: Flags) {
        self.nodes[value].flags = flags;
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<&Constant> {
        match self.opcode(value) {
            Opcode::Constant(id) => Some(&self.constants[id]),
            _ => None,
        }
    }

    /// The bits in every lane of `value`, if it is a constant whose lanes agree.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u128> {
        self.as_constant(value)?.splat()
    }

    /// The same as a signed number, if that fits.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.as_bits(value)?;
        self.ty(value).signed(bits).try_into().ok()
    }

    /// The function's one value for a constant.
    pub fn constant(&mut self, ty: Type, constant: Constant) -> Value {
        let Constant::Lanes(lanes) = &constant else {
            return self.splat_constant(ty, constant.lane(0));
        };
        let hash = FxBuildHasher.hash_one(lanes) as u32;
        let found = self.find_constant(hash, ty, |other| *other == constant);
        found.unwrap_or_else(|| self.add_constant(hash, ty, constant))
    }

    fn splat_constant(&mut self, ty: Type, bits: u128) -> Value {
        let hash = FxBuildHasher.hash_one((ty.bits(), bits)) as u32;
        let found = self.find_constant(hash, ty, |other| other.splat() == Some(bits));
        found.unwrap_or_else(|| self.add_constant(hash, ty, Constant::Splat(bits)))
    }

    #[inline]
    fn find_constant(
        &self,
        hash: u32,
        ty: Type,
        fits: impl Fn(&Constant) -> bool,
    ) -> Option<Value> {
        let is_same = |&(other, value): &(u32, Value)| {
            other == hash && self.ty(value) == ty && self.as_constant(value).is_some_and(&fits)
        };
        Some(self.constant_values.find(spread(hash), is_same)?.1)
    }

    #[inline(never)]
    fn add_constant(&mut self, hash: u32, ty: Type, constant: Constant) -> Value {
        let opcode = Opcode::Constant(self.constants.push(constant));
        let value = self.create(opcode, ty, &[], Flags::NONE, SourceLoc::default());
        (self.constant_values).insert_unique(spread(hash), (hash, value), |entry| spread(entry.0));
        value
    }

    /// The constant with the low bits of `bits` in every lane.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        self.splat_constant(ty, bits & ty.lane_mask())
    }

    /// The constant with `number`, wrapped, in every lane.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.bits(ty, number as u128)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.floating(Opcode::Undefined, ty)
    }

    /// The function's one value for `Undefined`, a `Symbol` or a `Slot`.
    pub fn floating(&mut self, opcode: Opcode, ty: Type) -> Value {
        let fresh = self.nodes.next_key();
        let value = *self.floating_values.entry((ty, opcode)).or_insert(fresh);
        if value == fresh {
            self.create(opcode, ty, &[], Flags::NONE, SourceLoc::default());
        }
        value
    }

    /// Makes an instruction that is in no block until it is placed.
    #[inline]
    pub fn create(
        &mut self,
        opcode: Opcode,
        ty: Type,
        operands: &[Value],
        flags: Flags,
        loc: SourceLoc,
    ) -> Value {
        self.note(opcode);
        let value = self.nodes.push(Node {
            opcode,
            ty,
            flags,
            loc,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            has_spare_operands: false,
            first_operand: self.operand_pool.len() as u32,
            operand_count: operands.len() as u32,
            first_use: None.into(),
            use_count: 0,
        });
        self.initialize_operands(value, operands);
        value
    }

    /// The block that holds `value`; `None` if it floats or was removed.
    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.nodes[value].block.expand()
    }

    #[inline]
    pub fn first(&self, block: Block) -> Option<Value> {
        self.ends[block].first.expand()
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Value> {
        self.ends[block].last.expand()
    }

    /// The last instruction of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.last(block).expect("a block ends in a terminator")
    }

    #[inline]
    pub fn next(&self, value: Value) -> Option<Value> {
        self.nodes[value].next.expand()
    }

    #[inline]
    pub fn previous(&self, value: Value) -> Option<Value> {
        self.nodes[value].previous.expand()
    }

    /// The instructions of `block`, in order.
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first(block), |&value| self.next(value))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.instructions(block)
            .take_while(|&value| self.is_phi(value))
    }

    /// The results of `call` that are still there, each with its index.
    pub fn call_results(&self, call: Value) -> impl Iterator<Item = (usize, Value)> {
        let following = std::iter::successors(self.next(call), |&value| self.next(value));
        following.map_while(|value| match self.opcode(value) {
            Opcode::CallResult(index) => Some((index as usize, value)),
            _ => None,
        })
    }

    /// Puts an instruction at `position`, taking it from wherever it was.
    #[inline]
    pub fn place(&mut self, value: Value, position: Position) {
        self.unlink(value);
        self.link(value, position);
    }

    /// Puts an instruction that is in no block at `position`.
    #[inline(always)]
    pub(super) fn link(&mut self, value: Value, position: Position) {
        let (block, previous, next) = match position {
            Position::End(block) => (block, self.last(block), None),
            Position::Before(next) => {
                let block = self.block_of(next).expect("the anchor is in a block");
                (block, self.previous(next), Some(next))
            }
        };
        let node = &mut self.nodes[value];
        (node.block, node.previous, node.next) = (block.into(), previous.into(), next.into());
        match previous {
            Some(previous) => self.nodes[previous].next = value.into(),
            None => self.ends[block].first = value.into(),
        }
        match next {
            Some(next) => self.nodes[next].previous = value.into(),
            None => self.ends[block].last = value.into(),
        }
    }

    /// Deletes an instruction. Whatever still uses it must go too.
    pub fn remove(&mut self, value: Value) {
        self.unlink(value);
        self.clear_operands(value);
        self.nodes[value].opcode = Opcode::Removed;
        self.removed += 1;
    }

    /// Whether `value` is an instruction that can be deleted.
    #[inline]
    pub fn is_dead(&self, value: Value) -> bool {
        self.use_count(value) == 0
            && self.block_of(value).is_some()
            && !self.opcode(value).has_effect()
    }

    /// Deletes `value` if it is dead, and then whatever that leaves dead.
    #[inline]
    pub fn remove_if_dead(&mut self, value: Value) {
        if self.is_dead(value) {
            self.remove_dead(value);
        }
    }

    /// Deletes every instruction that is dead, short of those in cycles.
    pub fn remove_unused(&mut self) {
        for value in self.values().rev() {
            self.remove_if_dead(value);
        }
    }

    fn remove_dead(&mut self, value: Value) {
        let mut pending = SmallVec::<[Value; 16]>::new();
        let mut next = Some(value);
        while let Some(value) = next {
            let operands = self.operand_range(value);
            self.remove(value);
            for at in operands {
                if self.is_dead(self.operand_pool[at]) {
                    pending.push(self.operand_pool[at]);
                }
            }
            // One that was read twice is listed twice.
            next = std::iter::from_fn(|| pending.pop()).find(|&v| self.block_of(v).is_some());
        }
    }

    /// Gives the users of `old` to `new`, and deletes what that leaves dead.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_uses(old, new);
        self.remove_if_dead(old);
    }

    #[inline]
    fn unlink(&mut self, value: Value) {
        let node = &mut self.nodes[value];
        let Some(block) = node.block.take() else {
            return;
        };
        let (previous, next) = (node.previous.expand(), node.next.expand());
        match previous {
            Some(previous) => self.nodes[previous].next = next.into(),
            None => self.ends[block].first = next.into(),
        }
        match next {
            Some(next) => self.nodes[next].previous = previous.into(),
            None => self.ends[block].last = previous.into(),
        }
    }
}
