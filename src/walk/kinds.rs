//! What the walk does with each operation and intrinsic, by name.

use dialects::{Op, Signedness};

use super::{
    machine,
    waves::{self, Wave},
};
use crate::ops::op_named;

#[derive(Clone, Copy)]
pub enum Kind {
    /// Arithmetic that the SSA has as it is.
    Pure(Op),
    /// Gives its first operand.
    Identity,
    /// A hint or debug information. Its result, if any, is a token of no meaning.
    Dropped,
    /// From here on, an alias scope holds anew.
    DeclareScope,

    Constant,
    Zero,
    True,
    Undefined,
    AddressOf(&'static str),
    BlockAddress,
    InsertValue,
    ExtractValue,

    Control(Control),
    Memory(Memory),
    Lanes(Lanes),
    Arithmetic(Arithmetic),
    Wave(Wave),

    Call,
    CallIntrinsic,
    /// One of a CPU's own intrinsics.
    Machine,
    Unsupported,
}

#[derive(Clone, Copy)]
pub enum Control {
    Jump,
    Branch,
    Switch,
    IndirectBranch,
    Return,
    Unreachable,
    Trap,
}

#[derive(Clone, Copy)]
pub enum Memory {
    Load,
    Store,
    ElementAddress,
    PointerToInt,
    IntToPointer,
    CastAddressSpace,
    MaskPointer,
    LoadRelative,
    Allocate,
    SaveStack,
    RestoreStack,
    Copy { in_line: bool },
    Move,
    Set { in_line: bool },
    Atomic,
    CompareExchange,
    Fence,
    MaskedLoad,
    MaskedStore,
    Gather,
    Scatter,
    ExpandLoad,
    CompressStore,
    StartVariadic,
    CopyVariadic,
    NextVariadic,
}

#[derive(Clone, Copy)]
pub enum Lanes {
    Shuffle,
    Insert,
    Extract,
    Interleave,
    Deinterleave,
    Reverse,
    Splice,
    Step,
    ActiveMask,
    /// A float reduction with a start value.
    Reduce(Op),
    /// Adds each slice of a long vector to a short one.
    AddSlices(Op),
    CountLeadingOff,
    LastActive,
    MatrixMultiply,
    MatrixTranspose,
    MatrixLoad,
    MatrixStore,
}

#[derive(Clone, Copy)]
pub enum Arithmetic {
    WithOverflow(Op, Signedness),
    ThreeWayCompare(Signedness),
    SaturatingShift(Signedness),
    IntegerPower,
    RoundToInteger(Op),
    Frexp,
    Modf,
    SinCos,
    /// IEEE 754's `minimumNumber` or `maximumNumber`, by way of this operation.
    IgnoringNan(Op),
    Canonicalize,
    ObjectSize,
}

impl Kind {
    pub fn of_operation(name: &str) -> Self {
        if let Some(intrinsic) = name.strip_prefix("llvm.intr.") {
            return Self::of_bare_intrinsic(intrinsic);
        }
        if let Some(kind) = name.strip_prefix("rocdl.").and_then(waves::kind) {
            return kind;
        }
        match name {
            _ if machine::claims(name) => Self::Machine,
            "llvm.mlir.constant" => Self::Constant,
            "llvm.mlir.zero" => Self::Zero,
            "llvm.mlir.undef" | "llvm.mlir.poison" => Self::Undefined,
            "llvm.mlir.addressof" => Self::AddressOf("global_name"),
            "llvm.dso_local_equivalent" => Self::AddressOf("function_name"),
            "llvm.blockaddress" => Self::BlockAddress,
            "llvm.blocktag" => Self::Dropped,
            "llvm.insertvalue" => Self::InsertValue,
            "llvm.extractvalue" => Self::ExtractValue,
            "llvm.shufflevector" => Self::Lanes(Lanes::Shuffle),
            "llvm.call" => Self::Call,
            "llvm.inline_asm" => Self::Wave(Wave::Assembly),
            "llvm.call_intrinsic" => Self::CallIntrinsic,

            "llvm.br" => Self::Control(Control::Jump),
            "llvm.cond_br" => Self::Control(Control::Branch),
            "llvm.switch" => Self::Control(Control::Switch),
            "llvm.indirectbr" => Self::Control(Control::IndirectBranch),
            "llvm.return" => Self::Control(Control::Return),
            "llvm.unreachable" => Self::Control(Control::Unreachable),

            "llvm.load" => Self::Memory(Memory::Load),
            "llvm.store" => Self::Memory(Memory::Store),
            "llvm.getelementptr" => Self::Memory(Memory::ElementAddress),
            "llvm.ptrtoint" => Self::Memory(Memory::PointerToInt),
            "llvm.inttoptr" => Self::Memory(Memory::IntToPointer),
            "llvm.addrspacecast" => Self::Memory(Memory::CastAddressSpace),
            "llvm.alloca" => Self::Memory(Memory::Allocate),
            "llvm.atomicrmw" => Self::Memory(Memory::Atomic),
            "llvm.cmpxchg" => Self::Memory(Memory::CompareExchange),
            "llvm.va_arg" => Self::Memory(Memory::NextVariadic),
            "llvm.fence" => Self::Memory(Memory::Fence),
            _ => Self::of_pure(name),
        }
    }

    /// The kind of an intrinsic under LLVM's name for it, as in `llvm.vector.reverse.v4f32`.
    pub fn of_intrinsic(name: &str) -> Self {
        if machine::claims(name) {
            return Self::Machine;
        }
        let name = without_types(name);
        match name.strip_prefix("llvm.").map(Self::of_bare_intrinsic) {
            // `llvm.add` is an operation, and no intrinsic.
            Some(Self::Unsupported) if name.matches('.').count() > 1 => Self::of_pure(name),
            kind => kind.unwrap_or(Self::Unsupported),
        }
    }

    fn of_bare_intrinsic(name: &str) -> Self {
        let listed = (memory_intrinsic(name).map(Self::Memory))
            .or(lane_intrinsic(name).map(Self::Lanes))
            .or(arithmetic_intrinsic(name).map(Self::Arithmetic))
            .or(name.strip_prefix("amdgcn.").and_then(waves::kind));
        listed.unwrap_or_else(|| match name {
            "readcyclecounter" => Self::Wave(Wave::Clock),
            "trap" | "debugtrap" | "ubsantrap" => Self::Control(Control::Trap),
            "is.constant" => Self::Zero,
            "allow.runtime.check" | "allow.ubsan.check" => Self::True,
            "arithmetic.fence" => Self::Pure(Op::Freeze),
            "expect" | "expect.with.probability" | "ssa.copy" | "threadlocal.address" => {
                Self::Identity
            }
            "annotation" | "ptr.annotation" => Self::Identity,
            "launder.invariant.group" | "strip.invariant.group" => Self::Identity,
            "assume" | "prefetch" | "donothing" | "sideeffect" | "fake.use" => Self::Dropped,
            "dbg.declare" | "dbg.value" | "dbg.label" | "var.annotation" => Self::Dropped,
            "lifetime.start" | "lifetime.end" | "vaend" | "va_end" => Self::Dropped,
            "invariant.start" | "invariant.end" => Self::Dropped,
            "experimental.noalias.scope.decl" => Self::DeclareScope,
            _ => Self::of_pure(&format!("llvm.intr.{name}")),
        })
    }

    fn of_pure(name: &str) -> Self {
        let dialect = name.split('.').next();
        let is_low_level = matches!(dialect, Some("llvm" | "rocdl" | "rarith" | "amdgcn"));
        (op_named(name).filter(|_| is_low_level)).map_or(Self::Unsupported, Self::Pure)
    }
}

/// An intrinsic's name, without the types that it is overloaded on.
pub fn without_types(mut name: &str) -> &str {
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| names_type(last)) {
        name = stem;
    }
    name
}

/// Whether a piece of an intrinsic's name spells a type, as `v4f32` and `p0` do.
pub fn names_type(piece: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let lane = (piece.strip_prefix('v')).map_or(piece, |rest| rest.trim_start_matches(is_digit));
    lane.ends_with(is_digit) && matches!(lane.trim_end_matches(is_digit), "i" | "f" | "bf" | "p")
}

fn memory_intrinsic(name: &str) -> Option<Memory> {
    Some(match name {
        "ptrmask" => Memory::MaskPointer,
        "load.relative" => Memory::LoadRelative,
        "stacksave" => Memory::SaveStack,
        "stackrestore" => Memory::RestoreStack,
        "memcpy" => Memory::Copy { in_line: false },
        "memcpy.inline" => Memory::Copy { in_line: true },
        "memmove" => Memory::Move,
        "memset" => Memory::Set { in_line: false },
        "memset.inline" => Memory::Set { in_line: true },
        "masked.load" => Memory::MaskedLoad,
        "masked.store" => Memory::MaskedStore,
        "masked.gather" => Memory::Gather,
        "masked.scatter" => Memory::Scatter,
        "masked.expandload" => Memory::ExpandLoad,
        "masked.compressstore" => Memory::CompressStore,
        "vastart" | "va_start" => Memory::StartVariadic,
        "vacopy" | "va_copy" => Memory::CopyVariadic,
        _ => return None,
    })
}

fn lane_intrinsic(name: &str) -> Option<Lanes> {
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "vector.insert" => Lanes::Insert,
        "vector.extract" => Lanes::Extract,
        "vector.interleave" => Lanes::Interleave,
        "vector.deinterleave" => Lanes::Deinterleave,
        "vector.reverse" => Lanes::Reverse,
        "vector.splice" => Lanes::Splice,
        "stepvector" => Lanes::Step,
        "get.active.lane.mask" => Lanes::ActiveMask,
        "vector.reduce.fadd" => Lanes::Reduce(Op::ReduceFAdd),
        "vector.reduce.fmul" => Lanes::Reduce(Op::ReduceFMul),
        "vector.partial.reduce.add" => Lanes::AddSlices(Op::Add),
        "vector.partial.reduce.fadd" => Lanes::AddSlices(Op::FAdd),
        "experimental.cttz.elts" => Lanes::CountLeadingOff,
        "experimental.vector.extract.last.active" => Lanes::LastActive,
        "matrix.multiply" => Lanes::MatrixMultiply,
        "matrix.transpose" => Lanes::MatrixTranspose,
        "matrix.column.major.load" => Lanes::MatrixLoad,
        "matrix.column.major.store" => Lanes::MatrixStore,
        _ => return None,
    })
}

fn arithmetic_intrinsic(name: &str) -> Option<Arithmetic> {
    use Signedness::{Signed, Unsigned};
    Some(match name {
        "sadd.with.overflow" => Arithmetic::WithOverflow(Op::Add, Signed),
        "uadd.with.overflow" => Arithmetic::WithOverflow(Op::Add, Unsigned),
        "ssub.with.overflow" => Arithmetic::WithOverflow(Op::Sub, Signed),
        "usub.with.overflow" => Arithmetic::WithOverflow(Op::Sub, Unsigned),
        "smul.with.overflow" => Arithmetic::WithOverflow(Op::Mul, Signed),
        "umul.with.overflow" => Arithmetic::WithOverflow(Op::Mul, Unsigned),
        "scmp" => Arithmetic::ThreeWayCompare(Signed),
        "ucmp" => Arithmetic::ThreeWayCompare(Unsigned),
        "sshl.sat" => Arithmetic::SaturatingShift(Signed),
        "ushl.sat" => Arithmetic::SaturatingShift(Unsigned),
        "powi" => Arithmetic::IntegerPower,
        "lrint" | "llrint" => Arithmetic::RoundToInteger(Op::RoundEven),
        "lround" | "llround" => Arithmetic::RoundToInteger(Op::RoundAway),
        "frexp" => Arithmetic::Frexp,
        "modf" => Arithmetic::Modf,
        "sincos" => Arithmetic::SinCos,
        "minimumnum" => Arithmetic::IgnoringNan(Op::Minimum),
        "maximumnum" => Arithmetic::IgnoringNan(Op::Maximum),
        "canonicalize" => Arithmetic::Canonicalize,
        "objectsize" => Arithmetic::ObjectSize,
        _ => return None,
    })
}
