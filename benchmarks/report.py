"""The size of the HTML report of a million rows, and how quickly it answers a brush."""

import statistics
import sys
from pathlib import Path

from common import SUBTAB, arguments, flights, made, print_table, run_once

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import browser

# Weakly correlated columns fill the most cells of the cubes, and so make the largest page.
NOISE = ", ".join(f"(hash(i) / 1e19 + hash(hash(i, {at})) / 5e18) AS x{at}" for at in range(31))
PAGES = ("overview", "finding-1", "column-6")
STEPS = 5

# Measures the time from a pointer event until the frame that shows its result has been painted.
# Events are handled at the start of a frame, so no idle time is included. The timer stops at the
# next message or the next frame, whichever is first: Chromium delays messages during input.
STOPWATCH = """
    window.delays = [];
    addEventListener("pointermove", (event) => {
      if (!event.buttons) return;
      const start = performance.now(), channel = new MessageChannel();
      let stop = () => { delays.push(performance.now() - start); stop = () => {}; };
      channel.port1.onmessage = () => stop();
      requestAnimationFrame(() => {
        channel.port2.postMessage(null);
        requestAnimationFrame(() => stop());
      });
    }, true);
"""


def busy(driver):
    """The CPU milliseconds of the page's thread so far, which other processes do not affect."""
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")


def brush(driver, page, name):
    """Drag across a page's first and last charts. Gives the steps' delays, and their CPU time."""
    from selenium.webdriver import ActionChains

    driver.get("about:blank")
    browser.visit(driver, page, name)
    driver.execute_script(STOPWATCH)
    driver.execute_cdp_cmd("Performance.disable", {})
    driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    cpu = 0
    stages = driver.find_elements("css selector", ".stage")
    for stage in dict.fromkeys(stages[:3] + stages[-2:]):
        driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", stage)
        x, y = stage.rect["width"] // 16, stage.rect["height"] // 16
        drag = ActionChains(driver, duration=0)
        drag.move_to_element_with_offset(stage, -2 * x, -3 * y).click_and_hold().perform()
        before = busy(driver)
        for _ in range(STEPS):
            drag.move_by_offset(x, y)
        drag.release().perform()
        cpu += busy(driver) - before
    return driver.execute_script("return delays"), cpu


def measured(options):
    tables = {
        "flights, 1,010,328 x 19": flights(options, copies=3),
        "floats, 1,000,000 x 31": made(
            options, "related_floats.parquet", f"SELECT {NOISE} FROM range(1000000) AS r(i)"
        ),
    }
    for name, path in tables.items():
        page = options.work / f"{path.stem}.html"
        timing = run_once([SUBTAB, "profile", path, "-o", page])
        with browser.chromium() as driver:
            brushed = [brush(driver, page, each) for each in PAGES]
        delays = [delay for own, _ in brushed for delay in own]
        cpu = max(spent / len(own) for own, spent in brushed)
        figures = statistics.median(delays), statistics.quantiles(delays, n=20)[-1], max(delays)
        size = f"{page.stat().st_size / 1e6:.2f} MB"
        yield name, timing, size, len(delays), *(f"{each:.0f} ms" for each in (*figures, cpu))


if __name__ == "__main__":
    if not browser.installed("chromium"):
        sys.exit("chromium and chromedriver must be on PATH")
    header = ["Table", "Writing", "Page", "Brushes", "Median", "95th percentile", "Slowest"]
    print_table([*header, "CPU per brush, worst page"], measured(arguments(__doc__)))
