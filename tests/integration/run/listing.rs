//! Assembly, MLIR or SSA text as lists of instructions, and the expectations on them.

use std::{collections::BTreeMap, ops::Range};

use anyhow::{Context, Result, bail, ensure};

/// The instructions of each function, without returns.
#[derive(Default)]
pub struct Listing {
    pub functions: BTreeMap<String, Vec<Instruction>>,
}

pub struct Instruction {
    /// The mnemonic, and then the operands.
    text: String,
    in_loop: bool,
}

/// How many instructions must match a pattern.
pub struct Expectation {
    text: String,
    /// A mnemonic, then pieces of the operands. Nothing, to match every instruction.
    pattern: Vec<String>,
    count: Range<usize>,
}

impl Expectation {
    pub fn parse(text: &str) -> Result<Self> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let (is_bound, rest) = match &words[..] {
            ["at", "most", rest @ ..] => (true, rest),
            rest => (false, rest),
        };
        let counted = |number: &str| {
            let number: usize = number.parse()?;
            anyhow::Ok(if is_bound { 0 } else { number }..number + 1)
        };
        let (count, pattern) = match rest {
            ["has", pattern @ ..] if !pattern.is_empty() => (1..usize::MAX, pattern),
            ["no", pattern @ ..] if !pattern.is_empty() => (0..1, pattern),
            [number, "instruction" | "instructions"] => (counted(number)?, &[][..]),
            [number, "of", pattern @ ..] => (counted(number)?, pattern),
            _ => bail!("`{}` is no expectation", text.trim()),
        };
        Ok(Self {
            text: text.trim().into(),
            pattern: pattern.iter().map(|&word| word.into()).collect(),
            count,
        })
    }

    fn matches(&self, instruction: &str) -> bool {
        let Some((wanted, pieces)) = self.pattern.split_first() else {
            return true;
        };
        let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
        let fits = |choice: &str| match choice.strip_suffix('*') {
            Some(start) => mnemonic.starts_with(start),
            None => mnemonic == choice,
        };
        wanted.split('|').any(fits) && pieces.iter().all(|piece| operands.contains(piece))
    }
}

impl Listing {
    /// Reads our assembly or LLVM's.
    pub fn of_assembly(text: &str) -> Self {
        let mut listing = Self::default();
        let (mut function, mut labels) = ("", BTreeMap::new());
        // AMDGPU's metadata is YAML.
        for line in text
            .lines()
            .take_while(|line| line.trim() != ".amdgpu_metadata")
        {
            // `#` starts a comment on PowerPC, and an immediate on AArch64.
            let words = line.split_whitespace();
            let words: Vec<&str> = words
                .skip_while(|&word| word == "{disp32}")
                .take_while(|&w| !matches!(w, "//" | "#" | ";"))
                .collect();
            let position = listing.functions.get(function).map_or(0, Vec::len);
            match words[..] {
                [label] if label.ends_with(':') => match label.trim_end_matches(':') {
                    local if local.starts_with(".L") => drop(labels.insert(local, position)),
                    name => (function, labels) = (name.trim_matches('"'), BTreeMap::new()),
                },
                [first, ..] if !first.starts_with('.') => {
                    let code = listing.functions.entry(function.into()).or_default();
                    // Every callable function on AMDGPU opens with a wait for its caller's loads.
                    let is_entry = code.is_empty() && first.starts_with("s_wait");
                    let is_padding = first.starts_with("nop") && first != "nop"
                        || words == ["xchgw", "%ax,", "%ax"];
                    let is_hint =
                        is_padding || matches!(first, "s_delay_alu" | "s_clause" | "s_wait_alu");
                    if !is_entry
                        && !is_hint
                        && !matches!(
                            words[..],
                            ["ret" | "retq" | "blr" | "s_endpgm"] | ["s_setpc_b64", "s[30:31]"]
                        )
                    {
                        code.push(Instruction::new(&words.join(" ")));
                    }
                    if let Some(&start) = labels.get(words[words.len() - 1]) {
                        code[start..].iter_mut().for_each(|i| i.in_loop = true);
                    }
                }
                _ => {}
            }
        }
        listing
    }

    pub fn of_mlir(text: &str) -> Self {
        let mut listing = Self::default();
        let mut function = None;
        for line in text.lines() {
            if line.starts_with("    ") {
                listing.add(function.unwrap_or_default(), line);
            } else if let Some((_, rest)) = line.split_once('@') {
                function = rest.split('(').next();
            }
        }
        listing
    }

    /// Appends a line of MLIR or of SSA text, if it holds an operation.
    pub fn add(&mut self, function: &str, line: &str) {
        let code = self.functions.entry(function.into()).or_default();
        let line = line.trim();
        let has_result = line.starts_with(['%', 'v']) && !line.starts_with("vector.");
        let operation = match line.split_once(" = ") {
            Some((_, operation)) if has_result => operation,
            _ => line,
        };
        let text = operation.replacen('(', " (", 1).replace("  ", " ");
        let mnemonic = text.split(' ').next().unwrap_or_default();
        let is_free = mnemonic.ends_with("constant")
            || mnemonic.ends_with("return")
            || matches!(mnemonic, "Parameter" | "Return");
        if mnemonic.starts_with(char::is_alphabetic) && !is_free {
            code.push(Instruction::new(&text));
        }
    }

    pub fn check(&self, function: &str, in_loop: bool, expectations: &[Expectation]) -> Result<()> {
        let code = self
            .functions
            .get(function)
            .context("there is no such function")?;
        let code = code.iter().filter(|i| i.in_loop || !in_loop);
        let code: Vec<&str> = code.map(|i| i.text.as_str()).collect();
        ensure!(!in_loop || !code.is_empty(), "the function has no loop");
        for expectation in expectations {
            let count = code.iter().filter(|text| expectation.matches(text)).count();
            ensure!(
                expectation.count.contains(&count),
                "expected `{}`, and found {count} in\n    {}",
                expectation.text,
                code.join("\n    ")
            );
        }
        Ok(())
    }
}

impl Instruction {
    fn new(text: &str) -> Self {
        Self {
            text: text.into(),
            in_loop: false,
        }
    }
}

#[test]
fn expectations_see_only_the_loop_and_can_fail() {
    let listing = Listing::of_assembly(
        "f:\n dup v0.4h, w2\n.L1:\n smull v1.4s, v1.4h, v0.4h\n cbnz x3, .L1\n ret\n.size f, 16",
    );
    let holds = |in_loop, text| {
        let expectation = Expectation::parse(text).unwrap();
        listing.check("f", in_loop, &[expectation]).is_ok()
    };
    assert!(holds(false, "3 instructions") && !holds(false, "at most 2 instructions"));
    assert!(holds(true, "no dup") && !holds(false, "no dup"));
    assert!(holds(true, "1 of smul* .4s") && !holds(true, "has smull .2d"));
}
