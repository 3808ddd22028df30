//! Checks that allocation kept the instructions, and met each operand's constraints.

use cranelift_entity::EntityRef;

use super::{
    Verdict,
    names::{Names, is_renaming},
};
use crate::mir::{Constraint, Function, Inst, Operand, PhysReg, Properties, Reg, Role, pseudo};

pub fn virtual_registers(function: &Function, inst: Inst) -> impl Iterator<Item = Reg> {
    let registers = function
        .operands(inst)
        .iter()
        .filter_map(|operand| operand.as_reg());
    registers.filter(|reg| reg.vreg.is_some())
}

pub fn is_inserted_move(function: &Function, inst: Inst) -> bool {
    let bank = |index: usize| function.operands(inst)[index].reg().phys.bank;
    match inst.opcode {
        pseudo::SWAP | pseudo::SPILL | pseudo::RELOAD => true,
        pseudo::MOVE => bank(0) == bank(1),
        _ => false,
    }
}

pub fn check_instructions(before: &Function, after: &Function, names: &Names) -> Verdict {
    let is_repeatable = |inst: Inst| {
        let info = before.info(inst);
        info.is(Properties::REMATERIALIZABLE) && info.status_writes == 0
    };
    let vanishes = |inst: Inst| {
        matches!(inst.opcode, pseudo::ENTRY | pseudo::PHI)
            || is_renaming(before, inst)
            || is_repeatable(inst)
    };
    for &block in &before.layout {
        let mut expected = before.blocks[block].iter().filter(|&&inst| !vanishes(inst));
        let mut has_ended = false;
        for &inst in &after.blocks[block] {
            let is_terminator = after.info(inst).is(Properties::TERMINATOR);
            let verdict = if has_ended && !is_terminator {
                Err("follows a terminator".into())
            } else if is_inserted_move(after, inst) {
                check_move(before, after, inst)
            } else {
                let original = if is_repeatable(inst) && inst.opcode != pseudo::UNDEFINED {
                    after.operands(inst)[0]
                        .as_vreg()
                        .and_then(|vreg| names.definition(vreg))
                } else {
                    expected.next().copied()
                };
                original.map_or(Err("was not there before".into()), |original| {
                    check_instruction(before, original, after, inst)
                })
            };
            verdict.map_err(|fault| format!("{block}: `{}` {fault}", after.display(inst)))?;
            has_ended |= is_terminator;
        }
        if let Some(&lost) = expected.next() {
            return Err(format!("{block}: `{}` is lost", before.display(lost)));
        }
    }
    Ok(())
}

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.into()) }
}

/// The single registers that an operand takes.
fn extent(function: &Function, reg: Reg) -> impl Iterator<Item = PhysReg> + Clone {
    let size = function
        .registers
        .class(function.classes[reg.vreg.unwrap()])
        .size;
    (reg.phys.index..=u8::MAX)
        .take(size.into())
        .map(move |index| PhysReg { index, ..reg.phys })
}

fn check_recorded(after: &Function, reg: Reg) -> Verdict {
    let is_recorded =
        |part: PhysReg| after.frame.used[usize::from(part.bank.0)].contains(part.index);
    require(
        extent(after, reg).all(is_recorded),
        "has a register that is not recorded as used",
    )
}

fn check_move(before: &Function, after: &Function, inst: Inst) -> Verdict {
    let operands = after.operands(inst);
    let class = after
        .registers
        .class(after.classes[operands[0].reg().vreg.unwrap()]);
    for reg in virtual_registers(after, inst) {
        require(reg.phys.bank == class.bank, "is in the wrong bank")?;
        check_recorded(after, reg)?;
    }
    match operands[1] {
        Operand::Slot(slot, offset) => {
            require(
                slot.index() >= before.frame.slots.len(),
                "uses one of the program's slots",
            )?;
            let end = offset as u64 + u64::from(class.spill_bytes);
            require(end <= after.frame.slots[slot].size, "overruns its slot")
        }
        _ => require(class.size == 1, "moves a tuple"),
    }
}

fn check_instruction(before: &Function, original: Inst, after: &Function, inst: Inst) -> Verdict {
    let opcode = if original.opcode == pseudo::COPY {
        pseudo::MOVE
    } else {
        original.opcode
    };
    let (old, new) = (before.operands(original), after.operands(inst));
    require(
        opcode == inst.opcode && old.len() == new.len(),
        "is not the instruction that was here",
    )?;
    let info = after.info(inst);
    for (index, (&old, &operand)) in old.iter().zip(new).enumerate() {
        let Some(vreg) = old.as_vreg() else {
            require(old == operand, "has a changed operand")?;
            continue;
        };
        require(operand.as_vreg() == Some(vreg), "has a changed operand")?;
        let (old, reg) = (old.reg(), operand.reg());
        require(old.role == reg.role, "has a changed operand")?;
        check_recorded(after, reg)?;
        let class = before.registers.class(before.classes[vreg]);
        let is_tied_use =
            |other: Reg| matches!(other.constraint, Constraint::Tied(_)) && other.phys == reg.phys;
        let may_be_in_memory = match reg.role {
            Role::Use => info.operands.get(index).is_some_and(|info| info.may_fold),
            _ => (info.properties).contains(Properties::REMATERIALIZABLE | Properties::LOADS),
        };
        match old.constraint {
            _ if reg.phys.index == PhysReg::IN_MEMORY && may_be_in_memory => {}
            Constraint::Fixed => require(reg.phys == old.phys, "misses a fixed register")?,
            Constraint::Tied(index) if new[usize::from(index)].reg().phys != reg.phys => {
                return Err("breaks a tie".into());
            }
            Constraint::Tied(index)
                if new[usize::from(index)].reg().constraint == Constraint::Fixed => {}
            // The result's class decides for both.
            _ if reg.role == Role::Use && virtual_registers(after, inst).any(is_tied_use) => {}
            _ => {
                require(
                    reg.phys.bank == class.bank && class.allowed.contains(reg.phys.index),
                    "has a register outside its class",
                )?;
                require(
                    !extent(after, reg).any(|part| before.frame.reserved.contains(&part)),
                    "has a reserved register",
                )?;
            }
        }
    }
    let registers = || virtual_registers(after, inst).enumerate();
    for (index, result) in registers().filter(|(_, reg)| reg.role != Role::Use) {
        let mut rivals = registers().filter(|&(other, reg)| {
            other != index && (reg.role != Role::Use || result.role == Role::EarlyDef)
        });
        let overlaps =
            |reg| extent(after, reg).any(|part| extent(after, result).any(|own| own == part));
        require(
            !rivals.any(|(_, reg)| overlaps(reg)),
            "writes a register that another operand has",
        )?;
    }
    Ok(())
}
