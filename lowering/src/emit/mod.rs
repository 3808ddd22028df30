//! Turns finished functions and the module's data into assembly text or an ELF object.
//!
//! Both come from the same instructions and the same section plan, so assembling the text gives
//! the object's bytes. Functions are assembled one by one, in parallel, and joined at the end.

mod code;
mod dwarf;
mod elf;
pub mod fixup;
mod groups;
mod lines;
mod names;
mod offsets;
#[cfg(test)]
pub(crate) mod round_trip;
mod sections;
mod text;
mod unwind;

use smallvec::SmallVec;

pub use code::Code;
pub use dwarf::DwarfFormat;
pub(crate) use names::avoid_reserved_names;
pub use offsets::skip_over_jump;
pub use sections::MAX_STORED_BYTES;
pub(crate) use sections::name_own_sections;
pub use text::{Text, name as quoted_name};

use crate::{
    Error, Result, SourceLoc, Target,
    cfg::Block,
    ir::{Module, SymbolId, Symbols},
    mir::{self, FrameChange, Inst, Launch, LocalData, OperandInfo},
};

/// What to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Assembly,
    Object,
    /// An object that is linked, and so complete.
    Loadable,
}

/// How a target's instructions are spelled and encoded.
pub trait Assembler: Sync {
    fn format(&self) -> &Format;

    /// `None` if the target has no unwind or line tables.
    fn dwarf(&self) -> Option<&DwarfFormat> {
        None
    }

    /// `None` if the target's code cannot run from this process's memory.
    fn loading(&self) -> Option<&'static fixup::Loading> {
        None
    }

    /// Writes one operand of `inst`, where its row's syntax names it.
    fn print_operand(&self, text: &mut Text, inst: Inst, index: usize, info: &OperandInfo);

    /// Appends the bytes of `inst`.
    fn encode(&self, code: &mut Code, inst: Inst);

    /// The number of bytes that `encode` appends.
    fn size(&self, function: &mir::Function, inst: Inst) -> u32 {
        function.info(inst).size.into()
    }

    /// Whether `size` takes as long as `encode`. Then most instructions are encoded ahead, to
    /// measure them.
    fn encodes_to_measure(&self) -> bool {
        false
    }

    /// The bits to set in the four bytes under a relocation of this kind, for a local symbol
    /// `distance` bytes away, if an assembler would fill those in without the linker.
    fn resolve_branch(&self, _kind: u32, _distance: i64) -> Option<u32> {
        None
    }

    /// Whether the function's first two instructions only find its table of contents, so that
    /// callers that share the table skip them.
    fn has_local_entry(&self, _function: &mir::Function) -> bool {
        false
    }

    /// Adds the no-ops that depend on where instructions land, and says whether it may have. It
    /// runs again if those move.
    fn pad(&self, _function: &mut mir::Function) -> bool {
        false
    }

    /// Appends so many bytes of no-ops to a block, ahead of one that the target asked to align.
    fn fill(&self, _function: &mut mir::Function, _block: Block, _bytes: u32) {
        unreachable!("this target aligns no block");
    }

    /// Code that does what `branch` does and reaches further, or `None` if there is none. A branch
    /// within that code skips ahead by a number, and names no block.
    fn lengthen(&self, function: &mut mir::Function, branch: Inst) -> Option<SmallVec<[Inst; 4]>>;

    /// Whether a symbol of this name, as an operand, must be quoted lest it be read as a register
    /// or the like.
    fn is_keyword(&self, name: &str) -> bool;

    /// Tells a GPU's runtime about the kernels, with directives for assembly and else with the
    /// notes that it returns and whatever data it adds.
    fn describe_kernels(
        &self,
        _module: &mut Module,
        _launches: &[(SymbolId, &Launch)],
        _output: Output,
    ) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Makes one of our own objects loadable.
    fn link(&self, _object: &[u8], _symbols: &Symbols) -> Result<Vec<u8>> {
        Err(Error::new(
            SourceLoc::default(),
            "this target's objects need a linker",
        ))
    }
}

/// The facts about a target's object files and assembly syntax.
#[derive(Debug)]
pub struct Format {
    /// The header's `e_machine`.
    pub machine: u16,
    /// The header's OS ABI, and its version.
    pub os_abi: [u8; 2],
    /// The header's `e_flags`.
    pub elf_flags: u32,
    /// The relocation for eight bytes that hold an address.
    pub address_relocation: u32,
    /// The relocations for four bytes, and for eight, that hold the distance to an address.
    pub relative_relocations: [u32; 2],
    pub function_align_log2: u8,
    /// What fills the gaps between functions.
    pub nop: &'static [u8],
    /// The lines that open an assembly file.
    pub preamble: &'static str,
}

/// One assembled function.
pub struct Fragment {
    symbol: SymbolId,
    /// Machine code or assembly text, jump tables included.
    contents: Vec<u8>,
    /// The bytes that the machine code takes.
    size: u32,
    /// That of its most aligned block.
    align_log2: u8,
    relocations: Vec<code::Relocation>,
    /// Each with the offset that it holds from. Text has them as directives instead.
    frame_changes: Vec<(u32, FrameChange)>,
    rows: Vec<lines::Row>,
    /// Where each jump table starts in the machine code.
    jump_table_offsets: Vec<u32>,
    has_local_entry: bool,
    data: LocalData,
    launch: Option<Box<Launch>>,
}

/// Makes every branch reach, then prints or encodes the function.
pub(crate) fn assemble(
    mut function: mir::Function,
    module: &Module,
    target: &dyn Target,
    output: Output,
) -> Result<Fragment> {
    let (assembler, symbols) = (target.assembler(), &module.symbols);
    let ahead = code::Ahead::new(&function, symbols, assembler);
    let offsets = offsets::relax_branches(&mut function, &ahead, assembler)?;
    let rows = (module.source_map.as_ref())
        .map(|map| lines::rows(&function, symbols, map, assembler))
        .unwrap_or_default();
    let encoded = match output {
        Output::Assembly => code::Encoded {
            bytes: text::print_function(&function, symbols, &rows, assembler),
            ..Default::default()
        },
        Output::Object | Output::Loadable => {
            code::encode_function(&function, symbols, &offsets, &ahead, assembler)
        }
    };
    let jump_table_offsets = offsets.jump_tables;
    Ok(Fragment {
        symbol: function.symbol,
        contents: encoded.bytes,
        size: offsets.end,
        align_log2: function
            .block_align_log2
            .values()
            .fold(0, |most, &log2| most.max(log2)),
        relocations: encoded.relocations,
        frame_changes: encoded.frame_changes,
        rows,
        jump_table_offsets,
        has_local_entry: assembler.has_local_entry(&function),
        data: function.data,
        launch: function.launch,
    })
}

pub(crate) fn write_module(
    mut module: Module,
    fragments: &[Fragment],
    target: &dyn Target,
    output: Output,
) -> Result<Vec<u8>> {
    let assembler = target.assembler();
    if module.source_map.is_some() && assembler.dwarf().is_none() {
        let message = format!("{} has no line tables; drop -g", target.identity().name);
        return Err(Error::new(SourceLoc::default(), message));
    }
    let launches = fragments
        .iter()
        .filter_map(|fragment| Some((fragment.symbol, fragment.launch.as_deref()?)));
    let description =
        assembler.describe_kernels(&mut module, &launches.collect::<Vec<_>>(), output)?;
    let plan = sections::Plan::new(&module, fragments, assembler.format())?;
    if output == Output::Assembly {
        let mut text = text::print_module(&plan, assembler);
        text.extend(description);
        return Ok(text);
    }
    let object = elf::write_object(&plan, assembler, &description);
    if output == Output::Loadable {
        assembler.link(&object, &module.symbols)
    } else {
        Ok(object)
    }
}
