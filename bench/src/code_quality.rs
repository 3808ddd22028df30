//! The table of generated code: each kernel's figures, against LLVM's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rust_opt_bench::{
    kernel::{self, Kernel},
    machine::Machine,
    tool::Run,
};

use crate::{
    Settings,
    chart::{self, Panel},
    cycles, gpu_code, timing,
};

/// LLVM's figures for a kernel, and ours.
type Figures = [Vec<f64>; 2];

pub fn print(settings: &Settings, names: &[String]) -> Result<()> {
    let (mut measured, mut failures) = (0, 0);
    let mut panels = Vec::new();
    for target in settings.targets()? {
        let (identity, machine) = (target.identity(), Machine::of(target));
        let sources = kernel::sources(identity.is_gpu, names)?;
        let measure = |source: &PathBuf| match machine {
            Some(machine) => run_both(settings, machine, source),
            None => Ok(gpu_code::measure(settings, identity, source)?.map(Vec::from)),
        };
        let metrics = match machine {
            Some(machine) if machine.is_native() => &timing::METRICS[..],
            Some(_) if identity.name == "x86_64" => {
                println!("x86_64 is timed, and this machine cannot run it.\n");
                continue;
            }
            Some(_) => &cycles::METRICS[..],
            None => &gpu_code::METRICS[..],
        };
        for suite in sources.chunk_by(|a, b| a.parent() == b.parent()) {
            let figures: Vec<_> = match machine.is_some_and(|each| each.is_native()) {
                // A timing needs the machine to itself.
                true => suite.iter().map(measure).collect(),
                false => suite.par_iter().map(measure).collect(),
            };
            measured += figures.len();
            failures += figures.iter().filter(|figures| figures.is_err()).count();
            let title = format!("{}, {}", identity.name, kernel::suite(&suite[0]));
            panels.push(Panel {
                ratios: print_table(&title, metrics, suite, &figures),
                title: format!("{title}: {}, ours to LLVM's", metrics[0]),
            });
        }
    }
    ensure!(measured > 0, "no target has such a kernel");
    ensure!(failures == 0, "{failures} of the kernels failed");
    if let Some(path) = &settings.chart {
        fs::write(path, chart::draw(&panels))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The figures of a CPU kernel, if the results agree.
fn run_both(settings: &Settings, machine: Machine, source: &Path) -> Result<Figures> {
    let (kernel, identity) = (Kernel::open(source)?, machine.target.identity());
    let folder = tempfile::tempdir()?;
    let [driver, theirs, ours] =
        ["driver.o", "llvm.o", "ours.o"].map(|name| folder.path().join(name));
    let input = kernel.input(identity, folder.path())?;
    settings.compile(identity, &input, "obj", &ours).run()?;
    kernel.compile_with_llvm(identity, &input, &theirs)?;
    kernel.compile_driver(machine, &driver)?;
    if machine.is_native() {
        let output =
            |object: &Path| machine.link_and_run(&[&driver, object], &object.with_extension("exe"));
        kernel.compare(&output(&theirs).context("LLVM's build")?, &output(&ours)?)?;
        return timing::measure(machine, &kernel, [&theirs, &ours]);
    }
    let (actual, ours) = cycles::measure(machine, &driver, &ours)?;
    let (expected, theirs) = cycles::measure(machine, &driver, &theirs).context("LLVM's build")?;
    kernel.compare(&expected, &actual)?;
    Ok([theirs.into(), ours.into()])
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// A fourth metric is often zero, so it has no ratio. Returns each kernel's ratio in the first.
fn print_table(
    title: &str,
    metrics: &[&str],

    sources: &[PathBuf],
    figures: &[Result<Figures>],
) -> Vec<(String, f64)> {
    let (compared, counted) = metrics.split_at(metrics.len().min(3));
    print!("{title:<20}");
    compared.iter().for_each(|metric| print!("{metric:>25}"));
    counted.iter().for_each(|metric| print!("{metric:>14}"));
    let with_ratio = format!("{:>9}{:>8}{:>8}", "LLVM", "ours", "ratio").repeat(compared.len());
    let without = format!("{:>7}{:>7}", "LLVM", "ours").repeat(counted.len());
    println!("\n{:<20}{with_ratio}{without}", "");
    let mut rows = Vec::new();
    for (source, figures) in sources.iter().zip(figures) {
        let name = kernel::name(source);
        print!("{name:<20}");
        match figures {
            Ok([theirs, ours]) => {
                let ratio = |metric: usize| ours[metric].max(1.0) / theirs[metric].max(1.0);
                let ratios = Vec::from_iter((0..compared.len()).map(ratio));
                for (metric, ratio) in ratios.iter().enumerate() {
                    print!("{:9.0}{:8.0}{ratio:7.2}x", theirs[metric], ours[metric]);
                }
                for metric in compared.len()..metrics.len() {
                    print!("{:7}{:7}", theirs[metric], ours[metric]);
                }
                println!();
                rows.push((ratios, name));
            }
            Err(error) => println!("FAILED: {error:#}"),
        }
    }
    print!("{}/{} correct", rows.len(), sources.len());
    if let Some((worst, name)) = rows.iter().max_by(|a, b| a.0[0].total_cmp(&b.0[0])) {
        for (index, metric) in compared.iter().enumerate() {
            let logarithms: f64 = rows.iter().map(|(ratios, _)| ratios[index].ln()).sum();
            print!(", {metric} {:.2}x", (logarithms / rows.len() as f64).exp());
        }
        let median = median(rows.iter().map(|(ratios, _)| ratios[0]).collect());
        print!(
            "; {}: median {median:.2}x, worst {name} {:.2}x",
            metrics[0], worst[0]
        );
    }
    println!("\n");
    rows.iter()
        .map(|(ratios, name)| (name.to_string(), ratios[0]))
        .collect()
}
