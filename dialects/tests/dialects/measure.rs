//! The measure that every rewrite lowers, as `rules` states it.

use dialects::{
    Graph,
    Op::{self, *},
    costs::Place,
    example::{Example, Id},
};

/// Compared in this order.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Measure {
    work: usize,
    tree_size: u128,
    double_negations: usize,
    paid_negations: usize,
    negated_operands: usize,
    early_constants: usize,
}

pub fn measure(g: &Example) -> Measure {
    let mut measure = Measure::default();
    let mut sizes = vec![None; g.nodes().len()];
    for &result in g.results() {
        measure.tree_size += tree_size(g, result, &mut sizes);
    }
    for value in (0..g.nodes().len()).filter(|&value| g.is_live(value)) {
        let Some(op) = g.op(value) else { continue };
        let operands = &g.nodes()[value].operands;
        let is_constant = |index: usize| g.constant(operands[index]).is_some();
        measure.work += match op {
            FmaLegacy | Pow => 3,
            FDiv if !is_constant(0) => 3,
            FMulLegacy => 2,
            FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Fmad | Sqrt | Rcp | Rsq | Ldexp => 1,
            _ => 0,
        };
        if op == FNeg {
            measure.double_negations += usize::from(g.op(operands[0]) == Some(FNeg));
            measure.paid_negations += usize::from(!is_free(g, value));
            measure.negated_operands += g.users(value).count();
        }
        let commuting = if op == FMed3 {
            3
        } else {
            2 * usize::from(op.info().commutative)
        };
        for later in (0..commuting).filter(|&index| !is_constant(index)) {
            measure.early_constants += (0..later).filter(|&index| is_constant(index)).count();
        }
    }
    measure
}

fn tree_size(g: &Example, value: Id, sizes: &mut [Option<u128>]) -> u128 {
    if let Some(size) = sizes[value] {
        return size;
    }
    let width = u128::from(g.ty(value).lane_bits());
    let own = match g.op(value) {
        None => return 1,
        Some(FNeg) => 0,
        Some(FExt | FTrunc | Freeze) => 1,
        Some(FDiv | Ldexp | FMed3) => 3,
        Some(IsClass(_)) => 4,
        Some(Mul) => 64 * width,
        Some(_) if !g.ty(value).is_float() => width,
        Some(_) => 2,
    };
    let operands = g.nodes()[value].operands.iter();
    let size = own
        + operands
            .map(|&operand| tree_size(g, operand, sizes))
            .sum::<u128>();
    *sizes[value].insert(size)
}

fn is_free(g: &Example, negation: Id) -> bool {
    let absorbs = |op: Op, place| {
        (g.costs()).is_some_and(|costs| costs.absorbs_negation(op, g.ty(negation), place))
    };
    let source = g.operand(negation, 0);
    let takes_it = |user: Id| {
        let mut operands = g.nodes()[user].operands.iter().enumerate();
        operands.all(|(i, &v)| v != negation || absorbs(g.op(user).unwrap(), Place::Operand(i)))
    };
    g.users(negation).all(|user| user.is_some_and(takes_it))
        || g.has_one_use(source) && g.op(source).is_some_and(|op| absorbs(op, Place::Result))
}
