//! PowerPC's features and processors, as LLVM 22 has them. Our code needs all the features.

use feature::*;

use super::{PowerPc, table};
use crate::subtarget::{Architecture, Core, Features, Group};

mod feature {
    use super::Features;

    pub const HARD_FLOAT: Features = Features::new(0, &[]);
    pub const FPU: Features = Features::new(1, &[HARD_FLOAT]);
    pub const ALTIVEC: Features = Features::new(2, &[FPU]);
    pub const VSX: Features = Features::new(3, &[ALTIVEC]);
    pub const POWER8_ALTIVEC: Features = Features::new(4, &[ALTIVEC]);
    pub const POWER8_VECTOR: Features = Features::new(5, &[VSX, POWER8_ALTIVEC]);
    pub const DIRECT_MOVE: Features = Features::new(6, &[VSX]);
    pub const ISA_2_07: Features = Features::new(7, &[]);
    pub const ISA_3_0: Features = Features::new(8, &[ISA_2_07]);
    pub const POWER9_ALTIVEC: Features = Features::new(9, &[POWER8_ALTIVEC, ISA_3_0]);
    pub const POWER9_VECTOR: Features = Features::new(10, &[POWER8_VECTOR, POWER9_ALTIVEC]);
}

pub const POWER9_FEATURES: Features = Features::union(&[POWER9_VECTOR, DIRECT_MOVE, ISA_3_0]);

pub const POWER9: Core = Core {
    issue_width: 6,
    is_in_order: false,
    has_short_window: true,
};

pub static ARCHITECTURE: Architecture = Architecture {
    features: &[
        ("hard-float", HARD_FLOAT),
        ("fpu", FPU),
        ("altivec", ALTIVEC),
        ("vsx", VSX),
        ("power8-altivec", POWER8_ALTIVEC),
        ("power8-vector", POWER8_VECTOR),
        ("direct-move", DIRECT_MOVE),
        ("isa-v207-instructions", ISA_2_07),
        ("isa-v30-instructions", ISA_3_0),
        ("power9-altivec", POWER9_ALTIVEC),
        ("power9-vector", POWER9_VECTOR),
    ],
    baseline: POWER9_FEATURES,
    presumed: POWER9_FEATURES,
    binding: VSX,
    processors: PROCESSORS,
    other_features: OTHER_FEATURES,
    refused: REFUSED,
    indispensable: &[],
    reads_guard_from_thread: true,
    systems: &[],
    cores: &[],
    branch_property: None,
    host,
    rows_selecting: table::rows_selecting,
    target: |subtarget| Box::new(PowerPc(subtarget)),
};

/// Linux names the processor in a line such as `cpu : POWER9, altivec supported`.
fn host() -> Option<Features> {
    if !cfg!(all(target_arch = "powerpc64", target_endian = "little")) {
        return None;
    }
    let text = std::fs::read_to_string("/proc/cpuinfo")
        .ok()?
        .to_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    ARCHITECTURE.processor(words.find(|word| word.starts_with("power"))?)
}

const PROCESSORS: &[Group] = &[
    ("generic", &[HARD_FLOAT]),
    ("a2 e5500", &[FPU]),
    ("970 g5 ppc64 pwr3 pwr4 pwr5 pwr5x pwr6 pwr6x", &[ALTIVEC]),
    ("power7 pwr7", &[VSX]),
    (
        "power8 ppc64le pwr8",
        &[POWER8_VECTOR, DIRECT_MOVE, ISA_2_07],
    ),
    (
        "future power10 power11 power9 pwr10 pwr11 pwr9",
        &[DIRECT_MOVE, POWER9_VECTOR],
    ),
];

const OTHER_FEATURES: &[Group] = &[
    (
        "64bit 64bit-support 64bitregs allow-unaligned-fp-access booke bpermd cmpb crbits e500 \
        extdiv fast-MFLR fuse-add-logical fuse-addi-load fuse-addis-load fuse-arith-add \
        fuse-back2back fuse-cmp fuse-logical fuse-logical-add fuse-sha3 fuse-store \
        fuse-wideimm fuse-zeromove fusion htm icbt invariant-function-descriptors \
        isa-v206-instructions isel ldbrx mfocrf modern-aix-as msync partword-atomics popcntd \
        ppc-postra-sched ppc-prera-sched ppc4xx ppc6xx predictable-select-expensive privileged \
        quadword-atomics recipprec secure-plt slow-popcntd two-const-nr vectors-use-two-units",
        &[],
    ),
    (
        "fcpsgn fpcvt fprnd fre fres frsqrte frsqrtes fsqrt lfiwax stfiwx",
        &[FPU],
    ),
    (
        "isa-future-instructions isa-v31-instructions paired-vector-memops pcrelative-memops \
        prefix-instrs",
        &[ISA_3_0],
    ),
    ("crypto", &[POWER8_ALTIVEC]),
    ("float128", &[VSX]),
    ("mma", &[POWER8_VECTOR, POWER9_ALTIVEC]),
    ("power10-vector", &[POWER9_VECTOR]),
];

const REFUSED: &[(&str, &str)] = &[
    ("rop-protect", "hashed return addresses"),
    ("longcall", "calls through registers only"),
    ("spe efpu2", "floats in general registers"),
    (
        "aix aix-shared-lib-tls-model-opt aix-small-local-dynamic-tls aix-small-local-exec-tls",
        "AIX's conventions",
    ),
];
