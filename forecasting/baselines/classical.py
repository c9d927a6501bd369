"""ETS and Theta: fitted once for each series on its training rows, then filtered forward.

Both divide a series by fixed seasonal factors, or not, and smooth what is left. ETS picks the
form and the rates with the lowest AICc. Theta is simple smoothing with half of the long-run slope
as its drift (Hyndman and Billah, 2003).
"""

import hashlib
import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache, cached

from forecasting.arrays import Floats, Integers, gather
from forecasting.baselines import smoothing
from forecasting.baselines.smoothing import Rates
from forecasting.baselines.state import State
from forecasting.windows.seasons import Season, calendar_seasons
from forecasting.windows.windowed import Windows

if TYPE_CHECKING:
    from forecasting.baselines.registry import Baselines

# The rates are fitted on the newest training periods, so that a long series is no slower.
FIT_PERIODS, FIT_SEASONS = 1_000, 6
CELLS_AT_ONCE = 24_000  # series times candidates; more would leave the processor's cache
FEWEST_SERIES_FOR_ARRAYS = 16
NOISELESS = 1e-3  # errors below this share of the changes
# A model fitted on few rows errs more on new ones than on those: twice as much with this many.
ROWS_OF_DOUBT = 20
NO_SEASON = Season(rows=1)
REMEMBERED_BYTES = 16e6

ALPHAS = (0.002, 0.02, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
# The share of the long-run slope that is drift, beta over alpha, and phi.
TRENDS = ((0, 0, 0), (1, 0, 0), (0, 0.05, 0.98), (0, 0.15, 0.95), (0, 0.3, 0.85))
GAMMAS = (0, 0.1, 0.3)  # over 1 - alpha


def _candidates(trends: Any, gammas: Any, forms: Any) -> Floats:
    """[7, candidates]: the fields of `Rates`, whether it is multiplicative, and its parameters."""
    rows = [
        (a, a * beta, (1 - a) * gamma, phi, drift, form, drift + 2 * bool(beta) + bool(gamma))
        for form, (drift, beta, phi), gamma, a in itertools.product(forms, trends, gammas, ALPHAS)
    ]
    return np.array(rows, np.float32).T


ETS = _candidates(TRENDS, GAMMAS, (0, 1))
DAMPED = _candidates([trend for trend in TRENDS if trend[1]], GAMMAS, (0, 1))
THETA = _candidates([(0.5, 0, 0)], [0], [1])


def _content(*arguments: Any) -> tuple[object, ...]:
    """A cache key. A new lookback seldom changes what is smoothed, and then repeats no work."""
    arrays = map(np.ascontiguousarray, arguments)
    return tuple((array.shape, hashlib.sha256(array.data).digest()) for array in arrays)


def _bytes(state: State) -> int:
    return 2_000 + sum(part.nbytes for part in state.values())


def smoothing_season(windows: Windows) -> Season:
    """A year of days or hours has too many places to learn each, so a shorter season is taken."""
    season = windows.season or NO_SEASON
    if season.cycle is None and season.rows > 100 and not windows.window.season:
        return next((s for s in calendar_seasons(windows.panel) if s.cycle), NO_SEASON)
    return season


def fit(baselines: "Baselines", candidates: Floats) -> State:
    """For each series: its `rates`, the `factors` and `seasonal` states of each phase, and `sigma`,
    the deviation of an error where the recent level to the `power` is 1."""
    windows, season = baselines.windows, smoothing_season(baselines.windows)
    training = windows.training_only(baselines.effects.observed)
    phases, count = windows.same_phase(season).phases, season.phase_count(windows.panel)
    levels, stop, parts = _recent_levels(baselines), windows.layout.bounds["train"].stop, []
    for block in _blocks(windows, max(1, CELLS_AT_ONCE // candidates.shape[1])):
        last = max(min(stop, block.stop), block.start + 1)
        span = slice(max(block.start, last - max(FIT_PERIODS, FIT_SEASONS * season.rows)), last)
        values, recent = block.dense(training, span), block.dense(levels, span)
        parts.append(_fit_block(values, recent, phases[span], season.rows, count, candidates))
    state = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    # A series with next to no training rows is taken to err like the others.
    unfitted, relative = np.isnan(state["sigma"]), state.pop("relative_sigma")
    typical = np.median(relative[~unfitted]) if not unfitted.all() else 0.25
    state["sigma"][unfitted], state["power"][unfitted] = typical, 1
    return state


@cached(LRUCache(REMEMBERED_BYTES, _bytes), _content, threading.Lock())
def _fit_block(
    values: Floats, levels: Floats, phases: Integers, season: int, count: int, candidates: Floats
) -> State:
    """`values` and recent `levels` are [periods, series]; `count` is the number of phases."""
    series, seen = np.arange(values.shape[1]), np.isfinite(values).sum(axis=0)
    unit = smoothing.mean(np.abs(values))
    unit[unit == 0] = 1
    values, levels = values / unit, np.maximum(np.nan_to_num(levels / unit), 0.05)
    factors, seasonal = _seasonal_forms(values, phases, season, count)
    adjusted = values[:, None] / factors[phases]  # [periods, forms, series]
    plain = adjusted - seasonal[phases]
    power = _error_power(np.diff(plain[:, 1], axis=0), levels[:-1], values)
    earlier_levels = np.concatenate([levels[:1], levels[:-1]])
    weights = factors[phases] / (earlier_levels**power)[:, None]

    # From here on the axes are [forms, candidates of a form, series].
    forms = np.unique(candidates[5]).astype(int)
    *rates, _, parameters = candidates.reshape(7, len(forms), -1, 1)
    rates[4] = (
        rates[4] * np.array([smoothing.long_run_slope(plain[:, form]) for form in forms])[:, None]
    )
    offset = smoothing.mean(values)  # taken off, so that 32 bits are enough for small changes

    def single(array: Floats) -> Floats:
        return array[:, forms, None].astype(np.float32)

    shape = rates[4].shape
    grid = Rates(*(np.broadcast_to(rate, shape).astype(np.float32, order="C") for rate in rates))
    periods = zip(*smoothing.columns_for(single(adjusted - offset)), phases, strict=True)
    squares = np.zeros(shape, np.float32)
    steps = smoothing.smooth(grid, list(single(seasonal)), periods)
    for (error, *_), weight in zip(steps, single(weights), strict=True):
        error *= weight
        squares += error * error
    free = np.maximum(seen - parameters - 3, 0.01)
    aicc = seen * np.log(squares + 1e-12) + 2 * (parameters + 2) * seen / free
    form, best = np.divmod(
        np.nan_to_num(aicc, nan=np.inf).reshape(-1, len(series)).argmin(0), shape[1]
    )

    chosen = np.array([rate[form, best, series] for rate in grid], float)
    chosen[4] *= unit
    chosen[0, seen < 3] = 0.3
    factors, seasonal = factors[:, forms[form], series].T, seasonal[:, forms[form], series].T
    estimated = 2 + parameters[form, best, 0] + (season - 1) * (np.ptp(factors + seasonal, 1) > 0)
    variance = squares[form, best, series] / np.maximum(seen - estimated, seen / 4 + 1e-9)
    sigma = np.where(seen < 3, np.nan, np.sqrt(variance))
    return {
        "rates": chosen.T,
        "factors": factors.astype(np.float32),
        "seasonal": seasonal * unit[:, None],
        "sigma": sigma * unit ** (1 - power),
        "relative_sigma": sigma,
        "power": power,
        "count": seen,
        "least_level": 0.05 * unit * (seen > 0),
    }


def _seasonal_forms(
    values: Floats, phases: Integers, season: int, count: int
) -> tuple[Floats, Floats]:
    """Factors and additive states [phases, 2, series] of the additive and the multiplicative form.

    A series that is not positive, or swings too far, has the additive form twice.
    """
    factors, seasonal = np.ones((count, 2, values.shape[1])), np.zeros((count, 2, values.shape[1]))
    if 1 < season < len(values):
        trend = smoothing.trend_cycle(values, season)
        additive = smoothing.seasonal_pattern(values - trend, phases, count)
        ratios = values / np.where(trend > 0, trend, np.nan)
        shares = 1 + smoothing.seasonal_pattern(ratios, phases, count)
        positive = ~(values < 0).any(axis=0) & (shares.min(axis=0) > 0.05)
        factors[:, 1] = np.where(positive, shares, 1)
        seasonal[:, 0], seasonal[:, 1] = additive, np.where(positive, 0, additive)
    return factors, seasonal


def _error_power(changes: Floats, levels: Floats, values: Floats) -> Floats:
    """[series] 0, 0.5 or 1: the power of the level that the size of the changes follows best."""
    powers = np.array([0, 0.5, 1])
    levels = np.where(np.isnan(changes), np.nan, levels)
    misfits = [
        np.log(smoothing.mean(np.abs(changes) / levels**power) + 1e-12)
        + power * smoothing.mean(np.log(levels))
        for power in powers
    ]
    return powers[np.argmin(misfits, axis=0)] * ~(values < 0).any(axis=0)


@dataclass(frozen=True, eq=False)
class Smoother:
    """A fitted model, run through all rows once. The state at an origin knows no later row."""

    baselines: "Baselines"
    state: State

    def __call__(self, origins: Integers) -> Floats:
        """[windows] -> [windows, steps] in the target's units."""
        windows, (level, trend, seasonal) = self.baselines.windows, self._states
        series, ahead = windows.series_of(origins), windows.layout.target_offsets
        same_phase = windows.same_phase(self._season)
        offsets = same_phase.offsets(windows.panel.periods[origins], ahead)
        latest = gather(seasonal, origins, offsets, windows.stacking.first_rows(origins), np.nan)
        places = series[:, None], self._target_phases(origins)
        season = np.where(np.isnan(latest), self.state["seasonal"][places], latest)
        damped = smoothing.damped_sums(self._rates.phi[:, None], ahead)[series]
        path = level[origins, None] + trend[origins, None] * damped
        path += self._rates.drift[series, None] * ahead
        forecasts = (path + season) * self.state["factors"][places]
        return forecasts + self.baselines.effects.at_targets(origins)

    def deviations(self, origins: Integers) -> Floats:
        """[windows, steps] the standard deviation of the error."""
        windows, state = self.baselines.windows, self.state
        series = windows.series_of(origins)
        level = np.fmax(self._levels[origins], state["least_level"][series])
        sigma = state["sigma"][series] * level ** state["power"][series]
        # Training rows without any noise, such as those before a launch, say nothing of errors.
        sigma = np.where(sigma < NOISELESS * self._changes[origins], self._changes[origins], sigma)
        factors = state["factors"][series[:, None], self._target_phases(origins)]
        doubt = 1 + ROWS_OF_DOUBT / state["count"][series].clip(ROWS_OF_DOUBT)
        return (sigma * doubt)[:, None] * self._growth[series] * np.sqrt(factors)

    @cached_property
    def total_shares(self) -> Floats:
        """[series] the deviation of the total over the horizon, over the sum of the steps' own."""
        impacts = np.zeros_like(self._impacts)
        for ahead in self.baselines.windows.layout.target_offsets:
            impacts[:, :ahead] += self._impacts[:, :ahead][:, ::-1]
        return np.sqrt((impacts**2).sum(axis=1)) / self._growth.sum(axis=1)

    @cached_property
    def _impacts(self) -> Floats:
        return smoothing.error_impacts(
            self._rates, self._season.rows, self.baselines.windows.layout.reach
        )

    @cached_property
    def _growth(self) -> Floats:
        ahead = self.baselines.windows.layout.target_offsets
        return np.sqrt((self._impacts**2).cumsum(axis=1)[:, ahead - 1])

    @cached_property
    def _levels(self) -> Floats:
        return _recent_levels(self.baselines)

    @cached_property
    def _changes(self) -> Floats:
        """[rows] the size of the latest changes from row to row."""
        windows, history = self.baselines.windows, self.baselines.effects.history
        sizes = np.abs(history - windows.stacking.earlier(history, 1))
        return windows.recent_mean(sizes)

    @cached_property
    def _rates(self) -> Rates:
        return Rates(*self.state["rates"].T)

    @cached_property
    def _season(self) -> Season:
        return smoothing_season(self.baselines.windows)

    def _target_phases(self, origins: Integers) -> Integers:
        windows = self.baselines.windows
        periods = windows.layout.target_rows(windows.panel.periods[origins])
        return windows.same_phase(self._season).phases[periods]

    @cached_property
    def _states(self) -> Floats:
        """[3, rows] the level, the trend and the row's seasonal state, after each row."""
        windows, states = self.baselines.windows, np.empty((3, self.baselines.windows.panel.rows))
        together = windows.panel.series_count >= FEWEST_SERIES_FOR_ARRAYS
        for block in _blocks(windows, 2_048 if together else 1):
            span, numbers = slice(block.start, block.stop), block.numbers
            phases = windows.same_phase(self._season).phases[span]
            values = block.dense(self.baselines.effects.observed, span)
            values /= self.state["factors"][numbers].T[phases]
            rates, seasonal = self.state["rates"][numbers].T, self.state["seasonal"][numbers].T
            if together:
                periods = zip(*smoothing.columns_for(values), phases, strict=True)
                found = np.array(list(smoothing.smooth(Rates(*rates), list(seasonal), periods)))
            else:
                found = _smooth_one(values, phases, rates[:, 0], seasonal[:, 0])
            states[:, block.rows] = found[block.periods - block.start, 1:, block.columns].T
        return states


@cached(LRUCache(REMEMBERED_BYTES, lambda found: found.nbytes), _content, threading.Lock())
def _smooth_one(values: Floats, phases: Integers, rates: Floats, seasonal: Floats) -> Floats:
    """[periods, 1] values -> [periods, 4, 1], as `smoothing.smooth` gives them."""
    # A memory view hands out plain floats.
    columns: Any = (*smoothing.columns_for(values), phases)
    periods = zip(*(column.ravel().data for column in columns), strict=True)
    steps = smoothing.smooth(Rates(*rates.tolist()), seasonal.tolist(), periods)
    return np.fromiter(itertools.chain.from_iterable(steps), float).reshape(-1, 4, 1)


def _recent_levels(baselines: "Baselines") -> Floats:
    """[rows] the size of the latest values, which the size of the errors may follow."""
    return baselines.windows.recent_mean(np.abs(baselines.effects.history))


@dataclass(frozen=True)
class _Block:
    """Some neighbouring series, to be laid side by side."""

    numbers: slice
    rows: slice
    periods: Integers  # [rows]
    columns: Integers  # [rows] the series' number within the block
    start: int
    stop: int

    def dense(self, values: Floats, span: slice) -> Floats:
        """A [rows] column as [periods of the span, series]."""
        table = np.full((span.stop - span.start, self.columns[-1] + 1), np.nan)
        inside = (self.periods >= span.start) & (self.periods < span.stop)
        table[self.periods[inside] - span.start, self.columns[inside]] = values[self.rows][inside]
        return table


def _blocks(windows: Windows, size: int) -> Iterator[_Block]:
    panel, stacking = windows.panel, windows.stacking
    for first in range(0, panel.series_count, size):
        numbers = slice(first, first + size)
        rows = slice(stacking.starts[first], stacking.stops[numbers][-1])
        periods = panel.periods[rows]
        span = int(periods.min()), int(periods.max()) + 1
        yield _Block(numbers, rows, periods, stacking.series[rows] - first, *span)
