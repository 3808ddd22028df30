//! What the input says about which accesses cannot overlap.

use super::{Function, Opcode};

/// All that an access says about the others.
///
/// Each bit of the masks is one of the function's scopes. An access within a scope shares no
/// written byte with one that is apart from it, however often either runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AliasClass {
    pub ty: TypeClass,
    pub within: u8,
    pub apart: u8,
}

impl AliasClass {
    /// What may overlap any other.
    pub const ANY: Self = Self {
        ty: TypeClass::ANY,
        within: 0,
        apart: 0,
    };

    /// The class of an access that does the work of two.
    pub fn common(self, other: Self) -> Self {
        Self {
            ty: if self.ty == other.ty {
                self.ty
            } else {
                TypeClass::ANY
            },
            within: self.within & other.within,
            apart: self.apart & other.apart,
        }
    }

    #[inline]
    pub fn may_overlap(self, other: Self) -> bool {
        (self.within & other.apart | self.apart & other.within) == 0
            && self.ty.may_overlap(other.ty)
    }
}

impl Function {
    /// The bit of a new scope, while there is one.
    pub fn add_alias_scope(&mut self) -> Option<u8> {
        let bit = 1_u8.checked_shl(self.attributes.alias_scopes.into())?;
        self.attributes.alias_scopes += 1;
        Some(bit)
    }

    pub fn spare_alias_scopes(&self) -> usize {
        (u8::BITS - u32::from(self.attributes.alias_scopes)) as usize
    }

    /// For when code comes to repeat whose scopes held for only one run.
    pub fn forget_alias_scopes(&mut self) {
        if std::mem::take(&mut self.attributes.alias_scopes) == 0 {
            return;
        }
        for value in self.values() {
            let mut opcode: Opcode = self.opcode(value);
            if let Some(access) = opcode.access_mut() {
                (access.class.within, access.class.apart) = (0, 0);
                self.set_opcode(value, opcode);
            }
        }
    }
}

/// The type that the source language accesses memory as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeClass(u8);

impl TypeClass {
    /// What may overlap any other.
    pub const ANY: Self = Self(0);

    /// A type with this hash, in one of two languages. Types that collide only lose precision.
    pub fn new(language: bool, hash: u64) -> Self {
        Self((1 + hash % 127) as u8 * 2 + u8::from(language))
    }

    /// Only two types of one language are apart.
    pub fn may_overlap(self, other: Self) -> bool {
        self == other || self.0.min(other.0) == 0 || (self.0 ^ other.0) & 1 != 0
    }
}
