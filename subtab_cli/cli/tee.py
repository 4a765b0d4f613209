"""`--tee`: standard input goes on down the pipe, and the command's result goes to stderr."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, BinaryIO

from subtab_cli.errors import SubtabError


class _Tee(io.RawIOBase):
    """Reads one stream, and writes what it reads to another for as long as that is open."""

    def __init__(self, source: Any, sink: BinaryIO) -> None:
        self._source, self._sink = source, sink

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._source.read1(len(buffer))
        buffer[: len(chunk)] = chunk
        try:
            self._sink.write(chunk)
            self._sink.flush()
        except BrokenPipeError:
            # The next program has seen enough, but the result is still of the whole input.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._sink.fileno())
        return len(chunk)


@contextmanager
def teeing() -> Iterator[None]:
    """Copy to stdout whatever the block reads from stdin, and then the unread rest.

    Meanwhile, what the block prints goes to stderr.
    """
    stdin = sys.stdin
    tee = io.BufferedReader(_Tee(stdin.buffer, sys.stdout.buffer))
    sys.stdin = wrapped = io.TextIOWrapper(tee, encoding="utf-8")
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SubtabError:
        # A table that subtab cannot read must still arrive whole.
        _drain(wrapped.buffer)
        raise
    else:
        _drain(wrapped.buffer)
    finally:
        sys.stdin = stdin


def _drain(stream: BinaryIO) -> None:
    while stream.read(1 << 20):
        pass
