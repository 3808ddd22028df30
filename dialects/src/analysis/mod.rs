//! What can be known of a value from a bounded number of the operations that lead to it.

mod classes;
mod splat;
mod transfer;
mod width;

pub use classes::float_classes;
pub use splat::{SplatOf, splat_of};
pub use transfer::{has_negative_zero_product, result_classes};
pub use width::{Widths, widths};
