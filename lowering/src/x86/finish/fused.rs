//! Chooses among the three forms of a fused multiply-add.
//!
//! Each overwrites another source. The allocator gave the result the register of any source that
//! dies, so a chain needs no move, whichever way it runs.

use super::{Writer, forms::Source};
use crate::{
    mir::{Opcode, Reg},
    x86::encoding::Encoding,
};

/// In the order of their rows. The digits number the two factors, and then the addend.
#[derive(Clone, Copy)]
enum Form {
    F132,
    F213,
    F231,
}

impl Writer<'_> {
    pub(super) fn put_fused(&mut self, row: Opcode, to: Reg, [first, second, third]: [Source; 3]) {
        // Each form has two rows, and the next opcode but fifteen.
        let selected = u16::from(Encoding::of(row).opcode() >> 4) - 9;
        let mut sources = match selected {
            0 => [first, third, second],
            1 => [second, first, third],
            _ => [second, third, first],
        };
        let result = Source::Register(to.phys);
        if !sources.contains(&result) {
            let moved = sources.iter_mut().rfind(|source| !source.is_memory());
            let from = std::mem::replace(moved.expect("only one is in memory"), result);
            self.move_register(to, from.register().reg().phys);
        }
        let [a, b, addend] = sources;
        let (form, second, third) = if addend == result {
            let (a, b) = if a.is_memory() { (b, a) } else { (a, b) };
            (Form::F231, a, b)
        } else {
            match if a == result { b } else { a } {
                factor if factor.is_memory() => (Form::F132, addend, factor),
                factor => (Form::F213, factor, addend),
            }
        };
        let row = Opcode(row.0 - 2 * selected + 2 * form as u16);
        self.put_with(
            row,
            [result.register(), result.register(), second.register()],
            third,
        );
    }
}
