"""Counting columns together must change no result."""

import duckdb
import pytest

from subtab_cli.api.profile import profile
from subtab_cli.render.profile import ProfileView
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans import joints


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_columns_counted_together_give_the_same_profile(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"t.{suffix}"
    duckdb.sql(f"""COPY (
        SELECT CASE WHEN i % 997 > 0 THEN k END AS n,
            CASE WHEN i % 5003 = 1 THEN 'odd' WHEN i % 7001 > 0 THEN 'town ' || k // 4 END AS c0,
            k // 20 / 4 AS v, (hash(i, i + 1) % 50)::INTEGER AS other
        FROM (SELECT i, (hash(i) % 200)::INTEGER AS k FROM range(60000) AS r(i))) TO '{path}'""")
    apart = profile(path)
    assert "broken-dependency" in [finding.kind for finding in apart.findings]

    monkeypatch.setattr(joints, "FEWEST_ROWS", 0)
    with open_table(path, {}) as table:
        assert [each.names for each in joints.joints(table.with_inferred_types())] == [
            {"n", "c0", "v"}
        ]
    assert ProfileView(profile(path)).json() == ProfileView(apart).json()
