//! The initial bytes of globals, and the targets of aliases.
//!
//! An initializer's aggregates are written from the outside in, so each byte is written about
//! once, and zeros at the end take no memory.

use std::rc::Rc;

use dialects::{Op, Type};
use lowering::{
    Error, SourceLoc,
    emit::MAX_STORED_BYTES,
    ir::{Alias, Global, Linkage, Retention, Symbol, SymbolId, SymbolKind},
};
use melior::ir::{Attribute, BlockLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::{
    LocationList, body,
    constants::{Elements, Leaf, visit_constant},
    function::key,
    image::{Image, Scalar},
    kinds::{Kind, Memory},
    name_of,
    offsets::{Step, steps},
    operations,
    structors::add_structors,
    symbols::{Address, SymbolTable},
};
use crate::{
    failure::Reading,
    langref::stated,
    layout::shapes::{Form, TypeShape, TypeShapes},
    ops::{
        NameTable,
        properties::{Contents, Operand, Operation, Properties, llvm_number},
        structure::definition,
    },
};

pub fn read_globals<'c>(
    table: &mut SymbolTable<'c>,
    shapes: &mut TypeShapes,
    locations: &mut LocationList<'c>,
) -> Result<(Vec<Global>, Vec<Alias>), Error> {
    let mut evaluator = Evaluator {
        table,
        shapes,
        kinds: NameTable::default(),
        scalars: FxHashMap::default(),
        alias_targets: FxHashMap::default(),
        room: MAX_STORED_BYTES,
    };
    let aliases = evaluator.resolve_aliases(locations)?;
    for list in std::mem::take(&mut evaluator.table.used_lists) {
        (evaluator.keep_listed(list))
            .map_err(|message| Error::new(locations.add(list), message))?;
    }
    let mut globals = Vec::new();
    for global in std::mem::take(&mut evaluator.table.globals) {
        let loc = evaluator.table.symbols[global.symbol].loc;
        globals.push((evaluator.global(global)).map_err(|message| Error::new(loc, message))?);
    }
    attach_prefixes(table, &mut globals)?;
    for list in std::mem::take(&mut table.structors) {
        let loc = locations.add(list);
        add_structors(table, list, loc, &mut globals)
            .map_err(|message| Error::new(loc, message))?;
    }
    Ok((globals, aliases))
}

/// Gives a global the section that `#pragma clang section` names for its kind.
fn apply_section_pragma(symbol: &mut Symbol, declaration: Operation, global: &Global) {
    if symbol.section.is_some() || symbol.kind != SymbolKind::Data {
        return;
    }
    let attribute = match symbol.is_constant {
        true if global.has_absolute_addresses() => "relro-section",
        true => "rodata-section",
        false if global.is_zero() => "bss-section",
        false => "data-section",
    };
    let name = stated::find(declaration, attribute).filter(|name| !name.is_empty());
    symbol.section = name.map(String::from);
    symbol.section_omits_zeros = attribute == "bss-section";
}

/// Ties each function to its prefix data, which is padded at the front to keep the code aligned.
fn attach_prefixes(table: &mut SymbolTable, globals: &mut [Global]) -> Result<(), Error> {
    /// No CPU aligns its functions to more by default.
    const LEAST_ALIGN_LOG2: u8 = 6;
    for function in &table.functions {
        let mut carried = stated::carried(function.declaration);
        let Some((prefix, _)) = carried.find(|(setting, _)| setting.name == "prefix") else {
            continue;
        };
        let holder = table.address(prefix.value.as_bytes()).ok();
        let index = holder.filter(|_| !table.is_gpu).and_then(|holder| {
            (globals.binary_search_by_key(&holder.symbol, |global| global.symbol)).ok()
        });
        let symbol = &mut table.symbols[function.symbol];
        let Some(global) = index.map(|index| &mut globals[index]) else {
            let message = "prefix data needs a CPU, and a global that holds it";
            return Err(Error::new(symbol.loc, message));
        };
        symbol.prefix = Some(global.symbol);
        let size = (global.size).next_multiple_of(1 << symbol.align_log2.max(LEAST_ALIGN_LOG2));
        let padding = size - std::mem::replace(&mut global.size, size);
        global.bytes.splice(..0, vec![0; padding as usize]);
        for address in &mut global.addresses {
            address.offset += padding;
        }
    }
    Ok(())
}

struct Evaluator<'a, 'w, 'c> {
    table: &'a mut SymbolTable<'c>,
    shapes: &'a mut TypeShapes<'w>,
    kinds: NameTable<Kind>,
    /// The scalar results in the initializer at hand.
    scalars: FxHashMap<usize, Scalar<'c>>,
    alias_targets: FxHashMap<SymbolId, (SymbolId, u64)>,
    /// How many more bytes may be initialized.
    room: u64,
}

impl<'c> Evaluator<'_, '_, 'c> {
    /// An alias may name a later one, so this goes round until none is left.
    fn resolve_aliases(&mut self, locations: &mut LocationList<'c>) -> Result<Vec<Alias>, Error> {
        let mut exported = Vec::new();
        let mut pending = std::mem::take(&mut self.table.aliases);
        while !pending.is_empty() {
            let (count, mut refusal) = (pending.len(), None);
            pending.retain(|&alias| {
                let loc = locations.add(alias);
                let failure = self
                    .alias(alias, loc)
                    .map(|alias| exported.extend(alias))
                    .err();
                failure
                    .map(|message| refusal = Some(Error::new(loc, message)))
                    .is_some()
            });
            if let Some(refusal) = refusal.filter(|_| pending.len() == count) {
                return Err(refusal);
            }
            pending.reverse();
        }
        Ok(exported)
    }

    /// Gives the alias its address. The result is what the linker needs to know, if anything.
    fn alias(&mut self, alias: Operation<'c>, loc: SourceLoc) -> Reading<Option<Alias>> {
        let result = self.evaluate_scalars(alias)?.expect("an alias has a body");
        let Scalar {
            plus: Some(target),
            minus: None,
            bits,
        } = self.scalar(result)
        else {
            return Err("an alias must name a place in a function or a global".into());
        };
        let (name, offset) = (alias.text("sym_name").unwrap_or_default(), bits as i64);
        let kind = self.table.symbols[target.symbol].kind;
        let mut symbol = self.table.describe(alias, kind, loc)?;
        let aliased = &self.table.symbols[target.symbol];
        let mut address = Address { offset, ..target };
        // The target's name will do only if the linker cannot give it to another definition.
        let is_fixed = match aliased.linkage {
            Linkage::Weak | Linkage::Common => false,
            _ if self.table.is_gpu => true,
            linkage => linkage != Linkage::Mergeable && aliased.is_near(),
        };
        if symbol.linkage == Linkage::Local && is_fixed {
            self.table.addresses.insert(name, address);
            return Ok(None);
        }
        symbol.group = aliased.group.clone();
        // An alias of a weak alias names what that one names here.
        let (target, offset) = match self.alias_targets.get(&target.symbol) {
            Some(&(target, first)) => (target, first + offset as u64),
            None if aliased.is_defined && aliased.linkage != Linkage::Common => {
                (target.symbol, offset as u64)
            }
            None => return Err("an alias must name something that is defined here".into()),
        };
        let ty = alias
            .type_property("alias_type")
            .expect("an alias has a type");
        let size = self.shapes.of(ty).map_or(0, |shape| shape.size);
        let symbol = self.table.symbols.push(symbol);
        if self.table.returning_twice.contains(&target) {
            self.table.returning_twice.insert(symbol);
        }
        // Another module may replace it, so uses go by its own name.
        (address.symbol, address.offset) = (symbol, 0);
        self.table.addresses.insert(name, address);
        self.alias_targets.insert(symbol, (target, offset));
        Ok(Some(Alias {
            symbol,
            target,
            offset,
            size,
        }))
    }

    /// `llvm.used` binds the linker too, and `llvm.compiler.used` does not.
    fn keep_listed(&mut self, list: Operation<'c>) -> Reading<()> {
        self.evaluate_scalars(list)?;
        let retention = match list.text("sym_name") {
            Some(b"llvm.used") if !self.table.is_gpu => Retention::Linker,
            _ => Retention::Compiler,
        };
        for address in self.scalars.values().filter_map(|scalar| scalar.plus) {
            let target = self.alias_targets.get(&address.symbol).map(|found| found.0);
            for kept in target.into_iter().chain([address.symbol]) {
                let symbol = &mut self.table.symbols[kept];
                symbol.retention = symbol.retention.max(retention);
            }
        }
        Ok(())
    }

    fn global(&mut self, global: Address<'c>) -> Reading<Global> {
        let ty = global.declaration.type_property("global_type");
        let shape = self.shapes.of(ty.expect("a global has a type"))?;
        let mut image = Image::new(global.symbol, self.room);
        if let Some(value) = global.declaration.property("value") {
            self.write_constant(&mut image, value, &shape, 0)?;
        } else if let Some(result) = self.evaluate_scalars(global.declaration)? {
            let mut pending = vec![(result, 0)];
            while let Some((value, offset)) = pending.pop() {
                self.write(&mut image, value, offset, &mut pending)?;
            }
        }
        let contents = image.finish(shape.size);
        self.room -= contents.bytes.len() as u64;
        let symbol = &mut self.table.symbols[global.symbol];
        apply_section_pragma(symbol, global.declaration, &contents);
        Ok(contents)
    }

    /// Writes `value`, or leaves its parts on `pending` with the first to be written on top.
    fn write(
        &mut self,
        image: &mut Image,
        value: Operand<'c>,
        offset: u64,
        pending: &mut Vec<(Operand<'c>, u64)>,
    ) -> Reading<()> {
        let shape = self.shapes.of(value.r#type())?;
        if let Some(&scalar) = self.scalars.get(&key(value)) {
            return image.write_scalar(offset, shape.leaf()?, scalar);
        }
        let operation = definition(value).ok_or("an initializer cannot have arguments")?;
        let member_offset = match self.kinds.get(operation, Kind::of_operation) {
            Kind::Zero | Kind::Undefined => {
                image.clear(offset, shape.size);
                return Ok(());
            }
            Kind::Constant => {
                let constant = operation.property("value").expect("a constant has a value");
                return self.write_constant(image, constant, &shape, offset);
            }
            Kind::InsertValue => {
                let position = operation.property("position").expect("it has a position");
                shape.descend(position.numbers()).offset
            }
            Kind::Pure(Op::InsertLane) if shape.leaf()?.lane_bits() % 8 == 0 => {
                let ty = shape.leaf()?;
                let lane = self.scalar(operation.input(2)).as_number();
                let lane = lane.filter(|&lane| lane < ty.lanes().into());
                lane.ok_or_else(|| not_constant(operation))? as u64 * u64::from(ty.lane_bits() / 8)
            }
            _ => return Err(not_constant(operation)),
        };
        pending.push((operation.input(1), offset + member_offset));
        pending.push((operation.input(0), offset));
        Ok(())
    }

    fn write_constant(
        &mut self,
        image: &mut Image,
        constant: Attribute<'c>,
        shape: &Rc<TypeShape>,
        offset: u64,
    ) -> Reading<()> {
        image.clear(offset, shape.size);
        match Elements::of(constant) {
            _ if constant.is_blank() => return Ok(()),
            Some(all) if all.is_splat && all.bytes.iter().all(|&byte| byte == 0) => return Ok(()),
            // The elements are stored just as they lie in memory.
            Some(all) if all.bytes.len() as u64 == shape.size && is_unpadded(shape, all.bits) => {
                image.window(offset, shape.size)?.copy_from_slice(all.bytes);
                return Ok(());
            }
            Some(all) if all.is_splat && is_unpadded(shape, all.bits) && shape.size > 0 => {
                let window = image.window(offset, shape.size)?;
                let mut filled = all.bytes.len();
                window[..filled].copy_from_slice(all.bytes);
                while filled < window.len() {
                    window.copy_within(..filled.min(window.len() - filled), filled);
                    filled *= 2;
                }
                return Ok(());
            }
            _ => image.window(offset, shape.size)?,
        };
        let mut outcome = Ok(());
        visit_constant(constant, shape, offset, &mut |ty, offset, leaf| {
            let written = match leaf {
                Leaf::Bits(bits) => image.write_bits(offset, ty, &bits),
                Leaf::Address(name) => (self.table.address(name))
                    .and_then(|address| image.write_scalar(offset, ty, Scalar::at(address))),
            };
            outcome = std::mem::replace(&mut outcome, Ok(())).and(written);
        })?;
        outcome
    }

    /// Works out the scalars of an initializer, and gives the value that it returns.
    fn evaluate_scalars(&mut self, owner: Operation<'c>) -> Reading<Option<Operand<'c>>> {
        self.scalars = FxHashMap::default();
        let Some(block) = body(owner) else {
            return Ok(None);
        };
        for operation in operations(block).filter(|operation| operation.result_count() == 1) {
            let shape = self.shapes.of(operation.output().r#type())?;
            if let Form::Leaf(ty) = shape.form
                && !ty.is_vector()
            {
                let scalar = self.evaluate(operation, ty)?;
                let mut scalar = scalar.ok_or_else(|| not_constant(operation))?;
                scalar.bits &= ty.lane_mask();
                self.scalars.insert(key(operation.output()), scalar);
            }
        }
        Ok(block.terminator().map(|end| end.input(0)))
    }

    fn evaluate(&mut self, operation: Operation<'c>, ty: Type) -> Reading<Option<Scalar<'c>>> {
        let input = |index| self.scalars.get(&key(operation.input(index))).copied();
        Ok(match self.kinds.get(operation, Kind::of_operation) {
            Kind::Zero | Kind::Undefined => Some(Scalar::default()),
            Kind::Constant => (operation.property("value"))
                .and_then(|value| crate::ops::constant(value, ty))
                .map(|constant| Scalar::number(constant.lane(0))),
            Kind::AddressOf(property) => {
                let name = operation.text(property).unwrap_or_default();
                Some(Scalar::at(self.table.address(name)?))
            }
            Kind::BlockAddress => llvm_number(operation, "block_addr")
                .map(|tag| Scalar::number(super::control::block_address(tag))),
            Kind::Pure(Op::Bitcast | Op::Trunc)
            | Kind::Memory(Memory::PointerToInt | Memory::IntToPointer) => input(0),
            // Only a cast that keeps the width keeps the bits. `llvm.used` needs no more than the symbol.
            Kind::Memory(Memory::CastAddressSpace) => {
                let from = self.shapes.of(operation.input(0).r#type())?.leaf()?;
                input(0).filter(|scalar| from == ty || scalar.plus.is_some() && from == Type::I32)
            }
            Kind::Pure(Op::Add) => input(0).zip(input(1)).and_then(|(a, b)| a.add(b)),
            Kind::Pure(Op::Sub) => input(0).zip(input(1)).and_then(|(a, b)| a.add(b.negated())),
            Kind::Memory(Memory::ElementAddress) => self.element_address(operation)?,
            _ => None,
        })
    }

    fn element_address(&mut self, gep: Operation<'c>) -> Reading<Option<Scalar<'c>>> {
        let mut address = self.scalar(gep.input(0));
        for step in steps(gep, self.shapes)? {
            let bytes = match step {
                Step::Bytes(bytes) => bytes.into(),
                Step::Scaled(index, size) => {
                    let ty = self.shapes.of(index.r#type())?.leaf()?;
                    let Some(index) = self.scalar(index).as_number() else {
                        return Ok(None);
                    };
                    ty.signed(index).wrapping_mul(size.into())
                }
            };
            address.bits = address.bits.wrapping_add_signed(bytes);
        }
        Ok(Some(address))
    }

    fn scalar(&self, value: Operand) -> Scalar<'c> {
        self.scalars.get(&key(value)).copied().unwrap_or_default()
    }
}

fn not_constant(operation: Operation) -> String {
    let name = name_of(operation);
    format!("the linker cannot work out this `{name}` in an initializer")
}

/// Whether the shape is lanes of `bits` bits, each right after the last.
fn is_unpadded(mut shape: &TypeShape, bits: u32) -> bool {
    while let Form::Array(element, _) = &shape.form {
        shape = element;
    }
    matches!(shape.form, Form::Leaf(ty)
        if ty.lane_bits() == bits && bits.is_multiple_of(8) && u64::from(ty.bytes()) == shape.size)
}
