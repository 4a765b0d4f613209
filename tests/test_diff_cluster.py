"""`diff`, `rows` and `relax --all` give the same on a cluster and under a memory limit."""

import pytest
from helpers import FLIGHTS

pytest.importorskip("distributed")

from test_cluster import cluster, s3_bucket, same_everywhere  # noqa: F401

pytestmark = pytest.mark.xdist_group("cluster")

OLD = f"SELECT row_number() OVER () % 40000 AS id, carrier, dep_delay FROM '{FLIGHTS}', range(3)"
NEW = "SELECT * REPLACE (if(carrier = 'VX', dep_delay + 60, dep_delay) AS dep_delay) FROM '{}'"


def test_the_same_on_a_cluster(subtab, cluster, parquet, tmp_path):  # noqa: F811
    old = parquet(OLD, "old.parquet")
    new = parquet(NEW.format(old) + " WHERE id % 100 > 0", "new.parquet")
    keyed = "diff", old, new, "--key", "id", "-f", "json", "--rows-to"
    there = subtab(*keyed, tmp_path / "there.csv", "--scheduler", cluster.address).json
    assert there == subtab(*keyed, tmp_path / "here.csv", "--memory-limit", "100MB").json
    assert there["changes"][0]["where"] == "carrier = 'VX'"
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    split = "--split", "carrier = 'UA'", "--target", "dep_delay", "--no-key"
    same_everywhere(subtab, cluster, "diff", old, *split, "-f", "json")
    same_everywhere(subtab, cluster, "rows", old, "--where", "dep_delay > 0")
    same_everywhere(subtab, cluster, "relax", old, "--where", "carrier = 'VX'", "--all")
