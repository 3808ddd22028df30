//! A chain of selects that gives a constant for each small number becomes a look-up in registers.
//!
//! That is how front ends widen the subnormal floats of eight bits, on a chip that cannot.

use dialects::{IntCondition, Op, Type};

use crate::{
    amdgpu::table::op,
    ir::{Builder, Conduct, Function, GpuOp, Opcode, Value},
};

/// `v_perm_b32` picks among so many bytes.
const MOST_ENTRIES: usize = 8;
const FEWEST_ENTRIES: usize = 4;

/// `key == index ? constant : rest`
#[derive(Clone, Copy)]
struct Link {
    key: Value,
    index: usize,
    constant: u16,
    rest: Value,
}

impl Link {
    fn of(function: &Function, select: Value) -> Option<Self> {
        let [test, constant, rest] = function.matches(select, Op::Select)?;
        let [key, index] = function.matches(test, Op::ICmp(IntCondition::Eq))?;
        let is_narrow = matches!(function.ty(select), Type::I8 | Type::I16);
        (is_narrow && matches!(function.ty(key), Type::I8 | Type::I16 | Type::I32)).then_some(
            Self {
                key,
                index: function
                    .as_bits(index)
                    .filter(|&index| index < MOST_ENTRIES as u128)? as usize,
                constant: function.as_bits(constant)? as u16,
                rest,
            },
        )
    }
}

/// Returns whether anything changed.
pub fn look_up(function: &mut Function) -> bool {
    let mut changed = false;
    // From the last, so that a chain is met at its end.
    for root in function.values().rev() {
        let Some(first) = Link::of(function, root).filter(|_| function.use_count(root) > 0) else {
            continue;
        };
        let chain = std::iter::successors(Some(first), |link| {
            Link::of(function, link.rest)
                .filter(|next| next.key == first.key && function.use_count(link.rest) == 1)
        });
        let (mut table, mut rest) = ([None; MOST_ENTRIES], first.rest);
        for link in chain.take(MOST_ENTRIES) {
            table[link.index].get_or_insert(link.constant);
            rest = link.rest;
        }
        let count = table.iter().flatten().count();
        if count >= FEWEST_ENTRIES && table[..count].iter().all(Option::is_some) {
            let b = &mut Builder::before(function, root);
            let key = b.resize(first.key, Type::I32, Op::ZExt);
            let entry = read(b, table.map(Option::unwrap_or_default), key, b.ty(root));
            let end = b.int(Type::I32, count as i64);
            let is_listed = b.compare(IntCondition::Ult, key, end);
            let chosen = b.select(is_listed, entry, rest);
            function.replace(root, chosen);
            changed = true;
        }
    }
    changed
}

fn read(b: &mut Builder, table: [u16; MOST_ENTRIES], key: Value, ty: Type) -> Value {
    let row = Opcode::Gpu(GpuOp::Named(op::PURE_PERM.0.to_le_bytes(), Conduct::Pure));
    let mut entry = b.int(ty, 0);
    for shift in [0, 8] {
        let bytes = u64::from_le_bytes(table.map(|entry| (entry >> shift) as u8));
        if bytes != 0 {
            let [high, low] =
                [32, 0].map(|half| b.bits(Type::I32, ((bytes >> half) as u32).into()));
            let word = b.emit(row, Type::I32, &[high, low, key]);
            let narrow = b.resize(word, ty, Op::ZExt);
            let byte = match shift {
                0 => b.binary_int(Op::And, narrow, 0xff),
                _ => b.binary_int(Op::Shl, narrow, shift),
            };
            entry = b.binary(Op::Or, entry, byte);
        }
    }
    entry
}
