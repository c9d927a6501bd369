"""Whether a model's errors are really lower than a baseline's."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from forecasting.arrays import Floats, Integers
from forecasting.config.base import Settings
from forecasting.data.panel import Panel
from forecasting.windows.datasets import overall

MIN_DIFFERENCE = 0.01
# With fewer forecasts that do not overlap, only a clear difference gets a verdict;
# with fewer than the second number, none does.
MIN_INDEPENDENT_TARGETS, FEWEST_TO_JUDGE = 20, 6
MOST_COSINES = 16
FEWEST_SERIES = 5


class Verdict(Settings):
    word: Literal["better", "worse", "level", "unclear"]
    skill: float | None  # the share of the baseline's error removed; None if that error is zero
    interval: tuple[float, float] | None  # 95%, of the error removed, in the error's units


@dataclass(frozen=True)
class Places:
    """Which series and period each of some windows of a panel belongs to."""

    series: Integers  # [windows]
    periods: Integers  # [windows]

    @classmethod
    def of(cls, panel: Panel, rows: Integers) -> Self | None:
        """None for a single series."""
        if panel.series_count == 1:
            return None
        return cls(panel.starts.searchsorted(rows, "right") - 1, panel.periods[rows])


def skill(error: float, baseline_error: float) -> float | None:
    return 1 - error / baseline_error if baseline_error else None


def judge(
    errors: Floats,
    baseline_errors: Floats,
    reach: int,
    power: int = 1,
    places: Places | None = None,
) -> Verdict:
    """Compare the [windows] errors of the same windows, which are in time order.

    Forecasts less than `reach` windows apart look ahead over the same rows, so they count as one.
    With the `places` of many series, `reach` counts periods.
    """
    gains = baseline_errors - errors
    own, other = overall(errors, power), overall(baseline_errors, power)
    margin = _pooled_margin(gains, reach, places) if places else margin_over_time(gains, reach)
    share = skill(own, other)
    if margin is None:
        return Verdict(word="unclear", skill=share, interval=None)
    # A difference of squares, divided by the sum of the roots, is the difference of the roots.
    units = ((own + other) or 1) ** (power - 1)
    low, high = (gains.mean() - margin) / units, (gains.mean() + margin) / units
    if abs(other - own) >= MIN_DIFFERENCE * other and (low > 0 or high < 0):
        return Verdict(word="better" if low > 0 else "worse", skill=share, interval=(low, high))
    if not places and len(gains) // reach < MIN_INDEPENDENT_TARGETS:
        return Verdict(word="unclear", skill=share, interval=None)
    return Verdict(word="level", skill=share, interval=(low, high))


def margin_over_time(values: Floats, reach: int) -> float | None:
    """Half the 95% interval of the mean of [windows] values, which may be autocorrelated.

    The variance comes from the slowest cosine waves in the values, and has as many degrees of
    freedom as there are waves (Lazarus, Lewis, Stock and Watson, 2018).
    """
    count = len(values)
    if count // reach < FEWEST_TO_JUDGE:
        return None
    waves = int(np.clip(min(0.4 * count ** (2 / 3), count / (3 * reach)), 2, MOST_COSINES))
    angles = np.pi * (np.arange(count) + 0.5) / count
    squares = [2 * np.mean(values * np.cos(wave * angles)) ** 2 for wave in range(1, waves + 1)]
    return _student(waves) * float(np.sqrt(np.mean(squares)))


def _pooled_margin(gains: Floats, reach: int, places: Places) -> float | None:
    """The wider of the margins across series and over time, as either may hide a shared cause."""
    periods, by_period = np.unique(places.periods, return_inverse=True)
    series, by_series = np.unique(places.series, return_inverse=True)
    spacing = max(1, (periods[-1] - periods[0]) // max(1, len(periods) - 1))
    totals = np.bincount(by_period, gains - gains.mean()) * len(periods) / len(gains)
    overlap = -(-reach // spacing)
    enough = len(periods) // overlap >= MIN_INDEPENDENT_TARGETS
    margins = [margin_over_time(totals, overlap) if enough else None]
    separate = len(series) * max(1, len(periods) * spacing // reach)
    if len(series) >= FEWEST_SERIES and separate >= MIN_INDEPENDENT_TARGETS:
        totals = np.bincount(by_series, gains - gains.mean()) * len(series) / len(gains)
        margins.append(_student(len(series) - 1) * totals.std(ddof=1) / np.sqrt(len(series)))
    return max((margin for margin in margins if margin is not None), default=None)


def _student(freedom: int) -> float:
    from scipy.special import stdtrit  # Slow to import.

    return float(stdtrit(freedom, 0.975))
