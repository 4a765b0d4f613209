"""Driving a report in headless Chromium, for its tests and its benchmark."""

import os
import shutil
from contextlib import contextmanager

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1440,1000"),
)
INSTALLED = bool(shutil.which("chromium") and shutil.which("chromedriver"))


@contextmanager
def chromium():
    """A browser with a new, empty profile, which logs its console and its requests."""
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # With the driver's path given, Selenium looks for nothing to download.
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


def visit(driver, path, page="overview"):
    """Open a page of a report, and wait until it is drawn."""
    from selenium.common import TimeoutException
    from selenium.webdriver.support.wait import WebDriverWait

    driver.get(f"{path.resolve().as_uri()}#{page}")
    drawn = "return document.body.dataset.page"
    try:
        WebDriverWait(driver, 30, 0.02).until(lambda _: driver.execute_script(drawn) == f"#{page}")
    except TimeoutException:
        raise AssertionError(f"{page} was not drawn: {driver.get_log('browser')}") from None
