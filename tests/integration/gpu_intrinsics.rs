//! Each intrinsic that is one instruction gives what LLVM's code gives, on every chip that has it.

use std::{fmt::Write, fs};

use anyhow::{Result, anyhow, ensure};
use bench::{
    gpu_kernel::link,
    tool::{self, Run},
};
use emulator::Gpu;
use lowering::{Target, ir::Input};

use crate::{
    batch,
    run::{assembler, compile, emit},
};

/// A name, a result and the operands. One without a value is loaded for each lane.
const CALLS: &[&str] = &[
    "perm: i32: i32; i32; i32",
    "perm: i32: i32; i32 305419896; i32 84148480",
    "alignbyte: i32: i32; i32; i32",
    "cvt.pkrtz: <2 x half>: float; float",
    "trig.preop: double: double; i32 1",
    "fdot2: float: <2 x half>; <2 x half>; float; i1 false",
    "sdot2: i32: <2 x i16>; <2 x i16>; i32; i1 true",
    "udot2: i32: <2 x i16>; <2 x i16>; i32 7; i1 false",
    "sdot4: i32: i32; i32; i32; i1 false",
    "udot4: i32: i32; i32 16843009; i32; i1 true",
    "sdot8: i32: i32; i32; i32 100000; i1 false",
    "udot8: i32: i32; i32; i32; i1 false",
    "sudot4: i32: i1 true; i32; i1 false; i32; i32; i1 false",
    "sudot8: i32: i1 false; i32; i1 true; i32; i32; i1 true",
    "cvt.f32.fp8: float: i32; i32 3",
    "cvt.f32.bf8: float: i32; i32 0",
    "cvt.pk.f32.fp8: <2 x float>: i32; i1 true",
    "cvt.pk.f32.bf8: <2 x float>: i32; i1 false",
    "cvt.pk.fp8.f32: i32: float; float; i32; i1 true",
    "cvt.pk.bf8.f32: i32: float; float 1.5; i32; i1 false",
    "cvt.sr.fp8.f32: i32: float; i32; i32; i32 1",
    "cvt.sr.bf8.f32: i32: float; i32; i32; i32 2",
    "cvt.scalef32.f32.fp8: float: i32; float; i32 1",
    "cvt.scalef32.f32.bf8: float: i32; float 4.0; i32 2",
    "cvt.scalef32.pk.f32.fp8: <2 x float>: i32; float; i1 true",
    "cvt.scalef32.pk.f32.fp4: <2 x float>: i32; float; i32 1",
    "cvt.scalef32.pk.f16.bf8: <2 x half>: i32; float 8.0; i1 true",
    "cvt.scalef32.pk.bf16.fp4: <2 x bfloat>: i32; float; i32 2",
    "cvt.scalef32.pk.fp8.f32: <2 x i16>: <2 x i16>; float; float; float; i1 true",
    "cvt.scalef32.pk.bf8.f16: <2 x i16>: <2 x i16>; <2 x half>; float 0.5; i1 true",
    "cvt.scalef32.pk.fp8.bf16: <2 x i16>: <2 x i16>; <2 x bfloat>; float; i1 false",
    "cvt.scalef32.pk.fp4.f32: i32: i32; float; float; float; i32 1",
    "cvt.scalef32.pk.fp4.f16: i32: i32; <2 x half>; float 0.25; i32 2",
    "mov.dpp8: i32: i32; i32 13738145",
    "mov.dpp8: double: double; i32 342391",
    "permlane16.var: i32: i32; i32; i32; i1 false; i1 false",
    "permlanex16.var: i32: i32; i32; i32; i1 true; i1 false",
    "update.dpp: i32: i32; i32; i32 27; i32 15; i32 15; i1 false",
    "update.dpp: float: float; float; i32 275; i32 5; i32 14; i1 false",
    "update.dpp: i32: i32 0; i32; i32 259; i32 15; i32 15; i1 false",
    "update.dpp: i32: i32 9; i32; i32 274; i32 15; i32 15; i1 true",
    "update.dpp: i64: i64; i64; i32 293; i32 3; i32 15; i1 true",
    "update.dpp: half: half; half; i32 321; i32 15; i32 15; i1 true",
    "update.dpp: i32: i32; i32; i32 339; i32 15; i32 9; i1 true",
    "permlane16: i32: i32; i32; i32 -1985229329; i32 19088743; i1 false; i1 false",
    "permlanex16: double: double; double; i32 1985229328; i32 -19088744; i1 true; i1 false",
    "permlane16.swap: { i32, i32 }: i32; i32; i1 false; i1 false",
    "permlane32.swap: { i32, i32 }: i32; i32; i1 false; i1 false",
    "ds.swizzle: i32: i32; i32 32795",
    "ds.swizzle: i32: i32; i32 3102",
    "wmma.f32.16x16x16.f16: <8 x float>: <16 x half> %rows; <16 x half> %rows; <8 x float>",
    "wmma.f32.16x16x16.bf16: <8 x float>: <16 x i16> %rows; <16 x i16> %rows; <8 x float> zeroinitializer",
    "wmma.i32.16x16x16.iu8: <8 x i32>: i1 true; <4 x i32> %rows; i1 false; <4 x i32> %rows; <8 x i32>; i1 false",
    "wmma.i32.16x16x16.iu4: <8 x i32>: i1 false; <2 x i32> %rows; i1 true; <2 x i32> %rows; <8 x i32>; i1 true",
    "wmma.f32.16x16x16.f16: <8 x float>: <8 x half>; <8 x half>; <8 x float>",
    "wmma.bf16.16x16x16.bf16: <8 x i16>: <8 x i16>; <8 x i16>; <8 x i16>; i1 false",
    "wmma.f32.16x16x16.bf8.fp8: <8 x float>: <2 x i32>; <2 x i32>; <8 x float> zeroinitializer",
    "wmma.i32.16x16x16.iu8: <8 x i32>: i1 true; <2 x i32>; i1 false; <2 x i32>; <8 x i32>; i1 false",
    "wmma.i32.16x16x16.iu4: <8 x i32>: i1 false; i32; i1 true; i32; <8 x i32>; i1 true",
    "wmma.i32.16x16x32.iu4: <8 x i32>: i1 true; <2 x i32>; i1 true; <2 x i32>; <8 x i32>; i1 false",
    "mfma.f64.16x16x4f64: <4 x double>: double; double; <4 x double>; i32 0; i32 0; i32 0",
    "mfma.f64.4x4x4f64: double: double; double; double; i32 0; i32 0; i32 0",
    "mfma.scale.f32.16x16x128.f8f6f4: <4 x float>: <8 x i32>; <8 x i32>; <4 x float>; i32 1; i32 0; i32 0; i32 0; i32 0; i32 0",
    "mfma.scale.f32.32x32x64.f8f6f4: <16 x float>: <8 x i32>; <8 x i32>; <16 x float>; i32 0; i32 1; i32 0; i32 0; i32 0; i32 0",
    "mfma.f32.4x4x1f32: <4 x float>: float; float; <4 x float>; i32 2; i32 1; i32 0",
    "mfma.f32.16x16x1f32: <16 x float>: float 2.0; float; <16 x float> zeroinitializer; i32 0; i32 0; i32 3",
];

/// The room for one operand of one lane.
const SLOT: usize = 128;
const SLOTS: usize = 8;

/// A call of each of the chip's other matrix products.
fn products(chip: &dyn Target) -> impl Iterator<Item = String> {
    chip.instructions().iter().filter_map(|row| {
        let name = row.name.strip_prefix("WAVE_").filter(|name| {
            name.starts_with("MFMA") && !name.contains("SCALE") && !name.contains("F64")
        })?;
        let name = name.to_lowercase().replace('_', ".");
        let found = chip.intrinsic(&name)?.ok()?;
        let Input::Words(words) = found.inputs[0] else {
            unreachable!("a factor comes first")
        };
        let factor = match words {
            1 if name.ends_with("f32") => "float".into(),
            _ if name.ends_with("f32") => "<2 x float>".into(),
            4 if name.ends_with("bf16") => "<8 x bfloat>".into(),
            _ if name.contains("bf16") => format!("<{} x i16>", 2 * words),
            _ if name.ends_with("f16") => format!("<{} x half>", 2 * words),
            4 => "<4 x i32>".into(),
            _ => format!("i{}", 32 * words),
        };
        let sum = format!(
            "<{} x {}>",
            found.result_words,
            if name.contains(".i32.") {
                "i32"
            } else {
                "float"
            }
        );
        Some(format!(
            "{name}: {sum}: {factor}; {factor}; {sum}; i32 0; i32 0; i32 0"
        ))
    })
}

/// Makes the call, and then again with its result in place of the last operand of that type.
fn kernel(number: usize, call: &str) -> Result<String> {
    let [name, result, operands] = call.split(": ").collect::<Vec<_>>().try_into().unwrap();
    let mut text = format!(
        "define amdgpu_kernel void @k{number}(ptr addrspace(1) %data) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %row = and i32 %id, 15\n"
    );
    let mut given = Vec::new();
    let place = |lane: &str, slot: usize| {
        format!(
            "%at{slot} = getelementptr [{SLOTS} x [{SLOT} x i8]], ptr addrspace(1) %data, i32 {lane}, i32 {slot}"
        )
    };
    for (slot, operand) in operands.split("; ").enumerate() {
        // Both halves of a wave must give these the same rows.
        let (ty, lane) = operand
            .strip_suffix(" %rows")
            .map_or((operand, "%id"), |ty| (ty, "%row"));
        if ty.ends_with('>') || !ty.contains(' ') {
            writeln!(
                text,
                "{}\n%v{slot} = load {ty}, ptr addrspace(1) %at{slot}",
                place(lane, slot)
            )?;
            given.push(format!("{ty} %v{slot}"));
        } else {
            given.push(ty.into());
        }
    }
    writeln!(
        text,
        "%first = call {result} @llvm.amdgcn.{name}({})",
        given.join(", ")
    )?;
    if let Some(same) = given
        .iter_mut()
        .rfind(|each| each.starts_with(&format!("{result} %")))
    {
        *same = format!("{result} %first");
    }
    writeln!(
        text,
        "%second = call {result} @llvm.amdgcn.{name}({})",
        given.join(", ")
    )?;
    writeln!(
        text,
        "{}\nstore {result} %second, ptr addrspace(1) %at7\nret void }}",
        place("%id", 7)
    )?;
    Ok(text)
}

fn check(chip: &'static dyn Target) -> Result<()> {
    let (identity, folder) = (chip.identity(), tempfile::tempdir()?);
    let exists = |call: &String| {
        // Only on GFX11 do both halves of the wave hold the factors.
        let has_layout = !call.starts_with("wmma")
            || call.contains("%rows") == identity.name.starts_with("gfx11");
        has_layout
            && chip
                .intrinsic(call.split(':').next().unwrap())
                .unwrap()
                .is_ok()
    };
    let calls: Vec<String> = (CALLS.iter().map(|&call| call.into()))
        .filter(exists)
        .chain(products(chip))
        .collect();
    let kernels = calls
        .iter()
        .enumerate()
        .map(|(number, call)| kernel(number, call));
    let [source, object, linked] =
        ["calls.ll", "llvm.o", "llvm.hsaco"].map(|name| folder.path().join(name));
    fs::write(&source, kernels.collect::<Result<String>>()?)?;

    assembler::check(&compile(&source, identity, folder.path())?, identity)?;
    let mut llc = tool::command(tool::llvm("llc"));
    llc.args([
        "-mtriple",
        identity.triple,
        "-mcpu",
        identity.cpu,
        "-filetype=obj",
        "-o",
    ]);
    llc.args([&object, &source]).run()?;
    link(&object, &linked)?;
    let ours = emit(&source, identity, "hsaco", folder.path(), &[])?;
    let mut gpus = [ours, linked].map(|path| Gpu::load(&fs::read(path).unwrap()).unwrap());

    let (lanes, mut rng) = (chip.subgroup_size(), fastrand::Rng::with_seed(1));
    for (number, call) in calls.iter().enumerate() {
        // No format reads these as an infinity or a NaN.
        let data: Vec<u8> = (0..lanes as usize * SLOTS * SLOT)
            .map(|_| rng.u8(..) & 0xbf | 0x30)
            .collect();
        let [ours, theirs] = gpus.each_mut().map(|gpu| -> emulator::Result<Vec<u8>> {
            let address = gpu.allocate(&data);
            gpu.launch(
                &format!("k{number}"),
                [1; 3],
                [lanes, 1, 1],
                &[address.to_le_bytes().into()],
            )?;
            Ok(gpu.read(address, data.len())?.into())
        });
        let theirs = theirs.map_err(|fault| anyhow!("in LLVM's code for `{call}`: {fault}"))?;
        let ours = ours.map_err(|fault| anyhow!("in `{call}`: {fault}"))?;
        ensure!(ours == theirs && theirs != data, "`{call}` differs");
    }
    Ok(())
}

#[test]
fn intrinsics_give_llvms_results() {
    let chips = lowering::targets()
        .iter()
        .filter(|target| target.identity().is_gpu);
    let named: Vec<_> = chips
        .map(|&chip| (chip.identity().name.into(), chip))
        .collect();
    batch::check_each(&named, |&chip| check(chip));
}
