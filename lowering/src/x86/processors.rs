//! x86-64's features and processors, as LLVM 22 has them.

use feature::*;

use super::{X86, table};
use crate::subtarget::{Architecture, BranchProperty, Core, Features, Group};

pub mod feature {
    use super::Features;

    pub const CMOV: Features = Features::new(0, &[]);
    pub const SSE: Features = Features::new(1, &[]);
    pub const SSE2: Features = Features::new(2, &[SSE]);
    pub const SSE3: Features = Features::new(3, &[SSE2]);
    pub const SSSE3: Features = Features::new(4, &[SSE3]);
    pub const SSE4_1: Features = Features::new(5, &[SSSE3]);
    pub const SSE4_2: Features = Features::new(6, &[SSE4_1]);
    pub const POPCNT: Features = Features::new(7, &[]);
    pub const AVX: Features = Features::new(8, &[SSE4_2]);
    pub const AVX2: Features = Features::new(9, &[AVX]);
    pub const FMA: Features = Features::new(10, &[AVX]);
    pub const F16C: Features = Features::new(11, &[AVX]);
    pub const BMI: Features = Features::new(12, &[]);
    pub const BMI2: Features = Features::new(13, &[]);
    pub const LZCNT: Features = Features::new(14, &[]);
    pub const MOVBE: Features = Features::new(15, &[]);
    pub const AVX512F: Features = Features::new(16, &[AVX2, FMA, F16C]);
}

/// What our code uses of x86-64-v3.
pub const V3: Features = Features::union(&[CMOV, POPCNT, AVX2, FMA, F16C, BMI, BMI2, LZCNT, MOVBE]);

pub const CORE: Core = Core {
    issue_width: 4,
    is_in_order: false,
    has_short_window: false,
};

pub static ARCHITECTURE: Architecture = Architecture {
    features: &[
        ("cmov", CMOV),
        ("sse", SSE),
        ("sse2", SSE2),
        ("sse3", SSE3),
        ("ssse3", SSSE3),
        ("sse4.1", SSE4_1),
        ("sse4.2", SSE4_2),
        ("popcnt", POPCNT),
        ("avx", AVX),
        ("avx2", AVX2),
        ("fma", FMA),
        ("f16c", F16C),
        ("bmi", BMI),
        ("bmi2", BMI2),
        ("lzcnt", LZCNT),
        ("movbe", MOVBE),
        ("avx512f", AVX512F),
    ],
    baseline: V3,
    presumed: V3,
    binding: SSE2,
    processors: PROCESSORS,
    other_features: OTHER_FEATURES,
    refused: REFUSED,
    indispensable: &["x87"],
    reads_guard_from_thread: true,
    systems: &[],
    cores: &[],
    branch_property: Some(BranchProperty {
        number: object::elf::GNU_PROPERTY_X86_FEATURE_1_AND,
        landing_pads: 1,
        signed_returns: 0,
        shadow_stack: 2,
    }),
    host,
    rows_selecting: table::rows_selecting,
    target: |subtarget| Box::new(X86(subtarget)),
};

#[cfg(target_arch = "x86_64")]
fn host() -> Option<Features> {
    use std::arch::is_x86_feature_detected as has;
    Some(Features::detected(&[
        (true, CMOV | SSE2),
        (has!("sse3"), SSE3),
        (has!("ssse3"), SSSE3),
        (has!("sse4.1"), SSE4_1),
        (has!("sse4.2"), SSE4_2),
        (has!("popcnt"), POPCNT),
        (has!("avx"), AVX),
        (has!("avx2"), AVX2),
        (has!("fma"), FMA),
        (has!("f16c"), F16C),
        (has!("bmi1"), BMI),
        (has!("bmi2"), BMI2),
        (has!("lzcnt"), LZCNT),
        (has!("movbe"), MOVBE),
        (has!("avx512f"), AVX512F),
    ]))
}

#[cfg(not(target_arch = "x86_64"))]
fn host() -> Option<Features> {
    None
}

const PROCESSORS: &[Group] = &[
    ("generic", &[]),
    ("athlon-fx athlon64 k8 opteron x86-64", &[CMOV, SSE2]),
    ("athlon64-sse3 k8-sse3 nocona opteron-sse3", &[CMOV, SSE3]),
    ("core2 core_2_duo_ssse3", &[CMOV, SSSE3]),
    ("amdfam10 barcelona", &[CMOV, SSE3, POPCNT, LZCNT]),
    ("atom bonnell", &[CMOV, SSSE3, MOVBE]),
    ("core_2_duo_sse4_1 penryn", &[CMOV, SSE4_1]),
    ("btver1", &[CMOV, SSSE3, POPCNT, LZCNT]),
    (
        "core_aes_pclmulqdq core_i7_sse4_2 corei7 nehalem westmere x86-64-v2",
        &[CMOV, SSE4_2, POPCNT],
    ),
    (
        "atom_sse4_2 atom_sse4_2_movbe goldmont goldmont-plus goldmont_plus silvermont slm \
        tremont",
        &[CMOV, SSE4_2, POPCNT, MOVBE],
    ),
    (
        "core_2nd_gen_avx corei7-avx sandybridge",
        &[CMOV, POPCNT, AVX],
    ),
    ("bdver1", &[CMOV, POPCNT, AVX, LZCNT]),
    (
        "core-avx-i core_3rd_gen_avx ivybridge",
        &[CMOV, POPCNT, F16C],
    ),
    ("bdver2 bdver3", &[CMOV, POPCNT, FMA, F16C, BMI, LZCNT]),
    ("btver2", &[CMOV, POPCNT, F16C, BMI, LZCNT, MOVBE]),
    (
        "alderlake arrowlake arrowlake-s arrowlake_s bdver4 broadwell clearwaterforest \
        core-avx2 core_4th_gen_avx core_4th_gen_avx_tsx core_5th_gen_avx core_5th_gen_avx_tsx \
        gracemont grandridge haswell lunarlake meteorlake pantherlake raptorlake sierraforest \
        skylake wildcatlake x86-64-v3 znver1 znver2 znver3",
        &[CMOV, POPCNT, AVX2, FMA, F16C, BMI, BMI2, LZCNT, MOVBE],
    ),
    (
        "cannonlake cascadelake cooperlake diamondrapids emeraldrapids graniterapids \
        graniterapids-d graniterapids_d icelake-client icelake-server icelake_client \
        icelake_server knl knm mic_avx512 novalake rocketlake sapphirerapids skx \
        skylake-avx512 skylake_avx512 tigerlake x86-64-v4 znver4 znver5",
        &[CMOV, POPCNT, BMI, BMI2, LZCNT, MOVBE, AVX512F],
    ),
];

const OTHER_FEATURES: &[Group] = &[
    (
        "64bit 64bit-mode adx allow-light-256-bit amx-avx512 amx-bf16 amx-complex amx-fp16 \
        amx-fp8 amx-int8 amx-movrs amx-tf32 amx-tile branch-hint branchfusion ccmp cf cldemote \
        clflushopt clwb clzero cmpccxadd crc32 cx16 cx8 egpr enqcmd ermsb evex512 \
        false-deps-getmant false-deps-lzcnt-tzcnt false-deps-mulc false-deps-mullq \
        false-deps-perm false-deps-popcnt false-deps-range fast-11bytenop fast-15bytenop \
        fast-7bytenop fast-bextr fast-dpwssd fast-gather fast-hops fast-imm16 fast-lzcnt \
        fast-movbe fast-scalar-fsqrt fast-scalar-shift-masks fast-shld-rotate \
        fast-variable-crosslane-shuffle fast-variable-perlane-shuffle fast-vector-fsqrt \
        fast-vector-shift-masks faster-shift-than-shuffle fsgsbase fsrm fxsr hreset \
        idivl-to-divb idivq-to-divl inline-asm-use-gpr32 invpcid lea-sp lea-uses-ag lwp \
        macrofusion mmx movdir64b movdiri movrs mwaitx ndd nf no-bypass-delay \
        no-bypass-delay-blend no-bypass-delay-mov no-bypass-delay-shuffle nopl \
        pad-short-functions pconfig pku ppx prefer-128-bit prefer-256-bit prefer-legacy-setcc \
        prefer-mask-registers prefer-movmsk-over-vtest prefer-no-gather prefer-no-scatter \
        prefetchi prfchw ptwrite push2pop2 raoint rdpid rdpru rdrnd rdseed rtm sahf \
        sbb-dep-breaking serialize sgx shstk slow-3ops-lea slow-incdec slow-lea slow-pmaddwd \
        slow-pmulld slow-pmullq slow-shld slow-two-mem-ops slow-unaligned-mem-16 \
        slow-unaligned-mem-32 sse-unaligned-mem tbm tsxldtrk tuning-fast-imm-vector-shift \
        uintr use-glm-div-sqrt-costs use-slm-arith-costs usermsr vzeroupper waitpkg wbnoinvd \
        x87 xsave xsavec xsaveopt xsaves zu",
        &[],
    ),
    ("aes gfni kl pclmul sha widekl", &[SSE2]),
    ("sse4a", &[SSE3]),
    ("fma4 sm3 vpclmulqdq xop", &[AVX]),
    (
        "avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 sha512 sm4 vaes",
        &[AVX2],
    ),
    (
        "avx10.1 avx10.1-512 avx10.2 avx10.2-512 avx512bf16 avx512bitalg avx512bw avx512cd \
        avx512dq avx512fp16 avx512ifma avx512vbmi avx512vbmi2 avx512vl avx512vnni \
        avx512vp2intersect avx512vpopcntdq",
        &[AVX512F],
    ),
];

const REFUSED: &[(&str, &str)] = &[
    ("soft-float", "floats in general registers"),
    ("16bit-mode 32bit-mode x32", "addresses of another size"),
    (
        "harden-sls-ijmp harden-sls-ret lvi-cfi lvi-load-hardening retpoline \
        retpoline-external-thunk retpoline-indirect-branches retpoline-indirect-calls seses",
        "a guard against speculation",
    ),
    ("tagged-globals", "tagged addresses"),
];
