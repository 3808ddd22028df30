//! What a function finds in its registers when it starts, and how a kernel loads its arguments.

use dialects::Op;

use super::{Select, memory::scalar_load_row, sources::Source, words};
use crate::{
    Result,
    amdgpu::{
        launch::MOST_USER_REGISTERS,
        registers::{SCALAR, VECTOR, WORKGROUP_X, WORKGROUP_YZ, class, sgpr, tuple_class, vgpr},
        table::op,
    },
    cfg::Block,
    ir::{Axis, Function, GpuOp, Kernel, Opcode, Value},
    mir::{Launch, Operand, PhysReg, VReg},
    operands,
};

/// In a callable function, this holds the three work-item IDs, in ten bits each.
pub const PACKED_IDS: PhysReg = vgpr(31);

/// The scalar inputs that every call passes on, each with its register.
pub const PASSED_ON: [(GpuOp, PhysReg); 5] = [
    (GpuOp::DispatchPacket, sgpr(4)),
    (GpuOp::HiddenArguments, sgpr(8)),
    (GpuOp::WorkgroupId(Axis::X), sgpr(12)),
    (GpuOp::WorkgroupId(Axis::Y), sgpr(13)),
    (GpuOp::WorkgroupId(Axis::Z), sgpr(14)),
];

/// The registers that the code has asked for so far.
#[derive(Default)]
pub struct Inputs {
    scalars: Vec<(GpuOp, VReg)>,
    /// One for each axis, or all packed in the first.
    work_item_ids: [Option<VReg>; 3],
    pub return_address: Option<VReg>,
    /// The words of a kernel's hidden arguments, each with its offset. They load with the others.
    pub hidden_words: Vec<(Value, u32)>,
}

/// The end of the last hidden argument that is loaded, or of them all if their address gets away.
fn hidden_bytes_read(function: &Function) -> u32 {
    let is_base = |&value: &Value| function.opcode(value) == Opcode::Gpu(GpuOp::HiddenArguments);
    let bases = function.values().filter(is_base);
    let mut pending: Vec<(Value, i64)> = bases.map(|base| (base, 0)).collect();
    let mut end = 0;
    while let Some((address, offset)) = pending.pop() {
        for user in function.users(address) {
            let sum = function.matches(user, Op::PtrAdd);
            if let Some(step) = sum.and_then(|[_, step]| function.as_signed(step)) {
                pending.push((user, offset.saturating_add(step)));
            } else if let Opcode::Load(_) = function.opcode(user) {
                end = end.max(offset.saturating_add(function.ty(user).bytes().into()));
            } else {
                return Launch::HIDDEN_BYTES;
            }
        }
    }
    end.min(Launch::HIDDEN_BYTES.into()) as u32
}

impl Select<'_, '_> {
    pub(super) fn scalar_input(&mut self, input: GpuOp) -> Result<VReg> {
        match (input, &self.function.attributes.kernel) {
            (GpuOp::KernelArguments, None) => Err(self.error("only a kernel has kernel arguments")),
            (GpuOp::HiddenArguments, Some(kernel)) => {
                let base = self.hidden_argument_base();
                Ok(self.build(
                    op::S_ADD_U64,
                    operands![base, i64::from(kernel.hidden_offset())],
                ))
            }
            (GpuOp::WorkgroupId(axis), _) if self.state.chip.is_gfx12() => {
                self.launch().uses_workgroup_ids[axis as usize] = true;
                Ok(match axis {
                    Axis::X => self.build(op::S_MOV_B32, operands![WORKGROUP_X]),
                    Axis::Y => self.build(op::S_AND_B32, operands![WORKGROUP_YZ, 0xffff]),
                    Axis::Z => self.build(op::S_LSHR_B32, operands![WORKGROUP_YZ, 16]),
                })
            }
            _ => Ok(self.request(input)),
        }
    }

    /// A kernel's own arguments, which the hidden ones follow.
    pub(super) fn hidden_argument_base(&mut self) -> VReg {
        self.launch().uses_hidden_arguments = true;
        self.request(GpuOp::KernelArguments)
    }

    fn request(&mut self, input: GpuOp) -> VReg {
        if let Some(vreg) = self.requested(input) {
            return vreg;
        }
        let vreg = self
            .machine
            .new_vreg(if matches!(input, GpuOp::WorkgroupId(_)) {
                class::S32
            } else {
                class::S64
            });
        self.state.inputs.scalars.push((input, vreg));
        vreg
    }

    fn requested(&self, input: GpuOp) -> Option<VReg> {
        let found = self
            .state
            .inputs
            .scalars
            .iter()
            .find(|&&(known, _)| known == input);
        found.map(|&(_, vreg)| vreg)
    }

    /// The register with a work-item ID, and its offset there if others may share the register.
    pub(super) fn work_item_input(&mut self, axis: Axis) -> (Source, Option<u32>) {
        let function = self.function;
        let kernel = function.attributes.kernel.as_ref();
        let is_packed = kernel.is_none() || self.state.chip.packs_ids();
        let launch = self.launch();
        launch.work_item_axes = launch.work_item_axes.max(axis as u8 + 1);
        let slot = &mut self.state.inputs.work_item_ids[if is_packed { 0 } else { axis as usize }];
        let word = Source::vector(*slot.get_or_insert_with(|| self.machine.new_vreg(class::V32)));
        // The hardware leaves the fields of the axes that a kernel does not enable zero.
        let is_alone = axis == Axis::X && kernel.is_some() && !self.state.uses_other_axes;
        (word, (is_packed && !is_alone).then_some(10 * axis as u32))
    }

    /// All three work-item IDs, as a callee expects them.
    pub(super) fn packed_ids(&mut self) -> VReg {
        let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| self.work_item_input(axis));
        let mut packed = x.0;
        for (axis, (word, field)) in [(1, y), (2, z)] {
            if field.is_none() {
                let shifted = self.binary(Op::Shl, word, Source::constant(10 * axis));
                packed = self.binary(Op::Or, packed, shifted);
            }
        }
        self.place(packed, VECTOR, 1)
    }

    pub(super) fn enter(&mut self) -> Result<()> {
        let function = self.function;
        let needed =
            function
                .instructions(Block::ENTRY)
                .map_while(|value| match function.opcode(value) {
                    Opcode::Parameter(index) => Some((value, index as usize)),
                    _ => None,
                });
        let parameters: Vec<(Value, usize)> =
            needed.filter(|&(value, _)| self.is_needed(value)).collect();
        self.launch().flushes_f32 = function.attributes.denormals.may_flush_f32;
        self.launch().local_bytes = function.attributes.local_bytes;
        self.launch().hidden_bytes = hidden_bytes_read(function);
        self.launch().kernel = function.attributes.kernel.clone();
        match &function.attributes.kernel {
            Some(kernel) => {
                let offsets = parameters
                    .iter()
                    .map(|&(value, index)| (value, kernel.parameter_offsets[index]));
                let mut hidden = std::mem::take(&mut self.state.inputs.hidden_words);
                hidden.sort_by_key(|&(_, offset)| offset);
                self.enter_kernel(kernel, &offsets.chain(hidden).collect::<Vec<_>>());
                Ok(())
            }
            None => {
                let scalars = PASSED_ON
                    .into_iter()
                    .filter_map(|(input, register)| Some((self.requested(input)?, register)));
                let ids = self.state.inputs.work_item_ids[0].map(|vreg| (vreg, PACKED_IDS));
                let inputs = scalars.chain(ids).collect();
                self.enter_callable(inputs, &parameters)
            }
        }
    }

    /// Each parameter comes with its offset among the arguments, and those rise.
    fn enter_kernel(&mut self, kernel: &Kernel, parameters: &[(Value, u32)]) {
        let arguments = (!parameters.is_empty()).then(|| self.request(GpuOp::KernelArguments));
        let is_requested = |input| self.requested(input).is_some();
        let (packet, own) = (
            is_requested(GpuOp::DispatchPacket),
            is_requested(GpuOp::KernelArguments),
        );
        let ids = [Axis::X, Axis::Y, Axis::Z].map(|axis| is_requested(GpuOp::WorkgroupId(axis)));
        let (chip, has_calls) = (self.state.chip, self.machine.frame.has_calls);
        let launch = self.launch();
        (launch.uses_dispatch_packet, launch.uses_arguments) = (packet, own);
        for (is_used, is_requested) in launch.uses_workgroup_ids.iter_mut().zip(ids) {
            *is_used |= is_requested || has_calls;
        }
        launch.uses_flat_scratch |= has_calls;
        let offset_of = |&(_, offset): &(Value, u32)| offset;
        let function = self.function;
        let end_of =
            |parameter: &(Value, u32)| offset_of(parameter) + function.ty(parameter.0).bytes();
        let launch = self.launch();
        let room = 4 * u32::from(MOST_USER_REGISTERS - chip.scalar_inputs(launch).preloaded);
        let limit = if chip.is_gfx9() {
            kernel.preloaded_bytes.min(room)
        } else {
            0
        };
        let (preloaded, mut rest) =
            parameters.split_at(parameters.partition_point(|each| end_of(each) <= limit));
        launch.preloaded_words = preloaded.last().map_or(0, end_of).div_ceil(4) as u8;
        let layout = chip.scalar_inputs(launch);
        // Narrow parameters share their words.
        let groups = preloaded.chunk_by(|a, b| offset_of(a) / 4 == offset_of(b) / 4);
        let groups: Vec<_> = groups
            .map(|group| {
                let count = words(function.ty(group[0].0));
                (group, self.machine.new_vreg(tuple_class(SCALAR, count)))
            })
            .collect();
        let arrivals = groups.iter().map(|&(group, vreg)| {
            (
                vreg,
                sgpr(layout.preloaded + (offset_of(&group[0]) / 4) as u8),
            )
        });
        let scalars = self
            .state
            .inputs
            .scalars
            .iter()
            .map(|&(input, vreg)| (vreg, layout.register(input)));
        let vectors = (0..)
            .zip(self.state.inputs.work_item_ids)
            .filter_map(|(index, vreg)| Some((vreg?, vgpr(index))));
        let inputs: Vec<_> = scalars
            .chain(arrivals)
            .chain(vectors)
            .map(|(vreg, register)| Operand::fixed(vreg, register).defined())
            .collect();
        self.emit(op::ENTRY, inputs);

        for (group, vreg) in groups {
            group.iter().for_each(|parameter| {
                self.define_argument(parameter.0, vreg, offset_of(parameter))
            });
        }
        while let (Some(first), Some(arguments)) = (rest.first(), arguments) {
            // An even start keeps each pair aligned in the registers.

            let start = offset_of(first) & !7;
            let reach = rest
                .iter()
                .take_while(|parameter| end_of(parameter) - start <= 64)
                .count();
            let words_for = |count: usize| {
                (end_of(&rest[count - 1]) - start)
                    .div_ceil(4)
                    .next_power_of_two()
            };
            // The runtime rounds the segment up to 16 bytes, and no further.
            let segment_end =
                (kernel.hidden_offset().max(end_of(&rest[rest.len() - 1]))).next_multiple_of(16);
            let count = (1..=reach)
                .rev()
                .find(|&count| start + 4 * words_for(count) <= segment_end)
                .unwrap_or(1);
            let words = words_for(count);
            let loaded = self.build(
                scalar_load_row(words),
                operands![arguments, i64::from(start), 0],
            );
            let placed = rest[..count]
                .iter()
                .map(|parameter| (parameter.0, offset_of(parameter) - start));
            self.unpack_arguments(loaded, words, &placed.collect::<Vec<_>>());
            rest = &rest[count..];
        }
    }

    /// Defines parameters from their byte offsets in a loaded tuple.
    fn unpack_arguments(&mut self, loaded: VReg, count: u32, parameters: &[(Value, u32)]) {
        let (mut sizes, mut indices, mut at) = (Vec::new(), Vec::new(), 0);
        for &(parameter, offset) in parameters {
            while at <= offset / 4 {
                sizes.push(if at == offset / 4 {
                    words(self.function.ty(parameter))
                } else {
                    1
                });
                at += sizes[sizes.len() - 1];
            }
            indices.push(sizes.len() - 1);
        }
        sizes.extend((at..count).map(|_| 1));
        let parts = self.split(loaded, SCALAR, sizes.into_iter());
        for (&(parameter, offset), index) in parameters.iter().zip(indices) {
            self.define_argument(parameter, parts[index], offset);
        }
    }

    /// Defines a parameter from the registers that hold its `offset`.
    fn define_argument(&mut self, parameter: Value, holder: VReg, offset: u32) {
        let mut word = Source::scalar(holder);
        if !offset.is_multiple_of(4) {
            word = self.binary(Op::LShr, word, Source::constant(8 * i64::from(offset % 4)));
        }
        let vreg = self.place(word, SCALAR, words(self.function.ty(parameter)));
        self.define(parameter, vreg);
    }
}
