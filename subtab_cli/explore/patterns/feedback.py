"""The user's feedback: the order in which they put the patterns of a round."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product

from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.space import Pattern


@dataclass(frozen=True)
class Ranking:
    """`best` is in order, best first. Then come the `rest` and the `worst`, each in no order."""

    best: tuple[Pattern, ...]
    rest: tuple[Pattern, ...] = ()
    worst: tuple[Pattern, ...] = ()

    @classmethod
    def of(
        cls, shown: Sequence[Pattern], positions: Sequence[int], disliked: Sequence[int] = ()
    ) -> "Ranking":
        """The ranking that some positions in a round give. They count from 1, best first."""
        if not (named := [*positions, *disliked]):
            raise UsageError("a ranking needs at least one position, such as 3,1")
        for at, position in enumerate(named):
            if not 1 <= position <= len(shown):
                raise UsageError(f"no pattern {position} in this round, which has {len(shown)}")
            if position in named[:at]:
                raise UsageError(f"the ranking names pattern {position} twice")
        rest = (pattern for at, pattern in enumerate(shown, 1) if at not in named)
        best, worst = (tuple(shown[at - 1] for at in own) for own in (positions, disliked))
        if len(worst) == len(shown):
            raise UsageError("disliking every pattern does not tell which are better")
        return cls(best, tuple(rest), worst)

    def pairs(self) -> list[tuple[Pattern, Pattern]]:
        """Every pair of a better and a worse pattern."""
        return [
            *combinations(self.best, 2),
            *product(self.best, self.rest),
            *product(self.best + self.rest, self.worst),
        ]

    def steps(self) -> list[tuple[Pattern, Pattern]]:
        """The fewest pairs that imply all `pairs` by transitivity."""
        last = self.best[-1:]
        return [
            *pairwise(self.best),
            *product(last, self.rest),
            *product(self.rest or last, self.worst),
        ]


@dataclass(frozen=True)
class RoundRecord:
    """The patterns of a round, and their positions as ranked: none if it is open or skipped."""

    shown: tuple[Pattern, ...]
    rank: tuple[int, ...] = ()
    disliked: tuple[int, ...] = ()

    @property
    def ranking(self) -> Ranking | None:
        is_ranked = self.rank or self.disliked
        return Ranking.of(self.shown, self.rank, self.disliked) if is_ranked else None


Rankings = Sequence[Ranking]
#: Patterns that the user has been shown, or will be.
Shown = Sequence[Pattern]
