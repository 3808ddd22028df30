//! What the runtime reads about each kernel: a MessagePack map in a note, or YAML in assembly.

use rmpv::Value;

use super::needs::Needs;
use crate::{amdgpu::chip::Chip, ir::space};

const NT_AMDGPU_METADATA: u32 = 32;

/// The hidden arguments, each with its offset and size. The runtime fills only those that are listed.
const HIDDEN: [(&str, u32, u32); 20] = [
    ("block_count_x", 0, 4),
    ("block_count_y", 4, 4),
    ("block_count_z", 8, 4),
    ("group_size_x", 12, 2),
    ("group_size_y", 14, 2),
    ("group_size_z", 16, 2),
    ("remainder_x", 18, 2),
    ("remainder_y", 20, 2),
    ("remainder_z", 22, 2),
    ("global_offset_x", 40, 8),
    ("global_offset_y", 48, 8),
    ("global_offset_z", 56, 8),
    ("grid_dims", 64, 2),
    ("hostcall_buffer", 80, 8),
    ("multigrid_sync_arg", 88, 8),
    ("heap_v1", 96, 8),
    ("default_queue", 104, 8),
    ("completion_action", 112, 8),
    ("dynamic_lds_size", 120, 4),
    ("queue_ptr", 200, 8),
];

/// The end of the grid's sizes. Some arguments past it make the runtime allocate, or start a thread.
const SIZES_END: u32 = 24;

/// With the keys in order, as LLVM's assembler writes them.
fn map(mut entries: Vec<(&str, Value)>) -> Value {
    entries.sort_by_key(|&(key, _)| key);
    Value::Map(
        entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    )
}

pub fn describe(chip: Chip, kernels: &[Needs]) -> Value {
    let names = chip.names();
    map(vec![
        (
            "amdhsa.kernels",
            kernels
                .iter()
                .map(|kernel| describe_kernel(chip, kernel))
                .collect(),
        ),
        (
            "amdhsa.target",
            format!("{}--{}", names.triple, names.cpu).into(),
        ),
        ("amdhsa.version", [1, 2].into_iter().collect()),
    ])
}

fn describe_kernel(chip: Chip, needs: &Needs) -> Value {
    let (kernel, usage) = (&needs.kernel, needs.usage);
    let align_log2 = kernel
        .arguments
        .iter()
        .map(|argument| argument.align_log2)
        .fold(3, u8::max);
    let mut entries = vec![
        (".name", needs.name.as_str().into()),
        (".symbol", needs.descriptor_name().into()),
        (".args", describe_arguments(needs).into()),
        (".kernarg_segment_size", needs.argument_bytes().into()),
        (".kernarg_segment_align", (1_u32 << align_log2).into()),
        (".group_segment_fixed_size", needs.launch.local_bytes.into()),
        (".private_segment_fixed_size", usage.stack_bytes.into()),
        (".uses_dynamic_stack", usage.is_unbounded.into()),
        (".max_flat_workgroup_size", kernel.max_workgroup_size.into()),
        (".wavefront_size", chip.wave_size().into()),
        (
            ".sgpr_count",
            (usage.scalar_registers + chip.special_scalars()).into(),
        ),
        (".vgpr_count", needs.all_vector_registers().into()),
    ];
    entries.extend(
        kernel
            .workgroup_size
            .map(|size| (".reqd_workgroup_size", size.into_iter().collect())),
    );
    entries.push(if chip.is_gfx9() {
        (".agpr_count", needs.launch.accumulators.into())
    } else {
        (
            ".workgroup_processor_mode",
            u8::from(!kernel.has_one_compute_unit).into(),
        )
    });
    map(entries)
}

fn describe_arguments(needs: &Needs) -> Vec<Value> {
    let placed = |kind: &str, offset: u32, size: u32| {
        vec![
            (".value_kind", kind.into()),
            (".offset", offset.into()),
            (".size", size.into()),
        ]
    };
    let mut arguments = Vec::new();
    for argument in &needs.kernel.arguments {
        let (kind, space) = match argument.space {
            Some(space::FLAT) => ("global_buffer", Some("generic")),
            Some(space::GLOBAL) => ("global_buffer", Some("global")),
            Some(space::CONSTANT) => ("global_buffer", Some("constant")),
            Some(space::LOCAL) => ("dynamic_shared_pointer", Some("local")),
            _ => ("by_value", None),
        };
        let mut entries = placed(kind, argument.offset, argument.size);
        entries.extend(space.map(|space| (".address_space", space.into())));
        entries.extend((space == Some("local")).then(|| (".pointee_align", 16.into())));
        arguments.push(map(entries));
    }
    if needs.launch.uses_hidden_arguments {
        for (name, offset, size) in HIDDEN {
            let is_wanted = needs.usage.hidden_bytes > SIZES_END
                && !needs.kernel.unread_hidden_arguments.contains(&name);
            if offset < SIZES_END || is_wanted {
                let offset = needs.kernel.hidden_offset() + offset;
                arguments.push(map(placed(&format!("hidden_{name}"), offset, size)));
            }
        }
    }
    arguments
}

pub fn note(metadata: &Value) -> Vec<u8> {
    let mut packed = Vec::new();
    rmpv::encode::write_value(&mut packed, metadata).expect("a vector takes every write");
    let header = [7, packed.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    let mut note = [header.as_flattened(), b"AMDGPU\0\0", &packed].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    note
}

/// The assembler scans this for its own directives, and guesses each string's type. So strings
/// are tagged, and all but their plainest characters escaped.
pub fn yaml(value: &Value) -> String {
    let indented = |text: String| text.replace('\n', "\n  ");
    let lines: Vec<String> = match value {
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .map(|item| format!("- {}", indented(yaml(item))))
            .collect(),
        Value::Map(entries) => (entries.iter())
            .map(|(key, value)| {
                let is_block =
                    value.is_map() || value.as_array().is_some_and(|items| !items.is_empty());
                let text = format!("{}{}", if is_block { "\n" } else { " " }, yaml(value));
                format!("{}:{}", key.as_str().unwrap_or_default(), indented(text))
            })
            .collect(),
        Value::String(text) => {
            let escaped = text.as_str().unwrap_or_default().chars().map(|c| match c {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '-' => c.to_string(),
                _ => format!("\\U{:08x}", u32::from(c)),
            });
            vec![format!("!str \"{}\"", escaped.collect::<String>())]
        }
        _ => vec![value.to_string()],
    };
    lines.join("\n")
}
