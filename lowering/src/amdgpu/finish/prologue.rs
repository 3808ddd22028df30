//! What a function does as it starts and as it returns.

use super::pseudos::{Expander, NONE};
use crate::{
    amdgpu::{
        registers::{EXEC, FLAT_SCRATCH, FRAME_POINTER, STACK_POINTER, VCC, sgpr},
        table::op,
    },
    mir::PhysReg,
    operands,
};

impl Expander<'_> {
    pub fn prologue(&mut self) {
        let frame = self.frame;
        let Some(base) = frame.base else {
            return self.start_kernel();
        };
        self.move_saved_vectors(true);
        (0..)
            .zip(&frame.saved_scalars)
            .for_each(|(number, &scalar)| self.move_lane(true, scalar, number));
        if base == FRAME_POINTER {
            self.emit(op::S_MOV_B32, operands![FRAME_POINTER, STACK_POINTER]);
            self.emit(
                op::S_ADD_U32,
                operands![
                    STACK_POINTER,
                    STACK_POINTER,
                    frame.size * self.stack_scale()
                ],
            );
        }
    }

    pub fn epilogue(&mut self) {
        let frame = self.frame;
        if frame.base == Some(FRAME_POINTER) {
            self.emit(op::S_MOV_B32, operands![STACK_POINTER, FRAME_POINTER]);
        }
        (0..)
            .zip(&frame.saved_scalars)
            .for_each(|(number, &scalar)| self.move_lane(false, scalar, number));
        self.move_saved_vectors(false);
    }

    /// `vcc` is free at both ends of a function, and keeps `exec` while all lanes are on.
    fn move_saved_vectors(&mut self, stores: bool) {
        let (frame, chip) = (self.frame, self.chip);
        let row = if stores {
            op::STORE_B32_PRIVATE
        } else {
            op::LOAD_B32_PRIVATE
        };
        let move_all = |this: &mut Self, saved: &[(PhysReg, i64)]| {
            for &(register, offset) in saved {
                this.emit(row, operands![register, NONE, STACK_POINTER, offset, 0]);
            }
        };
        if !frame.saved_whole.is_empty() {
            self.emit(
                chip.by_wave(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64),
                operands![VCC, -1],
            );
            move_all(self, &frame.saved_whole);
            self.emit(
                chip.by_wave(op::S_MOV_B32, op::S_MOV_B64),
                operands![EXEC, VCC],
            );
        }
        move_all(self, &frame.saved_vectors);
    }

    fn start_kernel(&mut self) {
        /// The hardware registers with the halves of the flat scratch address, all 32 bits of each.
        const FLAT_SCRATCH_FIELDS: [i64; 2] = [20 | 31 << 11, 21 | 31 << 11];
        let launch = self.function.launch.as_ref().expect("selection made it");
        let inputs = self.chip.scalar_inputs(launch);
        let (uses_flat, uses_scratch) = (launch.uses_flat_scratch, launch.uses_scratch());
        let bases = [(uses_scratch, 0), (uses_flat, inputs.flat_scratch)];
        for (_, first) in bases
            .into_iter()
            .filter(|&(is_used, _)| is_used && !self.chip.is_architected())
            .collect::<Vec<_>>()
        {
            self.emit(
                op::S_ADD_U32,
                operands![sgpr(first), sgpr(first), sgpr(inputs.wave_offset)],
            );
            self.emit(
                op::S_ADDC_U32,
                operands![sgpr(first + 1), sgpr(first + 1), 0],
            );
        }
        if uses_flat && !self.chip.is_architected() {
            (0..).zip(FLAT_SCRATCH_FIELDS).for_each(|(index, name)| {
                let half = sgpr(inputs.flat_scratch + index);
                match self.chip.is_gfx9() {
                    true => self.emit(
                        op::S_MOV_B32,
                        operands![sgpr(FLAT_SCRATCH.index + index), half],
                    ),
                    false => self.emit(op::WAVE_S_SETREG, operands![name, half]),
                }
            });
        }
        if self.function.frame.has_calls {
            self.emit(
                op::S_MOV_B32,
                operands![STACK_POINTER, self.frame.size * self.stack_scale()],
            );
        }
    }
}
