//! A test for every target: LLVM's assembler turns our text into our bytes and relocations.

use std::{fs, process::Command};

use cranelift_entity::EntityRef;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use testbed::{
    Toolchain,
    tool::{self, Run},
};

use super::{Output, assemble, write_module};
use crate::{
    SourceLoc, Target,
    cfg::{Block, Cfg, Dominators, Loops, Order},
    ir::{Linkage, Module, Symbol, SymbolId, SymbolKind},
    mir::{self, Constraint, InstructionInfo, Opcode, Operand, OperandInfo, PhysReg, Reference},
};

const SAMPLES_PER_ROW: usize = 12;

/// Names that an assembler could take for something else.
const AWKWARD_NAMES: [&str; 14] = [
    "plain", "x0", "W1", "sp", "v0.4s", "r3", "lsl", "eq", "1st", "a b", "a+4", "é//#", "a\"b",
    "a\nb",
];
/// GNU as cannot read the others in an operand.
const NAMES_FOR_GNU: usize = 12;

/// What a target has to go on when it makes up one operand.
pub struct Sampler<'a> {
    pub rng: &'a mut fastrand::Rng,
    pub row: &'static InstructionInfo,
    pub operand: &'static OperandInfo,
    /// The instruction's operands so far.
    pub earlier: &'a [Operand],
    block: Block,
    name_count: usize,
}

impl Sampler<'_> {
    /// One of the first `count` registers that the instruction does not name yet.
    pub fn unused_register(&mut self, register: fn(u8) -> PhysReg, count: u8) -> Operand {
        let mut candidates = std::iter::repeat_with(|| register(self.rng.u8(..count)).into());
        candidates
            .find(|candidate| !self.earlier.contains(candidate))
            .unwrap()
    }

    /// A block close by, in either direction.
    pub fn block(&mut self) -> Operand {
        Block::new((self.block.index() + self.rng.usize(..2)).saturating_sub(self.rng.usize(..3)))
            .into()
    }

    pub fn symbol(&mut self, offset: i32) -> Operand {
        let symbol = SymbolId::new(2 + self.rng.usize(..self.name_count));
        Operand::Address(Reference::Symbol(symbol), offset)
    }

    pub fn thread_local(&self) -> Operand {
        Reference::Symbol(SymbolId::new(1)).into()
    }

    /// The function that finds a thread-local variable.
    pub fn thread_local_finder(&self) -> Operand {
        Reference::Runtime(0).into()
    }

    pub fn jump_table(&self) -> Operand {
        Reference::JumpTable(0).into()
    }
}

/// Panics unless `llvm-mc`, given `arguments`, agrees on each row with operands from `sample`.
pub fn check_every_row(
    target: &dyn Target,
    arguments: &[&str],
    sample: impl Fn(&mut Sampler) -> Operand,
) {
    let mut assembler = tool::command(tool::llvm("llvm-mc"));
    assembler.args(arguments).arg("-filetype=obj");
    check_rows(target, assembler, AWKWARD_NAMES.len(), sample);
}

/// The same for GNU as.
pub fn check_every_row_with_gnu(target: &dyn Target, sample: fn(&mut Sampler) -> Operand) {
    let assembler = Toolchain::named(target.identity().name).gnu("as");
    check_rows(target, assembler, NAMES_FOR_GNU, sample);
}

fn check_rows(
    target: &dyn Target,
    assembler: Command,
    name_count: usize,
    sample: impl Fn(&mut Sampler) -> Operand,
) {
    let mut module = Module::default();
    module
        .symbols
        .push(symbol("every_row", SymbolKind::Function));
    module
        .symbols
        .push(symbol("per_thread", SymbolKind::ThreadLocal));
    for name in &AWKWARD_NAMES[..name_count] {
        module.symbols.push(symbol(name, SymbolKind::Data));
    }
    let function = every_row(target, name_count, sample);
    let write = |output| {
        let fragment = assemble(function.clone(), &module, target, output).unwrap();
        write_module(module.clone(), &[fragment], target, output).unwrap()
    };
    let (our_code, our_relocations) = read_code(&write(Output::Object));
    let (code, relocations) = read_code(&run_assembler(&write(Output::Assembly), assembler));

    let (mut at, mut wrong) = (0, Vec::new());
    for &inst in function.blocks.values().flatten() {
        let range = at..at + target.assembler().size(&function, inst) as usize;
        at = range.end;
        let (ours, theirs) = (&our_code[range.clone()], &code[range]);
        if ours != theirs {
            wrong.push(format!(
                "{}: {ours:02x?}, not {theirs:02x?}",
                function.display(inst)
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(our_code == code, "the jump tables differ");
    assert_eq!(our_relocations, relocations);
}

fn symbol(name: &str, kind: SymbolKind) -> Symbol {
    Symbol {
        is_defined: kind == SymbolKind::Function,
        ..Symbol::new(name, kind, Linkage::External)
    }
}

/// A function with a block of samples for each row.
fn every_row(
    target: &dyn Target,
    name_count: usize,
    sample: impl Fn(&mut Sampler) -> Operand,
) -> mir::Function {
    let mut cfg = Cfg::default();
    let layout: Vec<_> = (0..=target.instructions().len())
        .map(|_| cfg.add_block())
        .collect();
    let order = Order::new(&cfg);
    let loops = Loops::new(&cfg, &order, &Dominators::new(&cfg, &order));
    let mut function = mir::Function::new(SymbolId::new(0), target, cfg, loops);
    function.data.runtime_function("__tls_get_addr".into());
    function.data.jump_table(layout[..3].to_vec());
    let mut rng = fastrand::Rng::with_seed(1);
    for (&block, row) in layout.iter().zip(target.instructions()) {
        for _ in (0..SAMPLES_PER_ROW).filter(|_| !row.is_pseudo()) {
            let mut operands = Vec::new();
            for (index, operand) in row.operands.iter().enumerate() {
                let is_tied = |info: &OperandInfo| info.constraint == Constraint::Tied(index as u8);
                operands.push(match row.operands.iter().position(is_tied) {
                    Some(definition) => operands[definition],
                    None => sample(&mut Sampler {
                        rng: &mut rng,
                        row,
                        operand,
                        earlier: &operands,
                        block,
                        name_count,
                    }),
                });
            }
            let inst = function.make(Opcode(block.index() as u16), operands, SourceLoc::default());
            function.blocks[block].push(inst);
        }
    }
    function.layout = layout;
    function
}

fn run_assembler(text: &[u8], mut assembler: Command) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (source, object) = (folder.path().join("rows.s"), folder.path().join("rows.o"));
    fs::write(&source, text).unwrap();
    assembler.arg(&source).arg("-o").arg(&object).run().unwrap();
    fs::read(object).unwrap()
}

/// An object's code, and a description of each relocation in it.
fn read_code(object: &[u8]) -> (Vec<u8>, Vec<String>) {
    let file = object::File::parse(object).unwrap();
    let section = file.section_by_name(".text").unwrap();
    let relocations = section.relocations().map(|(offset, relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            panic!("the relocation at {offset} has no symbol");
        };
        let name = file.symbol_by_index(index).unwrap().name().unwrap();
        format!(
            "{offset}: {:?} {name:?}{:+}",
            relocation.flags(),
            relocation.addend()
        )
    });
    let mut relocations = Vec::from_iter(relocations);
    relocations.sort();
    (section.data().unwrap().to_vec(), relocations)
}
