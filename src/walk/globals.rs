//! The initial bytes of globals, the targets of aliases, and the tables of constructors.
//!
//! An initializer's aggregates are written from the outside in, so each byte is written about
//! once, and zeros at the end take no memory.

use std::{collections::BTreeMap, rc::Rc};

use dialects::{Constant, Op, Type};
use lowering::{
    Error, SourceLoc,
    ir::{AddressInData, Global, Linkage, Symbol, SymbolId, SymbolKind, Visibility},
};
use melior::ir::{Attribute, BlockLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::{
    LocationList, Reading, body,
    constants::{Elements, Leaf, visit_constant},
    function::key,
    kinds::{Kind, Memory},
    memory::{Step, steps},
    name_of, operations,
    properties::{Contents, Operand, Operation, Properties, definition, llvm_number},
    shapes::{Form, Shape, Shapes},
    symbols::{Address, SymbolTable, describe},
};
use crate::ops::NameTable;

/// The most bytes of one global that are not zeros at its end.
const MAX_INITIALIZED_BYTES: u64 = 1 << 31;
const DEFAULT_PRIORITY: i64 = 65535;

pub fn read_globals<'c>(
    table: &mut SymbolTable<'c>,
    shapes: &mut Shapes,
    locations: &mut LocationList<'c>,
) -> Result<Vec<Global>, Error> {
    let mut evaluator = Evaluator {
        table,
        shapes,
        kinds: NameTable::default(),
        scalars: FxHashMap::default(),
    };
    evaluator.resolve_aliases(locations)?;
    let mut globals = Vec::new();
    for global in std::mem::take(&mut evaluator.table.globals) {
        let loc = evaluator.table.symbols[global.symbol].loc;
        globals.push((evaluator.global(global)).map_err(|message| Error::new(loc, message))?);
    }
    for list in std::mem::take(&mut table.structors) {
        let loc = locations.add(list);
        add_structors(table, list, loc, &mut globals)
            .map_err(|message| Error::new(loc, message))?;
    }
    Ok(globals)
}

/// Puts each function's address in the section that the C runtime calls through.
fn add_structors(
    table: &mut SymbolTable,
    list: Operation,
    loc: SourceLoc,
    globals: &mut Vec<Global>,
) -> Reading<()> {
    let (functions, section) = match list.property("ctors") {
        Some(functions) => (Some(functions), ".init_array"),
        None => (list.property("dtors"), ".fini_array"),
    };
    let priorities = list
        .property("priorities")
        .into_iter()
        .flat_map(Contents::elements);
    for (function, priority) in functions
        .into_iter()
        .flat_map(Contents::elements)
        .zip(priorities)
    {
        let function = table.address(function.text().unwrap_or_default())?;
        let symbol = table.symbols.push(Symbol {
            name: format!(".L{section}.{}", globals.len()),
            kind: SymbolKind::Data,
            linkage: Linkage::Local,
            visibility: Visibility::Default,
            is_defined: true,
            is_dso_local: true,
            is_constant: false,
            section: Some(match priority.number() {
                None | Some(DEFAULT_PRIORITY) => section.to_owned(),
                Some(priority) => format!("{section}.{priority}"),
            }),
            align_log2: 3,
            space: 0,
            loc,
        });
        let mut image = Image::default();
        image.write_scalar(0, Type::I64, Scalar::at(function))?;
        globals.push(image.finish(symbol, 8));
    }
    Ok(())
}

/// A number that the linker can work out: `plus - minus + bits`.
#[derive(Clone, Copy, Default)]
struct Scalar<'c> {
    plus: Option<Address<'c>>,
    minus: Option<Address<'c>>,
    bits: u128,
}

impl<'c> Scalar<'c> {
    fn number(bits: u128) -> Self {
        Self {
            bits,
            ..Self::default()
        }
    }

    fn at(address: Address<'c>) -> Self {
        Self {
            plus: Some(address),
            minus: None,
            bits: address.offset as u128,
        }
    }

    fn negated(self) -> Self {
        Self {
            plus: self.minus,
            minus: self.plus,
            bits: self.bits.wrapping_neg(),
        }
    }

    fn add(self, other: Self) -> Option<Self> {
        let either = |a: Option<Address<'c>>, b| a.and(b).is_none().then_some(a.or(b));
        let (plus, minus) = (
            either(self.plus, other.plus)?,
            either(self.minus, other.minus)?,
        );
        let bits = self.bits.wrapping_add(other.bits);
        Some(match (plus, minus) {
            (Some(a), Some(b)) if a.symbol == b.symbol => Self::number(bits),
            _ => Self { plus, minus, bits },
        })
    }

    fn as_number(self) -> Option<u128> {
        self.plus.or(self.minus).is_none().then_some(self.bits)
    }
}

struct Evaluator<'a, 'w, 'c> {
    table: &'a mut SymbolTable<'c>,
    shapes: &'a mut Shapes<'w>,
    kinds: NameTable<Kind>,
    /// The scalar results in the initializer at hand.
    scalars: FxHashMap<usize, Scalar<'c>>,
}

impl<'c> Evaluator<'_, '_, 'c> {
    /// An alias may name a later one, so this goes round until none is left.
    fn resolve_aliases(&mut self, locations: &mut LocationList<'c>) -> Result<(), Error> {
        let mut pending = std::mem::take(&mut self.table.aliases);
        while !pending.is_empty() {
            let (count, mut refusal) = (pending.len(), None);
            pending.retain(|&alias| {
                let loc = locations.add(alias);
                let failure = self.alias(alias, loc).err();
                failure
                    .map(|message| refusal = Some(Error::new(loc, message)))
                    .is_some()
            });
            if let Some(refusal) = refusal.filter(|_| pending.len() == count) {
                return Err(refusal);
            }
            pending.reverse();
        }
        Ok(())
    }

    fn alias(&mut self, alias: Operation<'c>, loc: SourceLoc) -> Reading<()> {
        let result = self.evaluate_scalars(alias)?.expect("an alias has a body");
        let Scalar {
            plus: Some(target),
            minus: None,
            bits,
        } = self.scalar(result)
        else {
            return Err("an alias must name a place in a function or a global".into());
        };
        if describe(alias, SymbolKind::Data, loc)?.linkage != Linkage::Local {
            return Err("an alias that other modules can see is not supported".into());
        }
        let (name, offset) = (alias.text("sym_name").unwrap_or_default(), bits as i64);
        (self.table.addresses).insert(name, Address { offset, ..target });
        Ok(())
    }

    fn global(&mut self, global: Address<'c>) -> Reading<Global> {
        let ty = global.declaration.type_property("global_type");
        let shape = self.shapes.of(ty.expect("a global has a type"))?;
        let mut image = Image::default();
        if let Some(value) = global.declaration.property("value") {
            self.write_constant(&mut image, value, &shape, 0)?;
        } else if let Some(result) = self.evaluate_scalars(global.declaration)? {
            let mut pending = vec![(result, 0)];
            while let Some((value, offset)) = pending.pop() {
                self.write(&mut image, value, offset, &mut pending)?;
            }
        }
        Ok(image.finish(global.symbol, shape.size))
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
        shape: &Rc<Shape>,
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
            Kind::Pure(Op::Bitcast | Op::Trunc | Op::ZExt)
            | Kind::Memory(Memory::PointerToInt | Memory::IntToPointer) => input(0),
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
fn is_unpadded(mut shape: &Shape, bits: u32) -> bool {
    while let Form::Array(element, _) = &shape.form {
        shape = element;
    }
    matches!(shape.form, Form::Leaf(ty)
        if ty.lane_bits() == bits && bits.is_multiple_of(8) && u64::from(ty.bytes()) == shape.size)
}

/// A global's contents so far. What lies past `bytes` is zero.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    addresses: BTreeMap<u64, AddressInData>,
}

impl Image {
    fn clear(&mut self, offset: u64, size: u64) {
        let clip = |offset: u64| offset.min(self.bytes.len() as u64) as usize;
        let range = clip(offset)..clip(offset + size);
        self.bytes[range].fill(0);
        while let Some((&at, _)) = self.addresses.range(offset..offset + size).next() {
            self.addresses.remove(&at);
        }
    }

    fn window(&mut self, offset: u64, size: u64) -> Reading<&mut [u8]> {
        if offset + size > MAX_INITIALIZED_BYTES {
            return Err(format!(
                "a global may have at most {MAX_INITIALIZED_BYTES} initialized bytes"
            ));
        }
        let end = (offset + size) as usize;
        self.bytes.resize(self.bytes.len().max(end), 0);
        Ok(&mut self.bytes[offset as usize..end])
    }

    fn write_bits(&mut self, offset: u64, ty: Type, constant: &Constant) -> Reading<()> {
        let (window, bits) = (
            self.window(offset, ty.bytes().into())?,
            ty.lane_bits() as usize,
        );
        if bits % 8 == 0 {
            for (lane, bytes) in window.chunks_mut(bits / 8).enumerate() {
                bytes.copy_from_slice(&constant.lane(lane).to_le_bytes()[..bits / 8]);
            }
        } else {
            for bit in 0..ty.bits() as usize {
                window[bit / 8] |=
                    ((constant.lane(bit / bits) >> (bit % bits)) as u8 & 1) << (bit % 8);
            }
        }
        Ok(())
    }

    fn write_scalar(&mut self, offset: u64, ty: Type, scalar: Scalar) -> Reading<()> {
        self.clear(offset, ty.bytes().into());
        match (scalar.plus, scalar.minus) {
            (None, None) if scalar.bits == 0 => {}
            (None, None) => self.write_bits(offset, ty, &Constant::Splat(scalar.bits))?,
            (Some(Address { symbol, .. }), None) if ty == Type::I64 => {
                self.window(offset, 8)?;
                let addend = scalar.bits as i64;
                let address = AddressInData {
                    offset,
                    symbol,
                    addend,
                };
                self.addresses.insert(offset, address);
            }
            _ => return Err("the linker cannot work out an address in this initializer".into()),
        }
        Ok(())
    }

    fn finish(self, symbol: SymbolId, size: u64) -> Global {
        Global {
            symbol,
            size,
            bytes: self.bytes,
            addresses: self.addresses.into_values().collect(),
        }
    }
}
