//! Claims that hold bit for bit, but for the sign and payload of a NaN.
//!
//! Where the contract leaves a choice (`nsz`, `fmuladd`, flushing, an undefined value), the claim is
//! that for every choice on the new side some choice on the old side gives the same result.

use std::collections::BTreeSet;

use dialects::{
    Constant, Flags, FloatClasses, FloatCondition, Graph,
    Op::{self, *},
    Signedness, Type,
    example::{Definition, Example},
};

use super::{
    Side, cone,
    solver::{Claim, Script},
};
use crate::values;

/// Exponent and significand bits. An example's narrowest float type stands for the first of a row.
type Formats = [(u32, u32); 3];
const FROM_HALF: Formats = [(5, 11), (8, 24), (11, 53)];
const SMALL: Formats = [(5, 5), (8, 12), (11, 26)];

pub fn claim(old: Side, new: Side) -> Claim {
    let types = cone(old).into_iter().map(|value| old.0.ty(value));
    let widths: BTreeSet<_> = types
        .filter(|ty| ty.is_float())
        .map(Type::lane_bits)
        .collect();
    let script = |formats: Formats| script(old, new, widths.iter().copied().zip(formats).collect());
    Claim(if widths.is_empty() {
        vec![("on bit vectors", script(SMALL))]
    } else {
        vec![("at f16", script(FROM_HALF)), ("at 10 bits", script(SMALL))]
    })
}

fn script(old: Side, new: Side, formats: Vec<(u32, (u32, u32))>) -> String {
    let mut encoder = Encoder {
        script: Script::default(),
        formats,
        answers: None,
        choices: Vec::new(),
    };
    let lanes = (0..old.0.ty(old.1).lanes() as usize).map(|lane| {
        (encoder.answers, encoder.choices) = (None, Vec::new());
        let new = encoder.lane(new, lane);
        encoder.choices.clear();
        let (mut answers, mut options) = (0, Vec::new());
        while answers < 1 << encoder.choices.len() {
            encoder.answers = Some(answers);
            let old = encoder.lane(old, lane);
            let is_same = format!("(and (not {}) (= {} {}))", new.poison, old.value, new.value);
            options.push(format!("{} {is_same}", old.poison));
            answers += 1;
        }
        format!("(or {})", options.join(" "))
    });
    let goal = format!("(and {})", lanes.collect::<Vec<_>>().join(" "));
    encoder.script.refute(&goal)
}

struct Lane {
    value: String,
    poison: String,
}

struct Encoder {
    script: Script,
    /// For each width of float, the format that stands for it.
    formats: Vec<(u32, (u32, u32))>,
    /// A bit for each of `choices` on the old side. On the new side they are inputs.
    answers: Option<usize>,
    choices: Vec<String>,
}

impl Encoder {
    fn format(&self, ty: Type) -> (u32, u32) {
        self.formats
            .iter()
            .find(|(width, _)| *width == ty.lane_bits())
            .unwrap()
            .1
    }

    /// An indexed identifier such as `(_ NaN 5 11)`.
    fn indexed(&self, name: &str, ty: Type) -> String {
        let (exponent, significand) = self.format(ty);
        format!("(_ {name} {exponent} {significand})")
    }

    fn sort(&self, ty: Type) -> String {
        match ty.is_float() {
            true => self.indexed("FloatingPoint", ty),
            false => format!("(_ BitVec {})", ty.lane_bits()),
        }
    }

    fn float(&self, ty: Type, number: f64) -> String {
        let double = format!("((_ to_fp 11 53) #x{:016x})", number.to_bits());
        format!("({} RNE {double})", self.indexed("to_fp", ty))
    }

    fn constant(&self, ty: Type, bits: u128) -> String {
        match ty.is_float() {
            true => self.float(ty, ty.format().to_f64(bits)),
            false => format!("(_ bv{bits} {})", ty.lane_bits()),
        }
    }

    fn choose(&mut self, choice: String, one: &str, other: &str) -> String {
        if !self.choices.contains(&choice) {
            self.choices.push(choice.clone());
        }
        let index = self
            .choices
            .iter()
            .position(|known| *known == choice)
            .unwrap();
        match self.answers {
            Some(answers) => [one, other][answers >> index & 1].to_owned(),
            None => format!(
                "(ite {} {one} {other})",
                self.script.input(format!("choice{index}"), "Bool")
            ),
        }
    }

    fn flushed(&mut self, ty: Type, x: &str) -> String {
        let [plus, minus] = ["+zero", "-zero"].map(|zero| self.indexed(zero, ty));
        let term =
            format!("(ite (fp.isSubnormal {x}) (ite (fp.isNegative {x}) {minus} {plus}) {x})");
        self.script.define(&self.sort(ty), term)
    }

    fn maybe_flushed(&mut self, g: &Example, ty: Type, x: String) -> String {
        if !ty.is_float() || !g.denormals.may_flush(ty.element()) {
            return x;
        }
        let flushed = self.flushed(ty, &x);
        self.choose("flush".into(), &x, &flushed)
    }

    fn lane(&mut self, (g, value): Side, lane: usize) -> Lane {
        let (node, ty) = (&g.nodes()[value], g.ty(value));
        let lane_of = |index: usize| g.constant(node.operands[index]).unwrap().lane(lane) as usize;
        let operand = |index: usize| (g, node.operands[index]);
        let value = match node.definition {
            Definition::Input(ref name) => {
                self.script.input(format!("{name}{lane}"), &self.sort(ty))
            }
            Definition::Constant(ref constant) => self.constant(ty, constant.lane(lane)),
            Definition::Undefined if self.answers.is_none() => self
                .script
                .input(format!("undefined{value}_{lane}"), &self.sort(ty)),
            Definition::Undefined if ty.is_float() => {
                let [zero, nan] = ["+zero", "NaN"].map(|name| self.indexed(name, ty));
                self.choose(format!("undefined {value}"), &zero, &nan)
            }
            Definition::Undefined => self.constant(ty, 0),
            Definition::Argument => unreachable!("examples have none"),
            Definition::Operation(Splat) => return self.lane(operand(0), 0),
            Definition::Operation(ExtractLane) => return self.lane(operand(0), lane_of(1)),
            Definition::Operation(InsertLane) if lane == lane_of(2) => {
                return self.lane(operand(1), 0);
            }
            Definition::Operation(InsertLane) => return self.lane(operand(0), lane),
            Definition::Operation(Shuffle) => {
                let count = g.ty(node.operands[0]).lanes() as usize;
                return self.lane(operand(lane_of(2) / count), lane_of(2) % count);
            }
            Definition::Operation(op) => return self.operation((g, value), op, lane),
        };
        let poison = "false".into();
        Lane { value, poison }
    }

    fn operation(&mut self, (g, id): Side, op: Op, lane: usize) -> Lane {
        let (node, ty) = (&g.nodes()[id], g.ty(id));
        let mut terms = [const { String::new() }; 3];
        let mut poisons = Vec::new();
        for (index, &operand) in node.operands.iter().enumerate() {
            let Lane { value, poison } = self.lane((g, operand), lane);
            let broken = broken_promise(g.ty(operand), node.flags, &value);
            poisons.push(if op == Select {
                poison
            } else {
                format!("(or {poison} {broken})")
            });
            terms[index] = self.maybe_flushed(g, g.ty(operand), value);
        }
        if let (Select, [test, yes, no]) = (op, &poisons[..]) {
            poisons = vec![
                test.clone(),
                format!("(ite (= {} #b1) {yes} {no})", terms[0]),
            ];
        }
        let term = match g.ty(node.operands[0]) {
            source if !source.is_float() && op != Select => self.integer(op, source, ty, &terms),
            _ => self.floating((g, id), op, &terms),
        };
        let exact = self.script.define(&self.sort(ty), term);
        let mut value = self.maybe_flushed(g, ty, exact);
        poisons.push(broken_promise(ty, node.flags, &value));
        if node.flags.contains(Flags::NSZ) && ty.is_float() {
            let flipped = format!("(ite (fp.isZero {value}) (fp.neg {value}) {value})");
            value = self.choose(format!("zero {id}"), &value, &flipped);
        }
        Lane {
            value: self.script.define(&self.sort(ty), value),
            poison: self
                .script
                .define("Bool", format!("(or {})", poisons.join(" "))),
        }
    }

    /// An operation on integers. Examples shift only by constants below the width.
    fn integer(&self, op: Op, source: Type, ty: Type, [a, b, _]: &[String; 3]) -> String {
        let extend = |kind: &str, x: &str| {
            format!(
                "((_ {kind}_extend {}) {x})",
                ty.lane_bits() - source.lane_bits()
            )
        };
        let binary = |name: &str| format!("({name} {a} {b})");
        match op {
            Add => binary("bvadd"),
            Sub => binary("bvsub"),
            Mul => binary("bvmul"),
            And => binary("bvand"),
            LShr => binary("bvlshr"),
            AShr => binary("bvashr"),
            SExt => extend("sign", a),
            ZExt => extend("zero", a),
            Trunc => format!("((_ extract {} 0) {a})", ty.lane_bits() - 1),
            MulWide(signedness) => {
                let kind = if signedness == Signedness::Signed {
                    "sign"
                } else {
                    "zero"
                };
                format!("(bvmul {} {})", extend(kind, a), extend(kind, b))
            }
            SIToFP => format!("({} RNE {a})", self.indexed("to_fp", ty)),
            UIToFP => format!("({} RNE {a})", self.indexed("to_fp_unsigned", ty)),
            _ => panic!("{op:?} has no encoding yet"),
        }
    }

    /// An operation on floats. One that is approximate is taken to be correctly rounded.
    fn floating(&mut self, (g, id): Side, op: Op, [a, b, c]: &[String; 3]) -> String {
        let ty = g.ty(id);
        let truth = |test: String| format!("(ite {test} #b1 #b0)");
        let integral = |mode: &str| format!("(fp.roundToIntegral {mode} {a})");
        let has_zero_factor = format!("(or (fp.isZero {a}) (fp.isZero {b}))");
        let (product, fma) = (
            format!("(fp.mul RNE {a} {b})"),
            format!("(fp.fma RNE {a} {b} {c})"),
        );
        let number = |number: f64| self.float(ty, number);
        let negated = |x: &str| format!("(fp.neg {x})");
        match op {
            FCmp(condition) => truth(comparison(condition, a, b)),
            IsClass(classes) => truth(class_test(classes, a)),
            Select => format!("(ite (= {a} #b1) {b} {c})"),
            FNeg => negated(a),
            FAbs => format!("(fp.abs {a})"),
            CopySign => format!("(ite (fp.isNegative {b}) (fp.neg (fp.abs {a})) (fp.abs {a}))"),
            FAdd => format!("(fp.add RNE {a} {b})"),
            FSub => format!("(fp.sub RNE {a} {b})"),
            FMul => product,
            FDiv => format!("(fp.div RNE {a} {b})"),
            Sqrt => format!("(fp.sqrt RNE {a})"),
            Fma => fma,
            FMulAdd => self.choose(
                format!("fuse {id}"),
                &fma,
                &format!("(fp.add RNE {product} {c})"),
            ),
            Fmad => {
                let [a, b, c] = [a, b, c].map(|x| self.flushed(ty, x));
                let product = self.flushed(ty, &format!("(fp.mul RNE {a} {b})"));
                self.flushed(ty, &format!("(fp.add RNE {product} {c})"))
            }
            FMulLegacy => format!("(ite {has_zero_factor} {} {product})", number(0.0)),
            FmaLegacy => format!(
                "(ite {has_zero_factor} (fp.add RNE {} {c}) {fma})",
                number(0.0)
            ),
            Rcp => format!("(fp.div RNE {} {a})", number(1.0)),
            Rsq => format!("(fp.div RNE {} (fp.sqrt RNE {a}))", number(1.0)),
            MinNum => min_num(a, b),
            MaxNum => negated(&min_num(&negated(a), &negated(b))),
            Minimum => minimum(a, b),
            Maximum => maximum(a, b),
            FMed3 => {
                let median = maximum(&minimum(a, b), &minimum(&maximum(a, b), c));
                format!(
                    "(ite (fp.isNaN {median}) {} {median})",
                    min_num(&min_num(a, b), c)
                )
            }
            Floor => integral("RTN"),
            Ceil => integral("RTP"),
            RoundToZero => integral("RTZ"),
            RoundAway => integral("RNA"),
            RoundEven => integral("RNE"),
            Fract => {
                let below_one = number(1.0 - 0.5f64.powi(self.format(ty).1 as i32));
                minimum(&format!("(fp.sub RNE {a} {})", integral("RTN")), &below_one)
            }
            FExt | FTrunc => format!("({} RNE {a})", self.indexed("to_fp", ty)),
            Ldexp => self.scaled(ty, a, g.ty(g.operand(id, 1)), b),
            _ => self.library_function((g, id), op, a),
        }
    }

    /// The scaling is exact in a format with more exponents.
    fn scaled(&self, ty: Type, x: &str, int: Type, exponent: &str) -> String {
        let n = format!("((_ sign_extend {}) {exponent})", 64 - int.lane_bits());
        let clamped = format!(
            "(ite (bvsgt {n} (_ bv99 64)) (_ bv99 64) \
             (ite (bvslt {n} (bvneg (_ bv99 64))) (bvneg (_ bv99 64)) {n}))"
        );
        let precision = self.format(ty).1;
        let biased = format!("(bvadd ((_ extract 8 0) {clamped}) (_ bv255 9))");
        let power = format!("(fp #b0 {biased} (_ bv0 {}))", precision - 1);
        let wide = format!("((_ to_fp 9 {precision}) RNE {x})");
        format!(
            "({} RNE (fp.mul RNE {wide} {power}))",
            self.indexed("to_fp", ty)
        )
    }

    /// Nothing is assumed of `sin` and `cos` but their symmetry.
    fn library_function(&mut self, (g, id): Side, op: Op, x: &str) -> String {
        let ty = g.ty(id);
        if g.nodes()[id]
            .operands
            .iter()
            .all(|&operand| g.constant(operand).is_some())
        {
            let value: Vec<Constant> = values::permitted(g, id, &values::Inputs::new()).unwrap();
            return self.constant(ty, value[0].lane(0));
        }
        if op == Pow {
            let one = self.float(ty, 1.0);
            return match ty.format().to_f64(g.splat_bits(g.operand(id, 1)).unwrap()) {
                -1.0 => format!("(fp.div RNE {one} {x})"),
                0.0 => one,
                0.5 => format!("(ite (fp.isInfinite {x}) (fp.abs {x}) (fp.abs (fp.sqrt RNE {x})))"),
                1.0 => x.to_owned(),
                2.0 => format!("(fp.mul RNE {x} {x})"),
                other => panic!("the power {other} has no encoding yet"),
            };
        }
        let sort = self.sort(ty);
        self.script
            .line(format!("(declare-fun {op:?} ({sort}) {sort})"));
        let of_magnitude = format!("(ite (fp.isNaN {x}) {x} ({op:?} (fp.abs {x})))");
        match op {
            Cos => of_magnitude,
            Sin => format!("(ite (fp.isNegative {x}) (fp.neg {of_magnitude}) {of_magnitude})"),
            _ => panic!("{op:?} has no encoding yet"),
        }
    }
}

fn broken_promise(ty: Type, flags: Flags, x: &str) -> String {
    match ty.is_float() {
        true => class_test(!FloatClasses::all().promised_by(flags), x),
        false => "false".into(),
    }
}

fn class_test(classes: FloatClasses, x: &str) -> String {
    let nan = classes & FloatClasses::NAN;
    assert!(nan.is_empty() || nan == FloatClasses::NAN, "z3 has one NaN");
    let mut tests = vec!["false".to_owned()];
    tests.extend((!nan.is_empty()).then(|| format!("(fp.isNaN {x})")));
    for (magnitude, kind) in [
        (FloatClasses::ZERO, "Zero"),
        (FloatClasses::SUBNORMAL, "Subnormal"),
        (FloatClasses::NORMAL, "Normal"),
        (FloatClasses::INFINITY, "Infinite"),
    ] {
        for (side, sign) in [
            (FloatClasses::NEGATIVE, "Negative"),
            (FloatClasses::POSITIVE, "Positive"),
        ] {
            if classes.contains(magnitude & side) {
                tests.push(format!("(and (fp.is{kind} {x}) (fp.is{sign} {x}))"));
            }
        }
    }
    format!("(or {})", tests.join(" "))
}

fn comparison(condition: FloatCondition, a: &str, b: &str) -> String {
    use FloatCondition::*;
    let relation = match condition {
        Never => return "false".into(),
        Ordered => return format!("(not (or (fp.isNaN {a}) (fp.isNaN {b})))"),
        One => return format!("(or (fp.lt {a} {b}) (fp.gt {a} {b}))"),
        Oeq => "eq",
        Ogt => "gt",
        Oge => "geq",
        Olt => "lt",
        Ole => "leq",
        _ => return format!("(not {})", comparison(condition.inverse(), a, b)),
    };
    format!("(fp.{relation} {a} {b})")
}

/// z3's own minimum leaves the order of the zeros open.
fn minimum(a: &str, b: &str) -> String {
    let takes_a = "(or (fp.isNaN l) (fp.lt l r) (and (fp.eq l r) (fp.isNegative l)))";
    format!("(let ((l {a}) (r {b})) (ite {takes_a} l r))")
}

fn maximum(a: &str, b: &str) -> String {
    format!(
        "(fp.neg {})",
        minimum(&format!("(fp.neg {a})"), &format!("(fp.neg {b})"))
    )
}

fn min_num(a: &str, b: &str) -> String {
    let ordered = minimum("p", "q");
    format!("(let ((p {a}) (q {b})) (ite (fp.isNaN p) q (ite (fp.isNaN q) p {ordered})))")
}
