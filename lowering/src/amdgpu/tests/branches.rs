//! Branches over every awkward distance.

use std::sync::Arc;

use dialects::{IntCondition, Op, Type};
use emulator::{Call, Gpu};

use super::{CHIPS, compile, program::symbol};
use crate::{
    SourceLoc,
    cfg::Block,
    ir::{Builder, Function, Module, Opcode, Parameter, Position, Signature, SymbolKind},
};

const FACTOR: u32 = 0x1234_5677;

/// A loop that runs as often as its argument says, through `steps` sums and products.
fn add_loop(module: &mut Module, steps: &[Op]) {
    let word = vec![Parameter::new(Type::I32)];
    let signature = Signature {
        parameters: word.clone(),
        results: word,
        named_parameters: None,
    };
    let name = symbol(format!("f{}", module.functions.len()), SymbolKind::Function);
    let mut function = Function::new(module.symbols.push(name), Arc::new(signature));
    let mut b = Builder::new(
        &mut function,
        Position::End(Block::ENTRY),
        SourceLoc::default(),
    );
    let (count, zero) = (
        b.emit(Opcode::Parameter(0), Type::I32, &[]),
        b.int(Type::I32, 0),
    );
    let [body, exit] = [(); 2].map(|()| b.add_block());
    let runs = b.compare(IntCondition::Ne, count, zero);
    b.branch(runs, body, exit);
    b.position = Position::End(body);
    let [left, state] = [(); 2].map(|()| b.emit(Opcode::Phi, Type::I32, &[count]));
    let mixed = steps.iter().fold(state, |value, &op| match op {
        Op::Mul => b.binary_int(op, value, FACTOR.into()),
        _ => b.binary(op, value, left),
    });
    let next = b.binary_int(Op::Add, left, -1);
    let again = b.compare(IntCondition::Ne, next, zero);
    b.branch(again, body, exit);
    b.push_operand(left, next);
    b.push_operand(state, mixed);
    b.position = Position::End(exit);
    let result = b.emit(Opcode::Phi, Type::I32, &[count, mixed]);
    b.terminate(Opcode::Return, &[result], &[]);
    module.functions.push(function);
}

fn check_loop(gpu: &mut Gpu, function: &str, steps: &[Op]) {
    for counts in [[0, 0], [0, 2]] {
        let arguments = &counts.map(|count| vec![count]);
        let call = Call {
            function,
            arguments,
            result_words: 1,
            flushes_f32: false,
        };
        let round = |state: u32, left: u32| {
            steps.iter().fold(state, |value, op| match op {
                Op::Mul => value.wrapping_mul(FACTOR),
                Op::Xor => value ^ left,
                _ => value.wrapping_add(left),
            })
        };
        let wanted = counts.map(|count| vec![(1..=count).rev().fold(count, round)]);
        assert_eq!(gpu.call(&call).unwrap(), wanted);
    }
}

#[test]
fn branches_reach_past_128_kib() {
    let steps = [Op::Mul, Op::Xor].repeat(11_500);
    let mut module = Module::default();
    add_loop(&mut module, &steps);
    for chip in [&CHIPS[0], &CHIPS[3]] {
        let object = compile(&module, chip);
        assert!(object.len() > 130 << 10);
        check_loop(&mut Gpu::load(&object).unwrap(), "f0", &steps);
    }
}

#[test]
fn no_branch_on_gfx1010_skips_63_words() {
    let steps = [Op::Add, Op::Xor].repeat(35);
    let mut module = Module::default();
    (50..70).for_each(|count| add_loop(&mut module, &steps[..count]));
    let skips_63 =
        |object: &[u8]| (object.chunks(4)).any(|word| word == 0xbf88_003f_u32.to_le_bytes());
    assert!(
        skips_63(&compile(&module, &CHIPS[1])),
        "gfx1030 has no such fault"
    );
    let object = compile(&module, &CHIPS[0]);
    assert!(!skips_63(&object));
    let mut gpu = Gpu::load(&object).unwrap();
    (0..20).for_each(|index| check_loop(&mut gpu, &format!("f{index}"), &steps[..50 + index]));
}
