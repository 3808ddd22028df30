//! Where everything in a function's frame goes.
//!
//! Each lane's frame holds the incoming parameters, then the saved registers, then the slots.
//! A spilled scalar takes one lane of a spare vector register. Once those run out, it goes to the
//! frame of the wave's first lane. In a kernel on CDNA, spilled vectors take the accumulator registers first.

use cranelift_entity::SecondaryMap;

use crate::{
    Error, Result, SourceLoc,
    amdgpu::{
        chip::Chip,
        registers::{
            ACCUMULATOR, FRAME_POINTER, SCALAR, STACK_POINTER, TEMPORARY_PAIR, VCC, VECTOR,
            is_preserved, sgpr, spare_vgprs, vgpr,
        },
        table::op,
    },
    ir::Slot,
    mir::{Bank, Function, Inst, Operand, PhysReg, RegSet, SlotLayout},
};

/// What an access can add to its base.
pub const NEAR_BYTES: i64 = 1 << 12;

pub struct Frame {
    slots: SlotLayout,
    /// The register that the frame is counted from. A kernel's starts at zero.
    pub base: Option<PhysReg>,
    pub size: i64,
    /// The scalar registers that the callee must keep. They take the first lanes.
    pub saved_scalars: Vec<PhysReg>,
    lane_registers: Vec<PhysReg>,
    /// Each with its offset. These are saved in all lanes, and the next in the active ones.
    pub saved_whole: Vec<(PhysReg, i64)>,
    pub saved_vectors: Vec<(PhysReg, i64)>,
    /// For the addresses in a frame too large for offsets.
    pub far_register: Option<PhysReg>,
    /// Takes scalars and accumulators to memory and back.
    pub carrier: Option<PhysReg>,
    wave_size: u32,
}

impl Frame {
    /// Also replaces the slot of each spill that gets lanes or accumulators by the number of the first.
    pub fn new(function: &mut Function, chip: Chip) -> Result<Self> {
        let launch = function.launch.as_ref().expect("selection made it");
        let (is_kernel, has_calls) = (launch.kernel.is_some(), function.frame.has_calls);
        let (incoming_bytes, wave_size) = (launch.incoming_bytes, chip.wave_size());
        let loc = function
            .layout
            .iter()
            .flat_map(|&block| function.blocks[block].last())
            .next()
            .map_or(SourceLoc::default(), |inst| inst.loc);
        let [mut scalars, vectors] =
            [SCALAR, VECTOR].map(|bank| function.frame.used[usize::from(bank.0)]);
        let must_keep = |register: &PhysReg| !is_kernel && is_preserved(*register);
        let mut saved_scalars: Vec<PhysReg> = scalars.iter().map(sgpr).filter(must_keep).collect();
        saved_scalars.extend((has_calls && !is_kernel).then_some(FRAME_POINTER));

        let mut spares = Spares::new(function, vectors);
        // Two are held back, for the far register and the carrier.
        let most_lanes = (spares.free(has_calls).count() as u32 - 2) * wave_size;
        let (lane_count, overflows) =
            give_numbers(function, SCALAR, saved_scalars.len() as u32, most_lanes);
        let has_sums =
            is_kernel && !has_calls && chip.is_gfx9() && fill_accumulators(function, chip);
        let lane_registers: Vec<_> = (0..lane_count.div_ceil(wave_size))
            .map(|_| spares.take(has_calls))
            .collect();
        let most_saved = u64::from(incoming_bytes + 4 * (spares.used.len() + 2));
        let may_be_far = SlotLayout::new(function, most_saved)?.end > NEAR_BYTES;
        let far_register = may_be_far.then(|| spares.take(false));
        let carrier = (overflows || has_sums).then(|| spares.take(false));
        let mut whole = lane_registers.clone();
        if let Some(carrier) = carrier {
            // The first lane runs these accesses even if the caller has it switched off.
            whole.extend(far_register.into_iter().chain([carrier]));
            scalars.insert(TEMPORARY_PAIR.index + 1);
        }
        let vectors = spares.used;

        let mut end = i64::from(incoming_bytes);
        let mut with_offset = |register| {
            end += if is_kernel { 0 } else { 4 };
            (register, end - 4)
        };
        let saved_vectors = (vectors.iter().map(vgpr))
            .filter(|register| must_keep(register) && !whole.contains(register))
            .map(&mut with_offset)
            .collect();
        let saved_whole = whole.into_iter().map(with_offset).collect();
        let mut slots = SlotLayout::new(function, end as u64)?;
        if let Some(incoming) = function.frame.incoming {
            slots.offsets[incoming] = 0;
        }
        let size = slots.end;
        if size > chip.features().scratch_bytes.into() {
            return Err(Error::new(loc, chip.exceeds_stack("function's frame")));
        }

        record_usage(function, [scalars, vectors], size);
        let base = (!is_kernel).then_some(if has_calls {
            FRAME_POINTER
        } else {
            STACK_POINTER
        });
        Ok(Self {
            slots,
            base,
            size,
            saved_scalars,
            lane_registers,
            saved_whole,
            saved_vectors,
            far_register,
            carrier,
            wave_size,
        })
    }

    pub fn offset(&self, slot: Slot, offset: i32) -> i64 {
        self.slots.offsets[slot] + i64::from(offset)
    }

    /// The register and the lane in it that have this number.
    pub fn lane(&self, number: u32) -> (PhysReg, i64) {
        (
            self.lane_registers[(number / self.wave_size) as usize],
            (number % self.wave_size).into(),
        )
    }
}

/// The vector registers that the allocator left over.
struct Spares {
    used: RegSet,
    limit: u32,
}

impl Spares {
    fn new(function: &Function, used: RegSet) -> Self {
        let first_reserved = function.frame.reserved.first().expect("selection reserves");
        let limit = u32::from(first_reserved.index) + spare_vgprs(function.frame.has_calls);
        Self { used, limit }
    }

    /// At least three.
    fn free(&self, survives_calls: bool) -> impl Iterator<Item = PhysReg> {
        let all = (0..self.limit).map(|index| vgpr(index as u8));
        all.filter(move |&spare| {
            !self.used.contains(spare.index) && (is_preserved(spare) || !survives_calls)
        })
    }

    fn take(&mut self, survives_calls: bool) -> PhysReg {
        let spare = self.free(survives_calls).next().expect("they were counted");
        self.used.insert(spare.index);
        spare
    }
}

/// Notes what a kernel that runs this function must ask for.
fn record_usage(function: &mut Function, [scalars, vectors]: [RegSet; 2], frame_bytes: i64) {
    let launch = function.launch.as_mut().expect("selection made it");
    let has_stack = function.frame.has_calls || launch.kernel.is_none();
    let ordinary = (scalars.iter().filter(|&index| index < VCC.index))
        .chain(has_stack.then_some(FRAME_POINTER.index));
    let count = |highest: Option<u8>| highest.map_or(0, |index| u32::from(index) + 1);
    launch.scalar_registers = count(ordinary.max());
    launch.vector_registers = count(vectors.iter().max());
    launch.frame_bytes = frame_bytes as u32 + function.frame.outgoing_bytes;
}

/// Gives spilled vectors the accumulators that sums leave. Returns whether any holds a sum.
fn fill_accumulators(function: &mut Function, chip: Chip) -> bool {
    let launch = function.launch.as_ref().expect("selection made it");
    let limit = chip.accumulator_limit(launch.kernel.as_deref());
    let last = function.frame.used[usize::from(ACCUMULATOR.0)].iter().max();
    let first = last.map_or(0, |last| u32::from(last) + 1);
    let (count, _) = give_numbers(function, VECTOR, first, limit);
    let launch = function.launch.as_mut().expect("selection made it");
    launch.accumulators = count;
    last.is_some()
}

/// Gives the words of a bank's slots the numbers from `next` to `end`, the most used slots first.
/// Returns the next free number, and whether any slot is left in memory.
fn give_numbers(function: &mut Function, bank: Bank, mut next: u32, end: u32) -> (u32, bool) {
    let mut accesses = Vec::<(Inst, Slot, i32)>::new();
    let mut weights = SecondaryMap::<Slot, u64>::new();
    for &block in (function.layout.iter()).filter(|_| !function.frame.slots.is_empty()) {
        for &inst in &function.blocks[block] {
            if let (op::SPILL | op::RELOAD, &[Operand::Reg(reg), Operand::Slot(slot, offset)]) =
                (inst.opcode, function.operands(inst))
                && reg.phys.bank == bank
            {
                accesses.push((inst, slot, offset));
                weights[slot] += 1 << (3 * function.loops.depth(block).min(8));
            }
        }
    }
    let mut slots: Vec<Slot> = weights.keys().filter(|&slot| weights[slot] > 0).collect();
    slots.sort_by_key(|&slot| std::cmp::Reverse(weights[slot]));
    let mut first_lanes = SecondaryMap::<Slot, Option<u32>>::new();
    let mut overflows = false;
    for slot in slots {
        let words = function.frame.slots[slot].size as u32 / 4;
        if next + words <= end {
            first_lanes[slot] = Some(next);
            next += words;
        } else {
            overflows = true;
        }
    }
    for (inst, slot, offset) in accesses {
        if let Some(first) = first_lanes[slot] {
            function.operands_mut(inst)[1] = Operand::Imm(i64::from(first) + i64::from(offset / 4));
        }
    }
    (next, overflows)
}
