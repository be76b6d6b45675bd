"""Chromium and Firefox behind one small interface, by WebDriver. Playwright cannot drive a stock Firefox."""

import os
import shutil
import sys
from pathlib import Path

import pytest

NAMES = "chromium", pytest.param("firefox", marks=pytest.mark.slow)
_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


def _find(*names):
    """On the path, or where docs/testing.md puts Firefox."""
    path = os.pathsep.join([str(Path(sys.prefix, "firefox/bin")), os.environ["PATH"]])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")


class Browser:
    def __init__(self, name, downloads):
        from selenium import webdriver

        self.name, self.downloads = name, downloads
        if name == "chromium":
            options, service = webdriver.ChromeOptions(), webdriver.ChromeService(_find("chromedriver"))
            options.binary_location = _find("chromium")
            for flag in "--headless", *_QUIET.split(), *(["--no-sandbox"] if os.geteuid() == 0 else []):
                options.add_argument(flag)
            options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
            self.driver = webdriver.Chrome(options, service)
        else:
            options, service = webdriver.FirefoxOptions(), webdriver.FirefoxService(_find("geckodriver"))
            program = Path(_find("firefox", "firefox-esr")).resolve()
            options.binary_location = str(program)
            options.add_argument("--headless")
            preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
            for key, value in (
                preferences | {"pdfjs.disabled": True, "dom.w3c_touch_events.enabled": 1}
            ).items():
                options.set_preference(key, value)
            self.driver = webdriver.Firefox(options, service)

    def visit(self, address, width=1280, height=720):
        """With a viewport of this size, or as near to it as a window can be."""
        self.driver.get("about:blank")
        frame = self.value("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(width + frame[0], height + frame[1])
        self.driver.get(address.as_uri() if isinstance(address, Path) else address)
        self.value("void addEventListener('error', (event) => (window.errors ??= []).push(event.message))")
        return self

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def until(self, is_so):
        """Waits for an expression to be true in the page, or for a function to give something."""
        from selenium.webdriver.support.wait import WebDriverWait

        test = is_so if callable(is_so) else lambda: self.value(is_so)
        return WebDriverWait(self.driver, 20, 0.03).until(lambda _: test(), str(is_so))

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.value("document.querySelector(arguments[0]).innerText", selector)

    def texts(self, selector):
        return self.value(
            "[...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector
        )

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    def touch(self, selector, *points, held_s=0):
        """A finger goes down at the first point and up at the last. Each is in shares of the element."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        box = self.value("arguments[0].getBoundingClientRect().toJSON()", self[selector])
        actions = ActionBuilder(self.driver, mouse=PointerInput("touch", "finger"), duration=30)
        for number, (across, down) in enumerate(points):
            actions.pointer_action.move_to_location(
                box["x"] + across * box["width"], box["y"] + down * box["height"]
            )
            if not number:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pause(held_s).pointer_up()
        actions.perform()

    def download(self, selector):
        """What a click on this saves."""
        before = set(self.downloads.iterdir())
        self[selector].click()

        def saved():
            new = set(self.downloads.iterdir()) - before
            is_done = len(new) == 1 and all(path.suffix in (".pdf", ".svg", ".png") for path in new)
            return is_done and new.pop().read_bytes()

        return self.until(saved)
