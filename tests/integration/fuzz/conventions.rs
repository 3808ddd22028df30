//! Random C signatures, called between our code and LLVM's in both directions.
//!
//! One file holds a caller and a callee for each seed, and is compiled twice under different names.
//! Each side checks every scalar that it receives, and prints the name of one that is wrong.

use std::{fmt::Write, fs, path::Path};

use anyhow::{Context, Result, ensure};
use bench::{
    machine::{Machine, clang},
    tool::Run,
};
use fastrand::Rng;

use crate::run::compile_object;

const PRELUDE: &str = r#"
#include <stdarg.h>
int puts(const char *);
#define CHECK(seed, holds) if (!(holds)) puts("seed " #seed ": " #holds);
typedef void *pointer;
"#;

/// Each with its size.
const SCALARS: [(&str, u32); 12] = [
    ("float", 4),
    ("double", 8),
    ("signed char", 1),
    ("unsigned char", 1),
    ("short", 2),
    ("unsigned short", 2),
    ("int", 4),
    ("unsigned", 4),
    ("long", 8),
    ("__int128", 16),
    ("_Bool", 1),
    ("pointer", 8),
];
/// How many of them may be the lanes of a vector.
const LANE_TYPES: usize = 9;

#[test]
fn calls_agree_with_llvm() {
    super::check_seeds("conventions", 40, 40, |seeds| {
        let folder = tempfile::tempdir()?;
        let source = folder.path().join("calls.c");
        let text = program(seeds);
        if bench::seeds::is_single() {
            println!("{text}");
        }
        fs::write(&source, text)?;
        for machine in Machine::all() {
            check(&source, machine, folder.path()).context(machine.name())?;
        }
        Ok(seeds.len())
    });
}

fn check(source: &Path, machine: Machine, folder: &Path) -> Result<()> {
    let identity = machine.target.identity();
    let [input, theirs, program] = ["ours.bc", "llvm.o", "program"].map(|name| folder.join(name));
    let compile = |options: &[&str], [own, other]: [&str; 2], output: &Path| {
        let mut clang = clang(identity);
        clang.args([
            format!("-DOWN(n)={own}##n"),
            format!("-DOTHER(n)={other}##n"),
        ]);
        clang
            .args(options)
            .args(["-w", "-c", "-o"])
            .args([output, source])
            .run()
    };
    compile(&["-emit-llvm"], ["ours", "llvm"], &input)?;
    compile(&["-O1", "-DHAS_MAIN"], ["llvm", "ours"], &theirs)?;
    let ours = compile_object(&input, identity, folder)?;
    let printed = machine.link_and_run(&[&ours, &theirs], &program)?;
    ensure!(printed == "we have called\nLLVM has called\n", "{printed}");
    Ok(())
}

fn program(seeds: &[u64]) -> String {
    let mut text = String::from(PRELUDE);
    for &seed in seeds {
        let mut writer = Writer {
            seed,
            rng: Rng::with_seed(seed),
            text: &mut text,
        };
        writer.functions();
    }
    let calls = String::from_iter(seeds.iter().map(|seed| format!("call{seed}();")));
    text + &format!(
        r#"void OTHER(_all)(void);
        void OWN(_all)(void) {{ {calls} }}
        #ifdef HAS_MAIN
        int main(void) {{ OTHER(_all)(); puts("we have called"); OWN(_all)(); puts("LLVM has called"); }}
        #endif
        "#
    )
}

/// A C type, with the path and the type of each scalar in it.
#[derive(Clone)]
struct CType {
    name: String,
    scalars: Vec<(String, &'static str)>,
}

impl CType {
    fn scalar(name: &'static str) -> Self {
        Self {
            name: name.into(),
            scalars: vec![(String::new(), name)],
        }
    }

    /// Its scalars, as parts of something at `path`.
    fn scalars_at(&self, path: String) -> impl Iterator<Item = (String, &'static str)> {
        (self.scalars.iter()).map(move |(rest, ty)| (format!("{path}{rest}"), *ty))
    }
}

/// The statements that declare a variable, fill it, and check it on the other side.
struct Variable {
    name: String,
    ty: String,
    fill: String,
    check: String,
}

struct Writer<'a> {
    seed: u64,
    rng: Rng,
    text: &'a mut String,
}

impl Writer<'_> {
    fn functions(&mut self) {
        let seed = self.seed;
        let count = self.rng.usize(1..18);
        let is_variadic = self.rng.u8(..3) == 0;
        let named = if is_variadic {
            self.rng.usize(1..=count)
        } else {
            count
        };
        // Many of one type use up a bank of registers.
        let favourite = self.any_type(2);
        let mut parameters = Vec::new();
        for index in 0..count {
            let mut ty = match self.rng.u8(..3) {
                0 => favourite.clone(),
                _ => self.any_type(2),
            };
            if is_variadic && index + 1 >= named {
                ty = promoted(ty);
            }
            parameters.push(self.variable(format!("a{index}"), &ty));
        }
        let result = self.any_type(2);
        let Variable {
            ty, fill, check, ..
        } = self.variable("r".into(), &result);

        let each = |variables: &[Variable], text: fn(&Variable) -> String| {
            Vec::from_iter(variables.iter().map(text))
        };
        let list = each(&parameters[..named], |v| format!("{} {}", v.ty, v.name)).join(", ");
        let (list, start) = match is_variadic {
            true => (
                list + ", ...",
                format!("va_list list; va_start(list, a{});", named - 1),
            ),
            false => (list, String::new()),
        };
        let fetches = each(&parameters[named..], |v| {
            format!("{0} {1} = va_arg(list, {0});", v.ty, v.name)
        })
        .concat();
        let checks = each(&parameters, |v| v.check.clone()).concat();
        let fills = each(&parameters, |v| v.fill.clone()).concat();
        let arguments = each(&parameters, |v| v.name.clone()).join(", ");
        writeln!(
            self.text,
            "{ty} OTHER({seed})({list});
             {ty} OWN({seed})({list}) {{ {start} {fetches} {checks} {fill} return r; }}
             static void call{seed}(void) {{ {fills} {ty} r = OTHER({seed})({arguments}); {check} }}"
        )
        .unwrap();
    }

    fn variable(&mut self, name: String, ty: &CType) -> Variable {
        let (mut fill, mut check) = (format!("{} {name};", ty.name), String::new());
        for (place, scalar) in ty.scalars_at(name.clone()) {
            let value = match (scalar, self.rng.i64(..)) {
                ("__int128", number) => format!("(__int128){number} * {}", self.rng.i64(..)),
                (_, number) => format!("({scalar}){number}"),
            };
            write!(fill, "{place} = {value};").unwrap();
            write!(check, "CHECK({}, {place} == {value})", self.seed).unwrap();
        }
        let ty = ty.name.clone();
        Variable {
            name,
            ty,
            fill,
            check,
        }
    }

    fn any_type(&mut self, depth: u32) -> CType {
        match self.rng.u8(..10) {
            0..3 if depth > 0 => self.structure(depth - 1),
            3 => self.vector(),
            4..6 => CType::scalar(SCALARS[self.rng.usize(..2)].0),
            _ => CType::scalar(SCALARS[self.rng.usize(..SCALARS.len())].0),
        }
    }

    fn vector(&mut self) -> CType {
        let (lane, size) = SCALARS[self.rng.usize(..LANE_TYPES)];
        let lanes = [8 / size, 16 / size, 16 / size, 2, 3, 4, 8][self.rng.usize(..7)];
        let definition = format!("{lane} __attribute__((ext_vector_type({lanes})))");
        let scalars = (0..lanes).map(|index| (format!("[{index}]"), lane));
        self.define(&definition, scalars.collect())
    }

    fn structure(&mut self, depth: u32) -> CType {
        let shared = self.rng.bool().then(|| self.any_type(depth));
        let (mut fields, mut scalars) = (String::new(), Vec::new());
        for index in 0..self.rng.u32(1..5) {
            let ty = shared.clone().unwrap_or_else(|| self.any_type(depth));
            let length = if ty.scalars.len() == 1 {
                self.rng.u32(1..4)
            } else {
                1
            };
            // Unlike a struct's own attribute, a member's changes where it goes on the stack.
            let align = ["__attribute__((aligned(16)))"].get(self.rng.usize(..12));
            let align = align.unwrap_or(&"");
            write!(fields, "{} f{index}[{length}] {align};", ty.name).unwrap();
            scalars.extend((0..length).flat_map(|at| ty.scalars_at(format!(".f{index}[{at}]"))));
        }
        let attribute = ["packed", "aligned(16)", "aligned(32)"].get(self.rng.usize(..16));
        let attribute = attribute.unwrap_or(&"");
        self.define(
            &format!("struct __attribute__(({attribute})) {{ {fields} }}"),
            scalars,
        )
    }

    fn define(&mut self, definition: &str, scalars: Vec<(String, &'static str)>) -> CType {
        let name = format!("type{}", self.text.len());
        writeln!(self.text, "typedef {definition} {name};").unwrap();
        CType { name, scalars }
    }
}

/// What C passes in the place of a type among unnamed arguments.
fn promoted(ty: CType) -> CType {
    let (path, first) = &ty.scalars[0];
    let size = SCALARS.iter().find(|(name, _)| name == first).unwrap().1;
    match path.chars().next() {
        None if *first == "float" => CType::scalar("double"),
        None if size < 4 => CType::scalar("int"),
        // On PowerPC, clang's caller and callee disagree on where a longer vector goes.
        Some('[') if size * ty.scalars.len() as u32 > 16 => CType::scalar("long"),
        _ => ty,
    }
}
