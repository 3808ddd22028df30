//! Which machine a module is compiled for.

use lowering::Target;
use melior::ir::{OperationRef, operation::OperationLike};

use crate::ops::{self, structure};

type Choice = Result<&'static dyn Target, String>;

/// The target that `--target` calls `name`.
pub fn named(name: &str) -> Choice {
    lowering::target_named(name).ok_or_else(|| format!("unknown target '{name}'; {}", choices()))
}

/// The target for a triple and a processor, as `llc` spells them.
pub fn for_triple(triple: &str, cpu: Option<&str>) -> Choice {
    let target = lowering::target_for_triple(triple, cpu)
        .filter(|target| cpu.is_none_or(|cpu| cpu == GENERIC || target.identity().runs_on(cpu)));
    match (target, cpu) {
        (Some(target), _) => Ok(target),
        (None, Some(cpu)) => Err(format!(
            "no target for '{triple}' on '{cpu}'; {}",
            choices()
        )),
        (None, None) => Err(format!("no target for '{triple}'; {}", choices())),
    }
}

/// The target for a processor alone, as in `-mcpu=gfx1030`.
pub fn for_cpu(cpu: &str) -> Choice {
    let mut targets = lowering::targets().iter().copied();
    let target = targets.find(|target| target.identity().runs_on(cpu));
    target.ok_or_else(|| format!("no target for '{cpu}'; {}", choices()))
}

/// What `llc` calls no processor in particular.
const GENERIC: &str = "generic";

/// The target that the modules around `operation` name, or the `gpu.module` that it holds.
pub fn of_module(operation: OperationRef) -> Choice {
    let inner = || structure::children(operation).find_map(rocdl_chip);
    let around = structure::ancestors(operation).find_map(rocdl_chip);
    let triple = triple_of(operation);
    if let Some(chip) = around.or_else(|| triple.is_none().then(inner)?) {
        return named(&chip);
    }
    let triple = triple.ok_or_else(|| format!("the module names no target; {}", choices()))?;
    // A front end names a CPU's oldest model unless it is told otherwise, so only a GPU's counts.
    match lowering::target_for_triple(triple, cpu_of(operation)) {
        Some(target) => Ok(target),
        None => for_triple(triple, cpu_of(operation)),
    }
}

/// Refuses a module that was laid out for another machine's ABI.
pub fn check_module(module: OperationRef, target: &dyn Target) -> Result<(), String> {
    let identity = target.identity();
    let is_served = |triple| {
        lowering::target_for_triple(triple, Some(identity.cpu))
            .is_some_and(|found| found.identity().name == identity.name)
    };
    match triple_of(module) {
        Some(triple) if !is_served(triple) => Err(format!(
            "the module is for '{triple}', but the target is {}",
            identity.name
        )),
        _ => Ok(()),
    }
}

/// Whether `operation` is in a module for AMDGPU, whichever chip that has.
pub fn is_for_amdgpu(operation: OperationRef) -> bool {
    match structure::ancestors(operation).find(|&outer| is_gpu_module(outer)) {
        Some(module) => !module.has_attribute("targets") || rocdl_chip(module).is_some(),
        None => triple_of(operation).is_some_and(|triple| triple.starts_with("amdgcn")),
    }
}

pub fn is_gpu_module(operation: OperationRef) -> bool {
    structure::name(operation) == "gpu.module"
}

/// The nearest triple. That of a host module says nothing about a `gpu.module` inside it.
pub fn triple_of<'c>(operation: OperationRef<'c, '_>) -> Option<&'c str> {
    for outer in structure::ancestors(operation) {
        let triple = ops::string_attribute(outer, "llvm.target_triple")
            .filter(|triple| !triple.is_empty() && !triple.starts_with("unknown"));
        if triple.is_some() || is_gpu_module(outer) {
            return triple;
        }
    }
    None
}

/// The processor that a function names, or the first function of a module that names one.
fn cpu_of<'c>(operation: OperationRef<'c, '_>) -> Option<&'c str> {
    let mut functions = [operation]
        .into_iter()
        .chain(structure::children(operation));
    functions.find_map(|function| ops::string_attribute(function, "target_cpu"))
}

/// The chip in a `gpu.module`'s `#rocdl.target`, which the C API shows only as text.
fn rocdl_chip(module: OperationRef) -> Option<String> {
    let module = Some(module).filter(|&module| is_gpu_module(module))?;
    let targets = module.attribute("targets").ok()?.to_string();
    let (_, fields) = targets.split_once("#rocdl.target")?;
    let chip = fields.split_once("chip = \"");
    let chip = chip.and_then(|(_, rest)| rest.split(['"', ':']).next());
    // MLIR does not print its default.
    Some(chip.unwrap_or("gfx900").to_owned())
}

fn choices() -> String {
    let names = lowering::targets().iter().map(|each| each.identity().name);
    format!("the targets are {}", names.collect::<Vec<_>>().join(", "))
}
