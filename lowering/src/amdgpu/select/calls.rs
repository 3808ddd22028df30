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
    ir::{CallSite, Callee, GpuOp, Parameter, Passing, Signature, SymbolId, Value},
    mir::{Operand, PhysReg, Reference, VReg},
    operands,
};

const ARGUMENT_REGISTERS: u8 = 31;
/// An offset reaches these, and the registers that the callee saves above them.
const MOST_STACK_BYTES: u32 = 3 << 10;
const RESULT_REGISTERS: usize = 32;

/// Where each parameter's first word is, among all their words.
fn first_words(parameters: &[Parameter]) -> Vec<usize> {
    let ends = parameters.iter().scan(0, |end, parameter| {
        *end += words(parameter.ty) as usize;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

/// Where one word of a parameter crosses a call, or where a copied one starts.
#[derive(Clone, Copy)]
enum Home {
    Register(PhysReg),
    Stack(u32),
}

/// The home of each word, and the bytes that they take on the stack.
fn homes(parameters: &[Parameter]) -> (Vec<Home>, u32) {
    let (mut homes, mut registers, mut end) = (Vec::new(), 0..ARGUMENT_REGISTERS, 0_u32);
    for parameter in parameters {
        let (copied, align_log2) = match parameter.passing {
            Passing::Copy { size, align_log2 } => (
                Some(size.min(MOST_STACK_BYTES + 1)),
                align_log2.clamp(2, 12),
            ),
            _ => (None, 2),
        };
        for _ in 0..words(parameter.ty) {
            let register = copied.is_none().then(|| registers.next()).flatten();
            homes.push(
                register
                    .map(|index| Home::Register(vgpr(index)))
                    .unwrap_or_else(|| {
                        let start = end.next_multiple_of(1 << align_log2);
                        end = start + copied.unwrap_or(4).next_multiple_of(4);
                        Home::Stack(start)
                    }),
            );
        }
    }
    (homes, end)
}

impl Select<'_, '_> {
    fn check_signature(&self, signature: &Signature) -> Result<()> {
        if signature.named_parameters.is_some() {
            return Err(self.error("AMDGPU has no variadic functions"));
        }
        let is_far_copy = |parameter: &Parameter| {
            matches!(parameter.passing, Passing::Copy { .. }) && parameter.ty != Type::I32
        };
        if signature.parameters.iter().any(is_far_copy) {
            return Err(self.error("on AMDGPU, a `byval` pointer must be in address space 5"));
        }
        if homes(&signature.parameters).1 > MOST_STACK_BYTES {
            return Err(self.error("on AMDGPU, a function's parameters must fit in 3 KiB"));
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
        let (homes, stack_bytes) = homes(&signature.parameters);
        let (mut words, mut on_stack) = (Vec::new(), Vec::new());
        for &(_, index) in parameters {
            for &home in &homes[starts[index]..starts[index + 1]] {
                let vreg = self.machine.new_vreg(class::V32);
                words.push(vreg);
                match home {
                    Home::Register(register) => inputs.push((vreg, register)),
                    Home::Stack(offset) => {
                        on_stack.push((vreg, offset, signature.parameters[index].passing))
                    }
                }
            }
        }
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
        for (vreg, offset, passing) in on_stack {
            let place = self.machine.frame.incoming_at(offset);
            match passing {
                Passing::Copy { .. } => self.emit(op::V_SLOT_ADDRESS, operands![vreg, place]),
                _ => self.emit(op::LOAD_B32_PRIVATE, operands![vreg, NONE, place, 0, 0]),
            }
        }
        self.launch().incoming_bytes = stack_bytes;
        let mut words = words.into_iter();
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
        let mut uses = self.pass(sent, &site.signature.parameters);
        for (input, register) in PASSED_ON {
            // On GFX12, every function can read the workgroup's ID.
            if !(self.state.chip.is_gfx12() && matches!(input, GpuOp::WorkgroupId(_))) {
                uses.push(Operand::fixed(self.scalar_input(input)?, register));
            }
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

    /// Stores the arguments that go on the stack, and returns the operands for the others.
    fn pass(&mut self, sent: Vec<VReg>, parameters: &[Parameter]) -> Vec<Operand> {
        let (homes, stack_bytes) = homes(parameters);
        self.machine.frame.outgoing_bytes = self.machine.frame.outgoing_bytes.max(stack_bytes);
        let passings = (parameters.iter())
            .flat_map(|each| std::iter::repeat_n(each.passing, words(each.ty) as usize));
        let mut uses = Vec::new();
        for ((vreg, home), passing) in sent.into_iter().zip(homes).zip(passings) {
            match (home, passing) {
                (Home::Register(register), _) => uses.push(Operand::fixed(vreg, register)),
                (Home::Stack(start), Passing::Copy { size, align_log2 }) => {
                    let in_words = if align_log2 >= 2 { size & !3 } else { 0 };
                    let words = (0..in_words)
                        .step_by(4)
                        .map(|at| (at, op::LOAD_B32_PRIVATE, op::STORE_B32_PRIVATE));
                    let bytes =
                        (in_words..size).map(|at| (at, op::LOAD_U8_PRIVATE, op::STORE_B8_PRIVATE));
                    for (at, load, store) in words.chain(bytes) {
                        let piece = self.build(load, operands![vreg, NONE, i64::from(at), 0]);
                        self.emit(
                            store,
                            operands![piece, NONE, STACK_POINTER, i64::from(start + at), 0],
                        );
                    }
                }
                (Home::Stack(offset), _) => self.emit(
                    op::STORE_B32_PRIVATE,
                    operands![vreg, NONE, STACK_POINTER, i64::from(offset), 0],
                ),
            }
        }
        uses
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
        self.build(op::S_LOAD_B64, operands![entry, 0, 0])
    }
}
