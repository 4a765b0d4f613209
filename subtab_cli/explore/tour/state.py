"""A tour's state file: its settings, its scales and the steps taken."""

import hashlib
import math
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from subtab_cli import artifacts
from subtab_cli.errors import InputError, UsageError
from subtab_cli.explore.resuming import holds_state
from subtab_cli.explore.tour.episode import SWAP, Origins, Step, Walk
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.settings import OPERATORS, Settings, operators_named
from subtab_cli.explore.tour.space import Space
from subtab_cli.explore.tour.utility import Scale, Scales, novelty
from subtab_cli.table.scans.fingerprint import VERSION

KIND = "tour-state"


def save_state(path: Path, fingerprint: str, space: Space, walk: Walk) -> None:
    steps = [
        {
            "operator": step.operator,
            "place": step.place,
            "column": step.column,
            "utility": step.utility,
            "segments": [" ".join(map(str, segment)) for segment in step.summary.segments],
        }
        for step in walk.steps
    ]
    head = {"fingerprint": fingerprint, "layout": _layout(space), "settings": asdict(walk.settings)}
    artifacts.save(path, KIND, {**head, "scales": asdict(walk.scales), "steps": steps}, VERSION)


def _layout(space: Space) -> str:
    """A digest of what the numbers of items stand for."""
    meaning = space.items.conditions(range(len(space.items))), space.whole.tolist()
    return hashlib.sha256(ascii(meaning).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Saved:
    path: Path
    settings: Settings
    document: artifacts.Document

    @classmethod
    def load(cls, path: Path) -> "Saved | None":
        """None if there is no state yet."""
        if not holds_state(path):
            return None
        with artifacts.opened(path, KIND, VERSION, updating=True) as document:
            return cls(path, _settings(document["settings"]), document)

    def walk(self, space: Space, origins: Origins, settings: Settings) -> Walk:
        with artifacts.reading(self.path, KIND):
            if self.document["layout"] != _layout(space):
                raise InputError(
                    f"{self.path} was made with other bins or data; start another state file"
                )
            scales = {name: Scale(**each) for name, each in self.document["scales"].items()}
            walk = Walk(origins, settings, Scales(**scales))
            for saved in self.document["steps"]:
                walk.append(_step(saved, space, walk))
            if not walk.steps:
                raise ValueError("it has no steps")
            return walk


def _settings(saved: dict[str, Any]) -> Settings:
    for field in fields(Settings):
        if field.name != "operators" and not isinstance(saved[field.name], field.type):  # type: ignore[arg-type]
            raise TypeError(f'its setting "{field.name}" is of the wrong type')
    try:
        return replace(Settings(**saved), operators=operators_named(saved["operators"]))
    except UsageError as error:
        raise ValueError(error) from error


def _step(saved: dict[str, Any], space: Space, walk: Walk) -> Step:
    operator, place, column = saved["operator"], saved["place"], saved["column"]
    if walk.steps:
        linked = operator in OPERATORS and _below(place, len(walk.steps[-1].summary.segments))
    else:
        linked = operator == SWAP and place is None
    known = column is None or _below(column, len(space.items.names))
    if not (linked and known and math.isfinite(saved["utility"])):
        raise ValueError(f"step {len(walk.steps) + 1} is not a possible one")
    summary = space.summary([_segment(text, space) for text in saved["segments"]])
    return Step(operator, place, column, summary, novelty(summary, walk.seen), saved["utility"])


def _segment(text: str, space: Space) -> Description:
    segment = tuple(sorted(set(map(int, text.split()))))
    if not all(_below(item, len(space.items)) for item in segment) or not space.sizes([segment])[0]:
        raise ValueError(f'"{text}" is no segment')
    return segment


def _below(number: object, limit: int) -> bool:
    return isinstance(number, int) and 0 <= number < limit
