"""Scoring and timing several methods on the same bins and rules."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module

from subtab_cli.preview.evaluation import Evaluation, evaluate_rows, exact_scorer
from subtab_cli.preview.methods import Setup, method_for
from subtab_cli.preview.previewer import Previewer

_LIBRARIES = {
    "embedding": ("gensim.models", "sklearn.cluster"),
    "embdi": ("gensim.models", "sklearn.cluster"),
    "nc": ("sklearn.cluster",),
}


@dataclass(frozen=True)
class Setting:
    bins: int
    support: float
    confidence: float


@dataclass(frozen=True)
class Trial:
    """`seconds` is the choice alone, training included. `swept` is the part of `setting` varied."""

    method: str
    setting: Setting
    swept: str | None
    evaluation: Evaluation
    seconds: float


@dataclass(frozen=True)
class Comparison:
    """`budget` is the seconds that each slow method had, unless it had a number of tries."""

    trials: tuple[Trial, ...]
    budget: float | None


def run_methods(
    setup: Setup, names: Sequence[str], k: int, l: int, budget: float | None
) -> Iterator[tuple[str, Evaluation, float]]:
    """Each method's exact score and its seconds."""
    usual = setup.previewer()
    usual.problem(k, l)  # refuses a wrong size before the scan
    scorer = exact_scorer(setup.table, setup.bins, setup.thresholds, setup.alpha)
    for name in names:
        previewer = setup.previewer(ends=k) if name == "head-tail" else usual
        rows, columns, seconds = _timed(name, previewer, k, l, budget)
        yield name, evaluate_rows(setup.table, setup.bins, scorer, rows, columns), seconds


def _timed(
    name: str, previewer: Previewer, k: int, l: int, budget: float | None
) -> tuple[list[int], list[int], float]:
    # No method should pay for being the first to need a library or the count of described cells.
    for library in _LIBRARIES.get(name, ()):
        import_module(library)
    _ = previewer.scorer.describable
    problem, start = previewer.problem(k, l), time.perf_counter()
    choice = previewer.choose(problem, method_for(name, previewer, budget))
    seconds = time.perf_counter() - start
    rows = previewer.sample.rows[previewer.order[list(choice.rows)]]
    return sorted(rows.tolist()), sorted(choice.columns), seconds
