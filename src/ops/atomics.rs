//! The operations of `llvm.atomicrmw`.

use lowering::ir::AtomicOp;

/// By the dialect's numbers.
pub const ATOMIC_OPS: [AtomicOp; 21] = {
    use AtomicOp::*;
    [
        Exchange,
        Add,
        Sub,
        And,
        Nand,
        Or,
        Xor,
        SMax,
        SMin,
        UMax,
        UMin,
        FAdd,
        FSub,
        MaxNum,
        MinNum,
        IncrementWrapping,
        DecrementWrapping,
        SubIfFits,
        USubSat,
        Maximum,
        Minimum,
    ]
};
