"""Rounds of showing patterns and hearing their order.

A round depends only on the data, the settings and the rounds before it, so a session that is
resumed from a file goes on as if it had never stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.errors import SubtabError, UsageError
from subtab_cli.explore.patterns.bayes import Bayes
from subtab_cli.explore.patterns.feedback import Ranking
from subtab_cli.explore.patterns.item_space import Ground
from subtab_cli.explore.patterns.letsip import LetSip
from subtab_cli.explore.patterns.results import Contrast, Found, Round
from subtab_cli.explore.patterns.settings import Settings
from subtab_cli.explore.patterns.space import Pattern, Patterns
from subtab_cli.notes import note
from subtab_cli.table.sql import identifier
from subtab_cli.words import plural

_FEW_PATTERNS = 5000


@dataclass(frozen=True)
class Turn:
    """The patterns of a round, and their positions as ranked: none if it is open or skipped."""

    shown: tuple[Pattern, ...]
    rank: tuple[int, ...] = ()


class Session:
    """`save` is called with the turns at each change. `key` names a basket's column."""

    def __init__(
        self, ground: Ground, settings: Settings, turns: Sequence[Turn] = (), key: str | None = None
    ) -> None:
        self.ground, self.settings, self.turns, self._key = ground, settings, list(turns), key
        self.save: Callable[[Sequence[Turn]], None] = lambda _: None

    @cached_property
    def _method(self) -> Bayes | LetSip:
        is_paper = self.settings.method == "letsip"
        return LetSip(self.ground, self.settings) if is_paper else Bayes(self.ground)

    @property
    def rankings(self) -> list[Ranking]:
        return _rankings(self.turns)

    def round(self) -> Round:
        """The round that waits for its ranking."""
        if not self.turns:
            self._advance([])
        shown, kept = self.turns[-1].shown, self._kept(self.turns[:-1])
        if len(shown) < self.settings.k:
            some = f"only {plural(len(shown), 'pattern')}" if shown else "no pattern"
            least = plural(self.ground.least, self.ground.catalog.unit)
            advice = "; a lower --min-support may give more" if self.ground.least > 1 else ""
            note(f"found {some} in at least {least}{advice}")
        return self._result([replace(self._found(each), kept=each in kept) for each in shown])

    def rank(self, positions: Sequence[int]) -> Round:
        """Learn from positions in the open round, best first, and give the next round.

        Patterns that are left out count as worse than those named.
        """
        if not self.turns:
            raise UsageError("there is no round to rank yet; run once without --rank")
        Ranking.of(self.turns[-1].shown, positions)
        self._advance([*self.turns[:-1], replace(self.turns[-1], rank=tuple(map(int, positions)))])
        return self.round()

    def skip(self) -> Round:
        """Give another round, and learn nothing from this one."""
        self._advance(self.turns)
        return self.round()

    @contextmanager
    def undoing_on_error(self) -> Iterator[None]:
        """Take back the block's changes if it fails, so that it can be tried again."""
        before = self.turns
        try:
            yield
        except SubtabError:
            if self.turns is not before:
                self._store(before)
            raise

    def best(self, count: int = 10) -> Round:
        """The patterns shown so far that score highest now."""
        if count < 1:
            raise UsageError("--best must be at least 1")
        seen = _seen(self.turns)
        scores = self.scorer()(self.ground.space.of(seen))
        order = np.argsort(-scores, kind="stable")[:count]
        found = [replace(self._found(seen[at]), interest=rounded(scores[at])) for at in order]
        return replace(self._result(found), best=True)

    def scorer(self) -> Callable[[Patterns], Floats]:
        """The learned interest, from 0 to 1."""
        if not any(ranking.steps() for ranking in self.rankings):
            raise UsageError("nothing is learned yet; rank a round first")
        return self._method.learn(self.rankings).score

    def _advance(self, past: list[Turn]) -> None:
        kept, seen, rng = self._kept(past), _seen(past), self.ground.rng(3, len(past))
        count = self.settings.k - len(kept)
        shown = [*kept, *self._method.propose(_rankings(past), kept, seen, count, rng)]
        if len(shown) < self.settings.k:
            shown += self._leftovers(shown, seen)[: self.settings.k - len(shown)]
        self._store([*past, Turn(tuple(shown))])

    def _store(self, turns: list[Turn]) -> None:
        """Save first: a round that cannot be saved is never shown, so it must not be open."""
        self.save(turns)
        self.turns = turns

    def _leftovers(self, shown: list[Pattern], seen: list[Pattern]) -> list[Pattern]:
        """What a search that ran dry may have missed, and then what was seen, the latest last."""
        levels = self.ground.listed(_FEW_PATTERNS) or []
        listed = [tuple(line) for level in levels for line in level.sets.tolist()]
        fresh = [pattern for pattern in listed if pattern not in seen and pattern not in shown]
        if len(shown) + len(fresh) < self.settings.k <= len(seen):
            note("no new patterns are left, so some come again")
        return [*fresh, *(pattern for pattern in seen if pattern not in shown)]

    def _kept(self, past: Sequence[Turn]) -> tuple[Pattern, ...]:
        rankings = _rankings(past)
        return rankings[-1].best[: self.settings.keep] if rankings else ()

    def _result(self, found: Sequence[Found]) -> Round:
        ground = self.ground
        rows, unit = ground.items.size, ground.catalog.unit
        return Round(len(self.turns), tuple(found), rows, unit, ground.least)

    def _found(self, pattern: Pattern) -> Found:
        ground = self.ground
        count, size = ground.count(pattern), ground.items.size
        items = tuple(ground.names[at] for at in sorted(pattern, key=ground.items.column.item))
        (inside,) = ground.by_target(np.array([pattern])).tolist()
        target = tuple(
            Contrast(item, both / max(count, 1), total / size)
            for (item, total), both in zip(ground.targets.items(), inside, strict=True)
        )
        conditions = [item.where for item in items]
        if self._key is not None:
            key = identifier(self._key)
            conditions = [f"{key} IN (SELECT {key} FROM t WHERE {each})" for each in conditions]
        return Found(items, count, count / size, " AND ".join(conditions), target)


def rounded(score: float) -> float:
    """A score without the digits that are noise."""
    return round(float(score), 4)


def _rankings(turns: Sequence[Turn]) -> list[Ranking]:
    return [Ranking.of(turn.shown, turn.rank) for turn in turns if turn.rank]


def _seen(turns: Sequence[Turn]) -> list[Pattern]:
    """Each pattern that was shown, in the order of their last showing."""
    latest_first = (pattern for turn in reversed(turns) for pattern in turn.shown)
    return list(dict.fromkeys(latest_first))[::-1]
