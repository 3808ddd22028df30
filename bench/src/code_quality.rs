//! The table of generated code: each kernel's cycles, instructions and size, against LLVM's.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rust_opt_bench::{kernel::Kernel, machine::Machine, tool::Run};

use crate::{
    Settings,
    cycles::{Cost, measure},
};

const METRICS: [&str; 3] = ["cycles", "instructions", "size"];

pub fn print(settings: &Settings, names: &[String]) -> Result<()> {
    let kernels = match names {
        [] => Kernel::all()?,
        _ => names
            .iter()
            .map(|name| Kernel::find(name))
            .collect::<Result<_>>()?,
    };
    let mut failures = 0;
    for machine in settings.targets()?.into_iter().filter_map(Machine::of) {
        let measure = |kernel| both_costs(settings, machine, kernel);
        let costs: Vec<_> = kernels.par_iter().map(measure).collect();
        failures += costs.iter().filter(|cost| cost.is_err()).count();
        print_table(machine, &kernels, &costs);
    }
    ensure!(failures == 0, "{failures} of the kernels failed");
    Ok(())
}

/// LLVM's cost and ours, if the results agree.
fn both_costs(settings: &Settings, machine: Machine, kernel: &Kernel) -> Result<[Cost; 2]> {
    let folder = tempfile::tempdir()?;
    let identity = machine.target.identity();
    let [driver, theirs, ours] =
        ["driver.o", "llvm.o", "ours.o"].map(|name| folder.path().join(name));
    settings
        .compile(identity, &kernel.source, "obj", &ours)
        .run()?;
    kernel.compile_with_llvm(identity, &theirs)?;
    kernel.compile_driver(machine, &driver)?;
    let (actual, our_cost) = measure(machine, &driver, &ours)?;
    let (expected, their_cost) = measure(machine, &driver, &theirs).context("LLVM's build")?;
    kernel.compare(&expected, &actual)?;
    Ok([their_cost, our_cost])
}

fn figures(cost: &Cost) -> [f64; 3] {
    [cost.cycles, cost.instructions as f64, cost.size as f64]
}

fn print_table(machine: Machine, kernels: &[Kernel], costs: &[Result<[Cost; 2]>]) {
    let [cycles, instructions, size] = METRICS;
    println!(
        "{:<20}{cycles:>25}{instructions:>25}{size:>25}{:>14}",
        machine.name(),
        "calls"
    );
    let columns = format!("{:>9}{:>8}{:>8}", "LLVM", "ours", "ratio").repeat(METRICS.len());
    println!("{:<20}{columns}{:>7}{:>7}", "", "LLVM", "ours");
    let mut ratios = Vec::new();
    for (kernel, cost) in kernels.iter().zip(costs) {
        print!("{:<20}", kernel.name);
        match cost {
            Ok([theirs, ours]) => {
                let (a, b) = (figures(theirs), figures(ours));
                let ratio: [f64; 3] = std::array::from_fn(|metric| b[metric] / a[metric]);
                for metric in 0..METRICS.len() {
                    print!("{:9.0}{:8.0}{:7.2}x", a[metric], b[metric], ratio[metric]);
                }
                println!("{:7}{:7}", theirs.calls, ours.calls);
                ratios.push((ratio, &kernel.name));
            }
            Err(error) => println!("FAILED: {error:#}"),
        }
    }
    print!("{}/{} correct", ratios.len(), kernels.len());
    if let Some((worst, name)) = ratios.iter().max_by(|a, b| a.0[0].total_cmp(&b.0[0])) {
        for (index, metric) in METRICS.iter().enumerate() {
            let logarithms: f64 = ratios.iter().map(|(ratio, _)| ratio[index].ln()).sum();
            print!(
                ", {metric} {:.2}x",
                (logarithms / ratios.len() as f64).exp()
            );
        }
        print!(", worst {name} {:.2}x", worst[0]);
    }
    println!("\n");
}
