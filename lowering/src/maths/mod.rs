//! The maths library written out in line, for the CPUs' vectors. `docs/maths.md` is its manual.
//!
//! Each expansion is lanewise, has no table in memory, and is within one unit in the last place.
//! It carries no fast-math flag, so a scalar and a lane get the same bits. It is also the same in
//! every denormal mode: flushing on the way keeps the bound for normal operands and results.
//!
//! AMDGPU's expansions start from its hardware's estimates, and share [`term`] and [`constants`].

mod angles;
mod arcs;
mod coefficients;
pub mod constants;
mod exponential;
pub mod logarithm;
pub mod power;
pub mod term;
#[cfg(test)]
mod tests;
mod trigonometry;

use std::{cell::RefCell, sync::Arc};

use cranelift_entity::EntityRef;
use dialects::{Flags, OPS, Op, Type};
use logarithm::Base;
use term::{Formula, Term};

use crate::{
    SourceLoc,
    cfg::Block,
    ir::{Builder, Function, Position, Signature, SymbolId, Value},
};

/// How many simple instructions take as long as a division or a square root.
const DIVISION_COST: u32 = 8;

enum Expansion {
    Unary(for<'f> fn(Term<'f>) -> Term<'f>),
    Binary(for<'f> fn(Term<'f>, Term<'f>) -> Term<'f>),
}

fn expansion(op: Op, lane: Type) -> Option<Expansion> {
    use Expansion::{Binary, Unary};
    let has_wider_type = lane != Type::F64;
    Some(match op {
        _ if !lane.is_float() => return None,
        Op::Exp => Unary(exponential::exp),
        Op::Exp2 => Unary(exponential::exp2),
        Op::Exp10 => Unary(exponential::exp10),
        Op::Expm1 => Unary(exponential::expm1),
        Op::Sinh => Unary(exponential::sinh),
        Op::Cosh => Unary(exponential::cosh),
        Op::Tanh => Unary(exponential::tanh),
        Op::Erf => Unary(exponential::erf),
        Op::Log => Unary(|x| logarithm::log(x, Base::E)),
        Op::Log2 => Unary(|x| logarithm::log(x, Base::Two)),
        Op::Log10 => Unary(|x| logarithm::log(x, Base::Ten)),
        Op::Log1p => Unary(logarithm::log1p),
        Op::Asinh => Unary(logarithm::asinh),
        Op::Acosh => Unary(logarithm::acosh),
        Op::Atanh => Unary(logarithm::atanh),
        Op::Asin => Unary(arcs::asin),
        Op::Acos => Unary(arcs::acos),
        Op::Atan => Unary(arcs::atan),
        Op::Atan2 if has_wider_type => Binary(arcs::atan2),
        Op::Erfc if has_wider_type => Unary(exponential::erfc),
        Op::Cbrt if has_wider_type => Unary(power::cbrt),
        Op::Cbrt => Unary(power::cbrt_of_double),
        Op::Pow => Binary(power::pow),
        Op::Sin if has_wider_type => Unary(trigonometry::sin),
        Op::Cos if has_wider_type => Unary(trigonometry::cos),
        Op::Tan if has_wider_type => Unary(trigonometry::tan),
        Op::Sin => Unary(angles::sin),
        Op::Cos => Unary(angles::cos),
        Op::Tan => Unary(angles::tan),
        _ => return None,
    })
}

pub(crate) fn has_expansion(op: Op, lane: Type) -> bool {
    expansion(op, lane).is_some()
}

/// About how many instructions [`expand`] takes for each register of `lane`s, if it can do `op`.
pub(crate) fn cost(op: Op, lane: Type, flags: Flags) -> Option<u32> {
    expansion(op, lane)?;
    let mut function = Function::new(SymbolId::new(0), Arc::new(Signature::default()));
    let operand = function.undefined(lane);
    let end = Position::End(Block::ENTRY);
    let mut builder = Builder::new(&mut function, end, SourceLoc::default());
    let result = expand(&mut builder, op, &[operand; 2][..op.info().arity], flags);
    if let Some([_, _, usual]) = as_rare_choice(&function, result) {
        function.set_operand(result, 1, usual);
        let values = function.values().rev().filter(|&value| value != result);
        values.for_each(|value| function.remove_if_dead(value));
    }
    let cost_of = |value| {
        let registers = function.ty(value).bits().div_ceil(lane.bits());
        match function.op(value) {
            Some(Op::Bitcast | Op::FNeg) => 0,
            Some(Op::FDiv | Op::Sqrt) => DIVISION_COST * registers,
            _ => registers,
        }
    };
    Some(function.instructions(Block::ENTRY).map(cost_of).sum())
}

/// Builds `op` of scalars or vectors, which had `flags`.
///
/// # Panics
/// If it has no [`cost`].
pub(crate) fn expand(b: &mut Builder, op: Op, operands: &[Value], flags: Flags) -> Value {
    let (lane, position, loc) = (b.ty(operands[0]).scalar(), b.position, b.loc);
    let formula = Formula {
        builder: RefCell::new(Builder::new(b, position, loc)),
        flags,
        flushes: false,
    };
    let working = if lane == Type::F64 { lane } else { Type::F32 };
    let operand = |index: usize| formula.term(operands[index]).resize(working);
    let result = match expansion(op, lane).expect("the caller asked for its cost") {
        Expansion::Unary(function) => function(operand(0)),
        Expansion::Binary(function) => function(operand(0), operand(1)),
    };
    result.resize(lane).value
}

/// Writes out each function of a vector, which would otherwise be a call for each lane, and branches
/// around the rare parts of all expansions. Returns whether anything changed.
pub(crate) fn expand_vectors(function: &mut Function) -> bool {
    let mut present = OPS
        .iter()
        .map(|info| info.op)
        .filter(|&op| function.may_have(op));
    if !present.any(|op| has_expansion(op, Type::F32) || has_expansion(op, Type::F64)) {
        return false;
    }
    let (mut has_changed, mut rare) = (false, Vec::new());
    for root in function.values() {
        rare.extend(as_rare_choice(function, root).map(|_| root));
        let ty = function.ty(root);
        if let Some(op) = function.op(root)
            && ty.lanes() > 1
            && has_expansion(op, ty.scalar())
            && function.block_of(root).is_some()
        {
            let (operands, flags) = (function.operands(root).to_vec(), function.flags(root));
            let result = expand(&mut Builder::before(function, root), op, &operands, flags);
            function.replace(root, result);
            rare.extend(as_rare_choice(function, result).map(|_| result));
            has_changed = true;
        }
    }
    // From the end, so that each split moves only the instructions up to the last one.
    rare.iter()
        .rev()
        .for_each(|&select| branch_around(function, select));
    has_changed || !rare.is_empty()
}

/// The operands of a select whose first side is seldom wanted in any lane.
fn as_rare_choice(function: &Function, value: Value) -> Option<[Value; 3]> {
    function
        .matches(value, Op::Select)
        .filter(|_| function.flags(value).contains(Flags::SELDOM))
}

/// Gives such a select a block of its own. Sinking then moves that side's instructions there.
fn branch_around(function: &mut Function, select: Value) {
    let (Some(head), Some(next)) = (function.block_of(select), function.next(select)) else {
        return;
    };
    let ([condition, _, usual], ty, loc) = (
        function.operand_array(select),
        function.ty(select),
        function.loc(select),
    );
    let [arm, join] = [(); 2].map(|()| function.add_block());
    function.move_tail(next, join);
    function.place(select, Position::End(arm));
    function.set_flags(select, Flags::NONE);
    let b = &mut Builder::new(function, Position::End(head), loc);
    let mut is_wanted = b.unary(Op::Freeze, condition);
    if b.ty(condition).is_vector() {
        is_wanted = b.emit(Op::ReduceOr, Type::I1, &[is_wanted]);
    }
    b.branch(is_wanted, arm, join);
    b.position = Position::End(arm);
    b.jump(join);
    let phi = function.add_phi(join, ty, &[]);
    function.replace_uses(select, phi);
    function.set_operands(phi, &[usual, select]);
}
