"""Driving a report in headless Chromium or Firefox, for its tests and its benchmark."""

import os
import shutil
from contextlib import contextmanager

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1440,1000"),
)
FIREFOX_PREFERENCES = {
    "browser.download.folderList": 2,  # the folder that `browser.download.dir` names
    "browser.download.alwaysOpenPanel": False,
    # The pages are files, so Firefox's own services need look up no host.
    "network.dns.disabled": True,
}
#: The programs that each browser needs on PATH.
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}


def installed(name):
    return all(map(shutil.which, PROGRAMS[name]))


@contextmanager
def chromium(downloads=None):
    """A browser with a new, empty profile, which logs its console and its requests."""
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    if downloads:
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    # With the driver's path given, Selenium looks for nothing to download.
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


@contextmanager
def firefox(downloads):
    """A browser with a new, empty profile, which saves files in the folder `downloads`."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    for flag in ("--headless", "--width=1440", "--height=1000"):
        options.add_argument(flag)
    for name, value in (FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        yield driver


def console(driver):
    """What the page has logged. Firefox's driver does not tell, so `visit` collects errors."""
    if driver.name == "chrome":
        return driver.get_log("browser")
    return driver.execute_script("return window.errors ?? []")


def waited(driver, condition):
    """What a function gives once that is true."""
    from selenium.common import TimeoutException
    from selenium.webdriver.support.wait import WebDriverWait

    try:
        return WebDriverWait(driver, 30, 0.02).until(lambda _: condition())
    except TimeoutException:
        raise AssertionError(f"waited in vain: {console(driver)}") from None


def wait_for(driver, page):
    waited(driver, lambda: driver.execute_script("return document.body.dataset.page") == f"#{page}")


def visit(driver, path, page="overview"):
    """Open a page of a report, and wait until it is drawn."""
    driver.get(address := f"{path.resolve().as_uri()}#{page}")
    waited(driver, lambda: driver.execute_script("return location.href") == address)
    driver.execute_script("window.errors = []; onerror = (message) => { errors.push(message) }")
    wait_for(driver, page)
