//! Armv8-A and later, tuned for Neoverse N1, under the AAPCS64.
//!
//! `td/` is the instruction table. [`select`] chooses from it, [`finish`] builds the frame and
//! merges accesses once registers are known, and [`assembler`] prints or encodes the result.

mod access;
mod assembler;
mod convention;
mod fields;
mod finish;
mod immediates;
mod legality;
mod pairing;
mod processors;
mod registers;
mod select;
mod shape;
mod tuning;
mod variadic;

mod table {
    use super::{feature, registers::class};

    include!(concat!(env!("OUT_DIR"), "/aarch64.rs"));
}

use dialects::{Type, costs::Aarch64Costs, rules::Costs};
use processors::feature;

use crate::{
    Identity, Result, Target,
    ir::{self, Symbols},
    mir::{self, Inst, InstructionInfo, RegisterFile},
    subtarget::{Features, Subtarget},
};

pub struct AArch64(Subtarget);

/// What `--target` names.
pub static TARGET: AArch64 = AArch64(Subtarget::new(
    &processors::ARCHITECTURE,
    Features::union(&[feature::NEON, feature::LSE, feature::FP16]),
    processors::NEOVERSE_N1,
));

impl Target for AArch64 {
    fn identity(&self) -> &Identity {
        &Identity {
            name: "aarch64",
            summary: "Armv8.2-A with NEON and fp16, tuned for Neoverse N1",
            triple: "aarch64-unknown-linux-gnu",
            architectures: &["aarch64", "arm64"],
            cpu: "neoverse-n1",
            data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-\
                          n32:64-S128-Fn32",
            is_gpu: false,
        }
    }

    fn variadic_list_bytes(&self) -> u32 {
        32
    }

    fn variadic_alignment(&self, ty: Type) -> u32 {
        ty.bytes().max(8)
    }

    fn next_variadic(&self, b: &mut ir::Builder, list: ir::Value, ty: Type) -> ir::Value {
        variadic::next_argument(b, list, ty)
    }

    fn subtarget(&self) -> Option<&Subtarget> {
        Some(&self.0)
    }

    fn costs(&self) -> &dyn Costs {
        &Aarch64Costs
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
        Some(registers::LINK)
    }

    fn finish(&self, function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
        finish::finish(function, symbols, self)
    }
}
