"""Where gensim has no wheel, only training an embedding is lost."""

import sys

import pytest
from helpers import PENGUINS


@pytest.fixture(autouse=True)
def no_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)


@pytest.mark.parametrize(
    "command", ["embed", "subtable --method embedding", "subtable --method embdi"]
)
def test_training_says_what_it_needs(subtab, command):
    assert subtab(*command.split(), PENGUINS, "-k", 3).fails(2, "gensim", "3.13")


def test_a_comparison_goes_on_with_the_other_methods(subtab):
    result = subtab("evaluate", PENGUINS, "--compare", "--budget", 0.01, "-f", "csv")
    assert result.code == 0 and "leaving out embedding and embdi" in result.err
    assert "search" in result.out and "emb" not in result.out
