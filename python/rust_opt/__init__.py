"""Compiles MLIR to machine code in one step, and calls it on NumPy's arrays.

module = rust_opt.jit(source)
y = module.main(x, weights)
"""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Literal

from . import _native
from ._errors import CheckError, CompileError, Error
from ._native import Function
from ._source import Input, read

__all__ = [
    "TARGETS",
    "CheckError",
    "CompileError",
    "Error",
    "Function",
    "Module",
    "compile",
    "jit",
]
__version__: str = _native.VERSION

TARGETS: tuple[str, ...] = tuple(_native.TARGETS)
"""What `compile` takes as a target, beside `native` and the names of processors."""


class Module:
    """A module in memory. `module.name` and `module["name"]` are its public functions.

    Its code and globals are freed when neither it nor any of its functions is left.
    """

    def __init__(self, image: _native.Image, source: Input) -> None:
        self._image = image
        self._source = source
        self._functions: dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            self._functions[name] = self._image.function(name)
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        # A copy that is being made has no image yet.
        if name == "_image":
            raise AttributeError(name)
        if name not in self:
            known = ", ".join(self) or "none"
            raise AttributeError(f"the module has no public function `{name}`; it has {known}")
        # The next lookup does not come here.
        function = self.__dict__[name] = self[name]
        return function

    def __iter__(self) -> Iterator[str]:
        return iter(self._image.names)

    def __contains__(self, name: object) -> bool:
        return name in self._image.names

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<rust_opt.Module of {', '.join(self) or 'no function'}>"

    @property
    def remarks(self) -> list[str]:
        """What `explain=True` printed."""
        return self._image.remarks

    def assembly(self) -> str:
        """The module's code for this machine, compiled again without its checks."""
        features = _native.HOST_FEATURES
        return _native.compile(self._source, "native", features, "asm", False)[0].decode()


def jit(
    source: object,
    *,
    pipeline: str | None = None,
    shared_libs: Iterable[str | os.PathLike[str]] = (),
    checked: bool = True,
    explain: bool = False,
) -> Module:
    """Compiles a module for this machine, ready to call.

    Args:
        source: MLIR text or bytecode, LLVM IR, a `pathlib.Path`, or any object whose `str()` is
            MLIR.
        pipeline: Passes to run first, as `--pass-pipeline` spells them.
        shared_libs: Libraries that define what the module only declares.
        checked: Whether a bad index, shape or integer division raises `CheckError`. Without the
            checks it is undefined, as in C. A `cf.assert` is always checked.
        explain: Prints to standard error which rules fire, and what stops others.

    Raises:
        CompileError: The source is invalid or unsupported, or a symbol or library is missing.
        ValueError: The pipeline does not parse.
    """
    if isinstance(shared_libs, str | os.PathLike):
        raise TypeError("shared_libs is a list of paths, not one")
    given = read(source, pipeline, explain)
    image = _native.jit(given, list(shared_libs), checked)
    _show(image.remarks)
    return Module(image, given)


def compile(
    source: object,
    *,
    target: str | None = None,
    emit: Literal["obj", "asm", "llvm", "hsaco"] = "obj",
    features: str = "",
    pipeline: str | None = None,
    bare_pointers: bool = False,
    explain: bool = False,
) -> bytes:
    """Compiles a module for any target, and gives what `rust-opt --emit` would write.

    Args:
        source: As for `jit`.
        target: One of `TARGETS`, a processor, or `native`. By default, the module's own.
        emit: An ELF object, assembly, LLVM IR, or a code object that a GPU's runtime loads.
        features: As `-mattr` lists them, such as `+dotprod,-lse`.
        pipeline: As for `jit`.
        bare_pointers: Passes static memrefs as plain pointers, and not as descriptors.
        explain: As for `jit`.

    Raises:
        CompileError: The source is invalid or unsupported.
        ValueError: The target, the features, the form or the pipeline is unknown.
    """
    given = read(source, pipeline, explain)
    code, remarks = _native.compile(given, target, features, emit, bare_pointers)
    _show(remarks)
    return code


def _show(remarks: list[str]) -> None:
    for remark in remarks:
        print(remark, file=sys.stderr)
