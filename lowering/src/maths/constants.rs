//! Well-known numbers, to twice the precision of a double.

use std::f64::consts;

use super::term::Precise;

pub const LN_2: Precise = Precise(consts::LN_2, 2.3190468138462996e-17);
pub const LOG2_E: Precise = Precise(consts::LOG2_E, 2.0355273740931033e-17);
pub const LOG2_10: Precise = Precise(consts::LOG2_10, 1.661617516973592e-16);
pub const LOG10_2: Precise = Precise(consts::LOG10_2, -2.8037281277851704e-18);
pub const LOG10_E: Precise = Precise(consts::LOG10_E, 1.098319650216765e-17);
pub const HALF_PI: Precise = Precise(consts::FRAC_PI_2, 6.123233995736766e-17);
pub const TWO_THIRDS: Precise = Precise(2.0 / 3.0, 3.700743415417188e-17);
pub const LN_10: Precise = Precise(consts::LN_10, -2.1707562233822494e-16);
pub const TWO_FIFTHS: Precise = Precise(0.4, -2.2204460492503132e-17);
