//! What GPU input is refused, and what a kernel's description and LLVM IR say.

use crate::invocation::{Invocation, rust_opt};

fn compile(source: &str, arguments: &str) -> Invocation {
    rust_opt("--target=gfx1030").args(arguments).stdin(source)
}

/// A module whose second line is at fault, and a piece of the message.
const REFUSED: &[(&str, &str)] = &[
    (
        "; LLVM\ndefine void @f(i32 inreg %x) { ret void }",
        "`inreg` is not supported",
    ),
    (
        "; LLVM\ndefine void @f() \"target-features\"=\"+wavefrontsize64\" { ret void }",
        "a wave on gfx1030 has 32 lanes",
    ),
    (
        "; LLVM\ndefine amdgpu_cs void @f() { ret void }",
        "calling convention",
    ),
    (
        "define void @f(ptr %keep) { br label %again\nagain: %new = alloca i32, addrspace(5)
           store volatile ptr addrspace(5) %new, ptr %keep
           br label %again }",
        "a stack allocation in a loop",
    ),
    (
        "llvm.func @f(%p: !llvm.ptr<2>) {\n llvm.load %p : !llvm.ptr<2> -> i32\n llvm.return }",
        "address space 2 is not supported",
    ),
    (
        "llvm.func @f(%p: !llvm.ptr<3>) {\n llvm.addrspacecast %p : !llvm.ptr<3> to !llvm.ptr<5>\n llvm.return }",
        "no cast leads from address space 3",
    ),
    (
        "llvm.func @f() {\n llvm.call_intrinsic \"llvm.amdgcn.ballot\"() : () -> i32\n llvm.return }",
        "not supported with these types",
    ),
    (
        "llvm.func @f(%x: i32) {\n rocdl.ds_swizzle %x, %x : (i32, i32) -> i32\n llvm.return }",
        "must be a constant below 65536",
    ),
    ("define i32 @f(i32 %x) {\n %y = call i32 @llvm.amdgcn.sudot4(i1 0, i32 %x, i1 0, i32 %x, i32 0, i1 0)\n ret i32 %y }", "gfx1030 has no instruction for `sudot4`"),
    ("define i32 @f(i32 %x) {\n %y = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)\n ret i32 %y }", "gfx1030 has no instruction for `permlane64`"),
    ("define i32 @f(i32 %x) {\n %y = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %x, i32 322, i32 15, i32 15, i1 0)\n ret i32 %y }", "gfx1030 has no DPP control 0x142"),
    ("define void @f() {\n call void @llvm.amdgcn.s.setreg(i32 2049, i32 3)\n ret void }", "none of its first ten bits"),
    ("define void @f() {\n call void asm sideeffect \"s_nop 0\", \"\"()\n ret void }", "may only wait"),
    ("define i1 @f(ptr addrspace(7) %p) {\n %c = icmp eq ptr addrspace(7) %p, null\n ret i1 %c }", "cannot be compared"),
    ("define void @f(ptr addrspace(7) %p) {\n atomicrmw fadd ptr addrspace(7) %p, float 1.0 monotonic\n ret void }", "gfx1030 has no instruction for this update of a buffer"),
    ("\ndefine amdgpu_kernel void @f() \"amdgpu-waves-per-eu\"=\"4,2\" {\n ret void }", "must be one number or a range"),
    ("\ndefine amdgpu_kernel void @f() \"target-features\"=\"+tgsplit\" {\n ret void }", "`+tgsplit` is not supported"),
    ("define void @f() {\n call void @llvm.amdgcn.s.barrier.wait(i16 3)\n ret void }", "only the workgroup's barrier"),
    ("define void @f(ptr addrspace(8) %p) {\n store i32 0, ptr addrspace(8) %p\n ret void }", "not supported in address space 8"),
    (
        "llvm.func @k() attributes {rocdl.kernel} {\n llvm.call @k() : () -> ()\n llvm.return }",
        "can be launched, but not called",
    ),
    (
        "\nllvm.func @k(%x: i32) -> i32 attributes {rocdl.kernel} { llvm.return %x : i32 }",
        "a kernel has no result",
    ),
    (
        "\nllvm.mlir.global thread_local @g(0 : i32) : i32",
        "no thread-local storage",
    ),
    (
        "gpu.module @m {\n gpu.func @k() kernel attributes {known_block_size = array<i32: 64, 64, 1>} { gpu.return } }",
        "1 to 1024 work-items, not 4096",
    ),
    (
        "gpu.module @m { gpu.func @k() kernel {\n gpu.printf \"hello\"\n gpu.return } }",
        "`gpu.printf` is not supported",
    ),
    (
        "gpu.module @m { gpu.func @k(%x: i32) kernel {\n gpu.subgroup_reduce add %x cluster(size = 64) : (i32) -> i32\n gpu.return } }",
        "cluster must fit in a wave",
    ),
    (
        "gpu.module @m {\n gpu.func @k() workgroup(%w: memref<65537xi8, #gpu.address_space<workgroup>>) kernel {
           %id = gpu.thread_id x
           %zero = arith.constant 0 : i8
           memref.store %zero, %w[%id] : memref<65537xi8, #gpu.address_space<workgroup>>
           gpu.return } }",
        "64 KiB of LDS",
    ),
    (
        "gpu.module @a { gpu.func @k() kernel { gpu.return } }\ngpu.module @b { gpu.func @k() kernel { gpu.return } }",
        "another gpu.module has `k` too",
    ),
];

#[test]
fn refusals_name_their_line_and_reason() {
    for (source, reason) in REFUSED {
        let message = compile(source, "--emit=hsaco").error();
        let first = message.lines().next().unwrap();
        assert!(first.contains(":2:") && first.contains(reason), "{message}");
    }
}

#[test]
fn a_cpu_refuses_what_only_a_gpu_can_do() {
    for source in [
        "gpu.module @m { gpu.func @k() kernel { gpu.return } }",
        "llvm.func @f() { rocdl.barrier\n llvm.return }",
    ] {
        let invocation = rust_opt("--target=aarch64 --emit=obj").stdin(source);
        assert!(invocation.error().contains("GPU"), "{source}");
    }
}

#[test]
fn the_largest_workgroup_is_upstreams() {
    let function =
        |attributes| format!("llvm.func @k() attributes {{{attributes}}} {{ llvm.return }}");
    let kernel = |more| format!("gpu.module @m {{ gpu.func @k() kernel {more} {{ gpu.return }} }}");
    let in_llvm = |more| {
        format!(
            "define amdgpu_kernel void @k() {more} {{ ret void }}\n!0 = !{{i32 3, i32 5, i32 1}}"
        )
    };
    for (source, most) in [
        (kernel(""), 256),
        (
            kernel("attributes {known_block_size = array<i32: 8, 4, 3>}"),
            96,
        ),
        (
            function("rocdl.kernel, rocdl.max_flat_work_group_size = 512 : i32"),
            512,
        ),
        (
            function("rocdl.kernel, rocdl.flat_work_group_size = \"1,128\""),
            128,
        ),
        (in_llvm(""), 1024),
        (in_llvm("\"amdgpu-flat-work-group-size\"=\"1,64\""), 64),
        (in_llvm("!reqd_work_group_size !0"), 15),
    ] {
        let assembly = compile(&source, "--emit=asm")
            .text()
            .replace(['"', '\'', ','], "");
        let line = assembly
            .lines()
            .find(|line| line.contains(".max_flat_workgroup_size"));
        assert_eq!(
            line.unwrap().split_whitespace().last(),
            Some(&*most.to_string()),
            "{source}"
        );
    }
}

#[test]
fn the_pass_leaves_a_binary_for_each_launch() {
    let source = include_str!("../run/gpu/launch.mlir");
    let pipeline = "--pass-pipeline=builtin.module(rust-codegen{target=gfx942})";
    let text = rust_opt(pipeline).stdin(source).text();
    let binaries = text
        .lines()
        .filter(|line| line.contains("gpu.binary @twice_kernel"));
    // A `gpu.binary` is loaded as it is, so it is linked: its ELF type is 3, a shared object.
    let is_linked =
        |line: &&str| line.contains(r#"chip = "gfx942""#) && line.contains(r"\03\00\E0\00");
    assert_eq!(binaries.filter(is_linked).count(), 2, "{text}");
    assert!(text.contains("gpu.launch_func") && !text.contains("gpu.module"));
}

#[test]
fn llvm_ir_has_the_legacy_fma_only_where_it_is_exact() {
    let source = |flags| {
        format!(
            "func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {{
               %r = amdgcn.fma_legacy %a, %b, %c fastmath<{flags}> : f32
               return %r : f32 }}"
        )
    };
    for (chip, flags, is_kept) in [
        ("gfx1030", "nsz", true),
        ("gfx1030", "none", false),
        ("gfx942", "nsz", false),
    ] {
        let invocation = rust_opt(&format!("--target={chip} --emit=llvm"));
        let text = invocation.stdin(source(flags)).text();
        assert_eq!(text.contains("llvm.amdgcn.fma.legacy"), is_kept, "{text}");
    }
}

#[test]
fn an_allocation_leaves_malloc_to_the_linker() {
    let source = "func.func @f(%n: index) -> memref<?xf32> {
                    %m = memref.alloc(%n) : memref<?xf32>
                    return %m : memref<?xf32>
                  }";
    let assembly = compile(source, "--emit=asm").text();
    assert!(
        assembly.contains("malloc@") && !assembly.contains("free"),
        "{assembly}"
    );
}
