//! A module: its symbols, and the functions and data that define some of them.

use cranelift_entity::PrimaryMap;

use super::{Function, SymbolId};
use crate::{SourceLoc, SourceMap};

/// The back end's whole input.
#[derive(Clone, Default)]
pub struct Module {
    pub symbols: Symbols,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub aliases: Vec<Alias>,
    pub source_map: Option<SourceMap>,
}

/// All that a function may know about the rest of the module while it is compiled.
pub type Symbols = PrimaryMap<SymbolId, Symbol>;

/// A name that the linker sees.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_defined: bool,
    /// The input promises that the definition ends up in the same executable or library.
    pub is_dso_local: bool,
    /// Nothing writes to it.
    pub is_constant: bool,
    pub section: Option<String>,
    pub align_log2: u8,
    /// LLVM's address space.
    pub space: u8,
    pub loc: SourceLoc,
}

impl Symbol {
    /// Whether position-independent code may reach it without the global offset table.
    pub fn is_near(&self) -> bool {
        let may_be_null = !self.is_defined && self.linkage == Linkage::Weak;
        let stays_inside = self.linkage == Linkage::Local || self.visibility != Visibility::Default;
        !may_be_null && (self.is_dso_local || stays_inside)
    }

    /// Whether the definition here is what runs, so that it may be inlined or read.
    pub fn is_definitive(&self) -> bool {
        self.is_defined && !matches!(self.linkage, Linkage::Weak | Linkage::Common)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Unseen outside the module, and dropped if unused.
    Local,
    External,
    /// Another definition may replace it. Without any, its address is null.
    Weak,
    /// Any module's definition will do, since all are equivalent.
    Mergeable,
    /// Zeroed data that the linker merges.
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

/// The initial contents of a data symbol.
#[derive(Clone, Debug)]
pub struct Global {
    pub symbol: SymbolId,
    pub size: u64,
    /// The first bytes; the rest are zeros.
    pub bytes: Vec<u8>,
    /// In rising order of offset.
    pub addresses: Vec<AddressInData>,
}

/// Data that the linker fills with a symbol's address.
#[derive(Clone, Copy, Debug)]
pub struct AddressInData {
    pub offset: u64,
    pub symbol: SymbolId,
    pub addend: i64,
    pub form: AddressForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressForm {
    /// Eight bytes that hold the address.
    Absolute,
    /// Four bytes, or eight, that hold the distance from themselves.
    Relative32,
    Relative64,
}

impl AddressInData {
    pub fn is_relative(&self) -> bool {
        self.form != AddressForm::Absolute
    }

    pub fn size(&self) -> u64 {
        if self.form == AddressForm::Relative32 {
            4
        } else {
            8
        }
    }
}

/// A second name, for other modules, for a place in a function or global that is defined here.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub symbol: SymbolId,
    pub target: SymbolId,
    pub offset: u64,
    pub size: u64,
}
