//! Merges loads, and stores, of neighbouring words from one address register.
//!
//! A merged load stands where its first part did, and a merged store where its last did. No store
//! lies between the parts of either, and no load between those of a store.

use smallvec::SmallVec;

use super::memory::scalar_load_row;
use crate::{
    amdgpu::{
        registers::{SCALAR, VECTOR, tuple_class},
        table::op,
    },
    analysis::Location,
    mir::{Function, Inst, Opcode, Operand, Properties},
};

/// How many accesses are considered together, which bounds how far one moves.
const WINDOW: usize = 16;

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

/// An instruction's index, and what takes its place.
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
                match edits.next_if(|&(edited, _)| edited == index) {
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
        let mut rest = &group[..];
        while rest.len() > 1 {
            let (count, code) = match first.stream.memory {
                Memory::Local => pair_up(function, [rest[0], rest[1]]).map(|code| (2, code)),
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
                    .map(|index| (index, SmallVec::new())),
            );
            edits.extend(host.map(|index| (index, code)));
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
    let is_scalar = stream.memory == Memory::Scalar;
    let adjacent = (sorted
        .iter()
        .zip(0..if is_scalar { 16 } else { 4 } / stream.words))
    .take_while(|&(access, index)| access.offset == offset + i64::from(4 * stream.words * index))
    .count();
    let count = if is_scalar {
        1 << adjacent.ilog2()
    } else {
        adjacent
    };
    let (words, wider) = (
        count as u32 * stream.words,
        count.checked_sub(2)? + 2 * (stream.words as usize - 1),
    );
    let row = match stream.stores {
        _ if is_scalar => scalar_load_row(words),
        true => [
            op::STORE_B64_GLOBAL,
            op::STORE_B96_GLOBAL,
            op::STORE_B128_GLOBAL,
        ][wider],
        false => [
            op::LOAD_B64_GLOBAL,
            op::LOAD_B96_GLOBAL,
            op::LOAD_B128_GLOBAL,
        ][wider],
    };
    let address = SmallVec::<[Operand; 4]>::from_slice(&function.operands(inst)[1..]);
    Some((
        count,
        through_tuple(function, row, &sorted[..count], &address),
    ))
}

/// One access to LDS with two offsets, which count elements or runs of 64.
fn pair_up(function: &mut Function, pair: [Access; 2]) -> Option<SmallVec<[Inst; 2]>> {
    let stream = pair[0].stream;
    let rows = match (stream.stores, stream.words) {
        (false, 1) => [op::DS_READ2_B32, op::DS_READ2ST64_B32],
        (false, _) => [op::DS_READ2_B64, op::DS_READ2ST64_B64],
        (true, 1) => [op::DS_WRITE2_B32, op::DS_WRITE2ST64_B32],
        (true, _) => [op::DS_WRITE2_B64, op::DS_WRITE2ST64_B64],
    };
    let units = [4, 256].map(|bytes| bytes * i64::from(stream.words));
    let fits = |unit: i64| {
        (pair.iter()).all(|access| access.offset % unit == 0 && access.offset / unit < 256)
    };
    let (row, unit) = rows.into_iter().zip(units).find(|&(_, unit)| fits(unit))?;
    let [first, second] = pair.map(|access| Operand::Imm(access.offset / unit));
    let address = [stream.address[0], first, second];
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

/// Its location spans those of the parts, if they have one base.
fn make_access(
    function: &mut Function,
    row: Opcode,
    operands: impl Iterator<Item = Operand>,
    parts: &[Access],
) -> Inst {
    let mut inst = function.make(row, operands, parts[0].inst.loc);
    let location = |part: &Access| function.locations[part.inst.location.expect("it is plain")];
    let first = location(&parts[0]);
    let follows = |part: &Access| {
        let own = location(part);
        own.base == first.base
            && own.offset.wrapping_sub(first.offset) == part.offset - parts[0].offset
    };
    if parts.iter().all(follows) {
        let size = (parts[parts.len() - 1].offset - parts[0].offset) as u32 + first.size;
        inst.location = function.locations.push(Location { size, ..first }).into();
    }
    inst
}
