"""Proposing, for each column that no other check ties to the rest, the column it goes with."""

from collections.abc import Iterator, Sequence

from subtab_cli.quality.checks.association import GoesWith, classes_of, cramers_v
from subtab_cli.quality.checks.key_checks import FixedBy
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn

#: Every pair of columns is tried, so this limit bounds the time.
_MOST_COLUMNS = 60

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: An association must have this strength in every batch, and keep this share of it.
_LEAST_STRENGTH, _KEPT_SHARE = 0.3, 0.35
#: In fewer rows than this, the best of many pairs may be strong by chance.
_FEWEST_ROWS = 500
#: It says little if the commonest value of either column has more than this share.
_COMMONEST = 0.85


def propose_associations(
    subjects: Sequence[TrainingColumn], others: Sequence[CandidateCheck]
) -> Iterator[CandidateCheck]:
    if len(subjects[0].cells.codes) < _FEWEST_ROWS:
        return
    tied = {name for each in others if isinstance(each.check, FixedBy) for name in each.check.reads}
    classes = {
        subject.name: [classes_of(own) for own in subject.batches]
        for subject in list(filter(_varies, subjects))[:_MOST_COLUMNS]
    }
    for name, own in classes.items():
        if name in tied:
            continue
        strengths = {
            other: min(cramers_v(*pair) or 0.0 for pair in zip(own, theirs, strict=True))
            for other, theirs in classes.items()
            if other != name
        }
        best = max(strengths, key=strengths.__getitem__, default=None)
        if best and strengths[best] >= _LEAST_STRENGTH:
            tied.add(best)
            least = round(_KEPT_SHARE * strengths[best], 2)
            yield CandidateCheck(GoesWith(columns=(name,), other=best, min=least), Firmness.FIXED)


def _varies(subject: TrainingColumn) -> bool:
    counts = [own.counts for own in subject.batches]
    return all(len(each) and each.max() <= _COMMONEST * each.sum() for each in counts)
