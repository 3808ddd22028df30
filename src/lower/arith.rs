//! `arith` and `index`, and the way from an operation on each lane to its rows.

use dialects::{Constant, FloatCondition, IntCondition, Op, Signedness, Type};
use lowering::ir::Value;
use melior::ir::{ValueLike, operation::OperationLike};
use smallvec::SmallVec;

use super::{
    attributes::Stored,
    function::{Lowerer, results},
    host::Leaves,
    table::Lower,
    types::{Form, Sort},
};
use crate::{
    failure::Reading,
    ops::{
        self, op_named,
        properties::{Operation, Properties},
    },
};

/// Builds one row of a result, of the given type, from a row of each operand.
pub type OnRows<'f, 'a, 'c> = &'f dyn Fn(&mut Lowerer<'a, 'c>, &[Value], Type) -> Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
    NearestAway,
}

impl Rounding {
    fn of(operation: Operation) -> Self {
        use Rounding::*;
        let number = operation.number("roundingmode").unwrap_or(0);
        [NearestEven, Down, Up, TowardZero, NearestAway][number as usize]
    }
}

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "constant" => |l, op| l.constant(op),
        "select" => |l, op| l.choose(op),
        "bitcast" => |l, op| l.reinterpret(op),
        "index_cast" => |l, op| l.cast_integer(op, Op::SExt),
        "index_castui" => |l, op| l.cast_integer(op, Op::ZExt),
        "extf" | "truncf" => |l, op| l.cast_float(op),
        "scaling_extf" => |l, op| l.scale(op, Op::FMul),
        "scaling_truncf" => |l, op| l.scale(op, Op::FDiv),
        "ceildivsi" => |l, op| l.lanewise(op, &|l, x, _| l.divide_rounding(x[0], x[1], Op::Add)),
        "floordivsi" => |l, op| l.lanewise(op, &|l, x, _| l.divide_rounding(x[0], x[1], Op::Sub)),
        "ceildivui" => |l, op| l.lanewise(op, &|l, x, _| l.divide_up_unsigned(x[0], x[1])),
        "addui_extended" => |l, op| {
            l.lanewise(op, &|l, x, _| l.add(x[0], x[1]))?;
            l.lanewise_result(op, 1, &|l, x, _| {
                let sum = l.add(x[0], x[1]);
                l.compare(IntCondition::Ult, sum, x[0])
            })
        },
        "mulsi_extended" => |l, op| l.multiply_extended(op, Signedness::Signed),
        "mului_extended" => |l, op| l.multiply_extended(op, Signedness::Unsigned),
        _ => return None,
    })
}

pub fn index_lowering(name: &str) -> Option<Lower> {
    match name {
        "constant" | "bool.constant" => lowering("constant"),
        "casts" => lowering("index_cast"),
        "castu" => lowering("index_castui"),
        "ceildivs" | "ceildivu" | "floordivs" => lowering(&format!("{name}i")),
        "sizeof" => Some(|l, op| l.lanewise(op, &|l, _, _| l.index(64))),
        "cmp" => Some(|l, op| {
            const NAMES: [&str; 10] = [
                "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge",
            ];
            let name = l.keyword_of(op, "pred");
            let number = NAMES.iter().position(|known| **known == *name);
            let condition = IntCondition::ALL[number.expect("it is a predicate")];
            l.lanewise(op, &|l, x, _| l.compare(condition, x[0], x[1]))
        }),
        _ => None,
    }
}

/// Each of the other operations of `index` is one of `arith`, whose name ends in `i`.
pub fn index_twin(name: &str) -> Option<Op> {
    op_named(&format!("arith.{}i", name.strip_prefix("index.")?))
}

impl<'a, 'c> Lowerer<'a, 'c> {
    pub fn pure(&mut self, operation: Operation<'c>, mut op: Op) -> Reading<()> {
        if matches!(op, Op::ICmp(_) | Op::FCmp(_) | Op::MulWide(_)) {
            op = (self.reader().op(operation)).expect("its variant was verified");
        }
        let (first, result) = (
            self.form(operation.input(0))?,
            self.form(operation.output())?,
        );
        let flags = self.flags(operation);
        if let Some(form) = [&first, &result].into_iter().find(|form| !form.has_lanes()) {
            let is_flat = form.shape.len() <= 1 && first.small.or(result.small).is_none();
            return match form.sort {
                Sort::Opaque if is_flat => self.host.pass_on_as(operation, Some(op)),
                _ => Err(form.unsupported()),
            };
        } else if first.small.is_some() || result.small.is_some() {
            return self.on_floats(operation, &|l, x, ty| l.emit_flagged(op, ty, x, flags));
        } else if first.is_wide || result.is_wide {
            return self.lanewise(operation, &|l, x, ty| l.host.emit(op.into(), ty, x, flags));
        } else if first.leaf_count > 1 {
            return self.lanewise(operation, &|l, x, ty| l.emit_flagged(op, ty, x, flags));
        }
        let operands: SmallVec<[_; 3]> = (0..op.info().arity)
            .map(|index| self.input(operation, index))
            .collect();
        let value = self.emit_flagged(op, result.leaf, &operands, flags);
        self.give(operation, value)
    }

    pub fn lanewise(&mut self, operation: Operation<'c>, build: OnRows<'_, 'a, 'c>) -> Reading<()> {
        self.lanewise_result(operation, 0, build)
    }

    /// Defines one result, row by row.
    pub fn lanewise_result(
        &mut self,
        operation: Operation<'c>,
        index: usize,
        build: OnRows<'_, 'a, 'c>,
    ) -> Reading<()> {
        let result = results(operation).nth(index).expect("it was verified");
        let mut operands = SmallVec::<[Leaves; 3]>::new();
        for operand in operation.operands() {
            self.lanes_of(operand.r#type())?;
            operands.push(self.leaves(operand));
        }
        let form = self.lanes_of(result.r#type())?;
        let rows = (0..form.leaf_count).map(|row| {
            let of = |leaves: &Leaves| *leaves.get(row).unwrap_or(&leaves[0]);
            let inputs: SmallVec<[_; 3]> = operands.iter().map(of).collect();
            build(self, &inputs, form.leaf)
        });
        let rows = rows.collect();
        self.define(result, rows)
    }

    /// The form of a type that must be a number or a vector of them.
    pub fn lanes_of(&mut self, ty: melior::ir::Type<'c>) -> Reading<std::rc::Rc<Form<'c>>> {
        let form = self.form_of(ty)?;
        match form.has_lanes() {
            true => Ok(form),
            false => Err(form.unsupported()),
        }
    }

    pub fn on_floats(
        &mut self,
        operation: Operation<'c>,
        build: OnRows<'_, 'a, 'c>,
    ) -> Reading<()> {
        self.on_floats_result(operation, 0, build)
    }

    /// As [`Self::lanewise_result`], but small floats are worked on in a type that is wide enough
    /// for the second rounding to change nothing.
    pub fn on_floats_result(
        &mut self,
        operation: Operation<'c>,
        index: usize,
        build: OnRows<'_, 'a, 'c>,
    ) -> Reading<()> {
        let mut formats = SmallVec::<[_; 3]>::new();
        for operand in operation.operands() {
            formats.push(self.form(operand)?.small);
        }
        let result = self.form(operation.output())?.small;
        let needs_doubles = formats.len() == 3 || formats[0].is_none();
        let wide = if needs_doubles { Type::F64 } else { Type::F32 };
        self.lanewise_result(operation, index, &|l, rows, ty| {
            let widen = |(&row, format): (&Value, &Option<_>)| match *format {
                Some(format) => l.extend_small(row, format, wide),
                None => row,
            };
            let rows: SmallVec<[_; 3]> = rows.iter().zip(&formats).map(widen).collect();
            let Some(format) = result else {
                return build(l, &rows, ty);
            };
            let exact = build(l, &rows, ty.with_element(wide.element()));
            l.round_to_small(exact, format, Rounding::NearestEven)
        })
    }

    fn constant(&mut self, operation: Operation<'c>) -> Reading<()> {
        let attribute = operation.property("value").expect("a constant has a value");
        let form = self.form(operation.output())?;
        let ty = form.leaf;
        match form.sort {
            _ if form.is_wide => self.host.pass_on_as(operation, None),
            Sort::Number => {
                let bits = ops::constant(attribute, ty).ok_or_else(|| form.unsupported())?;
                let value = self.host.constant(ty, bits);
                self.give(operation, value)
            }
            Sort::Vector => {
                let (stored, width) = (Stored::of(attribute)?, ty.lanes() as usize);
                let lane = |index| stored.bits(index) & ty.lane_mask();
                let rows = (0..form.leaf_count).map(|row| {
                    let lanes = match stored.is_splat {
                        true => Constant::Splat(lane(0)),
                        false => (row * width..(row + 1) * width).map(lane).collect(),
                    };
                    self.host.constant(ty, lanes)
                });
                let rows = rows.collect();
                self.define(operation.output(), rows)
            }
            Sort::Opaque => self.host.pass_on_as(operation, None),
            _ => Err(form.unsupported()),
        }
    }

    /// A value of any type may be selected.
    fn choose(&mut self, operation: Operation<'c>) -> Reading<()> {
        let [conditions, if_true, if_false] = [0, 1, 2].map(|at| self.leaves(operation.input(at)));
        let leaves = (conditions.iter().cycle().zip(if_true).zip(if_false))
            .map(|((&condition, a), b)| self.select(condition, a, b));
        let leaves = leaves.collect();
        self.define(operation.output(), leaves)
    }

    pub fn reinterpret(&mut self, operation: Operation<'c>) -> Reading<()> {
        match self.form(operation.output())?.buffer() {
            Some(_) => self.forward(operation),
            None => self.lanewise(operation, &|l, x, ty| l.bitcast(x[0], ty)),
        }
    }

    /// The results are the operands.
    pub fn forward(&mut self, operation: Operation<'c>) -> Reading<()> {
        let leaves = self.gather(operation.operands());
        self.give_all(operation, &leaves)
    }

    fn cast_integer(&mut self, operation: Operation<'c>, extension: Op) -> Reading<()> {
        // An integer that has no lanes is wider than an index.
        if !self.form(operation.input(0))?.has_lanes() {
            return self.pure(operation, Op::Trunc);
        } else if !self.form(operation.output())?.has_lanes() {
            return self.pure(operation, extension);
        }
        self.lanewise(operation, &|l, x, ty| {
            l.resize(x[0], ty.lane_bits(), extension)
        })
    }

    fn cast_float(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (from, to) = (
            self.form(operation.input(0))?,
            self.form(operation.output())?,
        );
        let rounding = Rounding::of(operation);
        let is_plain = from.small.or(to.small).is_none() && rounding == Rounding::NearestEven;
        if is_plain {
            let is_extension = ops::structure::name(operation) == "arith.extf";
            return self.pure(operation, if is_extension { Op::FExt } else { Op::FTrunc });
        }
        from.refuse_wide()?;
        if to.is_wide {
            return self.lanewise(operation, &|l, x, ty| {
                let exact = l.as_float(x[0], &from);
                l.emit(Op::FExt, ty, &[exact])
            });
        }
        self.lanewise(operation, &|l, x, _| {
            let exact = l.as_float(x[0], &from);
            l.round_to(exact, &to, rounding)
        })
    }

    /// A row of `form` as floats that the back end has, with the same values.
    pub fn as_float(&mut self, row: Value, form: &Form) -> Value {
        match form.small {
            Some(format) => self.extend_small(row, format, Type::F32),
            None => row,
        }
    }

    /// The reverse, for floats of any values.
    fn round_to(&mut self, row: Value, form: &Form, rounding: Rounding) -> Value {
        let is_exact =
            self.ty(row).lane_bits() < form.leaf.lane_bits() || self.ty(row) == form.leaf;
        match form.small {
            Some(format) => self.round_to_small(row, format, rounding),
            None if is_exact || rounding == Rounding::NearestEven => {
                self.convert_float(row, form.leaf)
            }
            None => self.round_directed(row, form.leaf, rounding),
        }
    }

    /// Multiplies by a power of two in the result's type, or divides by it in the operand's.
    fn scale(&mut self, operation: Operation<'c>, op: Op) -> Reading<()> {
        let (from, scale) = (
            self.form(operation.input(0))?,
            self.form(operation.input(1))?,
        );
        let to = self.form(operation.output())?;
        [&from, &scale, &to]
            .iter()
            .try_for_each(|form| form.refuse_wide())?;
        let working = if op == Op::FMul { &to } else { &from };
        let (flags, rounding) = (self.flags(operation), Rounding::of(operation));
        self.lanewise(operation, &|l, x, _| {
            let factor = l.as_power_of_two(x[1], &scale);
            let operands = [l.as_float(x[0], &from), factor].map(|operand| {
                let converted = l.round_to(operand, working, Rounding::NearestEven);
                l.as_float(converted, working)
            });
            let scaled = l.flagged(op, &operands, flags);
            l.round_to(scaled, &to, rounding)
        })
    }

    /// Rounds to nearest, then steps to the neighbour if need be.
    fn round_directed(&mut self, x: Value, ty: Type, rounding: Rounding) -> Value {
        let (wide, width) = (self.ty(x), ty.lane_bits());
        let value_of = |l: &mut Self, bits| {
            let narrow = l.bitcast(bits, ty);
            l.convert_float(narrow, wide)
        };
        let step = |l: &mut Self, op, bits, condition| {
            let one = l.resize(condition, width, Op::ZExt);
            l.binary(op, bits, one)
        };
        let nearest = self.convert_float(x, ty);
        let nearest = self.bitcast(nearest, ty.as_int());
        let magnitudes = [value_of(self, nearest), x].map(|value| self.unary(Op::FAbs, value));
        let overshot = self.compare_floats(FloatCondition::Ogt, magnitudes[0], magnitudes[1]);
        let inner = step(self, Op::Sub, nearest, overshot);
        let inner_value = value_of(self, inner);
        let bits = match rounding {
            Rounding::Down | Rounding::Up => {
                let side = match rounding {
                    Rounding::Down => FloatCondition::Ogt,
                    _ => FloatCondition::Olt,
                };
                let falls_short = self.compare_floats(side, inner_value, x);
                step(self, Op::Add, inner, falls_short)
            }
            // The wider type holds the midpoint of two neighbours exactly.
            Rounding::NearestAway => {
                let outer = self.binary_int(Op::Add, inner, 1);
                let (outer_value, half) = (value_of(self, outer), self.float(wide, 0.5));
                let gap = self.binary(Op::FSub, outer_value, inner_value);
                let half_gap = self.binary(Op::FMul, gap, half);
                let midpoint = self.binary(Op::FAdd, inner_value, half_gap);
                let is_tie = self.compare_floats(FloatCondition::Oeq, midpoint, x);
                self.select(is_tie, outer, nearest)
            }
            Rounding::TowardZero => inner,
            Rounding::NearestEven => nearest,
        };
        self.bitcast(bits, ty)
    }

    /// A signed quotient that is rounded up, for `Add`, or down, for `Sub`.
    fn divide_rounding(&mut self, a: Value, b: Value, direction: Op) -> Value {
        let quotient = self.binary(Op::SDiv, a, b);
        let whole = self.mul(quotient, b);
        let is_inexact = self.compare(IntCondition::Ne, whole, a);
        let signs = self.binary(Op::Xor, a, b);
        let side = match direction {
            Op::Add => IntCondition::Sge,
            _ => IntCondition::Slt,
        };
        let was_rounded_away = self.compare_int(side, signs, 0);
        let needs_step = self.and(is_inexact, was_rounded_away);
        let step = self.resize(needs_step, self.ty(a).lane_bits(), Op::ZExt);
        self.binary(direction, quotient, step)
    }

    fn divide_up_unsigned(&mut self, a: Value, b: Value) -> Value {
        let below = self.binary_int(Op::Sub, a, 1);
        let quotient = self.binary(Op::UDiv, below, b);
        let next = self.binary_int(Op::Add, quotient, 1);
        let is_zero = self.compare_int(IntCondition::Eq, a, 0);
        self.select(is_zero, a, next)
    }

    fn multiply_extended(
        &mut self,
        operation: Operation<'c>,
        signedness: Signedness,
    ) -> Reading<()> {
        let high = match signedness {
            Signedness::Signed => Op::SMulHigh,
            Signedness::Unsigned => Op::UMulHigh,
        };
        self.lanewise(operation, &|l, x, _| l.mul(x[0], x[1]))?;
        self.lanewise_result(operation, 1, &|l, x, _| l.binary(high, x[0], x[1]))
    }
}
