"""A pattern session: showing rounds of patterns, and learning from their rankings.

A round depends only on the data, the settings and the rounds before it, so a session that is
resumed from a file gives the same rounds as one that never stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from subtab_cli.errors import SubtabError, UsageError
from subtab_cli.explore.patterns.bayes import Bayes
from subtab_cli.explore.patterns.dataset import Dataset, RandomStream
from subtab_cli.explore.patterns.describing import describe
from subtab_cli.explore.patterns.explain import ScoreFunction, learned_interest
from subtab_cli.explore.patterns.feedback import Ranking, RoundRecord
from subtab_cli.explore.patterns.letsip import LetSip
from subtab_cli.explore.patterns.results import (
    LearnedInterest,
    Round,
    ShownPattern,
    rounded,
)
from subtab_cli.explore.patterns.space import Pattern
from subtab_cli.explore.patterns.state import STATE, state_body
from subtab_cli.explore.resuming import holds_state
from subtab_cli.mining.conditions import ConditionWriter
from subtab_cli.notes import note
from subtab_cli.options.patterns import PatternSettings
from subtab_cli.spelling import option
from subtab_cli.words import plural

#: If a search finds too few patterns and at most this many are frequent, all are listed instead.
_FEW_PATTERNS = 5000
#: Only the shortest of those are tried, since each is counted in all rows.
_MOST_LEFTOVERS = 200


class PatternSession:
    """What `patterns` returns. If there is a `state` file, every change is saved to it at once.

    On a cluster, the workers hold the session's rows until `close` or the end of a `with` block.
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: PatternSettings,
        history: Sequence[RoundRecord] = (),
        *,
        state: Path | None = None,
        fingerprint: str | None = None,
        writer: ConditionWriter | None = None,
        steered: bool = False,
        release: Callable[[], None] = lambda: None,
    ) -> None:
        """Saving needs the table's `fingerprint`. `writer` writes each pattern's condition.

        If `steered`, the early rounds prefer patterns that change the target's rate.
        """
        self.dataset, self.settings, self.history = dataset, settings, list(history)
        self._state, self._fingerprint, self._steered = state, fingerprint, steered
        self._writer, self._release = writer or ConditionWriter(), release

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        size = plural(self.dataset.items.size, self.dataset.catalog.unit)
        shown, ranked = plural(len(self.history), "round"), len(self.rankings)
        return f"<PatternSession over {size}: {shown} shown, {ranked} ranked>"

    def close(self) -> None:
        """Free what the session holds on a cluster."""
        self._release()

    @cached_property
    def _method(self) -> Bayes | LetSip:
        is_paper = self.settings["method"] == "letsip"
        if is_paper:
            return LetSip(self.dataset, self.settings)
        # A user who gives a support for flags or baskets asks for itemsets as the paper has them.
        # Their implied items stay in them, and are shown apart from the conditions.
        settings = self.settings
        all_itemsets = settings["min_support"] and (settings["flags"] or settings["basket"])
        return Bayes(self.dataset, concise=not all_itemsets, steered=self._steered)

    @property
    def rankings(self) -> list[Ranking]:
        return _rankings(self.history)

    def round(self) -> Round:
        """The open round: the patterns to rank next."""
        if not self.history:
            self._advance([])
        shown, kept = self.history[-1].shown, self._kept(self.history[:-1])
        if len(shown) < self.settings["k"]:
            some = f"only {plural(len(shown), 'pattern')}" if shown else "no pattern"
            least = plural(self.dataset.least, self.dataset.catalog.unit)
            advice = f"; a lower {option('min_support')} may give more"
            note(f"found {some} in at least {least}{advice if self.dataset.least > 1 else ''}")
        return self._result([replace(self._describe(each), kept=each in kept) for each in shown])

    def rank(self, positions: Sequence[int], disliked: Sequence[int] = ()) -> Round:
        """Learn from positions in the open round, from 1 and best first, and give the next round.

        Patterns that are left out count as worse than those named, and the `disliked` as worst.
        """
        if not self.history:
            raise UsageError("there is no round to rank yet; ask for a round first")
        Ranking.of(self.history[-1].shown, positions, disliked)
        ranked = RoundRecord(
            self.history[-1].shown, tuple(map(int, positions)), tuple(map(int, disliked))
        )
        self._advance([*self.history[:-1], ranked])
        return self.round()

    def skip(self) -> Round:
        """Give another round, and learn nothing from this one."""
        self._advance(self.history)
        return self.round()

    def undo(self, count: int = 1) -> Round:
        """Take back the last `count` rankings or skips, and give the round that is then open."""
        later = max(len(self.history) - 1, 0)
        if not 1 <= count <= later:
            rounds = plural(later, "round") if later else "no round"
            raise UsageError(f"the session has {rounds} to undo")
        *past, reopened = self.history[:-count]
        self._store([*past, RoundRecord(reopened.shown)])
        return self.round()

    @contextmanager
    def undoing_on_error(self) -> Iterator[None]:
        """Take back the block's changes if it fails, so that it can be tried again."""
        before = self.history
        try:
            yield
        except SubtabError:
            if self.history is not before:
                self._store(before)
            raise

    def best(self, count: int = 10) -> Round:
        """The patterns shown so far that score highest now."""
        if count < 1:
            raise UsageError("best takes a count of at least 1")
        seen = _seen(self.history)
        scores = self.scorer()(self.dataset.space.of(seen))
        order = np.argsort(-scores, kind="stable")[:count]
        found = [replace(self._describe(seen[at]), interest=rounded(scores[at])) for at in order]
        return replace(self._result(found), best=True)

    def learned(self) -> LearnedInterest:
        """Which traits and items raise or lower the learned score."""
        return learned_interest(self.dataset, self.scorer(), self.history)

    def save_to(self, path: str | Path) -> None:
        """Save the session in a new file, now and after each change."""
        if holds_state(Path(path)):
            raise UsageError(f"{path} exists; name a new file")
        STATE.save(path, self._body(self.history))
        self._state = Path(path)

    def state_document(self) -> dict[str, Any]:
        """What the state file would hold. It lets any `state=` take this session."""
        return STATE.document(self._body(self.history))

    def _body(self, history: list[RoundRecord]) -> dict[str, Any]:
        assert self._fingerprint is not None
        return state_body(self._fingerprint, self.settings, self.dataset, history)

    def scorer(self) -> ScoreFunction:
        """A function that gives the learned interest of patterns, from 0 to 1."""
        if not any(ranking.steps() for ranking in self.rankings):
            raise UsageError("nothing is learned yet; rank a round first")
        return self._method.learn(self.rankings).score

    def _advance(self, past: list[RoundRecord]) -> None:
        """Open a new round after the `past` ones."""
        kept, seen = self._kept(past), _seen(past)
        rng = self.dataset.rng(RandomStream.ROUND, len(past))
        count = self.settings["k"] - len(kept)
        shown = [*kept, *self._method.propose(_rankings(past), kept, seen, count, rng)]
        if len(shown) < self.settings["k"]:
            self._fill(shown, seen)
        self._store([*past, RoundRecord(tuple(shown))])

    def _store(self, history: list[RoundRecord]) -> None:
        """Save the history first, so that a failed save leaves the session unchanged."""
        if self._state:
            STATE.save(self._state, self._body(history))
        self.history = history

    def _fill(self, shown: list[Pattern], seen: list[Pattern]) -> None:
        """Add to a short round the patterns that the search missed, and then the oldest seen."""
        levels, k = self.dataset.listed(_FEW_PATTERNS) or [], self.settings["k"]
        listed = (tuple(line) for level in levels for line in level.sets.tolist())
        fresh = [pattern for pattern in listed if pattern not in seen]
        for pattern in [*fresh[:_MOST_LEFTOVERS], *seen]:
            if len(shown) < k and self._method.admits(pattern, shown):
                shown.append(pattern)
        if len(shown) == k and shown[-1] in seen:
            note("no new patterns are left, so some come again")

    def _kept(self, past: Sequence[RoundRecord]) -> tuple[Pattern, ...]:
        """The best patterns of the latest ranking, which the next round shows again."""
        rankings = _rankings(past)
        return rankings[-1].best[: self.settings["keep"]] if rankings else ()

    def _result(self, found: Sequence[ShownPattern]) -> Round:
        dataset = self.dataset
        rows, unit = dataset.items.size, dataset.catalog.unit
        return Round(len(self.history), tuple(found), rows, unit, dataset.least)

    def _describe(self, pattern: Pattern) -> ShownPattern:
        return describe(self.dataset, pattern, self._writer, self.settings["method"] != "letsip")


def _rankings(history: Sequence[RoundRecord]) -> list[Ranking]:
    return [ranking for record in history if (ranking := record.ranking)]


def _seen(history: Sequence[RoundRecord]) -> list[Pattern]:
    """Each pattern that was shown, ordered by when it was last shown."""
    latest_first = (pattern for record in reversed(history) for pattern in record.shown)
    return list(dict.fromkeys(latest_first))[::-1]
