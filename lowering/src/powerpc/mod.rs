//! Little-endian POWER9 with VSX, under the ELFv2 ABI.
//!
//! `td/` is the instruction table. [`select`] chooses from it, [`finish`] builds the frame and picks
//! the forms that depend on registers, and [`assembler`] prints or encodes the result.
//!
//! The manual numbers bits and lanes from the left, and we number them from the right. So lane 0
//! is rightmost, a scalar float is in the *left* half of its register, and the instructions that
//! join two vectors take the one with the high lanes first.

mod assembler;
mod convention;
mod fields;
mod finish;
mod legality;
mod processors;
mod registers;
mod select;
mod shape;
mod tuning;

mod table {
    use super::registers::class;
    include!(concat!(env!("OUT_DIR"), "/powerpc.rs"));
}

use dialects::{costs::PowerPcCosts, rules::Costs};

use crate::{
    Identity, Result, Target,
    ir::{self, Symbols},
    mir::{self, Inst, InstructionInfo, RegisterFile},
    subtarget::Subtarget,
};

pub struct PowerPc(Subtarget);

/// What `--target` names.
pub static TARGET: PowerPc = PowerPc(Subtarget::new(
    &processors::ARCHITECTURE,
    processors::POWER9_FEATURES,
    processors::POWER9,
));

impl Target for PowerPc {
    fn identity(&self) -> &Identity {
        &Identity {
            name: "ppc64le",
            summary: "POWER9 with VSX, under ELFv2",
            triple: "powerpc64le-unknown-linux-gnu",
            architectures: &["powerpc64le", "ppc64le"],
            cpu: "pwr9",
            data_layout: "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
            is_gpu: false,
        }
    }

    fn subtarget(&self) -> Option<&Subtarget> {
        Some(&self.0)
    }

    fn costs(&self) -> &dyn Costs {
        &PowerPcCosts
    }

    fn instructions(&self) -> &'static [InstructionInfo] {
        table::INSTRUCTIONS
    }

    fn registers(&self) -> &'static RegisterFile {
        &registers::FILE
    }

    fn select(&self, function: &mut ir::Function, symbols: &Symbols) -> Result<mir::Function> {
        select::select(function, symbols, self)
    }

    fn invert_branch(&self, function: &mut mir::Function, branch: &mut Inst) -> bool {
        finish::invert_branch(function, branch)
    }

    fn return_address_register(&self) -> Option<mir::PhysReg> {
        Some(registers::r(0))
    }

    fn finish(&self, function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
        finish::finish(function, symbols)
    }
}
