//! The counter that a loop keeps anyway, as an index for its addresses. One of 32 bits that cannot
//! wrap is widened for that, as IndVarSimplify does.

use dialects::{Flags, Op, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{Counters, KnownBits, LoopShape, Widening},
    ir::{Builder, Function, Value},
};

#[derive(Clone, Copy)]
pub(super) struct Index {
    phi: Value,
    next: Value,
    pub start: Value,
    pub step: i64,
    /// Its type once it is widened.
    pub ty: Type,
    pub widening: Widening,
    /// Whether nothing shows that its start is defined.
    is_doubtful: bool,
}

impl Index {
    pub fn of(counters: &Counters, phi: Value, may_widen: bool) -> Option<Self> {
        let function = counters.function;
        let counter = counters.shape.induction(function, counters.flow, phi)?;
        let step = function.as_signed(counter.step)?;
        let (ty, flags) = (function.ty(phi), function.flags(counter.next));
        let (ty, widening) = match () {
            _ if counter.op != Op::Add || step == 0 || ty.is_vector() => return None,
            _ if ty != Type::I32 || !may_widen => (ty, Widening::None),
            _ if flags.contains(Flags::NSW) => (Type::I64, Widening::Signed),
            _ if flags.contains(Flags::NUW) && step > 0 => (Type::I64, Widening::Unsigned),
            _ => return None,
        };
        Some(Self {
            phi,
            next: counter.next,
            start: counter.start,
            step,
            ty,
            widening,
            is_doubtful: false,
        })
    }

    /// For a loop whose count is not known. It prefers one that counts up by ones.
    pub fn any(counters: &Counters, may_widen: bool) -> Option<Self> {
        let phis = counters.function.phis(counters.shape.header);
        let all = phis.filter_map(|phi| Self::of(counters, phi, may_widen));
        let best = (all.filter(|index| index.ty == Type::I64))
            .min_by_key(|index| (index.step as u64, index.widening))?;
        Some(Self {
            is_doubtful: counters.function.as_bits(best.start).is_none(),
            ..best
        })
    }

    /// Makes sure that the counter and the bases of its addresses see the same start.
    pub fn with_fixed_start(mut self, function: &mut Function, shape: &LoopShape) -> Self {
        if self.is_doubtful {
            self.start = shape.before_loop(function).unary(Op::Freeze, self.start);
            shape.fill_phi(function, self.phi, self.start, self.next);
        }
        self
    }

    /// The phi, in the type `ty`.
    pub fn build(self, function: &mut Function, shape: &LoopShape) -> Value {
        let extension = match self.widening {
            Widening::None => return self.phi,
            Widening::Signed => Op::SExt,
            Widening::Unsigned => Op::ZExt,
        };
        let is_positive = KnownBits::of(function, self.phi).is_non_negative(Type::I32);
        let start = match function.as_signed(self.start) {
            Some(number @ 0..) => function.int(self.ty, number),
            _ => (shape.before_loop(function)).emit(extension, self.ty, &[self.start]),
        };
        let phi = function.add_phi(shape.header, self.ty, &[]);
        let next = Builder::before(function, self.next).binary_int(Op::Add, phi, self.step);
        shape.fill_phi(function, phi, start, next);
        for (narrow, wide) in [(self.phi, phi), (self.next, next)] {
            for (user, index) in SmallVec::<[_; 8]>::from_iter(function.uses(narrow)) {
                let is_same = function.op(user) == Some(extension)
                    || is_positive && matches!(function.op(user), Some(Op::SExt | Op::ZExt));
                if is_same && function.ty(user) == self.ty {
                    function.replace_uses(user, wide);
                } else if !function.is_phi(user) {
                    // Each user has its own, so that the step can move past it.
                    let low = Builder::before(function, user).emit(Op::Trunc, Type::I32, &[wide]);
                    function.set_operand(user, index, low);
                }
            }
            let low = function
                .builder_after(wide)
                .emit(Op::Trunc, Type::I32, &[wide]);
            function.replace_uses(narrow, low);
        }
        phi
    }
}
