"""Every way to choose a sub-table, by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, repeat

from subtab_cli.binning.fit import Bins
from subtab_cli.errors import UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.notes import note, working
from subtab_cli.options.reading import Texts, listed
from subtab_cli.options.subtable import method_name
from subtab_cli.preview import baselines
from subtab_cli.preview.centroids import embdi, embedded, naive_clustering
from subtab_cli.preview.embedding import Embedding
from subtab_cli.preview.miniature import miniature
from subtab_cli.preview.previewer import MOST_ROWS, Method, Previewer
from subtab_cli.preview.problem import Problem, Selection
from subtab_cli.preview.result import SubTable
from subtab_cli.preview.search import search
from subtab_cli.preview.word2vec import NEEDS_GENSIM, has_gensim, train
from subtab_cli.table.scans.samples import with_ends
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: The methods that take a time budget.
_SLOW = {
    "ran": baselines.random_search,
    "mab": baselines.bandit,
    "greedy": baselines.greedy,
    "semi-greedy": baselines.semi_greedy,
    "embdi": embdi,
}
_NEED_GENSIM = ("embedding", "embdi")
#: Fitting to a terminal reruns a method on a few columns, with its budget divided by this.
_RERUN_DIVISOR = 20


@dataclass(frozen=True)
class MethodRunner:
    """Runs any method on one table, with the same bins, rules and label."""

    table: Table
    bins: Bins
    thresholds: Thresholds
    alpha: float
    label: str

    def previewer(self, ends: int = 0) -> Previewer:
        """A previewer whose sample also holds the table's first and last `ends` rows."""
        table = with_ends(self.table, min(ends, MOST_ROWS)) if ends > 0 else self.table
        return Previewer(table, self.bins, self.thresholds, self.alpha, self.label)

    def preview(self, name: str, k: int, l: int, budget: float | None) -> SubTable:
        previewer = self.previewer(ends=k if name == "head-tail" else 0)
        with working(f"Choosing by {name}"):
            return previewer.preview(k, l, method_for(name, previewer, budget))


def usable_methods(typed: Texts, default: Sequence[str]) -> tuple[str, ...]:
    """The methods that the user named, or else those of `default` that can run here."""
    words = (word for text in listed(typed) for word in text.replace(",", " ").split())
    asked = tuple(dict.fromkeys(map(method_name, words)))
    names = asked or default
    lacking = [] if has_gensim() else [name for name in names if name in _NEED_GENSIM]
    if lacking and asked:
        raise UsageError(f"the method {lacking[0]} {NEEDS_GENSIM}")
    if lacking:
        note(f"leaving out {listing(lacking)}: training {NEEDS_GENSIM}")
    return tuple(name for name in names if name not in lacking)


def method_for(
    name: str, previewer: Previewer, budget: float | None, embedding: Embedding | None = None
) -> Method:
    """The named method. For `head-tail`, the previewer's sample must hold the table's ends."""
    if name in _SLOW:
        budgets = chain([budget], repeat(budget and budget / _RERUN_DIVISOR))
        return lambda problem: _SLOW[name](problem, next(budgets))
    if name == "embedding":
        table = previewer.table
        vectors = cache(lambda: embedding or train(previewer.coded, table.size, table.seed))
        return lambda problem: embedded(problem, vectors())
    if name == "head-tail":
        return partial(_head_tail, previewer.order.argsort().tolist())
    return {"miniature": miniature, "search": search, "nc": naive_clustering}[name]


def _head_tail(in_order: list[int], problem: Problem) -> Selection:
    """What a data frame prints: the first and last rows and columns, idle or not."""
    taken = (*problem.forced, *problem.beside)
    others = [at for at in range(len(problem.coded.bins)) if at not in taken]
    columns = _ends(others, min(problem.l + problem.spare - len(problem.forced), len(others)))
    return Selection(_ends(in_order, problem.k), (*problem.forced, *columns))


def _ends(values: list[int], count: int) -> tuple[int, ...]:
    """
    >>> _ends([1, 2, 3, 4, 5], 3), _ends([1, 2], 1), _ends([1, 2], 0)
    ((1, 2, 5), (1,), ())
    """
    return (*values[: count - count // 2], *values[len(values) - count // 2 :])
