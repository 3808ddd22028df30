//! Values that move between the lanes of a wave, 32 bits at a time.

use dialects::{IntCondition, Op, Type};
use lowering::ir::{GpuOp, Opcode, Value};
use melior::ir::operation::OperationLike;

use crate::{
    failure::Reading,
    lower::function::Lowerer,
    ops::properties::{Operation, Properties},
};

type OnWord<'f, 'a, 'c> = &'f dyn Fn(&mut Lowerer<'a, 'c>, Value) -> Value;

impl<'a, 'c> Lowerer<'a, 'c> {
    /// Past the first `width` lanes, whose results are all that `gpu` defines, each further group
    /// of as many shuffles among itself. So a shuffle of 32 lanes means the same in a wave of 64.
    pub(super) fn shuffle_in_wave(&mut self, operation: Operation<'c>) -> Reading<()> {
        let ([offset, width], lane) = (
            [1, 2].map(|index| self.input(operation, index)),
            self.lane_id(),
        );
        let last = self.binary_int(Op::Sub, width, 1);
        let in_group = self.ones_to_cover(last);
        let own_place = self.and(lane, in_group);
        let step = match &*self.keyword_of(operation, "mode") {
            "xor" => Some(Op::Xor),
            "down" => Some(Op::Add),
            "up" => Some(Op::Sub),
            _ => None,
        };
        let [source, place] = match step {
            Some(step) => [lane, own_place].map(|from| self.binary(step, from, offset)),
            None => {
                let group = self.binary(Op::Xor, lane, own_place);
                [self.add(group, offset), offset]
            }
        };
        let is_valid = self.compare(IntCondition::Ult, place, width);
        let source = self.select(is_valid, source, lane);
        self.lanewise(operation, &|l, x, _| l.permute(x[0], source))?;
        self.lanewise_result(operation, 1, &|_, _, _| is_valid)
    }

    pub(super) fn rotate_in_wave(&mut self, operation: Operation<'c>) -> Reading<()> {
        let [offset, width] =
            ["offset", "width"].map(|name| operation.number(name).expect("it has both"));
        let lane = self.lane_id();
        let further = self.binary_int(Op::Add, lane, offset);
        let (place, group) = (
            self.binary_int(Op::And, further, width - 1),
            self.binary_int(Op::And, lane, -width),
        );
        let source = self.or(group, place);
        self.lanewise(operation, &|l, x, _| l.permute(x[0], source))?;
        self.lanewise_result(operation, 1, &|l, _, _| {
            l.compare_int(IntCondition::Ult, lane, width)
        })
    }

    pub(super) fn broadcast_in_wave(&mut self, operation: Operation<'c>) -> Reading<()> {
        self.lanewise(operation, &|l, x, _| match operation.operand_count() {
            1 => l.each_word(x[0], &|l, word| l.on_wave(GpuOp::ReadFirstLane, &[word])),
            _ => l.read_lane(x[0], x[1]),
        })
    }

    fn on_wave(&mut self, op: GpuOp, operands: &[Value]) -> Value {
        self.effect(Opcode::Gpu(op), Type::I32, operands)
    }

    /// Each lane gets the value in the lane that it names.
    pub(super) fn permute(&mut self, value: Value, lane: Value) -> Value {
        let address = self.binary_int(Op::Shl, lane, 2);
        self.each_word(value, &|l, word| {
            l.on_wave(GpuOp::Permute, &[address, word])
        })
    }

    /// All lanes name the same one.
    pub(super) fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        self.each_word(value, &|l, word| l.on_wave(GpuOp::ReadLane, &[word, lane]))
    }

    /// The least run of low ones that is not below `number`.
    fn ones_to_cover(&mut self, number: Value) -> Value {
        let (zeros, most) = (self.unary(Op::Ctlz, number), self.word(i32::MAX.into()));
        let shift = self.binary_int(Op::Sub, zeros, 1);
        self.binary(Op::LShr, most, shift)
    }

    pub(super) fn each_word(&mut self, value: Value, apply: OnWord<'_, 'a, 'c>) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() && (ty.bits() > 128 || ty.lane_bits() > 32) {
            let scalars = self.scalars_of(&[value]).into_iter();
            let moved: Vec<_> = scalars
                .map(|scalar| self.each_word(scalar, apply))
                .collect();
            return self.row_of(&moved);
        }
        let (exact, padded) = (
            self.bitcast(value, Type::int(ty.bits())),
            ty.bits().next_multiple_of(32),
        );
        let (whole, mut moved) = (
            self.resize(exact, padded, Op::ZExt),
            self.int(Type::int(padded), 0),
        );
        for shift in (0..i64::from(padded)).step_by(32) {
            let word = self.binary_int(Op::LShr, whole, shift);
            let word = self.resize(word, 32, Op::ZExt);
            let word = apply(self, word);
            let word = self.resize(word, padded, Op::ZExt);
            let word = self.binary_int(Op::Shl, word, shift);
            moved = self.or(moved, word);
        }
        let moved = self.resize(moved, ty.bits(), Op::ZExt);
        self.bitcast(moved, ty)
    }
}
