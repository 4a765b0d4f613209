"""A pattern session's state file, which holds its settings and the rounds so far."""

import re
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, cast

from subtab_cli.artifacts import Artifact
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.dataset import Dataset, NamedItem
from subtab_cli.explore.patterns.feedback import RoundRecord
from subtab_cli.explore.resuming import Resumable, SavedState
from subtab_cli.mining.items import Thresholds
from subtab_cli.options.patterns import PatternOptions, PatternSettings
from subtab_cli.options.reading import listed
from subtab_cli.spelling import option
from subtab_cli.table.scans.fingerprint import VERSION

#: LetSIP scores up to 49.4 / range patterns for each cell, so a lower range would be slow.
_LOWEST_RANGE = 0.01


class _SavedRound(TypedDict):
    patterns: list[list[NamedItem]]
    rank: list[int]
    disliked: NotRequired[list[int]]


class PatternState(TypedDict):
    version: int
    fingerprint: str
    settings: PatternSettings
    #: The support in force, as a count. It was picked automatically if the settings have none.
    min_count: int
    rounds: list[_SavedRound]


def _normalise(values: dict[str, Any]) -> PatternSettings:
    if values["min_support"] is not None:
        Thresholds(values["min_support"])  # raises if it is out of range
    if not 0 <= values["keep"] < values["k"]:
        raise UsageError(f"{option('keep')} must be from 0 to one less than {option('k')}")
    if not re.fullmatch("[ILFT]+", values["features"]):
        raise UsageError(f"{option('features')} takes some of the letters ILFT")
    if not _LOWEST_RANGE <= values["range"] < 1:
        raise UsageError(f"{option('range')} must be from {_LOWEST_RANGE} to below 1")
    if not re.fullmatch(r"random|top[1-9]\d?", values["cell"]):
        raise UsageError(f"{option('cell')} must be random, or top1, top2, ...")
    basket = None if values["basket"] is None else ",".join(listed(values["basket"]))
    values = values | {"target": listed(values["target"]), "basket": basket}
    return cast(PatternSettings, {key: values[key] for key in PatternSettings.__annotations__})


STATE = Artifact("patterns-state", PatternState, VERSION)
#: `bins` may be another path to the same bins: the saved rounds only have to name existing items.
SESSIONS = Resumable(STATE, PatternOptions, _normalise, ("bins",))


def state_body(
    fingerprint: str, settings: PatternSettings, dataset: Dataset, history: Sequence[RoundRecord]
) -> dict[str, Any]:
    rounds = [_saved_round(record, dataset) for record in history]
    head = {"fingerprint": fingerprint, "settings": settings}
    return {**head, "min_count": dataset.least, "rounds": rounds}


def _saved_round(record: RoundRecord, dataset: Dataset) -> _SavedRound:
    saved = _SavedRound(patterns=list(map(dataset.spell, record.shown)), rank=list(record.rank))
    if record.disliked:
        saved["disliked"] = list(record.disliked)
    return saved


def restore_history(saved: SavedState[PatternState], dataset: Dataset) -> list[RoundRecord]:
    """The saved rounds, with their items looked up in the dataset."""
    with STATE.blaming(saved.name):
        return [_record(each, dataset, saved.name) for each in saved.document["rounds"]]


def _record(saved: _SavedRound, dataset: Dataset, name: str) -> RoundRecord:
    shown = tuple(dataset.read(items, name) for items in saved["patterns"])
    if not all(shown) or len(set(shown)) < len(shown):
        raise ValueError("a pattern is empty or repeated")
    record = RoundRecord(shown, tuple(saved["rank"]), tuple(saved.get("disliked", ())))
    try:
        _ = record.ranking  # raises if a position is unknown or repeated
    except UsageError as error:
        raise ValueError(error) from error
    return record
