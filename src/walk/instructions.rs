//! The intrinsics that are one instruction of a GPU, whose operands and results are words.

use dialects::{Op, Type};
use lowering::ir::{Builder, GpuOp, Input, Intrinsic, Opcode, Value};
use melior::ir::operation::OperationLike;
use smallvec::SmallVec;

use super::{
    Reading,
    aggregates::Leaves,
    function::Walker,
    kinds::names_type,
    name_of,
    properties::{Operation, Properties},
};

pub type Words = SmallVec<[Value; 16]>;

/// How their names start, and what `rocdl` calls the constants that it does not take as operands.
const FAMILIES: [(&str, &[&str]); 23] = [
    ("mfma.", &[]),
    ("wmma.i32.", &["signA", "signB", "clamp"]),
    ("wmma.", &["opsel"]),
    (
        "update.dpp",
        &["dppCtrl", "rowMask", "bankMask", "boundCtrl"],
    ),
    ("permlane", &["fi", "boundControl"]),
    ("ds.swizzle", &[]),
    ("ds_swizzle", &[]),
    ("ds.permute", &[]),
    ("ds.read.tr", &[]),
    ("perm", &[]),
    ("alignbyte", &[]),
    ("fdot2", &[]),
    ("sdot", &[]),
    ("udot", &[]),
    ("sudot", &[]),
    ("cvt.f32.", &["byteSel"]),
    ("cvt.", &["wordSel"]),
    ("trig.preop", &[]),
    ("s.setprio", &["priority"]),
    ("s.sleep", &["count"]),
    ("s.setreg", &[]),
    ("s.getreg", &[]),
    ("s.memtime", &[]),
];

/// By a name after `llvm.amdgcn.` or `rocdl.`, which may have lost what looked like types.
pub fn is_instruction(name: &str) -> bool {
    FAMILIES
        .iter()
        .any(|(start, _)| name.starts_with(start.trim_end_matches('.')))
}

pub fn word_count(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

/// The type of each word of a value: its lanes' own, if they are words.
pub fn word_type(ty: Type) -> Type {
    if ty.lane_bits() == 32 {
        ty.scalar()
    } else {
        Type::I32
    }
}

fn cast(b: &mut Builder, value: Value, ty: Type) -> Value {
    match b.ty(value) == ty {
        true => value,
        false => b.emit(Op::Bitcast, ty, &[value]),
    }
}

/// A value that is one word or less, or a whole number of them.
pub fn words_of(b: &mut Builder, value: Value) -> Words {
    let ty = b.ty(value);
    let (word, count) = (word_type(ty), word_count(ty));
    if count > 1 {
        let vector = cast(b, value, word.vector(count));
        return (0..count)
            .map(|lane| b.extract_lane(vector, lane))
            .collect();
    }
    let word = match ty.bits() {
        32 => cast(b, value, word),
        bits => {
            let narrow = cast(b, value, Type::int(bits));
            b.resize(narrow, word, Op::ZExt)
        }
    };
    smallvec::smallvec![word]
}

pub fn from_words(b: &mut Builder, words: &[Value], ty: Type) -> Value {
    let whole = match *words {
        [word] if ty.bits() < 32 => b.resize(word, Type::int(ty.bits()), Op::ZExt),
        [word] => word,
        _ => {
            let vector = b.ty(words[0]).vector(words.len() as u32);
            let empty = b.undefined(vector);
            (0..).zip(words).fold(empty, |vector, (lane, &word)| {
                b.insert_lane(vector, word, lane)
            })
        }
    };
    cast(b, whole, ty)
}

/// Emits an operation, and gives the `count` words of its result.
pub fn emit_words(b: &mut Builder, op: GpuOp, operands: &[Value], word: Type, count: u32) -> Words {
    let own = b.emit(
        Opcode::Gpu(op),
        if count == 0 { Type::VOID } else { word },
        operands,
    );
    match count {
        1 => smallvec::smallvec![own],
        _ => (0..count as u8)
            .map(|index| b.emit(Opcode::Gpu(GpuOp::Word(index)), word, &[own]))
            .collect(),
    }
}

const MISFIT: &str = "the intrinsic is not supported with these types";

impl<'c> Walker<'_, '_, 'c> {
    pub fn instruction(&mut self, operation: Operation<'c>) -> Reading<()> {
        let called = operation.text("intrin").or(operation.text("callee"));
        let whole = called.map_or_else(
            || name_of(operation),
            |name| String::from_utf8_lossy(name).into(),
        );
        let name = whole
            .trim_start_matches("llvm.amdgcn.")
            .trim_start_matches("rocdl.");
        // A name may end in a type of its own, before those that overload it.
        let mut stems = std::iter::successors(Some(name), |name| {
            Some(
                name.rsplit_once('.')
                    .filter(|(_, last)| names_type(last))?
                    .0,
            )
        });
        let found = stems.find_map(|stem| self.module.target.intrinsic(stem));
        let intrinsic =
            found.ok_or_else(|| format!("the intrinsic `{whole}` is not supported"))??;
        let family = FAMILIES
            .iter()
            .find(|(start, _)| called.is_none() && name.starts_with(start));
        let moves_lanes = intrinsic.result_words == 1
            && (name.starts_with("update.dpp") || name.starts_with("permlane"));
        let operands = self.instruction_operands(
            operation,
            &intrinsic,
            family.map_or(&[], |family| family.1),
            moves_lanes,
        )?;
        let results = match operation.result_count() {
            0 => Default::default(),
            _ => self.shape(operation.output())?.leaves()?,
        };
        let (count, words) = (
            u32::from(intrinsic.result_words),
            results.iter().map(|&(ty, _)| word_count(ty)).sum::<u32>(),
        );
        // A move between lanes takes a wider value word by word.
        let rounds = operands.len() as u32;
        if words != count * rounds
            || results
                .iter()
                .any(|&(ty, _)| !is_in_words(ty) || word_type(ty) != word_type(results[0].0))
        {
            return Err(MISFIT.into());
        }
        let word = results.first().map_or(Type::I32, |&(ty, _)| word_type(ty));
        let b = &mut self.builder;
        let words: Words = (operands.iter())
            .flat_map(|each| emit_words(b, intrinsic.op, each, word, count))
            .collect();
        let mut rest = &words[..];
        let leaves = results.iter().map(|&(ty, _)| {
            let own = rest
                .split_off(..word_count(ty) as usize)
                .expect("they were counted");
            from_words(b, own, ty)
        });
        let leaves: Leaves = leaves.collect();
        match operation.result_count() {
            0 => Ok(()),
            _ => self.define_leaves(operation.output(), leaves),
        }
    }

    /// The operands of each time that the instruction runs.
    fn instruction_operands(
        &mut self,
        operation: Operation<'c>,
        intrinsic: &Intrinsic,
        properties: &[&str],
        moves_lanes: bool,
    ) -> Reading<Vec<Words>> {
        let (mut properties, mut given) = (properties.iter(), operation.operands().enumerate());
        let mut rounds = vec![Words::new()];
        for &input in &intrinsic.inputs {
            let mut next = || given.next().ok_or("the intrinsic needs more operands");
            let words =
                match input {
                    Input::Field(bits) => {
                        let number = match properties.next() {
                            Some(property) => operation
                                .number(property)
                                .map(|number| number as u128)
                                .or(Some(0)),
                            None => self.builder.as_bits(self.value(next()?.1)?),
                        };
                        let number =
                            number.filter(|number| number >> bits == 0).ok_or_else(|| {
                                match bits {
                            0 => "the intrinsic is supported only where its last operands are zero"
                                .into(),
                            _ => format!(
                                "an operand of the intrinsic must be a constant below {}",
                                1 << bits
                            ),
                        }
                            })?;
                        smallvec::smallvec![self.builder.bits(Type::I32, number)]
                    }
                    Input::Words(count) => {
                        let (index, operand) = next()?;
                        let value = self.value(operand)?;
                        let ty = self.builder.ty(value);
                        if moves_lanes && index == 0 {
                            rounds.resize(word_count(ty) as usize, Words::new());
                        }
                        let each = if moves_lanes && index < 2 {
                            rounds.len() as u32
                        } else {
                            1
                        };
                        if !is_in_words(ty) || word_count(ty) != u32::from(count) * each {
                            return Err(MISFIT.into());
                        }
                        let words = words_of(&mut self.builder, value);
                        if each > 1 {
                            rounds
                                .iter_mut()
                                .zip(words)
                                .for_each(|(round, word)| round.push(word));
                            continue;
                        }
                        words
                    }
                };
            rounds
                .iter_mut()
                .for_each(|round| round.extend_from_slice(&words));
        }
        match given.next() {
            Some(_) => Err(MISFIT.into()),
            None => Ok(rounds),
        }
    }

    /// A count of cycles, which has only 20 bits on a chip without `s_memtime`.
    pub fn read_clock(&mut self) -> Value {
        const SHADER_CYCLES: i64 = 29 | 19 << 11;
        let find = |name| self.module.target.intrinsic(name)?.ok();
        let b = &mut self.builder;
        if let Some(wide) = find("s.memtime") {
            let words = emit_words(b, wide.op, &[], Type::I32, 2);
            return from_words(b, &words, Type::I64);
        }
        let (read, register) = (
            find("s.getreg").expect("every chip has it"),
            b.int(Type::I32, SHADER_CYCLES),
        );
        let cycles = b.emit(Opcode::Gpu(read.op), Type::I32, &[register]);
        b.resize(cycles, Type::I64, Op::ZExt)
    }
}

fn is_in_words(ty: Type) -> bool {
    ty.bits() < 32 || ty.bits().is_multiple_of(32)
}
