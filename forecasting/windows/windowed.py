"""A panel cut into windows: where they lie, and the past and future of their target."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecasting.arrays import Floats, Integers, gather, spread
from forecasting.config.base import Settings
from forecasting.config.window import Window
from forecasting.data.panel import Panel
from forecasting.errors import InputError, setting
from forecasting.windows.columns import ColumnFit
from forecasting.windows.datasets import Targets
from forecasting.windows.layout import SPLIT_NAMES, SPLITS, Layout, Split
from forecasting.windows.screening import ZeroFloor, unfinished_period
from forecasting.windows.seasons import SamePhase, Season, calendar_seasons
from forecasting.windows.stacking import Stacking, ranges

# Of many series, this many targets of a held-out split are scored, from evenly spaced origins.
MOST_PANEL_TARGETS = 1_500_000
MOST_SCORED_WINDOWS = 250_000  # the same for one series
# Many series teach from their recent past: this many horizons, and at least this many rows.
RECENT_HORIZONS, RECENT_ROWS = 10, 100
FEWEST_WINDOWS = 30_000  # Few series teach from further back, to have this many in all.
FEWEST_LEVEL_ROWS = 8
FORECASTS_TO_HOLD_BACK = 20  # With fewer that do not overlap, validation is not divided.
MOST_STRETCHES = 24


class Preparation(Settings):
    """What training rows taught about the inputs. A saved run applies it to newer files."""

    target: ColumnFit
    season: Season | None
    columns: tuple[ColumnFit, ...]
    sources: tuple[str, ...]  # for each column, the file's column that it comes from, or ""
    known: tuple[ColumnFit, ...]  # the columns known in advance, categories one by one
    categories: dict[str, tuple[str, ...]]
    cycles: tuple[str, ...]
    local_clock: bool = True  # whether cycles follow the wall clock through a clock change
    pooled: bool  # whether it was fitted on many series, whose windows are each scaled by itself


@dataclass(frozen=True, eq=False)
class Windows:
    """Nothing is worked out before it is asked for, so a control pays only for its picture.

    An origin is a row of the panel. With several targets each has a `Windows` of its own, and
    they all have the same origins.
    """

    panel: Panel
    window: Window
    row_order: bool = False
    saved: Preparation | None = None  # use this instead of fitting

    def __post_init__(self) -> None:
        check_columns(self.panel, self.window)
        if self.saved is None:
            self.layout.check_fit()

    @cached_property
    def stacking(self) -> Stacking:
        return Stacking(self.panel.starts, self.panel.rows)

    @cached_property
    def layout(self) -> Layout:
        """Rows after the last target, such as a plan, belong to no split."""
        return Layout(self.window, int(self.panel.periods[self.any_observed].max(initial=0)) + 1)

    @property
    def pooled(self) -> bool:
        return self.saved.pooled if self.saved else self.panel.series_count > 1

    # The target

    @cached_property
    def unfinished(self) -> int | None:
        """The last period, if it is left out for looking incomplete."""
        if self.row_order or not self.window.check_end:
            return None
        first = (self.window.targets or (self.window.target,))[0]
        return unfinished_period(self.panel, self.panel.values[first].to_numpy())

    def measured(self, name: str) -> Floats:
        """[rows] a column of numbers, NaN where missing. An unfinished target counts as missing."""
        values = self.panel.values[name].to_numpy()
        if name in self.window.all_targets and self.unfinished is not None:
            return np.where(self.panel.periods == self.unfinished, np.nan, values)
        return values

    @cached_property
    def observed(self) -> Floats:
        """[rows] the target as it was measured, NaN where missing."""
        return self.measured(self.window.target)

    @cached_property
    def target_fit(self) -> ColumnFit:
        return self.saved.target if self.saved else self.fit(self.window.target, self.observed)

    @cached_property
    def history(self) -> Floats:
        """[rows] the target as an input: filled from the past."""
        return self.cleaned(self.observed, self.target_fit)

    def history_at(self, origins: Integers) -> Floats:
        """[windows] -> [windows, samples] the target's part of each window, NaN for padding."""
        offsets = self.layout.input_offsets
        return gather(self.history, origins, offsets, self.first_rows(origins), np.nan)

    def actual(self, origins: Integers) -> Floats:
        """[windows] -> [windows, steps], NaN where missing or beyond the series or the split."""
        rows = self.layout.target_rows(origins)
        values = self.observed.take(rows, mode="clip")
        values[rows > self._last_target_rows(origins)[:, None]] = np.nan
        return values

    def targets(self, origins: Integers, scaled: bool | None = None) -> Targets:
        """The actual values. With `scaled`, the default for many series, errors give the MASE."""
        values = self.actual(origins)
        weights: Floats = (~np.isnan(values)).astype(np.float32)
        if self.pooled if scaled is None else scaled:
            weights = weights * np.nan_to_num(1 / self.usual_changes)[self.series_of(origins), None]
        return Targets(values, weights)

    def floors(self, origins: Integers) -> Floats:
        """[windows] -> [windows, 1] the lowest forecast allowed: 0 or minus infinity."""
        if self.window.floor == "auto":
            holds = self._zero_floor.holds(origins)
        else:
            holds = np.full(len(origins), self.window.floor == "zero")
        return np.where(holds, 0.0, -np.inf)[:, None]

    # What training rows teach

    @cached_property
    def in_training(self) -> np.ndarray:
        """[rows] whether each is a training row."""
        periods, bounds = self.panel.periods, self.layout.bounds["train"]
        return (periods >= bounds.start) & (periods < bounds.stop)

    def training_rows(self, values: Floats) -> Floats:
        if self.panel.series_count > 1:
            return values[self.in_training]
        bounds = self.layout.bounds["train"]
        return values[bounds.start : bounds.stop]

    def training_only(self, values: Floats) -> Floats:
        """[rows] with NaN outside the training rows."""
        return np.where(self.in_training, values, np.nan)

    def fit(self, name: str, values: Floats) -> ColumnFit:
        """Drift is a matter of one series, so of many the window's length is not passed on."""
        window_rows = 0 if self.pooled else -int(self.layout.input_offsets[0])
        return ColumnFit.of(name, self.training_rows(values), window_rows)

    def cleaned(self, values: Floats, fit: ColumnFit) -> Floats:
        """[rows] without glitches, and filled from the past, or before that with the mean."""
        if not self.row_order:
            values = fit.without_glitches(values, self.stacking)
        return self.stacking.filled(values, fit.mean)

    @cached_property
    def usual_changes(self) -> Floats:
        """[series] MASE's divisor: the mean absolute change over a season, in training rows.

        A series that is too short for that goes by its change from row to row, and one that
        never changes gets NaN.
        """
        changes = self._changes(self.season.rows if self.season else 1)
        return np.where(np.isnan(changes), self._changes(1), changes)

    @cached_property
    def season(self) -> Season | None:
        """The user's season, or the day, week or year with the lowest training error."""
        if self.saved:
            return self.saved.season
        periods = len(self.layout.bounds["train"])
        seasons = calendar_seasons(self.panel)
        if rows := self.window.season:
            if rows >= periods:
                raise InputError(
                    f"A season of {rows:,} rows does not fit in the {periods:,} training rows. "
                    f"Shorten {setting('season')}, or leave it to be chosen."
                )
            return next((season for season in seasons if season.rows == rows), Season(rows=rows))
        # A longer season must fit twice, or too few windows would be left to compare on.
        fitting = [s for k, s in enumerate(seasons) if s.rows * (2 if k else 1) <= periods]
        origins = self.origins["train"]
        if fitting[1:]:
            origins = origins[origins - self.first_rows(origins) >= fitting[-1].rows - 1]
        if len(fitting) < 2 or not len(origins):
            return fitting[0] if fitting else None
        shared = spread(origins, max(1_000, 200_000 // self.window.horizon))
        targets = self.targets(shared, scaled=False)
        if self.pooled:
            scale = np.nan_to_num(1 / self._changes(1))[self.series_of(shared), None]
            targets = Targets(targets.values, targets.weights * scale)
        return min(fitting, key=lambda s: targets.error(self.season_earlier(shared, s)))

    def same_phase(self, season: Season) -> SamePhase:
        if season not in self._same_phases:
            periods = self.panel.period_count + self.layout.reach
            self._same_phases[season] = SamePhase(season.phases(self.panel, periods))
        return self._same_phases[season]

    def season_earlier(self, origins: Integers, season: Season) -> Floats:
        """[windows, steps] the latest value at each target's place in the season.

        A window with no earlier season repeats its last value.
        """
        periods = self.panel.periods[origins]
        offsets = self.same_phase(season).offsets(periods, self.layout.target_offsets)
        values = gather(self.history, origins, offsets, self.first_rows(origins), np.nan)
        return np.where(np.isnan(values), self.history[origins, None], values)

    # The level and the spread by which a window of many series is scaled

    @cached_property
    def level_rows(self) -> int:
        """The rows that make up a recent level: whole seasons, unless those are long."""
        seasons = [s.rows for s in calendar_seasons(self.panel) if s.rows <= self.window.lookback]
        season = seasons[0] if seasons and seasons[0] != 52 else 1
        return season * -(-FEWEST_LEVEL_ROWS // season)

    def recent_mean(self, values: Floats) -> Floats:
        """[rows] the mean over the `level_rows` that end at each row."""
        return self.stacking.trailing(values, self.level_rows).mean().to_numpy()

    def level_and_spread(self, history: Floats) -> tuple[Floats, Floats]:
        """[rows] each row's recent level, and the window's root mean square distance from it."""
        known = np.where(self._before_first, np.nan, history)
        level = self.recent_mean(known)
        whole = self.stacking.trailing(known, max(self.window.lookback, self.level_rows))
        distance = np.hypot(whole.std(ddof=0).to_numpy(), whole.mean().to_numpy() - level)
        # A constant window has no spread, and must still get a finite scale.
        return np.nan_to_num(level), np.nan_to_num(distance + 1e-3 * np.abs(level))

    @cached_property
    def target_scaling(self) -> tuple[Floats, Floats]:
        level, distance = self.level_and_spread(self.history)
        return level, np.maximum(distance, 1e-12 * self.target_fit.deviation)

    @cached_property
    def error_scale(self) -> Floats:
        """[rows] about how far off a window's forecast will be: its mean change over a season."""
        season = self.season.rows if self.season else 1
        known = np.where(self._before_first, np.nan, self.history)
        changes = known - self.stacking.earlier(
            known, season if 2 * season <= self.window.lookback else 1, np.nan
        )
        mean = self.stacking.trailing(np.abs(changes), self.window.lookback).mean().to_numpy()
        distance = self.target_scaling[1]
        return np.where(np.isnan(mean), distance, np.maximum(mean, 0.02 * distance))

    # Where the windows lie

    def series_of(self, origins: Integers) -> Integers:
        return self.stacking.series[origins]

    def first_rows(self, origins: Integers) -> Integers:
        """[windows] the row before which each window is padding."""
        return self._first_rows[self.series_of(origins)]

    @cached_property
    def origins(self) -> dict[Split, Integers]:
        """Per split, the windows with a target to learn from and at most half the inputs filled."""
        kept = {split: self._candidates(split) for split in SPLITS}
        step, seen = self.window.step, self.any_observed
        if seen.all():
            return kept
        seen_so_far = _strided_counts(seen, step)

        def count(last_rows: Integers, length: Integers) -> Integers:
            before = last_rows - length * step
            return seen_so_far[last_rows] - np.where(before >= 0, seen_so_far[before.clip(0)], 0)

        for split, origins in kept.items():
            first_targets = origins + self.window.delay
            steps = (self._last_target_rows(origins) - first_targets) // step + 1
            samples = (origins - self.first_rows(origins)) // step + 1
            samples = np.minimum(samples, self.window.samples)
            has_target = count(first_targets + (steps - 1) * step, steps) > 0
            kept[split] = origins[has_target & (2 * count(origins, samples) >= samples)]
            if len(origins) and not len(kept[split]):
                raise InputError(
                    f"'{self.window.target}' has too many missing values in the "
                    f"{SPLIT_NAMES[split]} split: every window there lacks its targets or over "
                    "half of its inputs. Shorten the lookback, change the split or the date "
                    "range, or resample to a lower frequency."
                )
        return kept

    @property
    def left_out(self) -> int:
        """How many windows were dropped for missing values."""
        return sum(len(self._candidates(split)) - len(self.origins[split]) for split in SPLITS)

    @property
    def teaching_periods(self) -> int:
        """How far back the windows reach that a model learns from."""
        periods = len(self.layout.bounds["train"])
        if not self.pooled:
            return periods
        return min(periods, recent_periods(self.window.horizon, self.panel.series_count))

    def teaching_origins(self, most: int) -> Integers:
        """At most about this many training origins. Many series count alike, each by its recent
        past, so the origins of a short one are repeated."""
        origins = self.origins["train"]
        if not self.pooled:
            return spread(origins, most)
        _, firsts, counts = np.unique(
            self.series_of(origins), return_index=True, return_counts=True
        )
        recent = np.minimum(counts, self.teaching_periods)
        each = max(1, min(recent.max(), most // len(firsts)))
        # Staggered, so that few draws from each series still cover every place in the season.
        stagger = np.arange(len(firsts)) * 0.618 % 1
        back = (np.arange(each) + stagger[:, None]) / each * recent[:, None]
        return origins[((firsts + counts - 1)[:, None] - back.astype(int))[:, ::-1].ravel()]

    def separate_forecasts(self, origins: Integers) -> float:
        """How many forecasts fit among the origins without overlapping."""
        if not len(origins):
            return 0.0
        reach, distances = self.layout.reach, np.diff(origins)
        new_series = np.diff(self.series_of(origins)) > 0
        return 1 + float(np.where(new_series, reach, distances.clip(max=reach)).sum()) / reach

    @cached_property
    def held_back(self) -> np.ndarray:
        """[validation windows] which ones choose nothing, and are left to calibrate intervals.

        They are every other series, or every other stretch of time, so both halves see alike.
        """
        origins = self.origins["validation"]
        forecasts = self.separate_forecasts(origins)
        if not self.window.hold_back or forecasts < FORECASTS_TO_HOLD_BACK:
            return np.zeros(len(origins), bool)
        _, series = np.unique(self.series_of(origins), return_inverse=True)
        if series.max() >= FORECASTS_TO_HOLD_BACK:
            return series % 2 == 0
        stretches = 2 * int(min(MOST_STRETCHES, forecasts // 2) // 2)
        return np.arange(len(origins)) * stretches // len(origins) % 2 == 0

    @cached_property
    def choosing(self) -> Integers:
        """The validation origins on which weights, strengths and checkpoints are chosen."""
        return self.origins["validation"][~self.held_back]

    def thinning(self, split: Split) -> int:
        """Of a very large held-out split, only one origin in so many is scored."""
        if split == "train":
            return 1
        if self.panel.series_count > 1:
            targets = len(self._all_origins(split)) * self.window.horizon
            every = -(-targets // MOST_PANEL_TARGETS) or 1
            return every + (every > 1 and every % 2 == 0)  # It then visits more of a season.
        # By its rows, so that runs with different windows share origins. A distance with none of
        # these factors visits every minute, hour and weekday alike.
        least = -(-len(self.layout.bounds[split]) // MOST_SCORED_WINDOWS) or 1
        return next(n for n in itertools.count(least) if math.gcd(n, 2 * 3 * 5 * 7) == 1)

    def _candidates(self, split: Split) -> Integers:
        origins, every = self._all_origins(split), self.thinning(split)
        if every == 1:
            return origins
        last = self.layout.origin_range(split).stop - 1
        return origins[(last - self.panel.periods[origins]) % every == 0]

    def _all_origins(self, split: Split) -> Integers:
        wanted, panel = self.layout.origin_range(split), self.panel
        row_of_period_0 = panel.starts - panel.first_periods
        firsts = np.maximum(
            row_of_period_0 + wanted.start, self._first_rows + self.layout.first_origin
        )
        stops = np.minimum(row_of_period_0 + wanted.stop, self.stacking.stops - self.window.delay)
        return ranges(firsts, stops)

    def _last_target_rows(self, origins: Integers) -> Integers:
        """[windows] the last row that is in reach, in the series and, if training, in the split."""
        stops = self.stacking.stops[self.series_of(origins)]
        last = np.minimum(origins + self.layout.reach, stops - 1)
        if not self.window.partial_targets:
            return last
        room = self.layout.bounds["train"].stop - 1 - self.panel.periods[origins]
        return np.where(room >= self.window.delay, np.minimum(last, origins + room), last)

    def _changes(self, lag: int) -> Floats:
        values = self.training_only(self.observed)
        means = self.stacking.means(np.abs(values - self.stacking.earlier(values, lag, np.nan)))
        return np.where(means > 0, means, np.nan)

    @cached_property
    def any_observed(self) -> np.ndarray:
        """[rows] whether any of the targets has a value."""
        missing = [np.isnan(self.measured(name)) for name in self.window.all_targets]
        return ~np.logical_and.reduce(missing)

    @cached_property
    def last_observed(self) -> Integers:
        """[series] the last row in which any of the targets has a value, or -1."""
        return self.stacking.last_where(self.any_observed)

    @cached_property
    def _first_rows(self) -> Integers:
        """[series] Of many series, each begins with its first target: it may have opened late."""
        if not self.pooled:
            return self.panel.starts
        rows = np.where(self.any_observed, np.arange(self.panel.rows), self.panel.rows)
        return np.minimum(np.minimum.reduceat(rows, self.panel.starts), self.stacking.stops - 1)

    @cached_property
    def _before_first(self) -> np.ndarray:
        return np.arange(self.panel.rows) < self._first_rows[self.stacking.series]

    @cached_property
    def _zero_floor(self) -> ZeroFloor:
        return ZeroFloor(self.stacking.filled(self.observed, 0), self.stacking, self.layout.reach)

    @cached_property
    def _same_phases(self) -> dict[Season, SamePhase]:
        return {}


def recent_periods(horizon: int, series: int) -> int:
    """How much of its past each of many series teaches from."""
    return max(RECENT_HORIZONS * horizon, RECENT_ROWS, FEWEST_WINDOWS // series)


def _strided_counts(marked: np.ndarray, step: int) -> Integers:
    """[rows] how many of rows `r, r - step, r - 2 * step, ...` are marked."""
    whole = np.pad(marked, (0, -len(marked) % step))
    return whole.reshape(-1, step).cumsum(axis=0).ravel()[: len(marked)]


def check_columns(panel: Panel, window: Window) -> None:
    numeric = list(panel.values)
    present = {*numeric, *panel.labels}
    named = dict.fromkeys((*window.all_targets, *window.features, *window.known))
    absent = [name for name in named if name not in present]
    text = [name for name in window.all_targets if name not in numeric]
    if absent or text:
        listed = ", ".join(f"'{name}'" for name in numeric[:40]) + ", ..." * (len(numeric) > 40)
        problem = (
            "has no column " + ", ".join(f"'{name}'" for name in absent)
            if absent
            else f"holds text in '{text[0]}', which cannot be a target"
        )
        raise InputError(f"{panel.name} {problem}. Its numeric columns are {listed}.")
