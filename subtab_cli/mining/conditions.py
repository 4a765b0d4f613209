"""The condition that selects the rows of a rule, an itemset or a pattern."""

from collections.abc import Iterable
from dataclasses import dataclass

from subtab_cli.mining.catalog import Item
from subtab_cli.table.sql import identifier


@dataclass(frozen=True)
class ConditionWriter:
    """A condition starts with the `outer` ones, so that it selects the rows that were counted.

    If `basket_key` names the column of basket IDs, it selects the lines of whole baskets.
    """

    outer: tuple[str, ...] = ()
    basket_key: str | None = None

    def term(self, item: Item) -> str:
        """The condition for one item, in a form that can stand beside an AND."""
        if self.basket_key is None:
            return item.where
        key = identifier(self.basket_key)
        return f"{key} IN (SELECT {key} FROM t WHERE {item.where})"

    def where(self, items: Iterable[Item]) -> str:
        return " AND ".join([*self.outer, *map(self.term, items)])
