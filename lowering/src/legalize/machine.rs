//! What follows from a target's answers: how each type is held, and which operations it has.

use dialects::{Element, IntCondition, Op, Type};

use super::Legality;

/// How a value is held. Its parts may have illegal types in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Legal,
    /// In the low bits of integer lanes of this type: an integer of odd width, or a `bf16`.
    Carried(Type),
    /// Lanes of `i1`, as integer lanes of all ones or zeros. Their width varies by value.
    Mask,
    /// An `i128`, as two `i64`.
    Halves,
    /// A vector, as registers or scalars of this type. The last register may have spare lanes.
    Parts(Type),
}

/// A [`Legality`], with its answers about types at hand.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub rules: &'a dyn Legality,
    /// For lanes of 8, 16, 32 and 64 bits.
    max_lanes: [u32; 4],
    pub has_masks: bool,
}

impl<'a> Machine<'a> {
    pub fn new(rules: &'a dyn Legality) -> Self {
        let max_lanes = [8, 16, 32, 64].map(|bits| rules.max_lanes(Element::Int(bits)));
        let has_masks = (0..4).any(|index| {
            let ty = Type::int(8 << index).vector(max_lanes[index]);
            ty.lanes() > 1 && rules.supports(Op::ICmp(IntCondition::Eq).into(), ty, ty)
        });
        Self {
            rules,
            max_lanes,
            has_masks,
        }
    }

    /// The most lanes of this width in a register.
    #[inline]
    pub fn max_lanes(&self, lane_bits: u32) -> u32 {
        match lane_bits {
            8 | 16 | 32 | 64 => self.max_lanes[lane_bits.ilog2() as usize - 3],
            _ => 1,
        }
    }

    #[inline]
    pub fn is_legal(&self, ty: Type) -> bool {
        let lanes = ty.lanes();
        let fits = match ty.is_vector() {
            true => lanes > 1 && lanes.is_power_of_two() && lanes <= self.max_lanes(ty.lane_bits()),
            false => matches!(ty.lane_bits(), 0 | 1 | 8 | 16 | 32 | 64),
        };
        fits && ty.element() != Element::BF16
    }

    pub fn layout(&self, ty: Type) -> Layout {
        let (bits, lanes) = (ty.lane_bits(), ty.lanes());
        if self.is_legal(ty) {
            Layout::Legal
        } else if ty.element() == Element::BF16 || is_odd(ty) {
            Layout::Carried(ty.with_int_lanes(bits.next_power_of_two().max(8)))
        } else if !ty.is_vector() {
            Layout::Halves
        } else if bits == 1 && lanes > 1 && self.has_masks {
            Layout::Mask
        } else {
            Layout::Parts(with_lanes(
                ty,
                self.max_lanes(bits).min(lanes.next_power_of_two()),
            ))
        }
    }

    /// The type and the number of the parts of `ty`, which is no mask.
    pub fn part_types(&self, ty: Type) -> (Type, u32) {
        match self.layout(ty) {
            Layout::Legal => (ty, 1),
            Layout::Carried(carrier) => (carrier, 1),
            Layout::Mask => unreachable!("a mask's lanes have no fixed width"),
            Layout::Halves => (Type::I64, 2),
            Layout::Parts(part) => (part, ty.lanes().div_ceil(part.lanes())),
        }
    }

    pub fn is_mask(&self, ty: Type) -> bool {
        self.has_masks && ty.lane_bits() == 1 && ty.lanes() > 1
    }

    /// The lanes in each register that holds some of `ty`, which is no mask.
    pub fn register_lanes(&self, ty: Type) -> u32 {
        match self.layout(ty) {
            Layout::Carried(carrier) => self.register_lanes(carrier),
            Layout::Parts(part) => part.lanes(),
            _ => ty.lanes(),
        }
    }

    /// Whether the target has `op` for the registers that hold operands of type `ty`.
    pub fn has(&self, op: Op, ty: Type) -> bool {
        let ty = match self.layout(ty) {
            Layout::Parts(part) => part,
            _ => ty,
        };
        let result = match op {
            _ if is_test(op) && ty.is_vector() => ty.as_int(),
            _ if is_test(op) => Type::I1,
            Op::MulWide(_) if ty.lane_bits() > 32 => return false,
            Op::MulWide(_) => {
                let bits = 2 * ty.lane_bits();
                let lanes = ty.lanes().min(self.max_lanes(bits));
                return self.converts(
                    op,
                    with_lanes(Type::int(bits), lanes),
                    with_lanes(ty, lanes),
                );
            }
            _ if op.info().combiner.is_some() => ty.scalar(),
            _ => ty,
        };
        self.converts(op, result, ty)
    }

    /// Whether the target has `op` with just these types.
    pub fn converts(&self, op: Op, result: Type, operand: Type) -> bool {
        self.is_legal(result)
            && self.is_legal(operand)
            && self.rules.supports(op.into(), result, operand)
    }
}

/// Whether the lanes are integers that no register has the width of.
pub fn is_odd(ty: Type) -> bool {
    !matches!(ty.lane_bits(), 0 | 1 | 8 | 16 | 32 | 64 | 128)
}

/// Whether `op` gives a truth value for each lane.
pub fn is_test(op: Op) -> bool {
    matches!(op, Op::ICmp(_) | Op::FCmp(_) | Op::IsClass(_))
}

/// `lanes` of the element of `ty`; a scalar if that is one.
pub fn with_lanes(ty: Type, lanes: u32) -> Type {
    match lanes {
        1 => ty.scalar(),
        _ => ty.vector(lanes),
    }
}
