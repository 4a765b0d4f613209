"""Removing cell values from the notes and errors that `check` prints, since CI logs are shared."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from subtab_cli.errors import InputError
from subtab_cli.notes import MASK, log, note


@contextmanager
def masking_messages() -> Iterator[set[str]]:
    """Mask the quoted text in the block's notes and input errors.

    The caller adds column names to the yielded set, and those stay readable. The names are known
    only once the table is open, so notes are delayed until the block ends. A note's own `masked`
    wording is used where it has one.
    """
    names: set[str] = set()
    delayed: list[str] = []

    def delay(record: logging.LogRecord) -> bool:
        delayed.append(getattr(record, "masked", record.getMessage()))
        return False

    log.addFilter(delay)
    try:
        yield names
    except InputError as error:
        error.args = (mask_quoted(str(error), names),)
        raise
    finally:
        log.removeFilter(delay)
        for message in delayed:
            note(mask_quoted(message, names))


def mask_quoted(message: str, names: Collection[str]) -> str:
    """A message with `MASK` in place of the text in double quotes, unless that is one of `names`.

    A cell may itself contain quotes, so the mask runs on to the message's last quotation mark.

    >>> mask_quoted('kept "age" ("Al "Bud" Li" is no integer) as text', ["age"])
    'kept "age" (*** is no integer) as text'
    """
    for quoted in re.finditer('"[^"]*"', message):
        if quoted[0][1:-1] not in names:
            return message[: quoted.start()] + MASK + message[message.rindex('"') + 1 :]
    return message
