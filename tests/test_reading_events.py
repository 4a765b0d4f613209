"""What is found around and among the rows of a delimited file, and how `check` judges it."""

import pytest

from subtab_cli.table.opening import open_table

KEYED = "id,city\n" + "".join(f"{n},Town {n % 7}\n" for n in range(200))
CITIES = "city\n" + "".join(f"Town {n % 7}\n" for n in range(200))
ERRORS = [
    "ERROR: server closed the connection",
    "ERROR: could not read block 7, try again",
    "server closed the connection unexpectedly",
    "[ERROR] connection lost",
    "SSL SYSCALL error: EOF detected",
    "java.sql.SQLException: Connection reset",
    "curl: (18) transfer closed with outstanding read data remaining",
    "FEHLER: Verbindung zum Server verloren",
    "ORA-03113: end-of-file on communication channel",
]


@pytest.fixture
def read(tmp_path):
    """The number of rows in a file with this text, and the kinds of its events."""

    def call(text):
        (tmp_path / "t.csv").write_text(text, newline="")
        with open_table(tmp_path / "t.csv", {}) as table:
            return table.size, [event.kind for event in table.events]

    return call


@pytest.mark.parametrize("line", ERRORS)
@pytest.mark.parametrize("rows", [KEYED, CITIES], ids=["two columns", "one column"])
def test_an_error_message_at_either_end_is_no_row(read, caplog, rows, line):
    assert read(f"{rows}{line}\n") == (200, ["error_messages"])
    assert "line 202 of" in caplog.text
    assert read(f"{line}\n{rows}") == (200, ["error_messages"])
    assert "line 1 of" in caplog.text


def test_an_error_message_may_have_several_lines(read):
    size, kinds = read(f"{CITIES}ERROR: out of memory\nDETAIL: on a request of size 8\n")
    assert size == 200 and "error_messages" in kinds


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("the export failed after 200 rows", "error_messages"),
        ("Standard errors in parentheses", "unknown_lines"),
        ("Margin of error: 3%", "unknown_lines"),
        ("Source: list of failed banks", "footer_lines"),
        ("(200 rows)", "row_count_lines"),
        ("Total,7", "total_rows"),
    ],
)
def test_each_form_of_footer_is_a_kind_of_event(read, line, kind):
    assert read(f"{KEYED}{line}\n") == (200, [kind])


@pytest.mark.parametrize(
    ("usual", "last"),
    [("INFO: started", "ERROR: stopped"), ("Hamlet", "The Comedy of Errors"), ("ok", "error")],
)
def test_a_value_that_mentions_an_error_is_a_row(read, usual, last):
    assert read("text\n" + f"{usual}\n" * 50 + f"{last}\n") == (51, [])


def test_a_title_about_failures_is_a_title(read):
    assert read(f"Failed payments\n{KEYED}") == (200, ["title_lines"])


@pytest.mark.parametrize(
    ("lines", "size", "kinds"),
    [
        ("id,city\n", 401, ["repeated_headers"]),
        ("# paused, resumed\n", 401, ["comment_lines"]),
        ("7,York\\, North\n", 402, []),
        ("\nunknown,York\n", 402, ["empty_rows"]),
        ("\nShops\ncode,town\n", 201, ["other_tables"]),
    ],
)
def test_what_interrupts_the_rows_is_found_far_below_the_top(read, lines, size, kinds):
    rows = KEYED.partition("\n")[2]
    assert read(f"{KEYED}200,Hull\n{lines}{rows}") == (size, kinds)


def test_sums_prove_a_row_of_totals_that_has_no_label(read):
    rows = "area,n,x\n" + "".join(f"Area {n},{n},1.5\n" for n in range(200))
    assert read(f"{rows},19900,300\n") == (200, ["total_rows"])
    assert read(f"{rows},19900,7\n") == (201, [])


def test_learned_checks_pass_only_the_form_of_footer_that_they_saw(subtab, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"{KEYED}(200 rows)\n")
    checks = tmp_path / "c.toml"
    assert subtab("check", path, "--learn", "-o", checks).code == 0
    assert subtab("check", path, "--expect", checks).code == 0
    path.write_text(f"{KEYED}no space left on device\n")
    result = subtab("check", path, "--expect", checks)
    assert result.code == 1 and "line 202" in result.out and "space left" not in result.out


@pytest.mark.parametrize(
    ("cell", "last"),
    [("Ticket: {}", "Ticket: 5"), ("Ann {}", "Note"), ("#{}", "#5"), ("K{}: a", "K77: a")],
)
def test_a_cut_row_that_starts_like_a_remark_is_a_short_row(read, cell, last):
    rows = "name,qty,x\n" + "".join(f"{cell.format(n)},{n},a\n" for n in range(50))
    assert read(rows + last) == (51, ["short_rows"])
    assert read(rows + "Source: the office") == (50, ["footer_lines"])


@pytest.mark.parametrize("header", ["id,region,qty,", "id,region,qty"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("size", [5, 500])
def test_a_row_that_fills_the_place_after_a_trailing_delimiter_is_long(
    read, caplog, header, end, size
):
    lines = [header, *(f"{n},north,0," for n in range(size))]
    assert read(end.join([*lines, ""])) == (size, [])
    assert read(end.join([*lines, "50,north,1,200", ""])) == (size + 1, ["long_rows"])
    assert f"line {size + 2} of" in caplog.text


def test_an_unnamed_last_column_that_rows_often_fill_is_a_column(read):
    assert read("id,qty,\n" + "1,2,\n3,4,late\n" * 10) == (20, [])
