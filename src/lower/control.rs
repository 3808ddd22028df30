//! Branches and choices: `cf`, `ub`, and what `scf` has beside counted loops.

use dialects::Type;
use lowering::{
    cfg::Block,
    ir::{Opcode, Value},
};
use melior::ir::{BlockLike, ValueLike, operation::OperationLike};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    attributes::{Stored, list},
    function::{Lowerer, operands_from},
    host::{Callee, Edge, Leaves, Transfer},
    table::Lower,
};
use crate::{
    failure::Reading,
    ops::{
        Parts, arguments,
        properties::{Operation, Properties},
    },
};

/// Builds one arm of a choice, and gives its results.
pub type Arm<'f, 'a, 'c> = &'f mut dyn FnMut(&mut Lowerer<'a, 'c>) -> Reading<Leaves>;

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "cf.br" | "cf.cond_br" | "cf.switch" => return llvm_branch(&name["cf.".len()..]),
        "cf.assert" => |l, op| l.assert(op),
        "ub.unreachable" => |l, _| {
            l.host.terminate(Transfer::Unreachable, &[]);
            Ok(())
        },
        "ub.poison" => |l, op| {
            let leaves = l.poison(op.output().r#type())?;
            l.define(op.output(), leaves)
        },
        "scf.execute_region" => |l, op| {
            let yielded = l.inline(op, 0, &[])?;
            l.give_all(op, &yielded)
        },
        "scf.if" => |l, op| {
            let condition = l.input(op, 0);
            l.choose_region(op, condition)
        },
        "scf.index_switch" => |l, op| l.index_switch(op),
        "scf.while" => |l, op| l.repeat_while(op),
        "scf.for" => |l, op| l.scf_for(op),
        "scf.parallel" => |l, op| l.scf_parallel(op),
        "scf.forall" => |l, op| l.scf_forall(op),
        _ => return None,
    })
}

/// `llvm` and `cf` write their branches alike.
pub fn llvm_branch(name: &str) -> Option<Lower> {
    Some(match name {
        "br" => |l, op| {
            let edges = l.successors(op, 0);
            l.jump(edges[0].0, &edges[0].1);
            Ok(())
        },
        "cond_br" => |l, op| {
            let (condition, edges) = (l.input(op, 0), l.successors(op, 1));
            l.fan_out(Transfer::Branch(condition), &edges);
            Ok(())
        },
        "switch" => |l, op| l.switch(op),
        _ => return None,
    })
}

impl<'a, 'c> Lowerer<'a, 'c> {
    pub fn jump(&mut self, to: Block, passed: &[Value]) {
        self.host.terminate(Transfer::Jump, &[(to, passed)]);
    }

    /// Where a branch goes, and what it passes, which starts at operand `first`.
    fn successors(&mut self, branch: Operation<'c>, mut first: usize) -> Vec<(Block, Leaves)> {
        let edge = |index| {
            let target = branch.successor_at(index).expect("it is below the count");
            let passed = self.inputs(branch, first, target.argument_count());
            first += target.argument_count();
            (self.label(target), passed)
        };
        (0..branch.successor_count()).map(edge).collect()
    }

    /// Ends the block. An edge to a block that an earlier one reaches gets a block in between.
    fn fan_out(&mut self, transfer: Transfer, edges: &[(Block, Leaves)]) {
        let (mut reached, mut detours) = (FxHashSet::default(), Vec::new());
        let mut direct = Vec::<Edge>::new();
        for (to, passed) in edges {
            if reached.insert(*to) {
                direct.push((*to, passed));
            } else {
                let between = self.host.new_block();
                direct.push((between, &[]));
                detours.push((between, *to, passed));
            }
        }
        self.host.terminate(transfer, &direct);
        for (between, to, passed) in detours {
            self.host.enter(between);
            self.jump(to, passed);
        }
    }

    fn switch(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.lanes_of(operation.input(0).r#type())?;
        let ty = form.refuse_wide().map(|()| form.leaf)?;
        let (selector, all) = (self.input(operation, 0), self.successors(operation, 1));
        let values = operation
            .property("case_values")
            .map(Stored::of)
            .transpose()?;
        let (mut edges, mut cases) = (Vec::new(), Vec::new());
        let (mut numbers, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for (index, edge) in all.iter().enumerate() {
            let number = *numbers.entry(edge).or_insert_with(|| {
                edges.push(edge.clone());
                edges.len() as u32 - 1
            });
            if let Some((index, values)) = index.checked_sub(1).zip(values.as_ref()) {
                let value = values.bits(index) & ty.lane_mask();
                cases.extend((seen.insert(value) && number != 0).then_some((value, number)));
            }
        }
        match edges.len() {
            1 => self.fan_out(Transfer::Jump, &edges),
            _ => self.fan_out(Transfer::Switch(selector, &cases), &edges),
        }
        Ok(())
    }

    /// Builds the arm that a constant condition picks, or else both. Gives the results.
    pub fn either(
        &mut self,
        condition: Value,
        if_true: Arm<'_, 'a, 'c>,
        if_false: Arm<'_, 'a, 'c>,
    ) -> Reading<Leaves> {
        match self.as_bits(condition) {
            Some(0) => return if_false(self),
            Some(_) => return if_true(self),
            None => {}
        }
        let [first, second, join] = [(); 3].map(|()| self.host.new_block());
        (self.host).terminate(Transfer::Branch(condition), &[(first, &[]), (second, &[])]);
        self.host.enter(first);
        let results = if_true(self)?;
        self.jump(join, &results);
        self.host.enter(second);
        let results = if_false(self)?;
        self.jump(join, &results);
        Ok(self.host.enter(join))
    }

    /// The same, where the second arm only gives `otherwise`.
    pub fn when(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        arm: Arm<'_, 'a, 'c>,
    ) -> Reading<Leaves> {
        match self.as_bits(condition) {
            Some(0) => return Ok(otherwise.into()),
            Some(_) => return arm(self),
            None => {}
        }
        let [inside, join] = [(); 2].map(|()| self.host.new_block());
        (self.host).terminate(
            Transfer::Branch(condition),
            &[(inside, &[]), (join, otherwise)],
        );
        self.host.enter(inside);
        let results = arm(self)?;
        self.jump(join, &results);
        Ok(self.host.enter(join))
    }

    /// Runs an operation's first region if the condition holds, and else its second.
    pub fn choose_region(&mut self, operation: Operation<'c>, condition: Value) -> Reading<()> {
        let first = &mut |l: &mut Self| l.inline(operation, 0, &[]);
        let results = match operation.entry_of(1) {
            Some(_) => self.either(condition, first, &mut |l| l.inline(operation, 1, &[]))?,
            None => self.when(condition, &[], first)?,
        };
        self.give_all(operation, &results)
    }

    /// The first region is the default.
    fn index_switch(&mut self, operation: Operation<'c>) -> Reading<()> {
        let values = list(operation, "cases").into_iter();
        let cases: Vec<_> = values
            .map(|value| u128::from(value as u64))
            .zip(1..)
            .collect();
        let edges: Vec<Edge> = (0..=cases.len())
            .map(|_| (self.host.new_block(), &[][..]))
            .collect();
        let (selector, join) = (self.input(operation, 0), self.host.new_block());
        match cases[..] {
            [] => self.host.terminate(Transfer::Jump, &edges),
            _ => self
                .host
                .terminate(Transfer::Switch(selector, &cases), &edges),
        }
        for (region, &(block, _)) in edges.iter().enumerate() {
            self.host.enter(block);
            let yielded = self.inline(operation, region, &[])?;
            self.jump(join, &yielded);
        }
        let results = self.host.enter(join);
        self.give_all(operation, &results)
    }

    fn repeat_while(&mut self, operation: Operation<'c>) -> Reading<()> {
        let [test, body, exit] = [(); 3].map(|()| self.host.new_block());
        let start = self.gather(operation.operands());
        self.jump(test, &start);
        let state = self.host.enter(test);
        let before = operation.entry_of(0).expect("it has a test");
        self.define_all(arguments(before), &state)?;
        let end = self.straight_line(before)?.expect("the test has an end");
        let (goes_on, passed) = (self.input(end, 0), self.gather(operands_from(end, 1)));
        (self.host).terminate(Transfer::Branch(goes_on), &[(body, &[]), (exit, &[])]);
        self.host.enter(body);
        let next = self.inline(operation, 1, &passed)?;
        self.jump(test, &next);
        self.host.enter(exit);
        self.give_all(operation, &passed)
    }

    fn assert(&mut self, operation: Operation<'c>) -> Reading<()> {
        if self.is_guarded() {
            return Ok(());
        }
        let holds = self.input(operation, 0);
        let [fine, failed] = [(); 2].map(|()| self.host.new_block());
        (self.host).terminate(Transfer::Branch(holds), &[(fine, &[]), (failed, &[])]);
        self.host.enter(failed);
        if self.wave_size.is_some() {
            // There is nothing to print the message with.
            self.effect(Opcode::Trap, Type::VOID, &[]);
            self.jump(fine, &[]);
        } else {
            let message = self.own_global(operation, 0)?;
            self.host.call(Callee::Runtime("puts", None), &[message])?;
            self.host.call(Callee::Runtime("abort", None), &[])?;
            self.host.terminate(Transfer::Unreachable, &[]);
        }
        self.host.enter(fine);
        Ok(())
    }
}
