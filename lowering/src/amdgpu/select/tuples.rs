//! Removes the needless building and splitting of tuples, which selection does one use at a time.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::{
    amdgpu::{
        registers::class,
        table::{Unit, op},
    },
    cfg::{Block, Loop},
    mir::{Constraint, Function, Inst, Operand, Properties, Role, VReg},
};

#[derive(Default)]
struct Tuples {
    replacements: SecondaryMap<VReg, PackedOption<VReg>>,
    /// For a tuple and for each of its parts, the last `COLLECT` or `SPLIT` that relates them.
    relations: SecondaryMap<VReg, Option<(Block, Inst)>>,
    /// Whether anything but a `SPLIT` reads the register, and whether it has since the last one.
    is_read_whole: SecondaryMap<VReg, bool>,
    was_read_whole: SecondaryMap<VReg, bool>,
}

/// Builds each buffer's descriptor outside the loops in which it stays the same.
pub fn hoist_descriptors(function: &mut Function) {
    let is_descriptor = |function: &Function, inst: Inst| {
        inst.opcode == op::COLLECT && function.classes[sides(function, inst).0] == class::S128
    };
    let mut blocks = function.layout.clone();
    blocks.retain(|&block| function.loops.depth(block) > 0);
    if !(blocks.iter().flat_map(|&block| &function.blocks[block]))
        .any(|&inst| is_descriptor(function, inst))
    {
        return;
    }
    let mut homes = SecondaryMap::<VReg, PackedOption<Block>>::new();
    for block in blocks {
        let mut code = std::mem::take(&mut function.blocks[block]);
        code.retain(|&inst| {
            let mut home = block;
            while let Some(id) = function
                .loops
                .innermost(home)
                .filter(|_| is_descriptor(function, inst))
                && !reads(function, inst).any(|word| {
                    homes[word]
                        .expand()
                        .is_some_and(|own| function.loops.contains(id, own))
                })
                && let Some(before) = only_entry(function, id)
            {
                home = before;
            }
            for reg in function
                .operands(inst)
                .iter()
                .filter_map(|each| each.as_reg())
            {
                if let Some(vreg) = reg.vreg.expand().filter(|_| reg.role != Role::Use) {
                    homes[vreg] = home.into();
                }
            }
            if home != block {
                let end = function.terminators_start(home);
                function.blocks[home].insert(end, inst);
            }
            home == block
        });
        function.blocks[block] = code;
    }
}

fn only_entry(function: &Function, id: Loop) -> Option<Block> {
    let predecessors = function.cfg.predecessors(function.loops.header(id)).iter();
    let mut entries = predecessors.filter(|&&block| !function.loops.contains(id, block));
    entries.next().copied().filter(|_| entries.next().is_none())
}

pub fn simplify(function: &mut Function) {
    let code = || (function.layout.iter()).flat_map(|&block| &function.blocks[block]);
    if !code().any(|inst| matches!(inst.opcode, op::SPLIT | op::COLLECT | op::UNDEFINED)) {
        return;
    }
    let mut tuples = Tuples::default();
    let count = function.classes.len();
    tuples.relations.resize(count);
    tuples.is_read_whole.resize(count);
    tuples.was_read_whole.resize(count);
    for &inst in code().filter(|inst| inst.opcode != op::SPLIT) {
        reads(function, inst).for_each(|vreg| tuples.is_read_whole[vreg] = true);
    }
    for &block in &function.layout {
        for &inst in &function.blocks[block] {
            match inst.opcode {
                op::COLLECT | op::SPLIT => tuples.visit(function, block, inst),
                _ => reads(function, inst).for_each(|vreg| tuples.was_read_whole[vreg] = true),
            }
        }
    }
    let mut uses = SecondaryMap::<VReg, u32>::new();
    uses.resize(count);
    for &inst in (function.layout.iter()).flat_map(|&block| &function.blocks[block]) {
        for operand in &mut function.operand_pool[inst] {
            if let Operand::Reg(reg) = operand
                && let (Role::Use, Some(vreg)) = (reg.role, reg.vreg.expand())
            {
                let vreg = tuples.resolve(vreg);
                reg.vreg = vreg.into();
                uses[vreg] += 1;
            }
        }
    }
    for position in (0..function.layout.len()).rev() {
        remove_dead(function, function.layout[position], &mut uses);
    }
    tuples.work_in_place(function, &uses);
}

pub fn reads(function: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
    let registers = function
        .operands(inst)
        .iter()
        .filter_map(|operand| operand.as_reg());
    registers
        .filter(|reg| reg.role == Role::Use)
        .filter_map(|reg| reg.vreg.expand())
}

/// The tuple of a `COLLECT` or a `SPLIT`, and its parts.
fn sides(function: &Function, inst: Inst) -> (VReg, impl Iterator<Item = VReg> + Clone) {
    let operands = function.operands(inst);
    let (tuple, parts) = match inst.opcode {
        op::COLLECT => operands.split_first(),
        _ => operands.split_last(),
    }
    .expect("it has operands");
    let vreg = |operand: &Operand| operand.as_vreg().expect("they are all virtual");
    (vreg(tuple), parts.iter().map(vreg))
}

impl Tuples {
    fn resolve(&self, vreg: VReg) -> VReg {
        self.replacements[vreg].expand().unwrap_or(vreg)
    }

    fn visit(&mut self, function: &Function, block: Block, inst: Inst) {
        let (tuple, parts) = sides(function, inst);
        let key = match inst.opcode {
            op::SPLIT => tuple,
            _ => parts.clone().next().expect("a tuple has parts"),
        };
        // A part that is live beside its tuple and outlasts it needs a copy.
        let was_read = std::mem::take(&mut self.was_read_whole[tuple]);
        let overlaps =
            |earlier: Inst| was_read || earlier.opcode == op::COLLECT && self.is_read_whole[tuple];
        if let Some((home, earlier)) = self.relations[self.resolve(key)]
            && home == block
            && !(inst.opcode == op::SPLIT && overlaps(earlier))
        {
            let (known, known_parts) = sides(function, earlier);
            let class = |vreg| function.classes[vreg];
            let resolve = |vreg| self.resolve(vreg);
            if inst.opcode == op::COLLECT {
                if class(tuple) == class(known)
                    && parts.clone().map(resolve).eq(known_parts.map(resolve))
                {
                    self.replacements[tuple] = self.resolve(known).into();
                    return;
                }
            } else if resolve(known) == resolve(tuple)
                && parts.clone().map(class).eq(known_parts.clone().map(class))
            {
                for (part, known) in parts.zip(known_parts) {
                    self.replacements[part] = self.resolve(known).into();
                }
                return;
            }
        }
        for vreg in parts.chain([tuple]) {
            let vreg = self.resolve(vreg);
            self.relations[vreg] = Some((block, inst));
        }
    }

    /// Has each part of a new tuple overwrite the same part of an old one, if it is its last use.
    fn work_in_place(&self, function: &mut Function, uses: &SecondaryMap<VReg, u32>) {
        for &inst in (function.layout.iter()).flat_map(|&block| &function.blocks[block]) {
            let place = |operand: &Operand, opcode| {
                let vreg = operand.as_vreg().filter(|&vreg| uses[vreg] == 1)?;
                let (_, relation) =
                    self.relations[vreg].filter(|(_, inst)| inst.opcode == opcode)?;
                let (tuple, mut parts) = sides(function, relation);
                Some((
                    function.classes[tuple],
                    parts.position(|part| part == vreg)?,
                ))
            };
            if let [result, sources @ ..] = function.operands(inst)
                && Unit::of(function.info(inst)) == Unit::Valu
                && let Some(wanted) = place(result, op::COLLECT)
                && let Some(index) = sources
                    .iter()
                    .position(|source| place(source, op::SPLIT) == Some(wanted))
                && let Operand::Reg(result) = &mut function.operand_pool[inst][0]
                && (result.role, result.constraint) == (Role::Def, Constraint::Any)
            {
                result.constraint = Constraint::Prefer(1 + index as u8);
            }
        }
    }
}

fn remove_dead(function: &mut Function, block: Block, uses: &mut SecondaryMap<VReg, u32>) {
    let mut code = std::mem::take(&mut function.blocks[block]);
    let (mut needed_status, mut kept) = (0, code.len());
    for index in (0..code.len()).rev() {
        let inst = code[index];
        let (info, operands) = (function.info(inst), function.operands(inst));
        let registers = operands.iter().filter_map(|operand| operand.as_reg());
        let mut results = registers.filter(|reg| reg.role != Role::Use).peekable();
        let is_dead = results.peek().is_some()
            && results.all(|reg| reg.vreg.expand().is_some_and(|vreg| uses[vreg] == 0))
            && (info.properties - Properties::REMATERIALIZABLE).is_empty()
            && inst.opcode != op::PHI
            && info.status_writes & needed_status == 0;
        if is_dead {
            reads(function, inst).for_each(|vreg| uses[vreg] -= 1);
        } else {
            needed_status = needed_status & !info.status_writes | info.status_reads;
            kept -= 1;
            code[kept] = inst;
        }
    }
    code.drain(..kept);
    function.blocks[block] = code;
}
