//! Random functions give each lane of a wave the interpreter's results, on every chip.

mod branches;
mod kernels;
mod maths;
mod program;
mod rows;

use dialects::Constant;
use emulator::{Call, Gpu};

use super::{Chip, Model};
use crate::{
    Options, Output,
    interpret::{Argument, Interpreter},
    ir::Module,
};
use program::{BUFFER_BYTES, Size};

/// One of each family.
static CHIPS: [Chip; 5] = [
    *Model::Gfx1010.chip(),
    *Model::Gfx1030.chip(),
    *Model::Gfx1100.chip(),
    *Model::Gfx1200.chip(),
    *Model::Gfx942.chip(),
];

/// The families take turns, and so do the chips of each.
fn chip_for(seed: u64) -> &'static Chip {
    use Model::*;
    static FAMILIES: [&[Model]; 5] = [
        &[Gfx1010],
        &[Gfx1030],
        &[Gfx1100, Gfx1150, Gfx1101, Gfx1151],
        &[Gfx942, Gfx90a, Gfx950],
        &[Gfx1200, Gfx1201],
    ];
    let family = FAMILIES[seed as usize % 5];
    family[seed as usize / 5 % family.len()].chip()
}

fn compile(module: &Module, chip: &'static Chip) -> Vec<u8> {
    compile_to(Output::Loadable, module, chip)
}

fn compile_to(output: Output, module: &Module, chip: &'static Chip) -> Vec<u8> {
    let options = Options {
        target: chip,
        output,
        parallel: false,
        verify: true,
        print: false,
    };
    crate::compile(module.clone(), &options).unwrap()
}

fn load(module: &Module, chip: &'static Chip) -> Gpu {
    let gpu = Gpu::load(&compile(module, chip)).unwrap();
    let assembly = String::from_utf8(compile_to(Output::Assembly, module, chip)).unwrap();
    emulator::check_with_llc(&assembly, gpu.chip()).unwrap();
    gpu
}

fn check(modules: u64, functions: usize, size: Size) {
    for seed in testbed::seeds::range(modules) {
        let (rng, chip) = (&mut fastrand::Rng::with_seed(seed), chip_for(seed));
        let module = program::generate(rng, functions, size);
        let mut gpu = load(&module, chip);
        for function in &module.functions {
            let name = &module.symbols[function.symbol].name;
            let context = || format!("seed {seed}, {name} on {chip:?}:\n{function}");
            // Lanes that start alike part later, and more rarely.
            let variety = 1 << rng.u32(..32);
            let lanes: Vec<[u32; 2]> = (0..rng.u32(1..=chip.wave_size()))
                .map(|_| [rng.u32(..variety), rng.u32(..)])
                .collect();
            let contents: Vec<u8> = (0..BUFFER_BYTES).map(|_| rng.u8(..)).collect();
            let buffers: Vec<u64> = lanes.iter().map(|_| gpu.allocate(&contents)).collect();
            let words = |(&[a, b], &buffer): (&[u32; 2], &u64)| {
                vec![a, b, buffer as u32, (buffer >> 32) as u32]
            };
            let arguments: Vec<_> = lanes.iter().zip(&buffers).map(words).collect();
            let call = Call {
                function: name,
                arguments: &arguments,
                result_words: 1,
                flushes_f32: false,
            };
            let results = gpu
                .call(&call)
                .unwrap_or_else(|fault| panic!("{fault}, {}", context()));
            for ((numbers, buffer), result) in lanes.iter().zip(buffers).zip(results) {
                let numbers = numbers.map(|number| Argument::Value(Constant::Splat(number.into())));
                let arguments: Vec<_> = numbers
                    .into_iter()
                    .chain([Argument::Buffer(contents.clone())])
                    .collect();
                let wanted = Interpreter::new(&module)
                    .call(function.symbol, &arguments)
                    .unwrap();
                assert!(
                    wanted.results[0].defined() == Some(Constant::Splat(result[0].into())),
                    "{}",
                    context()
                );
                let bytes = gpu
                    .read(buffer, BUFFER_BYTES)
                    .unwrap()
                    .iter()
                    .map(|&byte| Some(u128::from(byte)));
                assert!(
                    wanted.buffers[0]
                        .iter()
                        .map(|byte| byte.defined())
                        .eq(bytes),
                    "{}",
                    context()
                );
            }
        }
    }
}

#[test]
fn divergent_control_flow_keeps_each_lanes_results() {
    check(
        10,
        12,
        Size {
            blocks: 14,
            variables: 3,
        },
    );
}

#[test]
fn spills_keep_each_lanes_results() {
    check(
        5,
        1,
        Size {
            blocks: 8,
            variables: 70,
        },
    );
}
