"""One stop on the trail: its rows as far as they are loaded, and the cursor among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich.text import Text

from subtab_cli.api.explorer.overview import ColumnDistribution, Overview, Row
from subtab_cli.api.explorer.subset import Order, RowSubset
from subtab_cli.render.explorer.columns import cell_texts
from subtab_cli.tui.view import ScreenView, clamped

if TYPE_CHECKING:
    from subtab_cli import Finding

#: A page has so many rows, or fewer if they would hold more cells than this.
_PAGE_ROWS, _FEWEST_PAGE_ROWS, _PAGE_CELLS = 100, 20, 10_000
#: So many pages are kept, which is several screens in both directions.
_KEPT_PAGES = 24


class Page:
    """Rows that were read together. A column's cells are formatted when it is first shown."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._texts: dict[str, list[Text]] = {}

    def texts(self, column: ColumnDistribution) -> list[Text]:
        if (name := column.name) not in self._texts:
            self._texts[name] = cell_texts(column, [row.cells[name] for row in self.rows])
        return self._texts[name]


@dataclass(eq=False)
class Place:
    subset: RowSubset
    overview: Overview
    #: The hidden columns that the overview was last asked for without, and whether the source was
    #: revised by then.
    asked: tuple[tuple[str, ...], bool]
    #: The views from which this place was reached. Undo opens them again.
    origin: Sequence[ScreenView] = ()
    all_rows: bool = False
    order: Order | None = None
    cursor: int = 0
    top: int = 0
    pages: dict[int, Page] = field(default_factory=dict)
    #: A column only widens as rows come into view, so that the grid does not jitter.
    widths: dict[str, int] = field(default_factory=dict)
    #: The findings of each column that was profiled, or None where that failed.
    findings: dict[str, Sequence["Finding"] | None] = field(default_factory=dict)
    #: The views that were opened here, by what they ask, so that asking again takes no time.
    answers: dict[object, ScreenView] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._preview = Page(self.overview.rows)
        rows = _PAGE_CELLS // len(self.overview.columns)
        self.page_rows = max(_FEWEST_PAGE_ROWS, min(_PAGE_ROWS, rows))

    @property
    def count(self) -> int:
        """The number of rows that the cursor can reach."""
        return self.overview.size if self.all_rows else len(self.overview.rows)

    @property
    def row(self) -> Row | None:
        """The row under the cursor, if it is loaded."""
        found = self.locate(self.cursor)
        return found[0].rows[found[1]] if found else None

    def locate(self, position: int) -> tuple[Page, int] | None:
        """The page that holds a position, if it is loaded, and the position within it."""
        number, at = divmod(position, self.page_rows) if self.all_rows else (0, position)
        page = self.pages.get(number) if self.all_rows else self._preview
        return (page, at) if page and at < len(page.rows) else None

    def move(self, rows: int) -> None:
        self.cursor = clamped(self.cursor + rows, self.count)

    def show_preview(self) -> None:
        self.show_all(None, 0)
        self.all_rows = False

    def show_all(self, order: Order | None, position: int) -> None:
        if order != self.order:
            self.pages = {}
        self.all_rows, self.order = True, order
        self.cursor = clamped(position, self.count)

    def renew(self, overview: Overview, *, same_rows: bool) -> None:
        if not same_rows or overview.columns.keys() - self.overview.columns.keys():
            self.pages = {}
        self.overview, self._preview = overview, Page(overview.rows)
        self.move(0)

    def missing_page(self, height: int) -> int | None:
        """The page to read next: the cursor's, then those on the screen, then those around it."""
        near = (*range(self.top, self.top + 2 * height), self.top - height)
        wanted = (clamped(at, self.count) // self.page_rows for at in (self.cursor, *near))
        return next((n for n in wanted if n not in self.pages), None) if self.all_rows else None

    def forget_far_pages(self) -> None:
        here = self.cursor // self.page_rows
        for number in sorted(self.pages, key=lambda n: abs(n - here))[_KEPT_PAGES:]:
            del self.pages[number]
