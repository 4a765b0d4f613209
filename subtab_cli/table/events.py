"""What the reader repaired or skipped. Every command prints a note, and `check` judges it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from subtab_cli.notes import note


class EventKind(StrEnum):
    """The values are the keys of the `[reader]` section of a checks file."""

    SHORT_ROWS = "short_rows"
    LONG_ROWS = "long_rows"
    STRAY_QUOTES = "stray_quotes"
    EMPTY_ROWS = "empty_rows"
    TITLE_LINES = "title_lines"
    FOOTER_LINES = "footer_lines"
    TOTAL_ROWS = "total_rows"
    ROW_COUNT_LINES = "row_count_lines"
    UNKNOWN_LINES = "unknown_lines"
    COMMENT_LINES = "comment_lines"
    REPEATED_HEADERS = "repeated_headers"
    OTHER_TABLES = "other_tables"
    PARTIAL_TABLES = "partial_tables"
    ERROR_MESSAGES = "error_messages"
    ABSENT_COLUMNS = "absent_columns"
    RENAMED_COLUMNS = "renamed_columns"
    EMPTY_FILES = "empty_files"
    SKIPPED_FILES = "skipped_files"
    VERSIONED_FILES = "versioned_files"
    MERGED_CELLS = "merged_cells"
    UNSAVED_FORMULAS = "unsaved_formulas"


@dataclass(frozen=True)
class ReadEvent:
    """`count` is the number of rows, lines, columns, files or cells that were affected."""

    kind: EventKind
    count: int
    message: str


_recorded: ContextVar[list[ReadEvent] | None] = ContextVar("read_events", default=None)


def report_event(kind: EventKind, count: int, message: str) -> None:
    """Print a note, and add the event to the table that is being read."""
    note(message)
    if (events := _recorded.get()) is not None:
        events.append(ReadEvent(kind, count, message))


@contextmanager
def recording_events() -> Iterator[list[ReadEvent]]:
    """Collect the events that this thread reports within the block."""
    events: list[ReadEvent] = []
    token = _recorded.set(events)
    try:
        yield events
    finally:
        _recorded.reset(token)
