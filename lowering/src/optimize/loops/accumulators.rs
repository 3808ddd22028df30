//! Finds the reductions that a loop may compute as several partial results.

use dialects::{Flags, Op};
use smallvec::SmallVec;

use super::form::Shape;
use crate::{
    ir::{Function, Value},
    optimize::{Tuning, known_bits::sign_bit},
};

const LONGEST_CHAIN: usize = 16;

/// A phi that one associative operation updates, and that nothing else in the loop reads.
pub(super) struct Accumulator {
    /// From the phi's user to its next value.
    pub chain: SmallVec<[Value; 2]>,
    /// Joins two partial results.
    pub combiner: Op,
    pub flags: Flags,
    /// The cycles from one iteration's value to the next.
    pub latency: u32,
}

impl Accumulator {
    /// For a loop of one block.
    pub fn of(function: &Function, shape: &Shape, phi: Value, tuning: &dyn Tuning) -> Option<Self> {
        let (next, ty) = (function.incoming(phi, shape.latch), function.ty(phi));
        let is_inside = |&user: &Value| function.block_of(user) == Some(shape.header);
        let mut chain = SmallVec::new();
        let (mut flags, mut latency, mut combiner) = (Flags::FAST, 0, None);
        let mut link = phi;
        while link != next {
            let mut uses = function.uses(link);
            let (user, index) = uses.next().filter(|(user, _)| is_inside(user))?;
            let op = function.op(user)?;
            let joins = combiner_of(op, index)?;
            if uses.next().is_some()
                || *combiner.get_or_insert(joins) != joins
                || chain.len() == LONGEST_CHAIN
            {
                return None;
            }
            flags &= function.flags(user);
            latency += tuning.latency(op, ty);
            chain.push(user);
            link = user;
        }
        let stays_private = function.users(next).filter(is_inside).count() == 1;
        (stays_private && (!ty.is_float() || flags.contains(Flags::REASSOC))).then_some(Self {
            chain,
            combiner: combiner?,
            flags,
            latency,
        })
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
        (Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax, _) => Some(op),
        (FAdd | FMul | MinNum | MaxNum | Minimum | Maximum, _) => Some(op),
        _ => None,
    }
}
