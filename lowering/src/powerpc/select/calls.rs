//! A caller's side of the calling convention.
//!
//! What travels in general registers without being an integer is written to its home in the save
//! area, and loaded from there.

use dialects::{Signedness, Type};

use super::Selector;
use crate::{
    Result,
    cpu::{Arguments, CallOperands, Calls},
    ir::{CallSite, Callee, Parameter, Passing, Value},
    mir::{Operand, VReg},
    operands,
    powerpc::{
        convention::{
            LINKAGE_BYTES, REGISTER_BYTES, doublewords_in_registers, general_register,
            save_area_bytes, shares_toc,
        },
        registers::{SP, is_vsx},
        shape::Transfer,
        table::op,
    },
};

/// What moves a parameter to or from its home. An integer fills its doubleword.
pub fn home_transfer(ty: Type) -> Transfer {
    if is_vsx(ty) {
        Transfer::of(ty)
    } else {
        Transfer::U64
    }
}

impl Calls for Selector<'_> {
    const WIDEST_PIECE: u32 = 8;

    /// Code from C counts on an `int` having been extended,
    /// which front ends and runtime calls do not always say.
    fn passed(&mut self, value: Value, parameter: &Parameter, may_reach_c: bool) -> Result<VReg> {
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

    fn pass_the_rest(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
        operands: &mut CallOperands,
    ) -> Result<()> {
        let (values, may_reach_c) = (self.function.operands(call), self.may_reach_c(site));
        let is_variadic = site.signature.named_parameters.is_some();
        let passed = values
            .iter()
            .zip(&site.signature.parameters)
            .zip(&arguments.places);
        // A bit for each general register that is loaded from the save area.
        let mut loaded = 0_u8;
        for (index, ((&value, parameter), place)) in passed.enumerate() {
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
                    self.store_in_frame(ty, data, i64::from(offset).into());
                }
            }
            doublewords_in_registers(&place.home).for_each(|offset| loaded |= 1 << (offset / 8));
        }
        if loaded != 0 {
            let frame = &mut self.machine.frame;
            frame.outgoing_bytes = frame
                .outgoing_bytes
                .max(save_area_bytes(arguments.last_home_end()));
        }
        for offset in (0..REGISTER_BYTES)
            .step_by(8)
            .filter(|offset| loaded >> (offset / 8) & 1 != 0)
        {
            let bits = self.load_at(Transfer::U64, SP.into(), LINKAGE_BYTES + offset);
            operands.push(Operand::fixed(bits, general_register(offset)));
        }
        Ok(())
    }

    /// The callee must keep the TOC pointer, and want nothing at home.
    fn can_jump_to(&self, site: &CallSite, arguments: &Arguments) -> bool {
        matches!(site.callee, Callee::Symbol(id) if shares_toc(&self.symbols[id]))
            && (arguments.places.iter()).all(|place| place.register.is_some())
    }

    fn store_in_frame(&mut self, ty: Type, data: VReg, place: Operand) {
        match place.as_imm() {
            Some(offset) => self.store_at((home_transfer(ty), data), SP.into(), offset as u32),
            None => self.emit(op::STORE.row(home_transfer(ty)), operands![data, SP, place]),
        }
    }

    fn copy_piece(&mut self, bytes: u32, from: VReg, from_offset: u32, to_offset: u32) {
        let data = self.load_at(Transfer::general(bytes), from.into(), from_offset);
        self.store_at((Transfer::general(bytes), data), SP.into(), to_offset);
    }

    fn stack_address(&mut self, offset: u32) -> VReg {
        let bottom = self.build(op::MR, operands![SP]);
        self.add_number(bottom, offset.into())
    }
}
