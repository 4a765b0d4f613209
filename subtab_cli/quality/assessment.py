"""Scoring the cells of a table of any size, and sorting the suspect ones by their reason.

A small table is scored whole. Of a large one, the sample is scored first. Scans then find the other
rows that may be wrong, and those are scored against the sample.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats
from subtab_cli.quality.evidence.model import Scored, score
from subtab_cli.quality.evidence.spelling import characters, one_edit_neighbours
from subtab_cli.quality.fields import Field
from subtab_cli.table.sampling.encoded import MISSING, EncodedColumn
from subtab_cli.table.scans.dependencies import Violation, agreements
from subtab_cli.table.scans.joints import Joint
from subtab_cli.table.scans.samples import flags_in, sample_with
from subtab_cli.table.sql import among, any_of
from subtab_cli.table.table import SAMPLE_CELLS, Sample, Table

#: Fewer rows than this do not show what is usual.
_FEWEST_ROWS = 30
#: A table is scored whole if it has no more cells than the largest sample, and at most this many
#: rows. A column's features take about 400 bytes a row while it is scored.
_WHOLE_ROWS = 300_000
#: A key of this strength (Cohen's kappa) determines a column. A weaker one only has a majority.
_STRONG = 0.7
#: A key of this strength is scanned for violations, even if the sample shows no wrong cell.
_EXACT = 0.97
#: Only so many dependencies are scanned, since each key costs a pass over the table.
_MOST_SCANNED = 30
#: All rows of a key are fetched to vote if it has at most so many, up to a total of so many.
_SMALL_GROUP, _MOST_VOTERS = 200, 10_000
#: Texts that the sample lacks are all fetched if they are so few. Otherwise only those are, that
#: are one edit from a text which is so many times as common.
_FEW_UNSEEN, _TIMES = 50, 10
#: A probability or a margin of votes from which something is more likely than not.
_LIKELY = 0.5
#: Texts with this share of their characters in common are spellings of one value.
_SIMILAR = 0.66
#: A number is far from the others from this log of its distance in interquartile ranges on.
_FAR = 1.5


class Reason(Enum):
    """The main evidence against a cell."""

    SPELLING = auto()
    DEPENDENCY = auto()
    GAP = auto()
    MAGNITUDE = auto()
    CHARACTERS = auto()
    CONTEXT = auto()


@dataclass(frozen=True)
class Suspect:
    """A cell at a `position` of the scored rows, and the code of its `right` value, or -1.

    `key` has the positions of the columns whose other rows vote for that value.
    """

    position: int
    confidence: float
    reason: Reason
    right: int
    key: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Assessment:
    """The scores of each column in some `rows`. These hold every suspect cell if `complete`."""

    rows: Sample
    cells: Sequence[EncodedColumn]
    scores: Sequence[Scored]
    complete: bool = True

    def probabilities(self, column: int) -> Floats:
        """For each row, the probability that its cell in a column is wrong."""
        found = np.zeros(len(self.rows.rows))
        if self.scores:
            found[self.scores[column].evidence.rows] = self.scores[column].probabilities
        return found

    def suspects(self, column: int, least: float) -> Iterator[Suspect]:
        """The cells of a column that are wrong with at least some probability."""
        if not self.scores:
            return
        found, chances = self.scores[column].evidence, self.scores[column].probabilities
        if not (chances >= least).any():
            return
        # A wrong key accuses the right cell beside it. Another key's votes then clear that cell.
        doubts = np.array(
            [self.probabilities(key[0]) for key, _ in found.keys] or [np.zeros(len(self.rows.rows))]
        )
        misled = (found.rival >= 0) & (doubts[found.accuser, found.rows] >= _LIKELY)
        cleared = misled & (found.features["votes_for"] >= _LIKELY)
        for at in np.flatnonzero((chances >= least) & ~cleared).tolist():
            one = Suspect(int(found.rows[at]), float(chances[at]), *self._why(column, at))
            # A measure is no key: two different things may well share one.
            if not (one.key and found.features["accuser_measure"][at]):
                yield one

    def _why(self, column: int, at: int) -> tuple[Reason, int, tuple[int, ...]]:
        found = self.scores[column].evidence
        feature = {name: each[at] for name, each in found.features.items()}
        rival, similar = int(found.rival[at]), int(found.similar[at])
        key, strength = found.keys[found.accuser[at]] if rival >= 0 else ((), 0)
        misspelt = similar >= 0 and (feature["similarity"] >= _SIMILAR or feature["neighbour"])
        rare = feature["neighbour_times"] > 0.5 or feature["similar_times"] > 0.5
        if misspelt and not feature["edits_digit"] and rival == similar and rare:
            return Reason.SPELLING, similar, ()
        if misspelt and strength < _STRONG and (rival < 0 or not feature["same_shape"]):
            return Reason.SPELLING, similar, ()
        if strength >= _STRONG:
            return Reason.DEPENDENCY, rival, key
        if max(feature["deviation"], feature["log_deviation"]) >= _FAR:
            return Reason.MAGNITUDE, -1, ()
        if key:
            return Reason.DEPENDENCY, rival, key
        if feature["gap"]:
            return Reason.GAP, -1, ()
        odd = feature["single"] and not self.cells[column].ordered
        return Reason.CHARACTERS if odd else Reason.CONTEXT, -1, ()


def assess(
    table: Table,
    sample: Sample,
    fields: Sequence[Field],
    least: float,
    listed: int,
    joints: Sequence[Joint],
) -> Assessment:
    """Score a table's cells. Each scan for further suspects brings at most about `listed` rows."""
    if len(sample.rows) < _FEWEST_ROWS:
        return Assessment(sample, sample.cells, ())
    everything = range(len(fields))
    # Comparing spellings takes kilobytes for each distinct text, so those must be few enough too.
    few_texts = all(own.tally.complete for own in fields if own.is_text)
    is_small = table.size <= _WHOLE_ROWS and table.size * len(fields) <= SAMPLE_CELLS
    if not sample.whole and is_small and few_texts:
        sample = sample_with(table.with_sample(sample), everything, "true")
    first = _scored(sample, fields, np.ones(len(sample.rows), bool))
    if sample.whole:
        return first
    doubtful = [where for own in fields if (where := _unseen_texts(own, listed))]
    voters, complete = [], True
    for key, values in _dependencies_to_scan(first, least).items():
        own, blanks = fields[key], {fields[at].column: fields[at].blanks for at in values}
        for at, found in zip(
            values, agreements(table, own.column, blanks, listed, joints), strict=True
        ):
            gaps = own.summary.missing or fields[at].summary.missing or fields[at].blanks
            fields[at].implied = not (found.violations or gaps or own.implied)
            kept = _within(found.violations, [each.count for each in found.violations], listed)
            complete &= found.complete and len(kept) == len(found.violations)
            if kept:
                doubtful.append(_violating(own, fields[at], kept))
                small = list(
                    {each.key: each for each in kept if each.size <= _SMALL_GROUP}.values()
                )
                small = _within(small, [each.size for each in small], _MOST_VOTERS)
                voters.append(among(own.column.text, [each.key for each in small]))
    if not doubtful:
        return first
    rows = sample_with(table.with_sample(sample), everything, any_of(doubtful + voters))
    (voting,) = flags_in(rows, [any_of(voters)])
    return replace(
        _scored(rows, fields, voting | np.isin(rows.rows, sample.rows)), complete=complete
    )


def _scored(rows: Sample, fields: Sequence[Field], counted: Flags) -> Assessment:
    cells = [_without(own, field.blanks) for own, field in zip(rows.cells, fields, strict=True)]
    # No scan confirms a key of two columns, so those vote only where all rows are scored.
    return Assessment(rows, cells, score(cells, counted, paired=rows.whole))


def _without(cells: EncodedColumn, blanks: Sequence[str]) -> EncodedColumn:
    """A column in which the texts that stand for no value are missing."""
    if not blanks:
        return cells
    blank = np.append(np.isin(cells.values, blanks), [False, False])
    gapped = replace(cells, codes=np.where(blank[cells.codes], MISSING, cells.codes))
    return gapped.take(np.arange(len(cells.codes)))


def _dependencies_to_scan(first: Assessment, least: float) -> dict[int, list[int]]:
    """Maps keys to the columns in which their violations outside the sample may be errors.

    Either the sample has no violation, or some of those that it has are suspect.
    """
    chosen: list[tuple[int, int]] = []
    for at, own in enumerate(first.scores):
        found = own.evidence
        accusing = found.accuser[(own.probabilities >= least) & (found.rival >= 0)]
        exact = [key for key, strength in found.keys if strength >= _EXACT]
        keys = [found.keys[np.bincount(accusing).argmax()][0]] if len(accusing) else exact[:1]
        for key in (key[0] for key in keys if len(key) == 1):
            if (at, key) not in chosen and (
                len(accusing) or _holds(first.cells[key], first.cells[at])
            ):
                chosen.append((key, at))
    by_key = defaultdict(list)
    for key, at in chosen[:_MOST_SCANNED]:
        by_key[key].append(at)
    return by_key


def _holds(key: EncodedColumn, value: EncodedColumn) -> bool:
    """Whether rows with one key all have one value, or all have none."""
    # Two more slots take the negative codes of missing and invalid keys.
    seen = np.zeros(len(key.values) + 2, dtype=int)
    seen[key.codes] = value.codes
    return bool(((seen[key.codes] == value.codes) | (key.codes < 0)).all())


def _within(found: Sequence[Violation], sizes: Sequence[int], most: int) -> list[Violation]:
    """The smallest violations whose sizes add up to at most so many rows."""
    order = np.argsort(sizes, kind="stable")
    return [found[at] for at in order[np.cumsum(np.take(sizes, order)) <= most]] if found else []


def _violating(key: Field, value: Field, found: Sequence[Violation]) -> str:
    keys = among(key.column.text, sorted({each.key for each in found}))
    pairs = [f"{each.key}→{each.value or ''}" for each in found]
    return f"{keys} AND {among(value.signature([key]), pairs)}"


def _unseen_texts(field: Field, most: int) -> str | None:
    """SQL for the rows with a text that the sample lacks, and that may be a misspelling."""
    tally = field.tally
    if not (field.is_text and tally.complete) or len(tally.texts) == len(field.cells.values):
        return None
    seen = set(field.cells.values.tolist())
    unseen: Array = np.array([text not in seen for text in tally.texts])
    other, _ = one_edit_neighbours(characters(tally.texts), tally.counts)
    # Where most common texts have a common neighbour, they are codes.
    common = tally.counts >= _TIMES
    if 2 * (common & common[other] & (other >= 0)).sum() > common.sum():
        return None
    if unseen.sum() > _FEW_UNSEEN:
        unseen &= (other >= 0) & (tally.counts[other] >= _TIMES * tally.counts)
    rarest = np.flatnonzero(unseen)[::-1]
    texts = [tally.texts[at] for at in rarest[tally.counts[rarest].cumsum() <= most]]
    return among(field.column.text, texts) if texts else None
