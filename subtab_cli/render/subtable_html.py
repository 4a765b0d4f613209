"""A sub-table as HTML, for notebooks and for `-f html`.

Styles are inline and tints are translucent: notebooks drop style sheets, and may be dark.
"""

from collections.abc import Iterator
from string import ascii_lowercase

from subtab_cli.render.grid import GridColumn
from subtab_cli.render.subtable import SubTableView, figures_text, footer, legend, rule_text
from subtab_cli.render.text import html_text

#: An RGB colour for each highlighted rule.
_TINTS = ("0,170,220", "240,190,0", "210,70,200", "40,180,80", "80,110,255")
_FAINT = "opacity:.65;font-weight:normal"
_CELL = "padding:.25em .6em;white-space:pre"


class SubTablePage(SubTableView):
    """Adds the HTML forms to those of `SubTableView`."""

    def html(self) -> str:
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Sub-table</title>\n'
            f'<body style="font:14px system-ui,sans-serif">\n{self.fragment()}\n</body>\n</html>\n'
        )

    def html_fragment(self) -> str:
        return self.fragment()

    def fragment(self) -> str:
        rules = (
            f'<div style="margin:.2em 0"><b style="{_tint(at)};padding:0 .4em">'
            f"{ascii_lowercase[at]}</b> {html_text(rule_text(rule))} "
            f'<span style="{_FAINT}">{html_text(figures_text(rule))}</span></div>'
            for at, rule in enumerate(self.result.highlights)
        )
        remarks = filter(None, [legend(self.result), *footer(self.result, 120)])
        closing = (
            f'<div style="{_FAINT};white-space:pre-wrap">{html_text(remark)}</div>'
            for remark in remarks
        )
        # These classes keep a notebook from reading dollar signs as mathematics.
        opening = '<div class="subtab tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        return "\n".join([opening, *self._table(), *rules, *closing, "</div>"])

    def _table(self) -> Iterator[str]:
        margin, columns, rule_at = self.margin(), self.columns(), self.highlighted()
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
    note = f'<br><span style="{_FAINT}">{html_text(column.note) or "&nbsp;"}</span>'
    attributes = _attributes(column, "border-bottom:1px solid gray", "")
    return f"<th {attributes}>{html_text(column.name)}{note}</th>"


def _cell(column: GridColumn, row: int, style: str, hint: str = "") -> str:
    tag = column.tags[row] if column.tags else None
    text = column.cells[row].plain + (tag.plain if tag else "")
    return f"<td {_attributes(column, style, hint)}>{html_text(text)}</td>"


def _attributes(column: GridColumn, style: str, hint: str) -> str:
    title = f' title="{html_text(hint)}"' if hint else ""
    return f'style="{_CELL};text-align:{"right" if column.right else "left"};{style}"{title}'
