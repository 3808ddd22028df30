//! `func.func` and `gpu.func` become `llvm.func`. Casts at the start of the body turn the new
//! parameters into the values that it expects.

use melior::ir::{
    Attribute, AttributeLike, BlockLike, Type, TypeLike, ValueLike,
    attribute::{ArrayAttribute, StringAttribute},
    operation::OperationLike,
};
use mlir_sys::*;

use super::{
    BARE_POINTERS, NEEDS_LOWERING, SMALL_BUFFER,
    buffers::{are_distinct, is_small_buffer, is_static, stays_aligned},
    globals::{Names, storage},
    wrappers,
};
use crate::{
    failure::Reading,
    lower::{
        Options,
        attributes::integers,
        build::{Builder, has_place_for, set_attribute},
        calls::CAST,
        types::{DYNAMIC, function_parts, is_memref, parameters, signature, sizes},
    },
    native::{rustOptAttributeDictionary, string_ref},
    ops::{
        self, Parts, arguments,
        properties::{Contents, MlirBlockRef, Operand, Operation, Properties},
        string_attribute,
    },
};

const C_INTERFACE: &str = "llvm.emit_c_interface";
const NO_ALIAS: &str = "llvm.noalias";
const MIXED: &str = "with bare pointers, a function cannot mix static memrefs with ones that \
                     have a dynamic size or a layout";

/// Builds the `llvm.func` that takes the place of `old`, and gives it the body.
pub fn convert<'c>(old: Operation<'c>, options: &Options, names: &mut Names<'c>) -> Reading<()> {
    let (b, source_type) = (
        Builder::before(old),
        old.type_property("function_type").expect("it has a type"),
    );
    let is_internal = string_attribute(old, "sym_visibility") == Some("private")
        && old.entry_of(0).is_some()
        && !old.has_attribute(C_INTERFACE)
        && !old.has_attribute("gpu.kernel");
    let is_bare = old.has_attribute(BARE_POINTERS)
        || options.bare_pointers && may_be_bare(source_type, is_internal)?;
    let mut ty = signature(source_type, is_bare)?;
    ty.is_variadic = old
        .attribute("func.varargs")
        .ok()
        .and_then(Contents::number)
        == Some(1);

    let new = b.symbol("llvm.func", "", &[("linkage", b.linkage(is_internal))]);
    copy_attributes(old, new);
    set_attribute(new, "function_type", b.function_type(&ty));
    if is_bare {
        set_attribute(new, BARE_POINTERS, b.unit());
    }
    if options.wave_size.is_some() && old.has_attribute("gpu.kernel") {
        mark_kernel(b, new);
    }
    let [inputs, results] = function_parts(source_type);
    let (mut dictionaries, are_distinct) = (Vec::new(), are_distinct(old));
    for (index, &input) in inputs.iter().enumerate() {
        dictionaries.extend(parameter_attributes(
            old,
            index,
            input,
            is_bare,
            are_distinct,
        )?);
    }
    if dictionaries.iter().any(Option::is_some) {
        set_attribute(new, "arg_attrs", attribute_lists(b, &dictionaries));
    }
    if let (Some(list), &[result]) = (old.property("res_attrs"), &results[..])
        && (is_bare || !is_memref(result))
    {
        set_attribute(new, "res_attrs", list);
    }
    if let Some(entry) = old.entry_of(0) {
        take_body(old, new, entry, &inputs, &ty.parameters, is_bare, names)?;
    }
    match old.has_attribute(C_INTERFACE) && !is_bare {
        true => wrappers::add(old, new, &inputs, &ty, names),
        false => Ok(()),
    }
}

/// Whether `--bare-pointers` applies. No other module calls an internal function, so there
/// descriptors will do for a mixture.
fn may_be_bare(function: Type, is_internal: bool) -> Reading<bool> {
    let memrefs = function_parts(function)
        .concat()
        .into_iter()
        .filter(|&ty| is_memref(ty));
    let (bare, described): (Vec<_>, Vec<_>) = memrefs.partition(|&ty| is_static(ty));
    match (bare.len(), described.len()) {
        (1.., 1..) if !is_internal => Err(MIXED.into()),
        (bare, described) => Ok(bare > 0 && described == 0),
    }
}

/// Copies all but those about types. `llvm.NAME` stands for `llvm.func`'s own `NAME`.
pub fn copy_attributes<'c>(old: Operation<'c>, new: Operation<'c>) {
    // SAFETY: the operation is alive, and its context owns the dictionary.
    let all = unsafe { Attribute::from_raw(rustOptAttributeDictionary(old.to_raw())) };
    for (name, value) in all.keys().filter_map(|name| Some((name, all.entry(name)?))) {
        match name {
            "function_type" | "arg_attrs" | "res_attrs" | "func.varargs" | "sym_visibility" => {}
            "workgroup_attributions" | "workgroup_attrib_attrs" | "private_attrib_attrs" => {}
            "known_block_size" | "known_grid_size" | "known_cluster_size" => {
                set_attribute(new, &format!("gpu.{name}"), value);
            }
            "llvm.readnone" => {
                let kinds = [
                    "other",
                    "argMem",
                    "inaccessibleMem",
                    "errnoMem",
                    "targetMem0",
                    "targetMem1",
                ];
                let none = kinds.map(|kind| format!("{kind} = none")).join(", ");
                set_attribute(
                    new,
                    "memory_effects",
                    Builder::before(old).parse(&format!("#llvm.memory_effects<{none}>")),
                );
            }
            name => {
                let own = name
                    .strip_prefix("llvm.")
                    .filter(|own| has_place_for(new, own));
                set_attribute(new, own.unwrap_or(name), value);
            }
        }
    }
}

/// Says in `rocdl`'s terms what a kernel says in `gpu`'s.
fn mark_kernel<'c>(b: Builder<'c>, function: Operation<'c>) {
    set_attribute(function, "rocdl.kernel", b.unit());
    if let Ok(sizes) = function.attribute("gpu.known_block_size") {
        set_attribute(function, "rocdl.reqd_work_group_size", sizes);
        let total = integers(sizes).into_iter().fold(1, i64::saturating_mul);
        let range = StringAttribute::new(b.context, &format!("{total},{total}"));
        set_attribute(function, "rocdl.flat_work_group_size", range.into());
    }
}

/// The attributes of each parameter that stands for one input.
fn parameter_attributes<'c>(
    function: Operation<'c>,
    index: usize,
    ty: Type<'c>,
    is_bare: bool,
    are_distinct: bool,
) -> Reading<Vec<Option<Attribute<'c>>>> {
    let b = Builder::before(function);
    let stated = (function.property("arg_attrs")).and_then(|all| all.element(index));
    let argument = (function.entry_of(0)).and_then(|entry| ops::argument(entry, index));
    let mut all = vec![None; parameters(ty, is_bare)?.len()];
    if let [only] = &mut all[..] {
        *only = stated;
        if function.has_attribute("gpu.kernel") && argument.is_some_and(is_small_buffer) {
            *only = Some(with_unit(b, *only, SMALL_BUFFER));
        }
    }
    let is_alone = are_distinct || stated.is_some_and(|stated| stated.entry(NO_ALIAS).is_some());
    if is_alone && ty.is_mem_ref() && argument.is_some_and(stays_aligned) {
        let aligned = &mut all[usize::from(!is_bare)];
        *aligned = Some(with_unit(b, *aligned, NO_ALIAS));
    }
    Ok(all)
}

pub fn attribute_lists<'c>(
    b: Builder<'c>,
    dictionaries: &[Option<Attribute<'c>>],
) -> Attribute<'c> {
    let empty = dictionary(b, &[]);
    let all: Vec<_> = dictionaries
        .iter()
        .map(|each| each.unwrap_or(empty))
        .collect();
    ArrayAttribute::new(b.context, &all).into()
}

fn dictionary<'c>(b: Builder<'c>, entries: &[MlirNamedAttribute]) -> Attribute<'c> {
    // SAFETY: the context owns what the entries name.
    unsafe {
        Attribute::from_raw(mlirDictionaryAttrGet(
            b.context.to_raw(),
            entries.len() as isize,
            entries.as_ptr(),
        ))
    }
}

fn with_unit<'c>(b: Builder<'c>, earlier: Option<Attribute<'c>>, name: &str) -> Attribute<'c> {
    // SAFETY: the earlier attribute is a dictionary, and each index is below its length.
    let entries: Vec<_> = unsafe {
        let kept = earlier
            .into_iter()
            .map(|earlier| earlier.to_raw())
            .flat_map(|earlier| {
                (0..mlirDictionaryAttrGetNumElements(earlier))
                    .map(move |index| mlirDictionaryAttrGetElement(earlier, index))
            });
        let name = mlirIdentifierGet(b.context.to_raw(), string_ref(name));
        let kept = kept.filter(|entry| !mlirIdentifierEqual(entry.name, name));
        kept.chain([mlirNamedAttributeGet(name, b.unit().to_raw())])
            .collect()
    };
    dictionary(b, &entries)
}

fn take_body<'c>(
    old: Operation<'c>,
    new: Operation<'c>,
    entry: MlirBlockRef<'c>,
    inputs: &[Type<'c>],
    converted: &[Type<'c>],
    is_bare: bool,
    names: &mut Names<'c>,
) -> Reading<()> {
    let b = Builder::before(new).begin(new, converted);
    let (mut fields, mut values) = (arguments(b.block), Vec::new());
    for &ty in inputs {
        let own: Vec<_> = fields
            .by_ref()
            .take(parameters(ty, is_bare)?.len())
            .collect();
        values.push(match own[..] {
            [same] if same.r#type() == ty => same,
            _ => b.value(CAST, &own, ty, &[]),
        });
    }
    for (index, argument) in arguments(entry).skip(inputs.len()).enumerate() {
        values.push(attribution(b, old, index, argument.r#type(), names)?);
    }
    let values: Vec<_> = values.iter().map(ValueLike::to_raw).collect();
    // SAFETY: nothing leads to the old entry, and there is a value of the right type for each of
    // its arguments. The other blocks then go from one live region to another.
    unsafe {
        let rewriter = mlirIRRewriterCreateFromOp(old.to_raw());
        mlirRewriterBaseMergeBlocks(
            rewriter,
            entry.to_raw(),
            b.block.to_raw(),
            values.len() as isize,
            values.as_ptr(),
        );
        mlirIRRewriterDestroy(rewriter);
        while let Some(block) = old.entry_of(0) {
            mlirBlockDetach(block.to_raw());
            mlirRegionAppendOwnedBlock(mlirOperationGetRegion(new.to_raw(), 0), block.to_raw());
        }
    }
    set_attribute(new, NEEDS_LOWERING, b.unit());
    Ok(())
}

/// The memory that a `gpu.func` owns: first its workgroup's, and then each thread's.
fn attribution<'c>(
    b: Builder<'c>,
    function: Operation<'c>,
    index: usize,
    ty: Type<'c>,
    names: &mut Names<'c>,
) -> Reading<Operand<'c>> {
    let shared = function.attribute("workgroup_attributions").ok();
    let shared = shared.and_then(Contents::number).unwrap_or(0) as usize;
    let alignment = |list, index| function.property(list)?.element(index)?.entry("llvm.align");
    if sizes(ty).contains(&DYNAMIC) {
        return Err(format!(
            "an attribution needs a static shape, and `{ty}` has none"
        ));
    }
    Ok(match index.checked_sub(shared) {
        None => {
            let stated = alignment("workgroup_attrib_attrs", index).and_then(Contents::number);
            let global = names.local(function, storage(ty)?, stated, true);
            b.value("memref.get_global", &[], ty, &[("name", global)])
        }
        Some(index) => {
            let mut attributes = vec![("operandSegmentSizes", b.words(&[0, 0]))];
            attributes
                .extend(alignment("private_attrib_attrs", index).map(|bytes| ("alignment", bytes)));
            b.value("memref.alloca", &[], ty, &attributes)
        }
    })
}
