"""Columns that hold nothing but words for a missing value, such as NA and NULL."""

from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import MISSING_WORDS, Format, spells_nothing

#: Text in which those words are missing values, as they are among numbers.
PLACEHOLDERS = Format(
    "text", "VARCHAR", "(?s:.*)", f"CASE WHEN NOT {spells_nothing('{}')} THEN {{}} END"
)


def only_placeholders(cells: EncodedColumn) -> bool:
    """Whether a sampled text column has such words, and no other value."""
    if cells.column.type != "VARCHAR" or cells.column.format or not len(cells.values):
        return False
    return all(text.strip().lower() in MISSING_WORDS for text in cells.values)


def has_text(column: Column) -> str:
    """SQL for the cells that a check of text judges. Among text, a placeholder is judged too."""
    judged = Column(column.name, column.type) if column.format == PLACEHOLDERS else column
    return f"NOT {judged.missing}"
