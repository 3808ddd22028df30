"""What is to be compiled."""

import os

_MAGIC_NUMBERS = (b"ML\xefR", b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


class Input:
    """A source as bytes, with the name that its locations get."""

    def __init__(self, source: object, pipeline: str | None, explain: bool) -> None:
        self.name = "<source>"
        self.pipeline = pipeline
        self.explain = explain
        if isinstance(source, os.PathLike):
            self.name = os.fsdecode(source)
            with open(source, "rb") as file:
                self.source = file.read()
        elif isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
        else:
            self.source = str(source).encode()


def read(source: object, pipeline: str | None, explain: bool) -> Input:
    """The same, and always text."""
    given = Input(source, pipeline, explain)
    if given.source.removeprefix("\ufeff".encode()).startswith(_MAGIC_NUMBERS):
        # Its imports take longer than all the rest.
        from ._binary import as_text

        given.source = as_text(given)
        given.name += ".mlir"
    return given
