//! What becomes of each of LLVM's attributes, flags, kinds of metadata and module flags.
//!
//! Names are parted by commas. One that ends in `*` stands for all that begin so and have no row of
//! their own. `docs/llvm-attributes.md` is made from these rows.

use super::{Row, dropped, honoured, refused, refused_to_define};

/// On a function, or on a call.
pub const FUNCTION: &[Row] = &[
    honoured(
        "alwaysinline, noinline",
        "the inliner obeys them, a call's before its callee's",
    ),
    honoured("memory", "accesses move past a call that writes nothing"),
    honoured(
        "returns_twice",
        "the caller keeps its frame and its spills, and is not inlined",
    ),
    honoured("disable-tail-calls", "no call in it becomes a jump").unless(&["false"]),
    honoured("no-jump-tables", "its switches become comparisons").unless(&["false"]),
    honoured(
        "denormal-fp-math, denormal-fp-math-f32",
        "`preserve-sign` lets the rules flush subnormals",
    ),
    honoured("allocsize", "`llvm.objectsize` reads it"),
    honoured(
        "amdgpu-flat-work-group-size",
        "it bounds a kernel's workgroup",
    ),
    honoured(
        "no-builtins, no-builtin-memset, no-builtin-memcpy, no-builtin-memmove, \
         no-builtin-memcmp, no-builtin-bcmp, no-builtin-strlen",
        "no loop in it becomes a call, and no call in it is taken for libc's",
    ),
    honoured("nobuiltin", "the call is not taken for libc's"),
    dropped(
        "builtin, no-builtin-*, null_pointer_is_valid, convergent, \
         noduplicate, nomerge, uwtable, strictfp",
        "all code is compiled so: no other function is taken for libc's, no call is merged or made divergent, \
         null is an address, and each function on a CPU has an unwind table",
    ),
    dropped(
        "allockind, alloc-family, alloc-variant-zeroed, mustprogress, nocallback, \
         nocreateundeforpoison, nodivergencesource, nofree, norecurse, noreturn, nosync, nounwind, \
         speculatable, willreturn, vscale_range, uniform-work-group-size, thunk",
        "a promise that the optimizer does not use",
    ),
    dropped(
        "approx-func-fp-math, fp-contract, less-precise-fpmad, no-infs-fp-math, no-nans-fp-math, \
         no-signed-zeros-fp-math, no-trapping-math, reciprocal-estimates, unsafe-fp-math",
        "only an instruction's own flags permit another result",
    ),
    honoured(
        "cold, inlinehint",
        "the inliner allows the function less room, or more",
    ),
    dropped(
        "hot, jumptable, minsize, nonlazybind, optdebug, optforfuzzing, optnone, \
         optsize, min-legal-vector-width, prefer-vector-width, tune-cpu, no-realign-stack, \
         profile-sample-accurate, use-sample-profile, vector-function-abi-variant, modular-format",
        "a hint about speed or size",
    ),
    dropped(
        "dontcall-error, dontcall-warn, warn-stack-size, no-inline-line-tables",
        "it asks only for a diagnostic or for debug information",
    ),
    dropped(
        "sanitize_address, sanitize_alloc_token, sanitize_hwaddress, sanitize_memory, \
         sanitize_numerical_stability, sanitize_realtime, sanitize_realtime_blocking, \
         sanitize_thread, sanitize_type, disable_sanitizer_instrumentation, nosanitize_bounds, \
         nosanitize_coverage, noprofile, skipprofile, coro_elide_safe, \
         coro_only_destroy_when_complete",
        "it is for a pass that the front end runs, and `llc` ignores it too",
    ),
    dropped(
        "gc, personality",
        "it matters only to intrinsics and landing pads, which are refused",
    ),
    dropped(
        "hybrid_patchable, loader-replaceable, marked_for_windows_hot_patching, \
         allow_direct_access_in_hot_patch_function",
        "it means nothing in ELF",
    ),
    // The processor and the frame.
    honoured(
        "target-cpu, target-features",
        "see [processors](targets.md#processors)",
    ),
    honoured("frame-pointer, noredzone", "on a CPU, as in `llc`").unless(&["none"]),
    refused(
        "use-soft-float",
        "floats are passed and computed in their own registers",
    )
    .unless(&["false"]),
    refused_to_define(
        "noimplicitfloat",
        "any function may use the vector registers",
    ),
    // Hardening: see `walk/hardening.rs`.
    honoured(
        "ssp, sspreq, sspstrong, probe-stack, stack-probe-size, sign-return-address, \
         branch-target-enforcement, guarded-control-stack",
        "see [hardening](targets.md#hardening)",
    ),
    dropped(
        "stack-protector-buffer-size, no-stack-arg-probe",
        "it would only leave out some of a protection",
    ),
    refused_to_define(
        "safestack, shadowcallstack, zero-call-used-regs, speculative_load_hardening, \
         sign-return-address-key, branch-protection-pauth-lr",
        "rust-opt does not add this protection",
    )
    .unless(&["skip", "a_key", "false"]),
    refused("nocf_check", "every indirect call is checked, if any is"),
    // AMDGPU.
    honoured(
        "amdgpu-no-hostcall-ptr, amdgpu-no-multigrid-sync-arg, amdgpu-no-heap-ptr, \
         amdgpu-no-default-queue, amdgpu-no-completion-action, amdgpu-no-queue-ptr",
        "the runtime is not asked for that hidden argument",
    ),
    honoured(
        "amdgpu-waves-per-eu",
        "it bounds a kernel's vector registers",
    ),
    dropped("amdgpu-*", "the back end works out a kernel's needs itself"),
    refused_to_define(
        "sanitize_memtag, fn_ret_thunk_extern, ptrauth-*, aarch64-jump-table-hardening",
        "rust-opt does not add this protection",
    ),
    refused_to_define(
        "instrument-function-*, fentry-call, mnop-mcount, mrecord-mcount, patchable-function, \
         patchable-function-entry, patchable-function-prefix, function-instrument, \
         xray-instruction-threshold",
        "rust-opt adds no instrumentation, and no room for it",
    )
    .unless(&["0", "false", "xray-never"]),
    refused_to_define(
        "naked, alignstack, stackrealign, split-stack, interrupt, no_caller_saved_registers",
        "each function gets the C convention's own entry and exit",
    ),
    refused_to_define("presplitcoroutine", "run LLVM's coroutine passes first"),
    refused("trap-func-name", "a trap is always an instruction"),
    refused(
        "no_callee_saved_registers, preallocated",
        "calls follow the C convention",
    ),
    refused("aarch64_*", "there is no code for SME's modes and state"),
];

/// On a parameter, an argument or a result.
pub const PARAMETER: &[Row] = &[
    honoured(
        "byval, byref, sret, signext, zeroext, align, alignstack",
        "it says how the value is passed",
    ),
    honoured("noalias", "accesses through it are told from all others"),
    honoured(
        "inreg",
        "a CPU passes the value as any other, as with `llc`; on a GPU only a kernel may have it",
    ),
    honoured("range", "on a GPU it bounds an index"),
    dropped(
        "allocalign, allocptr, captures, nocapture, dead_on_return, dead_on_unwind, \
         dereferenceable, dereferenceable_or_null, initializes, nofpclass, nofree, nonnull, \
         noundef, readnone, readonly, returned, writable, writeonly",
        "a promise that the optimizer does not use",
    ),
    dropped(
        "elementtype, immarg, noext, workgroup_attribution",
        "it does not change how the value is passed",
    ),
    refused(
        "inalloca, preallocated, nest, swiftself, swiftasync, swifterror",
        "calls follow the C convention",
    ),
];

/// On a global, a function or an alias, as the linker sees it.
pub const SYMBOL: &[Row] = &[
    honoured(
        "align, section, dso_local, hidden, protected, constant, thread_local",
        "as in `llc`, with the most general model for thread-local storage",
    ),
    honoured(
        "comdat any, comdat nodeduplicate",
        "it becomes a section group; on a GPU its members become weak",
    ),
    honoured(
        "externally_initialized",
        "the initializer is never read, and the global is writable",
    ),
    honoured(
        "bss-section, data-section, rodata-section, relro-section",
        "it names the section for a global of that kind",
    ),
    honoured("prefix", "the data ends where the function starts"),
    dropped(
        "unnamed_addr, local_unnamed_addr",
        "no two symbols are merged",
    ),
    dropped(
        "code_model",
        "the linker reports an address that is out of reach",
    ),
    dropped("dllimport, dllexport, toc-data", "it means nothing in ELF"),
    dropped(
        "no_sanitize_address, no_sanitize_hwaddress, sanitize_address_dyninit",
        "it is for a pass that the front end runs",
    ),
    refused(
        "comdat exactmatch, comdat largest, comdat samesize",
        "ELF has only `any` and `nodeduplicate`",
    ),
    refused_to_define("prologue", "it is machine code, as inline assembly is"),
    refused_to_define("partition", "an object has one partition"),
    refused_to_define("sanitize_memtag", "rust-opt does not add this protection"),
];

/// On an instruction.
pub const INSTRUCTION: &[Row] = &[
    honoured(
        "nsw, nuw, nusw, inbounds, exact, disjoint, nneg",
        "the optimizer uses the promise",
    ),
    honoured(
        "nnan, ninf, nsz, arcp, contract, afn, reassoc, fast",
        "see [floating point](floating-point.md)",
    ),
    honoured(
        "volatile, atomic, syncscope, align",
        "on a CPU, an atomic access that is aligned below its size calls libatomic",
    ),
    honoured("notail", "the call never becomes a jump"),
    dropped(
        "samesign, inrange, weak, tail",
        "a promise or a permission that the optimizer does not use",
    ),
    refused("musttail", "a call becomes a jump only where that is easy"),
    refused("operand bundles", "a call passes only its arguments"),
];

/// On an instruction, a global or a function, or named in the module.
pub const METADATA: &[Row] = &[
    honoured("dbg, llvm.dbg.cu", "`-g` keeps the lines"),
    honoured(
        "amdgpu.no.remote.memory, amdgpu.no.fine.grained.memory, amdgpu.ignore.denormal.mode",
        "an atomic update may be one instruction",
    ),
    honoured("reqd_work_group_size", "it fixes a kernel's workgroup"),
    honoured(
        "tbaa",
        "on a CPU, C's and C++'s scalar types do not overlap",
    ),
    honoured(
        "alias.scope, noalias",
        "on a CPU, a function's first eight scopes tell accesses apart",
    ),
    dropped(
        "tbaa.struct, llvm.errno.tbaa, noalias.addrspace, range, \
         nonnull, noundef, align, dereferenceable, dereferenceable_or_null, nofree, captures, \
         invariant.load, invariant.group, llvm.access.group, llvm.mem.parallel_loop_access, \
         callees, callback, callee_type, type, vcall_visibility",
        "a promise that the optimizer does not use",
    ),
    dropped(
        "fpmath, make.implicit, amdgpu.*",
        "a permission that the back end does not use",
    ),
    honoured("mmra", "on a GPU it can limit a fence to LDS"),
    honoured("nontemporal", "on a GPU it sets the cache bits"),
    honoured(
        "prof",
        "a branch's way that has under a sixteenth of the other's weight is cold",
    ),
    honoured(
        "llvm.loop",
        "a loop is not unrolled, or not vectorized, if it says so; other hints are dropped",
    ),
    dropped(
        "unpredictable, irr_loop, section_prefix, memprof, callsite",
        "a hint about speed",
    ),
    dropped(
        "annotation, nosanitize, alloc_token, coro.outside.frame, DIAssignID, \
         llvm.preserve.access.index, llvm.ident, llvm.commandline, implicit.ref",
        "it is for another tool, or another format",
    ),
    dropped(
        "llvm.dependent-libraries, llvm.linker.options",
        "name the libraries to the linker, which reports what is missing",
    ),
    refused(
        "absolute_symbol",
        "a symbol is reached relative to the code",
    ),
    refused_to_define(
        "associated, exclude",
        "rust-opt does not write this flag of a section",
    ),
    refused_to_define(
        "kcfi_type, func_sanitize, pcsections",
        "rust-opt writes no tables for sanitizers",
    ),
    refused("llvm.printf.fmts", "a code object has no table of formats"),
];

pub const MODULE_FLAG: &[Row] = &[
    honoured(
        "SemanticInterposition",
        "a definition that is not `dso_local` is neither inlined nor read",
    )
    .unless(&["0"]),
    dropped(
        "PIC Level, PIE Level, direct-access-external-data, RtLibUseGOT, Code Model, \
         Large Data Threshold",
        "code is position-independent, and the linker reports an address that is out of reach",
    ),
    dropped(
        "uwtable, Dwarf Version, Debug Info Version, CodeView",
        "there is one form of unwind and line tables",
    ),
    dropped(
        "wchar_size, float-abi, CG Profile, ProfileSummary, EnableSplitLTOUnit, ThinLTO, \
         UnifiedLTO, Virtual Function Elim, MaxTLSAlign, SDK Version",
        "it is for the optimizer, the linker or another format",
    ),
    // The frame, and hardening.
    honoured(
        "branch-target-enforcement, guarded-control-stack, sign-return-address, \
         sign-return-address-all, cf-protection-branch, cf-protection-return",
        "every function gets the protection, and a note says so",
    )
    .unless(&["0"]),
    dropped("frame-pointer", "each function's own attribute decides"),
    refused(
        "branch-protection-pauth-lr, sign-return-address-with-bkey, cf-branch-label-scheme",
        "rust-opt does not add this protection",
    )
    .unless(&["0"]),
    refused(
        "stack-protector-guard*",
        "a stack protector's value is where the C library keeps it",
    ),
    // AMDGPU.
    dropped(
        "amdhsa_code_object_version, amdgpu*",
        "there is one form of code object",
    ),
    refused(
        "target-abi",
        "calls follow the target's usual convention for Linux",
    )
    .unless(&["", "aapcs", "elfv2"]),
    refused(
        "override-stack-alignment",
        "the stack is aligned as the C convention says",
    )
    .unless(&["0", "16"]),
    refused(
        "kcfi*, ptrauth-*, aarch64-elf-pauthabi-*, function_return_thunk_extern",
        "rust-opt does not add this protection",
    )
    .unless(&["0"]),
    refused("Objective-C *", "rust-opt writes no image information"),
];
