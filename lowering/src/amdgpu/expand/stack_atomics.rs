//! Atomic updates that may reach the stack. No other lane can see it, and it has no atomic
//! instructions, so there they are a load and a store.

use dialects::{IntCondition, Op, Type};

use crate::ir::{
    Access, AtomicOp, Builder, Function, GpuOp, Opcode, Ordering, Position, Value, space,
};

const APERTURE: Opcode = Opcode::Gpu(GpuOp::Aperture(space::PRIVATE));

/// Returns whether anything changed.
pub fn expand(function: &mut Function) -> bool {
    // A kernel can only meet a private address that it has made flat itself.
    let may_see_stack = function.attributes.kernel.is_none()
        || (function.values()).any(|value| function.opcode(value) == APERTURE);
    let mut changed = false;
    // From the end, so that splitting a block moves each instruction once.
    for update in function.values().rev() {
        let (Opcode::Atomic(_, access) | Opcode::CompareExchange(access)) = function.opcode(update)
        else {
            continue;
        };
        let mut b = Builder::before(function, update);
        let old = match access.space {
            space::PRIVATE => {
                let address = b.operand(update, 0);
                load_and_store(&mut b, update, address)
            }
            space::FLAT if may_see_stack && b.ty(update).bits() == 64 => {
                branch_on_aperture(&mut b, update)
            }
            _ => continue,
        };
        function.replace_uses(update, old);
        function.remove(update);
        changed = true;
    }
    changed
}

/// A 64-bit flat update of the stack is lost (LLVM pull request 109407).
fn branch_on_aperture(b: &mut Builder, update: Value) -> Value {
    let (opcode, ty, operands) = (b.opcode(update), b.ty(update), b.operands(update).to_vec());
    let (block, [private, other, join]) = (b.block(), [(); 3].map(|()| b.add_block()));
    b.move_tail(update, join);
    b.position = Position::End(block);
    let [low, high] = halves(b, operands[0]);
    let aperture = b.emit(APERTURE, Type::I32, &[]);
    let is_private = b.compare(IntCondition::Eq, high, aperture);
    b.branch(is_private, private, other);

    b.position = Position::End(other);
    let shared = b.emit(opcode, ty, &operands);
    b.jump(join);

    b.position = Position::End(private);
    let address = b.unary(Op::IntToPtr, low);
    let own = load_and_store(b, update, address);
    b.jump(join);
    b.add_phi(join, ty, &[shared, own])
}

fn halves(b: &mut Builder, wide: Value) -> [Value; 2] {
    let high = b.binary_int(Op::LShr, wide, 32);
    [wide, high].map(|half| b.resize(half, Type::I32, Op::ZExt))
}

/// Word by word, which suits every chip. Gives the old value.
fn load_and_store(b: &mut Builder, update: Value, address: Value) -> Value {
    let ty = b.ty(update);
    let access = Access {
        align_log2: 2,
        space: space::PRIVATE,
        ordering: Ordering::NotAtomic,
        ..b.opcode(update).access().expect("it is atomic")
    };
    let mut old = b.load(Type::I32, address, access);
    let second = (ty.bits() == 64).then(|| b.offset(address, 4));
    if let Some(second) = second {
        let words = [old, b.load(Type::I32, second, access)];
        let [low, high] = words.map(|word| b.resize(word, Type::I64, Op::ZExt));
        let high = b.binary_int(Op::Shl, high, 32);
        old = b.binary(Op::Or, low, high);
    }
    let old = cast(b, old, ty);
    let new = updated(b, update, old);
    let new = cast(b, new, ty.as_int());
    match second {
        Some(second) => {
            let [low, high] = halves(b, new);
            b.store(address, low, access);
            b.store(second, high, access);
        }
        None => _ = b.store(address, new, access),
    }
    old
}

fn cast(b: &mut Builder, value: Value, ty: Type) -> Value {
    match b.ty(value) == ty {
        true => value,
        false => b.emit(Op::Bitcast, ty, &[value]),
    }
}

/// What a legal update leaves in memory, in legal operations.
fn updated(b: &mut Builder, update: Value, old: Value) -> Value {
    let operand = b.operand(update, 1);
    let (replaces, new) = match b.opcode(update) {
        Opcode::Atomic(AtomicOp::Exchange, _) => return operand,
        Opcode::Atomic(AtomicOp::SMin, _) => (IntCondition::Sgt, operand),
        Opcode::Atomic(AtomicOp::SMax, _) => (IntCondition::Slt, operand),
        Opcode::Atomic(AtomicOp::UMin, _) => (IntCondition::Ugt, operand),
        Opcode::Atomic(AtomicOp::UMax, _) => (IntCondition::Ult, operand),
        Opcode::Atomic(plain, _) => {
            return b.binary(plain.op().expect("it has a row"), old, operand);
        }
        _ => (IntCondition::Eq, b.operand(update, 2)),
    };
    let is_replaced = b.compare(replaces, old, operand);
    b.select(is_replaced, new, old)
}
