//! What an instruction does. Each variant's comment lists its operands in brackets.

use dialects::Op;

use super::{AliasClass, CallId, ConstantId, GpuOp, Slot, SwitchId, SymbolId};

/// An instruction's operation, with whatever it needs beyond its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// Arithmetic, as `dialects` defines it.
    Pure(Op),

    // These four float: they belong to no block, and exist once per function.
    Constant(ConstantId),
    /// Any value, not always the same one. Poison too.
    Undefined,
    /// The symbol's address; for a thread-local one, in the running thread.
    Symbol(SymbolId),
    /// The slot's address.
    Slot(Slot),

    /// A parameter. They open the entry block, in order; an unused one may be missing.
    Parameter(u32),
    /// `[a value for each predecessor]`. Phis open their block.
    Phi,

    /// `[address]`. Lanes narrower than a byte are packed, as in a bitcast.
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[address, mask, values for the lanes that are off]`
    MaskedLoad(Access),
    /// `[address, value, mask]`
    MaskedStore(Access),
    /// `[addresses, mask, values for the lanes that are off]`
    Gather(Access),
    /// `[addresses, value, mask]`, low lanes first.
    Scatter(Access),
    /// `[address, operand]`. Gives the old value.
    Atomic(AtomicOp, Access),
    /// `[address, expected, new]`. Gives the old value, and never fails spuriously.
    CompareExchange(Access),
    Fence(Ordering, Scope),
    /// `[to, from, bytes]`, which are the same or do not overlap.
    MemoryCopy(Access),
    /// `[to, from, bytes]`, which may overlap.
    MemoryMove(Access),
    /// `[to, byte, bytes]`
    MemorySet(Access),

    /// `[bytes]`. Grows the frame, and gives an address with this log2 of alignment.
    Allocate(u8),
    /// Gives a token for `RestoreStack`.
    SaveStack,
    /// `[token]`. Frees what was allocated since.
    RestoreStack,
    /// `[address]`. The bytes from there to the end of its object. The optimizer replaces it.
    ObjectSize(SizeQuery),
    /// The process's value for stack protectors. It appears only during selection.
    StackGuard,
    /// `[address]`. Fills in the target's `va_list`.
    StartVariadic,

    /// What only a GPU can do.
    Gpu(GpuOp),

    /// `[arguments..., the address if the callee is indirect]`. Has no value of its own.
    Call(CallId),
    /// `[call]`. A result. They follow their call, in order; an unused one may be missing.
    CallResult(u32),

    Jump,
    /// `[i1]`. To the first successor if true, and else to the second.
    Branch,
    /// `[integer]`. To the successor that the table gives, and else to the first.
    Switch(SwitchId),
    /// `[results...]`
    Return,
    /// Never reached.
    Unreachable,
    /// Stops the program. Not a terminator.
    Trap,

    /// What a removed instruction becomes.
    Removed,
}

impl Opcode {
    /// Whether the value belongs to no block, so that selection may build it anywhere.
    #[inline]
    pub fn floats(self) -> bool {
        matches!(
            self,
            Self::Constant(_) | Self::Undefined | Self::Symbol(_) | Self::Slot(_)
        )
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Self::Jump | Self::Branch | Self::Switch(_) | Self::Return | Self::Unreachable
        )
    }

    /// How the instruction reaches memory through its first operand.
    #[inline]
    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }

    #[inline]
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::MaskedLoad(access)
            | Self::MaskedStore(access)
            | Self::Gather(access)
            | Self::Scatter(access)
            | Self::Atomic(_, access)
            | Self::CompareExchange(access)
            | Self::MemoryCopy(access)
            | Self::MemoryMove(access)
            | Self::MemorySet(access) => Some(access),
            _ => None,
        }
    }

    /// Whether the instruction must stay, in its order, even when nothing uses it.
    #[inline]
    pub fn has_effect(self) -> bool {
        match self {
            Self::Pure(_) | Self::Parameter(_) | Self::Phi | Self::CallResult(_) => false,
            Self::ObjectSize(_) => false,
            Self::Load(access) | Self::MaskedLoad(access) | Self::Gather(access) => {
                !access.is_plain()
            }
            Self::Gpu(op) => op.has_effect(),
            other => !other.floats(),
        }
    }
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Self {
        Self::Pure(op)
    }
}

/// What an [`Opcode::ObjectSize`] may answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SizeQuery {
    /// In doubt it gives too little, down to zero, and not too much, up to all ones.
    pub errs_low: bool,
    /// It may be computed when the program runs.
    pub is_dynamic: bool,
}

/// The properties of a memory access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// The address is a multiple of two to this power.
    pub align_log2: u8,
    /// LLVM's address space.
    pub space: u8,
    pub volatile: bool,
    /// A copy or a fill that must not become a call.
    pub in_line: bool,
    pub ordering: Ordering,
    pub scope: Scope,
    pub hints: Hints,
    pub class: AliasClass,
}

bitflags::bitflags! {
    /// What the input promises about an access. Dropping one is always safe.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Hints: u8 {
        /// The memory is the GPU's own: neither the host's nor a peer's.
        const NOT_REMOTE = 1 << 0;
        /// Only this GPU uses the memory while the kernel runs.
        const COARSE_GRAINED = 1 << 1;
        /// A float update may flush subnormals.
        const MAY_FLUSH = 1 << 2;
        /// The data will not be used again soon.
        const STREAMING = 1 << 3;
        /// A scatter's lanes that are on lie side by side, from the address that it adds offsets to.
        const PACKED = 1 << 4;
    }
}

impl Access {
    /// Whether the access may be split, merged, repeated or dropped.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }

    /// The same access, `bytes` further on.
    pub fn at_offset(self, bytes: u64) -> Self {
        Self {
            align_log2: self.align_log2.min(bytes.trailing_zeros() as u8),
            ..self
        }
    }
}

/// How an access is ordered with other threads', as in C++.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(
            self,
            Self::Acquire | Self::AcquireRelease | Self::Sequential
        )
    }

    pub fn releases(self) -> bool {
        matches!(
            self,
            Self::Release | Self::AcquireRelease | Self::Sequential
        )
    }
}

/// The threads that an ordering holds between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Wavefront,
    Workgroup,
    Agent,
    #[default]
    System,
}

/// How an atomic update combines the old value with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    /// Adds one, or starts again from zero at the operand.
    IncrementWrapping,
    /// Subtracts one, or starts again from the operand at zero or above the operand.
    DecrementWrapping,
    /// Subtracts, unless that would wrap.
    SubIfFits,
    USubSat,
    FAdd,
    FSub,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
}

impl AtomicOp {
    /// The operation that gives the new value, if one does.
    pub fn op(self) -> Option<Op> {
        Some(match self {
            Self::USubSat => Op::USubSat,
            Self::Add => Op::Add,
            Self::Sub => Op::Sub,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::SMin => Op::SMin,
            Self::SMax => Op::SMax,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::FAdd => Op::FAdd,
            Self::FSub => Op::FSub,
            Self::MinNum => Op::MinNum,
            Self::MaxNum => Op::MaxNum,
            Self::Minimum => Op::Minimum,
            Self::Maximum => Op::Maximum,
            Self::Exchange
            | Self::Nand
            | Self::IncrementWrapping
            | Self::DecrementWrapping
            | Self::SubIfFits => return None,
        })
    }
}
