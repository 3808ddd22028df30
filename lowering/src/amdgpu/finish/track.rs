//! Follows what is in flight through the final code, and puts waits and no-ops in its way.
//!
//! One forward analysis serves the wait counters and the hazards. Its state is a short list of
//! marks, each on some registers and with an age. Where paths join, the younger mark wins.

use cranelift_entity::SecondaryMap;

use super::{
    hazards::Hazards,
    hints::{self, Delays},
    scalar_writes::ScalarWrites,
    waits::Waits,
};
use crate::{
    SourceLoc,
    amdgpu::{
        chip::Chip,
        registers::{ACCUMULATOR, EXEC, NULL, SCALAR},
        table::{Kind, Unit, fills_local, modifier, op},
    },
    cfg::Block,
    mir::{Function, Inst, InstructionInfo, Opcode, Operand, PhysReg, Properties, Role},
};

/// A set of the scalar registers below 128, of the vector ones, and of fours of accumulators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u64; 7]);

impl Registers {
    pub const NONE: Self = Self([0; 7]);
    pub const ALL: Self = Self([!0; 7]);
    pub const SCALARS: Self = Self([!0, !0, 0, 0, 0, 0, 0]);
    pub const VECTORS: Self = Self([0, 0, !0, !0, !0, !0, !0]);

    #[inline]
    pub fn span(first: PhysReg, count: u8) -> Self {
        let mut set = Self::NONE;
        set.insert(first, count);
        set
    }

    #[inline]
    fn insert(&mut self, first: PhysReg, count: u8) {
        if first.bank == SCALAR && first.index >= 128 {
            return;
        }
        if first.bank == ACCUMULATOR {
            self.0[6] |= ((1 << count.div_ceil(4)) - 1) << (first.index / 4);
            return;
        }
        let word = usize::from(first.index / 64) + if first.bank == SCALAR { 0 } else { 2 };
        let (bits, shift) = ((1_u64 << count) - 1, first.index % 64);
        self.0[word] |= bits << shift;
        if shift + count > 64 {
            self.0[word + 1] |= bits >> (64 - shift);
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, bits| any | bits) == 0
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// A bit for each scalar register.
    pub fn scalars(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl std::ops::BitAnd for Registers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl std::ops::BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

/// What the rules need to know about an instruction.
pub struct Step {
    pub opcode: Opcode,
    pub unit: Unit,
    pub properties: Properties,
    pub reads: Registers,
    pub writes: Registers,
    /// The data of a store of more than two words.
    pub wide_data: Registers,
    /// What a matrix instruction multiplies, and what it adds to.
    pub factors: Registers,
    pub addend: Registers,
    /// How long it keeps its unit.
    pub passes: u8,
    /// Whether a source comes from another lane, by DPP or by an exchange of rows.
    pub crosses_lanes: bool,
    /// Whether it writes a register's high half, or has the bit that says so in other instructions.
    pub selects_high: bool,
    /// Its first operand, if that is a number.
    pub immediate: i64,
    /// Whether it is a scalar load of what a later store may change.
    pub reads_changing_memory: bool,
    /// Whether it loads from a buffer straight into LDS.
    pub fills_local: bool,
}

impl Step {
    pub fn new(function: &Function, chip: Chip, inst: Inst) -> Self {
        let (info, operands) = (function.info(inst), function.operands(inst));
        let mut step = Self::bare(
            function,
            inst.opcode,
            operands
                .first()
                .and_then(|first| first.as_imm())
                .unwrap_or(0),
        );
        for (index, reg) in operands.iter().enumerate().filter_map(|(index, operand)| {
            Some((index, operand.as_reg().filter(|reg| reg.phys != NULL)?))
        }) {
            let words = if index < info.operands.len() {
                chip.operand_words(info, operands, index)
            } else {
                function.size_of(reg)
            };
            if reg.role != Role::Use {
                step.writes.insert(reg.phys, words);
            }
            if reg.role == Role::Use || inst.opcode == op::V_SWAP_B32 {
                step.reads.insert(reg.phys, words);
                if words > 2 && info.is(Properties::STORES) && reg.phys.bank != SCALAR {
                    step.wide_data.insert(reg.phys, words);
                }
                if step.unit == Unit::Matrix {
                    match Kind::of(&info.operands[index]) {
                        Kind::Addend => step.addend.insert(reg.phys, words),
                        _ => step.factors.insert(reg.phys, words),
                    }
                }
            }
        }
        /// The bit of `op_sel` that chooses the half of a result. The one before it chooses a byte.
        const RESULT_HALF: u8 = 14;
        let last = || operands[info.operands.len() - 1].imm();
        let last_shift = || info.operands[info.operands.len() - 1].shift;
        match (info.operands.last().map(Kind::of), inst.opcode) {
            (Some(Kind::PackedModifiers | Kind::MixedModifiers), _) => {
                step.selects_high = last() & modifier::take_high(0, 1) != 0
            }
            (Some(Kind::Bit), _) if last_shift() == RESULT_HALF => step.selects_high = last() != 0,
            (Some(Kind::ByteChoice), _) => step.selects_high = last_shift() == RESULT_HALF - 1,
            (_, op::V_WIDEN_HIGH_HALF | op::V_ROUND_TO_HIGH_HALF) => step.selects_high = true,
            _ => step.crosses_lanes = crosses_lanes(info, inst.opcode),
        }
        step.reads_changing_memory =
            step.unit == Unit::ScalarMemory && operands.get(3) == Some(&Operand::Imm(1));
        if step.unit == Unit::LocalMemory || step.unit.is_vector_memory() {
            step.reads.insert(EXEC, 2);
        }
        step
    }

    /// An instruction without registers.
    pub fn bare(function: &Function, opcode: Opcode, immediate: i64) -> Self {
        let info = &function.table[usize::from(opcode.0)];
        let (reads, writes, wide_data, factors, addend) = Default::default();
        Self {
            opcode,
            unit: Unit::of(info),
            properties: info.properties,
            reads,
            writes,
            wide_data,
            factors,
            addend,
            passes: info.occupancy,
            crosses_lanes: false,
            selects_high: false,
            immediate,
            reads_changing_memory: false,
            fills_local: fills_local(info),
        }
    }

    pub fn stores_through_vector_memory(&self) -> bool {
        self.unit.is_vector_memory() && self.properties.contains(Properties::STORES)
    }

    /// Whether code that this analysis cannot see comes next.
    pub fn leaves(&self) -> bool {
        matches!(self.opcode, op::S_SWAPPC_B64 | op::S_SETPC_B64)
    }
}

pub fn crosses_lanes(info: &InstructionInfo, opcode: Opcode) -> bool {
    matches!(opcode, op::WAVE_PERMLANE16_SWAP | op::WAVE_PERMLANE32_SWAP)
        || info.operands.last().map(Kind::of) == Some(Kind::DppBound)
}

#[derive(Clone, Copy)]
pub struct Mark {
    /// Which counter or hazard it is for.
    pub tag: u8,
    pub age: u8,
    pub registers: Registers,
}

#[derive(Clone, Default)]
pub struct Marks(pub Vec<Mark>);

impl Marks {
    /// Returns whether that told it anything new.
    pub fn add(&mut self, mark: Mark) -> bool {
        let as_young = self
            .0
            .iter()
            .filter(|known| known.tag == mark.tag && known.age <= mark.age);
        let new = as_young.fold(mark.registers, |new, known| new.without(known.registers));
        if new.is_empty() {
            return false;
        }
        match self
            .0
            .iter_mut()
            .find(|known| (known.tag, known.age) == (mark.tag, mark.age))
        {
            Some(known) => known.registers = known.registers | new,
            None => self.0.push(Mark {
                registers: new,
                ..mark
            }),
        }
        true
    }

    pub fn merge(&mut self, other: &Self) -> bool {
        other
            .0
            .iter()
            .fold(false, |changed, &mark| self.add(mark) | changed)
    }
}

/// An instruction to add: its row, and its number.
pub type Filler = (Opcode, i64);

#[derive(Clone)]
struct State {
    waits: Waits,
    hazards: Hazards,
    /// Only on GFX12.
    scalar_writes: Option<ScalarWrites>,
}

impl State {
    /// Returns whether that told it anything new.
    fn merge(&mut self, other: &Self) -> bool {
        let writes = self
            .scalar_writes
            .as_mut()
            .zip(other.scalar_writes.as_ref());
        self.waits.merge(&other.waits)
            | self.hazards.marks.merge(&other.hazards.marks)
            | writes.is_some_and(|(own, other)| own.merge(other))
    }

    fn fix_before(&self, step: &Step) -> Option<Filler> {
        (self.hazards.fix_before(step)).or_else(|| self.scalar_writes.as_ref()?.fix_before(step))
    }

    fn after(&mut self, chip: Chip, step: &Step) {
        self.waits.after(chip, step);
        self.hazards.after(step);
        if let Some(writes) = &mut self.scalar_writes {
            writes.after(step);
        }
    }
}

fn is_callable(function: &Function) -> bool {
    (function.launch.as_ref()).is_some_and(|launch| launch.kernel.is_none())
}

struct Tracker<'a> {
    function: &'a mut Function,
    chip: Chip,
    positions: SecondaryMap<Block, usize>,
    /// By position. `None` until a path is found there.
    entries: Vec<Option<State>>,
    is_stale: Vec<bool>,
    code: Vec<Inst>,
}

pub fn separate(function: &mut Function, chip: Chip) {
    let count = function.layout.len();
    let mut positions = SecondaryMap::new();
    function
        .layout
        .iter()
        .enumerate()
        .for_each(|(position, &block)| positions[block] = position);
    let start = State {
        waits: Waits::default(),
        hazards: Hazards::new(function, chip),
        scalar_writes: chip
            .is_gfx12()
            .then(|| ScalarWrites::new(is_callable(function))),
    };
    let mut tracker = Tracker {
        function,
        chip,
        positions,
        entries: vec![None; count],
        is_stale: vec![false; count],
        code: Vec::new(),
    };
    tracker.flow_to(0, &start);
    let mut results = vec![Vec::new(); count];
    // Each sweep carries what it learns forwards, so only loops need another.
    while let Some(first) = tracker.is_stale.iter().position(|&is_stale| is_stale) {
        for (position, result) in results.iter_mut().enumerate().skip(first) {
            if std::mem::take(&mut tracker.is_stale[position]) {
                tracker.visit(position);
                std::mem::swap(result, &mut tracker.code);
            }
        }
    }
    for (position, code) in results.into_iter().enumerate() {
        let code = if chip.has(op::S_CLAUSE) {
            hints::add_clauses(function, &code)
        } else {
            code
        };
        function.blocks[function.layout[position]] = code;
    }
}

impl Tracker<'_> {
    fn flow_to(&mut self, position: usize, state: &State) {
        self.is_stale[position] |= match &mut self.entries[position] {
            Some(known) => known.merge(state),
            unknown => unknown.replace(state.clone()).is_none(),
        };
    }

    fn visit(&mut self, position: usize) {
        let (block, chip) = (self.function.layout[position], self.chip);
        let mut state = self.entries[position].clone().expect("a path leads here");
        self.code.clear();
        self.code.reserve(self.function.blocks[block].len() * 5 / 4);
        if position == 0 && is_callable(self.function) {
            let loc = self.function.blocks[block]
                .first()
                .map_or(SourceLoc::default(), |first| first.loc);
            for &wait in state.waits.enter_callable(chip) {
                self.fill(&mut state, wait, loc);
            }
        }
        let mut delays = chip.has(op::S_DELAY_ALU).then(Delays::default);
        let mut falls_through = position + 1 < self.entries.len();
        for index in 0..self.function.blocks[block].len() {
            let inst = self.function.blocks[block][index];
            let step = Step::new(self.function, chip, inst);
            while let Some(wait) = state.waits.before(chip, &step) {
                self.fill(&mut state, wait, inst.loc);
            }
            if matches!(inst.opcode, op::S_WAITCNT | op::S_WAITCNT_VSCNT) {
                continue;
            }
            while let Some(fix) = state.fix_before(&step) {
                self.fill(&mut state, fix, inst.loc);
            }
            state.after(chip, &step);
            if let Some(delays) = &mut delays {
                delays.before(self.function, &mut self.code, inst, &step);
            }
            self.code.push(inst);
            if let Some(Operand::Block(to)) = self.function.operands(inst).last() {
                self.flow_to(self.positions[*to], &state);
            }
            falls_through &= !step.properties.contains(Properties::NO_FALLTHROUGH);
        }
        if falls_through {
            self.flow_to(position + 1, &state);
        }
    }

    fn fill(&mut self, state: &mut State, (opcode, number): Filler, loc: SourceLoc) {
        let step = Step::bare(self.function, opcode, number);
        state.after(self.chip, &step);
        let operands = [NULL.into(), number.into()];
        let count = self.function.table[usize::from(opcode.0)].operands.len();
        let operands = operands.into_iter().skip(2 - count);
        self.code.push(self.function.make(opcode, operands, loc));
    }
}
