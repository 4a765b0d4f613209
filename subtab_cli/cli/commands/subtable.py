"""Preview a table as a few informative rows and columns (the default)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.subtable import SubTableOptions

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable


@command_with_formats("html")
def subtable(options: SubTableOptions, source: Source, output: Output) -> None:
    """\b
    Example: subtab flights.parquet --where "month = 7" --target arr_delay

    Preview a table as a few real rows and columns that show its rules and its variety. The table
    is read once, and only a sample of it is held in memory. A --target is always shown, and only
    rules about it count. Without -l, only the columns that fit the terminal are shown. -f html
    gives a page.
    """
    from subtab_cli.api.subtable import fitted_subtable

    def fits(result: "SubTable") -> Callable[[Sequence[str]], int]:
        from subtab_cli.render.subtable import SubTableView

        return SubTableView(result).columns_that_fit(output.width)

    fitted = output.format("html") == "table" and "l" not in options
    with _importing("subtab_cli.api.previews", "subtab_cli.render.subtable_html"):
        result = fitted_subtable(source.data, options, fits if fitted else None)
    from subtab_cli.render.subtable_html import SubTablePage

    output.emit(SubTablePage(result), "html")


@contextmanager
def _importing(*modules: str) -> Iterator[None]:
    """Import modules on another thread while the block runs.

    DuckDB releases the GIL during a scan, so the two overlap. If the block imports one of the
    modules itself, it waits until the thread has finished that import.
    """

    def load() -> None:
        with suppress(Exception):  # the main thread's own import raises the error again
            for module in modules:
                import_module(module)

    thread = Thread(target=load)
    thread.start()
    try:
        yield
    finally:
        thread.join()
