//! Instruction selection: the walk that every target shares.
//!
//! Blocks and instructions are visited last to first, so a value is reached after its users. It is
//! selected only if one of them asked for its register, which is how a pattern swallows its
//! operands. Until then the users hold a placeholder, which a last sweep replaces.
//!
//! A target implements [`Selection`], and writes its patterns as methods of `Selector<Self>`. A
//! CPU gets it from [`crate::cpu`].

mod address;
mod floating;
mod patterns;
mod placeholders;
mod repeats;
mod shuffle;
mod signature;
mod switch;

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use dialects::Type;

use crate::{
    Error, Result, SourceLoc, Target,
    analysis::Location,
    cfg::{Block, Dominators, Loops, Order},
    ir::{self, Opcode, Symbols, Value},
    mir::{self, Inst, Operand, OperandPool, Properties, RegClass, VReg, pseudo},
};
use floating::{Floating, FloatingValues};
pub use patterns::{Saturation, both_orders, by_sign};
use placeholders::Placeholders;
pub use repeats::drop_repeats;
pub use shuffle::{LaneMask, Permutation};
use signature::TailCalls;
pub use signature::wholes;
pub use switch::lower_switches;

/// A target's patterns, and whatever state they keep for one function.
pub trait Selection: Sized {
    /// The class that `value` lives in between blocks.
    fn class_of(s: &Selector<Self>, value: Value) -> RegClass;

    /// Emits `ENTRY`, and defines the parameters. Runs last, so it knows which are needed.
    fn enter(s: &mut Selector<Self>) -> Result<()>;

    /// Emits one instruction's code, and returns the register with its result, if it has one.
    /// Not called for phis, parameters, jumps, or call results, which their call defines.
    fn select(s: &mut Selector<Self>, value: Value) -> Result<Option<VReg>>;

    /// Emits the code for a constant, whose lanes are packed from the low bits up, and repeat in a
    /// type that is wider than they are. It may not ask for the register of another value.
    fn literal(s: &mut Selector<Self>, ty: Type, bits: u128) -> VReg;

    /// The same for a constant of the SSA that has more than 128 bits.
    fn wide_constant(_s: &mut Selector<Self>, _value: Value) -> VReg {
        unreachable!("the target has no register so wide")
    }

    /// The same for the address of a symbol or slot.
    fn address(s: &mut Selector<Self>, value: Value) -> Result<VReg>;

    /// The register that carries `input` to `phi`. It must be in the phi's bank.
    fn phi_input(s: &mut Selector<Self>, _phi: Value, input: Value) -> Result<VReg> {
        s.private_reg(input)
    }
}

/// One function's selection in progress.
pub struct Selector<'a, T> {
    pub function: &'a ir::Function,
    pub symbols: &'a Symbols,
    pub target: &'a dyn Target,
    pub machine: mir::Function,
    pub state: T,
    block: Block,
    root: Value,
    loc: SourceLoc,
    /// The access that the root's loads and stores stand for.
    access: Value,
    /// The root's code so far.
    emitted: Vec<Inst>,
    /// The code of the block's later instructions, last first.
    reversed: Vec<Inst>,
    placeholders: Placeholders,
    floating: FloatingValues,
    pub(crate) tail_calls: TailCalls,
    /// For each block with a phi in its successor: the position of its operand there.
    phi_columns: SecondaryMap<Block, u32>,
    phis: SecondaryMap<Block, Vec<Inst>>,
    /// For each load, the next instruction in its block that has an effect.
    next_effect: SecondaryMap<Value, PackedOption<Value>>,
    /// The first instruction from the root on that has an effect.
    effect: Value,
}

/// Selects a legal function. Its critical edges are split first.
pub fn select<T: Selection>(
    function: &mut ir::Function,
    symbols: &Symbols,
    target: &dyn Target,
    state: T,
) -> Result<mir::Function> {
    function.split_critical_edges();
    let mut selector = Selector::new(function, symbols, target, state);
    let layout = selector.machine.layout.clone();
    for &block in &layout {
        selector.create_phis(block);
    }
    for &block in layout.iter().rev() {
        selector.select_block(block)?;
    }
    selector.placeholders.resolve(&mut selector.machine);
    Ok(selector.machine)
}

impl<'a, T: Selection> Selector<'a, T> {
    /// The block being selected.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Whether that block is in a loop, ahead of which floating values are built.
    pub fn is_in_loop(&self) -> bool {
        self.machine.loops.innermost(self.block).is_some()
    }

    /// The instruction being selected.
    pub fn root(&self) -> Value {
        self.root
    }

    /// The register that holds `value`. Asking is what makes `value` be selected.
    #[inline]
    pub fn reg(&mut self, value: Value) -> VReg {
        match self.function.opcode(value) {
            Opcode::Undefined => self.undefined(T::class_of(self, value)),
            opcode if opcode.floats() => self.shared_floating(Floating::of(self.function, value)),
            _ => self.placeholders.demand(value),
        }
    }

    /// The register that holds a constant of the target's own, shared and hoisted as others are.
    pub fn literal(&mut self, ty: Type, bits: u128) -> VReg {
        self.shared_floating(Floating::Literal(ty, bits))
    }

    /// Like `reg`, but a floating value is built afresh here: for a register that is about to be
    /// overwritten or pinned, where sharing one would only cost a move.
    pub fn private_reg(&mut self, value: Value) -> Result<VReg> {
        match self.function.opcode(value) {
            opcode if opcode.floats() && opcode != Opcode::Undefined => {
                self.materialize(Floating::of(self.function, value))
            }
            _ => Ok(self.reg(value)),
        }
    }

    /// Whether something selected so far asked for the register of `value`.
    pub fn is_needed(&self, value: Value) -> bool {
        self.placeholders.is_demanded(value)
    }

    /// Whether the register of `value` is free after the root. Later users were selected first.
    #[inline]
    pub fn is_last_use(&self, value: Value) -> bool {
        !self.is_needed(value) && self.is_in_this_loop(value)
    }

    /// Whether `value` is computed in the root's innermost loop, or outside all as the root is.
    #[inline]
    pub fn is_in_this_loop(&self, value: Value) -> bool {
        let loops = &self.machine.loops;
        let block = self.function.block_of(value);
        block.is_some_and(|block| loops.innermost(block) == loops.innermost(self.block))
    }

    /// Says that `vreg` holds `value`, which then needs no code of its own.
    pub fn define(&mut self, value: Value, vreg: VReg) {
        self.placeholders.define(value, vreg);
    }

    /// Whether the root may compute `value` itself without repeating it or moving it into a loop.
    #[inline]
    pub fn can_absorb(&self, value: Value) -> bool {
        self.function.use_count(value) == 1 && self.function.block_of(value) == Some(self.block)
    }

    /// The operands of `value`, if `op` defines it and the root can absorb it.
    #[inline]
    pub fn absorb<const N: usize>(&self, value: Value, op: dialects::Op) -> Option<[Value; N]> {
        self.function
            .matches(value, op)
            .filter(|_| self.can_absorb(value))
    }

    /// Whether `value` is a plain load that the root can absorb, with no effect between the two.
    #[inline]
    pub fn can_absorb_load(&self, value: Value) -> bool {
        self.can_repeat_load(value) && self.can_absorb(value)
    }

    #[inline]
    fn can_repeat_load(&self, value: Value) -> bool {
        matches!(self.function.opcode(value), Opcode::Load(access) if access.is_plain())
            && self.next_effect[value].expand() == Some(self.effect)
    }

    /// The address of such a load. The caller must then emit that load.
    #[inline]
    pub fn absorb_load(&mut self, value: Value) -> Option<Value> {
        self.can_absorb(value).then(|| self.repeat_load(value))?
    }

    /// The same for a load that others may use too.
    #[inline]
    pub fn repeat_load(&mut self, value: Value) -> Option<Value> {
        self.can_repeat_load(value).then(|| {
            self.access = value;
            self.function.operand(value, 0)
        })
    }

    /// Emits an instruction, given all its operands.
    #[inline]
    pub fn emit(&mut self, opcode: mir::Opcode, operands: impl IntoIterator<Item = Operand>) {
        let mut inst = self.machine.make(opcode, operands, self.loc);
        let info = self.machine.info(inst);
        if info.is(Properties::LOADS | Properties::STORES) {
            let access = if info.is(Properties::STORES) {
                self.root
            } else {
                self.access
            };
            // Neighbours of different types may yet be joined into one access.
            let class = ir::AliasClass::ANY;
            let location = Location::of(self.function, access).map(|at| Location { class, ..at });
            inst.location = location
                .map(|location| self.machine.locations.push(location))
                .into();
        }
        self.machine.frame.has_calls |= info.is(Properties::CALL);
        self.emitted.push(inst);
    }

    /// The same for an access to so many bytes, which start where those of the plain access `first` do.
    pub fn emit_spanning(
        &mut self,
        opcode: mir::Opcode,
        operands: impl IntoIterator<Item = Operand>,
        first: Value,
        size: u32,
    ) {
        let mut inst = self.machine.make(opcode, operands, self.loc);
        let location = Location::at(self.function, self.function.operand(first, 0), size);
        inst.location = self.machine.locations.push(location).into();
        self.emitted.push(inst);
    }

    /// Emits an instruction that defines one register, of the class in its row, and returns that.
    #[inline]
    pub fn build(&mut self, opcode: mir::Opcode, uses: impl IntoIterator<Item = Operand>) -> VReg {
        let class = self.machine.table[usize::from(opcode.0)].operands[0].class;
        self.build_in(class.expect("the row gives a class"), opcode, uses)
    }

    /// The same with a class of the caller's choice.
    #[inline]
    pub fn build_in(
        &mut self,
        class: RegClass,
        opcode: mir::Opcode,
        uses: impl IntoIterator<Item = Operand>,
    ) -> VReg {
        let result = self.machine.new_vreg(class);
        self.emit(
            opcode,
            std::iter::once(Operand::virt(result).defined()).chain(uses),
        );
        result
    }

    /// A register that holds anything.
    pub fn undefined(&mut self, class: RegClass) -> VReg {
        self.build_in(class, pseudo::UNDEFINED, [])
    }

    /// An undefined register may differ at each use, which a frozen value may not.
    pub fn freeze(&mut self, operand: Value) -> VReg {
        match self.function.opcode(operand) {
            Opcode::Undefined => self.literal(self.ty(operand), 0),
            _ => self.reg(operand),
        }
    }

    /// An error at the root's source location.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.loc, message)
    }

    fn new(
        function: &'a ir::Function,
        symbols: &'a Symbols,
        target: &'a dyn Target,
        state: T,
    ) -> Self {
        let cfg = function.cfg().clone();
        let order = Order::new(&cfg);
        let dominators = Dominators::new(&cfg, &order);
        let loops = Loops::new(&cfg, &order, &dominators);
        let root = function.terminator(Block::ENTRY);
        let floating = FloatingValues::new(&loops, &dominators);
        let mut machine = mir::Function::new(function.symbol, target, cfg, loops);
        machine.locations.reserve(function.value_count() / 8);
        machine.classes.reserve(function.value_count());
        machine.frame.slots = function.slots.clone();
        machine.frame.is_reentered = function.attributes.is_reentered;
        machine.operand_pool = OperandPool::with_capacity(3 * function.value_count());
        Self {
            function,
            symbols,
            target,
            state,
            block: Block::ENTRY,
            root,
            loc: function.loc(root),
            access: root,
            effect: root,
            emitted: Vec::with_capacity(16),
            reversed: Vec::with_capacity(function.value_count().min(1 << 10)),
            placeholders: Placeholders::new(function.value_count()),
            floating,
            tail_calls: TailCalls::default(),
            phi_columns: function.cfg().block_table(),
            phis: function.cfg().block_table(),
            next_effect: function.value_table(),
            machine,
        }
    }

    /// Phis exist before anything else, because a loop's latch is selected before its header.
    fn create_phis(&mut self, block: Block) {
        let function = self.function;
        let predecessors = function.cfg().predecessors(block);
        for phi in function.phis(block) {
            let result = self.machine.new_vreg(T::class_of(self, phi));
            self.define(phi, result);
            let inputs = predecessors.iter().map(|_| Operand::virt(VReg::new(0)));
            let operands = std::iter::once(Operand::virt(result).defined()).chain(inputs);
            let inst = self.machine.make(pseudo::PHI, operands, function.loc(phi));
            self.phis[block].push(inst);
        }
        for (column, &predecessor) in (0..).zip(predecessors) {
            self.phi_columns[predecessor] = column;
        }
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        let function = self.function;
        self.block = block;
        self.note_effects();
        self.adopt_hoisted();
        for value in std::iter::successors(function.last(block), |&value| function.previous(value))
        {
            let opcode = function.opcode(value);
            if opcode.has_effect() {
                self.effect = value;
            } else if !self.placeholders.awaits_definition(value) {
                continue;
            }
            (self.root, self.access, self.loc) = (value, value, function.loc(value));
            match opcode {
                Opcode::Parameter(_) | Opcode::CallResult(_) => continue,
                Opcode::Jump => self.select_jump()?,
                _ => {
                    if let Some(result) = T::select(self, value)? {
                        self.define(value, result);
                    }
                }
            }
            self.close_root();
        }
        // `ENTRY` and phis come before even the floating values.
        let mut code = std::mem::take(&mut self.phis[block]);
        if block == Block::ENTRY {
            self.access = function.terminator(block);
            self.root = self.access;
            T::enter(self)?;
            code.append(&mut self.emitted);
        }
        self.interleave_floating(&mut code)?;
        self.machine.blocks[block] = code;
        Ok(())
    }

    fn note_effects(&mut self) {
        let function = self.function;
        let mut effect = function.terminator(self.block);
        for value in std::iter::successors(Some(effect), |&value| function.previous(value)) {
            match function.opcode(value) {
                opcode if opcode.has_effect() => effect = value,
                Opcode::Load(_) => self.next_effect[value] = effect.into(),
                _ => {}
            }
        }
    }

    fn select_jump(&mut self) -> Result<()> {
        let function = self.function;
        let to = function.cfg().successors(self.block)[0];
        let column = self.phi_columns[self.block] as usize;
        for (index, phi) in function.phis(to).enumerate() {
            let input = T::phi_input(self, phi, function.operand(phi, column))?;
            // A block that is already selected has its phis at its start.
            let inst = *self.phis[to]
                .get(index)
                .unwrap_or_else(|| &self.machine.blocks[to][index]);
            self.machine.operands_mut(inst)[1 + column] = input.into();
        }
        self.emit(pseudo::JUMP, [to.into()]);
        Ok(())
    }

    fn close_root(&mut self) {
        self.reversed.extend(self.emitted.drain(..).rev());
        self.floating.close_root(self.reversed.len());
    }
}
