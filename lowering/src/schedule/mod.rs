//! Orders each block's instructions before allocation.

use crate::{Target, mir};

pub fn schedule(_function: &mut mir::Function, _target: &dyn Target) {}
