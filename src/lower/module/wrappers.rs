//! The C interface of a function: `_mlir_ciface_NAME` takes the address of each descriptor, and
//! first that of the result if it is a struct.
//!
//! It calls a function that is defined here, and is called by one that is only declared.

use melior::ir::{Type, ValueLike};

use super::{
    NEEDS_LOWERING,
    functions::{attribute_lists, copy_attributes},
    globals::Names,
};
use crate::{
    failure::Reading,
    lower::{
        build::{Builder, remove_attribute, set_attribute},
        calls::CAST,
        function::results,
        types::{converted, is_memref, parameters},
    },
    ops::{
        Parts, arguments,
        properties::{Contents, FunctionType, Makeup, Operation, Properties, makeup},
        string_attribute,
    },
};

/// `function` has taken the place of `old`, whose parameters were `inputs`.
pub fn add<'c>(
    old: Operation<'c>,
    function: Operation<'c>,
    inputs: &[Type<'c>],
    ty: &FunctionType<'c>,
    names: &Names,
) -> Reading<()> {
    let name = format!(
        "_mlir_ciface_{}",
        string_attribute(old, "sym_name").unwrap_or_default()
    );
    if ty.is_variadic {
        return Err("a variadic function cannot have a C interface".into());
    } else if names.is_taken(&name) {
        return Err(format!(
            "the C interface needs the name `{name}`, which is taken"
        ));
    }
    let b = Builder::before(old);
    let stored = ty
        .result
        .filter(|&result| matches!(makeup(result), Makeup::Struct { .. }));
    let mut outside = FunctionType {
        parameters: Vec::from_iter(stored.map(|_| b.pointer(0))),
        result: ty.result.filter(|_| stored.is_none()),
        is_variadic: false,
    };
    let mut dictionaries = vec![None; outside.parameters.len()];
    for (index, &input) in inputs.iter().enumerate() {
        outside.parameters.push(if is_memref(input) {
            b.pointer(0)
        } else {
            converted(input)?
        });
        let stated = old.property("arg_attrs").and_then(|all| all.element(index));
        dictionaries.push(stated.filter(|_| !is_memref(input)));
    }
    let wrapper = b.symbol("llvm.func", "", &[]);
    copy_attributes(old, wrapper);
    // Whatever the function does, this one reads descriptors.
    remove_attribute(wrapper, "memory_effects");
    for (name, value) in [
        ("sym_name", b.text(name.as_bytes())),
        ("linkage", b.linkage(false)),
        ("function_type", b.function_type(&outside)),
        ("arg_attrs", attribute_lists(b, &dictionaries)),
    ] {
        set_attribute(wrapper, name, value);
    }
    if let Some(list) = function.property("res_attrs").filter(|_| stored.is_none()) {
        set_attribute(wrapper, "res_attrs", list);
    }
    if function.entry_of(0).is_some() {
        set_attribute(wrapper, NEEDS_LOWERING, b.unit());
        return call_inward(
            b.begin(wrapper, &outside.parameters),
            function,
            inputs,
            ty,
            stored,
        );
    }
    set_attribute(function, "linkage", b.linkage(true));
    set_attribute(function, NEEDS_LOWERING, b.unit());
    call_outward(
        b.begin(function, &ty.parameters),
        wrapper,
        inputs,
        &outside,
        stored,
    )
}

fn call_inward<'c>(
    b: Builder<'c>,
    function: Operation<'c>,
    inputs: &[Type<'c>],
    ty: &FunctionType<'c>,
    stored: Option<Type<'c>>,
) -> Reading<()> {
    let (mut received, mut passed) = (arguments(b.block), Vec::new());
    let destination = stored.and_then(|_| received.next());
    for (&input, argument) in inputs.iter().zip(received) {
        if is_memref(input) {
            let descriptor = b.value("llvm.load", &[argument], converted(input)?, &[]);
            passed.extend(results(b.create(
                CAST,
                &[descriptor],
                &parameters(input, false)?,
                &[],
            )));
        } else {
            passed.push(argument);
        }
    }
    let mut result = b.call(Some(function), &passed, ty.result).result_at(0);
    if let Some(destination) = destination {
        b.create(
            "llvm.store",
            &[result.take().expect("it is what is stored"), destination],
            &[],
            &[],
        );
    }
    b.create("llvm.return", result.as_slice(), &[], &[]);
    Ok(())
}

fn call_outward<'c>(
    b: Builder<'c>,
    wrapper: Operation<'c>,
    inputs: &[Type<'c>],
    ty: &FunctionType<'c>,
    stored: Option<Type<'c>>,
) -> Reading<()> {
    let mut received = arguments(b.block);
    let mut passed = Vec::from_iter(stored.map(|result| b.allocate(result, 0, None)));
    for &input in inputs {
        let fields: Vec<_> = received
            .by_ref()
            .take(parameters(input, false)?.len())
            .collect();
        if is_memref(input) {
            let descriptor = b.value(CAST, &fields, converted(input)?, &[]);
            let address = b.allocate(descriptor.r#type(), 0, None);
            b.create("llvm.store", &[descriptor, address], &[], &[]);
            passed.push(address);
        } else {
            passed.extend(fields);
        }
    }
    let returned = b.call(Some(wrapper), &passed, ty.result).result_at(0);
    let result = returned.or_else(|| Some(b.value("llvm.load", &[*passed.first()?], stored?, &[])));
    b.create("llvm.return", result.as_slice(), &[], &[]);
    Ok(())
}
