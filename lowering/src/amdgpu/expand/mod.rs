//! Writes out the operations that take a sequence here, once legalization has made them scalar:
//! integer division, square roots and the maths library. `docs/amdgpu-maths.md` has their errors.

mod coefficients;
mod division;
mod exponential;
mod logarithm;
mod reduction;
mod square_root;
mod stack_atomics;
mod term;
mod trigonometry;

use std::cell::RefCell;

pub use coefficients::TURNS_PER_RADIAN;
use coefficients::{LOG2_10, LOG2_E};
use dialects::{Flags, Op, Type};
use reduction::Angle;
use rustc_hash::FxHashMap;
use term::{Formula, Term};

use crate::{
    cfg::Block,
    ir::{Builder, Function, Value},
    maths::logarithm::Base,
};

/// Whether `expand` replaces `op`.
pub fn handles(op: Op, ty: Type) -> bool {
    match op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => ty == Type::I32,
        Op::FRem | Op::Ldexp => false,
        _ => (op == Op::Sqrt || op.info().libm.is_some()) && matches!(ty, Type::F32 | Type::F64),
    }
}

/// Returns whether anything changed. What it builds is legal, but some of it is repeated or dead.
pub fn expand(function: &mut Function) -> bool {
    let has_updates = stack_atomics::expand(function);
    let is_handled =
        |&value: &Value| (function.op(value)).is_some_and(|op| handles(op, function.ty(value)));
    let roots: Vec<Value> = function.values().filter(is_handled).collect();
    let angles = reduce_angles(function, &roots);
    for &root in &roots {
        let op = function.op(root).expect("it was chosen by its operation");
        let operands = function.operands(root);
        let operands = [operands[0], operands[operands.len() - 1]];
        let formula = formula_for(function, root);
        let [x, y] = operands.map(|operand| formula.term(operand));
        let result = match angles.get(&root) {
            Some(&angle) => trigonometry::circular(op, x, angle).value,
            None => write_out(op, x, y).value,
        };
        function.replace_uses(root, result);
        function.remove(root);
    }
    has_updates || !roots.is_empty()
}

fn formula_for(function: &mut Function, root: Value) -> Formula<'_> {
    let mut flags = function.flags(root);
    let mut flushes = function.attributes.denormals.may_flush_f32;
    if is_for_halves(function, root) {
        flushes = true;
        // The quick forms of these are good to far more bits than a half has.
        let quick = [Op::Exp, Op::Exp2, Op::Exp10, Op::Cosh, Op::Log10, Op::Pow];
        if function.op(root).is_some_and(|op| quick.contains(&op)) {
            flags |= Flags::AFN;
        }
    }
    Formula {
        builder: RefCell::new(Builder::before(function, root)),
        flags,
        flushes,
    }
}

/// Whether `root` only takes halves, and its result is only rounded to one.
fn is_for_halves(function: &Function, root: Value) -> bool {
    let is_extended = |&operand: &Value| {
        let source = function.matches(operand, Op::FExt);
        source.is_some_and(|[half]| function.ty(half) == Type::F16)
    };
    let rounds = |user| function.op(user) == Some(Op::FTrunc) && function.ty(user) == Type::F16;
    function.operands(root).iter().all(is_extended) && function.users(root).all(rounds)
}

/// The angle of each circular function that needs one. Those of one block and operand share it.
fn reduce_angles(function: &mut Function, roots: &[Value]) -> FxHashMap<Value, Angle> {
    let needs_angle = |function: &Function, value| match function.op(value) {
        Some(Op::Sin | Op::Cos) => {
            function.ty(value) == Type::F64 || !function.flags(value).contains(Flags::AFN)
        }
        op => op == Some(Op::Tan),
    };
    let users = roots.iter().filter(|&&root| needs_angle(function, root));
    let mut blocks: Vec<Block> = users.filter_map(|&user| function.block_of(user)).collect();
    blocks.sort_unstable();
    blocks.dedup();
    let mut angles = FxHashMap::default();
    for block in blocks {
        let mut firsts = FxHashMap::default();
        let users: Vec<[Value; 2]> = (function.instructions(block))
            .filter(|&value| needs_angle(function, value))
            .map(|user| {
                [
                    user,
                    *firsts.entry(function.operand(user, 0)).or_insert(user),
                ]
            })
            .collect();
        // From the end, so that each instruction moves once.
        for &[user, _] in users.iter().rev().filter(|[user, first]| user == first) {
            let operand = function.operand(user, 0);
            let formula = formula_for(function, user);
            angles.insert(user, reduction::reduce(formula.term(operand), user));
        }
        for [user, first] in users {
            angles.insert(user, angles[&first]);
        }
    }
    angles
}

fn write_out<'f>(op: Op, x: Term<'f>, y: Term<'f>) -> Term<'f> {
    match op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => division::divide(op, x, y),
        Op::Sqrt => square_root::square_root(x),
        Op::Exp => exponential::exp(x, Some(LOG2_E)),
        Op::Exp2 => exponential::exp(x, None),
        Op::Exp10 => exponential::exp(x, Some(LOG2_10)),
        Op::Expm1 => exponential::expm1(x),
        Op::Sinh => exponential::sinh(x),
        Op::Cosh => exponential::cosh(x),
        Op::Tanh => exponential::tanh(x),
        Op::Erf => exponential::erf(x),
        Op::Erfc => exponential::erfc(x),
        Op::Log => logarithm::log(x, Base::E),
        Op::Log2 => logarithm::log(x, Base::Two),
        Op::Log10 => logarithm::log(x, Base::Ten),
        Op::Log1p => logarithm::log1p(x),
        Op::Asinh => logarithm::asinh(x),
        Op::Acosh => logarithm::acosh(x),
        Op::Atanh => logarithm::atanh(x),
        Op::Pow => logarithm::pow(x, y),
        Op::Cbrt => logarithm::cbrt(x),
        Op::Sin | Op::Cos => trigonometry::approximate(op, x),
        Op::Asin => trigonometry::asin(x),
        Op::Acos => trigonometry::acos(x),
        Op::Atan => trigonometry::atan(x),
        Op::Atan2 => trigonometry::atan2(x, y),
        _ => unreachable!("{op:?} is not expanded"),
    }
}
