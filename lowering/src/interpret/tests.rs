//! What the interpreter must notice. The run tests check its values against real machines.

use std::sync::Arc;

use dialects::{Constant, Flags, IntCondition, Op, Type};

use super::{Argument, Fault, Interpreter, compare};
use crate::{
    SourceLoc,
    cfg::Block,
    ir::{
        Access, Builder, CallSite, Callee, Function, MemoryEffect, Module, Opcode, Parameter,
        Position, Signature, SymbolId, Value,
    },
};

fn main_symbol() -> SymbolId {
    SymbolId::from_u32(0)
}

fn signature(parameter: Type, result: Type) -> Arc<Signature> {
    Arc::new(Signature {
        parameters: vec![Parameter::new(parameter)],
        results: vec![Parameter::new(result)],
        named_parameters: None,
    })
}

/// A module with one function, from `parameter` to `result`.
fn module(parameter: Type, result: Type, body: impl Fn(&mut Builder, Value) -> Value) -> Module {
    let mut function = Function::new(main_symbol(), signature(parameter, result));
    let entry = Position::End(Block::ENTRY);
    let mut builder = Builder::new(&mut function, entry, SourceLoc::default());
    let parameter = builder.emit(Opcode::Parameter(0), parameter, &[]);
    let result = body(&mut builder, parameter);
    builder.terminate(Opcode::Return, &[result], &[]);
    Module {
        functions: vec![function],
        ..Module::default()
    }
}

fn number(bits: u128) -> [Argument; 1] {
    [Argument::Value(Constant::Splat(bits))]
}

fn result(module: &Module, arguments: &[Argument]) -> Result<Option<Constant>, Fault> {
    let effects = Interpreter::new(module).call(main_symbol(), arguments)?;
    Ok(effects.results[0].defined())
}

#[test]
fn a_load_stays_in_bounds() {
    let load = module(Type::I64, Type::I32, |b, address| {
        b.load(Type::I32, address, Access::default())
    });
    let from = |bytes: &[u8]| result(&load, &[Argument::Buffer(bytes.to_vec())]);
    assert_eq!(from(&[1, 2, 3, 4]), Ok(Some(Constant::Splat(0x0403_0201))));
    assert!(matches!(from(&[1, 2, 3]), Err(Fault::Undefined(_))));
}

#[test]
fn poison_permits_anything_and_replaces_nothing() {
    let doubling = |flags| {
        module(Type::I8, Type::I8, move |b, x| {
            b.emit_flagged(Op::Add, Type::I8, &[x, x], flags)
        })
    };
    let (wrapping, promising) = (doubling(Flags::NONE), doubling(Flags::NSW));
    assert_eq!(
        compare(&promising, &wrapping, main_symbol(), &number(64)),
        Ok(true)
    );
    assert_eq!(
        compare(&wrapping, &promising, main_symbol(), &number(63)),
        Ok(true)
    );
    assert!(compare(&wrapping, &promising, main_symbol(), &number(64)).is_err());
}

#[test]
fn undefined_lanes_stay_apart_from_the_others() {
    let shifted = |amount| {
        module(Type::I32, Type::I32, move |b, x| {
            let blank = b.undefined(Type::I32.vector(2));
            let pair = b.insert_lane(blank, x, 0);
            let wide = b.emit(Op::Bitcast, Type::I64, &[pair]);
            let wide = b.binary_int(Op::LShr, wide, amount);
            b.emit(Op::Trunc, Type::I32, &[wide])
        })
    };
    assert_eq!(
        result(&shifted(0), &number(7)),
        Ok(Some(Constant::Splat(7)))
    );
    assert_eq!(result(&shifted(1), &number(7)), Ok(None));
}

#[test]
fn the_sign_of_zero_needs_nsz_and_that_of_nan_does_not() {
    let plus_zero = |flags| {
        module(Type::F32, Type::F32, move |b, x| {
            let zero = b.bits(Type::F32, 0);
            b.emit_flagged(Op::FAdd, Type::F32, &[x, zero], flags)
        })
    };
    let negation = module(Type::F32, Type::F32, |b, x| b.unary(Op::FNeg, x));
    let against = |flags, bits| compare(&plus_zero(flags), &negation, main_symbol(), &number(bits));
    assert!(against(Flags::NONE, 0).is_err());
    assert_eq!(against(Flags::NSZ, 0), Ok(true));
    assert_eq!(against(Flags::NONE, 0x7fc0_0001), Ok(true));
}

#[test]
fn a_runtime_function_matches_its_operation() {
    let operation = module(Type::F32, Type::F32, |b, x| b.unary(Op::Erf, x));
    let calling = |name: &'static str| {
        module(Type::F32, Type::F32, move |b, x| {
            let site = CallSite {
                callee: Callee::Runtime(name.into()),
                signature: signature(Type::F32, Type::F32),
                memory: MemoryEffect::None,
                marks: Default::default(),
            };
            b.call(site, &[x])[0]
        })
    };
    let against = |name| {
        compare(
            &operation,
            &calling(name),
            main_symbol(),
            &number(0x3f00_0000),
        )
    };
    assert_eq!(against("erff"), Ok(true));
    assert!(against("expf").is_err());
}

#[test]
fn a_loop_ends_or_meets_the_step_limit() {
    let count_by_two = module(Type::I64, Type::I64, |b, end| {
        let (body, exit) = (b.add_block(), b.add_block());
        b.jump(body);
        b.position = Position::End(body);
        let zero = b.int(Type::I64, 0);
        let counter = b.add_phi(body, Type::I64, &[zero]);
        let next = b.binary_int(Op::Add, counter, 2);
        let more = b.compare(IntCondition::Ne, next, end);
        b.branch(more, body, exit);
        b.push_operand(counter, next);
        b.position = Position::End(exit);
        counter
    });
    let mut interpreter = Interpreter::new(&count_by_two);
    interpreter.step_limit = 100;
    let effects = interpreter.call(main_symbol(), &number(10)).unwrap();
    assert_eq!(effects.results[0].defined(), Some(Constant::Splat(8)));
    let endless = interpreter.call(main_symbol(), &number(9));
    assert_eq!(endless.unwrap_err(), Fault::StepLimit);
}
