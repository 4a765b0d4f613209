"""`subtab explore`, driven by Textual's pilot. test_explore_terminal.py has a real terminal."""

import asyncio
import inspect
import io
import re
import shutil
import subprocess
import threading
from contextlib import asynccontextmanager, nullcontext
from functools import wraps

import pytest
from helpers import PENGUINS, ROOT
from textual import events

import subtab_cli
from subtab_cli.api.explorer.script import script
from subtab_cli.api.explorer.source import ExploredSource
from subtab_cli.api.explorer.steps import Step
from subtab_cli.api.explorer.subset import RowSubset
from subtab_cli.api.open_table import scanning
from subtab_cli.errors import InputError
from subtab_cli.table.engine.local import Engine
from subtab_cli.tui.app import Explorer
from subtab_cli.tui.launch import first_places


def in_a_loop(test):
    """Run a coroutine as a test. An internal error in a job raises."""

    @wraps(test)
    def run(*arguments, **fixtures):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SUBTAB_DEBUG", "1")
            asyncio.run(test(*arguments, **fixtures))

    run.__signature__ = inspect.signature(test)
    return run


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.session = pilot, pilot.app, pilot.app.session

    @property
    def screen(self):
        return "\n".join(line.plain for line in self.app.frame.lines)

    @property
    def place(self):
        return self.session.place

    async def wait(self):
        """Until the work is done. The pilot's own pause would wait for the processor to be idle."""
        await self.pilot.pause(0)
        while self.session.busy:
            await self.pilot.pause(0.005)

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await self.wait()

    async def enter(self, key, text):
        """Open a prompt and type into it, as fast as a paste arrives."""
        for character in key + text:
            self.app.post_message(events.Key(character, character))
        await self.press("enter")

    async def click(self, text):
        lines = self.screen.splitlines()
        y = next(at for at, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text), y))
        await self.wait()

    async def command(self):
        await self.press("y")
        text = self.app.view.text
        await self.press("escape")
        return text


@asynccontextmanager
async def exploring(data, size=(80, 24), **reading):
    with ExploredSource([data], reading) as source:
        app = Explorer(source, first_places(source, size[1]))
        async with app.run_test(size=size) as pilot:
            await (user := User(pilot)).wait()
            yield user


@pytest.fixture
def run(subtab, tmp_path, monkeypatch):
    """Run a printed script in this process, with a real shell's reading of each line."""

    monkeypatch.setattr("textual.app.redirect_stdout", nullcontext)

    def last_result(text, *more):
        for line in (line for line in text.splitlines() if line.startswith("subtab ")):
            words = line.removeprefix("subtab").removesuffix("> /dev/null")
            shell = f"state={tmp_path}/state.json; printf '%s\\0' {words}"
            split = subprocess.run(["bash", "-c", shell], capture_output=True, text=True).stdout
            result = subtab(*split.split("\0")[:-1], *more)
            assert result.code == 0, result.err
        return result

    return last_result


@in_a_loop
async def test_moving_sorting_searching_pinning_and_hiding(run):
    async with exploring(PENGUINS) as user:
        assert user.place.overview.preview.rows == subtab_cli.subtable(PENGUINS, k=12).rows
        assert re.search(r"Adelie +█+ +44%", user.screen)
        await user.press("!", "a", "end")
        assert "344 of 344" in user.screen
        await user.enter("/", "dREAM")
        assert (user.place.row.number, user.session.layout.current) == (344, "island")
        await user.press("n")
        assert user.place.row.number == 31
        await user.enter("g", "200")
        await user.press("x", "c")
        assert re.search("island +hidden", user.screen)
        await user.enter("/", "mass")
        await user.press("enter", "s", "s")
        assert re.search(r"•species.*body_mass_g↓", user.screen)
        assert user.place.row.cells["body_mass_g"].text == "6300"
        header, *lines = run(await user.command()).out.splitlines()
        assert "island" not in header
        shown = [
            [cell.text or "" for cell in row.cells.values()] for row in user.place.pages[0].rows
        ]
        assert [line.split(",") for line in lines[:100]] == shown


@in_a_loop
async def test_a_trail_is_undone_and_its_command_gives_the_same_preview(run):
    async with exploring(PENGUINS, where="year > 2007 OR sex = 'male'", seed=3) as user:
        for keys in (["-"], ["right", "right", "+"], ["x"], ["u", "down", "o"]):
            await user.press(*keys)
            again = run(await user.command(), "-f", "json").json
            assert again["rows"] == [row.number for row in user.place.overview.rows]
        assert "like row" in user.screen
        await user.press("u")
        assert re.search(r"species ≠ Adelie +\d+ rows", user.screen)
        assert re.search(r"here +\d+% Gentoo.*\n +all +36% Gentoo", user.screen)
        await user.press("u", "u", "u")
        assert "Nothing to undo" in user.screen
        assert user.place.overview.size == 344


def test_a_row_opens_the_share_that_it_stands_for():
    with ExploredSource([PENGUINS], {}) as source:
        overview = (whole := RowSubset(source)).overview(6, ())
        for at, share in enumerate(overview.preview.shares):
            assert whole.then(overview.stood_for(at)).opened.size == pytest.approx(
                344 * share, abs=3
            )


def test_rows_that_are_equally_near_to_several_shown_rows_are_divided_evenly(parquet):
    path = parquet("SELECT i % 3 AS a, i // 3 % 3 AS b, i // 9 % 3 AS c FROM range(2700) r(i)")
    with ExploredSource([path], {}) as source:
        overview = (whole := RowSubset(source)).overview(5, ())
        sizes = [whole.then(overview.stood_for(at)).opened.size for at in range(5)]
    assert sum(sizes) == 2700
    assert sizes == pytest.approx([2700 * share for share in overview.preview.shares], rel=0.06)


@in_a_loop
async def test_a_driver_is_left_out_and_the_rows_are_taken_away(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with exploring(PENGUINS) as user:
        await user.press("d", "end")
        name = user.app.view.current.name
        await user.press("x")
        assert name not in [each.name for each in user.app.view.answer.columns]
        count = user.app.view.answer.segments[0].count
        await user.press("enter", "e", "enter", "e", "enter")
        assert "to rows-2.csv, without 1 hidden column" in user.screen
        await user.press("y", "a")
    assert run(user.session.farewell).out == (tmp_path / "rows.csv").read_text()
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == count + 1


@in_a_loop
async def test_a_dislike_puts_the_other_patterns_in_no_order(run):
    async with exploring(PENGUINS) as user:
        await user.press("p", "-", "n")
        text = await user.command()
        (ranking,) = user.app.view.answer._session.rankings
        assert ranking.pairs() == ranking.steps() == [(p, *ranking.worst) for p in ranking.rest]
        assert run(text, "-f", "csv").out == user.app.view.answer.round.to_text("csv")


@in_a_loop
async def test_a_bad_condition_stays_and_an_empty_one_offers_its_relaxation():
    async with exploring(PENGUINS) as user:
        await user.enter("w", "body_mas > 9000")
        assert 'did you mean "body_mass_g"' in re.sub(r"\s+", " ", user.screen)
        await user.press("escape", "w")
        assert user.session.prompt.text == "body_mas > 9000"
        await user.press(*["backspace"] * 7, "tab")
        await user.enter("", " > 9000")
        assert "no row has body_mass_g > 9000" in user.screen
        assert len(user.session.places) == 1
        await user.press("enter")
        nearest = subtab_cli.relax(PENGUINS, where="body_mass_g > 9000")
        assert user.place.overview.size == nearest.count


@in_a_loop
async def test_each_answer_leads_to_its_rows_and_to_its_command(run, tmp_path):
    async with exploring(PENGUINS, where="year > 2007 OR year < 2008") as user:
        for keys, answer, count in [
            (["d"], lambda a: a, lambda a: a.segments[0].count),
            (["f"], lambda a: a, lambda a: a.findings[0].count),
            (["r", "down"], lambda a: a, lambda a: a[1].count),
            (["m", "s", "n", "u", "n"], lambda a: a.tour, lambda a: a.steps[-1].sets[0].count),
            (["p", "+", "down", "-", "n"], lambda a: a.round, lambda a: a.patterns[0].count),
        ]:
            await user.press(*keys)
            view, result = user.app.view, answer(user.app.view.answer)
            (tmp_path / "state.json").unlink(missing_ok=True)
            printed = run(await user.command(), "-f", "csv").out
            counts = [re.findall(r",(\d+),", text) for text in (printed, result.to_text("csv"))]
            assert counts[0] == counts[1][-len(counts[0]) :] != []
            await user.press("enter")
            assert user.place.overview.size == count(result)
            await user.press("escape" if keys == ["d"] else "u")
            assert user.app.view is view


@in_a_loop
async def test_saving_asks_before_it_replaces_and_spares_the_source(tmp_path):
    source, other = shutil.copy(PENGUINS, tmp_path / "in.csv"), tmp_path / "out.csv"
    other.write_text("mine")
    async with exploring(source, size=(200, 24)) as user:
        await user.press("+")
        await user.enter("e", str(source))
        await user.press("enter")
        assert "is an input" in user.screen
        await user.press("ctrl+u")
        await user.enter("", "~no-such-user/a.csv")
        assert "cannot write" in user.screen
        await user.press("ctrl+u")
        await user.enter("", str(other))
        assert "exists" in user.screen
        assert other.read_text() == "mine"
        await user.press("enter")
        assert "Saved 152 rows" in user.screen
    assert len(other.read_text().splitlines()) == 153
    assert source.read_bytes() == PENGUINS.read_bytes()


@in_a_loop
async def test_the_mouse_and_the_help():
    async with exploring(PENGUINS) as user:
        await user.click("Dream")
        await user.click("keep ")
        assert "› island = Dream" in user.screen
        await user.click("penguins.csv")
        assert len(user.session.places) == 1
        await user.click("hide this panel")
        assert "│" not in user.screen
        keys = [key for key in user.app.view.bindings() if key.help]
        await user.click("help")
        manual = (ROOT / "docs" / "explore.md").read_text()
        for key in keys:
            assert key.help in user.screen
            assert f"`{key.spelled}`" in manual or f"| {key.spelled} |" in manual


@in_a_loop
async def test_cells_and_names_stay_text_in_every_view(parquet):
    odd = "'[bold]' || chr(27) || '[31m' || chr(8238) || chr(10) || i % 2"
    path = parquet(f'SELECT {odd} AS "[/]\x1b", i % 2 AS n, [i, 7] AS list FROM range(60) r(i)')
    async with exploring(path) as user:
        assert r"[bold]\x1b[31m\u202e\n" in user.screen
        for keys in ("c", "v", "d", "r", "m", "p", "+", "y", "w"):
            await user.press(keys)
            assert not re.search("[\x1b\u202e]", user.screen)
            await user.press("escape")
        await user.press("enter")
        assert re.search(r"list +\[\n +\d+,\n +7\n +\]", user.screen)


@in_a_loop
async def test_escape_interrupts_a_scan_that_would_never_end():
    started = threading.Event()
    async with exploring(PENGUINS) as user:

        def endless():
            with scanning(user.place.subset.opened) as table:
                started.set()
                table.engine.run("SELECT sum(hash(i)) FROM range(1000000000000000) r(i)")

        user.session.run("Counting", endless, pytest.fail)
        while not (started.is_set() and "Counting" in user.screen):
            await user.pilot.pause(0.05)
        await user.pilot.press("down")
        assert user.place.cursor == 1
        assert "Esc cancel" in user.screen
        await user.press("escape", "+")  # the worker must be free again for this
        assert len(user.session.places) == 2


@pytest.mark.parametrize("text", ["a\n", "a,b\n1,\n", "a\n" + "1\n" * 30 + "x\n"])
@in_a_loop
async def test_no_key_fails_on_a_tiny_table_or_screen(text):
    async with exploring(io.BytesIO(text.encode()), size=(7, 5)) as user:
        for key in [*"dfrvo+-=sax!u", "enter", "end"]:
            await user.press(key, "escape")
        assert user.app.is_running


@in_a_loop
async def test_the_panel_cuts_no_range(parquet):
    async with exploring(
        parquet("SELECT DATE '2024-01-01' + i::INT AS d FROM range(99) r(i)")
    ) as user:
        assert len(re.findall(r"2024-\d\d-\d\d to 2024-\d\d-\d\d", user.screen)) >= 3


def test_a_reserve_changes_no_preview_and_spares_the_scan(parquet, monkeypatch):
    monkeypatch.setattr("subtab_cli.table.table.FEWEST_SAMPLE_ROWS", 300)
    monkeypatch.setattr("subtab_cli.table.table.SAMPLE_ROWS", 300)
    path = parquet("SELECT i % 100 AS a, 'x' || i % 7 AS b, [i % 2] AS c FROM range(40000) r(i)")

    def drawn(source, where):
        overview = RowSubset(source, [Step.typed(where)]).overview(5, ())
        return overview.preview.to_text("json"), overview._sample.rows.tolist()

    with ExploredSource([path], {"seed": 5}) as source:
        source.read()
        before = {where: drawn(source, where) for where in ("b = 'x1'", "a = 3")}
        source.prepare()
        assert not source.can_prepare
        queries, keep = [], Engine.keep
        monkeypatch.setattr(Engine, "keep", lambda e, q: queries.append(q) or keep(e, q))
        for where, is_scanned in (("b = 'x1'", False), ("a = 3", True)):
            assert drawn(source, where) == before[where]
            assert any(str(path) in query for query in queries) == is_scanned


def test_a_file_that_changes_is_refused_unless_it_was_copied(parquet, tmp_path):
    text = shutil.copy(PENGUINS, tmp_path / "in.csv")
    path = parquet("FROM range(9)")
    with ExploredSource([path], {}) as in_place, ExploredSource([text], {}) as copied:
        subsets = [RowSubset(source, [Step.typed("true")]) for source in (in_place, copied)]
        assert [each.opened.size for each in subsets] == [9, 344]
        parquet("FROM range(5)", name="other.parquet").replace(path)
        text.unlink()
        assert len(subsets[1].overview(5, ()).rows) == 5
        with pytest.raises(InputError, match="has changed since it was opened"):
            subsets[0].overview(5, ())


def test_a_command_holds_no_password():
    with ExploredSource([PENGUINS], {}) as source:
        source.data = ["postgresql://me:hunter2@db/shop?password=hunter2"]
        subset = RowSubset(source, [Step.typed("island <> 'https://me:hunter2@host/a'")])
        text = script(subset, (), [("rows", {})])
    assert "hunter2" not in text + subset.steps[0].words
    assert "postgresql://db/shop" in text
    assert text.startswith("# Logins")


def test_rows_that_no_condition_can_name_are_listed_by_number(parquet, run):
    path = parquet("SELECT i % 497 AS id, 'name ' || i % 497 AS name FROM range(500) r(i)")
    with ExploredSource([path], {}) as source:
        found = subtab_cli.profile(source.read()).findings[0]
        subset = RowSubset(source, [Step("", found.where)])
        written = run(script(subset, (), [("rows", {})])).out
    assert len(written.splitlines()) - 1 == found.count
