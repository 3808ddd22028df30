//! Tests the emulator on code that rust-opt did not make: LLVM's must give the host's results,
//! and must fail once its waits or no-ops are deleted.

use std::{fs, path::Path, process::Command};

use rust_opt_emulator::{Call, Chip, Gpu, Result, check_with_llc};

/// Runs one of LLVM's tools from the file `in` to the file `out`.
fn tool(name: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    let program = Path::new(toolchain::BIN).join(name);
    let status = Command::new(program)
        .args(arguments)
        .args(["in", "-o", "out"])
        .current_dir(&folder)
        .status();
    assert!(status.unwrap().success(), "{name} failed");
    fs::read(folder.path().join("out")).unwrap()
}

fn compile(ir: &str, chip: Chip) -> String {
    let arguments = ["-O2", "-mtriple=amdgcn-amd-amdhsa", "-mcpu", chip.name()];
    String::from_utf8(tool("llc", &arguments, ir.as_bytes())).unwrap()
}

fn load(assembly: &str, chip: Chip) -> Gpu {
    let arguments = [
        "-filetype=obj",
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu",
        chip.name(),
    ];
    let object = tool("llvm-mc", &arguments, assembly.as_bytes());
    let mut gpu = Gpu::load(&tool("ld.lld", &["-shared"], &object)).unwrap();
    gpu.conditions.excuses_llvm = true;
    gpu
}

fn run_neighbours(assembly: &str, chip: Chip) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut gpu = load(assembly, chip);
    let buffers = [gpu.allocate(&[0; 1024]), gpu.allocate(&[0; 4])];
    let arguments = buffers.map(|address| address.to_le_bytes().to_vec());
    gpu.launch("neighbours", [2, 1, 1], [128, 1, 1], &arguments)?;
    Ok((
        gpu.read(buffers[0], 1024)?.to_vec(),
        gpu.read(buffers[1], 4)?.to_vec(),
    ))
}

#[test]
fn a_kernel_gives_the_hosts_results() {
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    let steps = |item: u32| std::iter::successors(Some(item + 2), next).count() as u32 - 1;
    let ratio = |a: f32, b: f32| if a / b > 4.0 { b } else { a / b };
    let ratios = (0..256).map(|item| ratio(steps(item ^ 127) as f32, steps(item ^ 1) as f32));
    let total: u32 = (0..256).map(steps).filter(|&count| count > 20).sum();
    let expected = (
        ratios.flat_map(f32::to_le_bytes).collect(),
        total.to_le_bytes().to_vec(),
    );
    for chip in Chip::all() {
        let assembly = compile(include_str!("neighbours.ll"), chip);
        assert_eq!(
            run_neighbours(&assembly, chip).unwrap(),
            expected,
            "{chip:?}"
        );
    }
}

#[test]
fn deleting_waits_or_nops_is_a_fault() {
    // RDNA 4 has an instruction for each counter.
    let wait = |chip: Chip| match chip.name().starts_with("gfx12") {
        true => "s_wait_loadcnt",
        false => "s_waitcnt ",
    };
    let waits = Chip::all().map(|chip| (chip, wait(chip), "wait"));
    let hazards = [
        (Chip::Gfx942, "s_nop", "hazard"),
        (Chip::Gfx1010, "s_waitcnt_depctr", "hazard"),
        (Chip::Gfx1100, "s_waitcnt_depctr", "hazard"),
    ];
    for (chip, deleted, complaint) in waits.chain(hazards) {
        let assembly = compile(include_str!("neighbours.ll"), chip);
        let kept: Vec<&str> = assembly
            .lines()
            .filter(|line| !line.contains(deleted))
            .collect();
        let fault = run_neighbours(&kept.join("\n"), chip)
            .map(drop)
            .expect_err(deleted);
        assert!(
            fault.0.contains(complaint),
            "{chip:?} without {deleted}: {fault}"
        );
        if complaint == "hazard" {
            check_with_llc(&assembly, chip).unwrap();
            let fault = check_with_llc(&kept.join("\n"), chip).expect_err(deleted);
            assert!(fault.0.contains("llc adds"), "{chip:?}: {fault}");
        }
    }
}

/// A type, an expression of `%a` and `%b`, and the same on the host. `None` is undefined.
type Operation = (&'static str, &'static str, fn(u64, u64) -> Option<u64>);

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

fn from_single(number: f32) -> Option<u64> {
    (!number.is_nan()).then(|| number.to_bits().into())
}

fn from_double(number: f64) -> Option<u64> {
    (!number.is_nan()).then(|| number.to_bits())
}

const OPERATIONS: &[Operation] = &[
    ("i64", "add i64 %a, %b", |a, b| Some(a.wrapping_add(b))),
    ("i64", "mul i64 %a, %b", |a, b| Some(a.wrapping_mul(b))),
    ("i64", "udiv i64 %a, %b", |a, b| a.checked_div(b)),
    ("i64", "srem i64 %a, %b", |a, b| {
        Some((a as i64).checked_rem(b as i64)? as u64)
    }),
    (
        "i64",
        "call i64 @llvm.fshl(i64 %a, i64 %a, i64 %b)",
        |a, b| Some(a.rotate_left(b as u32)),
    ),
    ("i64", "call i64 @llvm.ctlz(i64 %a, i1 0)", |a, _| {
        Some(a.leading_zeros().into())
    }),
    ("i64", "call i64 @llvm.bswap(i64 %a)", |a, _| {
        Some(a.swap_bytes())
    }),
    ("i32", "sdiv i32 %a, %b", |a, b| {
        Some((a as i32).checked_div(b as i32)? as u64)
    }),
    ("i32", "call i32 @llvm.sadd.sat(i32 %a, i32 %b)", |a, b| {
        Some((a as i32).saturating_add(b as i32) as u64)
    }),
    ("i16", "urem i16 %a, %b", |a, b| {
        Some((a as u16).checked_rem(b as u16)?.into())
    }),
    ("i16", "call i16 @llvm.smax(i16 %a, i16 %b)", |a, b| {
        Some((a as i16).max(b as i16) as u64)
    }),
    ("float", "fdiv float %a, %b", |a, b| {
        from_single(single(a) / single(b))
    }),
    ("float", "call float @llvm.sqrt(float %a)", |a, _| {
        from_single(single(a).sqrt())
    }),
    ("float", "call float @llvm.round(float %a)", |a, _| {
        from_single(single(a).round())
    }),
    ("double", "fdiv double %a, %b", |a, b| {
        from_double(f64::from_bits(a) / f64::from_bits(b))
    }),
    ("double", "call double @llvm.sqrt(double %a)", |a, _| {
        from_double(f64::from_bits(a).sqrt())
    }),
];

/// Random bits, often with runs of zeros or ones at either end of a word.
fn operand(random: &mut fastrand::Rng) -> u64 {
    let mut word = || match random.u8(..6) {
        0 => 0,
        1 => random.u32(..) >> random.u32(..32),
        2 => !(random.u32(..) >> random.u32(..32)),
        3 => 0x7fff_ffff - (random.u32(..) >> random.u32(1..32)),
        _ => random.u32(..),
    };
    u64::from(word()) << 32 | u64::from(word())
}

#[test]
fn arithmetic_gives_the_hosts_results() {
    let define = |(index, (ty, expression, _)): (usize, &Operation)| {
        format!("define {ty} @f{index}({ty} %a, {ty} %b) {{\n%r = {expression}\nret {ty} %r\n}}\n")
    };
    let ir: String = OPERATIONS.iter().enumerate().map(define).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for chip in Chip::all() {
        let mut gpu = load(&compile(&ir, chip), chip);
        for (index, (ty, expression, host)) in OPERATIONS
            .iter()
            .enumerate()
            .cycle()
            .take(12 * OPERATIONS.len())
        {
            let bits: usize = ty[1..]
                .parse()
                .unwrap_or(if *ty == "float" { 32 } else { 64 });
            let words = |value: u64| {
                [value as u32, (value >> 32) as u32]
                    .into_iter()
                    .take(bits.div_ceil(32))
            };
            let pairs: Vec<_> = (0..30)
                .map(|_| (operand(&mut random), operand(&mut random)))
                .collect();
            let arguments: Vec<_> = pairs
                .iter()
                .map(|&(a, b)| words(a).chain(words(b)).collect())
                .collect();
            let function = &format!("f{index}");
            let call = Call {
                function,
                arguments: &arguments,
                result_words: bits.div_ceil(32),
                flushes_f32: false,
            };
            let results = gpu
                .call(&call)
                .unwrap_or_else(|fault| panic!("{chip:?} {expression}: {fault}"));
            for ((a, b), result) in pairs.into_iter().zip(results) {
                let Some(expected) = host(a, b) else { continue };
                let actual = result
                    .iter()
                    .rev()
                    .fold(0, |high, &word| high << 32 | u64::from(word));
                let differs = (actual ^ expected) << (64 - bits) != 0;
                assert!(
                    !differs,
                    "{chip:?} {expression} of {a:#x}, {b:#x} is {actual:#x}, not {expected:#x}"
                );
            }
        }
    }
}
