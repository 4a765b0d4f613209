import os
from contextlib import closing

import duckdb
import pytest
from helpers import PENGUINS

from subtab_cli.table.engine.local import Engine
from subtab_cli.table.opening import open_table
from subtab_cli.table.predicates import In
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.storage import staging

SETTINGS = "SELECT current_setting('threads'), current_setting('disabled_optimizers')"


def test_settings_are_restored_after_a_failure_and_when_nested():
    with closing(Engine()) as engine:
        engine.run("SET threads = 3")
        with engine.in_order("FROM t"):
            outer = engine.run(SETTINGS)
            with pytest.raises(duckdb.Error), engine.single_thread(), engine.in_order("FROM t"):
                engine.run("SELECT error('no')" + " " * 200_000)
            assert engine.run(SETTINGS) == outer == [(3, "in_clause")]
        assert engine.run(SETTINGS) == [(3, "")]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity")
def test_threads_and_local_workers_heed_cpu_affinity():
    from subtab_cli.table.cluster.engine import ClusterEngine

    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        with closing(ClusterEngine("local")) as engine:
            assert (engine.run(SETTINGS)[0][0], engine.tasks.threads) == (1, 1)
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("condition", "threads"),
    [
        ("a IN (SELECT 1)", 1),
        ("a not in (from u)", 1),
        ("NOT EXISTS (FROM u)", 1),
        ("a > ALL (SELECT 1)", 1),
        ("a IN (1, 2)", 3),
        ("a = 'IN (SELECT'", 3),
    ],
)
def test_only_a_joined_subquery_needs_one_thread_to_keep_the_order(condition, threads):
    with closing(Engine()) as engine:
        engine.run("SET threads = 3")
        with engine.in_order(f"FROM t WHERE {condition}"):
            assert engine.run(SETTINGS)[0][0] == threads


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("query", ["FROM a UNION ALL FROM range(5000, 10000)", "FROM both_"])
def test_a_staged_union_keeps_its_order(query, threads, monkeypatch):
    monkeypatch.setattr(staging, "_GROUP_CELLS", 2048)
    with closing(Engine()) as engine:
        engine.run(f"SET threads = {threads}; CREATE TABLE a AS FROM range(5000)")
        if "both_" in query:
            engine.run("CREATE TEMP VIEW both_ AS from a union all from range(5000, 10000)")
        table = staging.stage(engine, query, "both")
        assert engine.run(table.sql) == [(at + 1, at) for at in range(10000)]


def test_files_of_different_types_keep_their_order(parquet, monkeypatch):
    monkeypatch.setattr(staging, "_GROUP_CELLS", 2048)
    first = parquet("SELECT i AS id, i AS mixed FROM range(5000) t(i)", "first.parquet")
    second = parquet("SELECT i AS id, 'x' AS mixed FROM range(5000, 10000) t(i)", "second.parquet")
    with open_table([first, second], {}) as table:
        assert [row[:2] for row in table.engine.run(table.sql)] == list(enumerate(range(10000), 1))


def test_a_changed_table_has_its_own_size_and_sample():
    with open_table(PENGUINS, {}) as table:
        gentoo = table.filter(In(table.column("species"), ("Gentoo",)))
        assert (gentoo.size, gentoo.has_sample) == (124, False)
        assert len(gentoo.sample.rows) == 124
        assert gentoo.with_inferred_types().sample is gentoo.sample
        males = gentoo.filter("sex = 'male'")
        assert (males.size, males.has_sample) == (61, False)
        wanted = [In(table.column("species"), ("Gentoo",)), "sex = 'male'"]
        assert count_where(table, wanted) == count_where(table, wanted, rare=True) == [124, 168]
