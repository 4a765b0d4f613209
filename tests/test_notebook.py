"""The Python side, as its users meet it: frames in, and HTML out in real IPython."""

import json
import subprocess
import sys
from html.parser import HTMLParser

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import FLIGHTS, PENGUINS

import subtab_cli
from subtab_cli.notebook.extension import _bundle

SESSION = f"""
import json, pandas as pd, polars as pl, pyarrow.parquet as pq, subtab_cli
forms = lambda value: get_ipython().display_formatter.format(value)[0]
path = {str(FLIGHTS)!r}
frame = pd.read_parquet(path).head(300)
seen = dict(result=forms(subtab_cli.subtable(frame)), before=forms(frame))
%load_ext subtab_cli
%reload_ext subtab_cli
seen |= dict(pandas=forms(frame), small=forms(frame.head()))
seen |= dict(polars=forms(pl.read_parquet(path).head(300)), arrow=forms(pq.read_table(path)[:300]))
%unload_ext subtab_cli
print(json.dumps(seen | dict(after=forms(frame))))
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize(
    "read",
    [
        pl.read_parquet,
        pq.read_table,
        lambda path: pd.read_parquet(path, dtype_backend="pyarrow"),
        lambda path: duckdb.connect().read_parquet(path),
    ],
    ids=["polars", "arrow", "pandas", "duckdb"],
)
def test_a_frame_gives_the_sub_table_of_its_file(read, subtab):
    expected = subtab(FLIGHTS, "--where", "month = 7", "-f", "json").json
    result = subtab_cli.subtable(read(str(FLIGHTS)), where="month = 7")
    assert [result.rows, result.columns, result.cells] == [
        expected[key] for key in ("rows", "columns", "cells")
    ]


def test_html_highlights_the_cells_of_each_rule(subtab):
    result = subtab_cli.subtable(PENGUINS)
    cells = [style for tag, style in Page(result._repr_html_()).tags if tag == "td"]
    tinted = [cell for cell in cells if "background" in cell["style"]]
    assert len(tinted) == sum(len(r.rows) * len(r.columns) for r in result.highlights) > 0
    assert result._repr_html_() in subtab(PENGUINS, "-f", "html").out
    assert f"{result}\n" == subtab(PENGUINS).out


def test_users_text_stays_text_in_html():
    name, cell = '"><img src=x>', "<script>1</script>"
    frame = pd.DataFrame({name: [cell, "b"] * 20, "y": [cell, "c"] * 19 + ["d", "e"]})
    page = Page(subtab_cli.subtable(frame)._repr_html_())
    assert not {tag for tag, _ in page.tags} & {"img", "script"}
    assert name in page.texts
    assert any(text.startswith(cell) for text in page.texts)


def test_a_frame_that_cannot_be_previewed_keeps_its_own_display(monkeypatch, caplog):
    def failing(_frame):
        raise duckdb.InternalException("reason\nstack")

    monkeypatch.setattr("subtab_cli.api.subtable.subtable", failing)
    assert _bundle(None, pd.DataFrame({"x": range(100)})) is None
    assert caplog.messages == ["no sub-table for this frame: reason"]


def test_the_extension_displays_large_frames_in_ipython(tmp_path):
    (tmp_path / "session.ipy").write_text(
        f"get_ipython().display_formatter.active_types = ['text/plain', 'text/html']\n{SESSION}"
    )
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "session.ipy"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["pandas"] == seen["result"]
    for name in ("result", "polars", "arrow"):
        assert 'class="subtab' in seen[name]["text/html"]
        assert "300 rows × 19 columns" in seen[name]["text/plain"]
    assert 'class="dataframe"' in seen["small"]["text/html"]
    assert seen["after"] == seen["before"] != seen["pandas"]
