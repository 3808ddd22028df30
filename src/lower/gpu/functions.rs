//! `gpu.func` becomes `func.func`, and the memory that it owns becomes globals and stack.

use melior::ir::{
    Attribute, BlockLike, OperationRef, RegionLike, Type, ValueLike,
    attribute::{FlatSymbolRefAttribute, StringAttribute, TypeAttribute},
    operation::OperationLike,
    r#type::FunctionType,
};
use melior::{
    StringRef,
    ir::{AttributeLike, TypeLike},
};
use mlir_sys::*;

use super::Wave;
use crate::{
    lower::build::{Builder, Named, set_attribute},
    ops::{self, Parts, borrow_context, structure},
    walk::kernels::SMALL_BUFFER,
    walk::properties::{Contents, Operand, Operation, Properties},
};

/// Vectors of four words may be read from any variable in LDS, as front ends expect.
const LOCAL_ALIGNMENT: i64 = 16;

pub fn function(w: Wave) -> Option<()> {
    let (b, old) = (w.b, w.b.root);
    let signature = FunctionType::try_from(old.type_property("function_type")?).ok()?;
    let entry = old.entry_of(0)?;
    let (first, count) = (signature.input_count(), entry.argument_count());
    let shared = old.attribute("workgroup_attributions").ok();
    let shared = shared.and_then(Contents::number).unwrap_or(0) as usize;
    for index in first..count {
        let argument: Operand = crate::ops::argument(entry, index)?;
        let alignment = |list, index| old.property(list)?.element(index)?.entry("llvm.align");
        let ty = argument.r#type();
        b.move_to_start(entry);
        let memory = if index - first < shared {
            let stated = alignment("workgroup_attrib_attrs", index - first);
            let name = w.fresh_name(&format!("attribution{index}"));
            local_variable(b, old, &name, ty, stated.and_then(Contents::number), true)
        } else {
            let stated = alignment("private_attrib_attrs", index - first - shared);
            let mut attributes = vec![("operandSegmentSizes", b.attribute("array<i32: 0, 0>"))];
            attributes.extend(stated.map(|bytes| ("alignment", bytes)));
            b.create("memref.alloca", &[], &[ty], &attributes).output()
        };
        // SAFETY: both values are alive, and have one type.
        unsafe { mlirValueReplaceAllUsesOfWith(argument.to_raw(), memory.to_raw()) };
    }
    for index in (first..count).rev() {
        // SAFETY: nothing uses it now.
        unsafe { mlirBlockEraseArgument(entry.to_raw(), index as u32) };
    }

    b.move_before(old);
    let is_kernel = old.has_attribute("gpu.kernel");
    let new = take_body(b, old, &[]);
    for (name, value) in old.attributes() {
        let name = name.as_string_ref().as_str().unwrap_or_default().to_owned();
        match name.as_str() {
            "workgroup_attributions" | "workgroup_attrib_attrs" | "private_attrib_attrs" => {}
            "sym_visibility" if is_kernel => {}
            "known_block_size" | "known_grid_size" | "known_cluster_size" => {
                set_attribute(new, &format!("gpu.{name}"), value);
            }
            _ => set_attribute(new, &name, value),
        }
    }
    mark_kernel(new);
    for index in (0..first).filter(|_| is_kernel) {
        if is_small_buffer(crate::ops::argument(entry, index)?) {
            let (name, unit) = (StringRef::new(SMALL_BUFFER), Attribute::unit(b.context));
            // SAFETY: `new` is a `func.func` with this argument.
            unsafe {
                mlirFuncSetArgAttr(new.to_raw(), index as isize, name.to_raw(), unit.to_raw())
            };
        }
    }
    b.erase(old);
    Some(())
}

/// Whether `argument` is a memref of at most 2 GiB, and only its own elements are reached.
fn is_small_buffer(argument: Operand) -> bool {
    const ACCESSES: [&str; 8] = [
        "memref.load",
        "memref.store",
        "memref.atomic_rmw",
        "memref.generic_atomic_rmw",
        "affine.load",
        "affine.store",
        "vector.load",
        "vector.store",
    ];
    let ty = argument.r#type().to_raw();
    // SAFETY: the type is alive, and is known to be a memref before it is read as one.
    let bytes = unsafe {
        if !mlirTypeIsAMemRef(ty)
            || !mlirShapedTypeHasStaticShape(ty)
            || !mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(ty))
        {
            return false;
        }
        let sizes =
            (0..mlirShapedTypeGetRank(ty)).map(|at| mlirShapedTypeGetDimSize(ty, at as isize));
        let element = ops::ty(Type::from_raw(mlirShapedTypeGetElementType(ty)));
        element.map(|ty| sizes.fold(ty.bytes().next_power_of_two().into(), i64::saturating_mul))
    };
    // A memref that is itself stored could be read back and viewed in any way.
    let accesses = |user: OperationRef| {
        let memrefs = user
            .operands()
            .filter(|operand| operand.r#type().is_mem_ref());
        ACCESSES.contains(&structure::name(user)) && memrefs.count() == 1
    };
    bytes.is_some_and(|bytes| bytes <= 1 << 31) && structure::users(argument).all(accesses)
}

/// Says in `rocdl`'s terms what a function says in `gpu`'s.
pub fn mark_kernel(function: OperationRef) {
    let Ok(unit) = function.attribute("gpu.kernel") else {
        return;
    };
    set_attribute(function, "rocdl.kernel", unit);
    if let Ok(sizes) = function.attribute("gpu.known_block_size") {
        set_attribute(function, "rocdl.reqd_work_group_size", sizes);
        let (context, total) = (
            borrow_context(function.context()),
            sizes.numbers().fold(1, i64::saturating_mul),
        );
        let range = StringAttribute::new(context, &format!("{total},{total}"));
        set_attribute(function, "rocdl.flat_work_group_size", range.into());
    }
}

/// Builds a `func.func` whose body is the region of `owner`.
pub fn take_body<'c>(
    b: Builder<'c>,
    owner: Operation<'c>,
    attributes: &[Named<'c>],
) -> Operation<'c> {
    let function = b.create_with_regions("func.func", &[], &[], attributes, &[&[]]);
    let [to, from] = [function, owner].map(|each| each.region_at(0).expect("it has one").to_raw());
    // SAFETY: both regions are alive, and the new one's block is empty.
    unsafe { mlirRegionTakeBody(to, from) };
    function
}

pub fn return_from_function(Wave { b, .. }: Wave) -> Option<()> {
    let results: Vec<_> = b.root.operands().collect();
    b.create("func.return", &results, &[], &[]);
    b.replace(&[]);
    Some(())
}

/// A GPU's frame is laid out once, so a static buffer moves to its function's start. That is right
/// unless a loop could make it again while an earlier one lives.
pub fn hoist_allocation(Wave { b, .. }: Wave) -> Option<()> {
    const SCOPES: [&str; 6] = [
        "func.func",
        "memref.alloca_scope",
        "scf.for",
        "scf.forall",
        "scf.parallel",
        "affine.for",
    ];
    let function = structure::enclosing_function(b.root).filter(|_| b.root.operand_count() == 0)?;
    let entry = function.entry_of(0)?;
    (b.root.block() != Some(entry)).then_some(())?;
    for inner in structure::ancestors(b.root) {
        let block = inner.block()?;
        let owner = structure::name(inner.parent_operation()?);
        if owner == "scf.while" || block.parent_region()?.first_block() != Some(block) {
            return None;
        } else if SCOPES.contains(&owner) {
            break;
        }
    }
    b.move_to_start(entry);
    b.replace(&[b.copy(b.root, &[], &[]).output()]);
    Some(())
}

/// The LDS that the launch adds is an undefined global without a size, as in LLVM.
pub fn dynamic_shared_memory(w: Wave) -> Option<()> {
    let (b, name) = (w.b, w.fresh_name("dynamic"));
    let ty = b.parse_type("memref<0xi8, #gpu.address_space<workgroup>>");
    let function = structure::enclosing_function(b.root)?;
    let memory = local_variable(b, function, &name, ty, None, false);
    b.replace(&[b.value("memref.cast", &[memory], b.root.output().r#type())]);
    Some(())
}

/// Declares a variable in LDS before `function`, and builds a memref of it.
pub fn local_variable<'c>(
    b: Builder<'c>,
    function: Operation<'c>,
    name: &str,
    ty: Type<'c>,
    alignment: Option<i64>,
    is_defined: bool,
) -> Operand<'c> {
    let reference = FlatSymbolRefAttribute::new(b.context, name).into();
    let memory = b.create("memref.get_global", &[], &[ty], &[("name", reference)]);
    let alignment = alignment.unwrap_or(0).max(LOCAL_ALIGNMENT);
    let mut attributes = vec![
        ("sym_name", StringAttribute::new(b.context, name).into()),
        ("type", TypeAttribute::new(ty).into()),
        ("alignment", b.attribute(&alignment.to_string())),
    ];
    if is_defined {
        attributes.push(("sym_visibility", b.attribute("\"private\"")));
        attributes.push(("initial_value", Attribute::unit(b.context)));
    }
    b.move_before(function);
    b.create("memref.global", &[], &[], &attributes);
    b.move_after(memory);
    memory.output()
}
