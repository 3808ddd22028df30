//! The random steps that test programs are made of.

use dialects::{
    Constant, Flags, FloatClasses, FloatCondition, IntCondition, Op, Signedness, Type, semantics,
};

use super::program::{Program, is_library_type};
use crate::ir::{AtomicOp, Opcode, Ordering, Position, SwitchTable, Value};

impl Program<'_> {
    /// Applies an operation whose operands all have type `ty`.
    fn apply(&mut self, op: Op, result: Type, ty: Type) -> Value {
        let operands: Vec<Value> = (0..op.info().arity).map(|_| self.value(ty)).collect();
        self.emit(op, result, &operands)
    }

    pub fn integer_step(&mut self, ty: Type) {
        use Op::*;
        let bits = ty.lane_bits();
        let condition = self.pick(&IntCondition::ALL);
        let signedness = self.pick(&[Signedness::Signed, Signedness::Unsigned]);
        if bits == 32 && self.rng.u32(..4) == 0 {
            return self.dot_step(ty);
        }
        if ty == Type::I8.vector(16) && self.rng.bool() {
            let indices = self.input_with(ty, |program| program.rng.u128(..20));
            let table = self.value(ty);
            self.emit(Lookup, ty, &[table, indices]);
        }
        let op = self.pick(&[
            Add,
            Sub,
            Mul,
            SMulHigh,
            UMulHigh,
            And,
            Or,
            Xor,
            Shl,
            LShr,
            AShr,
            FunnelShl,
            FunnelShr,
            SMin,
            SMax,
            UMin,
            UMax,
            SAddSat,
            UAddSat,
            SSubSat,
            USubSat,
            Abs,
            Ctlz,
            Cttz,
            Ctpop,
            ByteSwap,
            BitReverse,
            Freeze,
            ICmp(condition),
            ICmp(condition),
            MulWide(signedness),
        ]);
        match op {
            Shl | LShr | AShr => {
                let amount = self.input_with(ty, |program| program.rng.u32(..bits).into());
                let value = self.value(ty);
                self.emit(op, ty, &[value, amount])
            }
            ICmp(_) => self.apply(op, ty.with_int_lanes(1), ty),
            MulWide(_) if bits <= 64 => self.apply(op, ty.with_int_lanes(2 * bits), ty),
            MulWide(_) | ByteSwap if !bits.is_multiple_of(16) || op != ByteSwap => return,
            _ => self.apply(op, ty, ty),
        };
    }

    fn dot_step(&mut self, ty: Type) {
        use dialects::Factors::*;
        let factors = self.pick(&[
            SignedBytes,
            UnsignedBytes,
            MixedBytes,
            SignedHalves,
            BFloats,
        ]);
        let is_matrix = ty.lanes() == 4 && self.rng.bool();
        let op = if is_matrix {
            Op::MatrixDot(factors)
        } else {
            Op::Dot(factors)
        };
        self.apply(op, ty, ty);
    }

    pub fn division_step(&mut self, ty: Type) {
        let op = self.pick(&[Op::SDiv, Op::UDiv, Op::SRem, Op::URem]);
        let lanes: Vec<u128> = (0..ty.lanes()).map(|_| self.lane(ty).max(1)).collect();
        let divisor = match self.rng.u32(..3) {
            0 => self.build.bits(ty, lanes[0]),
            1 => self.build.constant(ty, lanes.into_iter().collect()),
            _ => self.loaded(ty, &lanes),
        };
        let dividend = self.input_with(ty, |program| program.lane(ty));
        let result = self.emit(op, ty, &[dividend, divisor]);
        if matches!(op, Op::SDiv | Op::UDiv) {
            let multiple = self.build.binary(Op::Mul, result, divisor);
            let exact = self.emit(op, ty, &[multiple, divisor]);
            self.build.set_flags(exact, Flags::EXACT);
        }
    }

    pub fn float_step(&mut self, ty: Type) {
        use Op::*;
        let condition = self.pick(&FloatCondition::ALL);
        let classes = FloatClasses::from_bits_truncate(self.rng.u16(..));
        let op = self.pick(&[
            FAdd,
            FSub,
            FMul,
            FDiv,
            FNeg,
            FAbs,
            Fma,
            Fma,
            FMulAdd,
            Fmad,
            FMulLegacy,
            FmaLegacy,
            Rcp,
            Fract,
            FMed3,
            Ldexp,
            Sqrt,
            CopySign,
            MinNum,
            MaxNum,
            Minimum,
            Maximum,
            Floor,
            Ceil,
            RoundToZero,
            RoundAway,
            RoundEven,
            FRem,
            Exp,
            Pow,
            Freeze,
            FCmp(condition),
            FCmp(condition),
            FCmp(condition),
            IsClass(classes),
        ]);
        match op {
            Exp | Pow if !self.has_runtime || !is_library_type(ty) => return,
            FCmp(_) | IsClass(_) => self.apply(op, ty.with_int_lanes(1), ty),
            Ldexp => {
                let exponents = ty.with_int_lanes(self.pick(&[8, 32, 32, 64]));
                let operands = [self.value(ty), self.value(exponents)];
                self.emit(op, ty, &operands)
            }
            _ => self.apply(op, ty, ty),
        };
    }

    pub fn conversion_step(&mut self, from: Type) {
        use Op::*;
        let to = from.with_element(self.scalar().element());
        let to = if self.one_in(3) {
            from.with_element(self.float().element())
        } else {
            to
        };
        let (is_wider, is_narrower) = (to.bits() > from.bits(), to.bits() < from.bits());
        let op = match (from.is_float(), to.is_float()) {
            (false, false) if is_wider => self.pick(&[SExt, ZExt]),
            (false, false) if is_narrower => return self.narrow(from, to),
            (true, true) if is_wider => FExt,
            (true, true) if is_narrower => FTrunc,
            (false, true) => self.pick(&[SIToFP, UIToFP]),
            (true, false) => self.pick(&[FPToSI, FPToUI, FPToSISat, FPToUISat]),
            _ => Bitcast,
        };
        if !matches!(op, FPToSI | FPToUI) {
            self.apply(op, to, from);
            return;
        }
        let fits = |&lane: &u128| semantics::evaluate_lane(op, to, &[(from, lane)]).is_some();
        let in_range =
            |program: &mut Self| std::iter::repeat_with(|| program.lane(from)).find(fits);
        let input = self.input_with(from, |program| in_range(program).expect("zero fits"));
        self.emit(op, to, &[input]);
    }

    /// A truncation, often of a value that was clamped to the narrow range.
    fn narrow(&mut self, from: Type, to: Type) {
        let all = to.lane_mask();
        let clamps: &[(Op, u128)] = match self.rng.u32(..5) {
            0 => &[(Op::SMax, !(all >> 1)), (Op::SMin, all >> 1)],
            1 => &[(Op::SMin, all), (Op::SMax, 0)],
            2 => &[(Op::UMin, all)],
            _ => &[],
        };
        let mut value = self.value(from);
        for &(op, bound) in clamps {
            let bound = self.build.bits(from, bound);
            value = self.build.binary(op, value, bound);
        }
        self.emit(Op::Trunc, to, &[value]);
    }

    pub fn bitcast_step(&mut self, from: Type) {
        let scalar = self.scalar();
        if from.bits().is_multiple_of(scalar.bits()) && from.bits() / scalar.bits() <= 256 {
            self.apply(
                Op::Bitcast,
                scalar.vector(from.bits() / scalar.bits()),
                from,
            );
        } else if from.bits() <= 128 {
            self.apply(Op::Bitcast, Type::int(from.bits()), from);
        }
    }

    /// Truth values in the shape of `ty`, from one of the places that masks come from.
    fn mask(&mut self, ty: Type) -> Value {
        let condition = self.pick(&IntCondition::ALL);
        let compared = ty.with_int_lanes(self.pick(&[8, 16, 32, 64]));
        match self.rng.u32(..6) {
            0 => self.value(ty.with_int_lanes(1)),
            1 if ty.is_vector() && self.rng.bool() => {
                let operands = [self.value(Type::I32), self.value(Type::I32)];
                let holds = self.build.compare(condition, operands[0], operands[1]);
                self.build.emit(Op::Splat, ty.with_int_lanes(1), &[holds])
            }
            1 => self.input_with(ty.with_int_lanes(1), |_| 1),
            2 => {
                let masks = [self.mask(ty), self.mask(ty)];
                let op = self.pick(&[Op::And, Op::And, Op::Or, Op::Xor]);
                self.build.binary(op, masks[0], masks[1])
            }
            3 | 4 if ty.is_vector() => {
                let count = i128::from(ty.lanes());
                let bound = self.rng.i128(-1..count + 3) as u128 & compared.lane_mask();
                let bound = self.loaded(compared.scalar(), &[bound]);
                let bound = self.build.emit(Op::Splat, compared, &[bound]);
                let numbers = (0..count as u128).map(|lane| lane & compared.lane_mask());
                let numbers = self.build.constant(compared, numbers.collect());
                match self.rng.bool() {
                    true => self.build.compare(condition, numbers, bound),
                    false => self.build.compare(condition, bound, numbers),
                }
            }
            _ => self.apply(Op::ICmp(condition), ty.with_int_lanes(1), compared),
        }
    }

    pub fn select_step(&mut self, ty: Type) {
        let shape = if self.one_in(4) { Type::I1 } else { ty };
        let operands = [self.mask(shape), self.value(ty), self.value(ty)];
        self.emit(Op::Select, ty, &operands);
    }

    fn index(&mut self, lanes: u32) -> Value {
        let index = self.rng.u32(..lanes).into();
        match self.one_in(4) {
            true => self.loaded(Type::I32, &[index]),
            false => self.build.bits(Type::I64, index),
        }
    }

    pub fn lane_step(&mut self, ty: Type) {
        let count = ty.lanes();
        let (a, b) = (self.value(ty), self.value(ty));
        match self.rng.u32(..8) {
            0 => {
                self.apply(Op::Splat, ty, ty.scalar());
            }
            1 if count < 64 => {
                self.emit(Op::Concat, ty.vector(2 * count), &[a, b]);
            }
            2 => {
                let lanes = self.rng.u32(1..=count);
                let start = self
                    .build
                    .int(Type::I64, self.rng.u32(..=count - lanes).into());
                self.emit(Op::Slice, ty.vector(lanes), &[a, start]);
            }
            3 | 4 => {
                let mut vector = a;
                for _ in 0..self.rng.u32(1..8) {
                    let scalar = match self.index(count) {
                        _ if self.one_in(3) => self.value(ty.scalar()),
                        index => self.emit(Op::ExtractLane, ty.scalar(), &[b, index]),
                    };
                    let operands = [vector, scalar, self.index(count)];
                    vector = self.build.emit(Op::InsertLane, ty, &operands);
                }
                self.emit(Op::Freeze, ty, &[vector]);
            }
            _ => self.shuffle(a, b),
        }
    }

    fn shuffle(&mut self, a: Value, b: Value) {
        let ty = self.build.ty(a);
        let count = ty.lanes();
        let lanes = if self.rng.bool() { count } else { self.lanes() };
        let (start, stride, kind) = (self.rng.u32(..count), self.rng.u32(..5), self.rng.u32(..4));
        let listed = |lane: u32| match kind {
            0 => (start + lane * stride) % (2 * count),
            1 => lane / 2 % count + lane % 2 * count,
            2 if ty.lane_bits().is_multiple_of(8) && self.one_in(3) => u32::MAX,
            _ => self.rng.u32(..2 * count),
        };
        let list: Constant = (0..lanes).map(listed).map(u128::from).collect();
        let list = self.build.constant(Type::I32.vector(lanes), list);
        self.emit(Op::Shuffle, ty.vector(lanes), &[a, b, list]);
        if kind == 2 {
            self.results.pop();
        }
    }

    pub fn reduction_step(&mut self, ty: Type) {
        use Op::*;
        let op = self.pick(match ty.is_float() {
            true => &[
                ReduceMinNum,
                ReduceMaxNum,
                ReduceMinimum,
                ReduceMaximum,
                ReduceFAdd,
                ReduceFMul,
            ],
            false => &[
                ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceSMin, ReduceSMax,
                ReduceUMin, ReduceUMax,
            ],
        });
        // Numbers whose order does not matter.
        let numbers: &[f64] = match op {
            ReduceFAdd if self.one_in(4) => &[-0.0],
            ReduceFAdd => &[-1.0, 0.0, 1.0, 2.0],
            ReduceFMul => &[-1.0, 1.0],
            _ => {
                self.apply(op, ty.scalar(), ty);
                return;
            }
        };
        let vector = self.input_with(ty, |program| ty.format().round(program.pick(numbers)));
        self.emit(op, ty.scalar(), &[vector]);
    }

    pub fn masked_step(&mut self, ty: Type) {
        let (mask, data) = (self.mask(ty), self.value(ty));
        self.results.push(mask);
        if ty.lane_bits().is_multiple_of(8) && self.rng.bool() {
            let (address, access) = self.reserve(ty.bytes());
            self.emit(Opcode::MaskedLoad(access), ty, &[address, mask, data]);
            self.select_step(ty);
            let data = self.value(ty);
            self.build.emit(
                Opcode::MaskedStore(access),
                Type::VOID,
                &[address, data, mask],
            );
            return;
        }
        let (base, access) = self.reserve(8 * 16);
        let pointers = ty.with_int_lanes(64);
        let indices = self.input_with(ty.with_int_lanes(32), |program| program.rng.u128(..8));
        let indices = self.build.resize(indices, pointers, Op::SExt);
        let offsets = self.build.binary_int(Op::Mul, indices, 16);
        let bases = self.build.emit(Op::Splat, pointers, &[base]);
        let addresses = self.build.binary(Op::PtrAdd, bases, offsets);
        self.emit(Opcode::Gather(access), ty, &[addresses, mask, data]);
        self.build.emit(
            Opcode::Scatter(access),
            Type::VOID,
            &[addresses, data, mask],
        );
    }

    pub fn bulk_step(&mut self) {
        let bytes = self.pick(&[0, 1, 3, 7, 8, 15, 16, 23, 48, 64, 100, 200, 256]);
        let length = self.input_with(Type::I64, |_| bytes.into());
        let (first, access) = self.reserve(2 * bytes + 32);
        let near = self.build.offset(first, 16);
        let far = self.build.offset(first, bytes.next_multiple_of(16).into());
        let (opcode, to, from) = match self.rng.u32(..4) {
            0 => (Opcode::MemoryCopy(access), far, first),
            1 => (Opcode::MemoryMove(access), near, first),
            2 => (Opcode::MemoryMove(access), first, near),
            _ => (Opcode::MemorySet(access), first, self.value(Type::I8)),
        };
        self.build.emit(opcode, Type::VOID, &[to, from, length]);
    }

    pub fn atomic_step(&mut self) {
        use AtomicOp::*;
        let (ty, op) = match self.one_in(3) {
            true => (
                self.float(),
                self.pick(&[Exchange, FAdd, FSub, MinNum, MaxNum, Minimum, Maximum]),
            ),
            false => (
                Type::int(self.pick(&[8, 16, 32, 64])),
                self.pick(&[
                    Exchange,
                    Add,
                    Sub,
                    And,
                    Nand,
                    Or,
                    Xor,
                    SMin,
                    SMax,
                    UMin,
                    UMax,
                    IncrementWrapping,
                    DecrementWrapping,
                    SubIfFits,
                    USubSat,
                ]),
            ),
        };
        let (line, mut access) = self.reserve_aligned(32, 4);
        // Some processors fault only when a misaligned access crosses a multiple of 16 bytes.
        let (offset, alignment) = match self.has_libatomic && self.one_in(3) {
            true => (16 - self.rng.u32(1..=ty.bytes()), 1),
            false => (ty.bytes() * self.rng.u32(..2), ty.bytes()),
        };
        let address = self.build.offset(line, offset.into());
        access.align_log2 = alignment.ilog2() as u8;
        let operand = self.value(ty);
        let old = self.build.load(ty, address, access);
        access.ordering = Ordering::Sequential;
        if ty.is_float() || self.rng.bool() {
            self.emit(Opcode::Atomic(op, access), ty, &[address, operand]);
        } else {
            let expected = self.pick(&[old, operand]);
            self.emit(
                Opcode::CompareExchange(access),
                ty,
                &[address, expected, operand],
            );
        }
    }

    /// A loop that carries a value and a mask, and in it a switch on any integer.
    pub fn control_step(&mut self, ty: Type) {
        let starts = [self.value(ty), self.mask(ty), self.build.int(Type::I32, 3)];
        let key_type = self.integer();
        let (key, case) = (self.lane(key_type), self.lane(key_type));
        let key = self.loaded(key_type, &[key]);
        let case = if self.rng.bool() { case } else { 1 };
        let [header, taken, latch, exit] = [(); 4].map(|()| self.build.add_block());
        self.build.jump(header);
        self.build.position = Position::End(header);
        let phis = starts.map(|start| self.build.emit(Opcode::Phi, self.build.ty(start), &[start]));
        let (other, flips) = (self.value(ty), self.mask(ty));
        let chosen = self.emit(Op::Select, ty, &[phis[1], other, phis[0]]);
        let table = self.build.switches.push(SwitchTable {
            cases: vec![(case, 1)],
        });
        self.build
            .terminate(Opcode::Switch(table), &[key], &[latch, taken]);
        self.build.position = Position::End(taken);
        self.build.jump(latch);
        self.build.position = Position::End(latch);
        let value = self.build.emit(Opcode::Phi, ty, &[chosen, phis[0]]);
        let mask = self.build.binary(Op::Xor, phis[1], flips);
        let left = self.build.binary_int(Op::Sub, phis[2], 1);
        let zero = self.build.int(Type::I32, 0);
        let goes_on = self.build.compare(IntCondition::Ne, left, zero);
        self.build.branch(goes_on, header, exit);
        for (phi, next) in phis.into_iter().zip([value, mask, left]) {
            self.build.push_operand(phi, next);
        }
        self.build.position = Position::End(exit);
        self.observe(value);
    }
}
