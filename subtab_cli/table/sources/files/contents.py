"""The tables that a database or a workbook holds, with their sizes."""

from dataclasses import dataclass

from subtab_cli.errors import UsageError
from subtab_cli.spelling import option
from subtab_cli.words import listing, plural

#: A message of one line has room for about this many tables.
MOST_LISTED = 8


@dataclass(frozen=True)
class TableSize:
    """`kind` is table, view or sheet. A size is None if finding it could take long."""

    name: str
    kind: str
    rows: int | None = None
    columns: int | None = None
    #: Whether `rows` is the database's own estimate.
    estimated: bool = False

    def __str__(self) -> str:
        if self.rows is None or self.columns is None:
            return f"{self.name} ({self.kind})"
        rows = "about " * self.estimated + plural(self.rows, "row")
        return f"{self.name} ({rows} × {plural(self.columns, 'column')})"


@dataclass(frozen=True)
class Contents:
    source: str
    tables: tuple[TableSize, ...]


class SeveralTablesError(UsageError):
    """The user must choose among the `contents` of a database."""

    def __init__(self, contents: Contents) -> None:
        held = listing(list(map(str, contents.tables)), most=MOST_LISTED)
        super().__init__(f"{contents.source} holds {held}; pick one with {option('table')}")
        self.contents = contents
