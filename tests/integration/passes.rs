//! The conversions, the pattern host and `rust-codegen`, through pipelines.

use std::{fmt::Write, fs};

use insta::assert_snapshot;

use crate::invocation::{rust_opt, upstream};

#[test]
fn twins_become_ours() {
    assert_snapshot!(rust_opt("upstream.mlir --convert-to-rarith").text());
}

#[test]
fn stock_tools_read_what_is_converted_back() {
    for sample in ["every_op.mlir", "shapes.mlir"] {
        for pass in ["--convert-rarith-to-arith", "--convert-rarith-to-llvm"] {
            let converted = rust_opt(&format!("{sample} {pass}")).text();
            assert_eq!(upstream("mlir-opt", "").stdin(&converted).text(), converted);
        }
    }
}

#[test]
fn arith_keeps_shapes_and_flags() {
    assert_snapshot!(rust_opt("shapes.mlir --convert-rarith-to-arith").text());
}

#[test]
fn convert_to_llvm_splits_vectors_into_rows() {
    assert_snapshot!(rust_opt("shapes.mlir --convert-to-llvm --reconcile-unrealized-casts").text());
}

#[test]
fn shader_maths_is_an_intrinsic_only_for_amdgpu() {
    let calls = |triple: &str| {
        let ir = rust_opt(&format!("every_op.mlir --emit=llvm -mtriple={triple}")).text();
        upstream("llvm-as", "-o /dev/null").stdin(&ir).bytes();
        let is_call = |line: &&str| line.contains(" call ") && line.contains("@llvm.amdgcn.");
        ir.lines().filter(is_call).count()
    };
    // Not every chip has the legacy FMA, so without one it is expanded.
    assert_eq!(calls("amdgcn-amd-amdhsa"), 6);
    assert_eq!(calls("x86_64-linux-gnu"), 0);
}

#[test]
fn amdgpu_intrinsics_are_expanded_for_a_cpu() {
    let input = "declare float @llvm.amdgcn.rcp.f32(float)
        define float @f(float %x) {
          %r = call float @llvm.amdgcn.rcp.f32(float %x)
          ret float %r
        }";
    let ir = rust_opt("--emit=llvm --target=aarch64").stdin(input).text();
    assert!(
        ir.contains("fdiv float 1.0") && !ir.contains("amdgcn"),
        "{ir}"
    );
}

#[test]
fn canonicalize_runs_the_rules() {
    assert_snapshot!(rust_opt("patterns.mlir --canonicalize").text());
}

#[test]
fn a_long_chain_absorbs_its_addend() {
    const LINKS: usize = 20_000;
    let mut text = "func.func @chain(%a: f32, %b: f32, %c: f32) -> f32 {\n".to_owned();
    text += "%0 = rarith.mulf %a, %b fastmath<fast> : f32\n";
    for link in 0..LINKS {
        let next = link + 1;
        writeln!(
            text,
            "%{next} = rarith.fma %a, %c, %{link} fastmath<fast> : f32"
        )
        .unwrap();
    }
    writeln!(
        text,
        "%r = rarith.addf %{LINKS}, %c fastmath<fast> : f32\nreturn %r : f32 }}"
    )
    .unwrap();
    let rewritten = rust_opt("--canonicalize").stdin(text).text();
    assert_eq!(rewritten.matches("rarith.fma").count(), LINKS + 1);
    assert_eq!(rewritten.matches("rarith.").count(), LINKS + 1);
}

#[test]
fn combining_uses_the_targets_costs() {
    assert_snapshot!(rust_opt("costs.mlir --rarith-combine=target=aarch64").text());
}

#[test]
fn codegen_writes_what_the_command_line_does() {
    let folder = tempfile::tempdir().unwrap();
    for emit in ["asm", "obj"] {
        let file = folder.path().join(emit);
        let options = format!("target=aarch64 emit={emit} output={}", file.display());
        let pipeline = format!("--pass-pipeline=builtin.module(rust-codegen{{{options}}})");
        rust_opt("scale.ll").arg(pipeline).bytes();
        let direct = rust_opt(&format!("scale.ll --target=aarch64 --emit={emit}")).bytes();
        assert_eq!(fs::read(file).unwrap(), direct);
    }
}

#[test]
fn without_a_file_the_code_stays_in_the_module() {
    let module = rust_opt("scale.ll --rust-codegen=target=aarch64").text();
    assert!(module.contains(r#"rust_opt.binary = "\7FELF"#), "{module}");
}
