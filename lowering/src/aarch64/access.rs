//! A load or store at a constant offset, and the registers that instructions touch.

use strum::VariantArray;

use crate::{
    aarch64::{
        immediates::{is_pair_offset, is_scaled_offset, is_unscaled_offset},
        shape::Transfer,
        table::op,
    },
    mir::{self, Inst, Opcode, Operand, PhysReg, Properties, Reg, Role},
};

/// Whether registers are told apart by their virtual or by their physical numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Selected,
    Allocated,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub is_load: bool,
    pub transfer: Transfer,
    pub data: Operand,
    /// The register for the higher address, if this moves a pair.
    pub second: Option<Operand>,
    pub base: Operand,
    pub offset: i64,
}

impl Access {
    pub fn of(function: &mir::Function, inst: Inst, stage: Stage) -> Option<Self> {
        let info = function.info(inst);
        if !info.is(Properties::LOADS | Properties::STORES) {
            return None;
        }
        let is_load = info.is(Properties::LOADS);
        let [scaled, unscaled, pair] = if is_load {
            [op::LDR, op::LDR_UNSCALED, op::LDP]
        } else {
            [op::STR, op::STR_UNSCALED, op::STP]
        };
        let (member, data, second, base, offset) = match *function.operands(inst) {
            [data, base, Operand::Imm(offset)] => (
                scaled
                    .position(inst.opcode)
                    .or_else(|| unscaled.position(inst.opcode))?,
                data,
                None,
                base,
                offset,
            ),
            [data, second, base, Operand::Imm(offset)] => (
                pair.position(inst.opcode)?,
                data,
                Some(second),
                base,
                offset,
            ),
            _ => return None,
        };
        let name = |operand: Operand| match operand.as_vreg() {
            Some(vreg) if stage == Stage::Selected => Operand::from(vreg),
            _ => operand.reg().phys.into(),
        };
        Some(Self {
            is_load,
            transfer: Transfer::VARIANTS[member],
            data: name(data),
            second: second.map(name),
            base: name(base),
            offset,
        })
    }

    pub fn bytes(&self) -> i64 {
        self.transfer.bytes() << u32::from(self.second.is_some())
    }

    /// The row that makes this access, if its offset fits one.
    pub fn opcode(&self) -> Option<Opcode> {
        match self.second {
            None => single(self.is_load, self.transfer, self.offset),
            Some(_) if !is_pair_offset(self.offset, self.transfer) => None,
            Some(_) => if self.is_load { op::LDP } else { op::STP }.member(self.transfer),
        }
    }

    /// Makes it as `opcode`, in place of `old`.
    pub fn build(&self, function: &mut mir::Function, opcode: Opcode, old: Inst) -> Inst {
        let registers = [self.data]
            .into_iter()
            .chain(self.second)
            .chain([self.base]);
        let mut inst = function.make(opcode, registers.chain([self.offset.into()]), old.loc);
        inst.location = old.location;
        inst
    }
}

/// The row that moves one register at `offset`, if that fits one.
pub fn single(is_load: bool, transfer: Transfer, offset: i64) -> Option<Opcode> {
    let [scaled, unscaled] = if is_load {
        [op::LDR, op::LDR_UNSCALED]
    } else {
        [op::STR, op::STR_UNSCALED]
    };
    if is_scaled_offset(offset, transfer) {
        scaled.member(transfer)
    } else {
        unscaled
            .member(transfer)
            .filter(|_| is_unscaled_offset(offset))
    }
}

/// A set of registers of both banks.
#[derive(Clone, Copy, Default)]
pub struct Registers(u128);

impl Registers {
    fn bit(register: PhysReg) -> u128 {
        1 << (64 * register.bank.0 + register.index)
    }

    pub fn contains(self, register: Operand) -> bool {
        self.0 & Self::bit(register.reg().phys) != 0
    }
}

/// The registers that some instructions name, and those that they write.
#[derive(Default)]
pub struct Touched {
    pub named: Registers,
    pub written: Registers,
}

impl Touched {
    pub fn add(&mut self, function: &mir::Function, inst: Inst) {
        for register in function
            .operands(inst)
            .iter()
            .filter_map(|operand| operand.as_reg())
        {
            let bits = Registers::bit(register.phys) * ((1 << list_length(function, register)) - 1);
            self.named.0 |= bits;
            if register.role != Role::Use {
                self.written.0 |= bits;
            }
        }
    }
}

/// How many registers in a row an operand stands for.
pub fn list_length(function: &mir::Function, register: Reg) -> u8 {
    let class = register.vreg.expand().map(|vreg| function.classes[vreg]);
    class.map_or(1, |class| function.registers.class(class).size)
}

/// Whether nothing may move across `inst`, or it uses registers that it does not name.
pub fn is_boundary(function: &mir::Function, inst: Inst) -> bool {
    function
        .info(inst)
        .is(Properties::BARRIER | Properties::CALL | Properties::TERMINATOR)
        || matches!(inst.opcode, op::TLS_PAGE | op::TLS_LOAD | op::TLS_ADD)
}
