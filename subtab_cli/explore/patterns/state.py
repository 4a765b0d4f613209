"""The file in which a session lives between runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from subtab_cli import artifacts
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.feedback import Ranking
from subtab_cli.explore.patterns.item_space import Ground
from subtab_cli.explore.patterns.session import Session, Turn
from subtab_cli.explore.patterns.settings import Settings
from subtab_cli.explore.resuming import holds_state
from subtab_cli.table.scans.fingerprint import VERSION

KIND = "patterns-state"


@dataclass(frozen=True)
class State:
    """`least` is the support in force, as a count. `rounds` are as the file has them."""

    path: Path
    document: artifacts.Document
    settings: Settings
    least: int
    rounds: list[dict[str, Any]]

    @classmethod
    def load(cls, path: Path) -> "State | None":
        """None if there is no state yet."""
        if not holds_state(path):
            return None
        with artifacts.opened(path, KIND, VERSION, updating=True) as document:
            saved = document["settings"]
            try:
                settings = Settings(**saved | {"target": tuple(map(str, saved["target"]))})
            except UsageError as error:
                raise ValueError(error) from error
            least = max(1, int(document["min_count"]))
            return cls(path, document, settings, least, list(document["rounds"]))

    def turns(self, ground: Ground) -> list[Turn]:
        with artifacts.reading(self.path, KIND):
            return [self._turn(ground, each) for each in self.rounds]

    def _turn(self, ground: Ground, saved: dict[str, Any]) -> Turn:
        shown = tuple(ground.read(items, self.path) for items in saved["patterns"])
        turn = Turn(shown, tuple(map(int, saved["rank"])))
        if not all(shown) or len(set(shown)) < len(shown):
            raise ValueError("a pattern is empty or repeated")
        try:
            if turn.rank:
                Ranking.of(shown, turn.rank)
        except UsageError as error:
            raise ValueError(error) from error
        return turn


def save_state(path: Path, fingerprint: str, session: Session, turns: Sequence[Turn]) -> None:
    rounds = [
        {"patterns": list(map(session.ground.spell, turn.shown)), "rank": turn.rank}
        for turn in turns
    ]
    body = {
        "fingerprint": fingerprint,
        "settings": asdict(session.settings),
        "min_count": session.ground.least,
        "rounds": rounds,
    }
    artifacts.save(path, KIND, body, VERSION)
