//! Blocks and the edges between them. Block arguments become phis.
//!
//! The SSA has at most one edge between two blocks, so a terminator that reaches one block with
//! two sets of arguments gets a block in between.

use dialects::Type;
use lowering::{
    cfg::Block,
    ir::{Opcode, Position, SwitchTable, Value},
};
use melior::ir::{Attribute, AttributeLike};
use melior::ir::{BlockLike, operation::OperationLike};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    addresses::AddressMap, body, constants::Elements, function::Walker, hints, kernels::is_kernel,
    kinds::Control, operations,
};
use crate::{
    failure::Reading,
    layout::shapes::Form,
    lower::host::Leaves,
    ops::{
        Parts, arguments,
        properties::{MlirBlockRef, Operation, Properties, llvm_number},
        structure::reverse_postorder,
    },
};

/// The address of a block is a small number, since only `llvm.indirectbr` can use it.
pub fn block_address(tag: u32) -> u128 {
    u128::from(tag) + 1
}

#[derive(Default)]
pub struct Blocks {
    /// The reachable blocks of the input.
    known: AddressMap<Opened>,
    /// The tag of each block that an indirect branch has been seen to reach.
    tags: FxHashMap<usize, SmallVec<[u32; 1]>>,
}

struct Opened {
    block: Block,
    phis: Leaves,
    /// The last block whose terminator was seen to lead here.
    last_source: Option<Block>,
}

impl Opened {
    fn new(block: Block, phis: Leaves) -> Self {
        Self {
            block,
            phis,
            last_source: None,
        }
    }
}

fn key(block: MlirBlockRef) -> usize {
    block.to_raw().ptr as usize
}

/// Where a branch goes, and what it passes.
type Edge = (usize, Leaves);

impl<'c> Walker<'_, '_, 'c> {
    /// Makes the parameters.
    pub fn open_entry(&mut self, function: Operation<'c>) -> Reading<()> {
        let entry = body(function).expect("the function is defined");
        match self.is_on_gpu() && is_kernel(function) {
            true => self.open_kernel(function, arguments(entry)),
            false => self.open_parameters(entry),
        }
    }

    /// Makes the reachable blocks with their phis. Lists them so that each definition comes before
    /// its uses.
    pub fn open_blocks(
        &mut self,
        function: Operation<'c>,
    ) -> Reading<Vec<(MlirBlockRef<'c>, Block)>> {
        let entry = body(function).expect("the function is defined");
        let order = reverse_postorder(entry);
        let unopened = |&block| (key(block), Opened::new(Block::ENTRY, Leaves::new()));
        self.blocks.known.extend(order.iter().map(unopened));
        // In the input's order, which is a hint for the layout.
        for source in std::iter::successors(entry.next_in_region(), |block| block.next_in_region())
        {
            if self.blocks.known.contains_key(&key(source)) {
                self.open_block(source)?;
            }
        }
        let with_block = |source| (source, self.blocks.known[&key(source)].block);
        Ok(order.into_iter().map(with_block).collect())
    }

    fn open_parameters(&mut self, entry: MlirBlockRef<'c>) -> Reading<()> {
        let mut parameters = 0..;
        for argument in arguments(entry) {
            let types = self.shape(argument)?.leaves()?;
            let leaves = (types.iter().zip(&mut parameters))
                .map(|(&(ty, _), index)| self.parameter(Opcode::Parameter(index), ty))
                .collect();
            self.define_leaves(argument, leaves)?;
        }
        Ok(())
    }

    fn open_block(&mut self, source: MlirBlockRef<'c>) -> Reading<()> {
        let (block, mut phis) = (self.builder.add_block(), Leaves::new());
        self.builder.position = Position::End(block);
        for argument in arguments(source) {
            let shape = self.shape(argument)?;
            if let Form::Leaf(ty) = shape.form {
                let phi = self.builder.emit(Opcode::Phi, ty, &[]);
                phis.push(phi);
                self.define(argument, phi);
                continue;
            }
            let leaves: Leaves = (shape.leaves()?.iter())
                .map(|&(ty, _)| self.builder.emit(Opcode::Phi, ty, &[]))
                .collect();
            phis.extend_from_slice(&leaves);
            self.define_leaves(argument, leaves)?;
        }
        self.blocks
            .known
            .insert(key(source), Opened::new(block, phis));
        Ok(())
    }

    pub fn control(&mut self, operation: Operation<'c>, kind: Control) -> Reading<()> {
        match kind {
            Control::Jump => {
                let edge = self.edge(operation, 0, &mut 0);
                self.jump(&edge);
            }
            Control::Branch => {
                let ([condition], mut next) = (self.inputs(operation)?, 1);
                let edges = [0, 1].map(|index| self.edge(operation, index, &mut next));
                if edges[0] == edges[1] {
                    self.jump(&edges[0]);
                } else {
                    self.builder.emit(Opcode::Branch, Type::VOID, &[condition]);
                    self.connect(&edges[0]);
                    self.connect(&edges[1]);
                    if let Some(rare) = hints::rare_successor(operation) {
                        let block = self.builder.block();
                        self.builder.expect_not(block, rare);
                    }
                }
            }
            Control::Switch => self.switch(operation)?,
            Control::IndirectBranch => self.indirect_branch(operation)?,
            Control::Return => {
                let results = match operation.operand_count() {
                    0 => Leaves::new(),
                    _ => self.leaves(operation.input(0)),
                };
                self.builder.terminate(Opcode::Return, &results, &[]);
            }
            Control::Unreachable => self.builder.terminate(Opcode::Unreachable, &[], &[]),
            Control::Trap => _ = self.builder.emit(Opcode::Trap, Type::VOID, &[]),
        }
        if let Some(annotation) = operation.property("loop_annotation") {
            self.mark_loop(annotation);
        }
        Ok(())
    }

    /// Flags the branch that decides whether the loop goes on. If the block that has just been ended
    /// only jumps, that is the header's, which rotation will move here.
    fn mark_loop(&mut self, annotation: Attribute) {
        let known = self
            .caches
            .loop_flags
            .entry(annotation.to_raw().ptr as usize);
        let flags = *known.or_insert_with(|| hints::loop_flags(annotation));
        let block = match *self.builder.cfg().successors(self.builder.block()) {
            [header] => header,
            _ => self.builder.block(),
        };
        if let Some(branch) = self.builder.last(block)
            && self.builder.opcode(branch) == Opcode::Branch
        {
            let flags = self.builder.flags(branch) | flags;
            self.builder.set_flags(branch, flags);
        }
    }

    fn switch(&mut self, operation: Operation<'c>) -> Reading<()> {
        let ([selector], mut next) = (self.inputs(operation)?, 1);
        let default = self.edge(operation, 0, &mut next);
        let mut cases = Vec::new();
        if let Some(mut values) = operation.property("case_values").and_then(Elements::of) {
            for index in 1..operation.successor_count() {
                let value = values.take(self.builder.ty(selector))?.lane(0);
                cases.push((value, self.edge(operation, index, &mut next)));
            }
        }
        self.end_with_switch(selector, Some(default), cases);
        Ok(())
    }

    fn indirect_branch(&mut self, operation: Operation<'c>) -> Reading<()> {
        let ([address], mut next) = (self.inputs(operation)?, 1);
        let mut cases = Vec::new();
        for (index, successor) in operation.successors().enumerate() {
            let edge = self.edge(operation, index, &mut next);
            let tags = self.blocks.tags.entry(key(successor)).or_insert_with(|| {
                let tag = |operation| llvm_number(operation, "tag");
                operations(successor).filter_map(tag).collect()
            });
            cases.extend(tags.iter().map(|&tag| (block_address(tag), edge.clone())));
            if tags.is_empty() {
                // Nothing can hold its address, but the block has been opened and needs an edge.
                cases.push((u128::from(u32::MAX) + 2 + index as u128, edge));
            }
        }
        if cases.is_empty() {
            self.builder.terminate(Opcode::Unreachable, &[], &[]);
        } else {
            self.end_with_switch(address, None, cases);
        }
        Ok(())
    }

    /// Without a default, one of the cases is sure to be taken.
    fn end_with_switch(
        &mut self,
        selector: Value,
        default: Option<Edge>,
        cases: Vec<(u128, Edge)>,
    ) {
        let mut edges = vec![default.as_ref()];
        let mut indices = FxHashMap::from_iter(default.iter().map(|edge| (edge, 0)));
        let mut seen = rustc_hash::FxHashSet::default();
        let mut table = SwitchTable::default();
        for (value, edge) in &cases {
            let index = *indices.entry(edge).or_insert_with(|| {
                edges.push(Some(edge));
                edges.len() as u32 - 1
            });
            if seen.insert(*value) && index != 0 {
                table.cases.push((*value, index));
            }
        }
        if let [Some(only)] = edges[..] {
            return self.jump(only);
        }
        let id = self.builder.switches.push(table);
        self.builder
            .emit(Opcode::Switch(id), Type::VOID, &[selector]);
        if default.is_none() {
            let (from, nowhere) = (self.builder.block(), self.builder.add_block());
            self.builder.add_edge(from, nowhere);
            self.builder.position = Position::End(nowhere);
            self.builder.terminate(Opcode::Unreachable, &[], &[]);
            self.builder.position = Position::End(from);
        }
        edges
            .into_iter()
            .flatten()
            .for_each(|edge| self.connect(edge));
    }

    /// The edge to a successor, whose arguments start at operand `next`.
    fn edge(&mut self, terminator: Operation<'c>, successor: usize, next: &mut usize) -> Edge {
        let target = terminator.successor_at(successor).expect("it was verified");
        let mut passed = Leaves::new();
        for _ in 0..target.argument_count() {
            self.append_leaves(terminator.input(*next), &mut passed);
            *next += 1;
        }
        (key(target), passed)
    }

    fn jump(&mut self, edge: &Edge) {
        self.builder.emit(Opcode::Jump, Type::VOID, &[]);
        self.connect(edge);
    }

    /// Adds the next successor of the block that has just been ended.
    fn connect(&mut self, (target, passed): &Edge) {
        let mut from = self.builder.block();
        let opened = (self.blocks.known.get_mut(target)).expect("the successor is reachable");
        if opened.last_source.replace(from) == Some(from) {
            let (position, between) = (self.builder.position, self.builder.add_block());
            self.builder.add_edge(from, between);
            self.builder.position = Position::End(between);
            self.builder.emit(Opcode::Jump, Type::VOID, &[]);
            (self.builder.position, from) = (position, between);
        }
        self.builder.add_edge(from, opened.block);
        for (&phi, &value) in opened.phis.iter().zip(passed) {
            self.builder.push_operand(phi, value);
        }
    }
}
