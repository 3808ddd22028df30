//! Values at run time, with the bits that the program leaves open.

use std::fmt;

use dialects::{Constant, Type};

use super::{Fault, undefined};
use crate::ir::{Parameter, Whole};

/// One lane of a value, or one byte of memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Lane {
    pub bits: u128,
    /// The bits that may be anything, and something else at each use.
    pub undefined: u128,
    /// The bits that are fixed, but that another right run may fix differently: a NaN's payload,
    /// the sign of a zero under `nsz`, or what a freeze chose.
    pub arbitrary: u128,
    /// Poison is wholly undefined, and spreads even through `x & 0`.
    pub is_poison: bool,
}

impl Lane {
    pub fn exactly(bits: u128) -> Self {
        Self {
            bits,
            ..Self::default()
        }
    }

    pub(super) fn undefined(ty: Type) -> Self {
        Self {
            undefined: ty.lane_mask(),
            ..Self::default()
        }
    }

    pub(super) fn poison(ty: Type) -> Self {
        Self {
            is_poison: true,
            ..Self::undefined(ty)
        }
    }

    /// The bits of this run, unless some are undefined.
    pub fn defined(self) -> Option<u128> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// The bits, for a use that has undefined behaviour if they are undefined.
    pub(super) fn used_as(self, role: &str) -> Result<u128, Fault> {
        self.defined()
            .map_or_else(|| undefined(format!("{role} is undefined")), Ok)
    }

    /// Whether `other` may take this lane's place. Its bits above the width of `ty` are ignored.
    pub fn permits(self, ty: Type, other: Self) -> bool {
        let defined = ty.lane_mask() & !self.undefined;
        let is_nan = |lane: Self| ty.is_float() && ty.format().is_nan(lane.bits & ty.lane_mask());
        let agrees = (self.bits ^ other.bits) & defined & !self.arbitrary == 0
            || (self.arbitrary != 0 && is_nan(self) && is_nan(other));
        agrees && other.undefined & defined == 0
    }

    /// Moves the bits, and what is known about them, in the same way.
    pub(super) fn map(self, change: impl Fn(u128) -> u128) -> Self {
        Self {
            bits: change(self.bits),
            undefined: change(self.undefined),
            arbitrary: change(self.arbitrary),
            is_poison: self.is_poison,
        }
    }
}

impl fmt::Debug for Lane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_poison {
            return f.write_str("poison");
        }
        write!(f, "{:#x}", self.bits & !self.undefined)?;
        if self.undefined != 0 {
            write!(f, " (undefined in {:#x})", self.undefined)?;
        }
        Ok(())
    }
}

/// A scalar or a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datum {
    pub ty: Type,
    pub lanes: Vec<Lane>,
}

impl Datum {
    pub(super) fn from_fn(ty: Type, lane: impl FnMut(usize) -> Lane) -> Self {
        let lanes = (0..ty.lanes() as usize).map(lane).collect();
        Self { ty, lanes }
    }

    pub(super) fn splat(ty: Type, lane: Lane) -> Self {
        Self::from_fn(ty, |_| lane)
    }

    pub(super) fn of(ty: Type, bits: u128) -> Self {
        Self::splat(ty, Lane::exactly(bits & ty.lane_mask()))
    }

    /// Reads lanes of `width` bits as a value of type `ty`. Bits past their end are undefined.
    pub fn repack(lanes: &[Lane], width: u32, ty: Type) -> Self {
        let new_width = ty.lane_bits();
        Self::from_fn(ty, |index| {
            let start = index as u32 * new_width;
            let mut lane = Lane::default();
            for source in start / width..(start + new_width).div_ceil(width) {
                let missing = Lane::undefined(Type::int(width));
                let piece = lanes.get(source as usize).unwrap_or(&missing);
                let at = source * width;
                let piece = piece.map(|bits| {
                    (bits >> start.saturating_sub(at) << at.saturating_sub(start)) & ty.lane_mask()
                });
                lane.bits |= piece.bits;
                lane.undefined |= piece.undefined;
                lane.arbitrary |= piece.arbitrary;
                lane.is_poison |= piece.is_poison;
            }
            if lane.is_poison {
                Lane::poison(ty)
            } else {
                lane
            }
        })
    }

    /// What a store writes. The last byte is padded with zeros.
    pub(super) fn bytes(&self) -> Vec<Lane> {
        let mut padded = self.lanes.clone();
        padded.extend([Lane::default(); 7]);
        let bytes = Type::I8.vector(self.ty.bytes());
        Self::repack(&padded, self.ty.lane_bits(), bytes).lanes
    }

    /// The bits of this run, unless some are undefined.
    pub fn defined(&self) -> Option<Constant> {
        let is_defined = self.lanes.iter().all(|lane| lane.undefined == 0);
        is_defined.then(|| self.lanes.iter().map(|lane| lane.bits).collect())
    }

    /// Whether `other` may take this value's place. It may have more lanes, and wider ones.
    pub fn permits(&self, other: &Self) -> bool {
        let mut pairs = self.lanes.iter().zip(&other.lanes);
        self.lanes.len() <= other.lanes.len() && pairs.all(|(a, b)| a.permits(self.ty, *b))
    }
}

/// The parameters, with the pieces of each split integer or vector together.
pub(super) fn wholes(parameters: &[Parameter]) -> impl Iterator<Item = &[Parameter]> {
    parameters.chunk_by(|_, next| {
        next.part
            .is_some_and(|part| part.whole != Whole::Array && part.index > 0)
    })
}

fn is_split_integer(parts: &[Parameter]) -> bool {
    parts[0]
        .part
        .is_some_and(|part| part.whole == Whole::Integer)
}

/// The pieces of `whole` that `parts` receive.
pub(super) fn split(whole: &Constant, parts: &[Parameter]) -> Vec<Datum> {
    let mut done = 0;
    let piece = |part: &Parameter| {
        let (ty, start) = (part.ty, done);
        if is_split_integer(parts) {
            done += ty.bits() as usize;
            return Datum::of(ty, whole.lane(0) >> start);
        }
        done += ty.lanes() as usize;
        Datum::from_fn(ty, |lane| match whole {
            Constant::Lanes(lanes) if start + lane >= lanes.len() => Lane::undefined(ty),
            _ => Lane::exactly(whole.lane(start + lane) & ty.lane_mask()),
        })
    };
    parts.iter().map(piece).collect()
}

/// `values`, with the pieces of each split integer or vector joined.
pub(super) fn join(values: &[Datum], parameters: &[Parameter]) -> Vec<Datum> {
    let mut values = values.iter();
    let whole = |parts: &[Parameter]| {
        let pieces = values.by_ref().take(parts.len());
        let lanes: Vec<Lane> = pieces.flat_map(|piece| piece.lanes.clone()).collect();
        let (first, count) = (parts[0].ty, lanes.len() as u32);
        match parts {
            [_] => Datum { ty: first, lanes },
            _ if is_split_integer(parts) => {
                Datum::repack(&lanes, first.bits(), Type::int(first.bits() * count))
            }
            _ => Datum {
                ty: first.vector(count),
                lanes,
            },
        }
    };
    wholes(parameters).map(whole).collect()
}
