//! Which processor of an architecture the code is for: its features, and its core.
//!
//! `--target`, `-mcpu` and `-mattr` say what the machine has. What they leave open, each function's
//! `target-cpu` and `target-features` say.

mod architecture;
mod features;

use std::{fmt, sync::Mutex};

use architecture::Meaning;
pub use architecture::{Architecture, BranchProperty, Core, Group, Selects};
use dialects::{Op, Type};
pub use features::Features;

use crate::{Target, mir::Opcode};

/// The name for the machine that is compiling.
const NATIVE: &str = "native";

/// The result of a request, or why it is refused.
type Answer = Result<Subtarget, String>;

#[derive(Clone, Copy)]
pub struct Subtarget {
    pub architecture: &'static Architecture,
    pub features: Features,
    pub core: Core,
    /// Whether its system has thread-local storage only by way of a library.
    pub emulates_tls: bool,
    /// Whether the system is another than Linux, which alone has the stack's guard in each thread.
    is_foreign: bool,
    /// Whether a function's attributes choose the processor.
    is_open: bool,
    /// The features that `-mattr` settled.
    settled: Features,
}

impl Subtarget {
    /// A machine that the user named.
    pub const fn new(architecture: &'static Architecture, features: Features, core: Core) -> Self {
        Self {
            architecture,
            features,
            core,
            emulates_tls: false,
            is_foreign: false,
            is_open: false,
            settled: Features::NONE,
        }
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// The row that computes `op` on `ty` by itself, if this processor has one.
    #[inline]
    pub fn row_for(&self, op: Op, ty: Type) -> Option<Opcode> {
        let fits = |row: &&Selects| {
            row.lane_bits == ty.lane_bits()
                && (row.lanes > 1) == ty.is_vector()
                && row.lanes >= ty.lanes()
                && self.has(row.requires)
        };
        let rows = (self.architecture.rows_selecting)(op);
        rows.iter().find(fits).map(|found| found.row)
    }

    /// The same architecture, when only a triple names it.
    pub fn left_open(self) -> Self {
        Self {
            features: self.architecture.presumed,
            is_open: true,
            ..self
        }
    }

    /// With what the system in `triple` asks of all code.
    pub fn on_system(mut self, triple: &str) -> Self {
        let environment = triple.rsplit('-').next().unwrap_or_default();
        let android = environment.strip_prefix("android");
        self.emulates_tls |=
            android.is_some_and(|level| level.parse::<u32>().is_ok_and(|n| n < 29));
        self.is_foreign |= !triple.contains("linux");
        for &(start, features) in self.architecture.systems {
            if environment.starts_with(start) {
                self.features = self.features | Features::union(features);
            }
        }
        self
    }

    /// Whether the value for stack protectors is where our code reads it.
    pub fn has_stack_guard(&self) -> bool {
        !(self.is_foreign && self.architecture.reads_guard_from_thread)
    }

    /// What `-mcpu` makes of it.
    pub fn with_processor(self, name: &str) -> Answer {
        let features = match name {
            NATIVE => (self.architecture.host)().ok_or("this machine has another architecture")?,
            _ => (self.architecture.processor(name))
                .ok_or_else(|| format!("unknown processor '{name}'"))?,
        };
        Ok(Self {
            is_open: false,
            ..self.on_processor(name, features)
        })
    }

    /// What `-mattr` makes of it. The list has commas between its features.
    pub fn with_features(mut self, list: &str) -> Answer {
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let touched = self.apply(item)?;
            let unknown = || format!("unknown feature '{item}'");
            self.settled = self.settled | touched.ok_or_else(unknown)?;
        }
        Ok(self)
    }

    /// What a function's attributes make of it. As in LLVM, a name that is unknown says nothing.
    pub fn for_function(self, processor: Option<&str>, list: &str) -> Answer {
        let known = processor.and_then(|name| Some((name, self.architecture.processor(name)?)));
        let mut own = match known {
            Some((name, features)) if self.is_open => self.on_processor(name, features),
            _ => self,
        };
        for item in list.split(',') {
            own.apply(item)?;
        }
        let open = match self.is_open {
            true => !self.settled,
            false => !self.settled & self.architecture.binding,
        };
        own.features = own.features & open | self.features & !open;
        own.checked(!self.architecture.binding & open)
    }

    /// Refuses a machine that lacks what our code needs. The user could still vouch for `open`.
    fn checked(self, open: Features) -> Answer {
        let missing = self.architecture.baseline & !self.features;
        if missing == Features::NONE {
            return Ok(self);
        }
        let names: Vec<_> = self.architecture.names(missing).collect();
        let advice = match open.contains(missing) {
            true => "; if the machine has more, name it with --target or -mcpu",
            false => "",
        };
        let names = names.join(", ");
        Err(format!(
            "rust-opt's code needs {names}, which this processor is said to lack{advice}"
        ))
    }

    /// Refuses what `-mcpu` and `-mattr` made, if no function could run on it.
    pub fn usable(self) -> Answer {
        self.checked(Features::NONE)
    }

    /// The target that compiles for it. There is one for each distinct value.
    pub fn target(self) -> &'static dyn Target {
        static MADE: Mutex<Vec<(Subtarget, &'static dyn Target)>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().expect("nothing panics while it is held");
        if let Some(&(_, target)) = made.iter().find(|(other, _)| *other == self) {
            return target;
        }
        let target = &*Box::leak((self.architecture.target)(self));
        made.push((self, target));
        target
    }

    fn on_processor(self, name: &str, features: Features) -> Self {
        let architecture = self.architecture;
        let reservations = self.features & architecture.binding & !architecture.baseline;
        Self {
            features: features | reservations,
            core: architecture::find(architecture.cores, name).unwrap_or(self.core),
            ..self
        }
    }

    /// Applies `+name` or `-name`. Gives the features that it speaks of, if the name is known.
    fn apply(&mut self, item: &str) -> Result<Option<Features>, String> {
        let (name, is_on) = match item.strip_prefix('-') {
            Some(name) => (name, false),
            None => (item.strip_prefix('+').unwrap_or(item), true),
        };
        if !is_on && self.architecture.indispensable.contains(&name) {
            return Err(format!(
                "`-{name}` changes how calls pass values, which is not supported"
            ));
        }
        let Some(meaning) = self.architecture.meaning(name) else {
            return Ok(None);
        };
        let touched = match (meaning, is_on) {
            (Meaning::Feature(features) | Meaning::Implies(features), true) => features,
            (Meaning::Feature(feature), false) => self.architecture.dependents(feature),
            (Meaning::Refused(what), true) => {
                return Err(format!("`+{name}` asks for {what}, which is not supported"));
            }
            (_, false) => Features::NONE,
        };
        self.features = match is_on {
            true => self.features | touched,
            false => self.features & !touched,
        };
        Ok(Some(touched))
    }
}

impl PartialEq for Subtarget {
    fn eq(&self, other: &Self) -> bool {
        let facts = |each: &Self| {
            (
                each.features,
                each.core,
                each.emulates_tls,
                each.is_foreign,
                each.is_open,
                each.settled,
            )
        };
        std::ptr::eq(self.architecture, other.architecture) && facts(self) == facts(other)
    }
}

impl fmt::Debug for Subtarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = self.architecture.names(self.features);
        f.debug_set().entries(names).finish()
    }
}
