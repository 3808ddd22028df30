//! The scalar and vector registers, and their roles in LLVM's calling convention.

use std::sync::OnceLock;

use super::chip::{Chip, Model};
use crate::{
    ir::Kernel,
    mir::{Bank, BankInfo, ClassInfo, Launch, Occupancy, PhysReg, RegClass, RegisterFile},
};

pub const SCALAR: Bank = Bank(0);
pub const VECTOR: Bank = Bank(1);
/// Only CDNA has these. They hold sums of matrix products, and spills.
pub const ACCUMULATOR: Bank = Bank(2);

pub const fn sgpr(index: u8) -> PhysReg {
    PhysReg {
        bank: SCALAR,
        index,
    }
}

pub const fn vgpr(index: u8) -> PhysReg {
    PhysReg {
        bank: VECTOR,
        index,
    }
}

pub const fn agpr(index: u8) -> PhysReg {
    PhysReg {
        bank: ACCUMULATOR,
        index,
    }
}

/// Only gfx90a's kernels set it.
pub const FLAT_SCRATCH: PhysReg = sgpr(102);
/// Allocated like any other, but only it fits the short encodings.
pub const VCC: PhysReg = sgpr(106);
/// On GFX12, the trap handler's registers with the workgroup's ID: X, and Y below Z.
pub const WORKGROUP_X: PhysReg = sgpr(117);
pub const WORKGROUP_YZ: PhysReg = sgpr(115);
/// Never allocated: the finishing pass keeps it for a moment at a time.
pub const M0: PhysReg = sgpr(124);
pub const NULL: PhysReg = sgpr(125);
pub const EXEC: PhysReg = sgpr(126);
/// Read as pairs, they give the flat addresses of local and private memory.
pub const SHARED_BASE: PhysReg = sgpr(235);
pub const PRIVATE_BASE: PhysReg = sgpr(237);

pub const RETURN_ADDRESS: PhysReg = sgpr(30);
/// The stack grows upwards. With a scratch buffer it counts the bytes of a whole wave, and else of one lane.
pub const STACK_POINTER: PhysReg = sgpr(32);
pub const FRAME_POINTER: PhysReg = sgpr(33);

/// Never allocated: it holds where a long branch goes, or `exec` while a scalar goes to memory.
pub const TEMPORARY_PAIR: PhysReg = sgpr(94);

/// Vector registers past the allocator's, for spilled scalars and for addresses in large frames.
/// Any twelve in a row hold four that survive a call.
pub fn spare_vgprs(has_calls: bool) -> u32 {
    if has_calls { 12 } else { 3 }
}

pub mod class {
    use crate::mir::RegClass;

    pub const S32: RegClass = RegClass(0);
    pub const S64: RegClass = RegClass(1);
    pub const S128: RegClass = RegClass(2);
    pub const S256: RegClass = RegClass(3);
    pub const S512: RegClass = RegClass(4);
    /// A bit for each lane. The bits of inactive lanes may hold anything.
    pub const MASK: RegClass = RegClass(5);
    pub const V32: RegClass = RegClass(6);
    pub const V64: RegClass = RegClass(7);
    pub const V96: RegClass = RegClass(8);
    pub const V128: RegClass = RegClass(9);
    pub const V256: RegClass = RegClass(10);
    pub const V512: RegClass = RegClass(11);
    pub const V1024: RegClass = RegClass(12);
    /// The accumulators have the sizes of the vector registers, in the same order.
    pub const A32: RegClass = RegClass(13);

    pub fn in_accumulators(vector: RegClass) -> RegClass {
        RegClass(vector.0 - V32.0 + A32.0)
    }
}

/// The class of `words` consecutive registers.
pub fn tuple_class(bank: Bank, words: u32) -> RegClass {
    match bank {
        SCALAR => RegClass(class::S32.0 + words.ilog2() as u8),
        _ if words > 4 => RegClass(class::V256.0 + (words / 8).ilog2() as u8),
        _ => RegClass(class::V32.0 + words as u8 - 1),
    }
}

/// Past the first ones, runs of eight registers are saved by callee and caller in turn.
pub fn is_preserved(register: PhysReg) -> bool {
    match register.bank {
        SCALAR => matches!(register.index, 32..=39 | 48..=55 | 64..=71 | 80..=87 | 96..=105),
        _ => register.index >= 40 && register.index / 8 % 2 == 1,
    }
}

impl Chip {
    pub fn register_file(self) -> &'static RegisterFile {
        static FILES: [OnceLock<RegisterFile>; Model::ALL.len()] = [const { OnceLock::new() }; _];
        FILES[self.model as usize].get_or_init(|| describe(self))
    }

    /// How many ordinary scalar registers there are.
    pub fn scalar_limit(self) -> u8 {
        if self.is_gfx9() { 102 } else { 106 }
    }

    /// How many more a wave is counted as using, for `vcc` and the like.
    pub fn special_scalars(self) -> u32 {
        if self.is_gfx9() { 6 } else { 2 }
    }

    /// The registers that each of so many waves on a SIMD can have, with any accumulators.
    pub fn share_of_registers(self, waves: u32) -> u32 {
        let step = self.features().vector_step;
        self.features().vector_file / waves.max(1) / step * step
    }

    /// The share with which a whole workgroup fits. A callable function allows for the largest.
    pub fn fitting_share(self, kernel: Option<&Kernel>) -> u32 {
        const LARGEST_WORKGROUP: u32 = 1024;
        let size = kernel.map_or(LARGEST_WORKGROUP, |kernel| kernel.max_workgroup_size);
        let waves = size.div_ceil(self.wave_size());
        self.share_of_registers(waves.div_ceil(self.simds_of_workgroup(kernel)))
    }

    fn simds_of_workgroup(self, kernel: Option<&Kernel>) -> u32 {
        let has_two = !self.is_gfx9() && kernel.is_some_and(|kernel| kernel.has_one_compute_unit);
        if has_two { 2 } else { 4 }
    }

    /// The most waves that a SIMD can run, however few registers they take.
    fn most_waves(self, launch: &Launch) -> u32 {
        let most = self.features().most_waves;
        let Some(kernel) = launch.kernel.as_deref() else {
            return most;
        };
        let simds = self.simds_of_workgroup(Some(kernel));
        // Each of RDNA's compute units has two SIMDs, and LDS of its own.
        let local_bytes = self.features().local_bytes * self.by_wave(simds / 2, 1);
        let waves = kernel.max_workgroup_size.div_ceil(self.wave_size());
        let groups = local_bytes.checked_div(launch.local_bytes);
        let fitting = groups.map(|groups| (groups * waves).div_ceil(simds));
        let asked = Some(kernel.waves_per_simd[1]).filter(|&waves| waves > 0);
        fitting.into_iter().chain(asked).fold(most, u32::min).max(1)
    }

    /// From the most waves down to those that have all the vector registers that they may.
    pub fn occupancies_of(self, launch: &Launch) -> Vec<Occupancy> {
        let limit = self.vgpr_limit(launch.kernel.as_deref());
        let occupancy = |waves| Occupancy {
            waves,
            bank: VECTOR,
            registers: self.share_of_registers(waves).min(limit),
        };
        let mut all: Vec<_> = (1..=self.most_waves(launch)).rev().map(occupancy).collect();
        all.dedup_by_key(|level| level.registers);
        all
    }

    /// The same, with room too for the waves that the kernel asks for.
    pub fn allowed_share(self, kernel: Option<&Kernel>) -> u32 {
        let fewest = kernel.map_or(0, |kernel| kernel.waves_per_simd[0]);
        let asked = self.share_of_registers(fewest.min(self.features().most_waves));
        self.fitting_share(kernel)
            .min(asked)
            .min(self.by_wave(256, 512))
    }

    /// What the vector registers leave of that for the accumulators.
    pub fn accumulator_limit(self, kernel: Option<&Kernel>) -> u32 {
        self.allowed_share(kernel).saturating_sub(256)
    }

    /// How many of a share an instruction can name as vector registers.
    pub fn vgpr_limit(self, kernel: Option<&Kernel>) -> u32 {
        self.allowed_share(kernel).min(256)
    }
}

fn describe(chip: Chip) -> RegisterFile {
    let class = |name, bank, size: u8, order: Vec<u8>| ClassInfo {
        name,
        bank,
        size,
        spill_bytes: 4 * u32::from(size),
        allowed: order.iter().copied().collect(),
        preserved: (0..=255)
            .filter(|&index| is_preserved(PhysReg { bank, index }))
            .collect(),
        order,
    };
    let scalar_starts = |size: u8| {
        // `s[0:3]` describes any scratch buffer.
        let first = if chip.is_architected() { 0 } else { 4 };
        let end = chip.scalar_limit();
        let is_clear = move |&start: &u8| {
            let pairs = [STACK_POINTER, TEMPORARY_PAIR];
            (pairs.iter()).all(|pair| start + size <= pair.index || start >= pair.index + 2)
        };
        (first..=end - size)
            .step_by(size.min(4).into())
            .filter(is_clear)
    };
    let scalar = |name, size| class(name, SCALAR, size, scalar_starts(size).collect());
    // Only GFX9 demands even tuples. Elsewhere they keep a 64-bit result off half of a source.
    let vector = |name, size: u8| {
        let starts = (0..=255 - (size - 1)).step_by(size.min(2).into());
        class(name, VECTOR, size, starts.collect())
    };
    let mask_size = chip.by_wave(1, 2);
    let masks = std::iter::once(VCC.index).chain(scalar_starts(mask_size));
    let mut file = RegisterFile {
        banks: vec![
            BankInfo {
                prefix: "s",
                is_per_lane: false,
            },
            BankInfo {
                prefix: "v",
                is_per_lane: true,
            },
        ],
        classes: vec![
            scalar("s32", 1),
            scalar("s64", 2),
            scalar("s128", 4),
            scalar("s256", 8),
            scalar("s512", 16),
            class("mask", SCALAR, mask_size, masks.collect()),
            vector("v32", 1),
            vector("v64", 2),
            vector("v96", 3),
            vector("v128", 4),
            vector("v256", 8),
            vector("v512", 16),
            vector("v1024", 32),
        ],
    };
    if chip.is_gfx9() {
        file.banks.push(BankInfo {
            prefix: "a",
            is_per_lane: true,
        });
        let names = ["a32", "a64", "a96", "a128", "a256", "a512", "a1024"];
        for (name, size) in names.into_iter().zip([1_u8, 2, 3, 4, 8, 16, 32]) {
            let starts = (0..=255 - (size - 1)).step_by(size.next_power_of_two().min(4).into());
            file.classes
                .push(class(name, ACCUMULATOR, size, starts.collect()));
        }
    }
    file
}
