//! The walk over one function: the leaves of each value, and the order of blocks and regions.
//!
//! Each of the other files adds the methods for its operations.

use std::rc::Rc;

use dialects::Flags;
use lowering::{cfg::Block, ir::Value};
use melior::ir::{
    Attribute, AttributeLike, BlockLike, Type as MlirType, TypeLike, ValueLike,
    operation::OperationLike,
};
use rustc_hash::FxHashMap;

use super::{
    attributes::last_word,
    guards::Checks,
    host::{Host, Leaves, Transfer},
    table::Rule,
    types::{Form, Sort},
    vector::Vector,
};
use crate::{
    failure::{Reading, refusal},
    ops::{
        NameTable, Parts, Reader, arguments,
        properties::{MlirBlockRef, Operand, Operation, Properties},
        structure,
    },
    stack,
};

/// What outlives one function.
#[derive(Default)]
pub struct Caches<'c> {
    rules: NameTable<Rule>,
    reader: Reader,
    forms: FxHashMap<usize, Rc<Form<'c>>>,
    keywords: FxHashMap<usize, Rc<str>>,
}

pub struct Lowerer<'a, 'c> {
    pub host: &'a mut dyn Host<'c>,
    caches: &'a mut Caches<'c>,
    /// For a GPU, the lanes in a wave.
    pub wave_size: Option<u32>,
    pub function: Operation<'c>,
    /// The values that have several leaves, and a type that the host does not know.
    compound: FxHashMap<usize, Leaves>,
    /// The host's block for each one of the input.
    labels: FxHashMap<usize, Block>,
    /// Some `i64` values are known to lie from zero up to two to this power.
    pub magnitudes: FxHashMap<Value, u32>,
    /// The mask and the pass-through of a `vector.mask`, until the operation in it takes them.
    pub masking: Option<(Vector, Option<Vector>)>,
    /// The counters of the `linalg` operation at hand.
    pub iteration: Leaves,
    pub checks: Checks,
}

/// Lowers the regions of `function`, each of which the host opens.
pub fn lower_regions<'c>(
    function: Operation<'c>,
    host: &mut dyn Host<'c>,
    caches: &mut Caches<'c>,
    wave_size: Option<u32>,
) -> Reading<()> {
    Lowerer::new(function, host, caches, wave_size).passed_regions(function)
}

/// Lowers the body of a function whose parameters the host has defined.
pub fn lower_body<'c>(
    function: Operation<'c>,
    host: &mut dyn Host<'c>,
    caches: &mut Caches<'c>,
    wave_size: Option<u32>,
) -> Reading<()> {
    let entry = function.entry_of(0).expect("the function is defined");
    Lowerer::new(function, host, caches, wave_size).blocks(entry, None)
}

pub fn results(operation: Operation<'_>) -> impl Iterator<Item = Operand<'_>> {
    (0..operation.result_count()).filter_map(move |index| operation.result_at(index))
}

/// The operands from this one on.
pub fn operands_from(operation: Operation<'_>, first: usize) -> impl Iterator<Item = Operand<'_>> {
    (first..operation.operand_count()).map(move |index| operation.input(index))
}

pub fn key(value: Operand) -> usize {
    value.to_raw().ptr as usize
}

fn block_key(block: MlirBlockRef) -> usize {
    block.to_raw().ptr as usize
}

impl<'a, 'c> Lowerer<'a, 'c> {
    fn new(
        function: Operation<'c>,
        host: &'a mut dyn Host<'c>,
        caches: &'a mut Caches<'c>,
        wave_size: Option<u32>,
    ) -> Self {
        Self {
            host,
            caches,
            wave_size,
            function,
            compound: FxHashMap::default(),
            labels: FxHashMap::default(),
            magnitudes: FxHashMap::default(),
            masking: None,
            iteration: Leaves::new(),
            checks: Checks::of(function),
        }
    }

    /// Lowers the operations of a block, and gives the one that ends its region, if that is next.
    pub fn straight_line(&mut self, block: MlirBlockRef<'c>) -> Reading<Option<Operation<'c>>> {
        stack::growing(|| {
            let mut next = block.first_operation();
            while let Some(operation) = next {
                self.host.locate(operation);
                match self.caches.rules.get(operation, Rule::named) {
                    Rule::Pure(op) | Rule::Own(op) => {
                        self.guarded(operation, |l| l.pure(operation, op))?
                    }
                    Rule::Lower(lower) | Rule::Branch(lower) => {
                        self.guarded(operation, |l| lower(l, operation))?
                    }
                    Rule::Gpu(lower) => {
                        results(operation).try_for_each(|each| self.form(each)?.refuse_wide())?;
                        lower(self, operation)?
                    }
                    Rule::End => return Ok(Some(operation)),
                    Rule::Native | Rule::Translated => {
                        self.guarded(operation, |l| l.pass_on(operation))?
                    }
                    Rule::Refused => return Err(refusal(structure::name(operation))),
                }
                next = operation.next_in_block();
            }
            Ok(None)
        })
    }

    /// Lowers a region in line, and gives what it yields. It may be done more than once.
    pub fn inline(
        &mut self,
        owner: Operation<'c>,
        region: usize,
        passed: &[Value],
    ) -> Reading<Leaves> {
        let Some(first) = owner.entry_of(region) else {
            return Ok(Leaves::new());
        };
        self.define_all(arguments(first), passed)?;
        let is_straight = first.terminator().is_some_and(|end| self.ends_region(end));
        let yielded = if is_straight {
            let end = self.straight_line(first)?.expect("the block has an end");
            self.gather(end.operands())
        } else {
            let exit = self.host.new_block();
            self.blocks(first, Some((owner, exit)))?;
            self.host.enter(exit)
        };
        self.host.locate(owner);
        Ok(yielded)
    }

    fn ends_region(&self, operation: Operation) -> bool {
        matches!(self.caches.rules.get(operation, Rule::named), Rule::End)
    }

    /// Lowers the blocks that `entry` reaches. What they yield to their owner goes to `exit`.
    fn blocks(
        &mut self,
        entry: MlirBlockRef<'c>,
        exit: Option<(Operation<'c>, Block)>,
    ) -> Reading<()> {
        let order = structure::reverse_postorder(entry);
        for &block in &order[1..] {
            self.labels.insert(block_key(block), self.host.new_block());
        }
        let yields =
            |block: &MlirBlockRef| block.terminator().is_some_and(|end| self.ends_region(end));
        if let Some((owner, exit)) = exit.filter(|_| !order.iter().any(yields)) {
            // What follows never runs, but a host wants an edge to every block.
            let mut nothing = Leaves::new();
            for result in results(owner) {
                nothing.extend(self.poison(result.r#type())?);
            }
            let (never, inside) = (self.truth(false), self.host.new_block());
            (self.host).terminate(Transfer::Branch(never), &[(exit, &nothing), (inside, &[])]);
            self.host.enter(inside);
        }
        for block in order {
            if block != entry {
                let parameters = self.host.enter(self.label(block));
                self.define_all(arguments(block), &parameters)?;
            }
            if let Some(end) = self.straight_line(block)? {
                let (_, exit) = exit.ok_or_else(|| refusal(structure::name(end)))?;
                let yielded = self.gather(end.operands());
                self.jump(exit, &yielded);
            }
        }
        Ok(())
    }

    pub fn label(&self, block: MlirBlockRef) -> Block {
        self.labels[&block_key(block)]
    }

    fn pass_on(&mut self, operation: Operation<'c>) -> Reading<()> {
        if operation.successor_count() > 0 {
            let name = structure::name(operation);
            return Err(format!(
                "`{name}` is supported only in a function that is all in the `llvm` dialect"
            ));
        }
        for operand in operation.operands() {
            if let Some(leaves) = self.compound.get(&key(operand)) {
                self.host.define(operand, leaves.clone())?;
            }
        }
        self.host.pass_on(operation)?;
        self.passed_regions(operation)
    }

    fn passed_regions(&mut self, operation: Operation<'c>) -> Reading<()> {
        for index in 0..operation.region_count() {
            if let Some(first) = operation.entry_of(index) {
                let parameters = self.host.open_region(operation, index)?;
                self.define_all(arguments(first), &parameters)?;
                self.blocks(first, None)?;
                self.host.close_region()?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn form(&mut self, value: Operand<'c>) -> Reading<Rc<Form<'c>>> {
        self.form_of(value.r#type())
    }

    #[inline]
    pub fn form_of(&mut self, ty: MlirType<'c>) -> Reading<Rc<Form<'c>>> {
        self.caches.form(self.host, ty)
    }

    pub fn flags(&self, operation: Operation) -> Flags {
        self.caches.reader.flags(operation)
    }

    pub fn reader(&self) -> &Reader {
        &self.caches.reader
    }

    /// The case of an enumeration. Each is printed once.
    pub fn keyword(&mut self, attribute: Attribute) -> Rc<str> {
        let known = (self.caches.keywords).entry(attribute.to_raw().ptr as usize);
        known.or_insert_with(|| last_word(attribute)).clone()
    }

    /// The same for a property. One that is absent is empty.
    pub fn keyword_of(&mut self, operation: Operation, name: &str) -> Rc<str> {
        (operation.property(name)).map_or_else(|| "".into(), |attribute| self.keyword(attribute))
    }

    #[inline]
    pub fn leaves(&mut self, source: Operand<'c>) -> Leaves {
        match self.compound.get(&key(source)) {
            Some(leaves) => leaves.clone(),
            None => self.host.leaves(source),
        }
    }

    /// Some of them, at no cost for the rest.
    pub fn some_leaves(&mut self, source: Operand<'c>, first: usize, count: usize) -> Leaves {
        match self.compound.get(&key(source)) {
            Some(leaves) => leaves[first..first + count].into(),
            None => self.host.leaves(source)[first..first + count].into(),
        }
    }

    /// All of them, without a copy if `user` alone needs them. So a chain of inserts is linear.
    pub fn take_leaves(&mut self, source: Operand<'c>, user: Operation<'c>) -> Leaves {
        let is_beside = structure::definition(source).is_some_and(|by| by.block() == user.block());
        let is_spent = is_beside && structure::users(source).nth(1).is_none();
        let taken = is_spent.then(|| self.compound.remove(&key(source)));
        taken.flatten().unwrap_or_else(|| self.leaves(source))
    }

    /// An operand that has one leaf.
    #[inline]
    pub fn input(&mut self, operation: Operation<'c>, index: usize) -> Value {
        self.host.leaves(operation.input(index))[0]
    }

    /// The leaves of all these values.
    pub fn gather(&mut self, sources: impl Iterator<Item = Operand<'c>>) -> Leaves {
        sources.flat_map(|source| self.leaves(source)).collect()
    }

    /// Those of `count` operands.
    pub fn inputs(&mut self, operation: Operation<'c>, first: usize, count: usize) -> Leaves {
        self.gather(operands_from(operation, first).take(count))
    }

    pub fn define(&mut self, source: Operand<'c>, mut leaves: Leaves) -> Reading<()> {
        let form = self.form(source)?;
        match &form.sort {
            Sort::Opaque => return self.host.define(source, leaves),
            Sort::MemRef(buffer) => self.fill_static_fields(&form, buffer, &mut leaves),
            _ => {}
        }
        match leaves[..] {
            [leaf] => self.host.define_leaf(source, leaf),
            _ => _ = self.compound.insert(key(source), leaves),
        }
        Ok(())
    }

    /// Shares leaves out among values.
    pub fn define_all(
        &mut self,
        sources: impl Iterator<Item = Operand<'c>>,
        mut leaves: &[Value],
    ) -> Reading<()> {
        for source in sources {
            let own = leaves.split_off(..self.form(source)?.leaf_count);
            self.define(source, own.expect("there are leaves for all").into())?;
        }
        Ok(())
    }

    /// Makes these the leaves of the results.
    pub fn give_all(&mut self, operation: Operation<'c>, leaves: &[Value]) -> Reading<()> {
        self.define_all(results(operation), leaves)
    }

    /// Makes a number or a row the result.
    #[inline]
    pub fn give(&mut self, operation: Operation<'c>, value: Value) -> Reading<()> {
        self.host.define_leaf(operation.output(), value);
        Ok(())
    }

    pub fn poison(&mut self, ty: MlirType<'c>) -> Reading<Leaves> {
        let converted = self.form_of(ty)?.converted;
        self.host.undefined_whole(converted)
    }
}

impl<'c> Caches<'c> {
    #[inline]
    fn form(&mut self, host: &mut dyn Host<'c>, ty: MlirType<'c>) -> Reading<Rc<Form<'c>>> {
        let key = ty.to_raw().ptr as usize;
        if let Some(form) = self.forms.get(&key) {
            return Ok(form.clone());
        }
        let inner = &mut |host: &mut dyn Host<'c>, ty| stack::growing(|| self.form(host, ty));
        let form = Rc::new(Form::new(ty, host, inner)?);
        self.forms.insert(key, form.clone());
        Ok(form)
    }
}
