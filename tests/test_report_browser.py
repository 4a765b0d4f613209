"""The report as a reader uses it, in headless Chromium and Firefox."""

import csv
import json
from dataclasses import replace
from datetime import date, timedelta

import browser
import pytest
from browser import visit
from helpers import AIRPORTS, PENGUINS

from subtab_cli.api.report import profile_report
from subtab_cli.cli.main import run

selenium = pytest.importorskip("selenium.webdriver")

MARKUP = "</script><!--<img src=x onerror=document.title=1>&amp;$title"
LONG_NAME = "n" * 300
CITY, TYPO = "ירושלים", "ירושלים "
ODD_CELL = 'a "long", odd cell that is well over forty characters in length'
CUT_LABELS = """
    return [...document.querySelectorAll(".stage text")].filter((label) => {
      const [own, all] = [label, label.closest("svg")].map((node) => node.getBoundingClientRect());
      return own.width && (own.left < all.left - 2 || own.right > all.right + 2);
    }).map((label) => label.textContent);
"""
STATES = ("DC", "MD", "VA", "CO", "KS", "MO", "TX")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=browser.PROGRAMS)
def started(request, downloads):
    if not browser.installed(request.param):
        pytest.skip(f"needs {' and '.join(browser.PROGRAMS[request.param])}")
    with getattr(browser, request.param)(downloads) as driver:
        yield driver


@pytest.fixture
def driver(started):
    """The browser, whose console must stay empty: it also reports what the policy refuses."""
    started.get("about:blank")
    yield started
    assert browser.console(started) == []


@pytest.fixture
def chromium(driver):
    """The browser, if it is the one whose driver logs requests and emulates a phone."""
    if driver.name != "chrome":
        pytest.skip("needs Chromium's driver")
    driver.get_log("performance")
    return driver


@pytest.fixture
def phone(chromium):
    screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    yield chromium
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def report(source, folder, *options):
    assert run(["profile", str(source), *options, "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    return report(PENGUINS, tmp_path_factory.mktemp("penguins"))


@pytest.fixture(scope="module")
def airports(tmp_path_factory):
    return report(AIRPORTS, tmp_path_factory.mktemp("airports"))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Values that are close, long, far off or written from right to left, and some long rows."""
    folder = tmp_path_factory.mktemp("awkward")
    with (folder / "t.csv").open("w", encoding="utf-8", newline="") as out:
        write = csv.writer(out).writerow
        write(["id", "price", "עיר", "wide", LONG_NAME, "state", "ends", "zip", "amount"])
        for i in range(1, 601):
            city = TYPO if i % 20 == 0 and i <= 240 else CITY if i % 4 else "תל אביב"
            ends = "9999-12-31" if i % 50 == 0 else date(2023, 1, 1) + timedelta(i * 37 % 500)
            size = i * 13 % 61 + 20 if i % 150 else 900
            row = [2**62 + 7 * i, f"10000.{25 + i * 7 % 30}", city, "東京Ｗ" * 15 + "ab"[i % 2]]
            row += [size * 2 + i % 5, STATES[i % 7], ends, (10001, 60601, 94105)[i % 3]]
            write([*row, size if i % 47 else ODD_CELL, *["more"] * (i % 100 == 55)])
    return report(folder / "t.csv", folder, "--where", "price > 0", "--by", "zip")


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def find(parent, selector):
    return parent.find_element("css selector", selector)


def texts(parent, selector):
    found = parent.find_elements("css selector", selector)
    return [each.get_attribute("textContent") for each in found if each.is_displayed()]


def follow(driver, link):
    """Click a link, and wait until its page is drawn."""
    fragment = link.get_property("hash")
    link.click()
    browser.wait_for(driver, fragment[1:])


def open_finding(driver, path, kind):
    visit(driver, path)
    follow(driver, find(driver, f"nav a[href^='#finding-'][data-words*='{kind}']"))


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


def test_every_page_draws(driver, penguins, airports):
    kinds = {kind for path in (penguins, airports) for kind in walk(driver, path)[0]}
    assert kinds == {"single", "scatter", "multiples", "map"}


def test_nothing_is_requested(chromium, airports):
    walk(driver := chromium, airports)
    events = (json.loads(entry["message"])["message"] for entry in driver.get_log("performance"))
    asked = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert asked - {"data:,"} == {airports.as_uri()}


def test_the_policy_refuses_a_request(driver, penguins):
    visit(driver, penguins)
    ask = "fetch('data:,1').then(() => 'loaded', () => 'refused').then(arguments[0])"
    assert driver.execute_async_script(ask) == "refused"
    assert all("Content Security Policy" in str(entry) for entry in browser.console(driver))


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


def test_a_finding_lists_all_its_rows_and_saves_them(driver, awkward, downloads):
    open_finding(driver, awkward, "type-error")
    find(driver, ".actions button").click()
    assert texts(driver, ".flagged td:first-child") == [str(i) for i in range(47, 601, 47)]
    driver.find_element("xpath", "//button[.='Save as CSV']").click()
    (saved,) = browser.waited(driver, lambda: [f for f in downloads.glob("*.csv") if rows_of(f)])
    assert [row["amount"] for row in rows_of(saved)] == [ODD_CELL] * 12
    saved.unlink()
    driver.find_element("xpath", "//button[.='Copy']").click()
    browser.waited(driver, lambda: "Copied" in texts(driver, ".actions button"))


def test_a_fix_stands_beside_its_value(driver, awkward):
    open_finding(driver, awkward, "characters")
    assert texts(driver, ".flagged tr:first-child :is(td:has(+ .fix), .fix)") == [f"{CITY}␣", CITY]


def test_the_overview_says_what_was_read(driver, awkward):
    visit(driver, awkward)
    assert texts(driver, ".scope span") == ["where price > 0"]
    assert "6 rows (1%), more cells than the header" in find(driver, ".finding").text
    assert "too many cells, first on line 56 of t.csv" in find(driver, "ul.panel").text
    assert str(awkward.parent) not in awkward.read_text(encoding="utf-8")


def test_figures_tell_values_apart_and_come_for_each_group(driver, awkward):
    visit(driver, awkward, "columns")
    ids, prices, *_, zips, _, _ = texts(driver, ".listing td:last-child")
    assert (ids, zips) == (f"{2**62 + 7} to {2**62 + 4200}", "10001 to 94105")
    assert prices.startswith("10,000.25 to 10,000.54, median 10,000.")
    visit(driver, awkward, "column-2")
    assert texts(driver, ".listing tbody tr:first-child td")[:2] == ["10001", "200"]


def test_right_to_left_values_keep_their_order(driver, tmp_path):
    made = profile_report(PENGUINS, detectors="missing")
    findings = [replace(one, examples=()) for one in made.profile.findings]
    findings[0] = replace(findings[0], examples=(f'"ירושליס" → "{CITY}"',))
    replace(made, profile=replace(made.profile, findings=findings)).save(tmp_path / "r.html")
    visit(driver, tmp_path / "r.html")
    typo, right = driver.find_elements("css selector", ".examples bdi")
    assert right.text == CITY and typo.rect["x"] < right.rect["x"]


def test_no_label_is_cut_or_covers_a_count(driver, awkward):
    visit(driver, awkward)
    assert driver.execute_script(CUT_LABELS) == []
    wide = card(driver, "wide")
    name, bar = find(wide, ".names text").rect, find(wide, ".all > *").rect
    assert name["x"] + name["width"] < bar["x"] + bar["width"]
    assert sorted(texts(card(driver, "zip"), ".names text")) == ["10001", "60601", "94105"]
    visit(driver, awkward, "column-5")
    assert driver.execute_script(CUT_LABELS) == []
    assert find(driver, "h1").rect["height"] < 80 and LONG_NAME not in find(driver, "main").text


def test_a_far_date_leaves_the_axis_to_the_others(driver, awkward):
    visit(driver, awkward, "column-7")
    bars = card(driver, "ends").find_elements("css selector", ".all > *")
    pointer(driver).move_to_element(bars[-1]).perform()
    assert len(bars) > 12 and texts(driver, "#tip > *")[0].startswith("ends: >= 2024-")


def test_a_scatter_plot_marks_open_bins_and_invalid_cells(driver, awkward):
    visit(driver, awkward, "column-9")
    scatter = find(driver, ".scatter")
    assert [text[0] for text in texts(scatter, ".open text")] == ["≥", "≥"]
    assert find(scatter, "figcaption").text.endswith("12 invalid")


def test_a_small_state_is_picked_and_a_drag_takes_several(driver, awkward):
    visit(driver, awkward, "column-6")
    driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", find(driver, ".map"))
    *states, dot = driver.find_elements("css selector", ".map .picked > *")
    pointer(driver).move_to_element_with_offset(dot, 2, 1).click().perform()
    assert status(driver) == "85 rows (14%) with state: District of Columbia"
    by_west = sorted(states, key=lambda state: state.rect["x"])
    colorado, missouri = by_west[0], by_west[3]
    pointer(driver).click_and_hold(colorado).move_to_element(missouri).release().perform()
    assert set(status(driver).split(": ")[1].split(", ")) == {"Colorado", "Kansas", "Missouri"}


def test_back_returns_to_the_place_and_the_selection(driver, penguins):
    visit(driver, penguins)
    pointer(driver).click(find(card(driver, "year"), ".all > *")).perform()
    before = status(driver), driver.execute_script("return scrollY")
    follow(driver, find(card(driver, "year"), "h3 a"))
    assert driver.execute_script("return scrollY") == 0 < before[1]
    driver.back()
    browser.wait_for(driver, "overview")
    assert (status(driver), driver.execute_script("return scrollY")) == before
    driver.execute_script("dispatchEvent(new Event('resize'))")
    assert find(card(driver, "year"), ".frame").is_displayed()


def test_the_filter_narrows_the_page_and_enter_opens_a_match(driver, penguins):
    visit(driver, penguins, "columns")
    search = find(driver, "nav input")
    search.send_keys("bill")
    assert texts(driver, ".listing a") == ["bill_length_mm", "bill_depth_mm"]
    search.send_keys("x")
    assert find(driver, ".unmatched").text == "No column or finding matches."
    search.send_keys(selenium.Keys.BACKSPACE, "_d", selenium.Keys.ENTER)
    browser.wait_for(driver, "column-4")


def touch(driver, target, *moves):
    """Put a finger on an element, move it to each offset from there, and lift it."""
    box = driver.execute_script("return arguments[0].getBoundingClientRect()", target)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    steps = [("touchStart", (0, 0)), *(("touchMove", move) for move in moves)]
    for type_, (right, down) in steps:
        points = [{"x": x + right, "y": y + down}]
        driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": type_, "touchPoints": points})
    driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_on_a_phone_a_tap_selects_and_a_scroll_does_not(phone, penguins):
    visit(phone, penguins)
    bar = find(card(phone, "species"), ".all > *")
    touch(phone, bar)
    browser.waited(phone, lambda: "152 rows" in find(phone, "#tip").text)
    clipped = "return arguments[0].scrollWidth > arguments[0].clientWidth"
    assert not phone.execute_script(clipped, find(phone, "[role=status]"))
    touch(phone, find(card(phone, "island"), ".all > *"), (1, -5), (2, -40), (2, -90))
    assert status(phone) == "152 rows (44%) with species: Adelie"
    assert phone.execute_script("return document.documentElement.scrollWidth") <= 390
    find(phone, "nav input").send_keys("isla")
    assert texts(phone, "nav .name") == ["island"]
