"""Completion, in subtab itself and in the real shells that are installed."""

import os
import shutil
import sys
from pathlib import Path

import pexpect
import pytest
from helpers import PENGUINS, ROOT


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        (["pro"], ["files", "profile"]),
        (["tah", "b"], ["words", "build"]),
        (["rules", "--min-su"], ["words", "--min-support"]),
        ([PENGUINS, "--targ"], ["words", "--target"]),
        ([PENGUINS, "--target", "bill_l"], ["words", "bill_length_mm"]),
        ([PENGUINS, "--columns", "=", "sex,is"], ["words", "sex,island"]),
        (["profile", "--by", "s"], ["words"]),
        (["profile", PENGUINS, "-f", "ma"], ["words", "markdown"]),
        (["-f", "h"], ["words", "html"]),
        (["rules", "-f", "h"], ["words"]),
        (["check", "-f", "ju"], ["words", "junit"]),
        (["--method", "emb"], ["words", "embedding", "embdi"]),
        (["evaluate", "--method", "nc,se"], ["words", "nc,search", "nc,semi-greedy"]),
        (["bin", PENGUINS, "--method", "k"], ["words", "kde"]),
        (["check", "--fail-on", "w"], ["words", "warning"]),
        (["--ver"], ["words", "--version"]),
        (["--completion", "z"], ["words", "zsh"]),
        (["summarize", "--operator", "by-f"], ["words", "by-facet"]),
        (["profile", PENGUINS, "--explain", "is"], ["words", "island"]),
        (["check", "--expect", ""], ["files"]),
        (["--sql", ""], ["files"]),
        (["d"], ["files", "diff", "drivers"]),
        (["rows", "-f", "j"], ["words", "jsonl"]),
        (["rows", PENGUINS, "--sort", "is"], ["words", "island"]),
        (["explore", PENGUINS, "--exclude", "is"], ["words", "island"]),
        (["drivers", PENGUINS, "--ignore", "is"], ["words", "island"]),
        (["diff", PENGUINS, PENGUINS, "--tolerance", "is"], ["words", "island"]),
    ],
)
def test_answers(subtab, typed, answer):
    assert subtab("--complete", *typed).out.splitlines() == answer


SHELLS = {
    "bash": (["--norc"], "source {}/subtab.bash"),
    "zsh": (["-f"], "fpath=({} $fpath); autoload compinit; compinit -u -D"),
    "fish": (["--no-config"], "source {}/subtab.fish"),
}


@pytest.mark.parametrize("option", ["--colu\t", "--columns="])
@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_completes_a_command_a_file_an_option_and_a_column(shell, option, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "my table.csv").write_text("unit price,$(touch ran)\n1,2\n3,4\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    arguments, load = SHELLS[shell]
    environment = {"PATH": path, "HOME": str(tmp_path), "TERM": "xterm", "LANG": "C.UTF-8"}
    child = pexpect.spawn(shell, arguments, cwd=tmp_path, env=environment, timeout=60)
    child.sendline(load.format(ROOT / "completions") + "; echo load''ed")
    child.expect("loaded")
    child.sendline(f"subtab subta\tmy\t{option}unit\t-o out.csv; echo fini''shed")
    child.expect("finished")
    child.close(force=True)
    assert (tmp_path / "out.csv").read_text() == "unit price\n1\n3\n"
    assert not (tmp_path / "ran").exists()
