//! A caller's side of the calling convention, returns, and the addresses of symbols.

use dialects::Type;
use smallvec::SmallVec;

use super::{Arguments, Constants, Cpu};
use crate::{
    Result,
    ir::{CallId, CallSite, Callee, Opcode, Parameter, Passing, Signature, SymbolKind, Value},
    mir::{Operand, PhysReg, Reference, VReg},
    select::{Selection, Selector},
};

/// A longer argument is copied by `memcpy`.
const LONGEST_INLINE_COPY: u32 = 256;

/// The callee, then the arguments in registers.
pub type CallOperands = SmallVec<[Operand; 12]>;

/// Offsets on the stack count from the stack pointer, as it is just before the call.
pub trait Calls {
    /// The most bytes that `copy_piece` moves.
    const WIDEST_PIECE: u32;

    /// The register to hand over for an argument or result, extended as the convention says.
    /// `may_reach_c` is false if the receiver is surely compiled here.
    fn passed(&mut self, value: Value, parameter: &Parameter, may_reach_c: bool) -> Result<VReg>;

    /// Passes all but the arguments that are in their own registers: usually by
    /// [`Selector::store_arguments`]. It adds any other register that the callee reads to `operands`.
    fn pass_the_rest(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
        operands: &mut CallOperands,
    ) -> Result<()>;

    /// Whether a call in tail position, with nothing on the stack, may become a jump.
    fn can_jump_to(&self, _site: &CallSite, _arguments: &Arguments) -> bool {
        true
    }

    /// Defines the results of a call, just emitted, whose `registers` are in no bank of the file.
    fn take_the_rest(&mut self, _call: Value, _site: &CallSite, _registers: &[PhysReg]) {}

    /// Passes such results of a return. It adds anything else that the caller reads to `operands`.
    fn return_the_rest(&mut self, _exit: Value, _registers: &[PhysReg], _: &mut CallOperands) {}

    /// Stores a `ty` in a slot, or at an immediate offset on the stack.
    fn store_in_frame(&mut self, ty: Type, data: VReg, place: Operand);

    /// Copies a power of two of bytes, from past an address to the stack.
    fn copy_piece(&mut self, bytes: u32, from: VReg, from_offset: u32, to_offset: u32);

    fn stack_address(&mut self, offset: u32) -> VReg;
}

impl<T: Selection> Selector<'_, T>
where
    Self: Cpu,
{
    pub(super) fn call(&mut self, call: Value, site: CallId) -> Result<()> {
        if self.tail_calls.selected == Some(call) {
            return Ok(());
        }
        let function = self.function;
        let site = &function.calls[site];
        let mut operands =
            self.pass_arguments(call, site, &(Self::LINKAGE.arguments)(&site.signature))?;
        let registers =
            (Self::LINKAGE.result_registers)(&site.signature.results).expect("the call is legal");
        for (index, value) in function.call_results(call) {
            if self.is_needed(value) && self.machine.registers.has(registers[index].bank) {
                operands.push(self.receive(value, registers[index]));
            }
        }
        let row = match site.callee {
            Callee::Indirect => Self::LINKAGE.indirect_call,
            _ => Self::LINKAGE.call,
        };
        self.emit(row, operands);
        self.take_the_rest(call, site, &registers);
        Ok(())
    }

    /// The operand that defines `value` as what arrives in `register`.
    pub(super) fn receive(&mut self, value: Value, register: PhysReg) -> Operand {
        let vreg = self.machine.new_vreg(Self::class_for(self.ty(value)));
        self.define(value, vreg);
        Operand::fixed(vreg, register).defined()
    }

    pub(super) fn leave(&mut self, exit: Value) -> Result<()> {
        let function = self.function;
        if let Some(call) = function.call_in_tail_position(exit)
            && let Opcode::Call(site) = function.opcode(call)
            && !*(self.tail_calls.lends_frame).get_or_insert_with(|| function.lends_frame())
            && self.tail_call(call, &function.calls[site])?
        {
            self.tail_calls.selected = Some(call);
            return Ok(());
        }
        let (results, values) = (&function.signature.results, function.operands(exit));
        let registers = (Self::LINKAGE.result_registers)(results).expect("the signature is legal");
        let mut operands = CallOperands::new();
        self.return_the_rest(exit, &registers, &mut operands);
        for ((&value, result), register) in values.iter().zip(results).zip(registers) {
            if self.machine.registers.has(register.bank) {
                operands.push(Operand::fixed(self.passed(value, result, true)?, register));
            }
        }
        self.emit(Self::LINKAGE.return_row, operands);
        Ok(())
    }

    /// Ends the block with a jump to the callee, if the convention allows it. Says whether it did.
    fn tail_call(&mut self, call: Value, site: &CallSite) -> Result<bool> {
        let arguments = (Self::LINKAGE.arguments)(&site.signature);
        if arguments.stack_bytes > 0 || !self.can_jump_to(site, &arguments) {
            return Ok(false);
        }
        let mut operands = self.pass_arguments(call, site, &arguments)?;
        if let Some(address) = operands[0].as_vreg() {
            operands[0] = Operand::fixed(address, Self::LINKAGE.tail_callee);
        }
        self.emit(Self::LINKAGE.tail_call, operands);
        Ok(true)
    }

    fn pass_arguments(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
    ) -> Result<CallOperands> {
        let frame = &mut self.machine.frame;
        frame.outgoing_bytes = frame.outgoing_bytes.max(arguments.stack_bytes);
        let mut operands = CallOperands::new();
        operands.push(self.callee(call, site));
        self.pass_the_rest(call, site, arguments, &mut operands)?;
        let (values, may_reach_c) = (self.function.operands(call), self.may_reach_c(site));
        for (index, place) in arguments.places.iter().enumerate() {
            if let Some(register) = place.register {
                let parameter = &site.signature.parameters[index];
                let vreg = self.passed(values[index], parameter, may_reach_c)?;
                operands.push(Operand::fixed(vreg, register));
            }
        }
        Ok(operands)
    }

    pub fn may_reach_c(&self, site: &CallSite) -> bool {
        !matches!(site.callee, Callee::Symbol(id) if self.symbols[id].is_definitive())
    }

    /// Stores each argument that has no register in its home. An extended one takes a word.
    pub fn store_arguments(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
    ) -> Result<()> {
        let (values, may_reach_c) = (self.function.operands(call), self.may_reach_c(site));
        for (index, place) in arguments.places.iter().enumerate() {
            let (value, parameter) = (values[index], &site.signature.parameters[index]);
            match parameter.passing {
                _ if place.register.is_some() => {}
                Passing::Copy { size, .. } => self.copy_to_stack(value, place.home.start, size),
                _ => {
                    let ty = match parameter.extension_to_word() {
                        Some(_) => Type::I32,
                        None => parameter.ty,
                    };
                    let data = self.passed(value, parameter, may_reach_c)?;
                    self.store_in_frame(ty, data, i64::from(place.home.start).into());
                }
            }
        }
        Ok(())
    }

    /// Copies a `byval` argument.
    pub fn copy_to_stack(&mut self, from: Value, offset: u32, size: u32) {
        let from = self.reg(from);
        if size > LONGEST_INLINE_COPY {
            let to = self.stack_address(offset);
            let size = self.build_literal(Type::I64, size.into());
            return self.call_runtime("memcpy", &[to, from, size]);
        }
        let mut done = 0;
        while done < size {
            let bytes = 1 << (size - done).min(Self::WIDEST_PIECE).ilog2();
            self.copy_piece(bytes, from, done, offset + done);
            done += bytes;
        }
    }

    /// Calls a function of the C library on a few integers, and ignores its result.
    fn call_runtime(&mut self, name: &'static str, integers: &[VReg]) {
        let signature = Signature {
            parameters: vec![Parameter::new(Type::I64); integers.len()],
            ..Signature::default()
        };
        let places = (Self::LINKAGE.arguments)(&signature).places;
        let registers = places.iter().filter_map(|place| place.register);
        let arguments = (integers.iter().zip(registers)).map(|(&a, b)| Operand::fixed(a, b));
        let callee = self.machine.data.runtime_function(name.into());
        let operands = std::iter::once(callee.into()).chain(arguments);
        self.emit(Self::LINKAGE.call, operands);
    }

    /// The first operand of a call.
    fn callee(&mut self, call: Value, site: &CallSite) -> Operand {
        match &site.callee {
            Callee::Symbol(symbol) => Reference::Symbol(*symbol).into(),
            Callee::Runtime(name) => self.machine.data.runtime_function(name.clone()).into(),
            Callee::Indirect => {
                let operands = self.function.operands(call);
                self.reg(operands[operands.len() - 1]).into()
            }
        }
    }

    /// The address of a symbol or slot, in one instruction that can be repeated instead of spilled.
    pub(super) fn build_address(&mut self, value: Value) -> Result<VReg> {
        if let Some(address) = self.fixed_address(value, 0) {
            return Ok(self.build_fixed_address(address));
        }
        let symbol = match self.function.opcode(value) {
            Opcode::Slot(slot) => return Ok(self.build_fixed_address(Operand::Slot(slot, 0))),
            Opcode::Symbol(symbol) => symbol,
            _ => unreachable!("only symbols and slots have addresses"),
        };
        let reference = Reference::Symbol(symbol).into();
        if self.symbols[symbol].kind != SymbolKind::ThreadLocal {
            return Ok(self.build(Self::LINKAGE.far_address, [reference]));
        }
        if self.target.subtarget().is_some_and(|cpu| cpu.emulates_tls) {
            return Err(self.error("thread-local variables need Android's API level 29"));
        }
        let (row, register, class) = Self::LINKAGE.thread_address;
        let address = self.machine.new_vreg(class);
        self.emit(row, [Operand::fixed(address, register), reference]);
        Ok(address)
    }

    /// The same for what [`Self::fixed_address`] gives.
    pub fn build_fixed_address(&mut self, address: Operand) -> VReg {
        let row = match address {
            Operand::Slot(..) => Self::LINKAGE.slot_address,
            _ => Self::LINKAGE.near_address,
        };
        self.build(row, [address])
    }
}
