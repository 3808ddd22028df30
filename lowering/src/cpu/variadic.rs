//! The part of reading an unnamed argument that the conventions with a save area share.

use dialects::Type;

use crate::ir::{Access, Builder, Value};

/// `saved` if the argument `is_saved`. Else takes its `size` bytes from the stack, whose next free
/// address is kept at `cursor`.
pub fn saved_or_on_stack(
    b: &mut Builder,
    is_saved: Value,
    saved: Value,
    cursor: Value,
    size: u32,
) -> Value {
    let stack = b.load(Type::I64, cursor, Access::default());
    let on_stack = b.align_up(stack, size);
    let after = b.offset(on_stack, size.into());
    let next = b.select(is_saved, stack, after);
    b.store(cursor, next, Access::default());
    b.select(is_saved, saved, on_stack)
}
