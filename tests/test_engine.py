import os
from contextlib import closing

import duckdb
import pytest

from subtab_cli.table.engine import Engine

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
