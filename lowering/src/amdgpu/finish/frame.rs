//! Where everything in a function's frame goes.
//!
//! Each lane's frame holds the incoming parameters, then the saved registers, then the slots.
//! Spilled scalars stay out of memory: each takes one lane of a spare vector register.

use rustc_hash::FxHashMap;

use crate::{
    Error, Result, SourceLoc,
    amdgpu::{
        chip::Chip,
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
/// The most scratch memory that one lane can have.
const LARGEST_FRAME: i64 = 128 << 10;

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
            let mut all = (0..first_spare + SPARE_VGPRS).map(|index| vgpr(index as u8));
            let found = all.find(|&spare| {
                !vectors.contains(spare.index) && (is_preserved(spare) || !survives_calls)
            });
            let spare = found.ok_or_else(|| {
                Error::new(loc, "the function keeps too many scalar values at once")
            })?;
            vectors.insert(spare.index);
            Ok(spare)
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
        if end > NEAR_BYTES {
            return Err(Error::new(
                loc,
                "on AMDGPU, a function's parameters must fit in 3 KiB",
            ));
        }
        let mut slots = SlotLayout::new(function, end as u64)?;
        if let Some(incoming) = function.frame.incoming {
            slots.offsets[incoming] = 0;
        }
        let size = slots.end;
        if size > LARGEST_FRAME {
            return Err(Error::new(
                loc,
                "the function's frame is larger than AMDGPU's 128 KiB",
            ));
        }

        let count = |set: RegSet, end: u8| {
            set.iter()
                .filter(|&index| index < end || end == 0)
                .last()
                .map_or(0, |last| u32::from(last) + 1)
        };
        let outgoing = function.frame.outgoing_bytes;
        let launch = function.launch.as_mut().expect("selection made it");
        launch.frame_bytes = size as u32 + outgoing;
        launch.vector_registers = count(vectors, 0);
        let has_stack = has_calls || !is_kernel;
        launch.scalar_registers = count(scalars, VCC.index).max(if has_stack {
            u32::from(FRAME_POINTER.index) + 1
        } else {
            0
        });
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
