//! The one read-only walk from a module in `llvm`, `rarith` and `amdgcn` to the back end's SSA.
//!
//! [`symbols`] names everything first. Then each global's initializer is evaluated to bytes, and
//! each function is read by a [`function::Walker`], which does with an operation what [`kinds`]
//! says. Another low-level dialect needs a kind there and a file of its own here.

mod addresses;
mod aggregates;
mod alias_classes;
mod arithmetic;
mod buffers;
mod calls;
mod constants;
mod control;
mod device_library;
mod function;
mod globals;
mod hardening;
mod hints;
mod host;
mod image;
mod instructions;
mod kernels;
mod kinds;
mod lanes;
mod lines;
mod linking;
mod machine;
mod memory;
mod offsets;
mod processors;
mod signatures;
mod spaces;
mod structors;
mod symbols;
mod waves;
mod wide;

use std::sync::Arc;

use lowering::{Error, SourceLoc, Target, ir};
use melior::ir::{BlockLike, operation::OperationLike};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use symbols::SymbolTable;

use crate::{
    layout::{DataLayout, shapes::TypeShapes},
    ops::{
        Parts,
        properties::{MlirBlockRef, Operation},
    },
};

/// Functions are read in this many batches, each with its own caches and list of locations.
const BATCHES: usize = 16;

/// The operation behind each [`SourceLoc`]. A list for the module, and one for each batch.
#[derive(Default)]
pub struct Locations<'c> {
    lists: Vec<LocationList<'c>>,
}

impl<'c> Locations<'c> {
    pub fn operation(&self, loc: SourceLoc) -> Option<Operation<'c>> {
        let (index, list) = (
            loc.0 as usize / (BATCHES + 1),
            loc.0 as usize % (BATCHES + 1),
        );
        let operations = &self.lists.get(list)?.operations;
        operations.get(index.checked_sub(1)?).copied()
    }
}

struct LocationList<'c> {
    number: usize,
    operations: Vec<Operation<'c>>,
}

impl<'c> LocationList<'c> {
    fn new(number: usize) -> Self {
        let operations = Vec::new();
        Self { number, operations }
    }

    #[inline]
    fn add(&mut self, operation: Operation<'c>) -> SourceLoc {
        self.operations.push(operation);
        self.loc(self.operations.len())
    }

    /// The location of the operation that made the list this long.
    fn loc(&self, count: usize) -> SourceLoc {
        SourceLoc((count * (BATCHES + 1) + self.number) as u32)
    }
}

/// What every function's walk may read.
struct Surroundings<'c> {
    target: &'static dyn Target,
    is_gpu: bool,
    layout: DataLayout,
    protections: ir::Protections,
    symbols: SymbolTable<'c>,
    aliases: Option<Arc<FxHashSet<ir::SymbolId>>>,
}

// SAFETY: these hold handles to a module that no thread edits, and MLIR may be read from several.
unsafe impl Sync for Surroundings<'_> {}
unsafe impl Send for LocationList<'_> {}

/// Reads the body of a `builtin.module`. `locations` explains each location in the result.
pub fn read_module<'c>(
    module: Operation<'c>,
    target: &'static dyn Target,
    parallel: bool,
    locations: &mut Locations<'c>,
) -> Result<ir::Module, Error> {
    locations.lists = vec![LocationList::new(0)];
    let list = &mut locations.lists[0];
    let layout = DataLayout::parse(target.identity().data_layout);
    let mut shapes = TypeShapes::new(&layout);
    let is_gpu = target.identity().is_gpu;
    let mut symbols = SymbolTable::read(module, is_gpu, &mut shapes, list)?;
    let (globals, aliases) = globals::read_globals(&mut symbols, &mut shapes, list)?;
    let protections =
        hardening::of_module(module, target).map_err(|why| Error::new(list.add(module), why))?;
    let surroundings = Surroundings {
        protections,
        aliases: (!aliases.is_empty())
            .then(|| Arc::new(aliases.iter().map(|alias| alias.symbol).collect())),
        target,
        is_gpu,
        layout,
        symbols,
    };

    let count = surroundings.symbols.functions.len();
    let size = match parallel {
        true => count.div_ceil(BATCHES).max(4),
        false => count.max(1),
    };
    let read_batch = |batch: usize| {
        let mut list = LocationList::new(batch + 1);
        let range = batch * size..count.min((batch + 1) * size);
        let functions = function::read_functions(&surroundings, range, &mut list);
        (functions, list)
    };
    let batches: Vec<_> = match count.div_ceil(size) {
        count @ (0 | 1) => (0..count).map(read_batch).collect(),
        count => (0..count).into_par_iter().map(read_batch).collect(),
    };
    let mut functions = Vec::with_capacity(count);
    for (batch, list) in batches {
        locations.lists.push(list);
        functions.extend(batch?);
    }
    Ok(ir::Module {
        symbols: surroundings.symbols.symbols,
        functions,
        globals,
        aliases,
        protections,
        ..ir::Module::default()
    })
}

/// The first block of an operation's region, if it has one.
fn body(operation: Operation<'_>) -> Option<MlirBlockRef<'_>> {
    operation.entry_of(0)
}

fn operations(block: MlirBlockRef<'_>) -> impl Iterator<Item = Operation<'_>> {
    std::iter::successors(block.first_operation(), |operation| {
        operation.next_in_block()
    })
}

fn name_of(operation: Operation) -> String {
    let name = operation.name();
    name.as_string_ref().as_str().unwrap_or("?").to_owned()
}
