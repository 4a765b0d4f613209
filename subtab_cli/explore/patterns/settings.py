"""The choices that a session is started with, and keeps."""

import re
from dataclasses import dataclass

from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.space import LONGEST
from subtab_cli.mining.items import Thresholds

METHODS = ("bayes", "letsip")
MOST_SHOWN = 20
#: In a wide table, a typical frequent pattern has dozens of items, which nobody can read.
READABLE = 5


@dataclass(frozen=True)
class Settings:
    """Each field is the option of its name. `features`, `range` and `cell` are LetSIP's."""

    k: int = 5
    keep: int = 1
    method: str = "bayes"
    min_support: float | None = None
    max_length: int | None = None
    target: tuple[str, ...] = ()
    flags: bool = False
    basket: str | None = None
    bins: str | None = None
    bin_count: int = 5
    features: str = "ILFT"
    range: float = 0.1
    cell: str = "top1"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.min_support is not None:
            Thresholds(self.min_support)
        numbers = (self.k, self.keep, self.longest, self.bin_count, self.seed)
        whole = all(type(n) is int for n in numbers)
        demands = {
            "-k, --keep, --max-length, --bin-count and --seed take whole numbers": whole,
            "--basket takes ID,ITEM": isinstance(self.basket, str | None),
            "--bins takes a file": isinstance(self.bins, str | None),
            f"-k must be from 2 to {MOST_SHOWN}": 2 <= self.k <= MOST_SHOWN,
            f"--max-length must be from 1 to {LONGEST}": self.longest in range(1, LONGEST + 1),
            "--keep must be from 0 to one less than -k": 0 <= self.keep < self.k,
            f"--method must be {' or '.join(METHODS)}": self.method in METHODS,
            "--features takes some of the letters ILFT": re.fullmatch("[ILFT]+", self.features),
            "--range must be from 0.01 to below 1": 0.01 <= self.range < 1,
            "--cell must be random, or top1, top2, ...": re.fullmatch(
                r"random|top[1-9]\d?", self.cell
            ),
        }
        for demand in (demand for demand, met in demands.items() if not met):
            raise UsageError(demand)

    @property
    def longest(self) -> int:
        """Whoever names a support asks for all its patterns. Otherwise they are kept readable."""
        if self.max_length is not None:
            return self.max_length
        return READABLE if self.min_support is None else LONGEST

    @property
    def top(self) -> int | None:
        """How many of a cell's best patterns LetSIP takes, or None to draw one by weight."""
        return None if self.cell == "random" else int(self.cell.removeprefix("top"))
