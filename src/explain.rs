//! `--explain`: a remark for each loop, each rule that fires, and each that a user could make fire.
//!
//! The switch is the process's, because `canonicalize` has no way to hand options to a pattern.

use std::{
    cell::RefCell,
    fmt::Write,
    sync::{Mutex, OnceLock},
};

use dialects::{
    Op,
    rules::{self, Obstacle, Remark},
};
use lowering::{Entries, SourceLoc};
use melior::ir::{OperationRef, operation::OperationLike};
use rustc_hash::FxHashSet;

use crate::{Diagnostic, Position, native};

/// What has been said, and where: an unrolled loop or a second pass would say it again.
static SAID: OnceLock<Mutex<FxHashSet<String>>> = OnceLock::new();

/// From now on, rules emit remarks to their context's diagnostic handler.
pub fn enable() {
    SAID.get_or_init(Mutex::default);
}

thread_local! {
    static COLLECTED: RefCell<Option<Vec<Diagnostic>>> = const { RefCell::new(None) };
}

/// Runs `work`, and gives the remarks that it makes on this thread, each once.
pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<Diagnostic>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = work();
    let (mut remarks, mut seen) = (
        COLLECTED.replace(outer).unwrap_or_default(),
        FxHashSet::default(),
    );
    remarks.retain(|remark| seen.insert(remark.to_string()));
    (result, remarks)
}

#[inline]
pub(crate) fn is_enabled() -> bool {
    SAID.get().is_some() || COLLECTED.with_borrow(Option::is_some)
}

/// Emits a remark, if explaining is on.
#[inline]
pub(crate) fn remark(remark: &Remark<OperationRef>) {
    if is_enabled() {
        say(remark.root, &message(remark));
    }
}

fn say(operation: OperationRef, message: &str) {
    COLLECTED.with_borrow_mut(|collected| {
        if let Some(remarks) = collected {
            remarks.push(Diagnostic::at(operation.location(), message.into()));
        }
    });
    let Some(said) = SAID.get() else { return };
    let location = operation.location();
    let mut said = said.lock().expect("an insertion cannot panic");
    if said.insert(format!("{location}{message}")) {
        // SAFETY: the location's context is alive, and the text is copied.
        unsafe { native::rustOptEmitRemark(location.to_raw(), native::string_ref(message)) };
    }
}

/// Emits remarks in the order of their lines, and so the same whichever thread made each.
pub(crate) fn remarks_in_order<'c: 'a, 'a>(
    entries: Entries,
    locate: impl Fn(SourceLoc) -> OperationRef<'c, 'a>,
) {
    let rules = entries
        .rules
        .into_iter()
        .map(|each| each.relocated(&locate));
    let rules = rules.map(|each| (each.root, each.obstacles.len(), message(&each)));
    let loops = (entries.loops.into_iter()).map(|(loc, text)| (locate(loc), 0, text));
    let mut remarks = Vec::from_iter(rules.chain(loops));
    remarks
        .sort_by_cached_key(|(root, obstacles, text)| (position(*root), *obstacles, text.clone()));
    remarks.iter().for_each(|(root, _, text)| say(*root, text));
}

fn message(remark: &Remark<OperationRef>) -> String {
    let (family, rule) = rules::rule_named(remark.rule).expect("a rule made the remark");
    if remark.obstacles.is_empty() {
        return format!("{}: {} [{}]", family.outcome, rule.formula, rule.name);
    }
    let mut text = format!("not {}:", family.outcome);
    for (index, &(operation, op, obstacle)) in remark.obstacles.iter().enumerate() {
        let subject = match position(operation) {
            _ if operation == remark.root => format!("this {}", noun(op)),
            Some((file, line, _)) => format!("the {} at {file}:{line}", noun(op)),
            None => format!("the {} before it", noun(op)),
        };
        let predicate = match obstacle {
            Obstacle::Lacks(flags) => format!("lacks `{}`", flags.names().join("` and `")),
            Obstacle::HasAnotherUser => "has another user".into(),
        };
        let separator = if index == 0 { "" } else { "," };
        write!(text, "{separator} {subject} {predicate}").expect("a string grows");
    }
    format!("{text} [{}]", rule.name)
}

fn noun(op: Op) -> String {
    match op {
        Op::FAdd => "addition".into(),
        Op::FSub => "subtraction".into(),
        Op::FMul => "multiply".into(),
        Op::FDiv => "division".into(),
        Op::Fma | Op::FMulAdd | Op::Fmad => "multiply-add".into(),
        Op::FMulLegacy => "legacy multiply".into(),
        Op::FmaLegacy => "legacy multiply-add".into(),
        Op::FNeg => "negation".into(),
        Op::Sqrt => "square root".into(),
        _ => format!("`{op:?}`").to_lowercase(),
    }
}

/// The file, line and column.
fn position(operation: OperationRef) -> Option<(String, u32, u32)> {
    Position::of(operation.location()).map(|at| (at.file, at.line, at.column))
}
