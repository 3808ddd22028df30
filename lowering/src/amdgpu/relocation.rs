//! The `R_AMDGPU_*` numbers.

pub const ABS64: u32 = 3;
pub const REL32: u32 = 4;
pub const REL64: u32 = 5;
pub const GOTPCREL32_LO: u32 = 8;
pub const GOTPCREL32_HI: u32 = 9;
pub const REL32_LO: u32 = 10;
pub const REL32_HI: u32 = 11;
pub const RELATIVE64: u32 = 13;
