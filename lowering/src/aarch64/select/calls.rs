//! A caller's side of the calling convention.

use dialects::{Signedness, Type};
use smallvec::SmallVec;

use super::Selector;
use crate::{
    Result,
    aarch64::{
        convention::{Arguments, Place, result_registers},
        registers::{RESULT_ADDRESS, SP, class_for, x},
        shape::{Shape, Transfer},
        table::op,
    },
    ir::{CallId, CallSite, Callee, Opcode, Parameter, Passing, Value},
    mir::{Operand, Reference, VReg},
    operands,
    select::results_in_memory,
};

/// A longer argument is copied by `memcpy`.
const LONGEST_INLINE_COPY: u32 = 256;

type Operands = SmallVec<[Operand; 12]>;

impl Selector<'_> {
    pub(super) fn call(&mut self, call: Value, site: CallId) -> Result<()> {
        if self.state.tail_call == Some(call) {
            return Ok(());
        }
        let function = self.function;
        let site = &function.calls[site];
        let results = &site.signature.results;
        let mut operands =
            self.pass_arguments(call, site, &Arguments::new(&site.signature.parameters))?;
        let opcode = if site.callee == Callee::Indirect {
            op::BLR
        } else {
            op::BL
        };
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
            self.emit(opcode, operands);
        } else {
            let (offsets, slot) = results_in_memory(results);
            let slot = self.machine.frame.slots.push(slot);
            let address = self.build(op::SLOT_ADDRESS, [Operand::Slot(slot, 0)]);
            operands.push(Operand::fixed(address, RESULT_ADDRESS));
            self.emit(opcode, operands);
            for (index, value) in needed {
                let place = [SP.into(), Operand::Slot(slot, offsets[index] as i32)];
                let vreg = self.build(op::LDR.row(Transfer::of(self.ty(value))), place);
                self.define(value, vreg);
            }
        }
        Ok(())
    }

    /// Ends the block with a jump to the callee, unless that could need this function's frame.
    pub(super) fn tail_call(&mut self, call: Value) -> Result<bool> {
        let function = self.function;
        let Opcode::Call(site) = function.opcode(call) else {
            return Ok(false);
        };
        let site = &function.calls[site];
        let arguments = Arguments::new(&site.signature.parameters);
        let lends_frame = *self
            .state
            .lends_frame
            .get_or_insert_with(|| function.lends_frame());
        if lends_frame || arguments.stack_bytes > 0 {
            return Ok(false);
        }
        let mut operands = self.pass_arguments(call, site, &arguments)?;
        if let Some(address) = operands[0].as_vreg() {
            // The epilogue restores no such register.
            operands[0] = Operand::fixed(address, x(17));
        }
        self.emit(op::TAIL_CALL, operands);
        Ok(true)
    }

    /// Stores the arguments that go on the stack. Returns the callee, then those in registers.
    fn pass_arguments(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
    ) -> Result<Operands> {
        let values = self.function.operands(call);
        let frame = &mut self.machine.frame;
        frame.outgoing_bytes = frame.outgoing_bytes.max(arguments.stack_bytes);
        let mut operands = Operands::new();
        operands.push(match &site.callee {
            Callee::Symbol(symbol) => Reference::Symbol(*symbol).into(),
            Callee::Runtime(name) => self.machine.data.runtime_function(name.clone()).into(),
            Callee::Indirect => self.reg(values[values.len() - 1]).into(),
        });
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
