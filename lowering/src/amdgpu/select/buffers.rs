//! Accesses through a buffer's descriptor.

use dialects::Type;
use smallvec::SmallVec;

use super::{
    Select,
    atomics::{atomic_row, compare_exchange_row},
    memory::{NONE, load_family, member, store_family},
    sources::Source,
};
use crate::{
    Result,
    amdgpu::{
        chip::Quirks,
        constants::is_inline,
        registers::{NULL, SCALAR, VECTOR},
        table::{Kind, cache, op as row},
    },
    ir::{AtomicOp, GpuOp, space},
    mir::{Operand, VReg},
    operands,
};

/// GFX12's policy for an intrinsic's cache bits. The rarer hints become the default one.
fn scoped_policy(given: i64, is_update: bool) -> i64 {
    let hint = match given & cache::scoped::HINT {
        _ if is_update => given & 2,
        _ if given & (1 << 31 | GpuOp::STREAMING) == GpuOp::STREAMING => {
            cache::scoped::NON_TEMPORAL
        }
        hint @ ..3 => hint,
        _ => 0,
    };
    hint | if given < 0 {
        cache::scoped::SYSTEM
    } else {
        given & cache::scoped::SYSTEM
    }
}

impl Select<'_, '_> {
    pub(super) fn select_buffer_access(&mut self, op: GpuOp) -> Result<Option<VReg>> {
        let (root, chip) = (self.root(), self.state.chip);
        if let GpuOp::BufferToLocal(bytes) = op {
            return self.select_load_to_local(bytes).map(|()| None);
        }
        let data = &self.function.operands(root)[GpuOp::DATA..];
        let returns = self.is_needed(root);
        let whole = |float: bool, words: usize| match (float, words) {
            (true, 1) => Type::F32,
            (true, _) => Type::F64,
            _ => Type::int(32 * words as u32),
        };
        let row = match op {
            GpuOp::BufferLoad(bytes) => load_family(bytes.into()).member(member(space::BUFFER)),
            GpuOp::BufferStore(bytes) => store_family(bytes.into()).member(member(space::BUFFER)),
            GpuOp::BufferAtomic(update) => atomic_row(
                update,
                whole(update == AtomicOp::FAdd, data.len()),
                space::BUFFER,
                returns,
            ),
            _ => Some(compare_exchange_row(
                data.len() as u32 / 2,
                space::BUFFER,
                returns,
            )),
        };
        let Some(row) = row.filter(|&row| chip.has(row)) else {
            return Err(self.error(format!(
                "{} has no instruction for this update of a buffer",
                chip.names().name
            )));
        };
        let is_update = !matches!(op, GpuOp::BufferLoad(_) | GpuOp::BufferStore(_));
        let policy = self.buffer_policy(is_update)
            | if is_update && returns {
                cache::COHERENT
            } else {
                0
            };
        let data = (!data.is_empty()).then(|| self.vector_of(data).into());
        let operands = data.into_iter().chain(self.buffer_address(policy, true));
        if matches!(op, GpuOp::BufferStore(_)) {
            self.before_plain_store(policy);
        }
        if !returns {
            self.emit(row, operands);
            return Ok(None);
        }
        let result = self.build(row, operands);
        Ok(self.define_words(&[result]))
    }

    fn select_load_to_local(&mut self, bytes: u8) -> Result<()> {
        let chip = self.state.chip;
        let row = match bytes {
            1 => row::BUFFER_TO_LOCAL_B8,
            2 => row::BUFFER_TO_LOCAL_B16,
            4 => row::BUFFER_TO_LOCAL_B32,
            12 => row::BUFFER_TO_LOCAL_B96,
            _ => row::BUFFER_TO_LOCAL_B128,
        };
        if !chip.has(row) {
            let name = chip.names().name;
            return Err(self.error(format!("{name} cannot load {bytes} bytes straight to LDS")));
        }
        let target = self.read_first_lane(self.function.operand(self.root(), GpuOp::DATA));
        let target = self.place(target, SCALAR, 1);
        // A constant offset would move the place in LDS too.
        let address = self.buffer_address(self.buffer_policy(false), false);
        self.emit(row, address.into_iter().chain([target.into()]));
        Ok(())
    }

    fn buffer_policy(&self, is_update: bool) -> i64 {
        let (chip, given) = (
            self.state.chip,
            self.function.operand(self.root(), GpuOp::CACHE_BITS),
        );
        let given = self
            .function
            .as_signed(given)
            .expect("the cache bits are a constant");
        if chip.is_gfx12() {
            return scoped_policy(given, is_update);
        }
        let device = match chip.has_quirk(Quirks::SCOPED_CACHES) {
            true => 16,
            false if chip.is_gfx9() || is_update => 0,
            false => 4,
        };
        let is_volatile = given < 0 && !is_update;
        let bits = [
            (i64::from(!is_update), cache::COHERENT),
            (2, cache::STREAMING),
            (device, cache::DEVICE),
        ];
        let is_asked = |&(bit, own): &(i64, i64)| {
            given & bit != 0 || bit != 0 && is_volatile && own != cache::STREAMING
        };
        bits.into_iter().filter(is_asked).map(|(_, own)| own).sum()
    }

    /// The lane offset, wave offset, constant offset, cache policy and descriptor.
    fn buffer_address(&mut self, policy: i64, folds: bool) -> [Operand; 5] {
        let (function, chip) = (self.function, self.state.chip);
        let operands = function.operands(self.root());
        let fits = |&offset: &i64| offset == 0 || folds && chip.folds_offset(space::BUFFER, offset);
        let whole = operands[GpuOp::LANE_OFFSET];
        let (lane, offset) = match function.as_signed(whole).filter(fits) {
            Some(offset) => (NONE, offset),
            None => {
                let (base, offset) = self.split_offset(whole, |_, offset| fits(&offset));
                (self.register(base, VECTOR).into(), offset)
            }
        };
        let wave = self.read_first_lane(operands[GpuOp::WAVE_OFFSET]);
        let wave = match wave.as_constant() {
            // GFX12 takes only a register.
            Some(0) if chip.is_gfx12() => NULL.into(),
            Some(bits) if chip.is_gfx12() || !is_inline(Kind::SSrc32, bits) => {
                self.shared_constant(Kind::SSrc32, bits).operand()
            }
            _ => wave.operand(),
        };
        let words = operands[..GpuOp::LANE_OFFSET].iter().map(|&word| {
            let word = self.read_first_lane(word);
            word.as_constant()
                .map_or(word, |bits| self.shared_constant(Kind::SSrc32, bits))
        });
        let words: SmallVec<[Source; 4]> = words.collect();
        operands![lane, wave, offset, policy, self.collect(SCALAR, &words)]
    }
}
