//! Kernels: how they are launched, and where their arguments lie.

use std::sync::Arc;

use dialects::{Element, Type};
use lowering::{
    Target,
    ir::{Access, GpuOp, Kernel, KernelArgument, Opcode, Parameter, Signature, space},
};
use melior::ir::{Attribute, ValueLike, operation::OperationLike};

use super::function::Walker;
use crate::{
    failure::Reading,
    layout::align_log2,
    lower::{SMALL_BUFFER, host::Leaves},
    ops::properties::{Contents, Makeup, Operand, Operation, Properties, llvm_number, makeup},
    target::quoted_words,
};

/// The most work-items that the hardware puts in a workgroup.
const MAX_WORKGROUP_SIZE: u32 = 1024;
/// What upstream allows a `rocdl.kernel` that says nothing.
const ROCDL_WORKGROUP_SIZE: u32 = 256;
/// The most bytes of arguments. An offset among them fits in every chip's scalar loads.
const MAX_ARGUMENT_BYTES: u64 = 1 << 19;
/// The arguments start at a multiple of 16 bytes.
const SEGMENT: Access = Access {
    class: lowering::ir::AliasClass::ANY,
    align_log2: 4,
    space: space::CONSTANT,
    volatile: false,
    in_line: false,
    ordering: lowering::ir::Ordering::NotAtomic,
    scope: lowering::ir::Scope::System,
    hints: lowering::ir::Hints::empty(),
};

pub fn is_kernel(function: Operation) -> bool {
    const AMDGPU_KERNEL: u32 = 91;
    llvm_number(function, "CConv") == Some(AMDGPU_KERNEL) || function.has_attribute("rocdl.kernel")
}

/// Refuses what a function or a call may say to LLVM's AMDGPU back end, but not to ours.
pub fn check_for_gpu(owner: Operation, target: &dyn Target) -> Reading<()> {
    let lists = ["arg_attrs", "res_attrs"].map(|name| owner.property(name));
    let has = |name| {
        let mut dictionaries = lists.into_iter().flatten().flat_map(Contents::elements);
        dictionaries.any(|each| each.entry(name).is_some())
    };
    // On a kernel it only asks for the argument to be loaded early.
    if has("llvm.inreg") && !is_kernel(owner) {
        return Err("`inreg` is not supported: functions pass values in vector registers".into());
    }
    let (own, name) = (target.subgroup_size(), target.identity().name);
    let other = format!("+wavefrontsize{}", if own == 32 { 64 } else { 32 });
    if has_feature(owner, &other) {
        return Err(format!(
            "`{other}` is not supported: a wave on {name} has {own} lanes"
        ));
    }
    match ["+tgsplit", "+precise-memory"]
        .into_iter()
        .find(|feature| has_feature(owner, feature))
    {
        Some(feature) => Err(format!("`{feature}` is not supported")),
        None => Ok(()),
    }
}

/// Whether the last mention of a feature, such as `+cumode`, has this sign.
fn has_feature(owner: Operation, feature: &str) -> bool {
    let listed = owner.property("target_features");
    let listed = listed.map(|list| quoted_words(&list)).unwrap_or_default();
    let passed = passed_through(owner, "target-features").and_then(Contents::text);
    let passed = String::from_utf8_lossy(passed.unwrap_or_default());
    let mut all = listed.iter().map(String::as_str).chain(passed.split(','));
    all.rfind(|each| each.get(1..) == feature.get(1..)) == Some(feature)
}

/// The fewest and the most waves on a SIMD. Zero is no bound.
fn waves_per_simd(function: Operation) -> Reading<[u32; 2]> {
    let Some(text) = passed_through(function, "amdgpu-waves-per-eu").and_then(Contents::text)
    else {
        let fewest = function
            .attribute("rocdl.waves_per_eu")
            .ok()
            .and_then(Contents::number);
        return Ok([fewest.unwrap_or(0) as u32, 0]);
    };
    let text = String::from_utf8_lossy(text);
    let (fewest, most) = text.split_once(',').unwrap_or((&text, "0"));
    match [fewest, most].map(|bound| bound.trim().parse()) {
        [Ok(fewest), Ok(most)] if fewest <= most || most == 0 => Ok([fewest, most]),
        _ => Err(format!(
            "`amdgpu-waves-per-eu` must be one number or a range, not `{text}`"
        )),
    }
}

/// The launch of a kernel, without its arguments.
fn workgroup(function: Operation) -> Reading<Kernel> {
    let attribute = |name| function.attribute(name).ok();
    let sizes = ["rocdl.reqd_work_group_size", "reqd_work_group_size"];
    let sizes = sizes.into_iter().find_map(attribute).map(|sizes| {
        let mut sizes = sizes.numbers().map(|size| size as u32);
        [(); 3].map(|()| sizes.next().unwrap_or(1))
    });
    let flat = attribute("rocdl.flat_work_group_size")
        .or_else(|| passed_through(function, "amdgpu-flat-work-group-size"))
        .and_then(|range| {
            let (_, most) = str::from_utf8(range.text()?).ok()?.split_once(',')?;
            most.trim().parse().ok()
        });
    let stated = attribute("rocdl.max_flat_work_group_size").and_then(Contents::number);
    let most = (sizes.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)))
        .or(flat)
        .or(stated.map(|most| most as u32))
        .unwrap_or(match function.has_attribute("rocdl.kernel") {
            true => ROCDL_WORKGROUP_SIZE,
            false => MAX_WORKGROUP_SIZE,
        });
    if !(1..=MAX_WORKGROUP_SIZE).contains(&most) {
        return Err(format!(
            "a workgroup has 1 to {MAX_WORKGROUP_SIZE} work-items, not {most}"
        ));
    }
    Ok(Kernel {
        max_workgroup_size: most,
        workgroup_size: sizes,
        has_one_compute_unit: has_feature(function, "+cumode"),
        waves_per_simd: waves_per_simd(function)?,
        unread_hidden_arguments: unread_hidden_arguments(function),
        ..Kernel::default()
    })
}

fn unread_hidden_arguments(function: Operation) -> Vec<&'static str> {
    const PROMISES: [(&str, &str); 6] = [
        ("amdgpu-no-hostcall-ptr", "hostcall_buffer"),
        ("amdgpu-no-multigrid-sync-arg", "multigrid_sync_arg"),
        ("amdgpu-no-heap-ptr", "heap_v1"),
        ("amdgpu-no-default-queue", "default_queue"),
        ("amdgpu-no-completion-action", "completion_action"),
        ("amdgpu-no-queue-ptr", "queue_ptr"),
    ];
    let passed = function.property("passthrough").into_iter();
    let names = passed
        .flat_map(Contents::elements)
        .filter_map(Contents::text);
    let promised = |name| PROMISES.iter().find(|known| known.0.as_bytes() == name);
    names.filter_map(promised).map(|known| known.1).collect()
}

/// The value of one of LLVM's attributes that the dialect has no name for.
fn passed_through<'c>(function: Operation<'c>, name: &str) -> Option<Attribute<'c>> {
    let mut pairs = function.property("passthrough")?.elements();
    let has_name = |pair: &Attribute<'c>| pair.element(0).and_then(Contents::text);
    let pair = pairs.find(|pair| has_name(pair) == Some(name.as_bytes()));
    pair?.element(1)
}

/// Whether the back end can take this as a parameter. The rest are loaded like any constant.
fn is_parameter(ty: Type, offset: u64) -> bool {
    !ty.is_vector()
        && ty.element() != Element::BF16
        && matches!(ty.bits(), 8 | 16 | 32 | 64)
        && offset.is_multiple_of(ty.bytes().into())
}

impl<'c> Walker<'_, '_, 'c> {
    /// Lays out the arguments as LLVM does, and defines them.
    pub fn open_kernel(
        &mut self,
        function: Operation<'c>,
        arguments: impl Iterator<Item = Operand<'c>>,
    ) -> Reading<()> {
        let (mut kernel, mut signature) = (workgroup(function)?, Signature::default());
        let (mut end, mut preloads) = (0_u64, true);
        for (index, argument) in arguments.enumerate() {
            let find = |name| function.property("arg_attrs")?.element(index)?.entry(name);
            let shape = self.shape(argument)?;
            let in_place = find("llvm.byref").and_then(Contents::as_type);
            let stored = (self.caches.shapes).of(in_place.unwrap_or(argument.r#type()))?;
            let stated = in_place.and(find("llvm.align")).and_then(Contents::number);
            let align_log2 = align_log2(stated)?.unwrap_or(stored.align_log2);
            let offset = end.next_multiple_of(1 << align_log2);
            end = offset + stored.size;
            if end > MAX_ARGUMENT_BYTES {
                return Err(format!(
                    "a kernel's arguments may take at most {MAX_ARGUMENT_BYTES} bytes"
                ));
            }
            preloads &= find("llvm.inreg").is_some() && in_place.is_none();
            if preloads {
                kernel.preloaded_bytes = end as u32;
            }
            let is_pointer = matches!(makeup(argument.r#type()), Makeup::Pointer { .. });
            kernel.arguments.push(KernelArgument {
                offset: offset as u32,
                size: stored.size as u32,
                align_log2,
                space: (is_pointer && in_place.is_none() && stored.size <= 8)
                    .then_some(shape.space),
            });

            let mut leaves = Leaves::new();
            for (ty, within) in shape.leaves()? {
                let offset = offset + within;
                leaves.push(if in_place.is_some() {
                    if ty != Type::I64 {
                        return Err("a `byref` argument is in the constant address space".into());
                    }
                    let segment = self.wave_input(GpuOp::KernelArguments, Type::I64);
                    self.builder.offset(segment, offset as i64)
                } else if is_parameter(ty, offset) {
                    let number = signature.parameters.len() as u32;
                    kernel.parameter_offsets.push(offset as u32);
                    kernel
                        .small_buffers
                        .extend(find(SMALL_BUFFER).map(|_| number));
                    signature.parameters.push(Parameter {
                        no_alias: find("llvm.noalias").is_some(),
                        ..Parameter::new(ty)
                    });
                    self.parameter(Opcode::Parameter(number), ty)
                } else {
                    let segment = self.wave_input(GpuOp::KernelArguments, Type::I64);
                    let address = self.builder.offset(segment, offset as i64);
                    self.builder.load(ty, address, SEGMENT.at_offset(offset))
                });
            }
            self.define_leaves(argument, leaves)?;
        }
        self.builder.signature = Arc::new(signature);
        self.builder.attributes.kernel = Some(Arc::new(kernel));
        Ok(())
    }
}
