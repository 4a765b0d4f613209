"""Evidence from other rows: those with the same key vote on the value that a cell should have."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Array, Flags, Ints
from subtab_cli.stats.dependencies import agreement_by_key, narrow
from subtab_cli.table.sampling.encoded import EncodedColumn

#: So many keys vote on a column, of those with at least this strength (Cohen's kappa).
_KEYS, _WEAKEST = 5, 0.25
#: Keys of two columns are made from at most so many columns. This bounds the time taken.
_PAIRED = 7
#: A key of two columns must be this strong, and so much stronger than either of them.
_PAIR_STRENGTH, _PAIR_GAIN = 0.7, 0.2
#: The names of the features that `_traits` gives.
_TRAITS = ("strength", "errors", "repeated", "paired", "ordered", "measure")


@dataclass(frozen=True)
class Ballot:
    """For each row, how the other rows with its key vote on one column.

    `own` of the `size` votes are for the row's value, and `against` are for the code `rival`.
    `accuracy` is how often the vote gives a row's own value, and `repeated` is the share of
    outvoted rows whose value another row with that key has too. A value is `lasting` unless the
    key's previous row and its next both have another, so a real change is and a slip seldom is.
    """

    key: tuple[int, ...]
    strength: float
    accuracy: float
    repeated: float
    own: Ints
    against: Ints
    size: Ints
    rival: Ints
    lasting: Flags

    @property
    def weight(self) -> float:
        return self.strength**2


def choose_keys(
    cells: Sequence[EncodedColumn], counted: Flags, paired: bool
) -> list[list[tuple[tuple[int, ...], float]]]:
    """For each column, the keys of one or two columns that predict it best, with their strength."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(counted))
    codes = np.stack([own.codes[rows] for own in cells], axis=1)
    sizes = [len(own.values) for own in cells]
    coarse = [at for at, size in enumerate(sizes) if 1 < size <= len(rows) / 8]
    parts = sorted(coarse, key=lambda at: -sizes[at])[:_PAIRED] if paired else []
    keys = [*((at,) for at in range(len(cells))), *combinations(sorted(parts), 2)]
    strengths, scores = np.zeros((2, len(keys), len(cells)))
    groups = (_groups(cells, key)[rows] for key in keys)
    for at, (agreement, chance, pairs, reach) in enumerate(agreement_by_key(codes, groups)):
        key = list(keys[at])
        # The added pairs shrink the strength of a key that few rows share.
        strength = (agreement - chance) * pairs / (pairs * (1 - chance) + 4)
        if len(key) > 1:
            strength *= strength >= np.maximum(_PAIR_STRENGTH, strengths[key].max(0) + _PAIR_GAIN)
        strength[key] = 0
        strengths[at], scores[at] = strength, strength * (strength >= _WEAKEST) * reach**0.25
    best = np.argsort(-scores, axis=0, kind="stable")[:_KEYS].T.tolist()
    return [
        [(keys[at], float(strengths[at, column])) for at in own if scores[at, column] > 0]
        for column, own in enumerate(best)
    ]


def _groups(cells: Sequence[EncodedColumn], key: tuple[int, ...]) -> Ints:
    """A number for each row's key, which is negative if a part of it is missing."""
    first, last = cells[key[0]], cells[key[-1]]
    if len(key) == 1:
        return first.codes
    both = first.codes.astype(np.int64) * len(last.values) + last.codes
    return np.where((first.codes | last.codes) < 0, -1, both)


def ballot(
    cells: Sequence[EncodedColumn], at: int, key: tuple[int, ...], strength: float, counted: Flags
) -> Ballot:
    """The votes of the `counted` rows on the column at a position. No row votes on itself."""
    groups, codes = _groups(cells, key), cells[at].codes
    width = len(cells[at].values) + 1
    votes = counted & (groups >= 0) & (codes >= 0)
    pairs, pair = np.unique(
        (groups.clip(-1).astype(np.int64) + 1) * width + codes.clip(-1) + 1, return_inverse=True
    )
    times = np.bincount(pair, votes).astype(np.int32)
    fresh = np.diff(pairs // width, prepend=-1) > 0
    starts, group = np.flatnonzero(fresh), fresh.cumsum() - 1
    # A count and its code are packed into one number, so that a maximum gives both.
    packed = times * np.int64(width) + pairs % width
    top = np.maximum.reduceat(packed, starts)[group]
    second = np.maximum.reduceat(packed * (packed != top), starts)[group]
    most, rival = np.divmod(np.where(packed == top, second, top), width)
    size = np.add.reduceat(times, starts)[group]
    outvoted = times * (most >= times)
    return Ballot(
        key,
        strength,
        1 - outvoted.sum() / max(times[size > 1].sum(), 1),
        (outvoted[times > 1].sum() + 0.5) / (outvoted.sum() + 2),
        times[pair] - votes,
        most.astype(np.int32)[pair],
        size.astype(np.int32)[pair] - votes,
        np.where(most > 0, rival - 1, -1).astype(np.int32)[pair],
        _lasting(groups, codes),
    )


def _lasting(groups: Ints, codes: Ints) -> Flags:
    order = np.argsort(narrow(groups), kind="stable")
    changes = (np.diff(groups[order]) == 0) & (np.diff(codes[order]) != 0)
    found = np.ones(len(order), bool)
    found[order[1:-1]] = ~(changes[1:] & changes[:-1])
    return found


def margin(one: Ballot) -> Array:
    """From -1, where all of many votes are for a row's value, to 1, where they are for a rival."""
    return ((one.against - one.own) / (one.size + np.float32(1))).astype(np.float32)


def vote_evidence(
    cells: Sequence[EncodedColumn], at: int, ballots: Sequence[Ballot], rows: Ints
) -> tuple[dict[str, Array], Ints, Ints]:
    """The features of some rows, the code that each one's votes favour, and the ballot that does.

    The code is -1 in a row that no key outvotes.
    """
    if not ballots:
        return {}, np.full(len(rows), -1), np.zeros(len(rows), int)
    own, against, size, rivals, lasting = (
        np.array([getattr(one, name)[rows] for one in ballots])
        for name in ("own", "against", "size", "rival", "lasting")
    )
    weights = np.array([[one.weight] for one in ballots])
    margins = weights * (against - own) / (size + 1)
    backing = ((rivals[:, None] == rivals) * margins.clip(0)).sum(axis=1)
    accuser = np.argmax((margins > 0) * (backing + margins), axis=0)
    each = np.arange(len(rows))
    outvoted = margins.max(axis=0) > 0
    rival = np.where(outvoted, rivals[accuser, each], -1)
    found = {
        "keys": np.full(len(rows), weights.sum() / 2),
        "votes_against": margins.clip(0).sum(axis=0),
        "votes_for": -margins.clip(None, 0).sum(axis=0),
        "votes_for_rival": backing[accuser, each] * outvoted,
        "lasting": lasting[accuser, each] * outvoted,
        "lasting_mean": ((lasting * (margins > 0)).sum(1) / ((margins > 0).sum(1) + 1))[accuser],
        "keys_in_favour": (weights * (own > 0)).sum(axis=0),
        "keys_silent": (weights * (size == 0)).sum(axis=0),
    }
    traits = np.array([_traits(cells, one) for one in ballots])
    for name, best, holds in (
        ("accuser", accuser, outvoted),
        ("defender", margins.argmin(axis=0), margins.min(axis=0) < 0),
    ):
        counts = {"own": own, "against": against, "size": size}
        found |= {f"{name}_{k}": np.log1p(v[best, each]) / 2 * holds for k, v in counts.items()}
        found[f"{name}_margin"] = margins[best, each] * holds
        found |= {f"{name}_{k}": v[best] * holds for k, v in zip(_TRAITS, traits.T, strict=True)}
    return found | _rival_evidence(cells[at], rows, rival), rival, accuser


def _traits(cells: Sequence[EncodedColumn], one: Ballot) -> list[float]:
    key = cells[one.key[0]]
    measure = key.ordered and bool((key.values[:: len(key.values) // 50 + 1] % 1 != 0).any())
    errors = np.log(1.001 - one.accuracy) / 3
    return [one.strength, errors, one.repeated, len(one.key) - 1, key.ordered, measure]


def _rival_evidence(cells: EncodedColumn, rows: Ints, rival: Ints) -> dict[str, Array]:
    """How near a value is to its rival. A slip is near in spelling, and a real change in size."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cpdist

    codes = cells.codes[rows]
    both = np.flatnonzero((rival >= 0) & (codes >= 0))
    if not len(both):
        return {}
    pairs, at = np.unique(codes[both] * np.int64(2**32) + rival[both], return_inverse=True)
    ours, theirs = np.divmod(pairs, 2**32)
    texts = [
        [f"{value:.15g}" if cells.ordered else value[:64] for value in cells.values[side].tolist()]
        for side in (ours, theirs)
    ]
    through = (cells.counts.cumsum() - cells.counts / 2) / cells.counts.sum()
    edits = cpdist(*texts, scorer=OSA.distance)
    of_pair = {
        "rival_one_edit": edits == 1,
        "rival_similarity": 1
        - edits / np.array([max(map(len, two)) for two in zip(*texts, strict=True)]),
        "rival_times": np.log(cells.counts[theirs] / cells.counts[ours]) / 3,
        "rival_adjacent": np.abs(ours - theirs) == 1,
        "rival_apart": np.abs(through[ours] - through[theirs]),
    }
    found = {}
    for name, feature in of_pair.items():
        found[name] = np.zeros(len(rows))
        found[name][both] = feature[at]
        found[f"{name}_mean"] = np.full(len(rows), feature[at].mean())
    found["rival_one_sided"] = np.full(
        len(rows), abs(np.sign(ours - theirs)[at].sum()) / (len(at) + 4)
    )
    return found
