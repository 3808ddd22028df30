//! GFX12's hazard: once the vector unit has read a pair of scalar registers, a later write to it
//! is not interlocked, and its readers need an `s_wait_alu`.
//!
//! Source: LLVM's `AMDGPUWaitSGPRHazards.cpp`, which the tests also apply to our code.

use super::track::{Filler, Step};
use crate::amdgpu::{
    registers::VCC,
    table::{Unit, op},
};

/// The operands of `s_wait_alu`. Each clears one field, so their `&` waits for several.
const NOTHING: i64 = 0xff9f;
pub const SALU_HAS_WRITTEN: i64 = 0xff9e;
const VALU_HAS_WRITTEN_VCC: i64 = 0xff9d;
const VALU_HAS_WRITTEN_SCALARS: i64 = 0xf19f;

/// A bit for each scalar register.
type Scalars = u128;
const VCC_PAIR: Scalars = 3 << VCC.index;
/// All but `m0`, `null` and `exec`.
const AFFECTED: Scalars = (1 << 124) - 1;
const EVEN: Scalars = Scalars::MAX / 3;

#[derive(Clone, Copy, PartialEq)]
pub struct ScalarWrites {
    /// The pairs that the vector unit may have read.
    exposed: Scalars,
    by_salu: Scalars,
    by_valu: Scalars,
}

impl ScalarWrites {
    pub fn new(is_callable: bool) -> Self {
        Self {
            exposed: if is_callable { AFFECTED } else { 0 },
            by_salu: 0,
            by_valu: 0,
        }
    }

    /// Returns whether that told it anything new.
    pub fn merge(&mut self, other: &Self) -> bool {
        let old = *self;
        self.exposed |= other.exposed;
        self.by_salu |= other.by_salu;
        self.by_valu |= other.by_valu;
        *self != old
    }

    pub fn fix_before(&self, step: &Step) -> Option<Filler> {
        let (of_salu, of_valu) = match step.unit {
            _ if step.leaves() => (self.by_salu, self.by_valu),
            Unit::Salu | Unit::Control => (self.by_salu & step.reads.scalars(), 0),
            unit if unit.is_valu() => {
                let reads = step.reads.scalars();
                (self.by_salu & reads, self.by_valu & reads)
            }
            _ => return None,
        };
        let needs = [
            (of_salu, SALU_HAS_WRITTEN),
            (of_valu & VCC_PAIR, VALU_HAS_WRITTEN_VCC),
            (of_valu & !VCC_PAIR, VALU_HAS_WRITTEN_SCALARS),
        ];
        let needed = needs.into_iter().filter(|need| need.0 != 0);
        let fields = needed.fold(NOTHING, |fields, need| fields & need.1);
        (fields != NOTHING).then_some((op::S_WAITCNT_DEPCTR, fields))
    }

    pub fn after(&mut self, step: &Step) {
        let (reads, writes) = (step.reads.scalars() & AFFECTED, step.writes.scalars());
        match step.unit {
            _ if step.opcode == op::S_WAITCNT_DEPCTR => {
                let waits_for = |field: i64| step.immediate & !field & NOTHING == 0;
                if waits_for(SALU_HAS_WRITTEN) {
                    self.by_salu = 0;
                }
                self.settle_valu(
                    waits_for(VALU_HAS_WRITTEN_VCC),
                    waits_for(VALU_HAS_WRITTEN_SCALARS),
                );
            }
            Unit::ScalarMemory if step.opcode != op::S_SENDMSG_RTN_B32 => {
                (self.by_salu, self.by_valu) = (0, 0)
            }
            Unit::Salu | Unit::Control => {
                if step.opcode == op::S_SWAPPC_B64 {
                    self.exposed = AFFECTED;
                }
                // The scalar unit waits by itself for what the vector one writes.
                self.settle_valu(reads & VCC_PAIR != 0, false);
                self.by_salu |= writes & self.exposed;
            }
            unit if unit.is_valu() => {
                self.exposed |= ((reads | reads >> 1) & EVEN) * 3;
                self.by_valu |= writes & self.exposed;
            }
            _ => {}
        }
    }

    fn settle_valu(&mut self, vcc: bool, others: bool) {
        self.by_valu &= if vcc { 0 } else { VCC_PAIR } | if others { 0 } else { !VCC_PAIR };
    }
}
