//! The leaves of a constant attribute of any type.

use dialects::{Constant, Type};
use melior::ir::{Attribute, AttributeLike};

use crate::{
    failure::Reading,
    layout::shapes::TypeShape,
    ops::{
        self,
        properties::{Contents, element_storage, integer_word},
    },
};

/// What one leaf holds.
pub enum Leaf<'c> {
    Bits(Constant),
    /// The address of the symbol with this name.
    Address(&'c [u8]),
}

/// Gives `visit` each leaf of `attribute`, with its type and offset.
pub fn visit_constant<'c>(
    attribute: Attribute<'c>,
    shape: &TypeShape,
    offset: u64,
    visit: &mut impl FnMut(Type, u64, Leaf<'c>),
) -> Reading<()> {
    if let Some(mut elements) = Elements::of(attribute) {
        shape.visit_leaves(offset, &mut |ty, offset| {
            visit(ty, offset, Leaf::Bits(elements.take(ty)?));
            Ok(())
        })
    } else if attribute.is_blank() {
        shape.visit_leaves(offset, &mut |ty, offset| {
            visit(ty, offset, Leaf::Bits(Constant::Splat(0)));
            Ok(())
        })
    } else if attribute.is_integer() && shape.has_limbs {
        let mut limbs = (0..).map(|index| integer_word(attribute, index));
        shape.visit_leaves(offset, &mut |ty, offset| {
            let limb = u128::from(limbs.next().expect("they never end"));
            visit(
                ty,
                offset,
                Leaf::Bits(Constant::Splat(limb & ty.lane_mask())),
            );
            Ok(())
        })
    } else if attribute.is_array() && shape.is_aggregate() {
        (0..)
            .zip(attribute.elements())
            .try_for_each(|(index, element)| {
                let member = shape.member(index);
                visit_constant(element, &member.shape, offset + member.offset, visit)
            })
    } else {
        let ty = shape.leaf()?;
        let leaf = match attribute.text() {
            Some(name) => Leaf::Address(name),
            None => Leaf::Bits(single(attribute, ty)?),
        };
        visit(ty, offset, leaf);
        Ok(())
    }
}

/// A number, or an array of one for each lane.
fn single(attribute: Attribute, ty: Type) -> Reading<Constant> {
    if attribute.is_array() {
        let lane = |lane| Ok(single(lane, ty.scalar())?.lane(0));
        return attribute.elements().map(lane).collect();
    }
    ops::constant(attribute, ty).ok_or_else(|| {
        "this kind of constant is not supported, or its resource has no data".to_owned()
    })
}

/// The elements of a string, of dense elements or of a dense resource, read in order.
pub struct Elements<'c> {
    pub bytes: &'c [u8],
    pub bits: u32,
    pub is_splat: bool,
    /// Dense `i1`s are stored eight to a byte.
    is_packed: bool,
    next: usize,
}

impl<'c> Elements<'c> {
    pub fn of(attribute: Attribute<'c>) -> Option<Self> {
        let (bytes, (bits, is_splat)) = match attribute.is_string() {
            true => (attribute.text()?, (8, false)),
            false => (attribute.raw_elements()?, element_storage(attribute)),
        };
        Some(Self {
            bytes,
            bits,
            is_splat,
            is_packed: bits == 1 && attribute.is_dense_elements(),
            next: 0,
        })
    }

    /// The next lanes, as many as `ty` has.
    pub fn take(&mut self, ty: Type) -> Reading<Constant> {
        let lanes = if self.is_splat { 1 } else { ty.lanes() };
        (0..lanes)
            .map(|_| Some(self.next_bits()? & ty.lane_mask()))
            .collect::<Option<_>>()
            .ok_or_else(|| "the constant does not fit its type".into())
    }

    fn next_bits(&mut self) -> Option<u128> {
        // A wide integer is read a limb at a time.
        let is_wide = self.bits > Type::MAX_INT_BITS;
        let limbs = if is_wide {
            self.bits.div_ceil(64) as usize
        } else {
            1
        };
        let index = if self.is_splat { 0 } else { self.next / limbs };
        let limb = self.next % limbs;
        self.next += 1;
        if self.is_packed {
            return Some((self.bytes.get(index / 8)? >> (index % 8) & 1).into());
        }
        let (size, mut word) = (self.bits.div_ceil(8) as usize, [0; 16]);
        let stored = self.bytes.get(index * size..(index + 1) * size)?;
        let stored = if is_wide {
            stored.chunks(8).nth(limb)?
        } else {
            stored
        };
        word[..stored.len()].copy_from_slice(stored);
        Some(u128::from_le_bytes(word))
    }
}
