//! Line tables, and as much other DWARF as a debugger needs to find them and name functions.

use gimli::{
    Encoding, Format, LineEncoding, SectionId,
    write::{
        Address, AttributeValue, DwarfUnit, LineProgram, LineString, Range, RangeList, Sections,
    },
};

use super::{
    Assembler,
    dwarf::{Table, function_start},
    sections::Plan,
};
use crate::{
    SourceMap, SourcePosition,
    ir::{Linkage, Symbols},
    mir,
};

/// In this version files count from one, as they do in `.file` directives.
const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: Format::Dwarf32,
    version: 4,
};

/// The position of the code from an offset on.
pub(super) type Row = (u32, SourcePosition);

/// A row for the function's start, and one wherever the position changes.
pub(super) fn rows(
    function: &mir::Function,
    symbols: &Symbols,
    map: &SourceMap,
    assembler: &dyn Assembler,
) -> Vec<Row> {
    let own = map.position(symbols[function.symbol].loc);
    let mut current = own.unwrap_or_default();
    let (mut rows, mut offset) = (vec![(0, current)], 0);
    for &block in &function.layout {
        for &inst in &function.blocks[block] {
            if function.info(inst).is_pseudo() {
                continue;
            }
            if let Some(position) = map.position(inst.loc).filter(|&new| new != current) {
                rows.push((offset, position));
                current = position;
            }
            offset += assembler.size(function, inst);
        }
    }
    rows
}

/// The sections that are not empty.
pub(super) fn debug_sections(plan: &Plan, map: &SourceMap) -> Vec<(SectionId, Table)> {
    let text = |text: &str| LineString::String(text.into());
    let mut program = LineProgram::new(
        ENCODING,
        LineEncoding::default(),
        text(&map.directory),
        None,
        text(&map.files[0]),
        None,
    );
    let directory = program.default_directory();
    let files: Vec<_> = (map.files.iter())
        .map(|path| program.add_file(text(path), directory, None))
        .collect();

    let mut dwarf = DwarfUnit::new(ENCODING);
    let (root, mut ranges) = (dwarf.unit.root(), Vec::new());
    let string = |text: &str| AttributeValue::String(text.into());
    for (index, fragment) in plan.functions().enumerate() {
        let (begin, length) = (function_start(index), fragment.size.into());
        ranges.push(Range::StartLength { begin, length });
        program.begin_sequence(Some(begin));
        for &(offset, position) in &fragment.rows {
            let row = program.row();
            (row.address_offset, row.file) = (offset.into(), files[position.file as usize]);
            (row.line, row.column) = (position.line.into(), position.column.into());
            program.generate_row();
        }
        program.end_sequence(length);

        let (symbol, (_, start)) = (&plan.symbols[fragment.symbol], fragment.rows[0]);
        let entry = dwarf.unit.add(root, gimli::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        let file = AttributeValue::FileIndex(Some(files[start.file as usize]));
        let is_external = AttributeValue::Flag(symbol.linkage != Linkage::Local);
        entry.set(gimli::DW_AT_name, string(&symbol.name));
        entry.set(gimli::DW_AT_external, is_external);
        entry.set(gimli::DW_AT_decl_file, file);
        entry.set(gimli::DW_AT_decl_line, AttributeValue::Data4(start.line));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(begin));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(length));
    }
    dwarf.unit.line_program = program;
    let ranges = dwarf.unit.ranges.add(RangeList(ranges));
    let unit = dwarf.unit.get_mut(root);
    let base = AttributeValue::Address(Address::Constant(0));
    unit.set(gimli::DW_AT_producer, string("rust-opt"));
    unit.set(gimli::DW_AT_name, string(&map.files[0]));
    unit.set(gimli::DW_AT_comp_dir, string(&map.directory));
    unit.set(gimli::DW_AT_low_pc, base);
    unit.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));

    let mut sections = Sections::new(Table::new());
    dwarf.write(&mut sections).expect("the unit is well formed");
    let mut tables = Vec::new();
    let Ok(()) = sections.for_each_mut(|id, table| {
        if !table.bytes.slice().is_empty() {
            tables.push((id, std::mem::replace(table, Table::new())));
        }
        Ok::<_, std::convert::Infallible>(())
    });
    tables
}
