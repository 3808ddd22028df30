//! One wave's state. Reads and writes of registers are noted, for the checks that follow each
//! instruction.

use crate::{
    Chip, Conditions, Result,
    check::{Hazards, Waits},
    fail,
    memory::{self, PRIVATE_BASE, SHARED_BASE},
    number::{Kind, Type},
    syntax::{Operand, Place},
};

/// A 32-bit register. Scalar ones have their numbers from the encoding.
pub type Reg = u16;
/// Only on GFX9, where it is two scalar registers.
pub const FLAT_SCRATCH: Reg = 102;
pub const VCC: Reg = 106;
/// The first of the trap handler's.
pub const TRAP_TEMPORARY: Reg = 108;
pub const M0: Reg = 124;
pub const EXEC: Reg = 126;
pub const VECTOR: Reg = 256;
pub const ACCUMULATOR: Reg = 512;

/// A value for each lane.
pub type Lanes = [u64; 64];

/// The words of a scratch buffer's descriptor, and what a kernel adds to its base.
pub const SCRATCH_DESCRIPTOR: [u32; 4] = [0xffff_f000, 0x8000_0123, 0xffff_ffff, 0x31c1_6000];
pub const SCRATCH_WAVE_OFFSET: u32 = 0x4_0000;
/// The sum of the two, without the flags above the 48-bit address.
pub const SCRATCH_ADDRESS: u64 = 0x123_ffff_f000 + SCRATCH_WAVE_OFFSET as u64;

/// The `MODE` register's bits for keeping subnormals.
pub const KEEP_F32_SUBNORMALS: u32 = 0x30;
pub const KEEP_OTHER_SUBNORMALS: u32 = 0xc0;
/// Its bit for rounding what overflows a half or a byte to the largest finite number.
pub const SATURATE_SMALL_FLOATS: u32 = 1 << 23;

pub struct Wave {
    pub chip: Chip,
    pub conditions: Conditions,
    /// Its place in its workgroup.
    pub index: usize,
    pub pc: u64,
    pub scc: bool,
    pub mode: u32,
    pub flat_scratch: u64,
    pub scalars: [u32; 128],
    /// Vector registers, then accumulators.
    pub vectors: Vec<[u32; 64]>,
    /// How many of each of those the descriptor reserves.
    pub reserved: [u16; 2],
    /// Each lane's scratch memory.
    pub private: Vec<Vec<u8>>,
    /// How many it has run, without those that only wait or hint.
    pub instructions: u64,
    pub touched: Touched,
    pub waits: Waits,
    pub hazards: Hazards,
    /// Whether it has signaled the barrier that it will wait at next.
    pub has_signaled: bool,
}

/// The registers that the current instruction has used.
#[derive(Clone, Default)]
pub struct Touched {
    pub reads: Vec<Reg>,
    pub writes: Vec<Reg>,
    /// Those of the reads that a store sends to memory.
    pub stored: Vec<Reg>,
    /// Those of the reads that choose a lane.
    pub lane_selectors: Vec<Reg>,
    /// Those of the reads that a matrix instruction adds to.
    pub accumulators: Vec<Reg>,
    /// Whether the result went to only a high part of its register.
    pub writes_part: bool,
}

impl Wave {
    /// A wave with noise in all its registers.
    pub fn new(chip: Chip, index: usize, pc: u64, private_size: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(index as u64);
        Self {
            chip,
            conditions: Conditions::default(),
            index,
            pc,
            scc: random.bool(),
            mode: 0,
            flat_scratch: if chip.is_architected() {
                SCRATCH_ADDRESS
            } else {
                random.u64(..)
            },
            scalars: std::array::from_fn(|_| random.u32(..)),
            vectors: (0..512)
                .map(|_| std::array::from_fn(|_| random.u32(..)))
                .collect(),
            reserved: [256; 2],
            private: (0..chip.wave_size())
                .map(|_| memory::noise(private_size, random.u64(..)))
                .collect(),
            instructions: 0,
            touched: Touched::default(),
            waits: Waits::default(),
            hazards: Hazards::default(),
            has_signaled: false,
        }
    }

    pub fn size(&self) -> usize {
        self.chip.wave_size()
    }

    /// The registers of a lane mask, from `first` on.
    pub fn mask_at(&self, first: Reg) -> Operand {
        Operand::registers(first, self.size() as u16 / 32)
    }

    /// The active lanes, without noting a read.
    pub fn exec(&self) -> u64 {
        let [low, high] = [EXEC, EXEC + 1].map(|reg| u64::from(self.scalars[usize::from(reg)]));
        (high << 32 | low) & (u64::MAX >> (64 - self.size()))
    }

    pub fn set_exec(&mut self, lanes: u64) {
        self.scalars[usize::from(EXEC)] = lanes as u32;
        self.scalars[usize::from(EXEC) + 1] = (lanes >> 32) as u32;
    }

    pub fn active_lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec();
        (0..64).filter(move |lane| exec >> lane & 1 != 0)
    }

    pub fn has_flat_scratch(&self) -> bool {
        let named = &self.scalars[usize::from(FLAT_SCRATCH)..];
        match self.chip {
            Chip::Gfx90a => u64::from(named[1]) << 32 | u64::from(named[0]) == SCRATCH_ADDRESS,
            _ => self.flat_scratch == SCRATCH_ADDRESS,
        }
    }

    pub fn flushes(&self, ty: Type) -> bool {
        self.mode
            & if ty.bits == 32 {
                KEEP_F32_SUBNORMALS
            } else {
                KEEP_OTHER_SUBNORMALS
            }
            == 0
    }

    /// One register of one lane, without noting it.
    pub fn word(&mut self, reg: Reg, lane: usize) -> &mut u32 {
        match reg.checked_sub(VECTOR) {
            Some(index) => &mut self.vectors[usize::from(index)][lane],
            None => &mut self.scalars[usize::from(reg)],
        }
    }

    /// Notes a read of an operand of up to 64 bits, and gives its value in each lane.
    pub fn read(&mut self, operand: Operand, ty: Type) -> Result<Lanes> {
        let uniform = match operand.place {
            Place::Registers(first, count @ 1..=2) => {
                self.touched.reads.extend(first..first + count);
                return Ok(std::array::from_fn(|lane| {
                    let words = (first..first + count).rev();
                    words.fold(0, |high, reg| high << 32 | u64::from(*self.word(reg, lane)))
                }));
            }
            Place::Integer(number) => number as u64,
            Place::Float(number) if ty.bits == 64 => number.to_bits(),
            Place::Float(number) if ty == Type::F16 => ty.round(number),
            Place::Float(number) => Type::F32.round(number),
            Place::Literal(bits) if ty == Type::F64 && bits >> 32 == 0 => bits << 32,
            Place::Literal(bits) if ty.kind == Kind::Signed => bits as i32 as u64,
            Place::Literal(bits) => bits,
            Place::Null | Place::Off => 0,
            Place::Scc => self.scc.into(),
            Place::SharedBase => SHARED_BASE,
            Place::PrivateBase => PRIVATE_BASE,
            Place::Registers(..) => fail!("an operand is too wide"),
        };
        Ok([uniform; 64])
    }

    pub fn read_scalar(&mut self, operand: Operand, ty: Type) -> Result<u64> {
        Ok(self.read(operand, ty)?[0] & ty.mask())
    }

    /// Writes the lanes in `lanes` of a vector operand, or a scalar operand from lane 0.
    pub fn write(&mut self, operand: Operand, values: &Lanes, lanes: u64) -> Result<()> {
        match operand.place {
            Place::Registers(first, count @ 1..=2) => {
                self.touched.writes.extend(first..first + count);
                for lane in (0..64).filter(|lane| lanes >> lane & 1 != 0) {
                    for part in 0..count {
                        *self.word(first + part, lane) = (values[lane] >> (32 * part)) as u32;
                    }
                }
            }
            Place::Null => {}
            _ => fail!("the destination is not a register"),
        }
        Ok(())
    }

    pub fn write_scalar(&mut self, operand: Operand, value: u64) -> Result<()> {
        self.write(operand, &[value; 64], 1)
    }
}

pub fn register_name(reg: Reg) -> String {
    match reg {
        ACCUMULATOR.. => format!("a{}", reg - ACCUMULATOR),
        VECTOR.. => format!("v{}", reg - VECTOR),
        EXEC.. => "exec".into(),
        M0.. => "m0".into(),
        TRAP_TEMPORARY.. => format!("ttmp{}", reg - TRAP_TEMPORARY),
        VCC.. => "vcc".into(),
        _ => format!("s{reg}"),
    }
}
