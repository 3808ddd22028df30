//! The maths library written out in line, for the CPUs' vectors. `docs/maths.md` is its manual.
//!
//! Each expansion is lanewise, has no branch and no table, and is within one unit in the last place.
//! It carries no fast-math flag, so a scalar and a lane get the same bits. It is also the same in
//! every denormal mode: flushing on the way keeps the bound for normal operands and results.
//!
//! AMDGPU's expansions start from its hardware's estimates, and share [`term`] and [`constants`].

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
        Op::Pow => Binary(power::pow),
        Op::Sin if has_wider_type => Unary(trigonometry::sin),
        Op::Cos if has_wider_type => Unary(trigonometry::cos),
        Op::Tan if has_wider_type => Unary(trigonometry::tan),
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
    expand(&mut builder, op, &[operand; 2][..op.info().arity], flags);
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

/// Writes out each function of a vector, which would otherwise be a call for each lane. Returns
/// whether there was one.
pub(crate) fn expand_vectors(function: &mut Function) -> bool {
    let mut present = OPS
        .iter()
        .map(|info| info.op)
        .filter(|&op| function.may_have(op));
    if !present.any(|op| has_expansion(op, Type::F32) || has_expansion(op, Type::F64)) {
        return false;
    }
    let mut has_changed = false;
    for root in function.values() {
        let ty = function.ty(root);
        if let Some(op) = function.op(root)
            && ty.lanes() > 1
            && has_expansion(op, ty.scalar())
            && function.block_of(root).is_some()
        {
            let (operands, flags) = (function.operands(root).to_vec(), function.flags(root));
            let result = expand(&mut Builder::before(function, root), op, &operands, flags);
            function.replace(root, result);
            has_changed = true;
        }
    }
    has_changed
}
