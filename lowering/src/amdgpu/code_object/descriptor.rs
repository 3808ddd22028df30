//! The 64 bytes that tell the hardware how to start a kernel, and the directives for the same.

use std::fmt;

use super::needs::Needs;
use crate::amdgpu::chip::Chip;

/// The bit at which each part starts.
const RSRC3: u32 = 44 * 8;
const RSRC1: u32 = 48 * 8;
const RSRC2: u32 = 52 * 8;
const PROPERTIES: u32 = 56 * 8;

struct Field {
    /// Follows `.amdhsa_`.
    directive: &'static str,
    value: u32,
    /// The first bit, and what is stored from there on.
    stored: (u32, u32),
}

pub struct Descriptor {
    fields: Vec<Field>,
}

impl Descriptor {
    pub fn new(chip: Chip, needs: &Needs) -> Self {
        let (launch, usage) = (needs.launch, needs.usage);
        let field = |directive, value: u32, bit| Field {
            directive,
            value,
            stored: (bit, value),
        };
        let flag = |directive, is_set: bool, bit| field(directive, is_set.into(), bit);
        let in_blocks = |directive, value: u32, bit, count: u32, size: u32| Field {
            directive,
            value,
            stored: (bit, count.div_ceil(size) - 1),
        };
        let (vectors, claimed) = (usage.vector_registers, needs.claimed_registers(chip));
        let mut fields = vec![
            field("group_segment_fixed_size", launch.local_bytes, 0),
            field("private_segment_fixed_size", usage.stack_bytes, 32),
            field("kernarg_size", needs.argument_bytes(), 64),
            field(
                "user_sgpr_count",
                chip.scalar_inputs(launch).user_count.into(),
                RSRC2 + 1,
            ),
            flag(
                "user_sgpr_dispatch_ptr",
                launch.uses_dispatch_packet,
                PROPERTIES + 1,
            ),
            flag(
                "user_sgpr_kernarg_segment_ptr",
                launch.uses_arguments,
                PROPERTIES + 3,
            ),
            flag("uses_dynamic_stack", usage.is_unbounded, PROPERTIES + 11),
            flag(
                "system_sgpr_workgroup_id_x",
                launch.uses_workgroup_ids[0],
                RSRC2 + 7,
            ),
            flag(
                "system_sgpr_workgroup_id_y",
                launch.uses_workgroup_ids[1],
                RSRC2 + 8,
            ),
            flag(
                "system_sgpr_workgroup_id_z",
                launch.uses_workgroup_ids[2],
                RSRC2 + 9,
            ),
            field(
                "system_vgpr_workitem_id",
                launch.work_item_axes.saturating_sub(1).into(),
                RSRC2 + 11,
            ),
            in_blocks("next_free_vgpr", claimed, RSRC1, claimed, 8),
            field(
                "float_denorm_mode_32",
                if launch.flushes_f32 { 0 } else { 3 },
                RSRC1 + 16,
            ),
            field("float_denorm_mode_16_64", 3, RSRC1 + 18),
        ];
        if !chip.is_gfx12() {
            fields.extend([
                flag("dx10_clamp", true, RSRC1 + 21),
                flag("ieee_mode", true, RSRC1 + 23),
            ]);
        }
        if chip.is_architected() {
            fields.push(flag("enable_private_segment", launch.uses_scratch(), RSRC2));
        } else {
            fields.extend([
                flag("user_sgpr_private_segment_buffer", true, PROPERTIES),
                flag(
                    "user_sgpr_flat_scratch_init",
                    launch.uses_flat_scratch,
                    PROPERTIES + 5,
                ),
                flag(
                    "system_sgpr_private_segment_wavefront_offset",
                    launch.uses_scratch(),
                    RSRC2,
                ),
            ]);
        }
        let scalars = usage.scalar_registers;
        if chip.is_gfx9() {
            fields.extend([
                field(
                    "user_sgpr_kernarg_preload_length",
                    launch.preloaded_words.into(),
                    PROPERTIES + 16,
                ),
                in_blocks(
                    "next_free_sgpr",
                    scalars,
                    RSRC1 + 6,
                    scalars + chip.special_scalars(),
                    8,
                ),
                in_blocks(
                    "accum_offset",
                    vectors.next_multiple_of(4),
                    RSRC3,
                    vectors,
                    4,
                ),
            ]);
        } else {
            fields.extend([
                // Every wave gets all the scalar registers.
                Field {
                    directive: "next_free_sgpr",
                    value: scalars,
                    stored: (0, 0),
                },
                flag("wavefront_size32", true, PROPERTIES + 10),
                flag(
                    "workgroup_processor_mode",
                    !needs.kernel.has_one_compute_unit,
                    RSRC1 + 29,
                ),
                flag("memory_ordered", true, RSRC1 + 30),
                flag("forward_progress", true, RSRC1 + 31),
            ]);
        }
        Self { fields }
    }

    pub fn bytes(&self) -> [u8; 64] {
        let mut words = [0_u32; 16];
        for &Field {
            stored: (bit, value),
            ..
        } in &self.fields
        {
            words[bit as usize / 32] |= value << (bit % 32);
        }
        std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.fields
            .iter()
            .try_for_each(|field| writeln!(f, "\t\t.amdhsa_{} {}", field.directive, field.value))
    }
}
