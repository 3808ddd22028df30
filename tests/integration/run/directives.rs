//! Reads the directives in a run test's comments. Numbers stay text until their type is known.

use std::{fmt, iter::Peekable, sync::LazyLock, vec};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use super::listing::{Expectation, Listing};

/// What a directive may name. A target that this build lacks is no mistake.
const TARGETS: [&str; 17] = [
    "all", "aarch64", "ppc64le", "x86_64", "amdgpu", "rdna", "gfx1010", "gfx1030", "gfx1100",
    "gfx1101", "gfx1150", "gfx1151", "gfx1200", "gfx1201", "gfx90a", "gfx942", "gfx950",
];

#[derive(Default)]
pub struct Directives {
    pub runs: Vec<Run>,
    pub checks: Vec<Check>,
    skipped: Vec<String>,
    /// A target, and a function that it does without.
    left_out: Vec<(String, String)>,
    llvm_skipped_on: Vec<String>,
}

/// A call, and what it must give.
pub struct Run {
    pub line: usize,
    pub function: String,
    /// How many calls of the function come before this one.
    pub ordinal: usize,
    pub arguments: Vec<Operand>,
    pub results: Vec<Lanes>,
    pub ulps: u128,
    pub launch: Option<Launch>,
    llvm_is_wrong_on: Vec<String>,
}

/// How a kernel is launched.
#[derive(Clone, Copy)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic LDS.
    pub local_bytes: usize,
    /// Whether the buffers are the GPU's own, and not the host's.
    pub has_device_memory: bool,
}

/// Each lane, as the words that it may be.
pub type Lanes = Vec<Vec<String>>;

pub enum Operand {
    Value(Lanes),
    Buffer {
        element: String,
        before: Lanes,
        after: Option<Lanes>,
    },
}

/// Expectations on a function's code.
pub struct Check {
    pub stage: Stage,
    line: usize,
    target: String,
    function: String,
    in_loop: bool,
    expectations: Vec<Expectation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Mlir,
    Ssa,
    Assembly,
}

fn covers(name: &str, target: &str) -> bool {
    match name {
        "all" => true,
        "amdgpu" => target.starts_with("gfx"),
        "rdna" => target.starts_with("gfx1"),
        _ => name == target,
    }
}

impl Directives {
    pub fn parse(text: &str) -> Result<Self> {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^((?:run|asm|ssa|mlir|skip|llvm-wrong)(?: [^:]*)?):(.*)").unwrap()
        });
        let mut comments = text.lines().zip(1..).filter_map(|(line, number)| {
            let line = line.trim();
            let comment = line.strip_prefix(';').or(line.strip_prefix("//"))?;
            Some((comment.trim(), number))
        });
        let mut directives = Self::default();
        while let Some((comment, line)) = comments.next() {
            let Some(found) = DIRECTIVE.captures(comment) else {
                ensure!(
                    !comment.contains(": @"),
                    "line {line} is no known directive"
                );
                continue;
            };
            let mut body = found[2].trim().to_owned();
            while [",", "(", "->", "=>"].iter().any(|end| body.ends_with(end))
                && let Some((more, _)) = comments.next()
            {
                body = format!("{body} {more}");
            }
            let head: Vec<&str> = found[1].split_whitespace().collect();
            (directives.add(line, &head, &body)).with_context(|| format!("line {line}"))?;
        }
        ensure!(
            !directives.runs.is_empty() || !directives.checks.is_empty(),
            "the file asserts nothing"
        );
        Ok(directives)
    }

    fn add(&mut self, line: usize, head: &[&str], body: &str) -> Result<()> {
        ensure!(!body.is_empty(), "nothing follows the colon");
        let target = |name: &str| {
            ensure!(TARGETS.contains(&name), "`{name}` is no target");
            Ok(name.to_owned())
        };
        let (stage, name, function, in_loop) = match *head {
            ["run"] => {
                let mut run = Parser::new(body).run(line)?;
                let earlier = self.runs.iter().filter(|r| r.function == run.function);
                run.ordinal = earlier.count();
                self.runs.push(run);
                return Ok(());
            }
            ["skip", name] => {
                self.skipped.push(match name {
                    "llvm" | "interpreter" => name.into(),
                    _ => target(name)?,
                });
                return Ok(());
            }
            ["skip", "llvm", "on", name] => {
                self.llvm_skipped_on.push(target(name)?);
                return Ok(());
            }
            ["skip", name, function] => {
                self.left_out
                    .push((target(name)?, function_name(function)?));
                return Ok(());
            }
            ["llvm-wrong", name] => {
                let run = self.runs.last_mut().context("no `run:` comes before it")?;
                run.llvm_is_wrong_on.push(target(name)?);
                return Ok(());
            }
            ["mlir", function] => (Stage::Mlir, "all", function, false),
            ["ssa", name, function] => (Stage::Ssa, name, function, false),
            ["asm", name, function] => (Stage::Assembly, name, function, false),
            ["asm", name, function, "loop"] => (Stage::Assembly, name, function, true),
            _ => bail!("`{}:` is no known directive", head.join(" ")),
        };
        let expectations = body.split(',').map(Expectation::parse);
        self.checks.push(Check {
            stage,
            line,
            target: target(name)?,
            function: function_name(function)?,
            in_loop,
            expectations: expectations.collect::<Result<_>>()?,
        });
        Ok(())
    }

    /// Whether a target, `llvm` or `interpreter` is left out.
    pub fn skips(&self, what: &str) -> bool {
        self.skipped.iter().any(|name| covers(name, what))
    }

    pub fn leaves_out(&self, target: &str, function: &str) -> bool {
        (self.left_out.iter()).any(|(name, known)| covers(name, target) && known == function)
    }

    /// The file with blank lines for the functions that `target` does without, if there are any.
    pub fn text_for(&self, target: &str, text: &str) -> Option<String> {
        let (mut is_inside, mut has_changed) = (false, false);
        let lines = text.lines().map(|line| {
            if ["define ", "func.func ", "gpu.func "]
                .iter()
                .any(|start| line.starts_with(start))
            {
                let name = line
                    .split_once('@')
                    .and_then(|(_, rest)| rest.split('(').next());
                is_inside = name.is_some_and(|name| self.leaves_out(target, name));
            }
            let kept = if is_inside { "" } else { line };
            has_changed |= is_inside;
            is_inside &= line != "}";
            kept
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        has_changed.then_some(text)
    }

    pub fn uses_llvm_on(&self, target: &str) -> bool {
        !self.skips("llvm") && !self.llvm_skipped_on.iter().any(|name| covers(name, target))
    }

    /// A file with a launch is for GPUs alone.
    pub fn has_launches(&self) -> bool {
        self.runs.iter().any(|run| run.launch.is_some())
    }

    /// Holds `listing` to the checks for its stage and target.
    pub fn check(&self, stage: Stage, target: &str, listing: &Listing) -> Result<()> {
        let applies = |check: &&Check| {
            check.stage == stage
                && covers(&check.target, target)
                && !self.leaves_out(target, &check.function)
        };
        self.checks.iter().filter(applies).try_for_each(|check| {
            (listing.check(&check.function, check.in_loop, &check.expectations))
                .with_context(|| format!("line {}, @{}", check.line, check.function))
        })
    }
}

impl Run {
    pub fn llvm_is_wrong(&self, target: &str) -> bool {
        (self.llvm_is_wrong_on.iter()).any(|name| covers(name, target))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, @{}", self.line, self.function)
    }
}

fn function_name(word: &str) -> Result<String> {
    let name = word.strip_prefix('@').map(String::from);
    name.with_context(|| format!("expected `@function`, found `{word}`"))
}

/// Reads the text after `run:`.
struct Parser<'a>(Peekable<vec::IntoIter<&'a str>>);

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"->|=>|[-+A-Za-z0-9_.@$]+|[^ ]").unwrap());
        let tokens: Vec<&str> = TOKEN.find_iter(text).map(|token| token.as_str()).collect();
        Self(tokens.into_iter().peekable())
    }

    fn word(&mut self) -> Result<&'a str> {
        self.0.next().context("the directive ends early")
    }

    fn accept(&mut self, token: &str) -> bool {
        self.0.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        let found = self.word()?;
        ensure!(found == token, "expected `{token}`, found `{found}`");
        Ok(())
    }

    fn run(mut self, line: usize) -> Result<Run> {
        let mut run = Run {
            line,
            function: function_name(self.word()?)?,
            ordinal: 0,
            arguments: Vec::new(),
            results: Vec::new(),
            ulps: 0,
            launch: None,
            llvm_is_wrong_on: Vec::new(),
        };
        self.expect("(")?;
        while !self.accept(")") {
            if !run.arguments.is_empty() {
                self.expect(",")?;
            }
            self.argument(&mut run.arguments)?;
        }
        while self.accept(if run.results.is_empty() { "->" } else { "," }) {
            run.results.push(self.value()?);
        }
        if self.accept("in") {
            run.launch = Some(self.launch()?);
        }
        if self.accept("within") {
            run.ulps = self.word()?.parse()?;
            self.expect("ulp")?;
        }
        match self.0.next() {
            Some(extra) => bail!("unexpected `{extra}`"),
            None => Ok(run),
        }
    }

    /// Reads `2x3 groups of 64`, and then `with 256 bytes` if it follows.
    fn launch(&mut self) -> Result<Launch> {
        let grid = self.sizes()?;
        self.expect("groups")?;
        self.expect("of")?;
        let (block, mut local_bytes) = (self.sizes()?, 0);
        if self.accept("with") {
            local_bytes = self.word()?.parse()?;
            self.expect("bytes")?;
        }
        let has_device_memory = self.accept("on");
        if has_device_memory {
            self.expect("device")?;
        }
        Ok(Launch {
            has_device_memory,
            grid,
            block,
            local_bytes,
        })
    }

    fn sizes(&mut self) -> Result<[u32; 3]> {
        let mut sizes = [1; 3];
        for (size, text) in sizes.iter_mut().zip(self.word()?.splitn(3, 'x')) {
            *size = text.parse()?;
        }
        Ok(sizes)
    }

    /// Appends one argument, or the fields of a memref's descriptor.
    fn argument(&mut self, arguments: &mut Vec<Operand>) -> Result<()> {
        if !self.accept("memref") {
            let is_buffer = self.0.clone().nth(1) == Some("[");
            arguments.push(if is_buffer {
                let element = self.word()?;
                self.buffer(element)?
            } else {
                Operand::Value(self.value()?)
            });
            return Ok(());
        }
        let mut shape: Vec<&str> = self.word()?.split('x').collect();
        let buffer = self.buffer(shape.pop().unwrap_or_default())?;
        let sizes = shape.iter().map(|size| size.parse());
        let sizes: Vec<u64> = sizes.collect::<Result<_, _>>()?;
        let strides = (1..=sizes.len()).map(|inner| sizes[inner..].iter().product());
        let number = |number: u64| Operand::Value(vec![vec![number.to_string()]]);
        arguments.extend([number(0), buffer, number(0)]);
        arguments.extend(sizes.iter().copied().chain(strides).map(number));
        Ok(())
    }

    fn buffer(&mut self, element: &str) -> Result<Operand> {
        self.expect("[")?;
        Ok(Operand::Buffer {
            element: element.into(),
            before: self.list("]")?,
            after: self.accept("=>").then(|| self.value()).transpose()?,
        })
    }

    fn value(&mut self) -> Result<Lanes> {
        if self.accept("<") {
            self.list(">")
        } else if self.accept("[") {
            self.list("]")
        } else {
            Ok(vec![self.lane()?])
        }
    }

    fn list(&mut self, end: &str) -> Result<Lanes> {
        let mut lanes = Lanes::new();
        loop {
            let lane = self.lane()?;
            if let Some((from, to)) = lane[0].split_once("..") {
                let range = from.parse::<i64>()?..to.parse()?;
                lanes.extend(range.map(|number| vec![number.to_string()]));
            } else if self.accept("x") {
                lanes.extend(vec![lane; self.word()?.parse()?]);
            } else {
                lanes.push(lane);
            }
            if self.accept(end) {
                return Ok(lanes);
            }
            self.expect(",")?;
        }
    }

    fn lane(&mut self) -> Result<Vec<String>> {
        let mut choices = vec![self.word()?.to_owned()];
        while self.accept("|") {
            choices.push(self.word()?.into());
        }
        Ok(choices)
    }
}
