//! ELF's section groups.
//!
//! `object` writes only groups that are deduplicated, and leaves out their sections of relocations.
//! So it is given a spare entry for each of those, and its output is mended.

use std::mem::offset_of;

use object::{
    ComdatKind, LittleEndian, SymbolFlags, SymbolKind, SymbolScope, elf,
    read::elf::{FileHeader, SectionHeader},
    write::{Comdat, Object, SectionId, Symbol, SymbolSection},
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Group;

type Header = elf::SectionHeader64<LittleEndian>;

/// Finishes the object. `members` are its sections that are in a group, and `relocated` are all
/// that have relocations.
pub(super) fn write_with_groups(
    mut object: Object,
    members: &[(&Group, SectionId)],
    relocated: &FxHashSet<SectionId>,
) -> Vec<u8> {
    let (mut groups, mut comdats) = (Vec::new(), FxHashMap::default());
    for &(group, id) in members {
        let comdat = *comdats.entry(group).or_insert_with(|| {
            groups.push(group);
            let name = group.name.as_bytes();
            let known = object.symbol_id(name);
            let symbol = known.unwrap_or_else(|| object.add_symbol(signature(name, id)));
            object.add_comdat(Comdat {
                kind: ComdatKind::Any,
                symbol,
                sections: Vec::new(),
            })
        });
        let entries = 1 + usize::from(relocated.contains(&id));
        (object.comdat_mut(comdat).sections).extend(std::iter::repeat_n(id, entries));
    }
    let mut bytes = object.write().expect("the object is well formed");
    for (offset, word) in mends(&bytes, &groups).expect("`object` reads what it writes") {
        bytes[offset..][..4].copy_from_slice(&word.to_le_bytes());
    }
    bytes
}

/// A symbol that only gives a group its name.
fn signature(name: &[u8], section: SectionId) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Label,
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    }
}

/// The words to replace, each with its offset in the file.
fn mends(bytes: &[u8], groups: &[&Group]) -> object::Result<Vec<(usize, u32)>> {
    let file = elf::FileHeader64::<LittleEndian>::parse(bytes)?;
    let headers = file.section_headers(LittleEndian, bytes)?;
    let is_group = |header: &&Header| header.sh_type(LittleEndian) == elf::SHT_GROUP;
    let mut mends = Vec::new();
    for (group, header) in groups.iter().zip(headers.iter().filter(is_group)) {
        let start = header.sh_offset(LittleEndian) as usize;
        mends.extend((!group.is_deduplicated).then_some((start, 0)));
        let (_, entries) = header.group(LittleEndian, bytes)?.expect("it is a group");
        for spare in (1..entries.len()).filter(|&at| entries[at] == entries[at - 1]) {
            // A section's relocations come right after it.
            let index = entries[spare].get(LittleEndian) + 1;
            let flags = headers[index as usize].sh_flags(LittleEndian) as u32;
            let header = file.e_shoff(LittleEndian) as usize + index as usize * size_of::<Header>();
            mends.push((start + 4 * (1 + spare), index));
            mends.push((
                header + offset_of!(Header, sh_flags),
                flags | elf::SHF_GROUP,
            ));
        }
    }
    Ok(mends)
}
