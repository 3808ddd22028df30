//! Shuffles: one instruction where the mask has a pattern, and else a table.

use dialects::Type;

use super::Selector;
use crate::{
    aarch64::{registers::class_for, shape::Shape, table::op},
    cpu::Shuffles,
    ir::Value,
    mir::{Family, VReg},
    operands,
    select::{LaneMask, Permutation},
};

const PERMUTATIONS: [(Family, Permutation); 6] = [
    (op::ZIP1, Permutation::InterleaveLow),
    (op::ZIP2, Permutation::InterleaveHigh),
    (op::UZP1, Permutation::EvenLanes),
    (op::UZP2, Permutation::OddLanes),
    (op::TRN1, Permutation::TransposeEven),
    (op::TRN2, Permutation::TransposeOdd),
];

/// The families that reverse the lanes within each group of so many bytes.
const REVERSALS: [(Family, usize); 3] = [(op::REV64, 8), (op::REV32, 4), (op::REV16, 2)];

impl Shuffles for Selector<'_> {
    fn shuffle(&mut self, value: Value) -> VReg {
        let (ty, (narrowest, [a, b])) =
            (self.ty(value), LaneMask::of_shuffle(self.function, value));
        if narrowest.follows(|lane| lane) {
            return self.reg(a);
        }
        let masks = || std::iter::successors(Some(narrowest), LaneMask::widened);
        let orders = |mask: LaneMask| {
            [(mask, [a, b]), (mask.swapped(), [b, a])]
                .into_iter()
                .take(if a == b { 1 } else { 2 })
        };
        for (mask, sources) in masks().flat_map(orders) {
            if let Some(result) = self.permute(ty, mask, sources) {
                return result;
            }
        }
        // An insertion overwrites a source, so it is second best.
        for (mask, sources) in masks().flat_map(orders) {
            if let Some((lane, from)) = mask.insertion() {
                let shape = Shape::vector(8 * mask.lane_bytes() as u32, true);
                let (source, from) = (self.reg(sources[from / mask.width()]), from % mask.width());
                let operands = operands![self.reg(sources[0]), lane as i64, source, from as i64];
                return self.build_in(class_for(ty), op::INS_LANE.row(shape), operands);
            }
        }
        self.look_up(ty, narrowest, [a, b])
    }
}

impl Selector<'_> {
    fn permute(&mut self, ty: Type, mask: LaneMask, sources @ [a, b]: [Value; 2]) -> Option<VReg> {
        let (lane_bytes, is_whole) = (mask.lane_bytes(), ty.bits() > 64);
        let shape = Shape::vector(8 * lane_bytes as u32, is_whole);
        let count = if is_whole {
            mask.width()
        } else {
            mask.width() / 2
        };
        let follows = |pattern: &dyn Fn(usize) -> usize| {
            let second = if a == b { 0 } else { mask.width() };
            mask.follows(|lane| pattern(lane) % count + pattern(lane) / count * second)
        };
        if let Some(lane) = mask.splat().filter(|&lane| lane < mask.width()) {
            let source = self.reg(a);
            return Some(self.apply(op::DUP_LANE, shape, operands![source, lane as i64]));
        }
        if let Some((family, _)) = PERMUTATIONS
            .iter()
            .find(|(_, permutation)| follows(&|lane| permutation.source(lane, count)))
        {
            return Some(self.apply_to(*family, shape, sources));
        }
        let reverses = |&&(_, bytes): &&(Family, usize)| {
            bytes > lane_bytes && mask.follows(|lane| lane ^ (bytes / lane_bytes - 1))
        };
        if let Some((family, _)) = REVERSALS.iter().find(reverses) {
            return Some(self.apply_to(*family, shape, [a]));
        }
        let start = (1..count).find(|start| follows(&|lane| lane + start))?;
        let operands = operands![self.reg(a), self.reg(b), (start * lane_bytes) as i64];
        Some(self.apply(op::EXT, Shape::bytes_of(ty), operands))
    }

    fn look_up(&mut self, ty: Type, mask: LaneMask, [a, b]: [Value; 2]) -> VReg {
        let shape = Shape::bytes_of(ty);
        let table = |s: &mut Self, entry: fn(u8) -> u8| {
            s.literal(Type::I8.vector(ty.bytes()), mask.byte_table(entry))
        };
        if mask.is_blend() {
            let operands = operands![
                table(self, |byte| if byte < 16 { 0xff } else { 0 }),
                self.reg(a),
                self.reg(b)
            ];
            return self.build_in(class_for(ty), op::BLEND, operands);
        }
        if a != b && !self.is_zero(b) && ty.bits() <= 64 {
            let both = self.apply_to(op::ZIP1, Shape::V2D, [a, b]);
            let indices = table(self, |byte| if byte < 16 { byte } else { byte - 8 });
            return self.apply(op::TBL, shape, operands![both, indices]);
        }
        // An index past the register gives zero in `tbl`, and keeps the old byte in `tbx`.
        let operands = operands![self.reg(a), table(self, |byte| byte)];
        let first = self.apply(op::TBL, shape, operands);
        if a == b || self.is_zero(b) {
            return first;
        }
        let operands = operands![first, self.reg(b), table(self, |byte| byte ^ 16)];
        self.apply(op::TBX, shape, operands)
    }
}
