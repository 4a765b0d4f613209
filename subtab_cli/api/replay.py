"""Replaying a session of queries, to measure how much of each query the last preview showed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Unpack

from subtab_cli import artifacts
from subtab_cli.api.binning import saved_bins
from subtab_cli.api.stored import open_binned
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import parse_targets, target_positions
from subtab_cli.notes import track
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.evaluate import MethodsOptions
from subtab_cli.options.reading import Data, listed
from subtab_cli.options.subtable import LABEL_MODES, QUICK_METHODS, check_budget
from subtab_cli.preview.methods import MethodRunner, usable_methods
from subtab_cli.preview.replay import Replay, ReplayStep, fragments, is_query, sessions_in
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.queries.query import run_query
from subtab_cli.table.queries.where import narrow
from subtab_cli.table.scans.nesting import flattened
from subtab_cli.table.table import Table

#: How many characters of a faulty query an error quotes.
_QUOTED_LENGTH = 60


@public
def replay(
    data: Data, queries: str | Path | Sequence[str], **options: Unpack[MethodsOptions]
) -> Replay:
    """Preview the result of each query, and look in it for the parts of the next one.

    `queries` is a file or a list; each is SQL on `t`, or a condition. A part is a column that
    the query names, or a test in its WHERE, which is shown if a shown row passes it. `methods`
    and `budget` are as for `compare`, and the other options are `subtable`'s.
    """
    own = with_defaults(MethodsOptions, options)
    check_budget(own["budget"])
    methods = usable_methods(own["methods"], QUICK_METHODS)
    with open_binned(data, options) as table:
        pairs = [pair for session in _sessions(queries) for pair in pairwise(session)]
        if not pairs:
            raise UsageError(f"{option('queries')} needs at least two queries in a row")
        saved = {} if own["bins"] is None else saved_bins(table, own["bins"])
        parsed = parse_targets(table, listed(own["target"]))
        targets = [table.names[at] for at in target_positions(parsed)]
        if own["label"] not in LABEL_MODES:
            table.position(own["label"])  # raises for an unknown column

        def steps(previous: str, query: str) -> Iterator[ReplayStep]:
            parts = fragments(table.engine, query, table.names, _origin(query))
            # A session's last query is never previewed, so run it on no rows to report its errors.
            _run(table.filter("false"), query)
            with blaming(_origin(previous), table):
                result = _run(table, previous)
                runner = _runner(result, own, targets, saved)
                for method in methods:
                    preview = runner.preview(method, own["k"], own["l"], own["budget"])
                    shown = [part for part in parts if part.is_shown(preview, result)]
                    missed = tuple(part.text for part in parts if part not in shown)
                    yield ReplayStep(method, previous, query, tuple(p.text for p in shown), missed)

        tracked = track(pairs, "Replaying", len(pairs))
        return Replay(tuple(step for pair in tracked for step in steps(*pair)))


def _runner(
    result: Table, options: MethodsOptions, targets: list[str], saved: Mapping[str, ColumnBins]
) -> MethodRunner:
    """A runner for a query's result, with the targets, label and saved bins that apply to it."""
    kept = tuple(result.positions([name for name in targets if name in result.names]))
    thresholds = Thresholds(options["min_support"], options["min_confidence"], kept)
    columns = result.sample.table.columns
    reused = {name: bins for name, bins in saved.items() if bins.column in columns}
    bins = fit_bins(result.sample, options["bin_count"], thresholds.share(result.size), reused)
    label = options["label"] if options["label"] in ("none", *result.names) else "auto"
    return MethodRunner(result, bins, thresholds, options["alpha"], label)


def _sessions(queries: str | Path | Sequence[str]) -> list[list[str]]:
    if not isinstance(queries, str | Path):
        return [list(queries)]
    try:
        return sessions_in(artifacts.read_bytes(Path(queries)).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{queries} is not a list of queries in UTF-8 text") from None


def _origin(step: str) -> str:
    """How an error message refers to a step."""
    return f'{option("queries")}, in "{step[:_QUOTED_LENGTH]}"'


def _run(table: Table, step: str) -> Table:
    """The result of a query or a condition. Errors name the step."""
    if not is_query(step):
        return narrow(table, step, _origin(step))
    result = run_query(table.engine, step, table, table.seed, _origin(step))
    return flattened(replace(result, seed=table.seed))
