//! Why a loop stays scalar, in words that tell a user what to change.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Uncounted,
    TooLarge,
    Effect,
    Branching,
    HasVectors,
    Type,
    Conditional,
    Recurrence,
    StrictOrder,
    Dependence,
    UnknownAddress,
    TooManyArrays,
    Scattered,
    NoGain,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Uncounted => "its number of iterations is not known when it starts",
            Self::TooLarge => "its body is too large",
            Self::Effect => "it has a call, or an access that is volatile or atomic",
            Self::Branching => "it has a switch, or a cycle with two ways in",
            Self::Type => "it has a type that no lane holds",
            Self::HasVectors => "it already uses vectors",
            Self::Conditional => "a division or an access under a condition is unsafe without it",
            Self::Recurrence => "each iteration needs the result of the one before",
            Self::StrictOrder => "it adds or multiplies floats in order; `reassoc` would free it",
            Self::Dependence => "an iteration touches memory that a close one writes",
            Self::UnknownAddress => {
                "an address does not move evenly, and may overlap a store; `noalias` may help"
            }
            Self::TooManyArrays => "too many of its arrays may overlap; `noalias` would help",
            Self::Scattered => "its accesses are too far apart to fill vectors",
            Self::NoGain => "vectors would be no faster",
        })
    }
}
