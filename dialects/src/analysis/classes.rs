//! The float classes that a value may be in.
//!
//! An answer holds for every result that the contract allows, so later rewrites cannot outdate it.

use smallvec::SmallVec;

use super::result_classes;
use crate::{Constant, Flags, FloatClasses, Format, Graph, Op, Type};

const MAX_DEPTH: u32 = 6;
const MAX_VISITS: u32 = 64;

/// The classes that `value` may be in, unless it is poison.
///
/// Where the function may flush, a subnormal also counts as the zero of its sign.
pub fn float_classes<G: Graph>(graph: &G, value: G::Value) -> FloatClasses {
    let mut search = Search {
        graph,
        visits_left: MAX_VISITS,
        open: SmallVec::new(),
    };
    search.classes(value, MAX_DEPTH)
}

impl FloatClasses {
    /// The classes that remain for the operands and the result of an operation with `flags`.
    pub fn promised_by(self, flags: Flags) -> Self {
        let mut classes = self;
        if flags.contains(Flags::NNAN) {
            classes -= Self::NAN;
        }
        if flags.contains(Flags::NINF) {
            classes -= Self::INFINITY;
        }
        classes
    }

    fn with_flushed_zeros(self) -> Self {
        let zero_for = |subnormal, zero| if self.contains(subnormal) { zero } else { self };
        self | zero_for(Self::NEGATIVE_SUBNORMAL, Self::NEGATIVE_ZERO)
            | zero_for(Self::POSITIVE_SUBNORMAL, Self::POSITIVE_ZERO)
    }

    /// As an operation with `flags` may read or write them.
    fn under(self, flags: Flags) -> Self {
        if flags.contains(Flags::NSZ) && self.intersects(Self::ZERO) {
            self.promised_by(flags) | Self::ZERO
        } else {
            self.promised_by(flags)
        }
    }
}

/// A block argument that is being worked out, and what its uses in a loop may assume meanwhile.
struct Assumption<V> {
    argument: V,
    classes: FloatClasses,
    is_used: bool,
}

struct Search<'g, G: Graph> {
    graph: &'g G,
    visits_left: u32,
    open: SmallVec<[Assumption<G::Value>; MAX_DEPTH as usize]>,
}

impl<G: Graph> Search<'_, G> {
    fn classes(&mut self, value: G::Value, depth: u32) -> FloatClasses {
        let ty = self.graph.ty(value);
        let classes = if let Some(open) = self.open.iter_mut().find(|open| open.argument == value) {
            open.is_used = true;
            open.classes
        } else if let Some(constant) = self.graph.constant(value) {
            of_constant(ty, &constant)
        } else if depth == 0 || self.visits_left == 0 {
            FloatClasses::all()
        } else {
            self.visits_left -= 1;
            match self.graph.op(value) {
                Some(op) => self.of_result(value, op, depth - 1),
                None => self.of_argument(value, depth - 1),
            }
        };
        if self.graph.denormals().may_flush(ty.element()) {
            classes.with_flushed_zeros()
        } else {
            classes
        }
    }

    fn of_result(&mut self, value: G::Value, op: Op, depth: u32) -> FloatClasses {
        let g = self.graph;
        let (flags, format) = (g.flags(value), g.ty(value).format());
        let source = g.ty(g.operand(value, 0));
        let mut operand = |index| self.classes(g.operand(value, index), depth);
        let classes = match op {
            Op::SIToFP | Op::UIToFP => of_integer(op == Op::SIToFP, source.lane_bits(), format),
            Op::Select => operand(1) | operand(2),
            Op::Splat | Op::ExtractLane | Op::Slice => operand(0),
            Op::InsertLane | Op::Concat => operand(0) | operand(1),
            // Frozen poison, and the free lanes of a shuffle, may be anything.
            Op::Freeze => FloatClasses::all(),
            _ if !op.info().lanewise => FloatClasses::all(),
            _ => {
                let arity = if op == Op::Ldexp { 1 } else { op.info().arity };
                let mut operands = [FloatClasses::empty(); 3];
                for (index, classes) in operands[..arity].iter_mut().enumerate() {
                    *classes = operand(index).under(flags);
                }
                let is_square = arity > 1 && g.operand(value, 0) == g.operand(value, 1);
                let formats = [source.format(), format];
                let classes = result_classes(op, formats, operands, is_square);
                if may_be_rearranged(op, flags) {
                    rearranged(classes, operands, is_square)
                } else {
                    classes
                }
            }
        };
        classes.under(flags)
    }

    /// Starts from nothing and adds what flows in, until a trip round a loop adds no more.
    fn of_argument(&mut self, argument: G::Value, depth: u32) -> FloatClasses {
        let incoming = self.graph.incoming(argument);
        let Some(incoming) = incoming.filter(|all| all.len() <= MAX_VISITS as usize) else {
            return FloatClasses::all();
        };
        let mut assumed = FloatClasses::empty();
        loop {
            self.open.push(Assumption {
                argument,
                classes: assumed,
                is_used: false,
            });
            let found = (incoming.iter()).fold(assumed, |all, &v| all | self.classes(v, depth));
            let is_used = self.open.pop().is_some_and(|open| open.is_used);
            if found == assumed || !is_used {
                return found;
            }
            if self.visits_left == 0 {
                return FloatClasses::all();
            }
            assumed = found;
        }
    }
}

fn of_constant(ty: Type, constant: &Constant) -> FloatClasses {
    let classes = constant.distinct_lanes().iter();
    classes.map(|&bits| ty.format().class_of(bits)).collect()
}

fn of_integer(is_signed: bool, bits: u32, format: Format) -> FloatClasses {
    let mut positive = FloatClasses::POSITIVE_NORMAL;
    // The largest magnitude rounds to a power of two at most.
    if (bits - u32::from(is_signed)) as i32 > format.max_exponent() {
        positive |= FloatClasses::POSITIVE_INFINITY;
    }
    let negative = if is_signed {
        positive.negated()
    } else {
        positive
    };
    positive | negative | FloatClasses::POSITIVE_ZERO
}

/// Whether a rule may still change how the operation rounds.
fn may_be_rearranged(op: Op, flags: Flags) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | Rcp)
        && flags.intersects(Flags::REASSOC | Flags::CONTRACT | Flags::ARCP)
}

/// Other roundings overflow and underflow elsewhere. Only the lack of any minus sign survives them.
fn rearranged(
    classes: FloatClasses,
    [a, b, c]: [FloatClasses; 3],
    is_square: bool,
) -> FloatClasses {
    let signs = classes | c | if is_square { c } else { a | b };
    if signs.intersects(FloatClasses::NEGATIVE) {
        FloatClasses::all()
    } else {
        FloatClasses::POSITIVE | FloatClasses::NAN
    }
}
