//! What a kernel's object costs: the path that it takes under qemu, replayed through `llvm-mca`.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io::{BufRead, BufReader},
    ops::Range,
    path::Path,
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use rust_opt_bench::{
    machine::{Machine, llvm_flags},
    tool::{self, Run},
};

/// The modelled targets have instructions of one size.
const INSTRUCTION_BYTES: u64 = 4;
/// A longer trace is sampled, in evenly spaced windows.
const TRACE_LIMIT: usize = 100_000;
const WINDOWS: usize = 10;

/// The size is the bytes of code. A call leaves the object.
pub const METRICS: [&str; 4] = ["cycles", "instructions", "size", "calls"];

/// In a linker's map, the libraries whose time counts as the kernel's: libm, and `memcpy` and its like.
const LIBRARIES: &str = r"\S*/libm[-.]\S*|\S*/libc\.a\(mem(?:cpy|set|move)\S*";

/// Links `object` with `driver` and runs it. Returns what it prints, and the [`METRICS`].
pub fn measure(machine: Machine, driver: &Path, object: &Path) -> Result<(String, [f64; 4])> {
    let program = object.with_extension("exe");
    let map = link(machine, driver, object, &program)?;
    let code_of = |file: &Path| code_from(&map, &regex::escape(&file.to_string_lossy()));
    let (own, caller, libraries) = (
        code_of(object)?,
        code_of(driver)?,
        code_from(&map, LIBRARIES)?,
    );
    ensure!(!own.is_empty(), "the object has no code");
    let (output, mut trace) =
        execute(machine, &program, &[&own[..], &caller, &libraries].concat())?;

    // The driver calls the libraries too.
    let mut in_kernel = false;
    trace.retain(|address| {
        in_kernel = holds(&own, address) || (in_kernel && !holds(&caller, address));
        in_kernel
    });
    ensure!(!trace.is_empty(), "the driver never entered the kernel");
    let visited = BTreeSet::from_iter(trace.iter().copied());
    let mut code = [&own[..], &libraries].concat();
    code.retain(|span| visited.range(span.clone()).next().is_some());
    let listing = disassemble(machine, &program, &code)?;
    let path: Vec<&str> = trace.iter().map(|at| listing[at].as_str()).collect();
    let leaves = |pair: &&[u64]| holds(&own, &pair[0]) && !holds(&own, &pair[1]);
    let cost = [
        simulate(machine, &path, &object.with_extension("trace"))?,
        trace.len() as f64,
        own.iter().map(|span| span.end - span.start).sum::<u64>() as f64,
        trace.windows(2).filter(leaves).count() as f64,
    ];
    Ok((output, cost))
}

fn holds(code: &[Range<u64>], address: &u64) -> bool {
    code.iter().any(|span| span.contains(address))
}

fn hex(digits: &str) -> Result<u64> {
    Ok(u64::from_str_radix(digits, 16)?)
}

/// Returns the linker's map.
fn link(machine: Machine, driver: &Path, object: &Path, program: &Path) -> Result<String> {
    let map = program.with_extension("map");
    (machine.gcc().arg("-static").args([driver, object]))
        .arg(format!("-Wl,-Map={}", map.display()))
        .args(["-lm", "-o"])
        .arg(program)
        .run()?;
    Ok(fs::read_to_string(map)?)
}

/// The addresses of the code that came from the files that a pattern matches.
fn code_from(map: &str, files: &str) -> Result<Vec<Range<u64>>> {
    let section = Regex::new(&format!(
        r"(?m)^ \.text\S*\s+0x(\w+)\s+0x(\w+) (?:{files})$"
    ))?;
    let mut code = Vec::new();
    for found in section.captures_iter(map) {
        let (start, size) = (hex(&found[1])?, hex(&found[2])?);
        code.extend((size > 0).then_some(start..start + size));
    }
    Ok(code)
}

/// Returns the program's output, and the addresses that it executed within `code`.
fn execute(machine: Machine, program: &Path, code: &[Range<u64>]) -> Result<(String, Vec<u64>)> {
    let log = program.with_extension("log");
    let span = |span: &Range<u64>| format!("{:#x}+{:#x}", span.start, span.end - span.start);
    let spans: Vec<String> = code.iter().map(span).collect();
    let output = (machine.qemu())
        .args(["-d", "in_asm,exec,nochain", "-dfilter", &spans.join(",")])
        .args([Path::new("-D"), &log, program])
        .text()?;

    // A block is listed when it is translated, just before the first `Trace` line that runs it.
    let (mut lengths, mut listed, mut trace) = (HashMap::new(), 0, Vec::new());
    for line in BufReader::new(File::open(log)?).lines() {
        let line = line?;
        if line.starts_with("0x") {
            listed += 1;
        } else if let Some(digits) = line.strip_prefix("OBJD-T:") {
            // A qemu without a disassembler lists the bytes.
            listed += digits.trim().len() as u64 / (2 * INSTRUCTION_BYTES);
        } else if line.starts_with("Trace") {
            let start = hex(line
                .split('/')
                .nth(1)
                .context("qemu's log has another format")?)?;
            if listed > 0 {
                lengths.insert(start, std::mem::take(&mut listed));
            }
            trace.extend((0..lengths[&start]).map(|index| start + index * INSTRUCTION_BYTES));
        }
    }
    Ok((output, trace))
}

/// Each address's assembly, in which every code or data address is the label `L`.
fn disassemble(
    machine: Machine,
    program: &Path,
    code: &[Range<u64>],
) -> Result<HashMap<u64, String>> {
    let line = Regex::new(r"(?m)^ *([0-9a-f]+):\s+(.+)$")?;
    let address = Regex::new("0x[0-9a-f]+ <.*")?;
    let mut listing = HashMap::new();
    for span in code {
        let text = tool::command(tool::llvm("llvm-objdump"))
            .args(["-dz", "--no-show-raw-insn"])
            .arg(format!("--mcpu={}", machine.target.identity().cpu))
            .arg(format!("--start-address={}", span.start))
            .arg(format!("--stop-address={}", span.end))
            .arg(program)
            .text()?;
        for found in line.captures_iter(&text) {
            listing.insert(
                hex(&found[1])?,
                split_writeback(&address.replace(&found[2], "L")),
            );
        }
    }
    Ok(listing)
}

/// Rewrites a store that updates its base register as a store and an add, as the hardware does.
///
/// `llvm-mca` would make the new base wait for the stored value, which chains a loop's iterations.
fn split_writeback(instruction: &str) -> String {
    static FORMS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            (
                r"^(st.*\[(x\d+|sp))(?:\], \S+|, \S+\]!)$",
                "$1]\nadd $2, $2, #16",
            ),
            (r"^(st\w+)u(\s.*\((\d+)\))$", "$1$2\naddi $3, $3, 16"),
            (
                r"^(st\w+)ux(\s+\d+, (\d+), (\d+))$",
                "${1}x$2\nadd $3, $3, $4",
            ),
        ]
        .map(|(form, split)| (Regex::new(form).unwrap(), split))
    });
    match FORMS.iter().find(|(form, _)| form.is_match(instruction)) {
        Some((form, split)) => form.replace(instruction, *split).into(),
        None => instruction.into(),
    }
}

fn simulate(machine: Machine, trace: &[&str], file: &Path) -> Result<f64> {
    let sample = if trace.len() > TRACE_LIMIT {
        let window = |index| &trace[index * (trace.len() / WINDOWS)..][..TRACE_LIMIT / WINDOWS];
        (0..WINDOWS).flat_map(window).copied().collect()
    } else {
        trace.to_vec()
    };
    fs::write(file, format!("L:\n{}\n", sample.join("\n")))?;
    let summary = tool::command(tool::llvm("llvm-mca"))
        .args(llvm_flags(machine.target.identity()))
        .args(["-iterations=1", "-call-latency=1"])
        .args(["-instruction-info=false", "-resource-pressure=false"])
        .arg(file)
        .text()?;
    let total = summary
        .lines()
        .find_map(|line| line.strip_prefix("Total Cycles:"));
    let cycles: f64 = total.context("llvm-mca gave no cycles")?.trim().parse()?;
    Ok(cycles * trace.len() as f64 / sample.len() as f64)
}

#[test]
fn only_stores_that_update_their_base_are_split() {
    for (instruction, split) in [
        ("str\tq0, [x1], #0x10", "str\tq0, [x1]\nadd x1, x1, #16"),
        (
            "stp\tx29, x30, [sp, #-0x20]!",
            "stp\tx29, x30, [sp]\nadd sp, sp, #16",
        ),
        ("stdu 3, 8(4)", "std 3, 8(4)\naddi 4, 4, 16"),
        ("stwux 3, 4, 5", "stwx 3, 4, 5\nadd 4, 4, 5"),
        ("ldr\tq0, [x1], #0x10", "ldr\tq0, [x1], #0x10"),
    ] {
        assert_eq!(split_writeback(instruction), split);
    }
}
