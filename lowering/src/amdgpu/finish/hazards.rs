//! Sequences that a chip gets wrong, and what must go between their two instructions.
//!
//! Each record names its source: the function of LLVM's `GCNHazardRecognizer.cpp` that has the same
//! rule. The tests also have llc apply those functions to our code.

use std::sync::OnceLock;

use super::{
    WaitCounts,
    track::{Filler, Mark, Marks, Registers, Step, crosses_lanes},
};
use crate::{
    amdgpu::{
        chip::{Chip, Model},
        registers::{M0, VCC},
        table::{Unit, fills_local, op},
    },
    mir::{Function, Inst, Properties},
};

/// An instruction's `cause` registers are in danger until enough has passed. One whose `victim`
/// registers include any of them gets the `fix` first.
#[derive(Clone, Copy)]
struct Hazard {
    cause: fn(&Step) -> Registers,
    victim: fn(&Step) -> Registers,
    expiry: Expiry,
    fix: Filler,
}

#[derive(Clone, Copy)]
enum Expiry {
    /// Each instruction is one wait state, and `s_nop` as many as it says.
    WaitStates(u8),
    /// The same, but a matrix instruction may add to exactly those registers at once.
    Accumulating(u8),
    /// This many vector ALU instructions, or one for which the function holds.
    Valu(u8, fn(&Step) -> bool),
    /// The first instruction for which the function holds.
    Cleared(fn(&Step) -> bool),
    /// The same, but the danger starts only at a branch.
    AfterBranch(fn(&Step) -> bool),
}

/// The operands of `s_waitcnt_depctr` that wait for one thing each.
const MEMORY_HAS_READ_SOURCES: i64 = 0xff03;
const VALU_HAS_WRITTEN: i64 = 0x0f9f;

impl Step {
    fn valu_writes(&self, bank: Registers) -> Registers {
        (self.writes & bank).only_if(self.unit.is_valu())
    }

    fn valu_reads(&self) -> Registers {
        self.reads.only_if(self.unit.is_valu())
    }

    fn sets_mode(&self) -> bool {
        matches!(self.opcode, op::S_SETREG_IMM32_B32 | op::WAVE_S_SETREG)
    }

    fn is_matrix_of(&self, passes: u8) -> bool {
        self.unit == Unit::Matrix && self.passes == passes
    }

    fn moves_one_lane(&self) -> bool {
        matches!(
            self.opcode,
            op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 | op::V_WRITELANE_B32
        )
    }

    fn accesses_lanes(&self) -> bool {
        self.unit == Unit::LocalMemory || self.unit.is_vector_memory()
    }

    fn overwrites_own_address(&self) -> bool {
        self.reads.overlaps(self.writes)
    }

    fn waits_for_dependencies(&self, what: i64) -> bool {
        self.opcode == op::S_WAITCNT_DEPCTR && self.immediate == what
    }

    fn counts(&self) -> WaitCounts {
        if self.opcode == op::S_WAITCNT {
            WaitCounts::unpack(self.immediate)
        } else {
            WaitCounts::NONE
        }
    }
}

const fn wait_states(
    count: u8,
    cause: fn(&Step) -> Registers,
    victim: fn(&Step) -> Registers,
) -> Hazard {
    Hazard {
        cause,
        victim,
        expiry: Expiry::WaitStates(count),
        fix: (op::S_NOP, 0),
    }
}

/// Source: `checkVALUHazards`, under `hasVDecCoExecHazard`.
const VALU_READS_FRESH_SCALAR: Hazard =
    wait_states(2, |s| s.valu_writes(Registers::SCALARS), Step::valu_reads);

/// Source: `checkVALUHazards`, under `hasTransForwardingHazard`.
const VALU_READS_TRANSCENDENTAL: Hazard = wait_states(
    1,
    |s| s.writes.only_if(s.unit == Unit::Transcendental),
    |s| s.reads.only_if(s.unit == Unit::Valu),
);

/// The bit that chooses a first source's high half elsewhere marks a write of half a register.
/// Source: `checkVALUHazards`, by `getDstSelForwardingOperand`.
const VALU_TOUCHES_PACKED_RESULT: Hazard = wait_states(
    1,
    |s| s.writes.only_if(s.selects_high),
    |s| (s.reads | s.writes).only_if(s.unit.is_valu()),
);

/// Source: `checkVALUHazards`, under `hasVDecCoExecHazard`.
const LANE_READ_OF_FRESH_VECTOR: Hazard = wait_states(
    1,
    |s| s.valu_writes(Registers::VECTORS),
    |s| s.reads.only_if(s.moves_one_lane()),
);

/// Source: `checkRWLaneHazards`.
const FRESH_SCALAR_SELECTS_LANE: Hazard = wait_states(
    4,
    |s| s.valu_writes(Registers::SCALARS),
    |s| s.reads.only_if(s.opcode == op::V_READLANE_B32),
);

/// Source: `checkVALUHazardsHelper`.
const WIDE_STORE_DATA_OVERWRITTEN: Hazard = wait_states(
    2,
    |s| s.wide_data.only_if(s.unit.is_vector_memory()),
    |s| s.valu_writes(Registers::VECTORS),
);

/// Source: `checkVMEMHazards`.
const MEMORY_READS_FRESH_SCALAR: Hazard = wait_states(
    5,
    |s| s.valu_writes(Registers::SCALARS),
    |s| s.reads.only_if(s.unit.is_vector_memory()),
);

/// Source: `checkReadM0Hazards`.
const LOAD_READS_FRESH_M0: Hazard = wait_states(
    1,
    |s| s.writes & Registers::span(M0, 1),
    |s| s.reads.only_if(s.fills_local),
);

/// Source: `checkDivFMasHazards`.
const DIVISION_READS_FRESH_VCC: Hazard = wait_states(
    4,
    |s| s.valu_writes(Registers::span(VCC, 2)),
    |s| {
        s.reads
            .only_if(matches!(s.opcode, op::V_DIV_FMAS_F32 | op::V_DIV_FMAS_F64))
    },
);

/// Source: `checkSetRegHazards` and `checkGetRegHazards`.
const MODE_SET_TWICE: Hazard = wait_states(
    2,
    |s| Registers::ALL.only_if(s.sets_mode()),
    |s| Registers::ALL.only_if(s.sets_mode() || s.opcode == op::WAVE_S_GETREG),
);

/// Source: `checkDPPHazards` and `checkPermlaneHazards`.
const FRESH_VECTOR_CROSSES_LANES: Hazard = wait_states(
    2,
    |s| s.writes & Registers::VECTORS,
    |s| s.reads.only_if(s.crosses_lanes),
);

/// Source: `checkMAIHazards90A`.
const FRESH_VECTOR_IN_MATRIX: Hazard = wait_states(
    2,
    |s| {
        s.valu_writes(Registers::VECTORS)
            .only_if(s.unit != Unit::Matrix)
    },
    |s| s.factors | s.addend,
);

/// Nothing may come just after a product of doubles, and a small one cannot be added to at once.
/// Source: `checkMAIHazards90A` and `checkMAIVALUHazards`, under `isDGEMM`.
const DOUBLE_PRODUCT_UNDER_WAY: Hazard = wait_states(
    4,
    |s| {
        Registers::ALL.only_if(matches!(
            s.opcode,
            op::WAVE_MFMA_F64_16X16X4F64 | op::WAVE_MFMA_F64_4X4X4F64
        ))
    },
    |s| Registers::ALL.only_if(s.opcode != op::WAVE_MFMA_F64_16X16X4F64),
);

/// Source: `checkMAIVALUHazards`.
const DOT_PRODUCT_UNFINISHED: Hazard = wait_states(
    3,
    |s| s.writes.only_if(s.unit == Unit::Dot),
    |s| s.reads | s.writes | Registers::ALL.only_if(s.leaves()),
);

/// A product takes `LATE` wait states more than its passes, and reads its addend all along.
/// Source: `checkMAIHazards90A` and `checkMAIVALUHazards`.
const fn matrix<const PASSES: u8, const LATE: u8>() -> [Hazard; 2] {
    let result = wait_states(
        PASSES + LATE,
        |s| s.writes.only_if(s.is_matrix_of(PASSES)),
        |s| s.reads | s.writes.only_if(s.unit != Unit::Matrix) | Registers::ALL.only_if(s.leaves()),
    );
    let expiry = if PASSES > 2 {
        Expiry::Accumulating(PASSES + LATE)
    } else {
        result.expiry
    };
    let addend = wait_states(
        PASSES - 1,
        |s| s.addend.only_if(s.is_matrix_of(PASSES)),
        |s| s.writes.only_if(s.unit != Unit::Matrix),
    );
    [Hazard { expiry, ..result }, addend]
}

const fn matrices<const LATE: u8>() -> [[Hazard; 2]; 4] {
    [
        matrix::<2, LATE>(),
        matrix::<4, LATE>(),
        matrix::<8, LATE>(),
        matrix::<16, LATE>(),
    ]
}

/// Source: `fixWMMAHazards`.
const PRODUCT_MULTIPLIED_AT_ONCE: Hazard = Hazard {
    cause: |s| s.writes.only_if(s.unit == Unit::Matrix),
    victim: |s| s.factors | Registers::ALL.only_if(s.leaves()),
    expiry: Expiry::Valu(1, |_| false),
    fix: (op::V_NOP, 0),
};

/// After a page fault, a whole run of adjacent accesses starts again. So none of them may
/// overwrite what another reads, and one that overwrites its own address must stand alone.
/// Source: `checkSoftClauseHazards`.
const fn replayed<const SCALAR: bool>() -> [Hazard; 3] {
    fn belongs<const SCALAR: bool>(step: &Step) -> bool {
        if SCALAR {
            step.unit == Unit::ScalarMemory
        } else {
            step.unit.is_vector_memory()
        }
    }
    const fn rule<const SCALAR: bool>(
        cause: fn(&Step) -> Registers,
        victim: fn(&Step) -> Registers,
    ) -> Hazard {
        Hazard {
            cause,
            victim,
            expiry: Expiry::Cleared(|s| !belongs::<SCALAR>(s)),
            fix: (op::S_NOP, 0),
        }
    }
    [
        rule::<SCALAR>(
            |s| s.reads.only_if(belongs::<SCALAR>(s)),
            |s| s.writes.only_if(belongs::<SCALAR>(s)),
        ),
        rule::<SCALAR>(
            |s| Registers::ALL.only_if(belongs::<SCALAR>(s) && s.overwrites_own_address()),
            |s| Registers::ALL.only_if(belongs::<SCALAR>(s)),
        ),
        rule::<SCALAR>(
            |s| Registers::ALL.only_if(belongs::<SCALAR>(s) && !s.writes.is_empty()),
            |s| Registers::ALL.only_if(belongs::<SCALAR>(s) && s.overwrites_own_address()),
        ),
    ]
}

const SCALAR_REPLAY: [Hazard; 3] = replayed::<true>();
const VECTOR_REPLAY: [Hazard; 3] = replayed::<false>();

/// A load that starts again would see a store of its own run.
/// Source: `checkSoftClauseHazards`.
const STORE_FOLLOWS_REPLAYED_LOAD: Hazard = Hazard {
    cause: |s| Registers::ALL.only_if(s.unit.is_vector_memory() && !s.writes.is_empty()),
    victim: |s| Registers::ALL.only_if(s.stores_through_vector_memory()),
    ..VECTOR_REPLAY[0]
};

/// Source: `fixVMEMtoScalarWriteHazards`.
const SCALAR_OVERWRITES_MEMORY_SOURCE: Hazard = Hazard {
    cause: |s| (s.reads & Registers::SCALARS).only_if(s.accesses_lanes()),
    victim: |s| {
        s.writes
            .only_if(matches!(s.unit, Unit::Salu | Unit::ScalarMemory))
            | Registers::ALL.only_if(s.leaves())
    },
    expiry: Expiry::Cleared(|s| {
        s.unit.is_valu()
            || s.counts() == WaitCounts::EVERYTHING
            || s.waits_for_dependencies(MEMORY_HAS_READ_SOURCES)
    }),
    fix: (op::S_WAITCNT_DEPCTR, MEMORY_HAS_READ_SOURCES),
};

/// Source: `fixSMEMtoVectorWriteHazards`.
const VALU_OVERWRITES_SCALAR_LOAD_SOURCE: Hazard = Hazard {
    cause: |s| s.reads.only_if(s.unit == Unit::ScalarMemory),
    victim: |s| s.valu_writes(Registers::SCALARS),
    expiry: Expiry::Cleared(|s| s.unit == Unit::Salu || s.counts().local == Some(0)),
    fix: (op::S_MOV_B32, 0),
};

/// Source: `fixLdsBranchVmemWARHazard`.
const LDS_THEN_BRANCH_THEN_MEMORY: Hazard = Hazard {
    cause: |s| Registers::ALL.only_if(s.unit == Unit::LocalMemory),
    victim: |s| Registers::ALL.only_if(s.unit.is_vector_memory() || s.leaves()),
    expiry: Expiry::AfterBranch(|s| s.accesses_lanes() || s.opcode == op::S_WAITCNT_VSCNT),
    fix: (op::S_WAITCNT_VSCNT, 0),
};

/// Source: `fixLdsBranchVmemWARHazard`.
const MEMORY_THEN_BRANCH_THEN_LDS: Hazard = Hazard {
    cause: |s| Registers::ALL.only_if(s.unit.is_vector_memory()),
    victim: |s| Registers::ALL.only_if(s.unit == Unit::LocalMemory),
    ..LDS_THEN_BRANCH_THEN_MEMORY
};

/// Source: `fixVALUTransUseHazard`.
const TRANSCENDENTAL_READ_TOO_SOON: Hazard = Hazard {
    cause: |s| s.writes.only_if(s.unit == Unit::Transcendental),
    victim: |s| s.valu_reads() | Registers::ALL.only_if(s.leaves()),
    expiry: Expiry::Valu(6, |s| {
        s.accesses_lanes() || s.waits_for_dependencies(VALU_HAS_WRITTEN)
    }),
    fix: (op::S_WAITCNT_DEPCTR, VALU_HAS_WRITTEN),
};

const GFX1010: &[Hazard] = &[
    SCALAR_OVERWRITES_MEMORY_SOURCE,
    VALU_OVERWRITES_SCALAR_LOAD_SOURCE,
    LDS_THEN_BRANCH_THEN_MEMORY,
    MEMORY_THEN_BRANCH_THEN_LDS,
];

const GFX9: &[Hazard] = &[
    MEMORY_READS_FRESH_SCALAR,
    DIVISION_READS_FRESH_VCC,
    FRESH_SCALAR_SELECTS_LANE,
    WIDE_STORE_DATA_OVERWRITTEN,
    MODE_SET_TWICE,
    STORE_FOLLOWS_REPLAYED_LOAD,
];

/// Those that came with CDNA 3.
const GFX94: &[Hazard] = &[
    VALU_READS_FRESH_SCALAR,
    VALU_READS_TRANSCENDENTAL,
    VALU_TOUCHES_PACKED_RESULT,
    LANE_READ_OF_FRESH_VECTOR,
];

/// A chip's hazards. The second list has those that take an intrinsic, which most functions lack.
fn lists_of(chip: Chip) -> [Vec<Hazard>; 2] {
    let gfx9 = |newer: &[Hazard], matrices: [[Hazard; 2]; 4]| {
        let others = [
            FRESH_VECTOR_CROSSES_LANES,
            FRESH_VECTOR_IN_MATRIX,
            DOT_PRODUCT_UNFINISHED,
            DOUBLE_PRODUCT_UNDER_WAY,
            LOAD_READS_FRESH_M0,
        ];
        [
            [GFX9, newer, &SCALAR_REPLAY, &VECTOR_REPLAY].concat(),
            [&others, matrices.as_flattened()].concat(),
        ]
    };
    match chip.model {
        Model::Gfx1010 => [[GFX1010, &SCALAR_REPLAY].concat(), vec![]],
        Model::Gfx1030 => [vec![], vec![]],
        Model::Gfx1100 | Model::Gfx1101 => [
            vec![TRANSCENDENTAL_READ_TOO_SOON],
            vec![PRODUCT_MULTIPLIED_AT_ONCE],
        ],
        Model::Gfx1150 | Model::Gfx1151 | Model::Gfx1200 | Model::Gfx1201 => {
            [vec![], vec![PRODUCT_MULTIPLIED_AT_ONCE]]
        }
        Model::Gfx90a => gfx9(&[], matrices::<3>()),
        Model::Gfx942 => gfx9(GFX94, matrices::<3>()),
        Model::Gfx950 => gfx9(GFX94, matrices::<4>()),
    }
}

fn hazards_of(chip: Chip, has_intrinsics: bool) -> &'static [Hazard] {
    static LISTS: [OnceLock<(Vec<Hazard>, usize)>; Model::ALL.len()] =
        [const { OnceLock::new() }; _];
    let (all, common) = LISTS[chip.model as usize].get_or_init(|| {
        let lists = lists_of(chip);
        (lists.concat(), lists[0].len())
    });
    if has_intrinsics { all } else { &all[..*common] }
}

/// The age of a mark that no branch has followed yet. It is old, so that joins prefer the others.
const DORMANT: u8 = 1;

/// A mark's tag is the index of its hazard in the chip's list.
#[derive(Clone)]
pub struct Hazards {
    list: &'static [Hazard],
    pub marks: Marks,
}

impl Hazards {
    pub fn new(function: &Function, chip: Chip) -> Self {
        let is_special = |inst: &Inst| {
            let info = function.info(*inst);
            matches!(Unit::of(info), Unit::Matrix | Unit::Dot)
                || crosses_lanes(info, inst.opcode)
                || fills_local(info)
        };
        let list = hazards_of(chip, function.blocks.values().flatten().any(is_special));
        Self {
            list,
            marks: Marks::default(),
        }
    }

    pub fn fix_before(&self, step: &Step) -> Option<Filler> {
        let mut missing_states = 0;
        for mark in &self.marks.0 {
            let hazard = &self.list[usize::from(mark.tag)];
            match hazard.expiry {
                _ if !(hazard.victim)(step).overlaps(mark.registers) => {}
                Expiry::Accumulating(_)
                    if step.addend == mark.registers && !step.factors.overlaps(mark.registers) => {}
                Expiry::AfterBranch(_) if mark.age == DORMANT && !step.leaves() => {}
                Expiry::WaitStates(count) | Expiry::Accumulating(count) => {
                    missing_states = missing_states.max(count - mark.age)
                }
                _ => return Some(hazard.fix),
            }
        }
        (missing_states > 0).then(|| (op::S_NOP, i64::from(missing_states.min(16)) - 1))
    }

    pub fn after(&mut self, step: &Step) {
        let hazards = self.list;
        let states = if step.opcode == op::S_NOP {
            step.immediate as u8 + 1
        } else {
            1
        };
        self.marks
            .0
            .retain_mut(|mark| match hazards[usize::from(mark.tag)].expiry {
                Expiry::WaitStates(count) | Expiry::Accumulating(count) => {
                    mark.age += states;
                    mark.age < count
                }
                Expiry::Valu(count, clears) => {
                    mark.age += u8::from(step.unit.is_valu());
                    mark.age < count && !clears(step)
                }
                Expiry::Cleared(clears) => !clears(step),
                Expiry::AfterBranch(clears) => {
                    mark.age *= u8::from(!step.properties.contains(Properties::TERMINATOR));
                    !clears(step)
                }
            });
        for (tag, hazard) in (0..).zip(hazards) {
            let registers = (hazard.cause)(step);
            if !registers.is_empty() {
                let age = if matches!(hazard.expiry, Expiry::AfterBranch(_)) {
                    DORMANT
                } else {
                    0
                };
                self.marks.add(Mark {
                    tag,
                    age,
                    registers,
                });
            }
        }
    }
}
