//! Where a thread is, and how large its workgroup and its grid are. All are worked out as `i32`.

use dialects::{Op, Type};
use lowering::ir::{Access, Axis, GpuOp, Opcode, Value, space};
use melior::ir::operation::OperationLike;

use crate::{
    failure::Reading,
    lower::{attributes::integers, function::Lowerer},
    ops::{
        properties::{Operation, Properties},
        structure,
    },
};

const AXES: [(&str, Axis); 3] = [("x", Axis::X), ("y", Axis::Y), ("z", Axis::Z)];
/// Where the runtime's hidden arguments hold the 16-bit sizes of a workgroup. The 32-bit counts of
/// workgroups come first.
const GROUP_SIZES: i64 = 12;

pub fn is_query(name: &str) -> bool {
    matches!(
        name.strip_prefix("gpu."),
        Some("thread_id" | "block_id" | "block_dim" | "grid_dim" | "global_id" | "lane_id")
            | Some("subgroup_size" | "subgroup_id" | "num_subgroups")
    ) || name.starts_with("rocdl.workgroup.dim.")
        || name.starts_with("rocdl.grid.dim.")
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn query(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (name, stated) = (
            structure::name(operation),
            self.keyword_of(operation, "dimension"),
        );
        let axis = AXES
            .iter()
            .position(|(axis, _)| name.ends_with(axis) || **axis == *stated);
        let (axis, bound) = (axis.unwrap_or(0), operation.number("upper_bound"));
        let word = match name.trim_end_matches(['x', 'y', 'z', '.']) {
            "gpu.thread_id" => self.thread_id(axis, bound),
            "gpu.block_id" => self.block_id(axis, bound),
            "gpu.block_dim" | "rocdl.workgroup.dim" => self.block_dim(axis),
            "gpu.grid_dim" | "rocdl.grid.dim" => self.grid_dim(axis),
            "gpu.lane_id" => self.lane_id(),
            "gpu.subgroup_id" => self.subgroup_id(),
            "gpu.num_subgroups" => self.subgroup_count(),
            // A grid has fewer than 2^32 threads along each axis.
            "gpu.global_id" => {
                let group = self.block_id(axis, None);
                self.thread_within(group, axis)
            }
            _ => self.word(self.lanes_in_wave().into()),
        };
        let bits = self.form(operation.output())?.leaf.bits();
        let result = self.resize(word, bits, Op::ZExt);
        self.give(operation, result)
    }

    /// The size that the function promises, by the name of `gpu`'s attribute.
    fn promised(&self, name: &str, axis: usize) -> Option<i64> {
        let sizes = integers(self.function.attribute(name).ok()?);
        (sizes.len() == AXES.len()).then(|| sizes[axis])
    }

    pub(super) fn known_block_size(&self, axis: usize) -> Option<i64> {
        self.promised("gpu.known_block_size", axis)
    }

    fn id(&mut self, input: GpuOp, bounds: [Option<i64>; 2]) -> Value {
        let bound = bounds
            .into_iter()
            .flatten()
            .min()
            .filter(|bound| (1..1 << 31).contains(bound));
        self.host
            .launch_input(input, bound.map(|bound| bound as u32))
    }

    fn thread_id(&mut self, axis: usize, bound: Option<i64>) -> Value {
        self.id(
            GpuOp::WorkItemId(AXES[axis].1),
            [bound, self.known_block_size(axis)],
        )
    }

    fn block_id(&mut self, axis: usize, bound: Option<i64>) -> Value {
        let known = self.promised("gpu.known_grid_size", axis);
        self.id(GpuOp::WorkgroupId(AXES[axis].1), [bound, known])
    }

    /// This thread's number along an axis, after those of `earlier` whole workgroups.
    fn thread_within(&mut self, earlier: Value, axis: usize) -> Value {
        let size = self.block_dim(axis);
        let (start, own) = (self.mul(earlier, size), self.thread_id(axis, None));
        self.add(start, own)
    }

    fn block_dim(&mut self, axis: usize) -> Value {
        if let Some(size) = self.known_block_size(axis) {
            return self.word(size);
        }
        let pair = self.hidden_argument(GROUP_SIZES + axis as i64 / 2 * 4);
        let size = self.binary_int(Op::LShr, pair, 16 * (axis as i64 % 2));
        // A size is at most 1024, and a narrow one keeps products narrow.
        self.binary_int(Op::And, size, 0x7ff)
    }

    fn grid_dim(&mut self, axis: usize) -> Value {
        match self.promised("gpu.known_grid_size", axis) {
            Some(size) => self.word(size),
            None => self.hidden_argument(4 * axis as i64),
        }
    }

    fn hidden_argument(&mut self, offset: i64) -> Value {
        let start = self.host.launch_input(GpuOp::HiddenArguments, None);
        let address = self.binary_int(Op::PtrAdd, start, offset);
        let access = Access {
            align_log2: 2,
            space: space::CONSTANT,
            ..Access::default()
        };
        self.effect(Opcode::Load(access), Type::I32, &[address])
    }

    pub(super) fn lane_id(&mut self) -> Value {
        let (all, zero) = (self.word(-1), self.word(0));
        let halves = [GpuOp::CountLowLanes, GpuOp::CountHighLanes].into_iter();
        (halves.take(self.lanes_in_wave() as usize / 32)).fold(zero, |count, half| {
            self.effect(Opcode::Gpu(half), Type::I32, &[all, count])
        })
    }

    /// Waves take a workgroup's threads in order, x first.
    pub(super) fn subgroup_id(&mut self) -> Value {
        let plane = self.thread_id(2, None);
        let linear = [1, 0]
            .into_iter()
            .fold(plane, |outer, axis| self.thread_within(outer, axis));
        self.binary_int(Op::UDiv, linear, self.lanes_in_wave().into())
    }

    pub(super) fn subgroup_count(&mut self) -> Value {
        let ([x, y, z], size) = (
            [0, 1, 2].map(|axis| self.block_dim(axis)),
            i64::from(self.lanes_in_wave()),
        );
        let plane = self.mul(x, y);
        let threads = self.mul(plane, z);
        let rounded = self.binary_int(Op::Add, threads, size - 1);
        self.binary_int(Op::UDiv, rounded, size)
    }
}
