//! The processor that each function asks for.

use lowering::{Target, subtarget::Subtarget};
use melior::ir::{Attribute, AttributeLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use crate::{
    failure::Reading,
    langref::stated,
    ops::properties::{Operation, Properties},
    target,
};

/// The properties of a function that may speak of its processor.
const PROPERTIES: [&str; 3] = ["target_cpu", "target_features", "passthrough"];

/// Most functions share a few sets of attributes, which this knows by their addresses.
#[derive(Default)]
pub struct Processors {
    known: FxHashMap<[usize; 3], Subtarget>,
}

impl Processors {
    /// `None` on a GPU.
    pub fn of(&mut self, function: Operation, target: &dyn Target) -> Reading<Option<Subtarget>> {
        let Some(&machine) = target.subtarget() else {
            return Ok(None);
        };
        let address = |attribute: Attribute| attribute.to_raw().ptr as usize;
        let key = PROPERTIES.map(|name| function.property(name).map_or(0, address));
        if let Some(&known) = self.known.get(&key) {
            return Ok(Some(known));
        }
        let own = read(function, machine)?;
        self.known.insert(key, own);
        Ok(Some(own))
    }
}

fn read(function: Operation, machine: Subtarget) -> Reading<Subtarget> {
    let machine = machine.on_system(target::triple_of(function).unwrap_or_default());
    let shared = target::stated_in_module(function).unwrap_or_default();
    let processor = crate::ops::string_attribute(function, "target_cpu")
        .or_else(|| stated::find(function, "target-cpu"))
        .or(shared.processor.as_deref());
    let listed = function.attribute("target_features").ok();
    let mut features = shared.features.clone();
    features.extend(listed.iter().flat_map(target::quoted_words));
    features.extend(stated::find(function, "target-features").map(String::from));
    machine.for_function(processor, &features.join(","))
}
