import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from forecasting.errors import InputError
from forecasting.windows.defaults import default_window
from forecasting.windows.pictures import staircase
from tests.helpers import series_of, windows_of

SPLITS = st.sampled_from([(70, 15, 15), (50, 25, 25), (80, 20, 0), (100, 0, 0)])


def by_obvious_loop(values, lookback, step, delay, horizon, min_history, split):
    rows = int(np.flatnonzero(~np.isnan(values))[-1]) + 1
    cuts = [0, rows * split[0] // 100, rows * (split[0] + split[1]) // 100, rows]
    found = {"train": [], "validation": [], "test": []}
    for origin in range(rows):
        inputs = list(range(origin, origin - lookback, -step))[::-1]
        targets = [origin + delay + k * step for k in range(horizon)]
        if inputs[0] < 0 and not (min_history and origin + 1 >= min_history):
            continue
        real = [row for row in inputs if row >= 0]
        for name, low, high in zip(found, cuts, cuts[1:], strict=False):
            if not all(low <= row < high for row in targets) or np.isnan(values[targets]).all():
                continue
            if 2 * sum(np.isnan(values[row]) for row in real) <= len(real):
                found[name].append((inputs, targets))
    return found


@given(
    rows=st.integers(40, 120),
    lookback=st.integers(1, 20),
    step=st.integers(1, 4),
    delay=st.integers(1, 5),
    horizon=st.integers(1, 3),
    min_history=st.none() | st.integers(1, 20),
    split=SPLITS,
    gaps=st.lists(st.tuples(st.integers(0, 119), st.integers(1, 8)), max_size=3),
)
def test_windows_agree_with_an_obvious_loop(rows, gaps, **window):
    assume((window["min_history"] or 0) <= window["lookback"])
    values = np.arange(rows, dtype=float)
    for first, length in gaps:
        values[first : first + length] = np.nan
    expected = by_obvious_loop(values, **window)
    if any(
        share and not found for share, found in zip(window["split"], expected.values(), strict=True)
    ):
        with pytest.raises(InputError):
            _ = windows_of(series_of(y=values), **window).origins
        return
    windows = windows_of(series_of(y=values), **window)
    for split, origins in windows.origins.items():
        inputs, targets = windows.layout.input_rows(origins), windows.layout.target_rows(origins)
        assert list(zip(inputs.tolist(), targets.tolist(), strict=True)) == expected[split]


@pytest.mark.parametrize(("lookback", "step", "delay"), [(3, 1, 1), (12, 3, 5), (10, 4, 2)])
def test_the_keras_arguments_give_the_same_windows(lookback, step, delay):
    import keras

    values = np.arange(60.0)
    windows = windows_of(
        series_of(y=values), lookback=lookback, step=step, delay=delay, split=(100, 0, 0)
    )
    dataset = eval(
        windows.layout.keras_code(), {"keras": keras, "inputs": values, "target": values}
    )
    inputs, targets = next(iter(dataset))
    origins = windows.origins["train"]
    np.testing.assert_array_equal(inputs, windows.history[windows.layout.input_rows(origins)])
    np.testing.assert_array_equal(targets, windows.actual(origins)[:, 0])


@pytest.mark.parametrize(
    ("window", "message", "mended"),
    [
        ({"lookback": 80}, "training split is too short.*lookback of at most 69", {"lookback": 69}),
        ({"lookback": 10, "delay": 65}, "training split.*delay of at most 60", {"delay": 60}),
        (
            {"lookback": 5, "horizon": 20},
            "validation split.*horizon of at most 15",
            {"horizon": 15},
        ),
    ],
)
def test_a_misfit_names_the_split_and_the_largest_setting_that_fits(window, message, mended):
    series = series_of(y=np.arange(100))
    with pytest.raises(InputError, match=message):
        windows_of(series, **window)
    assert min(map(len, windows_of(series, **window | mended).origins.values())) == 1


def test_the_staircase_shows_padding_by_position_and_not_by_value():
    windows = windows_of(
        series_of(y=[0, 0, 5, 0, 7, 8]), lookback=4, min_history=2, split=(100, 0, 0)
    )
    picture, nan = staircase(windows), np.nan
    expected = [[nan, nan, 0, 0], [nan, 0, 0, 5], [0, 0, 5, 0], [0, 5, 0, 7]]
    np.testing.assert_array_equal(picture.values, expected)
    np.testing.assert_array_equal(picture.targets[:, 0], [5, 0, 7, 8])


@given(
    rows=st.integers(10, 3_000), step=st.sampled_from([None, "PT1M", "PT1H", "P1D", "P1M", "P1Y"])
)
def test_the_default_window_always_fits(rows, step):
    series = series_of(step, y=np.arange(rows))
    windows = windows_of(series, **dict(default_window(series, {})))
    assert all(map(len, windows.origins.values()))


@pytest.mark.parametrize(
    ("step", "lookback", "delay"),
    [("PT1H", 168, 24), ("PT15M", 192, 96), ("P1D", 49, 1), ("P1M", 84, 1)],
)
def test_defaults_follow_the_shortest_season(step, lookback, delay):
    window = default_window(series_of(step, y=np.arange(2_500)), {})
    assert (window.lookback, window.step, window.delay, window.horizon) == (lookback, 1, delay, 1)


def test_a_very_long_split_is_scored_at_origins_that_all_lookbacks_share(monkeypatch):
    monkeypatch.setattr("forecasting.windows.windowed.MOST_SCORED_WINDOWS", 1_000)
    series = series_of("PT1H", y=np.arange(30_000.0))
    short, long = (windows_of(series, lookback=rows) for rows in (5, 48))
    origins = short.origins["test"]
    assert set(np.diff(origins)) == {11}
    assert len(origins) == pytest.approx(4_500 / 11, abs=1)
    assert np.ptp(np.bincount(origins % 168)) <= 1
    assert set(long.origins["test"]) <= set(origins)
    assert set(np.diff(short.origins["train"])) == {1}
