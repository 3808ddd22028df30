"""Arguments and results."""

import array
import gc
import threading

import ml_dtypes
import numpy as np
import pytest

import rust_opt


def identity(ty):
    return rust_opt.jit(f"func.func @f(%x: {ty}) -> {ty} {{ return %x : {ty} }}").f


def increment(ty):
    return rust_opt.jit(f"""
    func.func @f(%m: {ty}) {{
      %one = arith.constant 1.0 : f32
      linalg.map outs(%m : {ty}) (%old: f32) {{
        %new = arith.addf %old, %one : f32
        linalg.yield %new : f32
      }}
      return
    }}""").f


@pytest.mark.parametrize(
    ("ty", "given", "wanted"),
    [
        ("i1", True, True),
        ("i1", np.False_, False),
        ("i8", 255, -1),
        ("ui8", 255, 255),
        ("si16", -5, -5),
        ("i64", 2**64 - 1, -1),
        ("index", np.int32(7), 7),
        ("f32", 0.1, float(np.float32(0.1))),
        ("f64", 3, 3.0),
        ("f16", 0.1, np.float16(0.1)),
        ("bf16", 0.1, ml_dtypes.bfloat16(0.1)),
        ("f8E4M3FN", 3.0, ml_dtypes.float8_e4m3fn(3)),
        ("complex<f64>", 1 + 2j, np.complex128(1 + 2j)),
    ],
)
def test_a_scalar_comes_back(ty, given, wanted):
    result = identity(ty)(given)
    assert (result, type(result)) == (wanted, type(wanted))


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("i1", np.bool_),
        ("i8", np.int8),
        ("ui16", np.uint16),
        ("index", np.longlong),
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E5M2", ml_dtypes.float8_e5m2),
        ("complex<f32>", np.complex64),
    ],
)
def test_a_tensor_of_any_strides_comes_back_in_new_memory(element, dtype):
    function, whole = identity(f"tensor<?x?x{element}>"), np.arange(24).reshape(4, 6).astype(dtype)
    spread = np.broadcast_to(whole[0], (3, 6))
    for x in [whole, whole.T, whole[::-1, 1::2], whole[:0], whole[:, :1], spread]:
        y = function(x)
        assert (y.dtype, y.tolist(), y.shape) == (x.dtype, x.tolist(), x.shape)
        assert y.flags.writeable and not np.shares_memory(y, whole)


def test_several_results_are_a_tuple():
    types = "i8, tensor<2xf64>, i1, f32, complex<f32>, memref<f32>, i16"
    names = [f"%a{index}" for index in range(7)]
    parameters = ", ".join(f"{n}: {t}" for n, t in zip(names, types.split(", "), strict=True))
    body = f"return {', '.join(names)} : {types}"
    function = rust_opt.jit(f"func.func @f({parameters}) -> ({types}) {{ {body} }}").f
    given = (-3, np.array([1.0, 2.0]), True, 0.5, 2j, np.array(4, np.float32), 9)
    np.testing.assert_equal(function(*given), given)


def test_a_memref_is_used_in_place_if_its_strides_fit():
    whole = np.zeros((4, 6), np.float32)
    increment("memref<?x?xf32, strided<[?, ?], offset: ?>>")(whole[::-2, 1::2])
    increment("memref<4x6xf32>")(whole)
    increment("memref<2xf32, strided<[6], offset: 5>>")(whole[:2, 0])
    wanted = np.ones((4, 6))
    wanted[::-2, 1::2] += 1
    wanted[:2, 0] += 1
    np.testing.assert_equal(whole, wanted)


def test_buffers_and_dlpack_are_arrays():
    class Foreign:
        def __dlpack__(self, **options):
            return lent.__dlpack__(**options)

    function, lent = increment("memref<?xf32>"), np.zeros(2, np.float32)
    buffer = array.array("f", [1, 2])
    function(buffer)
    function(Foreign())
    assert (list(buffer), lent.tolist()) == ([2, 3], [1, 1])


def test_unranked_memrefs_and_bare_pointers():
    module = rust_opt.jit("""
    func.func @size(%m: memref<*xf32>, %axis: index) -> index {
      %size = memref.dim %m, %axis : memref<*xf32>
      return %size : index
    }
    func.func @twice(%x: tensor<2x3xf32>) -> tensor<2x3xf32> attributes {llvm.bareptr} {
      %y = arith.addf %x, %x : tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }""")
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert module.size(x.T, 0) == 3
    np.testing.assert_equal(module.twice(x), 2 * x)


def test_a_memref_result_owns_its_memory_wherever_it_came_from():
    function = rust_opt.jit("""
    memref.global "private" constant @table : memref<2xi32> = dense<[5, 6]>
    func.func @f(%m: memref<2xi32>)
        -> (memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32>) {
      %table = memref.get_global @table : memref<2xi32>
      %new = memref.alloc() {alignment = 64} : memref<2xi32>
      memref.copy %m, %new : memref<2xi32> to memref<2xi32>
      return %m, %table, %new, %new : memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32>
    }""").f
    results = function(np.array([1, 2], np.int32))
    del function
    gc.collect()
    assert [each.tolist() for each in results] == [[1, 2], [5, 6], [1, 2], [1, 2]]
    assert all(each.flags.owndata for each in results)


def test_a_tensor_argument_is_read_as_it_was_and_never_written():
    module = rust_opt.jit("""
    func.func @flip(%x: tensor<2x2xi64>, %m: memref<2x2xi64>) {
      %in = bufferization.to_buffer %x read_only : tensor<2x2xi64> to memref<2x2xi64>
      linalg.transpose ins(%in : memref<2x2xi64>) outs(%m : memref<2x2xi64>) permutation = [1, 0]
      return
    }
    func.func @clear(%x: tensor<2x2xi64> {bufferization.writable = true}) -> tensor<2x2xi64> {
      %zero = arith.constant 0 : i64
      %y = linalg.fill ins(%zero : i64) outs(%x : tensor<2x2xi64>) -> tensor<2x2xi64>
      return %y : tensor<2x2xi64>
    }""")
    x = np.array([[1, 2], [3, 4]])
    module.flip(x, x)
    assert not module.clear(x).any()
    assert x.tolist() == [[1, 3], [2, 4]]


FOUR = np.zeros(4, np.float32)


@pytest.mark.parametrize(
    ("ty", "given", "error", "words"),
    [
        ("f32", (), TypeError, "takes 1 argument, not 0"),
        ("f32", (1, 2), TypeError, "not 2"),
        ("f32", ("1",), TypeError, "argument 1 of `f` must be f32"),
        ("f16", ("1",), TypeError, "no number"),
        ("f64", (10**400,), ValueError, "range"),
        ("i32", (1.5,), TypeError, "must be i32"),
        ("i8", (256,), ValueError, "range"),
        ("ui8", (-1,), ValueError, "range"),
        ("i64", (2**64,), ValueError, "range"),
        ("i1", (2,), ValueError, "range"),
        ("tensor<4xf32>", (None,), TypeError, "no array"),
        ("tensor<4xf32>", ([0.0] * 4,), TypeError, "no array"),
        ("tensor<4xf32>", (np.zeros(4),), TypeError, "float64"),
        ("tensor<4xf32>", (FOUR.astype(">f4"),), TypeError, ">f4"),
        ("tensor<4xi64>", (FOUR.astype(object),), TypeError, "object"),
        ("tensor<4xf32>", (FOUR[:3],), ValueError, r"shape is \[3\]"),
        ("tensor<?xf32>", (FOUR[None],), ValueError, "shape"),
        ("memref<?xf32>", (FOUR[::2],), ValueError, "strides"),
        ("memref<?xf32>", (np.frombuffer(bytes(8), np.float32),), ValueError, "read-only"),
        ("memref<?xui8>", (b"ab",), ValueError, "read-only"),
        ("memref<?xf32>", (np.zeros(9, np.int8)[1:].view(np.float32),), ValueError, "aligned"),
        ("!llvm.ptr", (0,), TypeError, "no Python value stands for"),
        ("vector<4xf32>", (FOUR,), TypeError, "no Python value stands for"),
    ],
)
def test_a_wrong_argument_is_refused(ty, given, error, words):
    with pytest.raises(error, match=words):
        identity(ty)(*given)


def test_a_call_releases_the_gil():
    wait = rust_opt.jit("""
    func.func @wait(%flags: memref<2xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %old = memref.atomic_rmw assign %one, %flags[%c0] : (i32, memref<2xi32>) -> i32
      scf.while : () -> () {
        %flag = memref.atomic_rmw addi %zero, %flags[%c1] : (i32, memref<2xi32>) -> i32
        %is_clear = arith.cmpi eq, %flag, %zero : i32
        scf.condition(%is_clear)
      } do {
        scf.yield
      }
      return
    }""").wait
    flags = np.zeros(2, np.int32)
    thread = threading.Thread(target=wait, args=(flags,))
    thread.start()
    while not flags[0]:
        pass
    assert thread.is_alive()
    flags[1] = 1
    thread.join()
