//! Partial unrolling: runs several iterations of a small counted loop at a time.
//!
//! A main loop on a [`Detour`] runs `factor` iterations a turn, and the original runs the rest. A
//! reduction that would keep the main loop waiting is split into partial results, joined after it.

use cranelift_entity::SecondaryMap;
use dialects::{Flags, Op};
use smallvec::{SmallVec, smallvec};

use super::{
    accumulators::Accumulator,
    detour::{Detour, Turns},
    in_step,
    work::Work,
};
use crate::{
    analysis::{Flow, LoopShape, data_of},
    cfg::Block,
    ir::{Builder, Function, Opcode, Position, Value},
    optimize::{Context, Tuning, branches, duplicate::copy_instruction, size::registers},
};

/// So many copies pay even in a loop that they leave one turn.
const USUAL_FACTOR: u32 = 4;
/// The instructions that each copy may have, of those that a target wants in step.
const STEPPED_SIZE: u32 = 12;

/// A loop of one block that counts down to zero.
pub(in crate::optimize) struct Plan {
    pub(super) shape: LoopShape,
    pub(super) countdown: Value,
    pub(super) choice: Choice,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    factor: u32,
    /// The work in one iteration, in instructions.
    size: u32,
    count: Option<u64>,
    is_in_step: bool,
}

impl Choice {
    /// How to unroll a loop that runs `count` times, if at all. Takes its growth off `budget`.
    pub fn of(
        function: &Function,
        flow: &Flow,
        shape: &LoopShape,
        context: &Context,
        count: Option<u64>,
        budget: &mut u32,
    ) -> Option<Self> {
        (shape.header == shape.latch && !shape.stays_rolled(function)).then_some(())?;
        // A wave whose lanes have different counts would run both loops to their longest.
        (count.is_some() || !context.limits().has_divergent_branches).then_some(())?;
        let tuning = context.target.tuning();
        let is_in_step = tuning.vectors_in_step() > 1 && in_step::is_possible(function, shape);
        let stepped = if is_in_step {
            tuning.vectors_in_step()
        } else {
            0
        };
        let limit = (tuning.limits().partly_unrolled_instructions).max(stepped * STEPPED_SIZE);
        let copies = stepped.max(tuning.limits().most_copies);
        let largest = (count.unwrap_or(u64::MAX) / 2).min(copies.into()) as u32;
        let work = Work::of(function, flow, shape, context, limit / 2)
            .filter(|w| !w.is_slow && !w.is_convergent)?;
        let most = (limit / work.size.max(1)).min(largest.max(USUAL_FACTOR));
        let divides = |&factor: &u32| count.is_some_and(|n| n.is_multiple_of(factor.into()));
        let factor = (2..=most)
            .rfind(divides)
            .unwrap_or(1 << most.checked_ilog2()?);
        if factor < 2 || count.is_some_and(|count| count < 2 * u64::from(factor)) {
            return None;
        }
        *budget = budget.checked_sub(factor * work.size)?;
        Some(Self {
            factor,
            size: work.size,
            count,
            is_in_step,
        })
    }
}

/// One phi of the original loop, and what stands for it in the main loop.
struct Carried {
    phi: Value,
    next: Value,
    accumulator: Option<Accumulator>,
    /// The main loop's phis: one for each partial result.
    main_phis: SmallVec<[Value; 4]>,
    /// For a pointer with a step that is not constant: how far each iteration leaves it from the
    /// main loop's phi. Accesses add these for free, so it is stepped once a turn.
    multiples: SmallVec<[Value; 4]>,
    /// The values of the main loop's phis so far.
    current: SmallVec<[Value; 4]>,
}

pub(in crate::optimize) fn run(function: &mut Function, plans: &[Plan], context: &Context) {
    let mut names = SecondaryMap::new();
    for plan in plans {
        let mut unroller = Unroller {
            carried: Vec::new(),
            body: function.instructions(plan.shape.header).collect(),
            function,
            plan,
            names: &mut names,
        };
        unroller.unroll(context);
    }
}

struct Unroller<'a> {
    function: &'a mut Function,
    plan: &'a Plan,
    body: Vec<Value>,
    carried: Vec<Carried>,
    /// The main loop's latest value for each of the original's.
    names: &'a mut SecondaryMap<Value, Option<Value>>,
}

impl Unroller<'_> {
    fn unroll(&mut self, context: &Context) {
        let Plan { shape, choice, .. } = *self.plan;
        let count = self.function.incoming(self.plan.countdown, shape.preheader);
        let b = &mut shape.before_loop(self.function);
        let turns = Turns::new(b, count, choice.factor);
        let is_taken = turns.are_any(b);
        let detour = Detour::open(self.function, &shape, &[shape.header], is_taken);
        let [main, main_exit] = [(); 2].map(|()| self.function.add_block());
        self.builder(detour.entry).jump(main);

        self.add_main_phis(main, context);
        self.copy_iterations(main);
        if choice.is_in_step {
            let length = self.body.len() - self.carried.len() - 1;
            in_step::interleave(self.function, main, length);
        }
        let undecided = self.function.undefined(dialects::Type::I1);
        self.builder(main).branch(undecided, main, main_exit);
        let main_shape = LoopShape {
            preheader: detour.entry,
            header: main,
            latch: main,
            ..shape
        };
        main_shape.count_down(self.function, turns.count);
        self.close_main_phis();

        let finals = self.join_partial_results(main_exit);
        detour.leave(&mut self.builder(main_exit), turns);
        detour.deliver(self.function, |value| self.names[value].unwrap_or(value));
        for (carried, value) in self.carried.iter().zip(finals) {
            match carried.phi == self.plan.countdown {
                true => detour.restart(self.function, carried.phi, turns.left),
                false => detour.resume(self.function, carried.phi, value),
            }
        }
        for &value in &self.body {
            self.names[value] = None;
        }
        let most_left = choice
            .count
            .map_or(choice.factor.into(), |n| n % u64::from(choice.factor) + 1)
            - 1;
        if most_left <= 1 {
            branches::jump_only_to(self.function, shape.latch, detour.exit);
        }
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        let loc = self
            .function
            .loc(self.function.terminator(self.plan.shape.latch));
        Builder::new(self.function, Position::End(block), loc)
    }

    fn add_main_phis(&mut self, main: Block, context: &Context) {
        let (function, Plan { shape, choice, .. }) = (&mut *self.function, self.plan);
        let tuning = context.target.tuning();
        let phis: Vec<Value> = function.phis(shape.header).collect();
        let types = phis.iter().map(|&phi| function.ty(phi));
        let types = types.filter(|ty| ty.is_vector() || ty.is_float());
        let held = types
            .map(|ty| registers(ty, tuning.limits()))
            .sum::<u32>()
            .max(2);
        let most_parts = (tuning.limits().vector_registers / 2 / held).min(choice.factor);
        let width = u32::from(context.target.issue_width());
        let mut spare_registers =
            (tuning.limits().integer_registers / 2).saturating_sub(phis.len() as u32);
        let latch_column = function.cfg().predecessor_index(shape.latch, shape.header);
        for phi in phis {
            let start = function.operand(phi, 1 - latch_column);
            let is_inside = |user| function.block_of(user) == Some(shape.header);
            let accumulator = Accumulator::of(function, shape, phi, &is_inside, tuning)
                .filter(Accumulator::may_regroup);
            let wanted = (accumulator.as_ref())
                .map_or(1, |a| (a.latency * width).div_ceil(choice.size.max(1)));
            let mut even = (1..=most_parts).filter(|&parts| choice.factor.is_multiple_of(parts));
            let largest = even.clone().next_back().unwrap_or(1);
            let parts = even.find(|&parts| parts >= wanted).unwrap_or(largest);
            let accumulator = accumulator.filter(|_| parts > 1);
            let mut main_phis: SmallVec<[Value; 4]> = smallvec![start];
            if let Some(accumulator) = &accumulator {
                main_phis.resize(parts as usize, accumulator.neutral(function, start));
            }
            for value in &mut main_phis {
                *value = function.add_phi(main, function.ty(phi), &[*value]);
            }
            let next = function.operand(phi, latch_column);
            let mut multiples = SmallVec::new();
            if spare_registers >= choice.factor
                && let Some(step) = indexable_step(function, shape, phi, next, tuning)
            {
                spare_registers -= choice.factor;
                let b = &mut shape.before_loop(function);
                multiples
                    .extend((1..=choice.factor).map(|k| b.binary_int(Op::Mul, step, k.into())));
            }
            self.carried.push(Carried {
                phi,
                next,
                multiples,
                accumulator,
                current: main_phis.clone(),
                main_phis,
            });
        }
    }

    fn copy_iterations(&mut self, main: Block) {
        let instructions = &self.body[self.carried.len()..self.body.len() - 1];
        for copy in 0..self.plan.choice.factor as usize {
            for carried in &self.carried {
                self.names[carried.phi] = Some(carried.current[copy % carried.current.len()]);
            }
            for &value in instructions {
                let rename = |operand| self.names[operand].unwrap_or(operand);
                let twin = copy_instruction(self.function, value, Position::End(main), rename);
                self.names[value] = Some(twin);
            }
            for carried in &mut self.carried {
                let part = copy % carried.current.len();
                carried.current[part] = self.names[carried.next].unwrap_or(carried.next);
                if let Some(&distance) = carried.multiples.get(copy) {
                    let operands = [carried.main_phis[0], distance];
                    self.function.set_operands(carried.current[0], &operands);
                }
                // A partial sum may wrap where the whole one did not.
                let chain = carried.accumulator.iter().flat_map(|a| &a.chain);
                for twin in chain.filter_map(|&link| self.names[link]) {
                    self.function
                        .set_flags(twin, self.function.flags(twin) & Flags::FAST);
                }
            }
        }
    }

    fn close_main_phis(&mut self) {
        for carried in &self.carried {
            for (&phi, &next) in carried.main_phis.iter().zip(&carried.current) {
                self.function.push_operand(phi, next);
            }
        }
    }

    /// Each carried value after the main loop.
    fn join_partial_results(&mut self, block: Block) -> Vec<Value> {
        let loc = self.builder(block).loc;
        let b = &mut Builder::new(self.function, Position::End(block), loc);
        let join = |carried: &Carried| {
            let mut parts = carried.current.clone();
            if let Some(Accumulator {
                combiner, flags, ..
            }) = carried.accumulator
            {
                while let [x, y, ..] = parts[..] {
                    parts.drain(..2);
                    let ty = b.ty(x);
                    parts.push(b.emit_flagged(combiner, ty, &[x, y], flags));
                }
                self.names[carried.next] = Some(parts[0]);
            }
            parts[0]
        };
        self.carried.iter().map(join).collect()
    }
}

/// The step of a pointer, if it is a register that every access through the pointer could add.
fn indexable_step(
    function: &Function,
    shape: &LoopShape,
    phi: Value,
    next: Value,
    tuning: &dyn Tuning,
) -> Option<Value> {
    let [base, step] = function.matches(next, Op::PtrAdd)?;
    let folds = |(user, index)| match function.opcode(user) {
        Opcode::Load(how) | Opcode::Store(how) => {
            index == 0 && tuning.folds_index(function.ty(data_of(function, user)), how.space, 1)
        }
        _ => user == next,
    };
    let is_fixed = function
        .block_of(step)
        .is_some_and(|home| home != shape.header);
    (base == phi && is_fixed && function.uses(phi).all(folds)).then_some(step)
}
