"""Preview a table as a few informative rows and columns (the default)."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.importing import importing
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.notes import note
from subtab_cli.options.subtable import SubTableOptions
from subtab_cli.words import plural

if TYPE_CHECKING:
    from subtab_cli.preview.previewer import Fits


@command_with_formats("html")
def subtable(options: SubTableOptions, source: Source, output: Output) -> None:
    """\b
    Example: subtab flights.parquet --where "month = 7" --target arr_delay

    Preview a table as a few real rows that keep its proportions, with the shape of every column.
    Only a sample is held in memory, and a large source is read only in part, unless you give
    --exact. A --target is always shown, with a row of each class. Without -k and -l, a terminal
    shows all the columns that fit, and a short result whole. -f html gives a page. To write all
    rows, use `subtab rows`.
    """
    from subtab_cli.api.subtable import fitted_subtable
    from subtab_cli.table.sources.files.contents import SeveralTablesError

    format_ = output.format()
    screen = _Screen(output) if format_ == "table" else None
    try:
        with importing("subtab_cli.api.previews", "subtab_cli.render.subtable_html"):
            result = fitted_subtable(source.data, options, screen)
    except SeveralTablesError as several:
        # The list answers a first look at a database, but not a request for some rows or a file.
        if options or source.reading or output.file or format_ == "html":
            raise
        from subtab_cli.render.contents import ContentsView

        output.emit(ContentsView(several.contents))
        return
    from subtab_cli.render.subtable_html import SubTablePage

    output.emit(SubTablePage(result))
    if output.file and (result.idle or result.omitted or not result.is_whole):
        rows = f"{len(result.rows):,} of {plural(result.total_rows, 'row')}"
        columns = f"{len(result.columns):,} of {plural(result.total_columns, 'column')}"
        note(f"{output.file} holds {rows} and {columns}; `subtab rows` writes them all")
    elif result.head and format_ not in ("table", "markdown", "html"):
        note(f"these are the first {result.head} rows and a spread; `subtab rows` writes them all")


@dataclass(frozen=True)
class _Screen:
    output: Output

    @property
    def rows(self) -> int:
        from subtab_cli.render.subtable import rows_that_fit
        from subtab_cli.render.terminal import height_of

        return rows_that_fit(height_of(None if self.output.file else sys.stdout))

    def fits(self, *, whole: bool) -> "Fits":
        from subtab_cli.render.subtable import columns_that_fit

        return partial(columns_that_fit, self.output.width, not whole, lines=self.rows * whole)
