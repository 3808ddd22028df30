//! The protections that a function can ask for, and that the back end does not add.

use melior::ir::{Attribute, AttributeLike};
use rustc_hash::FxHashSet;

use super::properties::{Contents, Operation, Properties};
use crate::codegen::warn;

/// Each with the names of LLVM's attributes that ask for it.
const PROTECTIONS: [(&str, &[&str]); 7] = [
    ("stack protector", &["ssp", "sspstrong", "sspreq"]),
    ("stack probes", &["probe-stack"]),
    (
        "second stack",
        &["safestack", "shadowcallstack", "guarded-control-stack"],
    ),
    (
        "signing of return addresses",
        &["sign-return-address", "ptrauth-returns"],
    ),
    ("landing pads for branches", &["branch-target-enforcement"]),
    ("clearing of registers", &["zero-call-used-regs"]),
    ("guard against speculation", &["speculative_load_hardening"]),
];

/// Warns about each protection once, at the first function that asks for it.
#[derive(Default)]
pub struct Hardening {
    seen_lists: FxHashSet<usize>,
    is_reported: [bool; PROTECTIONS.len()],
}

impl Hardening {
    pub fn check(&mut self, function: Operation) {
        let is_new = |list: &Attribute| self.seen_lists.insert(list.to_raw().ptr as usize);
        let list = function.property("passthrough").filter(is_new);
        for name in list
            .into_iter()
            .flat_map(Contents::elements)
            .filter_map(switched_on)
        {
            let found = PROTECTIONS
                .iter()
                .position(|(_, names)| names.contains(&name));
            if let Some(index) = found
                && !std::mem::replace(&mut self.is_reported[index], true)
            {
                let protection = PROTECTIONS[index].0;
                let message = format!("`{name}` has no effect: rust-opt adds no {protection}");
                warn(function, &message);
            }
        }
    }
}

/// The name of an attribute, which is a string or a pair of them, unless its value turns it off.
fn switched_on(attribute: Attribute<'_>) -> Option<&str> {
    let value = attribute.element(1).and_then(Contents::text);
    let name = attribute.element(0).unwrap_or(attribute).text()?;
    let is_off = matches!(value, Some(b"none" | b"false" | b"skip"));
    str::from_utf8(name).ok().filter(|_| !is_off)
}
