"""What a newcomer meets first, and the set-up that must not get lost on the way."""

import re

import pytest
from playwright.sync_api import expect

from forecasting import api
from forecasting.runs.store.workspace import Store
from tests.browser.driver import bounds
from tests.browser.test_journey import link
from tests.helpers import ENDLESS, QUICK, stores, wait_for, wave

FORECAST = "chart => Array.from(chart._fullData.at(-1).y)"


@pytest.fixture(autouse=True)
def shared_home(server, monkeypatch):
    monkeypatch.setenv("LOOKBACK_HOME", str(server.home))


def test_the_tensor_shows_its_numbers_and_plays(app):
    table = wave(60).assign(y=range(100, 160))
    experiment = api.describe(table, lookback=5, min_history=2, delay=1, start="scratch")
    app.open(f"windows?setup={experiment.token()}")
    rows = app.page.locator("#tensor tr")
    expect(rows.nth(1).locator("td")).to_have_text(["0", "0", "0", "100", "101", "102"])
    app.sees("origin Mon 1 Mar 2021, 01:00")
    app.click("After scaling")  # The 42 training rows have a mean of 120.5 and a deviation of 12.1.
    expect(rows.nth(1).locator("td")).to_have_text(["0", "0", "0", "-1.69", "-1.61", "102"])
    app.button("▶ Play").click()
    expect(rows.last).to_be_hidden()
    expect(rows.nth(2)).to_be_visible()


def test_the_forecasts_replay_beside_the_curve_above_the_fold(app):
    app.open(link("train", **QUICK, start="scratch"))
    app.click("Train")
    app.sees("Against naive")
    app.sees("▶ Replay")
    (box,) = bounds(app.chart(1))
    assert box["y"] + box["height"] < 720
    trained = app.chart(1).evaluate(FORECAST)
    app.chart(1).locator(".slider-rail-touch-rect").click(position={"x": 3, "y": 8})
    app.sees("after epoch 0")
    wait_for(lambda: app.chart(1).evaluate(FORECAST) != trained)
    app.click("Show the code")
    app.sees("layers.GRU(8)")


def test_models_and_settings_survive_a_reload_and_a_new_tab(app):
    app.open(link("train", lookback=30, model="baseline"))
    app.choose("Models", "LSTM")
    app.page.reload()
    app.sees("LSTM 32")
    expect(app.page.get_by_role("link", name="Link to heading")).to_have_count(0)
    with app.page.context.expect_page() as opened:
        app.page.get_by_test_id("stTopNavLink").filter(has_text="Windows", visible=True).last.click(
            button="middle"
        )
    expect(opened.value.get_by_text("from the last 30 h")).to_be_visible()


def test_a_link_to_a_missing_file_keeps_its_settings_and_removing_asks(app, tmp_path, monkeypatch):
    content = wave(300, seed=5).to_csv(index=False).encode()
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("LOOKBACK_HOME", str(tmp_path / "elsewhere"))
        token = api.describe(Store().upload("mine.csv", content), lookback=17).token()
    app.open(f"?setup={token}")
    app.sees("Add the file, and the settings are kept")
    app.upload("mine.csv", content)
    app.sees("lookback 17")
    app.click("Remove this file")
    assert "mine.csv" in Store().uploads().values()
    app.click("Yes, remove it")
    app.sees("Watch a network train")
    assert "mine.csv" not in Store().uploads().values()


def test_another_store_keeps_the_window_and_resampling_says_what_it_cannot_keep(app):
    experiment = api.describe(stores(3), where={"store": "north 1"}, lookback=17)
    app.open(f"?setup={experiment.token()}")
    app.choose("store", "north 2")
    app.sees("lookback 17")
    app.unfold("Correct how it is read")
    app.choose("Resample to", "weeks")
    app.sees("have their defaults again: “Lookback”")


def test_a_refusal_stays_on_screen_with_its_control(app):
    app.open(link("windows"))
    app.unfold("Columns and derived features")
    app.fill("Lags", "abc")
    refusal = app.page.get_by_text("Each item of “Lags” must be a whole number, not 'abc'.")
    app.page.get_by_text("Errors to beat").scroll_into_view_if_needed()
    expect(refusal).to_be_in_viewport()
    app.fill("Lags", "24")
    expect(refusal).to_have_count(0)


def test_a_name_being_typed_outlasts_the_run_and_nothing_ticked_deletes_nothing(app):
    app.open(link("train", **ENDLESS))
    app.button("Train").click()
    app.sees("training, at most")
    app.go("Results")
    app.click("Name and note")
    app.box("Name").fill("half typed")
    Store().stop(api.runs()[0].id)
    app.sees("Restart")
    expect(app.box("Name")).to_have_value("half typed")
    app.click("Save")
    expect(app.page.locator("h2").first).to_have_text("half typed")
    expect(app.page.get_by_role("dialog")).to_have_count(0)
    app.click_cell(16)
    expect(app.button("Delete")).to_have_count(0)


def test_a_refit_follows_through_a_reload_and_an_edited_plan_moves_the_forecast(app):
    experiment = api.describe("shop", model="baseline", baseline="linear")
    app.open(f"forecast?setup={experiment.token()}")
    app.button("Train and forecast").click()
    app.page.wait_for_url(re.compile(r"forecast=\w"))
    app.page.reload()
    app.sees("refitted on all rows")
    app.fill("Search the 40 series", "cream")
    app.sees("which you can edit")
    app.click_cell(-40)
    app.page.keyboard.press("Enter")
    app.page.locator("#portal input").fill("3")
    app.page.keyboard.press("Enter")
    app.sees(re.compile("Your edits (raise|lower) it by"))
    app.draws("with the file's plan")
