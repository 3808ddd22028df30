import os
from typing import Any, final

from ._source import Input

VERSION: str
TARGETS: list[str]
HOST_FEATURES: str

@final
class Function:
    """A compiled function. Call it with an array or a number for each parameter."""

    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> str: ...
    def __call__(self, *arguments: object) -> Any: ...

@final
class Image:
    @property
    def names(self) -> list[str]: ...
    @property
    def remarks(self) -> list[str]: ...
    def function(self, name: str) -> Function: ...

def as_text(input: Input) -> bytes: ...
def jit(input: Input, libraries: list[str | os.PathLike[str]], checked: bool) -> Image: ...
def compile(
    input: Input, target: str | None, features: str, emit: str, bare_pointers: bool
) -> tuple[bytes, list[str]]: ...
