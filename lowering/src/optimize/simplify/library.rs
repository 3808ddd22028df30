//! Calls of libc that their constant arguments make short: `strlen` of a constant string, and a
//! `memcmp` of a few bytes that is only asked whether they are equal.

use dialects::{IntCondition, Op, Type};

use crate::{
    ir::{Access, Builder, Builtin, Function, Opcode, Value},
    optimize::ConstantData,
};

const LONGEST_COMPARISON: u128 = 16;
const LONGEST_STRING: i64 = 256;

/// Makes `call` a copy of its result, and returns that.
pub(super) fn fold(
    function: &mut Function,
    call: Value,
    builtin: Builtin,
    data: &ConstantData,
) -> Option<Value> {
    let (_, result) = function.call_results(call).next()?;
    let ty = function.ty(result);
    let are_wide = (function.operands(call).iter()).all(|&each| function.ty(each) == Type::I64);
    (are_wide && matches!(ty, Type::I32 | Type::I64)).then_some(())?;
    let known = match (builtin, function.operands(call)) {
        (Builtin::StringLength, &[text]) => {
            let is_end = |&offset: &i64| {
                data.read_past(function, text, offset, Type::I8)
                    .map(|byte| byte.lane(0) == 0)
            };
            let length = (0..LONGEST_STRING)
                .map_while(|offset| is_end(&offset))
                .position(|end| end)?;
            function.int(ty, length as i64)
        }
        (Builtin::CompareBytes, &[a, b, bytes]) => {
            let bytes = function
                .as_bits(bytes)
                .filter(|bytes| (1..=LONGEST_COMPARISON).contains(bytes))?;
            let asks_if_equal = |user| {
                matches!(
                    function.op(user),
                    Some(Op::ICmp(IntCondition::Eq | IntCondition::Ne))
                ) && function.as_bits(function.operand(user, 1)) == Some(0)
            };
            function.users(result).all(asks_if_equal).then_some(())?;
            differ(
                &mut Builder::before(function, call),
                [a, b],
                bytes as u32,
                ty,
            )
        }
        _ => return None,
    };
    function.replace_uses(result, call);
    function.remove(result);
    function.set_opcode(call, Opcode::Pure(Op::Freeze));
    function.set_type(call, ty);
    function.set_operands(call, &[known]);
    Some(known)
}

/// One if any of the bytes differ, and else zero. The first and the last piece may overlap.
fn differ(b: &mut Builder, addresses: [Value; 2], bytes: u32, ty: Type) -> Value {
    let piece = Type::int(8 << bytes.ilog2().min(3));
    let mut difference = |offset: u32| {
        let [x, y] = addresses.map(|address| {
            let address = b.offset(address, offset.into());
            b.load(piece, address, Access::default())
        });
        b.binary(Op::Xor, x, y)
    };
    let (first, last) = (difference(0), difference(bytes - piece.bytes()));
    let (both, zero) = (b.binary(Op::Or, first, last), b.int(piece, 0));
    let any = b.compare(IntCondition::Ne, both, zero);
    b.emit(Op::ZExt, ty, &[any])
}
