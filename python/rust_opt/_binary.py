"""Turns bytecode and bitcode into text in another process, since their readers trust their input.

Such a process starts with the first binary source, and serves until it fails or this one ends.
"""

import atexit
import contextlib
import os
import pickle
import resource
import signal
import subprocess
import sys

from . import _native
from ._errors import Error, from_diagnostics
from ._source import Input

_START = f"import sys; sys.path[:0] = sys.argv[1:]; import {__name__} as reader; reader.serve()"

_idle: dict[int, list[subprocess.Popen[bytes]]] = {}
"""By the process that started them. A fork must not talk to its parent's."""


def as_text(binary: Input) -> bytes:
    idle = _idle.setdefault(os.getpid(), [])
    try:
        reader = idle.pop()
    except IndexError:
        reader = _start(binary)
    if reader.poll() is not None:
        _stop(reader)
        return as_text(binary)
    assert reader.stdin and reader.stdout
    answer: bytes | Error = _error(binary, "invalid", "is corrupt")
    try:
        pickle.dump((binary.source, binary.name), reader.stdin)
        reader.stdin.flush()
        answer = pickle.load(reader.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        pass
    finally:
        # Bad input may have harmed one that still answers.
        (idle.append if isinstance(answer, bytes) else _stop)(reader)
    if isinstance(answer, Error):
        raise answer
    return answer


def _error(binary: Input, kind: str, problem: str) -> Error:
    message = f"'{binary.name}' {problem}"
    return from_diagnostics(kind, [(message, None, message)], binary.name, b"")


def _start(binary: Input) -> subprocess.Popen[bytes]:
    if sys.executable and not hasattr(sys, "frozen"):
        folder = os.path.dirname(os.path.dirname(__file__))
        with contextlib.suppress(OSError):
            reader = subprocess.Popen(
                [sys.executable, "-S", "-c", _START, folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                start_new_session=True,
            )
            if reader.stdout and reader.stdout.read(1) == b"\0":
                return reader
            _stop(reader)
    raise _error(binary, "unsupported", "is binary, and no Python can be started to read it")


def _stop(reader: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), reader:
        reader.kill()


@atexit.register
def _stop_all() -> None:
    for reader in _idle.pop(os.getpid(), []):
        _stop(reader)


def serve() -> None:
    """A wrong count in the input must not take all the machine's memory, or for ever."""
    answers = sys.stdout.buffer
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers.write(b"\0")
    while True:
        answers.flush()
        source, name = pickle.load(sys.stdin.buffer)
        _, most = resource.getrlimit(resource.RLIMIT_AS)
        room = 2**31 + 256 * len(source)
        resource.setrlimit(resource.RLIMIT_AS, (room if most < 0 else min(room, most), most))
        signal.alarm(10 + len(source) // 2**16)
        binary = Input(source, None, False)
        binary.name = name
        try:
            pickle.dump(_native.as_text(binary), answers)
        except Error as error:
            pickle.dump(error, answers)
        signal.alarm(0)
