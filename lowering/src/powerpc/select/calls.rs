//! A caller's side of the calling convention.
//!
//! What travels in general registers without being an integer is written to its home in the save
//! area, and loaded from there.

use dialects::{Signedness, Type};
use smallvec::SmallVec;

use super::Selector;
use crate::{
    Result,
    ir::{CallId, CallSite, Callee, Opcode, Parameter, Passing, Value},
    mir::{Operand, Reference, VReg},
    operands,
    powerpc::{
        convention::{
            Arguments, LINKAGE_BYTES, REGISTER_BYTES, RESULT_ADDRESS, doublewords_in_registers,
            general_register, result_registers, shares_toc,
        },
        registers::{SP, class_for, is_vsx, r},
        shape::Transfer,
        table::op,
    },
    select::results_in_memory,
};

/// A longer argument is copied by `memcpy`.
const LONGEST_INLINE_COPY: u32 = 256;

type Operands = SmallVec<[Operand; 12]>;

/// What moves a parameter to or from its home. An integer fills its doubleword.
pub fn home_transfer(ty: Type) -> Transfer {
    if is_vsx(ty) {
        Transfer::of(ty)
    } else {
        Transfer::U64
    }
}

impl Selector<'_> {
    pub(super) fn call(&mut self, call: Value, site: CallId) -> Result<()> {
        if self.state.tail_call == Some(call) {
            return Ok(());
        }
        let function = self.function;
        let site = &function.calls[site];
        let results = &site.signature.results;
        let mut operands = self.pass_arguments(call, site, &Arguments::new(&site.signature))?;
        let needed: SmallVec<[_; 4]> = function
            .call_results(call)
            .filter(|&(_, value)| self.is_needed(value))
            .collect();
        if let Some(registers) = result_registers(results) {
            for (index, value) in needed {
                let vreg = self.machine.new_vreg(class_for(self.ty(value)));
                self.define(value, vreg);
                operands.push(Operand::fixed(vreg, registers[index]).defined());
            }
            self.emit(op::CALL, operands);
        } else {
            let (offsets, slot) = results_in_memory(results);
            let slot = self.machine.frame.slots.push(slot);
            let address = self.build(op::SLOT_ADDRESS, [Operand::Slot(slot, 0)]);
            operands.push(Operand::fixed(address, RESULT_ADDRESS));
            self.emit(op::CALL, operands);
            for (index, value) in needed {
                let place = [SP.into(), Operand::Slot(slot, offsets[index] as i32)];
                let vreg = self.build(op::LOAD.row(Transfer::of(self.ty(value))), place);
                self.define(value, vreg);
            }
        }
        Ok(())
    }

    /// Ends the block with a jump to the callee, unless that could need this function's frame or
    /// change its TOC pointer.
    pub(super) fn tail_call(&mut self, call: Value) -> Result<bool> {
        let function = self.function;
        let Opcode::Call(site) = function.opcode(call) else {
            return Ok(false);
        };
        let site = &function.calls[site];
        let arguments = Arguments::new(&site.signature);
        let can_jump = matches!(site.callee, Callee::Symbol(id) if shares_toc(&self.symbols[id]))
            && !arguments.has_save_area
            && arguments
                .places
                .iter()
                .all(|place| place.register.is_some())
            && !*self
                .state
                .lends_frame
                .get_or_insert_with(|| function.lends_frame());
        if can_jump {
            let operands = self.pass_arguments(call, site, &arguments)?;
            self.emit(op::TAIL_CALL, operands);
        }
        Ok(can_jump)
    }

    /// Stores the arguments that go on the stack. Returns the callee, then those in registers.
    fn pass_arguments(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
    ) -> Result<Operands> {
        let values = self.function.operands(call);
        let mut operands = Operands::new();
        operands.push(match &site.callee {
            Callee::Symbol(symbol) => Reference::Symbol(*symbol).into(),
            Callee::Runtime(name) => self.machine.data.runtime_function(name.clone()).into(),
            Callee::Indirect => self.reg(values[values.len() - 1]).into(),
        });
        let may_reach_c =
            !matches!(site.callee, Callee::Symbol(id) if self.symbols[id].is_definitive());
        let is_variadic = site.signature.named_parameters.is_some();
        let passed = || {
            values
                .iter()
                .zip(&site.signature.parameters)
                .zip(&arguments.places)
        };
        // A bit for each general register that is loaded from the save area.
        let mut loaded = 0_u8;
        for (index, ((&value, parameter), place)) in passed().enumerate() {
            // A doubleword is passed whole, even if its first single has a register too.
            let next = arguments.places.get(index + 1);
            let shares_home =
                next.is_some_and(|next| next.register.is_none() && next.home.start % 8 != 0);
            let (ty, offset) = (parameter.ty, LINKAGE_BYTES + place.home.start);
            match parameter.passing {
                _ if place.register.is_some() && !(shares_home || is_variadic && is_vsx(ty)) => {
                    continue;
                }
                Passing::Copy { size, .. } => self.copy_to_stack(value, offset, size),
                _ if ty == Type::F64 && place.home.start < REGISTER_BYTES => {
                    let bits = self.apply(op::MFVSRD, [value]);
                    operands.push(Operand::fixed(bits, general_register(place.home.start)));
                    continue;
                }
                _ => {
                    let data = self.passed(value, parameter, may_reach_c)?;
                    self.store_at((home_transfer(ty), data), SP.into(), offset);
                }
            }
            doublewords_in_registers(&place.home).for_each(|offset| loaded |= 1 << (offset / 8));
        }
        if arguments.has_save_area || loaded != 0 {
            let frame = &mut self.machine.frame;
            frame.outgoing_bytes = frame.outgoing_bytes.max(arguments.end.max(REGISTER_BYTES));
        }
        for offset in (0..REGISTER_BYTES)
            .step_by(8)
            .filter(|offset| loaded >> (offset / 8) & 1 != 0)
        {
            let bits = self.load_at(Transfer::U64, SP.into(), LINKAGE_BYTES + offset);
            operands.push(Operand::fixed(bits, general_register(offset)));
        }
        for ((&value, parameter), place) in passed() {
            if let Some(register) = place.register {
                operands.push(Operand::fixed(
                    self.passed(value, parameter, may_reach_c)?,
                    register,
                ));
            }
        }
        Ok(operands)
    }

    /// The register to hand over for `value`. Code from C counts on an `int` having been extended,
    /// which front ends and runtime calls do not always say.
    pub(super) fn passed(
        &mut self,
        value: Value,
        parameter: &Parameter,
        may_reach_c: bool,
    ) -> Result<VReg> {
        let signedness = match (parameter.extension, parameter.ty) {
            (_, ty) if ty.is_float() || ty.is_vector() => None,
            (None, Type::I1) => Some(Signedness::Unsigned),
            (None, Type::I32) if may_reach_c => Some(Signedness::Signed),
            (extension, _) => extension,
        };
        match signedness {
            Some(signedness) if !self.is_extended(value, signedness) => {
                Ok(self.extended(value, signedness))
            }
            _ => self.private_reg(value),
        }
    }

    fn copy_to_stack(&mut self, from: Value, offset: u32, size: u32) {
        let from = self.reg(from);
        if size > LONGEST_INLINE_COPY {
            let to = self.build(op::MR, operands![SP]);
            let to = self.add_number(to, offset.into());
            let size = self.build(op::INTEGER, operands![i64::from(size)]);
            let memcpy = self.machine.data.runtime_function("memcpy".into());
            let arguments = (3..)
                .zip([to, from, size])
                .map(|(index, vreg)| Operand::fixed(vreg, r(index)));
            return self.emit(op::CALL, std::iter::once(memcpy.into()).chain(arguments));
        }
        let mut done = 0;
        while done < size {
            let bytes = 1 << (size - done).min(8).ilog2();
            let data = self.load_at(Transfer::general(bytes), from.into(), done);
            self.store_at((Transfer::general(bytes), data), SP.into(), offset + done);
            done += bytes;
        }
    }
}
