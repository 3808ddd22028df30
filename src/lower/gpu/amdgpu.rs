//! The `amdgpu` dialect, each of whose operations is one of LLVM's intrinsics.

use dialects::{Op, Type};
use lowering::ir::Value;
use melior::ir::{ValueLike, operation::OperationLike};

use crate::{
    failure::Reading,
    lower::{attributes::list, function::Lowerer, table::Lower, types::element},
    ops::properties::{Operand, Operation, Properties},
};

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "dpp" => |l, op| l.dpp(op),
        "swizzle_bitmode" => |l, op| l.swizzle(op),
        "mfma" => |l, op| l.mfma(op),
        "wmma" => |l, op| l.wmma(op),
        "ext_packed_fp8" => |l, op| l.extend_fp8(op),
        "packed_trunc_2xfp8" => |l, op| l.truncate_to_fp8(op),
        "memory_counter_wait" => |l, _| l.steer("s.waitcnt"),
        "sched_barrier" => |l, op| match op.number("opts") {
            Some(1..) => Ok(()),
            _ => l.steer("sched.barrier"),
        },
        "fat_raw_buffer_cast" => |l, op| l.cast_to_buffer(op),
        "raw_buffer_load" => |l, op| l.access_buffer(op, "load", 0),
        "raw_buffer_store" => |l, op| l.access_buffer(op, "store", 1),
        "raw_buffer_atomic_fadd" => |l, op| l.access_buffer(op, "atomic.fadd", 1),
        "raw_buffer_atomic_smax" => |l, op| l.access_buffer(op, "atomic.smax", 1),
        "raw_buffer_atomic_umin" => |l, op| l.access_buffer(op, "atomic.umin", 1),
        "raw_buffer_atomic_cmpswap" => |l, op| l.access_buffer(op, "atomic.cmpswap", 2),
        _ => return None,
    })
}

/// Whether a unit attribute is there, or a truth value holds.
pub fn is_set(operation: Operation, name: &str) -> bool {
    operation.has(name) && operation.number(name) != Some(0)
}

impl<'c> Lowerer<'_, 'c> {
    fn steer(&mut self, name: &str) -> Reading<()> {
        let zero = self.word(0);
        self.host.intrinsic(name, Type::VOID, &[zero]).map(drop)
    }

    pub(super) fn intrinsic(&mut self, name: &str, ty: Type, operands: &[Value]) -> Reading<Value> {
        Ok(self
            .host
            .intrinsic(name, ty, operands)?
            .expect("it has a result"))
    }

    fn give_intrinsic(
        &mut self,
        operation: Operation<'c>,
        name: &str,
        ty: Type,
        operands: &[Value],
    ) -> Reading<()> {
        let (result, wanted) = (
            self.intrinsic(name, ty, operands)?,
            self.form(operation.output())?.leaf,
        );
        let result = self.bitcast(result, wanted);
        self.give(operation, result)
    }

    fn field(&mut self, operation: Operation, name: &str) -> Value {
        self.word(operation.number(name).unwrap_or(0))
    }

    fn dpp(&mut self, operation: Operation<'c>) -> Reading<()> {
        /// Of each kind, in the dialect's order.
        const CONTROLS: [i64; 12] = [
            0, 0x100, 0x110, 0x120, 0x130, 0x138, 0x13c, 0x134, 0x140, 0x141, 0x142, 0x143,
        ];
        const KINDS: &str = "quad_perm row_shl row_shr row_ror wave_shl wave_shr wave_ror wave_rol \
            row_mirror row_half_mirror row_bcast_15 row_bcast_31";
        let kind = self.keyword_of(operation, "kind");
        let kind = KINDS
            .split(' ')
            .position(|known| *known == *kind)
            .ok_or("this kind of move is not supported")?;
        let argument = match kind {
            0 => (list(operation, "permArgument").iter().rev())
                .fold(0, |later, lane| later << 2 | lane),
            1..4 => operation.number("permArgument").unwrap_or(0),
            _ => 0,
        };
        let [old, source] = [0, 1].map(|index| self.input(operation, index));
        let ty = self.ty(source);
        if ty.is_vector() || ty.bits() > 64 {
            return Err(self.form(operation.output())?.unsupported());
        }
        let [old, source] = [old, source].map(|value| {
            let bits = self.bitcast(value, ty.as_int());
            self.resize(bits, ty.bits().next_multiple_of(32), Op::ZExt)
        });
        let [rows, banks] =
            ["row_mask", "bank_mask"].map(|name| self.word(operation.number(name).unwrap_or(15)));
        let (control, bound) = (
            self.word(CONTROLS[kind] + argument),
            self.truth(is_set(operation, "bound_ctrl")),
        );
        let moved = self.intrinsic(
            "update.dpp",
            self.ty(source),
            &[old, source, control, rows, banks, bound],
        )?;
        let moved = self.resize(moved, ty.bits(), Op::ZExt);
        let moved = self.bitcast(moved, ty);
        self.give(operation, moved)
    }

    fn swizzle(&mut self, operation: Operation<'c>) -> Reading<()> {
        let masks = ["xor_mask", "or_mask", "and_mask"]
            .map(|name| operation.number(name).unwrap_or(0) & 31);
        let pattern = self.word(masks.into_iter().fold(0, |higher, mask| higher << 5 | mask));
        let swizzle = |l: &mut Self, word| {
            l.intrinsic("ds.swizzle", Type::I32, &[word, pattern])
                .expect("every chip has it")
        };
        self.lanewise(operation, &|l, x, _| l.each_word(x[0], &swizzle))
    }

    /// What the intrinsics call a value's floats of eight bits, if the chip has that very format.
    fn byte_format(&self, value: Operand) -> Reading<&'static str> {
        let name = element(value.r#type()).to_string();
        match (name.as_str(), self.host.processor()) {
            ("f8E4M3FNUZ", "gfx942") | ("f8E4M3FN", "gfx950" | "gfx1200" | "gfx1201") => Ok("fp8"),
            ("f8E5M2FNUZ", "gfx942") | ("f8E5M2", "gfx950" | "gfx1200" | "gfx1201") => Ok("bf8"),
            (_, chip) => Err(format!("{chip} has no instructions for `{name}`")),
        }
    }

    /// An operand as the integer, or the vector of words, that holds its bits.
    fn as_words(&mut self, value: Value) -> Value {
        match self.ty(value).bits() {
            bits @ ..=64 => self.bitcast(value, Type::int(bits)),
            bits => self.bitcast(value, Type::I32.vector(bits / 32)),
        }
    }

    fn mfma(&mut self, operation: Operation<'c>) -> Reading<()> {
        if let Some(name) = ["negateA", "negateB", "negateC"]
            .into_iter()
            .find(|name| is_set(operation, name))
        {
            return Err(format!("`{name}` is not supported"));
        }
        let [m, n, k] = ["m", "n", "k"].map(|name| operation.number(name).expect("it has a shape"));
        let [mut a, mut b, sum] = [0, 1, 2].map(|index| self.input(operation, index));
        let (factor, ty) = (self.ty(a), self.ty(sum));
        let format = match (
            element(operation.input(0).r#type()).to_string().as_str(),
            factor.bits(),
        ) {
            ("f32", _) if is_set(operation, "reducePrecision") => ".xf32".into(),
            (name @ ("f16" | "bf16"), 128) | (name @ "i8", 64..) => format!(".{name}"),
            ("bf16", 64) => "bf16.1k".into(),
            (name @ ("f64" | "f32" | "f16" | "bf16" | "i8"), _) => name.into(),
            _ => format!(
                ".{}.{}",
                self.byte_format(operation.input(0))?,
                self.byte_format(operation.input(1))?
            ),
        };
        if factor.lane_bits() == 8 {
            [a, b] = [a, b].map(|value| self.as_words(value));
        } else if format.starts_with("bf16") {
            [a, b] = [a, b].map(|value| self.bitcast(value, factor.as_int()));
        }
        let name = format!(
            "mfma.{}.{m}x{n}x{k}{format}",
            element(operation.output().r#type())
        );
        const PATTERNS: &str = "none bcast_first_32 bcast_second_32 rotate_16_right bcast_first_16 \
            bcast_second_16 bcast_third_16 bcast_fourth_16";
        let pattern = self.keyword_of(operation, "blgp");
        let pattern = self.word(
            PATTERNS
                .split(' ')
                .position(|known| *known == *pattern)
                .unwrap_or(0) as i64,
        );
        let [size, block] = ["cbsz", "abid"].map(|name| self.field(operation, name));
        self.give_intrinsic(operation, &name, ty, &[a, b, sum, size, block, pattern])
    }

    fn wmma(&mut self, operation: Operation<'c>) -> Reading<()> {
        let [a, b, sum] = [0, 1, 2].map(|index| self.input(operation, index));
        let [factor, result] =
            [0, 2].map(|index| element(operation.input(index).r#type()).to_string());
        let k = operation.number("k").expect("it has a shape");
        let (format, operands) = if result == "i32" {
            let [a_is_signed, b_is_signed] =
                [(0, "unsignedA"), (1, "unsignedB")].map(|(index, name)| {
                    let lane = element(operation.input(index).r#type()).to_string();
                    self.truth(
                        lane.starts_with('s') || !lane.starts_with('u') && !is_set(operation, name),
                    )
                });
            let (bits, clamps) = (
                self.ty(a).lane_bits(),
                self.truth(is_set(operation, "clamp")),
            );
            let [a, b] = [a, b].map(|value| {
                self.bitcast(value, Type::I32.vector(self.ty(value).bits().div_ceil(32)))
            });
            (
                format!("iu{bits}"),
                vec![a_is_signed, a, b_is_signed, b, sum, clamps],
            )
        } else if factor.starts_with("f8") {
            let [first, second] = [0, 1].map(|index| self.byte_format(operation.input(index)));
            let [a, b] = [a, b].map(|value| {
                self.bitcast(value, Type::I32.vector(self.ty(value).bits().div_ceil(32)))
            });
            (format!("{}.{}", first?, second?), vec![a, b, sum])
        } else {
            let mut operands = Vec::from([a, b, sum].map(|value| match self.ty(value) {
                ty if factor == "bf16" && ty.lane_bits() == 16 => self.bitcast(value, ty.as_int()),
                _ => value,
            }));
            operands
                .extend((result != "f32").then(|| self.truth(is_set(operation, "subwordOffset"))));
            (factor, operands)
        };
        let ty = self.ty(operands[if result == "i32" { 4 } else { 2 }]);
        self.give_intrinsic(
            operation,
            &format!("wmma.{result}.16x16x{k}.{format}"),
            ty,
            &operands,
        )
    }

    fn extend_fp8(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (format, ty) = (
            self.byte_format(operation.input(0))?,
            self.form(operation.output())?.leaf,
        );
        let source = self.input(operation, 0);
        let bits = self.as_words(source);
        let word = self.resize(bits, 32, Op::ZExt);
        let (name, index) = match ty.is_vector() {
            true => ("cvt.pk.f32", self.truth(is_set(operation, "index"))),
            false => ("cvt.f32", self.field(operation, "index")),
        };
        self.give_intrinsic(operation, &format!("{name}.{format}"), ty, &[word, index])
    }

    fn truncate_to_fp8(&mut self, operation: Operation<'c>) -> Reading<()> {
        let format = self.byte_format(operation.output())?;
        let (low, mut high, mut old) = (
            self.input(operation, 0),
            self.float(Type::F32, 0.0),
            self.word(0),
        );
        for index in 1..operation.operand_count() {
            match self.input(operation, index) {
                given if self.ty(given) == Type::F32 => high = given,
                given => old = self.as_words(given),
            }
        }
        let is_high = self.truth(is_set(operation, "wordIndex"));
        self.give_intrinsic(
            operation,
            &format!("cvt.pk.{format}.f32"),
            Type::I32,
            &[low, high, old, is_high],
        )
    }
}
