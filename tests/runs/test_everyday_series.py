"""Kinds of series that are easy to get silently wrong, forecast as `lookback next` does.

The oracle is the series without its noise.
"""

import numpy as np
import pandas as pd
import pytest

from forecasting import api
from forecasting.errors import InputError
from forecasting.runs.loading import baselines_for
from tests.helpers import next_run, next_table, notes_of


def noise(count, size=1.0, seed=3):
    return np.random.default_rng(seed).normal(0, size, count)


def dated(values, freq="D", start="2021-02-01"):
    return pd.DataFrame({"date": pd.date_range(start, periods=len(values), freq=freq), "y": values})


@pytest.mark.parametrize(("start", "freq"), [(300, "D"), (410, "W")])
def test_a_balance_that_has_gone_or_is_heading_below_zero_goes_on(start, freq):
    line = start - 4.0 * np.arange(112)
    table = next_table(dated(line[:100] + noise(100), freq), 12)
    np.testing.assert_allclose(table["forecast"], line[100:], atol=12)


@pytest.mark.parametrize("seed", range(2))
def test_one_refund_does_not_let_counts_go_below_zero(seed):
    counts = np.random.default_rng(seed).poisson(np.linspace(25, 1, 250))
    counts[90] = -3
    assert next_table(dated(counts), 45)[["forecast", "lower"]].min(axis=None) >= 0


@pytest.mark.parametrize(("level", "rows", "freq"), [(20, 30, "D"), (900, 12, "D"), (160, 25, "W")])
def test_a_new_level_that_persists_is_forecast(level, rows, freq):
    values = np.r_[np.full(300, 100), np.full(rows, level)] + noise(300 + rows)
    table = next_table(dated(values, freq), 8)
    np.testing.assert_allclose(table["forecast"], level, atol=0.1 * abs(level - 100))


@pytest.mark.parametrize(
    ("freq", "season", "years", "periods"),
    [("MS", 12, 2, 5), ("MS", 12, 2, 12), ("ME", 12, 3, 12), ("QS", 4, 3, 4), ("MS", 12, 4, 24)],
)
def test_a_few_seasonal_years_give_their_shape(freq, season, years, periods):
    shape = np.resize([90, 70, 100, 180] if season == 4 else [*range(70, 125, 5), 210], 99)
    known = season * years
    table = next_table(dated(shape[:known] + noise(known, 3), freq, "2019-01-01"), periods)
    np.testing.assert_allclose(table["forecast"], shape[known:][:periods], rtol=0.12)


def test_weekdays_keep_their_shape_where_holidays_have_no_rows():
    days, shape = pd.bdate_range("2022-01-03", periods=280), np.array([50, 80, 80, 120, 400])
    days = days.delete([17, 58, 59, 131, 204, 262, 277])
    values = shape[days.day_of_week] + noise(len(days), 3)
    table = next_table(pd.DataFrame({"date": days, "y": values}), 8)
    np.testing.assert_allclose(table["forecast"], np.resize(shape, 8), rtol=0.1)


def test_short_saturdays_end_early_and_keep_their_own_level():
    hours = pd.date_range("2024-03-04", periods=24 * 7 * 9, freq="h")
    closing = np.array([18, 18, 18, 18, 18, 13, 0])[hours.day_of_week]
    hours = hours[(hours.hour >= 8) & (hours.hour < closing)]
    usual = 20 + 2 * hours.hour + 40 * (hours.day_of_week == 5)
    known = 8 * 55 - 3
    values = usual[:known] + noise(known)
    table = next_table(pd.DataFrame({"time": hours[:known], "y": values}), 8)
    assert pd.to_datetime(table["time"]).tolist() == hours[known:][:8].tolist()
    np.testing.assert_allclose(table["forecast"], usual[known:][:8], rtol=0.1)


@pytest.mark.parametrize("freq", ["BME", "BMS", "BQE"])
def test_business_days_stay_business_days(freq):
    whole = dated(100 + noise(49), freq, "2015-01-01")
    assert pd.to_datetime(next_table(whole[:40], 9)["time"]).tolist() == whole["date"][40:].tolist()


@pytest.mark.parametrize(("end", "options"), [("11-08", {}), ("11-02", {"timezone": "US/Eastern"})])
def test_a_peak_follows_the_local_clock(end, options):
    hours = pd.date_range(end=f"2024-{end} 12:00", periods=24 * 30, freq="h", tz="US/Eastern")
    values = 10 + 50 * (hours.hour == 17) + noise(len(hours))
    data = pd.DataFrame({"time": hours.map(pd.Timestamp.isoformat), "y": values})
    table = next_table(data, 72, **options)
    assert table["time"][table["forecast"] > 20].str[11:13].tolist() == ["17"] * 3


@pytest.mark.parametrize(("freq", "share"), [("MS", 0.4), ("W", 0.15), ("D", 0.5)])
def test_an_unfinished_last_period_is_left_out_and_forecast(freq, share):
    data = dated(7_000 + noise(50, 150), freq)
    assert "unfinished" not in notes_of(next_table(data, 4))
    data.loc[49, "y"] *= share
    table = next_table(data, 4)
    np.testing.assert_allclose(table["forecast"], 7_000, rtol=0.04)
    assert (table["time"][0], "unfinished" in notes_of(table)) == (
        data["date"][49].isoformat(),
        True,
    )


@pytest.mark.parametrize("seed", range(2))
def test_intermittent_demand_adds_up_with_or_without_its_zeros(seed):
    rng = np.random.default_rng(seed)
    units = (rng.random(500) < 0.25) * rng.integers(4, 13, 500)
    units[[0, -1]] = 8
    data = dated(units).rename(columns={"y": "units"})
    table, without_zeros = next_table(data, 30), next_table(data[units > 0], 30)
    assert table["forecast"].sum() == pytest.approx(30 * 0.25 * 8, rel=0.3)
    np.testing.assert_allclose(without_zeros["forecast"], table["forecast"])
    (total,) = table.attrs["totals"]
    assert 0 < total["lower"] < 60 < total["upper"] < 120


@pytest.mark.parametrize(("ahead", "unit"), [(1, 1), (3, 0.01)])
def test_a_column_that_repeats_the_future_is_left_out_and_named(ahead, unit):
    data = dated(50 + noise(300).cumsum())
    table = next_table(data.assign(later=data["y"].shift(-ahead) * unit), 1)
    assert table.eval("(upper - lower) / 2")[0] == pytest.approx(1.28, rel=0.3)
    assert "'later' repeats the target's future" in notes_of(table)


@pytest.mark.parametrize("kinds", [(0, 1), ("none", "leaflet")])
def test_planned_promotions_lift_their_days(kinds):
    promoted = np.random.default_rng(1).random(210) < 0.2
    promoted[[202, 207]] = True
    usual = 60 + 15 * (np.arange(210) % 7 > 4) + 45 * promoted
    data = dated(usual + noise(210, 3)).assign(promo=np.where(promoted, kinds[1], kinds[0]))
    data.loc[200:, "y"] = np.nan
    table = next_table(data, 10)
    np.testing.assert_allclose(table["forecast"], usual[200:], atol=8)
    assert "Known in advance: 'promo'" in notes_of(table)
    data.loc[204, "promo"] = np.nan
    with pytest.raises(InputError, match="'promo' has no value for 2021-08-24"):
        api.describe(data, periods=10, known=["promo"])


@pytest.mark.parametrize("rows", [2, 3, 4, 5, 7, 10, 13, 24, 30])
@pytest.mark.parametrize(("freq", "periods"), [("MS", 12), ("D", 1)])
def test_a_short_file_gets_a_forecast_and_an_interval(rows, freq, periods):
    table = api.forecast(next_run(dated(100 + noise(rows, 3, 5), freq), periods))
    assert len(table) == periods
    assert table.eval("0 <= lower < forecast < upper < 250").all()
    np.testing.assert_allclose(table["forecast"], 100, rtol=0.25)


@pytest.mark.parametrize("missing", [slice(0, 170), slice(110, 192)])
def test_a_late_start_or_a_long_gap_still_gets_a_forecast(missing):
    usual = 50 + 30 * (np.arange(207) % 7 == 2)
    data = dated(usual[:200] + noise(200)).assign(other=noise(200, seed=4))
    data.iloc[missing, 1] = np.nan
    table = api.forecast(next_run(data, 7, target="y"))
    np.testing.assert_allclose(table["forecast"], usual[200:], atol=5)


def test_another_file_with_the_same_dates_is_not_given_the_first_ones_season():
    usual = np.resize(100 + 10.0 * np.arange(12), 87)
    data = dated(usual[:84] + noise(84), "MS")
    table = api.forecast(next_run(data, 3), data.eval("y = y / 100"))
    np.testing.assert_allclose(table["forecast"], usual[84:] / 100, rtol=0.05)


@pytest.mark.parametrize("level", [0, 5, -2.5])
def test_a_constant_series_stays_constant(level):
    table = next_table(dated(np.full(60, level)), 5)
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], level, atol=1e-3)


@pytest.mark.parametrize("unit", [1e-90, 1e-20, 1e20, 1e97])
def test_the_unit_does_not_matter(unit):
    values = 50 + 10 * (np.arange(150) % 7) + noise(150)
    plain, scaled = (next_table(dated(values * each), 7).iloc[:, 1:] for each in (1, unit))
    np.testing.assert_allclose(scaled / unit, plain, rtol=1e-3)
    best = [baselines_for(api.describe(dated(values * each))).best() for each in (1, unit)]
    assert best[0] == best[1] != "naive"


@pytest.mark.parametrize("level", [0, 19.99])
def test_flat_training_rows_do_not_make_an_interval_vanish(level):
    values = np.r_[np.full(165, level), 20 + noise(35)]
    table = api.forecast(api.train(api.describe(dated(values), periods=3, model="baseline")))
    assert table.eval("1.5 < upper - lower < 15").all()


@pytest.mark.parametrize("unit", [1e-299, 1e200])
def test_values_beyond_the_limits_are_refused_with_the_way_out(unit):
    with pytest.raises(InputError, match="escale them"):
        next_table(dated((50 + noise(150)) * unit), 7)


def test_an_interval_on_a_straight_line_does_not_grow_with_thetas_half_slope():
    table = next_table(dated(5.0 * np.arange(120) + noise(120), "MS"), 18)
    assert table.eval("(upper - lower) / 2").max() < 4  # Theta ends 45 too low.


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "most"), [(30, 0.95), (120, 0.88)])
def test_the_intervals_of_random_walks_hold_and_are_cautious_after_few_rows(rows, most):
    covered = []
    for seed in range(25):
        walk = 100 + noise(rows + 6, seed=seed).cumsum()
        table = next_table(dated(walk[:rows], "MS"), 6)
        covered.append((table["lower"] <= walk[rows:]) & (walk[rows:] <= table["upper"]))
    assert 0.72 < np.mean(covered) < most
