"""The hierarchies that one relaxation can use: those of a file, and those it builds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from subtab_cli.hierarchy.build import read_domain
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Categories, Domain
from subtab_cli.hierarchy.fitting import column_for
from subtab_cli.hierarchy.pki import cluster
from subtab_cli.hierarchy.survey import Survey
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class Library:
    """`given` are a file's hierarchies that apply, and `dormant` those of other contexts."""

    survey: Survey
    given: tuple[Hierarchy, ...] = ()
    dormant: tuple[Hierarchy, ...] = ()

    @classmethod
    def of(cls, table: Table, hierarchies: Sequence[Hierarchy]) -> "Library":
        """Take the hierarchies whose columns the table has, outside any context."""
        fitting = [
            each
            for each in hierarchies
            if all(column_for(table, column) for column in each.domain.columns)
        ]
        given = tuple(each for each in fitting if not each.context)
        return cls(Survey(table), given, tuple(each for each in fitting if each.context))

    @property
    def table(self) -> Table:
        return self.survey.table

    def within(self, holds: Callable[[Context], bool]) -> "Library":
        """This library with the hierarchies of the contexts that hold, ahead of the others."""
        woken = [each for each in self.dormant if each.context and holds(each.context)]
        dormant = tuple(each for each in self.dormant if each not in woken)
        return replace(self, given=(*woken, *self.given), dormant=dormant)

    def own(self, column: Column) -> Hierarchy | None:
        """The file's hierarchy of this column alone."""
        return next((each for each in _over(self.given, column) if len(each.columns) == 1), None)

    def named(self, column: Column, name: str) -> Node | None:
        trees = _over(self.given, column)
        return next((each.named[name] for each in trees if name in each.named), None)

    def names(self, column: Column) -> list[str]:
        return [name for each in _over(self.given, column) for name in each.named]

    def seen(self, column: Column) -> set[str]:
        """The categories that the sample or the file's hierarchies hold."""
        domains = [each.domain for each in _over(self.given, column)]
        filed = (v for domain in domains if isinstance(domain, Categories) for v in domain.values)
        return {*self.survey.cells(column).values.tolist(), *filed}

    def context_hint(self, column: Column, name: str) -> str:
        """The end of a message about a name that only a tree of another context has."""
        contexts = (each.context for each in _over(self.dormant, column) if name in each.named)
        return next(
            (f"; it does where {context}, so add that condition" for context in contexts), ""
        )

    def domain(self, column: Column) -> Domain:
        own = self.own(column)
        return own.domain if own else read_domain(self.survey, [column])

    def root(self, column: Column, domain: Domain, toward: Sequence[int]) -> Node:
        """The tree of a column's `domain`, complete at least above the members `toward`."""
        if own := self.own(column):
            return own.root
        if isinstance(domain, Categories):
            return cluster(domain)
        return grow(domain, disc_cut, leaf_size=1, toward=toward)


def _over(hierarchies: Sequence[Hierarchy], column: Column) -> list[Hierarchy]:
    return [each for each in hierarchies if column.name.lower() in map(str.lower, each.columns)]
