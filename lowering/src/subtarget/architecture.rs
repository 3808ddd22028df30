//! What a CPU architecture says about its features and processors. All names are LLVM's.

use dialects::Op;

use super::{Features, Subtarget};
use crate::{Target, mir::Opcode};

/// Names with spaces between them, and the features that each of them brings.
pub type Group = (&'static str, &'static [Features]);

pub struct Architecture {
    /// The features that change our code, or that one of those implies.
    pub features: &'static [(&'static str, Features)],
    /// What our code cannot do without.
    pub baseline: Features,
    /// What a machine is taken to have if only a triple names it.
    pub presumed: Features,
    /// The features that tell what a function's surroundings allow, and not what the machine has.
    /// A module's word on them counts whatever the command line says.
    pub binding: Features,
    pub processors: &'static [Group],
    /// The rest of LLVM's features, which matter only for what they imply.
    pub other_features: &'static [Group],
    /// Features that we cannot honour, and what they ask for.
    pub refused: &'static [(&'static str, &'static str)],
    /// Those of `other_features` that the calling convention uses, and that all processors have.
    pub indispensable: &'static [&'static str],
    /// Whether a stack protector's value is in the thread's control block, and not in a global.
    pub reads_guard_from_thread: bool,
    /// How the last parts of some triples begin, and what those systems turn on.
    pub systems: &'static [Group],
    /// The processors whose cores differ from that of the target's own.
    pub cores: &'static [(&'static str, Core)],
    /// `None` if it has no protection for branches.
    pub branch_property: Option<BranchProperty>,
    /// The features of the machine that is compiling, if it has this architecture.
    pub host: fn() -> Option<Features>,
    /// The table's rows that select an op, narrowest first.
    pub rows_selecting: fn(Op) -> &'static [Selects],
    pub target: fn(Subtarget) -> Box<dyn Target>,
}

/// The GNU property that lists the protections of branches, and its bit for each. Zero is for one
/// that the architecture lacks.
#[derive(Clone, Copy)]
pub struct BranchProperty {
    pub number: u32,
    pub landing_pads: u32,
    pub signed_returns: u32,
    pub shadow_stack: u32,
}

/// How a processor runs instructions. See [`Target::issue_width`] and the methods after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Core {
    pub issue_width: u8,
    pub is_in_order: bool,
    pub has_short_window: bool,
}

/// A row that computes an op from the registers of its operands, in their order.
pub struct Selects {
    pub row: Opcode,
    pub lane_bits: u32,
    /// 1 for a scalar. A vector with fewer lanes uses the low ones.
    pub lanes: u32,
    pub requires: Features,
}

/// What a name in a list of features does.
pub(super) enum Meaning {
    Feature(Features),
    Implies(Features),
    Refused(&'static str),
}

impl Architecture {
    pub fn processor(&self, name: &str) -> Option<Features> {
        find(self.processors, name).map(Features::union)
    }

    pub(super) fn meaning(&self, name: &str) -> Option<Meaning> {
        let implied = || find(self.other_features, name).map(Features::union);
        (find(self.features, name).map(Meaning::Feature))
            .or_else(|| find(self.refused, name).map(Meaning::Refused))
            .or_else(|| implied().map(Meaning::Implies))
    }

    /// A feature, with all that imply it.
    pub(super) fn dependents(&self, feature: Features) -> Features {
        let all = self.features.iter().map(|&(_, each)| each);
        all.filter(|each| each.contains(feature))
            .fold(Features::NONE, |found, each| found | each.alone())
    }

    /// The names of the features in a set.
    pub fn names(&self, set: Features) -> impl Iterator<Item = &'static str> {
        let members = self.features.iter();
        members.filter_map(move |&(name, each)| set.contains(each.alone()).then_some(name))
    }
}

pub(super) fn find<T: Copy>(groups: &[(&str, T)], name: &str) -> Option<T> {
    let has_name = |(names, _): &&(&str, T)| names.split(' ').any(|each| each == name);
    groups.iter().find(has_name).map(|&(_, found)| found)
}
