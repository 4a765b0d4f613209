"""Layouts, types and options of delimited text."""

import pytest

from subtab_cli.errors import InputError, LimitError, UsageError
from subtab_cli.options.declare import checked
from subtab_cli.options.reading import Reading
from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.sources.csv import extent, lines


@pytest.fixture
def read(tmp_path):
    """The names and then the rows of a file with this content."""

    def call(content, **reading):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, reading) as table:
            return [table.names, *first(table, 10).values()]

    return call


CLEAN = [["name", "n"], ["Ann", 1], ["Bob", 2]]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("name,n\rAnn,1\rBob,2", ""),
        ("name, n\nAnn, 1\nBob, 2\n", ""),
        (" name ,n \nAnn, 1 \nBob,2\n\n\n", ""),
        ("name,n,\nAnn,1,\nBob,2,\n", ""),
        ("name,n\nAnn,1,\nBob,2,\n", ""),
        ("sep=|\nname|n\nAnn|1\nBob|2\n", ""),
        ("Sales, 2024\n\nname;n\nAnn;1\nBob;2\n", "1 line above"),
        ("# made today\n# by me\nname,n\nAnn,1\nBob,2\n", "2 lines above"),
        ("Account,12\nOwner,Cy\n\nname,n\nAnn,1\nBob,2\n", "2 lines above"),
        ("Sales, March 2024\nname,n\nAnn,1\nBob,2\n", '"Sales, March 2024"'),
        ("name, n\nAnn,1\nBob,2\n", ""),
        ("name,n\nAnn,1\nBob,2\n,\nData from the city,\n", "1 line below"),
        ("name,n\n,m/s\nAnn,1\nBob,2\n", "as units"),
        ("name,n\n,(kg)\nAnn,1\nBob,2\n", "as units"),
        ("'name','n'\n---,---\nAnn,1\nBob,2\n", "the dashes"),
        ("name,n\nAnn,1\n,\nBob,2\n", "no cells, first on line 3"),
        ("name,n\nAnn,1\nBob,2\nTotal,3\n", '"Total, 3"'),
        ("name,n\nTotal,3\nAnn,1\nBob,2\n", '"Total, 3"'),
        ("name,n\n----,-\nAnn,1\nBob,2\n", "the dashes"),
        ("name,n\nAnn,1\n// paused\nBob,2\n", "as comments"),
        ('"name,n";;\n"Ann,1";;\n"Bob,2";;\n', "without the quotes"),
        ("name,n\nAnn,1\n\ufeffname,n\nBob,2\n", "repeating the header"),
        ("name,n\nAnn,1\n# paused, resumed\nBob,2\n", "as comments, first on line 3"),
        ("name,n\nAnn,1\nBob,2\n\nshop,town\nA,York\n", "second table starts on line 5"),
        ('name,n\nAnn,1\n"name","n"\nBob,2\n', "repeating the header"),
        ("name,n\nstring,int\nAnn,1\nBob,2\n", "line 2"),
        ("Staff,March,2024\nname,n\nAnn,1\nBob,2\n", "1 line above"),
        ("'name','n'\n'Ann',1\n'Bob',2\n", "single quotes"),
        ('"name,n"\n"Ann,1"\n"""Bob"",2"\n', "without the quotes"),
        ('name,n\n="Ann",1\n"=""Bob""",2\n', ""),
        ("name,n\nAnn,1\nBob,2\n(2 rows)\n", "1 line below"),
        ("```csv\nname,n\nAnn,1\nBob,2\n```\n", "1 line below"),
        ("name,n\nAnn,1\nBob,2\n".encode("utf-16-le"), "utf-16"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, caplog, content, said):
    assert read(content) == CLEAN
    assert said in caplog.text if said else not caplog.text


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("name,n\nAnn,1\nTotal,7\n", [["Ann", 1], ["Total", 7]]),
        ("name,n\nAnn,1\nBob Ray\n", [["Ann", 1], ["Bob Ray", None]]),
        ("name,n\nAnn,\nBob,2\nCy,3\n", [["Ann", None], ["Bob", 2], ["Cy", 3]]),
        ("name,n\nAnn,1\n\nBob,2\n", CLEAN[1:]),
        ('name,n\nAnn,1\n"",\n', [["Ann", 1], [None, None]]),
        ('n,name\n1,"a\n\nSource: b"\n', [[1, "a\n\nSource: b"]]),
        ('name,n\n"Weird" Al,1\n"a \\"b\\"",2\n', [['"Weird" Al', 1], ['a "b"', 2]]),
        (
            "name,n\nAnn,1,x,y\nBob,2\nCy,3\n",
            [["Ann", 1, "x,y"], ["Bob", 2, None], ["Cy", 3, None]],
        ),
        ("name\nLee, Ann\nRay, Bob\n", [["Lee, Ann"], ["Ray, Bob"]]),
        ("name,\nAnn,\nBob,\n", [["Ann"], ["Bob"]]),
        ("#hex,name\n#fff,white\n#000,black\n", [["#fff", "white"], ["#000", "black"]]),
        (",a,b\r\r\nx,y,z\r\r\nu,v,w\r\r\n", [["x", "y", "z"], ["u", "v", "w"]]),
        ("price\n1,5\n2,25\n", [[1.5], [2.25]]),
        ("a,b\nr1,1,2\nr2,3,4\n", [["r1", 1, 2], ["r2", 3, 4]]),
        (",a,b\n0,x,y\n1,z,w\n", [[0, "x", "y"], [1, "z", "w"]]),
        ("a,b\n?,?\n1,2\n3,4\n5,6\n", [["?", "?"], ["1", "2"], ["3", "4"], ["5", "6"]]),
        ("a,b\n,err\nx,2\ny,4\nz,6\n", [[None, "err"], ["x", "2"], ["y", "4"], ["z", "6"]]),
        ("2019,2020\n2021,2021\n2020,2020\n", [[2019, 2020], [2021, 2021], [2020, 2020]]),
        ("country,2020\nFR,1.5\nUS,2.5\n", [["FR", 1.5], ["US", 2.5]]),
        ("FR,2020\nUS,1500\n", [["FR", 2020], ["US", 1500]]),
        ("Staff, by city\na,b,c\nd,e,f\ng,h,i\n", [["d", "e", "f"], ["g", "h", "i"]]),
        ("Exported,2024-01-31,\na,b,c\nd,e,f\ng,h,i\n", [["d", "e", "f"], ["g", "h", "i"]]),
        ('a,b,c\n1,"x,y\n2,z,5"\n3,u,v\n', [[1, '"x', "y"], [2, "z", '5"'], [3, "u", "v"]]),
        ("n,a,b\nx,NA,NA\ny,,\nz,1,2\n", [["x", None, None], ["y", None, None], ["z", 1, 2]]),
        ("n,a\nx,1\ny,2\nz,3\n,7\n", [["x", 1], ["y", 2], ["z", 3], [None, 7]]),
        ("n,a\nx,10\ny,20\nz,30\n,60\n", [["x", 10], ["y", 20], ["z", 30], [None, 60]]),
        ("n,a\nx,(1.50)\ny,12 \nTotal,10.50\n", [["x", -1.5], ["y", 12]]),
        ("n,a,b\nx,1,2\n#1 hit,4\n", [["x", 1, 2], ["#1 hit", 4, None]]),
        ("a,b\n-,-\nx,y\n", [["-", "-"], ["x", "y"]]),
        ("'n','a'\n1,NULL\n2,'NULL'\n3,'x'\n", [[1, None], [2, "NULL"], [3, "x"]]),
        ("Ann,5 €\nBob,7 €\n", [["Ann", 5], ["Bob", 7]]),
        ("Home,,Work,\ntown,street,town,street\na,b,c,d\n", [["a", "b", "c", "d"]]),
        (
            "n,,k\na,b,c\nd,e,f\ng,h,f\ni,j,f\nk,l,m\n",
            [*map(list, ("abc", "def", "ghf", "ijf", "klm"))],
        ),
        ("yes,no\nno,no\nyes,no\n", [["no", "no"], ["yes", "no"]]),
        ("a,b\nx\\, y,C:\\dir\n\\N,z\n", [["x, y", "C:\\dir"], [None, "z"]]),
        ("a,b\nC:\\,1\nD:\\,2\n", [["C:\\", 1], ["D:\\", 2]]),
        ("0,1\n5,9\n7,3\n", [[5, 9], [7, 3]]),
        ("1,2\n3,4\n5,6\n", [[1, 2], [3, 4], [5, 6]]),
        ("x  y\n1  2.5\n3 14.5\n", [[1, 2.5], [3, 14.5]]),
    ],
)
def test_no_row_is_taken_for_a_title_or_footer(read, content, rows):
    assert read(content)[1:] == rows


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.1", "0.10000000000000001", "1.000000000000000056e-01"], [0.1] * 3),
        (["1", "1e3", "-2.5E-1", "NA"], [1, 1000, -0.25, None]),
        (["1,250", "(3.50)", "−7", "12-"], [1250, -3.5, -7, -12]),
        (["1\u00a0250", "1'000'000"], [1250, 10**6]),
        (["1/31/2024 2:30 PM", "2/1/2024"], ["2024-01-31 14:30:00", "2024-02-01 00:00:00"]),
        (["Wed, 31 Jan 2024", "1st March 2024"], ["2024-01-31", "2024-03-01"]),
        (["2024-01-31 10:00:00 +0200"], ["2024-01-31 08:00:00+00"]),
        (["2024-01-31T10:00:00.123456789"], ["2024-01-31 10:00:00.123456789"]),
        (["9:05", "23:59:01"], ["09:05:00", "23:59:01"]),
        # The rest would change as numbers or dates.
        (["1.5", "12345678901234567.89"], None),
        (["1.5", "9007199254740993"], None),
        (["1.5", "1e999"], None),
        (["1.5", "1e-999"], None),
        (["1", "9223372036854775808"], None),
        (["+44", "+4915112345678"], None),
        (["12E3", "14E2"], None),
        (["192.168.100.200", "172.116.254.100"], None),
        (["555 123 456", "555 987 654"], None),
        (["(1)", "(2)"], None),
        (["2024-02-30", "2024-01-31"], None),
        (["31/01/2024", "01/31/2024"], None),
        (["2024-01-31 10:00:00", "2024-01-31 10:00:00+02"], None),
        (["NA", "NA"], None),
    ],
)
def test_a_column_is_typed_only_without_loss(read, cells, values):
    rows = read("id\tx\n" + "".join(f"1\t{cell}\n" for cell in cells))
    assert [x for _, x in rows[1:]] == (values or cells)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Shop,2023,,2024,\n,n,sum,n,sum", "Shop,2023 n,2023 sum,2024 n,2024 sum"),
        (
            ",Sales,Sales,Cost,Cost\nShop,2023,2024,2023,2024",
            "Shop,Sales 2023,Sales 2024,Cost 2023,Cost 2024",
        ),
        ("Price,Low,High,Open,Close\nTicker,X,X,X,X\nDay,,,,", "Day,Low,High,Open,Close"),
        ("Id,Q1,Q2,Q3,Q4\nWho?,Age?,Height?,Weight?,Pets?", "Id,Q1,Q2,Q3,Q4"),
        (",,Sales,,\nShop,a,b,c,d", "Shop,a,b,c,d"),
    ],
)
def test_a_header_of_several_rows_gives_each_column_one_name(read, header, names):
    rows = [["x", 1, 2, 3, 4], ["y", 5, 6, 7, 8]]
    assert read(f"{header}\nx,1,2,3,4\ny,5,6,7,8\n") == [names.split(","), *rows]


@pytest.mark.parametrize(
    ("content", "clean"),
    [
        ("k,Sales,\n,n,sum\nx,1,2\ny,3,4\n", "k,Sales n,Sales sum\nx,1,2\ny,3,4\n"),
        ("k,Home,\n,town,road\nx,a,b\ny,c,d\n", "k,Home town,Home road\nx,a,b\ny,c,d\n"),
        ("Sales,,Page 1\na,b,c\n1,2,3\n\nSales,,Page 2\na,b,c\n4,5,6\n", "a,b,c\n1,2,3\n4,5,6\n"),
        (
            "a,b,c\n1,2,3\n#reset,see log\n4,5,6\n7,8,9\n0,1,2\n",
            "a,b,c\n1,2,3\n4,5,6\n7,8,9\n0,1,2\n",
        ),
        ("a,b\n1,2\n3,4\nSubtotal,6\nTax,1\nTotal,7\n", "a,b\n1,2\n3,4\n"),
        ("a,b\n1,2\n3,4\n5,6\nTotal (3 items),12\n", "a,b\n1,2\n3,4\n5,6\n"),
        ("a,b\nx,33.3\ny,66.6\n---,---\nTotal,100\n", "a,b\nx,33.3\ny,66.6\n"),
        ("id,a,b\nCode,Size,Mass\nX1,1,2\nY2,3,4\n", "id,a,b\nX1,1,2\nY2,3,4\n"),
        ("id v\n1 7 2.5\n2 9 3\n", ",id,v\n1,7,2.5\n2,9,3\n"),
        ("a\tb\n\\N\tx\\ny\nz\tC:\\\\new\n", 'a,b\n,"x\ny"\nz,C:\\new\n'),
        ("a;b\nx;12,- €\ny;3,50 €\nz;4,00 €-\n", "a,b\nx,12\ny,3.5\nz,-4\n"),
    ],
)
def test_a_report_reads_as_its_clean_table(read, content, clean):
    assert read(content) == read(clean)


@pytest.mark.parametrize("first_row", ["x,small,light,a", "w,see note,no scale,e"])
def test_a_first_row_with_words_among_numbers_is_no_header(read, first_row):
    rows = read(f"k,size,mass,bin\n{first_row}\ny,1,2,e\nz,3,4,f\n")
    assert rows[1] == first_row.split(",")


@pytest.mark.parametrize(("last", "size"), [("Total,15000", 3000), ("Total,9", 3001)])
def test_a_total_stands_out_in_a_file_too_long_to_sum(tmp_path, monkeypatch, last, size):
    monkeypatch.setattr(extent, "_SUMMED_BYTES", 0)
    (path := tmp_path / "long.csv").write_text("name,n\n" + "Ann,5\n" * 3000 + last)
    with open_table(path, {}) as table:
        assert table.size == size


def test_a_short_header_that_starts_with_a_key_fits_from_the_left(read):
    assert read("id,x\n1,a,5\n2,b,6\n")[0] == ["id", "x", "column3"]


def test_aligned_cells_may_hold_single_spaces(read, caplog):
    rows = [["id", "school", "years"], [9, "12-15 years", 10.5], [11, '< 12 "years"', 3.25]]
    assert read("".join(f"{a:>4}{b:>15}{c:>8}\n" for a, b, c in rows)) == rows
    assert "spaces as the delimiter" in caplog.text


def test_an_aligned_table_may_have_titles_and_rules(read):
    rows = [["year", "low", "high"], *([1990 + n, n + 0.5, 99.5 + n] for n in range(30))]
    header, *lines = (f"{a}{b:>7}{c:>7}\n" for a, b, c in rows)
    assert (
        read("".join(["  MONTHLY MEAN SUNSPOT NUMBERS\n=====\n", header, "-----\n", *lines]))
        == rows[:11]
    )


@pytest.mark.parametrize(
    ("content", "last"),
    [("a    b  c\n1   20  x\n2    3  y\n", [2, 3, "y"]), ("a b c\n1 20 x\n2  y\n", [2, None, "y"])],
)
def test_spaces_that_the_user_names_run_together_only_if_the_table_is_aligned(read, content, last):
    assert read(content, delimiter=" ") == [["a", "b", "c"], [1, 20, "x"], last]


def test_what_cannot_be_decided_stays_text_until_an_option_or_a_neighbour_says(read, caplog):
    content = "day;n\n01/02/2024;1,250\n"
    assert read(content)[1] == ["01/02/2024", "1,250"]
    assert "give date_format" in caplog.text and "give decimal" in caplog.text
    assert read(content, date_format="%m/%d/%Y", decimal=",")[1] == ["2024-01-02", 1.25]
    settled = read("a;b;c;d\n01/02/2024;31/01/2024;1,250;0.5\n")
    assert settled[1] == ["2024-02-01", "2024-01-31", 1250, 0.5]


def test_quotes_that_may_hide_rows_are_pointed_out(read, caplog):
    assert read('a,b,c\n1,"x,y\nz",w\n2,u,v\n')[1] == [1, "x,y\nz", "w"]
    assert not caplog.text
    assert read('a,b,c\n0,u,v\n1,"x,y\n2,u,v\n3,5",w\n')[2] == [1, "x,y\n2,u,v\n3,5", "w"]
    assert "look like rows, first on line 3" in caplog.text


def test_options_override_guesses(read):
    assert read("a:b\n1:2\n", delimiter=":") == [["a", "b"], [1, 2]]
    assert read("a,b\nc,d\n", no_header=True) == [["column1", "column2"], ["a", "b"], ["c", "d"]]
    assert read("x,y\n1,2\n3,4\n", skip=1) == [["1", "2"], [3, 4]]
    assert read("a,b\nlow,high\n1,2\n3,4\n", skip=0)[1] == ["low", "high"]
    assert read("a,b\n-999,NA\n1,x\n", null=["-999", "NA"])[1:] == [[None, None], [1, "x"]]
    assert read("a\nŁ\n".encode("cp1250"), encoding="cp1250") == [["a"], ["Ł"]]
    typed = read("a,b,c\n1,007,20240131\n", types=["a=text", "b=int", "c=date"])
    assert typed[1] == ["1", 7, "2024-01-31"]


def test_a_declared_type_is_also_the_meaning(tmp_path):
    (path := tmp_path / "t.csv").write_text("zip,n\n10001,1\n10002,x\n10003,y\n")
    with open_table(path, {"types": {"zip": "text", "n": "integer"}}) as table:
        assert [c.kind for c in table.with_inferred_types().columns] == ["text", "integer"]
        assert first(table, 3).values()[1] == ["10002", "x"]


@pytest.mark.parametrize(
    "reading",
    [
        {"types": "b=date"},
        {"types": "a=real number"},
        {"types": "c=text"},
        {"types": "text"},
        {"date_format": "%Q"},
        {"delimiter": "||"},
        {"decimal": ";"},
        {"encoding": "klingon"},
        {"sheet": "1"},
    ],
    ids=str,
)
def test_a_wrong_option_is_wrong_usage(read, reading):
    with pytest.raises(UsageError):
        read("a,b\n1,x\n", **reading)


def test_a_negative_skip_is_wrong_usage(subtab):
    assert subtab("-", "--skip=-1", stdin="a,b\n1,x\n").fails(2, "--skip")
    with pytest.raises(UsageError, match="skip"):
        checked(Reading, {"skip": -1})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('a,b,c\n1,2,3\n4,"5,6,7,8\n9,9,9\n', "quote on line 3"),
        ("a\nZoë Müller Renée\n".encode() + b"Jos\xe9\n", "not in the encoding utf-8"),
        ("\n \n", "empty"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
        (bytes(5000), "not a table"),
        ("," * 10_001 + "a\n", "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_a_row_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_ROW", 1000)
    with pytest.raises(LimitError, match="row over the limit"):
        read("a,b\n1," + "x" * 2000)


@pytest.mark.parametrize(
    ("usual", "late", "type_"),
    [("7", "2.7", "DOUBLE"), ("7", "07", "VARCHAR"), ("", "3", "BIGINT"), ("1.5", "x", "VARCHAR")],
)
def test_one_late_cell_decides_a_type(tmp_path, usual, late, type_):
    rows = [f"{n},{usual}\r\n" for n in range(20_000)]
    rows[19_000] = f"19000,{late}\r\n"
    (path := tmp_path / "t.csv").write_text("n,x\r\n" + "".join(rows), newline="")
    with open_table(path, {"where": "n = 19000"}) as table:
        assert table.columns[1].type == type_
        assert first(table, 2).cells == (("19000", late),)


@pytest.mark.parametrize(
    ("usual", "late", "value"),
    [("1,250", "0,5", 1.25), ("01/02/2024", "25/02/2024", "2024-02-01")],
)
def test_a_late_cell_decides_the_style_of_a_sample_only_table(tmp_path, usual, late, value):
    rows = [f"{n}\t{usual}\t01/31/2024\n" for n in range(1, 70_001)]
    rows[68_999] = f"69000\t{late}\t01/31/2024\n"
    (path := tmp_path / "t.tsv").write_text("n\tx\tus\n" + "".join(rows))
    with open_table(path, {}, need=Need.SAMPLE) as table:
        assert table.sample_only and 69_000 not in table.sample.rows
        assert first(table, 1).values()[0][1] == value


@pytest.mark.parametrize("inner", "|;")
def test_lists_of_one_length_in_cells_do_not_make_the_header_a_title(read, inner):
    rows = [[at, inner.join(["red", "green", "blue"])] for at in range(10)]
    assert read("n,tags\n" + "".join(f"{n},{tags}\n" for n, tags in rows)) == [["n", "tags"], *rows]


def test_a_title_with_a_comma_above_decimal_commas(read):
    rows = read("Export, March\nName;Preis, EUR;Ort\nA;1,5;X\nB;2,5;Y\nC;3,5;Z\n")
    assert rows[:2] == [["Name", "Preis, EUR", "Ort"], ["A", 1.5, "X"]]


def test_notes_name_flags_in_the_shell(subtab):
    said = subtab("-", stdin="Title\nday;n;v\n01/02/2024;1,250;1.9\n01/02/2024;1,250;1.10\n").err
    assert all(flag in said for flag in ("--skip ", "--date-format", "--decimal", "--type COLUMN"))
