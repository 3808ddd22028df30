//! Checks that each instruction reads the status registers that it was selected to read.

use rustc_hash::FxHashMap;

use super::Verdict;
use crate::mir::{Function, Inst};

/// For each status register, the instruction of the block that wrote it last.
type Writers = [Option<Inst>; u8::BITS as usize];

/// Checks that no scheduled, repeated or inserted instruction comes between a status's writer in
/// `before` and its readers.
pub fn check_statuses(before: &Function, after: &Function) -> Verdict {
    let wanted: FxHashMap<Inst, Writers> = readers(before).collect();
    let is_wrong = |(inst, seen): &_| wanted.get(inst).is_some_and(|wanted| wanted != seen);
    match readers(after).find(is_wrong) {
        Some((inst, _)) => Err(format!("`{}` reads a changed status", after.display(inst))),
        None => Ok(()),
    }
}

/// Each instruction that reads a status, with the writers of those that it reads.
fn readers(function: &Function) -> impl Iterator<Item = (Inst, Writers)> {
    function.layout.iter().flat_map(move |&block| {
        let mut writers = Writers::default();
        function.blocks[block].iter().filter_map(move |&inst| {
            let info = function.info(inst);
            let has = |mask: u8, status: usize| mask >> status & 1 != 0;
            let seen = std::array::from_fn(|at| writers[at].filter(|_| has(info.status_reads, at)));
            for (status, writer) in writers.iter_mut().enumerate() {
                if has(info.status_writes, status) {
                    *writer = Some(inst);
                }
            }
            (info.status_reads != 0).then_some((inst, seen))
        })
    })
}
