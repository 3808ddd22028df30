//! A small machine with every difficulty of the real ones, and a way to write functions for it.

use std::sync::LazyLock;

use cranelift_entity::EntityRef;

use crate::{
    SourceLoc,
    cfg::{Block, Cfg, Dominators, Loops, Order},
    ir::SymbolId,
    mir::{
        Bank, BankInfo, ClassInfo, Constraint, Function, Inst, InstructionInfo, Opcode, Operand,
        PhysReg, Properties, Reg, RegClass, RegisterFile, Role, VReg, pseudo,
    },
};

pub const INTEGER: RegClass = RegClass(0);
/// Any integer register but the first.
pub const BASE: RegClass = RegClass(1);
/// Shares its bank with the vectors, and alone survives calls.
pub const FLOAT: RegClass = RegClass(2);
pub const VECTOR: RegClass = RegClass(3);
pub const LOW_VECTOR: RegClass = RegClass(4);
/// Per lane. The bank straddles a word of a register set.
pub const LANE: RegClass = RegClass(5);
pub const PAIR: RegClass = RegClass(6);
pub const TRIPLE: RegClass = RegClass(7);
pub const QUAD: RegClass = RegClass(8);

const FIRST: u16 = pseudo::RELOAD.0 + 1;
pub const COMPUTE: Opcode = Opcode(FIRST);
pub const CONSTANT: Opcode = Opcode(FIRST + 1);
pub const CALL: Opcode = Opcode(FIRST + 2);
pub const BRANCH: Opcode = Opcode(FIRST + 3);
pub const RETURN: Opcode = Opcode(FIRST + 4);
pub const LOAD: Opcode = Opcode(FIRST + 5);
pub const STORE: Opcode = Opcode(FIRST + 6);
pub const COMPARE: Opcode = Opcode(FIRST + 7);
pub const SELECT: Opcode = Opcode(FIRST + 8);

pub static REGISTERS: LazyLock<RegisterFile> = LazyLock::new(|| {
    let bank = |prefix, is_per_lane| BankInfo {
        prefix,
        is_per_lane,
    };
    let class = |name, bank, size, spill_bytes, order: Vec<u8>, preserved: &[u8]| ClassInfo {
        name,
        bank: Bank(bank),
        size,
        spill_bytes,
        allowed: order.iter().copied().collect(),
        order,
        preserved: preserved.iter().copied().collect(),
    };
    let kept_lanes = &[70, 71, 72, 73, 74, 75];
    RegisterFile {
        banks: vec![bank("r", false), bank("f", false), bank("v", true)],
        classes: vec![
            class("integer", 0, 1, 8, vec![0, 1, 2, 3, 6, 5, 4], &[4, 5, 6]),
            class("base", 0, 1, 8, vec![1, 2, 3, 6, 5, 4], &[4, 5, 6]),
            class("float", 1, 1, 8, (0..8).collect(), &[2, 3]),
            class("vector", 1, 1, 16, (0..8).collect(), &[]),
            class("low", 1, 1, 16, (0..4).collect(), &[]),
            class("lane", 2, 1, 4, (52..76).collect(), kept_lanes),
            class("pair", 2, 2, 8, (52..75).step_by(2).collect(), kept_lanes),
            class("triple", 2, 3, 12, (52..74).collect(), kept_lanes),
            class("quad", 2, 4, 16, (52..73).step_by(4).collect(), kept_lanes),
        ],
    }
});

static TABLE: LazyLock<Vec<InstructionInfo>> = LazyLock::new(|| {
    let none = Properties::empty();
    let rows = [
        ("ENTRY", Properties::BARRIER),
        ("PHI", none),
        ("COPY", none),
        ("UNDEFINED", Properties::REMATERIALIZABLE),
        ("COLLECT", none),
        ("SPLIT", none),
        ("JUMP", Properties::TERMINATOR),
        ("MOVE", none),
        ("SWAP", none),
        ("SPILL", Properties::STORES),
        ("RELOAD", Properties::LOADS),
        ("compute", none),
        ("constant", Properties::REMATERIALIZABLE),
        ("call", Properties::CALL),
        ("branch", Properties::TERMINATOR),
        ("return", Properties::TERMINATOR),
        ("load", Properties::LOADS),
        ("store", Properties::STORES),
        ("compare", none),
        ("select", none),
    ];
    let row = |(name, properties)| InstructionInfo {
        name,
        syntax: name,
        encoding: 0,
        size: 4,
        operands: &[],
        latency: if name == "load" { 8 } else { 2 },
        pipes: 1,
        occupancy: 1,
        properties,
        status_reads: u8::from(name == "select"),
        status_writes: u8::from(name == "compare"),
        reach_bits: 0,
        requires: Default::default(),
    };
    rows.into_iter().map(row).collect()
});

/// A function with empty blocks and the given edges.
pub fn function(block_count: usize, edges: &[(usize, usize)]) -> Function {
    let cfg = graph(block_count, edges);
    let order = Order::new(&cfg);
    let loops = Loops::new(&cfg, &order, &Dominators::new(&cfg, &order));
    Function {
        launch: None,
        symbol: SymbolId::new(0),
        table: &TABLE,
        registers: &REGISTERS,
        cfg,
        lane_cfg: None,
        frequencies: None,
        block_align_log2: Default::default(),
        layout: loops.nested_order().to_vec(),
        loops,
        blocks: Default::default(),
        classes: Default::default(),
        frame: Default::default(),
        locations: Default::default(),
        data: Default::default(),
        operand_pool: Default::default(),
    }
}

pub fn graph(block_count: usize, edges: &[(usize, usize)]) -> Cfg {
    let mut cfg = Cfg::default();
    let blocks: Vec<Block> = (0..block_count).map(|_| cfg.add_block()).collect();
    edges
        .iter()
        .for_each(|&(from, to)| cfg.add_edge(blocks[from], blocks[to]));
    cfg
}

pub fn push(
    function: &mut Function,
    block: usize,
    opcode: Opcode,
    operands: impl IntoIterator<Item = Operand>,
) -> Inst {
    let inst = function.make(opcode, operands, SourceLoc::default());
    function.frame.has_calls |= opcode == CALL;
    function.blocks[Block::new(block)].push(inst);
    inst
}

/// Adds an instruction with one new result.
pub fn build(
    function: &mut Function,
    block: usize,
    opcode: Opcode,
    class: RegClass,
    uses: &[VReg],
) -> VReg {
    let result = function.new_vreg(class);
    push(
        function,
        block,
        opcode,
        std::iter::once(def(result)).chain(uses.iter().map(|&vreg| vreg.into())),
    );
    result
}

pub fn def(vreg: VReg) -> Operand {
    Operand::virt(vreg).defined()
}

pub fn constrained(vreg: VReg, role: Role, constraint: Constraint) -> Operand {
    Operand::Reg(Reg {
        role,
        constraint,
        ..Operand::virt(vreg).reg()
    })
}

pub fn fixed(function: &Function, vreg: VReg, index: u8) -> Operand {
    let bank = REGISTERS.class(function.classes[vreg]).bank;
    Operand::fixed(vreg, PhysReg { bank, index })
}
