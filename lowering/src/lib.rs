//! rust-opt.
