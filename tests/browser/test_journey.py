"""The main job, as a person does it."""

import io
import re
import zipfile

import pandas as pd
import psutil
from playwright.sync_api import expect

from forecasting import api
from tests.browser.driver import bounds
from tests.helpers import ENDLESS, QUICK, wait_for, wave


def link(page, **options):
    return f"{page}?setup={api.describe('sine', **options).token()}"


def test_a_cold_deep_link_restores_the_whole_set_up(app, server):
    app.open(link("windows", lookback=30, step=2, min_history=5, delay=3))
    app.sees("Predict value 3 h ahead, from the last 30 h of value, one sample every 2 h.")
    wait_for(lambda: app.traces().get("padding (a scaled 0)") == 12)
    wait_for(lambda: app.traces().get("rows the model reads") == 3)
    listening = psutil.Process(server.process.pid).net_connections()
    assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {"127.0.0.1"}


def test_every_page_opens_with_no_runs_and_back_goes_back(app):
    app.open(link("windows", lookback=30))
    for name in ("Series", "Results", "Forecast", "Experiments", "Train"):
        app.go(name)
        expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(0)
    for name in ("Experiments", "Forecast"):
        app.page.go_back()
        expect(app.page.locator("h1")).to_have_text(name)
        app.settle()


def test_from_the_series_to_a_verdict(app):
    app.open()
    app.sees("In view: 43,824 rows")
    app.drag(0.4, 0.5)
    app.sees(re.compile(r"In view: 4,\d{3} rows"))

    app.go("Windows")
    app.fill("Lookback", 40_000)
    app.sees("at most 5,000 samples")
    app.fill("Delay", 40_000)
    app.sees("The training split is too short")
    app.fill("Delay", 24)
    app.fill("Lookback", 48)
    app.sees("48 rows = 2 days")
    app.sees("30,605 × 48 ×")
    expect(app.page.get_by_test_id("stTable").last).to_contain_text(re.compile(r"°C.*combined.*\d"))

    app.go("Train")
    app.sees("from the last 2 days")
    app.choose("Models", "SimpleRNN")
    app.button("Train").dblclick()
    app.sees("Check on the test rows")
    app.runs_end()
    curves = [f"{m}: {c}" for m in ("GRU", "SimpleRNN") for c in ("training", "validation")]
    wait_for(lambda: all(app.traces().get(curve, 0) > 8 for curve in curves))
    app.draws("naive")
    wait_for(lambda: app.traces(1) == dict.fromkeys(("actual", "naive", "GRU", "SimpleRNN"), 120))
    app.lacks("test MAE")
    app.click("Check on the test rows")
    app.sees("Better than naive")
    app.go("Results")
    expect(app.page.get_by_test_id("stDataFrame").locator("table").first).to_have_attribute(
        "aria-rowcount", "3"
    )


def test_a_run_goes_on_through_a_reload_until_it_is_stopped(app):
    def points_grow():
        before = wait_for(lambda: app.traces().get("validation"))
        wait_for(lambda: app.traces().get("validation", 0) > before)

    app.open(link("train", **ENDLESS))
    app.button("Train").click()
    points_grow()
    app.fill("Learning rate", "0,005")
    app.go("Windows")
    app.page.reload()
    app.go("Train")
    points_grow()
    expect(app.box("Learning rate")).to_have_value("0.005")
    app.click("Stop")
    app.sees("its best epoch so far are kept")
    app.sees("Restart")


def test_results_and_their_downloads(app):
    app.open(link("train", **QUICK, start="last", horizon=3, seeds=2))
    app.click("Train")
    app.sees("Check on the test rows")
    app.draws("range of the members")
    app.go("Results")
    app.sees("MASE")
    app.draws("model", number=2)
    app.settle()
    legend, plot = bounds(*(app.chart(2).locator(part).first for part in (".legend", ".nsewdrag")))
    assert legend["y"] + legend["height"] <= plot["y"] + 1
    for view in ("Errors", "Coverage", "Residuals", "Single windows"):
        app.click(view, "tab")
        assert app.traces(2)
    app.click("Inside this run", "tab")
    app.sees("hold 90% of the influence")
    app.draws("hidden state", "update gate", "reset gate", number=2)
    archive = zipfile.ZipFile(io.BytesIO(app.download("Export the model")))
    assert {"model.keras", "forecast.py", "predictions.csv"} <= set(archive.namelist())
    app.click("Share the set-up")
    assert b'"horizon": 3' in app.download("Experiment file")
    app.page.keyboard.press("Escape")

    app.click("Name and note")
    app.box("Name").fill("**mine**")
    app.click("Save")
    expect(app.page.locator("h2").first).to_have_text("**mine**")
    app.click("Train longer")
    expect(app.page.locator("h2").first).to_have_text("**mine**, round 2")
    app.sees("Check on the test rows")
    expect(app.page.get_by_test_id("stDataFrame").first).to_contain_text("goes on from")
    app.click("Delete")
    app.click("Yes, delete")
    expect(app.page.locator("h2").first).to_have_text("**mine**")


def test_from_an_upload_to_a_dated_forecast(app):
    name = "*y* <b>$a$</b> :red[x] [l](http://a.b) :smile:"
    frame = wave(120, freq="MS", start="2011-01-01").rename(columns={"y": name})
    app.open()
    app.upload("**sales**.csv", frame.to_csv(index=False, sep=";", decimal=",").encode())
    expect(app.page.locator("h1")).to_have_text("**sales**.csv")
    expect(app.chart().locator(".ytitle")).to_have_text(name)
    app.go("Forecast")
    app.fill("Forecast the next periods", 6)
    app.click("Train and forecast")
    app.sees("refitted on all rows")
    heading = app.page.locator("h3").first.inner_text().replace("\u2060", "")
    assert heading == f"**sales**.csv: {name}"
    app.sees(re.compile(r"The total over 6 periods: .* \(80% interval: "))
    assert b'<h2 id="Coverage">' in app.download("Download the report")
    table = pd.read_csv(io.BytesIO(app.download("Download the forecast")), parse_dates=["time"])
    assert table["time"].tolist() == list(pd.date_range("2021-01-01", periods=6, freq="MS"))
    assert (table["lower"] < table["forecast"]).all()


def test_an_unclear_or_unusable_file_gets_a_question_or_a_cause(app):
    app.open()
    app.upload("empty.csv", b"a,b\n")
    expect(app.page.get_by_test_id("stAlertContentError")).to_contain_text(
        re.compile("no rows|header")
    )
    rows = "".join(f"01/{k:02}/2024,{k * k}\n" for k in range(1, 13))
    app.upload("unclear.csv", f"date,y\n{rows}".encode())
    app.click("day-first")
    app.sees("12 rows, 1 month apart")
    app.choose("Data", "Jena climate")
    app.sees("Download it")


def test_a_backtest_and_a_sweep(app):
    app.open(link("experiments", **QUICK, start="scratch"))
    app.click("Start")
    app.sees("Over 4 folds")
    app.sees("Backtest on 4 expanding folds")
    app.sees("Better than naive")
    app.sees("all 4 folds")
    app.click("Sweep", "radio")
    app.choose("Setting to vary", "Learning rate")
    app.fill("Learning rate: values", "0.001; 0.01")
    app.click("Start")
    wait_for(lambda: app.traces(1).get("model") == 2)
    app.runs_end()
    app.click("Train the best")
    app.sees("Check on the test rows")
