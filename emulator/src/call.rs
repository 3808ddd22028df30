//! Calls a function by LLVM's convention, and checks that it keeps what it must.

use std::collections::HashMap;

use crate::{
    Chip, Gpu, Result,
    execute::{RETURN_ADDRESS, Stop, run},
    fail,
    launch::DYNAMIC_STACK_BYTES,
    memory::Workgroup,
    wave::{
        FLAT_SCRATCH, KEEP_F32_SUBNORMALS, KEEP_OTHER_SUBNORMALS, Reg, SCRATCH_ADDRESS,
        SCRATCH_DESCRIPTOR, VECTOR, Wave, register_name,
    },
};

/// Arguments past these go on the stack. `v31` holds the work-item IDs.
const ARGUMENT_REGISTERS: usize = 31;
/// Bytes of each lane's stack that belong to the caller.
const CALLER_FRAME: usize = 64;

/// One call, made by the first lanes of a wave.
pub struct Call<'a> {
    pub function: &'a str,
    /// For each active lane, the 32-bit pieces of its arguments.
    pub arguments: &'a [Vec<u32>],
    /// How many pieces come back.
    pub result_words: usize,
    /// Whether the function expects to run with f32 subnormals flushed.
    pub flushes_f32: bool,
}

impl Gpu {
    /// Returns the pieces of each active lane's result.
    pub fn call(&mut self, call: &Call) -> Result<Vec<Vec<u32>>> {
        let mut wave = Wave::new(
            self.chip(),
            0,
            self.symbol(call.function)?,
            DYNAMIC_STACK_BYTES,
        );
        wave.conditions = self.conditions;
        wave.mode = KEEP_OTHER_SUBNORMALS
            | if call.flushes_f32 {
                0
            } else {
                KEEP_F32_SUBNORMALS
            };
        wave.set_exec(u64::MAX >> (64 - call.arguments.len()));
        set_up_stack(&mut wave);
        for (lane, words) in call.arguments.iter().enumerate() {
            let (in_registers, on_stack) = words.split_at(words.len().min(ARGUMENT_REGISTERS));
            (VECTOR..)
                .zip(in_registers)
                .for_each(|(reg, &word)| *wave.word(reg, lane) = word);
            *wave.word(VECTOR + 31, lane) = lane as u32;
            let bytes: Vec<u8> = on_stack
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect();
            wave.private[lane][CALLER_FRAME..][..bytes.len()].copy_from_slice(&bytes);
        }
        let before = Kept::of(&mut wave);
        let mut group = Workgroup {
            global: &mut self.memory,
            local: Vec::new(),
            unpublished: HashMap::new(),
        };
        if run(&mut wave, &mut group, &self.code.instructions)? != Stop::Return {
            fail!("the function did not return");
        }
        if let Some(reg) = wave.waits.pending_registers().next() {
            fail!(
                "the function returned without a wait for {}",
                register_name(reg)
            );
        }
        before.compare(&Kept::of(&mut wave))?;
        let results = VECTOR..VECTOR + call.result_words as Reg;
        let lanes = 0..call.arguments.len();
        Ok(lanes
            .map(|lane| results.clone().map(|reg| *wave.word(reg, lane)).collect())
            .collect())
    }
}

fn set_up_stack(wave: &mut Wave) {
    let pair = |address: u64| [address as u32, (address >> 32) as u32];
    wave.scalars[30..32].copy_from_slice(&pair(RETURN_ADDRESS));
    wave.flat_scratch = SCRATCH_ADDRESS;
    if wave.chip == Chip::Gfx90a {
        wave.scalars[FLAT_SCRATCH.into()..][..2].copy_from_slice(&pair(SCRATCH_ADDRESS));
    }
    wave.scalars[32] = CALLER_FRAME as u32;
    if !wave.chip.is_architected() {
        // Buffer instructions count the stack pointer in bytes of the whole wave.
        wave.scalars[32] *= wave.size() as u32;
        wave.scalars[..4].copy_from_slice(&SCRATCH_DESCRIPTOR);
        wave.scalars[..2].copy_from_slice(&pair(SCRATCH_ADDRESS | 1 << 63));
    }
}

/// What a callee leaves as it found it.
struct Kept {
    /// Each with its lane. Inactive lanes keep all their vector registers.
    words: Vec<(Reg, usize, u32)>,
    control: (u64, u32),
    caller_frames: Vec<Vec<u8>>,
}

impl Kept {
    fn of(wave: &mut Wave) -> Self {
        // Past the first ones, runs of eight registers are saved by caller and callee in turn.
        let is_kept_scalar =
            |index: Reg| matches!(index, 32..=39 | 48..=55 | 64..=71 | 80..=87 | 96..=105);
        let is_kept_vector = |index: Reg| index >= 40 && (index / 8) % 2 == 1;
        let scalars = (0..VECTOR)
            .filter(|&index| is_kept_scalar(index))
            .map(|reg| (reg, 0));
        let (exec, size) = (wave.exec(), wave.size());
        let vectors = (0..256).flat_map(|index| (0..size).map(move |lane| (index, lane)));
        let vectors =
            vectors.filter(|&(index, lane)| is_kept_vector(index) || exec >> lane & 1 == 0);
        let places = scalars.chain(vectors.map(|(index, lane)| (VECTOR + index, lane)));
        Self {
            words: places
                .map(|(reg, lane)| (reg, lane, *wave.word(reg, lane)))
                .collect(),
            control: (exec, wave.mode),
            caller_frames: wave
                .private
                .iter()
                .map(|bytes| bytes[..CALLER_FRAME].to_vec())
                .collect(),
        }
    }

    fn compare(&self, after: &Self) -> Result<()> {
        if self.control != after.control {
            fail!("the function changed the exec mask or the float mode");
        }
        if let Some((&(reg, lane, _), _)) =
            self.words.iter().zip(&after.words).find(|(a, b)| a != b)
        {
            fail!("the function changed {} in lane {lane}", register_name(reg));
        }
        if self.caller_frames != after.caller_frames {
            fail!("the function wrote to its caller's frame");
        }
        Ok(())
    }
}
