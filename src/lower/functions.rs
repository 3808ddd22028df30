//! What a `func.func` must say before it is converted: its linkage, and how it takes memrefs.

use melior::ir::{
    Attribute, OperationRef, Type, TypeLike, ValueLike, operation::OperationLike,
    r#type::FunctionType,
};

use super::{
    Options,
    build::{has_identity_layout, set_attribute, sizes},
};
use crate::{
    codegen::{Reported, report},
    ops::{borrow_context, string_attribute, structure},
    walk::properties::Properties,
};

pub fn prepare(
    module: OperationRef,
    operations: &[OperationRef],
    options: &Options,
) -> Result<(), Reported> {
    let context = borrow_context(module.context());
    for &operation in operations {
        match structure::name(operation) {
            "func.func" => {
                let is_internal = is_internal(operation);
                if is_internal && !operation.has_attribute("llvm.linkage") {
                    let internal = Attribute::parse(context, "#llvm.linkage<internal>");
                    set_attribute(
                        operation,
                        "llvm.linkage",
                        internal.expect("it is well formed"),
                    );
                }
                let ty = operation.type_property("function_type");
                match ty.filter(|_| options.bare_pointers).map(count_memrefs) {
                    None | Some((0, _)) => {}
                    Some((_, 0)) => {
                        set_attribute(operation, "llvm.bareptr", Attribute::unit(context))
                    }
                    // No other module calls it, so descriptors will do.
                    Some(_) if is_internal => {}
                    Some(_) => return Err(report(operation, MIXED)),
                }
            }
            "func.call_indirect"
                if options.bare_pointers && count_memrefs(operation.input(0).r#type()).0 > 0 =>
            {
                return Err(report(
                    operation,
                    "an indirect call cannot pass bare pointers",
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

const MIXED: &str = "with bare pointers, a function cannot mix static memrefs with ones that \
                     have a dynamic size or a layout";

/// Whether the function is defined here, for this module alone.
fn is_internal(function: OperationRef) -> bool {
    string_attribute(function, "sym_visibility") == Some("private")
        && structure::children(function).next().is_some()
        && !function.has_attribute("llvm.emit_c_interface")
}

/// How many of a function type's memrefs a pointer can stand for, and how many it cannot.
fn count_memrefs(function: Type) -> (usize, usize) {
    let Ok(function) = FunctionType::try_from(function) else {
        return (0, 0);
    };
    let inputs = (0..function.input_count()).filter_map(|index| function.input(index).ok());
    let results = (0..function.result_count()).filter_map(|index| function.result(index).ok());
    let memrefs = (inputs.chain(results)).filter(|ty| ty.is_mem_ref() || ty.is_unranked_mem_ref());
    let is_static = |&ty: &Type| {
        ty.is_mem_ref() && has_identity_layout(ty) && sizes(ty).iter().all(|&size| size >= 0)
    };
    let (bare, described): (Vec<_>, Vec<_>) = memrefs.partition(is_static);
    (bare.len(), described.len())
}
