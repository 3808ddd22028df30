//! The long suites run on one chip of each family, unless `EVERY_CHIP` is set.

/// Each differs little from a chip that is not listed.
pub const SIBLINGS: [&str; 6] = [
    "gfx1101", "gfx1150", "gfx1151", "gfx1201", "gfx90a", "gfx950",
];

pub fn runs_every_test(target: &str) -> bool {
    !SIBLINGS.contains(&target) || std::env::var_os("EVERY_CHIP").is_some()
}
