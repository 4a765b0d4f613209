"""Tables that programs draw for people, and text that only looks like one."""

import os
import shlex
import shutil
import subprocess
import sys

import pexpect
import pytest
from postgres_server import programs

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.sources.drawn import read as drawn
from subtab_cli.table.storage.file import File

PARTS = [["id", "item", "price"], [1, "hex nut", 2.5], [2, None, 10.0], [3, "C++", None]]
PRINTED = {
    "mysql": """\
mysql> select id, item, price from parts;
+----+---------+-------+
| id | item    | price |
+----+---------+-------+
|  1 | hex nut |   2.5 |
|  2 | NULL    |    10 |
|  3 | C++     |  NULL |
+----+---------+-------+
3 rows in set (0.00 sec)
""",
    "mysql vertical": "".join(
        f"*** {n}. row ***\n   id: {n}\n item: {item or 'NULL'}\nprice: {price or 'NULL'}\n"
        for n, item, price in PARTS[1:]
    ),
    "sqlite3 -line": "\n".join(
        f"   id: {n}\n item: {item or ''}\nprice: {price or ''}\n" for n, item, price in PARTS[1:]
    ),
    "Spark": """\
+---+-------+-----+
| id|   item|price|
+---+-------+-----+
|  1|hex nut|  2.5|
|  2|   NULL| 10.0|
|  3|    C++| NULL|
+---+-------+-----+
""",
    "DuckDB": """\
┌───────┬─────────┬────────┐
│  id   │  item   │ price  │
│ int32 │ varchar │ double │
├───────┼─────────┼────────┤
│     1 │ hex nut │    2.5 │
│     2 │ NULL    │   10.0 │
│     3 │ C++     │   NULL │
├───────┴─────────┴────────┤
│ 3 rows         3 columns │
└──────────────────────────┘
""",
    "Markdown": "Here:\n\nid | item | price\n--:|:--|--:\n1 | hex nut | 2.5\n2 | | 10\n3 | C++ |\n",
    "sqlcmd": """\
id          item       price
----------- ---------- -----
          1 hex nut      2.5
          2 NULL          10
          3 C++         NULL

(3 rows affected)
""",
    "sqlcmd -s,": "id ,item   ,price\n---,-------,-----\n  1,hex nut,  2.5\n  2,NULL   ,   10\n"
    "  3,C++    , NULL\n",
    "kubectl": "id   item      price\n1    hex nut   2.5\n2              10\n3    C++\n",
    "pandas": "       item  price\nid\n1   hex nut    2.5\n"
    "2       NaN   10.0\n3       C++    NaN\n",
    "helm": "id\titem   \tprice\n1 \thex nut\t2.5\n2 \t       \t10\n3 \tC++    \t\n",
    "R": '"id" "item" "price"\n1 "hex nut" 2.5\n2 NA 10\n3 "C++" NA\n',
}
NOTES = [
    ["id", "first note", "last"],
    [1, "two\nlines", "a | b"],
    [2, "東京 | x", "three\nshort\nlines"],
    [3, None, "etc."],
    [4, "a rather long remark, which has to be wrapped", "C++"],
]
QUERY = (
    'SELECT column1 AS id, column2 AS "first note", column3 AS last FROM (VALUES '
    + ", ".join(str(tuple(row)).replace("None", "NULL") for row in NOTES[1:]).replace("\\n", "\n")
    + ") AS t"
)


@pytest.fixture
def read(tmp_path):
    """The names and rows of a file with this text, and the kinds of its events."""

    def call(text, **reading):
        (tmp_path / "printed").write_text(text, encoding="utf-8")
        with open_table(tmp_path / "printed", reading) as table:
            return [table.names, *first(table, 10).values()], [e.kind for e in table.events]

    return call


def output(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("program", PRINTED)
def test_a_printed_table_reads_as_the_table(read, program):
    assert read(PRINTED[program])[0] == PARTS


@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize(
    "settings",
    [
        "border=1",
        "border=2 linestyle=unicode null=(null) title=Notes",
        "format=wrapped columns=40 footer=off",
        "expanded=on",
        "expanded=on border=0",
        "expanded=on border=2 linestyle=unicode format=wrapped columns=40",
    ],
)
def test_what_psql_prints_reads_as_the_result(read, postgres, settings):
    flags = [f"--pset={each}" for each in settings.split()]
    url = f"{postgres}?client_encoding=UTF8"
    assert read(output(programs() / "psql", "-X", url, *flags, "-c", QUERY))[0] == NOTES


@pytest.mark.xdist_group("postgres")
def test_subtab_is_the_pager_of_psql(postgres):
    pager = {"PSQL_PAGER": f"{shlex.quote(sys.executable)} -m subtab_cli -q -k 3"}
    query = "SELECT n, n % 2 = 0 AS even FROM generate_series(1, 5000) AS n"
    arguments = ["-X", postgres, "-c", query]
    shown = pexpect.spawn(str(programs() / "psql"), arguments, env=os.environ | pager).read()
    assert b"5,000 rows" in shown and shown.count(b"\n") < 20


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is not installed")
@pytest.mark.parametrize("mode", ["box", "column", "line"])
def test_what_sqlite3_prints_reads_as_the_result(read, mode):
    assert read(output("sqlite3", "-header", f"-{mode}", ":memory:", QUERY))[0] == NOTES


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "CONTAINER ID   CREATED       PORTS            NAMES\n"
            "4c01db0b339c   3 days ago                     web\n"
            "d7886598dbe2   2 hours ago   80/tcp, 81/tcp   db\n",
            [
                ["CONTAINER ID", "CREATED", "PORTS", "NAMES"],
                ["4c01db0b339c", "3 days ago", None, "web"],
                ["d7886598dbe2", "2 hours ago", "80/tcp, 81/tcp", "db"],
            ],
        ),
        (
            "PID   VSZ RSS COMMAND\n  1  1670  11 init  splash\n 22 81200000 640 sh -c a,b\n",
            [
                ["PID", "VSZ", "RSS", "COMMAND"],
                [1, 1670, 11, "init  splash"],
                [22, 81200000, 640, "sh -c a,b"],
            ],
        ),
        (
            "Filesystem Used Mounted on\ntmpfs         0 /dev\n/dev/vda    120 /\n",
            [["Filesystem", "Used", "Mounted on"], ["tmpfs", 0, "/dev"], ["/dev/vda", 120, "/"]],
        ),
        (
            "# At the pier\n# year level\n2022 1.5\n2023 12.5\n",
            [["year", "level"], [2022, 1.5], [2023, 12.5]],
        ),
        ('"id" "x"\n"1" 7 "a"\n"2" 8 "b"\n', [["column1", "id", "x"], [1, 7, "a"], [2, 8, "b"]]),
        ("+----+\n| a  |\n+----+\n| x\ny |\n| #z |\n+----+\n", [["a"], ["x\ny"], ["#z"]]),
        (
            "  IMDB Votes     lines\n0       2742  No phone\n1         13        No\n",
            [["column1", "IMDB Votes", "lines"], [0, 2742, "No phone"], [1, 13, "No"]],
        ),
        (
            "item unit price\nbolt        2.5\n nut          3\n",
            [["item", "unit price"], ["bolt", 2.5], ["nut", 3]],
        ),
        (
            "rain  snow  hail\n12\n7\n",
            [["rain", "snow", "hail"], [12, None, None], [7, None, None]],
        ),
        (" n \n---\n 1\n  \n(2 rows)\n", [["n"], [1], [None]]),
        (" a | b \n---+---\n(0 rows)\n", [["a", "b"]]),
    ],
    ids=[
        "docker",
        "ps",
        "df",
        "comments",
        "R",
        "line break",
        "index",
        "right-aligned",
        "blank columns",
        "one column",
        "no rows",
    ],
)
def test_cells_are_found_by_their_places_or_their_order(read, text, rows):
    assert read(text)[0] == rows


@pytest.mark.parametrize(
    ("below", "kind"),
    [
        ("(7 rows)", "partial_tables"),
        ("only showing top 2 rows", "partial_tables"),
        (" … | …", "partial_tables"),
        ("ERROR:  canceling statement", "error_messages"),
        ("\n c | d \n---+---\n 5 | 6", "other_tables"),
    ],
)
def test_check_learns_what_a_drawing_lacks(read, below, kind):
    rows, kinds = read(f" a | b \n---+---\n 1 | x\n 2 | y\n{below}\n")
    assert rows == [["a", "b"], [1, "x"], [2, "y"]] and kind in kinds


def test_every_row_that_a_drawing_counts_is_kept(read):
    text = "  a    | b \n-------+---\n x     | 1\n y     | 2\n Total | 3\n(3 rows)\n"
    assert read(text)[0][1:] == [["x", 1], ["y", 2], ["Total", 3]]


def test_a_last_row_may_start_like_an_error(read):
    text = "LEVEL    COUNT\nINFO     12\nWARN     3\nERROR    1\n"
    assert read(text)[0][1:] == [["INFO", 12], ["WARN", 3], ["ERROR", 1]]


def test_the_types_under_the_names_of_a_tibble_are_no_row(read):
    text = "# A tibble: 2 x 2\n  item    price\n  <chr>   <dbl>\n1 hex nut   2.5\n2 bolt     10\n"
    rows, kinds = read(text + "# i 84 more rows\n# i Use `print(n = ...)` to see more rows\n")
    assert [row[1:] for row in rows] == [["item", "price"], ["hex nut", 2.5], ["bolt", 10]]
    assert "partial_tables" in kinds


def test_a_sentence_above_aligned_names_is_a_title(read):
    text = (
        "Active Internet connections (servers and established)\n"
        "Proto Recv-Q Send-Q Local Address   Foreign Address   State\n"
        "tcp        0      0 0.0.0.0:22      0.0.0.0:*         LISTEN\n"
        "tcp        0     36 10.0.0.15:22000 10.0.0.2:51234567 ESTABLISHED\n"
        "udp        0      0 0.0.0.0:68      0.0.0.0:*\n"
    )
    assert read(text)[0][0][:4] == ["Proto", "Recv-Q", "Send-Q", "Local Address"]


def test_minutes_and_seconds_are_no_time_of_day(read):
    text = "PID  START   TIME\n  1  04:18   0:07\n 20  10:00   3:15\n"
    assert read(text)[0][1] == [1, "04:18:00", "0:07"]


def test_one_blank_line_may_part_two_rows_of_several_lines(read):
    text = "id  note\n--  ----\n1   ab\n    cd\n\n2   ef\n"
    assert read(text)[0] == [["id", "note"], [1, "ab\ncd"], [2, "ef"]]


def test_a_box_with_no_bottom_is_a_part_of_a_table(read):
    whole = PRINTED["Spark"]
    assert read(whole)[1] == []
    assert read("".join(whole.splitlines(keepends=True)[:-2])) == (PARTS[:3], ["partial_tables"])


def test_the_note_on_a_second_table_says_how_to_read_it(read, caplog):
    text = "NAME   READY\napi    1/1\n\nNAME      TYPE        PORT\nservice   ClusterIP   443\n"
    assert read(text) == ([["NAME", "READY"], ["api", "1/1"]], ["other_tables"])
    assert "skip=3 reads it" in caplog.text
    assert read(text, skip=3)[0] == [["NAME", "TYPE", "PORT"], ["service", "ClusterIP", 443]]


def test_records_with_other_fields_are_refused(read):
    with pytest.raises(InputError, match="other fields"):
        read("-[ RECORD 1 ]\na | 1\nb | 2\n-[ RECORD 2 ]\nb | 3\na | 4\n")


@pytest.mark.parametrize(
    "text",
    [
        "Sales report      Page 1\nid,item\n1,nut\n2,bolt\n",
        "Sales report\n----- ------\nid,item\n1,nut\n2,bolt\n",
        "Sales\n=====\nid,x\n1,2\n3,4\n",
        "+-------+\n| Sales |\n+-------+\nid,x\n1,2\n3,4\n",
        'id,text\n1,"see\n\n| a | b |\n|---|---|\n| 1 | 2 |"\n',
        "a|b\n1|2\n---|---\n3|4\n",
        "name    ,town\nAnn Lee ,York\nBob  Ray,Hull\n",
        "INFO: started\nWARN: slow\nINFO: done\nINFO: stopped\n",
        "full name\nAnn Lee\nBob Ray\n",
        "created at\n2024-01-31 10:00\n2024-02-01 11:00\n",
    ],
)
def test_a_delimited_file_is_not_taken_for_a_drawing(tmp_path, text):
    (path := tmp_path / "text").write_text(text)
    assert not drawn.is_drawn(File(path, "text"), {})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a~b\n1~x\n2~y\n", "give delimiter='~'"),
        ("2024-01-31 10:00:00 server started\n2024-01-31 10:00:05 got a request\n", "line up"),
        ("==> a <==\nk,l,m\nn,o,p\n==> b <==\nk,l,m\nq,r,s\n", "give delimiter=','"),
        ("town\nNew York\nSan Jose\n", None),
    ],
)
def test_text_that_cannot_be_split_is_not_passed_silently(read, caplog, text, said):
    assert len(read(text)[0][0]) == 1
    assert said in caplog.text if said else not caplog.text
