//! Where a calling convention puts a signature's parameters.

use dialects::Type;
use std::ops::Range;

use smallvec::SmallVec;

use crate::mir::PhysReg;

pub type ResultRegisters = SmallVec<[PhysReg; 4]>;

pub struct Place {
    /// The register that holds the value as it is, if one does.
    pub register: Option<PhysReg>,
    /// Its bytes in the area for arguments on the stack. Empty if it has none there.
    pub home: Range<u32>,
}

/// A place for each parameter, and how much of each kind of place they take up.
#[derive(Default)]
pub struct Arguments {
    pub places: SmallVec<[Place; 8]>,
    pub general_registers: u8,
    pub vector_registers: u8,
    /// How much room the caller must make on the stack.
    pub stack_bytes: u32,
}

impl Arguments {
    pub fn push_register(&mut self, register: PhysReg) {
        self.places.push(Place {
            register: Some(register),
            home: 0..0,
        });
    }

    /// Adds `count` parameters of `bytes` each to the stack, side by side, in whole doublewords.
    pub fn push_on_stack(&mut self, count: u32, bytes: u32, align: u32) {
        let start = self.stack_bytes.next_multiple_of(align);
        self.places.extend((0..count).map(|index| Place {
            register: None,
            home: start + index * bytes..start + (index + 1) * bytes,
        }));
        self.stack_bytes = (start + count * bytes).next_multiple_of(8);
    }

    /// The end of the last parameter's home, in whole doublewords.
    pub fn last_home_end(&self) -> u32 {
        let last = self.places.last();
        last.map_or(0, |place| place.home.end.next_multiple_of(8))
    }
}

/// How LLVM makes a short vector fill a register: lanes of an odd width grow, and others multiply.
pub fn filling_128_bits(vector: Type) -> Type {
    let (lanes, bits) = (vector.lanes(), vector.lane_bits());
    match bits < 8 || !bits.is_power_of_two() {
        true => vector.with_int_lanes((128 / lanes).max(8).max(bits.next_power_of_two())),
        false => vector.vector(lanes.max(128 / bits)),
    }
}
