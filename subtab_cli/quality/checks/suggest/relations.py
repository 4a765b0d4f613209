"""Proposing checks between columns: functional dependencies, association rules and orders.

Of each kind, a column gets the one check that would detect the most errors in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.quality.checks.key_checks import FixedBy, Holds
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Novelty
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.stats.dependencies import Dependency, dependencies
from subtab_cli.table.predicates import Interval, IsMissing, Range
from subtab_cli.table.sampling.encoded import FEW_VALUES, MISSING
from subtab_cli.table.schema.column import Kind

#: This limit keeps the file short enough to review.
_MOST_OF_A_KIND = 40
#: The search for orders compares at most this many pairs of cells, which bounds its time.
_COMPARISONS = 200_000_000

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: If its columns were independent, this many rows, and this share of all, would violate a rule.
_EXPECTED_ROWS, _EXPECTED_SHARE = 25, 0.04
#: The least strength and the least merit of a dependency.
_LEAST_STRENGTH, _LEAST_MERIT = 0.9, 0.03
#: Merit grows with this power of the strength, so exact dependencies are strongly preferred.
_STRENGTH_EXPONENT = 8
#: An autocorrelated key must repeat in this share of the rows, or its repeats are coincidences.
_LEAST_REACH = 0.5
#: A column needs no rule about its values if a dependency tests this share of them.
_DETERMINED_SHARE = 0.8
#: A dependency's scope is at most this multiple of the chance that two rows differ in its column.
_SCOPE_FACTOR = 4
#: The least share of rows that meet a rule's antecedent.
_LEAST_SUPPORT = 0.05
#: A rule excludes a bin with at most this share of its expected rows, if this many are expected.
_ABSENT_RATIO, _LEAST_EXPECTED = 0.005, 10
#: A column gets a rule about its gaps only if this share of its cells are missing.
_LEAST_GAPS = 0.005
#: That rule's rows may have this share of their expected gaps, and each gap costs this many rows.
_GAP_RATIO, _GAP_PENALTY = 0.1, 20
#: It must cover the first share of the filled cells, and explains the gaps if it covers the second.
_LEAST_COVERED, _EXPLAINING_SHARE = 0.3, 0.9
#: An order may have this share of the violations that independent columns would have.
_ORDER_RATIO = 0.01


def propose_relations(subjects: Sequence[TrainingColumn]) -> list[CandidateCheck]:
    chosen = _dependencies(subjects)
    determined = {
        each.value
        for each in chosen
        if each.reach > _DETERMINED_SHARE * subjects[each.value].filled
    }
    candidates = [
        CandidateCheck(
            FixedBy(columns=(subjects[each.value].name,), keys=(subjects[each.key].name,)),
            # A nearly constant column can have only few violations, so its scope is smaller.
            each.reach * min(1.0, _SCOPE_FACTOR * (1 - each.chance)),
            selected=True,
        )
        for each in chosen
    ]
    antecedents = _Antecedents.of(subjects)
    values = (_value_rule(antecedents, at) for at in range(len(subjects)) if at not in determined)
    gaps = (_gap_rule(antecedents, at) for at in range(len(subjects)))
    for found in (values, gaps, _orders(subjects)):
        best = sorted(filter(None, found), key=lambda pair: -pair[0])
        candidates += list(dict.fromkeys(candidate for _, candidate in best))[:_MOST_OF_A_KIND]
    return candidates


def _dependencies(subjects: Sequence[TrainingColumn]) -> list[Dependency]:
    """The best dependency for each column, then the best for each key that is in none yet."""

    def merit(each: Dependency) -> float:
        return each.reach * (1 - each.chance) * each.strength**_STRENGTH_EXPONENT

    chosen: list[Dependency] = []
    found = [
        each
        for each in dependencies([subject.cells for subject in subjects], least=_LEAST_STRENGTH)
        if merit(each) >= _LEAST_MERIT
        # An inexact dependency of a moving column, such as the month on the week, will not last.
        and (each.agreement == 1 or not subjects[each.value].moving)
        and not (subjects[each.key].autocorrelated and each.reach < _LEAST_REACH)
    ]
    found.sort(key=lambda each: (-round(merit(each), 9), each.key, each.value))
    covered: set[int] = set()
    for each in found:
        if each.value not in covered:
            covered.add(each.value)
            chosen.append(each)
    covered |= {each.key for each in chosen}
    for each in found:
        if each.key not in covered:
            covered.add(each.key)
            chosen.append(each)
    return chosen[:_MOST_OF_A_KIND]


@dataclass(frozen=True, eq=False)
class _Antecedents:
    """The conditions that a rule may start from: a common bin, or a present or missing value.

    Each has the position of its column in `owners`, and a line of 0 and 1 in `rows`.
    """

    subjects: Sequence[TrainingColumn]
    owners: list[int]
    conditions: list[str]
    rows: Floats

    @classmethod
    def of(cls, subjects: Sequence[TrainingColumn]) -> "_Antecedents":
        size = len(subjects[0].cells.codes)
        found = [
            (at, condition, rows)
            for at, subject in enumerate(subjects)
            for condition, rows in _conditions(subject)
            if max(_EXPECTED_ROWS, _LEAST_SUPPORT * size) <= rows.sum() < size
        ]
        rows = np.array([rows for *_, rows in found], np.float32).reshape(len(found), size)
        return cls(subjects, [at for at, *_ in found], [each[1] for each in found], rows)

    def crossed(self, column: int, flags: Flags) -> Floats:
        """Count each antecedent's rows in each line of `flags`. Those about `column` get 0."""
        counts = (self.rows @ flags.T.astype(np.float32)).astype(float)
        counts[np.array(self.owners, int) == column] = 0
        return counts

    def rule(self, item: int, column: int, condition: str) -> CandidateCheck:
        names = self.subjects[column].name, self.subjects[self.owners[item]].name
        check = Holds(columns=names, condition=condition, when=self.conditions[item])
        return CandidateCheck(check, float(self.rows[item].mean()), Novelty.RULE, selected=True)


def _conditions(subject: TrainingColumn) -> Iterator[tuple[str, Flags]]:
    column, missing = subject.cells.column, subject.cells.codes == MISSING
    yield f"{column.sql} IS NOT NULL", ~missing
    yield IsMissing(column).where, missing
    if not subject.stable:
        return
    bins, codes = subject.bins, subject.bins.code(subject.cells)
    for at, edge in enumerate(bins.edges):
        yield _range_sql(bins, None, edge), codes <= at
        yield _range_sql(bins, edge, None), (codes > at) & (codes < len(bins) - 2)
    for at, bin_ in enumerate(bins.bins):
        if bin_.kind == "values":
            yield bins.predicate(at).where, codes == at


def _range_sql(bins: ColumnBins, low: float | None, high: float | None) -> str:
    return Range(bins.column, Interval.half_open(low, high)).where


def _value_rule(antecedents: _Antecedents, column: int) -> tuple[float, CandidateCheck] | None:
    """The rule that excludes the column's bins with the most expected rows, and that number."""
    subject = antecedents.subjects[column]
    if not subject.stable or len(subject.cells.values) < 2 or not antecedents.owners:
        return None
    bins = subject.bins
    held = bins.code(subject.cells) == np.arange(len(bins) - 2)[:, None]
    counts = antecedents.crossed(column, held)
    expected = counts.sum(axis=1, keepdims=True) * held.sum(axis=1) / held.sum()
    absent = counts <= _ABSENT_RATIO * expected
    if bins.ranged:  # exclude only bins at either end, so that one range remains
        ends = absent.cumprod(axis=1) + absent[:, ::-1].cumprod(axis=1)[:, ::-1]
        absent = ends > 0
    else:
        absent &= expected >= _LEAST_EXPECTED
        absent[:, -1] = False  # `other` has no values to list
    excluded = (expected * absent).sum(axis=1).round(6)
    best = int(excluded.argmax())
    if excluded[best] < max(_EXPECTED_ROWS, _EXPECTED_SHARE * held.shape[1]):
        return None
    return float(excluded[best]), antecedents.rule(best, column, _outside(bins, absent[best]))


def _outside(bins: ColumnBins, absent: Flags) -> str:
    """SQL for a value that is in none of the `absent` bins."""
    if bins.ranged:
        left = [bins.bins[at] for at in np.flatnonzero(~absent)]
        return _range_sql(bins, left[0].low, left[-1].high)
    values = tuple(bins.bins[at].values[0] for at in np.flatnonzero(absent))
    spelled = ", ".join(map(bins.column.literal, values))
    return bins.column.sql + (f" <> {spelled}" if len(values) == 1 else f" NOT IN ({spelled})")


def _gap_rule(antecedents: _Antecedents, column: int) -> tuple[float, CandidateCheck] | None:
    """The rule that requires a value in the most rows of a column with gaps, and its score."""
    subject = antecedents.subjects[column]
    missing = subject.cells.codes == MISSING
    if missing.mean() < _LEAST_GAPS or not antecedents.owners:
        return None
    gaps, rows = antecedents.crossed(column, np.stack([missing, np.ones_like(missing)])).T
    expected = rows * missing.mean()
    gapless = (expected >= _EXPECTED_ROWS / 2) & (gaps <= _GAP_RATIO * expected)
    scores = np.where(gapless, rows - _GAP_PENALTY * gaps, 0)
    best, filled = int(scores.argmax()), (~missing).sum()
    if scores[best] < _LEAST_COVERED * filled or not scores[best]:
        return None
    rule = antecedents.rule(best, column, f"{subject.cells.column.sql} IS NOT NULL")
    explains = bool(rows[best] >= _EXPLAINING_SHARE * filled)
    return float(scores[best]), replace(rule, explains_gaps=explains)


def _orders(subjects: Sequence[TrainingColumn]) -> Iterator[tuple[float, CandidateCheck]]:
    """Checks `a <= b` that nearly always hold, though the values of the two columns overlap.

    Each comes with the share of rows that would violate it if one column were shuffled.
    """
    varied = [s for s in subjects if s.cells.ordered and len(s.cells.values) > FEW_VALUES]
    numbers = [s for s in varied if s.cells.column.kind.numeric and not (s.personal or s.moving)]
    moments = [s for s in varied if s.cells.column.kind in (Kind.DATE, Kind.TIMESTAMP)]
    for group in (group for group in (numbers, moments) if len(group) > 1):
        size = len(group[0].cells.codes)
        rows = np.random.default_rng(0).permutation(size)[: _COMPARISONS // len(group) ** 2]
        values = np.stack([subject.cells.numbers[rows] for subject in group])
        violated = np.array([(own > values).mean(axis=1) for own in values])
        chance = np.array([(np.roll(own, 1) > values).mean(axis=1) for own in values])
        informative = chance >= max(_EXPECTED_ROWS / len(rows), _EXPECTED_SHARE)
        merit = np.where(informative & (violated <= _ORDER_RATIO * chance), chance, 0)
        np.fill_diagonal(merit, 0)
        for at in range(len(group)):
            above, below = int(merit[at].argmax()), int(merit[:, at].argmax())
            low, high = max((at, above), (below, at), key=lambda pair: merit[pair])
            if merit[low, high]:
                yield float(merit[low, high]), _order(group[low], group[high])


def _order(low: TrainingColumn, high: TrainingColumn) -> CandidateCheck:
    condition = f"{low.cells.column.sql} <= {high.cells.column.sql}"
    check = Holds(columns=(low.name, high.name), condition=condition)
    return CandidateCheck(check, min(low.filled, high.filled), selected=True)
