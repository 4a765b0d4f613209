"""`subtab explore` in a real pseudo-terminal: it leaves that, and the disk, as it found them."""

import os
import re
import shlex
import signal
import sys
import termios
import time

import pexpect
import pytest
from helpers import COMMAND, PENGUINS

ENTER_SCREEN, LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
#: The last key in the footer.
DRAWN = "command"
EXPLORE = f"{shlex.join(COMMAND)} explore"


@pytest.fixture
def terminal(tmp_path):
    children = []

    def spawn(line, **variables):
        environment = os.environ | {"TERM": "xterm-256color", "TMPDIR": str(tmp_path)} | variables
        child = pexpect.spawn("bash", ["-c", line], env=environment, encoding="utf-8", timeout=120)
        children.append(child)
        child.expect_exact(ENTER_SCREEN)
        child.expect_exact(DRAWN)
        assert list(tmp_path.iterdir())
        return child

    yield spawn
    for child in children:
        child.close(force=True)
    assert not list(tmp_path.iterdir())


def ending(child):
    """The exit code, and what was printed once the terminal was as before."""
    child.expect_exact(LEAVE_SCREEN)
    drawn = child.before
    child.expect(pexpect.EOF)
    assert "\x1b[?25h" in child.before  # the cursor
    assert "\x1b[?1000l" in drawn + child.before  # the mouse
    modes = termios.tcgetattr(child.child_fd)[3]
    assert modes & termios.ECHO
    assert modes & termios.ICANON
    return child.wait(), re.sub(r"\x1b\[[?<>\d;]*\w", "", child.before).strip()


def test_a_pipe_is_explored_without_colour_and_ends_in_a_command(terminal):
    child = terminal(f"cat {PENGUINS} | {EXPLORE} 2> /dev/null", NO_COLOR="1")
    assert not re.search(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9\d)[;m]", child.before)
    child.send("+")
    child.expect_exact("152 rows")
    child.send("ay")
    child.expect_exact("print it")
    child.send("\r")
    code, printed = ending(child)
    assert code == 0
    assert printed.endswith("subtab rows - --where \"species = 'Adelie'\"")


@pytest.mark.parametrize(
    ("leave", "code"),
    [
        (lambda child: child.send("q"), 0),
        (lambda child: child.sendintr(), 130),
        (lambda child: child.kill(signal.SIGTERM), 143),
    ],
    ids=["q", "ctrl-c", "sigterm"],
)
def test_leaving_during_a_scan_restores_the_terminal(terminal, leave, code):
    child = terminal(f"exec {EXPLORE} {PENGUINS}")
    child.send("wyear > (SELECT sum(hash(i)) FROM range(1000000000000000) r(i))\r")
    child.expect_exact("Finding the rows")
    if code == 0:  # in a prompt, q is a letter
        for shown in ("Cancelled", DRAWN):
            child.send("\x1b")
            child.expect_exact(shown)
    leave(child)
    assert ending(child) == (code, "")


def test_it_is_drawn_again_after_a_suspension_and_ends_when_the_terminal_closes(terminal):
    child = terminal(f"exec {EXPLORE} {PENGUINS}")
    child.expect_exact("findings.")  # after that, nothing is drawn unasked
    child.sendcontrol("z")
    child.expect_exact(LEAVE_SCREEN)
    os.waitpid(child.pid, os.WUNTRACED)
    child.kill(signal.SIGCONT)
    child.expect_exact(ENTER_SCREEN)
    child.expect_exact(DRAWN)
    child.ptyproc.fileobj.close()
    while child.isalive():
        time.sleep(0.05)
    assert child.exitstatus == 128 + signal.SIGHUP


def test_an_internal_error_is_one_line_on_the_restored_terminal(terminal):
    program = (
        "import subtab_cli.tui.table as t, subtab_cli.cli.main as m;"
        "t.TableView.scroll = lambda *_: 1 / 0; m.main()"
    )
    child = terminal(f"exec {sys.executable} -c '{program}' explore {PENGUINS}", SUBTAB_DEBUG="")
    child.send("j")
    code, printed = ending(child)
    assert code == 4
    assert printed.strip("\a").startswith("subtab: internal error (ZeroDivisionError")
    assert "\n" not in printed


def test_without_a_terminal_it_names_the_preview(subtab):
    assert subtab("explore", PENGUINS).fails(2, "needs a terminal", "`subtab FILE`")
