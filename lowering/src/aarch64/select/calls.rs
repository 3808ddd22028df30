//! A caller's side of the calling convention.

use dialects::{Signedness, Type};
use smallvec::SmallVec;

use super::{Selector, State};
use crate::{
    Result,
    aarch64::{
        convention::{Arguments, Place, result_registers},
        registers::{SP, class, x},
        shape::{Shape, Transfer},
        table::op,
    },
    ir::{CallSite, Callee, Parameter, Passing, Value},
    mir::{Opcode, Operand, PhysReg, VReg},
    operands,
    select::{CallOperands, Convention, Linkage},
};

/// A longer argument is copied by `memcpy`.
const LONGEST_INLINE_COPY: u32 = 256;

impl Convention for State {
    const LINKAGE: Linkage = Linkage {
        return_row: op::RETURN,
        slot_address: op::SLOT_ADDRESS,
        near_address: op::NEAR_ADDRESS,
        far_address: op::FAR_ADDRESS,
        thread_address: (op::THREAD_ADDRESS, x(0), class::GENERAL),
    };

    fn result_registers(results: &[Parameter]) -> Option<SmallVec<[PhysReg; 4]>> {
        result_registers(results)
    }

    fn prepare_call(
        s: &mut Selector,
        call: Value,
        site: &CallSite,
    ) -> Result<(Opcode, CallOperands)> {
        let operands = s.pass_arguments(call, site, &Arguments::new(&site.signature.parameters))?;
        let is_indirect = site.callee == Callee::Indirect;
        Ok((if is_indirect { op::BLR } else { op::BL }, operands))
    }

    fn tail_call(s: &mut Selector, call: Value, site: &CallSite) -> Result<bool> {
        let arguments = Arguments::new(&site.signature.parameters);
        if arguments.stack_bytes > 0 {
            return Ok(false);
        }
        let mut operands = s.pass_arguments(call, site, &arguments)?;
        if let Some(address) = operands[0].as_vreg() {
            // The epilogue restores no such register.
            operands[0] = Operand::fixed(address, x(17));
        }
        s.emit(op::TAIL_CALL, operands);
        Ok(true)
    }

    fn returned(s: &mut Selector, value: Value, result: &Parameter) -> Result<VReg> {
        s.passed(value, result)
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
        let frame = &mut self.machine.frame;
        frame.outgoing_bytes = frame.outgoing_bytes.max(arguments.stack_bytes);
        let mut operands = CallOperands::new();
        operands.push(self.callee(call, site));
        let passed = || {
            values
                .iter()
                .zip(&site.signature.parameters)
                .zip(&arguments.places)
        };
        for ((&value, parameter), &place) in passed() {
            match (place, parameter.passing) {
                (Place::Register(_), _) => {}
                (Place::Stack(offset), Passing::Copy { size, .. }) => {
                    self.copy_to_stack(value, offset, size)
                }
                (Place::Stack(offset), _) => {
                    let ty = if is_extended(parameter) {
                        Type::I32
                    } else {
                        parameter.ty
                    };
                    let data = self.passed(value, parameter)?;
                    self.store_at(Transfer::of(ty), data.into(), SP.into(), offset);
                }
            }
        }
        for ((&value, parameter), &place) in passed() {
            if let Place::Register(register) = place {
                operands.push(Operand::fixed(self.passed(value, parameter)?, register));
            }
        }
        Ok(operands)
    }

    /// The register to hand over for `value`.
    pub(super) fn passed(&mut self, value: Value, parameter: &Parameter) -> Result<VReg> {
        match parameter.extension.filter(|_| is_extended(parameter)) {
            Some(signedness) => Ok(self.extended(value, signedness, Shape::W)),
            // The convention gives a `bool` eight bits.
            None if parameter.ty == Type::I1 => {
                Ok(self.extended(value, Signedness::Unsigned, Shape::W))
            }
            None => self.private_reg(value),
        }
    }

    fn copy_to_stack(&mut self, from: Value, offset: u32, size: u32) {
        let from = self.reg(from);
        if size > LONGEST_INLINE_COPY {
            let distance = self.build(op::INTEGER, operands![i64::from(offset)]);
            let to = self.build(op::GET_SP, []);
            let to = self.apply(op::ADD, Shape::X, operands![to, distance]);
            let size = self.build(op::INTEGER, operands![i64::from(size)]);
            let memcpy = self.machine.data.runtime_function("memcpy".into());
            let arguments = (0..)
                .zip([to, from, size])
                .map(|(index, vreg)| Operand::fixed(vreg, x(index)));
            return self.emit(op::BL, std::iter::once(memcpy.into()).chain(arguments));
        }
        let mut done = 0;
        while done < size {
            let bytes = 1 << (size - done).min(16).ilog2();
            let data = self.load_at(Transfer::simd(bytes), from.into(), done);
            self.store_at(Transfer::simd(bytes), data.into(), SP.into(), offset + done);
            done += bytes;
        }
    }
}

fn is_extended(parameter: &Parameter) -> bool {
    parameter.extension.is_some() && matches!(parameter.ty, Type::I1 | Type::I8 | Type::I16)
}
