//! The protections that a module and its functions ask for. `langref` refuses those that we lack.

use lowering::{
    Target,
    ir::{Functions, Guard, Protections},
};

use super::{body, name_of, operations};
use crate::{
    failure::Reading,
    langref::stated,
    ops::properties::{Operation, Properties, llvm_number},
};

/// The most bytes between probes, which is the smallest page.
const PAGE_BYTES: u32 = 4096;

/// What the module's flags ask of every function.
pub fn of_module(module: Operation, target: &dyn Target) -> Reading<Protections> {
    let mut asked = Protections::default();
    let all = body(module).into_iter().flat_map(operations);
    let lists = all.filter(|&each| each.has("flags") && name_of(each) == "llvm.module_flags");
    for (name, value) in lists.flat_map(stated::module_flags) {
        match name {
            _ if value == "0" => {}
            "branch-target-enforcement" | "cf-protection-branch" => asked.has_landing_pads = true,
            "guarded-control-stack" | "cf-protection-return" => asked.suits_shadow_stack = true,
            "sign-return-address" => {
                asked.signed_return = asked.signed_return.max(Functions::NonLeaf)
            }
            "sign-return-address-all" => asked.signed_return = Functions::All,
            _ => {}
        }
    }
    check(asked, target)
}

/// What a function asks for, on top of what its module does.
pub fn of_function(
    function: Operation,
    mut asked: Protections,
    target: &dyn Target,
) -> Reading<Protections> {
    let (mut probes, mut interval) = (false, PAGE_BYTES);
    for setting in stated::settings(function) {
        match (setting.name, setting.value) {
            (_, "false" | "none") => {}
            ("ssp" | "sspstrong", _) => asked.guard = asked.guard.max(Guard::IfExposed),
            ("sspreq", _) => asked.guard = Guard::Always,
            ("probe-stack", _) => probes = true,
            ("stack-probe-size", bytes) => interval = bytes.parse().unwrap_or(interval),
            ("noredzone", _) => asked.shuns_red_zone = true,
            ("frame-pointer", kind) => asked.frame_pointer = functions(kind),
            ("sign-return-address", kind) => asked.signed_return = functions(kind),
            ("branch-target-enforcement", _) => asked.has_landing_pads = true,
            ("guarded-control-stack", _) => asked.suits_shadow_stack = true,
            _ => {}
        }
    }
    asked.probe_interval = probes.then(|| interval.min(PAGE_BYTES));
    if probes && interval < Protections::LEAST_PROBE_INTERVAL {
        return Err(format!("a `stack-probe-size` of {interval} is too small"));
    }
    if let Some(kind) = llvm_number(function, "frame_pointer") {
        asked.frame_pointer = match kind {
            0 => Functions::None,
            2 => Functions::All,
            _ => Functions::NonLeaf,
        };
    }
    check(asked, target)
}

/// Anything but `all` is less than `non-leaf` asks for, or the same.
fn functions(kind: &str) -> Functions {
    if kind == "all" {
        Functions::All
    } else {
        Functions::NonLeaf
    }
}

fn check(asked: Protections, target: &dyn Target) -> Reading<Protections> {
    let is_cpu = target.subtarget().is_some();
    let property = target
        .subtarget()
        .and_then(|cpu| cpu.architecture.branch_property);
    let signs = property.is_some_and(|property| property.signed_returns != 0);
    let needs = [
        (asked.guard != Guard::Never && !is_cpu, "stack protector"),
        (
            asked.guard != Guard::Never
                && target.subtarget().is_some_and(|cpu| !cpu.has_stack_guard()),
            "stack protector on any system but Linux",
        ),
        (asked.probe_interval.is_some() && !is_cpu, "stack probes"),
        (
            asked.signed_return != Functions::None && !signs,
            "signed return addresses",
        ),
        (
            asked.has_landing_pads && property.is_none(),
            "landing pads for branches",
        ),
        (
            asked.suits_shadow_stack && property.is_none(),
            "shadow stack",
        ),
    ];
    match needs.iter().find(|(is_missing, _)| *is_missing) {
        Some((_, what)) => Err(format!("{} has no {what}", target.identity().name)),
        None => Ok(asked),
    }
}
