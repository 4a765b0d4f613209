import pytest

import subtab_cli
from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

CHINESE = ["北京市朝阳区", "上海市浦东新区", "广州市天河区", "深圳市南山区"]


def cells(tmp_path, data, **reading):
    (tmp_path / "t.csv").write_bytes(data)
    with open_table(tmp_path / "t.csv", {"columns": "name", **reading}) as table:
        return [name for (name,) in first(table, table.size).values()]


def as_csv(names):
    return "id,name\n" + "".join(f"{at},{name}\n" for at, name in enumerate(names))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Crème brûlée", "Café au lait", "Pâté de campagne"]),
        ("cp1252", ["Müller", "Straße", "Köln", "Schmidt"]),
        ("cp1252", ["Smith"] * 30_000 + ["Muñoz"] + ["Smith"] * 50),
        pytest.param(
            "cp1252",
            ["Smith"] * 30_000 + ["Muñoz"],
            marks=pytest.mark.xfail(strict=True, reason="from one line, chardet guesses cp1250"),
        ),
        ("cp1250", ["Łódź", "Wrocław", "Białystok", "Częstochowa", "Gdańsk"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("cp1251", ["Springfield" * 3] * 8000 + ["Москва и Санкт-Петербург"] * 500),
        ("cp1251", ["Smith"] * 30_000 + ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("gbk", ["Smith"] * 30_000 + CHINESE * 3),
        ("gbk", CHINESE * 3),
        ("big5", ["臺北市中正區", "高雄市前鎮區", "臺中市西屯區"] * 3),
        ("cp932", ["東京都渋谷区", "さいたま市", "ラーメン", "大阪府"] * 3),
        ("euc_kr", ["서울특별시", "부산광역시", "대구광역시"] * 3),
        ("utf-16", ["Zoë", "Москва"]),
        ("utf-16-le", ["Ann", "Bob"]),
        ("utf-16-be", ["Zoë", "Bob"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_decoded_and_the_note_shows_a_word(tmp_path, caplog, encoding, names):
    assert cells(tmp_path, as_csv(names).encode(encoding)) == names
    word = next((name[:3] for name in names if not name.isascii()), "")
    assert "; encoding overrides" in caplog.text and word in caplog.text


@pytest.mark.parametrize("shift", range(4))
def test_a_long_file_is_decoded_wherever_the_sample_ends(tmp_path, shift):
    names = ["x" * (shift + 1), *["".join(CHINESE)] * 5000]
    assert cells(tmp_path, as_csv(names).encode("gbk")) == names


def test_british_prices_keep_their_pound_sign(tmp_path):
    prices = [f"£{n}.50" for n in range(200)]
    text = "item,name\n" + "".join(f"Tea and biscuits {n},{p}\n" for n, p in enumerate(prices))
    assert cells(tmp_path, text.encode("cp1252"), types="name=text") == prices
    subtab_cli.rows(tmp_path / "t.csv", tmp_path / "copy.csv")
    assert (tmp_path / "copy.csv").read_text(encoding="utf-8") == text


@pytest.mark.parametrize("name", ["£", "Ã©", "+AGE-", "~{<:~}", '<meta charset="koi8-r">é'])
def test_valid_utf8_is_never_guessed_at(tmp_path, caplog, name):
    assert cells(tmp_path, as_csv([name, "b"]).encode()) == [name, "b"]
    assert "encoding" not in caplog.text


def test_a_long_utf8_file_with_a_late_bad_byte_is_refused(tmp_path):
    with pytest.raises(InputError, match="not in the encoding utf-8"):
        cells(tmp_path, as_csv(["Zoë Müller"] * 20_000).encode() + b"0,Jos\xe9\n")
