//! Writes the section plan as a relocatable ELF object.

use cranelift_entity::SecondaryMap;
use gimli::write::RelocationTarget;
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind,
    SymbolFlags, SymbolScope, elf,
    write::{self, Object, SectionId, SymbolSection},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Assembler, Format, Fragment,
    code::Relocation,
    dwarf::DwarfFormat,
    groups, lines,
    sections::{Item, Plan},
    unwind,
};
use crate::{
    ir::{AddressForm, Global, Linkage, Symbol, SymbolId, SymbolKind, Symbols, Visibility},
    mir::Reference,
};

/// In `st_other`: the local entry point is eight bytes in.
const LOCAL_ENTRY: u8 = 3 << elf::STO_PPC64_LOCAL_BIT;

pub(super) fn write_object(plan: &Plan, assembler: &dyn Assembler, notes: &[u8]) -> Vec<u8> {
    let format = assembler.format();
    // `object` does not know every machine, and any 64-bit one with addends is laid out alike.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::Aarch64, Endianness::Little);
    // GNU's linker reads its own flags only in files that say that they have some.
    let has_gnu_flags = plan.sections.iter().any(|section| section.is_retained);
    object.flags = FileFlags::Elf {
        os_abi: if has_gnu_flags {
            elf::ELFOSABI_GNU
        } else {
            format.os_abi[0]
        },
        abi_version: format.os_abi[1],
        e_flags: format.elf_flags,
    };
    let mut writer = Writer {
        object,
        assembler,
        format,
        symbols: plan.symbols,
        symbol_ids: SecondaryMap::new(),
        constants: FxHashMap::default(),
        relocated: FxHashSet::default(),
    };
    let (mut placed, mut members) = (Vec::new(), Vec::new());
    for section in &plan.sections {
        let kind =
            (section.special_type()).map_or(section.kind, |(number, _)| SectionKind::Elf(number));
        let id = writer
            .object
            .add_section(Vec::new(), section.name.into(), kind);
        let sh_flags = section.flags().map(|(bit, _)| u64::from(bit)).sum();
        writer.object.section_mut(id).flags = SectionFlags::Elf { sh_flags };
        members.extend(section.group.map(|group| (group, id)));
        for (align_log2, item) in &section.items {
            if section.kind == SectionKind::Text {
                writer.fill_with_nops(id, 1 << align_log2);
            }
            placed.push((item, id, writer.place(item, id, 1 << align_log2)));
        }
    }
    for alias in plan.aliases {
        let (id, target) = (writer.symbol(alias.symbol), writer.symbol(alias.target));
        let write::Symbol {
            section,
            value,
            size,
            ..
        } = *writer.object.symbol(target);
        let is_function = plan.symbols[alias.symbol].kind == SymbolKind::Function;
        *writer.other_flags(id) |= *writer.other_flags(target) & LOCAL_ENTRY;
        let symbol = writer.object.symbol_mut(id);
        (symbol.section, symbol.value) = (section, value + alias.offset);
        symbol.size = if is_function { size } else { alias.size };
    }
    for global in &plan.commons {
        let id = writer.symbol(global.symbol);
        let symbol = writer.object.symbol_mut(id);
        symbol.section = SymbolSection::Common;
        (symbol.value, symbol.size) = (1 << plan.symbols[global.symbol].align_log2, global.size);
    }
    let mut starts = Vec::new();
    for (item, section, start) in placed {
        match item {
            Item::Function(fragment) => {
                writer.relocate_code(fragment, section, start);
                starts.push((section, start));
            }
            Item::Global(global) => writer.relocate_data(global, section, start),
            Item::Constant(..) => {}
        }
    }
    if let Some(dwarf) = assembler.dwarf().filter(|_| !starts.is_empty()) {
        writer.add_tables(plan, dwarf, &starts);
    }
    if !notes.is_empty() {
        let id = writer
            .object
            .add_section(Vec::new(), b".note".into(), SectionKind::Note);
        let section = writer.object.section_mut(id);
        section.append_data(notes, 4);
        section.flags = SectionFlags::Elf {
            sh_flags: elf::SHF_ALLOC.into(),
        };
    }
    // Without this section, linkers make the stack executable.
    writer
        .object
        .add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    let mut bytes = groups::write_with_groups(writer.object, &members, &writer.relocated);
    let machine = std::mem::offset_of!(elf::FileHeader64<Endianness>, e_machine);
    bytes[machine..][..2].copy_from_slice(&format.machine.to_le_bytes());
    bytes
}

struct Writer<'a> {
    object: Object<'a>,
    assembler: &'a dyn Assembler,
    format: &'a Format,
    symbols: &'a Symbols,
    /// Filled on demand, so that an unused declaration leaves no trace.
    symbol_ids: SecondaryMap<SymbolId, Option<write::SymbolId>>,
    /// Where each function's constants went.
    constants: FxHashMap<(SymbolId, u32), (SectionId, u64)>,
    relocated: FxHashSet<SectionId>,
}

impl Writer<'_> {
    fn fill_with_nops(&mut self, section: SectionId, align: u64) {
        let data = self.object.section_mut(section);
        while !(data.data().len() as u64).is_multiple_of(align) {
            data.append_data(self.format.nop, 1);
        }
    }

    /// Appends an item to a section, and returns its offset.
    fn place(&mut self, item: &Item, section: SectionId, align: u64) -> u64 {
        let data = self.object.section_mut(section);
        let (symbol, start, size) = match item {
            Item::Function(fragment) => {
                let start = data.append_data(&fragment.contents, align);
                (fragment.symbol, start, fragment.contents.len() as u64)
            }
            Item::Global(global) if data.is_bss() => (
                global.symbol,
                data.append_bss(global.size, align),
                global.size,
            ),
            Item::Global(global) => {
                let start = data.append_data(&global.bytes, align);
                data.append_data(&vec![0; global.size as usize - global.bytes.len()], 1);
                (global.symbol, start, global.size)
            }
            Item::Constant(bytes, users) => {
                let start = data.append_data(bytes, align);
                let names = users
                    .iter()
                    .map(|&(fragment, number)| (fragment.symbol, number));
                self.constants
                    .extend(names.map(|name| (name, (section, start))));
                return start;
            }
        };
        let id = self.symbol(symbol);
        self.object.set_symbol_data(id, section, start, size);
        if matches!(item, Item::Function(fragment) if fragment.has_local_entry) {
            *self.other_flags(id) |= LOCAL_ENTRY;
        }
        start
    }

    fn other_flags(&mut self, symbol: write::SymbolId) -> &mut u8 {
        match &mut self.object.symbol_mut(symbol).flags {
            SymbolFlags::Elf { st_other, .. } => st_other,
            _ => unreachable!("each named symbol has its flags"),
        }
    }

    fn relocate_code(&mut self, fragment: &Fragment, section: SectionId, start: u64) {
        for relocation in &fragment.relocations {
            let (symbol, offset) = match relocation.reference {
                Reference::Symbol(symbol) => (self.symbol(symbol), 0),
                Reference::Runtime(index) => (
                    self.runtime_function(&fragment.data.runtime_functions[index as usize]),
                    0,
                ),
                Reference::Constant(index) => {
                    let (section, offset) = self.constants[&(fragment.symbol, index)];
                    (self.object.section_symbol(section), offset)
                }
                Reference::JumpTable(index) => {
                    let offset = fragment.jump_table_offsets[index as usize];
                    (
                        self.object.section_symbol(section),
                        start + u64::from(offset),
                    )
                }
            };
            let at = start + u64::from(relocation.offset);
            if self.resolve_locally(section, at, relocation, symbol) {
                continue;
            }
            self.relocate(
                section,
                at,
                relocation.kind,
                symbol,
                relocation.addend + offset as i64,
            );
        }
    }

    /// Fills in the distance to a local function of the same section, as an assembler does.
    fn resolve_locally(
        &mut self,
        section: SectionId,
        at: u64,
        relocation: &Relocation,
        target: write::SymbolId,
    ) -> bool {
        // The linker chooses between two entry points.
        let has_one_entry = matches!(relocation.reference, Reference::Symbol(_))
            && *self.other_flags(target) & LOCAL_ENTRY == 0;
        let target = self.object.symbol(target);
        let is_local = has_one_entry && target.is_local();
        let distance = target.value as i64 + relocation.addend - at as i64;
        let bits = (self.assembler.resolve_branch(relocation.kind, distance))
            .filter(|_| is_local && target.section == SymbolSection::Section(section));
        let word = &mut self.object.section_mut(section).data_mut()[at as usize..];
        for (byte, bits) in word.iter_mut().zip(bits.unwrap_or(0).to_le_bytes()) {
            *byte |= bits;
        }
        bits.is_some()
    }

    /// Adds the unwind and line tables. `starts` says where each function went.
    fn add_tables(&mut self, plan: &Plan, dwarf: &DwarfFormat, starts: &[(SectionId, u64)]) {
        let mut tables = vec![(gimli::SectionId::EhFrame, unwind::eh_frame(plan, dwarf))];
        tables.extend(
            plan.source_map
                .iter()
                .flat_map(|map| lines::debug_sections(plan, map)),
        );
        let mut ids = FxHashMap::default();
        for (name, table) in &tables {
            let (kind, align) = match name {
                gimli::SectionId::EhFrame => (SectionKind::ReadOnlyData, 8),
                _ => (SectionKind::Debug, 1),
            };
            let id = self
                .object
                .add_section(Vec::new(), name.name().into(), kind);
            self.object
                .append_section_data(id, table.bytes.slice(), align);
            ids.insert(*name, id);
        }
        for (name, table) in &tables {
            let id = ids[name];
            for relocation in &table.relocations {
                let ((section, start), kind) = match (relocation.target, relocation.eh_pe) {
                    (RelocationTarget::Section(other), _) => {
                        ((ids[&other], 0), dwarf.offset_relocation)
                    }
                    (RelocationTarget::Symbol(index), None) => {
                        (starts[index], self.format.address_relocation)
                    }
                    (RelocationTarget::Symbol(index), Some(_)) => {
                        (starts[index], self.format.relative_relocations[0])
                    }
                };
                let symbol = self.object.section_symbol(section);
                let addend = relocation.addend + start as i64;
                self.relocate(id, relocation.offset as u64, kind, symbol, addend);
            }
        }
    }

    fn relocate_data(&mut self, global: &Global, section: SectionId, start: u64) {
        for address in &global.addresses {
            let kind = match address.form {
                AddressForm::Absolute => self.format.address_relocation,
                AddressForm::Relative32 => self.format.relative_relocations[0],
                AddressForm::Relative64 => self.format.relative_relocations[1],
            };
            let symbol = self.symbol(address.symbol);
            self.relocate(
                section,
                start + address.offset,
                kind,
                symbol,
                address.addend,
            );
        }
    }

    fn relocate(
        &mut self,
        section: SectionId,
        offset: u64,
        kind: u32,
        symbol: write::SymbolId,
        addend: i64,
    ) {
        self.relocated.insert(section);
        let flags = RelocationFlags::Elf { r_type: kind };
        let added = self.object.add_relocation(
            section,
            write::Relocation {
                offset,
                symbol,
                addend,
                flags,
            },
        );
        added.expect("the target's relocations carry their addends");
    }

    fn symbol(&mut self, id: SymbolId) -> write::SymbolId {
        let symbol = &self.symbols[id];
        let known = self.symbol_ids[id].or_else(|| self.object.symbol_id(symbol.name.as_bytes()));
        *self.symbol_ids[id]
            .insert(known.unwrap_or_else(|| self.object.add_symbol(declaration(symbol))))
    }

    /// The module's own symbol of that name, if it has one.
    fn runtime_function(&mut self, name: &str) -> write::SymbolId {
        let known = self.object.symbol_id(name.as_bytes());
        known.unwrap_or_else(|| {
            self.object
                .add_symbol(undefined(name, elf::STB_GLOBAL, elf::STT_NOTYPE, 0))
        })
    }
}

fn declaration(symbol: &Symbol) -> write::Symbol {
    let binding = match symbol.linkage {
        Linkage::Local => elf::STB_LOCAL,
        Linkage::External | Linkage::Common => elf::STB_GLOBAL,
        Linkage::Weak | Linkage::Mergeable => elf::STB_WEAK,
    };
    let kind = match symbol.kind {
        SymbolKind::ThreadLocal => elf::STT_TLS,
        _ if !symbol.is_defined => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Data => elf::STT_OBJECT,
    };
    let visibility = match symbol.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    };
    undefined(&symbol.name, binding, kind, visibility)
}

fn undefined(name: &str, binding: u8, kind: u8, st_other: u8) -> write::Symbol {
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        // The flags below decide what is written. This kind only lets `object` find it by name.
        kind: object::SymbolKind::Data,
        scope: if binding == elf::STB_LOCAL {
            SymbolScope::Compilation
        } else {
            SymbolScope::Dynamic
        },
        weak: binding == elf::STB_WEAK,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::Elf {
            st_info: binding << 4 | kind,
            st_other,
        },
    }
}
