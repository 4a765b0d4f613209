"""Proposing checks between columns: functional dependencies, shared gaps and orders.

Of each kind, a column gets the one check that would detect the most errors in it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from subtab_cli.quality.checks.key_checks import FixedBy, Holds
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.stats.dependencies import Dependency, dependencies
from subtab_cli.table.sampling.encoded import FEW_VALUES, MISSING
from subtab_cli.table.schema.column import Kind

#: This limit keeps the file short enough to review.
_MOST_OF_A_KIND = 40
#: Dependencies are the costliest checks, so a large batch gets only this many.
_MOST_IN_LARGE = 4
#: The search for orders compares at most this many pairs of cells, which bounds its time.
_COMPARISONS = 200_000_000

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: If its columns were independent, this many rows, and this share of all, would violate a rule.
_EXPECTED_ROWS, _EXPECTED_SHARE = 25, 0.04
#: The least strength and the least merit of a dependency.
_LEAST_STRENGTH, _LEAST_MERIT = 0.9, 0.03
#: Merit grows with this power of the strength, so exact dependencies are strongly preferred.
_STRENGTH_EXPONENT = 8
#: A key must repeat in this share of the rows, or its repeats may be coincidences.
_LEAST_REACH = 0.3
#: A dependency's scope is at most this multiple of the chance that two rows differ in its column.
_SCOPE_FACTOR = 4
#: A column gets a rule about its gaps only if this share of its cells are missing.
_LEAST_GAPS = 0.005
#: That rule's rows may have this share of their expected gaps, of which there must be so many.
_GAP_RATIO, _EXPECTED_GAPS = 0.1, 5
#: It must cover this share of the filled cells.
_LEAST_COVERED = 0.5
#: An order may have this share of the violations that independent columns would have.
_ORDER_RATIO = 0.01
#: Its columns must have this rank correlation.
_LEAST_CORRELATION = 0.35


def propose_relations(subjects: Sequence[TrainingColumn], small: bool) -> list[CandidateCheck]:
    chosen = _dependencies(subjects)
    if not small:  # the parts of a date, which only restate their key, go first
        chosen = sorted(chosen, key=lambda each: subjects[each.value].moving)[:_MOST_IN_LARGE]
    candidates = [
        CandidateCheck(
            FixedBy(columns=(subjects[each.value].name,), keys=(subjects[each.key].name,)),
            Firmness.HABIT,
            # A nearly constant column can have only few violations, so its scope is smaller.
            each.reach * min(1.0, _SCOPE_FACTOR * (1 - each.chance)),
        )
        for each in chosen
    ]
    for found in (_gap_rules(subjects), _orders(subjects)):
        best = sorted(found, key=lambda pair: -pair[0])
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
        and each.reach >= _LEAST_REACH
        and _may_fix(subjects[each.key], subjects[each.value], each.agreement == 1)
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


def _may_fix(key: TrainingColumn, value: TrainingColumn, exact: bool) -> bool:
    """Whether a dependency is more than an accident of a few categories, or of slow change."""
    # A measure such as a price may well vary for its key, unless several batches say otherwise.
    if value.cells.column.kind is Kind.NUMBER and len(value.batches) == 1 and not exact:
        return False
    if key.autocorrelated and value.autocorrelated and key.cells.column.kind is Kind.NUMBER:
        return False
    return len(key.cells.values) > len(value.cells.values) or len(key.cells.values) > 2


def _gap_rules(subjects: Sequence[TrainingColumn]) -> Iterator[tuple[float, CandidateCheck]]:
    """For a column with gaps, a rule that it has a value wherever another column has one.

    Such gaps come in bursts, as those of cancelled orders do, and the rule still catches others.
    """
    gapped = [s for s in subjects if _LEAST_GAPS <= (s.cells.codes == MISSING).mean() < 1]
    if len(gapped) < 2:
        return
    filled = np.stack([subject.cells.codes != MISSING for subject in gapped]).astype(np.float32)
    both, size = filled @ filled.T, filled.shape[1]
    rows = both.diagonal()
    for at, subject in enumerate(gapped):
        gaps, expected = rows - both[at], rows * (1 - rows[at] / size)
        scores = np.where((expected >= _EXPECTED_GAPS) & (gaps <= _GAP_RATIO * expected), rows, 0)
        scores[at] = 0
        if scores[best := int(scores.argmax())] >= _LEAST_COVERED * rows[at]:
            condition, when = (f"{s.cells.column.sql} IS NOT NULL" for s in (subject, gapped[best]))
            check = Holds(columns=(subject.name, gapped[best].name), condition=condition, when=when)
            yield float(scores[best]), CandidateCheck(check, Firmness.HABIT, gapped[best].filled)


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
        # Unrelated columns, such as a temperature and the hour, are in order only by accident.
        ranks = np.corrcoef([subject.cells.codes for subject in group])
        merit = np.where(ranks >= _LEAST_CORRELATION, merit, 0)
        np.fill_diagonal(merit, 0)
        for at in range(len(group)):
            above, below = int(merit[at].argmax()), int(merit[:, at].argmax())
            low, high = max((at, above), (below, at), key=lambda pair: merit[pair])
            if merit[low, high]:
                yield float(merit[low, high]), _order(group[low], group[high])


def _order(low: TrainingColumn, high: TrainingColumn) -> CandidateCheck:
    condition = f"{low.cells.column.sql} <= {high.cells.column.sql}"
    check = Holds(columns=(low.name, high.name), condition=condition)
    return CandidateCheck(check, Firmness.HABIT, min(low.filled, high.filled))
