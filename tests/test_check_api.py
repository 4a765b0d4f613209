"""`check` and `learn_checks` from Python."""

import io
import pickle
import tomllib

import pytest
from helpers import PENGUINS

from subtab_cli import check, learn_checks
from subtab_cli.errors import InputError, UsageError


@pytest.fixture(scope="module")
def learned():
    return learn_checks(PENGUINS)


def test_learned_checks_run_as_their_file_does(learned, subtab, tmp_path):
    learned.save(file := tmp_path / "c.toml")
    report = check(PENGUINS, where="species = 'Gentoo'", expect=learned)
    command = ["check", PENGUINS, "--where", "species = 'Gentoo'", "--expect", file]
    assert not report.passed
    assert report.to_dict() == subtab(*command, "-f", "json").json
    assert f"in {len(report.checks)} checks of" in repr(report)
    assert report.to_arrow()["name"].to_pylist() == [each.name for each in report.checks]


def test_learned_checks_are_text_and_a_result(learned):
    assert isinstance(learned, str)
    assert learned.to_dict() == tomllib.loads(learned)
    assert f"{learned!r}\n" == str(learned) == pickle.loads(pickle.dumps(learned))
    assert "island: values" in learned.to_arrow()["name"].to_pylist()


def test_saving_keeps_edits_unless_forced(learned, tmp_path):
    (file := tmp_path / "c.toml").write_text("# mine")
    with pytest.raises(UsageError, match="force=True"):
        learned.save(file)
    learned.save(file, force=True)
    assert file.read_text() == learned


def test_messages_name_keywords(learned):
    with pytest.raises(UsageError, match=r"^fail_on must be"):
        check(PENGUINS, fail_on="fatal")
    with pytest.raises(UsageError, match="plain text"):
        check(PENGUINS, expect=learned + "\n")
    assert "allow_empty=True" in check(io.StringIO("a,b\n")).failures[0].found


def test_another_result_is_no_checks_file():
    with pytest.raises(InputError, match="another kind"):
        check(PENGUINS, expect=check(PENGUINS))


def test_learning_takes_no_option_of_enforcing(subtab):
    assert subtab("check", PENGUINS, "--learn", "--no-rows").fails(2, "--learn")
    assert subtab("check", PENGUINS, "--learn", "--fail-on", "error").code == 0
