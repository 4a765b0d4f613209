"""Amounts of money, and the times of logs."""

import pytest

from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first


def write(path, columns, delimiter=","):
    rows = [map(str, range(len(columns))), *zip(*columns, strict=True)]
    lines = [delimiter.join(f'"{cell}"' for cell in row) for row in rows[1:]]
    path.write_text("\n".join([delimiter.join(f"c{n}" for n in rows[0]), *lines]), encoding="utf-8")
    return path


def stored(data, **reading):
    with open_table(data, reading) as table:
        return [list(column) for column in zip(*first(table, 10).values(), strict=True)]


def test_amounts_become_numbers(tmp_path):
    columns = [
        ["-$1,200.50", "$3", "$0.00"],
        [" $ (1,200.50)", " $ 3.00 ", " $ -   "],
        ["(1,200.50)", "3", "–"],
        ["-1.200,50 €", "3,00\u00a0€", "0"],
        ["R$ 1.200,50-", "+R$ 3,00", "R$ 0,00"],
        ["CHF-1’200.50", "CHF 3", "0.00 CHF"],
        ["−1 200,50 kr.", "3 kr.", "0 kr."],
    ]
    assert stored(write(tmp_path / "t.csv", columns)) == [[-1200.5, 3, 0]] * len(columns)


def test_doubtful_amounts_and_times_stay_text_with_a_reason(tmp_path, caplog):
    columns = [
        ["$1.50", "$2.00", "€3.00"],
        ["1.250 €", "2.500 €", "990 €"],
        ["12", "30", "-"],
        ["CAD1234", "CAD-22", "CAD99"],
        ["$12345678901234567.89", "$1", "$2"],
        ["Mar  3 13:05:00"] * 3,
        ["Wed Mar 13 13:05:00 CST 2024"] * 3,
        ["3/13/2024 10:00-11:00"] * 3,
    ]
    assert stored(write(tmp_path / "t.csv", columns)) == columns
    for reason in ("not all in $", "decimal mark", "no year", "zone's name"):
        assert reason in caplog.text


def test_times_of_logs_become_instants(tmp_path):
    zoned = [
        "[03/Mar/2024:06:05:07 -0700]",
        "Sun, 03 Mar 2024 13:05:07 GMT",
        "Sun,  3 Mar 2024 14:05:07 +0100 (CET)",
        "Sun Mar  3 05:05:07 PST 2024",
        "Sun Mar 3 09:35:07 2024 -0330",
        "Sun Mar 03 2024 18:35:07 GMT+0530 (India Standard Time)",
        "20240303T130507Z",
    ]
    local = ["2024-03-03 13:05:07,120", "March 3, 2024 at 1:05:07.12\u202fp.m."]
    precise = "2024-03-03T14:05:07.123456789+01:00"
    path = write(tmp_path / "t.csv", [[cell] * 2 for cell in (*zoned, *local, precise)])
    assert [column[0].removeprefix("2024-03-03 13:05:07") for column in stored(path)] == [
        *["+00"] * len(zoned),
        *[".12"] * len(local),
        ".123456789+00",
    ]


@pytest.fixture
def dollars(tmp_path):
    return write(tmp_path / "usd.csv", [[f"${n}.50" for n in range(60)]])


def test_another_currency_is_never_taken_for_the_same(subtab, dollars, tmp_path):
    (euros := tmp_path / "eur.csv").write_text(dollars.read_text().replace("$", "€"), "utf-8")
    assert subtab("diff", dollars, euros, "--key", "c0", "-f", "json").json["rows"]["added"] == 60
    apart = write(tmp_path / "de.csv", [["1,50 €"], ["a"]], ";")
    assert stored([apart, dollars])[0][:2] == ["1.50 €", "$0.50"]
    subtab("check", dollars, "--learn", "-o", checks := tmp_path / "checks.toml")
    assert subtab("check", dollars, "--expect", checks).code == 0
    assert "amounts in €" in subtab("check", euros, "--expect", checks).out


def test_one_stray_currency_is_an_invalid_cell(dollars):
    dollars.write_text(dollars.read_text() + "\n€99.00\n", encoding="utf-8")
    assert stored(dollars, where="c0 > 59") == [["$59.50"]]


def test_a_check_that_calls_amounts_text_still_passes(subtab, dollars, tmp_path):
    (checks := tmp_path / "checks.toml").write_text("[columns.c0]\ntype = 'text'\n")
    assert subtab("check", dollars, "--expect", checks).code == 0
    assert subtab("check", write(dollars, [["1.5", "2.5"]]), "--expect", checks).code == 1
