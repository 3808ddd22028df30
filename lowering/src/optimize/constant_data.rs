//! The contents of constant globals, for folding loads from them.

use cranelift_entity::SecondaryMap;
use dialects::{Constant, Type};

use crate::{
    analysis::{Location, Object, split_offset},
    ir::{Function, Global, Module, Opcode, SymbolId, SymbolKind, Symbols, Value},
};

/// The globals whose contents are the same whenever the program runs.
#[derive(Default)]
pub struct ConstantData<'a> {
    globals: SecondaryMap<SymbolId, Option<&'a Global>>,
    /// The size of each global, constant or not, that no other definition can replace.
    pub(super) sizes: SecondaryMap<SymbolId, Option<u64>>,
    /// Any function may name it.
    is_plain_data: SecondaryMap<SymbolId, bool>,
    align_log2: SecondaryMap<SymbolId, u8>,
    pub(super) is_function: SecondaryMap<SymbolId, bool>,
}

impl<'a> ConstantData<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self::of(&module.globals, &module.symbols)
    }

    pub(super) fn of(globals: &'a [Global], symbols: &Symbols) -> Self {
        let mut data = Self::default();
        for (id, symbol) in symbols {
            data.is_plain_data[id] =
                symbol.kind == SymbolKind::Data && symbol.group.is_none() && symbol.space == 0;
            data.is_function[id] = symbol.kind == SymbolKind::Function;
        }
        for global in globals {
            let symbol = &symbols[global.symbol];
            data.sizes[global.symbol] = symbol.is_definitive().then_some(global.size);
            data.align_log2[global.symbol] = symbol.align_log2;
            if symbol.is_constant && symbol.is_definitive() {
                data.globals[global.symbol] = Some(global);
            }
        }
        data
    }

    /// Whether nothing writes to `object`.
    pub(super) fn holds(&self, object: Object) -> bool {
        matches!(object, Object::Symbol(symbol) if self.globals[symbol].is_some())
    }

    /// Whether `place` lies within a slot or a global, so that a load of it is safe anywhere.
    pub(super) fn is_always_readable(&self, function: &Function, place: &Location) -> bool {
        let size = match function.opcode(place.base) {
            Opcode::Slot(slot) => Some(function.slots[slot].size),
            Opcode::Symbol(symbol) => self.sizes[symbol],
            _ => None,
        };
        let end = u64::try_from(place.offset).map(|start| start + u64::from(place.size));
        size.is_some_and(|size| end.is_ok_and(|end| end <= size))
    }

    /// Whether such a place is at a multiple of two to this power.
    pub(super) fn is_aligned(&self, function: &Function, place: &Location, log2: u8) -> bool {
        let of_base = match function.opcode(place.base) {
            Opcode::Slot(slot) => function.slots[slot].align_log2,
            Opcode::Symbol(symbol) => self.align_log2[symbol],
            _ => 0,
        };
        log2 <= of_base && u32::from(log2) <= place.offset.trailing_zeros()
    }

    /// What a load of type `ty` from `address` gives, if that is a known number.
    pub(super) fn read(&self, function: &Function, address: Value, ty: Type) -> Option<Constant> {
        self.read_past(function, address, 0, ty)
    }

    /// The constant global that `address` plus `bytes` is in, and how far.
    fn find(&self, function: &Function, address: Value, bytes: i64) -> Option<(&'a Global, u64)> {
        (!self.globals.is_empty()).then_some(())?;
        let (base, offset) = split_offset(function, address);
        let Opcode::Symbol(symbol) = function.opcode(base) else {
            return None;
        };
        Some((
            self.globals[symbol]?,
            u64::try_from(offset.checked_add(bytes)?).ok()?,
        ))
    }

    /// The data and the offset into it that the pointer at `address` points to, if that is known.
    pub(super) fn read_pointer(
        &self,
        function: &Function,
        address: Value,
    ) -> Option<(SymbolId, i64)> {
        let (global, start) = self.find(function, address, 0)?;
        let index = global
            .addresses
            .binary_search_by_key(&start, |each| each.offset);
        let pointer = global.addresses[index.ok()?];
        (!pointer.is_relative() && self.is_plain_data[pointer.symbol])
            .then_some((pointer.symbol, pointer.addend))
    }

    /// The same as [`Self::read`], some bytes further on.
    pub(super) fn read_past(
        &self,
        function: &Function,
        address: Value,
        bytes: i64,
        ty: Type,
    ) -> Option<Constant> {
        let (global, start) = self.find(function, address, bytes)?;
        ty.lane_bits().is_multiple_of(8).then_some(())?;
        let end = start + u64::from(ty.bytes());
        let next_address = (global.addresses).partition_point(|a| a.offset + a.size() <= start);
        if end > global.size || (global.addresses.get(next_address)).is_some_and(|a| a.offset < end)
        {
            return None;
        }
        let width = ty.scalar().bytes() as usize;
        let lane = |first: usize| {
            let bytes = (first..first + width).rev();
            bytes.fold(0, |bits, at| {
                bits << 8 | u128::from(global.bytes.get(at).copied().unwrap_or(0))
            })
        };
        let starts = (start as usize..end as usize).step_by(width);
        Some(starts.map(lane).collect())
    }
}
