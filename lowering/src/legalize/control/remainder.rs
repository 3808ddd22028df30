//! The exact remainder of floats where there is no `fmod`: long division of their significands.

use dialects::{IntCondition, Op, Type};

use super::Site;
use crate::ir::Value;

impl Site<'_> {
    pub(super) fn expand_remainder(&mut self) -> Value {
        let (ty, operands) = (
            self.build.ty(self.root),
            self.build.operand_array(self.root),
        );
        if !ty.is_vector() {
            return self.remainder(operands);
        }
        (0..ty.lanes()).fold(self.build.undefined(ty), |vector, lane| {
            let lanes = operands.map(|operand| self.build.extract_lane(operand, lane));
            let scalar = self.remainder(lanes);
            self.build.insert_lane(vector, scalar, lane)
        })
    }

    fn remainder(&mut self, operands @ [x, _]: [Value; 2]) -> Value {
        let ty = self.build.ty(x);
        if ty.lane_bits() == 16 {
            let wide = operands.map(|operand| self.build.emit(Op::FExt, Type::F32, &[operand]));
            let exact = self.remainder(wide);
            return self.build.emit(Op::FTrunc, ty, &[exact]);
        }
        let (format, int) = (ty.format(), ty.as_int());
        let fraction_bits = i64::from(format.fraction_bits());
        // Each is its significand times two to its exponent, which counts from a subnormal's.
        let [
            (x_size, x_exponent, dividend),
            (y_size, y_exponent, divisor),
        ] = operands.map(|value| {
            let size = self.build.unary(Op::FAbs, value);
            let size = self.bitcast(size, int);
            let field = self.build.binary_int(Op::LShr, size, fraction_bits);
            let exponent = self.build.binary_int(Op::USubSat, field, 1);
            let excess = self.build.binary_int(Op::Shl, exponent, fraction_bits);
            (size, exponent, self.build.binary(Op::Sub, size, excess))
        });
        let divisor = self.build.binary_int(Op::UMax, divisor, 1);
        let distance = self.build.binary(Op::USubSat, x_exponent, y_exponent);
        let [rest, _] = self.repeat([dividend, distance], |site, [rest, distance]| {
            let room = format.exponent_bits().into();
            let step = site.build.binary_int(Op::UMin, distance, room);
            let raised = site.build.binary(Op::Shl, rest, step);
            let rest = site.build.binary(Op::URem, raised, divisor);
            let goes_on = site.build.compare(IntCondition::Ne, distance, step);
            ([rest, site.build.binary(Op::Sub, distance, step)], goes_on)
        });
        let units = self.build.emit(Op::UIToFP, ty, &[rest]);
        let lowest = i64::from(format.min_exponent()) - fraction_bits;
        let exponent = self.build.binary_int(Op::Add, y_exponent, lowest);
        let size = self.build.binary(Op::Ldexp, units, exponent);
        let reduced = self.build.binary(Op::CopySign, size, x);
        let is_smaller = self.build.compare(IntCondition::Ult, x_size, y_size);
        let result = self.build.select(is_smaller, x, reduced);

        // It is a NaN unless `x` is finite, and `y` is neither a zero nor a NaN.
        let below_y = self.build.binary_int(Op::Sub, y_size, 1);
        let worst = self.build.binary(Op::UMax, x_size, below_y);
        let infinity = self.build.bits(int, format.infinity());
        let is_number = self.build.compare(IntCondition::Ult, worst, infinity);
        let nan = self.build.bits(ty, format.quiet_nan());
        self.build.select(is_number, result, nan)
    }
}
