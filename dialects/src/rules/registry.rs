//! What is recorded of each rule, and the table that both records and dispatches a family's rules.

use crate::Flags;

/// Rules on one topic.
#[derive(Debug)]
pub struct Family {
    pub title: &'static str,
    /// What happens to a root: "fused", as in "not fused".
    pub outcome: &'static str,
    pub rules: &'static [Rule],
}

/// One rewrite.
#[derive(Debug)]
pub struct Rule {
    /// The name of its function.
    pub name: &'static str,
    /// What it does, and when. Capital letters are constants.
    pub formula: &'static str,
    /// The flags that every operation needs whose rounding the rule changes. None if it is exact.
    pub licence: Flags,
    /// Inputs that it fires on, in the notation of [`crate::example`].
    pub examples: &'static [&'static str],
}

/// A rule that fired.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<V> {
    /// The rule's name.
    pub rule: &'static str,
    pub replacement: V,
}

/// Defines a family's `FAMILY`, `has_rules` and `apply`.
///
/// `only_if` names a quick test that every root of the family passes. Each entry names a function,
/// the roots to call it on, and its licence unless it is exact; then its formula and examples.
macro_rules! family {
    (
        $title:literal, $outcome:literal, only_if $gate:path;
        $($rule:ident on $roots:pat $(, under $($licence:ident)|+)? =>
            $formula:literal [$($example:literal),+ $(,)?])+
    ) => {
        pub(super) static FAMILY: super::Family = super::Family {
            title: $title,
            outcome: $outcome,
            rules: &[$(super::Rule {
                name: stringify!($rule),
                formula: $formula,
                licence: $crate::Flags::NONE$($(.union($crate::Flags::$licence))+)?,
                examples: &[$($example),+],
            }),+],
        };

        pub(super) const fn has_rules(op: Op) -> bool {
            $(matches!(op, $roots))||+
        }

        #[inline]
        pub(super) fn apply<G: Graph>(
            g: &mut G,
            root: &Root<G::Value>,
        ) -> Option<super::Rewrite<G::Value>> {
            if !$gate(root) {
                return None;
            }
            $(if matches!(root.op, $roots) && let Some(replacement) = $rule(g, root) {
                return Some(super::Rewrite { rule: stringify!($rule), replacement });
            })+
            None
        }
    };
}
pub(super) use family;
