//! The random programs of the passes' tests, compiled all the way and run under qemu.
//!
//! Each must leave in its buffers what the interpreter permits.

use std::{fs, panic, path::Path};

use dialects::{FloatClasses, Type};
use testbed::{
    Toolchain, seeds,
    tool::{Run, describe_failure},
};

use crate::{
    Options, Output, Target, compile,
    interpret::{Argument, Datum, Effects, Fault, Interpreter, Lane},
    ir::{Function, Linkage, Module, Symbol, SymbolId, SymbolKind},
    legalize, optimize,
    subtarget::Subtarget,
    targets,
};

/// How many programs share one process.
const BATCH: usize = 2000;
/// Verifying each pass is slow. Past the first seeds, a long run does it for one in so many.
const VERIFIED_SEEDS: u64 = 1000;
const VERIFIED_LATER: u64 = 16;

/// A module, and a call that shows all its work in buffers. It exports only the function called.
pub struct Case {
    pub module: Module,
    pub entry: SymbolId,
    pub arguments: Vec<Argument>,
}

/// A symbol that the module defines.
pub fn symbol(name: &str, kind: SymbolKind, linkage: Linkage) -> Symbol {
    Symbol {
        is_dso_local: true,
        is_constant: kind == SymbolKind::Data,
        align_log2: 4,
        ..Symbol::new(name, kind, linkage)
    }
}

#[test]
fn fuzz_operations_on_odd_types() {
    check(500, |seed| Some(legalize::tests::case(seed)));
}

#[test]
fn fuzz_expressions_branches_and_loops() {
    check(300, optimize::tests::case);
}

#[test]
fn fuzz_nests() {
    check(300, optimize::tests::nest_case);
}

fn check(count: u64, generate: fn(u64) -> Option<Case>) {
    let mut faults = Vec::new();
    let (mut tried, mut ran) = (0, 0);
    for seeds in seeds::batches(count, BATCH) {
        tried += seeds.len();
        let trial = |&seed: &u64| Trial::new(seed, generate(seed)?);
        let trials: Vec<Trial> = seeds.iter().filter_map(trial).collect();
        ran += trials.len();
        for target in cpus() {
            for (trial, fault) in run(&trials, target) {
                let (seed, name) = (trial.seed, target.identity().name);
                println!("FAILED seed {seed} on {name}: {fault}");
                faults.push((seed, name));
            }
        }
        println!("{ran} of {tried} programs were defined, and ran on each target");
    }
    assert!(faults.is_empty(), "{faults:?}");
    assert!(2 * ran > tried, "most programs must be defined");
}

/// Each CPU as `--target` names it, and an in-order processor with the fewest features.
pub fn cpus() -> Vec<&'static dyn Target> {
    let is_wanted = |target: &&&dyn Target| Toolchain::is_wanted(target.identity().name);
    let named = (targets().iter().filter(is_wanted)).filter_map(|target| target.subtarget());
    let oldest = named
        .clone()
        .filter_map(|cpu| cpu.with_processor("cortex-a53").ok());
    named
        .copied()
        .chain(oldest)
        .map(Subtarget::target)
        .collect()
}

/// A case, with what it must do.
struct Trial {
    seed: u64,
    case: Case,
    wanted: Effects,
}

impl Trial {
    /// `None` if the call has no defined outcome.
    fn new(seed: u64, mut case: Case) -> Option<Self> {
        case.module.symbols[case.entry].name = format!("entry{seed}");
        let mut interpreter = Interpreter::new(&case.module);
        interpreter.step_limit = 100_000;
        match interpreter.call(case.entry, &case.arguments) {
            Ok(wanted) => Some(Self { seed, case, wanted }),
            Err(Fault::Undefined(_) | Fault::StepLimit) => None,
            Err(fault) => panic!("seed {seed}: {fault}"),
        }
    }

    fn compile(&self, target: &'static dyn Target) -> Result<Vec<u8>, String> {
        let options = Options {
            target,
            output: Output::Object,
            parallel: false,
            verify: self.seed < VERIFIED_SEEDS
                || self.seed.is_multiple_of(VERIFIED_LATER)
                || seeds::is_single(),
            print: seeds::is_single(),
        };
        let attempt = panic::AssertUnwindSafe(|| compile(self.case.module.clone(), &options));
        let outcome = panic::catch_unwind(attempt).map_err(|_| "the compiler panicked")?;
        outcome.map_err(|error| error.message)
    }

    /// The call, as the driver reads it.
    fn request(&self) -> Vec<u8> {
        let words = |words: [u64; 2]| words.map(u64::to_le_bytes).concat();
        let mut request = words([self.seed, self.case.arguments.len() as u64]);
        for argument in &self.case.arguments {
            request.extend(match argument {
                Argument::Value(value) => words([0, value.lane(0) as u64]),
                Argument::Buffer(bytes) => [&words([1, bytes.len() as u64]), &bytes[..]].concat(),
            });
        }
        request
    }

    /// Whether x86's convention returns some result on the x87 stack, which makes a NaN quiet.
    fn returns_on_x87(&self, target: &dyn Target) -> bool {
        let spills = |function: &Function| {
            let results = function.signature.results.iter().map(|result| result.ty);
            let mut in_vector_bank = results.filter(|ty| ty.is_float() || ty.is_vector());
            let lanes = in_vector_bank.clone().map(|ty| ty.lanes()).sum::<u32>();
            lanes > 2 && in_vector_bank.any(|ty| ty.is_float() && ty.lanes() == 1)
        };
        target.identity().name == "x86_64" && self.case.module.functions.iter().any(spills)
    }

    fn judge(&self, printed: &[u8], target: &dyn Target) -> Result<(), String> {
        let wanted = self.wanted.buffers.concat();
        let got = Vec::from_iter(printed.iter().map(|&byte| Lane::exactly(byte.into())));
        // A NaN may come out signaling, which only shows when it is read whole.
        let is_in_free_nan = |at: usize, ty: Type| {
            let size = ty.bytes() as usize;
            (at.saturating_sub(size - 1)..=at).any(|start| {
                let [wanted, got] =
                    [&wanted, &got].map(|bytes| Datum::repack(&bytes[start..], 8, ty));
                wanted.defined().is_some() && wanted.permits(&got)
            })
        };
        let is_made_quiet = |at: usize, ty: Type| {
            let Some(start) = (at + 2).checked_sub(ty.bytes() as usize) else {
                return false;
            };
            let read = |bytes: &[Lane]| {
                let bytes = bytes.get(start..at + 2)?;
                Some(Datum::repack(bytes, 8, ty).defined()?.lane(0))
            };
            read(&wanted).is_some_and(|bits| {
                ty.format().class_of(bits) == FloatClasses::SIGNALING_NAN
                    && read(&got) == Some(bits | ty.format().quiet_nan())
            })
        };
        let floats = [Type::F16, Type::BF16, Type::F32, Type::F64];
        let is_right = |at: usize| {
            wanted[at].permits(Type::I8, got[at])
                || floats.iter().any(|&ty| is_in_free_nan(at, ty))
                || self.returns_on_x87(target)
                    && floats[2..].iter().any(|&ty| is_made_quiet(at, ty))
        };
        match (0..wanted.len()).find(|&at| !is_right(at)) {
            Some(at) => Err(format!(
                "byte {at:#x} is {:?}, not {:?}",
                got[at], wanted[at]
            )),
            None => Ok(()),
        }
    }
}

/// The trials that fail on a target.
fn run<'t>(trials: &'t [Trial], target: &'static dyn Target) -> Vec<(&'t Trial, String)> {
    let machine = Toolchain::named(target.identity().name);
    let folder = tempfile::tempdir().unwrap();
    let [program, calls] = ["program", "calls"].map(|name| folder.path().join(name));
    let mut link = machine.gcc();
    link.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/driver.c"));
    let (mut compiled, mut faults) = (Vec::new(), Vec::new());
    for trial in trials {
        match trial.compile(target) {
            Ok(bytes) => {
                let object = folder.path().join(format!("{}.o", trial.seed));
                fs::write(&object, bytes).unwrap();
                link.arg(object);
                compiled.push(trial);
            }
            Err(fault) => faults.push((trial, fault)),
        }
    }
    link.args(["-rdynamic", "-lm", "-latomic", "-o"])
        .arg(&program);
    link.run().unwrap();

    // A crash ends the process, so the trials after it get another.
    let mut pending = &compiled[..];
    while !pending.is_empty() {
        let requests = pending.iter().flat_map(|trial| trial.request());
        fs::write(&calls, Vec::from_iter(requests)).unwrap();
        let output = machine.runner().args([&program, &calls]).attempt().unwrap();
        let mut printed = &output.stdout[..];
        while let Some(&trial) = pending.split_off_first() {
            let size = trial.wanted.buffers.iter().map(Vec::len).sum();
            let Some(buffers) = printed.split_off(..size) else {
                faults.push((trial, describe_failure(&output)));
                break;
            };
            faults.extend(
                trial
                    .judge(buffers, target)
                    .err()
                    .map(|fault| (trial, fault)),
            );
        }
    }
    faults
}
