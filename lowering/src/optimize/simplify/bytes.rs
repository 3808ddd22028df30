//! Load combining: an integer that is put together from neighbouring bytes is loaded whole.
//! One that is put together from another's bytes in reverse is a byte swap.

use dialects::{Op, Type};
use smallvec::SmallVec;

use super::Folder;
use crate::{
    analysis::{Effect, Location, location},
    ir::{Access, Builder, Function, Opcode, Value},
};

const SEARCH_DEPTH: u32 = 12;
/// How far before the root the loads may be.
const REACH: usize = 64;

/// For each byte of a value, the lowest first: its offset in memory, or `None` if it is zero.
type Bytes = [Option<i64>; 8];

pub(super) fn fold(f: &mut Folder, root: Value) -> Option<Value> {
    let is_part = f.has_one_use(root) && f.users(root).all(|user| f.op(user) == Some(Op::Or));
    (!is_part).then(|| whole_load(f, root).or_else(|| byte_swap(f, root)))?
}

fn byte_swap(f: &mut Folder, root: Value) -> Option<Value> {
    let ty = Some(f.ty(root)).filter(|&ty| matches!(ty, Type::I32 | Type::I64))?;
    let (size, mut source) = (ty.bytes() as usize, None);
    let bytes = moved_bytes(f, root, SEARCH_DEPTH, &mut source)?;
    let is_reversed = (0..size).all(|index| bytes[index] == Some((size - 1 - index) as i64));
    is_reversed.then(|| Some(f.make(Op::ByteSwap, ty, &[source?])))?
}

/// Which byte of `source` each of those of `value` is.
fn moved_bytes(f: &Folder, value: Value, depth: u32, source: &mut Option<Value>) -> Option<Bytes> {
    let (size, depth) = (f.ty(value).bytes() as usize, depth.checked_sub(1)?);
    let is_private = depth + 1 == SEARCH_DEPTH || f.has_one_use(value);
    let op = f.op(value).filter(|_| is_private);
    let mut bytes = [None; 8];
    match op {
        Some(Op::Or) => {
            let [a, b] = f.operand_array(value);
            bytes = merged(
                moved_bytes(f, a, depth, source)?,
                moved_bytes(f, b, depth, source)?,
            )?;
        }
        Some(op @ (Op::Shl | Op::LShr | Op::And)) => {
            let (inner, bits) = f.with_constant(value, op)?;
            let inner = moved_bytes(f, inner, depth, source)?;
            (op == Op::And || bits % 8 == 0 && bits < 64).then_some(())?;
            for (index, byte) in bytes[..size].iter_mut().enumerate() {
                let by = bits as usize / 8;
                *byte = match (op, (bits >> (8 * index)) as u8) {
                    (Op::Shl, _) => index.checked_sub(by).and_then(|from| inner[from]),
                    (Op::LShr, _) => inner.get(index + by).copied().flatten(),
                    (_, 0) => None,
                    (_, 0xff) => inner[index],
                    _ => return None,
                };
            }
        }
        _ if *source.get_or_insert(value) != value => return None,
        _ => (0..size).for_each(|index| bytes[index] = Some(index as i64)),
    }
    Some(bytes)
}

/// The bytes of an `Or`, if no two meet.
fn merged(mut bytes: Bytes, others: Bytes) -> Option<Bytes> {
    for (byte, other) in bytes.iter_mut().zip(others) {
        *byte = byte.and(other).is_none().then_some(byte.or(other))?;
    }
    Some(bytes)
}

fn whole_load(f: &mut Folder, root: Value) -> Option<Value> {
    let mut loads = SmallVec::<[(Value, Location); 8]>::new();
    let bytes = provenance(f, root, SEARCH_DEPTH, &mut loads)?;
    let lowest = bytes.iter().position(Option::is_some)?;
    let offsets: SmallVec<[i64; 8]> = bytes[lowest..].iter().map_while(|&byte| byte).collect();
    let steps_by = |step| {
        offsets
            .windows(2)
            .all(|pair| pair[1].wrapping_sub(pair[0]) == step)
    };
    let is_swapped = !steps_by(1);
    let loaded: u32 = loads.iter().map(|(_, place)| place.size).sum();
    if loads.len() < 2
        || !offsets.len().is_power_of_two()
        || offsets.len() != loaded as usize
        || offsets.len() != bytes.iter().flatten().count()
        || is_swapped && !steps_by(-1)
    {
        return None;
    }
    let last = last_of_undisturbed(f, root, &loads)?;
    let &(first, _) = loads.iter().min_by_key(|(_, place)| place.offset)?;
    let access = Access {
        class: Default::default(),
        ..f.opcode(first).access()?
    };
    let (address, ty) = (f.operand(first, 0), Type::int(8 * loaded));
    let mut whole = Builder::before(f, last).load(ty, address, access);
    if is_swapped {
        whole = f.make(Op::ByteSwap, ty, &[whole]);
    }
    let wide = f.resize(whole, f.ty(root), Op::ZExt);
    Some(f.with_bits(Op::Shl, wide, 8 * lowest as u128))
}

fn provenance(
    function: &Function,
    value: Value,
    depth: u32,
    loads: &mut SmallVec<[(Value, Location); 8]>,
) -> Option<Bytes> {
    let ty = function.ty(value);
    let is_private = depth == SEARCH_DEPTH || function.use_count(value) == 1;
    if !is_private || ty.is_vector() || !matches!(ty.bits(), 8 | 16 | 32 | 64) {
        return None;
    }
    let (size, depth) = (ty.bytes() as usize, depth.checked_sub(1)?);
    let mut operand = |index| provenance(function, function.operand(value, index), depth, loads);
    let mut bytes = [None; 8];
    match function.opcode(value) {
        Opcode::Pure(Op::ZExt) => bytes = operand(0)?,
        Opcode::Pure(Op::ByteSwap) => {
            bytes = operand(0)?;
            bytes[..size].reverse();
        }
        Opcode::Pure(Op::Shl) => {
            let bits = function.as_bits(function.operand(value, 1))?;
            let by = (bits % 8 == 0 && bits < ty.bits().into()).then_some(bits as usize / 8)?;
            bytes[by..size].copy_from_slice(&operand(0)?[..size - by]);
        }
        Opcode::Pure(Op::Or) => bytes = merged(operand(1)?, operand(0)?)?,
        Opcode::Load(how) if how.is_plain() && loads.len() < 8 => {
            let place = location(function, value);
            loads
                .iter()
                .all(|(_, other)| other.base == place.base)
                .then_some(())?;
            loads.push((value, place));
            for (index, byte) in (0..).zip(&mut bytes[..size]) {
                *byte = Some(place.offset.checked_add(index)?);
            }
        }
        _ => return None,
    }
    Some(bytes)
}

/// The last of the loads, if all are near `root` and nothing among them writes.
fn last_of_undisturbed(
    function: &Function,
    root: Value,
    loads: &[(Value, Location)],
) -> Option<Value> {
    let (mut last, mut left) = (None, loads.len());
    for value in std::iter::successors(Some(root), |&value| function.previous(value)).take(REACH) {
        if loads.iter().any(|&(load, _)| load == value) {
            (last, left) = (last.or(Some(value)), left - 1);
            if left == 0 {
                return last;
            }
        } else if last.is_some()
            && !matches!(Effect::of(function, value), Effect::None | Effect::Load)
        {
            break;
        }
    }
    None
}
