"""Saving a state, a policy, trees or vectors destroys no other file."""

import shutil

import pytest
from helpers import PENGUINS, ROOT

import subtab_cli

RELEASED = ROOT / "tests" / "released" / "0.1.0"


@pytest.mark.parametrize("content", ['{"mine": 1}', '{"kind": "bins", "version": 1}', "a,b\n1,2\n"])
@pytest.mark.parametrize(
    "command",
    [
        "summarize --train --episodes 1 --policy",
        "summarize --train --episodes 1 -o",
        "summarize --state",
        "patterns --state",
        "embed -f parquet -o",
    ],
)
def test_a_file_of_another_kind_is_kept(subtab, tmp_path, command, content):
    (path := tmp_path / "mine.json").write_text(content)
    assert subtab(*command.split(), path, PENGUINS).code in (2, 3)
    assert path.read_text() == content


def test_a_policy_replaces_a_policy(subtab, tmp_path):
    path = shutil.copy(RELEASED / "policy.json", tmp_path)
    assert subtab("summarize", PENGUINS, "--train", "--episodes", 1, "--policy", path).code == 0


def test_saving_from_python_keeps_existing_files(parquet):
    path = parquet("SELECT 1 AS a")
    content, trees = path.read_bytes(), subtab_cli.tah_show(RELEASED / "trees.json")
    vectors = subtab_cli.load_embedding(RELEASED / "cells.parquet")
    for save in (trees.save, vectors.save, subtab_cli.patterns(PENGUINS).save_to):
        with pytest.raises(subtab_cli.UsageError, match="exists"):
            save(path)
    assert path.read_bytes() == content
    trees.save(path, force=True)
    assert path.read_text() == trees.to_json()
