"""The hierarchies that a user gave, and the names and values that a query may therefore use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.reader import matching_column
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.relaxation.spelling import close_values, nearest_spellings
from subtab_cli.table.predicates import In
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table
from subtab_cli.words import listable, listing, shortened

#: A message lists this many of a column's values, each cut to this length, to stay on one line.
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 8, 30


@dataclass(frozen=True)
class GivenHierarchies:
    """The stored hierarchies whose columns are all in `table`. There may be none.

    The `active` ones apply to the query. The `inactive` ones have a context that it does not name.
    """

    table: Table
    active: tuple[Hierarchy, ...]
    inactive: tuple[Hierarchy, ...]

    @classmethod
    def for_table(cls, table: Table, stored: Sequence[Hierarchy]) -> "GivenHierarchies":
        """At first, only the hierarchies without a context are active."""
        usable = [
            each
            for each in stored
            if all(matching_column(table, column) for column in each.domain.columns)
        ]
        active = tuple(each for each in usable if not each.context)
        return cls(table, active, tuple(each for each in usable if each.context))

    def in_contexts(self, holds: Callable[[Context], bool]) -> "GivenHierarchies":
        """Activate the hierarchies whose context holds. They take precedence over the others."""
        activated = [each for each in self.inactive if each.context and holds(each.context)]
        inactive = tuple(each for each in self.inactive if each not in activated)
        return replace(self, active=(*activated, *self.active), inactive=inactive)

    def in_contexts_of(self, conjuncts: Sequence[Conjunct]) -> "GivenHierarchies":
        """Activate the hierarchies whose context is one of the conjuncts."""
        named = {
            (each.column.name.lower(), each.constants(self.table, "where"))
            for each in conjuncts
            if self.inactive and each.column and each.operator == "="
        }
        return self.in_contexts(lambda each: (each.column.lower(), (each.value,)) in named)

    def of_column(self, column: Column) -> Hierarchy | None:
        """The active hierarchy of this column alone, if there is one."""
        return next((each for each in _over(self.active, column) if len(each.columns) == 1), None)

    def named(self, column: Column, name: str) -> Node | None:
        """The node with this name in an active hierarchy that includes the column."""
        trees = _over(self.active, column)
        return next((each.named[name] for each in trees if name in each.named), None)

    def names(self, column: Column) -> list[str]:
        return [name for each in _over(self.active, column) for name in each.named]

    def context_hint(self, column: Column, name: str) -> str:
        """The end of an error message if only an inactive hierarchy has this name, or else ""."""
        contexts = (each.context for each in _over(self.inactive, column) if name in each.named)
        return next(
            (f"; it does where {context}, so add that condition" for context in contexts), ""
        )

    def refuse_unknown(self, column: Column, values: Sequence[str]) -> None:
        """Raise if a category is neither in the table nor in an active hierarchy."""
        for value in self._unknown(column, values):
            raise self._never_held(column, value, close_values(self.table, column, value))

    def meant(self, column: Column, values: Sequence[str]) -> list[str]:
        """The categories, with the real ones in place of typos, and without other unknown ones.

        It is an error if none is left.
        """
        meant, errors = {value: [value] for value in values}, []
        for value in self._unknown(column, values):
            close = close_values(self.table, column, value)
            errors.append(self._never_held(column, value, close))
            meant[value] = []
            if not self.context_hint(column, value):
                for word in nearest_spellings(value, [*close, *self.names(column)]):
                    meant[value] += node.values if (node := self.named(column, word)) else [word]
        if errors and not any(meant.values()):
            raise errors[0]
        return list(dict.fromkeys(chain.from_iterable(meant.values())))

    def _unknown(self, column: Column, values: Sequence[str]) -> list[str]:
        known = self._known_values(column) if values else set()
        doubtful = [value for value in values if value not in known]
        counts = count_where(self.table, [In(column, (value,)) for value in doubtful])
        return [value for value, count in zip(doubtful, counts, strict=True) if not count]

    def _never_held(self, column: Column, value: str, close: Sequence[str]) -> UsageError:
        """The error for an unknown category, given the column's values that are `close` to it."""
        meant = nearest_spellings(value, [*close, *self.names(column)])
        shown = close[:_MOST_EXAMPLES] if len(close) > _MOST_EXAMPLES else sorted(close)
        examples = [listable(shortened(each, _LONGEST_EXAMPLE)) for each in shown]
        examples += ["others"] if len(close) > _MOST_EXAMPLES else []
        held = f"; it holds {listing(examples, len(examples))}" if close else ""
        hint = self.context_hint(column, value) or (
            f'; did you mean "{meant[0]}"?' if meant else held
        )
        return UsageError(f'"{column.name}" never holds "{value}"{hint}')

    def _known_values(self, column: Column) -> set[str]:
        """The categories in the sample or in an active hierarchy."""
        sampled = self.table.sample.cells_of(column.name)
        domains = [each.domain for each in _over(self.active, column)]
        stored = (v for domain in domains if isinstance(domain, Categories) for v in domain.values)
        return {*sampled.values.tolist(), *stored}


def _over(hierarchies: Sequence[Hierarchy], column: Column) -> list[Hierarchy]:
    return [each for each in hierarchies if column.name.lower() in map(str.lower, each.columns)]
