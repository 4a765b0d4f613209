"""RLSum's policy: a small network that rates actions without measuring where they lead.

Its arithmetic uses operators alone, so that the same code runs on NumPy's arrays and, in
training, on autograd's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from subtab_cli import artifacts
from subtab_cli.arrays import Floats
from subtab_cli.explore.tour.episode import Action, Walk
from subtab_cli.explore.tour.operators import MOST_CONDITIONS, Origin
from subtab_cli.explore.tour.settings import OPERATORS
from subtab_cli.table.scans.fingerprint import VERSION, Fingerprint, other_data

KIND = "policy"
HIDDEN = 32
_OF_MOVE, _OF_WALK = 8, 4
#: The inputs that precede one for each attribute.
COMMON_INPUTS = _OF_WALK + _OF_MOVE + len(OPERATORS)

Network = dict[str, Floats]

_described: WeakKeyDictionary[Origin, Floats] = WeakKeyDictionary()


def shapes(inputs: int) -> dict[str, tuple[int, ...]]:
    return {"hidden": (inputs, HIDDEN), "bias": (HIDDEN,), "out": (HIDDEN,), "direct": (inputs,)}


def forward(network: Network, inputs: Floats) -> Floats:
    """One number for each line of inputs."""
    hidden = inputs @ network["hidden"] + network["bias"]
    return (hidden * (hidden > 0)) @ network["out"] + inputs @ network["direct"]


def observe(walk: Walk, actions: Sequence[Action]) -> Floats:
    """A line of inputs for each action: what is known of it before it is taken."""
    described = {origin: _describe(origin, walk) for origin in {each.origin for each in actions}}
    moves = np.array([described[each.origin][each.at] for each in actions])
    segments = [each.move.segments for each in actions]
    unseen = np.array([1 - len(walk.described.intersection(own)) / len(own) for own in segments])
    weight, fullness = walk.weights[2], moves[:, 0]
    now = [2 * unseen - 1, 2 * unseen * fullness, unseen * weight, np.full(len(moves), weight)]
    return np.hstack([np.transpose(now), moves])


def _describe(origin: Origin, walk: Walk) -> Floats:
    """The inputs of a segment's moves that no step changes."""
    if origin not in _described:
        space, profile = origin.space, origin.profile
        uniformity = walk.scales.uniformity.z(float(profile.uniformity[0]))
        of_segment = [
            uniformity / 2,
            math.log(origin.size / space.ample) / 2,
            2 * len(origin.segment) / MOST_CONDITIONS - 1,
            float(np.abs(profile.vectors).sum()),
        ]
        lines = np.zeros((len(origin.moves), _OF_MOVE + len(OPERATORS) + len(space.items.names)))
        for line, move in zip(lines, origin.moves, strict=True):
            spread = 0.0 if move.column is None else profile.spreads[0, move.column]
            count = len(move.segments)
            line[:_OF_MOVE] = move.fullness, count / space.k, 1 / count, spread, *of_segment
            line[_OF_MOVE + OPERATORS.index(move.operator)] = 1
            if move.column is not None:
                line[_OF_MOVE + len(OPERATORS) + move.column] = 1
        _described[origin] = lines
    return _described[origin]


@dataclass(frozen=True, eq=False)
class Policy:
    """`curve` is the mean utility of a step in each tenth of the training."""

    fingerprint: str
    attributes: tuple[str, ...]
    weights: str
    actor: Network
    curve: tuple[float, ...]

    def __call__(self, walk: Walk, actions: Sequence[Action]) -> Action:
        return actions[int(forward(self.actor, observe(walk, actions)).round(9).argmax())]

    def over(self, attributes: Sequence[str]) -> "Policy":
        """This policy for other attributes of its table. It has no view on a new one."""
        known = {name: at for at, name in enumerate(self.attributes, COMMON_INPUTS)}
        lines = [*range(COMMON_INPUTS), *(known.get(name, -1) for name in attributes)]
        actor = dict(self.actor)
        for name in ("hidden", "direct"):
            actor[name] = np.concatenate([actor[name], 0 * actor[name][:1]])[lines]
        return Policy(self.fingerprint, tuple(attributes), self.weights, actor, self.curve)

    def save(self, path: Path) -> None:
        actor = {name: values.tolist() for name, values in self.actor.items()}
        artifacts.save(path, KIND, {**vars(self), "actor": actor}, VERSION)

    @classmethod
    def load(cls, path: Path, fingerprint: Fingerprint) -> "Policy":
        with artifacts.opened(path, KIND, VERSION) as saved:
            attributes = tuple(map(str, saved["attributes"]))
            if not fingerprint.check(path, saved) and {*attributes} - {*fingerprint.table.names}:
                raise other_data(path)
            wanted = shapes(COMMON_INPUTS + len(attributes)).items()
            actor = {name: _finite(saved["actor"][name], shape) for name, shape in wanted}
            weights, curve = str(saved["weights"]), tuple(saved["curve"])
            return cls(str(saved["fingerprint"]), attributes, weights, actor, curve)


def _finite(values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(values, float)
    if array.shape != shape or not (np.abs(array) < 1e9).all():
        raise ValueError("its network has the wrong shape or wrong numbers")
    return array
