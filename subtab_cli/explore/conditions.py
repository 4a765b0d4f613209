"""The user's own condition, as the start of the conditions of segments and patterns."""


def outer_conditions(where: str | None) -> tuple[str, ...]:
    r"""The user's own condition, if any, in a form that can stand before an AND.

    >>> outer_conditions("a OR b"), outer_conditions("a -- why"), outer_conditions(None)
    (('(a OR b)',), ('(a -- why\n)',), ())
    """
    if not where:
        return ()
    where = where.strip().rstrip(";")
    return (f"({where}\n)" if "--" in where else f"({where})",)
