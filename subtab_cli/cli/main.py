"""The entry point, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

import click

from subtab_cli import files
from subtab_cli.cli import watcher
from subtab_cli.cli.app import root
from subtab_cli.cli.stderr import say, showing_notes
from subtab_cli.errors import SubtabError, explained

_received: list[int] = []


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        with showing_notes(), files.guarding_inputs():
            code = _invoke(list(arguments))
            sys.stdout.flush()
            return code
    except BrokenPipeError:
        # Python would complain at exit about what is still buffered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KeyboardInterrupt, click.Abort):
        return 130
    except Exception as error:
        if _received:
            return 130
        message, code = _explain(error)
        if code == SubtabError.exit_code and os.environ.get("SUBTAB_DEBUG"):
            raise
        say(message)
        return code


def _invoke(arguments: list[str]) -> int:
    # Not click's own `main`, which would answer a closed pipe with exit code 1.
    command = root()
    try:
        with command.make_context("subtab", arguments) as context:
            command.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    return 0


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, click.ClickException):
        return error.format_message(), 2
    return explained(error)


def _terminate(number: int, _frame: FrameType | None) -> NoReturn:
    """Unwind as on Ctrl-C, so that temporary files are removed."""
    _received.append(number)
    raise KeyboardInterrupt


def _reopen_closed_streams() -> None:
    """Treat a stream that the caller closed, as with `>&-`, like /dev/null.

    Otherwise the next file to be opened would take its descriptor, and get its output.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115


def main() -> NoReturn:
    _reopen_closed_streams()
    # subtab's matrices are small: more BLAS threads would only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and collecting would slow them.
    gc.set_threshold(200_000, 20, 100)
    for number in watcher.stopping_signals():
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _terminate)
    watcher.start()
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(128 + _received[0] if _received else code)
