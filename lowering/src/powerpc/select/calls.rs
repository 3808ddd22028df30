//! A caller's side of the calling convention.
//!
//! What travels in general registers without being an integer is written to its home in the save
//! area, and loaded from there.

use dialects::{Signedness, Type};
use smallvec::SmallVec;

use super::{Selector, State};
use crate::{
    Result,
    ir::{CallSite, Callee, Parameter, Passing, Value},
    mir::{Opcode, Operand, PhysReg, VReg},
    operands,
    powerpc::{
        convention::{
            Arguments, LINKAGE_BYTES, REGISTER_BYTES, doublewords_in_registers, general_register,
            result_registers, shares_toc,
        },
        registers::{SP, class, is_vsx, r},
        shape::Transfer,
        table::op,
    },
    select::{CallOperands, Convention, Linkage},
};

/// A longer argument is copied by `memcpy`.
const LONGEST_INLINE_COPY: u32 = 256;

/// What moves a parameter to or from its home. An integer fills its doubleword.
pub fn home_transfer(ty: Type) -> Transfer {
    if is_vsx(ty) {
        Transfer::of(ty)
    } else {
        Transfer::U64
    }
}

impl Convention for State {
    const LINKAGE: Linkage = Linkage {
        return_row: op::RETURN,
        slot_address: op::SLOT_ADDRESS,
        near_address: op::NEAR_ADDRESS,
        far_address: op::FAR_ADDRESS,
        thread_address: (op::THREAD_ADDRESS, r(3), class::GENERAL),
    };

    fn result_registers(results: &[Parameter]) -> Option<SmallVec<[PhysReg; 4]>> {
        result_registers(results)
    }

    fn prepare_call(
        s: &mut Selector,
        call: Value,
        site: &CallSite,
    ) -> Result<(Opcode, CallOperands)> {
        let operands = s.pass_arguments(call, site, &Arguments::new(&site.signature))?;
        Ok((op::CALL, operands))
    }

    /// The callee must need no save area, and keep the TOC pointer.
    fn tail_call(s: &mut Selector, call: Value, site: &CallSite) -> Result<bool> {
        let arguments = Arguments::new(&site.signature);
        let can_jump = matches!(site.callee, Callee::Symbol(id) if shares_toc(&s.symbols[id]))
            && !arguments.has_save_area
            && (arguments.places.iter()).all(|place| place.register.is_some());
        if can_jump {
            let operands = s.pass_arguments(call, site, &arguments)?;
            s.emit(op::TAIL_CALL, operands);
        }
        Ok(can_jump)
    }

    fn returned(s: &mut Selector, value: Value, result: &Parameter) -> Result<VReg> {
        s.passed(value, result, true)
    }
}

impl Selector<'_> {
    /// Stores the arguments that go on the stack. Returns the callee, then those in registers.
    fn pass_arguments(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
    ) -> Result<CallOperands> {
        let values = self.function.operands(call);
        let mut operands = CallOperands::new();
        operands.push(self.callee(call, site));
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
