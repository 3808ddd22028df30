//! Replaces each pseudo-instruction.

use super::{
    frame::{Frame, NEAR_BYTES},
    scalar_writes::SALU_HAS_WRITTEN,
    shorten::shorten,
};
use crate::{
    SourceLoc,
    amdgpu::{
        chip::Chip,
        constants::Encoded,
        registers::{ACCUMULATOR, EXEC, M0, SCALAR, TEMPORARY_PAIR, VECTOR, agpr},
        select::{load_family, member, store_family},
        table::{Kind, fills_local, op},
    },
    cfg::Block,
    ir::space,
    mir::{Function, Inst, Opcode, Operand, PhysReg, Properties},
    operands,
};

/// In place of a register: this part of the address is left out.
pub const NONE: Operand = Operand::Imm(0);

pub struct Expander<'a> {
    pub function: &'a mut Function,
    pub chip: Chip,
    pub frame: &'a Frame,
    code: Vec<Inst>,
    loc: SourceLoc,
}

pub fn expand(function: &mut Function, chip: Chip, frame: &Frame) {
    let mut expander = Expander {
        function,
        chip,
        frame,
        code: Vec::new(),
        loc: SourceLoc::default(),
    };
    for position in 0..expander.function.layout.len() {
        let block = expander.function.layout[position];
        let mut old = std::mem::take(&mut expander.function.blocks[block]);
        expander.code.reserve(old.len() * 5 / 4);
        if block == Block::ENTRY {
            expander.loc = old.first().map_or(expander.loc, |first| first.loc);
            expander.prologue();
        }
        for inst in old.drain(..) {
            expander.loc = inst.loc;
            expander.expand(inst);
        }
        expander.function.blocks[block] = std::mem::replace(&mut expander.code, old);
    }
}

/// A later register of a tuple.
fn word(first: PhysReg, index: u8) -> PhysReg {
    PhysReg {
        index: first.index + index,
        ..first
    }
}

/// The low (0) or high (1) word of a 64-bit register or constant.
fn half(operand: Operand, index: u8) -> Operand {
    match operand {
        Operand::Imm(bits) => Operand::Imm(((bits >> (32 * index)) as i32).into()),
        _ => word(operand.reg().phys, index).into(),
    }
}

fn fits_wide_scalar(operand: &Operand) -> bool {
    (operand.as_imm()).is_none_or(|bits| Encoded::new(Kind::SSrc64, bits).is_some())
}

impl Expander<'_> {
    pub fn emit(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        let inst = self.function.make(opcode, operands, self.loc);
        self.push(inst);
    }

    fn push(&mut self, mut inst: Inst) {
        shorten(self.function, &mut inst);
        self.code.push(inst);
    }

    fn expand(&mut self, inst: Inst) {
        let info = self.function.info(inst);
        if !info.is_pseudo() {
            if inst.opcode == op::S_SETPC_B64 {
                self.epilogue();
            }
            if info.is(Properties::LOADS | Properties::STORES) {
                self.resolve_slot(inst);
            }
            if fills_local(info) {
                let last = &mut self.function.operands_mut(inst)[info.operands.len() - 1];
                let target = std::mem::replace(last, M0.into());
                self.emit(op::S_MOV_B32, operands![M0, target]);
            }
            return self.push(inst);
        }
        let operands = smallvec::SmallVec::<[Operand; 4]>::from_slice(self.function.operands(inst));
        let (to, from) = (operands[0], operands[operands.len() - 1]);
        match inst.opcode {
            op::JUMP => self.emit(op::S_BRANCH, [to]),
            op::MOVE => (0..self.function.size_of(to.reg())).for_each(|index| {
                self.move_word(word(to.reg().phys, index), word(from.reg().phys, index))
            }),
            op::SWAP if to.reg().phys.bank == SCALAR => {
                [[M0.into(), to], [to, from], [from, M0.into()]]
                    .into_iter()
                    .for_each(|pair| self.emit(op::S_MOV_B32, pair));
            }
            op::SWAP if to.reg().phys.bank == ACCUMULATOR => {
                let [a, b, carrier] = [to.reg().phys, from.reg().phys, self.carrier()];
                for (to, from) in [(carrier, a), (a, b), (b, carrier)] {
                    self.move_word(to, from);
                }
            }
            op::SWAP => self.emit(op::V_SWAP_B32, [to, from]),
            op::SPILL | op::RELOAD => self.spill(inst.opcode == op::SPILL, to, from),
            op::S_CONSTANT_B64 | op::V_CONSTANT_B64 => self.wide_constant(to, from),
            op::S_ADD_U64 | op::S_SUB_U64
                if self.chip.is_gfx12() && operands.iter().all(fits_wide_scalar) =>
            {
                let adds = inst.opcode == op::S_ADD_U64;
                self.emit(
                    if adds {
                        op::S_ADD_NC_U64
                    } else {
                        op::S_SUB_NC_U64
                    },
                    operands,
                )
            }
            op::S_ADD_U64 | op::S_SUB_U64 => {
                let rows = if inst.opcode == op::S_ADD_U64 {
                    [op::S_ADD_U32, op::S_ADDC_U32]
                } else {
                    [op::S_SUB_U32, op::S_SUBB_U32]
                };
                (0..).zip(rows).for_each(|(index, row)| {
                    self.emit(row, operands.iter().map(|&pair| half(pair, index)))
                });
            }
            op::V_ADD_U64 | op::V_SUB_U64 => {
                let adds = inst.opcode == op::V_ADD_U64;
                let rows = if adds {
                    [op::V_ADD_CO_U32, op::V_ADDC_CO_U32]
                } else {
                    [op::V_SUB_CO_U32, op::V_SUBB_CO_U32]
                };
                let (carry, [a, b]) = (
                    operands[1],
                    if adds {
                        [from, operands[2]]
                    } else {
                        [operands[2], from]
                    },
                );
                self.emit(
                    rows[0],
                    operands![half(to, 0), carry, half(a, 0), half(b, 0), 0],
                );
                self.emit(
                    rows[1],
                    operands![half(to, 1), carry, half(a, 1), half(b, 1), carry, 0],
                );
            }
            op::S_ADDRESS | op::S_GOT_ENTRY => {
                let Operand::Address(symbol, _) = from else {
                    unreachable!("it names a symbol")
                };
                let rows = if inst.opcode == op::S_ADDRESS {
                    [op::S_ADD_NEAR_LOW, op::S_ADD_NEAR_HIGH]
                } else {
                    [op::S_ADD_GOT_LOW, op::S_ADD_GOT_HIGH]
                };
                self.emit(op::S_GETPC_B64, [to]);
                // Each distance counts from its own literal, so it adds the bytes since `s_getpc`.
                // GFX12's waits stand here for that reason, and its address lacks the high bits.
                let distances = if self.chip.is_gfx12() {
                    [12, 24]
                } else {
                    [4, 12]
                };
                for (index, (row, distance)) in (0..).zip(rows.into_iter().zip(distances)) {
                    if self.chip.is_gfx12() {
                        self.emit(op::S_WAITCNT_DEPCTR, operands![SALU_HAS_WRITTEN]);
                        if index == 0 {
                            self.emit(op::S_SEXT_I32_I16, [half(to, 1); 2]);
                        }
                    }
                    let word = half(to, index);
                    self.emit(row, [word, word, Operand::Address(symbol, distance)]);
                }
            }
            op::V_SLOT_ADDRESS => {
                let Operand::Slot(slot, offset) = from else {
                    unreachable!("it names a slot")
                };
                let align = 1_i64 << self.function.frame.slots[slot].align_log2;
                let slack = if align > 16 { align - 16 } else { 0 };
                self.frame_address(to, self.frame.offset(slot, offset) + slack);
                if slack > 0 {
                    self.emit(op::V_AND_B32, operands![to, -align, to, 0]);
                }
            }
            _ => unreachable!("`{}` was left", info.name),
        }
    }

    fn move_word(&mut self, to: PhysReg, from: PhysReg) {
        let row = match (to.bank, from.bank) {
            (SCALAR, _) => return self.move_scalar(to, from),
            (ACCUMULATOR, ACCUMULATOR) => op::V_ACCVGPR_MOV_B32,
            (ACCUMULATOR, _) => op::V_ACCVGPR_WRITE_B32,
            (_, ACCUMULATOR) => op::V_ACCVGPR_READ_B32,
            _ => return self.emit(op::V_MOV_B32, operands![to, from, 0]),
        };
        self.emit(row, operands![to, from]);
    }

    fn carrier(&self) -> PhysReg {
        self.frame.carrier.expect("a frame that needs one has it")
    }

    fn move_scalar(&mut self, to: PhysReg, from: PhysReg) {
        // Two halves of aligned pairs go together.
        let previous = self
            .code
            .last()
            .copied()
            .filter(|last| last.opcode == op::S_MOV_B32);
        let is_low_half = |operand: &Operand, high: PhysReg| {
            high.index % 2 == 1
                && operand
                    .as_reg()
                    .is_some_and(|low| low.phys.index + 1 == high.index)
        };
        match previous.map(|last| self.function.operands(last)) {
            Some([low_to, low_from]) if is_low_half(low_to, to) && is_low_half(low_from, from) => {
                self.code.last_mut().expect("it was just read").opcode = op::S_MOV_B64;
            }
            _ => self.emit(op::S_MOV_B32, operands![to, from]),
        }
    }

    fn wide_constant(&mut self, to: Operand, bits: Operand) {
        let is_scalar = to.reg().phys.bank == SCALAR;
        match (is_scalar, Encoded::new(Kind::Src64, bits.imm())) {
            (true, Some(_)) => self.emit(op::S_MOV_B64, [to, bits]),
            (false, Some(_)) if self.chip.has(op::V_MOV_B64) => {
                self.emit(op::V_MOV_B64, operands![to, bits, 0])
            }
            _ => {
                let row = if is_scalar {
                    op::S_CONSTANT_B32
                } else {
                    op::V_CONSTANT_B32
                };
                (0..2).for_each(|index| self.emit(row, [half(to, index), half(bits, index)]));
            }
        }
    }

    fn spill(&mut self, stores: bool, register: Operand, place: Operand) {
        let (first, count) = (register.reg().phys, self.function.size_of(register.reg()));
        let Operand::Slot(slot, offset) = place else {
            let words = (place.imm() as u32..).zip(0..count);
            return words.for_each(|(number, index)| match first.bank {
                SCALAR => self.move_lane(stores, word(first, index), number),
                _ if stores => self.move_word(agpr(number as u8), word(first, index)),
                _ => self.move_word(word(first, index), agpr(number as u8)),
            });
        };
        let start = self.frame.offset(slot, offset);
        if first.bank == SCALAR {
            self.spill_scalars_to_memory(stores, first, count, start);
        } else if first.bank != VECTOR {
            self.spill_accumulators(stores, first, count, start);
        } else if first.index.is_multiple_of(2) {
            self.access_frame(stores, first, count, start);
        } else {
            (0..count).for_each(|index| {
                self.access_frame(stores, word(first, index), 1, start + 4 * i64::from(index))
            });
        }
    }

    fn spill_accumulators(&mut self, stores: bool, first: PhysReg, count: u8, start: i64) {
        let carrier = self.carrier();
        for index in 0..count {
            if stores {
                self.move_word(carrier, word(first, index));
            }
            self.access_frame(stores, carrier, 1, start + 4 * i64::from(index));
            if !stores {
                self.move_word(word(first, index), carrier);
            }
        }
    }

    /// Only the first lane runs this, since the reload may see other lanes than the spill, or none.
    fn spill_scalars_to_memory(&mut self, stores: bool, first: PhysReg, count: u8, start: i64) {
        let carrier = self.carrier();
        let move_mask = self.chip.by_wave(op::S_MOV_B32, op::S_MOV_B64);
        self.emit(move_mask, operands![TEMPORARY_PAIR, EXEC]);
        self.emit(move_mask, operands![EXEC, 1]);
        for index in 0..count {
            let (scalar, offset) = (word(first, index), start + 4 * i64::from(index));
            if stores {
                self.move_word(carrier, scalar);
            }
            self.access_frame(stores, carrier, 1, offset);
            if !stores {
                self.emit(op::V_READLANE_B32, operands![scalar, carrier, 0, 0]);
            }
        }
        self.emit(move_mask, operands![EXEC, TEMPORARY_PAIR]);
    }

    /// Moves a scalar register to or from a numbered lane.
    pub fn move_lane(&mut self, stores: bool, scalar: PhysReg, number: u32) {
        let (vector, lane) = self.frame.lane(number);
        match stores {
            true => self.emit(op::V_WRITELANE_B32, operands![vector, scalar, lane, 0]),
            false => self.emit(op::V_READLANE_B32, operands![scalar, vector, lane, 0]),
        }
    }

    fn access_frame(&mut self, stores: bool, first: PhysReg, count: u8, offset: i64) {
        // The scratch buffer interleaves the lanes word by word.
        let most = if self.chip.is_architected() { 4 } else { 1 };
        if count > most {
            return (0..count).step_by(most.into()).for_each(|index| {
                self.access_frame(
                    stores,
                    word(first, index),
                    most,
                    offset + 4 * i64::from(index),
                )
            });
        }
        let family = if stores { store_family } else { load_family };
        let row = family(4 * u32::from(count)).row(member(space::PRIVATE));
        let [lane, base, offset] = self.frame_operands(offset);
        self.emit(row, operands![first, lane, base, offset, 0]);
    }

    /// The lane address, base and offset that reach a place in the frame.
    fn frame_operands(&mut self, offset: i64) -> [Operand; 3] {
        if offset < NEAR_BYTES {
            return [
                NONE,
                self.frame.base.map_or(NONE, Operand::from),
                offset.into(),
            ];
        }
        let far = self
            .frame
            .far_register
            .expect("a large frame has one")
            .into();
        self.frame_address(far, offset);
        operands![far, NONE, 0]
    }

    fn resolve_slot(&mut self, inst: Inst) {
        if let Some(&Operand::Slot(slot, offset)) = self.function.operands(inst).get(2) {
            let operands = self.frame_operands(self.frame.offset(slot, offset));
            self.function.operands_mut(inst)[1..4].copy_from_slice(&operands);
        }
    }

    /// Puts the private address of a place in the frame in a vector register.
    fn frame_address(&mut self, to: Operand, offset: i64) {
        let Some(base) = self.frame.base else {
            return self.emit(op::V_CONSTANT_B32, operands![to, offset]);
        };
        match self.stack_scale() {
            1 => self.emit(op::V_MOV_B32, operands![to, base, 0]),
            scale => self.emit(
                op::V_LSHRREV_B32,
                operands![to, i64::from(scale.ilog2()), base, 0],
            ),
        }
        if offset != 0 {
            self.emit(op::V_ADD_U32, operands![to, offset, to, 0]);
        }
    }

    /// How far the stack pointer moves for one byte of each lane.
    pub fn stack_scale(&self) -> i64 {
        if self.chip.is_architected() {
            1
        } else {
            self.chip.wave_size().into()
        }
    }
}
