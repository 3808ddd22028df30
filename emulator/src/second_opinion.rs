//! Asks LLVM whether some assembly has a hazard, on every path and not only those that a test runs.
//!
//! `llvm-mc` names each instruction's opcode and operands, which makes MIR with little more work.
//! llc's `post-RA-hazard-rec` pass, and the one for GFX12's scalar registers, must then add nothing to it.

use std::{collections::HashMap, fmt::Write as _, io::Write as _, path::Path, process::Command};

use crate::{Chip, Result, fail};

/// Marks our instructions in what llc prints. It means nothing after register allocation.
const OURS: &str = "nofpexcept";

/// The opcodes that the pass knows by name, which it does only for the form that all chips share.
const KNOWN_BY_NAME: &str = "S_NOP S_WAIT S_BRANCH S_CBRANCH S_ENDPGM S_SETREG S_GETREG S_SENDMSG \
    S_DENORM V_READLANE V_READFIRSTLANE V_WRITELANE V_DIV_FMAS V_PERMLANE V_MFMA V_WMMA V_DOT \
    V_LSHLREV_B64 V_LSHRREV_B64 V_ASHRREV_I64 V_NOP V_ACCVGPR S_MEMTIME DS_BPERMUTE DS_PERMUTE";

/// Fails with the first instruction that llc would put a wait before.
pub fn check_with_llc(assembly: &str, chip: Chip) -> Result<()> {
    let listing = run("llvm-mc", chip, &["-show-inst"], assembly)?;
    // Only a kernel starts with no scalar register in danger.
    let convention = if assembly.contains(".amdhsa_kernel") {
        "amdgpu_kernel"
    } else {
        ""
    };
    let mir = format!(
        "--- |\n  define {convention} void @f() {{ ret void }}\n...\n{}",
        to_mir(&listing)
    );
    let options = [
        "-x=mir",
        "-run-pass=post-RA-hazard-rec,amdgpu-wait-sgpr-hazards",
        "-o=-",
    ];
    let checked = run("llc", chip, &options, &mir)?;
    let lines: Vec<&str> = checked.lines().map(str::trim).collect();
    let is_added = |line: &&str| {
        let is_code = ["S_", "V_", "$"]
            .iter()
            .any(|start| line.starts_with(start));
        is_code && !line.contains(OURS)
    };
    match lines.iter().position(is_added) {
        Some(at) => fail!(
            "hazard: llc adds `{}` here:\n{}",
            lines[at],
            lines[at.saturating_sub(4)..at + 2].join("\n")
        ),
        None => Ok(()),
    }
}

fn run(tool: &str, chip: Chip, options: &[&str], input: &str) -> Result<String> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(input.as_bytes())?;
    let triple = if tool == "llc" { "-mtriple" } else { "-triple" };
    let output = Command::new(Path::new(toolchain::BIN).join(tool))
        .args([triple, "amdgcn-amd-amdhsa", "-mcpu", chip.name()])
        .args(options)
        .arg(file.path())
        .output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        let reasons = message.lines().skip_while(|line| !line.contains("error"));
        let verdict = message.lines().skip_while(|line| !line.contains("***"));
        let lines: Vec<_> = verdict.take(5).chain(reasons.take(3)).collect();
        match lines.is_empty() {
            true => fail!("{tool}: {message}"),
            false => fail!("{tool}: {}", lines.join("\n")),
        }
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

enum Line<'a> {
    Label(&'a str),
    Instruction(Instruction<'a>),
}

struct Instruction<'a> {
    text: &'a str,
    opcode: &'a str,
    /// Each is `Reg:NAME`, `Imm:NUMBER` or `Expr:TEXT`.
    operands: Vec<&'a str>,
}

fn parse(listing: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for line in listing.lines().map(str::trim) {
        if let Some((text, rest)) = line.split_once("; <MCInst #") {
            let opcode = rest.split([' ', '>']).nth(1).unwrap_or_default();
            lines.push(Line::Instruction(Instruction {
                text: text.trim(),
                opcode,
                operands: Vec::new(),
            }));
        } else if let Some((_, operand)) = line.split_once("<MCOperand ") {
            if let Some(Line::Instruction(last)) = lines.last_mut() {
                last.operands.push(operand.trim_end_matches('>'));
            }
        } else if let Some(label) = line.strip_suffix(':') {
            lines.push(Line::Label(label));
        }
    }
    lines
}

/// One function for the whole file. No path leads from one of its functions into the next.
fn to_mir(listing: &str) -> String {
    let lines = parse(listing);
    // Block `n + 1` starts at line `n`, if any does.
    let numbered = || (1..).zip(&lines);
    let labels: HashMap<&str, usize> = numbered()
        .filter_map(|(number, line)| match line {
            Line::Label(label) => Some((*label, number)),
            Line::Instruction(_) => None,
        })
        .collect();
    let mut mir = String::from("---\nname: f\nbody: |\n  bb.0:\n");
    let mut has_ended = false;
    for (number, line) in numbered() {
        if std::mem::take(&mut has_ended) || matches!(line, Line::Label(_)) {
            let _ = writeln!(mir, "  bb.{number}:");
        }
        if let Line::Instruction(instruction) = line {
            let _ = writeln!(mir, "    {}", instruction.to_mir(&labels, number));
            has_ended = instruction.is_any("s_branch s_cbranch s_endpgm s_setpc");
        }
    }
    let _ = writeln!(mir, "  bb.{}:\n    {OURS} S_ENDPGM 0", lines.len() + 1);
    mir
}

impl Instruction<'_> {
    /// Whether the mnemonic starts with one of these words.
    fn is_any(&self, starts: &str) -> bool {
        starts.split(' ').any(|start| self.text.starts_with(start))
    }

    fn mnemonic_has(&self, pieces: &str) -> bool {
        let mnemonic = self.text.split(' ').next().unwrap_or_default();
        pieces.split(' ').any(|piece| mnemonic.contains(piece))
    }

    /// How many of the first operands are written.
    fn result_count(&self) -> usize {
        let is_short = self.opcode.contains("_e32") || self.opcode.contains("_dpp");
        if self.mnemonic_has("atomic") || self.is_any("ds_") {
            let returns = self.opcode.contains("_RTN");
            (returns || self.mnemonic_has("ds_load ds_read permute swizzle")).into()
        } else if self.is_any("v_dual v_swap v_permlane16_swap v_permlane32_swap")
            || self.is_any("v_") && self.mnemonic_has("_co_ div_scale mad_u64 mad_i64") && !is_short
        {
            2
        } else {
            let only_reads = self.is_any("s_cmp s_bitcmp s_set s_wait")
                || self.mnemonic_has("store")
                || self.text.ends_with(" lds")
                || self.is_any("v_cmp") && is_short
                || self.is_any("v_cmpx") && self.opcode.contains("_gfx1");
            let first = self.operands.first();
            (!only_reads && first.is_some_and(|first| first.starts_with("Reg:"))).into()
        }
    }

    /// The registers that MIR lists and assembly leaves out.
    fn implicit_operands(&self) -> Vec<String> {
        let is_short = self.opcode.contains("_e32") || self.opcode.contains("_dpp");
        let carries = is_short && self.mnemonic_has("_co_");
        let reads_carry = carries && self.mnemonic_has("addc subb _ci_");
        let reads_vcc = self.mnemonic_has("div_fmas cbranch_vcc")
            || is_short && self.text.contains("cndmask")
            || reads_carry;
        let is_scalar = self.is_any("s_");
        let is_scalar_alu = is_scalar && !self.is_any("s_load s_memtime");
        let writes_exec = self.mnemonic_has("saveexec cmpx");
        let listed = [
            (reads_vcc, "implicit", "vcc"),
            (
                carries || is_short && self.is_any("v_cmp"),
                "implicit-def",
                "vcc",
            ),
            (
                !is_scalar || self.mnemonic_has("exec sendmsg"),
                "implicit",
                "exec",
            ),
            (writes_exec, "implicit-def", "exec"),
            (
                self.is_any("ds_ s_sendmsg") || self.text.ends_with(" lds"),
                "implicit",
                "m0",
            ),
            (self.is_any("flat_ scratch_"), "implicit", "flat_scr"),
            (is_scalar_alu, "implicit", "scc"),
            (is_scalar_alu, "implicit-def", "scc"),
            (true, "implicit", "mode"),
            (self.is_any("s_setreg s_denorm"), "implicit-def", "mode"),
        ];
        let listed = listed.into_iter().filter(|&(applies, ..)| applies);
        listed
            .map(|(_, role, register)| format!("{role} ${register}"))
            .collect()
    }

    fn shared_opcode(&self) -> String {
        let is_known = |start| self.opcode.starts_with(start);
        if !KNOWN_BY_NAME.split_whitespace().any(is_known) {
            return self.opcode.into();
        }
        let shared = self.opcode.split("_gfx").next().unwrap_or_default();
        let shared = shared.trim_end_matches("_vi");
        match shared.trim_end_matches("_e64").trim_end_matches("_e32") {
            lane if lane.ends_with("LANE_B32") => lane.into(),
            matrix
                if self.is_any("v_wmma")
                    && self
                        .operands
                        .iter()
                        .filter(|each| Some(*each) == self.operands.first())
                        .count()
                        == 1 =>
            {
                matrix.replace("twoaddr", "threeaddr")
            }
            mov if self.is_any("v_accvgpr_mov") => mov.into(),
            matrix if self.is_any("v_mfma") && self.text.contains(" a[") => format!("{matrix}_e64"),
            matrix if self.is_any("v_mfma") => format!("{matrix}_vgprcd_e64"),
            bare if bare == shared && self.is_any("v_") && !self.is_any("v_dot v_wmma") => {
                format!("{bare}_e64")
            }
            _ => shared.into(),
        }
    }

    fn to_mir(&self, labels: &HashMap<&str, usize>, number: usize) -> String {
        if self.is_any("s_setpc") {
            return format!("{OURS} S_ENDPGM 0");
        }
        let is_branch = self.is_any("s_branch s_cbranch");
        let operand = |text: &&str| match text.split_once(':').unwrap_or_default() {
            // Nothing writes these, and llc takes each of them for `s0`.
            ("Reg", name) if name.starts_with("TTMP") => "$sgpr_null".into(),
            ("Reg", name) => {
                let shared = name.split("_gfx").next().unwrap_or_default();
                format!("${}", shared.trim_end_matches("_vi").to_lowercase())
            }
            // One that counts words skips a long branch, or repeats a halt.
            (_, to) if is_branch => format!("%bb.{}", labels.get(to).unwrap_or(&(number + 1))),
            // MIR has this field as signed.
            ("Imm", field) if self.is_any("s_setreg_b32") => {
                (field.parse::<u16>().unwrap_or_default() as i16).to_string()
            }
            ("Imm", number) => number.into(),
            _ => "4096".into(),
        };
        let mut operands: Vec<String> = self.operands.iter().map(operand).collect();
        // The assembler gives these an operand that MIR lacks.
        if self.is_any("buffer_atomic") {
            operands.truncate(operands.len() - 1);
        }
        let results: Vec<String> = operands.drain(..self.result_count()).collect();
        operands.extend(self.implicit_operands());
        let equals = if results.is_empty() { "" } else { " = " };
        let (results, operands) = (results.join(", "), operands.join(", "));
        format!(
            "{results}{equals}{OURS} {} {operands}",
            self.shared_opcode()
        )
    }
}
