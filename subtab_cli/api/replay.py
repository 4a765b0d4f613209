"""How much of each next query the preview of the one before it showed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Unpack

from subtab_cli import artifacts
from subtab_cli.api.binning import saved_bins
from subtab_cli.api.subtable import Choosing, with_defaults
from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import track
from subtab_cli.options.reading import Data
from subtab_cli.preview.methods import BUDGET, QUICK, Setup, check_budget, method_names, usable
from subtab_cli.preview.replay import Fragment, fragments, is_query, sessions_in
from subtab_cli.preview.result import SubTable
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.opening import open_table
from subtab_cli.table.queries.query import run_query
from subtab_cli.table.queries.where import interpret, narrow
from subtab_cli.table.scans.fetch import select_rows
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Step:
    """The parts of `query` that the method's preview of `previous` had `shown` and `missed`."""

    method: str
    previous: str
    query: str
    shown: tuple[str, ...]
    missed: tuple[str, ...]


@dataclass(frozen=True)
class Replay:
    steps: tuple[Step, ...]

    @property
    def totals(self) -> dict[str, tuple[int, int]]:
        """For each method, the parts that it showed and the number of all parts."""
        totals: dict[str, tuple[int, int]] = {}
        for step in self.steps:
            shown, parts = totals.get(step.method, (0, 0))
            totals[step.method] = shown + len(step.shown), parts + len(step.shown + step.missed)
        return totals


def replay(
    data: Data,
    queries: str | Path | Sequence[str],
    *,
    methods: str | Sequence[str] = (),
    budget: float | None = BUDGET,
    **given: Unpack[Choosing],
) -> Replay:
    """Preview the result of each query, and look in it for the parts of the next one.

    `queries` is a file or a list; each is SQL on `t`, or a condition. A part is a column that
    the query names, or a test in its WHERE, which is shown if a shown row passes it. The
    other options are `subtable`'s.
    """
    options, reading = with_defaults(given)
    k, l, label, bins = options["k"], options["l"], options["label"], options["bins"]
    check_budget(budget)
    asked = method_names(methods)
    usual = Thresholds(options["min_support"], options["min_confidence"])
    with open_table(data, reading) as table:
        pairs = [pair for session in _sessions(queries) for pair in pairwise(session)]
        if not pairs:
            raise UsageError("--replay needs at least two queries in a row")
        saved = {} if bins is None else saved_bins(table, Path(bins))
        targets = [table.names[at] for at in table.positions(options["target"])]
        if label not in ("auto", "none"):
            table.position(label)
        names = usable(asked or QUICK, asked=bool(asked))

        def previews(result: Table) -> Iterator[tuple[str, SubTable]]:
            kept = tuple(result.positions([name for name in targets if name in result.names]))
            alike = {n: b for n, b in saved.items() if b.column in result.sample.table.columns}
            chosen = fit_bins(result.sample, options["bin_count"], usual.share(result.size), alike)
            own_label = label if label in ("none", *result.names) else "auto"
            setup = Setup(result, chosen, replace(usual, targets=kept), options["alpha"], own_label)
            return ((name, setup.preview(name, k, l, budget)) for name in names)

        steps = (_steps(table, *pair, previews) for pair in track(pairs, "Replaying", len(pairs)))
        return Replay(tuple(step for own in steps for step in own))


def _sessions(queries: str | Path | Sequence[str]) -> list[list[str]]:
    if not isinstance(queries, str | Path):
        return [list(queries)]
    try:
        return sessions_in(artifacts.read_bytes(Path(queries)).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{queries} is not a list of queries in UTF-8 text") from None


def _steps(
    table: Table,
    previous: str,
    query: str,
    previews: Callable[[Table], Iterator[tuple[str, SubTable]]],
) -> Iterator[Step]:
    parts = fragments(table.engine, query, table.names, _blame(query))
    _check(table, query)
    with blaming(_blame(previous), table):
        result = _result(table, previous)
        for name, preview in previews(result):
            shown = [part for part in parts if _shows(result, preview, part)]
            missed = (part.text for part in parts if part not in shown)
            yield Step(name, previous, query, tuple(part.text for part in shown), tuple(missed))


def _blame(query: str) -> str:
    return f'--replay, in "{query[:60]}"'


def _check(table: Table, step: str) -> None:
    """A session's last query is never previewed, and a typo in it would pass for no part."""
    _result(table.filter("false"), step)


def _result(table: Table, step: str) -> Table:
    if not is_query(step):
        return narrow(table, step, _blame(step))
    try:
        return replace(run_query(table.engine, step, table, table.seed), seed=table.seed)
    except UsageError as error:
        raise UsageError(str(error).replace("--sql", _blame(step), 1)) from error


def _shows(result: Table, preview: SubTable, part: Fragment) -> bool:
    if not set(part.columns) <= set(preview.columns):
        return False
    if part.test is None:
        return True
    try:
        passes = interpret(result, part.test)
    except UsageError:  # the result has a column of that name but of another type
        return False
    return any(row[0] for row in select_rows(result, preview.rows, [passes]).values())
