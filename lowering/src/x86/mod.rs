//! x86-64-v3, with AVX2, FMA, F16C and BMI2, under the System V ABI.
//!
//! `td/` is the instruction table, whose bits [`encoding`] reads. [`select`] chooses from it,
//! [`finish`] builds the frame and picks the forms that depend on registers, and [`assembler`]
//! prints or encodes the result.

mod assembler;
mod convention;
mod encoding;
mod fields;
mod finish;
mod legality;
mod processors;
mod products;
mod registers;
mod select;
mod shape;
mod tuning;
mod variadic;

mod table {
    use super::registers::class;

    include!(concat!(env!("OUT_DIR"), "/x86.rs"));
}

use dialects::{Type, costs::X86Costs, rules::Costs};

use crate::{
    Identity, Result, Target,
    ir::{self, Symbols},
    mir::{self, Inst, InstructionInfo, RegisterFile},
    subtarget::Subtarget,
};

pub struct X86(Subtarget);

/// What `--target` names.
pub static TARGET: X86 = X86(Subtarget::new(
    &processors::ARCHITECTURE,
    processors::V3,
    processors::CORE,
));

impl Target for X86 {
    fn identity(&self) -> &Identity {
        &Identity {
            name: "x86_64",
            summary: "x86-64-v3: AVX2, FMA, F16C and BMI2",
            triple: "x86_64-unknown-linux-gnu",
            architectures: &["x86_64", "amd64"],
            cpu: "x86-64-v3",
            data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-\
                          n8:16:32:64-S128",
            is_gpu: false,
        }
    }

    fn subtarget(&self) -> Option<&Subtarget> {
        Some(&self.0)
    }

    fn variadic_list_bytes(&self) -> u32 {
        variadic::LIST_BYTES
    }

    fn variadic_list_for_stack(&self, address: u64) -> Vec<u8> {
        let read = [variadic::GENERAL_SAVED_END, variadic::VECTOR_SAVED_END].map(i32::to_le_bytes);
        [read.as_flattened(), &address.to_le_bytes(), &[0; 8]].concat()
    }

    fn variadic_alignment(&self, ty: Type) -> u32 {
        ty.bytes().max(8)
    }

    fn next_variadic(&self, b: &mut ir::Builder, list: ir::Value, ty: Type) -> ir::Value {
        variadic::next_argument(b, list, ty)
    }

    fn costs(&self) -> &dyn Costs {
        &X86Costs
    }

    fn prepare(&self, function: &mut ir::Function) -> bool {
        products::prepare(function)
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
        let is_conditional = branch.opcode == table::op::JCC;
        if is_conditional {
            let condition = &mut function.operands_mut(*branch)[0];
            *condition = fields::Condition::of(*condition).inverse().into();
        }
        is_conditional
    }

    fn finish(&self, function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
        finish::finish(function, symbols)
    }
}
