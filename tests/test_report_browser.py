"""The report as a reader uses it, in headless Chromium."""

import csv
import json

import browser
import pytest
from browser import visit
from helpers import AIRPORTS, PENGUINS

from subtab_cli.cli.main import run

selenium = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not browser.INSTALLED, reason="needs chromium and chromedriver")

MARKUP = "</script><!--<img src=x onerror=document.title=1>&amp;$title"


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as driver:
        yield driver


@pytest.fixture
def driver(chromium):
    """The browser, whose console must stay empty: it also reports what the policy refuses."""
    chromium.get("about:blank")
    chromium.get_log("performance")
    yield chromium
    assert chromium.get_log("browser") == []


def report(source, folder):
    assert run(["profile", str(source), "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    return report(PENGUINS, tmp_path_factory.mktemp("penguins"))


@pytest.fixture(scope="module")
def airports(tmp_path_factory):
    return report(AIRPORTS, tmp_path_factory.mktemp("airports"))


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def find(parent, selector):
    return parent.find_element("css selector", selector)


def card(driver, title):
    found = driver.find_element("xpath", f"//figure[header/h3[.='{title}']]")
    driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
    return found


def pointer(driver):
    return selenium.ActionChains(driver, duration=0)


def status(driver):
    return find(driver, "[role=status]").text


def walk(driver, path):
    """Open every page, select in each chart, and give the kinds of chart and all the text."""
    visit(driver, path)
    return driver.execute_async_script("""
        const [done] = arguments, kinds = new Set(), texts = [];
        for (const link of [...document.querySelectorAll("nav a")].reverse()) {
          history.replaceState(null, "", link.hash);
          dispatchEvent(new Event("hashchange"));
          for (const stage of document.querySelectorAll(".stage")) {
            stage.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
            kinds.add(stage.parentNode.classList[2] ?? "single");
          }
          texts.push(document.querySelector("main").textContent);
        }
        done([[...kinds], texts.join(" ")]);
    """)


def test_every_page_draws_and_nothing_is_requested(driver, penguins, airports):
    kinds = {kind for path in (penguins, airports) for kind in walk(driver, path)[0]}
    assert kinds == {"single", "scatter", "multiples", "map"}
    events = (json.loads(entry["message"])["message"] for entry in driver.get_log("performance"))
    asked = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert asked - {"data:,"} == {penguins.as_uri(), airports.as_uri()}


def test_the_policy_refuses_a_request(driver, penguins):
    visit(driver, penguins)
    ask = "fetch('data:,1').then(() => 'loaded', () => 'refused').then(arguments[0])"
    assert driver.execute_async_script(ask) == "refused"
    assert "Content Security Policy" in str(driver.get_log("browser"))


def test_a_click_highlights_exactly_those_rows_in_other_charts(driver, penguins):
    visit(driver, penguins)
    adelie = [row for row in rows_of(PENGUINS) if row["species"] == "Adelie"]
    pointer(driver).click(find(card(driver, "species"), ".all > *")).perform()
    assert status(driver) == f"{len(adelie)} rows (44%) with species: Adelie"
    biscoe = sum(row["island"] == "Biscoe" for row in adelie)
    island = card(driver, "island")
    pointer(driver).move_to_element(find(island, ".all > *")).perform()
    assert f"{biscoe} selected" in find(driver, "#tip").text
    widths = [find(island, f".{layer} > *").rect["width"] for layer in ("picked", "all")]
    assert widths[0] / widths[1] == pytest.approx(biscoe / 168, abs=0.01)
    pointer(driver).send_keys(selenium.Keys.ESCAPE).perform()
    assert status(driver).startswith("Click or drag")


def test_a_drag_selects_the_range_that_it_names(driver, penguins):
    visit(driver, penguins)
    bars = card(driver, "body_mass_g").find_elements("css selector", ".all > *")
    pointer(driver).click_and_hold(bars[3]).move_to_element(bars[8]).release().perform()
    count, *_, low, _, high = status(driver).split()
    masses = [int(row["body_mass_g"]) for row in rows_of(PENGUINS) if row["body_mass_g"].isdigit()]
    assert int(count) == sum(int(low) <= mass <= int(high) for mass in masses) > 100


def test_the_quality_bar_selects_the_missing_rows(driver, penguins):
    visit(driver, penguins)
    find(card(driver, "bill_depth_mm"), "button.missing").click()
    assert status(driver) == "2 rows (0.6%) with bill_depth_mm: missing"
    assert find(card(driver, "body_mass_g"), "figcaption").text == "2 missing"
    assert "drawn ×" in find(card(driver, "island"), "figcaption").text


def test_a_finding_opens_with_its_rows_highlighted(driver, penguins):
    visit(driver, penguins, "finding-1")
    count = find(driver, ".lead").text.split()[0]
    assert status(driver).startswith(f"{count} rows") and "flagged" in status(driver)
    assert driver.find_elements("css selector", ".subtab tbody tr")


def test_a_click_on_a_dot_of_the_map_selects_its_airports(driver, airports):
    visit(driver, airports)
    dots = card(driver, "lat and lon").find_elements("css selector", ".tinted > *")
    pointer(driver).click(dots[len(dots) // 2]).perform()
    words = status(driver).replace(";", "").replace("to <", "to < ").split()
    west, east, south, north = (float(words[at]) for at in (-9, -6, -4, -1))
    inside = (
        west <= float(row["lon"]) < east and south <= float(row["lat"]) < north
        for row in rows_of(AIRPORTS)
    )
    assert int(words[0]) == sum(inside) > 0


def test_the_filter_narrows_the_side_bar(driver, penguins):
    visit(driver, penguins)
    find(driver, "nav input").send_keys("ISLA")
    links = driver.find_elements("css selector", "nav .entry:not([hidden])")
    assert [find(link, ".name").text for link in links] == ["island"]


def test_markup_in_names_and_cells_stays_text(driver, tmp_path):
    source = tmp_path / "<b>&.csv"
    rows = [f"{MARKUP if i % 2 else 'b'},{i % 50 if i else MARKUP}" for i in range(200)]
    source.write_text("\n".join([f"{MARKUP},n", *rows]))
    assert MARKUP in walk(driver, report(source, tmp_path))[1]
    assert driver.title == "Profile of <b>&.csv"
    assert not driver.find_elements("css selector", "img")
    assert find(driver, "svg .names").get_attribute("textContent").count("</script>") == 1


@pytest.mark.parametrize("rows", [0, 1, 60])
def test_odd_tables_draw(driver, parquet, tmp_path, rows):
    source = parquet(f"""
        SELECT NULL::INTEGER AS nothing, [i] AS list, {{'a': i}} AS struct, i % 2 = 0 AS flag,
            (i - 30) * 5e306 AS huge, i * 1e-310 AS tiny, 'inf'::DOUBLE AS infinite,
            (2 ** 62)::BIGINT + 4096 * i AS big, TIME '01:00' + INTERVAL (i) MINUTE AS clock,
            CASE i WHEN 5 THEN 'infinity' ELSE DATE '2020-01-01' + i::INTEGER END AS day,
            10.5::DOUBLE AS lat, i * 6.0::DOUBLE AS lon
        FROM range({rows}) AS r(i)""")
    text = walk(driver, report(source, tmp_path))[1]
    assert f"{rows} row" in text and "NaN" not in text and "undefined" not in text
