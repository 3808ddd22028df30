"""What would be undefined in the compiled code is an exception."""

from pathlib import Path

import numpy as np
import pytest

import rust_opt

MODULE = rust_opt.jit(Path(__file__).with_name("checks.mlir"))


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
        ("sum", [[1], 1, 1, 1], 1, [[1], 1, 1, 0], "step"),
        ("masked", [[1, 2], 2], 3, [[1, 2], 3], "out of bounds"),
        ("masked", [[], 0], 0, [[], 1], "out of bounds"),
        ("scatter", [[1, 2], 1], None, [[1, 2], 2], "out of bounds"),
        ("scatter", [[1, 2], 0], None, [[1, 2], -1], "out of bounds"),
        ("transfer", [[[1], [2], [3]], 1], 5, [[[1], [2], [3]], 2], "out of bounds"),
        ("pairs", [[1, 2], 1], [[1, 2]], [[1, 2, 3], 2], "new shape"),
        ("reshape", [[1, 2], [2, 1]], [[1], [2]], [[1, 2], [2, 2]], "new shape"),
        ("reshape", [[1], [1, 1]], [[1]], [[1], [-1, -1]], "new shape|negative"),
        ("flat", [[[1, 2], [3, 4]], 1], [1, 3], [[[1, 2, 3], [4, 5, 6]], 2], "new shape"),
        ("row", [[1, 2]], [1, 2], [[[1, 2]]], "cast to"),
        ("row", [np.arange(2)[::2]], [0], [np.arange(4)[::-1]], "cast to"),
        ("size", [[[1, 2]], 1], 2, [[[1, 2]], 2], "dimension"),
        ("window", [[[1], [2]], 2], [1, 2], [[[1], [2]], 3], "out of bounds"),
        ("block", [[1, 2], 2], [1, 2], [[1, 2], 3], "out of bounds"),
        ("scratch", [1000, 999], 1000, [2**32, 0], "stack"),
        ("depth", [1000], 1000, [2**40], "stack"),
        ("share", [7, 2], 3, [7, 0], "divisor"),
        ("folded_tail", [[1, 2, 3, 4, 5], 5], 15, [[1, 2, 3, 4, 5], 6], "out of bounds"),
        ("remainder", [7, 4], 3, [7, 0], "division"),
        ("copy_any", [np.eye(2, 1, dtype=int).T, [[5, 5]]], [[1, 0]], [[[1]], [[5, 5]]], "shapes"),
        ("copy_any", [[[]], [[]]], [[]], [[1], [[5]]], "shapes"),
        ("triangle", [[1, 2, 3], 3], 7, [[1, 2, 3], 4], "out of bounds"),
        ("shifted", [[1, 2], [0, 0, 0], 1, 3], None, [[1, 2], [0, 0, 0], 0, 3], "out of bounds"),
        ("shifted", [[], [], 3, 3], None, [[1, 2], [0, 0], 1, 3], "out of bounds"),
        ("look_up", [[5, 6, 7, 8], [7, 0]], [8, 5], [[5, 6, 7], [7]], "out of bounds"),
        ("look_up", [[5], [4, 0]], [5, 5], [[], [0]], "out of bounds"),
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
