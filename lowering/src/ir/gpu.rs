//! What the SSA has for GPUs alone: kernels, address spaces, and operations on a wave.

use dialects::Type;

use super::AtomicOp;

/// LLVM's numbers for AMDGPU's address spaces.
pub mod space {
    /// Any of the others, by 64-bit address.
    pub const FLAT: u8 = 0;
    pub const GLOBAL: u8 = 1;
    /// A workgroup's LDS, by 32-bit address.
    pub const LOCAL: u8 = 3;
    /// Global memory that does not change while a kernel runs.
    pub const CONSTANT: u8 = 4;
    /// A lane's own scratch memory, by 32-bit address. Slots are here.
    pub const PRIVATE: u8 = 5;
    /// Global memory, by an offset and the four words of a [`DESCRIPTOR`].
    pub const BUFFER: u8 = 7;
    /// A buffer's address, size and format. Nothing is accessed through it alone.
    pub const DESCRIPTOR: u8 = 8;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// An operation of the GPU. Each variant's comment lists its operands in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GpuOp {
    /// An `i32` below 1024.
    WorkItemId(Axis),
    /// An `i32`.
    WorkgroupId(Axis),
    /// The constant-space address of the HSA dispatch packet.
    DispatchPacket,
    /// The constant-space address of the kernel's arguments. Only a kernel has it.
    KernelArguments,
    /// The constant-space address of the arguments that the runtime adds, such as the grid's size.
    HiddenArguments,
    /// The constant-space address of the bits of `1 / 2π`, which reduce huge angles.
    TurnsPerRadian,
    /// The `i32` above a local or private address that makes it a flat one.
    Aperture(u8),
    /// `[i32 mask, i32]`. Adds the mask's bits for the lanes before this one, of lanes 0 to 31.
    CountLowLanes,
    /// The same for lanes 32 to 63.
    CountHighLanes,

    /// Waits for the workgroup's other waves. It orders no memory; fences around it do.
    Barrier,
    /// `[i1]`. An integer with a bit for each active lane in which it is true.
    Ballot,
    /// `[i32]`. Its value in the first active lane.
    ReadFirstLane,
    /// `[i32, lane]`. Its value in that lane, which is the same for all.
    ReadLane,
    /// `[4 * lane, i32]`. Its value in that lane, or zero if that one is inactive.
    Permute,
    /// `[value]`, which is no tuple. A copy that stays with its lane once the lane has left a loop.
    PerLane,
    /// `[i32]`, a constant: the operand of `s_waitcnt`. Orders the kinds of memory that it counts.
    Wait,

    /// The [`Intrinsic`] with this number in the target's table. Each operand is a word.
    Named([u8; 2], Conduct),
    /// `[operation]`. A word of a result that has several. The operation's own value means nothing,
    /// and the two stay side by side.
    Word(u8),

    // Each starts with `[descriptor's four words, lane offset, wave offset, cache bits]`. The last
    // is a constant, as LLVM numbers them. A lane offset past the buffer's size reaches no memory.
    /// Of this many bytes: 1, 2, or up to four words. A narrow result is extended with zeros.
    BufferLoad(u8),
    /// Then the words.
    BufferStore(u8),
    /// Then the operand's words. Gives the old value.
    BufferAtomic(AtomicOp),
    /// Then the new value's words, and the expected one's. Gives the old value.
    BufferCompareExchange,
    /// Then an address in LDS, the same for all lanes. Copies so many bytes of each lane there, lane
    /// after lane. Each takes one word, or four if it needs more than one.
    BufferToLocal(u8),

    // The hardware's maths, each of one float, within the ISA's error bounds. On `f32`, the first
    // three flush subnormals.
    Exp2,
    Log2,
    Sqrt,
    /// Of an angle in turns.
    Sin,
    Cos,
    /// C's `frexp`: the fraction, and the exponent as an `i32`.
    Significand,
    Exponent,
}

/// How far an operation may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conduct {
    /// The result depends on the lane's operands alone.
    Pure,
    /// It stays where it is, but touches no memory.
    Collective,
    /// It also reads LDS, for all lanes together.
    ReadsTogether,
    /// It keeps its order with every access.
    Writes,
}

/// An instruction that the input may ask for by name.
pub struct Intrinsic {
    pub op: GpuOp,
    pub inputs: Vec<Input>,
    pub result_words: u8,
}

#[derive(Clone, Copy)]
pub enum Input {
    /// A value of this many words.
    Words(u8),
    /// A constant of at most this many bits.
    Field(u8),
}

impl GpuOp {
    /// Where a buffer access has its offsets and cache bits, and where its data start.
    pub const LANE_OFFSET: usize = 4;
    pub const WAVE_OFFSET: usize = 5;
    pub const CACHE_BITS: usize = 6;
    pub const DATA: usize = 7;
    /// Among the cache bits: `nontemporal`, whose own bit differs between chips.
    pub const STREAMING: i64 = 1 << 30;

    pub fn accesses_buffer(self) -> bool {
        matches!(self, Self::BufferLoad(_)) || self.writes_buffer()
    }

    /// Whether it accesses a buffer, and writes there or elsewhere.
    pub fn writes_buffer(self) -> bool {
        matches!(
            self,
            Self::BufferStore(_)
                | Self::BufferAtomic(_)
                | Self::BufferCompareExchange
                | Self::BufferToLocal(_)
        )
    }

    /// Whether it must stay, in its order, even when nothing uses it.
    pub fn has_effect(self) -> bool {
        self.is_convergent() || self.writes_buffer()
    }

    /// Whether it may be merged and moved.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Self::PerLane | Self::Word(_) | Self::BufferLoad(_))
    }

    pub fn reads_memory(self) -> bool {
        matches!(
            self,
            Self::BufferLoad(_) | Self::Named(_, Conduct::ReadsTogether)
        )
    }

    /// Whether it may change memory, or what a load sees there.
    pub fn writes_memory(self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::Wait | Self::Named(_, Conduct::Writes)
        ) || self.writes_buffer()
    }

    /// Whether all lanes get the same result, whatever the operands.
    pub fn is_uniform(self) -> bool {
        use GpuOp::*;
        matches!(
            self,
            WorkgroupId(_)
                | DispatchPacket
                | KernelArguments
                | HiddenArguments
                | TurnsPerRadian
                | Aperture(_)
                | Ballot
                | ReadFirstLane
                | ReadLane
        )
    }

    /// Whether it is some of the hardware's maths.
    pub fn is_arithmetic(self) -> bool {
        use GpuOp::*;
        matches!(
            self,
            Exp2 | Log2 | Sqrt | Sin | Cos | Significand | Exponent
        )
    }

    /// Whether the result depends on which lanes run it together. Then it may not be moved,
    /// merged with another, or put under a condition that it was not under.
    pub fn is_convergent(self) -> bool {
        match self {
            Self::Named(_, conduct) => conduct != Conduct::Pure,
            Self::Barrier
            | Self::Wait
            | Self::Ballot
            | Self::ReadFirstLane
            | Self::ReadLane
            | Self::Permute
            | Self::BufferToLocal(_) => true,
            _ => false,
        }
    }
}

/// How a kernel is launched.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The arguments as the launcher sees them.
    pub arguments: Vec<KernelArgument>,
    /// Where each parameter of the signature is among the arguments' bytes.
    pub parameter_offsets: Vec<u32>,
    /// The parameters, in order, through which only the 2 GiB from their address on are reached.
    pub small_buffers: Vec<u32>,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u32,
    /// The workgroup's size, if the input fixes it.
    pub workgroup_size: Option<[u32; 3]>,
    /// What each workgroup ID is below, or zero if that is not known.
    pub grid_bounds: [u32; 3],
    /// Whether a workgroup is kept to one of the two compute units of a work-group processor.
    pub has_one_compute_unit: bool,
    /// The fewest waves that a SIMD must have room for, and the most that it may run. Zero is no bound.
    pub waves_per_simd: [u32; 2],
    /// The bytes of the first arguments that are asked to arrive in registers.
    pub preloaded_bytes: u32,
    /// Those that the input promises not to read, as the metadata names them after `hidden_`.
    pub unread_hidden_arguments: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct KernelArgument {
    pub offset: u32,
    pub size: u32,
    pub align_log2: u8,
    /// The address space, if it is a pointer.
    pub space: Option<u8>,
}

impl Kernel {
    /// The highest that a work-item's or a workgroup's ID can be.
    pub fn highest_id(kernel: Option<&Self>, id: GpuOp) -> u32 {
        match (id, kernel) {
            (GpuOp::WorkItemId(axis), Some(kernel)) => {
                (kernel.workgroup_size)
                    .map_or(kernel.max_workgroup_size, |size| size[axis as usize])
                    .max(1)
                    - 1
            }
            (GpuOp::WorkItemId(_), None) => 1023,
            (GpuOp::WorkgroupId(axis), Some(kernel)) => {
                kernel.grid_bounds[axis as usize].wrapping_sub(1)
            }
            _ => u32::MAX,
        }
    }

    /// Where the arguments that the runtime adds begin.
    pub fn hidden_offset(&self) -> u32 {
        let end = self
            .arguments
            .last()
            .map_or(0, |last| last.offset + last.size);
        end.next_multiple_of(8)
    }
}

/// Whether a type that is legal on a GPU stands for several registers that one instruction moves.
pub fn is_tuple(ty: Type) -> bool {
    ty.is_vector() && ty.lane_bits() == 32
}
