//! What goes into which section, in what order: the plan that text and object both follow.

use object::{SectionKind, elf};
use rustc_hash::FxHashMap;

use super::{Format, Fragment};
use crate::{
    Error, Result, SourceMap,
    ir::{Alias, Global, Group, Linkage, Module, Retention, Symbol, SymbolKind, Symbols},
};

/// The most bytes of code and data in one file. Code reaches no further than this.
pub const MAX_STORED_BYTES: u64 = 1 << 31;

/// The sections that a file may have without the input naming them.
pub(super) const DEFAULT_SECTIONS: [&str; 13] = [
    ".text",
    ".rodata",
    ".data",
    ".data.rel.ro",
    ".bss",
    ".tdata",
    ".tbss",
    ".eh_frame",
    ".debug_abbrev",
    ".debug_info",
    ".debug_line",
    ".debug_ranges",
    ".note.GNU-stack",
];

pub(super) struct Plan<'a> {
    pub symbols: &'a Symbols,
    pub sections: Vec<Section<'a>>,
    /// Zeroed data that the linker places.
    pub commons: Vec<&'a Global>,
    pub aliases: &'a [Alias],
    /// `None` without `-g`, and without any code to describe.
    pub source_map: Option<&'a SourceMap>,
}

/// Several may have one name, if they differ in their group or in being retained.
pub(super) struct Section<'a> {
    pub name: &'a str,
    pub kind: SectionKind,
    pub group: Option<&'a Group>,
    /// The linker must keep it, even if nothing refers to it.
    pub is_retained: bool,
    /// Each with the log2 of its alignment.
    pub items: Vec<(u8, Item<'a>)>,
}

impl Section<'_> {
    /// The ELF type that its name asks for, if any, and the assembler's word for that.
    pub fn special_type(&self) -> Option<(u32, &'static str)> {
        let tables = [
            (".init_array", elf::SHT_INIT_ARRAY),
            (".fini_array", elf::SHT_FINI_ARRAY),
            (".preinit_array", elf::SHT_PREINIT_ARRAY),
        ];
        let table = tables.iter().find(|table| is_in_family(self.name, table.0));
        let note = self
            .name
            .starts_with(".note")
            .then_some((elf::SHT_NOTE, "note"));
        table.map(|&(name, number)| (number, &name[1..])).or(note)
    }

    /// Its ELF flags, each with the assembler's letter.
    pub fn flags(&self) -> impl Iterator<Item = (u32, char)> {
        use SectionKind::{ReadOnlyData, Text, Tls, UninitializedTls};
        let is_table = (self.special_type()).is_some_and(|(number, _)| number != elf::SHT_NOTE);
        let is_writable = is_table || !matches!(self.kind, Text | ReadOnlyData);
        let flags = [
            (elf::SHF_ALLOC, 'a', true),
            (elf::SHF_WRITE, 'w', is_writable),
            (elf::SHF_EXECINSTR, 'x', self.kind == Text),
            (
                elf::SHF_TLS,
                'T',
                matches!(self.kind, Tls | UninitializedTls),
            ),
            (elf::SHF_GROUP, 'G', self.group.is_some()),
            (elf::SHF_GNU_RETAIN, 'R', self.is_retained),
        ];
        (flags.into_iter()).filter_map(|(bit, letter, is_set)| is_set.then_some((bit, letter)))
    }
}

/// Whether `name` is `family`, alone or followed by a dot and more.
fn is_in_family(name: &str, family: &str) -> bool {
    (name.strip_prefix(family)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) enum Item<'a> {
    Function(&'a Fragment),
    Global(&'a Global),
    /// Bytes from the constant pools, and each function's numbers for them.
    Constant(&'a [u8], Vec<(&'a Fragment, u32)>),
}

impl<'a> Plan<'a> {
    pub fn new(module: &'a Module, fragments: &'a [Fragment], format: &Format) -> Result<Self> {
        let symbols = &module.symbols;
        let mut sections = Sections::default();
        let mut prefixes: FxHashMap<_, _> = (symbols.values())
            .filter_map(|symbol| Some((symbol.prefix?, None)))
            .collect();
        for global in &module.globals {
            (prefixes.entry(global.symbol)).and_modify(|prefix| *prefix = Some(global));
        }
        for fragment in fragments {
            let symbol = &symbols[fragment.symbol];
            let mut align_log2 =
                (symbol.align_log2.max(format.function_align_log2)).max(fragment.align_log2);
            let section = sections.for_symbol(symbol, ".text", SectionKind::Text)?;
            if let Some(prefix) = symbol.prefix.and_then(|prefix| prefixes[&prefix]) {
                section.items.push((align_log2, Item::Global(prefix)));
                align_log2 = 0;
            }
            section.items.push((align_log2, Item::Function(fragment)));
        }
        let constants = merged_constants(fragments);
        if !constants.is_empty() {
            sections
                .named((".rodata", None, false), SectionKind::ReadOnlyData)
                .items
                .extend(constants);
        }
        let mut commons = Vec::new();
        for global in &module.globals {
            let symbol = &symbols[global.symbol];
            if prefixes.contains_key(&global.symbol) {
                continue;
            } else if symbol.linkage == Linkage::Common {
                commons.push(global);
                continue;
            }
            let (name, kind) = default_section(symbol, global);
            let section = sections.for_symbol(symbol, name, kind)?;
            section
                .items
                .push((symbol.align_log2, Item::Global(global)));
        }
        check_size(&sections.list, symbols)?;
        Ok(Self {
            symbols,
            sections: sections.list,
            commons,
            aliases: &module.aliases,
            source_map: module.source_map.as_ref().filter(|_| !fragments.is_empty()),
        })
    }

    /// The functions, in the order that they are written.
    pub fn functions(&self) -> impl Iterator<Item = &'a Fragment> {
        let items = self.sections.iter().flat_map(|section| &section.items);
        items.filter_map(|(_, item)| match item {
            Item::Function(fragment) => Some(*fragment),
            _ => None,
        })
    }
}

/// A section's name, its group, and whether it is retained.
type Identity<'a> = (&'a str, Option<&'a Group>, bool);

#[derive(Default)]
struct Sections<'a> {
    list: Vec<Section<'a>>,
    indices: FxHashMap<Identity<'a>, usize>,
}

impl<'a> Sections<'a> {
    fn named(&mut self, identity: Identity<'a>, kind: SectionKind) -> &mut Section<'a> {
        let index = *self.indices.entry(identity).or_insert_with(|| {
            let (name, group, is_retained) = identity;
            self.list.push(Section {
                name,
                kind,
                group,
                is_retained,
                items: Vec::new(),
            });
            self.list.len() - 1
        });
        &mut self.list[index]
    }

    /// The section that `symbol` asks for, or else the default, made fit to hold it.
    fn for_symbol(
        &mut self,
        symbol: &'a Symbol,
        default: &'a str,
        kind: SectionKind,
    ) -> Result<&mut Section<'a>> {
        use SectionKind::{Data, ReadOnlyData, Tls, UninitializedData, UninitializedTls};
        let name = symbol.section.as_deref().unwrap_or(default);
        let is_retained = symbol.retention == Retention::Linker;
        let section = self.named((name, symbol.group.as_ref(), is_retained), kind);
        section.kind = match (section.kind, kind) {
            (a, b) if a == b => a,
            (Data | ReadOnlyData | UninitializedData, Data | ReadOnlyData | UninitializedData) => {
                Data
            }
            (Tls | UninitializedTls, Tls | UninitializedTls) => Tls,
            _ => {
                let (name, section) = (&symbol.name, section.name);
                let message = format!(
                    "`{name}` cannot share the section `{section}` with symbols of another kind"
                );
                return Err(Error::new(symbol.loc, message));
            }
        };
        Ok(section)
    }
}

fn check_size(sections: &[Section], symbols: &Symbols) -> Result<()> {
    let mut stored = 0_u64;
    for section in sections.iter().filter(|section| !section.kind.is_bss()) {
        for (align_log2, item) in &section.items {
            let (symbol, size) = match item {
                Item::Function(fragment) => (fragment.symbol, fragment.size.into()),
                Item::Global(global) => (global.symbol, global.size),
                Item::Constant(bytes, users) => (users[0].0.symbol, bytes.len() as u64),
            };
            stored = stored.next_multiple_of(1 << align_log2) + size;
            if stored > MAX_STORED_BYTES {
                let message = format!(
                    "a module may have at most {MAX_STORED_BYTES} initialized bytes, \
                     constant zeros and padding included"
                );
                return Err(Error::new(symbols[symbol].loc, message));
            }
        }
    }
    Ok(())
}

/// Names the sections that [`Module::own_sections`] asks for.
pub(crate) fn name_own_sections(module: &mut Module, fragments: &[Fragment]) {
    let name = |symbol: &mut Symbol, family: &str| {
        if symbol.section.is_none() && symbol.linkage != Linkage::Common {
            symbol.section = Some(format!("{family}.{}", symbol.name));
        }
    };
    for fragment in fragments.iter().filter(|_| module.own_sections.functions) {
        name(&mut module.symbols[fragment.symbol], ".text");
    }
    for global in module.globals.iter().filter(|_| module.own_sections.data) {
        let symbol = &mut module.symbols[global.symbol];
        let (family, _) = default_section(symbol, global);
        name(symbol, family);
    }
}

fn default_section(symbol: &Symbol, global: &Global) -> (&'static str, SectionKind) {
    // A section of the user's takes up room unless its name says otherwise, as with LLVM.
    let omits_zeros = |name| {
        [".bss", ".sbss", ".tbss"]
            .iter()
            .any(|f| is_in_family(name, f))
    };
    let may_be_omitted =
        symbol.section_omits_zeros || symbol.section.as_deref().is_none_or(omits_zeros);
    let is_zero = may_be_omitted && global.is_zero();
    match symbol.kind {
        SymbolKind::ThreadLocal if is_zero => (".tbss", SectionKind::UninitializedTls),
        SymbolKind::ThreadLocal => (".tdata", SectionKind::Tls),
        // The dynamic linker writes the addresses, and then protects the page.
        _ if symbol.is_constant && global.has_absolute_addresses() => {
            (".data.rel.ro", SectionKind::Data)
        }
        _ if symbol.is_constant => (".rodata", SectionKind::ReadOnlyData),
        _ if is_zero => (".bss", SectionKind::UninitializedData),
        _ => (".data", SectionKind::Data),
    }
}

/// Each distinct constant once, the most aligned first so that none needs padding.
fn merged_constants(fragments: &[Fragment]) -> Vec<(u8, Item<'_>)> {
    let mut indices = FxHashMap::<&[u8], usize>::default();
    let mut merged = Vec::<(&[u8], Vec<_>)>::new();
    for fragment in fragments {
        for (number, bytes) in (0..).zip(&fragment.data.constants) {
            let index = *indices.entry(bytes).or_insert_with(|| {
                merged.push((bytes, Vec::new()));
                merged.len() - 1
            });
            merged[index].1.push((fragment, number));
        }
    }
    let align_log2 = |bytes: &[u8]| bytes.len().next_power_of_two().ilog2() as u8;
    merged.sort_by_key(|(bytes, _)| std::cmp::Reverse(align_log2(bytes)));
    merged
        .into_iter()
        .map(|(bytes, users)| (align_log2(bytes), Item::Constant(bytes, users)))
        .collect()
}
