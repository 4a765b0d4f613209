"""`--scheduler`, against a real `dask scheduler` and `dask worker` processes on loopback."""

import gzip
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import psutil
import pyarrow
import pytest
from distributed import Client, Future
from helpers import FLIGHTS, PENGUINS, process
from servers import http_folder, s3_bucket  # noqa: F401

from subtab_cli.table.cluster import connecting
from subtab_cli.table.cluster import tasks as cluster_tasks
from subtab_cli.table.cluster.engine import ClusterEngine
from subtab_cli.table.sources.csv import repair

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
    results, fetch = [], Future.result

    def noting(future):
        results.append(fetch(future))
        return results[-1]

    monkeypatch.setattr(Future, "result", noting)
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
    ["drivers", "--target", "dep_delay", *FEW],
    ["tah", "build", "--columns", "origin,score"],
    ["relax", "--where", "origin = 'LGA' AND dest = 'SFO'"],
    ["summarize", "--steps", "2", *FEW],
    ["patterns", "--target", "origin", "--min-support", "0.1", *FEW],
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command)[:30])
def test_results_equal_those_of_one_process(subtab, cluster, folder, tasks, command):
    there = subtab(*command, folder, "-f", "json", "--scheduler", cluster.address)
    assert len(tasks) >= 4, there.err
    assert there.json == subtab(*command, folder, "-f", "json").json


def same_everywhere(subtab, cluster, *arguments, code=0):
    there, here = subtab(*arguments, "--scheduler", cluster.address), subtab(*arguments)
    assert (there.code, there.err, there.data) == (code, here.err, here.data)
    return there


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """A long file with faults in its later blocks, and others as people save them."""
    folder = tmp_path_factory.mktemp("texts")
    lines = [f"{n},{n % 97 / 4},2024-03-{n % 28 + 1:02},Zürich Süd {n % 7}" for n in range(60_000)]
    lines[20_000], lines[35_000], lines[59_000] = "1,2", '2,3,2024-03-01,"a\nb",5', "x,1,,y"
    header = "id,price,day,place\n"
    (folder / "a.csv").write_text("Sales\n\n" + header + "\n".join(lines), encoding="utf-8")
    (folder / "b.csv.gz").write_bytes(gzip.compress((header + "\n".join(lines[:99])).encode()))
    (folder / "c.csv").write_text("place;price\r\n" + "Köln Müngersdorf;NA\r\n" * 50, "utf-16")
    (folder / "d.csv").touch()
    return folder


@pytest.mark.parametrize(
    "command",
    [
        ["subtable", "--seed", 3],
        ["profile", "--null", "0.0"],
        ["bin", "--apply", "--sql", "FROM t", "-f", "csv"],
    ],
    ids=lambda command: command[0],
)
def test_workers_read_delimited_files(subtab, cluster, texts, tasks, monkeypatch, command):
    here = subtab(command[0], texts, "-f", "json", *command[1:])
    monkeypatch.setattr(repair, "_one_pass", None)  # the client must read none of it
    there = subtab(command[0], texts, "-f", "json", *command[1:], "--scheduler", cluster.address)
    assert (there.data, there.err) == (here.data, here.err)
    assert here.code == 0 and "too few cells, first on line 20,004" in here.err
    assert len([rows for rows in tasks if isinstance(rows, int) and 99 < rows < 60_000]) > 1


def test_files_whose_types_clash_are_typed_on_the_workers(subtab, cluster, tmp_path):
    cells = (
        "n::DECIMAL(30, 2) AS d, [n, NULL] AS list, if(n % 9, n / 7, 'nan') AS x, n::HUGEINT AS h"
    )
    for name, own in [("a", "n + 9007199254740000"), ("b", "n / 4")]:
        rows = duckdb.sql(f"SELECT {own} AS v, {cells} FROM range(20000) t(n)")
        rows.write_parquet(str(tmp_path / f"{name}.parquet"))
    same_everywhere(subtab, cluster, "profile", tmp_path, "--type", "h=text", "-f", "json")


def test_baskets_stay_on_the_workers(subtab, cluster, folder):
    command = ["rules", folder, "--basket", "tailnum,dest", "--min-support", 0.02, "-f", "json"]
    assert same_everywhere(subtab, cluster, *command).json["rules"]
    same_everywhere(subtab, cluster, *command, "--follow", 1)


def test_the_rows_that_break_keys_and_dependencies(subtab, cluster, folder, tmp_path):
    checks, written = tmp_path / "checks.toml", [tmp_path / "there.csv", tmp_path / "here.csv"]
    checks.write_text("[columns]\nscore.unique = true\ncarrier.fixed_by = 'flight'\n")
    same_everywhere(subtab, cluster, "check", folder, "--expect", checks, "-f", "json", code=1)
    for path, where in zip(written, [["--scheduler", cluster.address], []], strict=True):
        subtab("check", folder, "--expect", checks, "--rows-to", path, *where)
    assert written[0].read_bytes() == written[1].read_bytes()


@pytest.mark.parametrize("command", ["bin", "rules", "evaluate --rows 1,2", "profile"])
def test_what_reaches_the_client_does_not_grow_with_the_rows(
    subtab, cluster, tasks, tmp_path, command
):
    received = []
    for rows in (400_000, 4_000_000):
        cells = "hash(n) / 2e19 AS x, n % 3 AS a, n % 6 AS b, n % 2 AS c"
        duckdb.sql(f"SELECT {cells} FROM range({rows}) t(n)").write_parquet(f"{tmp_path}/t.parquet")
        tasks.clear()
        assert subtab(*command.split(), tmp_path, "--scheduler", cluster.address).code == 0
        received.append(len(pickle.dumps(tasks)))
    assert received[1] < 1.5 * received[0]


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
    for path in (FLIGHTS, PENGUINS):
        name, data = path.name, path.read_bytes()
        (http_folder.folder / name).write_bytes(data)
        expected = subtab(path, "-f", "json").json
        for url in (f"{http_folder.url}/{name}", s3_bucket.put(name, data)):
            tasks.clear()
            assert subtab(url, "-f", "json", "--scheduler", cluster.address).json == expected
            assert tasks


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM t",
        "SELECT geomean(distance) FROM t",
        "SELECT 1 FROM t HAVING true",
        "SELECT 1 FROM t GROUP BY ()",
        "SELECT now(), dest FROM t",
        "SELECT current_timestamp, dest FROM t",
    ],
)
def test_a_query_that_cannot_be_split(subtab, cluster, query):
    result = subtab(FLIGHTS, "--sql", query, "--scheduler", cluster.address)
    assert result.fails(2, "cannot be split")


def test_a_split_query_may_name_its_schema_and_is_blamed_for_its_faults(subtab, cluster):
    same_everywhere(subtab, cluster, FLIGHTS, "--sql", "SELECT dest, list_sum([day]) FROM main.t")
    faulty = ["--sql", "SELECT tailnum::INT AS a FROM t", "--where", "a > 1"]
    assert subtab(FLIGHTS, *faulty, "--scheduler", cluster.address).fails(2, "--sql", "convert")


def test_columns_with_too_many_values_to_tally(subtab, cluster, parquet):
    cells = "i AS id, 'name' || i % 119990 AS name, hash(i) / 2e19 AS x, i % 3 AS kind"
    table = parquet(f"SELECT {cells} FROM range(130000) t(i)")
    same_everywhere(subtab, cluster, "profile", table, "-f", "json")


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_small_files_share_a_part(subtab, cluster, tasks, tmp_path, suffix):
    duckdb.sql(
        f"COPY (SELECT month, day % 8 AS day, origin, distance FROM '{FLIGHTS}') "
        f"TO '{tmp_path}/days' (FORMAT {suffix}, PARTITION_BY (month, day))"
    )
    same_everywhere(subtab, cluster, "bin", tmp_path / "days", "--apply", "-f", "csv")
    files = len(list(tmp_path.rglob(f"*.{suffix}")))
    scans = [each for each in tasks if isinstance(each, pyarrow.Table)]
    assert files == 96 and len(scans) < files


def test_small_files_with_unlike_columns_keep_their_values(subtab, cluster, tmp_path):
    files = {"1.5::FLOAT AS a": 1, "16777217::UINTEGER AS a": 1, "2.5::DOUBLE AS a, 7 AS y": 30}
    for at, (cells, rows) in enumerate(files.items()):
        (tmp_path / f"y={at}").mkdir()
        duckdb.sql(f"SELECT {cells} FROM range({rows})").write_parquet(
            f"{tmp_path}/y={at}/p.parquet"
        )
    same_everywhere(subtab, cluster, "bin", tmp_path, "--apply", "-f", "csv")
    assert "16777217" in same_everywhere(subtab, cluster, tmp_path, "-k", 40, "-f", "csv").out


def test_a_cluster_that_loses_all_its_workers(subtab, cluster, folder, monkeypatch):
    monkeypatch.setattr(cluster_tasks, "_WAITS", 0)
    start = cluster_tasks.Tasks.start

    def killing(*arguments):
        monkeypatch.setattr(connecting, "PATIENCE", 0.2)
        for child in cluster.processes[1:]:
            child.kill()
        return start(*arguments)

    monkeypatch.setattr(cluster_tasks.Tasks, "start", killing)
    result = subtab(folder, "-q", "--scheduler", cluster.address)
    cluster.add_workers(2)
    assert result.fails(3, "lost all its workers")


def test_a_script_with_no_main_guard_may_start_a_local_cluster(tmp_path):
    call = f"subtab_cli.subtable({str(FLIGHTS)!r}, scheduler='local')"
    (script := tmp_path / "script.py").write_text(f"import subtab_cli\nprint({call}.total_rows)")
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=120)
    assert (done.stdout, done.stderr) == (b"13472\n", b"")


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs /proc")
def test_a_path_that_workers_cannot_see(subtab, cluster, monkeypatch):
    monkeypatch.chdir(FLIGHTS.parent)
    for name in ("flights.parquet", "penguins.csv"):
        result = subtab(f"/proc/self/cwd/{name}", "--scheduler", cluster.address)
        assert result.fails(3, "a worker cannot read", "same path")


def test_a_scheduler_that_does_not_answer(subtab, monkeypatch):
    monkeypatch.setattr(connecting, "PATIENCE", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert subtab(FLIGHTS, "--scheduler", address).fails(3, address, "does not answer")


def test_a_local_cluster_is_silent_and_leaves_nothing(subtab, folder, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = process(folder, "-f", "json", "--scheduler", "local", env=environment)
    alone = subtab(folder, "-f", "json")
    assert (result.json, result.err) == (alone.json, alone.err)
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
