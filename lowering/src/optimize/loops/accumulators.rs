//! Finds the reductions that a loop may compute as several partial results.

use dialects::{Factors, Flags, Op};
use smallvec::SmallVec;

use crate::analysis::{LoopShape, sign_bit};
use crate::{
    ir::{Function, Opcode, Value},
    optimize::Tuning,
};

const LONGEST_CHAIN: usize = 16;

/// A phi that one operation updates, perhaps under a condition, and that nothing else in the loop reads.
pub(super) struct Accumulator {
    /// All between the phi and its next value, with the latter.
    pub chain: SmallVec<[Value; 2]>,
    /// Joins two partial results.
    pub combiner: Op,
    pub flags: Flags,
    /// The cycles from one iteration's value to the next.
    pub latency: u32,
}

impl Accumulator {
    /// `is_inside` accepts the users that see each iteration's value.
    pub fn of(
        function: &Function,
        shape: &LoopShape,
        phi: Value,
        is_inside: &dyn Fn(Value) -> bool,
        tuning: &dyn Tuning,
    ) -> Option<Self> {
        let (next, ty) = (function.incoming(phi, shape.latch), function.ty(phi));
        let (mut chain, mut visited) = (SmallVec::from_elem(phi, 1), 0);
        while let Some(&link) = chain.get(visited) {
            visited += 1;
            for user in function.users(link) {
                if !is_inside(user) || user == phi {
                    (link == next).then_some(())?;
                } else if !chain.contains(&user) {
                    (chain.len() <= LONGEST_CHAIN).then(|| chain.push(user))?;
                }
            }
        }
        let (mut flags, mut latency, mut combiner) = (Flags::FAST, 0, None);
        for &link in &chain[1..] {
            let operands = function.operands(link);
            let mut carriers = (0..operands.len()).filter(|&at| chain.contains(&operands[at]));
            match function.opcode(link) {
                Opcode::Phi => (carriers.count() == operands.len()).then_some(())?,
                Opcode::Pure(Op::Select) => carriers.eq([1, 2]).then_some(())?,
                Opcode::Pure(op) => {
                    let joins = combiner_of(op, carriers.next()?)?;
                    if carriers.next().is_some() || *combiner.get_or_insert(joins) != joins {
                        return None;
                    }
                    flags &= function.flags(link);
                    latency += tuning.latency(op, ty);
                }
                _ => return None,
            }
        }
        chain.remove(0);
        chain.contains(&next).then_some(Self {
            chain,
            combiner: combiner?,
            flags,
            latency,
        })
    }

    /// Whether partial results would give what the contract permits.
    pub fn may_regroup(&self) -> bool {
        match self.combiner {
            Op::FAdd | Op::FMul => self.flags.contains(Flags::REASSOC),
            // Where a signaling NaN stands in the order decides what these give.
            Op::MinNum | Op::MaxNum => self.flags.intersects(Flags::REASSOC | Flags::NNAN),
            _ => true,
        }
    }

    /// What each partial result but the first begins with.
    pub fn neutral(&self, function: &mut Function, start: Value) -> Value {
        let ty = function.ty(start);
        match self.combiner {
            Op::Add | Op::Xor => function.bits(ty, 0),
            Op::Mul => function.bits(ty, 1),
            // Only -0.0 leaves every addend as it is.
            Op::FAdd if !self.flags.contains(Flags::NSZ) => function.bits(ty, sign_bit(ty)),
            Op::FAdd => function.bits(ty, 0),
            Op::FMul => function.bits(ty, ty.format().round(1.0)),
            // The others give the same however often they see a value.
            _ => start,
        }
    }
}

/// What joins partial results that pass through operand `index` of `op`.
fn combiner_of(op: Op, index: usize) -> Option<Op> {
    use Op::*;
    match (op, index) {
        (Fma | FMulAdd, 2) | (FSub, 0) => Some(FAdd),
        (Sub, 0) => Some(Add),
        (Dot(factors), 0) if factors != Factors::BFloats => Some(Add),
        (Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax, _) => Some(op),
        (FAdd | FMul | MinNum | MaxNum | Minimum | Maximum, _) => Some(op),
        _ => None,
    }
}
