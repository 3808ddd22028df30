//! Shuffles. Most instructions treat the two halves of a wide register apart, and alike.

use dialects::{Op, Type};

use super::{Selector, resizing::MIDDLE_EXCHANGED, sources::Source};
use crate::{
    cpu::Shuffles,
    ir::Value,
    mir::VReg,
    operands,
    select::{LaneMask, Permutation},
    x86::{
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// The control of `vpermq` that exchanges the halves.
const HALVES_EXCHANGED: i64 = 0b01_00_11_10;

/// A mask and its two sources.
#[derive(Clone, Copy)]
struct Shuffle {
    mask: LaneMask,
    sources: [VReg; 2],
}

impl Shuffles for Selector<'_> {
    fn shuffle(&mut self, value: Value) -> VReg {
        let (mask, sources) = LaneMask::of_shuffle(self.function, value);
        if let Some(lane) = mask.splat().filter(|&lane| lane < mask.width())
            && let Some(splat) = self.splat_from_memory(self.ty(value), sources[0], lane as i64)
        {
            return splat;
        }
        let sources = sources.map(|source| self.reg(source));
        self.permute(mask, sources)
    }
}

impl Shuffle {
    /// With the widest lanes, and the first source alone if only one is read.
    fn new(mut mask: LaneMask, [a, b]: [VReg; 2]) -> Self {
        while let Some(wider) = mask.widened() {
            mask = wider;
        }
        let reads = |second| {
            mask.defined()
                .any(|(_, from)| (from >= mask.width()) == second)
        };
        let (mask, sources) = match [false, true].map(reads) {
            [true, true] => (mask, [a, b]),
            [false, true] => (mask.swapped(), [b, b]),
            _ => (mask, [a, a]),
        };
        Self { mask, sources }
    }

    fn width(&self) -> Width {
        Width::holding(self.mask.register_bytes() as u32)
    }

    fn lane(&self) -> Size {
        Size::of_bytes(self.mask.lane_bytes() as u32)
    }

    /// The lanes in 16 bytes.
    fn half(&self) -> usize {
        16 / self.mask.lane_bytes()
    }

    fn has_one_source(&self) -> bool {
        self.mask
            .defined()
            .all(|(_, from)| from < self.mask.width())
    }

    fn crosses_halves(&self) -> bool {
        let half_of = |lane: usize| lane % self.mask.width() / self.half();
        self.mask
            .defined()
            .any(|(lane, from)| half_of(lane) != half_of(from))
    }

    /// A mask of the same shape.
    fn with(&self, source: impl Fn(usize) -> Option<usize>) -> LaneMask {
        let lanes = (0..self.mask.width()).map(source);
        LaneMask::sized(self.mask.register_bytes(), self.mask.lane_bytes(), lanes)
    }

    /// The mask for 16 bytes that each half follows, if there is one.
    fn repeated(&self) -> Option<LaneMask> {
        let (width, half) = (self.mask.width(), self.half());
        let mut lanes = [None; 16];
        for (lane, from) in self.mask.defined() {
            let local = from % half + from / width * half;
            if *lanes[lane % half].get_or_insert(local) != local {
                return None;
            }
        }
        (!self.crosses_halves()).then(|| LaneMask::new(self.mask.lane_bytes(), lanes))
    }

    /// For each half of the result, the one half of the sources that it reads, as `key` numbers them.
    fn halves_read(&self, key: impl Fn(usize) -> usize) -> Option<[usize; 2]> {
        let mut read = [None; 2];
        for (lane, from) in self.mask.defined() {
            let half = key(from / self.half());
            if *read[lane / self.half()].get_or_insert(half) != half {
                return None;
            }
        }
        Some([read[0].unwrap_or(0), read[1].unwrap_or(1)])
    }
}

/// The unit of `bytes` that unit number `unit` of a mask takes, if the lanes are no narrower.
fn source_in(mask: &LaneMask, bytes: usize, unit: usize) -> Option<usize> {
    let per_lane = mask.lane_bytes() / bytes;
    Some(mask.source(unit / per_lane)? * per_lane + unit % per_lane)
}

/// Two bits for each of four units.
fn control(mask: &LaneMask, bytes: usize) -> i64 {
    let field = |unit| (source_in(mask, bytes, unit).unwrap_or(unit) as i64 & 3) << (2 * unit);
    (0..4).map(field).sum()
}

impl Selector<'_> {
    /// One lane of `vector` in each lane of a `ty`.
    pub(super) fn splat_lane(&mut self, ty: Type, vector: Value, lane: i64) -> VReg {
        if let Some(splat) = self.splat_from_memory(ty, vector, lane) {
            return splat;
        }
        let width = Width::of(ty);
        let (source, lane) = match width {
            Width::X => self.half_with(vector, lane),
            Width::Y => (self.reg(vector), lane),
        };
        let lanes = std::iter::repeat_n(Some(lane as usize), ty.lanes() as usize);
        let mask = LaneMask::sized(width.bytes() as usize, ty.scalar().bytes() as usize, lanes);
        self.permute(mask, [source; 2])
    }

    /// The low half, a `ty`, of a shuffle that takes two words from each half of a wide load. The
    /// halves are loaded apart, which saves a slow step across them.
    pub(super) fn shuffle_loaded_halves(&mut self, shuffle: Value, ty: Type) -> Option<VReg> {
        let [source, _, _] = self.absorb(shuffle, Op::Shuffle)?;
        (ty.bytes() == 16 && ty.lane_bits() == 32 && self.ty(source).bytes() == 32).then_some(())?;
        let (mask, _) = LaneMask::of_shuffle(self.function, shuffle);
        let is_apart = |lane: usize| mask.source(lane).is_some_and(|from| from / 4 == lane / 2);
        (0..4).all(is_apart).then_some(())?;
        let address = self.repeat_load(source)?;
        let halves = [0, 16].map(|bytes| {
            let address = self.address_past(address, bytes);
            self.load_from(ty, address)
        });
        Some(self.permute(
            LaneMask::new(4, (0..4).map(|lane| mask.source(lane))),
            halves,
        ))
    }

    /// A load spreads 32 or 64 bits for free, and there are more ports for loads than for shuffles.
    fn splat_from_memory(&mut self, ty: Type, vector: Value, lane: i64) -> Option<VReg> {
        let is_loaded = ty.lane_bits() >= 32 && lane < i64::from(self.ty(vector).lanes());
        let address = is_loaded.then(|| self.repeat_load(vector))??;
        let address = self.address_past(address, lane * i64::from(ty.scalar().bytes()));
        Some(self.apply(
            op::BROADCAST.row(Shape::of(ty)),
            [],
            Source::Memory(address),
        ))
    }

    fn permute(&mut self, mask: LaneMask, sources: [VReg; 2]) -> VReg {
        let shuffle = Shuffle::new(mask, sources);
        let (mask, [a, _]) = (shuffle.mask, shuffle.sources);
        if mask.follows(|lane| lane) {
            a
        } else if mask.is_blend() {
            self.blend_lanes(shuffle)
        } else if let Some(result) = self.within_halves(shuffle) {
            result
        } else if mask.splat() == Some(0) {
            self.apply(
                op::BROADCAST.row(shuffle.width().with_lanes(shuffle.lane())),
                [],
                a,
            )
        } else if let Some(result) = self.of_whole_halves(shuffle) {
            result
        } else if shuffle.has_one_source() {
            self.permute_one(shuffle)
        } else {
            self.across_halves(shuffle)
                .unwrap_or_else(|| self.permute_each(shuffle))
        }
    }

    fn blend_lanes(&mut self, shuffle: Shuffle) -> VReg {
        let (mask, width, [a, b]) = (shuffle.mask, shuffle.width(), shuffle.sources);
        let bits = |mask: &LaneMask, bytes: usize| {
            let count = mask.register_bytes() / bytes;
            let is_second = |&unit: &usize| source_in(mask, bytes, unit) >= Some(count);
            (0..count)
                .filter(is_second)
                .map(|unit| 1_i64 << unit)
                .sum::<i64>()
        };
        match (shuffle.lane(), shuffle.repeated()) {
            (Size::D | Size::Q, _) => {
                self.build(op::BLENDPS.row(width), operands![a, bits(&mask, 4), b])
            }
            (Size::W, Some(half)) => {
                self.build(op::PBLENDW.row(width), operands![a, bits(&half, 2), b])
            }
            _ => {
                let taken = bits(&mask, 1);
                let mask = self.byte_list(width, |byte| 0xff * (taken >> byte & 1) as u8);
                self.build(
                    op::BLENDV.row(width.with_lanes(Size::B)),
                    operands![a, mask, b],
                )
            }
        }
    }

    /// One instruction that does the same in each half, if there is one.
    fn within_halves(&mut self, shuffle: Shuffle) -> Option<VReg> {
        let (half, width, [a, b]) = (shuffle.repeated()?, shuffle.width(), shuffle.sources);
        let (count, is_single) = (half.width(), shuffle.has_one_source());
        if is_single && shuffle.lane() >= Size::D {
            return Some(self.build(op::PSHUFD.row(width), operands![control(&half, 4), a]));
        }
        let among = if is_single { count } else { 2 * count };
        for (mask, [a, b]) in [(half, [a, b]), (half.swapped(), [b, a])] {
            for (family, pattern) in [
                (op::UNPACK_LOW, Permutation::InterleaveLow),
                (op::UNPACK_HIGH, Permutation::InterleaveHigh),
            ] {
                if mask.follows(|lane| pattern.source(lane, count) % among) {
                    return Some(self.combine(family.row(width.with_lanes(shuffle.lane())), a, b));
                }
            }
            let is_sorted = mask
                .defined()
                .all(|(lane, from)| (from >= count) == (2 * lane >= count));
            if is_sorted && shuffle.lane() >= Size::D {
                return Some(self.build(op::SHUFPS.row(width), operands![a, control(&mask, 4), b]));
            }
            if let Some(start) =
                (1..count).find(|start| mask.follows(|lane| (start + lane) % among))
            {
                let bytes = (start * mask.lane_bytes()) as i64;
                return Some(self.build(op::PALIGNR.row(width), operands![b, bytes, a]));
            }
        }
        None
    }

    fn of_whole_halves(&mut self, shuffle: Shuffle) -> Option<VReg> {
        let (half, [a, b]) = (shuffle.half(), shuffle.sources);
        let is_whole = shuffle
            .mask
            .defined()
            .all(|(lane, from)| lane % half == from % half);
        let halves = shuffle.halves_read(|half| half).filter(|_| is_whole)?;
        Some(self.join_halves(halves, [a, b]))
    }

    /// Two of the four halves of the sources.
    fn join_halves(&mut self, [low, high]: [usize; 2], [a, b]: [VReg; 2]) -> VReg {
        match [low, high] {
            [0, 3] => self.build(op::BLENDPS_Y, operands![a, 0xf0, b]),
            [0, 2] => self.build(op::INSERT_HALF, operands![a, 1, b]),
            _ => self.build(op::PERM2F128_Y, operands![a, (high << 4 | low) as i64, b]),
        }
    }

    fn permute_one(&mut self, shuffle: Shuffle) -> VReg {
        let (mask, width, [a, _]) = (shuffle.mask, shuffle.width(), shuffle.sources);
        if !shuffle.crosses_halves() {
            let list = self.byte_list(width, |byte| {
                source_in(&mask, 1, byte).unwrap_or(0) as u8 % 16
            });
            return self.combine(op::PSHUFB.row(width), a, list);
        }
        match (shuffle.lane(), shuffle.halves_read(|half| half)) {
            (Size::Q, _) => self.build(op::PERMQ_Y, operands![control(&mask, 8), a]),
            (Size::D, _) => {
                let entry = |byte: usize| mask.source(byte / 4).filter(|_| byte.is_multiple_of(4));
                let list = self.byte_list(width, |byte| entry(byte).unwrap_or(0) as u8);
                self.combine(op::PERMD, list, a)
            }
            (_, read) => {
                // Brings each lane into its own half, in this register or a second one.
                let (count, half) = (mask.width(), shuffle.half());
                let sources = match read {
                    Some(halves) => [self.join_halves(halves, [a, a]); 2],
                    None => [a, self.build(op::PERMQ_Y, operands![HALVES_EXCHANGED, a])],
                };
                let local = shuffle.with(|lane| {
                    let from = mask.source(lane)?;
                    let is_second = read.is_none() && from / half != lane / half;
                    Some(lane / half * half + from % half + count * usize::from(is_second))
                });
                self.permute(local, sources)
            }
        }
    }

    /// A shuffle within the halves of two sources, followed by one move across them.
    fn across_halves(&mut self, shuffle: Shuffle) -> Option<VReg> {
        let (mask, half) = (shuffle.mask, shuffle.half());
        if !shuffle.crosses_halves() {
            return None;
        }
        let quarter = half / 2;
        let before = shuffle
            .with(|lane| mask.source([0, 2, 1, 3][lane / quarter] * quarter + lane % quarter));
        if !Shuffle::new(before, shuffle.sources).crosses_halves() {
            let unordered = self.permute(before, shuffle.sources);
            return Some(self.build(op::PERMQ_Y, operands![MIDDLE_EXCHANGED, unordered]));
        }
        // As in an interleaving, whose other half then needs the same two shuffles.
        let [low, high] = shuffle.halves_read(|half| half % 2)?;
        let parts = [0, half].map(|start| {
            let in_both = shuffle.with(|lane| {
                let from = mask.source(start + lane % half)?;
                Some(from / mask.width() * mask.width() + lane / half * half + from % half)
            });
            self.permute(in_both, shuffle.sources)
        });
        Some(self.join_halves([low, 2 + high], parts))
    }

    /// Moves the lanes of each source into place, and blends the two.
    fn permute_each(&mut self, shuffle: Shuffle) -> VReg {
        let (mask, count) = (shuffle.mask, shuffle.mask.width());
        let placed = [0, 1].map(|source| {
            let own = shuffle.with(|lane| mask.source(lane).filter(|from| from / count == source));
            self.permute(own, shuffle.sources)
        });
        let blend = shuffle.with(|lane| Some(mask.source(lane)? / count * count + lane));
        self.blend_lanes(Shuffle::new(blend, placed))
    }

    fn byte_list(&mut self, width: Width, entry: impl Fn(usize) -> u8) -> VReg {
        let count = width.bytes() as usize;
        let pattern: [u8; 32] = std::array::from_fn(|byte| entry(byte % count));
        match pattern.as_chunks::<16>().0 {
            [low, high] if low == high => self.table(width, u128::from_le_bytes(*low)),
            _ => self.build_pattern(Type::I8.vector(32), pattern),
        }
    }
}
