//! Merges two loads or two stores of neighbouring addresses into `ldp` or `stp`.
//!
//! Most pairs are made after allocation, when they cost no register. The SIMD ones in loops are
//! also paired before it, since the two would often be given one register.

use super::access::{Access, Stage, Touched, is_boundary};
use crate::{
    aarch64::{shape::Transfer, table::op},
    mir::{self, Inst, Properties},
};

/// How many instructions may lie between the two.
const WINDOW: usize = 16;

/// The work before allocation.
pub fn pair_in_loops(function: &mut mir::Function) {
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if function.loops.innermost(block).is_some() {
            let mut code = std::mem::take(&mut function.blocks[block]);
            pair_accesses(function, &mut code, Stage::Selected);
            function.blocks[block] = code;
        }
    }
}

pub fn pair_accesses(function: &mut mir::Function, code: &mut Vec<Inst>, stage: Stage) {
    let is_access = |&&inst: &&Inst| {
        function
            .info(inst)
            .is(Properties::LOADS | Properties::STORES)
    };
    if code.iter().filter(is_access).nth(1).is_none() {
        return;
    }
    let mut accesses: Vec<_> = code
        .iter()
        .map(|&inst| Access::of(function, inst, stage))
        .collect();
    let mut has_gaps = false;
    for first in 0..code.len() {
        let Some((second, pair)) = find_partner(&accesses, first) else {
            continue;
        };
        let is_simd = matches!(pair.transfer, Transfer::S | Transfer::D | Transfer::Q);
        if stage == Stage::Selected && !is_simd {
            continue;
        }
        let Some(place) = meeting_place(function, code, &accesses, [first, second], stage) else {
            continue;
        };
        let mut inst = pair.build(
            function,
            pair.opcode().expect("the pair was checked"),
            code[first],
        );
        inst.location = joined_location(function, code[first], code[second]).into();
        let gap = first + second - place;
        (code[place], accesses[place]) = (inst, Some(pair));
        (code[gap], accesses[gap]) = (function.make(op::NOTHING, [], inst.loc), None);
        has_gaps = true;
    }
    if has_gaps {
        code.retain(|inst| inst.opcode != op::NOTHING);
    }
}

/// The next access that would make a pair with the one at `first`, and that pair.
fn find_partner(accesses: &[Option<Access>], first: usize) -> Option<(usize, Access)> {
    let own = accesses[first].filter(|own| own.second.is_none())?;
    let mut later = accesses.iter().enumerate().skip(first + 1).take(WINDOW);
    later.find_map(|(index, other)| {
        let other = other.as_ref()?;
        let is_alike = (other.is_load, other.transfer, other.base, other.second)
            == (own.is_load, own.transfer, own.base, None);
        if !is_alike
            || own.offset.abs_diff(other.offset) != own.bytes() as u64
            || (own.is_load && own.data == other.data)
        {
            return None;
        }
        let (low, high) = if own.offset < other.offset {
            (&own, other)
        } else {
            (other, &own)
        };
        let pair = Access {
            second: Some(high.data),
            ..*low
        };
        pair.opcode().map(|_| (index, pair))
    })
}

/// Which of the two accesses the other can move to, if either.
fn meeting_place(
    function: &mir::Function,
    code: &[Inst],
    accesses: &[Option<Access>],
    [first, second]: [usize; 2],
    stage: Stage,
) -> Option<usize> {
    let (earlier, between) = (accesses[first]?, first + 1..second);
    let mut touched = Touched::default();
    for &inst in &code[between.clone()] {
        if is_boundary(function, inst) {
            return None;
        }
        // In SSA form no register stops a load from moving up, or a store down.
        if stage == Stage::Allocated {
            touched.add(function, inst);
        }
    }
    if touched.written.contains(earlier.base) || (earlier.is_load && earlier.data == earlier.base) {
        return None;
    }
    let can_cross = |moved: usize| {
        let access = accesses[moved].expect("it is one of the pair");
        let blocking = if access.is_load {
            touched.named
        } else {
            touched.written
        };
        let conflicts = |other: usize| {
            let ordered = if access.is_load {
                Properties::STORES
            } else {
                Properties::LOADS | Properties::STORES
            };
            function.info(code[other]).is(ordered)
                && match accesses[other] {
                    Some(other) if other.base == access.base => {
                        other.offset < access.offset + access.bytes()
                            && access.offset < other.offset + other.bytes()
                    }
                    _ => may_overlap(function, code[moved], code[other]),
                }
        };
        !blocking.contains(access.data) && !between.clone().any(conflicts)
    };
    // Loads are best early, and stores late.
    let choices = if earlier.is_load {
        [(second, first), (first, second)]
    } else {
        [(first, second), (second, first)]
    };
    choices
        .into_iter()
        .take(if stage == Stage::Selected { 1 } else { 2 })
        .find(|&(moved, _)| can_cross(moved))
        .map(|(_, place)| place)
}

fn may_overlap(function: &mir::Function, a: Inst, b: Inst) -> bool {
    let locations = a.location.expand().zip(b.location.expand());
    locations.is_none_or(|(a, b)| function.locations[a].may_overlap(&function.locations[b]))
}

fn joined_location(function: &mut mir::Function, a: Inst, b: Inst) -> Option<mir::LocationId> {
    let (mut joined, other) = (
        function.locations[a.location.expand()?],
        function.locations[b.location.expand()?],
    );
    (joined.offset, joined.size) = (joined.offset.min(other.offset), joined.size + other.size);
    (joined.base == other.base).then(|| function.locations.push(joined))
}
