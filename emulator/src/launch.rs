//! Launches a kernel: fills its arguments and registers as the descriptor asks, and runs the waves
//! of each workgroup from barrier to barrier.

use std::collections::HashMap;

use crate::{
    Chip, Conditions, Fault, Gpu, Kernel, Result,
    execute::{Stop, run},
    fail,
    memory::{Workgroup, noise},
    wave::{SCRATCH_DESCRIPTOR, SCRATCH_WAVE_OFFSET, TRAP_TEMPORARY, VECTOR, Wave},
};

/// What the runtime adds for a kernel whose stack has no known bound.
pub(crate) const DYNAMIC_STACK_BYTES: usize = 16 << 10;

/// The 64 bytes that the hardware reads to start a kernel.
struct Descriptor {
    address: u64,
    words: [u32; 16],
}

impl Descriptor {
    fn group_size(&self) -> u64 {
        self.words[0].into()
    }

    fn private_size(&self) -> u64 {
        self.words[1].into()
    }

    fn entry(&self) -> u64 {
        self.address
            .wrapping_add(u64::from(self.words[5]) << 32 | u64::from(self.words[4]))
    }

    /// A field of `COMPUTE_PGM_RSRC1`, `2` or `3`.
    fn resource(&self, register: usize, shift: u32, width: u32) -> u32 {
        self.words[[12, 13, 11][register - 1]] >> shift & ((1 << width) - 1)
    }

    /// A bit of the kernel code properties.
    fn has(&self, property: u32) -> bool {
        self.words[14] >> property & 1 != 0
    }

    fn user_sgpr_count(&self) -> usize {
        self.resource(2, 1, 5) as usize
    }

    /// How many words of the arguments are preloaded, and from which on.
    fn preload(&self) -> (usize, u64) {
        let field = self.words[14] >> 16;
        (field as usize & 0x7f, (field >> 7).into())
    }

    fn has_scratch(&self) -> bool {
        self.resource(2, 0, 1) != 0
    }
}

/// One launch, and where its packet and arguments are.
struct Dispatch {
    chip: Chip,
    conditions: Conditions,
    descriptor: Descriptor,
    block: [u32; 3],
    packet: u64,
    kernarg: u64,
    /// The words of the arguments that arrive in registers.
    preloaded: Vec<u32>,
}

impl Gpu {
    /// Runs `grid` workgroups of `block` work-items. Each argument is given as its bytes.
    pub fn launch(
        &mut self,
        name: &str,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: &[Vec<u8>],
    ) -> Result<()> {
        let Some(kernel) = self
            .kernels()
            .iter()
            .find(|kernel| kernel.name == name)
            .cloned()
        else {
            fail!("the metadata lists no kernel `{name}`");
        };
        let address = self.symbol(&kernel.descriptor)?;
        let (words, _) = self.read(address, 64)?.as_chunks();
        let descriptor = Descriptor {
            address,
            words: std::array::from_fn(|i| u32::from_le_bytes(words[i])),
        };
        check_description(&kernel, &descriptor, self.chip(), block)?;
        let segment = kernel_arguments(&kernel, [grid, block], self.dynamic_local_bytes, arguments);
        let kernarg = self.memory.allocate(segment?, false);
        let packet = self
            .memory
            .allocate(dispatch_packet(&kernel, grid, block, kernarg), false);
        let lacks_preloading = self.conditions.lacks_preloading;
        let (count, first) = descriptor.preload();
        let (words, _) = self.read(kernarg + 4 * first, 4 * count)?.as_chunks();
        let dispatch = Dispatch {
            preloaded: if lacks_preloading {
                Vec::new()
            } else {
                words.iter().copied().map(u32::from_le_bytes).collect()
            },
            chip: self.chip(),
            conditions: self.conditions,
            descriptor,
            block,
            packet,
            kernarg,
        };
        for group in 0..grid.iter().product() {
            self.run_workgroup(&dispatch, coordinates(group, grid))?;
        }
        Ok(())
    }

    fn run_workgroup(&mut self, dispatch: &Dispatch, id: [u32; 3]) -> Result<()> {
        let count = dispatch
            .block
            .iter()
            .product::<u32>()
            .div_ceil(dispatch.chip.wave_size() as u32);
        let waves = (0..count as usize).map(|index| dispatch.start_wave(index, id));
        let mut waves = waves.collect::<Result<Vec<_>>>()?;
        let local = noise(
            dispatch.descriptor.group_size() as usize + self.dynamic_local_bytes,
            1,
        );
        let mut group = Workgroup {
            global: &mut self.memory,
            local,
            unpublished: HashMap::new(),
        };
        // Waves in one work-group processor may sit on different caches.
        let shares_cache =
            dispatch.chip.generation() == 9 || dispatch.descriptor.resource(1, 29, 1) == 0;
        while !waves.is_empty() {
            let mut waiting = Vec::new();
            for mut wave in waves {
                let stop = run(&mut wave, &mut group, &self.code.instructions);
                let place = |fault| {
                    Fault(format!(
                        "{fault}, in wave {} of workgroup {id:?}",
                        wave.index
                    ))
                };
                match stop.map_err(place)? {
                    Stop::Barrier => waiting.push(wave),
                    Stop::End => {
                        self.work.instructions += wave.instructions;
                        self.work.round_trips += wave.waits.round_trips;
                    }
                    Stop::Return => fail!("a kernel returned"),
                }
            }
            group.unpublished.clear();
            for wave in &waiting {
                let stores = wave.waits.outstanding_stores(shares_cache);
                group
                    .unpublished
                    .extend(stores.map(|address| (address, wave.index)));
            }
            // Alternating the order exposes a missing barrier in either direction.
            waiting.reverse();
            waves = waiting;
        }
        Ok(())
    }
}

impl Dispatch {
    fn start_wave(&self, index: usize, group: [u32; 3]) -> Result<Wave> {
        let descriptor = &self.descriptor;
        let stack = if descriptor.has(11) {
            DYNAMIC_STACK_BYTES
        } else {
            0
        };
        let private_size = descriptor.private_size() as usize + stack;
        let private_size = if descriptor.has_scratch() {
            private_size
        } else {
            0
        };
        let mut wave = Wave::new(self.chip, index, descriptor.entry(), private_size);
        wave.conditions = self.conditions;
        // The first bytes load the same arguments, for firmware that cannot.
        wave.pc += if self.preloaded.is_empty() { 0 } else { 256 };
        wave.mode = descriptor.resource(1, 12, 8);
        let vgprs = (descriptor.resource(1, 0, 6) as u16 + 1) * 8;
        wave.reserved = match self.chip.generation() {
            9 => {
                let first_accumulator = ((descriptor.resource(3, 0, 6) as u16 + 1) * 4).min(vgprs);
                [first_accumulator, vgprs - first_accumulator]
            }
            _ => [vgprs, 0],
        };
        self.fill_scalars(&mut wave, group)?;

        let first = index * wave.size();
        let lanes = wave
            .size()
            .min(self.block.iter().product::<u32>() as usize - first);
        wave.set_exec(u64::MAX >> (64 - lanes));
        let dimensions = descriptor.resource(2, 11, 2) as usize + 1;
        for lane in 0..lanes {
            let ids = &coordinates((first + lane) as u32, self.block)[..dimensions];
            if self.chip.generation() != 10 {
                *wave.word(VECTOR, lane) = ids.iter().rev().fold(0, |packed, id| packed << 10 | id);
            } else {
                (VECTOR..)
                    .zip(ids)
                    .for_each(|(reg, &id)| *wave.word(reg, lane) = id);
            }
        }
        Ok(wave)
    }

    fn fill_scalars(&self, wave: &mut Wave, group: [u32; 3]) -> Result<()> {
        let descriptor = &self.descriptor;
        let pair = |address: u64| vec![address as u32, (address >> 32) as u32];
        let offered = [
            SCRATCH_DESCRIPTOR.to_vec(),
            pair(self.packet),
            pair(0), // The queue.
            pair(self.kernarg),
            pair(0), // The dispatch's number.
            vec![SCRATCH_DESCRIPTOR[0], SCRATCH_DESCRIPTOR[1] & 0xffff],
            vec![descriptor.private_size() as u32],
        ];
        let wanted = (0..)
            .zip(offered)
            .filter(|&(property, _)| descriptor.has(property));
        let mut user: Vec<u32> = wanted.flat_map(|(_, words)| words).collect();
        user.extend(&self.preloaded);
        if user.len() > descriptor.user_sgpr_count() {
            fail!("the descriptor enables more user SGPRs than it counts");
        }
        if self.chip.is_architected() && (descriptor.has(0) || descriptor.has(5)) {
            fail!("this chip passes no scratch registers");
        }
        let wanted = (7..)
            .zip(group)
            .filter(|&(bit, _)| descriptor.resource(2, bit, 1) != 0);
        let mut system: Vec<u32> = wanted.map(|(_, id)| id).collect();
        if self.chip.generation() == 12 {
            let [x, y, z] = std::array::from_fn(|axis| {
                (descriptor.resource(2, 7 + axis as u32, 1) != 0).then_some(group[axis])
            });
            let temporaries = &mut wave.scalars[usize::from(TRAP_TEMPORARY)..];
            temporaries[9] = x.unwrap_or(temporaries[9]);
            if y.or(z).is_some() {
                temporaries[7] = z.unwrap_or(0) << 16 | group[1];
            }
            system.clear();
        }
        if self.chip == Chip::Gfx1100 && descriptor.user_sgpr_count() + system.len() < 16 {
            fail!("gfx1100 needs at least 16 user and system SGPRs");
        }
        if descriptor.has_scratch() && !self.chip.is_architected() {
            system.push(SCRATCH_WAVE_OFFSET);
        }
        wave.scalars[..user.len()].copy_from_slice(&user);
        wave.scalars[descriptor.user_sgpr_count()..][..system.len()].copy_from_slice(&system);
        Ok(())
    }
}

fn check_description(
    kernel: &Kernel,
    descriptor: &Descriptor,
    chip: Chip,
    block: [u32; 3],
) -> Result<()> {
    let wave_size = if descriptor.has(10) { 32 } else { 64 };
    if wave_size != kernel.wave_size || wave_size != chip.wave_size() as u64 {
        fail!("the descriptor, the metadata and the chip differ on the wave size");
    }
    if (descriptor.group_size(), descriptor.private_size())
        != (kernel.group_size, kernel.private_size)
    {
        fail!("the descriptor and the metadata differ on the segment sizes");
    }
    if descriptor.private_size() * wave_size > chip.scratch_bytes_per_wave() {
        fail!("a wave cannot have so much scratch");
    }
    if !descriptor.address.is_multiple_of(64) || !descriptor.entry().is_multiple_of(256) {
        fail!("the descriptor or the entry point is misaligned");
    }
    if u64::from(block.iter().product::<u32>()) > kernel.max_workgroup_size {
        fail!("the kernel allows {} work-items", kernel.max_workgroup_size);
    }
    Ok(())
}

fn kernel_arguments(
    kernel: &Kernel,
    [grid, block]: [[u32; 3]; 2],
    dynamic_local_bytes: usize,
    given: &[Vec<u8>],
) -> Result<Vec<u8>> {
    // The runtime's segments are multiples of 16 bytes, and compilers round their loads up.
    let mut segment = noise(kernel.kernarg_size.next_multiple_of(16) as usize, 2);
    let mut given = given.iter();
    for argument in &kernel.arguments {
        let bytes = match argument.kind.strip_prefix("hidden_") {
            Some(kind) => {
                let axis = |name| {
                    ["x", "y", "z"]
                        .iter()
                        .position(|&axis| axis == name)
                        .unwrap_or(0)
                };
                let number = match kind.rsplit_once('_') {
                    Some(("block_count", name)) => grid[axis(name)],
                    Some(("group_size", name)) => block[axis(name)],
                    Some(("grid", "dims")) => 3,
                    Some(("dynamic_lds", "size")) => dynamic_local_bytes as u32,
                    _ => 0,
                };
                u128::from(number).to_le_bytes()[..argument.size].to_vec()
            }
            None => given.next().cloned().unwrap_or_default(),
        };
        if bytes.len() != argument.size
            || (argument.offset + argument.size) as u64 > kernel.kernarg_size
        {
            fail!("{} bytes do not fit {argument:?}", bytes.len());
        }
        segment[argument.offset..][..argument.size].copy_from_slice(&bytes);
    }
    if given.next().is_some() {
        fail!("the kernel takes fewer arguments");
    }
    Ok(segment)
}

fn dispatch_packet(kernel: &Kernel, grid: [u32; 3], block: [u32; 3], kernarg: u64) -> Vec<u8> {
    let halves = [0, 3, block[0], block[1], block[2], 0].map(|half| (half as u16).to_le_bytes());
    let [x, y, z] = std::array::from_fn(|axis| grid[axis] * block[axis]);
    let words = [
        x,
        y,
        z,
        kernel.private_size as u32,
        kernel.group_size as u32,
    ]
    .map(u32::to_le_bytes);
    let addresses = [0, kernarg, 0, 0].map(u64::to_le_bytes);
    [
        halves.as_flattened(),
        words.as_flattened(),
        addresses.as_flattened(),
    ]
    .concat()
}

/// X varies fastest.
fn coordinates(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [index % x, index / x % y, index / x / y]
}
