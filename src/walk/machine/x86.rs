//! `llvm.x86.*` on integers and memory. Most work within each 128 bits of a register.

use dialects::{Factors, IntCondition, Op, Signedness, Type};
use lowering::ir::{Access, Opcode, Ordering, Scope, Value};
use smallvec::smallvec;

use super::{Call, Leaves, doubled, is_machine_integer};

/// An intrinsic's name without its extension and its width, as `pmadd.wd`.
pub fn stem(name: &str) -> &str {
    let is_extension = |first: &str| {
        ["sse", "ssse", "avx", "bmi", "fma"]
            .iter()
            .any(|start| first.starts_with(start))
    };
    let name = name
        .split_once('.')
        .filter(|(first, _)| is_extension(first))
        .map_or(name, |(_, rest)| rest);
    let widths = [".32", ".64", ".128", ".256", ".512"];
    widths
        .iter()
        .find_map(|width| name.strip_suffix(width))
        .unwrap_or(name)
}

impl Call<'_, '_> {
    pub(super) fn x86_integers(&mut self, name: &str) -> Option<Value> {
        use Signedness::{Signed, Unsigned};
        let ty = self.ty;
        match name {
            "pavg.b" | "pavg.w" => self.halve(Op::Add, 1, Unsigned),
            "pmulh.w" => self
                .integers()
                .map(|[a, b]| self.binary(Op::SMulHigh, a, b)),
            "pmulhu.w" => self
                .integers()
                .map(|[a, b]| self.binary(Op::UMulHigh, a, b)),
            "pmul.hr.sw" => {
                let factors: [Value; 2] = self.integers().filter(|_| ty.lane_bits() == 16)?;
                let product = self.emit(Op::MulWide(Signed), doubled(ty), &factors);
                let rounded = self.binary_int(Op::Add, product, 1 << 14);
                let high = self.binary_int(Op::LShr, rounded, 15);
                Some(self.narrow(high))
            }
            "pmadd.wd" => {
                let words = self.as_lanes_of(32)?;
                let ([a, b], zero) = (self.cast_operands(words)?, self.int(words, 0));
                Some(self.emit(Op::Dot(Factors::SignedHalves), words, &[zero, a, b]))
            }
            "vpdpbusd" => self.dot(Op::Dot, Factors::MixedBytes),
            "vpdpwssd" => self.dot(Op::Dot, Factors::SignedHalves),
            "pmadd.ub.sw" => self.multiply_byte_pairs(),
            "psad.bw" => self.sum_distances(),
            "packsswb" | "packssdw" => self.pack(Signed),
            "packuswb" | "packusdw" => self.pack(Unsigned),
            "phadd.w" | "phadd.d" => self.pairwise(Op::Add, self.integers()?),
            "phsub.w" | "phsub.d" => self.pairwise(Op::Sub, self.integers()?),
            "phadd.sw" => self.pairwise(Op::SAddSat, self.integers()?),
            "phsub.sw" => self.pairwise(Op::SSubSat, self.integers()?),
            "psign.b" | "psign.w" | "psign.d" => {
                let ([a, b], zero) = (self.integers()?, self.int(ty, 0));
                let negated = self.binary(Op::Sub, zero, a);
                let [below, above] = [IntCondition::Slt, IntCondition::Sgt]
                    .map(|condition| self.compare(condition, b, zero));
                let kept = self.select(above, a, zero);
                Some(self.select(below, negated, kept))
            }
            "pshuf.b" => self.shuffle_bytes(),
            "permd" | "permps" => self.permute(0, ty.lanes()),
            "vpermilvar.ps" => self.permute(0, 4),
            "vpermilvar.pd" => self.permute(1, 2),
            "pblendvb" | "blendvps" | "blendvpd" | "blendv.ps" | "blendv.pd" => {
                let [clear, set, mask] = self.all(ty)?;
                let is_set = self.sign_bits(mask)?;
                Some(self.select(is_set, set, clear))
            }
            "pmovmskb" | "movmsk.ps" | "movmsk.pd" => {
                let [vector] = self.operands().filter(|_| ty == Type::I32)?;
                let lanes = Some(self.type_of(vector).lanes()).filter(|&lanes| lanes <= 32)?;
                let signs = self.sign_bits(vector)?;
                let bits = self.cast(signs, Type::int(lanes));
                Some(self.resize(bits, ty, Op::ZExt))
            }
            "ptestz" => self.test_bits(0),
            "ptestc" => self.test_bits(-1),
            "ptestnzc" => {
                let [z, c] = [self.test_bits(0)?, self.test_bits(-1)?];
                let either = self.binary(Op::Or, z, c);
                Some(self.binary_int(Op::Xor, either, 1))
            }
            "ldu.dq" => self
                .all(Type::I64)
                .map(|[address]| self.load(ty, address, Access::default())),
            _ if name.starts_with("gather.") => self.gather(),
            "bextr" => {
                let [a, control] = self.integers()?;
                let start = self.binary_int(Op::And, control, 0xff);
                let (lowered, count) = (
                    self.shift(Op::LShr, a, start),
                    self.binary_int(Op::LShr, control, 8),
                );
                Some(self.low_bits(lowered, count))
            }
            "bzhi" => self.integers().map(|[a, count]| self.low_bits(a, count)),
            _ => self.x86_shift(name),
        }
    }

    /// As many of the low bits of `a` as the low byte of `count` says.
    fn low_bits(&mut self, a: Value, count: Value) -> Value {
        let ty = self.ty;
        let (count, ones) = (self.binary_int(Op::And, count, 0xff), self.int(ty, -1));
        let high = self.shift(Op::Shl, ones, count);
        let low = self.binary(Op::Xor, high, ones);
        self.binary(Op::And, a, low)
    }

    /// It loads as many lanes as both the indices and the result have, and clears the others.
    fn gather(&mut self) -> Option<Value> {
        let ([others, base, indices, mask, scale], ty) = (self.operands()?, self.ty);
        let (listed, scale) = (self.type_of(indices), self.as_signed(scale)?);
        let fits = [others, mask, base].map(|value| self.type_of(value)) == [ty, ty, Type::I64];
        if !fits || !ty.is_vector() || !listed.is_vector() || !is_machine_integer(listed) {
            return None;
        }
        let lanes = ty.lanes().min(listed.lanes());
        let [others, indices, mask] =
            [others, indices, mask].map(|all| self.shuffle([all; 2], 0..lanes));
        let (pointers, is_on) = (Type::I64.vector(lanes), self.sign_bits(mask)?);
        let indices = self.resize(indices, pointers, Op::SExt);
        let offsets = self.binary_int(Op::Mul, indices, scale);
        let bases = self.emit(Op::Splat, pointers, &[base]);
        let operands = [self.binary(Op::PtrAdd, bases, offsets), is_on, others];
        let loaded = self.emit(
            Opcode::Gather(Access::default()),
            ty.vector(lanes),
            &operands,
        );
        let zeros = self.int(ty.vector(lanes), 0);
        Some(self.shuffle([loaded, zeros], (0..ty.lanes()).map(|lane| lane.min(lanes))))
    }

    /// Whether each lane of a vector has its top bit set.
    fn sign_bits(&mut self, vector: Value) -> Option<Value> {
        let ty = Some(self.type_of(vector)).filter(|ty| ty.is_vector())?;
        let bits = self.cast(vector, ty.as_int());
        Some(self.compare_int(IntCondition::Slt, bits, 0))
    }

    fn multiply_byte_pairs(&mut self) -> Option<Value> {
        let [a, b] = self.cast_operands(self.as_lanes_of(16)?)?;
        let raised = self.binary_int(Op::Shl, b, 8);
        let [even, odd] =
            [(Op::And, 0xff, raised), (Op::LShr, 8, b)].map(|(op, number, signed)| {
                let (x, y) = (
                    self.binary_int(op, a, number),
                    self.binary_int(Op::AShr, signed, 8),
                );
                self.binary(Op::Mul, x, y)
            });
        Some(self.binary(Op::SAddSat, even, odd))
    }

    fn sum_distances(&mut self) -> Option<Value> {
        let (words, sums) = (self.as_lanes_of(32)?, self.as_lanes_of(64)?);
        let [a, b] = self.cast_operands(self.as_lanes_of(8)?)?;
        let [high, low] = [Op::UMax, Op::UMin].map(|op| self.binary(op, a, b));
        let distances = self.binary(Op::Sub, high, low);
        let operands = [
            self.int(words, 0),
            self.cast(distances, words),
            self.int(words, 0x0101_0101),
        ];
        let fours = self.emit(Op::Dot(Factors::UnsignedBytes), words, &operands);
        let fours = self.cast(fours, sums);
        let (low, high) = (
            self.binary_int(Op::And, fours, 0xffff),
            self.binary_int(Op::LShr, fours, 32),
        );
        Some(self.binary(Op::Add, low, high))
    }

    fn pack(&mut self, to: Signedness) -> Option<Value> {
        let (bits, count) = (self.ty.lane_bits(), self.ty.lanes());
        let is_usual = matches!(bits, 8 | 16) && self.ty.bits() >= 128;
        let sources = self.all(is_usual.then(|| self.as_lanes_of(2 * bits))??)?;
        let halves = sources.map(|wide| self.saturate(wide, Signedness::Signed, to));
        let run = 64 / bits;
        let source = |lane: u32| lane / (2 * run) * run + lane % run + lane / run % 2 * count / 2;
        Some(self.shuffle(halves, (0..count).map(source)))
    }

    fn shuffle_bytes(&mut self) -> Option<Value> {
        let is_usual = self.ty.lane_bits() == 8 && matches!(self.ty.lanes(), 16 | 32);
        let [table, indices] = self.integers().filter(|_| is_usual)?;
        let indices = self.binary_int(Op::And, indices, 0x8f);
        let count = self.ty.lanes();
        let halves = [0, count - 16].map(|start| {
            let [table, indices] =
                [table, indices].map(|all| self.shuffle([all; 2], start..start + 16));
            self.binary(Op::Lookup, table, indices)
        });
        Some(self.shuffle(halves, 0..count))
    }

    /// Each lane takes one of its `group`, by the bits of its index from `first_bit` on.
    fn permute(&mut self, first_bit: i64, group: u32) -> Option<Value> {
        let ([source, indices], ty) = (self.operands()?, self.ty);
        let fits = self.type_of(source) == ty && self.type_of(indices) == ty.as_int();
        if !fits || !matches!(ty.lanes(), 2 | 4 | 8 | 16) || ty.lanes() < group {
            return None;
        }
        // Each bit of the index halves the choices.
        let mut choices: Vec<Value> = (0..group)
            .map(|pick| self.shuffle([source; 2], (0..ty.lanes()).map(|i| i - i % group + pick)))
            .collect();
        for bit in first_bit..first_bit + i64::from(group.ilog2()) {
            let masked = self.binary_int(Op::And, indices, 1 << bit);
            let is_clear = self.compare_int(IntCondition::Eq, masked, 0);
            choices = choices
                .chunks(2)
                .map(|pair| self.select(is_clear, pair[0], pair[1]))
                .collect();
        }
        choices.pop()
    }

    /// Whether `(a ^ flips) & b` is zero.
    fn test_bits(&mut self, flips: i64) -> Option<Value> {
        let (source, ty) = (self.type_of(*self.operands.first()?), Type::I32);
        let [a, b] = self
            .all(source)
            .filter(|_| source.is_vector() && is_machine_integer(source))?;
        let a = self.binary_int(Op::Xor, a, flips);
        let both = self.binary(Op::And, a, b);
        let any = self.emit(Op::ReduceOr, source.scalar(), &[both]);
        let is_zero = self.compare_int(IntCondition::Eq, any, 0);
        Some(self.resize(is_zero, ty, Op::ZExt))
    }

    /// By an amount for each lane, by a scalar, or by the low 64 bits of a vector.
    fn x86_shift(&mut self, name: &str) -> Option<Value> {
        let (start, form) = name.split_once('.')?.0.split_at_checked(4)?;
        let op = match start {
            "psll" => Op::Shl,
            "psrl" => Op::LShr,
            "psra" => Op::AShr,
            _ => return None,
        };
        let ([a, amount], ty) = (self.operands()?, self.ty);
        if self.type_of(a) != ty || !ty.is_vector() || !is_machine_integer(ty) {
            return None;
        }
        let scalar = match (form, self.type_of(amount)) {
            ("v", amounts) if amounts == ty => return Some(self.shift(op, a, amount)),
            ("i", Type::I32) => amount,
            ("", amounts) if amounts.bits() == 128 => {
                let halves = self.cast(amount, Type::I64.vector(2));
                self.extract_lane(halves, 0)
            }
            _ => return None,
        };
        let limited = self.binary_int(Op::UMin, scalar, 64);
        let lane = self.resize(limited, ty.scalar(), Op::ZExt);
        let amounts = self.emit(Op::Splat, ty, &[lane]);
        Some(self.shift(op, a, amounts))
    }

    /// Those that touch memory, or do not give one value.
    pub(super) fn x86_effect(&mut self, name: &str) -> Option<Leaves> {
        let (access, ty) = (Access::default(), self.ty);
        match name.split('.').next()? {
            "pause" | "vzeroupper" => {}
            "mfence" | "sfence" => {
                self.emit(
                    Opcode::Fence(Ordering::Sequential, Scope::System),
                    Type::VOID,
                    &[],
                );
            }
            "maskload" => {
                let [address, mask] = self.operands()?;
                let is_on = self.access_mask(address, mask, ty)?;
                let operands = [address, is_on, self.int(ty, 0)];
                return Some(smallvec![self.emit(
                    Opcode::MaskedLoad(access),
                    ty,
                    &operands
                )]);
            }
            "maskstore" => {
                let [address, mask, value] = self.operands()?;
                let is_on = self.access_mask(address, mask, self.type_of(value))?;
                self.emit(
                    Opcode::MaskedStore(access),
                    Type::VOID,
                    &[address, value, is_on],
                );
            }
            "addcarry" => return self.carry(Op::Add),
            "subborrow" => return self.carry(Op::Sub),
            _ => return None,
        }
        Some(Leaves::new())
    }

    fn access_mask(&mut self, address: Value, mask: Value, ty: Type) -> Option<Value> {
        let fits = self.type_of(address) == Type::I64 && self.type_of(mask) == ty.as_int();
        fits.then(|| self.sign_bits(mask))?
    }

    /// The carry out, and `a op b op carry`.
    fn carry(&mut self, op: Op) -> Option<Leaves> {
        let [carry, a, b] = self.operands()?;
        let types @ [_, ty, _] = [carry, a, b].map(|value| self.type_of(value));
        if types != [Type::I8, ty, ty] || !matches!(ty, Type::I32 | Type::I64) {
            return None;
        }
        let carry = self.compare_int(IntCondition::Ne, carry, 0);
        let [a, b, carry] = [a, b, carry].map(|value| self.resize(value, doubled(ty), Op::ZExt));
        let partial = self.binary(op, a, b);
        let total = self.binary(op, partial, carry);
        let high = self.binary_int(Op::LShr, total, ty.bits().into());
        let high = self.resize(high, Type::I8, Op::ZExt);
        Some(smallvec![
            self.binary_int(Op::And, high, 1),
            self.narrow(total)
        ])
    }
}
