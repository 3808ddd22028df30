//! Signatures, with each aggregate split into its leaves.

use dialects::Signedness;
use lowering::ir::{MemoryEffect, Parameter, Part, Passing, Signature, Whole, space};
use melior::ir::{Attribute, Type as MlirType};

use smallvec::SmallVec;

use crate::{
    failure::Reading,
    langref::stated::check_parameter,
    layout::{
        align_log2,
        shapes::{Form, TypeShapes},
    },
    ops::properties::{Contents, FunctionType, Operation, Properties, llvm_number},
};

/// The signature for `ty`, which lists a call's unnamed arguments too. The attributes of `owners`,
/// a function or a call or both, say how each is passed.
pub fn signature<'c>(
    shapes: &mut TypeShapes,
    ty: &FunctionType,
    named: usize,
    owners: &[Operation<'c>],
) -> Reading<Signature> {
    owners
        .iter()
        .try_for_each(|&owner| check_convention(owner))?;
    let attributes = |property, index| -> SmallVec<[_; 2]> {
        let of = |owner: &Operation<'c>| owner.property(property)?.element(index);
        owners.iter().filter_map(of).collect()
    };
    let mut signature = Signature {
        parameters: Vec::with_capacity(ty.parameters.len()),
        named_parameters: ty.is_variadic.then_some(0),
        ..Signature::default()
    };
    for (index, &parameter) in ty.parameters.iter().enumerate() {
        let attributes = attributes("arg_attrs", index);
        split(shapes, parameter, &attributes, &mut signature.parameters)?;
        if ty.is_variadic && index < named {
            signature.named_parameters = Some(signature.parameters.len());
        }
    }
    if let Some(result) = ty.result {
        split(
            shapes,
            result,
            &attributes("res_attrs", 0),
            &mut signature.results,
        )?;
    }
    Ok(signature)
}

/// What a function, or a call, says that it does to memory.
pub fn memory_effect(owners: &[Operation]) -> MemoryEffect {
    let effects = owners
        .iter()
        .filter_map(|&owner| llvm_number(owner, "memory_effects"));
    match effects.fold(3, |all, effect| all & effect) {
        0 => MemoryEffect::None,
        1 => MemoryEffect::Reads,
        _ => MemoryEffect::Writes,
    }
}

/// `fastcc` and `coldcc` leave the choice to the back end, and it chooses C's.
fn check_convention(owner: Operation) -> Reading<()> {
    const C: u32 = 0;
    const FAST: u32 = 8;
    const COLD: u32 = 9;
    match (llvm_number(owner, "CConv"), owner.property("CConv")) {
        (Some(C | FAST | COLD), _) | (_, None) => Ok(()),
        (_, Some(name)) => Err(format!("the calling convention `{name}` is not supported")),
    }
}

fn split(
    shapes: &mut TypeShapes,
    ty: MlirType,
    dictionaries: &[Attribute],
    into: &mut Vec<Parameter>,
) -> Reading<()> {
    let shape = shapes.of(ty)?;
    dictionaries.iter().copied().try_for_each(check_parameter)?;
    let find = |name: &str| {
        dictionaries
            .iter()
            .find_map(|dictionary| dictionary.entry(name))
    };
    if shape.has_limbs {
        return Err(format!(
            "a call cannot pass `{ty}`: its integers may have at most 128 bits"
        ));
    } else if shape.is_aggregate() {
        let stated = align_log2(find("llvm.alignstack").and_then(Contents::number))?;
        let stack_align_log2 = stated.unwrap_or(shape.align_log2);
        let leaves = shape.leaves()?;
        let is_homogeneous = matches!(shape.form, Form::Array(..))
            && leaves.iter().all(|leaf| leaf.0 == leaves[0].0);
        into.extend((0..).zip(&leaves).map(|(index, &(ty, offset))| Parameter {
            part: is_homogeneous.then_some(Part {
                whole: Whole::Array,
                index,
                count: leaves.len() as u32,
            }),
            offset: Some(offset),
            stack_align_log2: is_homogeneous.then_some(stack_align_log2),
            ..Parameter::new(ty)
        }));
        return Ok(());
    }
    let passing = if let Some(pointee) = find("llvm.byval").and_then(Contents::as_type) {
        if !matches!(shape.space, space::FLAT | space::PRIVATE) {
            return Err("a `byval` pointer must be in the stack's address space".into());
        }
        let pointee = shapes.of(pointee)?;
        let align = align_log2(find("llvm.align").and_then(Contents::number))?;
        Passing::Copy {
            size: (pointee.size.try_into()).map_err(|_| "a `byval` parameter is too large")?,
            align_log2: align.unwrap_or(pointee.align_log2),
        }
    } else if find("llvm.sret").is_some() {
        Passing::ResultAddress
    } else {
        Passing::Value
    };
    into.push(Parameter {
        passing,
        extension: (find("llvm.signext").map(|_| Signedness::Signed))
            .or(find("llvm.zeroext").map(|_| Signedness::Unsigned)),
        no_alias: find("llvm.noalias").is_some(),
        ..Parameter::new(shape.leaf()?)
    });
    Ok(())
}
