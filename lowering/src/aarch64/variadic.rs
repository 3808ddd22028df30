//! Reads unnamed arguments through the AAPCS64's `va_list`.

use dialects::{IntCondition, Op, Type};

use super::registers::is_simd;
use crate::{
    cpu::saved_or_on_stack,
    ir::{Access, Builder, Value},
};

/// The address of the next argument: in its bank's save area while that lasts, then on the stack.
pub fn next_argument(b: &mut Builder, list: Value, ty: Type) -> Value {
    let access = Access::default();
    let size = ty.bytes().max(8);
    let (end_field, offset_field, saved_size) = match is_simd(ty) {
        true => (16, 28, 16),
        false => (8, 24, size),
    };
    let [end_field, offset_field] = [end_field, offset_field].map(|field| b.offset(list, field));
    // The offset climbs to zero, where the save area ends.
    let offset = b.load(Type::I32, offset_field, access);
    let offset = b.binary_int(Op::Add, offset, i64::from(saved_size) - 1);
    let offset = b.binary_int(Op::And, offset, -i64::from(saved_size));
    let zero = b.int(Type::I32, 0);
    let is_saved = b.compare(IntCondition::Slt, offset, zero);
    let next_offset = b.binary_int(Op::Add, offset, saved_size.into());
    let next_offset = b.select(is_saved, next_offset, zero);
    b.store(offset_field, next_offset, access);
    let (end, offset) = (
        b.load(Type::I64, end_field, access),
        b.resize(offset, Type::I64, Op::SExt),
    );
    let saved = b.binary(Op::PtrAdd, end, offset);
    saved_or_on_stack(b, is_saved, saved, list, size)
}
