//! The intrinsics that are one instruction of a GPU, whose operands and results are words.

use dialects::{IntCondition, Op, Type};
use lowering::ir::{Builder, GpuOp, Input, Intrinsic, Opcode, Value};
use melior::ir::operation::OperationLike;
use smallvec::SmallVec;

use super::{function::Walker, kinds::names_type, name_of};
use crate::{
    failure::Reading,
    lower::host::Leaves,
    ops::properties::{Operation, Properties},
};

pub type Words = SmallVec<[Value; 16]>;

/// How their names start, and what `rocdl` calls the constants that it does not take as operands.
/// A constant may have several names.
const FAMILIES: [(&str, &[&str]); 26] = [
    ("mfma.", &[]),
    ("wmma.i32.", &["signA", "signB", "clamp"]),
    ("wmma.", &["opsel"]),
    (
        "update.dpp",
        &["dppCtrl", "rowMask", "bankMask", "boundCtrl"],
    ),
    ("mov.dpp", &[]),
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
    ("cvt.sr.", &["byteSel"]),
    (
        "cvt.scalef32.",
        &["srcSelIndex srcLoHiSel dstSelIndex dstLoHiSel"],
    ),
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

/// An operand, or a constant that `rocdl` has as an attribute.
#[derive(Clone, Copy)]
enum Given {
    Value(Value),
    Number(u128),
}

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
        let stem = name.split('.').take_while(|part| !names_type(part));
        let swaps_halves = stem.clone().eq(["permlane64"]);
        // It is an update of the value that moves.
        let is_plain_move = stem.eq(["mov", "dpp"]);
        let name = if is_plain_move { "update.dpp" } else { name };
        let intrinsic = self
            .find_instruction(name)
            .ok_or_else(|| format!("the intrinsic `{whole}` is not supported"))??;
        if swaps_halves {
            return self.swap_halves(operation);
        }
        let family = FAMILIES
            .iter()
            .find(|(start, _)| called.is_none() && name.starts_with(start));
        let operands = operation
            .operands()
            .map(|operand| self.value(operand).map(Given::Value));
        let mut given = operands.collect::<Reading<Vec<_>>>()?;
        if is_plain_move && let Some(&moved) = given.first() {
            given.insert(0, moved);
        }
        let fields = (0..)
            .zip(&intrinsic.inputs)
            .filter(|(_, input)| matches!(input, Input::Field(_)));
        for ((index, _), property) in fields.zip(family.map_or(&[][..], |family| family.1)) {
            let number = property
                .split(' ')
                .find_map(|name| operation.number(name))
                .unwrap_or(0);
            given.insert(given.len().min(index), Given::Number(number as u128));
        }
        if operation.result_count() == 0 {
            return apply(&mut self.builder, name, &intrinsic, &given, &[]).map(drop);
        }
        let results = self.shape(operation.output())?.leaves()?;
        let types: Vec<Type> = results.iter().map(|&(ty, _)| ty).collect();
        let leaves = apply(&mut self.builder, name, &intrinsic, &given, &types)?;
        self.define_leaves(operation.output(), leaves)
    }

    /// The chips with `permlane64` run waves of 32 lanes here, in which it does nothing.
    fn swap_halves(&mut self, operation: Operation<'c>) -> Reading<()> {
        if [operation.operand_count(), operation.result_count()] != [1, 1] {
            return Err(MISFIT.into());
        }
        let [value] = self.inputs(operation)?;
        if self.builder.ty(value) != self.result_type(operation)? {
            return Err(MISFIT.into());
        }
        self.give(operation, value)
    }

    /// As [`Self::instruction`], for the lowering, whose calls have one result.
    pub fn instruction_named(
        &mut self,
        name: &str,
        ty: Type,
        operands: &[Value],
    ) -> Reading<Value> {
        let intrinsic = self
            .find_instruction(name)
            .ok_or_else(|| format!("no chip has `{name}`"))??;
        let given: Vec<Given> = operands.iter().copied().map(Given::Value).collect();
        Ok(apply(&mut self.builder, name, &intrinsic, &given, &[ty])?[0])
    }

    /// A name may end in a type of its own, before those that overload it.
    fn find_instruction(&self, name: &str) -> Option<Reading<Intrinsic>> {
        let mut stems = std::iter::successors(Some(name), |name| {
            Some(
                name.rsplit_once('.')
                    .filter(|(_, last)| names_type(last))?
                    .0,
            )
        });
        stems.find_map(|stem| self.module.target.intrinsic(stem))
    }

    /// A count of cycles, which has only 20 bits on GFX11.
    pub fn read_clock(&mut self) -> Value {
        const SHADER_CYCLES: i64 = 29 | 19 << 11;
        const CYCLE_HALVES: [i64; 2] = [29 | 31 << 11, 30 | 31 << 11];
        let has_halves = self.module.target.identity().cpu.starts_with("gfx12");
        let find = |name| self.module.target.intrinsic(name)?.ok();
        let b = &mut self.builder;
        if let Some(wide) = find("s.memtime") {
            let words = emit_words(b, wide.op, &[], Type::I32, 2);
            return from_words(b, &words, Type::I64);
        }
        let get = find("s.getreg").expect("every chip has it");
        let mut read = |register| {
            let register = b.int(Type::I32, register);
            b.emit(Opcode::Gpu(get.op), Type::I32, &[register])
        };
        if !has_halves {
            let cycles = read(SHADER_CYCLES);
            return b.resize(cycles, Type::I64, Op::ZExt);
        }
        // If the high half changed meanwhile, the low one has just passed zero.
        let [before, low, high] = [1, 0, 1].map(|half| read(CYCLE_HALVES[half]));
        let (is_steady, zero) = (
            b.compare(IntCondition::Eq, before, high),
            b.int(Type::I32, 0),
        );
        let low = b.emit(Op::Select, Type::I32, &[is_steady, low, zero]);
        from_words(b, &[low, high], Type::I64)
    }
}

fn apply(
    b: &mut Builder,
    name: &str,
    intrinsic: &Intrinsic,
    given: &[Given],
    results: &[Type],
) -> Reading<Leaves> {
    let count = u32::from(intrinsic.result_words);
    let words: u32 = results.iter().map(|&ty| word_count(ty)).sum();
    let word = results.first().map_or(Type::I32, |&ty| word_type(ty));
    // A move between lanes takes its first operands word by word.
    let moved = match name {
        _ if name.starts_with("mov.dpp8") => 1,
        _ if name.starts_with("update.dpp") || name.starts_with("permlane") && count == 1 => 2,
        _ => 0,
    };
    let rounds = if moved > 0 { words } else { 1 };
    let suits = |&ty: &Type| is_in_words(ty) && word_type(ty) == word;
    if words != count * rounds
        || !results.iter().all(suits)
        || given.len() != intrinsic.inputs.len()
    {
        return Err(MISFIT.into());
    }
    let inputs = (0..).zip(intrinsic.inputs.iter().zip(given));
    let inputs = inputs.map(|(index, (&input, &given))| {
        words_for(b, input, given, if index < moved { rounds } else { 1 })
    });
    let inputs = inputs.collect::<Reading<Vec<Words>>>()?;
    let mut made = Words::new();
    for round in 0..rounds as usize {
        let own = (0..).zip(&inputs).flat_map(|(index, words)| {
            if index < moved {
                &words[round..=round]
            } else {
                &words[..]
            }
        });
        let operands: Words = own.copied().collect();
        made.extend(emit_words(b, intrinsic.op, &operands, word, count));
    }
    let mut rest = &made[..];
    let leaves = results.iter().map(|&ty| {
        let own = rest.split_off(..word_count(ty) as usize);
        from_words(b, own.expect("they were counted"), ty)
    });
    Ok(leaves.collect())
}

fn words_for(b: &mut Builder, input: Input, given: Given, rounds: u32) -> Reading<Words> {
    let (bits, number) = match (input, given) {
        (Input::Field(bits), Given::Number(number)) => (bits, Some(number)),
        (Input::Field(bits), Given::Value(value)) => (bits, b.as_bits(value)),
        (Input::Words(count), Given::Value(value))
            if is_in_words(b.ty(value)) && word_count(b.ty(value)) == u32::from(count) * rounds =>
        {
            return Ok(words_of(b, value));
        }
        _ => return Err(MISFIT.into()),
    };
    match number.filter(|number| number >> bits == 0) {
        Some(number) => Ok(smallvec::smallvec![b.bits(Type::I32, number)]),
        None if bits == 0 => {
            Err("the intrinsic is supported only where its last operands are zero".into())
        }
        None => Err(format!(
            "an operand of the intrinsic must be a constant below {}",
            1 << bits
        )),
    }
}

fn is_in_words(ty: Type) -> bool {
    ty.bits() < 32 || ty.bits().is_multiple_of(32)
}
