//! AMDGPU: the chips of [`chip`].
//!
//! A wave runs one program on many lanes. What all lanes agree on lives in scalar registers, and a
//! branch that they may disagree on runs both ways, under the `exec` mask. In order:
//!
//! - [`prepare`] reshapes addresses and 64-bit arithmetic before legalization;
//! - [`expand`] writes out division, square roots and the maths library;
//! - [`control`] finds what is uniform, and after selection makes divergent control flow linear;
//! - [`select`] chooses scalar or vector instructions;
//! - [`finish`] lays out the frame, shortens and pairs instructions, and adds waits;
//! - [`code_object`] describes the kernels to the runtime, and links.

mod branches;
mod chip;
mod code_object;
mod constants;
mod control;
mod dpp;
mod encode;
mod expand;
mod finish;
mod intrinsics;
mod launch;
mod legality;
mod local_memory;
mod prepare;
mod print;
mod registers;
mod relocation;
mod select;
mod table;
#[cfg(test)]
mod tests;

use chip::Quirks;
pub use chip::{Chip, Model};
use dialects::costs::Costs;
use smallvec::SmallVec;

use crate::{
    Identity, Output, Result, Target,
    emit::{Assembler, Code, Format, Text},
    ir::{self, SymbolId, Symbols},
    mir::{self, Inst, InstructionInfo, Launch, Occupancy, OperandInfo, RegisterFile},
};
use table::op;

impl Target for Chip {
    fn identity(&self) -> &Identity {
        self.names()
    }

    fn subgroup_size(&self) -> u32 {
        self.wave_size()
    }

    fn with_one_compute_unit(&self, is_one: bool) -> Option<&'static dyn Target> {
        Some(self.model.in_mode(is_one))
    }

    fn chosen_feature(&self) -> Option<&'static str> {
        (self.has_one_compute_unit).map(|is_one| if is_one { "+cumode" } else { "-cumode" })
    }

    fn intrinsic(&self, name: &str) -> Option<std::result::Result<ir::Intrinsic, String>> {
        intrinsics::find(*self, name)
    }

    fn costs(&self) -> &dyn Costs {
        self.float_costs()
    }

    fn prepare_module(&self, module: &mut ir::Module) -> Result<()> {
        for function in &mut module.functions {
            // The addresses in LDS become constants, which may fold.
            function.attributes.is_clean = false;
            if let Some(kernel) = &mut function.attributes.kernel
                && let Some(is_one) = self.has_one_compute_unit
            {
                std::sync::Arc::make_mut(kernel).has_one_compute_unit = is_one;
            }
        }
        local_memory::assign(module, *self)
    }

    fn prepare(&self, function: &mut ir::Function) -> bool {
        prepare::prepare(function, *self)
    }

    fn expand(&self, function: &mut ir::Function) -> bool {
        expand::expand(function) | prepare::keep_words(function)
    }

    fn instructions(&self) -> &'static [InstructionInfo] {
        self.table()
    }

    fn registers(&self) -> &'static RegisterFile {
        self.register_file()
    }

    fn select(&self, function: &mut ir::Function, symbols: &Symbols) -> Result<mir::Function> {
        prepare::start_loads_first(function);
        let waves = control::analyze(function, symbols, *self)?;
        let mut machine = select::select(function, symbols, *self, &waves)?;
        control::linearize(&mut machine, &waves, *self);
        Ok(machine)
    }

    fn issue_width(&self) -> u8 {
        1
    }

    fn is_in_order(&self) -> bool {
        true
    }

    fn occupancies(&self, function: &mir::Function) -> Vec<Occupancy> {
        self.occupancies_of(function.launch.as_ref().expect("selection made it"))
    }

    fn invert_branch(&self, _function: &mut mir::Function, branch: &mut Inst) -> bool {
        branch.opcode = match branch.opcode {
            op::S_CBRANCH_SCC0 => op::S_CBRANCH_SCC1,
            op::S_CBRANCH_SCC1 => op::S_CBRANCH_SCC0,
            op::S_CBRANCH_EXECZ => op::S_CBRANCH_EXECNZ,
            op::S_CBRANCH_EXECNZ => op::S_CBRANCH_EXECZ,
            _ => return false,
        };
        true
    }

    fn finish(&self, function: &mut mir::Function, _symbols: &Symbols) -> Result<()> {
        finish::finish(function, *self)
    }
}

impl Assembler for Chip {
    fn format(&self) -> &Format {
        &self.features().format
    }

    fn print_operand(&self, text: &mut Text, inst: Inst, index: usize, _info: &OperandInfo) {
        self.print(text, inst, index);
    }

    fn encode(&self, code: &mut Code, inst: Inst) {
        self.encode_instruction(code, inst);
    }

    fn size(&self, function: &mir::Function, inst: Inst) -> u32 {
        u32::from(function.info(inst).size)
            + 4 * u32::from(encode::trailing_word(function, inst).is_some())
    }

    fn is_keyword(&self, name: &str) -> bool {
        print::is_keyword(name)
    }

    fn describe_kernels(
        &self,
        module: &mut ir::Module,
        launches: &[(SymbolId, &Launch)],
        output: Output,
    ) -> Result<Vec<u8>> {
        code_object::describe(*self, module, launches, output)
    }

    fn link(&self, object: &[u8], symbols: &Symbols) -> Result<Vec<u8>> {
        code_object::link(*self, object, symbols)
    }

    fn pad(&self, function: &mut mir::Function) -> bool {
        let may_pad = self.has_quirk(Quirks::FAULTY_BRANCH) && function.layout.len() > 1;
        if may_pad {
            branches::avoid_faulty_distance(function, *self);
        }
        may_pad
    }

    fn lengthen(&self, function: &mut mir::Function, branch: Inst) -> Option<SmallVec<[Inst; 4]>> {
        Some(branches::lengthen(function, branch, *self))
    }
}
