//! Packed wrappers: each takes an array of the addresses of its function's arguments, and then
//! that of the result, as those of MLIR's `ExecutionEngine` do.

use crate::{
    lower::build::{Builder, set_attribute},
    ops::{Parts, argument, string_attribute, structure},
    walk::properties::{FunctionType, Operation, Properties, function_type},
};

/// Wraps `only`, or else each public function. Gives what the wrappers' names start with.
pub fn add_wrappers(module: Operation, only: Option<&str>) -> String {
    let symbols = structure::children(module);
    let symbols =
        Vec::from_iter(symbols.flat_map(|each| Some((each, string_attribute(each, "sym_name")?))));
    let mut prefix = String::from("packed.");
    while symbols.iter().any(|(_, name)| name.starts_with(&prefix)) {
        prefix.insert(0, '_');
    }
    for (function, name) in symbols {
        if structure::name(function) == "llvm.func"
            && function.entry_of(0).is_some()
            && only.map_or_else(|| is_exported(function), |only| only == name)
            && let Some(ty) = function_type(function, "function_type").filter(|ty| !ty.is_variadic)
        {
            wrap(function, &ty, &format!("{prefix}{name}"));
        }
    }
    prefix
}

/// Whether other modules can count on an `llvm.func`'s definition.
pub fn is_exported(function: Operation) -> bool {
    let linkage = function.property("linkage").map(|each| each.to_string());
    let hidden = ["private", "internal", "available_externally", "linkonce"];
    !linkage.is_some_and(|linkage| hidden.iter().any(|word| linkage.contains(word)))
}

fn wrap<'c>(function: Operation<'c>, ty: &FunctionType<'c>, name: &str) {
    let b = Builder::before(function);
    let pointer = b.pointer(0);
    let outside = FunctionType {
        parameters: vec![pointer],
        result: None,
        is_variadic: false,
    };
    let attributes = [
        ("linkage", b.linkage(false)),
        ("function_type", b.function_type(&outside)),
    ];
    let b = b.begin(b.symbol("llvm.func", name, &attributes), &[pointer]);
    let array = argument(b.block, 0).expect("it has one");
    let address = |index: usize| {
        let attributes = [
            ("rawConstantIndices", b.words(&[index as i32])),
            ("elem_type", b.of_type(pointer)),
        ];
        let slot = b.value("llvm.getelementptr", &[array], pointer, &attributes);
        b.value("llvm.load", &[slot], pointer, &[])
    };
    // A caller in C would not align a vector as LLVM does.
    let unaligned = [("alignment", b.number(64, 1))];
    let load = |(index, &ty)| b.value("llvm.load", &[address(index)], ty, &unaligned);
    let arguments = Vec::from_iter(ty.parameters.iter().enumerate().map(load));
    let call = b.call(Some(function), &arguments, ty.result);
    // A second copy of the body would double the time to compile it.
    set_attribute(call, "no_inline", b.unit());
    for name in ["arg_attrs", "res_attrs"] {
        if let Some(list) = function.property(name) {
            set_attribute(call, name, list);
        }
    }
    if let Some(result) = call.result_at(0) {
        b.create(
            "llvm.store",
            &[result, address(arguments.len())],
            &[],
            &unaligned,
        );
    }
    b.create("llvm.return", &[], &[], &[]);
}
