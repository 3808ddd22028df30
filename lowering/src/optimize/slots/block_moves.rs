//! Expands the copies and fills of promotable slots into loads and stores that fit their pieces.

use dialects::Type;

use super::{
    pieces::{self, Piece},
    uses::{SlotUses, block_move_length},
};
use crate::ir::{Access, Builder, Function, Opcode, Value};

/// Returns whether there were any.
pub(super) fn expand(function: &mut Function, slots: &[SlotUses]) -> bool {
    let mut moving: Vec<_> = slots.iter().filter(|s| !s.block_moves.is_empty()).collect();
    // Of the two slots in a copy, the one with more accesses knows the layout better.
    moving.sort_by_key(|slot| std::cmp::Reverse(slot.accesses.len()));
    let mut changed = false;
    for slot in moving {
        let Some(pieces) = pieces::split(&slot.accesses) else {
            continue;
        };
        let pieces: Vec<Piece> = pieces.into_iter().map(|(piece, _)| piece).collect();
        for &(value, start) in &slot.block_moves {
            if function.block_of(value).is_some()
                && let Some(bytes) = block_move_length(function, value)
            {
                expand_one(function, value, &chunks(&pieces, start, start + bytes));
                changed = true;
            }
        }
    }
    changed
}

/// Covers a range with whole pieces where it can and with integers elsewhere. Offsets are from
/// the start of the range.
fn chunks(pieces: &[Piece], start: u64, end: u64) -> Vec<(i64, Type)> {
    let mut chunks = Vec::new();
    let mut at = start;
    while at < end {
        let next = pieces.get(pieces.partition_point(|piece| piece.end() <= at));
        let boundary = next.map_or(end, |p| if p.offset > at { p.offset } else { p.end() });
        let ty = match next {
            Some(piece) if piece.offset == at && piece.end() <= end && piece.fills_its_bytes() => {
                piece.ty
            }
            _ => {
                let room = boundary.min(end) - at;
                Type::int(8 << room.ilog2().min(at.trailing_zeros()).min(3))
            }
        };
        chunks.push(((at - start) as i64, ty));
        at += u64::from(ty.bytes());
    }
    chunks
}

fn expand_one(function: &mut Function, value: Value, chunks: &[(i64, Type)]) {
    let [to, source, _] = function.operand_array(value);
    let is_fill = matches!(function.opcode(value), Opcode::MemorySet(_));
    let access = Access {
        space: function.opcode(value).access().map_or(0, |how| how.space),
        ..Access::default()
    };
    let b = &mut Builder::before(function, value);
    // Every load comes before the first store, since a move's two ranges may overlap.
    let contents: Vec<Value> = (chunks.iter())
        .map(|&(offset, ty)| match b.as_bits(source) {
            Some(byte) if is_fill => b.bits(ty, u128::from_le_bytes([byte as u8; 16])),
            _ => {
                let address = b.offset(source, offset);
                b.load(ty, address, access)
            }
        })
        .collect();
    for (&(offset, _), content) in chunks.iter().zip(contents) {
        let address = b.offset(to, offset);
        b.store(address, content, access);
    }
    function.remove(value);
    function.remove_if_dead(to);
    function.remove_if_dead(source);
}
