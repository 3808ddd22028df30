//! What the automatic lowering and the walk refuse, and what they leave in LLVM IR and in objects.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, elf};

use crate::invocation::{Invocation, rust_opt};

fn compile(source: &str) -> Invocation {
    rust_opt("--target=aarch64 --emit=obj").stdin(source)
}

fn llvm_ir(source: &str, arguments: &str) -> String {
    let invocation = rust_opt("--target=aarch64 --emit=llvm").args(arguments);
    invocation.stdin(source).text()
}

/// A module whose second line is at fault, and a piece of the message.
const REFUSED: &[(&str, &str)] = &[
    (
        "func.func @f() {\n %0 = memref.alloca() : memref<4xf32, affine_map<(i) -> (i mod 2)>>\n return }",
        "normalize-memrefs",
    ),
    (
        "llvm.func @f() {\n llvm.inline_asm \"nop\", \"\" : () -> ()\n llvm.return }",
        "inline assembly",
    ),
    (
        "llvm.func @f() {\n llvm.call_intrinsic \"llvm.aarch64.clrex\"() : () -> ()\n llvm.return }",
        "the intrinsic `llvm.aarch64.clrex` is not supported",
    ),
    (
        "\nllvm.func @f(%x: vector<[4]xf32>) { llvm.return }",
        "scalable vectors",
    ),
    (
        "\nllvm.func @f(%x: f128) { llvm.return }",
        "values of type `f128`",
    ),
    (
        "\nllvm.func @f(%x: i129) { llvm.return }",
        "at most 128 bits",
    ),
    (
        "\nllvm.func @f(%x: vector<4097xi8>) { llvm.return }",
        "at most 4096 lanes",
    ),
    (
        "\nllvm.func @f(%x: !llvm.array<65537 x i8>) { llvm.return }",
        "at most 65536 scalars",
    ),
    (
        "\nllvm.func preserve_mostcc @f() { llvm.return }",
        "calling convention",
    ),
    (
        "\nllvm.mlir.global @g(dense<1> : tensor<4000000000xi8>) : !llvm.array<4000000000 x i8>",
        "initialized bytes",
    ),
    (
        "func.func @f(%m: memref<2x3xi32>) {\n vector.type_cast %m : memref<2x3xi32> to memref<vector<2x3xi32>>\n return }",
        "is not laid out as",
    ),
    (
        "func.func @f(%x: f32) {\n %0 = vector.broadcast %x : f32 to vector<[4]xf32>\n return }",
        "scalable vectors",
    ),
    (
        "func.func @f(%x: f32) {\n %0 = vector.broadcast %x : f32 to vector<1000x1000xf32>\n return }",
        "at most 65536 elements",
    ),
];

#[test]
fn refusals_give_their_line_and_their_reason() {
    for (source, reason) in REFUSED {
        let message = compile(source).error();
        let first_line = message.lines().next().unwrap();
        assert!(
            first_line.contains(":2:") && first_line.contains(reason),
            "{message}"
        );
    }
}

#[test]
fn a_refusal_without_a_location_names_its_function() {
    let source =
        "llvm.func @where() { llvm.inline_asm \"\", \"\" : () -> () loc(unknown) llvm.return }";
    assert!(
        compile(source)
            .error()
            .contains("in `where`: inline assembly")
    );
}

#[test]
fn bare_pointers_stand_for_static_memrefs() {
    let source = "func.func @fixed(%m: memref<4xf32>) { return }
                  func.func @sized(%m: memref<?xf32>) { return }";
    let text = llvm_ir(source, "--bare-pointers");
    assert!(text.contains("@fixed(ptr %0)"), "{text}");
    assert!(
        text.contains("@sized(ptr %0, ptr %1, i64 %2, i64 %3, i64 %4)"),
        "{text}"
    );

    let mixed = "func.func @f(%a: memref<4xf32>, %b: memref<?xf32>) { return }";
    assert!(
        compile(mixed)
            .args("--bare-pointers")
            .error()
            .contains("cannot mix")
    );
}

#[test]
fn llvm_ir_calls_libm_on_each_lane() {
    let source = "func.func @f(%x: vector<2x2xf16>) -> vector<2x2xf16> {
                    %r = math.log1p %x : vector<2x2xf16>
                    return %r : vector<2x2xf16>
                  }";
    assert_eq!(
        llvm_ir(source, "").matches("call float @log1pf(").count(),
        4
    );
}

#[test]
fn constructors_and_used_symbols_reach_the_object() {
    let source = r#"
        llvm.func internal @start() { llvm.return }
        llvm.mlir.global_ctors ctors = [@start], priorities = [101 : i32], data = [#llvm.zero]
        llvm.mlir.global internal @marker(7 : i32) : i32
        llvm.mlir.global appending @llvm.used() {section = "llvm.metadata"} : !llvm.array<1 x ptr> {
          %empty = llvm.mlir.undef : !llvm.array<1 x ptr>
          %marker = llvm.mlir.addressof @marker : !llvm.ptr
          %list = llvm.insertvalue %marker, %empty[0] : !llvm.array<1 x ptr>
          llvm.return %list : !llvm.array<1 x ptr>
        }"#;
    let bytes = compile(source).bytes();
    let file = object::File::parse(&bytes[..]).unwrap();
    let table = file.section_by_name(".init_array.101").unwrap();
    assert_eq!(table.kind(), SectionKind::Elf(elf::SHT_INIT_ARRAY));
    assert_eq!(table.relocations().count(), 1);
    assert_eq!(file.symbol_by_name("marker").unwrap().size(), 4);
}
