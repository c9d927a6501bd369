"""Prediction intervals: a width that follows the conditions, calibrated on held-back errors.

The 80% widths come from the network's quantiles or, without those, from the classical models.
Calibration stretches them by step ahead, by hour or weekday, and then by level. It follows the
errors as far as there are enough of them, and otherwise theory. Errors grow and shrink with the
time of year, so one long series' intervals then keep correcting themselves by their own misses.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from forecasting.arrays import Floats, Integers, spread
from forecasting.config.base import Settings
from forecasting.errors import InputError

LEVELS = (50, 80, 90, 95)
DEFAULT_LEVEL = 80
# With this many forecasts that do not overlap, errors and theory count alike: for the overall
# width, and for how it differs between steps or hours.
FORECASTS_FOR_WIDTH, FORECASTS_FOR_SHAPE = 15, 5
# Real errors have heavy tails: these are the half-widths of Student's t with 5 degrees of freedom.
STUDENT = {50: 0.727, 80: 1.476, 90: 2.015, 95: 2.571}
# How far one forecast's excess of misses moves the logarithm of the width: that of all hours or
# weekdays, and that of its own.
SHARED_RATE, GROUP_RATE = 0.1, 0.1
FORECASTS_TO_TRACK, MOST_CORRECTIONS = 30, 240
WIDEST_CORRECTION = 4
GROUPS = 24
# Without quantiles, the 80% width has two parts: so many of ETS's deviations, and so many times the
# baselines' disagreement, since a model's own errors leave out that it may be the wrong model.
DEVIATIONS, DISAGREEMENTS = 1.05, 2.4

# A stored calibration multiplies the widths of its basis, so other widths need another name.
Basis = Literal["quantiles", "smoothing", "fixed"]


class Interval(Settings):
    half_widths: list[float]  # [steps] multiples of the basis' width
    total: float | None  # the same for the total over the horizon
    test_coverage: float | None = None
    # [moments, groups] what the widths are multiplied by, from each of the calibration's moments on
    corrections: tuple[tuple[float, ...], ...] = ()


class Calibration(Settings):
    basis: Basis  # "fixed" is a width of one of the target's units
    windows: int  # how many windows' errors it rests on
    held_back: bool  # whether those windows chose nothing
    grouping: str | None = None  # "hour" or "weekday" of the target
    group_factors: tuple[float, ...] = ()
    moments: tuple[int, ...] = ()  # when the intervals were corrected, as `Predictions.moments`
    intervals: dict[int, Interval]

    def factors(self, level: int, groups: Integers | None) -> Floats:
        """[steps] or [windows, steps] the multiples of the basis' widths, before any correction."""
        factors = np.array(self.intervals[level].half_widths)
        if self.grouping and groups is not None:
            return factors * np.array(self.group_factors)[groups]
        return factors

    def corrections(self, level: int, moments: Integers, groups: Integers | None) -> Floats:
        """[windows, steps or 1] the latest correction at or before each origin's moment."""
        if not self.moments:
            return np.ones((len(moments), 1))
        table = np.array(self.intervals[level].corrections)
        table = np.vstack([np.ones_like(table[0]), table])
        latest = np.searchsorted(self.moments, moments, "right")
        return table[latest[:, None], 0 if groups is None else groups]


@dataclass(frozen=True)
class Misses:
    """The errors to calibrate on."""

    errors: Floats  # [windows, steps] actual less forecast, NaN where missing
    widths: Floats  # [windows, steps, 2]
    total_widths: Floats  # [windows]
    groups: Integers | None  # [windows, steps]
    separate: float  # how many of the forecasts do not overlap

    @property
    def relative(self) -> Floats:
        """[windows, steps] each error over the width on its side."""
        widths = np.where(self.errors < 0, self.widths[..., 0], self.widths[..., 1])
        return np.abs(self.errors) / np.where(widths > 0, widths, np.nan)


def check_level(level: int) -> None:
    if level not in LEVELS:
        raise InputError(f"The level must be one of {', '.join(map(str, LEVELS))}, not {level}.")


def classical_widths(deviations: Floats, disagreements: Floats) -> Floats:
    """[windows, steps] half of the 80% interval, before calibration."""
    return np.hypot(DEVIATIONS * deviations, DISAGREEMENTS * disagreements)


def calibrate(misses: Misses, basis: Basis, grouping: str | None, held_back: bool) -> Calibration:
    relative, steps = misses.relative, misses.errors.shape[1]
    by_step = _factors(relative, np.broadcast_to(np.arange(steps), relative.shape), steps, misses)
    relative = relative / by_step
    by_group: Floats = np.zeros(0)
    if misses.groups is not None:
        by_group = _factors(relative, misses.groups, GROUPS, misses)
        relative = relative / by_group[misses.groups]
    total_widths = np.where(misses.total_widths > 0, misses.total_widths, np.nan)
    totals = np.abs(misses.errors.sum(axis=1)) / total_widths
    intervals = {}
    for level in LEVELS:
        theory = STUDENT[level] / STUDENT[80]
        intervals[level] = Interval(
            half_widths=(by_step * _multiple(relative, level, theory, misses.separate)).tolist(),
            total=_multiple(totals, level, theory, misses.separate),
        )
    return Calibration(
        basis=basis,
        windows=len(relative),
        held_back=held_back,
        grouping=grouping,
        group_factors=tuple(by_group.tolist()),
        intervals=intervals,
    )


def track(
    calibration: Calibration, misses: Misses, made: Integers, due: Integers, since: int
) -> Calibration:
    """Adaptive conformal inference (Gibbs and Candès, 2021): walk through the errors in time order,
    widening after too many misses and narrowing after too few. No error counts before it is due.

    Args:
        made: [windows] the moment of each origin, rising.
        due: [windows, steps] the moment of each target.
        since: the moment from which corrections are kept. The last one always is.
    """
    relative = misses.relative
    usable = np.isfinite(relative)
    if misses.separate < FORECASTS_TO_TRACK or not usable.any():
        return calibration
    count = min(int(misses.separate), MOST_CORRECTIONS)
    moments = np.unique([*spread(made, count), due[usable].max()])
    groups = np.zeros(relative.shape, int) if misses.groups is None else misses.groups
    made_in = np.broadcast_to(moments.searchsorted(made, "right")[:, None] - 1, relative.shape)
    known_at = moments.searchsorted(due[usable])
    order = known_at.argsort(kind="stable")
    made_in, groups = made_in[usable][order], groups[usable][order]
    needed = np.array(
        [(relative / calibration.factors(level, misses.groups))[usable][order] for level in LEVELS]
    )
    allowed = 1 - np.array(LEVELS)[:, None] / 100
    # A miss is rare at a high level, so each counts for more. A correction may span many forecasts.
    pace = 0.4 / np.sqrt(allowed * (1 - allowed)) * np.sqrt(min(misses.separate / count, 9))
    logs = np.zeros((len(LEVELS), len(moments), 1 if misses.groups is None else GROUPS))
    ends = known_at[order].searchsorted(np.arange(len(moments)), "right")
    for now in range(1, len(moments)):
        new, change = slice(ends[now - 1], ends[now]), np.zeros_like(logs[:, now])
        if len(seen := groups[new]):
            excess = (needed[:, new] > np.exp(logs[:, made_in[new], seen])) - allowed
            sums = np.array([np.bincount(seen, each, logs.shape[2]) for each in excess])
            own = sums / np.maximum(np.bincount(seen, minlength=logs.shape[2]), 1)
            change = pace * (SHARED_RATE * excess.mean(axis=1, keepdims=True))
            change = change + pace * GROUP_RATE * own * (misses.groups is not None)
        limit = np.log(WIDEST_CORRECTION)
        logs[:, now] = np.clip(logs[:, now - 1] + change, -limit, limit)
    first = min(max(int(moments.searchsorted(since, "right")) - 1, 0), len(moments) - 1)
    intervals = {
        level: calibration.intervals[level].changed(
            corrections=np.exp(each[first:]).round(3).tolist()
        )
        for level, each in zip(LEVELS, logs, strict=True)
    }
    return calibration.changed(moments=moments[first:].tolist(), intervals=intervals)


def _multiple(relative: Floats, level: int, theory: float, separate: float) -> float:
    """The multiple of the width that holds `level` percent of the relative errors."""
    relative = relative[np.isfinite(relative)]
    if not len(relative):
        return theory
    # A small sample's quantile is too low on average, as in conformal prediction.
    found = float(np.quantile(relative, min(1, level / 100 * (1 + 1 / len(relative)))))
    # Errors far beyond the theory show that it is wrong here, however few they are.
    evidence = separate * max(1, found / theory) ** 2
    trust = evidence / (evidence + FORECASTS_FOR_WIDTH)
    if not found:
        return (1 - trust) * theory
    return float(found**trust * theory ** (1 - trust))


def _factors(relative: Floats, groups: Integers, count: int, misses: Misses) -> Floats:
    """[count] how much larger than usual the errors of each group are."""
    usable = np.isfinite(relative)
    if not relative[usable].any():
        return np.ones(count)
    values = np.minimum(relative[usable], np.quantile(relative[usable], 0.98) or np.inf)
    sizes = np.bincount(groups[usable], minlength=count)
    ratios = np.bincount(groups[usable], values, count) / np.maximum(sizes, 1) / values.mean()
    evidence = np.maximum(misses.separate * np.minimum(1, sizes / len(relative)), 1e-9)
    logs = np.log(np.where(sizes, np.maximum(ratios, 0.02), 1))
    # Differences between groups count as far as they exceed what chance would give.
    noise = values.var() / values.mean() ** 2 / evidence
    real = max(0.0, float(np.mean((logs**2 - noise)[sizes > 0])))
    few = evidence / (evidence + FORECASTS_FOR_SHAPE)
    return np.exp(logs * few * real / np.maximum(real + noise, 1e-12))
