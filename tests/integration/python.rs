//! Runs `python/tests` on this build of the native module.

use std::path::Path;

use crate::installed::{CHECKOUT, shell};

#[test]
fn the_python_package_passes_its_tests() {
    let script = "PYTHONDONTWRITEBYTECODE=1 timeout 600 python -m pytest -q --tb=short >&2";
    shell(Path::new(CHECKOUT), script).unwrap();
}
