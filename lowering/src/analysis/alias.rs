//! Alias analysis: which bytes an access touches, and whether two accesses can touch the same ones.

use dialects::{Op, Type};

use super::{Induction, KnownBits};
use crate::ir::{AliasClass, Conduct, Function, GpuOp, Opcode, Slot, SymbolId, Value, space};

/// How many definitions to look through. It keeps each query constant in time.
const SEARCH_DEPTH: usize = 12;

/// What an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(Slot),
    Symbol(SymbolId),
    Parameter {
        index: u32,
        no_alias: bool,
    },
    /// What this call gave, whose result is `noalias`, as that of `malloc` is.
    Fresh(Value),
    Unknown,
}

impl Object {
    /// Follows an address back through additions and through the phis that step it.
    pub fn of(function: &Function, mut address: Value) -> Self {
        for _ in 0..SEARCH_DEPTH {
            address = match function.opcode(address) {
                Opcode::Pure(Op::PtrAdd) => function.operand(address, 0),
                Opcode::Slot(slot) => return Self::Slot(slot),
                Opcode::Symbol(symbol) => match &function.attributes.aliases {
                    Some(aliases) if aliases.contains(&symbol) => break,
                    _ => return Self::Symbol(symbol),
                },
                Opcode::Parameter(index) => {
                    let no_alias = function.signature.parameters[index as usize].no_alias;
                    return Self::Parameter { index, no_alias };
                }
                Opcode::CallResult(0) => {
                    let call = function.operand(address, 0);
                    match function.opcode(call) {
                        Opcode::Call(id) if function.calls[id].signature.results[0].no_alias => {
                            return Self::Fresh(call);
                        }
                        _ => break,
                    }
                }
                Opcode::Phi => match Induction::of(function, address) {
                    Some(stepped) if stepped.op == Op::PtrAdd => stepped.start,
                    _ => break,
                },
                _ => break,
            };
        }
        Self::Unknown
    }

    /// Whether the two can share bytes that are written.
    pub fn may_overlap(self, other: Self) -> bool {
        use Object::{Parameter, Symbol, Unknown};
        match (self, other) {
            (Unknown, _) | (_, Unknown) => true,
            (
                Parameter {
                    no_alias: false, ..
                },
                Parameter {
                    no_alias: false, ..
                }
                | Symbol(_),
            )
            | (
                Symbol(_),
                Parameter {
                    no_alias: false, ..
                },
            ) => true,
            _ => self == other,
        }
    }
}

/// `size` bytes at `base + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub object: Object,
    pub base: Value,
    pub offset: i64,
    pub size: u32,
    /// Which of a GPU's separate memories it is in, or `FLAT` if that is not known.
    pub space: u8,
    pub class: AliasClass,
}

impl Location {
    /// The bytes that a plain load or store, masked or not, can touch.
    pub fn of(function: &Function, access: Value) -> Option<Self> {
        let (data, how) = match function.opcode(access) {
            Opcode::Load(how) | Opcode::MaskedLoad(how) if how.is_plain() => (access, how),
            Opcode::Store(how) | Opcode::MaskedStore(how) if how.is_plain() => {
                (function.operand(access, 1), how)
            }
            Opcode::Gpu(op) => return Self::of_gpu(op, access),
            _ => return None,
        };
        let address = function.operand(access, 0);
        // On a CPU every space is the same memory, and every address is wide.
        let space = match how.space {
            space::GLOBAL | space::CONSTANT => space::GLOBAL,
            narrow if function.ty(address) == Type::I32 => narrow,
            _ => space::FLAT,
        };
        Some(Self {
            space,
            class: how.class,
            ..Self::at(function, address, function.ty(data).bytes())
        })
    }

    /// Anywhere in the operation's space.
    fn of_gpu(op: GpuOp, access: Value) -> Option<Self> {
        let space = match op {
            GpuOp::BufferLoad(_) | GpuOp::BufferStore(_) => space::GLOBAL,
            GpuOp::Named(_, Conduct::ReadsTogether) => space::LOCAL,
            _ => return None,
        };
        Some(Self {
            object: Object::Unknown,
            base: access,
            offset: 0,
            size: 1,
            class: AliasClass::ANY,
            space,
        })
    }

    pub fn at(function: &Function, address: Value, size: u32) -> Self {
        let (base, offset) = split_offset(function, address);
        Self {
            object: Object::of(function, base),
            base,
            offset,
            size,
            space: space::FLAT,
            class: AliasClass::ANY,
        }
    }

    /// Whether the two can share bytes, given that no base is redefined between the accesses.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.base == other.base {
            let distance = other.offset.wrapping_sub(self.offset);
            return -i64::from(other.size) < distance && distance < i64::from(self.size);
        }
        let are_apart = self.space != other.space && self.space.min(other.space) != space::FLAT;
        !are_apart && self.class.may_overlap(other.class) && self.object.may_overlap(other.object)
    }

    /// The same, with a look at what an index can be. It keeps the elements of an array apart from
    /// the other fields of its struct, and each field of its elements from the others.
    #[inline]
    pub fn may_overlap_in(&self, function: &Function, other: &Self) -> bool {
        self.may_overlap(other)
            && (self.base == other.base
                || self.object != other.object
                || !self.is_out_of_reach(function, other))
    }

    fn is_out_of_reach(&self, function: &Function, other: &Self) -> bool {
        let parts = |place: &Self| match function.matches(place.base, Op::PtrAdd) {
            Some([root, index]) if function.ty(root) == Type::I64 => (root, Some(index)),
            _ => (place.base, None),
        };
        let ((a, i), (b, j)) = (parts(self), parts(other));
        if a != b {
            return false;
        }
        let [i, j] = [i, j].map(|index| index.map(|index| KnownBits::of(function, index)));
        let span = |place: &Self, index: Option<KnownBits>| {
            let highest = index.map_or(0, |known| known.maximum(Type::I64));
            let start = i64::from(i32::try_from(place.offset).ok()?);
            let reach = i64::try_from(highest)
                .ok()
                .filter(|&reach| reach < 1 << 62)?;
            Some(start..start + reach + i64::from(place.size))
        };
        let spans = span(self, i).zip(span(other, j));
        // A power of two that divides both indices, and so survives their wrapping.
        let zeros = [i, j].into_iter().flatten().map(KnownBits::trailing_zeros);
        let period = 1_i64 << zeros.fold(30, u32::min);
        let distance = other.offset.wrapping_sub(self.offset).rem_euclid(period);
        spans.is_some_and(|(x, y)| x.end <= y.start || y.end <= x.start)
            || (i64::from(self.size)..=period - i64::from(other.size)).contains(&distance)
    }
}

/// What an address is a constant away from, and that constant.
#[inline]
pub fn split_offset(function: &Function, address: Value) -> (Value, i64) {
    let (mut base, mut offset) = (address, 0_i64);
    for _ in 0..SEARCH_DEPTH {
        let Some([inner, step]) = function.matches(base, Op::PtrAdd) else {
            break;
        };
        let Some(step) = function.as_signed(step) else {
            break;
        };
        (base, offset) = (inner, offset.wrapping_add(step));
    }
    (base, offset)
}
