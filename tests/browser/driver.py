"""A real server and a real Chromium, for the browser tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.helpers import wait_for

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 120_000))
OFFLINE = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=PATIENCE_MS)


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("LOOKBACK_BROWSER") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=OFFLINE)
        yield browser
        browser.close()


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    home: Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


@contextmanager
def serving(home, *lookback_options, folder=ROOT, **environment):
    """`streamlit run app.py`, or with options `lookback app`, run in `folder` on a free port."""
    port = free_port()
    script = str(ROOT / "app.py")
    command = ["streamlit", "run", script, "--server.port", port, "--server.headless", "true"]
    if lookback_options:
        command = ["forecasting.cli", "app", "--no-browser", "--port", port, *lookback_options]
    environment = os.environ | {"LOOKBACK_HOME": str(home), "PYTHONPATH": str(ROOT)} | environment
    process = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, env=environment)
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None, "the server did not start"
        with suppress(OSError), urllib.request.urlopen(f"{url}/_stcore/health", timeout=5):
            return True

    try:
        wait_for(answers)
        yield Server(url, process, Path(home))
    finally:
        process.kill()
        process.wait()


def bounds(*parts):
    """Each part's box. Plotly replaces its parts when it redraws, and a replaced one has none."""

    def all_drawn():
        boxes = [part.bounding_box() for part in parts]
        return all(boxes) and boxes

    return wait_for(all_drawn)


class App:
    """What a person does and sees. Every step waits for the page to settle."""

    def __init__(self, browser, url, dark=False, size=(1280, 720)):
        viewport = dict(zip(("width", "height"), size, strict=True))
        context = browser.new_context(
            viewport=viewport,
            color_scheme="dark" if dark else "light",
            ignore_https_errors=url.startswith("https://127.0.0.1:"),  # a test's own certificate
        )
        context.set_default_timeout(PATIENCE_MS)
        self.page: Page = context.new_page()
        self.url = url

    def close(self):
        self.page.context.close()

    def slow_down(self, times):
        """Throttle the page's processor, as on a busy machine."""
        session = self.page.context.new_cdp_session(self.page)
        session.send("Emulation.setCPUThrottlingRate", {"rate": times})

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").wait_for()
        self.settle()

    def settle(self):
        self.page.wait_for_timeout(300)
        self.page.locator("[data-test-script-state=notRunning]").wait_for()
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1)

    def go(self, name):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name, visible=True).last.click()
        self.page.wait_for_function("name => document.title.startsWith(name)", arg=name)
        self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).last.click()
        self.settle()

    def unfold(self, label):
        self.page.locator("summary").filter(has_text=label).click()
        self.settle()

    def click_cell(self, x):
        """In the first row of the first grid, which is a canvas. Below 0, `x` is from the right."""
        grid = self.page.get_by_test_id("stDataFrame").first
        position = {"x": x % bounds(grid)[0]["width"], "y": 52}
        grid.hover(position=position)
        self.settle()
        grid.click(position=position, delay=100)
        self.settle()

    def box(self, label):
        return self.page.locator(f'input[aria-label="{label}"]:not([type=range])')

    def fill(self, label, value):
        self.box(label).fill(str(value))
        self.box(label).press("Enter")
        self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=re.compile(re.escape(label) + "$"))
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        box.blur()
        self.settle()

    def upload(self, name, content, zone=0):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.locator("input[type=file]").nth(zone).set_input_files(file)
        self.settle()

    def download(self, name):
        link = self.page.get_by_role("link", name=name)
        with self.page.expect_download() as download:
            self.button(name).or_(link).last.click()
        return Path(download.value.path()).read_bytes()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def lacks(self, text):
        expect(self.page.get_by_text(text).filter(visible=True)).to_have_count(0)

    def runs_end(self):
        expect(self.button("Stop")).to_have_count(0)

    def chart(self, number=0):
        return self.page.locator(".js-plotly-plot").nth(number)

    def traces(self, number=0):
        """Trace name -> its number of points, as Plotly holds them."""
        sizes = "c => Object.fromEntries((c._fullData || []).map(t => [t.name, t.x?.length]))"
        return wait_for(lambda: self.chart(number).evaluate(sizes))

    def draws(self, *names, number=0):
        """The chart comes to have these traces. It is drawn later than the words around it."""
        wait_for(lambda: set(names) <= set(self.traces(number)))

    def drag(self, start, end, number=0):
        """Across a chart, between two shares of its width."""
        area = self.chart(number).locator(".nsewdrag").first
        area.scroll_into_view_if_needed()
        box, mouse = bounds(area)[0], self.page.mouse
        mouse.move(box["x"] + start * box["width"], box["y"] + box["height"] / 2)
        mouse.down()
        mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2, steps=4)
        mouse.up()
