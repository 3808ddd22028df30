//! Links our own relocatable object into a shared one that the HSA runtime loads.
//!
//! There are three segments: read-only with the tables, code, and writable. A section's address
//! is its offset in the file, and each segment starts a page.

use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SymbolKind, SymbolScope, elf,
    read::elf::{ElfFile64, ElfSymbol64, FileHeader as _, SectionHeader as _},
    write::{
        self, StringId,
        elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Writer},
    },
};
use rustc_hash::FxHashMap;

use crate::{
    Error, Result, SourceLoc,
    amdgpu::{
        chip::{Chip, Generation},
        relocation,
    },
    emit::fixup::{Field, Fixup, Origin, Route, Site},
    ir::Symbols,
};

const PAGE: usize = 4096;
/// Instruction prefetch reads this far past the last kernel.
const PREFETCH_BYTES: usize = 1024;
const DYNAMIC_ENTRIES: usize = 9;
/// The number of the last segment.
const WRITABLE: usize = 2;
const WELL_FORMED: &str = "we wrote this object";

type File<'a> = ElfFile64<'a, Endianness>;
type Symbol<'a> = ElfSymbol64<'a, 'a, Endianness>;

/// One of the object's sections that is loaded.
struct Section<'a> {
    index: SectionIndex,
    name: &'a [u8],
    kind: u32,
    flags: u64,
    align: usize,
    bytes: Vec<u8>,
    size: usize,
    address: usize,
}

impl Section<'_> {
    fn segment(&self) -> usize {
        match self.flags as u32 {
            flags if flags & elf::SHF_WRITE != 0 => WRITABLE,
            flags => usize::from(flags & elf::SHF_EXECINSTR != 0),
        }
    }
}

/// A symbol, and its name in one of the string tables.
type Entry<'a> = (Symbol<'a>, StringId);

/// The file being written. Everything is reserved first, and then written in the same order.
struct Image<'a, 'w> {
    file: &'a File<'a>,
    writer: Writer<'w>,
    sections: Vec<Section<'a>>,
    /// For each of those, its name and its index here.
    headers: Vec<(StringId, write::elf::SectionIndex)>,
    positions: FxHashMap<SectionIndex, usize>,
    /// The local ones come first.
    named: Vec<Entry<'a>>,
    exported: Vec<Entry<'a>>,
    places: Places,
}

/// Where the tables are.
#[derive(Default)]
struct Places {
    dynsym: usize,
    hash: usize,
    dynstr: usize,
    rela: usize,
    rela_bytes: usize,
    dynamic: usize,
    /// The start of each, its end in the file, and its end in memory.
    segments: [(usize, usize, usize); 3],
}

pub fn link(chip: Chip, object: &[u8], symbols: &Symbols) -> Result<Vec<u8>> {
    let file = File::parse(object).expect(WELL_FORMED);
    check_complete(&file, symbols)?;
    let sections = loaded_sections(&file, chip);
    let positions = (sections.iter().zip(0..)).map(|(section, position)| (section.index, position));
    let mut bytes = Vec::new();
    let mut image = Image {
        file: &file,
        writer: Writer::new(Endianness::Little, true, &mut bytes),
        positions: positions.collect(),
        sections,
        headers: Vec::new(),
        named: Vec::new(),
        exported: Vec::new(),
        places: Places::default(),
    };
    let relocations = image.reserve_sections();
    image.reserve_symbols();
    image.reserve_bytes();
    image.write_headers();
    image.write_dynamic_tables();
    image.write_contents();
    image.write_section_headers(relocations);
    Ok(bytes)
}

fn check_complete(file: &File, symbols: &Symbols) -> Result<()> {
    let Some(missing) = (file.symbols()).find(|symbol| symbol.is_undefined() || symbol.is_common())
    else {
        return Ok(());
    };
    let name = missing.name().expect(WELL_FORMED);
    let symbol = symbols.values().find(|symbol| symbol.name == name);
    let message = format!(
        "`{name}` is not defined, and a code object must be complete; emit obj to link it with others"
    );
    Err(Error::new(
        symbol.map_or(SourceLoc::default(), |symbol| symbol.loc),
        message,
    ))
}

impl<'a: 'w, 'w> Image<'a, 'w> {
    /// Returns the name of the relocations' section, and the index of their symbols'.
    fn reserve_sections(&mut self) -> (StringId, u32) {
        let writer = &mut self.writer;
        writer.reserve_null_section_index();
        let dynsym = writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        let rela_name = writer.add_section_name(b".rela.dyn");
        writer.reserve_section_index();
        writer.reserve_dynamic_section_index();
        for section in &self.sections {
            let name = writer.add_section_name(section.name);
            self.headers.push((name, writer.reserve_section_index()));
        }
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        (rela_name, dynsym.0)
    }

    fn reserve_symbols(&mut self) {
        let is_named =
            |symbol: &Symbol| !matches!(symbol.kind(), SymbolKind::Section | SymbolKind::File);
        let mut symbols: Vec<Symbol> = self.file.symbols().filter(is_named).collect();
        symbols.sort_by_key(|symbol| symbol.is_global());
        self.writer.reserve_null_dynamic_symbol_index();
        self.writer.reserve_null_symbol_index();
        for symbol in symbols {
            let (name, (_, section)) = (name_of(&symbol), self.headers[self.position_of(&symbol)]);
            if symbol.scope() == SymbolScope::Dynamic {
                self.exported
                    .push((symbol, self.writer.add_dynamic_string(name)));
                self.writer.reserve_dynamic_symbol_index();
            }
            self.named.push((symbol, self.writer.add_string(name)));
            self.writer.reserve_symbol_index(Some(section));
        }
    }

    fn reserve_bytes(&mut self) {
        let absolute = RelocationFlags::Elf {
            r_type: relocation::ABS64,
        };
        let relocations = self
            .file
            .sections()
            .flat_map(|section| section.relocations());
        let count = relocations
            .filter(|(_, each)| each.flags() == absolute)
            .count();
        let (writer, places, hash_size) = (
            &mut self.writer,
            &mut self.places,
            self.exported.len() as u32 + 1,
        );
        writer.reserve_file_header();
        writer.reserve_program_headers(5);
        places.dynsym = writer.reserve_dynsym();
        places.hash = writer.reserve_hash(hash_size, hash_size);
        places.dynstr = writer.reserve_dynstr();
        (places.rela, places.rela_bytes) = (writer.reserve_relocations(count, true), 24 * count);
        for (number, (start, file_end, end)) in places.segments.iter_mut().enumerate() {
            if number > 0 {
                *start = writer.reserve(0, PAGE);
            }
            if number == WRITABLE {
                places.dynamic = writer.reserve_dynamic(DYNAMIC_ENTRIES);
            }
            *end = writer.reserved_len();
            for section in self
                .sections
                .iter_mut()
                .filter(|section| section.segment() == number)
            {
                section.address = end.next_multiple_of(section.align);
                *end = section.address + section.size;
                if section.kind != elf::SHT_NOBITS {
                    writer.reserve_until(*end);
                }
            }
            *file_end = writer.reserved_len();
        }
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
    }

    fn position_of(&self, symbol: &Symbol) -> usize {
        self.positions[&symbol.section_index().expect(WELL_FORMED)]
    }

    fn address_of(&self, symbol: &Symbol) -> u64 {
        self.sections[self.position_of(symbol)].address as u64 + symbol.address()
    }

    fn symbol(&self, (symbol, name): &Entry) -> Sym {
        Sym {
            name: Some(*name),
            section: Some(self.headers[self.position_of(symbol)].1),
            st_info: symbol.elf_symbol().st_info,
            st_other: symbol.elf_symbol().st_other,
            st_shndx: 0,
            st_value: self.address_of(symbol),
            st_size: symbol.size(),
        }
    }

    fn write_headers(&mut self) {
        let (old, writer) = (self.file.elf_header(), &mut self.writer);
        let header = FileHeader {
            os_abi: old.e_ident.os_abi,
            abi_version: old.e_ident.abi_version,
            e_type: elf::ET_DYN,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: old.e_flags(self.file.endian()),
        };
        writer.write_file_header(&header).expect(WELL_FORMED);
        writer.write_align_program_headers();
        let Places {
            segments, dynamic, ..
        } = self.places;
        for ((start, file_end, end), flags) in segments.into_iter().zip([0, elf::PF_X, elf::PF_W]) {
            writer.write_program_header(&segment(
                elf::PT_LOAD,
                flags,
                start,
                [file_end, end],
                PAGE,
            ));
        }
        let ends = [dynamic + 16 * DYNAMIC_ENTRIES; 2];
        writer.write_program_header(&segment(elf::PT_DYNAMIC, elf::PF_W, dynamic, ends, 8));
        let note = (self.sections.iter())
            .find(|section| section.kind == elf::SHT_NOTE)
            .expect("the metadata is always there");
        let ends = [note.address + note.size; 2];
        writer.write_program_header(&segment(elf::PT_NOTE, 0, note.address, ends, 4));
    }

    /// Also relocates the sections.
    fn write_dynamic_tables(&mut self) {
        self.writer.write_null_dynamic_symbol();
        for entry in &self.exported {
            self.writer.write_dynamic_symbol(&self.symbol(entry));
        }
        let size = self.exported.len() as u32 + 1;
        self.writer.write_hash(size, size, |index| {
            let (symbol, _) = self.exported.get(index.checked_sub(1)? as usize)?;
            Some(elf::hash(name_of(symbol)))
        });
        self.writer.write_dynstr();
        self.writer.write_align_relocation();
        for position in 0..self.sections.len() {
            let mut bytes = std::mem::take(&mut self.sections[position].bytes);
            let address_of = |symbol: &Symbol| self.address_of(symbol);
            for left in relocate(self.file, &self.sections[position], &mut bytes, address_of) {
                self.writer.write_relocation(true, &left);
            }
            self.sections[position].bytes = bytes;
        }
    }

    fn write_contents(&mut self) {
        let (writer, places) = (&mut self.writer, &self.places);
        let dynamic_entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, places.dynsym),
            (elf::DT_SYMENT, 24),
            (elf::DT_STRTAB, places.dynstr),
            (elf::DT_STRSZ, writer.dynstr_len()),
            (elf::DT_HASH, places.hash),
            (elf::DT_RELA, places.rela),
            (elf::DT_RELASZ, places.rela_bytes),
            (elf::DT_RELAENT, 24),
            (elf::DT_NULL, 0),
        ];
        for (number, &(start, ..)) in places.segments.iter().enumerate() {
            writer.pad_until(start.max(writer.len()));
            for &(tag, value) in dynamic_entries.iter().filter(|_| number == WRITABLE) {
                writer.write_dynamic(tag, value as u64);
            }
            let is_here =
                |section: &&Section| section.segment() == number && section.kind != elf::SHT_NOBITS;
            for section in self.sections.iter().filter(is_here) {
                writer.pad_until(section.address);
                writer.write(&section.bytes);
            }
        }
        writer.write_null_symbol();
        for entry in &self.named {
            self.writer.write_symbol(&self.symbol(entry));
        }
        self.writer.write_strtab();
        self.writer.write_shstrtab();
    }

    fn write_section_headers(&mut self, (rela_name, dynsym_index): (StringId, u32)) {
        let (writer, places) = (&mut self.writer, &self.places);
        writer.write_null_section_header();
        writer.write_dynsym_section_header(places.dynsym as u64, 1);
        writer.write_hash_section_header(places.hash as u64);
        writer.write_dynstr_section_header(places.dynstr as u64);
        let extent = [places.rela, places.rela_bytes, 8];
        writer.write_section_header(&SectionHeader {
            sh_link: dynsym_index,
            sh_entsize: 24,
            ..section_header(rela_name, elf::SHT_RELA, elf::SHF_ALLOC.into(), extent)
        });
        writer.write_dynamic_section_header(places.dynamic as u64);
        for (section, &(name, _)) in self.sections.iter().zip(&self.headers) {
            let extent = [section.address, section.size, section.align];
            // ROCm's loaders take the largest offset for the size of the file.
            let (_, file_end, _) = places.segments[section.segment()];
            writer.write_section_header(&SectionHeader {
                sh_offset: section.address.min(file_end) as u64,
                ..section_header(name, section.kind, section.flags, extent)
            });
        }
        let locals = self
            .named
            .partition_point(|(symbol, _)| !symbol.is_global());
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

/// `extent` is the address, the size and the alignment.
fn section_header(
    name: StringId,
    sh_type: u32,
    sh_flags: u64,
    extent: [usize; 3],
) -> SectionHeader {
    let [sh_addr, sh_size, sh_addralign] = extent.map(|number| number as u64);
    SectionHeader {
        name: Some(name),
        sh_type,
        sh_flags,
        sh_addr,
        sh_offset: sh_addr,
        sh_size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign,
        sh_entsize: 0,
    }
}

fn name_of<'a>(symbol: &Symbol<'a>) -> &'a [u8] {
    symbol.name_bytes().expect(WELL_FORMED)
}

fn segment(
    p_type: u32,
    flags: u32,
    start: usize,
    [file_end, end]: [usize; 2],
    align: usize,
) -> ProgramHeader {
    let [start, file_end, end, p_align] = [start, file_end, end, align].map(|number| number as u64);
    ProgramHeader {
        p_type,
        p_flags: elf::PF_R | flags,
        p_offset: start,
        p_vaddr: start,
        p_paddr: start,
        p_filesz: file_end - start,
        p_memsz: end - start,
        p_align,
    }
}

/// In the order of their addresses.
fn loaded_sections<'a>(file: &File<'a>, chip: Chip) -> Vec<Section<'a>> {
    const S_NOP: u32 = 0xbf80_0000;
    const S_CODE_END: u32 = 0xbf9f_0000;
    let padding = if chip.generation() == Generation::Gfx9 {
        S_NOP
    } else {
        S_CODE_END
    };
    let mut sections = Vec::new();
    for section in file.sections() {
        let (header, endian) = (section.elf_section_header(), file.endian());
        let (kind, flags) = (header.sh_type(endian), header.sh_flags(endian));
        let mut bytes = section.data().expect(WELL_FORMED).to_vec();
        if flags & u64::from(elf::SHF_EXECINSTR) != 0 {
            bytes.extend(padding.to_le_bytes().repeat(PREFETCH_BYTES / 4));
        }
        if flags & u64::from(elf::SHF_ALLOC) != 0 {
            let (name, size) = (
                section.name_bytes().expect(WELL_FORMED),
                bytes.len().max(section.size() as usize),
            );
            sections.push(Section {
                index: section.index(),
                name,
                kind,
                flags,
                align: section.align().max(1) as usize,
                bytes,
                size,
                address: 0,
            });
        }
    }
    sections.sort_by_key(|section| (section.segment(), section.kind == elf::SHT_NOBITS));
    sections
}

/// Fills in the distances, and returns the relocations that are left for the loader.
fn relocate<'a>(
    file: &'a File<'a>,
    section: &Section,
    bytes: &mut [u8],
    address_of: impl Fn(&Symbol<'a>) -> u64,
) -> Vec<Rel> {
    let mut left = Vec::new();
    for (offset, relocation) in file
        .section_by_index(section.index)
        .expect(WELL_FORMED)
        .relocations()
    {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            unreachable!("{WELL_FORMED}")
        };
        let target = address_of(&file.symbol_by_index(symbol).expect(WELL_FORMED))
            .wrapping_add_signed(relocation.addend());
        let place = section.address as u64 + offset;
        let field = match r_type {
            relocation::REL32 | relocation::REL32_LO => Field::part(0, 32, 0),
            relocation::REL32_HI => Field::part(32, 32, 0),
            relocation::REL64 => Field::Whole,
            relocation::ABS64 => {
                left.push(Rel {
                    r_offset: place,
                    r_sym: 0,
                    r_type: relocation::RELATIVE64,
                    r_addend: target as i64,
                });
                continue;
            }
            _ => unreachable!("a complete module needs no global offset table"),
        };
        let site = Site {
            place,
            target,
            table: 0,
        };
        let fixup = Fixup::new(Route::Direct, Origin::Place, field);
        (fixup.apply(&mut bytes[offset as usize..], site)).expect("these fields have no limit");
    }
    left
}
