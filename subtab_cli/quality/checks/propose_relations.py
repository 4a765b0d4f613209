"""The checks that might hold between columns: dependencies, confident rules and orders.

Each column gets the one of each kind that would best show damage to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.quality.checks.key_checks import FixedBy, Holds
from subtab_cli.quality.checks.proposal import Proposal, Subject
from subtab_cli.stats.dependencies import Dependency, dependencies
from subtab_cli.table.sampling.encoded import FEW_VALUES, MISSING
from subtab_cli.table.schema.column import Kind

#: Of each kind, so that the file stays one that a person can read.
MOST = 40
#: A rule must forbid what chance would bring about in so many rows, and in such a share of them.
_SURPRISE, _SURPRISE_SHARE = 25, 0.04
_COMPARISONS = 200_000_000


def propose_relations(subjects: Sequence[Subject]) -> list[Proposal]:
    chosen = _dependencies(subjects)
    fixed = {each.value for each in chosen if each.reach > 0.8 * subjects[each.value].filled}
    proposals = [
        Proposal(
            FixedBy(columns=(subjects[each.value].name,), keys=(subjects[each.key].name,)),
            # No more rows can dissent than lack the commonest value, so drift shrinks with them.
            each.reach * min(1.0, 4 * (1 - each.chance)),
            picked=True,
        )
        for each in chosen
    ]
    items = _Items.of(subjects)
    values = (_value_rule(items, at) for at in range(len(subjects)) if at not in fixed)
    gaps = (_gap_rule(items, at) for at in range(len(subjects)))
    for found in (values, gaps, _orders(subjects)):
        best = sorted(filter(None, found), key=lambda pair: -pair[0])
        proposals += list(dict.fromkeys(proposal for _, proposal in best))[:MOST]
    return proposals


def _dependencies(subjects: Sequence[Subject]) -> list[Dependency]:
    def power(each: Dependency) -> float:
        return each.reach * (1 - each.chance) * each.strength**8

    chosen: list[Dependency] = []
    found = [
        each
        for each in dependencies([subject.cells for subject in subjects], least=0.9)
        # That a week nearly fixes the month is an accident of the days in the batch.
        if power(each) >= 0.03
        and (each.agreement == 1 or not subjects[each.value].moving)
        # A price that two rows happen to share names nothing.
        and not (subjects[each.key].wandering and each.reach < 0.5)
    ]
    found.sort(key=lambda each: (-round(power(each), 9), each.key, each.value))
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
    return chosen[:MOST]


@dataclass(frozen=True, eq=False)
class _Items:
    """What a rule may start from: a common bin, or that a column has a value or lacks one."""

    subjects: Sequence[Subject]
    owners: list[int]
    conditions: list[str]
    rows: Floats

    @classmethod
    def of(cls, subjects: Sequence[Subject]) -> "_Items":
        size = len(subjects[0].cells.codes)
        found = [
            (at, condition, rows)
            for at, subject in enumerate(subjects)
            for condition, rows in _premises(subject)
            if max(_SURPRISE, 0.05 * size) <= rows.sum() < size
        ]
        rows = np.array([rows for *_, rows in found], np.float32).reshape(len(found), size)
        return cls(subjects, [at for at, *_ in found], [each[1] for each in found], rows)

    def crossed(self, column: int, flags: Flags) -> Floats:
        """For each item of another column, its rows in each line of `flags`."""
        counts = (self.rows @ flags.T.astype(np.float32)).astype(float)
        counts[np.array(self.owners, int) == column] = 0
        return counts

    def rule(self, item: int, column: int, condition: str) -> Proposal:
        names = self.subjects[column].name, self.subjects[self.owners[item]].name
        check = Holds(columns=names, condition=condition, when=self.conditions[item])
        return Proposal(check, float(self.rows[item].mean()), novelty=0.02, picked=True)


def _premises(subject: Subject) -> Iterator[tuple[str, Flags]]:
    name, missing = subject.cells.column.sql, subject.cells.codes == MISSING
    yield f"{name} IS NOT NULL", ~missing
    yield f"{name} IS NULL", missing
    if not subject.steady:
        return
    bins, codes = subject.bins, subject.bins.code(subject.cells)
    for at, edge in enumerate(bins.edges):
        yield _where(bins, Bin("", "range", high=edge)), codes <= at
        yield _where(bins, Bin("", "range", low=edge)), (codes > at) & (codes < len(bins) - 2)
    for at, bin_ in enumerate(bins.bins):
        if bin_.kind == "values":
            yield bins.where(at), codes == at


def _where(bins: ColumnBins, bin_: Bin) -> str:
    return ColumnBins(bins.column, (bin_,)).where(0)


def _value_rule(items: _Items, column: int) -> tuple[float, Proposal] | None:
    """The item that rules out the most of a column's bins, weighed by the rows they would have."""
    subject = items.subjects[column]
    if not subject.steady or len(subject.cells.values) < 2 or not items.owners:
        return None
    bins = subject.bins
    held = bins.code(subject.cells) == np.arange(len(bins) - 2)[:, None]
    counts = items.crossed(column, held)
    expected = counts.sum(axis=1, keepdims=True) * held.sum(axis=1) / held.sum()
    absent = counts <= 0.005 * expected
    if bins.ranged:  # only the ends of the scale are ruled out
        ends = absent.cumprod(axis=1) + absent[:, ::-1].cumprod(axis=1)[:, ::-1]
        absent = ends > 0
    else:
        absent &= expected >= 10
        absent[:, -1] = False
    surprise = (expected * absent).sum(axis=1).round(6)
    best = int(surprise.argmax())
    if surprise[best] < max(_SURPRISE, _SURPRISE_SHARE * held.shape[1]):
        return None
    return float(surprise[best]), items.rule(best, column, _outside(bins, absent[best]))


def _outside(bins: ColumnBins, absent: Flags) -> str:
    if bins.ranged:
        left = [bins.bins[at] for at in np.flatnonzero(~absent)]
        return _where(bins, Bin("", "range", left[0].low, left[-1].high))
    values = tuple(bins.bins[at].values[0] for at in np.flatnonzero(absent))
    spelled = ", ".join(map(bins.column.literal, values))
    return bins.column.sql + (f" <> {spelled}" if len(values) == 1 else f" NOT IN ({spelled})")


def _gap_rule(items: _Items, column: int) -> tuple[float, Proposal] | None:
    """The widest item under which a column with gaps has none. New gaps stand out there."""
    subject = items.subjects[column]
    missing = subject.cells.codes == MISSING
    if missing.mean() < 0.005 or not items.owners:
        return None
    gaps, rows = items.crossed(column, np.stack([missing, np.ones_like(missing)])).T
    expected = rows * missing.mean()
    reach = np.where((expected >= _SURPRISE / 2) & (gaps <= 0.1 * expected), rows - 20 * gaps, 0)
    best = int(reach.argmax())
    if reach[best] < 0.3 * (~missing).sum() or not reach[best]:
        return None
    rule = items.rule(best, column, f"{subject.cells.column.sql} IS NOT NULL")
    return float(reach[best]), replace(rule, explains=bool(rows[best] >= 0.9 * (~missing).sum()))


def _orders(subjects: Sequence[Subject]) -> Iterator[tuple[float, Proposal]]:
    """Pairs in which one is never above the other, though their values overlap."""
    varied = [s for s in subjects if s.cells.ordered and len(s.cells.values) > FEW_VALUES]
    numbers = [s for s in varied if s.cells.column.kind.numeric and not (s.personal or s.moving)]
    moments = [s for s in varied if s.cells.column.kind in (Kind.DATE, Kind.TIMESTAMP)]
    for group in (group for group in (numbers, moments) if len(group) > 1):
        size = len(group[0].cells.codes)
        rows = np.random.default_rng(0).permutation(size)[: _COMPARISONS // len(group) ** 2]
        values = np.stack([subject.cells.numbers[rows] for subject in group])
        broken = np.array([(own > values).mean(axis=1) for own in values])
        chance = np.array([(np.roll(own, 1) > values).mean(axis=1) for own in values])
        telling = chance >= max(_SURPRISE / len(rows), _SURPRISE_SHARE)
        power = np.where(telling & (broken <= 0.01 * chance), chance, 0)
        np.fill_diagonal(power, 0)
        for at in range(len(group)):
            above, below = int(power[at].argmax()), int(power[:, at].argmax())
            low, high = max((at, above), (below, at), key=lambda pair: power[pair])
            if power[low, high]:
                yield float(power[low, high]), _order(group[low], group[high])


def _order(low: Subject, high: Subject) -> Proposal:
    condition = f"{low.cells.column.sql} <= {high.cells.column.sql}"
    check = Holds(columns=(low.name, high.name), condition=condition)
    return Proposal(check, min(low.filled, high.filled), picked=True)
