"""How the gate judges what the reader mended or skipped."""

from collections.abc import Iterable, Mapping
from typing import Literal

from subtab_cli.table.events import EventKind, ReadEvent

Level = Literal["accept", "info", "warning", "error"]
#: The `[reader]` section of a checks file: a level by kind of event, and one for the `OTHERS`.
Levels = Mapping[str, Level]
OTHERS = "others"

#: These mean that data is lost or in the wrong column. The other kinds occur in sound files.
_ERRORS = (
    EventKind.SHORT_ROWS,
    EventKind.LONG_ROWS,
    EventKind.ABSENT_COLUMNS,
    EventKind.ERROR_MESSAGES,
)


def level_of(kind: EventKind, levels: Levels) -> Level:
    return levels.get(kind) or levels.get(OTHERS) or ("error" if kind in _ERRORS else "warning")


def learn_levels(events: Iterable[ReadEvent]) -> Levels:
    """Warn of the kinds that the good batches had, and fail on any other."""
    seen: dict[str, Level] = {event.kind.value: "warning" for event in events}
    return {**seen, OTHERS: "error"}
