//! Tensors at a function's boundary: arguments are borrowed memrefs, and results are new ones.
//!
//! A caller needs to know only which arguments may be written, so each body is bufferized alone.

use melior::ir::{
    Attribute, AttributeLike, Type, TypeLike, ValueLike,
    attribute::{ArrayAttribute, BoolAttribute, TypeAttribute},
    r#type::FunctionType,
};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::{
    edit::{self, Builder},
    release,
};
use crate::{
    failure::{Reported, report},
    native,
    ops::{
        properties::{Contents, Operand, Operation, Properties},
        structure::{descendants, name},
    },
};

/// The signatures of the functions that had tensors, by name.
pub struct Signatures<'c>(FxHashMap<&'c [u8], Signature<'c>>);

struct Signature<'c> {
    parameters: Vec<Parameter<'c>>,
    /// Which results were tensors.
    tensor_results: Vec<bool>,
}

struct Parameter<'c> {
    ty: Type<'c>,
    is_writable: bool,
}

fn is_tensor(ty: Type) -> bool {
    ty.is_tensor()
}

fn split<'c>(ty: Option<Type<'c>>) -> [Vec<Type<'c>>; 2] {
    let Some(ty) = ty.and_then(|ty| FunctionType::try_from(ty).ok()) else {
        return Default::default();
    };
    [
        (0..ty.input_count()).flat_map(|at| ty.input(at)).collect(),
        (0..ty.result_count())
            .flat_map(|at| ty.result(at))
            .collect(),
    ]
}

/// The types of a function's parameters and results.
pub fn types<'c>(function: Operation<'c>) -> impl Iterator<Item = Type<'c>> {
    let both = split(function.type_property("function_type"));
    both.into_iter().flatten()
}

pub fn has_tensors(function: Operation) -> bool {
    types(function).any(is_tensor)
}

impl<'c> Signatures<'c> {
    /// Changes the functions' types. Their bodies still need [`Self::adapt_body`].
    pub fn convert(functions: &[Operation<'c>]) -> Result<Self, Reported> {
        let mut all = FxHashMap::default();
        for &function in functions.iter().filter(|&&each| has_tensors(each)) {
            let name = function.text("sym_name").expect("it is a symbol");
            all.insert(name, convert(function)?);
        }
        Ok(Self(all))
    }

    fn of(&self, operation: Operation<'c>, attribute: &str) -> Option<&Signature<'c>> {
        self.0.get(operation.text(attribute)?)
    }

    pub fn tensor_results(&self, function: Operation<'c>) -> &[bool] {
        let signature = self.of(function, "sym_name");
        signature.map_or(&[], |signature| &signature.tensor_results)
    }

    /// Converts between tensors and memrefs at the entry, the calls and the returns.
    pub fn adapt_body(&self, function: Operation<'c>) -> Result<(), Reported> {
        if let Some((signature, entry)) = self.of(function, "sym_name").zip(edit::body(function)) {
            let builder = Builder::at_start(entry);
            for (argument, parameter) in edit::arguments(entry).iter().zip(&signature.parameters) {
                if is_tensor(argument.r#type()) {
                    receive(builder, *argument, parameter.ty, parameter.is_writable);
                }
            }
        }
        for operation in descendants(function) {
            match name(operation) {
                "func.call" => {
                    if let Some(signature) = self.of(operation, "callee") {
                        adapt_call(operation, signature);
                    }
                }
                "func.return" | "gpu.return" => {
                    for (index, value) in edit::operands(operation).into_iter().enumerate() {
                        if is_tensor(value.r#type()) {
                            let ty = edit::buffer_type(value.r#type(), None);
                            pass(operation, index, ty, false);
                        }
                    }
                }
                "func.call_indirect"
                    if split(Some(operation.input(0).r#type()))
                        .concat()
                        .into_iter()
                        .any(is_tensor) =>
                {
                    return Err(report(operation, "an indirect call cannot pass tensors"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn convert<'c>(function: Operation<'c>) -> Result<Signature<'c>, Reported> {
    let context = edit::context(function);
    let [inputs, results] = split(function.type_property("function_type"));
    if results.iter().any(TypeLike::is_unranked_tensor) {
        return Err(report(function, "a tensor that is returned needs a rank"));
    }
    let attributes = function.property("arg_attrs");
    let parameter = |(index, ty): (usize, Type<'c>)| {
        let attribute = |name| attributes?.element(index)?.entry(name);
        let access = attribute("bufferization.access").and_then(Contents::text);
        let layout = attribute("bufferization.buffer_layout");
        Parameter {
            ty: if is_tensor(ty) {
                edit::buffer_type(ty, layout)
            } else {
                ty
            },
            // Upstream allows `writable` only on a function with a body.
            is_writable: match edit::body(function) {
                Some(_) => {
                    attribute("bufferization.writable")
                        == Some(BoolAttribute::new(context, true).into())
                }
                None => access.is_some_and(|access| access.ends_with(b"write")),
            },
        }
    };
    let parameters = Vec::from_iter(inputs.into_iter().enumerate().map(parameter));
    let as_buffer = |&ty: &Type<'c>| {
        if is_tensor(ty) {
            edit::buffer_type(ty, None)
        } else {
            ty
        }
    };
    let ty = FunctionType::new(
        context,
        &Vec::from_iter(parameters.iter().map(|parameter| parameter.ty)),
        &Vec::from_iter(results.iter().map(as_buffer)),
    );
    edit::set_attribute(
        function,
        "function_type",
        TypeAttribute::new(ty.into()).into(),
    );
    if let Some(attributes) = attributes {
        let kept = Vec::from_iter(attributes.elements().map(without_bufferization));
        edit::set_attribute(
            function,
            "arg_attrs",
            ArrayAttribute::new(context, &kept).into(),
        );
    }
    Ok(Signature {
        parameters,
        tensor_results: results.into_iter().map(is_tensor).collect(),
    })
}

fn without_bufferization(dictionary: Attribute<'_>) -> Attribute<'_> {
    let raw = dictionary.to_raw();
    // SAFETY: each argument's attributes are a dictionary, and the context owns the names.
    unsafe {
        let entries = (0..mlirDictionaryAttrGetNumElements(raw))
            .map(|index| mlirDictionaryAttrGetElement(raw, index))
            .filter(|entry| {
                !native::bytes(mlirIdentifierStr(entry.name)).starts_with(b"bufferization.")
            });
        let (entries, context) = (Vec::from_iter(entries), mlirAttributeGetContext(raw));
        Attribute::from_raw(mlirDictionaryAttrGet(
            context,
            entries.len() as isize,
            entries.as_ptr(),
        ))
    }
}

fn adapt_call<'c>(call: Operation<'c>, callee: &Signature<'c>) {
    // With the writes first, the analysis copies a tensor that the same call also reads.
    for is_writable in [true, false] {
        for (index, parameter) in callee.parameters.iter().enumerate() {
            if parameter.is_writable == is_writable && is_tensor(call.input(index).r#type()) {
                pass(call, index, parameter.ty, is_writable);
            }
        }
    }
    let mut new_buffers = Vec::new();
    for (index, result) in (0..).zip(edit::results(call)) {
        if is_tensor(result.r#type()) {
            let ty = edit::buffer_type(result.r#type(), None);
            receive(Builder::after(call), result, ty, true);
            new_buffers.push(index);
        }
    }
    release::mark(call, &new_buffers);
}

/// Makes `value` a memref, and gives its users a tensor.
fn receive<'c>(builder: Builder<'c>, value: Operand<'c>, ty: Type<'c>, is_writable: bool) {
    let tensor = builder.to_tensor(value, value.r#type(), is_writable);
    edit::replace_uses(value, tensor.output());
    edit::set_operand(tensor, 0, value);
    edit::set_type(value, ty);
}

/// Replaces an operand with its buffer.
fn pass<'c>(user: Operation<'c>, index: usize, ty: Type<'c>, is_written: bool) {
    let buffer = Builder::before(user).to_buffer(user.input(index), ty, is_written);
    edit::set_operand(user, index, buffer);
}
