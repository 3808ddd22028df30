//! The operations that only a GPU has.

use dialects::{Op, Type};

use super::{Select, memory::NONE, sources::Source, words};
use crate::{
    Result,
    amdgpu::{
        chip::Quirks,
        expand::TURNS_PER_RADIAN,
        registers::{EXEC, M0, PRIVATE_BASE, SCALAR, SHARED_BASE, VECTOR, class},
        table::op,
    },
    ir::{Axis, GpuOp, Opcode, Value, space},
    mir::{Launch, Opcode as Row, VReg},
    operands,
};

impl Select<'_, '_> {
    pub(super) fn select_wave_op(&mut self, op: GpuOp, value: Value) -> Result<Option<VReg>> {
        let (ty, operands) = (self.function.ty(value), self.function.operands(value));
        let result = match op {
            GpuOp::WorkItemId(axis) => self.work_item_id(axis),
            GpuOp::WorkgroupId(_)
            | GpuOp::DispatchPacket
            | GpuOp::KernelArguments
            | GpuOp::HiddenArguments => Source::scalar(self.scalar_input(op)?),

            GpuOp::TurnsPerRadian => {
                let bytes = TURNS_PER_RADIAN.map(u32::to_le_bytes);
                let table = self.machine.data.constant(bytes.as_flattened());
                Source::scalar(self.build(op::S_ADDRESS, operands![table]))
            }
            GpuOp::Aperture(space) => {
                self.launch().uses_flat_scratch |= space == space::PRIVATE;
                let base = self.build(
                    op::S_MOV_B64,
                    operands![if space == space::LOCAL {
                        SHARED_BASE
                    } else {
                        PRIVATE_BASE
                    }],
                );
                Source::scalar(self.split(base, SCALAR, [1, 1].into_iter())[1])
            }
            GpuOp::CountLowLanes | GpuOp::CountHighLanes => {
                let row = if op == GpuOp::CountLowLanes {
                    op::V_MBCNT_LO_U32_B32
                } else {
                    op::V_MBCNT_HI_U32_B32
                };
                let sources = [operands[0], operands[1]].map(|operand| self.source(operand));
                self.valu(row, sources)
            }
            GpuOp::Barrier => {
                for row in [op::S_BARRIER, op::S_BARRIER_SIGNAL, op::S_BARRIER_WAIT] {
                    if self.state.chip.has(row) && !self.is_one_wave() {
                        self.emit(row, []);
                    }
                }
                return Ok(None);
            }
            GpuOp::Ballot => return Ok(Some(self.select_ballot(operands[0], ty))),
            GpuOp::ReadFirstLane => self.read_first_lane(operands[0]),
            GpuOp::ReadLane => {
                match (self.source(operands[0]), self.read_first_lane(operands[1])) {
                    (word, lane) if word.is_vector() => {
                        let lane = lane
                            .as_constant()
                            .map_or(lane, |lane| Source::constant(lane & 63));
                        Source::scalar(self.build(
                            op::V_READLANE_B32,
                            operands![word.operand(), lane.operand(), 0],
                        ))
                    }
                    (word, _) => word,
                }
            }
            GpuOp::Permute if let Some(distance) = self.exchange_distance(operands[0]) => {
                // Keeps all five bits of a lane's number, and flips one.
                let (data, pattern) = (self.register(operands[1], VECTOR), 0x1f | distance << 10);
                Source::vector(self.build(op::WAVE_DS_SWIZZLE, operands![data, pattern]))
            }
            GpuOp::Permute => {
                let [index, data] =
                    [operands[0], operands[1]].map(|operand| self.register(operand, VECTOR));
                Source::vector(self.build(op::DS_BPERMUTE_B32, operands![data, index, NONE, 0, 0]))
            }
            GpuOp::PerLane => self.source(operands[0]),
            _ => {
                let Some(row) = maths_row(op, self.function.ty(operands[0])) else {
                    return Err(self.error("the hardware lacks this operation for this type"));
                };
                let source = self.float_source(operands[0]);
                self.valu(row, [source])
            }
        };
        Ok(Some(self.place(result, self.bank_of(value), words(ty))))
    }

    /// The `d` of a permutation's address `4 * (lane ^ d)`, if it is a power of two below 32.
    fn exchange_distance(&self, address: Value) -> Option<i64> {
        let function = self.function;
        let is = |value, number| function.as_signed(value) == Some(number);
        let counted_from = |value, count| {
            let counts_all =
                function.opcode(value) == Opcode::Gpu(count) && is(function.operand(value, 0), -1);
            counts_all.then(|| function.operand(value, 1))
        };
        let [other, by] = function.matches(address, Op::Shl)?;
        let [lane, distance] = function.matches(other, Op::Xor)?;
        let lane = (function.matches(lane, Op::And))
            .filter(|&[count, mask]| is(mask, 31) && self.is_narrow_lane_count(count))
            .map_or(lane, |[count, _]| count);
        let low = counted_from(lane, GpuOp::CountHighLanes)
            .or(self.state.chip.by_wave(Some(lane), None))?;
        let is_exchange = is(by, 2) && is(counted_from(low, GpuOp::CountLowLanes)?, 0);
        (function.as_signed(distance))
            .filter(|distance| is_exchange && [1, 2, 4, 8, 16].contains(distance))
    }

    /// Whether `value` counts lanes from zero in a wave of 32.
    pub(super) fn is_narrow_lane_count(&self, value: Value) -> bool {
        let function = self.function;
        function.opcode(value) == Opcode::Gpu(GpuOp::CountLowLanes)
            && self.state.chip.wave_size() == 32
            && function.as_bits(function.operand(value, 1)) == Some(0)
    }

    /// Where a trap may do nothing, the wave asks the driver to abort its queue, and halts for good.
    pub(super) fn select_trap(&mut self) {
        const GET_DOORBELL: i64 = 128;
        const INTERRUPT: i64 = 1;
        const DOORBELL_BITS: i64 = 0x3ff;
        const ABORT_QUEUE: i64 = 0x400;
        self.emit(op::S_TRAP, operands![2]);
        if self.state.chip.has_quirk(Quirks::IGNORES_TRAPS) {
            let reply = self.build(op::S_SENDMSG_RTN_B32, operands![GET_DOORBELL]);
            let doorbell = self.build(op::S_AND_B32, operands![reply, DOORBELL_BITS]);
            let message = self.build(op::S_OR_B32, operands![doorbell, ABORT_QUEUE]);
            self.emit(op::S_SET_M0, operands![M0, message]);
            self.emit(op::S_SENDMSG, operands![INTERRUPT]);
            self.emit(op::S_SETHALT, operands![5]);
            self.emit(op::S_REPEAT_PREVIOUS, []);
        }
    }

    pub(super) fn launch(&mut self) -> &mut Launch {
        self.machine.launch.get_or_insert_default()
    }

    /// Whether a workgroup is a single wave, whose lanes are always in step.
    fn is_one_wave(&self) -> bool {
        let kernel = self.function.attributes.kernel.as_ref();
        kernel.is_some_and(|kernel| kernel.max_workgroup_size <= self.state.chip.wave_size())
    }

    pub(super) fn read_first_lane(&mut self, value: Value) -> Source {
        let word = self.source(value);
        self.first_lane_of(word)
    }

    pub(super) fn first_lane_of(&mut self, word: Source) -> Source {
        if word.is_vector() {
            Source::scalar(self.build(op::V_READFIRSTLANE_B32, [word.operand()]))
        } else {
            word
        }
    }

    fn select_ballot(&mut self, condition: Value, ty: Type) -> VReg {
        let (chip, mask) = (self.state.chip, self.mask(condition));
        let (class, row) = chip.by_wave((class::S32, op::S_AND_B32), (class::S64, op::S_AND_B64));
        let active = self.build_in(class, row, operands![EXEC, mask.operand()]);
        match (chip.wave_size(), ty.bits()) {
            (32, 64) => self.collect(SCALAR, &[Source::scalar(active), Source::constant(0)]),
            (64, 32) => self.split(active, SCALAR, [1, 1].into_iter())[0],
            _ => active,
        }
    }

    fn work_item_id(&mut self, axis: Axis) -> Source {
        let (word, field) = self.work_item_input(axis);
        match field {
            Some(offset) => self.extract_field(Op::ZExt, word, offset, 10),
            None => word,
        }
    }
}

fn maths_row(op: GpuOp, ty: Type) -> Option<Row> {
    let rows: &[Row] = match op {
        GpuOp::Exp2 => &[op::V_EXP_F16, op::V_EXP_F32],
        GpuOp::Log2 => &[op::V_LOG_F16, op::V_LOG_F32],
        GpuOp::Sin => &[op::V_SIN_F16, op::V_SIN_F32],
        GpuOp::Cos => &[op::V_COS_F16, op::V_COS_F32],
        GpuOp::Sqrt => &[op::V_SQRT_F16, op::V_SQRT_F32, op::V_SQRT_F64],
        GpuOp::Significand => &[
            op::V_FREXP_MANT_F16,
            op::V_FREXP_MANT_F32,
            op::V_FREXP_MANT_F64,
        ],
        GpuOp::Exponent if ty == Type::F32 => return Some(op::V_FREXP_EXP_I32_F32),
        GpuOp::Exponent if ty == Type::F64 => return Some(op::V_FREXP_EXP_I32_F64),
        _ => &[],
    };
    rows.get(
        [Type::F16, Type::F32, Type::F64]
            .iter()
            .position(|&known| known == ty)?,
    )
    .copied()
}
