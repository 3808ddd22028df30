//! Store merging: neighbouring stores of constants, or of the bytes of one integer, become one.

use dialects::{Op, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{Effect, Location, location},
    cfg::Order,
    ir::{Access, Builder, Function, Opcode, Value},
};

const LONGEST_RUN: usize = 16;

/// A store of a constant, or of some bits of a wider value.
#[derive(Clone, Copy)]
struct Piece {
    store: Value,
    place: Location,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Constant(u64),
    /// The value, shifted right by so many bits.
    Part(Value, u32),
    Other,
}

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    // Stores at one base, none overlapping another, with no other access among them.
    let mut run = SmallVec::<[Piece; LONGEST_RUN]>::new();
    for &block in order.blocks() {
        let mut next = function.first(block);
        while let Some(value) = next {
            next = function.next(value);
            if next.is_some() && matches!(Effect::of(function, value), Effect::None) {
                continue;
            }
            let piece = Piece::of(function, value);
            let continues = piece.is_some_and(|Piece { place, .. }| {
                let is_beside = |other: &Piece| {
                    other.place.base == place.base && !other.place.may_overlap(&place)
                };
                run.len() < LONGEST_RUN && run.iter().all(is_beside)
            });
            if !continues {
                changed |= run.len() > 1 && merge_run(function, &mut run);
                run.clear();
            }
            run.extend(piece);
        }
    }
    changed
}

impl Piece {
    fn of(function: &Function, store: Value) -> Option<Self> {
        matches!(function.opcode(store), Opcode::Store(how) if how.is_plain()).then_some(())?;
        let data = function.operand(store, 1);
        let ty = function.ty(data);
        let source = match (function.as_bits(data), function.matches(data, Op::Trunc)) {
            _ if ty.is_vector() || !matches!(ty.bits(), 8 | 16 | 32) => Source::Other,
            (Some(bits), _) => Source::Constant(bits as u64),
            (_, Some([wide])) => {
                let shifted =
                    (function.matches(wide, Op::LShr)).or(function.matches(wide, Op::AShr));
                let part = shifted.and_then(|[whole, by]| Some((whole, function.as_bits(by)?)));
                let (whole, by) = part.unwrap_or((wide, 0));
                match by.saturating_add(ty.bits().into()) <= function.ty(whole).bits().into() {
                    true => Source::Part(whole, by as u32),
                    false => Source::Other,
                }
            }
            _ => Source::Other,
        };
        Some(Self {
            store,
            place: location(function, store),
            source,
        })
    }
}

fn merge_run(function: &mut Function, run: &mut [Piece]) -> bool {
    let last = run[run.len() - 1].store;
    let after = function.next(last).expect("a terminator follows");
    run.sort_unstable_by_key(|piece| piece.place.offset);
    let (mut rest, mut changed) = (&*run, false);
    while rest.len() > 1 {
        let merged = [8, 4, 2].into_iter().find_map(|bytes| {
            let group = group(rest, bytes)?;
            merge(&mut Builder::before(function, after), group, bytes).map(|()| group.len())
        });
        changed |= merged.is_some();
        rest = &rest[merged.unwrap_or(1)..];
    }
    changed
}

/// The first of `pieces`, if several fill exactly so many bytes.
fn group(pieces: &[Piece], bytes: u32) -> Option<&[Piece]> {
    let mut filled = 0;
    for (index, piece) in pieces.iter().enumerate() {
        let start = piece.place.offset.wrapping_sub(pieces[0].place.offset);
        (start == filled.into() && !matches!(piece.source, Source::Other)).then_some(())?;
        filled += piece.place.size;
        if filled >= bytes {
            return (filled == bytes && index > 0).then(|| &pieces[..=index]);
        }
    }
    None
}

fn merge(b: &mut Builder, group: &[Piece], bytes: u32) -> Option<()> {
    let (first, ty) = (group[0], Type::int(8 * bytes));
    let bit_of = |piece: &Piece| 8 * piece.place.offset.wrapping_sub(first.place.offset) as u32;
    b.loc = b.loc(first.store);
    let data = match first.source {
        Source::Part(whole, first_bit) => {
            let is_at = |piece: &Piece, bit: Option<u32>| matches!(piece.source, Source::Part(own, at) if own == whole && Some(at) == bit);
            let rises = |piece| is_at(piece, Some(first_bit + bit_of(piece)));
            let falls = |piece: &Piece| {
                piece.place.size == 1 && is_at(piece, first_bit.checked_sub(bit_of(piece)))
            };
            let is_swapped = !group.iter().all(rises);
            (!is_swapped || bytes >= 4 && group.iter().all(falls)).then_some(())?;
            let lowest = first_bit - if is_swapped { 8 * (bytes - 1) } else { 0 };
            let shifted = match lowest {
                0 => whole,
                _ => b.binary_int(Op::LShr, whole, lowest.into()),
            };
            let part = b.resize(shifted, ty, Op::ZExt);
            if is_swapped {
                b.unary(Op::ByteSwap, part)
            } else {
                part
            }
        }
        _ => {
            let placed = group.iter().map(|piece| match piece.source {
                Source::Constant(bits) => Some(bits << bit_of(piece)),
                _ => None,
            });
            let bits = placed.sum::<Option<u64>>()?;
            // A wider constant takes more instructions to build than it saves.
            (bytes < 8 || i32::try_from(bits as i64).is_ok()).then_some(())?;
            b.bits(ty, bits.into())
        }
    };
    let access = Access {
        class: Default::default(),
        ..b.opcode(first.store).access()?
    };
    let address = b.operand(first.store, 0);
    b.store(address, data, access);
    group.iter().for_each(|piece| b.remove(piece.store));
    Some(())
}
