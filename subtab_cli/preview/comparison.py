"""Scoring and timing several methods on the same bins and rules."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module

from subtab_cli.preview.methods import MethodRunner, method_for
from subtab_cli.preview.previewer import Previewer
from subtab_cli.preview.score import Evaluation, evaluate_rows, exact_scorer
from subtab_cli.results import Result

#: The libraries that a method imports on first use.
_LIBRARIES = {
    "embedding": ("gensim.models", "sklearn.cluster"),
    "embdi": ("gensim.models", "sklearn.cluster"),
    "nc": ("sklearn.cluster",),
}


@dataclass(frozen=True)
class SweepPoint:
    """The bin count and the rule thresholds of one round of a comparison."""

    bins: int
    support: float
    confidence: float


@dataclass(frozen=True)
class MethodRun:
    """One method's result at one setting. `swept` names the field of `setting` that is varied.

    `seconds` includes training, but not reading, binning or scoring.
    """

    method: str
    setting: SweepPoint
    swept: str | None
    evaluation: Evaluation
    seconds: float


@dataclass(frozen=True)
class Comparison(Result, view="evaluate.ComparisonView"):
    """`budget` is the seconds that each slow method had, or None for a fixed number of tries."""

    trials: tuple[MethodRun, ...]
    budget: float | None


def run_methods(
    runner: MethodRunner, names: Sequence[str], k: int, l: int, budget: float | None
) -> Iterator[tuple[str, Evaluation, float]]:
    """Each method's exact score and its seconds."""
    shared = runner.previewer()
    shared.problem(k, l)  # reports a wrong size before the scan
    scorer = exact_scorer(runner.table, runner.bins, runner.thresholds, runner.alpha)
    for name in names:
        previewer = runner.previewer(ends=k) if name == "head-tail" else shared
        rows, columns, seconds = _timed(name, previewer, k, l, budget)
        yield name, evaluate_rows(runner.table, runner.bins, scorer, rows, columns), seconds


def _timed(
    name: str, previewer: Previewer, k: int, l: int, budget: float | None
) -> tuple[list[int], list[int], float]:
    # Do one-time work before the clock starts, or the first method to need it would look slower.
    for library in _LIBRARIES.get(name, ()):
        import_module(library)
    _ = previewer.scorer.describable
    problem, start = previewer.problem(k, l), time.perf_counter()
    choice = previewer.choose(problem, method_for(name, previewer, budget))
    seconds = time.perf_counter() - start
    rows = previewer.sample.rows[previewer.order[list(choice.rows)]]
    return sorted(rows.tolist()), sorted(choice.columns), seconds
