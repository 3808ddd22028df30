//! Producer-consumer fusion of element-wise `linalg.generic` operations.
//!
//! Each consumer, from the last, pulls its producers' bodies into its own. So an operation moves
//! once, where upstream copies both bodies at every step. Nothing is computed more often than it
//! was, and each value is computed by the same operations.

use melior::ir::{
    BlockLike, TypeLike, ValueLike, attribute::IntegerAttribute, operation::OperationLike,
    r#type::IntegerType,
};
use mlir_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    edit::{self, Builder, Key, operation_key},
    maps::{self, Map},
};
use crate::{
    native,
    ops::{
        properties::{Contents, MlirBlockRef, Operand, Operation, Properties},
        structure::{children, definition, descendants, name, users},
    },
};

/// A loop that streams more buffers than this runs out of registers for their addresses.
const MAX_INPUTS: usize = 16;

pub fn run(function: Operation) {
    let operations = descendants(function);
    let mut fusion = Fusion {
        effects_before: count_effects(&operations),
        erased: FxHashSet::default(),
    };
    let is_consumer =
        |&each: &Operation| name(each) == "linalg.generic" && count_reductions(each).is_some();
    for consumer in Vec::from_iter(operations.into_iter().filter(is_consumer))
        .into_iter()
        .rev()
    {
        if !fusion.erased.contains(&operation_key(consumer)) {
            let mut consumer = Generic::read(consumer);
            consumer.merge_equal_inputs();
            while (0..consumer.inputs.len()).any(|index| fusion.pull(&mut consumer, index)) {}
        }
    }
}

/// The reduction loops of a structured operation on tensors.
pub fn count_reductions(operation: Operation) -> Option<usize> {
    // SAFETY: the operation is alive.
    usize::try_from(unsafe { native::rustOptCountReductions(operation.to_raw()) }).ok()
}

/// The `outs` operand that the result of a structured operation takes its shape from.
pub fn destination_of<'c>(value: Operand<'c>) -> Option<Operand<'c>> {
    let operation = definition(value).filter(|&each| count_reductions(each).is_some())?;
    let position = edit::results(operation)
        .iter()
        .position(|&each| each == value)?;
    Some(operation.input(operation.operand_count() - operation.result_count() + position))
}

/// The operands of a `linalg.generic` that it does not read, and yet may not write all of.
pub fn partly_written(operation: Operation) -> Vec<usize> {
    let generic = Generic::read(operation);
    let (first, arguments) = (generic.inputs.len(), edit::arguments(generic.block));
    let is_partial = |&index: &usize| {
        edit::is_unused(arguments[index]) && !generic.outputs[index - first].1.is_permutation()
    };
    (first..arguments.len()).filter(is_partial).collect()
}

pub fn has_no_effects(operation: Operation) -> bool {
    // SAFETY: the operation is alive.
    unsafe { native::rustOptHasNoEffects(operation.to_raw()) }
}

/// A tensor that stands for a memref is read when it is used, and a read must not move past a
/// write. Without such tensors the table is empty.
fn count_effects(operations: &[Operation]) -> FxHashMap<Key, usize> {
    if !operations
        .iter()
        .any(|&each| name(each) == "bufferization.to_tensor")
    {
        return FxHashMap::default();
    }
    let mut count = 0;
    let number = |&operation: &Operation| {
        let before = count;
        count += usize::from(!has_no_effects(operation));
        (operation_key(operation), before)
    };
    operations.iter().map(number).collect()
}

struct Fusion {
    effects_before: FxHashMap<Key, usize>,
    erased: FxHashSet<Key>,
}

impl Fusion {
    /// Fuses the producer of one input, if that is allowed and costs nothing.
    fn pull<'c>(&mut self, consumer: &mut Generic<'c>, index: usize) -> bool {
        let (value, read) = consumer.inputs[index];
        let Some(producer) = self.producer(value, consumer.operation) else {
            return false;
        };
        // From the consumer's loops to the producer's.
        let to_producer = producer.outputs[0].1.inverse().after(read);
        let body = Vec::from_iter(children(producer.operation));
        let (terminator, work) = body.split_last().expect("it has a terminator");
        let new_inputs = producer
            .inputs
            .iter()
            .map(|&(value, map)| (value, map.after(to_producer)));
        let new_inputs = Vec::from_iter(new_inputs);

        let others = (consumer.inputs.iter().enumerate()).filter(|&(at, _)| at != index);
        let all = others
            .map(|(_, each)| each)
            .chain(&new_inputs)
            .chain(&consumer.outputs);
        let keeps_bounds = Map::cover_loops(all.map(|&(_, map)| map), read.loop_count());
        if !keeps_bounds || consumer.inputs.len() + new_inputs.len() > MAX_INPUTS + 1 {
            return false;
        }
        let asked_loop = |query: Operation| to_producer.loop_at(query.number("dim")? as usize);
        let queries = || {
            work.iter()
                .copied()
                .filter(|&each| name(each) == "linalg.index")
        };
        // A broadcast or a transposition is free, however often it is repeated.
        if !work.is_empty() {
            let reads_once = Map::cover_loops([read], read.loop_count());
            if !reads_once || queries().any(|query| asked_loop(query).is_none()) {
                return false;
            }
            consumer.bypass_destination(value, producer.outputs[0].0);
            if users(value).nth(1).is_some() {
                return false;
            }
        }

        let context = edit::context(consumer.operation);
        for query in queries() {
            let position = asked_loop(query).expect("it was checked") as i64;
            let position = IntegerAttribute::new(IntegerType::new(context, 64).into(), position);
            edit::set_attribute(query, "dim", position.into());
        }
        let first = consumer
            .block
            .first_operation()
            .expect("it has a terminator");
        work.iter().for_each(|&each| edit::move_before(each, first));
        let mut element = terminator.input(0);
        for (old, input) in edit::arguments(producer.block).into_iter().zip(new_inputs) {
            let new = consumer.add_input(input, old);
            if element == old {
                element = new;
            }
            if !work.is_empty() {
                edit::replace_uses(old, new);
            }
        }
        consumer.remove_input(index, element);
        consumer.merge_equal_inputs();
        if edit::is_unused(value) {
            self.erased.insert(operation_key(producer.operation));
            edit::erase(producer.operation);
        }
        true
    }

    /// The operation that computes each element of `value` apart, from its inputs alone.
    fn producer<'c>(&self, value: Operand<'c>, consumer: Operation<'c>) -> Option<Generic<'c>> {
        let operation = edit::made_by(value, "linalg.generic")?;
        let effects = |each| self.effects_before.get(&operation_key(each));
        let may_move =
            operation.block() == consumer.block() && effects(operation) == effects(consumer);
        if !may_move || operation.result_count() != 1 || count_reductions(operation) != Some(0) {
            return None;
        }
        let producer = Generic::read(operation);
        (producer.overwrites(0) && has_no_effects(operation)).then_some(producer)
    }
}

/// A `linalg.generic` on tensors. Its block has an argument for each input, and then each output.
struct Generic<'c> {
    operation: Operation<'c>,
    block: MlirBlockRef<'c>,
    inputs: Vec<(Operand<'c>, Map)>,
    outputs: Vec<(Operand<'c>, Map)>,
}

impl<'c> Generic<'c> {
    fn read(operation: Operation<'c>) -> Self {
        let maps = operation
            .property("indexing_maps")
            .expect("it was verified");
        let maps = maps.elements().map(Map::of);
        let mut inputs = Vec::from_iter(edit::operands(operation).into_iter().zip(maps));
        Self {
            operation,
            block: edit::body(operation).expect("it was verified"),
            outputs: inputs.split_off(inputs.len() - operation.result_count()),
            inputs,
        }
    }

    fn write(&self) {
        let (values, maps): (Vec<_>, Vec<_>) =
            self.inputs.iter().chain(&self.outputs).copied().unzip();
        edit::set_operands(self.operation, &values);
        let builder = Builder::before(self.operation);
        let segments = builder.segments(&[self.inputs.len(), self.outputs.len()]);
        for (name, value) in [segments, maps::attribute(builder.context, &maps)] {
            edit::set_attribute(self.operation, name, value);
        }
    }

    /// Whether it sets each element of an output once, without reading it.
    fn overwrites(&self, output: usize) -> bool {
        let old = edit::arguments(self.block)[self.inputs.len() + output];
        self.outputs[output].1.is_permutation() && edit::is_unused(old)
    }

    /// Where only the shape of `value` matters, takes it from `destination`.
    fn bypass_destination(&mut self, value: Operand<'c>, destination: Operand<'c>) {
        for output in 0..self.outputs.len() {
            if self.outputs[output].0 == value && self.overwrites(output) {
                self.outputs[output].0 = destination;
                edit::set_operand(self.operation, self.inputs.len() + output, destination);
            }
        }
    }

    /// Returns its argument, which is like `model`.
    fn add_input(&mut self, input: (Operand<'c>, Map), model: Operand<'c>) -> Operand<'c> {
        let (block, position) = (self.block.to_raw(), self.inputs.len() as isize);
        self.inputs.push(input);
        // SAFETY: the position is within the block's arguments.
        unsafe {
            let (ty, location) = (
                model.r#type().to_raw(),
                mlirValueGetLocation(model.to_raw()),
            );
            Operand::from_raw(mlirBlockInsertArgument(block, position, ty, location))
        }
    }

    fn remove_input(&mut self, index: usize, element: Operand<'c>) {
        edit::replace_uses(edit::arguments(self.block)[index], element);
        // SAFETY: the argument exists, and has no use left.
        unsafe { mlirBlockEraseArgument(self.block.to_raw(), index as u32) };
        self.inputs.remove(index);
        self.write();
    }

    fn merge_equal_inputs(&mut self) {
        // Past the limit nothing is fused, and the search would be quadratic.
        if self.inputs.len() > MAX_INPUTS {
            return;
        }
        for index in (0..self.inputs.len()).rev() {
            if let Some(twin) = self.inputs[..index]
                .iter()
                .position(|each| *each == self.inputs[index])
            {
                self.remove_input(index, edit::arguments(self.block)[twin]);
            }
        }
    }
}
