"""Using what a session has learned: putting it in words, and ranking rules by it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from subtab_cli import artifacts
from subtab_cli.arrays import Floats
from subtab_cli.explore.patterns.kernels import STATISTICS, Kernels
from subtab_cli.explore.patterns.pool import draw_pool
from subtab_cli.explore.patterns.results import Learned, RankedRules
from subtab_cli.explore.patterns.session import Session, rounded
from subtab_cli.explore.patterns.space import joined

_TRAITS = ("frequency", "length", "mean item", "distinctness")
_RIDGE = 5.0
_BLOCK = 4096


def learned(session: Session) -> Learned:
    """Describe the learned score over a spread of frequent patterns, whatever the method."""
    ground, score = session.ground, session.scorer()
    space = ground.space
    typical = draw_pool(space, 200, ground.rng(4)).typical(1500, ground.rng(5))
    some = joined([typical, space.of(pattern for turn in session.turns for pattern in turn.shown)])
    scores = score(some)
    scores = scores - scores.mean()
    statistics = Kernels(space, some).features(some).statistics
    traits = {name: _correlation(statistics[:, STATISTICS.index(name)], scores) for name in _TRAITS}
    flags = space.flags(some.sets)
    used = np.flatnonzero(flags.any(axis=0))
    has = flags[:, used] - flags[:, used].mean(axis=0)
    effects = np.linalg.solve(has.T @ has + _RIDGE * np.eye(len(used)), has.T @ scores)
    order = np.argsort(-effects, kind="stable")
    items = tuple((ground.names[used[at]], rounded(effects[at])) for at in order)
    return Learned(len(session.rankings), traits, items)


def _correlation(a: Floats, centred: Floats) -> float:
    spread = float(a.std() * centred.std())
    return rounded(float((a * centred).mean()) / spread) if spread > 1e-9 else 0.0


@dataclass(frozen=True)
class RulesFile:
    """What `rules -f json` wrote: its `entries` under `key`, and the lowest count among them."""

    path: Path
    key: str
    entries: list[dict[str, Any]]
    least: int | None

    @classmethod
    def load(cls, path: Path) -> "RulesFile":
        with artifacts.opened(path, "rules") as document:
            key = "itemsets" if "itemsets" in document else "rules"
            least = min((max(1, int(each["count"])) for each in document[key]), default=None)
            return cls(path, key, document[key], least)


def rank_rules(session: Session, rules: RulesFile) -> RankedRules:
    """Order rules by the score of the pattern that holds the items of both their sides."""
    ground, score = session.ground, session.scorer()
    sides = ("items",) if rules.key == "itemsets" else ("if", "then")
    words = {(item.column, item.bin): item.words for item in ground.catalog.names}

    def say(items: list[dict[str, str]]) -> str:
        names = ((item["column"], item["bin"]) for item in items)
        return ", ".join(words.get(name, " ".join(name)) for name in names)

    with artifacts.reading(rules.path, "rules"):
        patterns = [
            ground.read([item for side in sides for item in entry[side]], rules.path)
            for entry in rules.entries
        ]
        said = [" → ".join(say(entry[side]) for side in sides) for entry in rules.entries]
    blocks = (patterns[at : at + _BLOCK] for at in range(0, len(patterns), _BLOCK))
    scores = [rounded(each) for block in blocks for each in score(ground.space.of(block))]
    order = sorted(range(len(scores)), key=lambda at: -scores[at])
    return RankedRules(
        rules.key,
        tuple(rules.entries[at] for at in order),
        tuple(said[at] for at in order),
        tuple(scores[at] for at in order),
    )
