//! `llvm.aarch64.neon.*`, and the operations of `arm_neon` that stand for those.

use dialects::{Element, Factors, FloatCondition, IntCondition, Op, Signedness, Type};
use lowering::{
    ir::{Access, Value},
    select::by_sign,
};

use super::{Call, Leaves, doubled, is_machine_integer};

impl Call<'_, '_> {
    pub(super) fn neon(&mut self, name: &str) -> Option<Value> {
        use Factors::*;
        match name {
            "sdot" => self.dot(Op::Dot, SignedBytes),
            "udot" => self.dot(Op::Dot, UnsignedBytes),
            "usdot" => self.dot(Op::Dot, MixedBytes),
            "bfdot" => self.dot(Op::Dot, BFloats),
            "smmla" => self.dot(Op::MatrixDot, SignedBytes),
            "ummla" => self.dot(Op::MatrixDot, UnsignedBytes),
            "usmmla" => self.dot(Op::MatrixDot, MixedBytes),
            "bfmmla" => self.dot(Op::MatrixDot, BFloats),
            "tbl1" | "tbl2" | "tbl3" | "tbl4" => self.look_up(0),
            "tbx1" | "tbx2" | "tbx3" | "tbx4" => self.look_up(1),
            "abs" => self.integers().map(|[a]| self.unary(Op::Abs, a)),
            "addp" => self.pairwise(Op::Add, self.integers()?),
            "cls" => {
                let [a] = self.integers()?;
                let last = i64::from(self.ty.lane_bits()) - 1;
                let signs = self.binary_int(Op::AShr, a, last);
                let positive = self.binary(Op::Xor, a, signs);
                let zeros = self.unary(Op::Ctlz, positive);
                Some(self.binary_int(Op::Sub, zeros, 1))
            }
            "suqadd" => self.add_other_sign(Signedness::Signed),
            "usqadd" => self.add_other_sign(Signedness::Unsigned),
            "vcvtfxs2fp" => self.convert_fixed(Op::SIToFP),
            "vcvtfxu2fp" => self.convert_fixed(Op::UIToFP),
            "vcvtfp2fxs" => self.convert_fixed(Op::FPToSISat),
            "vcvtfp2fxu" => self.convert_fixed(Op::FPToUISat),
            "raddhn" => self.rounded_high_half(Op::Add),
            "rsubhn" => self.rounded_high_half(Op::Sub),
            "rshrn" | "vsli" | "vsri" => self.neon_shift(name, Signedness::Unsigned),
            _ => match name.split_at_checked(1)? {
                ("s", rest) => self.neon_integers(rest, Signedness::Signed),
                ("u", rest) => self.neon_integers(rest, Signedness::Unsigned),
                ("f", rest) => self.neon_floats(rest),
                _ => None,
            },
        }
    }

    /// `name` lacks its first letter, which is the signedness.
    fn neon_integers(&mut self, name: &str, signedness: Signedness) -> Option<Value> {
        let signed = |signed, unsigned| by_sign(signedness, signed, unsigned);
        let (min, max) = (signed(Op::SMin, Op::UMin), signed(Op::SMax, Op::UMax));
        let mut plain = |op| self.integers().map(|[a, b]| self.binary(op, a, b));
        match name {
            "min" => plain(min),
            "max" => plain(max),
            "qadd" => plain(signed(Op::SAddSat, Op::UAddSat)),
            "qsub" => plain(signed(Op::SSubSat, Op::USubSat)),
            "minp" => self.pairwise(min, self.integers()?),
            "maxp" => self.pairwise(max, self.integers()?),
            "hadd" => self.halve(Op::Add, 0, signedness),
            "rhadd" => self.halve(Op::Add, 1, signedness),
            "hsub" => self.halve(Op::Sub, 0, signedness),
            "abd" => {
                let [a, b] = self.integers()?.map(|value| self.widen(value, signedness));
                let difference = self.binary(Op::Sub, a, b);
                let distance = self.unary(Op::Abs, difference);
                Some(self.narrow(distance))
            }
            "qneg" | "qabs" => {
                let ([a], ty) = (self.integers()?, self.ty);
                let zero = self.int(ty, 0);
                let negated = self.binary(Op::SSubSat, zero, a);
                Some(if name == "qneg" {
                    negated
                } else {
                    self.binary(Op::SMax, a, negated)
                })
            }
            "mull" => self
                .whole_product(signedness)
                .filter(|_| self.ty.is_vector()),
            "qdmull" => (self.whole_product(signedness)).map(|p| self.binary(Op::SAddSat, p, p)),
            "qdmulh" | "qrdmulh" => {
                self.integers::<2>()?;
                let (mut product, bits) = (self.whole_product(signedness)?, self.ty.lane_bits());
                if name == "qrdmulh" {
                    product = self.binary_int(Op::Add, product, 1 << (bits - 2));
                }
                let high = self.binary_int(Op::AShr, product, i64::from(bits) - 1);
                Some(self.saturate(high, signedness, signedness))
            }
            "qxtn" => self
                .wide()
                .map(|[a]| self.saturate(a, signedness, signedness)),
            "qxtun" => (self.wide()).map(|[a]| self.saturate(a, signedness, Signedness::Unsigned)),
            "addlp" => {
                let ([a], lanes) = (self.operands()?, self.ty.lanes());
                let ty = self.type_of(a);
                if !is_machine_integer(ty) || ty.lanes() != 2 * lanes {
                    return None;
                }
                let [even, odd] = [0, 1].map(|start| {
                    let half = self.shuffle([a, a], (start..2 * lanes).step_by(2));
                    self.widen(half, signedness)
                });
                Some(self.binary(Op::Add, even, odd))
            }
            "addv" => self.reduce(Op::ReduceAdd, signedness, false),
            "addlv" => self.reduce(Op::ReduceAdd, signedness, true),
            "minv" => self.reduce(signed(Op::ReduceSMin, Op::ReduceUMin), signedness, false),
            "maxv" => self.reduce(signed(Op::ReduceSMax, Op::ReduceUMax), signedness, false),
            _ => self.neon_shift(name, signedness),
        }
    }

    /// Integers with lanes twice as wide as the result's.
    pub(super) fn wide<const N: usize>(&self) -> Option<[Value; N]> {
        let is_narrow = is_machine_integer(self.ty) && self.ty.lane_bits() < 64;
        self.all(is_narrow.then(|| doubled(self.ty))?)
    }

    fn whole_product(&mut self, signedness: Signedness) -> Option<Value> {
        let ty = self.type_of(*self.operands.first()?);
        let is_narrow = is_machine_integer(ty) && ty.lane_bits() < 64;
        let factors: [Value; 2] = self.all(ty).filter(|_| is_narrow)?;
        Some(self.emit(Op::MulWide(signedness), doubled(ty), &factors))
    }

    /// A saturating sum, whose second operand has the other signedness.
    fn add_other_sign(&mut self, signedness: Signedness) -> Option<Value> {
        let ([a, b], ty) = (self.integers()?, self.ty);
        // Flipping the top bit moves one range onto the other.
        let top = self.bits(ty, 1 << (ty.lane_bits() - 1));
        let moved = self.binary(Op::Xor, a, top);
        let sum = self.binary(by_sign(signedness, Op::UAddSat, Op::SAddSat), moved, b);
        Some(self.binary(Op::Xor, sum, top))
    }

    /// To or from a number with some bits of fraction. Scaling a single or a double is exact.
    fn convert_fixed(&mut self, op: Op) -> Option<Value> {
        let ([a, fraction], ty) = (self.operands()?, self.ty);
        let (from, fraction) = (self.type_of(a), self.as_signed(fraction)?);
        let is_to_float = matches!(op, Op::SIToFP | Op::UIToFP);
        let (float, integer) = if is_to_float { (ty, from) } else { (from, ty) };
        let fits = float.is_float() && float.lane_bits() >= 32 && integer == float.as_int();
        if !fits || !(1..=float.lane_bits().into()).contains(&fraction) {
            return None;
        }
        let exponent = if is_to_float { -fraction } else { fraction };
        let scale = self.bits(float, float.format().power_of_two(exponent as i32));
        Some(if is_to_float {
            let whole = self.emit(op, ty, &[a]);
            self.binary(Op::FMul, whole, scale)
        } else {
            let scaled = self.binary(Op::FMul, a, scale);
            self.emit(op, ty, &[scaled])
        })
    }

    fn rounded_high_half(&mut self, op: Op) -> Option<Value> {
        let ([a, b], bits) = (self.wide()?, self.ty.lane_bits());
        let sum = self.binary(op, a, b);
        let rounded = self.binary_int(Op::Add, sum, 1 << (bits - 1));
        let high = self.binary_int(Op::LShr, rounded, bits.into());
        Some(self.narrow(high))
    }

    fn reduce(&mut self, op: Op, signedness: Signedness, widens: bool) -> Option<Value> {
        let ([mut vector], ty) = (self.operands()?, self.ty);
        let source = self.type_of(vector);
        if !source.is_vector() || !is_machine_integer(source) || ty.is_vector() || ty.is_float() {
            return None;
        }
        if widens {
            vector = self.widen(vector, signedness);
        }
        let lane = self.type_of(vector).scalar();
        let total = self.emit(op, lane, &[vector]);
        Some(self.resize(total, ty, signedness.extension()))
    }

    /// `name` lacks its `f`.
    fn neon_floats(&mut self, name: &str) -> Option<Value> {
        let mut plain = |op| self.floats().map(|[a, b]| self.binary(op, a, b));
        match name {
            "min" => plain(Op::Minimum),
            "max" => plain(Op::Maximum),
            "minnm" => plain(Op::MinNum),
            "maxnm" => plain(Op::MaxNum),
            "abd" => plain(Op::FSub).map(|difference| self.unary(Op::FAbs, difference)),
            "addp" => self.pairwise(Op::FAdd, self.floats()?),
            "minp" => self.pairwise(Op::Minimum, self.floats()?),
            "maxp" => self.pairwise(Op::Maximum, self.floats()?),
            "minnmp" => self.pairwise(Op::MinNum, self.floats()?),
            "maxnmp" => self.pairwise(Op::MaxNum, self.floats()?),
            "addv" => self.reduce_in_pairs(Op::FAdd),
            "minv" => self.reduce_floats(Op::ReduceMinimum),
            "maxv" => self.reduce_floats(Op::ReduceMaximum),
            "minnmv" => self.reduce_floats(Op::ReduceMinNum),
            "maxnmv" => self.reduce_floats(Op::ReduceMaxNum),
            "acge" => self.compare_magnitudes(FloatCondition::Oge),
            "acgt" => self.compare_magnitudes(FloatCondition::Ogt),
            _ => self.convert_rounding(name.strip_prefix("cvt")?),
        }
    }

    /// The one operand, if that is a vector of the result's floats.
    fn float_lanes(&self) -> Option<Value> {
        let ([vector], ty) = (self.operands()?, self.ty);
        let source = self.type_of(vector);
        (source.is_vector() && source.scalar() == ty && ty.is_float()).then_some(vector)
    }

    fn reduce_floats(&mut self, op: Op) -> Option<Value> {
        let (vector, ty) = (self.float_lanes()?, self.ty);
        Some(self.emit(op, ty, &[vector]))
    }

    /// A sum of floats keeps the instruction's order.
    fn reduce_in_pairs(&mut self, op: Op) -> Option<Value> {
        let mut vector = self.float_lanes()?;
        for _ in 0..self.type_of(vector).lanes().ilog2() {
            vector = self.pairwise(op, [vector, vector])?;
        }
        Some(self.extract_lane(vector, 0))
    }

    /// Floats of the result's shape.
    fn float_sources<const N: usize>(&self) -> Option<[Value; N]> {
        let (source, ty) = (self.type_of(*self.operands.first()?), self.ty);
        let fits = source.is_float() && source.with_element(ty.element()) == ty;
        self.all(source).filter(|_| fits && is_machine_integer(ty))
    }

    fn compare_magnitudes(&mut self, condition: FloatCondition) -> Option<Value> {
        let ty = self.ty;
        let magnitudes = self
            .float_sources::<2>()?
            .map(|value| self.unary(Op::FAbs, value));
        let holds = self.emit(Op::FCmp(condition), ty.with_int_lanes(1), &magnitudes);
        Some(self.emit(Op::SExt, ty, &[holds]))
    }

    /// `name` is the rounding's letter, and then the signedness's.
    fn convert_rounding(&mut self, name: &str) -> Option<Value> {
        let ([mut x], ty) = (self.float_sources()?, self.ty);
        let (rounding, signedness) = name.split_at_checked(1)?;
        x = match rounding {
            "z" => x,
            "n" => self.unary(Op::RoundEven, x),
            "a" => self.unary(Op::RoundAway, x),
            "m" => self.unary(Op::Floor, x),
            "p" => self.unary(Op::Ceil, x),
            _ => return None,
        };
        match signedness {
            "s" => Some(self.emit(Op::FPToSISat, ty, &[x])),
            "u" => Some(self.emit(Op::FPToUISat, ty, &[x])),
            _ => None,
        }
    }

    /// The tables start at operand `first`. One before them gives the bytes that no table has.
    fn look_up(&mut self, first: usize) -> Option<Value> {
        let (ty, whole) = (self.ty, Type::I8.vector(16));
        let (&indices, rest) = self.operands.split_last()?;
        let (others, tables) = rest.split_at_checked(first)?;
        let fits = ty.element() == Element::Int(8)
            && matches!(ty.lanes(), 8 | 16)
            && others
                .iter()
                .chain([&indices])
                .all(|&value| self.type_of(value) == ty)
            && tables.iter().all(|&table| self.type_of(table) == whole);
        if !fits {
            return None;
        }
        let repeated = self.shuffle([indices; 2], 0..16);
        let mut found = self.int(whole, 0);
        for (start, &table) in (0..).step_by(16).zip(tables) {
            let within = self.binary_int(Op::Sub, repeated, start);
            let bytes = self.binary(Op::Lookup, table, within);
            found = self.binary(Op::Or, found, bytes);
        }
        let found = self.shuffle([found; 2], 0..ty.lanes());
        Some(others.first().map_or(found, |&others| {
            let is_inside = self.compare_int(IntCondition::Ult, indices, 16 * tables.len() as i64);
            self.select(is_inside, found, others)
        }))
    }

    /// Loads and stores of several registers, which are interleaved or one after another.
    pub(super) fn neon_access(&mut self, name: &str) -> Option<Leaves> {
        let (direction, form) = name.split_at_checked(2)?;
        let (&address, stored) = self.operands.split_last()?;
        let types: Vec<Type> = match direction {
            "ld" if stored.is_empty() => self.results.to_vec(),
            "st" => stored.iter().map(|&value| self.type_of(value)).collect(),
            _ => return None,
        };
        let (ty, count) = (*types.first()?, types.len() as u32);
        let is_interleaved = form == count.to_string();
        let fits = (is_interleaved || form == format!("1x{count}"))
            && count <= 4
            && ty.is_vector()
            && matches!(ty.bits(), 64 | 128)
            && types.iter().all(|&other| other == ty)
            && self.type_of(address) == Type::I64;
        let lanes = fits.then_some(ty.lanes())?;
        let total = count * lanes;
        // Where lane `index` of all the registers lies in memory.
        let place = |index: u32| match is_interleaved {
            true => index % lanes * count + index / lanes,
            false => index,
        };
        if direction == "ld" {
            let all = self.load(ty.vector(total), address, Access::default());
            let part = |n| self.shuffle([all; 2], (n * lanes..(n + 1) * lanes).map(place));
            return Some((0..count).map(part).collect());
        }
        let padded = |index: usize| stored[index.min(stored.len() - 1)];
        let halves = [0, 2].map(|n| self.shuffle([padded(n), padded(n + 1)], 0..2 * lanes));
        let mut order: Vec<u32> = (0..total).collect();
        order.sort_by_key(|&index| place(index));
        let all = self.shuffle(halves, order.into_iter());
        self.store(address, all, Access::default());
        Some(Leaves::new())
    }
}
