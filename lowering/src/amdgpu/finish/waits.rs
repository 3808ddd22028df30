//! The counters of memory operations in flight, and the longest wait that each instruction allows.
//!
//! A mark's age is the number of operations that were started after it and must finish after it.

use std::fmt;

use super::track::{Filler, Mark, Marks, Registers, Step};
use crate::{
    amdgpu::{
        chip::{Chip, Generation},
        registers::{NULL, sgpr},
        table::{Unit, op},
    },
    mir::{PhysReg, Properties},
};

/// The operand of `s_waitcnt`: how many operations may still be in flight, if that matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WaitCounts {
    pub vector: Option<u8>,
    pub local: Option<u8>,
}

impl WaitCounts {
    pub const NONE: Self = Self {
        vector: None,
        local: None,
    };
    /// Also waits for exports, of which there are none of ours.
    pub const EVERYTHING: Self = Self {
        vector: Some(0),
        local: Some(0),
    };

    pub const fn pack(self) -> i64 {
        const fn byte(count: Option<u8>) -> u8 {
            if let Some(count) = count {
                count
            } else {
                u8::MAX
            }
        }
        i16::from_le_bytes([byte(self.vector), byte(self.local)]) as i64
    }

    pub fn unpack(number: i64) -> Self {
        let [vector, local] = (number as i16)
            .to_le_bytes()
            .map(|count| Some(count).filter(|&count| count != u8::MAX));
        Self { vector, local }
    }

    /// Whether an encoded operand waits for any vector memory operation.
    pub fn counts_vector_memory(chip: Chip, encoded: u16) -> bool {
        let none = Self {
            vector: Some(0),
            local: None,
        };
        let field = Self::NONE.encode(chip) ^ none.encode(chip);
        encoded & field != field
    }

    pub fn encode(self, chip: Chip) -> u16 {
        let vector = u16::from(self.vector.unwrap_or(MOST_VECTOR));
        let local = u16::from(self.local.unwrap_or(most_local(chip)));
        let exports = if self == Self::EVERYTHING { 0 } else { 7 };
        match chip.generation() {
            Generation::Gfx11 | Generation::Gfx12 => vector << 10 | local << 4 | exports,
            _ => vector >> 4 << 14 | local << 8 | exports << 4 | vector & 15,
        }
    }
}

impl fmt::Display for WaitCounts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let exports = (*self == Self::EVERYTHING).then_some(0);
        let counts = [
            ("vmcnt", self.vector),
            ("expcnt", exports),
            ("lgkmcnt", self.local),
        ];
        let named: Vec<_> = counts
            .into_iter()
            .filter_map(|(name, count)| Some(format!("{name}({})", count?)))
            .collect();
        f.write_str(&named.join(" "))
    }
}

/// The counts that mean no wait.
const MOST_VECTOR: u8 = 63;

fn most_local(chip: Chip) -> u8 {
    if chip.is_gfx9() { 15 } else { 63 }
}

/// The tags. An unordered operation is known to be done only once its counter is zero.
const VECTOR: u8 = 0;
const LOCAL: u8 = 1;
const UNORDERED_VECTOR: u8 = 2;
const UNORDERED_LOCAL: u8 = 3;
const STORES: u8 = 4;
/// GFX12 counts scalar loads by themselves.
const SCALAR: u8 = 5;

/// A register of the trap handler, which stands for the memory that scalar loads are reading. A store
/// goes through another cache, and can overtake them (LLVM issue 203610).
const CHANGING_MEMORY: PhysReg = sgpr(108);
/// Another, for the LDS that loads from buffers are filling.
const FILLED_LOCAL: PhysReg = sgpr(109);

#[derive(Clone, Default)]
pub struct Waits {
    marks: Marks,
    /// The registers of all marks. Most instructions touch none.
    in_flight: Registers,
}

impl Waits {
    /// Returns whether that told it anything new.
    pub fn merge(&mut self, other: &Self) -> bool {
        self.in_flight = self.in_flight | other.in_flight;
        self.marks.merge(&other.marks)
    }

    /// A caller leaves its loads for the callee to wait for, and its stores in flight.
    pub fn enter_callable(&mut self, chip: Chip) -> &'static [Filler] {
        if chip.has(op::S_WAITCNT_VSCNT) {
            self.start(STORES, Registers::NONE);
        }
        match chip.is_gfx12() {
            true => &[
                (op::S_WAIT_LOADCNT_DSCNT, 0),
                (op::S_WAIT_EXPCNT, 0),
                (op::S_WAIT_SAMPLECNT, 0),
                (op::S_WAIT_BVHCNT, 0),
                (op::S_WAIT_KMCNT, 0),
            ],
            false => const { &[(op::S_WAITCNT, WaitCounts::EVERYTHING.pack())] },
        }
    }

    /// The next wait that `step` needs. If it is a wait itself, as much of it as is needed.
    pub fn before(&self, chip: Chip, step: &Step) -> Option<Filler> {
        if self.marks.0.is_empty() {
            return None;
        }
        let asked = match step.opcode {
            op::S_WAITCNT_VSCNT => {
                return self
                    .marks
                    .0
                    .iter()
                    .any(|mark| mark.tag == STORES)
                    .then_some((step.opcode, 0));
            }
            op::S_WAITCNT => WaitCounts::unpack(step.immediate),
            op::S_SETPC_B64 => WaitCounts::EVERYTHING,
            _ => WaitCounts::NONE,
        };
        // A call's arguments are the callee's to wait for.
        let used = if step.opcode == op::S_SWAPPC_B64 {
            step.reads & Registers::SCALARS | step.writes
        } else {
            step.reads | step.writes
        };
        let used =
            used | Registers::span(CHANGING_MEMORY, 1).only_if(step.stores_through_vector_memory());
        let needs_local =
            asked.local.is_some() || matches!(step.unit, Unit::LocalMemory | Unit::FlatMemory);
        let used = used | Registers::span(FILLED_LOCAL, 1).only_if(needs_local);
        if asked == WaitCounts::NONE && !self.in_flight.overlaps(used) {
            return None;
        }
        let mut counts = WaitCounts::NONE;
        for mark in self.marks.0.iter().filter(|mark| mark.tag != STORES) {
            let (count, is_asked, most) = match mark.tag {
                SCALAR if asked.local.is_some() || mark.registers.overlaps(used) => {
                    return Some((op::S_WAIT_KMCNT, 0));
                }
                SCALAR => continue,
                VECTOR | UNORDERED_VECTOR => {
                    (&mut counts.vector, asked.vector.is_some(), MOST_VECTOR)
                }
                _ => (&mut counts.local, asked.local.is_some(), most_local(chip)),
            };
            if is_asked || mark.registers.overlaps(used) {
                let allowed = if is_asked { 0 } else { mark.age.min(most - 1) };
                *count = Some(count.map_or(allowed, |known| known.min(allowed)));
            }
        }
        Some(
            match (counts.vector.map(i64::from), counts.local.map(i64::from)) {
                (None, None) => return None,
                _ if !chip.is_gfx12() => (op::S_WAITCNT, counts.pack()),
                (Some(vector), Some(local)) => (op::S_WAIT_LOADCNT_DSCNT, vector << 8 | local),
                (Some(vector), None) => (op::S_WAIT_LOADCNT, vector),
                (None, Some(local)) => (op::S_WAIT_DSCNT, local),
            },
        )
    }

    pub fn after(&mut self, chip: Chip, step: &Step) {
        if step.unit.is_valu() {
            return;
        }
        let counts_stores_apart = chip.has(op::S_WAITCNT_VSCNT) && step.writes.is_empty();
        let [low, high, ..] = step.immediate.to_le_bytes().map(Some);
        let counts = |vector, local| WaitCounts { vector, local };
        match (step.opcode, step.unit) {
            (op::S_WAITCNT, _) => self.wait(WaitCounts::unpack(step.immediate)),
            (op::S_WAIT_LOADCNT, _) => self.wait(counts(low, None)),
            (op::S_WAIT_DSCNT, _) => self.wait(counts(None, low)),
            (op::S_WAIT_LOADCNT_DSCNT, _) => self.wait(counts(high, low)),
            (op::S_WAIT_KMCNT, _) => {
                self.marks.0.retain(|mark| mark.tag != SCALAR);
                self.wait(WaitCounts::NONE);
            }
            (op::GLOBAL_WB, _) => self.start(STORES, Registers::NONE),
            (op::S_WAITCNT_VSCNT, _) => self.marks.0.retain(|mark| mark.tag != STORES),
            (op::S_SWAPPC_B64, _) => {
                self.marks.0.clear();
                self.enter_callable(chip);
            }
            (op::BUFFER_WBL2_AGENT | op::BUFFER_WBL2_SYSTEM, _) => {
                self.start(UNORDERED_VECTOR, Registers::NONE)
            }
            _ if step.fills_local => self.start(VECTOR, Registers::span(FILLED_LOCAL, 1)),
            _ if step.properties.contains(Properties::BARRIER) => {}
            (_, Unit::ScalarMemory) => {
                let memory =
                    Registers::span(CHANGING_MEMORY, 1).only_if(step.reads_changing_memory);
                let tag = if chip.is_gfx12() {
                    SCALAR
                } else {
                    UNORDERED_LOCAL
                };
                self.start(tag, step.writes | memory)
            }
            (_, Unit::LocalMemory) => self.start(LOCAL, step.writes),
            (_, Unit::VectorMemory) => self.start(
                if counts_stores_apart { STORES } else { VECTOR },
                step.writes,
            ),
            (_, Unit::FlatMemory) => {
                self.start(
                    if counts_stores_apart {
                        STORES
                    } else {
                        UNORDERED_VECTOR
                    },
                    step.writes,
                );
                self.start(UNORDERED_LOCAL, step.writes);
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: u8, written: Registers) {
        if matches!(tag, VECTOR | LOCAL) {
            // Those too old to tell apart share a mark, which keeps the list short.
            let mut oldest = Registers::NONE;
            self.marks.0.retain_mut(|mark| {
                mark.age += u8::from(mark.tag == tag);
                if mark.age >= MOST_VECTOR {
                    oldest = oldest | mark.registers;
                }
                mark.age < MOST_VECTOR
            });
            if !oldest.is_empty() {
                self.marks.add(Mark {
                    tag,
                    age: MOST_VECTOR - 1,
                    registers: oldest,
                });
            }
        }
        // No instruction names `null`, so it can stand for the operation itself.
        let registers = written | Registers::span(NULL, 1);
        self.in_flight = self.in_flight | registers;
        self.marks.add(Mark {
            tag,
            age: 0,
            registers,
        });
    }

    fn wait(&mut self, counts: WaitCounts) {
        self.marks.0.retain(|mark| match mark.tag {
            VECTOR | UNORDERED_VECTOR => counts.vector.is_none_or(|count| mark.age < count),
            LOCAL | UNORDERED_LOCAL => counts.local.is_none_or(|count| mark.age < count),
            _ => true,
        });
        let left = self.marks.0.iter();
        self.in_flight = left.fold(Registers::NONE, |all, mark| all | mark.registers);
    }
}
