"""The hierarchies that a user gave, and the names and values that a query may therefore use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.reader import matching_column
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.table.predicates import In
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A message lists this many of a column's values, each cut to this length, to stay on one line.
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 8, 30
#: How many of the closest spellings are compared again by their prefix. It only bounds the work.
_MOST_CANDIDATES = 50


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

    def refuse_unknown(
        self, column: Column, values: Sequence[str], spellings: Sequence[str] = ()
    ) -> None:
        """Raise if a category is neither in the table nor in an active hierarchy.

        The message suggests one of `spellings`, or by default a value known without a scan.
        """
        if not values:
            return
        known = self._known_values(column)
        doubtful = [value for value in values if value not in known]
        counts = count_where(self.table, [In(column, (value,)) for value in doubtful])
        if 0 in counts:
            value = doubtful[counts.index(0)]
            hint = self._hint(column, value, spellings or sorted(known))
            raise UsageError(f'"{column.name}" never holds "{value}"{hint}')

    def _known_values(self, column: Column) -> set[str]:
        """The categories in the sample or in an active hierarchy."""
        sampled = next(each for each in self.table.sample.cells if each.column.name == column.name)
        domains = [each.domain for each in _over(self.active, column)]
        stored = (v for domain in domains if isinstance(domain, Categories) for v in domain.values)
        return {*sampled.values.tolist(), *stored}

    def _hint(self, column: Column, value: str, spellings: Sequence[str]) -> str:
        hint = self.context_hint(column, value) or _nearest_spelling(
            value, [*spellings, *self.names(column)]
        )
        if hint or not spellings:
            return hint
        examples = [each[:_LONGEST_EXAMPLE] for each in spellings]
        return f"; it holds {listing(examples, _MOST_EXAMPLES)}"


def _over(hierarchies: Sequence[Hierarchy], column: Column) -> list[Hierarchy]:
    return [each for each in hierarchies if column.name.lower() in map(str.lower, each.columns)]


def _nearest_spelling(word: str, spellings: Sequence[str]) -> str:
    """The end of an error message that suggests the spelling with the least edit distance.

    Many short codes are one edit apart, so ties go to the longest common prefix.

    >>> _nearest_spelling("sfx", ["SMF", "SAX", "SFO"])
    '; did you mean "SFO"?'
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA, Prefix

    close = process.extract(
        word,
        spellings,
        scorer=OSA.normalized_similarity,
        processor=str.casefold,
        limit=_MOST_CANDIDATES,
    )
    rated = [(score, Prefix.similarity(word.casefold(), s.casefold()), s) for s, score, _ in close]
    score, _, best = max(rated, key=lambda each: each[:2], default=(0, 0, ""))
    return f'; did you mean "{best}"?' if score else ""
