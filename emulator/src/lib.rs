//! Runs AMDGPU code objects, so that the tests need no GPU.
//!
//! It shares nothing with the back end: instructions come from LLVM's disassembly of the object,
//! and a launch is set up from the object's kernel descriptor and metadata. It is stricter than
//! hardware. Whatever the ABI leaves undefined holds noise, approximate instructions are as far
//! off as they may be, and a missing wait, a hazard or an access out of bounds is a [`Fault`].

mod call;
mod check;
mod chip;
mod code_object;
mod execute;
mod launch;
mod memory;
mod number;
mod second_opinion;
mod syntax;
mod wave;

pub use call::Call;
pub use chip::Chip;
pub use code_object::{Argument, Kernel};
pub use second_opinion::check_with_llc;

use code_object::CodeObject;
use memory::GlobalMemory;

/// Why a program cannot be loaded, or what it did wrong.
#[derive(Debug)]
pub struct Fault(pub String);

pub type Result<T> = std::result::Result<T, Fault>;

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// Returns a [`Fault`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::Fault(format!($($message)*))) };
}
pub(crate) use fail;

/// A GPU with one code object loaded.
pub struct Gpu {
    code: CodeObject,
    memory: GlobalMemory,
    /// The LDS that each launch adds to what its kernel asks for.
    pub dynamic_local_bytes: usize,
    pub conditions: Conditions,
    /// Of all launches so far.
    pub work: Work,
}

/// What waves have done, summed over them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// Without those that only wait or hint.
    pub instructions: u64,
    /// Loads from global memory that had to finish one after another.
    pub round_trips: u64,
}

/// What differs between machines, or between the programs that a test runs.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    /// Whether buffers are in the GPU's own memory. Otherwise they are the host's, across PCIe.
    pub has_device_memory: bool,
    /// Whether the firmware is too old to put a kernel's arguments in registers.
    pub lacks_preloading: bool,
    /// Whether approximate instructions round away from zero, and not towards it.
    pub estimates_high: bool,
    /// Lets pass what LLVM 22 is known to get wrong: two sources of one parity on a port of a dual
    /// instruction, and a store that may overtake a scalar load.
    pub excuses_llvm: bool,
}

impl Gpu {
    /// Loads a linked code object, on the chip that its header names.
    pub fn load(hsaco: &[u8]) -> Result<Self> {
        let mut memory = GlobalMemory::default();
        let code = CodeObject::load(hsaco, &mut memory)?;
        Ok(Self {
            code,
            memory,
            dynamic_local_bytes: 0,
            conditions: Conditions::default(),
            work: Work::default(),
        })
    }

    pub fn chip(&self) -> Chip {
        self.code.chip
    }

    /// The kernels that the metadata lists.
    pub fn kernels(&self) -> &[Kernel] {
        &self.code.kernels
    }

    /// The address of one of the object's symbols.
    pub fn symbol(&self, name: &str) -> Result<u64> {
        self.code.symbol(name)
    }

    /// Copies bytes to a new buffer in global memory, and returns its address.
    pub fn allocate(&mut self, bytes: &[u8]) -> u64 {
        self.memory.allocate(bytes.to_vec(), true)
    }

    pub fn read(&mut self, address: u64, size: usize) -> Result<&[u8]> {
        Ok(self.memory.bytes(address, size, false)?)
    }
}
