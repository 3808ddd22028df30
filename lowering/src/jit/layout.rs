//! Lays one of our own objects out as an image in memory, and relocates it.
//!
//! There are three segments: code with the stubs, read-only data with the global offset table, and
//! writable data. Nothing here depends on the host, so any CPU's image can be made anywhere.

use std::ops::Range;

use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SymbolIndex, SymbolKind, elf,
    read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader as _},
};
use rustc_hash::FxHashMap;

use crate::emit::fixup::{Fixup, Loading, Route, Site};

const WELL_FORMED: &str = "we wrote this object";
/// The symbol that stands for the image when code registers a destructor.
const HANDLE: &str = "__dso_handle";
const STUB_ALIGN: usize = 16;

pub const CODE: usize = 0;
pub const READ_ONLY: usize = 1;
const WRITABLE: usize = 2;

type Section<'a> = ElfSection64<'a, 'a, Endianness>;
type Symbol<'a> = ElfSymbol64<'a, 'a, Endianness>;

/// Where everything goes, as offsets from the start of the image.
pub struct Layout<'a> {
    file: ElfFile64<'a, Endianness>,
    loading: &'static Loading,
    sections: FxHashMap<SectionIndex, usize>,
    commons: FxHashMap<SymbolIndex, usize>,
    stubs: FxHashMap<SymbolIndex, usize>,
    entries: FxHashMap<SymbolIndex, usize>,
    table: usize,
    /// Each starts a page.
    pub segments: [Range<usize>; 3],
    /// What the image's address must be a multiple of.
    pub align: usize,
}

/// A function or a global that the image defines.
pub struct Definition<'a> {
    pub name: &'a str,
    pub extent: Range<usize>,
    pub is_function: bool,
    pub is_global: bool,
}

/// Why an image cannot be made. Each has the name of a symbol.
#[derive(Debug)]
pub enum Fault<'a> {
    Unresolved(&'a str),
    OutOfReach(&'a str),
}

struct Relocation {
    offset: usize,
    fixup: Fixup,
    symbol: SymbolIndex,
    addend: i64,
}

impl<'a> Layout<'a> {
    /// The object must have no thread-local variable.
    pub fn new(object: &'a [u8], loading: &'static Loading, page: usize) -> Self {
        let file = ElfFile64::parse(object).expect(WELL_FORMED);
        let (mut sections, mut commons, mut stubs, mut entries) = Default::default();
        let (mut end, mut align, mut table) = (0usize, page, 0);
        let mut reserve = |size: usize, boundary: usize| {
            let start = end.next_multiple_of(boundary.max(1));
            (end, align) = (start + size, align.max(boundary));
            start
        };
        let loaded = || file.sections().filter(|each| segment(each).is_some());
        let routed = |route| {
            let all = loaded().flat_map(|section| Vec::from_iter(relocations(&section, loading)));
            all.filter(move |each| each.fixup.route == route)
        };
        let segments = [CODE, READ_ONLY, WRITABLE].map(|number| {
            let start = reserve(0, page);
            for section in loaded().filter(|each| segment(each) == Some(number)) {
                // A zero length ends the unwind table.
                let size = section.size() as usize + 4 * usize::from(is_unwind_table(&section));
                let offset = reserve(size, section.align() as usize);
                FxHashMap::insert(&mut sections, section.index(), offset);
            }
            if number == CODE {
                let size = (loading.stub)(0).len();
                for Relocation { symbol, .. } in routed(Route::Call) {
                    if (file.symbol_by_index(symbol)).is_ok_and(|each| each.is_undefined()) {
                        FxHashMap::entry(&mut stubs, symbol)
                            .or_insert_with(|| reserve(size, STUB_ALIGN));
                    }
                }
            } else if number == READ_ONLY {
                table = reserve(0, 16);
                for Relocation { symbol, .. } in routed(Route::Table) {
                    FxHashMap::entry(&mut entries, symbol).or_insert_with(|| reserve(8, 8));
                }
            } else {
                for symbol in file.symbols().filter(ObjectSymbol::is_common) {
                    let boundary = symbol.elf_symbol().st_value.get(file.endian());
                    let offset = reserve(symbol.size() as usize, boundary as usize);
                    FxHashMap::insert(&mut commons, symbol.index(), offset);
                }
            }
            start..reserve(0, page)
        });
        Self {
            file,
            loading,
            sections,
            commons,
            stubs,
            entries,
            table,
            segments,
            align,
        }
    }

    pub fn size(&self) -> usize {
        self.segments[WRITABLE].end
    }

    /// Fills `image`, which holds zeros and will run at the address `base`.
    pub fn write<'s>(
        &'s self,
        image: &mut [u8],
        base: u64,
        resolve: &dyn Fn(&str) -> Option<u64>,
    ) -> Result<(), Fault<'s>> {
        let table = base + self.table as u64;
        let mut addresses = FxHashMap::default();
        for symbol in self.file.symbols() {
            let name = name_of(&symbol);
            let address = match self.offset_of(&symbol) {
                Some(offset) => base + offset as u64,
                // It is in a section that is not loaded.
                None if !symbol.is_undefined() => continue,
                None if name == HANDLE => base,
                None if Some(name) == self.loading.table_symbol => table,
                None => (resolve(name).or(symbol.is_weak().then_some(0)))
                    .ok_or(Fault::Unresolved(name))?,
            };
            addresses.insert(symbol.index(), address);
        }
        let mut put = |offset, bytes: &[u8]| image[offset..][..bytes.len()].copy_from_slice(bytes);
        for (symbol, &offset) in &self.stubs {
            put(offset, &(self.loading.stub)(addresses[symbol]));
        }
        for (symbol, &offset) in &self.entries {
            put(offset, &addresses[symbol].to_le_bytes());
        }
        for (section, start) in self.loaded_sections() {
            put(start, section.data().expect(WELL_FORMED));
        }
        for (section, start) in self.loaded_sections() {
            for relocation in relocations(&section, self.loading) {
                let (index, offset) = (relocation.symbol, start + relocation.offset);
                let symbol = self.file.symbol_by_index(index).expect(WELL_FORMED);
                let out_of_reach = || Fault::OutOfReach(name_of(&symbol));
                let address = *addresses.get(&index).ok_or_else(out_of_reach)?;
                let target = match (relocation.fixup.route, self.stubs.get(&index)) {
                    (Route::Direct, _) => address,
                    (Route::Table, _) => base + self.entries[&index] as u64,
                    (Route::Call, None) => address + local_entry(&symbol),
                    (Route::Call, Some(&stub)) => {
                        if let Some(word) = self.loading.after_stub {
                            image[offset + 4..][..4].copy_from_slice(&word.to_le_bytes());
                        }
                        base + stub as u64
                    }
                };
                let site = Site {
                    place: base + offset as u64,
                    target: target.wrapping_add_signed(relocation.addend),
                    table,
                };
                (relocation.fixup.apply(&mut image[offset..], site)).ok_or_else(out_of_reach)?;
            }
        }
        Ok(())
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        self.file.symbols().filter_map(|symbol| {
            let start =
                (self.offset_of(&symbol)).filter(|_| symbol.kind() != SymbolKind::Section)?;
            Some(Definition {
                name: name_of(&symbol),
                extent: start..start + symbol.size() as usize,
                is_function: symbol.kind() == SymbolKind::Text,
                is_global: symbol.is_global(),
            })
        })
    }

    pub fn unwind_table(&self) -> Option<usize> {
        let mut sections = self.loaded_sections();
        sections.find_map(|(section, start)| is_unwind_table(&section).then_some(start))
    }

    /// Where each address in `.init_array` or `.fini_array` is, from the lowest priority number up.
    pub fn structors(&self, array: &str) -> Vec<usize> {
        let mut slots = Vec::new();
        for (section, start) in self.loaded_sections() {
            if let Some(suffix) = section
                .name()
                .ok()
                .and_then(|name| name.strip_prefix(array))
            {
                let priority = suffix.trim_start_matches('.').parse().unwrap_or(u32::MAX);
                let offsets = (start..start + section.size() as usize / 8 * 8).step_by(8);
                slots.extend(offsets.map(|offset| (priority, offset)));
            }
        }
        slots.sort();
        slots.into_iter().map(|(_, offset)| offset).collect()
    }

    fn loaded_sections(&self) -> impl Iterator<Item = (Section<'_>, usize)> {
        let file: &ElfFile64 = &self.file;
        file.sections().filter_map(|section| {
            let start = *self.sections.get(&section.index())?;
            Some((section, start))
        })
    }

    fn offset_of(&self, symbol: &Symbol) -> Option<usize> {
        match symbol.section_index() {
            Some(section) => Some(self.sections.get(&section)? + symbol.address() as usize),
            None => self.commons.get(&symbol.index()).copied(),
        }
    }
}

fn segment(section: &Section) -> Option<usize> {
    let flags = section.elf_section_header().sh_flags(Endianness::Little) as u32;
    match flags {
        _ if flags & elf::SHF_ALLOC == 0 => None,
        _ if flags & elf::SHF_EXECINSTR != 0 => Some(CODE),
        _ if flags & elf::SHF_WRITE != 0 => Some(WRITABLE),
        _ => Some(READ_ONLY),
    }
}

fn is_unwind_table(section: &Section) -> bool {
    section.name_bytes() == Ok(b".eh_frame")
}

fn relocations<'a>(
    section: &Section<'a>,
    loading: &'static Loading,
) -> impl Iterator<Item = Relocation> + use<'a> {
    section.relocations().map(|(offset, relocation)| {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            unreachable!("{WELL_FORMED}")
        };
        Relocation {
            offset: offset as usize,
            fixup: (loading.fixup)(r_type).expect("nothing is thread-local"),
            symbol,
            addend: relocation.addend(),
        }
    })
}

fn name_of<'a>(symbol: &Symbol<'a>) -> &'a str {
    symbol.name().expect(WELL_FORMED)
}

/// How far in a caller from the same module enters. Only PowerPC's objects set these bits.
fn local_entry(symbol: &Symbol) -> u64 {
    (1 << (symbol.elf_symbol().st_other >> elf::STO_PPC64_LOCAL_BIT)) & !3
}
