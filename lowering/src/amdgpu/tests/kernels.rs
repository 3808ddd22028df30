//! The random functions again, inlined into kernels, where their first argument is uniform.

use std::sync::Arc;

use dialects::{Constant, Op, Type};

use super::{
    chip_for, load,
    program::{self, BUFFER_BYTES, Size, access, symbol},
};
use crate::{
    SourceLoc,
    cfg::Block,
    interpret::{Argument, Interpreter},
    ir::{
        Axis, Builder, CallSite, Callee, Function, GpuOp, Inlining, Kernel, KernelArgument,
        MemoryEffect, Module, Opcode, Parameter, Position, Signature, SymbolKind, space,
    },
};

/// More than one wave, the last of them not full.
const WORK_ITEMS: usize = 70;
/// A work-item's buffer, and then a word that goes from its second argument to its result.
const RECORD_BYTES: usize = BUFFER_BYTES + 4;

/// A kernel of the records' address and the first argument.
fn add_kernel(module: &mut Module, callee: usize) {
    let types = [Type::I64, Type::I32];
    let signature = Signature {
        parameters: types.map(Parameter::new).into(),
        ..Signature::default()
    };
    let name = module
        .symbols
        .push(symbol(format!("k{callee}"), SymbolKind::Function));
    let mut kernel = Function::new(name, Arc::new(signature));
    let argument = |offset, size: u32, space| KernelArgument {
        offset,
        size,
        align_log2: size.ilog2() as u8,
        space,
    };
    kernel.attributes.kernel = Some(Arc::new(Kernel {
        arguments: vec![argument(0, 8, Some(space::GLOBAL)), argument(8, 4, None)],
        parameter_offsets: vec![0, 8],
        small_buffers: Vec::from_iter((callee % 2 == 1).then_some(0)),
        // The largest workgroup leaves each wave the fewest registers.
        max_workgroup_size: 1024,
        ..Kernel::default()
    }));
    let callee = &mut module.functions[callee];
    callee.attributes.inlining = Inlining::Always;
    let site = CallSite {
        callee: Callee::Symbol(callee.symbol),
        signature: callee.signature.clone(),
        memory: MemoryEffect::Writes,
        marks: Default::default(),
    };
    let mut b = Builder::new(
        &mut kernel,
        Position::End(Block::ENTRY),
        SourceLoc::default(),
    );
    let [records, first] =
        [0, 1].map(|index| b.emit(Opcode::Parameter(index), types[index as usize], &[]));
    let id = b.emit(Opcode::Gpu(GpuOp::WorkItemId(Axis::X)), Type::I32, &[]);
    let index = b.emit(Op::ZExt, Type::I64, &[id]);
    let offset = b.binary_int(Op::Mul, index, RECORD_BYTES as i64);
    let buffer = b.binary(Op::PtrAdd, records, offset);
    let word = b.offset(buffer, BUFFER_BYTES as i64);
    let second = b.load(Type::I32, word, access(space::GLOBAL));
    let result = b.call(site, &[first, second, buffer])[0];
    b.store(word, result, access(space::GLOBAL));
    b.terminate(Opcode::Return, &[], &[]);
    module.functions.push(kernel);
}

fn check(functions: usize, size: Size) {
    for seed in testbed::seeds::range(4) {
        let (rng, chip) = (&mut fastrand::Rng::with_seed(seed + 1000), chip_for(seed));
        let plain = program::generate(rng, functions, size);
        let mut module = plain.clone();
        (0..functions).for_each(|callee| add_kernel(&mut module, callee));
        let mut gpu = load(&module, chip);
        for (index, function) in plain.functions.iter().enumerate() {
            let context = format!("seed {seed}, kernel {index} on {chip:?}");
            let before: Vec<u8> = (0..WORK_ITEMS * RECORD_BYTES).map(|_| rng.u8(..)).collect();
            let (records, first) = (gpu.allocate(&before), rng.u32(..));
            let arguments = [records.to_le_bytes().into(), first.to_le_bytes().into()];
            gpu.launch(
                &format!("k{index}"),
                [1; 3],
                [WORK_ITEMS as u32, 1, 1],
                &arguments,
            )
            .unwrap_or_else(|fault| panic!("{fault}, {context}"));
            let after = gpu.read(records, before.len()).unwrap();
            let word = |record: &[u8]| u32::from_le_bytes(*record.last_chunk().unwrap());
            for (before, after) in before.chunks(RECORD_BYTES).zip(after.chunks(RECORD_BYTES)) {
                let [first, second] = [first, word(before)]
                    .map(|number| Argument::Value(Constant::Splat(number.into())));
                let arguments = [
                    first,
                    second,
                    Argument::Buffer(before[..BUFFER_BYTES].into()),
                ];
                let wanted = Interpreter::new(&plain)
                    .call(function.symbol, &arguments)
                    .unwrap();
                assert_eq!(
                    wanted.results[0].defined(),
                    Some(Constant::Splat(word(after).into())),
                    "{context}"
                );
                let bytes = after[..BUFFER_BYTES]
                    .iter()
                    .map(|&byte| Some(u128::from(byte)));
                assert!(
                    wanted.buffers[0]
                        .iter()
                        .map(|byte| byte.defined())
                        .eq(bytes),
                    "{context}"
                );
            }
        }
    }
}

#[test]
fn uniform_and_divergent_control_flow_mix() {
    check(
        8,
        Size {
            blocks: 14,
            variables: 3,
        },
    );
}

#[test]
fn both_register_files_overflow() {
    check(
        1,
        Size {
            blocks: 6,
            variables: 110,
        },
    );
}
