//! Random signatures that C cannot name, called between our code and `llc`'s in both directions.

use std::{fmt::Write, fs, path::Path};

use anyhow::{Context, Result, ensure};
use bench::{
    machine::{Machine, llvm_flags},
    tool::{self, Run},
};
use fastrand::Rng;

use crate::run::compile_object;

/// Each with its width. The last few are never lanes.
const SCALARS: [(&str, u32); 13] = [
    ("float", 32),
    ("double", 64),
    ("half", 16),
    ("bfloat", 16),
    ("i1", 1),
    ("i8", 8),
    ("i16", 16),
    ("i32", 32),
    ("i64", 64),
    ("i24", 24),
    ("i48", 48),
    ("i96", 96),
    ("i128", 128),
];
const LANE_TYPES: usize = 11;
const LANE_COUNTS: [u32; 12] = [1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 12, 16];

#[test]
fn calls_agree_with_llc() {
    super::check_seeds("signatures", 40, 40, |seeds| {
        let folder = tempfile::tempdir()?;
        for machine in Machine::all() {
            check(seeds, machine, folder.path()).context(machine.name())?;
        }
        Ok(seeds.len())
    });
}

fn check(seeds: &[u64], machine: Machine, folder: &Path) -> Result<()> {
    let identity = machine.target.identity();
    let [input, source, theirs, program] =
        ["ours.ll", "llvm.ll", "llvm.o", "program"].map(|name| folder.join(name));
    let main = "define i32 @main() { call void @ours_all() call void @llvm_all() ret i32 0 }";
    let text = module(seeds, machine, ["ours", "llvm"]);
    if bench::seeds::is_single() {
        println!("{text}");
    }
    fs::write(&input, text)?;
    fs::write(&source, module(seeds, machine, ["llvm", "ours"]) + main)?;
    tool::command(tool::llvm("llc"))
        .args(llvm_flags(identity))
        .args(["-O1", "-filetype=obj", "-relocation-model=pic", "-o"])
        .args([&theirs, &source])
        .run()?;
    let ours = compile_object(&input, identity, folder)?;
    let printed = machine.link_and_run(&[&ours, &theirs], &program)?;
    ensure!(printed == "ours is done\nllvm is done\n", "{printed}");
    Ok(())
}

/// For each seed a callee that checks its arguments, and a caller that checks the other's result.
fn module(seeds: &[u64], machine: Machine, [own, other]: [&str; 2]) -> String {
    let mut text = format!(
        "declare i32 @puts(ptr)
         declare void @{other}_all()
         @done = private constant [13 x i8] c\"{own} is done\\00\"
         define private i8 @read_after_writing_stack(ptr %p) noinline {{
           %scratch = alloca [256 x i8]
           call void @llvm.memset(ptr %scratch, i8 0, i64 256, i1 true)
           %byte = load i8, ptr %p
           ret i8 %byte
         }}
         define private void @expect(i1 %holds, ptr %message) noinline {{
           br i1 %holds, label %end, label %wrong
         wrong:
           call i32 @puts(ptr %message)
           br label %end
         end:
           ret void
         }}\n"
    );
    let mut calls = String::new();
    for &seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(1..14);
        let mut any = |is_argument| {
            let mut data = std::iter::repeat_with(|| Datum::any(rng));
            data.find(|datum| !breaks_llvm(&datum.ty, is_argument, machine))
                .unwrap()
        };
        let result = any(false);
        let mut arguments = Vec::from_iter((0..count).map(|_| any(true)));
        // On AArch64, llc crashes on these once they reach the stack.
        let is_padded = |datum: &Datum| datum.ty.contains("<3 x");
        let mut index = 0..;
        arguments.retain(|datum| index.next() == Some(0) || !is_padded(datum));
        let list = |each: fn(usize, &Datum) -> String| {
            let words = arguments
                .iter()
                .enumerate()
                .map(|(i, datum)| each(i, datum));
            Vec::from_iter(words).join(", ")
        };
        let parameters = list(|index, datum| format!("{} %a{index}", datum.ty));
        let values = list(|_, datum| datum.typed());
        let mut check = |name: &str, datum: &Datum| {
            let message = format!("seed {seed}: {own} gets a wrong {name}: {}", datum.ty);
            let (global, length) = (format!("@wrong{seed}{name}"), message.len() + 1);
            writeln!(
                text,
                "{global} = private constant [{length} x i8] c\"{message}\\00\""
            )
            .unwrap();
            datum.check(&format!("%{name}"), &global)
        };
        let checks = (0..).zip(&arguments);
        let checks = String::from_iter(checks.map(|(i, datum)| check(&format!("a{i}"), datum)));
        let (ty, result_check) = (&result.ty, check("result", &result));
        writeln!(
            text,
            "declare {ty} @{other}{seed}({parameters})
             define {ty} @{own}{seed}({parameters}) {{\n{checks}ret {} }}
             define private void @call{seed}() noinline {{
               %result = call {ty} @{other}{seed}({values})\n{result_check}ret void }}",
            result.typed()
        )
        .unwrap();
        text += &lender(seed, rng, [own, other]);
        writeln!(calls, "call void @call{seed}() call void @borrow{seed}()").unwrap();
    }
    text + &format!("define void @{own}_all() {{ {calls} call i32 @puts(ptr @done) ret void }}\n")
}

/// A function that lends its `byval` copy to its last call, and a caller of the other's.
fn lender(seed: u64, rng: &mut Rng, [own, other]: [&str; 2]) -> String {
    let (size, before) = (rng.usize(1..100), rng.usize(..10));
    let (at, copy) = (
        rng.usize(..size),
        format!("ptr byval([{size} x i8]) align 8"),
    );
    let bytes = String::from_iter(std::iter::repeat_with(|| rng.alphabetic()).take(size));
    let (parameters, arguments) = ("i64, ".repeat(before), "i64 0, ".repeat(before));
    let message = format!("seed {seed}: {other} loses its copy");
    format!(
        "@bytes{seed} = private constant [{size} x i8] c\"{bytes}\", align 8
         @lost{seed} = private constant [{length} x i8] c\"{message}\\00\"
         declare i8 @{other}_lend{seed}({parameters}{copy})
         define i8 @{own}_lend{seed}({parameters}{copy} %copy) {{
           %place = getelementptr i8, ptr %copy, i64 {at}
           %byte = call i8 @read_after_writing_stack(ptr %place)
           ret i8 %byte
         }}
         define private void @borrow{seed}() noinline {{
           %byte = call i8 @{other}_lend{seed}({arguments}{copy} @bytes{seed})
           %holds = icmp eq i8 %byte, {wanted}
           call void @expect(i1 %holds, ptr @lost{seed})
           ret void
         }}\n",
        length = message.len() + 1,
        wanted = bytes.as_bytes()[at],
    )
}

/// Whether `llc` refuses a type, or its own callers and callees disagree on it.
fn breaks_llvm(ty: &str, is_argument: bool, machine: Machine) -> bool {
    let narrow = ["i1", "i8", "i16", "i24", "i32", "half"];
    let mut words = ty.split(|c: char| !c.is_alphanumeric());
    let is_narrow_array = ty.starts_with('[') && words.any(|word| narrow.contains(&word));
    let has_odd_floats =
        |lanes: &u32| !lanes.is_power_of_two() && ty.contains(&format!("<{lanes} x float"));
    let is_packed =
        is_narrow_array || ty.starts_with('[') && LANE_COUNTS.iter().any(has_odd_floats);
    machine.name() == "ppc64le"
        && (ty.contains("bfloat") || is_argument && (is_packed || ty.contains("half>")))
}

/// A constant and its type.
struct Datum {
    ty: String,
    form: Form,
}

enum Form {
    Scalar { width: u32, bits: u128 },
    Vector(Vec<Datum>),
    Array(Vec<Datum>),
    Struct(Vec<Datum>),
}

impl Datum {
    fn any(rng: &mut Rng) -> Self {
        let shape = rng.u64(..);
        Self::shaped(&mut Rng::with_seed(shape), rng, 1)
    }

    /// The type depends on `shape` alone.
    fn shaped(shape: &mut Rng, bits: &mut Rng, depth: u32) -> Self {
        let [scalar, lane] = [SCALARS.len(), LANE_TYPES].map(|count| SCALARS[shape.usize(..count)]);
        let (ty, form) = match shape.u8(..10) {
            0 if depth > 0 => {
                let element = |_| Self::shaped(&mut shape.clone(), bits, depth - 1);
                let elements = Vec::from_iter((0..1 + shape.clone().u32(..4)).map(element));
                (
                    format!("[{} x {}]", elements.len(), elements[0].ty),
                    Form::Array(elements),
                )
            }
            1 if depth > 0 => {
                let count = shape.u32(1..5);
                let field = |_| Self::shaped(shape, bits, depth - 1);
                let fields = Vec::from_iter((0..count).map(field));
                let types = Vec::from_iter(fields.iter().map(|field| &*field.ty));
                (format!("{{{}}}", types.join(", ")), Form::Struct(fields))
            }
            2..6 => {
                let count = LANE_COUNTS[shape.usize(..LANE_COUNTS.len())];
                let lanes = (0..count).map(|_| Self::scalar(lane, bits)).collect();
                (format!("<{count} x {}>", lane.0), Form::Vector(lanes))
            }
            _ => return Self::scalar(scalar, bits),
        };
        Self { ty, form }
    }

    fn scalar((name, width): (&str, u32), rng: &mut Rng) -> Self {
        let mut bits = rng.u128(..) >> (128 - width);
        if !name.starts_with('i') {
            // A normal number, whose bits no move may change.
            bits = bits & !(1 << (width - 3)) | 1 << (width - 2);
        }
        Self {
            ty: name.into(),
            form: Form::Scalar { width, bits },
        }
    }

    fn typed(&self) -> String {
        let list = |parts: &[Self]| Vec::from_iter(parts.iter().map(Self::typed)).join(", ");
        let ty = &self.ty;
        match &self.form {
            Form::Scalar { width, bits } => format!("{ty} bitcast (i{width} {bits} to {ty})"),
            Form::Vector(lanes) => format!("{ty} <{}>", list(lanes)),
            Form::Array(elements) => format!("{ty} [{}]", list(elements)),
            Form::Struct(fields) => format!("{ty} {{{}}}", list(fields)),
        }
    }

    /// The instructions that print `message` unless `name` holds this constant.
    fn check(&self, name: &str, message: &str) -> String {
        let ty = &self.ty;
        let (parts, instruction, index_type) = match &self.form {
            Form::Scalar { width, bits } => {
                return format!(
                    "{name}.bits = bitcast {ty} {name} to i{width}
                     {name}.holds = icmp eq i{width} {name}.bits, {bits}
                     call void @expect(i1 {name}.holds, ptr {message})\n"
                );
            }
            Form::Vector(lanes) => (lanes, "extractelement", "i32"),
            Form::Array(parts) | Form::Struct(parts) => (parts, "extractvalue", ""),
        };
        let check = |(index, part): (usize, &Self)| {
            let inner = format!("{name}.{index}");
            let taken = format!("{inner} = {instruction} {ty} {name}, {index_type} {index}\n");
            taken + &part.check(&inner, message)
        };
        parts.iter().enumerate().map(check).collect()
    }
}
