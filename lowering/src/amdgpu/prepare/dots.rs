//! Sums of products of bytes become dot products, four at a time.

use dialects::{Factors, Op, Signedness, Type};
use smallvec::SmallVec;

use crate::{
    amdgpu::{chip::Chip, select::dot_row, table::op},
    ir::{Builder, Conduct, Function, GpuOp, Opcode, Value},
};

/// A byte of a value that is a word or less, or a vector of whole words.
#[derive(Clone, Copy)]
struct Byte {
    source: Value,
    index: u32,
}

/// Returns whether anything changed.
pub fn gather(function: &mut Function, chip: Chip) -> bool {
    let mut changed = false;
    for root in function.values() {
        let is_sum = |value| function.op(value) == Some(Op::Add) && function.ty(value) == Type::I32;
        let is_inner = |value| {
            is_sum(value)
                && function.use_count(value) == 1
                && function
                    .users(value)
                    .all(|user| is_sum(user) && function.block_of(user) == function.block_of(value))
        };
        if !is_sum(root) || function.block_of(root).is_none() || is_inner(root) {
            continue;
        }
        let (mut pending, mut terms) = (
            SmallVec::<[Value; 8]>::from_slice(function.operands(root)),
            SmallVec::<[Value; 8]>::new(),
        );
        while let Some(term) = pending.pop() {
            match is_inner(term) {
                true => pending.extend_from_slice(function.operands(term)),
                false => terms.push(term),
            }
        }
        if terms.len() >= 4 {
            changed |= rebuild(function, root, terms, chip);
        }
    }
    changed
}

fn rebuild(
    function: &mut Function,
    root: Value,
    mut terms: SmallVec<[Value; 8]>,
    chip: Chip,
) -> bool {
    let mut dots = Vec::new();
    terms.sort();
    for factors in [Factors::SignedBytes, Factors::UnsignedBytes] {
        let sign = factors.signs()[0];
        let bytes_of = |term| {
            let [a, b] = function.matches(term, Op::Mul)?;
            Some([byte_of(function, a, sign)?, byte_of(function, b, sign)?])
        };
        let products: Vec<_> = terms.iter().filter_map(|&term| bytes_of(term)).collect();
        let (fours, _) = products.as_chunks::<4>();
        if dot_row(factors).is_some_and(|row| chip.has(row)) {
            dots.extend(fours.iter().map(|&four| (factors, four)));
            let mut left = 4 * fours.len();
            terms.retain(|&mut term| {
                let is_taken = left > 0 && bytes_of(term).is_some();
                left -= usize::from(is_taken);
                !is_taken
            });
        }
    }
    if dots.is_empty() {
        return false;
    }
    let mut b = Builder::before(function, root);
    let rest = terms
        .into_iter()
        .reduce(|sum, term| b.binary(Op::Add, sum, term));
    let mut sum = rest.unwrap_or_else(|| b.int(Type::I32, 0));
    for (factors, four) in dots {
        let [x, y] = [0, 1].map(|side| word_of(&mut b, four.map(|product| product[side])));
        sum = b.emit(Op::Dot(factors), Type::I32, &[sum, x, y]);
    }
    function.replace(root, sum);
    true
}

fn byte_of(function: &Function, factor: Value, sign: Signedness) -> Option<Byte> {
    let [narrow] = function
        .matches(factor, sign.extension())
        .filter(|&[narrow]| function.ty(narrow) == Type::I8)?;
    let found = match function.op(narrow) {
        Some(Op::ExtractLane) => {
            let [source, lane] = function.operand_array(narrow);
            let lanes = function.ty(source).lanes();
            (function.as_bits(lane))
                .filter(|&lane| lanes.is_multiple_of(4) && lane < lanes.into())
                .map(|lane| (source, lane as u32))
        }
        Some(Op::Trunc) if function.ty(function.operand(narrow, 0)) == Type::I32 => {
            let word = function.operand(narrow, 0);
            match function
                .matches(word, Op::LShr)
                .map(|[source, by]| (source, function.as_bits(by)))
            {
                Some((source, Some(by @ (0 | 8 | 16 | 24)))) => Some((source, by as u32 / 8)),
                _ => Some((word, 0)),
            }
        }
        _ => None,
    };
    let (source, index) = found.unwrap_or((narrow, 0));
    Some(Byte { source, index })
}

/// Halves go first, since the neighbouring columns of a matrix want the same ones.
fn word_of(b: &mut Builder, bytes: [Byte; 4]) -> Value {
    let words = bytes.map(|Byte { source, index }| match b.ty(source) {
        ty if !ty.is_vector() => b.resize(source, Type::I32, Op::ZExt),
        ty if ty.lanes() == 4 => b.emit(Op::Bitcast, Type::I32, &[source]),
        ty => {
            let words = b.emit(Op::Bitcast, Type::I32.vector(ty.lanes() / 4), &[source]);
            b.extract_lane(words, index / 4)
        }
    });
    let first = bytes[0];
    if (0..)
        .zip(bytes)
        .all(|(at, byte)| byte.source == first.source && byte.index == first.index / 4 * 4 + at)
    {
        return words[0];
    }
    let mut permute = |[low, high]: [Value; 2], picks: [u32; 4]| {
        let selector = b.int(
            Type::I32,
            u32::from_le_bytes(picks.map(|pick| pick as u8)).into(),
        );
        let row = GpuOp::Named(op::PURE_PERM.0.to_le_bytes(), Conduct::Pure);
        b.emit(Opcode::Gpu(row), Type::I32, &[high, low, selector])
    };
    let halves = [0, 2].map(|at| {
        let [low, high] = [at, at + 1].map(|at| bytes[at].index & 2);
        permute(
            [words[at], words[at + 1]],
            [low, low + 1, high + 4, high + 5],
        )
    });
    permute(
        halves,
        [0, 1, 2, 3].map(|at| 2 * at + bytes[at as usize].index % 2),
    )
}
