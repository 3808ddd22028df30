//! `--explain`, through MLIR's passes and through the back end.

use crate::invocation::rust_opt;

const WAYS: [&str; 3] = [
    "--convert-to-rarith --canonicalize",
    "--convert-to-rarith --rarith-combine=target=aarch64",
    "--target=aarch64 --emit=asm",
];

const KERNEL: &str = "\
func.func @f(%a: f32, %b: f32, %c: f32) -> (f32, f32, f32, f32, f32) {
  %strict = arith.mulf %a, %b : f32
  %0 = arith.addf %strict, %c fastmath<contract> : f32
  %relaxed = arith.mulf %a, %c fastmath<contract> : f32
  %1 = arith.addf %relaxed, %b fastmath<contract> : f32
  %shared = arith.mulf %b, %c fastmath<contract> : f32
  %2 = arith.addf %shared, %a fastmath<contract> : f32
  %three = arith.constant 3.0 : f32
  %3 = arith.divf %a, %three : f32
  return %0, %1, %2, %3, %shared : f32, f32, f32, f32, f32
}";

/// The remarks, sorted. The output must be what it is without them.
fn remarks(arguments: &str, input: &str) -> Vec<String> {
    let output = rust_opt(arguments).args("--explain").stdin(input).output();
    assert_eq!(output.stdout, rust_opt(arguments).stdin(input).bytes());
    let text = String::from_utf8(output.stderr).unwrap();
    let lines = text.lines().filter(|line| line.contains(": remark: "));
    let mut remarks: Vec<_> = lines.map(String::from).collect();
    remarks.sort();
    remarks
}

#[test]
fn it_says_what_fired_and_what_is_missing() {
    let expected = [
        "<stdin>:3:8: remark: not fused: the multiply at <stdin>:2 lacks `contract` [fuse_product]",
        "<stdin>:5:8: remark: fused: `±(a*b) ± c` → `fma(±a, b, ±c)`, if the product has no other \
         user [fuse_product]",
        "<stdin>:7:8: remark: not fused: the multiply at <stdin>:6 has another user [fuse_product]",
        "<stdin>:9:8: remark: not made a multiplication: this division lacks `arcp` \
         [divide_by_constant]",
    ];
    let twice = format!("{} --canonicalize {}", WAYS[0], WAYS[2]);
    for way in WAYS.into_iter().chain([&*twice]) {
        assert_eq!(remarks(way, KERNEL), expected, "{way}");
    }
}

#[test]
fn it_finds_the_lines_of_llvm_ir_and_reports_splitting() {
    let mut input = "define float @f(float %s0, float %x) {\n".to_owned();
    for link in 1..=16 {
        input += &format!("  %s{link} = fadd reassoc float %s{}, %x\n", link - 1);
    }
    input += "  ret float %s16\n}\n";
    for way in &WAYS[1..] {
        let remarks = remarks(way, &input);
        assert_eq!(remarks.len(), 1, "{way}: {remarks:?}");
        assert!(
            remarks[0].starts_with("<stdin>:17:3: remark: split: "),
            "{way}: {remarks:?}"
        );
    }
}

#[test]
fn it_says_what_each_loop_became_or_what_stopped_it() {
    let sum = |flags: &str| {
        let kernel = format!(
            "func.func @sum(%x: memref<1000xf32>, %start: f32) -> f32 {{
  %total = affine.for %i = 0 to 1000 iter_args(%sum = %start) -> f32 {{
    %term = affine.load %x[%i] : memref<1000xf32>
    %next = arith.addf %sum, %term fastmath<{flags}> : f32
    affine.yield %next : f32
  }}
  return %total : f32
}}"
        );
        remarks("--target=aarch64 --emit=asm", &kernel)
    };
    assert_eq!(
        sum("reassoc"),
        ["<stdin>:2:12: remark: vectorized: 4 lanes"]
    );
    let stopped = "<stdin>:2:12: remark: not vectorized: it adds or multiplies floats in order; \
                   `reassoc` would free it";
    assert_eq!(sum("none"), [stopped]);
}

#[test]
fn it_says_how_a_nest_was_changed_first() {
    let says = |body: &str, words: &str| {
        let kernel = format!(
            "func.func @f(%a: memref<40x48xf32>, %b: memref<48x48xf32>, %c: memref<40x48xf32>,
              %spread: memref<48xf32, strided<[?]>>, %k: f32) {{ {body} return }}"
        );
        let remarks = remarks("--target=x86_64 --emit=asm", &kernel);
        let said = remarks.iter().any(|remark| remark.contains(words));
        assert!(said, "{remarks:?}");
    };
    let scale = "%x = affine.load %c[%i, %j] : memref<40x48xf32>
        %y = arith.mulf %x, %k : f32
        affine.store %y, %c[%i, %j] : memref<40x48xf32>";
    let row = format!("affine.for %j = 0 to 48 {{ {scale} }}");
    let nest = format!("affine.for %i = 0 to 40 {{ {row} }}");
    says(&nest.repeat(2), "fused: with the loop before it");
    let product = "affine.for %n = 0 to 48 { affine.for %j = 0 to 48 {
        %x = affine.load %a[%i, %n] : memref<40x48xf32>
        %y = affine.load %b[%n, %j] : memref<48x48xf32>
        %old = affine.load %c[%i, %j] : memref<40x48xf32>
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %c[%i, %j] : memref<40x48xf32> } }";
    let both = format!("affine.for %i = 0 to 40 {{ {row} {product} }}");
    says(
        &both,
        "distributed: into two loops, unless its arrays overlap",
    );
    says(&both, "iterations of a loop around it");
    let fill =
        "affine.for %j = 0 to 48 { affine.store %k, %spread[%j] : memref<48xf32, strided<[?]>> }";
    says(fill, "copied: for strides of one");
}
