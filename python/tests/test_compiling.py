"""Sources, options, errors and memory."""

import ctypes
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import rust_opt

CHECKOUT = Path(__file__).parents[2]
AXPY = """func.func @axpy(%a: f32, %x: f32, %y: f32) -> f32 {
  %product = arith.mulf %a, %x fastmath<contract> : f32
  %sum = arith.addf %product, %y fastmath<contract> : f32
  return %sum : f32
}"""


def constant(number):
    return f"""func.func @f() -> tensor<999xi32> {{
      %c = arith.constant dense<{number}> : tensor<999xi32>
      return %c : tensor<999xi32>
    }}"""


def test_each_kind_of_source(tmp_path):
    class Printable:
        def __str__(self):
            return AXPY

    path = tmp_path / "axpy.mlir"
    path.write_text(AXPY)
    bytecode = subprocess.check_output(["mlir-opt", "--emit-bytecode", path])
    llvm = rust_opt.compile(AXPY, emit="llvm")
    for source in [AXPY, AXPY.encode(), Printable(), path, bytecode, llvm]:
        assert rust_opt.jit(source)["axpy"](2, 3, 4) == 10


def test_a_module_lists_its_public_functions():
    module = rust_opt.jit(AXPY + "func.func private @hidden() { return }")
    assert list(module) == ["axpy"]
    assert module.axpy.signature == "(f32, f32, f32) -> (f32)"
    assert "axpy:" in module.assembly()
    with pytest.raises(AttributeError, match="it has axpy"):
        module.hidden()
    with pytest.raises(KeyError):
        module["hidden"]


def test_a_pipeline_runs_first():
    source = """func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    for pipeline in ["func.func(tosa-to-linalg)", "builtin.module(func.func(tosa-to-linalg))"]:
        assert rust_opt.jit(source, pipeline=pipeline).f(np.float32([-1, 2])).tolist() == [1, 2]
    with pytest.raises(rust_opt.CompileError, match="tosa"):
        rust_opt.jit(source)
    with pytest.raises(ValueError, match="no-such-pass"):
        rust_opt.jit(source, pipeline="no-such-pass")


def test_symbols_come_from_shared_libraries(tmp_path):
    library = tmp_path / "libseven.so"
    code = b"int seven(void) { return 7; }"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=code, check=True)
    source = """func.func private @seven() -> i32
    func.func @f() -> i32 { %x = call @seven() : () -> i32  return %x : i32 }"""
    assert rust_opt.jit(source, shared_libs=[library]).f() == 7
    with pytest.raises(rust_opt.CompileError, match="`seven` is not in") as caught:
        rust_opt.jit(source)
    assert (caught.value.kind, caught.value.line) == ("link", 1)
    with pytest.raises(rust_opt.CompileError, match="cannot load"):
        rust_opt.jit(source, shared_libs=[tmp_path / "absent.so"])


def test_an_error_quotes_its_line_and_survives_pickling():
    with pytest.raises(rust_opt.CompileError) as caught:
        rust_opt.jit(AXPY.replace("%product, %y", "%product, %z"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.file, error.line, error.column) == ("invalid", "<source>", 3, 31)
    assert str(error).splitlines()[1:] == [
        "    %sum = arith.addf %product, %z fastmath<contract> : f32",
        " " * 32 + "^",
    ]


@pytest.mark.parametrize("source", [None, 5, b"\xff\xfe", "\0(", "[" * 100_000, b"ML\xefR"])
def test_nonsense_is_an_error(source):
    with pytest.raises(rust_opt.CompileError):
        rust_opt.jit(source)


def test_corrupt_bytecode_is_an_error():
    whole = subprocess.check_output(["mlir-opt", "--emit-bytecode"], input=AXPY.encode())
    messages = []
    for at in range(16, 40, 2):
        try:
            rust_opt.compile(whole[:at] + b"\0" + whole[at + 1 :], target="native")
        except rust_opt.CompileError as error:
            messages.append(error.message)
    assert any(message.endswith("is corrupt") for message in messages)
    assert rust_opt.jit(whole).axpy(2, 3, 4) == 10


def test_compile_gives_the_commands_bytes():
    saxpy = (CHECKOUT / "examples/gpu/saxpy.mlir").read_text()
    for source, target, emit in [(AXPY, "aarch64", "obj"), (saxpy, "gfx942", "hsaco")]:
        command = ["rust-opt", f"--target={target}", f"--emit={emit}"]
        wanted = subprocess.check_output(command, input=source.encode())
        assert rust_opt.compile(source, target=target, emit=emit) == wanted
    for options in [{"target": "z80"}, {"emit": "pdf"}, {"features": "+lse"}]:
        with pytest.raises(ValueError):
            rust_opt.compile(AXPY, **options)


def test_explain_speaks_each_time_that_it_is_asked(capsys):
    for explain in [True, False, True]:
        rust_opt.compile(AXPY, target="aarch64", explain=explain)
        assert ("<source>:3:" in capsys.readouterr().err) == explain


def test_threads_compile_and_call_at_once():
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda number: rust_opt.jit(constant(number)).f()[-1], range(40))
    assert list(results) == list(range(40))


def heap_in_use():
    class Heap(ctypes.Structure):
        _fields_ = [(f"field{index}", ctypes.c_size_t) for index in range(10)]

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    return mallinfo().field7


def test_a_failed_check_frees_what_the_call_allocated():
    module = rust_opt.jit("""func.func @f(%x: f32, %n: index) -> f32 {
      %many = tensor.splat %x[%n] : tensor<?xf32>
      %past = tensor.extract %many[%n] : tensor<?xf32>
      return %past : f32
    }""")
    before = heap_in_use()
    for _ in range(100):
        with pytest.raises(rust_opt.CheckError):
            module.f(1, 10_000)
    assert heap_in_use() < before + 400_000


def test_modules_and_results_are_freed():
    def used_after(count):
        for _ in range(count):
            rust_opt.jit(constant(1)).f()
        return heap_in_use(), len(Path("/proc/self/maps").read_text().splitlines())

    (heap, maps), (later_heap, later_maps) = used_after(100), used_after(500)
    assert later_heap < heap + 500 * 100 and later_maps < maps + 20


def test_the_module_exports_nothing_that_could_clash():
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", "-j", rust_opt._native.__file__]
    )
    assert listing.split() == [b"PyInit__native"]


@pytest.mark.parametrize(
    ("name", "printed"), [("dense_layer", "(8, 32) True\n"), ("formula", "[ 5. 13.]\n")]
)
def test_the_examples(name, printed):
    script = CHECKOUT / f"python/examples/{name}.py"
    assert subprocess.check_output([sys.executable, script], text=True) == printed
