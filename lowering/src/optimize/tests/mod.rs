//! Seeded random programs, interpreted before and after optimization.

mod expressions;
mod nests;
mod program;
mod statements;
mod whole;

use dialects::Constant;

use super::{ConstantData, optimize, tidy_legal};
use crate::{
    Journal, Observer, Options, Output, Target,
    interpret::{Argument, Effects, Fault, Interpreter},
    ir::Module,
    targets,
};
pub use nests::case as nest_case;
use program::{BUFFER_BYTES, Style, main_symbol};
pub use whole::case;

const RUNS_PER_PROGRAM: u32 = 3;

fn optimized(mut module: Module, target: &'static dyn Target, journal: Option<&Journal>) -> Module {
    let options = Options {
        target,
        output: Output::Assembly,
        parallel: false,
        verify: true,
        print: false,
    };
    let observer = Observer {
        journal,
        ..Observer::new(&options)
    };
    optimize(&mut module, observer);
    for function in &mut module.functions {
        tidy_legal(function, &ConstantData::default(), observer);
    }
    module
}

/// Two buffers, two small numbers for bounds and strides, and two of any size.
fn arguments(rng: &mut fastrand::Rng) -> Vec<Argument> {
    let mut buffer = || Argument::Buffer((0..BUFFER_BYTES).map(|_| rng.u8(..)).collect());
    let mut arguments = vec![buffer(), buffer()];
    let numbers = [
        rng.u64(0..12).into(),
        rng.u64(0..4).into(),
        program::edge_case(rng, 64),
        program::edge_case(rng, 64),
    ];
    arguments.extend(numbers.map(|bits| Argument::Value(Constant::Splat(bits))));
    arguments
}

fn run(module: &Module, arguments: &[Argument], step_limit: u64) -> Result<Effects, Fault> {
    let mut interpreter = Interpreter::new(module);
    interpreter.step_limit = step_limit;
    interpreter.call(main_symbol(), arguments)
}

/// What the program does, unless that is undefined or takes long.
fn wanted(module: &Module, arguments: &[Argument], step_limit: u64) -> Option<Effects> {
    match run(module, arguments, step_limit) {
        Err(Fault::Undefined(_) | Fault::StepLimit) => None,
        other => Some(other.expect("the program neither traps nor calls a library")),
    }
}

fn expect(seed: u64, wanted: &Effects, modules: [&Module; 2], arguments: &[Argument]) {
    let got = run(modules[1], arguments, 500_000).map_err(|fault| fault.to_string());
    if let Err(difference) = got.and_then(|got| wanted.permits(&got)) {
        let [before, after] = modules.map(|module| {
            let functions = module.functions.iter().map(ToString::to_string);
            functions.collect::<Vec<_>>().join("\n")
        });
        let numbers = arguments
            .iter()
            .filter(|each| matches!(each, Argument::Value(_)));
        let numbers = Vec::from_iter(numbers);
        panic!("seed {seed}: {difference}\n{numbers:x?}\n{before}\nbecame\n{after}");
    }
}

fn check(style: Style, programs: u64) {
    let seeds = testbed::seeds::range(programs);
    let mut conclusive = 0;
    for seed in seeds.clone() {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let before = program::generate(rng, style);
        let after = optimized(
            before.clone(),
            targets()[seed as usize % targets().len()],
            None,
        );
        for _ in 0..RUNS_PER_PROGRAM {
            let arguments = arguments(rng);
            let Some(wanted) = wanted(&before, &arguments, 20_000) else {
                continue;
            };
            expect(seed, &wanted, [&before, &after], &arguments);
            conclusive += 1;
        }
    }
    let runs = (seeds.end - seeds.start) * u64::from(RUNS_PER_PROGRAM);
    assert!(
        2 * conclusive > runs,
        "only {conclusive} of {runs} runs were defined"
    );
}

#[test]
fn folds_keep_results() {
    check(Style::Expressions, 600);
}

#[test]
fn control_flow_and_slots_keep_results() {
    check(Style::Branches, 400);
}

#[test]
fn loops_keep_results() {
    check(Style::Loops, 300);
}

/// The interpreter also rejects an access beyond a buffer, so this shows that none is added.
#[test]
fn nests_keep_results() {
    let cpus = Vec::from_iter(targets().iter().filter(|each| !each.identity().is_gpu));
    let (seeds, journal) = (testbed::seeds::range(600), Journal::default());
    for seed in seeds.clone() {
        let case = nest_case(seed).expect("each seed has a nest");
        if let Some(wanted) = wanted(&case.module, &case.arguments, 100_000) {
            let target = *cpus[seed as usize % cpus.len()];
            let after = optimized(case.module.clone(), target, Some(&journal));
            expect(seed, &wanted, [&case.module, &after], &case.arguments);
        }
    }
    let remarks = journal.into_entries().loops;
    for (words, one_in) in [
        ("lanes", 6),
        ("around it", 100),
        ("interchanged", 200),
        ("overlap", 12),
        ("became", 300),
        ("straight-line", 200),
        ("packed", 300),
        ("search", 200),
        ("left in order", 200),
        ("dot products", 300),
        ("scatter", 300),
        ("vectors after it", 300),
        ("distributed", 300),
        ("fused", 300),
        ("copied", 100),
    ] {
        let is_done = |text: &str| !text.starts_with("not") && text.contains(words);
        let count = remarks.iter().filter(|(_, text)| is_done(text)).count() as u64;
        let least = (seeds.end - seeds.start) / one_in;
        println!("{count} plans speak of `{words}`");
        assert!(count >= least, "only {count} plans speak of `{words}`");
    }
}
