"""The user's feedback: the order in which they put the patterns of a round."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.space import Pattern


@dataclass(frozen=True)
class Ranking:
    """`best` is in order, best first. All are better than the `rest`, which are in no order."""

    best: tuple[Pattern, ...]
    rest: tuple[Pattern, ...] = ()

    @classmethod
    def of(cls, shown: Sequence[Pattern], positions: Sequence[int]) -> "Ranking":
        """The ranking that some positions in a round give. They count from 1, best first."""
        if not positions:
            raise UsageError("a ranking needs at least one position, such as 3,1")
        for at, position in enumerate(positions):
            if not 1 <= position <= len(shown):
                raise UsageError(f"no pattern {position} in this round, which has {len(shown)}")
            if position in positions[:at]:
                raise UsageError(f"the ranking names pattern {position} twice")
        rest = (pattern for at, pattern in enumerate(shown, 1) if at not in positions)
        return cls(tuple(shown[position - 1] for position in positions), tuple(rest))

    def pairs(self) -> list[tuple[Pattern, Pattern]]:
        """Every pair of a better and a worse pattern."""
        return [*combinations(self.best, 2), *product(self.best, self.rest)]

    def steps(self) -> list[tuple[Pattern, Pattern]]:
        """The fewest pairs that imply all `pairs` by transitivity."""
        return [*pairwise(self.best), *product(self.best[-1:], self.rest)]


@dataclass(frozen=True)
class RoundRecord:
    """The patterns of a round, and their positions as ranked: none if it is open or skipped."""

    shown: tuple[Pattern, ...]
    rank: tuple[int, ...] = ()


Rankings = Sequence[Ranking]
#: Patterns that the user has been shown, or will be.
Shown = Sequence[Pattern]
