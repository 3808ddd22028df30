//! Dot products, products of small matrices, and lookups in a register.

use dialects::{Element, Factors, FloatCondition, IntCondition, Op, Signedness, Type};

use super::builder::Legalizer;
use crate::ir::Value;

/// How many more bits of fraction a double has than a single.
const EXTRA_BITS: u32 = 29;

impl Legalizer<'_> {
    pub fn expand_dot(&mut self, factors: Factors, [sum, a, b]: [Value; 3]) -> Value {
        if factors == Factors::BFloats {
            return self.bfloat_dot([sum, a, b]);
        }
        let (ty, [first, second]) = (self.ty(sum), factors.signs());
        let halves = Op::Dot(Factors::SignedHalves);
        // The even bytes, and then the odd ones, can be extended where they are.
        let lanes = match self.machine.has(halves, ty) {
            true => Type::I16.vector(2 * ty.lanes()),
            false => ty,
        };
        let [a, b] = [a, b].map(|words| self.bitcast(words, lanes));
        let bits = factors.bits();
        (0..lanes.lane_bits() / bits).fold(sum, |sum, index| {
            let [x, y] = [(a, first), (b, second)].map(|(packed, signedness)| {
                let field = self.field(packed, index * bits, bits, signedness);
                self.bitcast(field, ty)
            });
            if lanes != ty {
                return self.build(halves, ty, &[sum, x, y]);
            }
            let product = self.binary(Op::Mul, x, y);
            self.binary(Op::Add, sum, product)
        })
    }

    /// Some bits of each lane, extended to fill it.
    fn field(&mut self, packed: Value, start: u32, bits: u32, signedness: Signedness) -> Value {
        let width = self.ty(packed).lane_bits();
        if signedness == Signedness::Signed {
            let raised = self.binary_bits(Op::Shl, packed, width - start - bits);
            return self.binary_bits(Op::AShr, raised, width - bits);
        }
        let lowered = self.binary_bits(Op::LShr, packed, start);
        match start + bits == width {
            true => lowered,
            false => self.binary_bits(Op::And, lowered, Type::int(bits).lane_mask()),
        }
    }

    /// Each step is exact in doubles, or has an error that they can find.
    fn bfloat_dot(&mut self, [sum, a, b]: [Value; 3]) -> Value {
        let ty = self.ty(sum);
        let products = [(Op::Shl, 16_u32), (Op::And, 0xffff_0000)].map(|(op, bits)| {
            let [x, y] = [a, b].map(|pair| {
                let single = self.binary_bits(op, pair, bits);
                self.as_flushed_double(single)
            });
            let product = self.binary(Op::FMul, x, y);
            let single = self.as_odd_single(product);
            self.as_flushed_double(single)
        });
        let both = self.add_to_odd(products);
        let addends = [sum, both].map(|single| self.as_flushed_double(single));
        let total = self.add_to_odd(addends);
        let magnitude = self.binary_bits(Op::And, total, i32::MAX as u32);
        let is_nan = self.compare_bits(IntCondition::Ugt, magnitude, 0x7f80_0000);
        let nan = self.function.bits(ty, 0x7fc0_0000);
        self.select(is_nan, nan, total)
    }

    fn as_flushed_double(&mut self, bits: Value) -> Value {
        let ty = self.ty(bits);
        let exponent = self.binary_bits(Op::And, bits, 0x7f80_0000_u32);
        let is_tiny = self.compare_bits(IntCondition::Eq, exponent, 0);
        let sign = self.binary_bits(Op::And, bits, 1_u32 << 31);
        let flushed = self.select(is_tiny, sign, bits);
        let single = self.bitcast(flushed, ty.with_element(Element::F32));
        self.build(Op::FExt, ty.with_element(Element::F64), &[single])
    }

    /// The bits of a single.
    fn add_to_odd(&mut self, [a, b]: [Value; 2]) -> Value {
        let ty = self.ty(a);
        let sum = self.binary(Op::FAdd, a, b);
        let of_b = self.binary(Op::FSub, sum, a);
        let of_a = self.binary(Op::FSub, sum, of_b);
        let lost = [(a, of_a), (b, of_b)].map(|(own, kept)| self.binary(Op::FSub, own, kept));
        let error = self.binary(Op::FAdd, lost[0], lost[1]);
        // The double is rounded to odd too: towards zero, and then with its last bit set.
        let (outward, zero) = (self.binary(Op::FMul, error, sum), self.float(ty, 0.0));
        let mut bits = self.as_int(sum);
        for (condition, op) in [
            (FloatCondition::Olt, Op::Sub),
            (FloatCondition::One, Op::Or),
        ] {
            let steps = self.compare_floats(condition, outward, zero);
            let stepped = self.binary_bits(op, bits, 1_u32);
            bits = self.select(steps, stepped, bits);
        }
        let sum = self.bitcast(bits, ty);
        self.as_odd_single(sum)
    }

    /// The bits of a double that is rounded to odd, and flushed if it is tiny.
    fn as_odd_single(&mut self, double: Value) -> Value {
        let (ty, bits) = (self.ty(double), self.as_int(double));
        let dropped_mask = (1_u64 << EXTRA_BITS) - 1;
        let dropped = self.binary_bits(Op::And, bits, dropped_mask);
        let carried = self.binary_bits(Op::Add, dropped, dropped_mask);
        let odd = self.binary(Op::Or, bits, carried);
        let odd = self.binary_bits(Op::And, odd, !dropped_mask);
        let magnitude = self.unary(Op::FAbs, double);
        let smallest = self.float(ty, f32::MIN_POSITIVE.into());
        let is_tiny = self.compare_floats(FloatCondition::Olt, magnitude, smallest);
        let sign = self.binary_bits(Op::And, bits, 1_u64 << 63);
        let rounded = self.select(is_tiny, sign, odd);
        let rounded = self.bitcast(rounded, ty);
        let single = self.build(Op::FTrunc, ty.with_element(Element::F32), &[rounded]);
        self.as_int(single)
    }

    pub fn expand_matrix_dot(&mut self, factors: Factors, [sums, a, b]: [Value; 3]) -> Value {
        let ty = self.ty(sums);
        let unused = self.function.undefined(ty);
        (0..2).fold(sums, |sums, step| {
            let [rows, columns] = [(a, [0, 0, 2, 2]), (b, [0, 2, 0, 2])].map(|(words, starts)| {
                let lanes = starts.into_iter().map(|start| start + step).collect();
                let lanes = self.function.constant(ty, lanes);
                self.build(Op::Shuffle, ty, &[words, unused, lanes])
            });
            self.build(Op::Dot(factors), ty, &[sums, rows, columns])
        })
    }

    pub fn expand_lookup(&mut self, table: Value, indices: Value) -> Value {
        let ty = self.ty(table);
        (0..ty.lanes()).fold(self.function.bits(ty, 0), |found, index| {
            let entry = self.lane(table, index);
            let entry = self.build(Op::Splat, ty, &[entry]);
            let is_wanted = self.compare_bits(IntCondition::Eq, indices, index.into());
            self.select(is_wanted, entry, found)
        })
    }
}
