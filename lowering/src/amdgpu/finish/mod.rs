//! From allocated code to what is encoded.

mod frame;
mod hazards;
mod hints;
mod masks;
mod pairs;
mod preload;
mod prologue;
mod pseudos;
mod scalar_writes;
mod shorten;
mod track;
mod waits;

pub use scalar_writes::SALU_HAS_WRITTEN;
pub use waits::WaitCounts;

use super::chip::Chip;
use crate::{Result, mir::Function};

pub fn finish(function: &mut Function, chip: Chip) -> Result<()> {
    masks::drop_needless_masking(function);
    let frame = frame::Frame::new(function, chip)?;
    pseudos::expand(function, chip, &frame);
    pairs::join(function, chip);
    track::separate(function, chip);
    preload::add_fallback(function, chip);
    Ok(())
}
