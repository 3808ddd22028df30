//! The machine IR as text, for people to read.

use std::fmt::{self, Display, Formatter};

use super::{Constraint, Function, Inst, Operand, Reg, Role};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for &block in &self.layout {
            writeln!(f, "{block}:")?;
            for &inst in &self.blocks[block] {
                writeln!(f, "  {}", self.display(inst))?;
            }
        }
        Ok(())
    }
}

impl Function {
    /// One instruction as text.
    pub fn display(&self, inst: Inst) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str(self.info(inst).name)?;
            for (index, &operand) in self.operands(inst).iter().enumerate() {
                f.write_str(if index == 0 { " " } else { ", " })?;
                match operand {
                    Operand::Reg(reg) => self.write_register(f, reg)?,
                    Operand::Imm(number) => write!(f, "{number}")?,
                    Operand::Block(block) => write!(f, "{block}")?,
                    Operand::Slot(slot, offset) => write!(f, "{slot}{offset:+}")?,
                    Operand::Address(reference, offset) => write!(f, "{reference:?}{offset:+}")?,
                }
            }
            Ok(())
        })
    }

    fn write_register(&self, f: &mut Formatter, reg: Reg) -> fmt::Result {
        if let Some(vreg) = reg.vreg.expand() {
            write!(f, "{vreg}")?;
            if reg.role != Role::Use {
                write!(f, ":{}", self.registers.class(self.classes[vreg]).name)?;
            }
        }
        let is_allocated = !self.frame.used.is_empty();
        if is_allocated || reg.constraint == Constraint::Fixed {
            let prefix = self.registers.banks[usize::from(reg.phys.bank.0)].prefix;
            write!(f, "@{prefix}{}", reg.phys.index)?;
        }
        Ok(())
    }
}
