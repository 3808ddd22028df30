//! The list of targets. No other shared code names one.

use crate::Target;

/// Every target that this build has.
pub fn targets() -> &'static [&'static dyn Target] {
    use crate::amdgpu::Model::*;
    static ALL: &[&dyn Target] = &[
        &crate::aarch64::TARGET,
        &crate::powerpc::TARGET,
        &crate::x86::TARGET,
        Gfx1010.chip(),
        Gfx1030.chip(),
        Gfx1100.chip(),
        Gfx1101.chip(),
        Gfx1150.chip(),
        Gfx1151.chip(),
        Gfx1200.chip(),
        Gfx1201.chip(),
        Gfx90a.chip(),
        Gfx942.chip(),
        Gfx950.chip(),
    ];
    ALL
}

/// The target that `--target` calls `name`.
pub fn target_named(name: &str) -> Option<&'static dyn Target> {
    targets()
        .iter()
        .copied()
        .find(|target| target.identity().name == name)
}

/// The target for one of LLVM's triples, with the CPU that `llc -mcpu` would be given.
pub fn target_for_triple(triple: &str, cpu: Option<&str>) -> Option<&'static dyn Target> {
    targets()
        .iter()
        .copied()
        .find(|target| target.identity().serves(triple, cpu))
}

#[test]
fn the_newer_gpu_triples_name_a_chip_or_a_family() {
    let name = |triple, cpu| target_for_triple(triple, cpu).map(|target| target.identity().name);
    assert_eq!(name("amdgpu9.42-amd-amdhsa", None), Some("gfx942"));
    assert_eq!(
        name("amdgpu9.0a-amd-amdhsa", Some("gfx90a")),
        Some("gfx90a")
    );
    assert_eq!(
        name("amdgpu12-amd-amdhsa", Some("gfx1201")),
        Some("gfx1201")
    );
    assert_eq!(name("amdgpu9.42-amd-amdhsa", Some("gfx950")), None);
    assert_eq!(name("amdgpu12-amd-amdhsa", None), None);
}
