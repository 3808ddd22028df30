//! The bytes of a global while they are written, and the sums of addresses that they can hold.

use std::collections::BTreeMap;

use dialects::{Constant, Type};
use lowering::{
    emit::MAX_STORED_BYTES,
    ir::{AddressForm, AddressInData, Global, SymbolId},
};

use super::symbols::Address;
use crate::failure::Reading;

/// A number that the linker can work out: `plus - minus + bits`.
#[derive(Clone, Copy, Default)]
pub struct Scalar<'c> {
    pub plus: Option<Address<'c>>,
    pub minus: Option<Address<'c>>,
    pub bits: u128,
}

impl<'c> Scalar<'c> {
    pub fn number(bits: u128) -> Self {
        Self {
            bits,
            ..Self::default()
        }
    }

    pub fn at(address: Address<'c>) -> Self {
        Self {
            plus: Some(address),
            minus: None,
            bits: address.offset as u128,
        }
    }

    pub fn negated(self) -> Self {
        Self {
            plus: self.minus,
            minus: self.plus,
            bits: self.bits.wrapping_neg(),
        }
    }

    pub fn add(self, other: Self) -> Option<Self> {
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

    pub fn as_number(self) -> Option<u128> {
        self.plus.or(self.minus).is_none().then_some(self.bits)
    }
}

/// A global's contents so far. What lies past `bytes` is zero.
pub struct Image {
    symbol: SymbolId,
    /// How many bytes the globals before it have left.
    room: u64,
    bytes: Vec<u8>,
    addresses: BTreeMap<u64, AddressInData>,
}

impl Image {
    pub fn new(symbol: SymbolId, room: u64) -> Self {
        Self {
            symbol,
            room,
            bytes: Vec::new(),
            addresses: BTreeMap::new(),
        }
    }

    pub fn clear(&mut self, offset: u64, size: u64) {
        let clip = |offset: u64| offset.min(self.bytes.len() as u64) as usize;
        let range = clip(offset)..clip(offset + size);
        self.bytes[range].fill(0);
        while let Some((&at, _)) = self.addresses.range(offset..offset + size).next() {
            self.addresses.remove(&at);
        }
    }

    pub fn window(&mut self, offset: u64, size: u64) -> Reading<&mut [u8]> {
        if offset + size > self.room {
            return Err(format!(
                "a module may have at most {MAX_STORED_BYTES} initialized bytes"
            ));
        }
        let end = (offset + size) as usize;
        let more = self.bytes.try_reserve(end.saturating_sub(self.bytes.len()));
        more.map_err(|_| "there is not enough memory for this global")?;
        self.bytes.resize(self.bytes.len().max(end), 0);
        Ok(&mut self.bytes[offset as usize..end])
    }

    pub fn write_bits(&mut self, offset: u64, ty: Type, constant: &Constant) -> Reading<()> {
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

    pub fn write_scalar(&mut self, offset: u64, ty: Type, scalar: Scalar) -> Reading<()> {
        self.clear(offset, ty.bytes().into());
        match (scalar.plus, scalar.minus) {
            (None, None) if scalar.bits == 0 => {}
            (None, None) => self.write_bits(offset, ty, &Constant::Splat(scalar.bits))?,
            (Some(Address { symbol, .. }), base)
                if base.map_or(ty == Type::I64, |base| {
                    base.symbol == self.symbol && ty == Type::I32
                }) =>
            {
                self.window(offset, ty.bytes().into())?;
                let is_relative = base.is_some();
                let addend =
                    ty.signed(scalar.bits) as i64 + if is_relative { offset as i64 } else { 0 };
                self.addresses.insert(
                    offset,
                    AddressInData {
                        offset,
                        symbol,
                        addend,
                        form: if is_relative {
                            AddressForm::Relative32
                        } else {
                            AddressForm::Absolute
                        },
                    },
                );
            }
            _ => return Err("the linker cannot work out an address in this initializer".into()),
        }
        Ok(())
    }

    pub fn finish(self, size: u64) -> Global {
        Global {
            symbol: self.symbol,
            size,
            bytes: self.bytes,
            addresses: self.addresses.into_values().collect(),
        }
    }
}
