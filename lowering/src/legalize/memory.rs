//! Loads and stores in pieces that the target has. The pieces touch the access's own bytes alone.

use dialects::{Op, Type};
use smallvec::SmallVec;

use super::{
    builder::Legalizer,
    machine::{Layout, is_odd, with_lanes},
    parts::Values,
};
use crate::ir::{Access, Opcode, Ordering, Value};

/// How an access of some type is made.
enum Plan {
    Whole,
    /// As the integers with the same bits.
    Cast,
    /// As runs of lanes of these types, in order.
    Lanes(SmallVec<[Type; 8]>),
    /// As a string of bits, in integers or tuples of these types.
    Bits(SmallVec<[Type; 8]>),
    Impossible,
}

/// `total` as a sum of powers of two up to `largest`, the largest first.
fn powers_of_two(mut total: u32, largest: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let size = largest.min(1 << total.checked_ilog2()?);
        total -= size;
        Some(size)
    })
}

impl Legalizer<'_> {
    fn plan(&self, ty: Type, access: Access, is_supported: bool) -> Plan {
        let layout = self.machine.layout(ty);
        let integers = |bytes, largest| powers_of_two(bytes, largest).map(|n| Type::int(8 * n));
        let is_packed = is_odd(ty) || ty.lane_bits() == 1;
        let tuple_words = self.machine.rules.max_tuple_words(access);
        if is_supported {
            Plan::Whole
        } else if ty.is_float() && (!ty.is_vector() || matches!(layout, Layout::Carried(_))) {
            Plan::Cast
        } else if access.ordering != Ordering::NotAtomic || ty == Type::I8 {
            Plan::Impossible
        } else if layout != Layout::Legal && tuple_words > 1 && ty.bytes() >= 4 {
            let mut words = ty.bytes() / 4;
            let tuples = std::iter::from_fn(|| {
                let most = words.min(tuple_words);
                let size = if most == 3 {
                    3
                } else {
                    1 << most.checked_ilog2()?
                };
                words -= size;
                Some(with_lanes(Type::I32, size))
            });
            Plan::Bits(tuples.chain(integers(ty.bytes() % 4, 2)).collect())
        } else if is_packed || layout == Layout::Halves {
            Plan::Bits(integers(ty.bytes(), 8).collect())
        } else if !ty.is_vector() {
            Plan::Bits(integers(ty.bytes(), ty.bytes() / 2).collect())
        } else {
            let lanes =
                self.machine.register_lanes(ty) / if layout == Layout::Legal { 2 } else { 1 };
            let runs = powers_of_two(ty.lanes(), lanes);
            Plan::Lanes(runs.map(|lanes| with_lanes(ty, lanes)).collect())
        }
    }

    fn is_movable(&self, opcode: Opcode, result: Type, operand: Type, moved: Type) -> bool {
        moved != Type::I1
            && self.machine.is_legal(moved)
            && self.machine.rules.supports(opcode, result, operand)
    }

    fn offset(&mut self, address: Value, bytes: u32) -> Value {
        self.binary_bits(Op::PtrAdd, address, bytes)
    }

    fn refuse_access(&mut self, ty: Type, access: Access) -> Value {
        let kind = match access.ordering {
            Ordering::NotAtomic => "in this address space",
            _ => "atomically",
        };
        self.fail(ty, format!("this target cannot access {ty} {kind}"))
    }

    /// Loads from `offset` bytes past an address that `whole` describes.
    pub fn load(&mut self, ty: Type, base: Value, mut offset: u32, whole: Access) -> Value {
        let access = whole.at_offset(offset.into());
        let is_supported = self.is_movable(Opcode::Load(access), ty, self.ty(base), ty);
        let mut pieces = Values::new();
        match self.plan(ty, access, is_supported) {
            Plan::Whole => {
                let address = self.offset(base, offset);
                self.place(Opcode::Load(access), ty, &[address])
            }
            Plan::Cast => {
                let bits = self.load(ty.as_int(), base, offset, whole);
                self.bitcast(bits, ty)
            }
            Plan::Lanes(types) => {
                for piece in types {
                    pieces.push(self.load(piece, base, offset, whole));
                    offset += piece.bytes();
                }
                self.join_pieces(ty, &pieces)
            }
            Plan::Bits(types) => {
                for piece in types {
                    if piece.is_vector() {
                        self.load_tuple(piece, base, offset, whole, &mut pieces);
                    } else {
                        pieces.push(self.load(piece, base, offset, whole));
                    }
                    offset += piece.bytes();
                }
                self.value_of_bits(ty, &pieces)
            }
            Plan::Impossible => self.refuse_access(ty, access),
        }
    }

    fn load_tuple(
        &mut self,
        ty: Type,
        base: Value,
        offset: u32,
        whole: Access,
        words: &mut Values,
    ) {
        let address = self.offset(base, offset);
        let tuple = self.place(Opcode::Load(whole.at_offset(offset.into())), ty, &[address]);
        for lane in 0..ty.lanes() {
            let lane = self.function.int(Type::I64, lane.into());
            words.push(self.place(Op::ExtractLane.into(), Type::I32, &[tuple, lane]));
        }
    }

    /// Stores at `offset` bytes past an address that `whole` describes.
    pub fn store(&mut self, value: Value, base: Value, mut offset: u32, whole: Access) {
        let (ty, access) = (self.ty(value), whole.at_offset(offset.into()));
        let is_supported = self.is_movable(Opcode::Store(access), Type::VOID, ty, ty);
        match self.plan(ty, access, is_supported) {
            Plan::Whole => self.store_whole(value, base, offset, whole),
            Plan::Cast => {
                let bits = self.as_int(value);
                self.store(bits, base, offset, whole);
            }
            Plan::Lanes(types) => {
                let mut start = 0;
                for ty in types {
                    let piece = self.piece(value, start, ty.lanes());
                    self.store(piece, base, offset, whole);
                    (start, offset) = (start + ty.lanes(), offset + ty.bytes());
                }
            }
            Plan::Bits(types) => {
                let bits = self.bits_of(value);
                let widths = |ty: &Type| std::iter::repeat_n(ty.lane_bits(), ty.lanes() as usize);
                let words = self.regroup(&bits, types.iter().flat_map(widths));
                let mut words = words.into_iter();
                for piece in types {
                    if piece.is_vector() {
                        let tuple = self.make_tuple(piece, &mut words);
                        self.store_whole(tuple, base, offset, whole);
                    } else {
                        let word = words.next().expect("each piece has a word");
                        self.store(word, base, offset, whole);
                    }
                    offset += piece.bytes();
                }
            }
            Plan::Impossible => {
                self.refuse_access(ty, access);
            }
        }
    }

    fn make_tuple(&mut self, ty: Type, words: impl Iterator<Item = Value>) -> Value {
        let empty = self.function.undefined(ty);
        (0..ty.lanes())
            .zip(words)
            .fold(empty, |tuple, (lane, word)| {
                let lane = self.function.int(Type::I64, lane.into());
                self.place(Op::InsertLane.into(), ty, &[tuple, word, lane])
            })
    }

    fn store_whole(&mut self, value: Value, base: Value, offset: u32, whole: Access) {
        let (address, access) = (self.offset(base, offset), whole.at_offset(offset.into()));
        self.place(Opcode::Store(access), Type::VOID, &[address, value]);
    }
}
