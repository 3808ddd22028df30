//! What a module's functions take and give, for callers that check their arguments.

use melior::ir::{AttributeLike, Type, TypeLike, operation::OperationLike};
use mlir_sys::*;

use super::packed::is_exported;
use crate::{
    lower::types::{self, DYNAMIC, element, function_parts, is_memref},
    ops::{
        Parts,
        properties::{Contents, Operation, Properties, function_type},
        string_attribute, structure,
    },
};

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub is_public: bool,
    pub is_variadic: bool,
    /// A plain pointer stands for each array.
    pub is_bare: bool,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Slot {
    /// As MLIR prints it.
    pub ty: String,
    /// The type of an array's elements, or else `ty`.
    pub element: String,
    pub array: Option<Array>,
}

/// A tensor or a memref. `None` stands for a number that is known only at run time.
#[derive(Clone, Debug)]
pub struct Array {
    pub is_tensor: bool,
    /// Whether the function may write to it.
    pub is_written: bool,
    /// `None` if it has no rank.
    pub sizes: Option<Vec<Option<i64>>>,
    /// The strides and the offset, unless the elements lie in order without gaps.
    pub layout: Option<(Vec<Option<i64>>, Option<i64>)>,
}

/// Those of the functions that a module defines, before it is lowered.
pub fn signatures(module: Operation) -> Vec<Signature> {
    structure::children(module).filter_map(signature).collect()
}

fn signature(function: Operation) -> Option<Signature> {
    let ([parameters, results], is_public, is_variadic) = match structure::name(function) {
        "func.func" => (
            function_parts(function.type_property("function_type")?),
            string_attribute(function, "sym_visibility") != Some("private"),
            (function.attribute("func.varargs").ok()).and_then(Contents::number) == Some(1),
        ),
        "llvm.func" => {
            let ty = function_type(function, "function_type")?;
            let types = [ty.parameters, Vec::from_iter(ty.result)];
            (types, is_exported(function), ty.is_variadic)
        }
        _ => return None,
    };
    function.entry_of(0)?;
    let slots = |types: Vec<_>, list| {
        let each = types.into_iter().enumerate();
        Vec::from_iter(each.map(|(index, ty)| slot(ty, function, list, index)))
    };
    Some(Signature {
        name: string_attribute(function, "sym_name")?.into(),
        is_public,
        is_variadic,
        is_bare: function.has_attribute("llvm.bareptr"),
        parameters: slots(parameters, "arg_attrs"),
        results: slots(results, "res_attrs"),
    })
}

fn slot<'c>(ty: Type<'c>, function: Operation<'c>, list: &str, index: usize) -> Slot {
    let stated = |name| function.property(list)?.element(index)?.entry(name);
    let is_tensor = ty.is_ranked_tensor() || ty.is_unranked_tensor();
    let known = |number| (number != DYNAMIC).then_some(number);
    let array = (is_tensor || is_memref(ty)).then(|| {
        let sizes = types::sizes(ty);
        let buffer = match stated("bufferization.buffer_layout") {
            // SAFETY: all are alive, and there is a size for each dimension.
            Some(layout) if ty.is_ranked_tensor() => unsafe {
                Type::from_option_raw(mlirMemRefTypeGetChecked(
                    function.location().to_raw(),
                    element(ty).to_raw(),
                    sizes.len() as isize,
                    sizes.as_ptr(),
                    layout.to_raw(),
                    mlirAttributeGetNull(),
                ))
            },
            _ => ty.is_mem_ref().then_some(ty),
        };
        let strided = buffer.filter(|&buffer| !types::has_identity_layout(buffer));
        let layout = strided.and_then(|buffer| types::layout(buffer).ok());
        Array {
            is_tensor,
            is_written: !is_tensor
                || stated("bufferization.writable")
                    .and_then(Contents::number)
                    .unwrap_or(0)
                    != 0,
            sizes: (ty.is_ranked_tensor() || ty.is_mem_ref())
                .then(|| sizes.into_iter().map(known).collect()),
            layout: layout
                .map(|(strides, offset)| (strides.into_iter().map(known).collect(), known(offset))),
        }
    });
    Slot {
        ty: ty.to_string(),
        element: array.as_ref().map_or(ty, |_| element(ty)).to_string(),
        array,
    }
}
