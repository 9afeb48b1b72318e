"""Headless Chromium."""

import os
import shutil
import time

import pytest

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Browser:
    def __init__(self, folder):
        webdriver = pytest.importorskip("selenium.webdriver")
        chromium = shutil.which("chromium")
        driver = shutil.which("chromedriver")
        if not chromium or not driver:
            pytest.skip("chromium and chromedriver are not on PATH")
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        for flag in [
            *FLAGS,
            f"--user-data-dir={folder / 'chromium'}",
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))
        self.resize(1366, 900)

    def reset(self):
        self.driver.get("about:blank")
        self.resize(1366, 900)
        self.errors()

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def text(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent).join('|')",
            selector,
        )

    def shows(self, selector, text):
        deadline = time.monotonic() + 60
        while text not in (found := self.text(selector)):
            assert time.monotonic() < deadline, f"{selector} shows {found!r}, not {text!r}"
            time.sleep(0.05)

    def until(self, script):
        deadline = time.monotonic() + 60
        while not self.run(f"return {script}"):
            assert time.monotonic() < deadline, f"never true: {script}"
            time.sleep(0.05)

    def box(self, selector):
        return self.run(
            "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector
        )

    def drag(self, x, y, by=0):
        """A click at a place in the window, or a drag to the right from there."""
        for kind, at in ("mousePressed", x), ("mouseMoved", x + by), ("mouseReleased", x + by):
            event = {"type": kind, "x": at, "y": y, "button": "left", "clickCount": 1}
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def slide_to(self, index):
        self.run("slider.value = arguments[0]; slider.dispatchEvent(new Event('input'))", index)

    def click(self, selector, text=""):
        """The first that has a text, as a user would: it must be in view, and under nothing."""
        self.shows(selector, text)
        script = "return [...document.querySelectorAll(arguments[0])].find(n => n.textContent.includes(arguments[1]))"
        element = self.run(script, selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, *keys):
        webdriver = pytest.importorskip("selenium.webdriver")
        webdriver.ActionChains(self.driver).send_keys(
            *(getattr(webdriver.Keys, key, key) for key in keys)
        ).perform()

    def go_to(self, index):
        """In a history of one run."""
        self.shows("#clock", "cycle")
        self.slide_to(index)
        self.shows("#clock", f"cycle {index + 1} ")

    def ask(self, question):
        field = self.driver.find_element("id", "question")
        field.clear()
        field.send_keys(question + "\n")

    def errors(self):
        return [
            entry["message"]
            for entry in self.driver.get_log("browser")
            if entry["level"] == "SEVERE"
        ]
