//! Recognizes the pattern in a shuffle of two registers.

use dialects::Constant;

use crate::ir::{Function, Opcode, Value};

/// The usual size of a register, and of the parts that a wider one shuffles separately.
const REGISTER_BYTES: usize = 16;
const MOST_LANES: usize = 32;

/// The shuffles of two sources that vector units have instructions for.
#[derive(Clone, Copy)]
pub enum Permutation {
    InterleaveLow,
    InterleaveHigh,
    EvenLanes,
    OddLanes,
    /// The even lanes of both, in turn.
    TransposeEven,
    TransposeOdd,
}

impl Permutation {
    /// The lane that `lane` takes from two sources in a row, of `count` lanes each.
    pub fn source(self, lane: usize, count: usize) -> usize {
        let from_second = lane % 2 * count;
        match self {
            Self::InterleaveLow => lane / 2 + from_second,
            Self::InterleaveHigh => lane / 2 + from_second + count / 2,
            Self::EvenLanes => 2 * lane,
            Self::OddLanes => 2 * lane + 1,
            Self::TransposeEven => lane / 2 * 2 + from_second,
            Self::TransposeOdd => lane / 2 * 2 + from_second + 1,
        }
    }
}

/// For each lane of a register, the lane of two others that it takes, or `None` if any will do.
/// The second source's lanes are numbered after the whole first register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneMask {
    lanes: [Option<u8>; MOST_LANES],
    lane_bytes: usize,
    register_bytes: usize,
}

impl LaneMask {
    /// A mask for registers of 16 bytes, from its first lanes.
    pub fn new(lane_bytes: usize, first: impl IntoIterator<Item = Option<usize>>) -> Self {
        Self::sized(REGISTER_BYTES, lane_bytes, first)
    }

    /// The same for registers of any size.
    pub fn sized(
        register_bytes: usize,
        lane_bytes: usize,
        first: impl IntoIterator<Item = Option<usize>>,
    ) -> Self {
        let mut lanes = [None; MOST_LANES];
        for (lane, from) in lanes.iter_mut().zip(first) {
            *lane = from.map(|from| from as u8);
        }
        Self {
            lanes,
            lane_bytes,
            register_bytes,
        }
    }

    /// The mask and sources of a `Shuffle`. If it reads one source, both are that one, and the
    /// mask names the first.
    pub fn of_shuffle(function: &Function, shuffle: Value) -> (Self, [Value; 2]) {
        let [a, b, list] = function.operand_array(shuffle);
        let list = function
            .as_constant(list)
            .expect("a shuffle's lanes are constant");
        let (count, lane_bytes) = (
            function.ty(a).lanes() as usize,
            function.ty(a).lane_bits() as usize / 8,
        );
        let register_bytes = REGISTER_BYTES.max(count * lane_bytes);
        let width = register_bytes / lane_bytes;
        let lanes = (0..function.ty(shuffle).lanes() as usize).map(|lane| {
            let from = Some(list.lane(lane)).filter(|&from| from != Constant::ANY_LANE)? as usize;
            let source = if from < count { a } else { b };
            let is_defined = function.opcode(source) != Opcode::Undefined;
            is_defined.then(|| from % count + if source == a { 0 } else { width })
        });
        let mask = Self::sized(register_bytes, lane_bytes, lanes);
        match [false, true].map(|second| mask.defined().any(|(_, from)| (from >= width) == second))
        {
            [true, true] => (mask, [a, b]),
            [false, true] => (mask.swapped(), [b, b]),
            _ => (mask, [a, a]),
        }
    }

    pub fn lane_bytes(&self) -> usize {
        self.lane_bytes
    }

    /// The number of lanes in a register.
    pub fn width(&self) -> usize {
        self.register_bytes / self.lane_bytes
    }

    pub fn register_bytes(&self) -> usize {
        self.register_bytes
    }

    /// The lane that `lane` takes, if it matters.
    pub fn source(&self, lane: usize) -> Option<usize> {
        self.lanes[lane].map(usize::from)
    }

    /// Each lane that matters, with the lane that it takes.
    pub fn defined(&self) -> impl Iterator<Item = (usize, usize)> {
        let lanes = self.lanes[..self.width()].iter().enumerate();
        lanes.filter_map(|(lane, &from)| Some((lane, usize::from(from?))))
    }

    /// Whether each lane that matters takes the one that `pattern` gives for it.
    pub fn follows(&self, pattern: impl Fn(usize) -> usize) -> bool {
        self.defined().all(|(lane, from)| pattern(lane) == from)
    }

    /// The lane that all take, if there is one.
    pub fn splat(&self) -> Option<usize> {
        let (_, first) = self.defined().next()?;
        self.follows(|_| first).then_some(first)
    }

    /// The only lane that does not keep the first source's, with the lane that it takes.
    pub fn insertion(&self) -> Option<(usize, usize)> {
        let mut moved = self.defined().filter(|(lane, from)| lane != from);
        moved.next().filter(|_| moved.next().is_none())
    }

    /// Whether each lane stays where it is, from either source.
    pub fn is_blend(&self) -> bool {
        self.defined()
            .all(|(lane, from)| from % self.width() == lane)
    }

    /// The mask for the sources in the other order.
    pub fn swapped(&self) -> Self {
        Self {
            lanes: self.lanes.map(|from| Some(from? ^ self.width() as u8)),
            ..*self
        }
    }

    /// The same shuffle on lanes twice as wide, up to eight bytes, if they move in pairs.
    pub fn widened(&self) -> Option<Self> {
        let mut lanes = [None; MOST_LANES];
        for (lane, from) in self.defined() {
            let wide = (from / 2) as u8;
            if from % 2 != lane % 2 || *lanes[lane / 2].get_or_insert(wide) != wide {
                return None;
            }
        }
        (self.lane_bytes < 8).then_some(Self {
            lanes,
            lane_bytes: 2 * self.lane_bytes,
            ..*self
        })
    }

    /// A constant for an instruction that permutes 16 bytes: `entry` of the byte that each byte takes.
    pub fn byte_table(&self, entry: impl Fn(u8) -> u8) -> u128 {
        let mut table = [0; REGISTER_BYTES];
        for (lane, from) in self.defined() {
            for byte in 0..self.lane_bytes {
                table[lane * self.lane_bytes + byte] = entry((from * self.lane_bytes + byte) as u8);
            }
        }
        u128::from_le_bytes(table)
    }
}
