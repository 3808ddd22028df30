//! What a kernel needs together with all that it may call.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use crate::{
    Error, Result,
    amdgpu::chip::Chip,
    ir::{Kernel, SymbolId, Symbols},
    mir::Launch,
};

pub struct Needs<'a> {
    pub symbol: SymbolId,
    pub name: String,
    pub kernel: Arc<Kernel>,
    pub launch: &'a Launch,
    pub usage: Usage,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub scalar_registers: u32,
    pub vector_registers: u32,
    pub stack_bytes: u32,
    /// How far into the hidden arguments the code may read.
    pub hidden_bytes: u32,
    /// Whether recursion or an unknown callee leaves the stack without a bound.
    pub is_unbounded: bool,
}

impl Usage {
    /// What any callable function may use.
    fn unknown(chip: Chip) -> Self {
        Self {
            scalar_registers: chip.scalar_limit().into(),
            vector_registers: chip.vgpr_limit(None),
            stack_bytes: 0,
            hidden_bytes: Launch::HIDDEN_BYTES,
            is_unbounded: true,
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            scalar_registers: self.scalar_registers.max(other.scalar_registers),
            vector_registers: self.vector_registers.max(other.vector_registers),
            stack_bytes: self.stack_bytes.max(other.stack_bytes),
            hidden_bytes: self.hidden_bytes.max(other.hidden_bytes),
            is_unbounded: self.is_unbounded || other.is_unbounded,
        }
    }
}

impl<'a> Needs<'a> {
    pub fn of_kernels(
        chip: Chip,
        symbols: &Symbols,
        launches: &[(SymbolId, &'a Launch)],
    ) -> Result<Vec<Self>> {
        let usages = usages(chip, launches);
        let kernels = launches
            .iter()
            .filter_map(|&(symbol, launch)| Some((symbol, launch, launch.kernel.clone()?)));
        let needs = kernels.map(|(symbol, launch, kernel)| {
            let mut usage = usages[symbol].expect("every function was visited");
            if usage.stack_bytes > chip.features().scratch_bytes {
                return Err(Error::new(
                    symbols[symbol].loc,
                    chip.exceeds_stack("kernel's stack"),
                ));
            }
            if usage.vector_registers > chip.fitting_share(Some(&kernel)) {
let message = "with `+cumode`, the functions that this kernel calls may need more registers than its largest workgroup leaves";
return Err(Error::new(symbols[symbol].loc, message));
}
// The hardware writes its inputs whether or not the code reads them.
            usage.scalar_registers = usage
                .scalar_registers
                .max(u32::from(chip.scalar_inputs(launch).wave_offset) + 1);
            usage.vector_registers = usage.vector_registers.max(if chip.packs_ids() {
                1
            } else {
                launch.work_item_axes.max(1).into()
            });
            Ok(Self {
                symbol,
                name: symbols[symbol].name.clone(),
                kernel,
                launch,
                usage,
            })
        });
        needs.collect()
    }

    /// The vector registers, and any accumulators after them.
    pub fn all_vector_registers(&self) -> u32 {
        match self.launch.accumulators {
            0 => self.usage.vector_registers,
            count => self.usage.vector_registers.next_multiple_of(4) + count,
        }
    }

    /// A kernel keeps more waves than it wants off a SIMD by asking for more registers.
    pub fn claimed_registers(&self, chip: Chip) -> u32 {
        let crowding = match self.kernel.waves_per_simd[1] {
            most if most == 0 || most >= chip.features().most_waves => 0,
            most => chip.share_of_registers(most + 1) + 1,
        };
        (crowding.min(chip.allowed_share(Some(&self.kernel)))).max(self.all_vector_registers())
    }

    pub fn descriptor_name(&self) -> String {
        format!("{}.kd", self.name)
    }

    pub fn argument_bytes(&self) -> u32 {
        match self.launch.uses_hidden_arguments {
            true => self.kernel.hidden_offset() + Launch::HIDDEN_BYTES,
            false => self
                .kernel
                .arguments
                .last()
                .map_or(0, |last| last.offset + last.size)
                .next_multiple_of(4),
        }
    }
}

/// Callees first. One that is still being visited, or is not defined here, could use anything.
fn usages(chip: Chip, launches: &[(SymbolId, &Launch)]) -> SecondaryMap<SymbolId, Option<Usage>> {
    let mut unvisited = SecondaryMap::<SymbolId, Option<&Launch>>::new();
    launches
        .iter()
        .for_each(|&(symbol, launch)| unvisited[symbol] = Some(launch));
    let mut usages = SecondaryMap::<SymbolId, Option<Usage>>::new();
    let mut path = Vec::new();
    for &(root, _) in launches {
        path.extend(
            unvisited[root]
                .take()
                .map(|launch| (root, launch, launch.callees.iter())),
        );
        while let Some((symbol, launch, callees)) = path.last_mut() {
            let (symbol, launch) = (*symbol, *launch);
            if let Some((callee, inner)) = callees
                .flatten()
                .find_map(|&callee| Some((callee, unvisited[callee].take()?)))
            {
                path.push((callee, inner, inner.callees.iter()));
                continue;
            }
            let own = Usage {
                scalar_registers: launch.scalar_registers,
                vector_registers: launch.vector_registers,
                hidden_bytes: launch.hidden_bytes,
                ..Usage::default()
            };
            let called = launch.callees.iter().map(|callee| {
                callee
                    .and_then(|callee| usages[callee])
                    .unwrap_or(Usage::unknown(chip))
            });
            let mut usage = called.fold(own, Usage::max);
            usage.stack_bytes = usage.stack_bytes.saturating_add(launch.frame_bytes);
            usages[symbol] = Some(usage);
            path.pop();
        }
    }
    usages
}
