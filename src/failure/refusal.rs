//! What to tell the user about an operation that nothing compiles.

/// Why an operation of no known kind is refused.
pub fn refusal(name: &str) -> String {
    let advice = match name.split_once('.').unwrap_or((name, "")) {
        ("llvm", "invoke" | "landingpad" | "resume") => {
            return format!("`{name}` is not supported: functions cannot catch exceptions");
        }
        ("llvm", "intr.vscale") | ("vector", "vscale") => {
            return "scalable vectors are not supported".into();
        }
        ("llvm", _) => return format!("`{name}` is not supported"),
        ("gpu", "module" | "launch" | "func") => "it needs a GPU as the target",
        ("gpu", "launch_func" | "binary") => "run `gpu-to-llvm` on the host, and emit LLVM IR",
        ("gpu", "subgroup_reduce") => "its cluster must fit in a wave, and the target be a GPU",
        ("gpu" | "rocdl" | "amdgpu", _) => return format!("`{name}` is not supported here"),
        ("builtin", "module") => return "a nested module cannot be compiled".into(),
        ("builtin", "unrealized_conversion_cast") => {
            return "a value of a type that has no lowering to the `llvm` dialect is left".into();
        }
        ("linalg", _) => "decompose it first, into structured operations",
        ("bufferization", "clone") => "lower it first, with `convert-bufferization-to-memref`",
        ("bufferization", "dealloc") => "lower it first, with `bufferization-lower-deallocations`",
        ("tensor" | "bufferization", _) => "tensors belong in a `func.func` or a `gpu.func`",
        ("tosa", _) => {
            "lower it first, with `--pass-pipeline=builtin.module(tosa-to-scf,func.func(\
             tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor))`"
        }
        ("async", _) => {
            "it becomes coroutines, which only LLVM compiles; use `--async-to-async-runtime \
             --convert-async-to-llvm --emit=llvm`"
        }
        ("sparse_tensor", _) => "lower it first, with `--sparsifier=enable-runtime-library=false`",
        _ => "it has no automatic lowering to the `llvm` dialect in this form",
    };
    format!("`{name}` cannot be compiled: {advice}")
}
