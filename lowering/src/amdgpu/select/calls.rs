//! LLVM's convention for callable functions: each word in a vector register of its own, from `v0`
//! on, and then on the stack.

use dialects::{Op, Signedness, Type};
use smallvec::{SmallVec, smallvec};

use super::{
    Select,
    inputs::{PACKED_IDS, PASSED_ON},
    memory::NONE,
    sources::Source,
    words,
};
use crate::{
    Result,
    amdgpu::{
        control::Uniformity,
        registers::{RETURN_ADDRESS, SCALAR, STACK_POINTER, VECTOR, class, vgpr},
        table::op,
    },
    ir::{CallSite, Callee, Parameter, Passing, Signature, SymbolId, Value},
    mir::{Operand, PhysReg, Reference, VReg},
    operands,
};

const ARGUMENT_REGISTERS: usize = 31;
const RESULT_REGISTERS: usize = 32;

/// Where each parameter's first word is, among all their words.
fn first_words(parameters: &[Parameter]) -> Vec<usize> {
    let ends = parameters.iter().scan(0, |end, parameter| {
        *end += words(parameter.ty) as usize;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

fn stack_offset(word: usize) -> u32 {
    4 * (word - ARGUMENT_REGISTERS) as u32
}

impl Select<'_, '_> {
    fn check_signature(&self, signature: &Signature) -> Result<()> {
        if signature.named_parameters.is_some() {
            return Err(self.error("AMDGPU has no variadic functions"));
        }
        if signature
            .parameters
            .iter()
            .any(|parameter| matches!(parameter.passing, Passing::Copy { .. }))
        {
            return Err(
                self.error("`byval` is not supported on AMDGPU; pass the value or its address")
            );
        }
        if first_words(&signature.results).last() > Some(&RESULT_REGISTERS) {
            return Err(self.error("on AMDGPU, a function's results must fit in 32 registers"));
        }
        Ok(())
    }

    /// The words of the values that cross a call, in vector registers.
    fn send(&mut self, values: &[Value], parameters: &[Parameter]) -> Vec<VReg> {
        let mut sent = Vec::new();
        for (&value, parameter) in values.iter().zip(parameters) {
            let extension = parameter.extension.map(Signedness::extension);
            let words: SmallVec<[Source; 2]> = match parameter.ty {
                ty if ty.bits() == 64 => self.halves(value).into(),
                Type::I1 => smallvec![self.choose(
                    value,
                    VECTOR,
                    Source::constant(if extension == Some(Op::SExt) { -1 } else { 1 }),
                    Source::constant(0)
                )],
                Type::I8 | Type::I16 if let Some(extension) = extension => {
                    smallvec![self.extend_to_word(extension, value)]
                }
                _ => smallvec![self.source(value)],
            };
            sent.extend(words.into_iter().map(|word| self.place(word, VECTOR, 1)));
        }
        sent
    }

    /// Defines `value` from the words that came across a call.
    fn receive(&mut self, value: Value, words: &[VReg]) {
        let whole = match (self.function.ty(value), words) {
            (Type::I1, &[word]) => self.low_bit(Source::vector(word)),
            (_, &[word]) => word,
            _ => self.collect(VECTOR, &[words[0], words[1]].map(Source::vector)),
        };
        self.define(value, whole);
    }

    pub(super) fn enter_callable(
        &mut self,
        mut inputs: Vec<(VReg, PhysReg)>,
        parameters: &[(Value, usize)],
    ) -> Result<()> {
        let signature = &self.function.signature;
        self.check_signature(signature)?;
        let starts = first_words(&signature.parameters);
        let mut words = Vec::new();
        for word in parameters
            .iter()
            .flat_map(|&(_, index)| starts[index]..starts[index + 1])
        {
            words.push((word, self.machine.new_vreg(class::V32)));
        }
        let (in_registers, on_stack) =
            words.split_at(words.partition_point(|&(word, _)| word < ARGUMENT_REGISTERS));
        inputs.extend(
            in_registers
                .iter()
                .map(|&(word, vreg)| (vreg, vgpr(word as u8))),
        );
        inputs.extend(
            self.state
                .inputs
                .return_address
                .map(|vreg| (vreg, RETURN_ADDRESS)),
        );
        self.emit(
            op::ENTRY,
            inputs
                .into_iter()
                .map(|(vreg, register)| Operand::fixed(vreg, register).defined()),
        );
        for &(word, vreg) in on_stack {
            let place = self.machine.frame.incoming_at(stack_offset(word));
            self.emit(op::LOAD_B32_PRIVATE, operands![vreg, NONE, place, 0, 0]);
        }
        self.launch().incoming_bytes =
            stack_offset(starts[starts.len() - 1].max(ARGUMENT_REGISTERS));
        let mut words = words.into_iter().map(|(_, vreg)| vreg);
        for &(parameter, index) in parameters {
            let own: SmallVec<[VReg; 2]> = words
                .by_ref()
                .take(starts[index + 1] - starts[index])
                .collect();
            self.receive(parameter, &own);
        }
        Ok(())
    }

    pub(super) fn select_return(&mut self) -> Result<()> {
        let function = self.function;
        if function.attributes.kernel.is_some() {
            self.emit(op::S_ENDPGM, []);
            return Ok(());
        }
        self.check_signature(&function.signature)?;
        let sent = self.send(function.operands(self.root()), &function.signature.results);
        let address = *self
            .state
            .inputs
            .return_address
            .get_or_insert_with(|| self.machine.new_vreg(class::S64));
        let results = (0..)
            .zip(sent)
            .map(|(index, vreg)| Operand::fixed(vreg, vgpr(index)));
        self.emit(
            op::S_SETPC_B64,
            std::iter::once(Operand::fixed(address, RETURN_ADDRESS)).chain(results),
        );
        Ok(())
    }

    pub(super) fn select_call(&mut self, site: &CallSite) -> Result<()> {
        let (function, call) = (self.function, self.root());
        self.check_signature(&site.signature)?;
        let callee = self.callee_address(site)?;
        let sent = self.send(function.operands(call), &site.signature.parameters);
        let mut uses = Vec::new();
        for (word, vreg) in sent.into_iter().enumerate() {
            if word < ARGUMENT_REGISTERS {
                uses.push(Operand::fixed(vreg, vgpr(word as u8)));
                continue;
            }
            let offset = stack_offset(word);
            if offset >= 1 << 12 {
                return Err(self.error("on AMDGPU, a call's arguments must fit in 4 KiB"));
            }
            self.emit(
                op::STORE_B32_PRIVATE,
                operands![vreg, NONE, STACK_POINTER, i64::from(offset), 0],
            );
            self.machine.frame.outgoing_bytes = self.machine.frame.outgoing_bytes.max(offset + 4);
        }
        for (input, register) in PASSED_ON {
            uses.push(Operand::fixed(self.scalar_input(input)?, register));
        }
        uses.push(Operand::fixed(self.packed_ids(), PACKED_IDS));

        let starts = first_words(&site.signature.results);
        let results: Vec<VReg> = (0..starts[starts.len() - 1])
            .map(|_| self.machine.new_vreg(class::V32))
            .collect();
        let definitions = (0..)
            .zip(&results)
            .map(|(index, &vreg)| Operand::fixed(vreg, vgpr(index)).defined());
        let link = Operand::fixed(self.machine.new_vreg(class::S64), RETURN_ADDRESS);
        self.emit(
            op::S_SWAPPC_B64,
            operands![link, callee]
                .into_iter()
                .chain(definitions)
                .chain(uses),
        );
        for (index, result) in function.call_results(call) {
            self.receive(result, &results[starts[index]..starts[index + 1]]);
        }
        Ok(())
    }

    fn callee_address(&mut self, site: &CallSite) -> Result<VReg> {
        match site.callee {
            Callee::Symbol(symbol) => {
                self.launch().callees.push(Some(symbol));
                Ok(self.symbol_address(symbol))
            }
            Callee::Runtime(ref name) => Err(self.error(format!("AMDGPU has no `{name}` to call"))),
            Callee::Indirect => {
                let address = *self
                    .function
                    .operands(self.root())
                    .last()
                    .expect("it names the callee");
                if self.state.waves.uniformity(address) == Uniformity::Divergent {
                    return Err(
                        self.error("on AMDGPU, all lanes must be known to call the same function")
                    );
                }
                self.launch().callees.push(None);
                let halves = self.halves(address).map(|half| self.first_lane_of(half));
                Ok(self.collect(SCALAR, &halves))
            }
        }
    }

    pub(super) fn symbol_address(&mut self, symbol: SymbolId) -> VReg {
        let reference = Reference::Symbol(symbol);
        if self.symbols[symbol].is_near() {
            return self.build(op::S_ADDRESS, operands![reference]);
        }
        let entry = self.build(op::S_GOT_ENTRY, operands![reference]);
        self.build(op::S_LOAD_B64, operands![entry, 0])
    }
}
