"""The exceptions, which show their place as a compiler does."""

Position = tuple[str, int, int]

_WIDEST_QUOTE = 160


class Error(Exception):
    """A failure at a place in a module.

    Attributes:
        kind: `invalid`, `target`, `unsupported`, `link`, `check`, or `internal` for a bug.
        message: What is wrong, without the place.
        file, line, column: The place, or None if the location has none.
    """

    kind: str = "internal"
    message: str = ""
    file: str | None = None
    line: int | None = None
    column: int | None = None


class CompileError(Error):
    """A module is invalid or unsupported, or needs a symbol that is missing."""


class CheckError(Error, AssertionError):
    """A `cf.assert` or a check failed in a call. Memref arguments may be partly written."""


for _class in (Error, CompileError, CheckError):
    _class.__module__ = "rust_opt"


def from_diagnostics(
    kind: str, diagnostics: list[tuple[str, Position | None, str]], name: str, source: bytes
) -> Error:
    """Each diagnostic is its message, its position, and the two as one line."""
    lines = []
    for _, position, whole in diagnostics:
        lines.append(whole)
        if position is not None and position[0] == name:
            lines += _quote(source, position[1], position[2])
    error = (CheckError if kind == "check" else CompileError)("\n".join(lines))
    error.kind = kind
    error.message, position, _ = diagnostics[0]
    if position is not None:
        error.file, error.line, error.column = position
    return error


def _quote(source: bytes, line: int, column: int) -> list[str]:
    lines = source.split(b"\n", line)
    if line > len(lines) or b"\0" in lines[line - 1]:
        return []
    start = max(0, column - _WIDEST_QUOTE // 2) if len(lines[line - 1]) > _WIDEST_QUOTE else 0
    shown = lines[line - 1][start : start + _WIDEST_QUOTE].replace(b"\t", b" ")
    indent = len(shown[: max(0, column - 1 - start)].decode(errors="replace"))
    return ["  " + shown.decode(errors="replace").rstrip(), "  " + " " * indent + "^"]
