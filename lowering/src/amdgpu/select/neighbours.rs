//! Merges loads, and stores, of neighbouring words from one address register.
//!
//! A merged load stands where its first part did, and a merged store where its last did. No store
//! lies between the parts of either, and no load between those of a store.

use smallvec::SmallVec;

use super::memory::{load_family, member, scalar_load_row, store_family};
use crate::{
    amdgpu::{
        registers::{SCALAR, VECTOR, tuple_class},
        table::op,
    },
    analysis::{Location, Object},
    ir::AliasClass,
    ir::space,
    mir::{Function, Inst, Opcode, Operand, Properties},
    operands,
};

/// How many accesses are considered together, which bounds how far one moves.
const WINDOW: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Scalar,
    Global,
    Local,
}

/// What accesses must share in order to merge.
#[derive(Clone, Copy, PartialEq)]
struct Stream {
    memory: Memory,
    stores: bool,
    /// Of each access.
    words: u32,
    /// The registers; or for a scalar load, the one register and whether it is overwritten.
    address: [Operand; 2],
}

#[derive(Clone, Copy)]
struct Access {
    stream: Stream,
    offset: i64,
    index: usize,
    inst: Inst,
}

impl Access {
    fn of(function: &Function, index: usize, inst: Inst) -> Option<Self> {
        use Memory::*;
        let (memory, words) = match inst.opcode {
            op::S_LOAD_B32 => (Scalar, 1),
            op::S_LOAD_B64 => (Scalar, 2),
            op::S_LOAD_B128 => (Scalar, 4),
            op::LOAD_B32_GLOBAL | op::STORE_B32_GLOBAL => (Global, 1),
            op::LOAD_B64_GLOBAL | op::STORE_B64_GLOBAL => (Global, 2),
            op::LOAD_B32_LOCAL | op::STORE_B32_LOCAL => (Local, 1),
            op::LOAD_B64_LOCAL | op::STORE_B64_LOCAL => (Local, 2),
            _ => return None,
        };
        let operands = function.operands(inst);
        let last = if memory == Scalar { 1 } else { 2 };
        let stream = Stream {
            memory,
            stores: function.info(inst).is(Properties::STORES),
            words,
            address: [operands[1], operands[if memory == Scalar { 3 } else { 2 }]],
        };
        let offset = operands[last + 1].imm();
        Some(Self {
            stream,
            offset,
            index,
            inst,
        })
    }
}

/// Code that goes ahead of an instruction, at twice its index, or takes its place, at one more.
type Edit = (usize, SmallVec<[Inst; 2]>);

pub fn merge(function: &mut Function) {
    let (mut run, mut edits) = (Vec::<Access>::new(), Vec::<Edit>::new());
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        for index in 0..function.blocks[block].len() {
            let inst = function.blocks[block][index];
            let info = function.info(inst);
            if (info.properties - Properties::REMATERIALIZABLE).is_empty() {
                continue;
            }
            // Only plain accesses have locations.
            let is_plain = inst.location.is_some();
            let access = Access::of(function, index, inst).filter(|_| is_plain);
            let continues = run.first().is_some_and(|first| match first.stream.stores {
                true => access.is_some_and(|new| {
                    let is_apart = |old: &Access| {
                        (old.offset - new.offset).abs() >= 4 * i64::from(new.stream.words)
                    };
                    new.stream == first.stream && run.iter().all(is_apart)
                }),
                false => is_plain && !info.is(Properties::STORES),
            });
            if !continues || run.len() == WINDOW {
                merge_run(function, &mut run, &mut edits);
            }
            run.extend(access);
        }
        if !edits.is_empty() {
            edits.sort_unstable_by_key(|&(index, _)| index);
            let mut edits = edits.drain(..).peekable();
            for (index, inst) in std::mem::take(&mut function.blocks[block])
                .into_iter()
                .enumerate()
            {
                while let Some((_, code)) = edits.next_if(|&(edited, _)| edited == 2 * index) {
                    function.blocks[block].extend(code);
                }
                match edits.next_if(|&(edited, _)| edited == 2 * index + 1) {
                    Some((_, code)) => function.blocks[block].extend(code),
                    None => function.blocks[block].push(inst),
                }
            }
        }
    }
}

fn merge_run(function: &mut Function, run: &mut Vec<Access>, edits: &mut Vec<Edit>) {
    while let [first, _, ..] = run[..] {
        let mut group: SmallVec<[Access; WINDOW]> = run
            .extract_if(.., |other| other.stream == first.stream)
            .collect();
        group.sort_by_key(|access| access.offset);
        let (mut rest, mut rebased) = (&group[..], None);
        while rest.len() > 1 {
            let (count, code) = match first.stream.memory {
                Memory::Local => widen(function, rest).or_else(|| {
                    // A new address register pays once it serves two pairs.
                    if rebased.is_none_or(|(_, offset)| pair_rows(rest, offset).is_none())
                        && pair_rows(rest, 0).is_none()
                    {
                        rebased = rebase(function, rest, edits).or(rebased);
                    }
                    pair_up(function, [rest[0], rest[1]], rebased).map(|code| (2, code))
                }),
                _ => widen(function, rest),
            }
            .unwrap_or((1, SmallVec::new()));
            let indices = rest[..count]
                .iter()
                .map(|access| access.index)
                .filter(|_| count > 1);
            let host = if first.stream.stores {
                indices.clone().max()
            } else {
                indices.clone().min()
            };
            edits.extend(
                indices
                    .filter(|&index| Some(index) != host)
                    .map(|index| (2 * index + 1, SmallVec::new())),
            );
            edits.extend(host.map(|index| (2 * index + 1, code)));
            rest = &rest[count..];
        }
    }
    run.clear();
}

/// One access for as many of the first as are adjacent, and their number.
fn widen(function: &mut Function, sorted: &[Access]) -> Option<(usize, SmallVec<[Inst; 2]>)> {
    let Access {
        stream,
        offset,
        inst,
        ..
    } = sorted[0];

    let most = match stream.memory {
        Memory::Scalar => 16,
        Memory::Global => 4,
        Memory::Local => 1 << (function.operands(inst)[4].imm().clamp(2, 4) - 2),
    };
    let adjacent = (sorted.iter().zip(0..most / stream.words))
        .take_while(|&(access, index)| {
            access.offset == offset + i64::from(4 * stream.words * index)
        })
        .count();
    let count = if stream.memory != Memory::Global {
        1 << adjacent.checked_ilog2()?
    } else {
        adjacent
    };
    let words = Some(count as u32 * stream.words).filter(|_| count > 1)?;
    let family = if stream.stores {
        store_family
    } else {
        load_family
    };
    let row = match stream.memory {
        Memory::Scalar => scalar_load_row(words),
        Memory::Global => family(4 * words).row(member(space::GLOBAL)),
        Memory::Local => family(4 * words).row(member(space::LOCAL)),
    };
    let address = SmallVec::<[Operand; 4]>::from_slice(&function.operands(inst)[1..]);
    Some((
        count,
        through_tuple(function, row, &sorted[..count], &address),
    ))
}

/// Another address register for LDS, and how far it is above the stream's own.
type Rebased = (Operand, i64);

/// Makes one for the first of these accesses, ahead of them all.
fn rebase(function: &mut Function, sorted: &[Access], edits: &mut Vec<Edit>) -> Option<Rebased> {
    let Access {
        stream,
        offset,
        inst,
        ..
    } = sorted[0];
    pair_rows(sorted, offset).and(pair_rows(sorted.get(2..4)?, offset))?;
    let address = Operand::virt(function.new_vreg(tuple_class(VECTOR, 1)));
    let add = function.make(
        op::V_ADD_U32,
        operands![address, offset, stream.address[0], 0],
        inst.loc,
    );
    let earliest = sorted.iter().map(|access| access.index).min()?;
    edits.push((2 * earliest, [add].into_iter().collect()));
    Some((address, offset))
}

/// The row that reaches the first two from `base`, and its unit: an element or a run of 64.
fn pair_rows(sorted: &[Access], base: i64) -> Option<(Opcode, i64)> {
    let stream = sorted[0].stream;
    let rows = match (stream.stores, stream.words) {
        (false, 1) => [op::DS_READ2_B32, op::DS_READ2ST64_B32],
        (false, _) => [op::DS_READ2_B64, op::DS_READ2ST64_B64],
        (true, 1) => [op::DS_WRITE2_B32, op::DS_WRITE2ST64_B32],
        (true, _) => [op::DS_WRITE2_B64, op::DS_WRITE2ST64_B64],
    };
    let units = [4, 256].map(|bytes| bytes * i64::from(stream.words));
    let fits = |unit: i64| {
        let mut offsets = sorted[..2].iter().map(|access| access.offset - base);
        offsets.all(|offset| offset % unit == 0 && offset / unit < 256)
    };
    rows.into_iter().zip(units).find(|&(_, unit)| fits(unit))
}

/// One access to LDS with two offsets.
fn pair_up(
    function: &mut Function,
    pair: [Access; 2],
    rebased: Option<Rebased>,
) -> Option<SmallVec<[Inst; 2]>> {
    let stream = pair[0].stream;
    let mut bases = [(stream.address[0], 0)].into_iter().chain(rebased);
    let ((row, unit), (register, base)) =
        bases.find_map(|base| Some((pair_rows(&pair, base.1)?, base)))?;
    let [first, second] = pair.map(|access| Operand::Imm((access.offset - base) / unit));
    let address = [register, first, second];
    if !stream.stores {
        return Some(through_tuple(function, row, &pair, &address));
    }
    let data = pair.map(|access| function.operands(access.inst)[0]);
    Some(
        [make_access(
            function,
            row,
            data.into_iter().chain(address),
            &pair,
        )]
        .into_iter()
        .collect(),
    )
}

/// An access to a tuple of the parts' data, with its `COLLECT` or `SPLIT`.
fn through_tuple(
    function: &mut Function,
    row: Opcode,
    parts: &[Access],
    address: &[Operand],
) -> SmallVec<[Inst; 2]> {
    let (stream, loc) = (parts[0].stream, parts[0].inst.loc);
    let bank = if stream.memory == Memory::Scalar {
        SCALAR
    } else {
        VECTOR
    };
    let tuple =
        Operand::virt(function.new_vreg(tuple_class(bank, parts.len() as u32 * stream.words)));
    let data: SmallVec<[Operand; 4]> = parts
        .iter()
        .map(|part| function.operands(part.inst)[0])
        .collect();
    let access = make_access(function, row, [tuple].iter().chain(address).copied(), parts);
    match stream.stores {
        true => [
            function.make(op::COLLECT, [tuple.defined()].into_iter().chain(data), loc),
            access,
        ],
        false => [
            access,
            function.make(op::SPLIT, data.into_iter().chain([tuple]), loc),
        ],
    }
    .into()
}

/// Its location spans those of the parts.
fn make_access(
    function: &mut Function,
    row: Opcode,
    operands: impl Iterator<Item = Operand>,
    parts: &[Access],
) -> Inst {
    let mut inst = function.make(row, operands, parts[0].inst.loc);
    let location = |part: &Access| function.locations[part.inst.location.expect("it is plain")];
    let first = location(&parts[0]);
    let size = (parts[parts.len() - 1].offset - parts[0].offset) as u32 + first.size;
    let mut whole = Location { size, ..first };
    if parts
        .iter()
        .any(|part| location(part).object != first.object)
    {
        whole.object = Object::Unknown;
    }
    if parts.iter().any(|part| location(part).class != first.class) {
        whole.class = AliasClass::ANY;
    }
    inst.location = function.locations.push(whole).into();
    inst
}
