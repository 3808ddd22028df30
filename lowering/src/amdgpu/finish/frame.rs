//! Where everything in a function's frame goes.
//!
//! Each lane's frame holds the incoming parameters, then the saved registers, then the slots.
//! Spilled scalars stay out of memory: each takes one lane of a spare vector register.

use rustc_hash::FxHashMap;

use crate::{
    Error, Result, SourceLoc,
    amdgpu::{
        chip::Chip,
        code_object::MOST_SCRATCH,
        registers::{
            FRAME_POINTER, SCALAR, SPARE_VGPRS, STACK_POINTER, VCC, VECTOR, is_preserved, sgpr,
            vgpr,
        },
        table::op,
    },
    ir::Slot,
    mir::{Function, Operand, PhysReg, RegSet, SlotLayout},
};

/// What an access can add to its base.
pub const NEAR_BYTES: i64 = 1 << 12;

pub struct Frame {
    slots: SlotLayout,
    /// The register that the frame is counted from. A kernel's starts at zero.
    pub base: Option<PhysReg>,
    pub size: i64,
    /// The lane number of each word of a slot that holds scalars.
    spill_lanes: FxHashMap<(Slot, i32), u32>,
    /// The scalar registers that the callee must keep. They take the first lanes.
    pub saved_scalars: Vec<PhysReg>,
    /// Each with its offset. These are saved in all lanes, and the next in the active ones.
    pub lane_registers: Vec<(PhysReg, i64)>,
    pub saved_vectors: Vec<(PhysReg, i64)>,
    /// For the addresses in a frame too large for offsets.
    pub far_register: Option<PhysReg>,
    wave_size: u32,
}

impl Frame {
    pub fn new(function: &mut Function, chip: Chip) -> Result<Self> {
        let launch = function.launch.as_ref().expect("selection made it");
        let (is_kernel, has_calls) = (launch.kernel.is_some(), function.frame.has_calls);
        let loc = function
            .layout
            .iter()
            .flat_map(|&block| function.blocks[block].last())
            .next()
            .map_or(SourceLoc::default(), |inst| inst.loc);
        let [scalars, mut vectors] =
            [SCALAR, VECTOR].map(|bank| function.frame.used[usize::from(bank.0)]);
        let must_keep = |register: &PhysReg| !is_kernel && is_preserved(*register);
        let mut saved_scalars: Vec<PhysReg> = scalars.iter().map(sgpr).filter(must_keep).collect();
        saved_scalars.extend((has_calls && !is_kernel).then_some(FRAME_POINTER));
        let spill_lanes = number_spilled_scalars(function, saved_scalars.len() as u32);

        let lane_count = (saved_scalars.len() + spill_lanes.len()) as u32;
        let first_spare = function
            .frame
            .reserved
            .first()
            .map_or(256, |first| u32::from(first.index));
        let take_spare = |vectors: &mut RegSet, survives_calls: bool| {
            take_spare(vectors, first_spare + SPARE_VGPRS, survives_calls)
                .ok_or_else(|| Error::new(loc, "the function keeps too many scalar values at once"))
        };
        let most_saved = u64::from(launch.incoming_bytes + 4 * (vectors.len() + SPARE_VGPRS));
        let may_be_far = SlotLayout::new(function, most_saved)?.end > NEAR_BYTES;
        let far_register = may_be_far
            .then(|| take_spare(&mut vectors, false))
            .transpose()?;
        let mut end = i64::from(launch.incoming_bytes);
        let mut with_offset = |register| {
            end += if is_kernel { 0 } else { 4 };
            (register, end - 4)
        };
        let saved_vectors = vectors
            .iter()
            .map(vgpr)
            .filter(must_keep)
            .map(&mut with_offset)
            .collect();
        let lane_registers = (0..lane_count.div_ceil(chip.wave_size()))
            .map(|_| take_spare(&mut vectors, has_calls).map(&mut with_offset))
            .collect::<Result<_>>()?;
        let mut slots = SlotLayout::new(function, end as u64)?;
        if let Some(incoming) = function.frame.incoming {
            slots.offsets[incoming] = 0;
        }
        let size = slots.end;
        if size > MOST_SCRATCH.into() {
            return Err(Error::new(
                loc,
                "the function's frame is larger than AMDGPU's 128 KiB",
            ));
        }

        record_usage(function, [scalars, vectors], size);
        let base = (!is_kernel).then_some(if has_calls {
            FRAME_POINTER
        } else {
            STACK_POINTER
        });
        let wave_size = chip.wave_size();
        Ok(Self {
            slots,
            base,
            size,
            spill_lanes,
            saved_scalars,
            lane_registers,
            saved_vectors,
            far_register,
            wave_size,
        })
    }

    pub fn offset(&self, slot: Slot, offset: i32) -> i64 {
        self.slots.offsets[slot] + i64::from(offset)
    }

    /// The lane number of one word of a scalar spill.
    pub fn spill_lane(&self, slot: Slot, offset: i32) -> u32 {
        self.spill_lanes[&(slot, offset)]
    }

    /// The register and the lane in it that have this number.
    pub fn lane(&self, number: u32) -> (PhysReg, i64) {
        (
            self.lane_registers[(number / self.wave_size) as usize].0,
            (number % self.wave_size).into(),
        )
    }
}

/// Adds the first free vector register below `limit` to those in use.
fn take_spare(used: &mut RegSet, limit: u32, survives_calls: bool) -> Option<PhysReg> {
    let mut all = (0..limit).map(|index| vgpr(index as u8));
    let spare =
        all.find(|&spare| !used.contains(spare.index) && (is_preserved(spare) || !survives_calls))?;
    used.insert(spare.index);
    Some(spare)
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

fn number_spilled_scalars(function: &Function, first: u32) -> FxHashMap<(Slot, i32), u32> {
    let mut lanes = FxHashMap::default();
    let blocks = function
        .layout
        .iter()
        .filter(|_| !function.frame.slots.is_empty());
    for &inst in blocks.flat_map(|&block| &function.blocks[block]) {
        if let (op::SPILL | op::RELOAD, &[Operand::Reg(reg), Operand::Slot(slot, offset)]) =
            (inst.opcode, function.operands(inst))
            && reg.phys.bank == SCALAR
        {
            for word in 0..i32::from(function.size_of(reg)) {
                let next = first + lanes.len() as u32;
                lanes.entry((slot, offset + 4 * word)).or_insert(next);
            }
        }
    }
    lanes
}
