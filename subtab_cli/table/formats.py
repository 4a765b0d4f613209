"""The ways in which text spells numbers, truth values and moments."""

from dataclasses import dataclass

from subtab_cli.table.sql import literal, literals

#: Spellings of a missing value. They count only in a column of numbers or dates.
MISSING_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "\\n")


@dataclass(frozen=True)
class Format:
    """Text that matches `pattern` is a value of `type`, which the SQL `parse` gives for `{}`."""

    name: str
    type: str
    pattern: str
    parse: str

    def value(self, text: str) -> str:
        """SQL for the value that `text` spells, or NULL if it spells none in this format."""
        # A cast alone is no test: it rounds 2.7 to 3 and drops time-zone offsets.
        fits = f"regexp_full_match({text}, {literal(self.pattern)})"
        return f"CASE WHEN {fits} THEN {self.parse.replace('{}', text)} END"

    def missing(self, text: str) -> str:
        """SQL for whether `text` stands for no value in a column of this format."""
        return f"({text} IS NULL OR lower(trim({text})) IN ({literals(MISSING_WORDS)}))"


def _cast(name: str, type_: str, pattern: str) -> Format:
    return Format(name, type_, pattern, f"try_cast({{}} AS {type_})")


_WHOLE = r"-?(0|[1-9]\d{0,14})"
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?"

#: Narrowest first.
FORMATS = (
    _cast("true or false", "BOOLEAN", "(?i)true|false"),
    _cast("integer", "BIGINT", r"-?(0|[1-9]\d*)"),
    _cast("number", "DOUBLE", rf"{_WHOLE}(\.\d+)?([eE][-+]?\d+)?|-?inf"),
    _cast("ISO date", "DATE", _DAY),
    _cast("ISO time", "TIME", _CLOCK),
    _cast("ISO timestamp", "TIMESTAMP", f"{_DAY}([T ]{_CLOCK})?"),
    _cast("ISO instant", "TIMESTAMPTZ", rf"{_DAY}[T ]{_CLOCK}(Z|[-+]\d\d(:?\d\d)?)"),
)
