//! Calls, returns and the addresses of symbols, as every CPU selects them.

use smallvec::SmallVec;

use super::{Selection, Selector};
use crate::{
    Result,
    ir::{CallId, CallSite, Callee, Opcode, Parameter, SymbolKind, Value},
    mir::{self, Operand, PhysReg, Reference, RegClass, VReg},
};

/// The callee, then the arguments in registers.
pub type CallOperands = SmallVec<[Operand; 12]>;

/// What differs between the CPUs' calls.
pub trait Convention: Selection {
    const LINKAGE: Linkage;

    /// `None` if they do not fit, which legalization has seen to.
    fn result_registers(results: &[Parameter]) -> Option<SmallVec<[PhysReg; 4]>>;

    /// Stores the arguments that go on the stack. Returns the instruction that calls.
    fn prepare_call(
        s: &mut Selector<Self>,
        call: Value,
        site: &CallSite,
    ) -> Result<(mir::Opcode, CallOperands)>;

    /// Ends the block with a jump to the callee, if the convention allows it. Says whether it did.
    fn tail_call(s: &mut Selector<Self>, call: Value, site: &CallSite) -> Result<bool>;

    /// The register to hand back for `value`.
    fn returned(s: &mut Selector<Self>, value: Value, result: &Parameter) -> Result<VReg>;
}

/// A target's rows and registers for returns and addresses.
pub struct Linkage {
    pub return_row: mir::Opcode,
    pub slot_address: mir::Opcode,
    pub near_address: mir::Opcode,
    pub far_address: mir::Opcode,
    /// With the register that it leaves the address in, and the class to keep that in.
    pub thread_address: (mir::Opcode, PhysReg, RegClass),
}

/// What one function's calls and returns tell each other.
#[derive(Default)]
pub(super) struct Calls {
    /// The call that the block's return has already turned into a jump.
    tail_call: Option<Value>,
    /// Whether a callee could see memory in the frame. Found when first asked.
    lends_frame: Option<bool>,
}

impl<T: Convention> Selector<'_, T> {
    pub fn call(&mut self, call: Value, site: CallId) -> Result<()> {
        if self.calls.tail_call == Some(call) {
            return Ok(());
        }
        let function = self.function;
        let site = &function.calls[site];
        let results = &site.signature.results;
        let (opcode, mut operands) = T::prepare_call(self, call, site)?;
        let registers = T::result_registers(results).expect("the call is legal");
        for (index, value) in function.call_results(call) {
            if self.is_needed(value) {
                let vreg = self.machine.new_vreg(T::class_of(self, value));
                self.define(value, vreg);
                operands.push(Operand::fixed(vreg, registers[index]).defined());
            }
        }
        self.emit(opcode, operands);
        Ok(())
    }

    pub fn leave(&mut self, exit: Value) -> Result<()> {
        let function = self.function;
        let (results, values) = (&function.signature.results, function.operands(exit));
        let registers = T::result_registers(results).expect("the signature is legal");
        if let Some(call) = function.call_in_tail_position(exit)
            && let Opcode::Call(site) = function.opcode(call)
            && !*(self.calls.lends_frame).get_or_insert_with(|| function.lends_frame())
            && T::tail_call(self, call, &function.calls[site])?
        {
            self.calls.tail_call = Some(call);
            return Ok(());
        }
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for ((&value, result), register) in values.iter().zip(results).zip(registers) {
            operands.push(Operand::fixed(T::returned(self, value, result)?, register));
        }
        self.emit(T::LINKAGE.return_row, operands);
        Ok(())
    }

    /// The first operand of a call.
    pub fn callee(&mut self, call: Value, site: &CallSite) -> Operand {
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
    pub fn build_address(&mut self, value: Value) -> VReg {
        if let Some(address) = self.fixed_address(value, 0) {
            return self.build_fixed_address(address);
        }
        let symbol = match self.function.opcode(value) {
            Opcode::Slot(slot) => return self.build_fixed_address(Operand::Slot(slot, 0)),
            Opcode::Symbol(symbol) => symbol,
            _ => unreachable!("only symbols and slots have addresses"),
        };
        let reference = Reference::Symbol(symbol).into();
        if self.symbols[symbol].kind != SymbolKind::ThreadLocal {
            return self.build(T::LINKAGE.far_address, [reference]);
        }
        let (row, register, class) = T::LINKAGE.thread_address;
        let address = self.machine.new_vreg(class);
        self.emit(row, [Operand::fixed(address, register), reference]);
        address
    }

    /// The same for what [`Self::fixed_address`] gives.
    pub fn build_fixed_address(&mut self, address: Operand) -> VReg {
        let row = match address {
            Operand::Slot(..) => T::LINKAGE.slot_address,
            _ => T::LINKAGE.near_address,
        };
        self.build(row, [address])
    }
}
