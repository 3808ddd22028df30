//! The `gpu` operations inside a kernel. None needs a device library.

mod amdgpu;
mod buffers;
pub mod features;
mod ids;
pub mod modules;
mod reductions;
mod shuffles;

pub use buffers::check_buffer_access;
use dialects::Type;
pub use ids::is_query;
use lowering::ir::{Value, space};
pub use reductions::partial_results;

use super::{function::Lowerer, table::Lower};
use crate::{
    failure::Reading,
    ops::properties::{Operation, Properties},
};

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "gpu.return" => |l, op| l.return_from(op),
        "gpu.dynamic_shared_memory" => |l, op| l.dynamic_shared_memory(op),
        "gpu.barrier" | "amdgpu.lds_barrier" => |l, _| {
            l.host.barrier();
            Ok(())
        },
        "gpu.shuffle" => |l, op| l.shuffle_in_wave(op),
        "gpu.rotate" => |l, op| l.rotate_in_wave(op),
        "gpu.subgroup_broadcast" => |l, op| l.broadcast_in_wave(op),
        "gpu.subgroup_reduce" => |l, op| l.subgroup_reduce(op),
        "gpu.all_reduce" => |l, op| l.all_reduce(op),
        _ if is_query(name) => |l, op| l.query(op),
        _ => return amdgpu::lowering(name.strip_prefix("amdgpu.")?),
    })
}

impl<'c> Lowerer<'_, 'c> {
    fn lanes_in_wave(&self) -> u32 {
        self.wave_size.expect("the survey saw that this is a GPU")
    }

    fn word(&mut self, number: i64) -> Value {
        self.int(Type::I32, number)
    }

    /// Only the launch knows its size.
    fn dynamic_shared_memory(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (address, zero) = (self.own_global(operation, space::LOCAL)?, self.index(0));
        self.define(
            operation.output(),
            [address, address, zero, zero, zero][..].into(),
        )
    }
}
