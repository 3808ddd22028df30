//! Upstream's dialects: the manual's list, the small floats, and what the lowering passes on.

use std::{ffi::c_void, fmt::Write};

use rust_opt::{
    internal::{is_lowered, native},
    melior::{
        Context,
        ir::{Attribute, attribute::FloatAttribute},
    },
};

use crate::{
    installed::{CHECKOUT, shell},
    invocation::rust_opt,
    run::check_text,
};

fn registered_operations() -> Vec<String> {
    unsafe extern "C" fn push(name: mlir_sys::MlirStringRef, names: *mut c_void) {
        // SAFETY: this is the list below, and the context owns the name.
        unsafe { (*names.cast::<Vec<String>>()).extend(native::text(name).map(String::from)) }
    }
    let (context, mut names) = (Context::new(), Vec::new());
    rust_opt::register(&context);
    // SAFETY: the context is alive, and `push` takes this list.
    unsafe {
        native::rustOptVisitOperationNames(context.to_raw(), Some(push), (&raw mut names).cast())
    };
    names
}

#[test]
fn the_manual_lists_every_operation_as_accepted_or_refused() {
    let (manual, registered) = (include_str!("../../docs/input.md"), registered_operations());
    let table = manual
        .lines()
        .skip_while(|line| !line.starts_with("| Dialect |"));
    let rows: Vec<_> = table.skip(2).take_while(|line| !line.is_empty()).collect();
    assert_eq!(rows.len(), 12);
    let fits = |pattern: &str, name: &str| {
        pattern
            .strip_suffix('*')
            .map_or(name == pattern, |start| name.starts_with(start))
    };
    for row in rows {
        let cells: Vec<Vec<_>> = (row
            .split('|')
            .map(|cell| cell.split('`').skip(1).step_by(2).collect()))
        .collect();
        let (dialect, accepted, refused) = (format!("{}.", cells[1][0]), &cells[2], &cells[3]);
        let names: Vec<_> = registered
            .iter()
            .filter_map(|name| name.strip_prefix(&dialect))
            .collect();
        for pattern in accepted.iter().chain(refused) {
            assert!(
                names.iter().any(|name| fits(pattern, name)),
                "there is no {dialect}{pattern}"
            );
        }
        for name in names {
            let listed =
                [accepted, refused].map(|list| list.iter().any(|pattern| fits(pattern, name)));
            let is_accepted = is_lowered(&format!("{dialect}{name}"));
            assert_eq!(listed, [is_accepted, !is_accepted], "{dialect}{name}");
        }
    }
}

/// Each with its bits, and the code that a number which is too large becomes.
const SMALL_FLOATS: [(&str, u32, u32); 11] = [
    ("f8E5M2", 8, 0x7c),
    ("f8E4M3", 8, 0x78),
    ("f8E3M4", 8, 0x70),
    ("f8E4M3FN", 8, 0x7f),
    ("f8E5M2FNUZ", 8, 0x80),
    ("f8E4M3FNUZ", 8, 0x80),
    ("f8E4M3B11FNUZ", 8, 0x80),
    ("f8E8M0FNU", 8, 0xff),
    ("f6E2M3FN", 6, 0x1f),
    ("f6E3M2FN", 6, 0x1f),
    ("f4E2M1FN", 4, 0x7),
];

/// The value of each code, as MLIR reads it.
fn values(context: &Context, ty: &str, bits: u32) -> Vec<f32> {
    let value = |code| {
        let attribute = Attribute::parse(context, &format!("{code:#x} : {ty}")).unwrap();
        FloatAttribute::try_from(attribute).unwrap().value() as f32
    };
    (0..1_u32 << bits).map(value).collect()
}

/// A function that applies `convert` to each element, and a call of it.
fn mapping(name: &str, [from, to]: [&str; 2], convert: &str, pairs: &[(String, String)]) -> String {
    let stored = |ty: &str| if ty == "f32" { "f32" } else { "i8" };
    let (inputs, outputs): (Vec<_>, Vec<_>) = pairs.iter().cloned().unzip();
    let (count, inputs, outputs) = (pairs.len(), inputs.join(", "), outputs.join(", "));
    format!(
        "// run: @{name}({}[{inputs}], {}[_ x {count}] => [{outputs}])
        func.func @{name}(%in: memref<{count}x{from}>, %out: memref<{count}x{to}>) attributes {{llvm.bareptr}} {{
          linalg.map ins(%in : memref<{count}x{from}>) outs(%out : memref<{count}x{to}>) (%x: {from}, %old: {to}) {{
            {convert}
            linalg.yield %y : {to}
          }}
          return
        }}\n",
        stored(from),
        stored(to),
    )
}

fn spelled(number: f32) -> String {
    match number.is_nan() {
        true => "nan".into(),
        false => format!("{:#x}", number.to_bits()),
    }
}

/// The code of each number around each pair of neighbours, when it is rounded in this mode.
fn roundings(values: &[f32], mode: &str) -> Vec<(f32, usize)> {
    let positive = values
        .iter()
        .take_while(|value| value.is_finite() && value.is_sign_positive());
    let (count, is_scale) = (positive.count(), values[0] != 0.0);
    let mut cases = Vec::new();
    for (below, pair) in values[..count].windows(2).enumerate() {
        let middle = pair[0] / 2.0 + pair[1] / 2.0;
        for number in [pair[0], middle.next_down(), middle, middle.next_up()] {
            for sign in [1.0, -1.0].into_iter().take(if is_scale { 1 } else { 2 }) {
                let goes_out = match mode {
                    "toward_zero" => false,
                    "upward" | "downward" => {
                        number != pair[0] && (mode == "upward") == (sign > 0.0)
                    }
                    "to_nearest_away" => number >= middle,
                    // The significand of every scale is odd.
                    _ => number > middle || number == middle && (is_scale || below % 2 == 1),
                };
                let rounded = sign * values[below + usize::from(goes_out)];
                let code = values
                    .iter()
                    .position(|value| value.to_bits() == rounded.to_bits());
                cases.push((sign * number, code.unwrap_or(0)));
            }
        }
    }
    cases
}

#[test]
fn every_small_float_widens_exactly_and_rounds_as_its_mode_says() {
    const MODES: [&str; 5] = [
        "to_nearest_even",
        "to_nearest_away",
        "toward_zero",
        "upward",
        "downward",
    ];
    let context = Context::new();
    let skip =
        |target| format!("// skip {target}: the tables are long, and one target shows the logic\n");
    let mut text = ["aarch64", "ppc64le", "amdgpu"].map(skip).concat();
    for (index, (ty, bits, too_large)) in SMALL_FLOATS.into_iter().enumerate() {
        let mut values = values(&context, ty, bits);
        if ty == "f8E8M0FNU" {
            // Its NaN has no payload, and so comes out of MLIR as an infinity.
            values[0xff] = f32::NAN;
        }
        let pairs: Vec<_> = (0_u32..)
            .zip(&values)
            .map(|(code, &value)| (format!("{code:#x}"), spelled(value)))
            .collect();
        let convert = format!("%y = arith.extf %x : {ty} to f32");
        text += &mapping(&format!("widen_{ty}"), [ty, "f32"], &convert, &pairs);
        for mode in [MODES[0], MODES[1 + index % 4]] {
            let mut cases = roundings(&values, mode);
            cases.extend((mode == MODES[0]).then_some((f32::MAX, too_large as usize)));
            let pairs: Vec<_> = (cases
                .into_iter()
                .map(|(number, code)| (spelled(number), format!("{code:#x}"))))
            .collect();
            let mut convert = format!("%r = arith.truncf %x {mode} : f32 to {ty}\n");
            match bits {
                8 => write!(convert, "%y = arith.bitcast %r : {ty} to i8"),
                _ => write!(
                    convert,
                    "%b = arith.bitcast %r : {ty} to i{bits}\n%y = arith.extui %b : i{bits} to i8"
                ),
            }
            .unwrap();
            text += &mapping(&format!("{mode}_{ty}"), ["f32", "i8"], &convert, &pairs);
        }
    }
    check_text(&text).unwrap();
}

#[test]
fn llvm_ir_keeps_openmp_around_what_is_lowered() {
    let source = "func.func @f(%m: memref<?xf32>, %n: index, %x: f32) {
                    %c0 = arith.constant 0 : index
                    %c1 = arith.constant 1 : index
                    omp.parallel {
                      omp.wsloop {
                        omp.loop_nest (%i) : index = (%c0) to (%n) step (%c1) {
                          scf.for %j = %c0 to %i step %c1 {
                            memref.store %x, %m[%j] : memref<?xf32>
                          }
                          omp.yield
                        }
                      }
                      omp.terminator
                    }
                    return
                  }";
    let text = rust_opt("--emit=llvm").stdin(source).text();
    assert!(
        text.contains("@__kmpc_fork_call") && text.contains("store float"),
        "{text}"
    );
    let message = rust_opt("--emit=obj --target=aarch64")
        .stdin(source)
        .error();
    assert!(
        message.contains(":4:") && message.contains("omp.parallel"),
        "{message}"
    );
}

#[test]
fn llvm_ir_takes_numbers_that_the_back_end_lacks() {
    let source = "func.func @f(%m: memref<f128>, %x: f64) {
                    %old = memref.load %m[] : memref<f128>
                    %wide = arith.extf %x : f64 to f128
                    %sum = arith.addf %old, %wide : f128
                    memref.store %sum, %m[] : memref<f128>
                    return
                  }";
    assert!(
        rust_opt("--emit=llvm")
            .stdin(source)
            .text()
            .contains("fadd fp128")
    );
    let message = rust_opt("--emit=obj --target=aarch64")
        .stdin(source)
        .error();
    assert!(message.contains("`f128`"), "{message}");
}

#[test]
fn what_only_llvm_ir_has_gives_the_right_results() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "for source in '{CHECKOUT}'/tests/llvm-only/*.mlir; do
           rust-opt \"$source\" --target=aarch64 --emit=llvm |
             llc -relocation-model=pic -filetype=obj -o program.o
           aarch64-linux-gnu-gcc -static program.o -lm
           qemu-aarch64 a.out
         done"
    );
    shell(folder.path(), &script).unwrap();
}

#[test]
fn llvm_ir_refuses_a_wide_operation_whose_function_the_module_defines() {
    let source = "func.func @expl(%x: f128) -> f128 {
                    %r = math.exp %x : f128
                    return %r : f128
                  }";
    let message = rust_opt("--emit=llvm").stdin(source).error();
    assert!(message.contains("the library's `expl`"), "{message}");
}

#[test]
fn llvm_ir_does_not_take_a_local_function_for_libms() {
    let source = "func.func private @erf(%x: f64) -> f64 { return %x : f64 }
                  func.func @f(%x: f64) -> f64 {
                    %own = func.call @erf(%x) : (f64) -> f64
                    %library = math.erf %own : f64
                    %again = func.call @erf(%library) : (f64) -> f64
                    return %again : f64
                  }";
    let text = rust_opt("--emit=llvm").stdin(source).text();
    let calls = ["call double @erf(", "call double @erf."].map(|call| text.matches(call).count());
    assert_eq!(calls, [1, 2], "{text}");
}

#[test]
fn the_ssa_keeps_parallel_loops_and_fresh_buffers() {
    let source = "func.func @f(%a: memref<?x?xf32>, %sums: memref<?xf32>, %m: memref<i32>) -> (i32, memref<i32>) {
                    linalg.reduce { arith.addf } ins(%a : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
                    %fresh = memref.alloc() : memref<i32>
                    %x = memref.load %m[] : memref<i32>
                    memref.store %x, %fresh[] : memref<i32>
                    %y = memref.load %m[] : memref<i32>
                    return %y, %fresh : i32, memref<i32>
                  }";
    let output = rust_opt("--emit=asm --target=aarch64 --print-backend")
        .stdin(source)
        .output();
    let stages = String::from_utf8(output.stderr).unwrap();
    let stages: Vec<_> = stages
        .split("after ")
        .filter(|stage| stage.contains("Phi"))
        .collect();
    assert_eq!(
        stages[0].matches("Phi parallel").count(),
        1,
        "{}",
        stages[0]
    );
    let last = stages[stages.len() - 1];
    assert_eq!(last.matches("i32 = Load").count(), 1, "{last}");
}
