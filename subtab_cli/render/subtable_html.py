"""A sub-table as HTML, for notebooks and for `-f html`.

Styles are inline and tints are translucent: notebooks drop style sheets, and may be dark.
"""

from collections.abc import Iterator
from string import ascii_lowercase

from subtab_cli.render.grid import GridColumn
from subtab_cli.render.hidden_columns import entries
from subtab_cli.render.subtable import SubTableView, row_numbers
from subtab_cli.render.subtable_words import figures_text, rule_text
from subtab_cli.render.text import html_text
from subtab_cli.render.view import LONGEST_CELL

#: An RGB colour for each highlighted rule.
_TINTS = ("0,170,220", "240,190,0", "210,70,200", "40,180,80", "80,110,255")
_FAINT = "opacity:.65;font-weight:normal"
_CELL = "padding:.25em .6em;white-space:pre"


class SubTablePage(SubTableView):
    """Adds the HTML forms to those of `SubTableView`."""

    def html(self) -> str:
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Sub-table</title>\n'
            f'<body style="font:14px system-ui,sans-serif">\n'
            f"{self.html_fragment()}\n</body>\n</html>\n"
        )

    def html_fragment(self) -> str:
        rules = (
            f'<div style="margin:.2em 0"><b style="{_tint(at)};padding:0 .4em">'
            f"{ascii_lowercase[at]}</b> {html_text(rule_text(rule))} "
            f'<span style="{_FAINT}">{html_text(figures_text(rule))}</span></div>'
            for at, rule in enumerate(self.result.highlights)
        )
        size, *remarks = filter(None, self.remarks())
        heading = f'<div style="margin-bottom:.4em"><b>{html_text(size)}</b></div>'
        closing = (f'<div style="margin:.2em 0">{html_text(remark)}</div>' for remark in remarks)
        # These classes keep a notebook from reading dollar signs as mathematics.
        opening = '<div class="subtab tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        return "\n".join(
            [opening, heading, *self._table(), *rules, *closing, *self._hidden_list(), "</div>"]
        )

    def _hidden_list(self) -> Iterator[str]:
        if listed := entries(self.result):
            yield f'<div style="{_FAINT};margin-top:.6em">{self.hidden_heading()}</div>'
            yield '<div style="columns:22em">'
            for entry in listed:
                facts = html_text(", ".join(entry.facts))
                yield f"<div><b>{html_text(entry.name)}</b> {facts}</div>"
            yield "</div>"
        elif self.result.omitted:
            yield f'<div style="{_FAINT}">{self.hidden_heading().rstrip(":")}</div>'

    def _table(self) -> Iterator[str]:
        margin, rule_at = [row_numbers(self.result.records)], self.highlighted()
        columns = self.columns(with_shapes=not self.result.is_whole)
        yield '<table style="border-collapse:collapse;margin-bottom:.6em">'
        yield f"<thead><tr>{''.join(map(_head, margin + columns))}</tr></thead><tbody>"
        for row, marks in enumerate(self.result.marks):
            cells = [_cell(column, row, _FAINT) for column in margin]
            for at, (column, mark) in enumerate(zip(columns, marks, strict=True)):
                if (rule := rule_at.get((row, at))) is None:
                    cells.append(_cell(column, row, _FAINT if mark == "missing" else "", mark))
                else:
                    hint = rule_text(self.result.highlights[rule])
                    cells.append(_cell(column, row, _tint(rule), hint))
            yield f"<tr>{''.join(cells)}</tr>"
        yield "</tbody></table>"


def _tint(rule: int) -> str:
    return f"background:rgba({_TINTS[rule]},.3)"


def _head(column: GridColumn) -> str:
    lines = [column.note, *(line.plain for line in column.summary)]
    note = "".join(
        f'<br><span style="{_FAINT}">{html_text(line) or "&nbsp;"}</span>' for line in lines
    )
    attributes = _attributes(column, "border-bottom:1px solid gray;vertical-align:top", "")
    return f"<th {attributes}>{html_text(column.name)}{note}</th>"


def _cell(column: GridColumn, row: int, style: str, hint: str = "") -> str:
    tag = column.tags[row] if column.tags else None
    cell = column.cells[row].copy()
    cell.truncate(LONGEST_CELL, overflow="ellipsis")
    text = cell.plain + (tag.plain if tag else "")
    return f"<td {_attributes(column, style, hint)}>{html_text(text)}</td>"


def _attributes(column: GridColumn, style: str, hint: str) -> str:
    title = f' title="{html_text(hint)}"' if hint else ""
    return f'style="{_CELL};text-align:{"right" if column.right else "left"};{style}"{title}'
