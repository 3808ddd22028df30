//! RDNA's hints: `s_delay_alu` lets other waves issue while a result is awaited, and `s_clause`
//! keeps a wave's loads together. A wrong one costs only time.

use super::track::{Registers, Step};
use crate::{
    amdgpu::table::{Unit, op},
    mir::{Function, Inst, Operand, Properties},
    operands,
};

/// How many instructions of its own sort after which a result is sure to be ready.
const VALU_REACH: usize = 4;
const TRANSCENDENTAL_REACH: usize = 3;
/// The codes for the latest result of each sort. Earlier ones count up from there.
const VALU_DEP_1: i64 = 1;
const TRANS32_DEP_1: i64 = 5;
const SALU_CYCLE_1: i64 = 9;
/// A hint can also serve one of the five instructions after its first.
const MOST_SKIPPED: usize = 5;
const LONGEST_CLAUSE: usize = 32;

/// The results that may still be on their way in one block, the latest first.
#[derive(Default)]
pub struct Delays {
    valu: [Registers; VALU_REACH],
    transcendental: [Registers; TRANSCENDENTAL_REACH],
    salu: Registers,
    /// The index of a hint whose second half is free.
    open: Option<usize>,
}

impl Delays {
    /// Adds to `code` what `step` needs, if it comes next.
    pub fn before(
        &mut self,
        function: &mut Function,
        code: &mut Vec<Inst>,
        inst: Inst,
        step: &Step,
    ) {
        let salu = std::mem::take(&mut self.salu);
        if step.unit == Unit::Salu {
            self.salu = step.writes;
        }
        if !step.unit.is_valu() {
            // A clause may start here, and would throw the count out.
            self.open = self.open.filter(|_| step.unit == Unit::Salu);
            // A memory instruction waits for all earlier results.
            if !matches!(step.unit, Unit::Salu | Unit::ScalarMemory) {
                (self.valu, self.transcendental) = Default::default();
            }
            return;
        }
        let latest = |results: &mut [Registers]| {
            let age = results
                .iter()
                .position(|written| written.overlaps(step.reads))?;
            results[age..].fill(Registers::NONE);
            Some(age as i64)
        };
        let needs = [
            latest(&mut self.transcendental).map(|age| TRANS32_DEP_1 + age),
            latest(&mut self.valu).map(|age| VALU_DEP_1 + age),
            salu.overlaps(step.reads).then_some(SALU_CYCLE_1),
        ];
        for need in needs.into_iter().flatten() {
            match self
                .open
                .take()
                .map(|index| (index, code.len() - index - 1))
            {
                Some((index, skipped @ ..=MOST_SKIPPED)) => {
                    let field = &mut function.operands_mut(code[index])[0];
                    *field = Operand::Imm(field.imm() | (skipped as i64) << 4 | need << 7);
                }
                _ => {
                    self.open = Some(code.len());
                    code.push(function.make(op::S_DELAY_ALU, operands![need], inst.loc));
                }
            }
        }
        let results = match step.unit {
            Unit::Transcendental => &mut self.transcendental[..],
            _ => &mut self.valu[..],
        };
        results.rotate_right(1);
        results[0] = step.writes.only_if(step.unit != Unit::Matrix);
    }
}

pub fn add_clauses(function: &mut Function, code: &[Inst]) -> Vec<Inst> {
    let table = function.table;
    let sort = |inst: &Inst| {
        let info = &table[usize::from(inst.opcode.0)];
        let unit = Unit::of(info);
        let is_far = unit == Unit::ScalarMemory || unit.is_vector_memory();
        let is_buffer = || info.syntax.starts_with("buffer");
        (is_far && info.properties == Properties::LOADS).then(|| (unit, is_buffer()))
    };
    let mut hinted = Vec::with_capacity(code.len() + code.len() / 16);
    for run in code.chunk_by(|a, b| sort(a).is_some() && sort(a) == sort(b)) {
        for clause in run.chunks(LONGEST_CLAUSE) {
            if clause.len() > 1 {
                hinted.push(function.make(
                    op::S_CLAUSE,
                    operands![clause.len() as i64 - 1],
                    clause[0].loc,
                ));
            }
            hinted.extend(clause);
        }
    }
    hinted
}
