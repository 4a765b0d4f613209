"""What a caller asks of the miner, and the three answers: itemsets, all rules, or a digest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.columns.idle import Idle
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.mining import top_rules as digest
from subtab_cli.mining.apriori import apriori_itemsets
from subtab_cli.mining.catalog import Catalog, Item, room
from subtab_cli.mining.closed import Condenser
from subtab_cli.mining.counting import Counter
from subtab_cli.mining.frequent import (
    MOST_ITEMSETS,
    Level,
    Miner,
    TooMany,
    frequent_itemsets,
    padded,
)
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.kinship import families
from subtab_cli.mining.results import Itemsets, Rules
from subtab_cli.mining.rule_generation import Splits, Supports, confident_splits
from subtab_cli.notes import note

MOST_RULES = 5_000_000
MOST_COUNTED_RULES = 50_000_000
SCREENFUL = 15


@dataclass(frozen=True)
class Request:
    """All limits are inclusive, and lengths count the items on both sides of a rule."""

    min_support: float = 0.1
    min_confidence: float = 0.6
    min_lift: float = 0
    min_conviction: float = 0
    min_length: int = 1
    max_length: int | None = None
    max_then: int | None = None
    all: bool = False
    top: int | None = None
    itemsets: str | None = None
    count: bool = False
    miner: str = "bitset"

    def __post_init__(self) -> None:
        Thresholds(self.min_support, self.min_confidence)
        for name in ("min_lift", "min_conviction"):
            if not getattr(self, name) >= 0:
                raise UsageError(f"--{name.replace('_', '-')} must be at least 0")
        for name in ("min_length", "max_length", "max_then", "top"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise UsageError(f"--{name.replace('_', '-')} must be at least 1")
        if self.min_length > (self.max_length or math.inf):
            raise UsageError("--min-length is above --max-length")
        if self.max_length == 1 and not self.itemsets:
            raise UsageError("a rule has at least two items; raise --max-length")
        if self.miner not in ("bitset", "apriori"):
            raise UsageError(f'no miner "{self.miner}"; choose bitset or apriori')
        if self.itemsets not in (None, "frequent", "closed", "maximal"):
            raise UsageError(f'itemsets are frequent, closed or maximal, not "{self.itemsets}"')


class Mine:
    def __init__(self, catalog: Catalog, request: Request) -> None:
        self.catalog, self.request, self.size = catalog, request, catalog.items.size
        self.counter = Counter(catalog.items)
        self.least = catalog.least(Thresholds(request.min_support))

    def answer(self) -> Rules | Itemsets:
        request = self.request
        exhaustive = request.all or request.count or request.itemsets
        if not self.catalog.complete:
            if exhaustive:
                most = f"{room(self.size):,} items may be frequent"
                raise LimitError(f"over {most}; raise --min-support or name fewer --columns")
            note(f"only the {room(self.size):,} commonest items were searched; raise --min-support")
        if request.itemsets:
            return self._itemsets(request.itemsets)
        return self._all_rules() if exhaustive else self._digest()

    def _about(self, count: int) -> tuple[int, int, str, tuple[Idle, ...], tuple[Item, ...]]:
        return count, self.size, self.catalog.unit, self.catalog.idle, self.catalog.names

    def _levels(self, longest: int | None, only_free: bool = False) -> list[Level]:
        if self.request.miner == "apriori":
            return apriori_itemsets(self.catalog.items, self.least, longest)
        if only_free:
            miner = Miner(self.counter, self.least, MOST_ITEMSETS, only_free=True)
            return list(miner.levels(longest))
        return frequent_itemsets(self.catalog.items, self.least, longest=longest)

    def _itemsets(self, sort: str) -> Itemsets:
        request = self.request
        levels = self._levels(request.max_length, only_free=sort != "frequent")
        if sort != "frequent":
            condenser = Condenser(self.counter, self.least)
            levels = condenser.closed(levels)
            levels = condenser.maximal(levels) if sort == "maximal" else levels
        longest = request.max_length or math.inf
        levels = [each for each in levels if request.min_length <= each.sets.shape[1] <= longest]
        about, listed = self._about(sum(map(len, levels))), [] if request.count else levels
        counts = np.concatenate([np.empty(0, np.int64), *(level.counts for level in listed)])
        order = np.argsort(-counts, kind="stable")[: request.top]
        sets = padded([level.sets for level in listed])
        return Itemsets(*about, sort, sets[order], counts[order])

    def _splits(self, supports: Supports, most_then: int | None) -> Iterator[Splits]:
        request = self.request
        blocks = confident_splits(supports, request.min_confidence, request.min_length, most_then)
        made, limit = 0, MOST_COUNTED_RULES
        for block in blocks:
            if (made := made + len(block)) > limit:
                raise TooMany(limit, "rules are confident")
            if request.min_lift:
                block = block.take(block.lift(self.size) >= request.min_lift - 1e-12)
            if request.min_conviction:
                block = block.take(block.conviction(self.size) >= request.min_conviction - 1e-12)
            yield block

    def _supports(self, levels: list[Level]) -> Supports:
        return Supports(levels, self.counter, bool(self.catalog.is_target.any()))

    def _all_rules(self) -> Rules:
        request, count, kept = self.request, 0, []
        supports = self._supports(self._levels(request.max_length))
        for block in self._splits(supports, request.max_then):
            count += len(block)
            if not request.count:
                kept.append(block)
                if count > MOST_RULES:
                    raise TooMany(MOST_RULES, "rules are confident")
        rules, kept = Splits.join(kept), []
        order = np.lexsort((-rules.count, -rules.lift(self.size)))[: request.top]
        return Rules(*self._about(count), rules.take(order))

    def _digest(self) -> Rules:
        request = self.request
        longest = request.max_length or max(digest.LONGEST, request.min_length)
        if request.miner == "apriori":
            levels = self._levels(longest)
        else:
            levels = digest.search(self.counter, self.least, longest)
        supports = self._supports(levels)
        blocks = list(self._splits(supports, 1))
        candidates, family = digest.productive(blocks, supports), families(self.catalog)
        rules = digest.choose(candidates, self.catalog, family, request.top or SCREENFUL)
        if len(rules) and not candidates.significant:
            note(f"with so few {self.catalog.unit}s, these rules may be chance")
        among, kin = sum(map(len, blocks)), self._kin(family, rules)
        return Rules(*self._about(len(rules)), rules, among, kin)

    def _kin(self, family: Ints, rules: Splits) -> tuple[tuple[str, ...], ...]:
        """The families of several columns that the rules speak of."""
        catalog = self.catalog
        names = [item.bin if catalog.unit == "basket" else item.column for item in catalog.names]
        used = np.column_stack([rules.premise, rules.conclusion])
        order = catalog.items.column.argsort(kind="stable")
        groups = (
            tuple(dict.fromkeys(names[at] for at in order[family[order] == each]))
            for each in dict.fromkeys(family[used[used >= 0]].tolist())
        )
        return tuple(group for group in groups if len(group) > 1)
