"""Keeping cells out of a log when a note, an error or a check quotes them."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from subtab_cli.errors import InputError
from subtab_cli.notes import MASK, log, note


@contextmanager
def discreet() -> Iterator[set[str]]:
    """Hold notes back to the end, then mask all that they quote but the names put in the set."""
    names: set[str] = set()
    held: list[str] = []

    def hold(record: logging.LogRecord) -> bool:
        held.append(vars(record)["masked"])
        return False

    log.addFilter(hold)
    try:
        yield names
    except InputError as error:
        error.args = (unquoted(str(error), names),)
        raise
    finally:
        log.removeFilter(hold)
        for message in held:
            note(unquoted(message, names))


def unquoted(message: str, names: Collection[str]) -> str:
    """A cell may hold quotes itself, so all from the first strange quote to the last one goes.

    >>> unquoted('kept "age" ("Al "Bud" Li" is no integer) as text', ["age"])
    'kept "age" (*** is no integer) as text'
    """
    for quoted in re.finditer('"[^"]*"', message):
        if quoted[0][1:-1] not in names:
            return message[: quoted.start()] + MASK + message[message.rindex('"') + 1 :]
    return message
