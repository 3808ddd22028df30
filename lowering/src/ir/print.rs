//! The SSA as text, for people to read.

use std::fmt::{self, Display, Formatter};

use dialects::{Constant, Type};

use super::{Callee, Function, Opcode, Value};
use crate::cfg::Order;

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (slot, data) in &self.slots {
            writeln!(f, "{slot}: {} bytes", data.size)?;
        }
        for &block in Order::new(self.cfg()).blocks() {
            writeln!(f, "{block}: ; from {:?}", self.cfg().predecessors(block))?;
            for value in self.instructions(block) {
                write!(f, "  {}", self.display(value))?;
                match self.cfg().successors(block) {
                    to @ [_, ..] if self.next(value).is_none() => writeln!(f, " to {to:?}")?,
                    _ => writeln!(f)?,
                }
            }
        }
        Ok(())
    }
}

impl Function {
    /// One instruction as text.
    pub fn display(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            if self.ty(value) != Type::VOID {
                write!(f, "{value}: {} = ", self.ty(value))?;
            }
            self.write_opcode(f, self.opcode(value))?;
            for (name, _) in self.flags(value).iter_names() {
                write!(f, " {}", name.to_lowercase())?;
            }
            for (index, &operand) in self.operands(value).iter().enumerate() {
                f.write_str(if index == 0 { " " } else { ", " })?;
                self.write_operand(f, operand)?;
            }
            Ok(())
        })
    }

    fn write_opcode(&self, f: &mut Formatter, opcode: Opcode) -> fmt::Result {
        match opcode {
            Opcode::Pure(op) => write!(f, "{op:?}"),
            Opcode::Load(access) if access.is_plain() => f.write_str("Load"),
            Opcode::Store(access) if access.is_plain() => f.write_str("Store"),
            Opcode::Switch(id) => write!(f, "Switch{:?}", self.switches[id].cases),
            Opcode::Call(id) => match &self.calls[id].callee {
                Callee::Symbol(symbol) => write!(f, "Call({symbol})"),
                Callee::Runtime(name) => write!(f, "Call({name})"),
                Callee::Indirect => f.write_str("Call"),
            },
            other => write!(f, "{other:?}"),
        }
    }

    fn write_operand(&self, f: &mut Formatter, operand: Value) -> fmt::Result {
        let ty = self.ty(operand);
        match (self.opcode(operand), self.as_constant(operand)) {
            (_, Some(&Constant::Splat(bits))) if ty.is_float() => write!(f, "{bits:#x}"),
            (_, Some(&Constant::Splat(bits))) => write!(f, "{}", ty.signed(bits)),
            (_, Some(Constant::Lanes(lanes))) => write!(f, "{lanes:x?}"),
            (Opcode::Undefined, _) => f.write_str("undefined"),
            (Opcode::Symbol(symbol), _) => write!(f, "{symbol}"),
            (Opcode::Slot(slot), _) => write!(f, "{slot}"),
            _ => write!(f, "{operand}"),
        }
    }
}
