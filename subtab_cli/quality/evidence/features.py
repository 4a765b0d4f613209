"""All the evidence on the cells of a table, one column at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats, Ints
from subtab_cli.quality.evidence import votes
from subtab_cli.quality.evidence.magnitudes import (
    LARGEST,
    from_adjacent,
    magnitude_evidence,
    residual_evidence,
)
from subtab_cli.quality.evidence.spelling import spelling_evidence
from subtab_cli.table.sampling.encoded import INVALID, MISSING, EncodedColumn

#: The mean of each of these features over a column's values tells what is normal in that column.
_AVERAGED = (
    *("neighbour", "crowd", "same_shape", "edits_digit", "transposed", "similarity", "digits"),
    *("worst_letters", "trigram_unseen", "bigram_unseen", "word_rarest", "word_times", "length"),
    *("word_neighbour", "whole"),
)
#: The model was trained on tables of up to so many rows.
_TRAINED_ROWS = 30_000
#: Two rows are compared in so many columns on each side, which bounds the time for wide tables.
_TWIN_REACH = 20
#: Correlations are measured on about so many rows.
_CORRELATED_ROWS = 1000
#: To save time, a cell is taken as right unless something speaks against it. That is a key with
#: this margin, a value in so few rows, or one of these features beyond its limit.
_DOUBTFUL_MARGIN, _RARE_ROWS = 0.1, 3
_DOUBTFUL = {
    "neighbour_times": 0.5,
    "similar_times": 0.8,
    "deviation": 1.5,
    "log_deviation": 1.8,
    "widest_jump": 0.5,
    "isolation": 1.2,
    "adjacent_excess": 1.4,
    "partner_excess": 1.4,
}
#: A form or a text is also doubtful if it has under this share of the commonest one's rows.
_RARE_SHARE = 0.03


@dataclass(frozen=True)
class Evidence:
    """The `features` of the doubtful cells of a column, which are in `rows` and hold `codes`.

    For each such cell, `rival` is the code that other rows vote for and `similar` is that of a
    commoner spelling, or -1. `accuser` is the position in `keys` of the key behind the vote.
    """

    rows: Ints
    codes: Ints
    features: dict[str, Array]
    rival: Ints
    similar: Ints
    accuser: Ints
    keys: list[tuple[tuple[int, ...], float]]


def evidence(
    cells: Sequence[EncodedColumn], counted: Flags, surprise: Array, paired: bool = True
) -> Iterator[Evidence]:
    """The evidence on each column. Only the `counted` rows establish what is usual.

    With `paired`, a key may have two columns.
    """
    keys = votes.choose_keys(cells, counted, paired)
    ballots = [
        [votes.ballot(cells, at, *key, counted) for key in own] for at, own in enumerate(keys)
    ]
    as_key: list[list[votes.Ballot]] = [[] for _ in cells]
    for one in (one for own in ballots for one in own):
        for part in one.key:
            as_key[part].append(one)
    ranks = np.array([_ranks(own) for own in cells], np.float32)
    partners = _partners(ranks, [own.ordered for own in cells])
    grid = np.stack([own.codes for own in cells], axis=1)
    gaps = (grid == MISSING).sum(axis=1)
    invalid = float(np.mean([(own.codes[counted] == INVALID).mean() for own in cells]))
    for at, own in enumerate(cells):
        if not len(own.values):
            nothing = np.zeros(0, int)
            yield Evidence(nothing, nothing, {}, nothing, nothing, nothing, [])
            continue
        counts = np.bincount(own.codes[counted] - INVALID, minlength=len(own.values) + 2)[2:].clip(
            1
        )
        of_value, similar = _value_evidence(own, counts, surprise)
        of_row = _key_evidence(as_key[at], len(counted))
        of_row |= residual_evidence("adjacent", from_adjacent(ranks[at]), 1)
        if at in partners:
            other, sign = partners[at]
            of_row |= residual_evidence("partner", ranks[at] - sign * ranks[other], 1)
        rows = np.flatnonzero(_doubtful(own, counts, of_value, of_row, ballots[at]))
        codes = own.codes[rows]
        voted, rival, accuser = votes.vote_evidence(cells, at, ballots[at], rows)
        features = {name: each[codes.clip(0)] * (codes >= 0) for name, each in of_value.items()}
        features |= {name: each[rows] for name, each in of_row.items()}
        features |= voted | _place_evidence(own.codes, rows, gaps)
        features |= _twin_evidence(grid, at, rows)
        overall = _column_evidence(own, counts, of_value, counted) | {"invalids": _log(invalid)}
        features |= {name: np.full(len(rows), each) for name, each in overall.items()}
        similar = np.where(codes >= 0, similar[codes.clip(0)], -1)
        yield Evidence(rows, codes, features, rival, similar, accuser, keys[at])


def _log(share: float) -> float:
    return float(np.log1p(1000 * share) / 4)


def _value_evidence(
    cells: EncodedColumn, counts: Ints, surprise: Array
) -> tuple[dict[str, Array], Ints]:
    if cells.ordered:
        found = magnitude_evidence(cells.values.clip(-LARGEST, LARGEST), counts)
        similar = np.full(len(counts), -1)
    else:
        found, similar = spelling_evidence(cells.values.tolist(), counts, surprise)
    return found | {
        "count": np.log(counts) / 3,
        "single": counts == 1,
        "of_top": np.log(counts / counts.max()) / 3,
    }, similar


def _column_evidence(
    cells: EncodedColumn, counts: Ints, of_value: dict[str, Array], counted: Flags
) -> dict[str, float]:
    """What kind of column this is, and first estimates of how noisy."""
    codes, total = cells.codes[counted], counts.sum()
    found = {f"mean_{name}": of_value[name].mean() for name in _AVERAGED if name in of_value}
    found |= {
        "ordered": cells.ordered,
        "temporal": cells.column.kind.temporal,
        "rows": np.log(min(total, _TRAINED_ROWS)) / 4,
        "values": np.log(len(counts)) / 4,
        "top": counts.max() / total,
        "distinct": len(counts) / total,
        "singles": (counts == 1).mean(),
        "single_rows": _log((counts == 1).sum() / total),
        "doubles": (counts == 2).mean(),
        "gaps": _log((codes == MISSING).mean()),
        "gap_share": (codes == MISSING).mean(),
        "invalid": _log((codes == INVALID).mean()),
        "runs": (codes[1:] == codes[:-1]).sum() / len(codes) - ((counts / total) ** 2).sum(),
    }
    if not cells.ordered:
        near = of_value["neighbour_times"] > 0.5
        slips = near & ~of_value["same_shape"] & ~of_value["edits_digit"]
        found |= {"near": near.mean(), "slips": _log(counts[slips].sum() / total)}
        found |= {"slip_values": np.log1p(slips.sum()) / 3}
    return found


def _key_evidence(ballots: Sequence[votes.Ballot], size: int) -> dict[str, Array]:
    """How the rest of each row fares where this column is the key. A wrong key misleads all."""
    lost, won, alone = np.zeros((3, size), np.float32)
    for one in ballots:
        margin = votes.margin(one) * np.float32(one.weight)
        lost += margin.clip(0) * (one.own == 0)
        won -= margin.clip(None, 0)
        alone += (one.size == 0) * np.float32(one.weight)
    total = sum(one.weight for one in ballots)
    return {
        "key_lost": np.log1p(lost),
        "key_won": np.log1p(won),
        "key_lost_share": lost / (total + 0.1),
        "key_alone": alone / (total + 0.1),
        "key_weight": np.full(size, np.log1p(total)),
    }


def _place_evidence(codes: Ints, rows: Ints, gaps: Ints) -> dict[str, Array]:
    """Whether the adjacent rows have the same value, and whether gaps come together."""
    padded = np.pad(codes, 1, constant_values=INVALID)
    own, above, below = codes[rows], padded[rows], padded[rows + 2]
    gap, absent = own == MISSING, codes == MISSING
    found = {
        "gap": gap,
        "like_adjacent": (own == above) * 0.5 + (own == below) * 0.5,
        "interrupts": (above == below) & (own != above),
    }
    if gap.any():
        others = gaps - absent
        found["row_gaps"] = gap * np.log1p(others[rows])
        found["gaps_together"] = gap * np.log(
            (others[absent].mean() + 0.05) / (others.mean() + 0.05)
        )
        found["gaps_in_runs"] = gap * (
            (absent[1:] & absent[:-1]).sum() / absent.sum() - absent.mean()
        )
    return found


def _twin_evidence(grid: Ints, at: int, rows: Ints) -> dict[str, Array]:
    """How like each row is to another with the same value, beyond chance. A copy is unlike."""
    order = np.argsort(grid[rows, at], kind="stable")
    ranked = grid[rows[order], max(at - _TWIN_REACH, 0) : at + _TWIN_REACH]
    same = np.diff(grid[rows[order], at]) == 0
    if not same.any():
        return {}
    chance = (ranked == np.roll(ranked, len(rows) // 2, axis=0)).mean(axis=0)
    weights = (1 - chance).astype(np.float32) ** 2
    alike = same * ((ranked[1:] == ranked[:-1]) @ weights) / (weights.sum() + 0.1)
    found = np.zeros(len(rows))
    found[order] = np.maximum(np.pad(alike, (0, 1)), np.pad(alike, (1, 0)))
    return {"twin": found, "twin_mean": np.full(len(rows), alike[same].mean())}


def _ranks(cells: EncodedColumn) -> Floats:
    """Each row's rank, from -1/2 to 1/2. It is NaN without a value."""
    counts = cells.counts
    ranks = (counts.cumsum() - counts / 2) / max(counts.sum(), 1) - 0.5
    return np.append(ranks, [np.nan, np.nan])[cells.codes]


def _partners(ranks: Array, ordered: Sequence[bool]) -> dict[int, tuple[int, float]]:
    """For each ordered column, the one most correlated with it by rank, if any, and the sign."""
    places = np.flatnonzero(ordered)
    some = np.nan_to_num(ranks[places, :: ranks.shape[1] // _CORRELATED_ROWS + 1])
    some /= np.linalg.norm(some, axis=1, keepdims=True) + 1e-9
    matrix = some @ some.T
    np.fill_diagonal(matrix, 0)
    return {
        int(at): (int(places[best]), float(np.sign(row[best])))
        for at, row in zip(places, matrix, strict=True)
        if abs(row[best := np.abs(row).argmax()]) > 0.5
    }


def _doubtful(
    cells: EncodedColumn,
    counts: Ints,
    of_value: dict[str, Array],
    of_row: dict[str, Array],
    ballots: Sequence[votes.Ballot],
) -> Flags:
    """The cells that are worth scoring. Invalid ones are known to be wrong already."""
    odd = np.zeros(len(counts), bool)
    if not cells.ordered:
        odd |= (counts <= _RARE_ROWS) | (counts < _RARE_SHARE * counts.max())
    elif (counts == 1).mean() < 0.5:
        odd |= counts == 1
    if len(counts) > counts.sum() / 3:
        odd |= counts > 1
    for form in ("length", "shape", "runs"):
        odd |= 3 * of_value[f"{form}_rows"] < np.log(_RARE_SHARE)
    for name in _DOUBTFUL.keys() & of_value.keys():
        odd |= of_value[name] > _DOUBTFUL[name]
    doubtful = np.append(odd, [False, True])[cells.codes] | (of_row["key_lost_share"] > 0.3)
    for name in _DOUBTFUL.keys() & of_row.keys():
        doubtful |= of_row[name] > _DOUBTFUL[name]
    for one in ballots:
        doubtful |= one.weight * votes.margin(one) > _DOUBTFUL_MARGIN
    return doubtful & (cells.codes != INVALID)
