"""The steps of a trail, each of which narrows the rows by a condition."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.redaction import redact
from subtab_cli.table.predicates import In, IsMissing, Not, Predicate


@dataclass(frozen=True)
class Step:
    """`where` is for the option of that name, and can stand between ANDs."""

    words: str
    where: str
    #: Whether a person wrote the condition, which may then read a URL with a login in it.
    is_typed: bool = False

    @classmethod
    def typed(cls, condition: str) -> "Step":
        (enclosed,) = outer_conditions(condition)
        return cls(redact(condition.strip()), enclosed, is_typed=True)

    @classmethod
    def keeping(cls, predicate: Predicate) -> "Step":
        return cls(predicate.words, predicate.where)

    @classmethod
    def excluding(cls, predicate: Predicate) -> "Step":
        opposite = Not(predicate)
        if isinstance(predicate, In):
            return cls(f"{predicate.column.name} ≠ {predicate.label}", opposite.where)
        if isinstance(predicate, IsMissing):
            return cls(f"{predicate.column.name} is not missing", opposite.where)
        return cls.keeping(opposite)


def condition_of(steps: Sequence[Step]) -> str | None:
    """The `where` of the rows at the end of a trail."""
    return " AND ".join(step.where for step in steps) or None
