"""Two small neural networks that turn evidence into the probability that a cell is wrong.

The first scores each cell alone. Its scores estimate how noisy each column is, and which other
cells of a row are wrong. The second takes those too. `scripts/train_cell_model.py` trains both.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats
from subtab_cli.quality.evidence.features import Evidence, evidence
from subtab_cli.table.sampling.encoded import EncodedColumn

WEIGHTS = Path(__file__).with_name("weights.npz")
#: Features are scaled to about 1. Larger ones are cut to this, as training saw few of them.
_LARGEST_FEATURE = 6
#: A vote fills a gap from this margin on. Gaps in over this share of the rows are intended.
_FILLING_MARGIN, _MOST_GAPS = 0.6, 0.25
#: A vote is nearly unanimous from this margin on, which takes about twenty rows.
_UNANIMOUS_MARGIN = 0.92
#: The features that the detectors use to say why a cell is suspect.
_KEPT = (
    *(
        "gap",
        "accuser_margin",
        "accuser_strength",
        "accuser_own",
        "lasting",
        "deviation",
        "log_deviation",
    ),
    *("single", "similarity", "similar_times", "neighbour", "neighbour_times", "edits_digit"),
    *("same_shape", "accuser_measure", "lasting_mean", "votes_for"),
)


@dataclass(frozen=True)
class Scored:
    """The evidence on a column, the last hidden layer for each cell, and its log odds."""

    evidence: Evidence
    hidden: Array
    odds: Array

    @property
    def probabilities(self) -> Floats:
        return 1 / (1 + np.exp(-self.odds.clip(-30, 30).astype(float)))


@cache
def weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


def score(cells: Sequence[EncodedColumn], counted: Flags, paired: bool) -> list[Scored]:
    """The doubtful cells of each column, scored against the `counted` rows."""
    model = weights()
    names = model["features"].tolist()
    first = []
    for own in evidence(cells, counted, model["surprise"], paired):
        kept = {name: own.features.get(name, np.zeros(len(own.rows))) for name in _KEPT}
        first.append(
            Scored(replace(own, features=kept), *forward(model, "first", matrix(own, names)))
        )
    return [
        _with_clear_votes(Scored(own.evidence, *forward(model, "second", inputs)), column)
        for own, inputs, column in zip(first, in_context(first, counted), cells, strict=True)
    ]


def _with_clear_votes(own: Scored, cells: EncodedColumn) -> Scored:
    """Raise a cell's probability to the margin of a clear vote against it.

    The networks underrate two such cases, which ordinary tables hold as faults of their own: gaps,
    if votes fill most of the column's, and a passing text that no other row with its key has.
    """
    found = own.evidence.features
    gap, margins = found["gap"] > 0, found["accuser_margin"] / found["accuser_strength"].clip(0.1)
    few = 0 < gap.sum() <= _MOST_GAPS * len(cells.codes)
    clear = gap & (few and np.median(margins[gap]) >= _FILLING_MARGIN)
    if not cells.ordered:
        alone = (found["accuser_own"] == 0) & (found["lasting"] * found["lasting_mean"] < 0.5)
        clear |= ~gap & alone & (margins >= _UNANIMOUS_MARGIN)
    chances = (margins * clear).clip(1e-9, 0.99)
    return replace(own, odds=np.maximum(own.odds, np.log(chances / (1 - chances))))


def matrix(own: Evidence, names: Sequence[str]) -> Array:
    """One row of features for each cell. A feature that does not apply to the column is 0."""
    found = np.zeros((len(names), len(own.rows)), np.float32)
    for at, name in enumerate(names):
        if name in own.features:
            found[at] = own.features[name]
    found[np.isnan(found)] = 0
    return found.clip(-_LARGEST_FEATURE, _LARGEST_FEATURE, out=found).T


def forward(model: Mapping[str, Array], stage: str, inputs: Array) -> tuple[Array, Array]:
    """A network's last hidden layer, and its log odds."""
    for layer in (0, 1):
        inputs = np.maximum(inputs @ model[f"{stage}_w{layer}"] + model[f"{stage}_b{layer}"], 0)
    return inputs, (inputs @ model[f"{stage}_w2"] + model[f"{stage}_b2"])[:, 0]


def in_context(columns: Sequence[Scored], counted: Flags) -> Iterable[Array]:
    """The second network's inputs for each column."""
    grid = np.zeros((len(columns), len(counted)), np.float32)
    for at, own in enumerate(columns):
        grid[at, own.evidence.rows] = own.probabilities
    in_row = grid.sum(axis=0)
    # The noise rates of each column: in its values and in its gaps, expected and nearly certain.
    rates = np.zeros((len(columns), 3))
    for at, own in enumerate(columns):
        chances = own.probabilities * counted[own.evidence.rows]
        gap = own.evidence.features.get("gap", np.zeros(0)) > 0
        rates[at] = chances[~gap].sum(), chances[gap].sum(), (chances[~gap] > 0.9).sum()
    rates /= counted.sum()
    for at, own in enumerate(columns):
        found, rows = own.evidence, own.evidence.rows
        others = np.delete(rates, at, axis=0) if len(columns) > 1 else np.zeros((1, 3))
        noise = np.log1p(1000 * np.concatenate([rates[at], others.mean(0), others.max(0)])) / 4
        keys = np.array([key[0] for key, _ in found.keys] or [at])
        _, value, times = np.unique(found.codes, return_inverse=True, return_counts=True)
        alike = np.bincount(value, own.probabilities)[value] - own.probabilities
        context = [
            alike / np.maximum(times[value] - 1, 1),
            own.odds.clip(-12, 12) / 4,
            np.log1p(in_row[rows] - grid[at, rows] + 1e-6),
            grid[keys[found.accuser], rows] * (found.rival >= 0),
            *(np.full(len(rows), each) for each in (*noise, np.log(len(columns)) / 3)),
        ]
        yield np.column_stack([own.hidden, np.array(context, np.float32).T])
