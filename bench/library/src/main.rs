//! Prints the seconds that `rust_opt::compile` takes on one thread, in a host that is running.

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
    let [target, input] = &arguments[..] else {
        bail!("usage: rust-opt-bench-library TARGET INPUT");
    };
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
