//! Which machine a module is compiled for.

use lowering::{Target, subtarget::Subtarget};
use melior::ir::{Attribute, OperationRef, attribute::StringAttribute, operation::OperationLike};

use crate::ops::{self, structure};

type Choice = Result<&'static dyn Target, String>;

/// The target that `--target` calls `name`, which may be a processor's, or `native`.
pub fn named(name: &str) -> Choice {
    if let Some(target) = lowering::target_named(name) {
        return Ok(target);
    }
    let target =
        for_processor(name).map_err(|_| format!("unknown target '{name}'; {}", choices()))?;
    with_processor(target, Some(name), "")
}

/// The target for a triple. A GPU's needs its chip, and a CPU's leaves the processor open.
pub fn for_triple(triple: &str, chip: Option<&str>) -> Choice {
    let target = lowering::target_for_triple(triple, chip).ok_or_else(|| match chip {
        Some(chip) => format!("no target for '{triple}' on '{chip}'; {}", choices()),
        None => format!("no target for '{triple}'; {}", choices()),
    })?;
    let open = target
        .subtarget()
        .map(|cpu| cpu.left_open().on_system(triple));
    Ok(open.map_or(target, Subtarget::target))
}

/// The one target that has a processor of this name, as in `-mcpu=gfx1030`.
pub fn for_processor(name: &str) -> Choice {
    let has_it = |target: &&dyn Target| match target.subtarget() {
        Some(cpu) => cpu.with_processor(name).is_ok(),
        None => target.identity().cpu == name,
    };
    let found: Vec<_> = lowering::targets().iter().copied().filter(has_it).collect();
    match found[..] {
        [only] => Ok(only),
        [] => Err(format!("no target for '{name}'; {}", choices())),
        _ => Err(format!(
            "several targets have a processor '{name}'; add -mtriple"
        )),
    }
}

/// What `-mcpu` and `-mattr` make of a target.
pub fn with_processor(
    target: &'static dyn Target,
    processor: Option<&str>,
    features: &str,
) -> Choice {
    let name = target.identity().name;
    let Some(&cpu) = target.subtarget() else {
        return match processor.filter(|&chip| chip != target.identity().cpu) {
            Some(chip) => Err(format!(
                "the processor '{chip}' contradicts the target {name}"
            )),
            None => with_gpu_features(target, features),
        };
    };
    let refined = processor.map_or(Ok(cpu), |processor| cpu.with_processor(processor));
    let refined = refined.and_then(|cpu| cpu.with_features(features)?.usable());
    refined
        .map(Subtarget::target)
        .map_err(|why| format!("for {name}: {why}"))
}

/// A list may choose `cumode`. It may only repeat the size of the chip's waves.
fn with_gpu_features(target: &'static dyn Target, features: &str) -> Choice {
    let (lanes, name) = (target.subgroup_size(), target.identity().name);
    let known = [
        String::new(),
        format!("+wavefrontsize{lanes}"),
        format!("-wavefrontsize{}", 96 - lanes),
    ];
    features.split(',').try_fold(target, |target, item| {
        let chosen = match item {
            "+cumode" | "-cumode" => target.with_one_compute_unit(item.starts_with('+')),
            _ => known.iter().any(|each| each == item).then_some(target),
        };
        chosen.ok_or_else(|| format!("`{item}` cannot be chosen for {name}"))
    })
}

/// What `--target`, `-mtriple`, `-march`, `-mcpu` and `-mattr` say.
#[derive(Default)]
pub struct Request {
    pub target: Option<&'static dyn Target>,
    pub triple: Option<String>,
    /// It takes the place of the first part of the triple.
    pub architecture: Option<String>,
    pub processor: Option<String>,
    pub features: String,
}

impl Request {
    /// The machine, with what the module says where the request is silent.
    /// `None` if it is for the module alone to say.
    pub fn resolve(
        &self,
        module: Option<OperationRef>,
    ) -> Result<Option<&'static dyn Target>, String> {
        let processor = self.processor.as_deref();
        let triple = self.architecture.as_ref().map(|architecture| {
            let whole = self.triple.as_deref().or(module.and_then(triple_of));
            let rest = whole.and_then(|whole| whole.find('-').map(|end| &whole[end..]));
            format!("{architecture}{}", rest.unwrap_or_default())
        });
        let triple = triple.as_deref().or(self.triple.as_deref());
        let target = match (self.target, triple, module) {
            (Some(target), Some(triple), _) if !serves(target, triple) => {
                return Err(format!(
                    "'{triple}' contradicts --target={}",
                    target.identity().name
                ));
            }
            (Some(target), Some(triple), _) => {
                (target.subtarget()).map_or(target, |cpu| cpu.on_system(triple).target())
            }
            (Some(target), None, _) => target,
            (None, Some(triple), _) => for_triple(triple, processor)?,
            (None, None, Some(module)) => match (processor, triple_of(module)) {
                (Some(_), Some(triple)) => for_triple(triple, processor)?,
                (Some(processor), None) => for_processor(processor)?,
                (None, _) if self.features.is_empty() => return Ok(None),
                (None, _) => of_module(module)?,
            },
            (None, None, None) => return Ok(None),
        };
        with_processor(target, processor, &self.features).map(Some)
    }

    /// Whether it chooses features, for a module that is for a GPU.
    pub fn has_gpu_features(&self, module: OperationRef) -> bool {
        !self.features.is_empty()
            && (is_for_amdgpu(module) || of_module(module).is_ok_and(|own| own.identity().is_gpu))
    }
}

fn serves(target: &dyn Target, triple: &str) -> bool {
    let identity = target.identity();
    lowering::target_for_triple(triple, Some(identity.cpu))
        .is_some_and(|found| found.identity().name == identity.name)
}

/// What a module's `#llvm.target` says beside its triple.
#[derive(Default)]
pub struct Stated {
    pub processor: Option<String>,
    pub features: Vec<String>,
}

/// That of the nearest module around `operation` that has one.
pub fn stated_in_module(operation: OperationRef) -> Option<Stated> {
    let stated =
        structure::ancestors(operation).find_map(|outer| outer.attribute("llvm.target").ok())?;
    let mut words = quoted_words(&stated).into_iter().skip(1);
    Some(Stated {
        processor: words.next(),
        features: words.collect(),
    })
}

fn stated_triple<'c>(module: OperationRef<'c, '_>) -> Option<&'c str> {
    let stated = module.attribute("llvm.target").ok()?;
    let triple = quoted_words(&stated).into_iter().next()?;
    // The context keeps the text.
    Some(StringAttribute::new(ops::borrow_context(module.context()), &triple).value())
}

/// The strings in an attribute that the C API shows only as text.
pub fn quoted_words(attribute: &Attribute) -> Vec<String> {
    let text = attribute.to_string();
    text.split('"')
        .skip(1)
        .step_by(2)
        .map(String::from)
        .collect()
}

/// The target that the modules around `operation` name, or the `gpu.module` that it holds.
pub fn of_module(operation: OperationRef) -> Choice {
    let inner = || structure::children(operation).find_map(rocdl_chip);
    let around = structure::ancestors(operation).find_map(rocdl_chip);
    let triple = triple_of(operation);
    if let Some(chip) = around.or_else(|| triple.is_none().then(inner)?) {
        return named(&chip);
    }
    let triple = triple.ok_or_else(|| format!("the module names no target; {}", choices()))?;
    for_triple(triple, cpu_of(operation))
}

/// Refuses a module that was laid out for another machine's ABI.
pub fn check_module(module: OperationRef, target: &dyn Target) -> Result<(), String> {
    let identity = target.identity();
    match triple_of(module) {
        Some(triple) if !serves(target, triple) => Err(format!(
            "the module is for '{triple}', but the target is {}",
            identity.name
        )),
        _ if identity.is_gpu => Ok(()),
        _ => check_layout(module),
    }
}

/// Refuses a module whose data layout says what no CPU here has.
fn check_layout(module: OperationRef) -> Result<(), String> {
    let stated = module
        .attribute("dlti.dl_spec")
        .map(|spec| spec.to_string());
    let spec = stated.unwrap_or_default();
    let bits_after = |key: &str| {
        let (_, rest) = spec.split_once(key)?;
        let mut numbers = rest.split(|c: char| !c.is_ascii_digit());
        numbers.find_map(|number| number.parse::<u32>().ok())
    };
    let text = ops::string_attribute(module, "llvm.data_layout").unwrap_or_default();
    let has_item = |start| text.split('-').any(|item| item.starts_with(start));
    let what = if bits_after("index = ").is_some_and(|bits| bits != 64) {
        "an `index` that does not have 64 bits"
    } else if bits_after("!llvm.ptr = ").is_some_and(|bits| bits != 64) || has_item("p:32") {
        "pointers that do not have 64 bits"
    } else if spec.contains("endianness\" = \"big") || has_item("E") {
        "big-endian data"
    } else {
        return Ok(());
    };
    Err(format!(
        "the module's data layout asks for {what}, which is not supported"
    ))
}

/// Whether `operation` is in a module for AMDGPU, whichever chip that has.
pub fn is_for_amdgpu(operation: OperationRef) -> bool {
    match structure::ancestors(operation).find(|&outer| is_gpu_module(outer)) {
        Some(module) => !module.has_attribute("targets") || rocdl_chip(module).is_some(),
        None => triple_of(operation)
            .is_some_and(|triple| triple.starts_with("amdgcn") || triple.starts_with("amdgpu")),
    }
}

pub fn is_gpu_module(operation: OperationRef) -> bool {
    structure::name(operation) == "gpu.module"
}

/// The nearest triple. That of a host module says nothing about a `gpu.module` inside it.
pub fn triple_of<'c>(operation: OperationRef<'c, '_>) -> Option<&'c str> {
    for outer in structure::ancestors(operation) {
        let triple = ops::string_attribute(outer, "llvm.target_triple")
            .or_else(|| stated_triple(outer))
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

/// Each `#rocdl.target` of a `gpu.module`, which the C API shows only as text.
fn rocdl_targets(module: OperationRef) -> Vec<Stated> {
    let listed = is_gpu_module(module).then(|| module.attribute("targets").ok());
    let text = (listed.flatten().map(|all| all.to_string())).unwrap_or_default();
    let read = |fields: &str| {
        let field = |start| fields.split_once(start)?.1.split('"').next();
        let chip = field("chip = \"").and_then(|chip| chip.split(':').next());
        let features = field("features = \"").unwrap_or_default().split(',');
        Stated {
            // MLIR does not print its default.
            processor: Some(chip.unwrap_or("gfx900").to_owned()),
            features: (features.filter(|each| !each.is_empty()).map(String::from)).collect(),
        }
    };
    let targets = text.split('#').filter(|it| it.starts_with("rocdl.target"));
    targets.map(read).collect()
}

fn rocdl_chip(module: OperationRef) -> Option<String> {
    rocdl_targets(module).into_iter().next()?.processor
}

/// The features that a module itself states for all its functions, on this chip.
pub fn gpu_features(module: OperationRef, chip: &str) -> Vec<String> {
    let own = stated_in_module(module).filter(|_| module.has_attribute("llvm.target"));
    let mut all = rocdl_targets(module).into_iter().chain(own);
    let stated = all.find(|stated| stated.processor.as_deref() == Some(chip));
    stated.unwrap_or_default().features
}

fn choices() -> String {
    let names = lowering::targets().iter().map(|each| each.identity().name);
    format!("the targets are {}", names.collect::<Vec<_>>().join(", "))
}
