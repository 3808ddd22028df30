"""Small models in JAX, each with the types of its arguments."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Argument = tuple[Any, tuple[int, ...]]


def f32(*shape: int) -> Argument:
    return np.float32, shape


def normalized(x: Any, gain: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5) * gain + bias


def transformer(x: Any, *weights: Any) -> Any:
    """One block, with two heads of causal attention."""
    *projections, merge, up, down, gain, bias = weights
    inputs = normalized(x, gain, bias)
    q, k, v = ((inputs @ each).reshape(8, 2, 16) for each in projections)
    scores = jnp.einsum("qhd,khd->hqk", q, k) / 4
    shares = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((8, 8), bool)), scores, -1e9))
    x = x + jnp.einsum("hqk,khd->qhd", shares, v).reshape(8, 32) @ merge
    return x + jax.nn.gelu(normalized(x, gain, bias) @ up) @ down


DFT = np.fft.fft(np.eye(32)).astype(np.complex64)

MODELS: dict[str, tuple[Callable[..., Any], list[Argument]]] = {
    "add_bf16": (lambda x, y: x * y + x, [(jnp.bfloat16, (2048,))] * 2),
    "argmax": (lambda x: jnp.argmax(x, -1), [f32(16, 128)]),
    "bias_relu": (lambda x, b: jnp.maximum(x + b, 0), [f32(32, 128), f32(128)]),
    "complex_mul": (lambda x, y: x * jnp.conj(y) + abs(x), [(np.complex64, (256,))] * 2),
    "dequant_fp8": (lambda x: x.astype(np.float32) * 2, [(jnp.float8_e4m3fn, (256,))]),
    "dft_table": (lambda x: DFT @ x, [(np.complex64, (32,))]),
    "int4": (lambda x: x.astype(jnp.int4).astype(np.int32) * 3, [(np.int8, (256,))]),
    "matmul": (lambda a, b: a @ b, [f32(32, 32)] * 2),
    "matmul_i8": (
        lambda a, b: jnp.matmul(a, b.T, preferred_element_type=np.int32),
        [(np.int8, (16, 128))] * 2,
    ),
    "mlp": (
        lambda x, w, b, v: jnp.maximum(x @ w + b, 0) @ v,
        [f32(8, 32), f32(32, 64), f32(64), f32(64, 16)],
    ),
    "quantize": (lambda x: jnp.clip(jnp.round(x * 50), -128, 127).astype(np.int8), [f32(4096)]),
    "saxpy": (lambda x, y: 2.5 * x + y, [f32(4096)] * 2),
    "softmax": (jax.nn.softmax, [f32(16, 128)]),
    "transformer": (
        transformer,
        [f32(8, 32), *[f32(32, 32)] * 4, f32(32, 64), f32(64, 32), f32(32), f32(32)],
    ),
    "transpose": (lambda x: x.T, [f32(64, 64)]),
}
