//! Links our own relocatable object into a shared one that the HSA runtime loads.
//!
//! There are three segments: read-only with the tables, code, and writable. A section's address
//! is its offset in the file, and each segment starts a page.

use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, elf,
    read::elf::{ElfFile64, ElfSymbol64, FileHeader as _, SectionHeader as _},
    write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Writer},
};
use rustc_hash::FxHashMap;

use crate::{
    Error, Result, SourceLoc,
    amdgpu::{
        chip::{Chip, Generation},
        relocation,
    },
    ir::Symbols,
};

const PAGE: usize = 4096;
/// Instruction prefetch reads this far past the last kernel.
const PREFETCH_BYTES: usize = 1024;
const DYNAMIC_ENTRIES: usize = 9;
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
            flags if flags & elf::SHF_WRITE != 0 => 2,
            flags => usize::from(flags & elf::SHF_EXECINSTR != 0),
        }
    }
}

pub fn link(chip: Chip, object: &[u8], symbols: &Symbols) -> Result<Vec<u8>> {
    let file = File::parse(object).expect(WELL_FORMED);
    if let Some(missing) = file
        .symbols()
        .find(|symbol| symbol.is_undefined() || symbol.is_common())
    {
        let name = missing.name().expect(WELL_FORMED);
        let loc = symbols
            .values()
            .find(|symbol| symbol.name == name)
            .map_or(SourceLoc::default(), |symbol| symbol.loc);
        return Err(Error::new(
            loc,
            format!(
                "`{name}` is not defined, and a code object must be complete; emit obj to link it with others"
            ),
        ));
    }
    let mut sections = loaded_sections(&file, chip);
    let is_named = |symbol: &Symbol| {
        symbol.kind() != object::SymbolKind::Section && symbol.kind() != object::SymbolKind::File
    };
    let mut named: Vec<Symbol> = file.symbols().filter(is_named).collect();
    named.sort_by_key(|symbol| symbol.is_global());
    let exported: Vec<Symbol> = named
        .iter()
        .copied()
        .filter(|symbol| symbol.scope() == object::SymbolScope::Dynamic)
        .collect();
    let absolute_count = (file.sections().flat_map(|section| section.relocations()))
        .filter(|(_, relocation)| {
            relocation.flags()
                == RelocationFlags::Elf {
                    r_type: relocation::ABS64,
                }
        })
        .count();

    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    writer.reserve_null_section_index();
    let dynsym_index = writer.reserve_dynsym_section_index();
    writer.reserve_hash_section_index();
    writer.reserve_dynstr_section_index();
    let (rela_name, _) = (
        writer.add_section_name(b".rela.dyn"),
        writer.reserve_section_index(),
    );
    writer.reserve_dynamic_section_index();
    let headers: Vec<_> = sections
        .iter()
        .map(|section| {
            (
                writer.add_section_name(section.name),
                writer.reserve_section_index(),
            )
        })
        .collect();
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    let positions: FxHashMap<SectionIndex, usize> = sections
        .iter()
        .enumerate()
        .map(|(position, section)| (section.index, position))
        .collect();
    let position_of = |symbol: &Symbol| positions[&symbol.section_index().expect(WELL_FORMED)];
    writer.reserve_null_dynamic_symbol_index();
    let dynamic_names: Vec<_> = (exported.iter())
        .map(|symbol| {
            (
                writer.add_dynamic_string(name_of(symbol)),
                writer.reserve_dynamic_symbol_index(),
            )
                .0
        })
        .collect();
    writer.reserve_null_symbol_index();
    let names: Vec<_> = (named.iter())
        .map(|symbol| {
            (
                writer.add_string(name_of(symbol)),
                writer.reserve_symbol_index(Some(headers[position_of(symbol)].1)),
            )
                .0
        })
        .collect();

    let hash_size = exported.len() as u32 + 1;
    writer.reserve_file_header();
    writer.reserve_program_headers(5);
    let dynsym = writer.reserve_dynsym();
    let hash = writer.reserve_hash(hash_size, hash_size);
    let dynstr = writer.reserve_dynstr();
    let rela = writer.reserve_relocations(absolute_count, true);
    let (mut segments, mut dynamic) = ([(0, 0, 0); 3], 0);
    for (number, (start, file_end, end)) in segments.iter_mut().enumerate() {
        *start = if number == 0 {
            0
        } else {
            writer.reserve(0, PAGE)
        };
        dynamic = if number == 2 {
            writer.reserve_dynamic(DYNAMIC_ENTRIES)
        } else {
            dynamic
        };
        *end = writer.reserved_len();
        for section in sections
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

    let addresses: Vec<u64> = sections
        .iter()
        .map(|section| section.address as u64)
        .collect();
    let address_of = |symbol: &Symbol| addresses[position_of(symbol)] + symbol.address();
    let dynamic_relocations: Vec<Rel> = sections
        .iter_mut()
        .flat_map(|section| relocate(&file, section, address_of))
        .collect();
    let entry = |symbol: &Symbol, name| Sym {
        name: Some(name),
        section: Some(headers[position_of(symbol)].1),
        st_info: symbol.elf_symbol().st_info,
        st_other: symbol.elf_symbol().st_other,
        st_shndx: 0,
        st_value: address_of(symbol),
        st_size: symbol.size(),
    };

    let (ident, e_flags) = (
        file.elf_header().e_ident,
        file.elf_header().e_flags(file.endian()),
    );
    let header = FileHeader {
        os_abi: ident.os_abi,
        abi_version: ident.abi_version,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags,
    };
    writer.write_file_header(&header).expect(WELL_FORMED);
    writer.write_align_program_headers();
    for ((start, file_end, end), flags) in segments.into_iter().zip([0, elf::PF_X, elf::PF_W]) {
        writer.write_program_header(&segment(elf::PT_LOAD, flags, start, [file_end, end], PAGE));
    }
    writer.write_program_header(&segment(
        elf::PT_DYNAMIC,
        elf::PF_W,
        dynamic,
        [dynamic + 16 * DYNAMIC_ENTRIES; 2],
        8,
    ));
    let note = sections
        .iter()
        .find(|section| section.kind == elf::SHT_NOTE)
        .expect("the metadata is always there");
    writer.write_program_header(&segment(
        elf::PT_NOTE,
        0,
        note.address,
        [note.address + note.size; 2],
        4,
    ));
    writer.write_null_dynamic_symbol();
    exported
        .iter()
        .zip(dynamic_names)
        .for_each(|(symbol, name)| writer.write_dynamic_symbol(&entry(symbol, name)));
    writer.write_hash(hash_size, hash_size, |index| {
        Some(elf::hash(name_of(
            exported.get(index.checked_sub(1)? as usize)?,
        )))
    });
    writer.write_dynstr();
    writer.write_align_relocation();
    dynamic_relocations
        .iter()
        .for_each(|relocation| writer.write_relocation(true, relocation));
    let dynamic_entries: [_; DYNAMIC_ENTRIES] = [
        (elf::DT_SYMTAB, dynsym),
        (elf::DT_SYMENT, 24),
        (elf::DT_STRTAB, dynstr),
        (elf::DT_STRSZ, writer.dynstr_len()),
        (elf::DT_HASH, hash),
        (elf::DT_RELA, rela),
        (elf::DT_RELASZ, 24 * absolute_count),
        (elf::DT_RELAENT, 24),
        (elf::DT_NULL, 0),
    ];
    for (number, &(start, ..)) in segments.iter().enumerate() {
        writer.pad_until(start.max(writer.len()));
        for &(tag, value) in dynamic_entries.iter().filter(|_| number == 2) {
            writer.write_dynamic(tag, value as u64);
        }
        for section in sections
            .iter()
            .filter(|section| section.segment() == number && section.kind != elf::SHT_NOBITS)
        {
            writer.pad_until(section.address);
            writer.write(&section.bytes);
        }
    }
    writer.write_null_symbol();
    named
        .iter()
        .zip(names)
        .for_each(|(symbol, name)| writer.write_symbol(&entry(symbol, name)));
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    writer.write_dynsym_section_header(dynsym as u64, 1);
    writer.write_hash_section_header(hash as u64);
    writer.write_dynstr_section_header(dynstr as u64);
    let loaded =
        |name, sh_type, sh_flags, address: usize, size: usize, align: usize| SectionHeader {
            name: Some(name),
            sh_type,
            sh_flags,
            sh_addr: address as u64,
            sh_offset: address as u64,
            sh_size: size as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: align as u64,
            sh_entsize: 0,
        };
    let relocations = loaded(
        rela_name,
        elf::SHT_RELA,
        elf::SHF_ALLOC.into(),
        rela,
        24 * absolute_count,
        8,
    );
    writer.write_section_header(&SectionHeader {
        sh_link: dynsym_index.0,
        sh_entsize: 24,
        ..relocations
    });
    writer.write_dynamic_section_header(dynamic as u64);
    for (section, &(name, _)) in sections.iter().zip(&headers) {
        writer.write_section_header(&loaded(
            name,
            section.kind,
            section.flags,
            section.address,
            section.size,
            section.align,
        ));
    }
    writer.write_symtab_section_header(
        1 + named.iter().filter(|symbol| !symbol.is_global()).count() as u32,
    );
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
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
    section: &mut Section,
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
        let distance = target.wrapping_sub(place).to_le_bytes();
        let patch = match r_type {
            relocation::REL32 | relocation::REL32_LO => &distance[..4],
            relocation::REL32_HI => &distance[4..],
            relocation::REL64 => &distance,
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
        section.bytes[offset as usize..][..patch.len()].copy_from_slice(patch);
    }
    left
}
