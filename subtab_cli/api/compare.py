"""Comparing the default method with the paper's method and its baselines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from subtab_cli.api.binning import bins_for, with_wanted_values
from subtab_cli.api.stored import open_binned
from subtab_cli.errors import UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import parse_targets, target_positions
from subtab_cli.notes import track
from subtab_cli.options.declare import checked, public, with_defaults
from subtab_cli.options.evaluate import SWEEPS, CompareOptions, Sweep
from subtab_cli.options.reading import Data, listed
from subtab_cli.options.subtable import METHODS, QUICK_METHODS, check_budget
from subtab_cli.preview.comparison import Comparison, MethodRun, SweepPoint, run_methods
from subtab_cli.preview.methods import MethodRunner, usable_methods
from subtab_cli.spelling import option


@public
def compare(data: Data, **options: Unpack[CompareOptions]) -> Comparison:
    """Score and time `methods`, exactly and on the same bins and rules.

    Each slow method gets `budget` seconds. With None it gets a fixed number of tries, so its
    result is reproducible. `sweep` varies `bins`, `support` or `confidence`, one at a time. By
    default all methods run, or in a sweep the quick ones. The other options are `subtable`'s.
    """
    own = with_defaults(CompareOptions, options)
    budget = own["budget"]
    check_budget(budget)
    points = _sweep_points(own)
    names = usable_methods(own["methods"], QUICK_METHODS if own["sweep"] else METHODS)
    with open_binned(data, options) as table:
        targets = parse_targets(table, listed(own["target"]))

        def runs(swept: str | None, point: SweepPoint) -> Iterator[MethodRun]:
            thresholds = Thresholds(point.support, point.confidence, target_positions(targets))
            bins = bins_for(table, own["bins"], point.bins, thresholds.share(table.size), scan=True)
            bins, _ = with_wanted_values(table, bins, targets)
            runner = MethodRunner(table, bins, thresholds, own["alpha"], own["label"])
            for name, evaluation, seconds in run_methods(runner, names, own["k"], own["l"], budget):
                yield MethodRun(name, point, swept, evaluation, seconds)

        every = (run for pair in points for run in runs(*pair))
        return Comparison(tuple(track(every, "Comparing", len(points) * len(names))), budget)


def _sweep_points(options: CompareOptions) -> list[tuple[str | None, SweepPoint]]:
    """Each setting to run, after the name of what it varies. All are checked before any runs."""
    base = SweepPoint(options["bin_count"], options["min_support"], options["min_confidence"])
    points: list[tuple[str | None, SweepPoint]] = []
    for name, values in _parse_sweep(options["sweep"]).items():
        if name == "bins" and options["bins"] is not None:
            raise UsageError(
                f"{option('sweep', 'bins')} cannot vary the bins of a {option('bins')} file"
            )
        points += [(name, replace(base, **{name: value})) for value in _numbers(name, values)]
    points = points or [(None, base)]
    for _, point in points:
        checked(CompareOptions, {"bin_count": point.bins, "min_confidence": point.confidence})
        Thresholds(point.support, point.confidence)  # raises for a support out of range
    return points


def _parse_sweep(sweep: Sweep) -> Mapping[str, Sequence[float | str]]:
    """
    >>> _parse_sweep(["bins=3,5", "support"])
    {'bins': ['3', '5'], 'support': []}
    """
    if isinstance(sweep, Mapping):
        return sweep
    parts = (text.partition("=") for text in listed(sweep))
    return {
        name.strip(): values.replace(",", " ").split()
        for names, _, values in parts
        for name in names.split(",")
    }


def _numbers(name: str, values: Sequence[float | str]) -> list[Any]:
    """The distinct values to try for one swept setting, or its usual ones if none are given."""
    if name not in SWEEPS:
        raise UsageError(f'{option("sweep")} varies bins, support or confidence, not "{name}"')
    try:
        return list(dict.fromkeys(map(int if name == "bins" else float, values or SWEEPS[name])))
    except ValueError:
        example = ",".join(map(str, SWEEPS[name]))
        raise UsageError(f"{option('sweep')} takes numbers, such as {name}={example}") from None
