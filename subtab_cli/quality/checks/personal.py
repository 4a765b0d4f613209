"""Which columns look personal, secret or unique, so that their values are not stored or shown."""

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.pii.column_names import is_sensitive_name
from subtab_cli.quality.pii.values import holds_personal
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Kind

#: At most so many of a column's distinct values are searched.
_SEARCHED_VALUES = 3000
#: Telephone, card and account numbers have nine digits or more.
_LONG_CODE = 1e8


def looks_personal(cells: EncodedColumn) -> bool:
    """Judged by a column's sampled values, its role and its name. Any one of them is enough."""
    kind = cells.column.kind
    if kind in (Kind.NESTED, Kind.BINARY) or role_of(cells) is not Role.PLAIN:
        return True
    if kind is not Kind.BOOLEAN and is_sensitive_name(cells.column.name, text=kind is Kind.TEXT):
        return True
    if kind is Kind.INTEGER:
        return len(cells.values) > 0 and (not cells.ordered or cells.values[0] >= _LONG_CODE)
    if kind is not Kind.TEXT:
        return False
    if len(cells.values) > 1 and cells.counts.max() == 1:
        return True
    return holds_personal(cells.values[:: len(cells.values) // _SEARCHED_VALUES + 1].tolist())
