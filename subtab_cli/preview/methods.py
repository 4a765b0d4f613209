"""Every way to choose a sub-table, by name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, repeat

from subtab_cli.binning.fit import Bins
from subtab_cli.errors import UsageError, one_of
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note, working
from subtab_cli.options.reading import listed
from subtab_cli.preview import baselines
from subtab_cli.preview.centroids import embedded, naive_clustering
from subtab_cli.preview.embdi import embdi
from subtab_cli.preview.embedding import NEEDS_GENSIM, Embedding, has_gensim, train
from subtab_cli.preview.previewer import MOST_ROWS, Fits, Method, Previewer
from subtab_cli.preview.problem import Choice, Problem
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.table.scans.samples import with_ends
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: These go on until their time is up.
SLOW = {
    "ran": baselines.random_search,
    "mab": baselines.bandit,
    "greedy": baselines.greedy,
    "semi-greedy": baselines.semi_greedy,
    "embdi": embdi,
}
QUICK = ("search", "embedding", "head-tail", "nc")
NAMES = (*QUICK, *SLOW)
#: The seconds that a slow method has in a comparison.
BUDGET = 2.0
_TRAINED = ("embedding", "embdi")
_ALIASES = {"default": "search", "random": "ran", "head": "head-tail"}


@dataclass(frozen=True)
class Setup:
    """What all methods have in common when they choose from one table."""

    table: Table
    bins: Bins
    thresholds: Thresholds
    alpha: float
    label: str

    def previewer(self, ends: int = 0) -> Previewer:
        """A previewer that can also reach the table's first and last `ends` rows."""
        table = with_ends(self.table, min(ends, MOST_ROWS)) if ends > 0 else self.table
        return Previewer(table, self.bins, self.thresholds, self.alpha, self.label)

    def preview(
        self,
        name: str,
        k: int,
        l: int,
        budget: float | None,
        embedding: Embedding | None = None,
        fits: Fits | None = None,
    ) -> SubTable:
        previewer = self.previewer(ends=k if name == "head-tail" else 0)
        with working(f"Choosing by {name}"):
            return previewer.preview(k, l, method_for(name, previewer, budget, embedding), fits)


def method_names(typed: str | Sequence[str]) -> tuple[str, ...]:
    words = (word for text in listed(typed) for word in text.replace(",", " ").split())
    return tuple(dict.fromkeys(map(method_name, words)))


def usable(names: Sequence[str], *, asked: bool) -> tuple[str, ...]:
    """The methods that can run here. One that cannot is an error only if it was `asked` for."""
    lacking = [] if has_gensim() else [name for name in names if name in _TRAINED]
    if lacking and asked:
        raise UsageError(f"the method {lacking[0]} {NEEDS_GENSIM}")
    if lacking:
        note(f"leaving out {listing(lacking)}: training {NEEDS_GENSIM}")
    return tuple(name for name in names if name not in lacking)


def method_name(typed: str) -> str:
    return one_of(_ALIASES.get(typed.lower(), typed.lower()), NAMES, "method")


def check_budget(budget: float | None) -> None:
    if budget is not None and not 0 < budget < math.inf:
        raise UsageError("--budget must be a number of seconds above 0")


def method_for(
    name: str, previewer: Previewer, budget: float | None, embedding: Embedding | None = None
) -> Method:
    """The named method. For `head-tail`, the previewer must reach the table's ends."""
    if name in SLOW:
        # Fitting a terminal chooses again among the columns found, which must not cost as much.
        budgets = chain([budget], repeat(budget and budget / 20))
        return lambda problem: SLOW[name](problem, next(budgets))
    if name == "embedding":
        table = previewer.table
        vectors = cache(lambda: embedding or train(previewer.coded, table.size, table.seed))
        return lambda problem: embedded(problem, vectors())
    if name == "head-tail":
        return partial(_head_tail, previewer.order.argsort().tolist())
    return naive_clustering if name == "nc" else search


def _head_tail(in_order: list[int], problem: Problem) -> Choice:
    """What a data frame prints: the first and last rows and columns, idle or not."""
    taken = (*problem.forced, *problem.beside)
    others = [at for at in range(len(problem.coded.bins)) if at not in taken]
    columns = _ends(others, problem.l - len(problem.forced))
    return Choice(_ends(in_order, problem.k), (*problem.forced, *columns))


def _ends(values: list[int], count: int) -> tuple[int, ...]:
    """
    >>> _ends([1, 2, 3, 4, 5], 3), _ends([1, 2], 1), _ends([1, 2], 0)
    ((1, 2, 5), (1,), ())
    """
    return (*values[: count - count // 2], *values[len(values) - count // 2 :])
