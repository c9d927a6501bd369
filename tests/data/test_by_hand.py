"""Long tables and plans, as people keep them in a spreadsheet. The clean table is the oracle."""

import io

import numpy as np
import pandas as pd
import pytest

from forecasting import api

DAYS = pd.date_range("2024-01-01", periods=60)
PLANNED = 10


def shops():
    index = pd.MultiIndex.from_product([DAYS, ["North", "South"], ["Cocoa", "Coffee", "Tea"]])
    frame, random = index.to_frame(False, ["date", "store", "item"]), np.random.default_rng(0)
    units, prices = random.poisson(30, len(frame)), random.choice([2.5, 2.75], len(frame))
    return frame.assign(units=units, price=prices)


def plan():
    random = np.random.default_rng(0)
    promo = (np.arange(len(DAYS)) % 4 == 1).astype(int)
    sales = np.where(DAYS[-PLANNED] > DAYS, random.poisson(100 + 50 * promo), np.nan)
    return pd.DataFrame({"date": DAYS, "sales": sales, "price": 4.5 - promo, "promo": promo})


def csv(frame):
    return frame.to_csv(index=False)


def assert_same(panel, clean):
    pd.testing.assert_frame_equal(panel.values, clean.values, check_like=True)
    pd.testing.assert_frame_equal(panel.ids, clean.ids)
    pd.testing.assert_index_equal(panel.times, clean.times)
    assert panel.default_target == clean.default_target


@pytest.mark.parametrize("keys", [["date", "store", "item"], ["store", "item", "date"]])
def test_merged_cells_stand_for_their_rows(opened, keys):
    workbook = io.BytesIO()
    shops().set_index(keys).sort_index().to_excel(workbook, merge_cells=True)
    assert_same(opened(workbook.getvalue()), opened(csv(shops())))


@pytest.mark.parametrize("subtotal", ["", ",Total,,180,\n", ",,,180,\n"])
def test_a_date_that_is_written_once_stands_for_its_rows(opened, subtotal):
    groups = [
        day.assign(date=day["date"].mask(day["date"].duplicated())).to_csv(
            index=False, header=False
        )
        for _, day in shops().groupby("date")
    ]
    text = csv(shops()[:0]) + "".join(group + subtotal for group in groups)
    assert_same(opened(text), opened(csv(shops())))
    assert subtotal or opened(text, plain_cells=True).rows == len(DAYS)


def test_a_date_that_is_written_once_beside_the_times_of_day(opened):
    times = pd.date_range("2024-01-01", periods=24 * 5, freq="h")
    dates = np.where(times.hour == 0, times.strftime("%Y-%m-%d"), "")
    load = np.random.default_rng(0).normal(50, 5, len(times)).round(1)
    panel = opened(csv(pd.DataFrame({"date": dates, "time": times.strftime("%H:%M"), "y": load})))
    assert (list(panel.times), list(panel.values["y"])) == (list(times), list(load))


def test_remarks_and_seldom_measurements_are_not_filled_down(opened):
    frame = plan()
    frame.insert(1, "holiday", pd.Series({0: "New Year", 14: "Founders' Day", 40: "Carnival"}))
    frame.insert(0, "stock", pd.Series({0: 900, 30: 700}))
    panel = opened(csv(frame))
    assert panel.values["stock"].count() == 2
    assert (panel.labels["holiday"] == "New Year").sum() == 1


def test_a_blank_id_among_repeated_ones_is_a_series_of_its_own(opened):
    frame = shops().replace({"item": {"Coffee": ""}}).query("item != 'Tea'")
    assert set(opened(csv(frame)).ids["item"]) == {"Cocoa", ""}


@pytest.mark.parametrize("mark", ["1", "x", "X", "yes", "TRUE", "Y", "✓"])
def test_a_blank_among_marks_is_0(opened, mark):
    marked = csv(plan().assign(promo=np.where(plan()["promo"], mark, "")))
    assert_same(opened(marked), opened(csv(plan())))
    plain = opened(marked, plain_cells=True).values
    assert "promo" not in plain or plain["promo"].count() == plan()["promo"].sum()


def test_events_that_are_written_on_their_days_are_known_in_advance(tmp_path):
    event = np.where(plan()["promo"], np.where(plan()["sales"].isna(), "Fair", "fair"), "")
    plan().drop(columns="promo").assign(event=event).to_csv(tmp_path / "plan.csv", index=False)
    labels = api.load(tmp_path / "plan.csv").labels["event"]
    assert labels.tolist() == np.where(plan()["promo"], "fair", "(blank)").tolist()
    assert api.describe(tmp_path / "plan.csv", periods=PLANNED).window.known == ("price", "event")


def test_dates_that_go_on_past_the_ids_make_no_series(opened):
    more = pd.DataFrame({"date": DAYS[-1] + pd.to_timedelta(range(1, 8), "D")})
    assert_same(opened(csv(pd.concat([shops(), more]))), opened(csv(shops())))


def test_the_amount_is_the_target_whatever_comes_first(opened):
    assert (
        opened(csv(shops()[["date", "store", "item", "price", "units"]])).default_target == "units"
    )
    past = plan().dropna()
    assert opened(csv(past[["date", "promo", "sales"]])).default_target == "sales"
    assert opened(csv(past[["date", "price", "sales"]])).default_target == "price"


def test_a_plan_with_a_target_of_0_gets_a_note(opened):
    assert f"ends with {PLANNED} periods of 0" in " ".join(opened(csv(plan().fillna(0))).notes)
    nights = plan().assign(sales=np.arange(len(DAYS)) % 12 < 6).astype({"sales": int})
    assert not opened(csv(nights)).notes


def test_a_pivot_with_days_across_has_its_outer_ids_once(opened):
    wide = shops().pivot_table("units", ["store", "item"], "date").rename(columns=str).reset_index()
    pivot = wide.assign(store=wide["store"].mask(wide["store"].duplicated()))
    assert_same(opened(csv(pivot), wide="series"), opened(csv(wide), wide="series"))
