//! What makes an object an AMDHSA code object: a descriptor for each kernel, the metadata note,
//! and linking.

mod descriptor;
mod link;
mod metadata;
mod needs;

use std::fmt::Write;

pub use link::link;

use super::chip::Chip;
use crate::{
    Error, Output, Result,
    emit::quoted_name,
    ir::{
        AddressForm, AddressInData, Global, Linkage, Module, Symbol, SymbolId, SymbolKind,
        Visibility, space,
    },
    mir::Launch,
};
use descriptor::Descriptor;
use needs::Needs;

/// Describes the kernels. For assembly it returns directives; otherwise it adds the descriptors
/// to `module`, and returns the note.
pub fn describe(
    chip: Chip,
    module: &mut Module,
    launches: &[(SymbolId, &Launch)],
    output: Output,
) -> Result<Vec<u8>> {
    let kernels = Needs::of_kernels(chip, &module.symbols, launches)?;
    for kernel in &kernels {
        // The runtime must find it, and its descriptor must reach it without a relocation.
        let symbol = &mut module.symbols[kernel.symbol];
        (symbol.linkage, symbol.visibility) = (Linkage::External, Visibility::Protected);
    }
    let names: rustc_hash::FxHashSet<&str> = module
        .symbols
        .values()
        .map(|symbol| symbol.name.as_str())
        .collect();
    if let Some(kernel) = kernels
        .iter()
        .find(|kernel| names.contains(kernel.descriptor_name().as_str()))
    {
        let message = format!(
            "`{}` is taken, but this kernel's descriptor needs that name",
            kernel.descriptor_name()
        );
        return Err(Error::new(module.symbols[kernel.symbol].loc, message));
    }
    let metadata = metadata::describe(chip, &kernels);
    if output != Output::Assembly {
        kernels
            .iter()
            .for_each(|kernel| add_descriptor(module, kernel, &Descriptor::new(chip, kernel)));
        return Ok(metadata::note(&metadata));
    }
    let mut text = String::new();
    for kernel in &kernels {
        let (name, descriptor) = (quoted_name(&kernel.name), Descriptor::new(chip, kernel));
        let _ = write!(
            text,
            "\n\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {name}\n{descriptor}\t.end_amdhsa_kernel\n"
        );
    }
    let _ = write!(
        text,
        "\n\t.amdgpu_metadata\n---\n{}\n...\n.end_amdgpu_metadata\n",
        metadata::yaml(&metadata)
    );
    Ok(text.into_bytes())
}

fn add_descriptor(module: &mut Module, kernel: &Needs, descriptor: &Descriptor) {
    /// Where the descriptor holds the distance from its own start to the kernel.
    const ENTRY_OFFSET: u64 = 16;
    let symbol = module.symbols.push(Symbol {
        name: kernel.descriptor_name(),
        kind: SymbolKind::Data,
        is_constant: true,
        section: None,
        align_log2: 6,
        space: space::CONSTANT,
        ..module.symbols[kernel.symbol].clone()
    });
    let entry = AddressInData {
        offset: ENTRY_OFFSET,
        symbol: kernel.symbol,
        addend: ENTRY_OFFSET as i64,
        form: AddressForm::Relative64,
    };
    module.globals.push(Global {
        symbol,
        size: 64,
        bytes: descriptor.bytes().into(),
        addresses: vec![entry],
    });
}
