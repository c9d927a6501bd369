"""The combined baseline: a weighted mean of the others.

A short series has too few validation forecasts to pick a winner, and there the mean of ETS and
Theta is hard to beat. So the weights start from that, and follow validation as far as it has
evidence.
"""

from collections.abc import Mapping

import numpy as np

from forecasting.arrays import Floats
from forecasting.windows.datasets import Targets

# Before any evidence, for a forecast of the median and of the mean. Only what estimates a mean
# takes part in the latter.
PRIORS: dict[str, Mapping[str, float]] = {
    "median": {
        "ets": 0.42,
        "theta": 0.42,
        "damped": 0.2,
        "seasonal": 0.06,
        "linear": 0.03,
        "mean": 0.03,
        "naive": 0.02,
        "intermittent": 0.01,
        "constant": 0.01,
    },
    "mean": {"intermittent": 0.8, "ets": 0.42, "theta": 0.42, "linear": 0.03, "mean": 0.03},
}
# The regression counts rows, so it earns this only where the season does too. A clock change or a
# closed day would shift its peaks.
LINEAR_BY_ROWS = 0.2
FORECASTS_TO_STACK = 40  # With this many, half of the weight is fitted to validation outright.
POOLED_GAIN = 0.04  # Less than this, a fitted mixture gains from its one stretch of time alone.
PICKS = 20
SMALLEST_WEIGHT = 0.015


def weigh(
    priors: Floats,
    forecasts: Floats,
    targets: Targets,
    power: int,
    separate: float,
    pooled: bool = False,
) -> Floats:
    """[members] weights that add up to 1.

    Args:
        priors: [members]
        forecasts: [members, windows, steps] on validation windows.
        separate: how many of those windows do not overlap.
        pooled: whether they are of many series, and so mostly of one stretch of time.
    """
    if power == 1:  # One upheaval, such as a jump in the level, must not decide alone.
        # It is a window that even the better members miss.
        usual = np.quantile([targets.window_errors(each) for each in forecasts], 0.25, axis=0)
        typical = np.median(usual) or usual.mean() or 1
        damping = typical / np.maximum(usual, typical)
        targets = Targets(targets.values, targets.weights * damping[:, None])
    errors = np.array([targets.error(member, power) for member in forecasts])
    if not errors.min():
        return np.eye(len(priors))[np.argmax(priors * (errors == 0))]
    weights = priors * (errors.min() / errors) ** separate
    weights /= weights.sum()
    stacked = _stacked(
        weights, forecasts, targets, power, separate / (separate + FORECASTS_TO_STACK)
    )
    plain, fitted = (
        targets.error(np.tensordot(w, forecasts, 1), power) for w in (weights, stacked)
    )
    if not pooled or fitted < (1 - POOLED_GAIN) * plain:
        weights = stacked
    weights[weights < SMALLEST_WEIGHT] = 0
    return weights / weights.sum()


def _stacked(
    weights: Floats, forecasts: Floats, targets: Targets, power: int, share: float
) -> Floats:
    """The weights with a share of them given out again, by Caruana's ensemble selection: add
    whichever member helps most, again and again."""
    weights, pick = weights * (1 - share), share / PICKS
    total = np.tensordot(weights, forecasts, 1)
    for _ in range(PICKS):
        trials = ((total + pick * member) / (weights.sum() + pick) for member in forecasts)
        best = np.argmin([targets.error(trial, power) for trial in trials])
        weights[best] += pick
        total += pick * forecasts[best]
    return weights
