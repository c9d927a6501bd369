import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge as StockRidge

from forecasting.baselines.registry import Baselines
from tests.helpers import series_of, windows_of


@given(
    season=st.integers(2, 12),
    delay=st.integers(1, 30),
    step=st.integers(1, 3),
    horizon=st.integers(1, 5),
)
def test_simple_baselines_agree_with_an_obvious_loop(season, **window):
    y = np.random.default_rng(season).normal(size=200)
    baselines = Baselines(windows_of(series_of(y=y), lookback=6, season=season, **window))
    errors = {"naive": [], "seasonal": [], "constant": []}
    for origin in baselines.windows.origins["test"]:
        for k in range(window["horizon"]):
            target = earlier = origin + window["delay"] + k * window["step"]
            while earlier > origin:
                earlier -= season
            errors["naive"].append(abs(y[origin] - y[target]))
            errors["seasonal"].append(abs(y[earlier] - y[target]))
            errors["constant"].append(abs(np.median(y[:140]) - y[target]))
    for name, found in errors.items():
        assert baselines.mae(name, "test") == pytest.approx(np.mean(found))
    assert baselines.seasonal_is_naive == (errors["seasonal"] == errors["naive"])


def test_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    y, x = rng.normal(size=(2, 400)).cumsum(axis=1)
    windows = windows_of(series_of(y=y, x=x), lookback=5, delay=2, horizon=3, floor="none")

    def table(origins):
        past = np.array([y[t - 4 : t + 1] - y[t] for t in origins])
        return past, (x[origins, None] - x[:280].mean()) / x[:280].std()

    train, test = windows.origins["train"], windows.origins["test"]
    scale = np.sqrt(table(train)[0].var(axis=0).mean())
    inputs = [np.hstack([past / scale, others]) for past, others in map(table, (train, test))]
    baselines = Baselines(windows)
    stock = StockRidge(float(baselines.state("linear")["strength"]) * len(train)).fit(
        inputs[0], windows.actual(train) - y[train, None]
    )
    expected = stock.predict(inputs[1]) + y[test, None]
    np.testing.assert_allclose(baselines.predict("linear", test), expected, atol=1e-5)


def test_the_season_is_chosen_on_training_rows():
    rng = np.random.default_rng(0)
    daily, weekly = np.resize(rng.normal(size=24), 3_000), np.resize(rng.normal(size=168), 3_000)
    y = np.where(np.arange(3_000) < 2_100, weekly, 100 * daily)
    assert Baselines(windows_of(series_of("PT1H", y=y), lookback=4)).season == 168


def test_without_a_season_there_is_no_seasonal_baseline():
    baselines = Baselines(windows_of(series_of("P1Y", y=np.arange(50)), lookback=3))
    assert baselines.names == (
        "naive",
        "constant",
        "linear",
        "mean",
        "ets",
        "theta",
        "damped",
        "combined",
    )
    assert baselines.mae("seasonal", "test") is None


def test_the_constant_wins_on_rain():
    rng = np.random.default_rng(0)
    rain = rng.exponential(5, 2_000) * (rng.random(2_000) < 0.15)
    baselines = Baselines(windows_of(series_of("P1D", y=rain), lookback=14))
    assert baselines.best() == "constant"
    assert baselines.predict("linear", baselines.windows.origins["test"]).min() >= 0


def test_padding_does_not_spoil_the_linear_baseline():
    rng = np.random.default_rng(0)
    y = 100 + np.resize(rng.normal(0, 20, 12), 350) + rng.normal(size=350)
    padded = Baselines(
        windows_of(series_of("P1M", y=y), lookback=277, min_history=12, split=(80, 20, 0))
    )
    assert padded.mae("linear", "validation") < 1.5 * padded.mae("seasonal", "validation")
