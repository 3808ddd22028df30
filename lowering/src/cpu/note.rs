//! The note that tells the loader which protections of branches all of an object's code has.

use object::elf;

use crate::{
    Target,
    ir::{Functions, Global, Linkage, Module, Protections, Symbol, SymbolKind},
    subtarget::BranchProperty,
};

pub fn add_property_note(module: &mut Module, target: &dyn Target) {
    let Some(property) = target
        .subtarget()
        .and_then(|cpu| cpu.architecture.branch_property)
    else {
        return;
    };
    let functions = module.functions.iter();
    let each = functions.map(|function| property.bits(function.attributes.protections));
    let shared = each.reduce(|a, b| a & b);
    let bits = shared.unwrap_or(property.bits(module.protections));
    if bits == 0 {
        return;
    }
    let header = [
        4,
        16,
        elf::NT_GNU_PROPERTY_TYPE_0,
        u32::from_le_bytes(*b"GNU\0"),
    ];
    let words = header.into_iter().chain([property.number, 4, bits, 0]);
    let symbol = module.symbols.push(Symbol {
        is_defined: true,
        is_constant: true,
        section: Some(".note.gnu.property".into()),
        align_log2: 3,
        ..Symbol::new("__gnu_property_note", SymbolKind::Data, Linkage::Local)
    });
    module.globals.push(Global {
        symbol,
        size: 32,
        bytes: words.flat_map(u32::to_le_bytes).collect(),
        addresses: Vec::new(),
    });
}

impl BranchProperty {
    fn bits(self, protections: Protections) -> u32 {
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        bit(protections.has_landing_pads, self.landing_pads)
            | bit(
                protections.signed_return != Functions::None,
                self.signed_returns,
            )
            | bit(protections.suits_shadow_stack, self.shadow_stack)
    }
}
