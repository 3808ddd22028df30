//! Cheapens divisions by a constant whose dividend is bounded: a signed one becomes unsigned, and
//! a remainder that can wrap only once, as a ring's next index does, becomes a subtraction.

use dialects::{Flags, IntCondition, Op};
use smallvec::SmallVec;

use crate::{
    analysis::{Comparison, KnownBits},
    ir::{Builder, Function, Opcode, Value},
};

/// How many values are looked at for each division.
const SEARCH_STEPS: u32 = 40;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function) -> bool {
    if ![Op::SDiv, Op::SRem, Op::URem]
        .into_iter()
        .any(|op| function.may_have(op))
    {
        return false;
    }
    // All are judged first, since a remainder says more about its bounds than what replaces it.
    let bounded = |value| {
        let op = (function.op(value)).filter(|op| matches!(op, Op::SDiv | Op::SRem | Op::URem))?;
        let ([dividend, divisor], ty) = (function.operand_array(value), function.ty(value));
        let divisor = function.as_signed(divisor).filter(|&divisor| divisor > 1)?;
        (!ty.is_vector() && ty.bits() <= 64).then_some(())?;
        let mut search = Search {
            function,
            open: SmallVec::new(),
            steps: SEARCH_STEPS,
        };
        let highest = search.highest(dividend);
        let wraps_once = op != Op::SDiv && highest < 2 * divisor as u128;
        let gains = if op == Op::URem {
            wraps_once
        } else {
            highest <= ty.lane_mask() >> 1
        };
        gains.then_some((value, op, divisor, wraps_once))
    };
    let found = Vec::from_iter(function.values().filter_map(bounded));
    for &(value, op, divisor, wraps_once) in &found {
        let (b, log2) = (&mut Builder::before(function, value), divisor.ilog2());
        let x = b.operand(value, 0);
        let cheaper = match (op, divisor == 1 << log2) {
            (Op::SDiv, true) => b.binary_int(Op::LShr, x, log2.into()),
            (Op::SDiv, false) => b.binary_int(Op::UDiv, x, divisor),
            (_, true) => b.binary_int(Op::And, x, divisor - 1),
            _ if wraps_once => {
                let less = b.binary_int(Op::Add, x, -divisor);
                b.binary(Op::UMin, x, less)
            }
            _ => b.binary_int(Op::URem, x, divisor),
        };
        function.replace(value, cheaper);
    }
    !found.is_empty()
}

struct Search<'f> {
    function: &'f Function,
    /// The phis whose inputs are being searched. Each is taken to be non-negative meanwhile, which
    /// holds by induction if all its inputs then are.
    open: SmallVec<[Value; 8]>,
    steps: u32,
}

impl Search<'_> {
    /// A bound on `value`, read as unsigned.
    fn highest(&mut self, value: Value) -> u128 {
        let (function, ty) = (self.function, self.function.ty(value));
        let (any, positive) = (ty.lane_mask(), ty.lane_mask() >> 1);
        if let Some(bits) = function.as_bits(value) {
            return bits;
        } else if self.open.contains(&value) {
            return positive;
        } else if self.steps == 0 {
            return any;
        }
        self.steps -= 1;
        let Some(op) = function.op(value) else {
            return if function.is_phi(value) {
                self.highest_input(value)
            } else {
                any
            };
        };
        let constant = (function.operands(value).get(1)).and_then(|&last| function.as_bits(last));
        let mut of = |index| self.highest(function.operand(value, index));
        match (op, constant) {
            (Op::Add | Op::Mul, _) => {
                let (a, b) = (of(0), of(1));
                let exact = if op == Op::Add { a + b } else { a * b };
                let keeps_sign = function.flags(value).contains(Flags::NSW) && a.max(b) <= positive;
                exact.min(if keeps_sign { positive } else { any })
            }
            (Op::Or | Op::Xor, _) => u128::MAX.unbounded_shr(of(0).max(of(1)).leading_zeros()),
            (Op::Shl, Some(amount @ ..64)) => (of(0) << amount).min(any),
            (Op::SRem, Some(divisor @ 1..)) if divisor <= positive && of(0) <= positive => {
                divisor - 1
            }
            (Op::SDiv, Some(divisor @ 1..)) if divisor <= positive => Some(of(0))
                .filter(|&a| a <= positive)
                .map_or(any, |a| a / divisor),
            (Op::URem, Some(divisor @ 1..)) => divisor - 1,
            (Op::Select, _) => of(1).max(of(2)),
            _ => KnownBits::of(function, value).maximum(ty),
        }
    }

    fn highest_input(&mut self, phi: Value) -> u128 {
        let (function, any) = (self.function, self.function.ty(phi).lane_mask());
        self.open.push(phi);
        let mut highest = 0;
        for (column, &input) in function.operands(phi).iter().enumerate() {
            let own = self.highest(input);
            highest = highest.max(
                self.tested_bound(phi, column, own)
                    .map_or(own, |b| b.min(own)),
            );
            if highest > any >> 1 {
                highest = any;
                break;
            }
        }
        self.open.pop();
        highest
    }

    /// What the branch that brings a phi's input says of it, given that it is at most `known`.
    fn tested_bound(&self, phi: Value, column: usize, known: u128) -> Option<u128> {
        let function = self.function;
        let (block, positive) = (function.block_of(phi)?, function.ty(phi).lane_mask() >> 1);
        let from = function.cfg().predecessors(block)[column];
        let branch = Some(function.terminator(from))
            .filter(|&end| function.opcode(end) == Opcode::Branch)?;
        let is_taken = function.cfg().successors(from)[0] == block;
        let test = Comparison::of(function, function.operand(branch, 0), is_taken)?;
        let is_below = test.condition == IntCondition::Ult
            || test.condition == IntCondition::Slt && known <= positive;
        let bound = function
            .as_bits(test.right)
            .filter(|&bound| bound <= positive)?;
        (is_below && test.left == function.operand(phi, column)).then(|| bound.checked_sub(1))?
    }
}
