"""The notes that say how text columns were read, one for each kind of guess or doubt."""

from collections import defaultdict
from collections.abc import Container, Mapping

from subtab_cli.notes import MASK, note
from subtab_cli.table.inference.fitting import Fit
from subtab_cli.table.schema.column import kind_of
from subtab_cli.table.schema.formats import AMOUNT, MARK, SHORT_YEAR, Format
from subtab_cli.words import listing

_KEPT = "kept {} as text"
_MERGED = (
    "read {} as numbers, so cells that differ only as 1.10 and 1.1 do are now equal; "
    "--type COLUMN=text keeps them apart"
)


def report(
    fits: Mapping[str, Fit], formats: Mapping[str, Format], declared: Container[str]
) -> None:
    """`formats` holds what each column was found to mean, where that was decided."""
    said: dict[str, list[str]] = defaultdict(list)
    masked = []
    for name, fit in fits.items():
        format_ = formats.get(name)
        if format_ is None:
            if (name not in declared or fit.formats) and (doubt := _doubt(fit)):
                said[doubt].append(f'"{name}"')
        elif fit.misfits:
            kind = kind_of(format_.type)
            said[_KEPT].append(f'"{name}" ("{fit.misfit}" is no {kind})')
            masked.append(f'"{name}" ({MASK} is no {kind})')
        elif not format_.exact:
            said["kept {} as text, since a number would lose digits or a sign"].append(f'"{name}"')
        elif fit.spelling and fit.spelling.merges and format_.usual and name not in declared:
            said[_MERGED].append(f'"{name}"')
        elif not format_.usual:
            said[f"read {{}} as {format_.name}"].append(f'"{name}"')
    for message, names in said.items():
        lists = (names, masked if message == _KEPT else names)
        note(*(message.replace("{}", listing(each, most=3), 1) for each in lists))


def _doubt(fit: Fit) -> str | None:
    if fit.spelling and fit.spelling.versions:
        return "kept {} as text: 1.9 and 1.10 look like versions; --type COLUMN=number overrides"
    if fit.mostly and fit.formats[0].style in ("day", "month"):
        return "kept {} as text: the day or the month may come first; give --date-format"
    if fit.mostly:
        return "kept {} as text: the decimal mark may be a point or a comma; give --decimal"
    if fit.common and all(map(SHORT_YEAR.fullmatch, fit.common)):
        return "kept {} as text: a date's year has only two digits; give --date-format"
    if fit.common and all(AMOUNT.fullmatch(cell) or MARK.fullmatch(cell) for cell in fit.common):
        return "kept {} as text: the numbers carry a unit or a mark"
    return None
