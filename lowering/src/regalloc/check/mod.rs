//! Checks an allocation by symbolic execution. It shares no logic with the allocator.
//!
//! The allocated code is run on names instead of bits, to a fixed point over the control flow, and
//! each instruction must find the names that it read before allocation. [`operands`] checks what
//! does not depend on the path: that the instructions are the same and their constraints hold.
//! [`statuses`] follows the flags, and the other registers that are never allocated.

mod contents;
mod names;
mod operands;
mod statuses;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::{
    cfg::{Block, Cfg},
    mir::{Bank, Function, Inst, Properties, Reg, Role, pseudo},
};
use contents::{Contents, Place};
use names::Names;
pub use statuses::check_statuses;

type Verdict = Result<(), String>;

/// Checks that `after` computes what `before` does. Describes the first fault.
pub fn check(before: &Function, after: &Function) -> Verdict {
    let names = Names::new(before);
    operands::check_instructions(before, after, &names)?;
    check_statuses(before, after)?;
    let execute = |cfg, lanes| {
        let execution = Execution {
            before,
            after,
            names: &names,
            cfg,
            lanes,
        };
        execution.run()
    };
    match &before.lane_cfg {
        None => execute(&before.cfg, None),
        Some(lane_cfg) => {
            execute(&before.cfg, Some(false)).and_then(|()| execute(lane_cfg, Some(true)))
        }
    }
}

struct Execution<'a> {
    before: &'a Function,
    after: &'a Function,
    names: &'a Names,
    cfg: &'a Cfg,
    /// Follows only the banks that are, or are not, per lane.
    lanes: Option<bool>,
}

impl Execution<'_> {
    fn run(&self) -> Verdict {
        let layout = &self.before.layout;
        let mut ranks = SecondaryMap::<Block, usize>::new();
        let mut columns = SecondaryMap::<Block, usize>::new();
        for (rank, &block) in layout.iter().enumerate() {
            ranks[block] = rank;
            for (column, &from) in self.cfg.predecessors(block).iter().enumerate() {
                columns[from] = column;
            }
        }
        let mut at_start = SecondaryMap::<Block, Option<Contents>>::new();
        at_start[Block::ENTRY] = Some(self.parameters());
        let mut pending = BTreeSet::from([ranks[Block::ENTRY]]);
        while let Some(rank) = pending.pop_first() {
            let block = layout[rank];
            // Only a join has to remember what it has seen.
            let is_join = self.cfg.predecessors(block).len() > 1;
            let start = if is_join {
                at_start[block].clone()
            } else {
                at_start[block].take()
            };
            let mut contents = start.expect("a pending block has been reached");
            for &inst in &self.after.blocks[block] {
                self.step(&mut contents, inst)
                    .map_err(|fault| format!("{block}: `{}` {fault}", self.after.display(inst)))?;
            }
            for &to in self.cfg.successors(block) {
                let mut arriving = contents.clone();
                arriving.rename(&self.phis(to, columns[block]));
                let is_changed = match &mut at_start[to] {
                    Some(known) => known.intersect(&arriving),
                    unknown => unknown.replace(arriving).is_none(),
                };
                if is_changed {
                    pending.insert(ranks[to]);
                }
            }
        }
        Ok(())
    }

    fn follows(&self, bank: Bank) -> bool {
        let is_per_lane = self.before.registers.banks[usize::from(bank.0)].is_per_lane;
        self.lanes.is_none_or(|lanes| lanes == is_per_lane)
    }

    fn parameters(&self) -> Contents {
        let mut contents = Contents::default();
        for &inst in &self.before.blocks[Block::ENTRY] {
            if inst.opcode == pseudo::ENTRY {
                self.write_results(&mut contents, self.before, inst);
            }
        }
        contents
    }

    /// The name of each part of each phi, with that of its input.
    fn phis(&self, block: Block, column: usize) -> Vec<(names::Named, Option<names::Named>)> {
        let mut pairs = Vec::new();
        for &phi in self.before.blocks[block]
            .iter()
            .take_while(|inst| inst.opcode == pseudo::PHI)
        {
            let vreg = |index: usize| {
                self.before.operands(phi)[index]
                    .as_vreg()
                    .expect("phis are virtual")
            };
            let bank = self
                .before
                .registers
                .class(self.before.classes[vreg(0)])
                .bank;
            if self.follows(bank) && !names::is_renaming(self.before, phi) {
                let inputs = self.names.of(vreg(1 + column)).iter().copied();
                pairs.extend(self.names.of(vreg(0)).iter().flatten().copied().zip(inputs));
            }
        }
        pairs
    }

    fn step(&self, contents: &mut Contents, inst: Inst) -> Verdict {
        if operands::is_inserted_move(self.after, inst) {
            self.step_move(contents, inst);
            return Ok(());
        }
        for reg in self
            .followed(self.after, inst)
            .filter(|reg| reg.role == Role::Use)
        {
            let vreg = reg.vreg.unwrap();
            for (part, named) in (0..).zip(self.names.of(vreg)) {
                if named
                    .is_some_and(|named| !contents.holds(Place::register(reg.phys, part), named))
                {
                    return Err(format!("does not find {vreg} in its register"));
                }
            }
        }
        if self.after.info(inst).is(Properties::CALL) {
            contents.clobber(self.before.registers);
        }
        self.write_results(contents, self.after, inst);
        Ok(())
    }

    fn write_results(&self, contents: &mut Contents, function: &Function, inst: Inst) {
        for reg in self
            .followed(function, inst)
            .filter(|reg| reg.role != Role::Use)
        {
            for (part, named) in (0..).zip(self.names.of(reg.vreg.unwrap())) {
                contents.write(
                    Place::register(reg.phys, part),
                    named.iter().copied().collect(),
                    0,
                );
            }
        }
    }

    fn followed(&self, function: &Function, inst: Inst) -> impl Iterator<Item = Reg> {
        operands::virtual_registers(function, inst).filter(|reg| self.follows(reg.phys.bank))
    }

    fn step_move(&self, contents: &mut Contents, inst: Inst) {
        let operands = self.after.operands(inst);
        let reg = operands[0].reg();
        if !self.follows(reg.phys.bank) {
            return;
        }
        let class = self
            .after
            .registers
            .class(self.after.classes[reg.vreg.unwrap()]);
        let bytes = class.spill_bytes / u32::from(class.size);
        for part in 0..class.size {
            let [first, second] = [0, 1].map(|index| Place::of(operands[index], part, bytes));
            let (in_first, in_second) = (contents.read(first, bytes), contents.read(second, bytes));
            if inst.opcode != pseudo::SPILL {
                contents.write(first, in_second, bytes);
            }
            if matches!(inst.opcode, pseudo::SPILL | pseudo::SWAP) {
                contents.write(second, in_first, bytes);
            }
        }
    }
}
