"""The notes that tell the user how text columns were typed, one for each kind of guess."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping

from subtab_cli.notes import MASK, note
from subtab_cli.spelling import option
from subtab_cli.table.inference.fitting import Fit
from subtab_cli.table.schema.column import kind_of
from subtab_cli.table.schema.formats import MARK, MEASURE, SHORT_YEAR, Format
from subtab_cli.table.schema.log_times import NAMED_ZONE, NO_YEAR
from subtab_cli.table.schema.money import ANY_AMOUNT, DASH
from subtab_cli.words import listing

_KEPT = "kept {} as text"


def report(
    fits: Mapping[str, Fit], formats: Mapping[str, Format], declared: Container[str]
) -> None:
    """Print the notes. `formats` has the format of each column for which one was chosen."""
    names_by_note: dict[str, list[str]] = defaultdict(list)
    masked = []
    for name, fit in fits.items():
        format_ = formats.get(name)
        if format_ is None:
            if (name not in declared or fit.formats) and (reason := _reason_for_text(fit)):
                names_by_note[f"{_KEPT}: {reason}"].append(f'"{name}"')
        elif fit.misfits and kind_of(format_.type).numeric and re.fullmatch(DASH, fit.misfit or ""):
            hint = f"{option('null', fit.misfit)} makes it missing"
            names_by_note[f"{_KEPT}: a dash may mean zero or not known; {hint}"].append(f'"{name}"')
        elif fit.misfits:
            kind = f"amount in {fit.currency}" if fit.currency else kind_of(format_.type)
            names_by_note[_KEPT].append(f'"{name}" ("{fit.misfit}" is no {kind})')
            masked.append(f'"{name}" ({MASK} is no {kind})')
        elif not format_.exact:
            names_by_note["kept {} as text, since a number would lose digits or a sign"].append(
                f'"{name}"'
            )
        elif fit.spelling and fit.spelling.merges and format_.usual and name not in declared:
            names_by_note[_merged_note()].append(f'"{name}"')
        elif not format_.usual:
            names_by_note[f"read {{}} as {format_.name}"].append(f'"{name}"')
    for message, names in names_by_note.items():
        lists = (names, masked if message == _KEPT else names)
        note(*(message.replace("{}", listing(each, most=3), 1) for each in lists))


def _merged_note() -> str:
    return (
        "read {} as numbers, so cells that differ only as 1.10 and 1.1 do are now equal; "
        f"{option('types', 'COLUMN=text')} keeps them apart"
    )


def _reason_for_text(fit: Fit) -> str | None:
    """Why a column that looks like numbers or dates stays text."""
    if fit.spelling and fit.spelling.versions:
        return f"1.9 and 1.10 look like versions; {option('types', 'COLUMN=number')} overrides"
    if fit.mostly and fit.formats[0].style in ("day", "month"):
        return f"the day or the month may come first; give {option('date_format')}"
    if fit.mostly:
        return f"the decimal mark may be a point or a comma; give {option('decimal')}"
    if fit.currency and all(re.fullmatch(ANY_AMOUNT, cell) for cell in fit.common):
        return f"the amounts are not all in {fit.currency}"
    if fit.common and all(map(SHORT_YEAR.fullmatch, fit.common)):
        return f"a date's year has only two digits; give {option('date_format')}"
    if fit.common and all(map(NO_YEAR.fullmatch, fit.common)):
        return f"the times have no year; give {option('date_format')} to read them as of 1900"
    if fit.common and all(map(NAMED_ZONE.fullmatch, fit.common)):
        return f"a time zone's name has several meanings; give {option('date_format')} with it"
    if fit.common and all(MEASURE.fullmatch(cell) or MARK.fullmatch(cell) for cell in fit.common):
        return "the numbers carry a unit or a mark"
    return None
