//! Shuffles: one instruction where the mask has a pattern, and else a table.

use super::{Selector, lanes::Half};
use crate::{
    cpu::Shuffles,
    ir::Value,
    mir::{Opcode, VReg},
    operands,
    powerpc::{shape::Width, table::op},
    select::{LaneMask, Permutation},
};

/// The instructions that reverse each group of bytes, with the bits of a byte's number that flip.
const REVERSALS: [(Opcode, usize); 4] = [
    (op::REVERSE_H, 1),
    (op::REVERSE_W, 3),
    (op::REVERSE_D, 7),
    (op::XXBRQ, 15),
];

impl Shuffles for Selector<'_> {
    fn shuffle(&mut self, value: Value) -> VReg {
        let (narrowest, [a, b]) = LaneMask::of_shuffle(self.function, value);
        let first = self.reg(a);
        if narrowest.follows(|lane| lane) {
            return first;
        }
        let second = if a == b { first } else { self.reg(b) };
        for mask in std::iter::successors(Some(narrowest), LaneMask::widened) {
            let orders = [(mask, [first, second]), (mask.swapped(), [second, first])];
            for (mask, registers) in orders.into_iter().take(if a == b { 1 } else { 2 }) {
                if let Some(result) = self.permute(mask, registers) {
                    return result;
                }
            }
        }
        self.look_up(narrowest, [first, second])
    }
}

impl Selector<'_> {
    fn permute(&mut self, mask: LaneMask, sources @ [a, b]: [VReg; 2]) -> Option<VReg> {
        let (width, count) = (Width::of_bytes(mask.lane_bytes() as u32), mask.width());
        if let Some(lane) = mask.splat().filter(|&lane| lane < count) {
            return Some(self.splat_lane(a, width, lane as i64));
        }
        if width == Width::D {
            let mut halves = [Half {
                register: a,
                is_left: false,
            }; 2];
            for (lane, from) in mask.defined() {
                halves[lane] = Half {
                    register: sources[from / 2],
                    is_left: from % 2 == 1,
                };
            }
            return Some(self.join(halves));
        }
        let all = if a == b { count } else { 2 * count };
        let for_words = |opcode| (width == Width::W).then_some(opcode);
        let rows = [
            (Permutation::InterleaveLow, op::MERGE_LOW.member(width)),
            (Permutation::InterleaveHigh, op::MERGE_HIGH.member(width)),
            (Permutation::EvenLanes, op::PACK.member(width)),
            (Permutation::TransposeEven, for_words(op::MERGE_EVEN)),
            (Permutation::TransposeOdd, for_words(op::MERGE_ODD)),
        ];
        let follows =
            |permutation: Permutation| mask.follows(|lane| permutation.source(lane, count) % all);
        if let Some(opcode) = rows
            .into_iter()
            .find_map(|(permutation, opcode)| opcode.filter(|_| follows(permutation)))
        {
            return Some(self.build(opcode, operands![b, a]));
        }
        if let Some(start) = (1..count).find(|start| mask.follows(|lane| (lane + start) % all)) {
            return Some(self.slide(sources, start as i64 * width.bytes()));
        }
        let reverses = |&(_, flipped): &(Opcode, usize)| {
            width == Width::B && mask.follows(|lane| lane ^ flipped)
        };
        let (opcode, _) = REVERSALS.into_iter().find(reverses)?;
        Some(self.build(opcode, operands![a]))
    }

    pub(super) fn look_up(&mut self, mask: LaneMask, [a, b]: [VReg; 2]) -> VReg {
        if mask.is_blend() {
            let table = self.table(mask.byte_table(|byte| if byte < 16 { 0 } else { 0xff }));
            return self.build(op::XXSEL, operands![a, b, table]);
        }
        let table = self.table(mask.byte_table(|byte| byte));
        self.build(op::VPERMR, operands![b, a, table])
    }
}
