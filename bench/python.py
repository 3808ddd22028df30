"""Measures the Python module beside Numba, NumPy and JAX. docs/performance.md gives the method."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import jax
import numba
import numpy as np
from models import MODELS

import rust_opt

RUNS = 7
TO_LINALG = "--iree-stablehlo-input-transformation-pipeline"
ADD = """
func.func @add(%x: memref<?xf32>, %y: memref<?xf32>, %z: memref<?xf32>) {
  linalg.add ins(%x, %y : memref<?xf32>, memref<?xf32>) outs(%z : memref<?xf32>)
  return
}"""


def shortest(work: Callable[..., object], *arguments: object, number: int = 1) -> float:
    return min(timeit.repeat(lambda: work(*arguments), number=number, repeat=RUNS)) / number


def row(name: str, ours: float, theirs: float, who: str) -> None:
    print(f"{name:24}{ours * 1e6:12.2f} us{theirs * 1e6:12.2f} us  {who:6}{theirs / ours:8.2f}x")


def call() -> None:
    def add(x: Any, y: Any, z: Any) -> None:
        for i in range(len(z)):
            z[i] = x[i] + y[i]

    arrays = [np.ones(1, np.float32) for _ in range(3)]
    sides = [rust_opt.jit(ADD).add, numba.njit(add)]
    ours, theirs = (shortest(side, *arrays, number=100_000) for side in sides)
    row("call with three arrays", ours, theirs, "Numba")


def imports() -> None:
    def seconds(name: str) -> float:
        clock = "time.perf_counter()"
        code = f"import time; start = {clock}; import {name}; print({clock} - start)"
        command = [sys.executable, "-c", code]
        return min(float(subprocess.check_output(command)) for _ in range(RUNS))

    row("import", seconds("rust_opt"), seconds("numpy"), "NumPy")


def in_linalg(function: Callable[..., Any], arrays: list[Any]) -> str:
    """JAX gives StableHLO, which IREE's tool takes to upstream's dialects."""
    command = [str(Path(sys.executable).with_name("iree-opt")), TO_LINALG]
    stablehlo = jax.jit(function).lower(*arrays).as_text()
    return subprocess.check_output(command, input=stablehlo, text=True)


def model(name: str) -> list[float]:
    """Ours and JAX's times to compile and call, and then to call."""
    function, types = MODELS[name]
    random = np.random.default_rng(0)
    arrays = [(random.normal(size=shape) / 2).astype(dtype) for dtype, shape in types]
    source, resident = in_linalg(function, arrays), jax.device_put(arrays)
    ours, theirs = rust_opt.jit(source).main, jax.jit(function)
    got, wanted = (np.asarray(side(*arrays)).astype(complex) for side in [ours, theirs])
    np.testing.assert_allclose(got, wanted, rtol=2e-2, atol=1e-2, err_msg=name)

    def first_call() -> float:
        jax.clear_caches()
        start = time.perf_counter()
        jax.jit(function)(*resident).block_until_ready()
        return time.perf_counter() - start

    return [
        shortest(lambda: rust_opt.jit(source).main(*arrays)),
        min(first_call() for _ in range(RUNS)),
        shortest(ours, *arrays, number=200),
        shortest(lambda: theirs(*resident).block_until_ready(), number=200),
    ]


def models() -> None:
    times = {name: model(name) for name in MODELS}
    for title, first in [("compile and first call", 0), ("a later call", 2)]:
        print(f"\n{title}")
        ratios = {}
        for name, all_four in times.items():
            ours, theirs = all_four[first : first + 2]
            row(name, ours, theirs, "JAX")
            ratios[name] = theirs / ours
        worst = min(ratios, key=ratios.__getitem__)
        print(
            f"mean {geometric_mean(ratios.values()):.2f}x, median {median(ratios.values()):.2f}x,"
            f" worst {ratios[worst]:.2f}x ({worst})"
        )


if __name__ == "__main__":
    # JAX has not yet started, so it makes its pools for one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    print(f"{'':24}{'rust_opt':>15}{'other':>15}")
    call()
    imports()
    models()
