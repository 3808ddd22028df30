//! A module: its symbols, and the functions and data that define some of them.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;

use super::{Function, SymbolId};
use crate::{SourceLoc, SourceMap};

/// The back end's whole input.
#[derive(Clone, Default)]
pub struct Module {
    pub symbols: Symbols,
    /// One whose symbol is not defined is a copy of another module's, only there to be inlined.
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub aliases: Vec<Alias>,
    /// What the module asks of every function.
    pub protections: super::Protections,
    pub own_sections: OwnSections,
    pub source_map: Option<SourceMap>,
}

/// Which symbols get a section each, unless they name one, so that a linker can drop them singly.
#[derive(Clone, Copy, Default)]
pub struct OwnSections {
    pub functions: bool,
    pub data: bool,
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
    /// Unless it is near, the loader may put a definition with another meaning in its place.
    pub is_interposable: bool,
    /// Nothing writes to it.
    pub is_constant: bool,
    /// Something that the module cannot see may write to it.
    pub is_set_from_outside: bool,
    pub section: Option<String>,
    /// Its section takes no room in the file if it holds only zeros, whatever its name.
    pub section_omits_zeros: bool,
    pub group: Option<Group>,
    pub retention: Retention,
    /// For a function, the global whose bytes end where it starts.
    pub prefix: Option<SymbolId>,
    pub align_log2: u8,
    /// LLVM's address space.
    pub space: u8,
    pub loc: SourceLoc,
}

impl Symbol {
    /// A definition that asks for nothing special.
    pub fn new(name: impl Into<String>, kind: SymbolKind, linkage: Linkage) -> Self {
        Self {
            name: name.into(),
            kind,
            linkage,
            visibility: Visibility::Default,
            is_defined: true,
            is_dso_local: false,
            is_interposable: false,
            is_constant: false,
            is_set_from_outside: false,
            section: None,
            section_omits_zeros: false,
            group: None,
            retention: Retention::IfUsed,
            prefix: None,
            align_log2: 0,
            space: 0,
            loc: SourceLoc::default(),
        }
    }

    /// Whether position-independent code may reach it without the global offset table.
    pub fn is_near(&self) -> bool {
        let may_be_null = !self.is_defined && self.linkage == Linkage::Weak;
        let stays_inside = self.linkage == Linkage::Local || self.visibility != Visibility::Default;
        !may_be_null && (self.is_dso_local || stays_inside)
    }

    /// Whether the definition here is what runs, so that it may be inlined or read.
    pub fn is_definitive(&self) -> bool {
        self.is_defined
            && !matches!(self.linkage, Linkage::Weak | Linkage::Common)
            && (!self.is_interposable || self.is_near())
    }
}

/// A comdat: symbols that the linker keeps or drops together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: Arc<str>,
    /// Whether the linker keeps only one of the groups of this name.
    pub is_deduplicated: bool,
}

/// Who must keep a definition that nothing refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    IfUsed,
    Compiler,
    Linker,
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

impl Global {
    pub fn is_zero(&self) -> bool {
        self.addresses.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// Whether the dynamic linker has to write to it.
    pub fn has_absolute_addresses(&self) -> bool {
        self.addresses.iter().any(|address| !address.is_relative())
    }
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

/// A second name for a place in a function or global that is defined here.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub symbol: SymbolId,
    pub target: SymbolId,
    pub offset: u64,
    pub size: u64,
}
