"""The four things that `rules` can return: itemsets, all rules, the top rules, or a count."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.errors import LimitError
from subtab_cli.mining import top_rules
from subtab_cli.mining.catalog import Catalog, item_limit
from subtab_cli.mining.closed import ClosureFinder
from subtab_cli.mining.conditions import ConditionWriter
from subtab_cli.mining.counting import SupportCounter
from subtab_cli.mining.frequent import (
    MOST_ITEMSETS,
    ItemsetArrays,
    Miner,
    TooMany,
    apriori_itemsets,
    frequent_itemsets,
    padded,
)
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.results import Itemsets, RuleCount, Rules
from subtab_cli.mining.rule_generation import RuleArrays, SupportIndex, confident_rules, first_items
from subtab_cli.mining.subjects import Subjects
from subtab_cli.notes import note
from subtab_cli.options.rules import TOP_RULE_LENGTH, TOP_RULES, ItemsetKind, RuleSearchOptions
from subtab_cli.spelling import option

#: Listed rules are sorted in memory, so this bounds the memory.
MOST_RULES = 5_000_000
#: Rules that are only counted are not kept, so this bounds the time.
MOST_COUNTED_RULES = 50_000_000
#: Lets a ratio that equals its limit pass in spite of rounding.
_RATIO_TOLERANCE = 1e-12


class RuleSearch:
    """Mines a catalog's items. `options` must have every key, as `with_defaults` gives them."""

    def __init__(
        self, catalog: Catalog, options: RuleSearchOptions, writer: ConditionWriter
    ) -> None:
        self.catalog, self.options, self.size = catalog, options, catalog.items.size
        self.counter = SupportCounter(catalog.items)
        self.least = catalog.least(Thresholds(options["min_support"]))
        #: The fields that follow `count` in every result.
        self._mined = self.size, catalog.unit, catalog.idle, catalog.names, writer

    def rules(self) -> Rules:
        return self._all_rules() if self.options["all"] else self._top_rules()

    def itemsets(self, kind: ItemsetKind) -> Itemsets:
        """The itemsets of a kind, the commonest first."""
        levels = self._itemset_levels(kind)
        counts = np.concatenate([np.empty(0, np.int64), *(level.counts for level in levels)])
        order = np.argsort(-counts, kind="stable")[: self.options["top"]]
        sets = padded([level.sets for level in levels])
        return Itemsets(len(counts), *self._mined, kind, sets[order], counts[order])

    def count(self, kind: ItemsetKind | None) -> RuleCount:
        """The number of itemsets of a kind or, with no kind, of all rules."""
        blocks = self._itemset_levels(kind) if kind else self._all_rule_blocks()
        return RuleCount(sum(map(len, blocks)), *self._mined)

    def _require_all_items(self) -> None:
        if not self.catalog.complete:
            raise LimitError(
                f"over {item_limit(self.size):,} items may be frequent; "
                f"raise {option('min_support')} or name fewer {option('columns')}"
            )

    def _levels(self, longest: int | None, only_free: bool = False) -> list[ItemsetArrays]:
        if self.options["miner"] == "apriori":
            return apriori_itemsets(self.catalog.items, self.least, longest)
        if only_free:
            miner = Miner(self.counter, self.least, MOST_ITEMSETS, only_free=True)
            return list(miner.levels(longest))
        return frequent_itemsets(self.catalog.items, self.least, longest=longest)

    def _itemset_levels(self, kind: ItemsetKind) -> list[ItemsetArrays]:
        self._require_all_items()
        shortest, longest = self.options["min_length"], self.options["max_length"]
        levels = self._levels(longest, only_free=kind != "frequent")
        if kind != "frequent":
            finder = ClosureFinder(self.counter, self.least)
            levels = finder.closed(levels)
            levels = finder.maximal(levels) if kind == "maximal" else levels
        return [each for each in levels if shortest <= each.sets.shape[1] <= (longest or math.inf)]

    def _index(self, levels: list[ItemsetArrays]) -> SupportIndex:
        return SupportIndex(levels, self.counter, bool(self.catalog.is_target.any()))

    def _rule_blocks(self, supports: SupportIndex, max_then: int | None) -> Iterator[RuleArrays]:
        """The rules that reach every threshold, a block at a time."""
        options, generated = self.options, 0
        blocks = confident_rules(
            supports, options["min_confidence"], options["min_length"], max_then
        )
        for block in blocks:
            if (generated := generated + len(block)) > MOST_COUNTED_RULES:
                raise TooMany(MOST_COUNTED_RULES, "rules are confident")
            if lift := options["min_lift"]:
                block = block.take(block.lift(self.size) >= lift - _RATIO_TOLERANCE)
            if conviction := options["min_conviction"]:
                block = block.take(block.conviction(self.size) >= conviction - _RATIO_TOLERANCE)
            yield block

    def _all_rule_blocks(self) -> Iterator[RuleArrays]:
        self._require_all_items()
        supports = self._index(self._levels(self.options["max_length"]))
        return self._rule_blocks(supports, self.options["max_then"])

    def _all_rules(self) -> Rules:
        count, blocks = 0, []
        for block in self._all_rule_blocks():
            blocks.append(block)
            if (count := count + len(block)) > MOST_RULES:
                raise TooMany(MOST_RULES, "rules are confident")
        rules = RuleArrays.join(blocks)
        blocks.clear()  # frees their memory before the sort
        order = np.lexsort((-rules.count, -rules.lift(self.size)))[: self.options["top"]]
        return Rules(count, *self._mined, rules.take(order))

    def _top_rules(self) -> Rules:
        catalog, options = self.catalog, self.options
        if not catalog.complete:
            top_rules.note_items_left_out(item_limit(self.size))
        longest = options["max_length"] or max(TOP_RULE_LENGTH, options["min_length"])
        if options["miner"] == "apriori":
            levels = self._levels(longest)
        else:
            levels = top_rules.itemsets_within_budget(self.counter, self.least, longest)
        supports = self._index(levels)
        blocks = list(self._rule_blocks(supports, 1))
        if catalog.is_target.any():
            blocks = [each.take(each.conclusion[:, 0] == first_items(each)) for each in blocks]
        candidates, subjects = top_rules.productive(blocks, supports), Subjects(catalog)
        if catalog.is_target.any():
            candidates = top_rules.among_known(candidates, catalog)
            candidates = top_rules.not_restating(candidates, catalog)
        else:
            candidates = top_rules.surprising(candidates, catalog, subjects)
        most = options["top"] or TOP_RULES
        rules = top_rules.choose(candidates, catalog, subjects.of_items, most)
        if len(rules) and not candidates.significant:
            note(f"with so few {catalog.unit}s, these rules may be chance")
        return Rules(len(rules), *self._mined, rules, sum(map(len, blocks)), subjects.groups())
