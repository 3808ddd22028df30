//! Joins two simple vector instructions that are near each other and independent: as a dual
//! instruction on gfx1100, and as a packed one on gfx942.

use crate::{
    amdgpu::{
        chip::{Chip, Generation},
        constants::Encoded,
        registers::{EXEC, SCALAR, VECTOR},
        table::{Kind, Unit, modifier, op},
    },
    mir::{Function, Inst, Operand, PhysReg, Properties, Role},
    operands,
};

/// How many instructions the second of a pair may move past.
const REACH: usize = 6;

/// In the order of the dual rows.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Simple {
    Fma,
    Mul,
    Add,
    Sub,
    SubReversed,
    Move,
    Max,
    Min,
    // These can only be the second half of a dual instruction.
    AddWords,
    ShiftLeft,
    And,
}

#[derive(Clone, Copy)]
struct Half {
    kind: Simple,
    result: PhysReg,
    /// Zero where there is none.
    sources: [Operand; 3],
}

impl Half {
    fn of(function: &Function, inst: Inst, chip: Chip) -> Option<Self> {
        let operands = function.operands(inst);
        let (kind, count) = match inst.opcode {
            op::V_FMAC_F32 => (Simple::Fma, 3),
            op::V_FMA_F32 if chip.is_gfx9() && operands[4] == Operand::Imm(0) => (Simple::Fma, 3),
            op::V_MUL_F32_e32 => (Simple::Mul, 2),
            op::V_ADD_F32_e32 => (Simple::Add, 2),
            op::V_SUB_F32_e32 => (Simple::Sub, 2),
            op::V_SUBREV_F32_e32 => (Simple::SubReversed, 2),
            op::V_MOV_B32_e32 | op::V_CONSTANT_B32 => (Simple::Move, 1),
            op::V_MAX_F32_e32 => (Simple::Max, 2),
            op::V_MIN_F32_e32 => (Simple::Min, 2),
            op::V_ADD_U32_e32 => (Simple::AddWords, 2),
            op::V_LSHLREV_B32_e32 => (Simple::ShiftLeft, 2),
            op::V_AND_B32_e32 => (Simple::And, 2),
            _ => return None,
        };
        let mut sources = [Operand::Imm(0); 3];
        sources[..count].copy_from_slice(&operands[1..=count]);
        let result = operands[0].reg().phys;
        Some(Self {
            kind,
            result,
            sources,
        })
    }

    fn register(&self, source: usize) -> Option<PhysReg> {
        self.sources[source].as_reg().map(|reg| reg.phys)
    }

    /// Itself, and then with its first two sources exchanged if that is the same.
    fn orders(self) -> impl Iterator<Item = Self> {
        use Simple::*;
        let [a, b, c] = self.sources;
        let commutes = matches!(self.kind, Fma | Mul | Add | AddWords | And)
            && self.register(0).is_some_and(|first| first.bank == VECTOR);
        std::iter::once(self).chain(commutes.then_some(Self {
            sources: [b, a, c],
            ..self
        }))
    }
}

/// The registers that instructions read and write. Many share a bit, which only loses pairs.
#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: u64,
    writes: u64,
}

impl Footprint {
    /// `None` if nothing may move past `inst`.
    fn of(function: &Function, inst: Inst) -> Option<Self> {
        let info = function.info(inst);
        let pins = Properties::BARRIER | Properties::CALL | Properties::TERMINATOR;
        let is_alu = matches!(
            Unit::of(info),
            Unit::Salu | Unit::Valu | Unit::Transcendental
        );
        if !is_alu || info.is(pins) || inst.opcode == op::V_SWAP_B32 {
            return None;
        }
        let mut footprint = Self::default();
        for (operand, listed) in function.operands(inst).iter().zip(info.operands) {
            let Some(reg) = operand.as_reg() else {
                continue;
            };
            if reg.phys == EXEC {
                return None;
            }
            let words = match Kind::of(listed) {
                Kind::Hidden => Kind::of(&info.operands[0]).words(64),
                kind => kind.words(64),
            };
            let first = u32::from(reg.phys.index) + if reg.phys.bank == SCALAR { 40 } else { 0 };
            let bits = ((1_u64 << words) - 1).rotate_left(first);
            match reg.role {
                Role::Use => footprint.reads |= bits,
                _ => footprint.writes |= bits,
            }
        }
        Some(footprint)
    }
}

pub fn join(function: &mut Function, chip: Chip) {
    if chip.generation() == Generation::Gfx10 {
        return;
    }
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut code = std::mem::take(&mut function.blocks[block]);
        let (mut next, mut kept) = (0, 0);
        while next < code.len() {
            let mut inst = code[next];
            let window = &mut code[next..];
            if let Some((distance, joined)) = find_partner(function, window, chip) {
                // Those that it passes close the gap.
                window.copy_within(1..distance, 2);
                (inst, next) = (joined, next + 1);
            }
            code[kept] = inst;
            (next, kept) = (next + 1, kept + 1);
        }
        code.truncate(kept);
        function.blocks[block] = code;
    }
}

/// The index of an instruction that joins the first, and what they make.
fn find_partner(function: &mut Function, code: &[Inst], chip: Chip) -> Option<(usize, Inst)> {
    let first = Half::of(function, code[0], chip)?;
    // The first reads its sources before the second writes.
    let mut passed = Footprint {
        reads: 0,
        ..Footprint::of(function, code[0])?
    };
    for (index, &inst) in code.iter().enumerate().skip(1).take(REACH) {
        let own = Footprint::of(function, inst)?;
        let is_free =
            own.reads & passed.writes == 0 && own.writes & (passed.reads | passed.writes) == 0;
        if is_free
            && let Some(second) = Half::of(function, inst, chip)
            && (first.result.index ^ second.result.index) % 2 == 1
            && let Some(joined) = match chip.generation() {
                Generation::Gfx9 => packed(function, [first, second], inst),
                _ => dual(function, [first, second], inst),
            }
        {
            return Some((index, joined));
        }
        passed.reads |= own.reads;
        passed.writes |= own.writes;
    }
    None
}

/// The halves share one literal, and each source port reads one even and one odd register. The manual
/// asks only for different banks of four, but then an interlock can be lost (LLVM pull request 220348).
fn dual(function: &mut Function, [a, b]: [Half; 2], like: Inst) -> Option<Inst> {
    let [x, y] = if a.kind <= b.kind { [a, b] } else { [b, a] };
    let row = op::V_DUAL.member(x.kind as usize * (Simple::And as usize + 1) + y.kind as usize)?;
    let literal = |half: Half| Encoded::new(Kind::Src32, half.sources[0].as_imm()?)?.literal();
    if literal(x).zip(literal(y)).is_some_and(|(x, y)| x != y) {
        return None;
    }
    let bank = |half: &Half, port| {
        (half.register(port))
            .filter(|reg| reg.bank == VECTOR)
            .map(|reg| reg.index % 2)
    };
    let (x, y) = (x.orders().flat_map(|x| y.orders().map(move |y| (x, y)))).find(|(x, y)| {
        (0..2).all(|port| bank(x, port).is_none() || bank(x, port) != bank(y, port))
    })?;
    let ([a, b, first_addend], [c, d, second_addend]) = (x.sources, y.sources);
    let operands = operands![x.result, y.result, a, b, c, d, first_addend, second_addend];
    Some(function.make(row, operands, like.loc))
}

/// The results make an even pair, and so does each source, of which either word may be read.
fn packed(function: &mut Function, [a, b]: [Half; 2], like: Inst) -> Option<Inst> {
    let [low, high] = if a.result.index % 2 == 0 {
        [a, b]
    } else {
        [b, a]
    };
    if low.kind != high.kind || low.result.index + 1 != high.result.index {
        return None;
    }
    let (row, count, mut modifiers) = match low.kind {
        Simple::Fma => (op::V_PK_FMA_F32, 3, 0),
        Simple::Mul => (op::V_PK_MUL_F32, 2, modifier::take_high(2, 1)),
        Simple::Add => (op::V_PK_ADD_F32, 2, modifier::take_high(2, 1)),
        Simple::Move => {
            let is_pair = match (low.register(0), high.register(0)) {
                (Some(low), Some(high)) => {
                    low.bank == high.bank && low.index % 2 == 0 && low.index + 1 == high.index
                }
                _ => [low, high]
                    .iter()
                    .all(|half| half.sources[0] == Operand::Imm(0)),
            };
            let operands = operands![low.result, low.sources[0], 0];
            return (is_pair && !function.table[usize::from(op::V_MOV_B64.0)].is_pseudo())
                .then(|| function.make(op::V_MOV_B64_e32, operands, like.loc));
        }
        _ => return None,
    };
    let launch = function.launch.as_ref().expect("selection made it");
    let pair_of = |half: &Half, source| {
        let register = half.register(source)?;
        let limit = if register.bank == SCALAR {
            launch.scalar_registers
        } else {
            launch.vector_registers
        };
        (u32::from(register.index | 1) < limit).then_some(PhysReg {
            index: register.index & !1,
            ..register
        })
    };
    let matches = |high: &Half| {
        (0..count).all(|at| pair_of(&low, at).is_some() && pair_of(&low, at) == pair_of(high, at))
    };
    let high = high.orders().find(matches)?;
    let mut operands = smallvec::SmallVec::<[Operand; 5]>::from_slice(&[low.result.into()]);
    for source in 0..count {
        operands.push(pair_of(&low, source)?.into());
        for (side, half) in [low, high].iter().enumerate() {
            modifiers |=
                modifier::take_high(source, side) * i64::from(half.register(source)?.index % 2);
        }
    }
    operands.push(modifiers.into());
    Some(function.make(row, operands, like.loc))
}
