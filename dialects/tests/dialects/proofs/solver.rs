//! Runs z3.

use std::{
    io::Write,
    process::{Command, Stdio},
};

/// How long z3 gets before an easier wording of a claim is tried.
const BRIEF_SECONDS: u32 = 4;
const LAST_SECONDS: u32 = 300;

/// The domain that a claim was proved in.
pub type Proof = &'static str;

/// Scripts that are unsatisfiable if a rewrite is right, from the strongest to the easiest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim(pub Vec<(Proof, String)>);

impl Claim {
    /// The domain of the proof, or a counterexample.
    pub fn prove(&self) -> Result<Proof, String> {
        for (index, (proof, script)) in self.0.iter().enumerate() {
            let is_last = index + 1 == self.0.len();
            let answer = run(script, if is_last { LAST_SECONDS } else { BRIEF_SECONDS });
            match answer.split_once('\n').unwrap_or((&answer, "")) {
                ("unsat", _) => return Ok(proof),
                ("sat", model) => {
                    let model: Vec<_> = model.split_whitespace().collect();
                    return Err(format!("counterexample {}", model.join(" ")));
                }
                ("timeout" | "unknown", _) => {}
                _ => panic!("z3 says {answer} of {script}"),
            }
        }
        Err("z3 did not finish".into())
    }
}

fn run(script: &str, seconds: u32) -> String {
    let mut z3 = Command::new("z3")
        .args(["-in", &format!("-T:{seconds}")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the proofs need z3 on the path");
    z3.stdin
        .take()
        .unwrap()
        .write_all(script.as_bytes())
        .unwrap();
    String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap()
}

/// The text of a claim, with a name for each distinct term.
#[derive(Default)]
pub struct Script {
    lines: Vec<String>,
    terms: Vec<String>,
    inputs: Vec<String>,
}

impl Script {
    pub fn line(&mut self, line: String) {
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// A value that the claim must hold for, whatever it is.
    pub fn input(&mut self, name: String, sort: &str) -> String {
        self.line(format!("(declare-const {name} {sort})"));
        if !self.inputs.contains(&name) {
            self.inputs.push(name.clone());
        }
        name
    }

    pub fn define(&mut self, sort: &str, term: String) -> String {
        let index = self
            .terms
            .iter()
            .position(|known| *known == term)
            .unwrap_or_else(|| {
                self.lines.push(format!(
                    "(define-fun t{} () {sort} {term})",
                    self.terms.len()
                ));
                self.terms.push(term);
                self.terms.len() - 1
            });
        format!("t{index}")
    }

    /// Asks for inputs on which `goal` is false.
    pub fn refute(self, goal: &str) -> String {
        let (lines, inputs) = (self.lines.join("\n"), self.inputs.join(" "));
        format!("{lines}\n(assert (not {goal}))\n(check-sat)\n(get-value (true {inputs}))\n")
    }
}
