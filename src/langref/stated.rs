//! Finds LLVM's attributes on operations, in each of the forms that MLIR gives them.

use melior::ir::{Attribute, AttributeLike, operation::OperationLike};
use mlir_sys::MlirStringRef;
use rustc_hash::FxHashSet;

use super::{Place, Row, Setting, Treatment};
use crate::{
    native,
    ops::properties::{Contents, Operation, Properties},
};

/// Lists what MLIR's importer would lose: `[place, name, value]`, and for a parameter its index.
pub const CARRIED: &str = "rarith.carried";

/// What the `llvm` dialect has a place for on parameters, on calls, or as metadata.
const IMPORTED: [&str; 18] = [
    "align",
    "alignstack",
    "inreg",
    "nest",
    "noalias",
    "range",
    "signext",
    "zeroext",
    "alwaysinline",
    "noinline",
    "memory",
    "tbaa",
    "alias.scope",
    "prof",
    "llvm.loop",
    "dbg",
    "llvm.dbg.cu",
    "reqd_work_group_size",
];

/// The properties of `llvm.func` that stand for an attribute that is refused.
const SPELLINGS: [(&str, &str); 10] = [
    ("arm_streaming", "aarch64_pstate_sm_enabled"),
    ("arm_locally_streaming", "aarch64_pstate_sm_body"),
    ("arm_streaming_compatible", "aarch64_pstate_sm_compatible"),
    ("arm_new_za", "aarch64_new_za"),
    ("arm_in_za", "aarch64_in_za"),
    ("arm_out_za", "aarch64_out_za"),
    ("arm_inout_za", "aarch64_inout_za"),
    ("arm_preserves_za", "aarch64_preserves_za"),
    ("instrument_function_entry", "instrument-function-entry"),
    ("instrument_function_exit", "instrument-function-exit"),
];

/// Tells the importer whether to put something in [`CARRIED`].
///
/// # Safety
///
/// The strings must be alive.
pub unsafe extern "C" fn is_carried(
    place: MlirStringRef,
    name: MlirStringRef,
    value: MlirStringRef,
) -> bool {
    // SAFETY: the caller vouches for the strings.
    let [place, name, value] = [place, name, value].map(|text| unsafe { native::bytes(text) });
    let (Some(place), Ok(name)) = (Place::named(place), str::from_utf8(name)) else {
        return false;
    };
    let value = &String::from_utf8_lossy(value);
    !IMPORTED.contains(&name) && Setting { place, name, value }.treatment() != Treatment::Dropped
}

fn word(attribute: Option<Attribute<'_>>) -> &str {
    let bytes = attribute.and_then(Contents::text).unwrap_or_default();
    str::from_utf8(bytes).unwrap_or("?")
}

/// The entries of a `passthrough` or the like, each a name or a name with its value.
fn passed_through(list: Option<Attribute<'_>>, place: Place) -> impl Iterator<Item = Setting<'_>> {
    let entries = list.into_iter().flat_map(Contents::elements);
    entries.map(move |entry| Setting {
        place,
        name: word(entry.element(0).or(Some(entry))),
        value: word(entry.element(1)),
    })
}

/// What the importer left on an operation. What is on a parameter comes with its index.
pub fn carried(operation: Operation<'_>) -> impl Iterator<Item = (Setting<'_>, Option<usize>)> {
    let has_any = operation.discardable_attribute_count() > 0;
    let list = has_any.then(|| operation.discardable_attribute(CARRIED).ok());
    let entries = list.flatten().into_iter().flat_map(Contents::elements);
    entries.filter_map(|entry| {
        let setting = Setting {
            place: Place::named(entry.element(0)?.text()?)?,
            name: word(entry.element(1)),
            value: word(entry.element(2)),
        };
        Some((setting, word(entry.element(3)).parse().ok()))
    })
}

/// All that a function, a global or an instruction says in LLVM's words.
pub fn settings(operation: Operation<'_>) -> impl Iterator<Item = Setting<'_>> {
    let listed = |property, place| passed_through(operation.property(property), place);
    listed("passthrough", Place::Function)
        .chain(listed("target_specific_attrs", Place::Symbol))
        .chain(carried(operation).map(|(setting, _)| setting))
}

/// The value of a setting, which may be empty, if the operation has it and it asks for something.
pub fn find<'c>(operation: Operation<'c>, name: &str) -> Option<&'c str> {
    let found = settings(operation).find(|setting| setting.name == name)?;
    found.row().map(|_| found.value)
}

/// The flags of an `llvm.module_flags`, each with its key and its value as text.
pub fn module_flags(operation: Operation<'_>) -> impl Iterator<Item = (&str, String)> {
    let flags = operation.property("flags").into_iter();
    flags.flat_map(Contents::elements).map(|flag| {
        // SAFETY: the verifier allows only module flags here, and the context owns their parts.
        let pair = unsafe { Attribute::from_raw(native::rustOptModuleFlag(flag.to_raw())) };
        let number = pair.element(1).and_then(Contents::number);
        let value = number.map_or_else(|| word(pair.element(1)).into(), |n| n.to_string());
        (word(pair.element(0)), value)
    })
}

/// Refuses what the table refuses among the things that the importer left on an instruction or
/// on the module.
#[inline]
pub fn check_carried(operation: Operation) -> Result<(), String> {
    // SAFETY: the operation is alive.
    if !unsafe { crate::native::rustOptMayHaveDiscardableAttributes(operation.to_raw()) } {
        return Ok(());
    }
    carried(operation).try_for_each(|(setting, _)| setting.check(setting.place == Place::Metadata))
}

/// Refuses what the table refuses in one parameter's attributes, and what it does not know.
pub fn check_parameter(dictionary: Attribute) -> Result<(), String> {
    for name in (dictionary.keys()).filter_map(|key| key.strip_prefix("llvm.")) {
        if Row::find(Place::Parameter, name).is_none() {
            return Err(format!("`llvm.{name}` is no attribute of a parameter"));
        }
        Setting::new(Place::Parameter, name).check(true)?;
    }
    Ok(())
}

/// Refuses what the table refuses on functions and globals.
#[derive(Default)]
pub struct SymbolChecker {
    /// Most functions share a few lists of attributes.
    passed_lists: FxHashSet<(usize, bool)>,
}

impl SymbolChecker {
    pub fn check(&mut self, symbol: Operation, is_defined: bool) -> Result<(), String> {
        let check = |setting: Setting| setting.check(is_defined);
        let list = symbol.property("passthrough");
        let is_new = |list: &Attribute| {
            let key = (list.to_raw().ptr as usize, is_defined);
            self.passed_lists.insert(key)
        };
        passed_through(list.filter(is_new), Place::Function).try_for_each(check)?;
        (SPELLINGS
            .iter()
            .filter(|(property, _)| symbol.has(property)))
        .try_for_each(|(_, name)| check(Setting::new(Place::Function, name)))?;
        passed_through(symbol.property("target_specific_attrs"), Place::Symbol)
            .chain(carried(symbol).map(|(setting, _)| setting))
            .try_for_each(check)
    }
}
