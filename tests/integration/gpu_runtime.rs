//! What ROCm's loader and driver need of a code object, beyond its results.

use emulator::{Chip, Gpu};

use crate::invocation::{Invocation, rust_opt};

fn compile(source: &str, chip: Chip) -> Invocation {
    rust_opt(&format!("--target={} --emit=hsaco", chip.name())).stdin(source)
}

fn load(source: &str, chip: Chip) -> Gpu {
    Gpu::load(&compile(source, chip).bytes()).unwrap()
}

#[test]
fn a_failed_assertion_stops_the_kernel() {
    let source = r#"gpu.module @m { gpu.func @k(%n: i32, %out: !llvm.ptr<1>) kernel {
        %zero = arith.constant 0 : i32
        %is_positive = arith.cmpi sgt, %n, %zero : i32
        cf.assert %is_positive, "n must be positive"
        llvm.store %n, %out : i32, !llvm.ptr<1>
        gpu.return } }"#;
    for chip in Chip::all() {
        let mut gpu = load(source, chip);
        let out = gpu.allocate(&[0; 4]);
        let mut launch = |n: i32| {
            let arguments = [n.to_le_bytes().into(), out.to_le_bytes().into()];
            gpu.launch("k", [1; 3], [1; 3], &arguments)
        };
        launch(5).unwrap();
        assert!(launch(-1).unwrap_err().0.contains("trapped"), "{chip:?}");
        assert_eq!(gpu.read(out, 4).unwrap(), [5, 0, 0, 0], "{chip:?}");
    }
}

#[test]
fn zeroed_sections_start_within_the_file() {
    let source = r#"@first = addrspace(1) global [100000 x i32] zeroinitializer, section ".bss.first"
        @second = addrspace(1) global i32 0, section ".bss.second"
        define amdgpu_kernel void @k() { store i32 7, ptr addrspace(1) @second
          ret void }"#;
    let mut gpu = load(source, Chip::Gfx1030);
    gpu.launch("k", [1; 3], [1; 3], &[]).unwrap();
    let second = gpu.symbol("second").unwrap();
    assert_eq!(gpu.read(second, 4).unwrap(), [7, 0, 0, 0]);
}

#[test]
fn costly_hidden_arguments_are_listed_only_if_they_may_be_read() {
    let lists_hostcall = |offset: u32, attributes: &str| {
        let source = format!(
            "define amdgpu_kernel void @k(ptr %out) {attributes} {{
               %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
               %at = getelementptr i8, ptr addrspace(4) %hidden, i64 {offset}
               %word = load i32, ptr addrspace(4) %at
               store i32 %word, ptr %out
               ret void }}"
        );
        let gpu = load(&source, Chip::Gfx1100);
        let mut arguments = gpu.kernels()[0].arguments.iter();
        arguments.any(|argument| argument.kind == "hidden_hostcall_buffer")
    };
    assert!(!lists_hostcall(20, ""));
    assert!(lists_hostcall(64, ""));
    assert!(!lists_hostcall(64, r#""amdgpu-no-hostcall-ptr""#));
}

#[test]
fn the_stack_fits_what_a_wave_can_have() {
    let source = |bytes: u32| {
        format!(
            "define amdgpu_kernel void @k(i32 %index) {{
               %all = alloca [{bytes} x i8], addrspace(5)
               %one = getelementptr i8, ptr addrspace(5) %all, i32 %index
               store volatile i8 1, ptr addrspace(5) %one
               ret void }}"
        )
    };
    let mut gpu = load(&source(131_056), Chip::Gfx942);
    gpu.launch("k", [1; 3], [1; 3], &[131_055_u32.to_le_bytes().into()])
        .unwrap();
    let message = compile(&source(131_057), Chip::Gfx942).error();
    assert!(message.contains("131056 bytes"), "{message}");
}

#[test]
fn cumode_among_the_options_overrides_each_kernels_own() {
    let mode = |option: &str, attribute: &str| {
        let source = format!(
            "define amdgpu_kernel void @k() \"target-features\"=\"{attribute}\" {{ ret void }}"
        );
        let arguments = format!("--target=gfx1100 --emit=hsaco {option}");
        rust_opt(&arguments).stdin(&source).bytes()
    };
    let [two_units, one_unit] = ["-cumode", "+cumode"].map(|attribute| mode("", attribute));
    assert!(two_units != one_unit);
    assert!(mode("-mattr=+cumode", "-cumode") == one_unit);
    assert!(mode("-mattr=-cumode", "+cumode") == two_units);
    assert!(mode("", "+cumode,-cumode") == two_units);
    assert!(mode("", "-cumode,+cumode") == one_unit);
}

fn module_with_features(name: &str, features: &str, attributes: &str) -> String {
    format!(
        r#"gpu.module @{name} [#rocdl.target<chip = "gfx1100", features = "{features}">,
                               #rocdl.target<chip = "gfx942", features = "+wavefrontsize64">] {{
             llvm.func @{name}_llvm() attributes {{rocdl.kernel {attributes}}} {{ llvm.return }}
             gpu.func @{name}_gpu() kernel {{ gpu.return }} }}
        "#
    )
}

#[test]
fn a_modules_features_hold_for_its_own_kernels() {
    let own = r#", target_features = #llvm.target_features<["-cumode"]>"#;
    let source = module_with_features("a", "+cumode", own) + &module_with_features("b", "", "");
    let assembly = String::from_utf8(rust_opt("--emit=asm").stdin(&source).bytes()).unwrap();
    let modes: Vec<_> = (assembly.lines())
        .filter_map(|line| {
            line.trim()
                .strip_prefix(".amdhsa_workgroup_processor_mode ")
        })
        .collect();
    assert_eq!(modes, ["1", "0", "1", "1"]);
    for feature in ["+tgsplit", "+wavefrontsize64", "cumode"] {
        let source = module_with_features("a", feature, "");
        let message = compile(&source, Chip::Gfx1100).error();
        assert!(message.contains(&format!("`{feature}`")), "{message}");
        assert_eq!(load(&source, Chip::Gfx942).kernels().len(), 2);
    }
}

#[test]
fn llvm_ir_keeps_the_features_of_the_module_and_the_options() {
    for (options, features, expected) in [
        ("", "+cumode", "+cumode"),
        ("--target=gfx1100 -mattr=+cumode", "", "+cumode"),
        ("-mattr=-cumode", "+cumode", "+cumode,-cumode"),
    ] {
        let source = module_with_features("a", features, "");
        let text = rust_opt("--emit=llvm").args(options).stdin(&source).bytes();
        let text = String::from_utf8(text).unwrap();
        let expected = format!(r#""target-features"="{expected}""#);
        let mut groups = text.lines().filter(|line| line.starts_with("attributes"));
        assert!(text.contains(&expected), "{text}");
        assert!(groups.all(|group| group.contains(&expected)), "{text}");
    }
}
