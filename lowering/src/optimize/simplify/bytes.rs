//! Load combining: an integer that is put together from neighbouring bytes is loaded whole.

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
    let mut loads = SmallVec::<[(Value, Location); 8]>::new();
    let bytes = (!is_part).then(|| provenance(f, root, SEARCH_DEPTH, &mut loads))??;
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
        Opcode::Pure(Op::Or) => {
            bytes = operand(1)?;
            for (byte, other) in bytes.iter_mut().zip(operand(0)?) {
                *byte = byte.and(other).is_none().then_some(byte.or(other))?;
            }
        }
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
