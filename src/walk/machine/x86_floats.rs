//! `llvm.x86.*` on floats. A name that ends in `ss` or `sd` changes only the lowest lane.

use dialects::{Element, FloatCondition, Op, Type};
use lowering::ir::Value;

use super::Call;

/// What `cmpps` numbers them. The next 16 differ only in the exceptions that they signal.
const CONDITIONS: [FloatCondition; 16] = {
    use FloatCondition::*;
    [
        Oeq, Olt, Ole, Unordered, Une, Uge, Ugt, Ordered, Ueq, Ult, Ule, Never, One, Oge, Ogt,
        Always,
    ]
};

impl Call<'_, '_> {
    pub(super) fn x86_floats(&mut self, name: &str) -> Option<Value> {
        let first = *self.operands.first()?;
        let source = Some(self.type_of(first)).filter(|ty| ty.is_float() && ty.is_vector())?;
        if name.starts_with("cvt") || name.starts_with("vcvt") {
            return self.x86_conversion(&name.replace('.', ""), first);
        }
        if name == "insertps" {
            return self.insert_single();
        }
        let (stem, form) = name.split_once('.')?;
        if let Some(test) = stem.trim_start_matches('u').strip_prefix("comi") {
            return self.compare_lowest(test, source);
        }
        let ty = Some(self.ty).filter(|&ty| ty == source)?;
        let all = match stem {
            "min" => self.choose_first_if(FloatCondition::Olt)?,
            "max" => self.choose_first_if(FloatCondition::Ogt)?,
            "hadd" => self.pairwise(Op::FAdd, self.floats()?)?,
            "hsub" => self.pairwise(Op::FSub, self.floats()?)?,
            "addsub" => {
                let [a, b] = self.floats()?;
                let both = [Op::FSub, Op::FAdd].map(|op| self.binary(op, a, b));
                self.alternate(both)
            }
            "vfmaddsub" => {
                let [a, b, c] = self.floats()?;
                let addends = [self.unary(Op::FNeg, c), c];
                let addend = self.alternate(addends);
                self.emit(Op::Fma, ty, &[a, b, addend])
            }
            // Processors differ on these estimates, and the true value is as good as any.
            "rcp" | "rsqrt" => {
                let ([mut a], one) = (self.floats()?, self.bits(ty, ty.format().one()));
                if stem == "rsqrt" {
                    a = self.unary(Op::Sqrt, a);
                }
                self.binary(Op::FDiv, one, a)
            }
            "cmp" => {
                let [a, b, number] = self.operands().filter(|&[_, b, _]| self.type_of(b) == ty)?;
                let condition = CONDITIONS[self.as_bits(number)? as usize % 16];
                let holds = self.emit(Op::FCmp(condition), ty.with_int_lanes(1), &[a, b]);
                let mask = self.emit(Op::SExt, ty.as_int(), &[holds]);
                self.cast(mask, ty)
            }
            "round" => {
                let &[.., a, mode] = self.operands else {
                    return None;
                };
                let rounding = match self.as_bits(mode).filter(|_| self.type_of(a) == ty)? % 8 {
                    1 => Op::Floor,
                    2 => Op::Ceil,
                    3 => Op::RoundToZero,
                    _ => Op::RoundEven,
                };
                self.unary(rounding, a)
            }
            _ => return None,
        };
        match form {
            "ps" | "pd" => Some(all),
            "ss" | "sd" => Some(self.shuffle(
                [all, first],
                [0].into_iter().chain(ty.lanes() + 1..2 * ty.lanes()),
            )),
            _ => None,
        }
    }

    /// The even lanes of the first, and the odd lanes of the second.
    fn alternate(&mut self, both: [Value; 2]) -> Value {
        let count = self.ty.lanes();
        self.shuffle(both, (0..count).map(|lane| lane + lane % 2 * count))
    }

    /// The control's fields name the source's lane, the result's, and the lanes to clear.
    fn insert_single(&mut self) -> Option<Value> {
        let ([a, b, control], ty) = (self.operands()?, Type::F32.vector(4));
        let control = self.as_bits(control)? as u32;
        ([a, b].map(|each| self.type_of(each)) == [ty; 2]).then_some(())?;
        let (from, to) = (control >> 6 & 3, control >> 4 & 3);
        let pick = |lane| if lane == to { 4 + from } else { lane };
        let (inserted, zeros) = (self.shuffle([a, b], (0..4).map(pick)), self.bits(ty, 0));
        let kept = (0..4).map(|lane| lane + 4 * (control >> lane & 1));
        Some(self.shuffle([inserted, zeros], kept))
    }

    fn compare_lowest(&mut self, test: &str, source: Type) -> Option<Value> {
        let condition = match test {
            "eq" => FloatCondition::Oeq,
            "neq" => FloatCondition::Une,
            "lt" => FloatCondition::Olt,
            "le" => FloatCondition::Ole,
            "gt" => FloatCondition::Ogt,
            "ge" => FloatCondition::Oge,
            _ => return None,
        };
        let lowest = self
            .all::<2>(source)?
            .map(|vector| self.extract_lane(vector, 0));
        let holds = self.emit(Op::FCmp(condition), Type::I1, &lowest);
        Some(self.resize(holds, Type::I32, Op::ZExt))
    }

    /// A NaN, or a pair of zeros, gives the second operand.
    fn choose_first_if(&mut self, condition: FloatCondition) -> Option<Value> {
        let ([a, b], ty) = (self.floats()?, self.ty);
        let holds = self.emit(Op::FCmp(condition), ty.with_int_lanes(1), &[a, b]);
        Some(self.select(holds, a, b))
    }

    /// Lanes of the result that the source has no value for are zero.
    fn x86_conversion(&mut self, name: &str, source: Value) -> Option<Value> {
        let (ty, from) = (self.ty, self.type_of(source));
        let count = self.operands.len();
        let is_integer = matches!(ty.element(), Element::Int(32 | 64));
        let converted = match name.trim_end_matches("64") {
            "cvtss2si" | "cvtsd2si" | "cvttss2si" | "cvttsd2si" if count == 1 && is_integer => {
                let low = self.extract_lane(source, 0);
                return Some(self.convert_or_least(low, ty.scalar(), !name.starts_with("cvtt")));
            }
            "cvtps2dq" | "cvtpd2dq" | "cvttps2dq" | "cvttpd2dq" if count == 1 => {
                self.convert_or_least(source, from.with_int_lanes(32), !name.starts_with("cvtt"))
            }
            "cvtpd2ps" if count == 1 && from.element() == Element::F64 => {
                self.emit(Op::FTrunc, from.with_element(Element::F32), &[source])
            }
            "cvtsd2ss" if from == Type::F32.vector(4) => {
                let [_, wide] = self.operands()?;
                (self.type_of(wide) == Type::F64.vector(2)).then_some(())?;
                let (low, first) = (self.extract_lane(wide, 0), self.int(Type::I64, 0));
                let narrow = self.emit(Op::FTrunc, Type::F32, &[low]);
                return Some(self.emit(Op::InsertLane, from, &[source, narrow, first]));
            }
            "vcvtps2ph" if count == 2 && from.element() == Element::F32 => {
                // It must round to nearest, or as the default environment says.
                (self.as_bits(self.operands[1])).filter(|mode| mode & 4 != 0 || mode & 3 == 0)?;
                let halves = self.emit(Op::FTrunc, from.with_element(Element::F16), &[source]);
                self.cast(halves, from.with_int_lanes(16))
            }
            _ => return None,
        };
        let narrow = self.type_of(converted);
        let zeros = self.int(narrow, 0);
        let lanes = (0..ty.lanes()).map(|lane| lane.min(from.lanes()));
        Some(self.shuffle([converted, zeros], lanes))
    }

    /// A NaN, and any number out of range, gives the least integer.
    fn convert_or_least(&mut self, mut x: Value, ty: Type, rounds: bool) -> Value {
        let from = self.type_of(x);
        if rounds {
            x = self.unary(Op::RoundEven, x);
        }
        let sign_bit = ty.lane_bits() - 1;
        let limit = self.bits(from, from.format().round(2_f64.powi(sign_bit as i32)));
        let fits = self.emit(
            Op::FCmp(FloatCondition::Olt),
            ty.with_int_lanes(1),
            &[x, limit],
        );
        let (converted, least) = (
            self.emit(Op::FPToSISat, ty, &[x]),
            self.bits(ty, 1 << sign_bit),
        );
        self.select(fits, converted, least)
    }
}
