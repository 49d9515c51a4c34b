"""The pages in a real browser, by keyboard alone and at a phone's width."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, ChromeService, Keys
from selenium.webdriver.support.wait import WebDriverWait

from helpers import needs_landlock, wait_for
from served import ORGANISER, Served, soon, zipped

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
DRIVER = shutil.which("chromedriver")
PHONE = 360
LONG = "<i>Donaudampfschifffahrtsgesellschaftskapitänsmützenträger</i>"
pytestmark = [
    needs_landlock,
    pytest.mark.long,
    pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs Chromium and its driver"),
]


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "no-proxy-server"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += [f"user-data-dir={tmp_path / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]
    for flag in flags:
        options.add_argument(f"--{flag}")
    metrics = {"width": PHONE, "height": 740, "touch": False}
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": metrics})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, ChromeService(DRIVER)) as driver:
        yield driver


def see(browser, text):
    """Wait for a text, and check the page that has it."""
    waiting = WebDriverWait(browser, 120, 0.1, [WebDriverException])
    waiting.until(
        lambda _: (
            browser.execute_script("return document.readyState") == "complete"
            and text in browser.find_element("tag name", "main").text
        )
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert all(part["name"].startswith("http://127.0.0.1:") for part in loaded)
    assert [line for line in browser.get_log("browser") if line["source"] != "network"] == []
    for control in browser.find_elements("css selector", "a, button, input:not([type=hidden])"):
        assert control.accessible_name, control.get_attribute("outerHTML")


def tab_to(browser, name):
    for _ in range(60):
        ActionChains(browser).send_keys(Keys.TAB).perform()
        if (focused := browser.switch_to.active_element).accessible_name.startswith(name):
            assert focused.value_of_css_property("outline-style") == "solid"
            return focused
    raise AssertionError(f"the keyboard never reaches {name!r}")


def press(browser, name):
    tab_to(browser, name)
    ActionChains(browser).send_keys(Keys.ENTER).perform()


def test_a_team_and_the_organiser_get_through_a_competition(browser, tmp_path):
    cup = Served(tmp_path, [LONG])
    (tmp_path / "mine.zip").write_bytes(zipped(fit="time.sleep(1)"))
    with cup.running():
        browser.get(link := cup.invitations()[LONG]["link"])
        see(browser, "Entries left: 5 today")
        assert link.partition("#")[2] not in browser.current_url
        assert browser.execute_script("return document.cookie + document.referrer") == ""
        for page, text in {"Data": "Test batches", "Overview": "class Model"}.items():
            press(browser, page)
            see(browser, text)
        press(browser, "Your entries")
        see(browser, "You have no entry yet")
        tab_to(browser, "A zip with model.py").send_keys(str(tmp_path / "mine.zip"))
        press(browser, "Upload")
        see(browser, "toy: 1.0000")  # with no reload by hand
        press(browser, "Your entries")
        see(browser, "your best")
        press(browser, "Choose: entry 5")
        see(browser, "Entry 5 goes to the final")
        press(browser, "Leaderboard")
        see(browser, LONG)
        press(browser, "Sign out")
        wait_for(lambda: not browser.get_cookies())

        browser.get(cup.invitations()[ORGANISER]["link"])
        see(browser, "Runs in the queue")
        tab_to(browser, "A new team's name").send_keys("Zoë", Keys.ENTER)
        see(browser, "Zoë")
        press(browser, "Revoke: Zoë")
        see(browser, "Revoked")
        browser.get(f"{cup.url}/organiser/entries")
        see(browser, "Export the finalists")
        press(browser, "5: mine.zip")
        see(browser, "Full log")
    cup.set(f"final_start: {soon(0)}")
    with cup.running():
        wait_for(lambda: cup.board()["entries"], 180)
        browser.get(cup.url)
        see(browser, "toy: score per batch")
        assert browser.find_element("css selector", "svg").size["width"] > PHONE / 2
