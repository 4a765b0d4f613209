"""Writing learned checks as a short TOML file for people to review and edit."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

import tomlkit

from subtab_cli.quality.checks.check import Check, fine_percent
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.suggest.learn import SuggestedSuite
from subtab_cli.quality.checks.suggest.ranges import int_if_whole
from subtab_cli.quality.checks.suite import KIND, VERSION
from subtab_cli.words import plural

_WIDTH = 100
#: A longer array goes on lines of its own, since its key needs room too.
_LONGEST_INLINE = 80
_INDENT = "    "
_GUIDE = """\
# Review and edit them, then run: subtab check NEW --expect THIS_FILE
#
# tolerate      the share of all rows that may offend; for a distribution, that may change their bin
# warn          a share above this is drift, which is reported and passes
# top_share     the most that a column's commonest value may take, which catches a stuck column
# near          values stay close to their group's median, their neighbours or another column
# one_spelling  no value is another one in a different case, cut short, or a word such as NULL
# includes      these values must occur, unless new ones take their place
# goes_with     the column stays associated with another, on a scale from 0 to 1
# fixed_by      rows that agree in those columns must agree in this one
#
# Any check also takes severity = "info", "warning" or "error" (the default). You can add, say:
#   unique = true   pattern = '[A-Z]{3}'   fresh = "2 days"   sql = "price * 2 > cost"
"""


def to_toml(learned: SuggestedSuite) -> str:
    return "".join(f"{line}\n" for line in _lines(learned))


def _lines(learned: SuggestedSuite) -> Iterator[str]:
    sizes = " to ".join(dict.fromkeys(f"{n:,}" for n in (min(learned.sizes), max(learned.sizes))))
    yield f"# Checks learned from {plural(len(learned.sizes), 'batch', 'batches')} of {sizes} rows."
    yield f'{_GUIDE}\nkind = "{KIND}"\nversion = {VERSION}'
    yield '\n[reader]  # what the reader mends or skips: "accept", "info", "warning" or "error"'
    yield from (f'{kind} = "{level}"' for kind, level in learned.suite.levels.items())
    sections: dict[str | None, dict[str, list[Check]]] = {}
    keys = [each for each in learned.suite.checks if each.key == "unique" and each.columns[1:]]
    for check in (each for each in learned.suite.checks if each not in keys):
        column = check.columns[0] if check.columns else None
        sections.setdefault(column, {}).setdefault(check.key, []).append(check)
    for column, by_key in sections.items():
        yield "\n[table]" if column is None else _heading(column, learned)
        if column is not None and column.lower() in learned.suite.personal:
            yield "personal = true  # no value is stored here, or shown in a report"
        for key, checks in by_key.items():
            yield from _entry(key, checks, learned)
    for check in keys:
        yield "\n[[check]]  # a key: a join that multiplies rows would repeat it"
        yield f"columns = {_value(check.columns)}"
        yield from _entry(check.key, [check], learned)


def _heading(column: str, learned: SuggestedSuite) -> str:
    remark = "  # moves on from batch to batch" if column in learned.moving else ""
    return f"\n[columns.{tomlkit.key(column).as_string()}]{remark}"


def _entry(key: str, checks: Sequence[Check], learned: SuggestedSuite) -> Iterator[str]:
    def remark(check: Check) -> str:
        if check.key == "unique" and not check.columns:
            return "  # no duplicate rows"
        return f"  # seen: {fine_percent(seen)}" if (seen := learned.seen.get(check)) else ""

    if len(checks) == 1:
        yield f"{key} = {_check(checks[0])}{remark(checks[0])}"
        return
    yield f"{key} = ["
    yield from (f"    {_check(check, long_form=True)},{remark(check)}" for check in checks)
    yield "]"


def _check(check: Check, long_form: bool = False) -> str:
    """A check's keys that differ from their defaults, in short form if there is one."""
    shared = [each.name for each in fields(Check)]
    own = sorted(fields(check), key=lambda each: each.name in shared)
    given = {
        each.name: getattr(check, each.name)
        for each in own
        if each.name != "columns" and getattr(check, each.name) != each.default
    }
    if not long_form and not isinstance(check, Holds) and list(given) in ([], [check.shorthand]):
        return _value(given[check.shorthand or ""]) if given else "true"
    return "{ " + ", ".join(f"{key} = {_value(value)}" for key, value in given.items()) + " }"


def _value(value: object) -> str:
    if isinstance(value, tuple):
        return _array([_value(each) for each in value])
    if isinstance(value, str):
        literal = value.isprintable() and "'" not in value and ('"' in value or "\\" in value)
        # tomlkit writes ESC as \e, which only TOML 1.1 knows.
        parts = tomlkit.string(str(value), literal=literal).as_string().split("\\\\")
        return "\\\\".join(part if literal else part.replace("\\e", "\\u001b") for part in parts)
    if isinstance(value, float):
        value = int_if_whole(value)
    return tomlkit.item(value).as_string()


def _array(texts: Sequence[str]) -> str:
    """A TOML array of some values' texts. A long one has as many on each line as fit."""
    inline = ", ".join(texts)
    if len(inline) <= _LONGEST_INLINE:
        return f"[{inline}]"
    lines: list[list[str]] = [[]]
    for text in texts:
        if lines[-1] and len(f"{_INDENT}{', '.join([*lines[-1], text])},") > _WIDTH:
            lines.append([])
        lines[-1].append(text)
    array = tomlkit.array()
    for line in lines:
        array.add_line(*map(tomlkit.value, line), indent=_INDENT)
    array.add_line(indent="")
    return array.as_string()
