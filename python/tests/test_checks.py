"""What would be undefined in the compiled code is an exception."""

import numpy as np
import pytest

import rust_opt

MODULE = rust_opt.jit("""
func.func @positive(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sgt, %x, %zero : i32
  cf.assert %holds, "x must be positive"
  return %x : i32
}
func.func @add(%x: tensor<?xi64>, %y: tensor<?xi64>) -> tensor<?xi64> {
  %z = arith.addi %x, %y : tensor<?xi64>
  return %z : tensor<?xi64>
}
func.func @convolve(%x: memref<?xi64>, %w: memref<?xi64>, %y: memref<?xi64>) {
  linalg.conv_1d ins(%x, %w : memref<?xi64>, memref<?xi64>) outs(%y : memref<?xi64>)
  return
}
func.func @at(%x: tensor<?xi64>, %i: index) -> i64 {
  %element = tensor.extract %x[%i] : tensor<?xi64>
  return %element : i64
}
func.func @slice(%x: tensor<?xi64>, %i: index, %n: index) -> tensor<?xi64> {
  %y = tensor.extract_slice %x[%i] [%n] [1] : tensor<?xi64> to tensor<?xi64>
  return %y : tensor<?xi64>
}
func.func @pair(%x: tensor<?xi64>) -> tensor<2xi64> {
  %y = tensor.cast %x : tensor<?xi64> to tensor<2xi64>
  return %y : tensor<2xi64>
}
func.func @copy(%x: memref<?xi64>, %y: memref<?xi64>) {
  memref.copy %x, %y : memref<?xi64> to memref<?xi64>
  return
}
func.func @two(%x: memref<?xi64>, %i: index) -> i64 {
  %lanes = vector.load %x[%i] : memref<?xi64>, vector<2xi64>
  %sum = vector.reduction <add>, %lanes : vector<2xi64> into i64
  return %sum : i64
}
func.func @fill(%x: i64, %n: index) -> tensor<?xi64> {
  %y = tensor.splat %x[%n] : tensor<?xi64>
  return %y : tensor<?xi64>
}
func.func @divide(%x: tensor<?xi64>, %y: tensor<?xi64>) -> tensor<?xi64> {
  %z = arith.divsi %x, %y : tensor<?xi64>
  return %z : tensor<?xi64>
}
func.func @sum(%x: memref<?xi64>, %rows: index, %columns: index, %step: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %all = scf.for %i = %c0 to %rows step %c1 iter_args(%above = %zero) -> i64 {
    %start = arith.muli %i, %columns : index
    %row = scf.for %j = %c0 to %columns step %step iter_args(%left = %above) -> i64 {
      %at = arith.addi %start, %j : index
      %element = memref.load %x[%at] : memref<?xi64>
      %next = arith.addi %left, %element : i64
      scf.yield %next : i64
    }
    scf.yield %row : i64
  }
  return %all : i64
}
func.func @backwards(%x: memref<?xi64>, %n: index) -> i64 {
  %zero = arith.constant 0 : i64
  %all = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i64 {
    %element = affine.load %x[3 - %i] : memref<?xi64>
    %next = arith.addi %sum, %element : i64
    affine.yield %next : i64
  }
  return %all : i64
}
""")


def run(name, arguments):
    arguments = [np.array(a, np.int64) if isinstance(a, list) else a for a in arguments]
    return np.asarray(MODULE[name](*arguments)).tolist()


@pytest.mark.parametrize(
    ("name", "good", "result", "bad", "words"),
    [
        ("positive", [1], 1, [0], "x must be positive"),
        ("add", [[1, 2], [3, 4]], [4, 6], [[1, 2], [3]], "shapes"),
        ("add", [[], []], [], [[], [3]], "shapes"),
        ("convolve", [[1, 2, 3], [1, 1], [0, 0]], None, [[1, 2], [1, 1], [0, 0]], "shapes"),
        ("at", [[4, 5], 1], 5, [[4, 5], 2], "out of bounds"),
        ("at", [[4, 5], 0], 4, [[4, 5], -1], "out of bounds"),
        ("slice", [[4, 5], 1, 1], [5], [[4, 5], 1, 2], "out of bounds"),
        ("slice", [[4, 5], 2, 0], [], [[4, 5], 1, -1], "negative|out of bounds"),
        ("pair", [[4, 5]], [4, 5], [[4]], "shape"),
        ("copy", [[1], [2]], None, [[1, 2], [3]], "shapes"),
        ("two", [[1, 2, 3], 1], 5, [[1, 2, 3], 2], "out of bounds"),
        ("fill", [7, 2], [7, 7], [7, -1], "negative"),
        ("fill", [7, 0], [], [7, 2**61], "memory"),
        ("fill", [7, 1], [7], [7, 2**46], "memory"),
        ("divide", [[6], [-1]], [-6], [[6], [0]], "division"),
        ("divide", [[-(2**63)], [2]], [-(2**62)], [[-(2**63)], [-1]], "division"),
        ("sum", [[1, 2, 3, 4], 2, 2, 1], 10, [[1, 2, 3], 2, 2, 1], "out of bounds"),
        ("sum", [[1, 2, 3], 1, 4, 2], 4, [[1, 2, 3], 1, 5, 2], "out of bounds"),
        ("sum", [[], 5, 0, 1], 0, [[], 1, 1, 1], "out of bounds"),
        ("backwards", [[1, 2, 3, 4], 4], 10, [[1, 2, 3, 4], 5], "out of bounds"),
        ("backwards", [[], 0], 0, [[1, 2, 3], 1], "out of bounds"),
    ],
)
def test_a_check_fails_only_past_the_edge(name, good, result, bad, words):
    with pytest.raises(rust_opt.CheckError, match=words):
        run(name, bad)
    assert run(name, good) == result


def test_a_failure_shows_its_line():
    with pytest.raises(AssertionError) as caught:
        MODULE.positive(-1)
    assert (caught.value.line, caught.value.message) == (5, "x must be positive")
    assert 'cf.assert %holds, "x must be positive"\n    ^' in str(caught.value)
