//! Keeps LLVM's back end from sinking an addend through operations that do not allow it.
//!
//! It asks for `reassoc` on the last addition alone, so in the LLVM IR that we write, an addition
//! loses that flag if a link of the FMA chain under it lacks `reassoc` or `contract`.

use dialects::{Flags, Op};
use melior::ir::{OperationRef, ValueLike};
use rustc_hash::FxHashMap;

use crate::{
    native,
    ops::{Parts, Reader, structure},
};

/// A multiply, or a chain of FMAs that ends in one.
#[derive(Clone, Copy)]
struct Chain {
    is_lone_multiply: bool,
    /// Those common to all its operations.
    flags: Flags,
}

pub fn guard_strict_chains(scope: OperationRef) {
    let reader = Reader::new();
    let mut chains: FxHashMap<_, Chain> = FxHashMap::default();
    for operation in structure::descendants(scope) {
        let Some(op) = reader.op(operation) else {
            continue;
        };
        let flags = reader.flags(operation);
        let under = |index| {
            chains
                .get(&operation.operand_at(index)?.to_raw().ptr)
                .copied()
        };
        let link = |flags: Flags, rest: Chain| Chain {
            is_lone_multiply: false,
            flags: flags & rest.flags,
        };
        let chain = match (op, [under(0), under(1)]) {
            (Op::FMul, _) => Some(Chain {
                is_lone_multiply: true,
                flags,
            }),
            (Op::Fma | Op::FMulAdd, _) => under(2).map(|rest| link(flags, rest)),
            (Op::FNeg | Op::FExt, [source, _]) => source,
            (Op::FAdd | Op::FSub, sides) if flags.contains(Flags::CONTRACT) => {
                let is_strict = |side: &Chain| {
                    !side.is_lone_multiply && !side.flags.contains(Flags::REASSOC | Flags::CONTRACT)
                };
                let mut kept = flags;
                if flags.contains(Flags::REASSOC) && sides.iter().flatten().any(is_strict) {
                    kept -= Flags::REASSOC;
                    // SAFETY: the operation is alive, and the caller lets us change it.
                    unsafe { native::rustOptSetFlags(operation.to_raw(), kept.bits()) };
                }
                // LLVM will make an FMA of it.
                match sides {
                    [Some(a), Some(b)] if a.is_lone_multiply || b.is_lone_multiply => {
                        Some(link(kept & a.flags, b))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let result = structure::result(operation).to_raw().ptr;
        chains.extend(chain.map(|chain| (result, chain)));
    }
}
