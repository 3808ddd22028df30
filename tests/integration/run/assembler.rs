//! Checks that our assembly, through LLVM's assembler, gives our object, and that llc finds no
//! hazard in it.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
};

use anyhow::{Result, ensure};
use bench::{
    launch::from_emulator,
    tool::{self, Run},
};
use gimli::UnwindSection;
use lowering::Identity;
use object::{
    File, Object, ObjectComdat, ObjectSection, ObjectSymbol, Relocation, RelocationTarget, Section,
    SectionKind, Symbol,
};

use super::Compiled;

pub fn check(ours: &Compiled, identity: &Identity) -> Result<()> {
    let assembled = ours.object.with_file_name("assembled.o");
    assemble(&ours.assembly, identity, &assembled)?;
    let (object, assembly) = (facts(&ours.object)?, facts(&assembled)?);
    let only = |a: &BTreeSet<String>, b| {
        let first: Vec<&str> = a.difference(b).take(6).map(String::as_str).collect();
        first.join("\n    ")
    };
    ensure!(
        object == assembly,
        "our object and our assembly differ. The object has\n    {}\nand the assembly\n    {}",
        only(&object, &assembly),
        only(&assembly, &object)
    );
    if let Some(chip) = emulator::Chip::named(identity.name) {
        emulator::check_with_llc(&fs::read_to_string(&ours.assembly)?, chip)
            .map_err(from_emulator)?;
    }
    Ok(())
}

pub fn assemble(assembly: &Path, identity: &Identity, object: &Path) -> Result<()> {
    tool::command(tool::llvm("llvm-mc"))
        .arg(format!("-triple={}", identity.triple))
        .arg(format!("-mcpu={}", identity.cpu))
        .args(["-filetype=obj", "--fatal-warnings"])
        .args([assembly, Path::new("-o"), object])
        .run()?;
    Ok(())
}

fn symbol_of<'d, 'f>(file: &'f File<'d>, relocation: &Relocation) -> Result<Symbol<'d, 'f>> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        unreachable!("an ELF relocation names a symbol");
    };
    Ok(file.symbol_by_index(index)?)
}

/// What an unwinder makes of `.eh_frame`, which has many encodings of the same thing.
fn unwind_rows(bytes: &[u8], starts: &[String]) -> Result<Vec<String>> {
    let section = gimli::EhFrame::new(bytes, gimli::LittleEndian);
    let bases = gimli::BaseAddresses::default().set_eh_frame(0);
    let (mut entries, mut context) = (section.entries(&bases), gimli::UnwindContext::new());
    let (mut facts, mut starts) = (Vec::new(), starts.iter());
    while let Some(entry) = entries.next()? {
        let gimli::CieOrFde::Fde(entry) = entry else {
            continue;
        };
        let entry = entry.parse(gimli::EhFrame::cie_from_offset)?;
        let start = starts.next().expect("each entry has a relocation");
        let link = entry.cie().return_address_register();
        let mut rows = entry.rows(&section, &bases, &mut context)?;
        while let Some(row) = rows.next_row()? {
            let range =
                [row.start_address(), row.end_address()].map(|at| at - entry.initial_address());
            let (base, saved) = (row.cfa(), row.registers().collect::<Vec<_>>());
            facts.push(format!("{start} {range:?}: {link:?}, {base:?}, {saved:?}"));
        }
    }
    Ok(facts)
}

/// What the linker reads in an object, in a form that ignores the order of its tables.
fn facts(path: &Path) -> Result<BTreeSet<String>> {
    let bytes = fs::read(path)?;
    let file = File::parse(&*bytes)?;
    let mut groups = HashMap::new();
    for group in file.comdats() {
        let name = group.name()?;
        groups.extend(group.sections().map(|index| (index, name)));
    }
    // Sections may share a name.
    let label = |section: &Section| {
        let (group, flags) = (groups.get(&section.index()), section.flags());
        anyhow::Ok(format!("{} in {group:?} {flags:x?}", section.name()?))
    };
    // An assembler may name a local symbol by its section and offset.
    let place = |symbol: &Symbol, addend: i64| {
        anyhow::Ok(match symbol.section_index() {
            Some(section) => {
                let offset = symbol.address().wrapping_add_signed(addend);
                format!("{}+{offset:#x}", label(&file.section_by_index(section)?)?)
            }
            None => format!("{}{addend:+}", symbol.name()?),
        })
    };
    let mut facts = BTreeSet::new();
    let is_loaded = |kind| !matches!(kind, SectionKind::Metadata | SectionKind::Other);
    for section in file.sections() {
        if section.size() == 0 || !is_loaded(section.kind()) {
            continue;
        }
        let (name, size, align) = (label(&section)?, section.size(), section.align());
        let kind = section.kind();
        if section.name()? == ".eh_frame" {
            let mut starts = Vec::new();
            for (_, relocation) in section.relocations() {
                let symbol = symbol_of(&file, &relocation)?;
                starts.push(place(&symbol, relocation.addend())?);
            }
            facts.extend(unwind_rows(section.data()?, &starts)?);
            continue;
        }
        facts.insert(format!(
            "{name}: {kind:?}, {size} bytes, aligned to {align}"
        ));
        for (word, offset) in section.data()?.chunks(4).zip((0..).step_by(4)) {
            facts.insert(format!("{name}+{offset:#06x}: {word:02x?}"));
        }
        for (offset, relocation) in section.relocations() {
            let (symbol, addend) = (symbol_of(&file, &relocation)?, relocation.addend());
            let target = if symbol.is_local() {
                place(&symbol, addend)?
            } else {
                format!("{}{addend:+}", symbol.name()?)
            };
            let kind = relocation.flags();
            facts.insert(format!("{name}+{offset:#06x}: {kind:?} to {target}"));
        }
    }
    for symbol in file.symbols() {
        if symbol.is_global() && !symbol.is_undefined() {
            let (name, size, flags) = (symbol.name()?, symbol.size(), symbol.flags());
            let place = place(&symbol, 0)?;
            facts.insert(format!("{name} at {place}: {size} bytes, {flags:?}"));
        }
    }
    Ok(facts)
}
