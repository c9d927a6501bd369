"""A page keeps the run that it shows, and every heading, caption and download is that run's."""

import io
import re
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from forecasting import api
from forecasting.runs.store.workspace import Store
from forecasting.ui.panels.results.live import POLL_SECONDS
from tests.helpers import QUICK, stores, wait_for, wave

SINE_HEADING = re.compile(r"^Sine plus noise.* Predict value 1 h ahead, from the last 12 h")

# How slow a browser must be to poll before it draws depends on the machine. This one always does.
POLL_AT_ONCE = f"""
const repeat = setInterval;
setInterval = (poll, ms, ...more) => {{
    if (ms === {POLL_SECONDS * 1000}) setTimeout(poll);
    return repeat(poll, ms, ...more);
}}"""


@pytest.fixture(autouse=True)
def slow_browser_and_shared_home(app, server, monkeypatch):
    app.slow_down(4)
    monkeypatch.setenv("LOOKBACK_HOME", str(server.home))


def monthly(rows):
    return wave(rows, freq="MS", start="2011-01-01").to_csv(index=False).encode()


def test_a_started_run_stays_on_the_forecast_page(app):
    app.page.add_init_script(POLL_AT_ONCE)
    app.open()
    app.upload("monthly.csv", monthly(120))
    app.go("Forecast")
    app.click("Train and forecast")
    wait_for(lambda: api.runs() and not api.runs()[0].active)
    app.settle()
    assert not app.page.get_by_text("Say how far ahead").count()
    app.sees("Download the forecast")


def test_other_settings_never_stand_over_a_runs_curves(app):
    run = api.train(api.describe("sine", **QUICK | {"model": "gru"}))
    app.open(f"train?train={run.id}&setup={run.experiment.token()}")
    app.sees("validation MAE")
    app.unfold("Textbook experiments")
    app.choose("Textbook experiment", "electricity-day-ahead")
    app.sees("Published MAE")
    expect(app.page.get_by_text("GRU: validation MAE")).to_have_count(0, timeout=5_000)

    # As in a second tab, whose set-up is not that of the run which it picks up.
    preset = api.describe(preset="electricity-day-ahead")
    app.open(f"train?train={run.id}&setup={preset.token()}")
    app.sees("GRU: validation MAE")
    expect(app.page.get_by_text(SINE_HEADING)).to_have_count(1, timeout=5_000)
    app.lacks("Published MAE")


def test_the_forecasts_caption_and_export_are_those_of_the_forecast_shown(app):
    source = Store().upload("monthly.csv", monthly(240))
    run = api.train(api.next_periods(api.describe(source, model="baseline"), 3))
    app.open(f"forecast?forecast={run.id}&setup={api.describe(source).token()}")
    app.sees("Download the forecast")
    captions = app.page.get_by_test_id("stMain").get_by_test_id("stCaptionContainer")
    assert [text for text in captions.all_inner_texts() if "GRU" in text] == []
    expect(captions.filter(has_text=run.title)).to_contain_text("3 months")

    app.upload("newer.csv", monthly(252), zone=1)
    app.sees("newer.csv: y")
    app.click("50%", "radio")
    app.sees("(50% interval")
    shown = app.download("Download the forecast")
    assert b"2032-01-01" in shown
    exported = zipfile.ZipFile(io.BytesIO(app.download("Export the model")))
    whole, rounded = (
        pd.read_csv(io.BytesIO(b), parse_dates=["time"])
        for b in (exported.read("forecast.csv"), shown)
    )
    pd.testing.assert_frame_equal(whole, rounded, rtol=1e-4)


def test_an_edited_plan_outlasts_a_reload(app):
    run = api.train(api.describe(stores(), periods=7, model="baseline", baseline="linear"))
    app.open(f"forecast?forecast={run.id}")
    expect(app.button("Download the forecast")).to_be_in_viewport()
    as_filed = app.download("Download the forecast")
    app.choose("Series", "north 2")
    app.click_cell(-30)
    app.page.keyboard.press("Enter")
    app.page.locator(".gdg-input").fill("3")
    app.page.keyboard.press("Enter")
    app.sees("Your edits raise it")
    app.settle()
    edited = app.download("Download the forecast")
    assert edited != as_filed

    app.page.reload()
    app.sees("Your edits raise it")
    assert app.download("Download the forecast") == edited
    app.page.get_by_role("button", name="Undo 1 edit to the plan").click()
    app.lacks("Your edits")
    app.settle()
    expect(app.page).not_to_have_url(re.compile("plan="))
    app.open(f"forecast?forecast={run.id}&plan=cut-off")
    app.sees("The link is cut off")
    assert app.download("Download the forecast") == as_filed
