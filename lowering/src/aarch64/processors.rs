//! AArch64's features and processors, as LLVM 22 has them.

use feature::*;

use super::{AArch64, table};
use crate::subtarget::{Architecture, BranchProperty, Core, Features, Group};

pub mod feature {
    use super::Features;

    pub const FP: Features = Features::new(0, &[]);
    pub const NEON: Features = Features::new(1, &[FP]);
    /// The atomic instructions of Armv8.1.
    pub const LSE: Features = Features::new(2, &[]);
    /// Arithmetic on halves. Every processor converts them.
    pub const FP16: Features = Features::new(3, &[FP]);
    pub const DOTPROD: Features = Features::new(4, &[NEON]);
    pub const I8MM: Features = Features::new(5, &[NEON]);
    pub const BF16: Features = Features::new(6, &[NEON]);
    /// Cortex-A53's erratum 835769: a 64-bit multiply-add right after an access may be wrong.
    pub const FIX_835769: Features = Features::new(7, &[]);

    pub const RESERVATIONS: Features = Features::numbered_from(32);

    /// The general register with this number is not ours to use.
    pub const fn reserves(index: u8) -> Features {
        Features::new(32 + index as u32, &[])
    }
}

pub static ARCHITECTURE: Architecture = Architecture {
    features: &[
        ("fp-armv8", FP),
        ("neon", NEON),
        ("lse", LSE),
        ("fullfp16", FP16),
        ("dotprod", DOTPROD),
        ("i8mm", I8MM),
        ("bf16", BF16),
        ("fix-cortex-a53-835769", FIX_835769),
        ("reserve-x9", reserves(9)),
        ("reserve-x10", reserves(10)),
        ("reserve-x11", reserves(11)),
        ("reserve-x12", reserves(12)),
        ("reserve-x13", reserves(13)),
        ("reserve-x14", reserves(14)),
        ("reserve-x15", reserves(15)),
        ("reserve-x18", reserves(18)),
        ("reserve-x20", reserves(20)),
        ("reserve-x21", reserves(21)),
        ("reserve-x22", reserves(22)),
        ("reserve-x23", reserves(23)),
        ("reserve-x24", reserves(24)),
        ("reserve-x25", reserves(25)),
        ("reserve-x26", reserves(26)),
        ("reserve-x27", reserves(27)),
        ("reserve-x28", reserves(28)),
    ],
    baseline: NEON,
    presumed: NEON,
    binding: Features::union(&[NEON, FIX_835769, RESERVATIONS]),
    processors: PROCESSORS,
    other_features: OTHER_FEATURES,
    refused: REFUSED,
    indispensable: &[],
    reads_guard_from_thread: false,
    systems: &[("android", &[reserves(18)]), ("ohos", &[reserves(18)])],
    cores: &[(
        "cortex-a34 cortex-a35 cortex-a53 cortex-a55 cortex-a320 cortex-a510 cortex-a520 \
         cortex-a520ae cortex-r82 cortex-r82ae c1-nano",
        IN_ORDER,
    )],
    branch_property: Some(BranchProperty {
        number: object::elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND,
        landing_pads: 1,
        signed_returns: 2,
        shadow_stack: 4,
    }),
    host,
    rows_selecting: table::rows_selecting,
    target: |subtarget| Box::new(AArch64(subtarget)),
};

pub const NEOVERSE_N1: Core = Core {
    issue_width: 3,
    is_in_order: false,
    has_short_window: false,
};

const IN_ORDER: Core = Core {
    issue_width: 2,
    is_in_order: true,
    has_short_window: false,
};

#[cfg(target_arch = "aarch64")]
fn host() -> Option<Features> {
    use std::arch::is_aarch64_feature_detected as has;
    Some(Features::detected(&[
        (has!("neon"), NEON),
        (has!("lse"), LSE),
        (has!("fp16"), FP16),
        (has!("dotprod"), DOTPROD),
        (has!("i8mm"), I8MM),
        (has!("bf16"), BF16),
    ]))
}

#[cfg(not(target_arch = "aarch64"))]
fn host() -> Option<Features> {
    None
}

const PROCESSORS: &[Group] = &[
    (
        "apple-a10 apple-a7 apple-a8 apple-a9 cortex-a34 cortex-a35 cortex-a53 cortex-a57 \
        cortex-a72 cortex-a73 cyclone exynos-m3 falkor generic kryo thunderx thunderxt81 \
        thunderxt83 thunderxt88",
        &[NEON],
    ),
    ("thunderx2t99 thunderx3t110", &[NEON, LSE]),
    (
        "a64fx apple-a11 apple-a12 apple-s4 apple-s5 carmel",
        &[NEON, LSE, FP16],
    ),
    ("saphira", &[LSE, DOTPROD]),
    (
        "apple-a13 apple-a14 apple-m1 apple-s6 apple-s7 apple-s8 cortex-a55 cortex-a65 \
        cortex-a65ae cortex-a75 cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae \
        cortex-a78c cortex-r82 cortex-r82ae cortex-x1 cortex-x1c exynos-m4 exynos-m5 \
        neoverse-e1 neoverse-n1 tsv110",
        &[LSE, FP16, DOTPROD],
    ),
    (
        "ampere1 ampere1a ampere1b ampere1c apple-a15 apple-a16 apple-a17 apple-a18 apple-a19 \
        apple-m2 apple-m3 apple-m4 apple-m5 apple-s10 apple-s9 c1-nano c1-premium c1-pro \
        c1-ultra cobalt-100 cortex-a320 cortex-a510 cortex-a520 cortex-a520ae cortex-a710 \
        cortex-a715 cortex-a720 cortex-a720ae cortex-a725 cortex-x2 cortex-x3 cortex-x4 \
        cortex-x925 fujitsu-monaka gb10 grace neoverse-512tvb neoverse-n2 neoverse-n3 \
        neoverse-v1 neoverse-v2 neoverse-v3 neoverse-v3ae olympus oryon-1",
        &[LSE, FP16, DOTPROD, I8MM, BF16],
    ),
];

const OTHER_FEATURES: &[Group] = &[
    (
        "CONTEXTIDREL2 a320 a35 a510 a520 a520ae a53 a55 a57 a64fx a65 a710 a715 a72 a720 \
        a720ae a73 a75 a76 a77 a78 a78ae a78c addr-lsl-slow-14 aggressive-fma \
        aggressive-interleaving all alternate-sextload-cvt-f32-pattern altnzcv alu-lsl-fast am \
        ampere1 ampere1a ampere1b ampere1c amvs apple-a10 apple-a11 apple-a12 apple-a13 \
        apple-a14 apple-a15 apple-a16 apple-a17 apple-a7 apple-m4 apple-m5 arith-bcc-fusion \
        arith-cbz-fusion ascend-store-address avoid-ldapur balance-fp-ops brbe bti btie \
        c1-nano c1-premium c1-pro c1-ultra carmel ccdp ccidx ccpp chk clrbhb cmh \
        cmp-bcc-fusion cmpbr cortex-a725 cortex-r82 cortex-r82ae cortex-x1 cortex-x2 cortex-x3 \
        cortex-x4 cortex-x925 cpa crc cssc disable-fast-inc-vl disable-latency-sched-heuristic \
        disable-ldp disable-maximize-scalable-bandwidth disable-stp \
        disable-unpredicated-ld-st-lower dit ecv el2vmsa el3 enable-select-opt ete \
        exynos-cheap-as-move exynosm3 exynosm4 falkor fgt flagm fmv force-32bit-jump-tables \
        fpac fujitsu-monaka fuse-address fuse-addsub-2reg-const1 fuse-adrp-add fuse-aes \
        fuse-arith-logic fuse-crypto-eor fuse-csel fuse-cset fuse-literals gcie gcs \
        harden-sls-nocomdat hbc hcx ite kryo ldp-aligned-only lor ls64 lscp lse2 lsui \
        max-interleave-factor-4 mec mops mops-go mpam mpamv2 mte mtetc neoverse512tvb \
        neoversee1 neoversen1 neoversen2 neoversen3 neoversev1 neoversev2 neoversev3 \
        neoversev3AE nmi no-bti-at-return-twice no-neg-immediates no-sve-fp-ld1r no-zcz-fpr64 \
        nv occmo olympus outline-atomics pan pan-rwv pauth pauth-lr pcdphint perfmon poe2 pops \
        predictable-select-expensive predres prfm-slc-target rand ras rasv2 rcpc rcpc-immo \
        rcpc3 rme saphira sb sel2 slow-misaligned-128store slow-paired-128 slow-strqro-store \
        spe spe-eef specres2 specrestrict ssbs store-pair-suppress stp-aligned-only sve-aes2 \
        sve-b16b16 sve-bfscale sve-bitperm tev the thunderx thunderx2t99 thunderx3t110 \
        thunderxt81 thunderxt83 thunderxt88 tlb-rmi tlbid tlbiw tracev8.4 trbe tsv110 uaops \
        use-experimental-zeroing-pseudos use-fixed-over-scalable-if-equal-cost \
        use-postra-scheduler use-reciprocal-square-root use-wzr-to-vec-move v8a vh wfxt xs \
        zcm-fpr128 zcm-fpr32 zcm-fpr64 zcm-gpr32 zcm-gpr64 zcz-fp-workaround zcz-fpr128 \
        zcz-gpr32 zcz-gpr64",
        &[],
    ),
    ("d128 lse128 v8r", &[LSE]),
    ("fprcvt fptoint jsconv lsfe", &[FP]),
    (
        "aes complxnum crypto f8f16mm f8f32mm faminmax fp8 fp8dot2 fp8dot4 fp8fma lut rdm sha2 \
        sha3 sm4 sve-aes sve-sha3 sve-sm4",
        &[NEON],
    ),
    (
        "f32mm f64mm sve sve-b16mm sve-f16f32mm sve2 sve2-bitperm sve2p1 sve2p2 sve2p3",
        &[FP16],
    ),
    (
        "f16f32dot f16f32mm f16mm fp16fml sve2-aes sve2-sha3 sve2-sm4",
        &[NEON, FP16],
    ),
    ("v8.1a v8.2a v8.3a", &[NEON, LSE]),
    (
        "sme sme-b16b16 sme-f16f16 sme-f64f64 sme-f8f16 sme-f8f32 sme-fa64 sme-i16i64 sme-lutv2 \
        sme-mop4 sme-tmop sme2 sme2p1 sme2p2 sme2p3 ssve-aes ssve-bitperm ssve-fexpa \
        ssve-fp8dot2 ssve-fp8dot4 ssve-fp8fma",
        &[FP16, BF16],
    ),
    ("v8.4a v8.5a v9a", &[LSE, DOTPROD]),
    (
        "v8.6a v8.7a v8.8a v8.9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a",
        &[LSE, DOTPROD, I8MM, BF16],
    ),
    ("oryon-1 v9.7a", &[LSE, FP16, DOTPROD, I8MM, BF16]),
];

const REFUSED: &[(&str, &str)] = &[
    ("strict-align", "aligned accesses only"),
    (
        "reserve-x1 reserve-x2 reserve-x3 reserve-x4 reserve-x5 reserve-x6 reserve-x7 \
        reserve-lr-for-ra",
        "the reservation of a register that calls need",
    ),
    (
        "call-saved-x8 call-saved-x9 call-saved-x10 call-saved-x11 call-saved-x12 \
        call-saved-x13 call-saved-x14 call-saved-x15 call-saved-x18",
        "another calling convention",
    ),
    (
        "harden-sls-blr harden-sls-retbr",
        "a guard against speculation",
    ),
    ("execute-only", "code that holds no data"),
    ("tagged-globals", "tagged addresses"),
    (
        "tpidr-el1 tpidr-el2 tpidr-el3 tpidrro-el0",
        "another thread pointer",
    ),
];
