//! What each operation computes: the oracle for folding, interpreting and testing.

use crate::{Constant, Op, Type};

/// The result, of type `ty`, of `op` on constants.
///
/// `None` if that is undefined or poison, or known only within an error bound.
pub fn evaluate(_op: Op, _ty: Type, _operands: &[(Type, &Constant)]) -> Option<Constant> {
    None
}
