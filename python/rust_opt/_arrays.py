"""The uncommon cases of a call, for the native module."""

import numbers
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUMPY_NAMES = {
    "i1": "bool",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
_SIGNS = {"i": ["int", "uint"], "si": ["int"], "ui": ["uint"]}


def dtypes(element: str, whole: str) -> list[np.dtype[Any]]:
    """The dtypes that stand for an element of the type `whole`. A result has the first."""
    if element in _NUMPY_NAMES:
        return [np.dtype(_NUMPY_NAMES[element])]
    if integer := re.fullmatch(r"([su]?i)(8|16|32|64)", element.replace("index", "i64")):
        return [np.dtype(sign + integer[2]) for sign in _SIGNS[integer[1]]]
    if element == "bf16" or element.startswith("f8E"):
        try:
            import ml_dtypes
        except ImportError as error:
            raise TypeError(f"`{whole}` needs the package ml_dtypes") from error
        name = "bfloat16" if element == "bf16" else "float8_" + element[2:].lower()
        if hasattr(ml_dtypes, name):
            return [np.dtype(getattr(ml_dtypes, name))]
    raise TypeError(f"no Python value stands for `{whole}`")


def view(value: Any) -> NDArray[Any]:
    """An array over the memory of anything with the buffer protocol or DLPack."""
    if isinstance(value, np.generic):
        array = np.asarray(value)
        # It is a copy, so a write would be lost.
        array.flags.writeable = False
        return array
    try:
        return np.asarray(memoryview(value))
    except (TypeError, ValueError, BufferError):
        if not hasattr(value, "__dlpack__"):
            raise TypeError(f"a {type(value).__name__} is no array") from None
    try:
        return np.from_dlpack(value)
    except (RuntimeError, BufferError) as error:
        # NumPy's DLPack has no bf16 or f8. Their owner may still lend them, or give a copy.
        if not hasattr(value, "__array__"):
            raise TypeError(str(error)) from error
    array = np.asarray(value).view()
    array.flags.writeable = False
    return array


def copy(array: NDArray[Any]) -> NDArray[Any]:
    return np.array(array, order="C", copy=True)


def scalar_bits(value: Any, dtype: np.dtype[Any]) -> int:
    if not isinstance(value, numbers.Number | np.generic) or isinstance(value, np.flexible):
        raise TypeError(f"a {type(value).__name__} is no number")
    number = complex(value) if dtype.kind == "c" else float(value)  # type: ignore[arg-type]
    return int.from_bytes(np.array(number, dtype).tobytes(), "little")


def scalar_from(bits: bytes, dtype: np.dtype[Any]) -> Any:
    return np.frombuffer(bits, dtype)[0]
