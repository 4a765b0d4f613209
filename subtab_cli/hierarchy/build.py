"""From a table to its hierarchies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Categories, Domain
from subtab_cli.hierarchy.evidence import MOST_CLUSTERED
from subtab_cli.hierarchy.mdisc import greedy_cut, mdisc_cut
from subtab_cli.hierarchy.pki import cluster
from subtab_cli.hierarchy.survey import EmptyColumnError, Survey
from subtab_cli.hierarchy.tree import Context, Hierarchy
from subtab_cli.notes import note, track
from subtab_cli.table.scans.value_counts import cell_sql, count_combinations
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.words import listing, plural

MOST_CONTEXTS = 100


@dataclass(frozen=True)
class Method:
    nary: bool = False
    greedy: bool = False
    leaf_size: int | None = None

    def arrange(self, domain: Domain, context: Context | None = None) -> Hierarchy:
        if isinstance(domain, Categories):
            root, name = cluster(domain, nary=self.nary), "PKI"
        else:
            joint = (greedy_cut, "greedy M-DISC") if self.greedy else (mdisc_cut, "M-DISC")
            cut, name = joint if domain.joint else (disc_cut, "DISC")
            root = grow(domain, cut, nary=self.nary, leaf_size=self.leaf_size)
        return Hierarchy(root, f"n-ary {name}" if self.nary else name, context)


def build(
    survey: Survey, groups: Sequence[Sequence[str]], method: Method, by: Column | None = None
) -> list[Hierarchy]:
    """A hierarchy for each group of columns, in each context.

    One that cannot be built is left out with a note, unless that leaves none.
    """
    found: list[Hierarchy] = []
    failures: list[tuple[Exception, str]] = []
    for context, part in _contexts(survey, by) if by else [(None, survey)]:
        for names in track(groups, "building hierarchies", len(groups)):
            try:
                domain = read_domain(part, [part.table.column(name) for name in names])
                found.append(method.arrange(domain, context))
            except (EmptyColumnError, LimitError) as error:
                failures.append(
                    (error, ", ".join(names) + (f" where {context}" if context else ""))
                )
    if failures and not found:
        raise failures[0][0]
    if empty := [title for reason, title in failures if isinstance(reason, EmptyColumnError)]:
        note(f"left out {listing(empty)} (empty)")
    for reason, title in failures:
        if isinstance(reason, LimitError):
            note(f"left out {title}: {reason}")
    return found


def read_domain(survey: Survey, columns: Sequence[Column]) -> Domain:
    unordered = [column for column in columns if not column.kind.ordered]
    if not unordered:
        return survey.points(columns)
    if len(columns) > 1:
        raise UsageError(f'--joint takes numbers and dates, which "{unordered[0].name}" is not')
    categories = survey.categories(columns[0])
    if len(categories.known) == MOST_CLUSTERED < len(categories.values):
        rest = plural(len(categories.values) - MOST_CLUSTERED, "rarest value")
        note(f'the {rest} of "{columns[0].name}" share one leaf')
    return categories


def _contexts(survey: Survey, by: Column) -> Iterator[tuple[Context, Survey]]:
    table = survey.table
    key = cell_sql(by)
    found = count_combinations(table, [by], [key], f"{key} IS NOT NULL", MOST_CONTEXTS)
    if found is None:
        raise LimitError(f'--by takes at most {MOST_CONTEXTS} values, and "{by.name}" has more')
    if not len(found[0]):
        raise EmptyColumnError(f'no row has a value in "{by.name}"')
    others = [at for at, column in enumerate(table.columns) if column.name != by.name]
    for value in found[0].tolist():
        part = table.filter(f"{key} = {literal(value)}").select(others).with_inferred_types()
        spelled = by.spell(value) if by.kind.ordered else value
        yield Context(by.name, spelled), replace(survey, table=part)
