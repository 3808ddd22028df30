//! Induction variables: phis that add to themselves.

use dialects::Op;

use crate::ir::{Function, Value};

/// A phi that starts at one value, and adds another each time round its loop. The step may itself
/// change, unless [`LoopShape::induction`](super::LoopShape::induction) found it.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    /// `Add` or `PtrAdd`.
    pub op: Op,
    pub start: Value,
    pub step: Value,
    pub next: Value,
    /// The index of `next` among the phi's operands.
    pub back_edge: usize,
}

impl Induction {
    #[inline]
    pub fn of(function: &Function, phi: Value) -> Option<Self> {
        function.is_phi(phi).then_some(())?;
        let operands: [Value; 2] = function.operands(phi).try_into().ok()?;
        (0..2).find_map(|back_edge| {
            let (start, next) = (operands[1 - back_edge], operands[back_edge]);
            let op = (function.op(next)).filter(|op| matches!(op, Op::Add | Op::PtrAdd))?;
            let step = match function.operand_array(next) {
                [base, step] if base == phi => step,
                [step, base] if base == phi && op == Op::Add => step,
                _ => return None,
            };
            Some(Self {
                phi,
                op,
                start,
                step,
                next,
                back_edge,
            })
        })
    }
}
