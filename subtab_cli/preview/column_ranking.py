"""Which columns to show first: the subject, the likely outcome, and those that tell most.

The rest are ranked by greedy facility location. A column is worth the information that it gives
about every column, beyond what the columns before it give.
"""

from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.columns.echoes import echoes
from subtab_cli.columns.name_hints import names_outcome, names_part_of_time
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.preview.problem import Problem
from subtab_cli.stats.association import mutual_information_matrix
from subtab_cli.stats.information import entropy
from subtab_cli.table.schema.column import Kind

#: Mutual information is measured on this many rows, among this many of the most promising columns.
_ROWS, _MOST_COLUMNS = 2048, 128

# These weights were chosen by experiment.
#: People put a table's subject in its first few columns, and its outcome in the last one or two.
_POSITION_BONUS, _FIRST_COLUMNS, _LAST_COLUMNS = 0.6, 4.0, 1.0
#: Words tell a newcomer more about what a row is than numbers of the same entropy do.
_TEXT_WEIGHT = 1.3
#: The weight of a column that only repeats another.
_REPEAT_WEIGHT = 0.2
#: The bonus, in bits, of the column with most cells that rules describe.
_RULE_BONUS = 1.0
#: What a column tells of itself counts for less than what it tells of others, since noise has much.
_OWN_INFORMATION = 0.6
#: A subject or an outcome has a value in at least this share of the rows.
_MOSTLY_FILLED = 0.5


def ranked_columns(problem: Problem) -> list[int]:
    """The problem's forced columns, and then its free ones, the most useful first."""
    problem = replace(problem, free=tuple(sorted((*problem.free, *problem.dates))))
    filled = {at: _filled_share(problem, at) for at in problem.free}
    usable = [at for at in problem.free if filled[at] >= _MOSTLY_FILLED]
    named = [at for at in problem.free if at in problem.named]
    leading = [] if problem.l < len(problem.forced) + 3 else _leading(problem, usable)
    repeating = _repeating(problem, leading)
    weights = np.array(
        [
            filled[at] * _prior(problem, at) * (_REPEAT_WEIGHT if at in repeating else 1)
            for at in problem.free
        ]
    )
    # The columns that the user named come before all that the user did not.
    first = [*problem.forced, *(at for at in leading if not named or at in named)]
    ranked = _by_information(problem, list(dict.fromkeys(first)), weights)
    return sorted(ranked, key=lambda at: at not in problem.forced and at not in named)


def _leading(problem: Problem, columns: list[int]) -> list[int]:
    """The subject, the likely outcome, and the first column of dates.

    The subject is a log's or a post's text, or the only column of words among numbers.
    """
    cells = problem.sample.cells
    worded = [at for at in columns if cells[at].column.kind is Kind.TEXT]
    texts = [at for at in worded if len(worded) == 1 or role_of(cells[at]) is Role.FREE_TEXT]
    dates = [at for at in columns if cells[at].column.kind in (Kind.DATE, Kind.TIMESTAMP)]
    outcomes = [at for at in columns if names_outcome(cells[at].column.name)]
    last = [at for at in columns if at == len(cells) - 1]
    return [*texts[:1], *([] if problem.targets else (outcomes or last)[-1:]), *dates[:1]]


def _repeating(problem: Problem, leading: list[int]) -> set[int]:
    """The echoes of other columns, and the parts of a date that is shown whole."""
    cells = problem.sample.cells
    first = list(dict.fromkeys([*problem.forced, *leading, *problem.free[:_MOST_COLUMNS]]))
    found = set(echoes(problem.sample, first))
    if any(cells[at].column.kind.temporal for at in (*problem.forced, *leading)):
        found |= {at for at in problem.free if names_part_of_time(cells[at].column.name)}
    return found


def _by_information(problem: Problem, first: list[int], weights: Floats) -> list[int]:
    """`first`, and then the other free columns. `weights` are those of all free columns."""
    weight = dict(zip(problem.free, weights.tolist(), strict=True))
    rest = [at for at in problem.free if at not in first]
    if len(rest) > _MOST_COLUMNS:
        rest.sort(key=lambda at: -weight[at] * float(entropy(problem.coded.counts[at])))
    measured, unmeasured = [*first, *rest[:_MOST_COLUMNS]], rest[_MOST_COLUMNS:]
    if not rest:
        return first
    bits = mutual_information_matrix(np.array([problem.strata(at)[:_ROWS] for at in measured]))
    own = bits.diagonal().copy()
    factor = np.array([weight.get(at, 1.0) for at in measured])
    bonus = _RULE_BONUS * _described_share(problem)[measured]
    chosen = list(range(len(first)))
    known = bits[chosen].max(axis=0, initial=0)
    while len(chosen) < len(measured):
        gain = np.maximum(bits - known, 0).sum(axis=1) - (1 - _OWN_INFORMATION) * (own - known)
        worth = ((gain + bonus) * factor).round(6)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        known = np.maximum(known, bits[chosen[-1]])
    return [*(measured[at] for at in chosen), *unmeasured]


def _filled_share(problem: Problem, column: int) -> float:
    return 1 - int(problem.coded.counts[column][-1]) / problem.coded.size


def _prior(problem: Problem, column: int) -> float:
    """How likely people are to want a column, going by its position and its type."""
    from_end = len(problem.coded.bins) - 1 - column
    nearness = max(np.exp(-column / _FIRST_COLUMNS), np.exp(-from_end / _LAST_COLUMNS))
    worded = problem.sample.cells[column].column.kind is Kind.TEXT
    return (1 + _POSITION_BONUS * float(nearness)) * (_TEXT_WEIGHT if worded else 1)


def _described_share(problem: Problem) -> Floats:
    """For each column, its cells that rules describe, relative to the column with most."""
    scorer = problem.scorer
    cells = np.bincount(scorer.lattice.items.column, scorer.describable, len(problem.coded.bins))
    return cells / max(float(cells.max()), 1)
