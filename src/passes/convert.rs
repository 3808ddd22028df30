//! Conversions between upstream's arithmetic and ours. None changes a result.

use std::cell::LazyCell;

use dialects::{Element, Flags, FloatClasses, Graph, Op, analysis::float_classes};
use lowering::Target;
use melior::{
    IrRewriter, RewriterBase,
    dialect::DialectRegistry,
    ir::{AttributeLike, OperationRef, Value, ValueLike, operation::OperationLike},
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    failure::{Reported, report},
    graph::{Classifier, MlirGraph, Node, Vocabulary},
    ops::{self, Parts, borrow_context, structure},
    target,
};

/// Whether the operation belongs to `rarith` or `amdgcn`.
pub fn is_ours(operation: OperationRef) -> bool {
    let name = structure::name(operation);
    name.starts_with("rarith.") || name.starts_with("amdgcn.")
}

/// Replaces each twin inside `scope` with our operation.
pub fn to_rarith(classifier: &Classifier, scope: OperationRef) {
    convert_twins(classifier, scope, |_| true);
}

/// Replaces only AMDGPU's intrinsics, so that they can be expanded where no instruction fits.
pub fn raise_amdgpu_intrinsics(scope: OperationRef) {
    let is_amdgpus = |operation: OperationRef| {
        structure::name(operation).starts_with("rocdl.")
            || ops::intrinsic_name(operation).is_some_and(|name| name.starts_with("llvm.amdgcn."))
    };
    if !structure::descendants(scope).into_iter().any(is_amdgpus) {
        return;
    }
    let (context, registry) = (borrow_context(scope.context()), DialectRegistry::new());
    super::register_dialects(&registry);
    context.append_dialect_registry(&registry);
    for dialect in ["rarith", "amdgcn"] {
        context.get_or_load_dialect(dialect);
    }
    convert_twins(&Classifier::default(), scope, is_amdgpus);
}

fn convert_twins(
    classifier: &Classifier,
    scope: OperationRef,
    wanted: impl Fn(OperationRef) -> bool,
) {
    let owner = IrRewriter::from_op(scope);
    let rewriter = owner.as_rewriter_base();
    for operation in structure::descendants(scope) {
        if let Some(op) = classifier.op(operation)
            && wanted(operation)
            && can_become_ours(op, operation)
        {
            let graph = MlirGraph::new(classifier, rewriter, operation, Vocabulary::Own);
            replace(rewriter, operation, rebuild(graph, op, operation));
        }
    }

    // The importer leaves a declaration for each intrinsic that it has no operation for.
    let referenced = LazyCell::new(|| {
        FxHashSet::from_iter(
            structure::nested(scope).filter_map(|(inner, _)| referenced_symbol(inner)),
        )
    });
    let is_leftover = |&function: &OperationRef| {
        structure::name(function) == "llvm.func"
            && structure::children(function).next().is_none()
            && ops::string_attribute(function, "sym_name").is_some_and(|name| {
                name.starts_with("llvm.")
                    && ops::op_of_intrinsic(name).is_some_and(|op| op.info().own_name.is_some())
                    && !referenced.contains(name)
            })
    };
    let leftovers: Vec<_> = structure::children(scope).filter(is_leftover).collect();
    for declaration in leftovers {
        rewriter.erase_op(declaration);
    }
}

fn can_become_ours(op: Op, operation: OperationRef) -> bool {
    if op.info().own_name.is_none() || is_ours(operation) {
        return false;
    }
    let exponent = || ops::ty(operation.operand_at(1)?.r#type());
    if op == Op::Ldexp && exponent().is_none_or(|ty| ty.lane_bits() != 32) {
        return false;
    }
    is_code(operation)
}

/// Whether the operation stands where any other may.
pub fn is_code(operation: OperationRef) -> bool {
    // The body of a named `linalg` operation is not printed, and an initializer is no code.
    match operation.parent_operation().map_or("", structure::name) {
        "linalg.generic" => true,
        parent => parent != "llvm.mlir.global" && !parent.starts_with("linalg."),
    }
}

fn referenced_symbol<'c>(operation: OperationRef<'c, '_>) -> Option<&'c str> {
    match structure::name(operation) {
        "llvm.call" | "llvm.invoke" => ops::symbol_attribute(operation, "callee"),
        "llvm.mlir.addressof" => ops::symbol_attribute(operation, "global_name"),
        _ => None,
    }
}

/// Replaces each of our operations inside `scope` with `arith` and `math`.
pub fn to_arith(classifier: &Classifier, scope: OperationRef) -> Result<(), Reported> {
    let owner = IrRewriter::from_op(scope);
    let rewriter = owner.as_rewriter_base();
    for operation in structure::descendants(scope) {
        if is_ours(operation) {
            let graph = MlirGraph::new(classifier, rewriter, operation, Vocabulary::Arith);
            let op = match own_op(classifier, operation) {
                // Fusing is one of the two things that it may do.
                Op::FMulAdd => Op::Fma,
                op => op,
            };
            replace(rewriter, operation, to_upstream(graph, op, operation)?);
        }
    }
    Ok(())
}

/// One of our operations, on scalars or 1-D vectors, in the LLVM dialect.
pub fn to_llvm<'c, 'a>(
    classifier: &'a Classifier,
    rewriter: RewriterBase<'c, 'a>,
    operation: OperationRef<'c, 'a>,
    target: Option<&dyn Target>,
) -> Result<Value<'c, 'a>, Reported> {
    let mut graph = MlirGraph::new(classifier, rewriter, operation, Vocabulary::Llvm);
    let op = own_op(classifier, operation);
    let is_for_amdgpu = || match target {
        Some(target) => target.identity().is_gpu,
        None => target::is_for_amdgpu(operation),
    };
    let root = graph.root();
    let ty = graph.ty(root);
    let chip = || target.or_else(|| target::of_module(operation).ok());
    let is_allowed = || match op {
        // The instruction keeps an addend of -0.0 beside a zero factor.
        Op::FmaLegacy => {
            let addend = graph.operand(root, 2);
            chip().is_some_and(|chip| chip.costs().has_fma_legacy(ty))
                && (graph.flags(root).contains(Flags::NSZ)
                    || !float_classes(&graph, addend).contains(FloatClasses::NEGATIVE_ZERO))
        }
        Op::Fmad => chip().is_none_or(|chip| chip.costs().has_fmad(ty)),
        _ => true,
    };
    match amdgpu_intrinsic(op, ty.element()) {
        Some(intrinsic) if is_for_amdgpu() && is_allowed() => {
            let calls = graph.call_for_each_lane(intrinsic);
            Ok(graph.keep(calls))
        }
        _ => to_upstream(graph, op, operation),
    }
}

/// The intrinsic for an operation that is an instruction only on AMDGPU, if it takes this type.
fn amdgpu_intrinsic(op: Op, element: Element) -> Option<&'static str> {
    use Element::{F16, F32, F64};
    let has_instruction = match op {
        Op::FMulLegacy | Op::FmaLegacy => element == F32,
        Op::FMed3 | Op::Fmad => matches!(element, F16 | F32),
        Op::Rcp | Op::Rsq | Op::Fract | Op::Ldexp => matches!(element, F16 | F32 | F64),
        _ => false,
    };
    let mut twins = op.info().twins.iter().copied();
    twins.find(|twin| has_instruction && !twin.starts_with("llvm.intr."))
}

fn own_op(classifier: &Classifier, operation: OperationRef) -> Op {
    let op = classifier.reader.op(operation);
    op.expect("each of our operations has an opcode")
}

fn to_upstream<'c, 'a>(
    mut graph: MlirGraph<'c, 'a>,
    op: Op,
    operation: OperationRef<'c, 'a>,
) -> Result<Value<'c, 'a>, Reported> {
    let is_shader_op = structure::name(operation).starts_with("amdgcn.");
    if !is_shader_op && !matches!(op, Op::Fmad | Op::MulWide(_)) {
        return Ok(rebuild(graph, op, operation));
    }
    let root = graph.root();
    match dialects::expand(&mut graph, root) {
        Some(expansion) => Ok(graph.keep(expansion)),
        None => Err(report(
            operation,
            &format!(
                "cannot expand '{}' on a vector of more than {} lanes",
                structure::name(operation),
                dialects::Type::MAX_LANES
            ),
        )),
    }
}

/// The same operation in the graph's vocabulary, with the attributes that the user put on it.
fn rebuild<'c, 'a>(
    mut graph: MlirGraph<'c, 'a>,
    op: Op,
    old: OperationRef<'c, 'a>,
) -> Value<'c, 'a> {
    let operands: SmallVec<[_; 3]> = (0..).map_while(|index| old.operand_at(index)).collect();
    let flags = graph.flags(graph.root());
    let value = graph.build_typed(op, structure::result(old).r#type(), &operands, flags);
    let new = structure::definition(value).expect("it was just built");
    for (name, attribute) in ops::discardable_attributes(old) {
        // SAFETY: nothing else refers to the new operation yet.
        unsafe {
            let name = mlir_sys::mlirIdentifierStr(name.to_raw());
            mlir_sys::mlirOperationSetDiscardableAttributeByName(
                new.to_raw(),
                name,
                attribute.to_raw(),
            );
        }
    }
    graph.keep(Node::Value(value))
}

fn replace(rewriter: RewriterBase, operation: OperationRef, value: Value) {
    rewriter.replace_op_with_values(operation, &[value]);
}
