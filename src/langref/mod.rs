//! LLVM's attributes, flags, metadata and module flags: each is honoured, dropped or refused.
//!
//! [`table`] decides, and [`stated`] finds them on operations. What MLIR's importer would lose
//! travels in one more attribute, so the walk's check serves LLVM IR and the `llvm` dialect alike.
//!
//! A name without a row is dropped, as LLVM drops it: the tests give each of LLVM's keywords a row,
//! and rows with a `*` cover the families of strings that its back ends read.

mod manual;
pub mod stated;
mod table;

use std::sync::LazyLock;

pub use manual::manual;
use rustc_hash::FxHashMap;

/// What a name is attached to. Each has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Function,
    Parameter,
    Symbol,
    Instruction,
    Metadata,
    ModuleFlag,
}

impl Place {
    /// Each with its word in [`stated::CARRIED`], and its rows.
    const ALL: [(Self, &str, &[Row]); 6] = [
        (Self::Function, "function", table::FUNCTION),
        (Self::Parameter, "parameter", table::PARAMETER),
        (Self::Symbol, "symbol", table::SYMBOL),
        (Self::Instruction, "instruction", table::INSTRUCTION),
        (Self::Metadata, "metadata", table::METADATA),
        (Self::ModuleFlag, "module flag", table::MODULE_FLAG),
    ];

    fn named(word: &[u8]) -> Option<Self> {
        let found = Self::ALL.iter().find(|each| each.1.as_bytes() == word);
        found.map(|each| each.0)
    }

    fn rows(self) -> &'static [Row] {
        Self::ALL[self as usize].2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Honoured,
    /// The program means the same without it.
    Dropped,
    Refused,
    /// Refused on a definition. It makes no difference to those who only use the symbol.
    RefusedToDefine,
}

/// Some names that are treated alike.
pub struct Row {
    names: &'static str,
    treatment: Treatment,
    /// How it is honoured, or why it is dropped or refused.
    note: &'static str,
    /// The values that ask for nothing.
    idle_values: &'static [&'static str],
}

const fn honoured(names: &'static str, how: &'static str) -> Row {
    Row::new(names, Treatment::Honoured, how)
}

const fn dropped(names: &'static str, why: &'static str) -> Row {
    Row::new(names, Treatment::Dropped, why)
}

const fn refused(names: &'static str, why: &'static str) -> Row {
    Row::new(names, Treatment::Refused, why)
}

const fn refused_to_define(names: &'static str, why: &'static str) -> Row {
    Row::new(names, Treatment::RefusedToDefine, why)
}

impl Row {
    const fn new(names: &'static str, treatment: Treatment, note: &'static str) -> Self {
        Self {
            names,
            treatment,
            note,
            idle_values: &[],
        }
    }

    const fn unless(self, idle_values: &'static [&'static str]) -> Self {
        Self {
            idle_values,
            ..self
        }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(", ")
    }

    fn find(place: Place, name: &str) -> Option<&'static Self> {
        type Index = FxHashMap<&'static str, &'static Row>;
        static INDICES: LazyLock<[Index; Place::ALL.len()]> = LazyLock::new(|| {
            let named = |row: &'static Row| row.names().map(move |name| (name, row));
            Place::ALL.map(|(_, _, rows)| rows.iter().flat_map(named).collect())
        });
        let covers = |row: &&Row| {
            let mut families = row.names().filter_map(|each| each.strip_suffix('*'));
            families.any(|start| name.starts_with(start))
        };
        let in_family = || (place.rows().iter()).find(|row| row.names.contains('*') && covers(row));
        let listed = INDICES[place as usize].get(name).copied();
        listed.or_else(in_family)
    }
}

/// One attribute, flag or piece of metadata in the input.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub place: Place,
    pub name: &'a str,
    /// Empty if it has none.
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    /// One without a value.
    pub fn new(place: Place, name: &'a str) -> Self {
        let value = "";
        Self { place, name, value }
    }

    fn row(self) -> Option<&'static Row> {
        Row::find(self.place, self.name).filter(|row| !row.idle_values.contains(&self.value))
    }

    pub fn treatment(self) -> Treatment {
        self.row().map_or(Treatment::Dropped, |row| row.treatment)
    }

    /// Says why it is refused, if it is.
    pub fn check(self, is_on_definition: bool) -> Result<(), String> {
        let Some(row) = self.row().filter(|row| match row.treatment {
            Treatment::Honoured | Treatment::Dropped => false,
            Treatment::Refused => true,
            Treatment::RefusedToDefine => is_on_definition,
        }) else {
            return Ok(());
        };
        let (name, why) = (self.name, row.note);
        Err(match self.place {
            Place::Parameter => format!("a parameter with `{name}` is not supported: {why}"),
            Place::Metadata => format!("`!{name}` is not supported: {why}"),
            Place::ModuleFlag => format!("the module flag `{name}` is not supported: {why}"),
            _ => format!("`{name}` is not supported: {why}"),
        })
    }
}
