"""Wrong usage and bad input give one clear line and the right exit code."""

import os
import signal
import subprocess
import time

import pytest
from helpers import COMMAND, FLIGHTS, PENGUINS, process


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--columns", "carier"], ['no column "carier"', 'did you mean "carrier"']),
        (["--target", "orign"], ['did you mean "origin"']),
        (["--label", "des"], ['did you mean "dest"']),
        (["--where", "dep_dely > 5"], ['did you mean "dep_delay"']),
        (["--sql", "SELECT dep_dely FROM t"], ['did you mean "dep_delay"']),
        (["--target", "origin,dest,carrier", "-l", "2"], ["3 targets", "-l"]),
        (["--sql", "SELEC 1"], ["--sql", "syntax error"]),
        (["--sql", "DROP TABLE t"], ["one SELECT"]),
        (["--sql", "SELECT origin::INT FROM t"], ["--sql", "EWR"]),
        (["--where", "month >"], ["--where", "syntax error"]),
        (["--where", "month = 1 LIMIT 3"], ["one condition"]),
        (["--where", "origin::INT = 1"], ["--where", "EWR"]),
        (["-k", "0"], ["-k"]),
        (["-k", "many"], ["-k"]),
        (["--alpha", "2"], ["--alpha"]),
        (["--min-support", "0"], ["--min-support"]),
        (["-f", "jsno"], ['did you mean "json"']),
        (["--colums", "a"], ["--columns"]),
    ],
)
def test_wrong_usage(subtab, arguments, words):
    result = subtab(FLIGHTS, *arguments)
    assert result.fails(2, *words), result.err


@pytest.mark.parametrize(
    ("arguments", "word"),
    [([], "--subtable"), (["--rows", "1,1"], "twice"), (["--rows", "999"], "no row 999")],
)
def test_wrong_rows_to_evaluate(subtab, arguments, word):
    assert subtab("evaluate", PENGUINS, *arguments).fails(2, word)


def test_a_mistyped_command(subtab):
    assert subtab("evalute", FLIGHTS).fails(2, 'did you mean "evaluate"')


def test_missing_and_corrupt_files(subtab, tmp_path):
    assert subtab(tmp_path / "gone.csv").fails(3, "gone.csv")
    whole = FLIGHTS.read_bytes()
    for at, damaged in enumerate([whole[:5000], whole[:2000] + bytes(90_000) + whole[92_000:]]):
        (path := tmp_path / f"{at}.parquet").write_bytes(damaged)
        assert subtab(path).fails(3, path.name)


def test_an_input_is_never_overwritten(subtab, tmp_path):
    (path := tmp_path / "a.csv").write_text("a\n1\n")
    assert subtab(path, "-o", path).fails(2, "is an input")
    assert subtab("--sql", f"FROM '{path}'", "-o", path).fails(2, "is an input")
    assert path.read_text() == "a\n1\n"


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, FLIGHTS], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_ascii_locale():
    result = process(FLIGHTS, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.code == 0 and result.data.isascii() and "13,472 rows x 19" in result.out


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_during_a_query_leaves_nothing_behind(tmp_path, number, code):
    endless = "SELECT i FROM range(1000000000000) t(i) WHERE hash(i) % 1000 = 0"
    child = subprocess.Popen(
        [*COMMAND, FLIGHTS, "--sql", endless, "-o", tmp_path / "out.csv"],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        for _ in range(1200):
            if list(tmp_path.glob("*/*.parquet")):
                break
            time.sleep(0.05)
        child.send_signal(number)
        assert (child.communicate(timeout=60)[1], child.returncode) == (b"", code)
    finally:
        child.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_command_out_of_place_is_named(subtab):
    for words in ([PENGUINS, "rules"], ["-q", "rules", PENGUINS]):
        assert subtab(*words).fails(2, "the command comes first")
    assert subtab("help", "rules").out == subtab("rules", "--help").out


def test_text_without_quotes_and_a_row_that_is_filtered_out(subtab):
    assert subtab(PENGUINS, "--where", "species = Gentoo").fails(2, "quotes: 'Gentoo'")
    left_out = subtab("evaluate", PENGUINS, "--rows", "1,300", "--where", "year > 2007")
    assert left_out.fails(2, "row 1 ", "does not meet --where")


@pytest.mark.parametrize("narrowing", [["--columns", "island,sex"], ["--exclude", "species"]])
def test_a_column_that_was_left_out_is_not_said_to_be_absent(subtab, narrowing):
    assert subtab(PENGUINS, *narrowing, "--target", "species").fails(2, "species", "drops it")


def test_the_gate_does_not_mask_the_file_that_it_suggests(subtab):
    mistyped = str(PENGUINS).replace("penguins", "pengiuns")
    assert subtab("check", mistyped).fails(3, f"did you mean {PENGUINS}?")


def test_a_preview_of_no_rows_only_names_the_hidden_columns(subtab):
    shown = subtab(FLIGHTS, "--where", "month = 13", "-l", "3").out
    assert "tailnum" in shown and "no valid value" not in shown
