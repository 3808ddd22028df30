"""Measures the Python module beside Numba, NumPy and JAX. docs/performance.md gives the method."""

import os
import runpy
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numba
import numpy as np

import rust_opt

CHECKOUT = Path(__file__).parent.parent
KERNELS = CHECKOUT / "bench/kernels"
DENSE_LAYER = runpy.run_path(str(CHECKOUT / "python/examples/dense_layer.py"))["SOURCE"]
ADD = """
func.func @add(%x: memref<?xf32>, %y: memref<?xf32>, %z: memref<?xf32>) {
  linalg.add ins(%x, %y : memref<?xf32>, memref<?xf32>) outs(%z : memref<?xf32>)
  return
}"""


def shortest(work: Callable[..., object], *arguments: object, number: int = 1) -> float:
    return min(timeit.repeat(lambda: work(*arguments), number=number, repeat=7)) / number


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
        return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(7))

    row("import", seconds("rust_opt"), seconds("numpy"), "NumPy")


def dense_layer() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import jax

    def layer(x: Any, w: Any, b: Any) -> Any:
        return jax.numpy.maximum(x @ w + b, 0)

    def first_call() -> float:
        jax.clear_caches()
        start = time.perf_counter()
        jax.jit(layer)(*arrays).block_until_ready()
        return time.perf_counter() - start

    arrays = [np.ones(shape, np.float32) for shape in [(256, 64), (64, 32), (32,)]]
    ours = shortest(lambda: rust_opt.jit(DENSE_LAYER).main(*arrays))
    row("compile and first call", ours, min(first_call() for _ in range(7)), "JAX")
    jitted, resident = jax.jit(layer), [jax.device_put(array) for array in arrays]
    theirs = shortest(lambda: jitted(*resident).block_until_ready(), number=100)
    row("later calls", shortest(rust_opt.jit(DENSE_LAYER).main, *arrays, number=100), theirs, "JAX")


def kernels() -> None:
    for suite in ["cpu", "loops"]:
        paths = sorted((KERNELS / suite).glob("*.mlir"))
        times = [shortest(rust_opt.jit, path.read_text()) * 1e3 for path in paths]
        spread = f"{min(times):.2f} ms to {max(times):.2f} ms, median {median(times):.2f} ms"
        print(f"jit of kernels/{suite}: {spread}")


if __name__ == "__main__":
    print(f"{'':24}{'rust_opt':>15}{'other':>15}")
    call()
    imports()
    dense_layer()
    kernels()
