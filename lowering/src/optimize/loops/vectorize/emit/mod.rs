//! Builds a plan's loops, as a detour around the original.
//!
//! This file gives each value its copies. The others build accesses, and the two kinds of loop.

mod accesses;
mod chain;
mod edges;
mod innermost;
mod panels;
mod reductions;
mod tile;

use dialects::{Flags, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{plan::Plan, roles::Varies};
use crate::{
    analysis::{Flow, Induction, LoopShape},
    cfg::{Block, Loop},
    ir::{Builder, Function, Opcode, Position, Value},
    maths,
    optimize::loops::{
        detour::Guard,
        overlap::{Bounds, Tester},
    },
};

/// A row and a column of the tile.
type Cell = [u32; 2];
type Values = SmallVec<[Value; 8]>;

const CORNER: Cell = [0, 0];

pub(super) fn run(function: &mut Function, flow: &Flow, plan: &Plan, vector_bits: u32) {
    // The detour of a plan that falls back on this one has given the loop another preheader.
    let mut top = plan.nest.top().shape;
    let mut sources = function.cfg().predecessors(top.header).iter().copied();
    top.preheader = sources
        .find(|&from| from != top.latch)
        .expect("a loop has a way in");
    let mut b = top.before_loop(function);
    b.loc = plan.lane_level().shape.location(&b);
    let mut emitter = Emitter {
        bounds: Bounds::new(&mut b, flow, &plan.nest),
        b,
        flow,
        plan,
        top,
        vector_bits,
        names: FxHashMap::default(),
        splats: FxHashMap::default(),
        addresses: FxHashMap::default(),
        iterations: FxHashMap::default(),
    };
    match plan.edges {
        None => emitter.innermost(),
        Some(edges) => emitter.tile(edges),
    }
    for fallback in &plan.fallbacks {
        run(&mut emitter.b, flow, fallback, vector_bits);
    }
    emitter.demote_original();
}

struct Emitter<'a> {
    b: Builder<'a>,
    flow: &'a Flow,
    plan: &'a Plan,
    top: LoopShape,
    vector_bits: u32,
    bounds: Bounds,
    /// What stands for each of the original's values, in each cell where it differs.
    names: FxHashMap<(Value, Cell), Value>,
    splats: FxHashMap<(Value, Block), Value>,
    /// For a stream, before any constant is added.
    addresses: FxHashMap<(usize, Cell, Block), Value>,
    /// Each loop's iteration number: for an axis, that of each row, or of each column's first lane.
    iterations: FxHashMap<Loop, Values>,
}

/// The cell whose copy serves `cell`, for something that varies thus.
fn project([row, column]: Cell, varies: Varies) -> Cell {
    [
        row * u32::from(varies.contains(Varies::BY_ROW)),
        column * u32::from(varies.contains(Varies::BY_LANE)),
    ]
}

impl Emitter<'_> {
    fn go_to(&mut self, block: Block) {
        self.b.position = Position::End(block);
    }

    /// The plan's checks, and that each of these numbers is at least its bound.
    fn guard(&mut self, at_least: &[(Value, u32)]) -> Guard {
        let mut guard = Guard::default();
        let mut tester = Tester {
            b: &mut self.b,
            nest: &self.plan.nest,
            bounds: &self.bounds,
            axes: &self.plan.axes.loops(),
        };
        for &(number, least) in at_least {
            let least = tester.b.int(Type::I64, least.into());
            guard.require(tester.is_at_least(number, least));
        }
        for check in &self.plan.checks {
            tester.require(check, &mut guard);
        }
        guard
    }

    fn count(&mut self, id: Loop) -> Value {
        self.bounds.count(&mut self.b, id)
    }

    /// The cells that have a copy of their own, row by row.
    fn cells(&self, varies: Varies) -> impl Iterator<Item = Cell> + use<> {
        let tile = self.plan.tile;
        let [rows, columns] = project([tile.rows - 1, tile.columns - 1], varies);
        (0..=rows).flat_map(move |row| (0..=columns).map(move |column| [row, column]))
    }

    fn is_wide(&self, value: Value) -> bool {
        self.plan.tile.lanes > 1 && self.plan.roles.varies(value).contains(Varies::BY_LANE)
    }

    /// The type of a `ty` for each lane.
    fn across(&self, ty: Type) -> Type {
        match self.plan.tile.lanes {
            1 => ty,
            lanes => ty.vector(ty.lanes() * lanes),
        }
    }

    fn type_of_copy(&self, value: Value) -> Type {
        match self.is_wide(value) {
            true => self.across(self.b.ty(value)),
            false => self.b.ty(value),
        }
    }

    fn define(&mut self, value: Value, cell: Cell, copy: Value) {
        self.names.insert((value, cell), copy);
    }

    fn get(&self, value: Value, cell: Cell) -> Value {
        match self.plan.roles.needs(value) {
            true => self.names[&(value, project(cell, self.plan.roles.varies(value)))],
            false => value,
        }
    }

    /// The same, for each lane.
    fn wide(&mut self, value: Value, cell: Cell) -> Value {
        let copy = self.get(value, cell);
        if self.is_wide(value) {
            copy
        } else {
            self.splat(copy)
        }
    }

    /// `value` as an operand of the copy of `user`.
    fn input(&mut self, user: Value, value: Value, cell: Cell) -> Value {
        match self.is_wide(user) {
            true => self.wide(value, cell),
            false => self.get(value, cell),
        }
    }

    fn splat(&mut self, scalar: Value) -> Value {
        let (ty, block) = (self.across(self.b.ty(scalar)), self.b.block());
        match self.b.as_bits(scalar) {
            _ if !ty.is_vector() => scalar,
            Some(bits) => self.b.bits(ty, bits),
            None if self.b.ty(scalar).is_vector() => {
                let period = self.b.ty(scalar).lanes();
                self.b
                    .shuffle([scalar; 2], (0..ty.lanes()).map(|lane| lane % period))
            }
            None => *(self.splats.entry((scalar, block)))
                .or_insert_with(|| self.b.emit(Op::Splat, ty, &[scalar])),
        }
    }

    fn iteration(&self, id: Loop, [row, column]: Cell) -> Value {
        let index = match id {
            _ if id == self.plan.axes.lanes => column,
            _ if Some(id) == self.plan.axes.rows => row,
            _ => 0,
        };
        self.iterations[&id][index as usize]
    }

    /// One cell's copy of a pure instruction, or of an axis's induction.
    fn compute(&mut self, value: Value, cell: Cell) -> Value {
        let plan = self.plan;
        if let Some((induction, id, _)) = plan.axes.induction(&self.b, &plan.nest, value) {
            let ty = self.b.ty(value);
            let (first, step) = self.advance(induction, ty, self.iteration(id, cell), cell);
            if !self.is_wide(value) {
                return first;
            }
            let [first, step] = [first, step].map(|scalar| self.splat(scalar));
            let offsets = (0..plan.tile.lanes).map(u128::from).collect();
            let offsets = self.b.constant(ty.vector(plan.tile.lanes), offsets);
            let offsets = self.b.binary(Op::Mul, step, offsets);
            return self.b.binary(induction.op, first, offsets);
        }
        let operands = Values::from(self.b.operands(value)).into_iter();
        let operands: Values = operands.map(|each| self.input(value, each, cell)).collect();
        self.apply(value, self.type_of_copy(value), &operands)
    }

    /// The operation of `value` on other operands.
    fn apply(&mut self, value: Value, ty: Type, operands: &[Value]) -> Value {
        let (opcode, flags) = (self.b.opcode(value), self.b.flags(value));
        match self.maths_in_line(value) {
            Some(op) => maths::expand(&mut self.b, op, operands, flags),
            None => self.b.emit_flagged(opcode, ty, operands, flags),
        }
    }

    fn maths_in_line(&self, value: Value) -> Option<Op> {
        let op = self.b.op(value).filter(|_| self.is_wide(value))?;
        maths::has_expansion(op, self.b.ty(value).scalar()).then_some(op)
    }

    /// An induction's value after `count` iterations, and its step, both as a `ty`.
    fn advance(&mut self, of: &Induction, ty: Type, count: Value, cell: Cell) -> (Value, Value) {
        let inputs = [of.start, of.step].map(|value| match self.plan.edges {
            Some(_) => self.get(value, cell),
            None => value,
        });
        let [start, step, count] =
            [inputs[0], inputs[1], count].map(|value| self.b.resize(value, ty, Op::ZExt));
        let travel = self.b.binary(Op::Mul, count, step);
        (self.b.binary(of.op, start, travel), step)
    }

    fn mark(&mut self, block: Block, flags: Flags) {
        let branch = self.b.terminator(block);
        debug_assert_eq!(self.b.opcode(branch), Opcode::Branch);
        self.b.set_flags(branch, flags);
    }

    /// The original gives the same bits as the lanes do, and gets no more code spent on it.
    fn demote_original(&mut self) {
        let plan = self.plan;
        for level in &plan.nest.levels {
            let is_short_rest = plan.checks.is_empty() && level.constant_count().is_some();
            let rarity = if is_short_rest
                || plan
                    .checks
                    .iter()
                    .any(|check| check.may_well_fail(&plan.nest))
            {
                Flags::NONE
            } else {
                Flags::SELDOM
            };
            self.mark(level.shape.latch, Flags::VECTORIZED | rarity);
        }
        for &value in &plan.nest.body {
            if self.maths_in_line(value).is_some() {
                (self.b.position, self.b.loc) = (Position::Before(value), self.b.loc(value));
                let operands = Values::from(self.b.operands(value));
                let expanded = self.apply(value, self.b.ty(value), &operands);
                self.b.replace_uses(value, expanded);
                self.b.remove(value);
            }
        }
    }
}
