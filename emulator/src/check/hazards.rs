//! Sequences that a chip gets wrong unless the compiler separates them.

use std::collections::VecDeque;

use crate::{
    Chip, Result, fail,
    syntax::{Inst, Place, Unit},
    wave::{EXEC, Reg, Touched, VCC, VECTOR},
};

/// No rule that counts instructions looks back further.
const HISTORY: usize = 64;

/// What a wave ran lately, and the dangers that nothing has cleared yet.
#[derive(Default)]
pub struct Hazards {
    /// The latest first.
    recent: VecDeque<Ran>,
    /// Scalar registers that vector memory or LDS instructions may still be reading.
    read_by_vector_memory: Vec<Reg>,
    read_by_scalar_memory: Vec<Reg>,
    exec_is_being_read: bool,
    /// Whether the last access was to LDS, and whether a branch followed it.
    last_access: Option<(bool, bool)>,
}

/// What the rules need to know about an instruction.
struct Ran {
    unit: Unit,
    touched: Touched,
    wait_states: u64,
    /// The fewest that a matrix instruction of its size takes on any chip, or zero.
    passes: u64,
    is_transcendental: bool,
    is_data_parallel: bool,
    moves_one_lane: bool,
    is_div_fmas: bool,
    drains_vector_results: bool,
}

/// On GFX9, `later` must come at least `wait_states` after an `earlier` that it depends on.
struct Distance {
    name: &'static str,
    wait_states: u64,
    applies: fn(earlier: &Ran, later: &Ran) -> bool,
}

/// Those that came with CDNA 3.
const GFX94: &[Distance] = &[
    Distance {
        name: "a VALU instruction reads an SGPR that another wrote",
        wait_states: 2,
        applies: |a, b| b.is_valu() && a.valu_writes(&b.touched.reads, is_scalar),
    },
    Distance {
        name: "a transcendental's result is read",
        wait_states: 1,
        applies: |a, b| {
            a.is_transcendental
                && b.is_valu()
                && !b.is_transcendental
                && a.valu_writes(&b.touched.reads, is_vector)
        },
    },
    Distance {
        name: "a lane is read from a fresh VGPR",
        wait_states: 1,
        applies: |a, b| b.moves_one_lane && a.valu_writes(&b.touched.reads, is_vector),
    },
    Distance {
        name: "a lane is moved after a VALU write to exec",
        wait_states: 4,
        applies: |a, b| b.moves_one_lane && a.valu_writes(&[EXEC], is_scalar),
    },
    Distance {
        name: "a partly written VGPR is used",
        wait_states: 1,
        applies: |a, b| {
            let touches = |registers| a.valu_writes(registers, is_vector);
            a.touched.writes_part
                && b.is_valu()
                && (touches(&b.touched.reads) || touches(&b.touched.writes))
        },
    },
    Distance {
        name: "the data of a wide store is overwritten",
        wait_states: 2,
        applies: |a, b| a.unit != Unit::Buffer && overwrites_wide_data(a, b),
    },
];

const GFX9: &[Distance] = &[
    Distance {
        name: "the data of a wide store is overwritten at once",
        wait_states: 1,
        applies: overwrites_wide_data,
    },
    Distance {
        name: "a matrix instruction reads a fresh VGPR",
        wait_states: 2,
        applies: |a, b| b.passes > 0 && a.passes == 0 && a.valu_writes(&b.touched.reads, is_vector),
    },
    Distance {
        name: "vector memory reads an SGPR that a VALU instruction wrote",
        wait_states: 5,
        applies: |a, b| b.unit.is_vector_memory() && a.valu_writes(&b.touched.reads, is_scalar),
    },
    Distance {
        name: "v_div_fmas reads a fresh vcc",
        wait_states: 4,
        applies: |a, b| b.is_div_fmas && a.valu_writes(&[VCC], is_scalar),
    },
    Distance {
        name: "a fresh SGPR selects a lane",
        wait_states: 4,
        applies: |a, b| a.valu_writes(&b.touched.lane_selectors, is_scalar),
    },
    Distance {
        name: "DPP reads a fresh VGPR",
        wait_states: 2,
        applies: |a, b| b.is_data_parallel && a.valu_writes(&b.touched.reads, is_vector),
    },
    Distance {
        name: "DPP follows a VALU write to exec",
        wait_states: 5,
        applies: |a, b| b.is_data_parallel && a.valu_writes(&[EXEC], is_scalar),
    },
];

fn overwrites_wide_data(store: &Ran, later: &Ran) -> bool {
    store.unit.is_vector_memory()
        && store.touched.stored.len() > 2
        && later.valu_writes(&store.touched.stored, is_vector)
}

impl Hazards {
    pub fn step(&mut self, chip: Chip, inst: &Inst, touched: Touched) -> Result<()> {
        let now = Ran::new(inst, touched);
        let hazard = match chip {
            _ if chip.generation() == 9 => (self.too_close(chip, &now))
                .or(self.unfinished_matrix(&now))
                .or(self.replay_clobbers(&now)),
            Chip::Gfx1010 => {
                let replay = self
                    .replay_clobbers(&now)
                    .filter(|_| now.unit == Unit::ScalarMemory);
                self.unfinished_reads(inst, &now)
                    .or(replay)
                    .or(self.fresh_exec_permute(inst))
            }
            _ if chip.is_gfx110() => {
                let overlap = wide_multiply_overlaps(inst);
                self.fresh_transcendental(&now)
                    .or(overlap)
                    .or(self.fresh_matrix_factor(inst, &now))
                    .or(self.fresh_exec_permute(inst))
            }
            _ => self.fresh_matrix_factor(inst, &now),
        };
        if let Some(name) = hazard {
            fail!("hazard: {name}");
        }
        self.recent.truncate(HISTORY);
        self.recent.push_front(now);
        Ok(())
    }

    fn too_close(&self, chip: Chip, now: &Ran) -> Option<&'static str> {
        let mut distance = 0;
        for earlier in self.recent.iter().take(5) {
            let is_broken =
                |rule: &&Distance| distance < rule.wait_states && (rule.applies)(earlier, now);
            let newer = GFX94.iter().filter(|_| chip.is_gfx94());
            if let Some(rule) = GFX9.iter().chain(newer).find(is_broken) {
                return Some(rule.name);
            }
            distance += earlier.wait_states;
        }
        None
    }

    /// Only another matrix instruction that adds to the whole result may touch it while it is made.
    fn unfinished_matrix(&self, now: &Ran) -> Option<&'static str> {
        let Touched {
            reads,
            writes,
            accumulators,
            ..
        } = &now.touched;
        let factors = &reads[..reads.len() - accumulators.len()];
        let mut distance = 0;
        for earlier in self.recent.iter().take(20) {
            let made = &earlier.touched.writes;
            let is_touched = || overlap(made, factors) || now.passes == 0 && overlap(made, writes);
            if earlier.passes > 0 && distance < earlier.passes + 2 && is_touched() {
                return Some("a matrix result is used too soon");
            }
            distance += earlier.wait_states;
        }
        None
    }

    fn fresh_matrix_factor(&self, inst: &Inst, now: &Ran) -> Option<&'static str> {
        let last = self
            .recent
            .iter()
            .find(|ran| inst.name.starts_with("wmma") && ran.is_valu())?;
        let Touched {
            reads,
            accumulators,
            ..
        } = &now.touched;
        let factors = &reads[..reads.len() - accumulators.len()];
        (last.passes > 0 && overlap(&last.touched.writes, factors))
            .then_some("a matrix instruction multiplies the result of the one before")
    }

    /// After a page fault, a whole run of adjacent accesses starts again.
    fn replay_clobbers(&self, now: &Ran) -> Option<&'static str> {
        let kind = |unit: Unit| (unit == Unit::ScalarMemory, unit.is_vector_memory());
        let is_adjacent =
            |ran: &&Ran| kind(ran.unit) == kind(now.unit) && kind(now.unit) != (false, false);
        let earlier = || self.recent.iter().take_while(is_adjacent);
        let clause = || earlier().chain([now]);
        let clobbers =
            clause().any(|a| clause().any(|b| overlap(&a.touched.writes, &b.touched.reads)));
        let stores = !now.touched.stored.is_empty();
        ((clobbers || stores) && earlier().any(|ran| !ran.touched.writes.is_empty()))
            .then_some("adjacent accesses overwrite what they would read again")
    }

    /// gfx1010 does not interlock a write with another unit's earlier read.
    fn unfinished_reads(&mut self, inst: &Inst, now: &Ran) -> Option<&'static str> {
        let Touched { reads, writes, .. } = &now.touched;
        let scalar_reads = reads.iter().copied().filter(|&reg| is_scalar(reg));
        let is_zero = |key| inst.number(key) == Some(0);
        if now.is_valu() {
            if overlap(writes, &self.read_by_scalar_memory) {
                return Some("a VALU instruction overwrites an SGPR that a scalar load reads");
            }
            if writes.contains(&EXEC) && self.exec_is_being_read {
                return Some("a VALU instruction overwrites exec after another unit read it");
            }
            self.read_by_vector_memory.clear();
            self.exec_is_being_read &= !writes.iter().any(|&reg| is_scalar(reg));
            return None;
        }
        // LLVM's code relies on the implicit write in `s_and_saveexec` being safe.
        let is_named = |&reg: &Reg| reg != EXEC || !inst.name.ends_with("saveexec");
        if writes
            .iter()
            .any(|reg| is_named(reg) && self.read_by_vector_memory.contains(reg))
        {
            return Some("a scalar instruction overwrites an SGPR that vector memory reads");
        }
        self.exec_is_being_read =
            reads.contains(&EXEC) || self.exec_is_being_read && !is_zero("depctr_sa_sdst");
        match now.unit {
            Unit::Scalar => {
                // LLVM's code relies on a return giving the callee's last access time enough.
                if is_zero("depctr_vm_vsrc")
                    || inst.name == "setpc"
                    || ["vmcnt", "expcnt", "lgkmcnt"].into_iter().all(is_zero)
                {
                    self.read_by_vector_memory.clear();
                }
                if is_zero("lgkmcnt") || !inst.types.is_empty() {
                    self.read_by_scalar_memory.clear();
                }
            }
            Unit::ScalarMemory => self.read_by_scalar_memory.extend(scalar_reads),
            _ => self.read_by_vector_memory.extend(scalar_reads),
        }
        self.branch_between_accesses(inst)
    }

    fn branch_between_accesses(&mut self, inst: &Inst) -> Option<&'static str> {
        match inst.unit {
            unit if unit == Unit::Local || unit.is_vector_memory() => {
                let is_local = inst.unit == Unit::Local;
                if self.last_access.replace((is_local, false)) == Some((!is_local, true)) {
                    return Some("only a branch separates LDS and vector memory");
                }
            }
            Unit::Scalar if inst.name.contains("branch") => {
                self.last_access = self.last_access.map(|(is_local, _)| (is_local, true));
            }
            Unit::Scalar
                if inst.name == "waitcnt_vscnt" && inst.operands[1].place == Place::Literal(0) =>
            {
                self.last_access = None;
            }
            _ => {}
        }
        None
    }

    fn fresh_transcendental(&self, now: &Ran) -> Option<&'static str> {
        let in_flight = self
            .recent
            .iter()
            .take_while(|ran| now.is_valu() && !ran.drains_vector_results);
        let mut transcendentals = 0;
        for earlier in in_flight.filter(|ran| ran.is_valu()).take(6) {
            if earlier.is_transcendental {
                if transcendentals < 2 && earlier.valu_writes(&now.touched.reads, is_vector) {
                    return Some("a transcendental's result is read too soon");
                }
                transcendentals += 1;
            }
        }
        None
    }

    fn fresh_exec_permute(&self, inst: &Inst) -> Option<&'static str> {
        let last_valu = self.recent.iter().find(|ran| ran.is_valu())?;
        (inst.name.starts_with("permlane") && last_valu.touched.writes.contains(&EXEC))
            .then_some("a lane permute follows v_cmpx")
    }
}

/// One of the two may then miss its interlock (LLVM pull request 220348).
pub fn has_sources_of_one_parity(inst: &Inst) -> bool {
    let parity = |half: &Inst, port: usize| match half.operands.get(port)?.place {
        Place::Registers(reg, _) if is_vector(reg) => Some(reg % 2),
        _ => None,
    };
    inst.partner.as_deref().is_some_and(|other| {
        (1..=2)
            .any(|port| parity(inst, port).is_some() && parity(inst, port) == parity(other, port))
    })
}

fn wide_multiply_overlaps(inst: &Inst) -> Option<&'static str> {
    let registers = |index: usize| match inst.operands[index].place {
        Place::Registers(first, count) => (first..first + count).collect(),
        _ => Vec::new(),
    };
    let is_wide_multiply = inst.name == "mad" && inst.types[0].bits == 64;
    (is_wide_multiply
        && [2, 3]
            .into_iter()
            .any(|factor| overlap(&registers(0), &registers(factor))))
    .then_some("a 64-bit multiply-add overwrites a factor")
}

impl Ran {
    fn new(inst: &Inst, touched: Touched) -> Self {
        let name = inst.name.as_str();
        let wait_states = match (name, inst.operands.first().map(|operand| operand.place)) {
            ("nop", Some(Place::Integer(more))) => 1 + more as u64,
            _ => 1,
        };
        let is_memory = inst.unit == Unit::Local || inst.unit.is_vector_memory();
        Self {
            unit: inst.unit,
            touched,
            wait_states,
            passes: match name.starts_with("mfma") || name.starts_with("wmma") {
                true if name.contains("_32x") => 8,
                true if name.contains("_16x") => 4,
                is_matrix => 2 * u64::from(is_matrix),
            },
            is_transcendental: matches!(
                name,
                "rcp" | "rcp_iflag" | "rsq" | "sqrt" | "exp" | "log" | "sin" | "cos"
            ),
            is_data_parallel: inst.is_data_parallel(),
            moves_one_lane: matches!(name, "readlane" | "readfirstlane" | "writelane"),
            is_div_fmas: name == "div_fmas",
            drains_vector_results: is_memory || inst.number("depctr_va_vdst") == Some(0),
        }
    }

    fn is_valu(&self) -> bool {
        self.unit == Unit::Vector
    }

    /// Whether this is a VALU instruction that writes one of `registers` in a bank.
    fn valu_writes(&self, registers: &[Reg], in_bank: fn(Reg) -> bool) -> bool {
        self.is_valu()
            && self
                .touched
                .writes
                .iter()
                .any(|&reg| in_bank(reg) && registers.contains(&reg))
    }
}

fn is_scalar(reg: Reg) -> bool {
    reg < VECTOR
}

fn is_vector(reg: Reg) -> bool {
    reg >= VECTOR
}

fn overlap(a: &[Reg], b: &[Reg]) -> bool {
    a.iter().any(|reg| b.contains(reg))
}
