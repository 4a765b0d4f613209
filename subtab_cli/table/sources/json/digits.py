"""Keeping the digits of long numbers while DuckDB parses JSON."""

from subtab_cli.table.sql import literal

#: A number with more digits than a double holds would be rounded as it is parsed.
LONG_NUMBER = r"-?[0-9.]{17,}(?:[eE][-+]?[0-9]+)?"
_STRING = r'"(?:[^"\\]|\\.)*"'


def quote_long_numbers(text: str) -> str:
    """SQL that turns long numbers in JSON text into marked strings, so that parsing keeps digits.

    The regex also matches strings, so that digits inside a string are not taken for a number. The
    empty marks that this adds after strings are removed again.
    """
    pattern = literal(f"({_STRING})|({LONG_NUMBER})")
    marked = f"regexp_replace({text}, {pattern}, '\\1' || chr(1) || '\\2' || chr(2), 'g')"
    kept = f"replace({marked}, chr(1) || chr(2), '')"
    hidden = f"""replace(replace({kept}, chr(1), '"\\u0001'), chr(2), '"')"""
    return f"if(regexp_matches({text}, {literal(LONG_NUMBER)}), {hidden}, {text})"


def restore_long_numbers(text: str, quoted: bool = False) -> str:
    """Undo `quote_long_numbers` in JSON text, or leave the numbers `quoted` as plain strings."""
    pattern = literal(rf'"\\u0001({LONG_NUMBER})"')
    number = r'"\1"' if quoted else r"\1"
    return f"regexp_replace({text}, {pattern}, '{number}', 'g')"
