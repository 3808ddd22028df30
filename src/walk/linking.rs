//! What a module as a whole asks of the linker: its comdats and its flags.

use lowering::{Error, ir::Group};
use rustc_hash::FxHashMap;

use super::{LocationList, body, operations};
use crate::{
    failure::Reading,
    langref::{Place, Setting, Treatment, stated},
    ops::{
        properties::{Contents, Operation, Properties},
        structure,
    },
};

/// By the dialect's numbers.
const SELECTION_KINDS: [&str; 5] = [
    "comdat any",
    "comdat exactmatch",
    "comdat largest",
    "comdat nodeduplicate",
    "comdat samesize",
];

#[derive(Default)]
pub struct Linking<'c> {
    /// Each with its selection kind.
    comdats: FxHashMap<&'c [u8], &'static str>,
    pub allows_interposition: bool,
}

impl<'c> Linking<'c> {
    /// These may come after the symbols that they concern.
    pub fn read(module: Operation<'c>, locations: &mut LocationList<'c>) -> Result<Self, Error> {
        let mut linking = Self::default();
        let mut refuse = |operation, message| Error::new(locations.add(operation), message);
        stated::check_carried(module).map_err(|message| refuse(module, message))?;
        for operation in body(module).into_iter().flat_map(operations) {
            match structure::name(operation) {
                "llvm.comdat" => linking.add_comdats(operation),
                "llvm.module_flags" => {
                    (linking.add_flags(operation)).map_err(|message| refuse(operation, message))?;
                }
                _ => {}
            }
        }
        Ok(linking)
    }

    fn add_comdats(&mut self, table: Operation<'c>) {
        for selector in structure::children(table) {
            let name = selector.text("sym_name").unwrap_or_default();
            let kind = selector.number("comdat").unwrap_or(0);
            self.comdats.insert(name, SELECTION_KINDS[kind as usize]);
        }
    }

    fn add_flags(&mut self, flags: Operation) -> Reading<()> {
        for (name, value) in stated::module_flags(flags) {
            let (place, value) = (Place::ModuleFlag, &*value);
            let flag = Setting { place, name, value };
            flag.check(true)?;
            self.allows_interposition |=
                name == "SemanticInterposition" && flag.treatment() == Treatment::Honoured;
        }
        Ok(())
    }

    /// The group of a function or a global.
    pub fn group(&self, definition: Operation<'c>) -> Reading<Option<Group>> {
        let Some(name) = definition.property("comdat").and_then(Contents::leaf_name) else {
            return Ok(None);
        };
        let kind = *self.comdats.get(name).ok_or("the comdat is not declared")?;
        Setting::new(Place::Symbol, kind).check(true)?;
        Ok(Some(Group {
            name: super::symbols::linker_name(name)?.into(),
            is_deduplicated: kind == "comdat any",
        }))
    }
}
