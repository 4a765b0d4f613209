"""What is written the same way in every command."""

import pytest
from helpers import PENGUINS, ROOT


@pytest.mark.parametrize(
    "command",
    [
        "subtable",
        "rules",
        "drivers --target sex",
        "summarize --steps 1",
        "patterns",
        "relax --like 1",
    ],
)
def test_top_and_k_both_give_the_length_of_a_list(subtab, command):
    name, *options = command.split()
    with_k, with_top, usual = (
        subtab(name, PENGUINS, *options, "-f", "csv", *length).out
        for length in (["-k", 2], ["--top", 2], [])
    )
    assert with_k == with_top != usual
    assert len(with_k.splitlines()) == 3


@pytest.mark.parametrize(
    "command",
    [
        "rules --min-support",
        "patterns --min-support",
        "summarize --steps 2 --min-size",
        "tah build --columns island --popularity",
    ],
)
def test_a_share_a_percentage_and_a_count_are_written_alike(subtab, command):
    share, percentage, count, other = (
        subtab(*command.split(), amount, PENGUINS, "-f", "csv").out
        for amount in (0.25, "25%", 86, 0.01)
    )
    assert share == percentage == count != other


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rules --min-support 150%", "150% is more than all rows"),
        ("rules --min-confidence most", '"most" is no number or percentage'),
        ("summarize --min-size 1", "--min-size 1 means all rows; give 0"),
        ("tah build --popularity 100%", "--popularity 1 means all rows; give 0"),
        ("sumarise", 'did you mean "summarize"'),
        ("describe", "the commands are bin, check"),
        ("tah-build", 'did you mean "tah"'),
        ("tah biuld", "build"),
    ],
)
def test_mistakes_are_named(subtab, command, message):
    result = subtab(*command.split(), PENGUINS)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize("command", ["evaluate --rows 1,2", "evaluate --compare --method nc -k 2"])
def test_a_target_may_name_a_value(subtab, command):
    assert subtab(*command.split(), PENGUINS, "--target", "sex=male").code == 0
    assert subtab(*command.split(), PENGUINS, "--target", "sex=mail").code == 2


@pytest.mark.parametrize(
    ("command", "listed"),
    [
        ("drivers --target c", "segments"),
        ("summarize --steps 1", "steps"),
        ("rules --all", "rules"),
        ("patterns", "patterns"),
    ],
)
def test_each_listed_condition_is_a_line_that_selects_its_rows(subtab, parquet, command, listed):
    path = parquet(
        "SELECT ['a' || chr(10) || 'b', 'it''s', 'c' || chr(10)][1 + i % 3] AS \"the kind\", "
        "i % 3 * 5 + hash(i) % 9 AS c FROM range(600) r(i)"
    )
    entries = subtab(*command.split(), path, "-f", "json").json[listed]
    entries = entries[0]["sets"] if listed == "steps" else entries
    lines = subtab(*command.split(), path, "-f", "where").out.splitlines()
    counts = [
        subtab("rows", path, "--where", line, "-f", "jsonl").out.count("\n") for line in lines
    ]
    assert counts == [each["count"] for each in entries]
    assert any("chr(10)" in line for line in lines)


def test_help_lists_every_command_under_a_use(subtab):
    lines = subtab("--help").out.splitlines()
    assert {line.split()[0] for line in lines if line.startswith("  ")} >= {
        path.stem for path in (ROOT / "subtab_cli" / "cli" / "commands").glob("[a-z]*.py")
    }


@pytest.mark.parametrize(
    "command", ["drivers --target sex", "summarize --steps 1", "rules", "patterns"]
)
def test_a_screen_and_its_help_say_how_to_get_a_condition(subtab, command):
    assert "\n-f where prints the --where of each " in subtab(*command.split(), PENGUINS).out
    assert "Also where." in " ".join(subtab(command.split()[0], "--help").out.split())
