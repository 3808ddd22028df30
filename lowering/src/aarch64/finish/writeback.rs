//! Merges the addition that steps an address into a load or store through it.

use smallvec::SmallVec;

use crate::{
    aarch64::{
        access::{Access, Stage, Touched, is_boundary},
        immediates::{is_pair_offset, is_unscaled_offset},
        registers::SP,
        shape::Shape,
        table::op,
    },
    mir::{self, Inst, Opcode, PhysReg},
    operands,
};

/// How far from the addition to look.
const WINDOW: usize = 96;

pub fn merge_steps(function: &mut mir::Function, code: &mut Vec<Inst>) {
    let mut has_gaps = false;
    for index in 0..code.len() {
        let Some((base, step)) = as_step(function, code[index]) else {
            continue;
        };
        let earlier = (index.saturating_sub(WINDOW)..index).rev();
        let later = index + 1..code.len().min(index + WINDOW);
        if merge(function, code, earlier, base, step, true)
            || merge(function, code, later, base, step, false)
        {
            code[index] = function.make(op::NOTHING, [], code[index].loc);
            has_gaps = true;
        }
    }
    if has_gaps {
        code.retain(|inst| inst.opcode != op::NOTHING);
    }
}

/// The register that `inst` adds a constant to in place, and that constant.
fn as_step(function: &mir::Function, inst: Inst) -> Option<(PhysReg, i64)> {
    let sign = match inst.opcode {
        op::ADD_IMM_X => 1,
        op::SUB_IMM_X => -1,
        _ => return None,
    };
    let operands = function.operands(inst);
    let (to, from) = (operands[0].reg().phys, operands[1].reg().phys);
    (to == from && to != SP).then(|| (to, sign * operands[2].imm()))
}

/// Moves the step along `path` to an access that can make it, and corrects the offsets of those
/// that it passes. Returns whether it found one.
fn merge(
    function: &mut mir::Function,
    code: &mut [Inst],
    path: impl Iterator<Item = usize>,
    base: PhysReg,
    step: i64,
    goes_back: bool,
) -> bool {
    let mut passed = SmallVec::<[(usize, Access, Opcode); 8]>::new();
    for index in path {
        let inst = code[index];
        if is_boundary(function, inst) {
            return false;
        }
        let mut touched = Touched::default();
        touched.add(function, inst);
        if !touched.named.contains(base.into()) {
            continue;
        }
        let access = Access::of(function, inst, Stage::Allocated);
        let Some(access) = access
            .filter(|access| access.data != base.into() && access.second != Some(base.into()))
        else {
            return goes_back
                && passed.is_empty()
                && step_by_size(function, &mut code[index], step);
        };
        // From the address as it is before the step.
        let offset = if goes_back {
            access.offset
        } else {
            access.offset + step
        };
        if let Some(opcode) = stepping(&access, offset, step) {
            passed.push((
                index,
                Access {
                    offset: step,
                    ..access
                },
                opcode,
            ));
            for (index, access, opcode) in passed {
                code[index] = access.build(function, opcode, code[index]);
            }
            return true;
        }
        let moved = Access {
            offset: if goes_back { offset - step } else { offset },
            ..access
        };
        let Some(opcode) = moved.opcode() else {
            return false;
        };
        passed.push((index, moved, opcode));
    }
    false
}

/// The row that makes `access` at `offset` from its base, and adds `step` to that.
fn stepping(access: &Access, offset: i64, step: i64) -> Option<Opcode> {
    let (fits, [after, before]) = match (access.second, access.is_load) {
        (None, true) => (is_unscaled_offset(step), [op::LDR_POST, op::LDR_PRE]),
        (None, false) => (is_unscaled_offset(step), [op::STR_POST, op::STR_PRE]),
        (Some(_), true) => (
            is_pair_offset(step, access.transfer),
            [op::LDP_POST, op::LDP_PRE],
        ),
        (Some(_), false) => (
            is_pair_offset(step, access.transfer),
            [op::STP_POST, op::STP_PRE],
        ),
    };
    let family = if offset == 0 { after } else { before };
    family
        .member(access.transfer)
        .filter(|_| fits && (offset == 0 || offset == step))
}

/// `ld1r` and the accesses to records can step by the bytes that they move, and by no other number.
/// Returns whether `inst` is one of those, and now does.
fn step_by_size(function: &mut mir::Function, inst: &mut Inst, step: i64) -> bool {
    let families: &[_] = match step {
        1 | 2 | 4 | 8 if inst.opcode == op::LD1R.row(Shape::vector(8 * step as u32, true)) => {
            &[(op::LD1R, op::LD1R_POST)]
        }
        32 => &[(op::LD2, op::LD2_POST), (op::ST2, op::ST2_POST)],
        48 => &[(op::LD3, op::LD3_POST), (op::ST3, op::ST3_POST)],
        64 => &[(op::LD4, op::LD4_POST), (op::ST4, op::ST4_POST)],
        _ => &[],
    };
    let stepping =
        (families.iter()).find_map(|(own, other)| other.member(own.position(inst.opcode)?));
    if let Some(opcode) = stepping {
        let operands = function.operands(*inst);
        *inst = function.make(opcode, operands![operands[0], operands[1]], inst.loc);
    }
    stepping.is_some()
}
