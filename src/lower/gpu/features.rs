//! Writes the features of a module or a command on each function, where LLVM and we read them.

use melior::ir::{Attribute, OperationRef, operation::OperationLike};

use crate::{
    failure::{Reported, report},
    lower::build::{remove_attribute, set_attribute},
    ops::{borrow_context, structure},
    target,
};

/// On a module: its functions have its features. Those that join it later must not get them.
const HANDED_DOWN: &str = "rust_opt.features_handed_down";

/// Gives each function the features of its module, which its own override.
pub fn hand_down(module: OperationRef, chip: &str) -> Result<(), Reported> {
    let shared = target::gpu_features(module, chip);
    if shared.is_empty() || module.has_attribute(HANDED_DOWN) {
        return Ok(());
    }
    let mark = Attribute::unit(borrow_context(module.context()));
    set_attribute(module, HANDED_DOWN, mark);
    rewrite(module, |own| [&shared[..], &own].concat())
}

/// Gives each function a feature that overrides its own.
pub fn impose(module: OperationRef, feature: &str) -> Result<(), Reported> {
    rewrite(module, |own| [own, vec![feature.to_owned()]].concat())
}

fn rewrite(
    module: OperationRef,
    change: impl Fn(Vec<String>) -> Vec<String>,
) -> Result<(), Reported> {
    const NAME: &str = "target_features";
    const PREFIXED: &str = "llvm.target_features";
    let context = borrow_context(module.context());
    context.get_or_load_dialect("llvm");
    for function in structure::children(module) {
        if !["llvm.func", "func.func", "gpu.func"].contains(&structure::name(function)) {
            continue;
        }
        let lists = [PREFIXED, NAME].map(|name| function.attribute(name).ok());
        let features = change(
            lists
                .iter()
                .flatten()
                .flat_map(target::quoted_words)
                .collect(),
        );
        if let Some(odd) = features.iter().find(|each| !each.starts_with(['+', '-'])) {
            let message = format!("the feature `{odd}` must start with `+` or `-`");
            return Err(report(module, &message));
        }
        // The words are as MLIR printed them, so they need no more escapes.
        let text = format!("#llvm.target_features<[\"{}\"]>", features.join("\", \""));
        let list = Attribute::parse(context, &text).ok_or(Reported)?;
        remove_attribute(function, PREFIXED);
        set_attribute(function, NAME, list);
    }
    Ok(())
}
