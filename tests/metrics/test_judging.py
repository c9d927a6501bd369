import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn import metrics

from forecasting.baselines.registry import Baselines
from forecasting.metrics.diagnosis import Predictions
from forecasting.metrics.intervals import Misses, calibrate
from forecasting.metrics.patterns import autocorrelation, profile
from forecasting.metrics.verdicts import judge
from tests.helpers import series_of, windows_of


@pytest.mark.parametrize(
    ("factor", "count", "reach", "word"),
    [
        (0.9, 500, 1, "better"),
        (1.1, 500, 1, "worse"),
        (0.995, 500, 1, "level"),  # certain, but under 1%
        (1.0, 500, 1, "level"),
        (0.5, 5, 1, "unclear"),
        (1.0, 19, 1, "unclear"),
        (1.0, 20, 1, "level"),
        (0.5, 6, 1, "better"),
        (0.5, 143, 24, "unclear"),
    ],
)
def test_verdicts(factor, count, reach, word):
    baseline = np.random.default_rng(0).uniform(1, 2, count)
    found = judge(factor * baseline, baseline, reach)
    assert (found.word, found.skill) == (word, pytest.approx(1 - factor))


def test_equally_good_forecasts_with_overlapping_errors_are_seldom_told_apart():
    rng, reach = np.random.default_rng(0), 24

    def errors():
        return np.abs(np.convolve(rng.normal(size=2_000), np.ones(reach), "valid"))

    words = [judge(errors(), errors(), reach).word for _ in range(100)]
    assert words.count("level") >= 88  # 95 by design


def test_a_perfect_baseline_divides_nothing_by_zero():
    assert judge(np.zeros(50), np.zeros(50), 1).word == "level"
    assert judge(np.ones(50), np.zeros(50), 1).word == "worse"


def half_widths(errors, level):
    """[steps] the interval around forecasts with these [windows, steps] errors."""
    misses = Misses(errors, np.ones((*errors.shape, 2)), np.ones(len(errors)), None, len(errors))
    return calibrate(misses, "smoothing", None, True).intervals[level].half_widths


@pytest.mark.parametrize("level", [50, 80, 95])
def test_with_many_errors_an_interval_takes_their_quantile_at_each_step(level):
    errors = np.random.default_rng(0).uniform(-1, 1, (5_000, 2)) * [1, 10]
    assert half_widths(errors, level) == pytest.approx([level / 100, level / 10], rel=0.07)


def test_with_no_errors_the_levels_stand_to_each_other_as_students():
    widths = [half_widths(np.zeros((0, 2)), level)[0] for level in (50, 80, 95)]
    students = stats.t(5).ppf([0.75, 0.9, 0.975])
    assert widths == pytest.approx(students / students[1], rel=1e-3)


@pytest.mark.parametrize(("correlation", "count"), [(0, 20), (0.5, 52), (0.9, 2_000)])
def test_with_no_true_difference_a_verdict_is_wrong_at_most_7_times_in_100(correlation, count):
    noise = np.random.default_rng(0).normal(size=(2_000, 200 + count))
    gains = lfilter([1], [1, -correlation], noise)[:, 200:]
    low, high = np.transpose([judge(100 - gain, np.full(count, 100), 1).interval for gain in gains])
    rate = np.mean((low > 0) | (high < 0))
    assert 0.03 <= rate <= 0.07


@pytest.mark.parametrize(("forecasts", "reach"), [(6, 1), (6, 28), (15, 14)])
def test_few_forecasts_settle_a_clear_difference_and_seldom_invent_one(forecasts, reach):
    count = forecasts * reach
    noise = np.random.default_rng(0).normal(size=(1_000, count + reach))
    gains = lfilter(np.ones(reach), [reach**0.5], noise)[:, reach:]

    def words(gain):
        return np.array([judge(100 - gain - g, np.full(count, 100), reach).word for g in 5 * gains])

    assert np.mean(words(0) == "unclear") > 0.93
    assert np.mean(words(30) == "better") > 0.95


@pytest.fixture
def held_out():
    rng = np.random.default_rng(0)
    series = series_of("PT1H", y=rng.normal(size=1_200).cumsum())
    baselines = Baselines(windows_of(series, lookback=5, horizon=3, season=24))
    origins = baselines.windows.origins["validation"]
    return Predictions(
        baselines,
        origins,
        baselines.windows.actual(origins) + rng.normal(0.5, 1, (len(origins), 3)),
    )


def test_metrics_agree_with_scikit_learn(held_out):
    actual, values, y = held_out.actual.ravel(), held_out.values.ravel(), held_out.windows.observed
    mae = metrics.mean_absolute_error(actual, values)
    expected = {
        "MAE": mae,
        "RMSE": metrics.root_mean_squared_error(actual, values),
        "MASE": mae / metrics.mean_absolute_error(y[24:840], y[: 840 - 24]),
        "bias": values.mean() - actual.mean(),
    }
    assert held_out.metrics().loc["model"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("grouping", ["horizon step", "hour", "weekday", "month"])
def test_error_breakdowns_agree_with_an_obvious_loop(held_out, grouping):
    groups = {}
    for origin, values in zip(held_out.origins, held_out.values, strict=True):
        for step, value in enumerate(values, 1):
            time = held_out.windows.panel.times[origin + step]
            key = {
                "horizon step": step,
                "hour": time.hour,
                "weekday": time.weekday(),
                "month": time.month,
            }
            groups.setdefault(key[grouping], []).append(
                abs(value - held_out.windows.observed[origin + step])
            )
    expected = {key: np.mean(errors) for key, errors in groups.items()}
    assert held_out.errors_by(grouping)["model"].to_dict() == pytest.approx(expected)


def test_the_worst_windows_are_separate_episodes(held_out):
    held_out.values[[50, 51, 120]] += np.array([[90], [80], [70]])
    assert held_out.worst(2).tolist() == [50, 120]


def test_a_copy_of_the_last_input_is_recognised(held_out):
    copy = Predictions(held_out.baselines, held_out.origins, held_out.baseline("naive") + 0.01)
    assert copy.repeats_last_input
    assert not held_out.repeats_last_input


def test_autocorrelation_agrees_with_an_obvious_loop():
    values = np.random.default_rng(0).normal(size=256).cumsum()
    centred = values - values.mean()
    expected = [centred[lag:] @ centred[: 256 - lag] / (centred @ centred) for lag in range(256)]
    np.testing.assert_allclose(autocorrelation(values, 999), expected, atol=1e-9)


def test_a_profile_averages_each_hour():
    series = series_of("PT1H", y=np.arange(72))
    assert profile(series, "y", "hour")["mean"].tolist() == list(range(24, 48))
