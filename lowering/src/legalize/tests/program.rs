//! Seeded random functions. Each reads its inputs from one buffer, and writes every result there.

use std::sync::Arc;

use dialects::{Constant, Element, Flags, Type};
use fastrand::Rng;

use crate::{
    SourceLoc,
    cfg::Block,
    interpret::Argument,
    ir::{Access, Builder, Function, Opcode, Parameter, Position, Signature, SymbolId, Value},
};

/// A function being made, with the memory that it will be called on.
pub struct Program<'f> {
    pub build: Builder<'f>,
    pub rng: Rng,
    pub has_runtime: bool,
    pub has_libatomic: bool,
    buffer: Value,
    bytes: Vec<u8>,
    /// Earlier results that are never poison.
    pub results: Vec<Value>,
    /// If set, only some results are observed at once, and those listed here at the end.
    pub unobserved: Option<Vec<Value>>,
}

pub fn signature(parameters: &[Type], results: &[Type]) -> Arc<Signature> {
    Arc::new(Signature {
        parameters: parameters.iter().copied().map(Parameter::new).collect(),
        results: results.iter().copied().map(Parameter::new).collect(),
        named_parameters: None,
    })
}

/// The function that `body` fills in, and its argument.
pub fn generate(seed: u64, has_runtime: bool, body: impl Fn(&mut Program)) -> (Function, Argument) {
    let mut function = Function::new(SymbolId::from_u32(0), signature(&[Type::I64], &[]));
    let mut build = Builder::new(&mut function, Position::End(Block::ENTRY), SourceLoc(1));
    let mut program = Program {
        buffer: build.emit(Opcode::Parameter(0), Type::I64, &[]),
        build,
        rng: Rng::with_seed(seed),
        has_runtime,
        has_libatomic: has_runtime,
        bytes: Vec::new(),
        results: Vec::new(),
        unobserved: None,
    };
    body(&mut program);
    program.build.terminate(Opcode::Return, &[], &[]);
    // A buffer ends at the end of a page, so its size gives its alignment.
    (program.bytes).resize(program.bytes.len().next_multiple_of(256), 0);
    let argument = Argument::Buffer(program.bytes);
    (function, argument)
}

impl Program<'_> {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn integer(&mut self) -> Type {
        match self.one_in(4) {
            true => Type::int(self.rng.u32(1..=128)),
            false => Type::int(self.pick(&[1, 8, 8, 16, 16, 32, 32, 64, 64, 128])),
        }
    }

    pub fn float(&mut self) -> Type {
        self.pick(&[Type::F16, Type::BF16, Type::F32, Type::F64])
    }

    pub fn scalar(&mut self) -> Type {
        if self.one_in(3) {
            self.float()
        } else {
            self.integer()
        }
    }

    pub fn lanes(&mut self) -> u32 {
        match self.one_in(12) {
            true => self.rng.u32(1..70),
            false => self.pick(&[1, 2, 2, 3, 4, 4, 5, 8, 8, 16]),
        }
    }

    /// `scalar`, or a vector of it.
    pub fn shaped(&mut self, scalar: Type) -> Type {
        if self.one_in(3) {
            scalar
        } else {
            scalar.vector(self.lanes())
        }
    }

    pub fn any_type(&mut self) -> Type {
        let scalar = self.scalar();
        self.shaped(scalar)
    }

    pub fn lane(&mut self, ty: Type) -> u128 {
        match self.edgy_bits(ty) {
            // Widening a `bf16` is a shift, which leaves a signaling NaN as it is.
            bits if ty.element() == Element::BF16 && ty.format().is_nan(bits) => {
                bits | ty.format().quiet_nan()
            }
            bits => bits,
        }
    }

    /// Bits that are often near an edge: of a range, or between two roundings.
    fn edgy_bits(&mut self, ty: Type) -> u128 {
        let width = ty.lane_bits();
        let [high, low] = [(); 2].map(|()| 1u128 << self.rng.u32(..width));
        let nudge = self.rng.i128(-1..=1) as u128;
        let bits = match self.rng.u32(..7) {
            0 => self.rng.u128(..),
            1 => self.rng.u128(..) & (high - 1),
            2 => self.rng.i128(-9..=9) as u128,
            3 => high.wrapping_add(nudge),
            4 => (high | high >> self.pick(&[8, 11, 24, 53])).wrapping_add(nudge),
            5 => (1u128 << (width - 1)).wrapping_add(nudge),
            _ => high.wrapping_sub(low),
        };
        if !ty.is_float() || self.one_in(4) {
            return bits & ty.lane_mask();
        }
        let format = ty.format();
        let tie = 1.0 + 0.5f64.powi(self.pick(&[8, 11, 24, 60]));
        let size = match self.rng.u32(..5) {
            0 => self.pick(&[0.0, 0.0, 0.5, 1.0, f64::INFINITY, f64::NAN]),
            1 => f64::from(self.rng.u32(..40)) / 4.0,
            2 => tie * 2f64.powi(self.pick(&[-134, -25, -15, 0, 7, 15, 31, 32, 63, 64, 127])),
            _ => self.rng.f64() * 2f64.powi(self.rng.i32(-30..70)),
        };
        let sign = if self.rng.bool() {
            format.sign_bit()
        } else {
            0
        };
        let nudge = if self.rng.bool() { nudge } else { 0 };
        (format.round(size).wrapping_add(nudge) ^ sign) & ty.lane_mask()
    }

    /// A constant, or a load, with the lanes that `lane` gives.
    pub fn input_with(&mut self, ty: Type, mut lane: impl FnMut(&mut Self) -> u128) -> Value {
        let lanes: Vec<u128> = (0..ty.lanes())
            .map(|_| lane(self) & ty.lane_mask())
            .collect();
        match self.rng.u32(..8) {
            0 => self.build.constant(ty, Constant::Splat(lanes[0])),
            1 => self.build.constant(ty, lanes.into_iter().collect()),
            _ => self.loaded(ty, &lanes),
        }
    }

    pub fn loaded(&mut self, ty: Type, lanes: &[u128]) -> Value {
        let (address, access) = self.reserve(ty.bytes());
        let start = self.bytes.len() - ty.bytes() as usize;
        self.bytes[start..].fill(0);
        for bit in 0..ty.bits() {
            let is_set = lanes[(bit / ty.lane_bits()) as usize] >> (bit % ty.lane_bits()) & 1;
            self.bytes[start + bit as usize / 8] |= (is_set as u8) << (bit % 8);
        }
        self.build.load(ty, address, access)
    }

    /// An earlier result if there is one of this type, or else a new input.
    pub fn value(&mut self, ty: Type) -> Value {
        let earlier = self
            .results
            .iter()
            .copied()
            .rfind(|&value| self.build.ty(value) == ty);
        match earlier {
            Some(value) if self.rng.bool() => value,
            _ => self.input_with(ty, |program| program.lane(ty)),
        }
    }

    /// Room in the buffer, filled with noise.
    pub fn reserve_aligned(&mut self, bytes: u32, align_log2: u8) -> (Value, Access) {
        let start = (self.bytes.len() + 1).next_multiple_of(1 << align_log2);
        self.bytes
            .resize_with(start + bytes as usize, || self.rng.u8(..));
        let address = self.build.offset(self.buffer, start as i64);
        (
            address,
            Access {
                align_log2,
                ..Access::default()
            },
        )
    }

    pub fn reserve(&mut self, bytes: u32) -> (Value, Access) {
        let align_log2 = self.pick(&[0, 1, 2, 4, 4, 4]);
        self.reserve_aligned(bytes, align_log2)
    }

    /// Stores `value` where the test will see it.
    pub fn observe(&mut self, value: Value) {
        let (address, access) = self.reserve(self.build.ty(value).bytes());
        self.build.store(address, value, access);
    }

    /// Builds an instruction whose result is observed, and may be used again.
    pub fn emit(&mut self, opcode: impl Into<Opcode>, ty: Type, operands: &[Value]) -> Value {
        let value = self.build.emit_flagged(opcode, ty, operands, Flags::NONE);
        match &mut self.unobserved {
            // A value with one use may be folded into its user.
            Some(_) if self.rng.bool() => {}
            Some(late) if self.rng.bool() => late.push(value),
            _ => self.observe(value),
        }
        self.results.push(value);
        value
    }
}

/// Whether a library computes on this type without rounding twice.
pub fn is_library_type(ty: Type) -> bool {
    matches!(ty.element(), Element::F32 | Element::F64)
}
