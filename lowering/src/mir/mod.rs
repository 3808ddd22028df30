//! The machine IR: a target's instructions, on virtual registers in SSA form until allocation.
//!
//! Selection leaves no critical edge, and ends each block with terminators that name all its
//! successors. Allocation fills in each operand's physical register. The target's finishing pass
//! then replaces every pseudo-instruction, and what is left is printed or encoded as it stands.

mod branches;
mod launch;
mod operand;
mod placement;
mod print;
mod registers;
mod shrink_wrap;
mod slots;
mod table;
mod tails;
mod unwind;

use std::borrow::Cow;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};

pub use branches::tidy_branches;
pub use launch::{Launch, Occupancy};
pub use operand::{Constraint, Operand, Reference, Reg, Role};
pub use registers::{Bank, BankInfo, ClassInfo, PhysReg, RegClass, RegSet, RegisterFile, VReg};
pub use shrink_wrap::FrameState;
pub use slots::SlotLayout;
pub use table::{Family, InstructionInfo, Opcode, OperandInfo, Properties};
pub use unwind::FrameChange;

use crate::{
    SourceLoc, Target,
    analysis::Frequencies,
    analysis::Location,
    cfg::{Block, Cfg, Loops},
    ir::{Protections, Slot, StackSlot, SymbolId},
    subtarget::Subtarget,
};

/// The pseudo-instructions that all targets share.
pub mod pseudo {
    include!(concat!(env!("OUT_DIR"), "/pseudos.rs"));
}

/// An entry in a function's memory locations.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocationId(u32);
entity_impl!(LocationId, "location");

/// A machine instruction. Its operands are in its function's pool, definitions first; those past
/// the table's, such as a call's arguments, are neither printed nor encoded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    pub loc: SourceLoc,
    /// What a load or store touches. Without one it keeps its order among all the others.
    pub location: PackedOption<LocationId>,
    first_operand: u32,
    operand_count: u32,
}

/// A function of machine instructions.
#[derive(Clone)]
pub struct Function {
    pub symbol: SymbolId,
    pub table: &'static [InstructionInfo],
    pub registers: &'static RegisterFile,
    /// The paths that the program counter takes. Stale once branches are tidied.
    pub cfg: Cfg,
    /// The paths that one lane takes, where lanes can diverge. Per-lane banks follow these.
    pub lane_cfg: Option<Cfg>,
    pub loops: Loops,
    /// The blocks in the order they are emitted. A block follows its dominators until tidied.
    pub layout: Vec<Block>,
    pub blocks: SecondaryMap<Block, Vec<Inst>>,
    /// With these, the blocks are put in a better order once their registers are allocated.
    pub frequencies: Option<Frequencies>,
    /// For the blocks that the finishing pass wants aligned.
    pub block_align_log2: SecondaryMap<Block, u8>,
    pub classes: PrimaryMap<VReg, RegClass>,
    pub frame: Frame,
    pub locations: PrimaryMap<LocationId, Location>,
    pub data: LocalData,
    /// On a GPU, what the function needs in order to start.
    pub launch: Option<Box<Launch>>,
    pub operand_pool: OperandPool,
}

/// What the finishing pass needs to lay out a frame.
#[derive(Clone, Default)]
pub struct Frame {
    /// The SSA's slots, then those for spills.
    pub slots: PrimaryMap<Slot, StackSlot>,
    /// Bytes at the bottom of the frame for the arguments of calls.
    pub outgoing_bytes: u32,
    /// What the stack pointer must be aligned to for those, if that is more than the ABI gives.
    pub outgoing_align_log2: u8,
    /// An empty slot that stands for the parameters on the stack, if any are used.
    pub incoming: Option<Slot>,
    /// A stack protector's slot, which goes above the others.
    pub guard: Option<Slot>,
    pub protections: Protections,
    pub has_calls: bool,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// Whether a call may return twice, and so want a spilled value after its last use.
    pub is_reentered: bool,
    /// Whether no caller expects registers to be preserved, as in a kernel.
    pub preserves_nothing: bool,
    /// For each bank, the registers that the allocator handed out.
    pub used: Vec<RegSet>,
    /// Registers that the allocator may not use here, though other functions do.
    pub reserved: Vec<PhysReg>,
    /// Which blocks have the frame, unless all do.
    states: Option<SecondaryMap<Block, FrameState>>,
    /// What the `FRAME_CHANGE` instructions stand for.
    changes: Vec<FrameChange>,
}

/// What a function's [`Reference`]s name, other than the module's symbols.
#[derive(Clone, Default)]
pub struct LocalData {
    /// Read-only bytes, each aligned to its size.
    pub constants: Vec<Box<[u8]>>,
    /// Emitted after the code, each entry as four bytes of distance from the table's start.
    pub jump_tables: Vec<Vec<Block>>,
    pub runtime_functions: Vec<Cow<'static, str>>,
}

/// The operands of all instructions. It is a field of its own so that a pass can borrow it beside
/// the blocks.
#[derive(Clone, Default)]
pub struct OperandPool(Vec<Operand>);

impl std::ops::Index<Inst> for OperandPool {
    type Output = [Operand];

    #[inline]
    fn index(&self, inst: Inst) -> &[Operand] {
        &self.0[inst.first_operand as usize..][..inst.operand_count as usize]
    }
}

impl std::ops::IndexMut<Inst> for OperandPool {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.0[inst.first_operand as usize..][..inst.operand_count as usize]
    }
}

impl OperandPool {
    pub fn with_capacity(operands: usize) -> Self {
        Self(Vec::with_capacity(operands))
    }
}

impl Function {
    /// A function with no instructions yet.
    pub fn new(symbol: SymbolId, target: &dyn Target, cfg: Cfg, loops: Loops) -> Self {
        Self {
            symbol,
            table: target.instructions(),
            registers: target.registers(),
            blocks: cfg.block_table(),
            cfg,
            lane_cfg: None,
            frequencies: None,
            layout: loops.nested_order().to_vec(),
            loops,
            block_align_log2: SecondaryMap::new(),
            classes: PrimaryMap::new(),
            frame: Frame::default(),
            locations: PrimaryMap::new(),
            data: LocalData::default(),
            launch: None,
            operand_pool: OperandPool::default(),
        }
    }

    #[inline]
    pub fn info(&self, inst: Inst) -> &'static InstructionInfo {
        &self.table[usize::from(inst.opcode.0)]
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operand_pool[inst]
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operand_pool[inst]
    }

    /// How many consecutive registers an operand takes, by its class.
    pub fn size_of(&self, reg: Reg) -> u8 {
        reg.vreg
            .expand()
            .map_or(1, |vreg| self.registers.class(self.classes[vreg]).size)
    }

    /// Those registers, once it is allocated.
    pub fn span_of(&self, reg: Reg) -> RegSet {
        RegSet::span(reg.phys.index, self.size_of(reg))
    }

    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.classes.push(class)
    }

    /// Makes an instruction for the caller to place. The table gives the registers that it lists
    /// their roles, and their constraints unless they are fixed.
    #[inline]
    pub fn make(
        &mut self,
        opcode: Opcode,
        operands: impl IntoIterator<Item = Operand>,
        loc: SourceLoc,
    ) -> Inst {
        let pool = &mut self.operand_pool.0;
        let first = pool.len();
        pool.extend(operands);
        let listed = self.table[usize::from(opcode.0)].operands;
        debug_assert!(
            pool.len() - first >= listed.len(),
            "{opcode:?} lacks operands"
        );
        for (operand, info) in pool[first..].iter_mut().zip(listed) {
            if let Operand::Reg(reg) = operand {
                reg.role = info.role;
                if reg.constraint != Constraint::Fixed {
                    reg.constraint = info.constraint;
                }
            }
        }
        let (first_operand, operand_count) = (first as u32, (pool.len() - first) as u32);
        Inst {
            opcode,
            loc,
            location: None.into(),
            first_operand,
            operand_count,
        }
    }

    /// The same instruction with operands of its own. It has no location, since elsewhere the same
    /// base may be another round's.
    pub fn copy(&mut self, inst: Inst) -> Inst {
        let (pool, first) = (&mut self.operand_pool.0, inst.first_operand as usize);
        let first_operand = pool.len() as u32;
        pool.extend_from_within(first..first + inst.operand_count as usize);
        Inst {
            first_operand,
            location: None.into(),
            ..inst
        }
    }

    /// A row that the function uses and the processor lacks.
    pub fn missing_row(&self, processor: &Subtarget) -> Option<&'static InstructionInfo> {
        let code = self.layout.iter().flat_map(|&block| &self.blocks[block]);
        code.map(|&inst| self.info(inst))
            .find(|row| !processor.has(row.requires))
    }

    /// The index of the first of the terminators that end `block`.
    pub fn terminators_start(&self, block: Block) -> usize {
        let is_body = |&inst: &Inst| !self.info(inst).is(Properties::TERMINATOR);
        self.blocks[block]
            .iter()
            .rposition(is_body)
            .map_or(0, |last| last + 1)
    }
}

impl Frame {
    /// Whether a register points at the frame, and so is not allocated.
    pub fn has_frame_pointer(&self) -> bool {
        self.is_dynamic || self.protections.frame_pointer.includes(!self.has_calls)
    }

    pub fn state_in(&self, block: Block) -> FrameState {
        match &self.states {
            Some(states) => states[block],
            None if block == Block::ENTRY => FrameState::Opens,
            None => FrameState::Present,
        }
    }

    /// Whether the allocator handed out `register`.
    pub fn uses(&self, register: PhysReg) -> bool {
        let used = self.used.get(usize::from(register.bank.0));
        used.is_some_and(|used| used.contains(register.index))
    }

    /// The address of the parameters on the stack, plus `offset`.
    pub fn incoming_at(&mut self, offset: u32) -> Operand {
        let empty = StackSlot {
            size: 0,
            align_log2: 0,
        };
        let slot = *self.incoming.get_or_insert_with(|| self.slots.push(empty));
        Operand::Slot(slot, offset as i32)
    }
}

impl LocalData {
    /// Adds a constant. Equal ones are merged when the module is written.
    pub fn constant(&mut self, bytes: &[u8]) -> Reference {
        self.constants.push(bytes.into());
        Reference::Constant(self.constants.len() as u32 - 1)
    }

    pub fn jump_table(&mut self, targets: Vec<Block>) -> Reference {
        self.jump_tables.push(targets);
        Reference::JumpTable(self.jump_tables.len() as u32 - 1)
    }

    pub fn runtime_function(&mut self, name: Cow<'static, str>) -> Reference {
        let known = self
            .runtime_functions
            .iter()
            .position(|other| *other == name);
        Reference::Runtime(known.unwrap_or_else(|| {
            self.runtime_functions.push(name);
            self.runtime_functions.len() - 1
        }) as u32)
    }
}
