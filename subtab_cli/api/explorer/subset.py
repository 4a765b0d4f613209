"""The rows at the end of a trail, and what a viewer asks of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from subtab_cli.api.explorer.overview import Overview, Row, read_rows
from subtab_cli.api.explorer.source import ExploredSource
from subtab_cli.api.explorer.steps import Step, condition_of
from subtab_cli.api.open_table import OpenTable, kept_open, scanning
from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.scans.paging import Pages, PagesInOrder, SortedPages
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Order:
    column: str
    descending: bool = False


class RowSubset:
    """Its methods scan, so call them from one thread. `hidden` columns are left out of answers."""

    def __init__(self, source: ExploredSource, steps: Sequence[Step] = ()) -> None:
        self.source, self.steps = source, tuple(steps)
        self._opened: OpenTable | None = None
        self._pages: dict[Order | None, Pages] = {}

    def then(self, step: Step) -> "RowSubset":
        return RowSubset(self.source, [*self.steps, step])

    @property
    def opened(self) -> OpenTable:
        """The rows, in every column. The whole trail is one `where`, as in a printed command."""
        whole = self.source.read()
        if self.steps and self._opened is None:
            self._opened = kept_open(whole, {"where": condition_of(self.steps)})
        return self._opened or whole

    def close(self) -> None:
        if self._opened is not None:
            self._opened.close()

    def options(self, hidden: Sequence[str]) -> Reading:
        """What any function takes besides `opened`, to answer for the columns that are shown."""
        return {"exclude": list(hidden), "seed": self.source.reading.get("seed", 0)}

    def overview(self, k: int, hidden: Sequence[str], *, confirm: bool = False) -> Overview:
        """Of the whole table, this uses the first look until the source is read in full."""
        opened = self.opened if self.steps else self.source.known
        with open_table(opened, self.options(hidden)) as table, blaming("the condition"):
            overview = Overview.of(table, self.source.overall(), k, confirm=confirm)
            if table.are_real(overview.preview.rows):
                return overview
        self.source.read()
        return self.overview(k, hidden, confirm=confirm)

    def page(self, overview: Overview, order: Order | None, start: int, count: int) -> list[Row]:
        """Up to `count` rows from a position on, which counts from 0."""
        with self._paging(order) as pages:
            return read_rows(pages.table, pages.numbers(start, count), overview.columns)

    def find(self, text: str, names: Sequence[str], order: Order | None, start: int) -> int | None:
        """The next position at which a named column holds the text. The search wraps round."""
        with self._paging(order) as pages:
            columns = [pages.table.column(name) for name in names]
            found = pages.find(text, columns, start)
            return pages.find(text, columns, 0) if found is None and start else found

    def position(self, number: int) -> int:
        """The position in the source's order of the row with this number, or else of the next."""
        with scanning(self.opened) as table:
            return self._in_order(table).position(number)

    def nested_cells(self, number: int, names: Sequence[str]) -> dict[str, str]:
        """A row's lists and records, as indented JSON."""
        with scanning(self.opened) as table:
            columns = [c for c in map(table.column, names) if c.kind is Kind.NESTED]
            texts = [f"json_pretty(to_json({column.sql}))" for column in columns]
            cells = select_rows(table, [number], texts)[number] if columns else ()
            return {c.name: text for c, text in zip(columns, cells, strict=True) if text}

    @contextmanager
    def _paging(self, order: Order | None) -> Iterator[Pages]:
        with scanning(self.opened) as table:
            if order is not None and order not in self._pages:
                column = table.sample.table.column(order.column)
                self._pages[order] = SortedPages(table, column, descending=order.descending)
            yield self._in_order(table) if order is None else self._pages[order]

    def _in_order(self, table: Table) -> PagesInOrder:
        pages = self._pages.setdefault(None, PagesInOrder(table))
        assert isinstance(pages, PagesInOrder)
        return pages
