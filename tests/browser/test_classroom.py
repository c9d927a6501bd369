"""A class, as its teacher and students meet it."""

import io
import os
import re
import shutil
import socket
import subprocess
import zipfile
from contextlib import ExitStack, closing, contextmanager, suppress

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from forecasting import api
from forecasting.classroom.challenges import challenges
from forecasting.runs.store.database import Database
from tests.browser import driver
from tests.helpers import ENDLESS, wait_for, wave

CLASS = ("--classroom", "--address", "127.0.0.1", "--join-code", "students")
CLASS += ("--teacher-code", "teacher")
LOOPBACK_ONLY = """{
    admin off
    skip_install_trust
    auto_https disable_redirects
    default_bind 127.0.0.1
}
"""
SECRET = 777_000  # added to the test rows, so that any figure made from one stands out
SHOWS_SECRET = re.compile(r"(?<![\w.])77[67],?\d{3}(?!\w)")


@contextmanager
def behind_caddy(server, folder):
    """The manual's Caddyfile, on loopback and with a certificate of Caddy's own."""
    if not shutil.which("caddy"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Caddy on PATH")
    manual, port = (driver.ROOT / "docs" / "teaching.md").read_text(), driver.free_port()
    site = re.search(r"^lookback\.example\.edu \{\n(.*?)^\}", manual, re.M | re.S)[1]
    site = site.replace("127.0.0.1:8501", server.url.removeprefix("http://"))
    folder.mkdir()
    (folder / "Caddyfile").write_text(
        f"{LOOPBACK_ONLY}https://127.0.0.1:{port} {{\n    tls internal\n{site}}}\n"
    )
    places = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    proxy = subprocess.Popen([shutil.which("caddy"), "run"], cwd=folder, env=places)

    def ready():
        assert proxy.poll() is None, "Caddy did not start"
        with suppress(OSError), socket.create_connection(("127.0.0.1", int(port))):
            return any(folder.glob("caddy/certificates/**/*.crt"))

    try:
        wait_for(ready)
        yield f"https://127.0.0.1:{port}"
    finally:
        proxy.kill()
        proxy.wait()


@pytest.fixture
def computer(browser, tmp_path):
    """Opens a browser with cookies of its own, and leaves a picture of where each one ended."""
    with ExitStack() as stack:

        def start(url, path=""):
            app = stack.enter_context(closing(driver.App(browser, url)))
            stack.callback(app.page.screenshot, path=tmp_path / f"{len(browser.contexts)}.png")
            app.open(path)
            return app

        yield start


def join(app, code, nickname="", personal_code=""):
    for label, text in (("Code", code), ("Nickname", nickname), ("Personal code", personal_code)):
        app.box(label).fill(text)
    app.click("Join")
    return app


def leave(app):
    """Returns the personal code that was shown on the way out."""
    app.page.locator(".st-key-member button").first.click()
    personal_code = app.page.get_by_test_id("stPopoverBody").locator("code").inner_text()
    app.click("Leave")
    app.sees("Join the class")
    return personal_code


def press(app, label):
    app.page.get_by_role("button", name=label).last.click()
    app.settle()


def table(app, number=0):
    return app.page.get_by_test_id("stDataFrame").nth(number)


def test_a_lab_of_shared_computers_behind_tls(computer, tmp_path):
    with (
        driver.serving(tmp_path / "class", *CLASS, LOOKBACK_COMPILE_AHEAD="0") as server,
        behind_caddy(server, tmp_path / "caddy") as url,
    ):
        endless = f"train?setup={api.describe('sine', **ENDLESS).token()}"
        lab, other = computer(url, endless), computer(url, endless)
        cookies = {cookie["name"]: cookie for cookie in lab.page.context.cookies()}
        assert [cookies["lookback_workspace"][flag] for flag in ("secure", "httpOnly")] == [1, 1]
        join(lab, "wrong", "Ada").sees("That is not the code")
        join(lab, "students", "Ada").sees("Note your personal code")
        join(other, "students", "ada").sees("Somebody has joined as ada already")
        join(other, "students", "Ms T")
        for student in (lab, other):
            student.click("Train")
        other.click("Stop")
        other.sees("goes on for them")

        leave(other)  # The teacher had typed the students' code.
        join(other, "teacher", "Ms T").open("teacher")
        other.sees(re.compile(r"Ada GRU 8 on .*, lookback 12: training, at most .* left"))
        other.fill("Reason for a stop", "Too long")
        other.page.screenshot(path=tmp_path / "queue.png")
        other.click("Stop")
        lab.sees("Your teacher stopped it: “Too long”")
        lab.go("Series")
        lab.upload("private.csv", wave().to_csv(index=False).encode())
        lab.sees("1,000 rows")
        private = lab.page.url.removeprefix(f"{url}/")
        expect(table(other)).to_contain_text("Ada")

        personal_code = leave(lab)
        join(lab, "students", "Bo").lacks("private.csv")
        lab.open(private)
        lab.sees("not in your workspace")
        lab.open("teacher")
        lab.sees("Page not found")
        lab.open("results")
        lab.sees("No runs yet")

        leave(other)
        join(other, "students", personal_code=personal_code).open(private)
        other.sees("1,000 rows")
        leave(lab)
        wait_for(lambda: join(lab, "wrong", "Cy").page.get_by_text("Too many wrong codes").count())


def texts_in(content):
    """A download as text: itself, or all that it holds."""
    if content.startswith(b"\x93NUMPY"):
        return " ".join(map(str, np.load(io.BytesIO(content)).ravel().tolist()))
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content.decode(errors="replace")
    archive = zipfile.ZipFile(io.BytesIO(content))
    return " ".join(texts_in(archive.read(name)) for name in archive.namelist())


def on_screen(app):
    """The page's words, its tables' cells and its charts' values."""
    values = """() => [...document.querySelectorAll(".js-plotly-plot")]
        .flatMap(c => c._fullData || []).flatMap(t => [...(t.y || [])]).join(" ")"""
    return f"{app.page.get_by_test_id('stApp').text_content()} {app.page.evaluate(values)}"


def test_a_whole_challenge_keeps_its_test_rows_until_it_closes(computer, home, tmp_path):
    data = wave(400)
    data.loc[340:, "y"] += SECRET
    with driver.serving(home, *CLASS, LOOKBACK_COMPILE_AHEAD="0") as server:
        teacher = join(computer(server.url), "teacher", "Ms T")
        teacher.upload("exam.csv", data.to_csv(index=False).encode())
        teacher.sees("400 rows")
        expect(
            teacher.page.locator(".rc-overflow-item:not(.rc-overflow-item-rest)[inert]")
        ).to_have_count(0, timeout=5_000)
        wait_for(lambda: SHOWS_SECRET.search(on_screen(teacher)))
        teacher.go("Windows")
        teacher.fill("Delay", 2)
        teachers_link = teacher.page.url.removeprefix(f"{server.url}/")
        teacher.go("Challenge")
        teacher.fill("Title", "Week *3*")
        teacher.sees("have handed in")
        challenge = challenges(Database(home))[0]

        ada = join(computer(server.url, "challenge"), "students", "Ada")
        press(ada, "Work on the challenge")
        ada.fill("Delay", 1)
        ada.sees("The challenge fixes “Delay”")
        ada.click("Use its settings")
        ada.lacks("The challenge fixes")
        bo = join(computer(server.url), "students", "=Bo")
        for student, baseline in ((bo, "naive"), (ada, "constant")):
            options = challenge.fixed | {"model": "baseline", "baseline": baseline}
            student.open(
                f"train?setup={api.describe(challenge.experiment.data, **options).token()}"
            )
            student.click("Train")
            student.sees("validation MAE")

        seen = []
        for page in ("Series", "Windows", "Train", "Results", "Forecast", "Experiments"):
            ada.go(page)
            if page in ("Forecast", "Experiments"):
                ada.page.locator("[data-testid=stBaseButton-primary]:visible").first.click()
                ada.sees("Download the forecast" if page == "Forecast" else re.compile("[Ff]old 1"))
                ada.runs_end()
                ada.settle()
            seen.append(on_screen(ada))
            for button in ada.page.locator("[data-testid=stDownloadButton] button:visible").all():
                with ada.page.expect_download() as download:
                    button.click()
                seen.append(texts_in(download.value.path().read_bytes()))
        assert len(seen) >= 6 + 3
        assert not SHOWS_SECRET.search(" ".join(seen))
        full = challenge.experiment.changed(data=challenge.full_source)
        for link in (teachers_link, f"results?setup={full.token()}", f"train?setup={full.token()}"):
            bo.open(link)
            assert not SHOWS_SECRET.search(on_screen(bo))
        bo.sees("not in your workspace")

        for student in (ada, bo):
            student.go("Challenge")
            student.fill("Why this one?", "It is simple.")
            student.sees("You handed in")
        ada.page.screenshot(path=tmp_path / "handed-in.png")
        teacher.sees("2 of 2")
        teacher.go("Teacher")
        expect(table(teacher, 1)).to_contain_text("lookback")

    with driver.serving(home, *CLASS, LOOKBACK_COMPILE_AHEAD="0") as server:
        for member in (teacher, ada):
            member.url = server.url
            member.open("challenge")
        press(teacher, "Close the challenge")
        teacher.click("Close and mark")
        expect(table(ada)).to_contain_text("naive baseline")
        ada.lacks("Download the marks")
        marks = pd.read_csv(io.BytesIO(teacher.download("Download the marks")), index_col=0)
        assert marks["test rank"].to_dict() == {"'=Bo": 1, "Ada": 2}
        whole = api.train(api.describe(data, model="baseline", baseline="naive", delay=2))
        assert marks.loc["'=Bo", "test MAE"] == pytest.approx(whole.scores.mae.test)
        ada.page.screenshot(path=tmp_path / "board.png")
