//! Makes a test's calls and launches in the GPU emulator.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use bench::launch::from_emulator;
use dialects::{Signedness, Type};
use emulator::Gpu;
use lowering::interpret::{Argument, Datum, Lane};

use super::{
    call::{self, Call, Seen},
    directives::Launch,
    llvm::Reference,
};

/// Fills the bits of a register that the convention leaves undefined.
const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

pub fn run(
    hsaco: &Path,
    reference: &Reference,
    calls: &[Call],
    is_llvms: bool,
) -> Result<Vec<Seen>> {
    let mut gpu = Gpu::load(&fs::read(hsaco)?).map_err(from_emulator)?;
    gpu.conditions.excuses_llvm = is_llvms;
    let mut make = |call: &Call| {
        // Old and new firmware take turns.
        gpu.conditions.lacks_preloading ^= true;
        make_call(&mut gpu, reference, call)
    };
    (calls.iter())
        .map(|call| make(call).with_context(|| call.run.to_string()))
        .collect()
}

fn make_call(gpu: &mut Gpu, reference: &Reference, call: &Call) -> Result<Seen> {
    let name = &call.run.function;
    let signature = reference.signature(name)?;
    let (mut buffers, mut values) = (Vec::new(), Vec::new());
    for (argument, &ty) in call.arguments.iter().zip(&signature.parameters) {
        let lanes: Vec<u128> = match argument {
            Argument::Value(value) => (0..ty.lanes() as usize).map(|i| value.lane(i)).collect(),
            Argument::Buffer(bytes) => {
                let address = gpu.allocate(bytes);
                buffers.push((address, bytes.len()));
                vec![address.into()]
            }
        };
        values.push((ty, lanes));
    }
    let results = match call.run.launch {
        Some(shape) => launch(gpu, reference, call, shape, values).map(|()| Vec::new())?,
        None => {
            let pieces = (values.iter().zip(&signature.extensions))
                .flat_map(|((ty, lanes), &extension)| to_words(*ty, lanes, extension));
            let made = gpu.call(&emulator::Call {
                function: name,
                arguments: &[pieces.collect()],
                result_words: signature.results.iter().map(|&ty| word_count(ty)).sum(),
                flushes_f32: reference.flushes_f32(name)?,
            });
            let mut words = made.map_err(from_emulator)?.remove(0).into_iter();
            let result = |&ty| from_words(ty, words.by_ref().take(word_count(ty)));
            signature.results.iter().map(result).collect()
        }
    };
    let contents = |(address, size)| {
        let bytes = gpu.read(address, size).map_err(from_emulator)?;
        Ok(bytes.iter().map(|&b| Lane::exactly(b.into())).collect())
    };
    let buffers = buffers.into_iter().map(contents).collect::<Result<_>>()?;
    Ok(Seen { results, buffers })
}

/// Packs the leaves of each argument as LLVM lays them out. A `byref` one is given as a buffer.
fn launch(
    gpu: &mut Gpu,
    reference: &Reference,
    call: &Call,
    shape: Launch,
    values: Vec<(Type, Vec<u128>)>,
) -> Result<()> {
    let name = &call.run.function;
    let mut leaves = values.into_iter().zip(&call.arguments);
    let mut arguments = Vec::new();
    for layout in reference.argument_layouts(name)? {
        let mut bytes = vec![0xa5; layout.size];
        for (&offset, ((ty, lanes), given)) in layout.offsets.iter().zip(&mut leaves) {
            match given {
                Argument::Buffer(contents) if layout.is_in_place => bytes = contents.clone(),
                _ => {
                    bytes[offset..][..ty.bytes() as usize].copy_from_slice(&call::bytes(ty, lanes))
                }
            }
        }
        arguments.push(bytes);
    }
    gpu.conditions.has_device_memory = shape.has_device_memory;
    gpu.dynamic_local_bytes = shape.local_bytes;
    (gpu.launch(name, shape.grid, shape.block, &arguments)).map_err(from_emulator)
}

/// The bits of registers that a lane takes. Only 16-bit lanes share one.
fn stride(ty: Type) -> u32 {
    match ty.lane_bits() {
        16 if ty.is_vector() => 16,
        bits => bits.next_multiple_of(32),
    }
}

fn word_count(ty: Type) -> usize {
    (ty.lanes() * stride(ty)).div_ceil(32) as usize
}

fn to_words(ty: Type, lanes: &[u128], extension: Option<Signedness>) -> Vec<u32> {
    let widen = |&bits: &u128| match extension {
        Some(Signedness::Signed) => ty.signed(bits) as u128,
        Some(Signedness::Unsigned) => bits,
        None => bits | NOISE & !ty.lane_mask(),
    };
    let size = stride(ty) as usize / 8;
    let lanes = lanes.iter().map(widen);
    let mut bytes =
        Vec::from_iter(lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(size)));
    bytes.resize(4 * word_count(ty), 0xa5);
    let (words, _) = bytes.as_chunks();
    words.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn from_words(ty: Type, words: impl Iterator<Item = u32>) -> Datum {
    let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    let lane = |bytes: &[u8]| {
        let bits = (bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte));
        Lane::exactly(bits & ty.lane_mask())
    };
    let lanes = bytes.chunks(stride(ty) as usize / 8).map(lane);
    let lanes: Vec<Lane> = lanes.take(ty.lanes() as usize).collect();
    Datum::repack(&lanes, ty.lane_bits(), ty)
}
