//! Prints functions and the section plan as assembly that LLVM's assembler accepts.

use std::fmt::{self, Display, Write};

use cranelift_entity::{EntityRef, SecondaryMap};
use gimli::{SectionId, write::RelocationTarget};

use super::{
    Assembler,
    lines::{self, Row},
    sections::{Item, Plan, Section},
    unwind,
};
use crate::{
    SourceMap,
    cfg::Block,
    ir::{Global, Linkage, Symbol, SymbolId, SymbolKind, Symbols, Visibility},
    mir::{self, Inst, Reference},
};

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{ let _ = write!($out, $($format)*); }};
}

/// The assembly of a function, while a target appends to it.
pub struct Text<'a> {
    pub function: &'a mir::Function,
    pub symbols: &'a Symbols,
    assembler: &'a dyn Assembler,
    out: String,
}

impl Text<'_> {
    /// Lets `write!` append, with no result to check.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        put!(self.out, "{arguments}");
    }

    /// Appends the label of `block`.
    pub fn block(&mut self, block: Block) {
        put!(
            self.out,
            ".LBB{}_{}",
            self.function.symbol.index(),
            block.index()
        );
    }

    /// Appends the name of `reference`, and the offset unless it is zero.
    pub fn address(&mut self, reference: Reference, offset: i64) {
        let owner = self.function.symbol;
        match reference {
            Reference::Symbol(symbol) => match &self.symbols[symbol].name {
                text if self.assembler.is_keyword(text) => put!(self.out, "{}", quoted(text)),
                text => put!(self.out, "{}", name(text)),
            },
            Reference::Runtime(index) => {
                put!(
                    self.out,
                    "{}",
                    name(&self.function.data.runtime_functions[index as usize])
                );
            }
            Reference::Constant(index) => put!(self.out, "{}", constant_label(owner, index)),
            Reference::JumpTable(index) => put!(self.out, ".LJTI{}_{index}", owner.index()),
        }
        if offset != 0 {
            put!(self.out, "{offset:+}");
        }
    }

    /// Whether `address` puts the name of `reference` in quotes.
    pub fn is_quoted(&self, reference: Reference) -> bool {
        matches!(reference, Reference::Symbol(symbol) if !is_identifier(&self.symbols[symbol].name))
    }

    fn instruction(&mut self, inst: Inst) {
        let info = self.function.info(inst);
        if info.is_pseudo() {
            let change = self.function.frame_change(inst);
            return writeln!(self, "\t{}", unwind::directive(change));
        }
        let mut pieces = info.syntax.split('$');
        put!(self.out, "\t{}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let (digit, rest) = piece.split_at(1);
            let index: usize = digit.parse().expect("a digit follows each `$`");
            self.assembler
                .print_operand(self, inst, index, &info.operands[index]);
            self.out.push_str(rest);
        }
        self.out.push('\n');
    }
}

pub(super) fn print_function(
    function: &mir::Function,
    symbols: &Symbols,
    rows: &[Row],
    assembler: &dyn Assembler,
) -> Vec<u8> {
    let mut is_target = SecondaryMap::<Block, bool>::new();
    let code = function
        .layout
        .iter()
        .flat_map(|&block| &function.blocks[block]);
    let branched_to = code.filter_map(|&inst| function.operands(inst).last()?.as_block());
    for block in branched_to.chain(function.data.jump_tables.iter().flatten().copied()) {
        is_target[block] = true;
    }
    let mut text = Text {
        function,
        symbols,
        assembler,
        out: String::new(),
    };
    let (mut rows, mut offset) = (rows.iter().peekable(), 0);
    for &block in &function.layout {
        if is_target[block] {
            text.block(block);
            writeln!(text, ":");
        }
        for &inst in &function.blocks[block] {
            while let Some((_, at)) = rows.next_if(|row| row.0 == offset) {
                writeln!(text, "\t.loc {} {} {}", at.file + 1, at.line, at.column);
            }
            offset += assembler.size(function, inst);
            text.instruction(inst);
        }
    }
    for (index, table) in (0..).zip(&function.data.jump_tables) {
        text.address(Reference::JumpTable(index), 0);
        writeln!(text, ":");
        for &block in table {
            write!(text, "\t.long ");
            text.block(block);
            write!(text, "-");
            text.address(Reference::JumpTable(index), 0);
            writeln!(text);
        }
    }
    text.out.into_bytes()
}

pub(super) fn print_module(plan: &Plan, assembler: &dyn Assembler) -> Vec<u8> {
    let mut out = String::from(assembler.format().preamble);
    for (number, path) in (1..).zip(plan.source_map.iter().flat_map(|map| &map.files)) {
        put!(out, "\t.file {number} {}\n", string_literal(path));
    }
    for section in &plan.sections {
        open_section(&mut out, section);
        for (align_log2, item) in &section.items {
            put!(out, "\n\t.p2align {align_log2}");
            // Assemblers differ in their choice among no-ops of many lengths.
            match (section.kind, assembler.format().nop) {
                (object::SectionKind::Text, [filler]) => put!(out, ", {filler:#04x}\n"),
                _ => out.push('\n'),
            }
            print_item(&mut out, item, plan, assembler.dwarf().is_some());
        }
    }
    for alias in plan.aliases {
        let symbol = &plan.symbols[alias.symbol];
        let (label, target) = (name(&symbol.name), name(&plan.symbols[alias.target].name));
        declare(&mut out, symbol);
        // Only a bare name passes on its local entry point.
        match alias.offset {
            0 => put!(out, "\t.set {label}, {target}\n"),
            offset => put!(out, "\t.set {label}, {target}+{offset}\n"),
        }
        if symbol.kind != SymbolKind::Function {
            put!(out, "\t.size {label}, {}\n", alias.size);
        }
    }
    for global in &plan.commons {
        let symbol = &plan.symbols[global.symbol];
        declare(&mut out, symbol);
        put!(
            out,
            "\t.comm {},{},{}\n",
            name(&symbol.name),
            global.size,
            1_u64 << symbol.align_log2
        );
    }
    let is_plain = |symbol: &Symbol| {
        (symbol.linkage, symbol.visibility) == (Linkage::External, Visibility::Default)
    };
    for symbol in plan
        .symbols
        .values()
        .filter(|symbol| !symbol.is_defined && !is_plain(symbol))
    {
        if symbol.linkage != Linkage::Local {
            declare(&mut out, symbol);
        }
    }
    if let Some(map) = plan.source_map {
        print_debug_sections(&mut out, plan, map);
    }
    out.push_str("\n\t.section \".note.GNU-stack\",\"\",@progbits\n");
    out.into_bytes()
}

fn print_debug_sections(out: &mut String, plan: &Plan, map: &SourceMap) {
    let functions: Vec<_> = plan.functions().collect();
    for (id, mut table) in lines::debug_sections(plan, map) {
        put!(out, "\n\t.section {0},\"\",@progbits\n.L{0}:\n", id.name());
        // The assembler makes this one from the `.loc` directives.
        if id == SectionId::DebugLine {
            continue;
        }
        let mut printed = 0;
        table
            .relocations
            .sort_by_key(|relocation| relocation.offset);
        for relocation in &table.relocations {
            print_bytes(out, &table.bytes.slice()[printed..relocation.offset]);
            put!(out, "\t.{}byte ", relocation.size);
            match relocation.target {
                RelocationTarget::Section(other) => put!(out, ".L{}", other.name()),
                RelocationTarget::Symbol(index) => {
                    put!(out, "{}", start_label(functions[index].symbol))
                }
            }
            put!(out, "{:+}\n", relocation.addend);
            printed = relocation.offset + usize::from(relocation.size);
        }
        print_bytes(out, &table.bytes.slice()[printed..]);
    }
}

fn open_section(out: &mut String, section: &Section) {
    // The assembler reads no escapes in a section's name.
    let label = fmt::from_fn(|f| match section.name.contains('\\') {
        true => write!(f, "\"{}\"", section.name),
        false => name(section.name).fmt(f),
    });
    let letters: String = section.flags().map(|(_, letter)| letter).collect();
    let plain = if section.kind.is_bss() {
        "nobits"
    } else {
        "progbits"
    };
    let word = section.special_type().map_or(plain, |(_, word)| word);
    put!(out, "\n\t.section {label},\"{letters}\",@{word}");
    if let Some(group) = section.group {
        put!(out, ",{}", name(&group.name));
        out.push_str(if group.is_deduplicated { ",comdat" } else { "" });
    }
    // That tells it from a section of the same name that is not retained.
    out.push_str(if section.is_retained {
        ",unique,1\n"
    } else {
        "\n"
    });
}

fn print_item(out: &mut String, item: &Item, plan: &Plan, unwinds: bool) {
    let symbols = plan.symbols;
    let symbol = match item {
        Item::Function(fragment) => &symbols[fragment.symbol],
        Item::Global(global) => &symbols[global.symbol],
        Item::Constant(bytes, users) => {
            for &(fragment, number) in users {
                put!(out, "{}:\n", constant_label(fragment.symbol, number));
            }
            return print_bytes(out, bytes);
        }
    };
    declare(out, symbol);
    let kind = if symbol.kind == SymbolKind::Function {
        "function"
    } else {
        "object"
    };
    let label = name(&symbol.name);
    put!(out, "\t.type {label},@{kind}\n");
    match item {
        Item::Function(fragment) => {
            let start = start_label(fragment.symbol);
            if fragment.has_local_entry && symbol.name.contains(['"', '\\']) {
                // `.localentry` reads no escapes, but `.set` passes the entry point on.
                put!(
                    out,
                    "\t.set {label}, {start}\n{start}:\n\t.localentry {start}, 8\n"
                );
            } else {
                put!(out, "{label}:\n");
                if fragment.has_local_entry {
                    put!(out, "\t.localentry {label}, 8\n");
                }
                if plan.source_map.is_some() {
                    put!(out, "{start}:\n");
                }
            }
            out.push_str(if unwinds { "\t.cfi_startproc\n" } else { "" });
            out.push_str(&String::from_utf8_lossy(&fragment.contents));
            out.push_str(if unwinds { "\t.cfi_endproc\n" } else { "" });
        }
        Item::Global(global) => {
            put!(out, "{label}:\n");
            print_data(out, global, symbols);
        }
        Item::Constant(..) => {}
    }
    put!(out, "\t.size {label}, .-{label}\n");
}

fn declare(out: &mut String, symbol: &Symbol) {
    let binding = match symbol.linkage {
        Linkage::Local | Linkage::Common => None,
        Linkage::External => Some("globl"),
        Linkage::Weak | Linkage::Mergeable => Some("weak"),
    };
    let visibility = match symbol.visibility {
        Visibility::Default => None,
        Visibility::Hidden => Some("hidden"),
        Visibility::Protected => Some("protected"),
    };
    for directive in binding.into_iter().chain(visibility) {
        put!(out, "\t.{directive} {}\n", name(&symbol.name));
    }
}

fn print_data(out: &mut String, global: &Global, symbols: &Symbols) {
    let print_range = |out: &mut String, start: u64, end: u64| {
        let stored = |offset: u64| global.bytes.len().min(offset as usize);
        let bytes = &global.bytes[stored(start)..stored(end)];
        let nonzero = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        print_bytes(out, &bytes[..nonzero]);
        if let zeros @ 1.. = end - start - nonzero as u64 {
            put!(out, "\t.zero {zeros}\n");
        }
    };
    let mut printed = 0;
    for address in &global.addresses {
        print_range(out, printed, address.offset);
        let (target, addend) = (name(&symbols[address.symbol].name), address.addend);
        let directive = if address.size() == 4 { "long" } else { "quad" };
        let from_here = if address.is_relative() { "-." } else { "" };
        put!(out, "\t.{directive} {target}{addend:+}{from_here}\n");
        printed = address.offset + address.size();
    }
    print_range(out, printed, global.size);
}

fn print_bytes(out: &mut String, bytes: &[u8]) {
    for line in bytes.chunks(16) {
        for (index, byte) in line.iter().enumerate() {
            put!(
                out,
                "{}{byte:#04x}",
                if index == 0 { "\t.byte " } else { ", " }
            );
        }
        out.push('\n');
    }
}

fn constant_label(function: SymbolId, number: u32) -> impl Display {
    fmt::from_fn(move |f| write!(f, ".LCPI{}_{number}", function.index()))
}

/// Unlike the function's own name, this cannot come to mean another object's definition.
fn start_label(function: SymbolId) -> impl Display {
    fmt::from_fn(move |f| write!(f, ".Lfunc_begin{}", function.index()))
}

/// Text where the assembler reads every escape, which in a name it does not.
fn string_literal(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for c in text.chars() {
            match c.is_ascii_control() || matches!(c, '"' | '\\') {
                true => write!(f, "\\{:03o}", u32::from(c))?,
                false => f.write_char(c)?,
            }
        }
        f.write_char('"')
    })
}

/// A user's name for a symbol or section, quoted unless it is a plain identifier.
pub fn name(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        if is_identifier(text) {
            return f.write_str(text);
        }
        quoted(text).fmt(f)
    })
}

fn is_identifier(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    let starts_well = text.starts_with(|c: char| !c.is_ascii_digit()) && text != ".";
    starts_well && text.chars().all(is_plain)
}

fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for c in text.chars() {
            if matches!(c, '"' | '\\') {
                f.write_char('\\')?;
            }
            f.write_char(c)?;
        }
        f.write_char('"')
    })
}
