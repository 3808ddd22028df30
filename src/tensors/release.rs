//! Buffer deallocation, for the buffers that stand for tensors. The author's own are left alone.
//!
//! A block owns the buffers that it makes, and frees each after the last use of its aliases. One
//! that the block's terminator passes on goes to the value that receives it. Which that is may be
//! known only at run time, so such a value has a flag in a stack slot that says whether it owns
//! its buffer. Most functions need no flag, and small buffers need no `malloc` either.

use std::{iter, ops::Range};

use melior::ir::{
    Attribute, AttributeLike, BlockLike, Identifier, Region, Type, TypeLike, ValueLike,
    attribute::{BoolAttribute, DenseI64ArrayAttribute, IntegerAttribute},
    operation::OperationLike,
    r#type::{IntegerType, MemRefType},
};
use mlir_sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    aliases::{Aliases, Class, base},
    edit::{self, Builder, Key, key, operation_key},
};
use crate::{
    failure::{Reported, report},
    ops::{
        properties::{Contents, MlirBlockRef, Operand, Operation, Properties},
        structure::{ancestors, definition, descendants, name},
    },
};

/// The attribute that lists an operation's results which are new buffers, and ours to free.
const NEW_BUFFERS: &str = "rust_opt.new_buffers";

/// The most bytes in one buffer on the stack, and in all of a function's.
const MAX_STACK_BUFFER: i64 = 4 << 10;
const MAX_STACK: i64 = 32 << 10;

pub fn mark(operation: Operation, results: &[i64]) {
    let results = DenseI64ArrayAttribute::new(edit::context(operation), results);
    edit::set_attribute(operation, NEW_BUFFERS, results.into());
}

/// The mark of a `memref.alloc`, for C++.
pub fn raw_mark(function: Operation) -> MlirNamedAttribute {
    let context = edit::context(function);
    MlirNamedAttribute {
        name: Identifier::new(context, NEW_BUFFERS).to_raw(),
        attribute: DenseI64ArrayAttribute::new(context, &[0]).to_raw(),
    }
}

/// `tensor_results` says which of the function's results must be new buffers.
pub fn run<'c>(function: Operation<'c>, tensor_results: &[bool]) -> Result<(), Reported> {
    let mut release = Release::survey(function, tensor_results);
    let owners = iter::once(function).chain(release.operations.clone());
    for block in Vec::from_iter(owners.flat_map(edit::blocks)) {
        release.block(block)?;
    }
    for (allocation, slot) in release.on_stack {
        edit::replace(allocation, slot);
    }
    Ok(())
}

/// What is known of a class of aliases that holds a new buffer.
#[derive(Default)]
struct Lifetime {
    /// The positions of the operations that use it, in order.
    uses: Vec<usize>,
    /// A buffer outlives the block that made it, so values need flags.
    changes_hands: bool,
    /// An address was taken, whose uses cannot be followed.
    lasts_to_the_end: bool,
    /// The author frees it, or keeps it in memory.
    is_the_authors: bool,
}

/// A value that may have to be freed.
#[derive(Clone, Copy)]
struct Owner<'c> {
    buffer: Operand<'c>,
    owns: Flag<'c>,
}

/// Which values of an operation with regions a flag belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carriers {
    /// The results, and the arguments that hold the same values.
    Results,
    /// The arguments of the first region of an `scf.while`.
    Tested,
}

struct Release<'c, 'a> {
    tensor_results: &'a [bool],
    /// All in the function as it was, each before its contents, and their places in that list.
    operations: Vec<Operation<'c>>,
    positions: FxHashMap<Key, usize>,
    fresh: FxHashSet<Key>,
    aliases: Aliases,
    lifetimes: FxHashMap<Class, Lifetime>,
    flag_slots: FxHashMap<(Key, Carriers, usize), Operand<'c>>,
    on_stack: Vec<(Operation<'c>, Operand<'c>)>,
    stack_bytes: i64,
}

impl<'c, 'a> Release<'c, 'a> {
    fn survey(function: Operation<'c>, tensor_results: &'a [bool]) -> Self {
        let operations = descendants(function);
        let new_buffers = |&operation: &Operation<'c>| {
            let indices = edit::take_attribute(operation, NEW_BUFFERS).into_iter();
            (indices.flat_map(Contents::numbers))
                .map(move |at| edit::results(operation)[at as usize])
        };
        let buffers = Vec::from_iter(operations.iter().flat_map(new_buffers));
        let fresh = FxHashSet::from_iter(buffers.iter().copied().map(key));
        let mut aliases = Aliases::of(&operations, &fresh);

        let mut lifetimes = FxHashMap::<Class, Lifetime>::default();
        let mut homes = FxHashSet::default();
        for buffer in buffers {
            let class = aliases.class(buffer);
            lifetimes.entry(class).or_default();
            let exit = definition(buffer).and_then(|each| each.block()?.terminator());
            homes.extend(exit.map(|exit| (operation_key(exit), class)));
        }
        for (position, &user) in operations.iter().enumerate() {
            for (index, value) in edit::operands(user).into_iter().enumerate() {
                let Some(class) = edit::is_buffer(value).then(|| aliases.class(value)) else {
                    continue;
                };
                let Some(lifetime) = lifetimes.get_mut(&class) else {
                    continue;
                };
                lifetime.uses.push(position);
                match name(user) {
                    "func.return" => {}
                    "memref.dealloc" | "memref.realloc" => lifetime.is_the_authors = true,
                    "memref.store" if index == 0 => lifetime.is_the_authors = true,
                    "memref.extract_aligned_pointer_as_index"
                    | "builtin.unrealized_conversion_cast" => {
                        lifetime.lasts_to_the_end = true;
                    }
                    _ => lifetime.changes_hands |= homes.contains(&(operation_key(user), class)),
                }
            }
        }
        lifetimes.retain(|_, lifetime| !lifetime.is_the_authors);
        Self {
            tensor_results,
            positions: (operations.iter().copied().map(operation_key))
                .zip(0..)
                .collect(),
            operations,
            fresh,
            aliases,
            lifetimes,
            flag_slots: FxHashMap::default(),
            on_stack: Vec::new(),
            stack_bytes: 0,
        }
    }

    /// The class of a value, if it may be a view of a buffer that we free.
    fn class(&mut self, value: Operand<'c>) -> Option<Class> {
        let class = edit::is_buffer(value).then(|| self.aliases.class(value))?;
        self.lifetimes.contains_key(&class).then_some(class)
    }

    fn has_flag(&mut self, value: Operand<'c>) -> bool {
        (self.class(value)).is_some_and(|class| self.lifetimes[&class].changes_hands)
    }

    fn block(&mut self, block: MlirBlockRef<'c>) -> Result<(), Reported> {
        let Some(exit) = block.terminator() else {
            return Ok(());
        };
        let mut contents = edit::contents(block);
        contents.retain(|&each| self.positions.contains_key(&operation_key(each)));
        let starts = Vec::from_iter(
            contents
                .iter()
                .map(|&each| self.positions[&operation_key(each)]),
        );
        let span = starts[0]..starts[starts.len() - 1] + 1 + descendants(exit).len();

        let passed = FxHashSet::from_iter(
            edit::operands(exit)
                .into_iter()
                .filter_map(|each| self.class(each)),
        );
        let mut leaving = Vec::new();
        for (owner, birth) in self.owners(block, &contents) {
            let class = self.aliases.class(owner.buffer);
            self.check_stays_in(block, class, &span)?;
            if passed.contains(&class) {
                leaving.push(owner);
            } else if !self.move_to_stack(owner.buffer) {
                let Lifetime {
                    uses,
                    lasts_to_the_end,
                    ..
                } = &self.lifetimes[&class];
                let last_use = uses[..uses.partition_point(|&at| at < span.end)].last();
                let past_uses = last_use.map_or(0, |last| starts.partition_point(|at| at <= last));
                let Some(&next) = contents.get(past_uses.max(birth)) else {
                    return Err(report(
                        exit,
                        "a terminator's regions cannot use a tensor of its block",
                    ));
                };
                free(
                    Builder::before(if *lasts_to_the_end { exit } else { next }),
                    owner,
                );
            }
        }
        self.leave(exit, leaving)
    }

    /// The block's values that may own a buffer, each with the number of operations before it.
    fn owners(
        &mut self,
        block: MlirBlockRef<'c>,
        contents: &[Operation<'c>],
    ) -> Vec<(Owner<'c>, usize)> {
        let parent = block.parent_operation().expect("it is in a function");
        let is_first = edit::body(parent) == Some(block);
        let (carriers, skipped) = match name(parent) {
            "scf.for" | "affine.for" => (Carriers::Results, 1),
            "scf.while" if is_first => (Carriers::Tested, 0),
            "scf.while" => (Carriers::Results, 0),
            _ => (Carriers::Results, usize::MAX),
        };
        let mut owners = Vec::new();
        for (index, buffer) in edit::arguments(block).into_iter().skip(skipped).enumerate() {
            if self.has_flag(buffer) {
                let slot = self.flag_slot(parent, carriers, index);
                // What a loop starts with still belongs to the block outside.
                if is_first {
                    Flag::Known(false).store(Builder::before(parent), slot);
                }
                let owns = Flag::load(Builder::before(contents[0]), slot);
                owners.push((Owner { buffer, owns }, 0));
            }
        }
        for (&operation, birth) in contents.iter().zip(1..) {
            for (index, buffer) in edit::results(operation).into_iter().enumerate() {
                let owns = if self.fresh.contains(&key(buffer)) && self.class(buffer).is_some() {
                    Flag::Known(true)
                } else if operation.region_count() > 0 && self.has_flag(buffer) {
                    let slot = self.flag_slot(operation, Carriers::Results, index);
                    Flag::load(Builder::after(operation), slot)
                } else {
                    continue;
                };
                owners.push((Owner { buffer, owns }, birth));
            }
        }
        owners
    }

    /// Where branches could not be structured, no buffer may cross one.
    fn check_stays_in(
        &self,
        block: MlirBlockRef<'c>,
        class: Class,
        span: &Range<usize>,
    ) -> Result<(), Reported> {
        let has_branches = block
            .parent_region()
            .is_some_and(|region| edit::has_branches(&region));
        let uses = &self.lifetimes[&class].uses;
        match has_branches
            && !(uses.first().into_iter().chain(uses.last())).all(|at| span.contains(at))
        {
            true => Err(report(
                self.operations[span.end - 1],
                "a tensor crosses branches that have no form in `scf`",
            )),
            false => Ok(()),
        }
    }

    /// Hands each buffer to the first value of the terminator that is a view of it, or frees it.
    fn leave(&mut self, exit: Operation<'c>, mut owners: Vec<Owner<'c>>) -> Result<(), Reported> {
        let builder = Builder::before(exit);
        let parent = exit.parent_operation().expect("it is in a function");
        let mut by_class = FxHashMap::<Class, Vec<usize>>::default();
        for (index, owner) in owners.iter().enumerate() {
            by_class
                .entry(self.aliases.class(owner.buffer))
                .or_default()
                .push(index);
        }
        for (index, value) in edit::operands(exit).into_iter().enumerate() {
            let mut receives = Flag::Known(false);
            for &each in self
                .class(value)
                .and_then(|class| by_class.get(&class))
                .into_iter()
                .flatten()
            {
                let owner = &mut owners[each];
                let moves = owner
                    .owns
                    .and(builder, || self.is_view_of(builder, value, owner.buffer));
                receives = receives.or(builder, moves);
                owner.owns = owner.owns.without(builder, moves);
            }
            let (carriers, index) = match (name(exit), name(parent)) {
                ("func.return", _) => {
                    if self.tensor_results.get(index) == Some(&true) {
                        edit::set_operand(exit, index, new_unless(builder, receives, value));
                    }
                    continue;
                }
                _ if !self.has_flag(value) => continue,
                ("scf.yield", "scf.while") => (Carriers::Tested, index),
                ("scf.yield" | "affine.yield" | "memref.alloca_scope.return", _) => {
                    (Carriers::Results, index)
                }
                ("scf.condition", _) => (Carriers::Results, index - 1),
                (name, _) => {
                    return Err(report(exit, &format!("`{name}` cannot pass a tensor on")));
                }
            };
            receives.store(builder, self.flag_slot(parent, carriers, index));
        }
        owners.into_iter().for_each(|owner| free(builder, owner));
        Ok(())
    }

    fn is_view_of(&self, builder: Builder<'c>, view: Operand<'c>, buffer: Operand<'c>) -> Flag<'c> {
        let base = base(view);
        if base == buffer
            || [base, buffer]
                .iter()
                .all(|&each| self.fresh.contains(&key(each)))
        {
            return Flag::Known(base == buffer);
        }
        let index = Type::index(builder.context);
        let address =
            |each| builder.value("memref.extract_aligned_pointer_as_index", &[each], index);
        let equal = IntegerAttribute::new(IntegerType::new(builder.context, 64).into(), 0);
        let (addresses, predicate) = ([base, buffer].map(address), [("predicate", equal.into())]);
        Flag::Computed(
            builder
                .create("arith.cmpi", &addresses, &[boolean(builder)], &predicate)
                .output(),
        )
    }

    fn flag_slot(&mut self, owner: Operation<'c>, carriers: Carriers, index: usize) -> Operand<'c> {
        let entry = self
            .flag_slots
            .entry((operation_key(owner), carriers, index));
        *entry.or_insert_with(|| {
            let ty = MemRefType::new(boolean(Builder::before(owner)), &[], None, None);
            stack_slot(owner, ty.into())
        })
    }

    /// The buffer must not outlive its block.
    fn move_to_stack(&mut self, buffer: Operand<'c>) -> bool {
        let allocation = edit::made_by(buffer, "memref.alloc");
        let Some((allocation, bytes)) = allocation.zip(static_bytes(buffer.r#type())) else {
            return false;
        };
        let fits = bytes <= MAX_STACK_BUFFER && self.stack_bytes + bytes <= MAX_STACK;
        if fits {
            self.stack_bytes += bytes;
            self.on_stack
                .push((allocation, stack_slot(allocation, buffer.r#type())));
        }
        fits
    }
}

/// A slot that serves every trip of the loops around `user`, but no two that may run at once.
fn stack_slot<'c>(user: Operation<'c>, ty: Type<'c>) -> Operand<'c> {
    const SCOPES: [&str; 6] = [
        "func.func",
        "gpu.func",
        "gpu.launch",
        "scf.forall",
        "scf.parallel",
        "affine.parallel",
    ];
    let is_scope =
        |&each: &Operation| SCOPES.contains(&name(each)) || name(each).starts_with("omp.");
    let scope = ancestors(user).skip(1).find(is_scope).and_then(edit::body);
    let builder = Builder::at_start(scope.expect("it is in a function"));
    let slot = builder.create("memref.alloca", &[], &[ty], &[builder.segments(&[0, 0])]);
    slot.output()
}

/// About how many bytes a value of this type takes, or a buffer holds.
fn static_bytes(ty: Type) -> Option<i64> {
    let raw = ty.to_raw();
    // SAFETY: each getter follows the check of its kind.
    let bits = unsafe {
        if ty.is_mem_ref() || ty.is_vector() {
            let element = static_bytes(edit::element_type(ty))?;
            return (edit::sizes(ty).into_iter())
                .try_fold(element, |bytes, size| bytes.checked_mul(size?));
        } else if mlirTypeIsAComplex(raw) {
            return Some(2 * static_bytes(Type::from_raw(mlirComplexTypeGetElementType(raw)))?);
        } else if ty.is_integer() {
            mlirIntegerTypeGetWidth(raw)
        } else if ty.is_float() {
            mlirFloatTypeGetWidth(raw)
        } else {
            ty.is_index().then_some(64)?
        }
    };
    Some(bits.div_ceil(8).next_power_of_two().into())
}

fn free<'c>(builder: Builder<'c>, Owner { buffer, owns }: Owner<'c>) {
    let free = |builder: Builder<'c>| {
        builder.create("memref.dealloc", &[buffer], &[], &[]);
    };
    match owns {
        Flag::Known(true) => free(builder),
        Flag::Known(false) => {}
        Flag::Computed(owns) => {
            let then = builder.region(&[], |inside| {
                free(inside);
                inside.create("scf.yield", &[], &[], &[]);
            });
            builder.insert(
                (builder.start("scf.if", &[owns], &[], &[])).add_regions([then, Region::new()]),
            );
        }
    }
}

/// `buffer` if it is new, and otherwise a copy.
fn new_unless<'c>(builder: Builder<'c>, is_new: Flag<'c>, buffer: Operand<'c>) -> Operand<'c> {
    let ty = buffer.r#type();
    let pick = |builder: Builder<'c>, is_new| match is_new {
        true => buffer,
        false => builder.copy_of(buffer, ty).output(),
    };
    match is_new {
        Flag::Known(is_new) => pick(builder, is_new),
        Flag::Computed(is_new) => {
            let arms = [true, false].map(|is_new| {
                builder.region(&[], |arm| {
                    arm.create("scf.yield", &[pick(arm, is_new)], &[], &[]);
                })
            });
            let choice = builder.start("scf.if", &[is_new], &[ty], &[]);
            builder.insert(choice.add_regions(arms)).output()
        }
    }
}

fn boolean<'c>(builder: Builder<'c>) -> Type<'c> {
    IntegerType::new(builder.context, 1).into()
}

/// A truth that may be known before the program runs.
#[derive(Clone, Copy)]
enum Flag<'c> {
    Known(bool),
    Computed(Operand<'c>),
}

impl<'c> Flag<'c> {
    fn load(builder: Builder<'c>, slot: Operand<'c>) -> Self {
        Self::Computed(builder.value("memref.load", &[slot], boolean(builder)))
    }

    fn store(self, builder: Builder<'c>, slot: Operand<'c>) {
        builder.create("memref.store", &[self.value(builder), slot], &[], &[]);
    }

    fn value(self, builder: Builder<'c>) -> Operand<'c> {
        match self {
            Self::Known(truth) => {
                builder.constant(Attribute::from(BoolAttribute::new(builder.context, truth)))
            }
            Self::Computed(value) => value,
        }
    }

    fn combine(self, builder: Builder<'c>, name: &str, other: Self) -> Self {
        let operands = [self, other].map(|each| each.value(builder));
        Self::Computed(builder.value(name, &operands, boolean(builder)))
    }

    fn and(self, builder: Builder<'c>, other: impl FnOnce() -> Self) -> Self {
        if let Self::Known(false) = self {
            return self;
        }
        match (self, other()) {
            (Self::Known(_), either) | (either, Self::Known(true)) => either,
            (_, Self::Known(false)) => Self::Known(false),
            (_, other) => self.combine(builder, "arith.andi", other),
        }
    }

    fn or(self, builder: Builder<'c>, other: Self) -> Self {
        match (self, other) {
            (Self::Known(false), either) | (either, Self::Known(false)) => either,
            (Self::Known(true), _) | (_, Self::Known(true)) => Self::Known(true),
            _ => self.combine(builder, "arith.ori", other),
        }
    }

    /// `self` and not `part`, which implies `self`.
    fn without(self, builder: Builder<'c>, part: Self) -> Self {
        match part {
            Self::Known(true) => Self::Known(false),
            Self::Known(false) => self,
            Self::Computed(_) => self.combine(builder, "arith.xori", part),
        }
    }
}
