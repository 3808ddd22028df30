//! Where negations go.
//!
//! Each operation has symmetries: sets of operands, and maybe the result, whose signs can all flip
//! together. One is applied only if fewer negations then cost an instruction, or as many do and
//! fewer operands are negations. Moving in and moving out obey that one measure, so they cannot
//! undo each other. Without a target no negation is built; they only cancel.

use super::{Costs, Root, registry::family, root::negate_if};
use crate::{
    Flags, Graph,
    Op::{self, *},
    Type,
    costs::Place,
};

/// A negation with more users than this is left where it is.
const MAX_USERS: usize = 8;

family! {
    "Negations and operand order", "rearranged", only_if may_match;

    double_negation on FNeg => "`-(-x)` → `x`" ["fneg(fneg(x))"]
    flip_operands on FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Fmad | FMulLegacy | FmaLegacy
        | FAbs | Cos | FCmp(_) | IsClass(_) =>
        "negated operands cancel, join a constant, or turn an addition into a subtraction" [
            "fadd(x, fneg(y))", "fadd(fneg(x), y)", "fsub(x, fneg(y))", "fsub(fneg(x), 3)",
            "fmul(fneg(x), fneg(y))", "fdiv(3, fneg(x))", "fma(fneg(a), fneg(b), c)",
            "fmuladd(fneg(a), 3, c)", "fmad(fneg(a), fneg(b), c)", "fmullegacy(fneg(x), fneg(y))",
            "fmalegacy(fneg(x), fneg(y), c)", "fabs(fneg(x))", "cos(fneg(x))",
            "fcmp_olt(fneg(x), 3)", "isclass_96(fneg(x))", "isclass_12(fneg(x))",
        ]
    push_negation on FNeg =>
        "`-op(x, …)` → `op(-x, …)`, where that is cheaper; sums and legacy multiplies need `nsz`, \
         and `fmed3` needs `nnan`" [
            "fneg(fmul(x, 3))", "fneg(fdiv(fneg(x), y))", "fneg(fsub.nsz(x, y))",
            "fneg(fadd.nsz(x, 3))", "fneg(fadd.nsz(fneg(x), y))", "fneg(fsub.nsz(fneg(x), y))",
            "[aarch64] fneg(fma.nsz(a, b, c))",
            "[gfx1010] fneg(fmad.nsz(a, b, c))",
            "[gfx1030] fneg(fmuladd.nsz(a, 3, c))",
            "[gfx1030] fneg(fmullegacy.nsz(x, y))",
            "[gfx1030] fneg(fmalegacy.nsz(a, b, c))",
            "[gfx1030] fneg(minnum(x, y))", "[gfx1030] fneg(maximum(x, 0))",
            "[gfx1030] fneg(fmed3.nnan(x, y, z))",
            "[gfx1030] fneg:f32(select(p, x, y))",
            "[gfx1030] fneg:f32(fext(x:f16))", "[gfx1030] fneg(ftrunc(x:f32))",
            "[gfx1030] fneg(floor(x))", "[gfx1030] fneg(roundeven(x))", "[gfx1030] fneg(rcp(x))",
            "[gfx1030] fneg(sin(x))", "[gfx1030] fneg(ldexp(x, n:i32))",
            "fneg(roundtozero(fneg(x)))", "fneg(roundaway(fneg(x)))", "fneg(ceil(fneg(x)))",
        ]
    pull_negation on FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Fmad | FMulLegacy | FmaLegacy
        | MinNum | MaxNum | Minimum | Maximum | FMed3 | Select | FExt | FTrunc | Floor | Ceil
        | RoundToZero | RoundAway | RoundEven | Rcp | Sin | Ldexp =>
        "`op(-x, …)` → `-op(x, …)`, where that is cheaper, under the same conditions" [
            "[ppc64le] fma.nsz:f32(fneg(a), b, c)",
            "[ppc64le] fma.nsz:f32(a, fneg(b), fneg(c))",
            "[aarch64] fmul(fneg(x), y)",
            "[aarch64] select(p, fneg(x), fneg(y))",
            "[aarch64] minimum(fneg(x), fneg(y))",
        ]
    constant_goes_last on FAdd | FMul | Fma | FMulAdd | Fmad | FMulLegacy | FmaLegacy | FMed3 =>
        "`A op x` → `x op A`, where the operands commute" [
            "fma(3, x, c)", "fadd(3, x)", "fmed3(x, 3, y)",
        ]
}

fn may_match<V>(root: &Root<V>) -> bool {
    matches!(root.op, FNeg | FMed3) || root.is_swapped || root.sources.contains(&Some(FNeg))
}

/// Signs that flip together, and what else then changes. The bits for the operands come first.
type Symmetry = u8;
const A: Symmetry = 1;
const B: Symmetry = 1 << 1;
const C: Symmetry = 1 << 2;
const RESULT: Symmetry = 1 << 3;
/// The operation becomes its [`opposite`].
const OPPOSITE: Symmetry = 1 << 4;
/// The first two operands change places.
const SWAP: Symmetry = 1 << 5;
/// A result of zero may change its sign.
const NEEDS_NSZ: Symmetry = 1 << 6;
const NEEDS_NNAN: Symmetry = 1 << 7;

fn symmetries(op: Op) -> &'static [Symmetry] {
    match op {
        FAdd => &[
            B | OPPOSITE,
            A | OPPOSITE | SWAP,
            A | B | RESULT | NEEDS_NSZ,
            A | RESULT | OPPOSITE | NEEDS_NSZ,
            B | RESULT | OPPOSITE | SWAP | NEEDS_NSZ,
        ],
        FSub => &[
            B | OPPOSITE,
            A | B | SWAP,
            RESULT | SWAP | NEEDS_NSZ,
            A | RESULT | OPPOSITE | NEEDS_NSZ,
        ],
        FMul | FDiv => &[A | B, B | RESULT, A | RESULT],
        FMulLegacy => &[A | B, B | RESULT | NEEDS_NSZ, A | RESULT | NEEDS_NSZ],
        Fma | FMulAdd | Fmad | FmaLegacy => &[
            A | B,
            B | C | RESULT | NEEDS_NSZ,
            A | C | RESULT | NEEDS_NSZ,
        ],
        MinNum | MaxNum | Minimum | Maximum => &[A | B | RESULT | OPPOSITE],
        // Beside a NaN it is a minimum, and its mirror image would be a maximum.
        FMed3 => &[A | B | C | RESULT | NEEDS_NNAN],
        Select => &[B | C | RESULT],
        FExt | FTrunc | RoundToZero | RoundAway | RoundEven | Rcp | Sin | Ldexp => &[A | RESULT],
        Floor | Ceil => &[A | RESULT | OPPOSITE],
        FAbs | Cos => &[A],
        FCmp(_) => &[A | B | OPPOSITE],
        IsClass(_) => &[A | OPPOSITE],
        _ => &[],
    }
}

fn opposite(op: Op) -> Op {
    match op {
        FAdd => FSub,
        FSub => FAdd,
        MinNum => MaxNum,
        MaxNum => MinNum,
        Minimum => Maximum,
        Maximum => Minimum,
        Floor => Ceil,
        Ceil => Floor,
        FCmp(condition) => FCmp(condition.swapped()),
        IsClass(classes) => IsClass(classes.negated()),
        _ => unreachable!("{op:?} has no opposite"),
    }
}

/// A change in the measure, at worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    instructions: i32,
    negated_operands: i32,
}

/// One symmetry of one operation.
struct Flip<'r, 'c, V> {
    subject: &'r Root<'c, V>,
    symmetry: Symmetry,
}

impl<V: Copy + Eq> Flip<'_, '_, V> {
    fn has(&self, part: Symmetry) -> bool {
        self.symmetry & part != 0
    }

    fn op(&self) -> Op {
        if self.has(OPPOSITE) {
            opposite(self.subject.op)
        } else {
            self.subject.op
        }
    }

    /// Where the operand at `index` goes.
    fn place(&self, index: usize) -> usize {
        if self.has(SWAP) { 1 - index } else { index }
    }

    fn is_allowed(&self) -> bool {
        (!self.has(NEEDS_NSZ) || self.subject.has(Flags::NSZ))
            && (!self.has(NEEDS_NNAN) || self.subject.has(Flags::NNAN))
    }

    /// What it does to the negations on the operands. `None` if that needs a target.
    fn change<G: Graph<Value = V>>(&self, g: &G) -> Option<Change> {
        let (subject, costs) = (self.subject, self.subject.costs);
        let mut change = Change::default();
        for (index, &operand) in subject.all_operands().iter().enumerate() {
            let is_free_after = takes_operand(costs, self.op(), g.ty(operand), self.place(index));
            let flips = self.has(1 << index);
            let Some([source]) = g.operands(operand, FNeg) else {
                if flips && !subject.is_constant[index] {
                    costs?;
                    change.negated_operands += 1;
                    change.instructions +=
                        i32::from(!is_free_after && !takes_result(g, costs, operand));
                }
                continue;
            };
            // Those two fold first.
            if g.op(source) == Some(FNeg) || g.constant(source).is_some() {
                return None;
            }
            let was_free = takes_operand(costs, subject.op, g.ty(operand), index);
            change.negated_operands -= i32::from(flips);
            change.instructions += match (takes_result(g, costs, source), g.has_one_use(operand)) {
                (true, true) => 0,
                // With a second user, the source can no longer come out negated.
                (true, false) => i32::from(flips),
                (false, true) => i32::from(!flips && !is_free_after) - i32::from(!was_free),
                (false, false) => i32::from(!flips && !is_free_after && was_free),
            };
        }
        Some(change)
    }

    /// The operation with its operands flipped. The result's sign is left to the caller.
    fn build<G: Graph<Value = V>>(&self, g: &mut G, flags: Flags) -> V {
        // The sign of a zero divisor is the sign of an infinity.
        let divides = matches!(self.subject.op, FDiv | Rcp);
        let negation_flags = if divides { flags - Flags::NSZ } else { flags };
        let mut operands = self.subject.operands;
        for (index, &operand) in self.subject.all_operands().iter().enumerate() {
            operands[self.place(index)] =
                negate_if(g, self.has(1 << index), operand, negation_flags);
        }
        g.build_as(
            self.op(),
            self.subject.ty,
            &operands[..self.op().info().arity],
            flags,
        )
    }
}

fn takes_operand(costs: Option<&dyn Costs>, op: Op, ty: Type, index: usize) -> bool {
    // Commuting must not change the measure.
    let index = if op.info().commutative && index == 1 {
        0
    } else {
        index
    };
    costs.is_some_and(|costs| costs.absorbs_negation(op, ty, Place::Operand(index)))
}

fn op_takes_result(costs: Option<&dyn Costs>, op: Op, ty: Type) -> bool {
    costs.is_some_and(|costs| costs.absorbs_negation(op, ty, Place::Result))
}

/// Whether the instruction for `value` could give `-value` to its only user.
fn takes_result<G: Graph>(g: &G, costs: Option<&dyn Costs>, value: G::Value) -> bool {
    g.op(value)
        .is_some_and(|op| op_takes_result(costs, op, g.ty(value)))
        && g.has_one_use(value)
}

/// What the users of a value would make of a negation in its place.
struct Users {
    /// At most one more than [`MAX_USERS`].
    count: usize,
    all_take_it: bool,
    one_is_negation: bool,
}

fn users<G: Graph>(g: &G, root: &Root<G::Value>) -> Users {
    let mut users = Users {
        count: 0,
        all_take_it: true,
        one_is_negation: false,
    };
    for user in g.users(root.value).take(MAX_USERS + 1) {
        let op = user.and_then(|user| g.op(user));
        users.count += 1;
        users.one_is_negation |= op == Some(FNeg);
        users.all_take_it &= user.zip(op).is_some_and(|(user, op)| {
            let mut places = (0..op.info().arity).filter(|&i| g.operand(user, i) == root.value);
            places.all(|index| takes_operand(root.costs, op, root.ty, index))
        });
    }
    users
}

/// The flip of `subject` that lowers the measure most, with `beyond` for the change outside it.
fn best<'r, 'c, G: Graph>(
    g: &G,
    subject: &'r Root<'c, G::Value>,
    flips_result: bool,
    beyond: impl Fn(&Flip<G::Value>) -> Option<Change>,
) -> Option<Flip<'r, 'c, G::Value>> {
    let flips = (symmetries(subject.op).iter()).map(|&symmetry| Flip { subject, symmetry });
    let priced = flips.filter(|flip| flip.has(RESULT) == flips_result && flip.is_allowed());
    let priced = priced.filter_map(|flip| {
        let (inside, outside) = (flip.change(g)?, beyond(&flip)?);
        let change = Change {
            instructions: inside.instructions + outside.instructions,
            negated_operands: inside.negated_operands + outside.negated_operands,
        };
        (change < Change::default()).then_some((change, flip))
    });
    Some(priced.min_by_key(|(change, _)| *change)?.1)
}

fn double_negation<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    g.operands(root.operands[0], FNeg).map(|[x]| x)
}

fn flip_operands<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    // A negation of the root must cost what it did.
    let takes_result = |op| root.ty.is_float() && op_takes_result(root.costs, op, root.ty);
    let flip = best(g, root, false, |flip| {
        (flip.op() == root.op || takes_result(flip.op()) >= takes_result(root.op))
            .then(Change::default)
    })?;
    Some(flip.build(g, root.flags))
}

/// A source with another user would have to be computed twice.
fn push_negation<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let source = root.operands[0];
    let op = root.sources[0].filter(|&op| !symmetries(op).is_empty() && g.has_one_use(source))?;
    let users = users(g, root);
    let saved = Change {
        instructions: -i32::from(!users.all_take_it && !takes_result(g, root.costs, source)),
        negated_operands: -(users.count as i32),
    };
    let subject = Root::new(g, source, op, root.costs);
    let flip = best(g, &subject, true, |_| Some(saved))?;
    // A source from another block may run less often than the root.
    (g.is_beside_root(source)).then(|| flip.build(g, root.flags & subject.flags))
}

/// If a user is a negation, pushing that one in does the same.
fn pull_negation<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    root.costs?;
    let flip = best(g, root, true, |flip| {
        let users = users(g, root);
        let is_free = users.all_take_it || op_takes_result(root.costs, flip.op(), root.ty);
        (users.count <= MAX_USERS && !users.one_is_negation).then_some(Change {
            instructions: i32::from(!is_free),
            negated_operands: users.count as i32,
        })
    })?;
    let flipped = flip.build(g, root.flags);
    Some(g.build(FNeg, [flipped], root.flags))
}

/// All three operands of a median commute.
fn constant_goes_last<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let mut operands = root.operands;
    if root.op == FMed3 && root.is_constant[1] && !root.is_constant[2] {
        operands.swap(1, 2);
    } else if !root.is_swapped {
        return None;
    }
    Some(g.build_as(
        root.op,
        root.ty,
        &operands[..root.op.info().arity],
        root.flags,
    ))
}
