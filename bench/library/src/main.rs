//! Prints the seconds that `rust_opt::compile` takes on one thread, in a host that is running.
//! With `jit`, it prints those of [`jit::measure`].

mod jit;

use std::{
    env, fs,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use rust_opt::{Options, Target, melior::Context};

/// Calls repeat for this long, so that a small module is timed with warm caches.
const PERIOD: Duration = Duration::from_millis(100);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [target, input] => compile(target, input),
        [mode, input, pipeline, runs] if mode == "jit" => {
            for time in jit::measure(&fs::read_to_string(input)?, pipeline, runs.parse()?)? {
                println!("{}", time.as_secs_f64());
            }
            Ok(())
        }
        _ => bail!("usage: rust-opt-bench-library TARGET INPUT, or jit INPUT PIPELINE RUNS"),
    }
}

fn compile(target: &str, input: &str) -> Result<()> {
    let context = Context::new_with_threading(false);
    let module = rust_opt::parse(&context, input, fs::read(input)?)?;
    let options = Options::new().target(Target::named(target)?);

    let (mut shortest, mut total) = (Duration::MAX, Duration::ZERO);
    while total < PERIOD {
        let start = Instant::now();
        rust_opt::compile(&module, &options)?;
        let time = start.elapsed();
        (shortest, total) = (shortest.min(time), total + time);
    }
    println!("{}", shortest.as_secs_f64());
    Ok(())
}
