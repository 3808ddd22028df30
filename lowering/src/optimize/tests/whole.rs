//! The random programs, as the tests that run machine code want them.

use std::sync::Arc;

use dialects::Type;

use super::{
    arguments,
    program::{self, Style, main_symbol},
    wanted,
};
use crate::{
    SourceLoc,
    cfg::Block,
    interpret::Argument,
    ir::{
        Access, Builder, CallSite, Callee, Function, Linkage, MemoryEffect, Opcode, Parameter,
        Position, Signature, SymbolKind, Value,
    },
    tests::{Case, symbol},
};

/// The room for each result.
const STRIDE: usize = 16;

/// A program, and a function that stores its results in one more buffer.
pub fn case(seed: u64) -> Option<Case> {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let style = [Style::Expressions, Style::Branches, Style::Loops][seed as usize % 3];
    let mut module = program::generate(rng, style);
    let mut arguments = arguments(rng);
    let results = wanted(&module, &arguments, 20_000)?.results.len();
    arguments.push(Argument::Buffer(vec![0; STRIDE * results]));

    // Weak, so that it is not inlined.
    let name = format!("main{seed}");
    module.symbols[main_symbol()] = symbol(&name, SymbolKind::Function, Linkage::Weak);
    let entry = symbol("entry", SymbolKind::Function, Linkage::External);
    let entry = module.symbols.push(entry);
    let signature = Signature {
        parameters: vec![Parameter::new(Type::I64); arguments.len()],
        ..Signature::default()
    };
    let mut function = Function::new(entry, Arc::new(signature));
    let mut b = Builder::new(&mut function, Position::End(Block::ENTRY), SourceLoc(1));
    let mut parameters: Vec<Value> = (0..arguments.len() as u32)
        .map(|index| b.emit(Opcode::Parameter(index), Type::I64, &[]))
        .collect();
    let buffer = parameters.pop()?;
    let site = CallSite {
        callee: Callee::Symbol(main_symbol()),
        signature: module.functions[0].signature.clone(),
        memory: MemoryEffect::Writes,
        marks: Default::default(),
    };
    for (index, result) in b.call(site, &parameters).into_iter().enumerate() {
        let address = b.offset(buffer, (STRIDE * index) as i64);
        b.store(address, result, Access::default());
    }
    b.terminate(Opcode::Return, &[], &[]);
    module.functions.push(function);
    Some(Case {
        module,
        entry,
        arguments,
    })
}
