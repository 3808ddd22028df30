//! What a GPU must know to start a function. Selection and finishing fill it in, and the object
//! writer makes each kernel's descriptor from it and from those of its callees.

use std::sync::Arc;

use super::Bank;
use crate::ir::{Kernel, SymbolId};

/// So many waves run on a SIMD if each takes at most so many registers of a bank.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub waves: u32,
    pub bank: Bank,
    pub registers: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// `None` for a callable function.
    pub kernel: Option<Arc<Kernel>>,
    pub flushes_f32: bool,
    pub uses_dispatch_packet: bool,
    pub uses_arguments: bool,
    pub uses_hidden_arguments: bool,
    /// How far into those the function itself may read.
    pub hidden_bytes: u32,
    /// Whether a flat address may reach private memory.
    pub uses_flat_scratch: bool,
    pub uses_workgroup_ids: [bool; 3],
    /// How many of the work-item IDs are needed, from X on.
    pub work_item_axes: u8,
    /// `None` for a call through a pointer.
    pub callees: Vec<Option<SymbolId>>,
    /// The bytes of parameters at the start of a callable function's frame.
    pub incoming_bytes: u32,
    /// The LDS that a kernel's variables take.
    pub local_bytes: u32,
    /// The occupancy that the scheduler chose, and those below it.
    pub occupancies: Vec<Occupancy>,
    /// Each lane's frame, without those of callees.
    pub frame_bytes: u32,
    /// One more than the highest register in use, apart from `vcc`.
    pub scalar_registers: u32,
    pub vector_registers: u32,
    /// The accumulator registers that hold spilled values.
    pub accumulators: u32,
    /// How many words of the arguments arrive in registers.
    pub preloaded_words: u8,
}

impl Launch {
    /// The room for the arguments that the runtime adds.
    pub const HIDDEN_BYTES: u32 = 256;

    /// Whether a kernel needs scratch memory, for itself or for a callee.
    pub fn uses_scratch(&self) -> bool {
        self.frame_bytes > 0 || self.uses_flat_scratch
    }
}
