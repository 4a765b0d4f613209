"""What is written the same way in every command."""

import pytest
from helpers import PENGUINS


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
