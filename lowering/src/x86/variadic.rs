//! System V's `va_list`, and the reading of unnamed arguments through it.

use dialects::{IntCondition, Op, Type};

use super::{
    convention::{GENERAL_ARGUMENTS, VECTOR_ARGUMENTS},
    registers::is_in_vector_bank,
};
use crate::ir::{Access, Builder, Value};

/// The list holds how far each bank's part of the save area has been read, then two addresses.
pub const GENERAL_READ: i64 = 0;
pub const VECTOR_READ: i64 = 4;
pub const NEXT_ON_STACK: i64 = 8;
pub const SAVE_AREA: i64 = 16;
pub const LIST_BYTES: u32 = 24;

/// The save area has room for every argument register: the general ones, and then the vector ones.
pub const GENERAL_SAVED_END: i32 = 8 * GENERAL_ARGUMENTS.len() as i32;
pub const VECTOR_SAVED_END: i32 = GENERAL_SAVED_END + 16 * VECTOR_ARGUMENTS as i32;

/// The address of the next argument: in the save area if it fits there, and else on the stack.
pub fn next_argument(b: &mut Builder, list: Value, ty: Type) -> Value {
    let (access, size) = (Access::default(), ty.bytes().max(8));
    let (read, saved_size, end) = match is_in_vector_bank(ty) {
        true => (VECTOR_READ, 16, VECTOR_SAVED_END),
        false => (GENERAL_READ, size, GENERAL_SAVED_END),
    };
    let [read, stack, area] = [read, NEXT_ON_STACK, SAVE_AREA].map(|field| b.offset(list, field));
    let start = b.load(Type::I32, read, access);
    let after = b.binary_int(Op::Add, start, saved_size.into());
    let end = b.int(Type::I32, end.into());
    let is_saved = b.compare(IntCondition::Ule, after, end);
    let next = b.select(is_saved, after, start);
    b.store(read, next, access);
    let area = b.load(Type::I64, area, access);
    let start = b.resize(start, Type::I64, Op::ZExt);
    let saved = b.binary(Op::PtrAdd, area, start);
    crate::cpu::saved_or_on_stack(b, is_saved, saved, stack, size)
}
