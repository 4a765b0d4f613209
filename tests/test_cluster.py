"""`--scheduler`, against a real `dask scheduler` and `dask worker` processes on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import psutil
import pytest
from distributed import Client
from helpers import FLIGHTS, process
from servers import http_folder, s3_bucket  # noqa: F401

from subtab_cli.table.cluster import connecting
from subtab_cli.table.cluster.engine import ClusterEngine

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

pytestmark = pytest.mark.xdist_group("cluster")


@dataclass
class Cluster:
    folder: Path
    processes: list = field(default_factory=list)
    address: str = ""

    def start(self, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        # A worker that is killed cannot remove its scratch folder.
        environment = os.environ | {"TMPDIR": str(self.folder)}
        command = [DASK, *arguments, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, **quiet))

    def add_workers(self, count):
        for _ in range(count):
            self.start("worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_bucket):  # noqa: F811
    """Two workers, which inherit the environment that points at the test's bucket."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    file = cluster.folder / "scheduler.json"
    try:
        cluster.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        for _ in range(1200):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        cluster.address = json.loads(file.read_text())["address"]
        cluster.add_workers(2)
        yield cluster
    finally:
        for child in cluster.processes:
            child.kill()
            child.wait()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """More rows than a sample, in partitions whose columns differ, in several row groups."""
    folder = tmp_path_factory.mktemp("parts")
    for copy, cells in enumerate(["*", "* EXCLUDE (minute)", "dest, * EXCLUDE (dest)"]):
        (folder / f"copy={copy}").mkdir()
        duckdb.sql(
            f"COPY (SELECT {cells}, sqrt(distance + air_time / 7 + {copy}) AS score "
            f"FROM '{FLIGHTS}') TO '{folder}/copy={copy}/part.parquet' (ROW_GROUP_SIZE 4096)"
        )
    return folder


@pytest.fixture
def tasks(monkeypatch):
    """The results that have come from workers."""
    results, fetch = [], ClusterEngine._result

    def noting(self, future):
        results.append(fetch(self, future))
        return results[-1]

    monkeypatch.setattr(ClusterEngine, "_result", noting)
    return results


FEW = ["--columns", "origin,dest,dep_delay,arr_delay,minute,score,tailnum,copy"]
COMMANDS = [
    ["subtable"],
    ["subtable", "--where", "dep_delay > 0 AND origin <> 'JFK'"],
    ["subtable", "--sql", "SELECT dest, dep_delay * 2 AS d, copy FROM t WHERE month > 1;"],
    ["evaluate", "--rows", "1,20000,40000"],
    ["bin"],
    ["rules", "--target", "origin"],
    ["profile", *FEW],
    ["check", *FEW],
    ["tah", "build", "--columns", "origin,score"],
    ["relax", "--where", "origin = 'LGA' AND dest = 'SFO'"],
    ["summarize", "--steps", "2", *FEW],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command)[:30])
def test_results_equal_those_of_one_process(subtab, cluster, folder, tasks, command):
    there = subtab(*command, folder, "-f", "json", "--scheduler", cluster.address)
    assert len(tasks) >= 4, there.err
    assert there.json == subtab(*command, folder, "-f", "json").json


def test_learned_checks_and_written_rows_are_the_same(subtab, cluster, folder):
    for command in (["check", "--learn", *FEW], ["bin", "--apply", "-f", "csv"]):
        there = subtab(*command, folder, "--scheduler", cluster.address)
        assert there.code == 0
        assert there.data == subtab(*command, folder).data


def test_a_worker_may_be_killed_midway(subtab, cluster, folder, monkeypatch):
    expected = subtab("profile", folder, *FEW, "-f", "json").json
    victim, collect, scans = cluster.processes[-1], ClusterEngine._collect, []

    def killing(self, futures):
        scans.append(futures[0].result())
        if len(scans) == 2:
            victim.kill()
        return collect(self, futures)

    monkeypatch.setattr(ClusterEngine, "_collect", killing)
    found = subtab("profile", folder, *FEW, "-f", "json", "--scheduler", cluster.address)
    assert victim.wait(10) < 0
    cluster.add_workers(1)
    assert found.json == expected


def test_object_storage(subtab, cluster, tasks, http_folder, s3_bucket):  # noqa: F811
    (http_folder.folder / "f.parquet").write_bytes(FLIGHTS.read_bytes())
    expected = subtab(FLIGHTS, "-f", "json").json
    for url in (f"{http_folder.url}/f.parquet", s3_bucket.put("f.parquet", FLIGHTS.read_bytes())):
        tasks.clear()
        assert subtab(url, "-f", "json", "--scheduler", cluster.address).json == expected
        assert tasks


def test_a_query_that_cannot_be_split(subtab, cluster):
    result = subtab(FLIGHTS, "--sql", "SELECT count(*) FROM t", "--scheduler", cluster.address)
    assert result.fails(2, "cannot be split")


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs /proc")
def test_a_path_that_workers_cannot_see(subtab, cluster, monkeypatch):
    monkeypatch.chdir(FLIGHTS.parent)
    result = subtab("/proc/self/cwd/flights.parquet", "--scheduler", cluster.address)
    assert result.fails(3, "a worker cannot read", "same path")


def test_a_scheduler_that_does_not_answer(subtab, monkeypatch):
    monkeypatch.setattr(connecting, "PATIENCE", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert subtab(FLIGHTS, "--scheduler", address).fails(3, address, "does not answer")


def test_a_local_cluster_is_silent_and_leaves_nothing(subtab, folder, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = process(folder, "-f", "json", "--scheduler", "local", env=environment)
    assert (result.json, result.err) == (subtab(folder, "-f", "json").json, "")
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_while_a_local_cluster_starts_is_silent_and_leaves_nothing(tmp_path):
    child = psutil.Popen(
        [Path(sys.executable).with_name("subtab"), "profile", FLIGHTS, "--scheduler", "local"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while child.poll() is None and len(child.children()) < 2:  # a resource tracker and a worker
        time.sleep(0.02)
    os.killpg(child.pid, signal.SIGINT)
    _, err = child.communicate(timeout=120)  # which waits for the workers too: they hold the pipe
    assert (child.returncode, err) == (130, b"")
    assert list(tmp_path.iterdir()) == []
