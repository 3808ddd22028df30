"""What is to be compiled."""

import os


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
