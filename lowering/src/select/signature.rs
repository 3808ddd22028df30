//! Walks a signature, for the targets' calling conventions.

use crate::ir::{Function, Opcode, Parameter, Passing, Value};

/// What one function's calls and returns tell each other.
#[derive(Default)]
pub(crate) struct TailCalls {
    /// The call that the block's return has already turned into a jump.
    pub selected: Option<Value>,
    /// Whether a callee could see memory in the frame. Found when first asked.
    pub lends_frame: Option<bool>,
}

/// The parameters, with the parts of each array, wide integer or long vector kept together.
pub fn wholes(parameters: &[Parameter]) -> impl Iterator<Item = &[Parameter]> {
    parameters.chunk_by(|_, next| next.part.is_some_and(|part| part.index > 0))
}

impl Function {
    /// The parameters that are still there, each with its index.
    pub fn parameter_values(&self) -> impl Iterator<Item = (usize, Value)> {
        let entry = self.instructions(crate::cfg::Block::ENTRY);
        entry.map_while(|value| match self.opcode(value) {
            Opcode::Parameter(index) => Some((index as usize, value)),
            _ => None,
        })
    }

    /// Whether a callee could see memory in the frame.
    pub fn lends_frame(&self) -> bool {
        self.values().any(|value| match self.opcode(value) {
            Opcode::Slot(_) => self.use_count(value) > 0,
            // A convention may keep the copy in the frame, or where a jump's arguments go.
            Opcode::Parameter(index) => {
                let passing = self.signature.parameters[index as usize].passing;
                matches!(passing, Passing::Copy { .. }) && self.use_count(value) > 0
            }
            opcode => matches!(opcode, Opcode::Allocate(_) | Opcode::StartVariadic),
        })
    }

    /// The call, if any, that comes last before the return `exit` and gives exactly its results.
    pub fn call_in_tail_position(&self, exit: Value) -> Option<Value> {
        let mut earlier = std::iter::successors(self.previous(exit), |&value| self.previous(value));
        let call = earlier.find(|&value| !matches!(self.opcode(value), Opcode::CallResult(_)))?;
        let Opcode::Call(site) = self.opcode(call) else {
            return None;
        };
        let results = self.call_results(call).map(|(_, result)| result);
        let passes_results = self.calls[site].signature.results == self.signature.results
            && results.eq(self.operands(exit).iter().copied());
        let keeps_frame = self.attributes.is_reentered
            || self.attributes.shuns_tail_calls
            || self.calls[site].marks.keeps_caller;
        (passes_results && !keeps_frame).then_some(call)
    }
}
