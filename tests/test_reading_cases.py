"""Each file in cases/ stands for one way in which a reader can silently go wrong."""

import json
import re

import pytest
from helpers import ROOT

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

FOLDER = ROOT / "tests" / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def first_row(case):
    with open_table(FOLDER / case["file"], {"sql": case["sql"]}) as table:
        return first(table, 1).values()[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_the_file_gives_the_right_values(case):
    if case["want"] is None:
        with pytest.raises(InputError) as refusal:
            first_row(case)
        assert re.search(case["or_refuse_naming"], str(refusal.value).replace(case["file"], ""))
    else:
        assert first_row(case) == case["want"]
