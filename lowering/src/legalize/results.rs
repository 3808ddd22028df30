//! Results that do not fit in registers. The caller passes the address of a struct for them.

use std::sync::Arc;

use dialects::Type;
use smallvec::SmallVec;

use super::machine::Machine;
use crate::{
    cfg::Block,
    ir::{
        Access, Builder, CallSite, Function, MemoryEffect, Opcode, Parameter, Passing, Signature,
        StackSlot, Value,
    },
};

/// Returns whether anything changed.
pub fn move_to_memory(function: &mut Function, machine: Machine) -> bool {
    let overflows = |signature: &Signature| match &signature.results[..] {
        [] => false,
        [only] if !only.ty.is_vector() => false,
        all => !(machine.rules).returns_in_registers(&machine.legal_parameters(all)),
    };
    let in_calls = (function.calls.values()).any(|site| overflows(&site.signature));
    for call in function.values().filter(|_| in_calls) {
        if let Opcode::Call(id) = function.opcode(call)
            && overflows(&function.calls[id].signature)
        {
            let site = function.calls[id].clone();
            load_results(function, call, site, machine);
        }
    }
    let in_returns = overflows(&function.signature);
    if in_returns {
        store_results(function);
    }
    in_calls || in_returns
}

fn with_result_address(signature: &Signature) -> Arc<Signature> {
    let address = Parameter {
        passing: Passing::ResultAddress,
        ..Parameter::new(Type::I64)
    };
    Arc::new(Signature {
        parameters: [&[address], &signature.parameters[..]].concat(),
        results: Vec::new(),
        named_parameters: signature.named_parameters.map(|count| count + 1),
    })
}

/// The offset of each result, and the end of the last.
fn lay_out(results: &[Parameter]) -> (Vec<i64>, u64) {
    let mut end = 0_u64;
    let place = |result: &Parameter| {
        let bytes = u64::from(result.ty.bytes());
        let offset = (result.offset).unwrap_or(end.next_multiple_of(bytes.next_power_of_two()));
        end = offset + bytes;
        offset as i64
    };
    (results.iter().map(place).collect(), end)
}

fn load_results(function: &mut Function, call: Value, site: CallSite, machine: Machine) {
    let (offsets, size) = lay_out(&site.signature.results);
    // LLVM may write a short vector whole, and a register's worth with an aligned store.
    let widest = site
        .signature
        .results
        .iter()
        .map(|result| result.ty.bytes());
    let align = widest
        .fold(16, u32::max)
        .next_power_of_two()
        .min(machine.max_lanes(8).max(16));
    let slot = function.slots.push(StackSlot {
        size: size.next_multiple_of(align.into()),
        align_log2: align.ilog2() as u8,
    });
    let base = function.floating(Opcode::Slot(slot), Type::I64);
    let results: SmallVec<[_; 8]> = function.call_results(call).collect();
    let mut builder = function.builder_after(call);
    for (index, result) in results {
        let address = builder.offset(base, offsets[index]);
        let loaded = builder.load(builder.ty(result), address, Access::default());
        builder.replace_uses(result, loaded);
        builder.remove(result);
    }
    let id = function.calls.push(CallSite {
        signature: with_result_address(&site.signature),
        memory: MemoryEffect::Writes,
        ..site
    });
    let operands = [&[base], function.operands(call)].concat();
    function.set_opcode(call, Opcode::Call(id));
    function.set_operands(call, &operands);
}

fn store_results(function: &mut Function) {
    let (offsets, _) = lay_out(&function.signature.results);
    function.signature = with_result_address(&function.signature);
    for (index, parameter) in function.parameter_values().collect::<Vec<_>>() {
        function.set_opcode(parameter, Opcode::Parameter(index as u32 + 1));
    }
    let first = function.first(Block::ENTRY).expect("it has an end");
    let base = Builder::before(function, first).emit(Opcode::Parameter(0), Type::I64, &[]);
    for block in function.blocks().collect::<Vec<_>>() {
        let exit = function.terminator(block);
        if function.opcode(exit) == Opcode::Return {
            let mut builder = Builder::before(function, exit);
            for (index, &offset) in offsets.iter().enumerate() {
                let address = builder.offset(base, offset);
                builder.store(address, builder.operand(exit, index), Access::default());
            }
            function.set_operands(exit, &[]);
        }
    }
}
