//! Joins two simple vector instructions that are near each other and independent: as a dual
//! instruction on gfx1100, and as a packed one on gfx942.

use super::track::{Registers, Step};
use crate::{
    amdgpu::{
        chip::{Chip, Generation},
        constants::{Encoded, is_inline},
        registers::{EXEC, SCALAR, VECTOR},
        table::{Kind, Unit, modifier, op},
    },
    mir::{Function, Inst, Operand, PhysReg, Properties},
    operands,
};

/// How many instructions the second of a pair may move past. The products in a row of a register
/// tile share a factor, and so find their partners only in the next row.
const REACH: usize = 32;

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
    /// As modifiers. Only a multiply-add that is to be packed has any.
    negations: i64,
}

impl Half {
    fn of(function: &Function, inst: Inst, chip: Chip) -> Option<Self> {
        let operands = function.operands(inst);
        let mut negations = 0;
        let (kind, count) = match inst.opcode {
            op::V_FMAC_F32 => (Simple::Fma, 3),
            op::V_FMA_F32 if chip.is_gfx9() && operands[4].imm() & !modifier::NEGATIONS == 0 => {
                negations = operands[4].imm();
                (Simple::Fma, 3)
            }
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
            negations,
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

/// An instruction that others may move past.
struct Movable {
    half: Option<Half>,
    reads: Registers,
    writes: Registers,
    is_taken: bool,
}

impl Movable {
    fn of(function: &Function, inst: Inst, chip: Chip) -> Option<Self> {
        let info = function.info(inst);
        let pins = Properties::BARRIER | Properties::CALL | Properties::TERMINATOR;
        let is_alu = matches!(
            Unit::of(info),
            Unit::Salu | Unit::Valu | Unit::Transcendental
        );
        if !is_alu || info.is(pins) {
            return None;
        }
        let Step { reads, writes, .. } = Step::new(function, chip, inst);
        (!(reads | writes).overlaps(Registers::span(EXEC, 2))).then(|| Self {
            half: Half::of(function, inst, chip),
            reads,
            writes,
            is_taken: false,
        })
    }
}

pub fn join(function: &mut Function, chip: Chip) {
    if chip.generation() == Generation::Gfx10 {
        return;
    }
    let mut run = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut code = std::mem::take(&mut function.blocks[block]);
        let (mut next, mut kept) = (0, 0);
        while next < code.len() {
            run.clear();
            if Half::of(function, code[next], chip).is_some() {
                run.extend(
                    code[next..]
                        .iter()
                        .map_while(|&inst| Movable::of(function, inst, chip)),
                );
            }
            for index in 0..run.len().max(1) {
                if run.get(index).is_none_or(|movable| !movable.is_taken) {
                    let inst = code[next + index];
                    code[kept] =
                        take_partner(function, &mut run[index..], inst, chip).unwrap_or(inst);
                    kept += 1;
                }
            }
            next += run.len().max(1);
        }
        code.truncate(kept);
        function.blocks[block] = code;
    }
}

/// What the first of a run, which is `inst`, makes with a later one.
fn take_partner(
    function: &mut Function,
    run: &mut [Movable],
    inst: Inst,
    chip: Chip,
) -> Option<Inst> {
    let (own, rest) = run.split_first_mut()?;
    let first = own.half?;
    // The first reads its sources before the second writes.
    let (mut read, mut written) = (Registers::NONE, own.writes);
    for other in rest.iter_mut().take(REACH).filter(|other| !other.is_taken) {
        if let Some(second) = other.half
            && (first.result.index ^ second.result.index) % 2 == 1
            && !other.reads.overlaps(written)
            && !other.writes.overlaps(read | written)
            && let Some(joined) = match chip.generation() {
                Generation::Gfx9 => packed(function, [first, second], inst),
                _ => dual(function, [first, second], inst),
            }
        {
            other.is_taken = true;
            return Some(joined);
        }
        (read, written) = (read | other.reads, written | other.writes);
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
        Simple::Sub => (
            op::V_PK_ADD_F32,
            2,
            modifier::take_high(2, 1) | modifier::negate(1) | modifier::absolute(1),
        ),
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
        (0..count).all(|at| match low.sources[at].as_imm() {
            Some(bits) => {
                high.sources[at] == low.sources[at] && is_inline(Kind::SrcPackedF32, bits)
            }
            None => pair_of(&low, at).is_some() && pair_of(&low, at) == pair_of(high, at),
        })
    };
    // Either factor's sign is the product's, so they may change places without them.
    let high = high.orders().find(matches)?;
    modifiers |= low.negations;
    for source in (0..count).filter(|&source| high.negations & modifier::negate(source) != 0) {
        modifiers |= modifier::absolute(source);
    }
    let mut operands = smallvec::SmallVec::<[Operand; 5]>::from_slice(&[low.result.into()]);
    for source in 0..count {
        let Some(pair) = pair_of(&low, source) else {
            operands.push(low.sources[source]);
            continue;
        };
        operands.push(pair.into());
        for (side, half) in [low, high].iter().enumerate() {
            modifiers |=
                modifier::take_high(source, side) * i64::from(half.register(source)?.index % 2);
        }
    }
    operands.push(modifiers.into());
    Some(function.make(row, operands, like.loc))
}
