"""Where and how a set of forecasts is wrong."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.arrays import Floats, Integers
from forecasting.baselines.registry import Baselines
from forecasting.config.window import BaselineName
from forecasting.metrics.intervals import Calibration, classical_widths
from forecasting.metrics.patterns import autocorrelation, calendar_groups, groupings
from forecasting.windows.windowed import Windows

# A forecast that moves less than this share of the real change is the last value in disguise.
REPEATING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Predictions:
    """One target's forecasts from some origins."""

    baselines: Baselines
    origins: Integers  # [windows]
    values: Floats  # [windows, steps], in the target's units
    # [windows, steps, 2] the network's own distances to its quantiles, if it has learned them
    quantile_widths: Floats | None = None

    @property
    def windows(self) -> Windows:
        return self.baselines.windows

    def __getitem__(self, chosen: np.ndarray) -> "Predictions":
        """Some of the windows, such as those of one series."""
        widths = None if self.quantile_widths is None else self.quantile_widths[chosen]
        return replace(
            self, origins=self.origins[chosen], values=self.values[chosen], quantile_widths=widths
        )

    @property
    def target_periods(self) -> Integers:
        """[windows, steps] places on the panel's calendar."""
        return self.windows.layout.target_rows(self.windows.panel.periods[self.origins])

    @property
    def moments(self) -> Integers:
        """[windows] each origin's time as a number, which means the same in any file."""
        return self.moments_of(self.windows.panel.periods[self.origins])

    def moments_of(self, periods: Integers) -> Integers:
        times = self.windows.panel.times_through(int(periods.max(initial=0)) + 1)
        return periods if times is None else times.as_unit("us").asi8[periods]

    @cached_property
    def actual(self) -> Floats:
        """[windows, steps], NaN where missing."""
        return self.windows.actual(self.origins)

    @property
    def residuals(self) -> Floats:
        """[windows, steps] forecast less actual, so positive is too high."""
        return self.values - self.actual

    @cached_property
    def window_errors(self) -> Floats:
        """[windows] the mean absolute error of each."""
        return pd.DataFrame(np.abs(self.residuals)).mean(axis=1).fillna(0).to_numpy()

    @cached_property
    def shares(self) -> dict[str, float]:
        """The absolute errors ("wape") and the signed ones ("bias") over the actual total."""
        residuals, total = self.residuals, float(np.nansum(np.abs(self.actual))) or np.nan
        return {"wape": np.nansum(np.abs(residuals)) / total, "bias": np.nansum(residuals) / total}

    def baseline(self, name: BaselineName) -> Floats:
        if name not in self._baselines:
            self._baselines[name] = self.baselines.predict(name, self.origins)
        return self._baselines[name]

    def with_baselines(self) -> dict[str, Floats]:
        """The model's forecasts, then those of each baseline that differs from naive."""
        repeated = "seasonal" if self.baselines.seasonal_is_naive else None
        names = [name for name in self.baselines.names if name != repeated]
        if any(name not in self._baselines for name in names):
            self._baselines.update(self.baselines.forecasts(names, self.origins))
        return {"model": self.values, **{name: self._baselines[name] for name in names}}

    # Intervals

    def widths(self, basis: str) -> Floats:
        """[windows, steps, 2] what a calibration with this basis multiplies."""
        shape = (*self.values.shape, 2)
        if basis == "quantiles":
            assert self.quantile_widths is not None
            return self.quantile_widths
        if basis == "smoothing":
            deviations = self.baselines.predictor("ets").deviations(self.origins)
            widths = classical_widths(deviations, self.baselines.disagreement(self.origins))
            return np.broadcast_to(widths[..., None], shape)
        return np.ones(shape)

    def total_widths(self, widths: Floats) -> Floats:
        """[windows] the same for the total, in which errors partly cancel."""
        shares = self.baselines.predictor("ets").total_shares[self.windows.series_of(self.origins)]
        return shares * widths.mean(axis=2).sum(axis=1)

    @property
    def groupings(self) -> list[str]:
        """What `groups` can tell these targets apart by."""
        return ["horizon step"] * (self.values.shape[1] > 1) + groupings(self.windows.panel)

    def groups(self, grouping: str | None) -> Integers | None:
        """[windows, steps] each target's "horizon step", "hour", "weekday" or "month"."""
        if grouping is None:
            return None
        if grouping == "horizon step":
            return np.broadcast_to(np.arange(1, self.values.shape[1] + 1), self.values.shape)
        panel = self.windows.panel
        periods = panel.period_count + self.windows.layout.reach
        return calendar_groups(panel, grouping, periods)[self.target_periods]

    def bounds(self, calibration: Calibration, level: int) -> tuple[Floats, Floats]:
        """[windows, steps] the lower and the upper end of the interval; NaN if there is none."""
        if level not in calibration.intervals:
            return np.full(self.values.shape, np.nan), np.full(self.values.shape, np.nan)
        groups = self.groups(calibration.grouping)
        factors = [
            calibration.factors(each, groups) * calibration.corrections(each, self.moments, groups)
            for each in calibration.intervals
            if each <= level
        ]
        # Levels are corrected apart, and a higher one must still hold a lower one.
        widths = self.widths(calibration.basis) * np.max(factors, axis=0)[..., None]
        floors = np.minimum(self.windows.floors(self.origins), self.values)
        return np.maximum(self.values - widths[..., 0], floors), self.values + widths[..., 1]

    def covered(self, calibration: Calibration, level: int) -> Floats:
        """[windows, steps] 1 where the interval holds the value, else 0; NaN if it is missing."""
        lower, upper = self.bounds(calibration, level)
        inside = (lower <= self.actual) & (self.actual <= upper)
        return np.where(np.isnan(self.actual + lower), np.nan, inside)

    def coverage(self, calibration: Calibration, level: int) -> float:
        return float(np.nanmean(self.covered(calibration, level)))

    def coverage_by(self, grouping: str, calibration: Calibration, level: int) -> pd.Series:
        """The share of values inside the interval, for each of the `groups`."""
        return self._means_by(grouping, {"coverage": self.covered(calibration, level)})["coverage"]

    # Tables

    def metrics(self) -> pd.DataFrame:
        """MAE, RMSE, MASE and bias, one row for the model and each baseline."""
        plain, scaled = (self.windows.targets(self.origins, each) for each in (False, True))
        rows = {
            name: (
                plain.error(values),
                plain.error(values, 2),
                scaled.error(values) if scaled.weights.any() else np.nan,
                np.nanmean(values - self.actual),
            )
            for name, values in self.with_baselines().items()
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["MAE", "RMSE", "MASE", "bias"])

    def errors_by(self, grouping: str) -> pd.DataFrame:
        """The MAE of the model and each baseline, for each of the `groups`."""
        errors = {name: np.abs(v - self.actual) for name, v in self.with_baselines().items()}
        return self._means_by(grouping, errors)

    def by_series(self, baseline: BaselineName) -> pd.DataFrame:
        """A row for each scored series, indexed by its number: its errors, and the baseline's."""
        series = self.windows.series_of(self.origins).repeat(self.values.shape[1])
        cells = {
            "size": np.abs(self.actual),
            "MAE": np.abs(self.residuals),
            "signed": self.residuals,
            "baseline": np.abs(self.baseline(baseline) - self.actual),
        }
        means = pd.DataFrame({k: v.ravel() for k, v in cells.items()}).groupby(series).mean()
        usual, size = self.windows.usual_changes[means.index], means["size"].replace(0, np.nan)
        return pd.DataFrame(
            {
                "MASE": means["MAE"] / usual,
                "baseline MASE": means["baseline"] / usual,
                "MAE": means["MAE"],
                "WAPE": means["MAE"] / size,
                "bias": means["signed"] / size,
            }
        )

    def daily_means(self, step: int = 0) -> pd.DataFrame:
        """Actual and forecast values of one horizon step, averaged over each day."""
        times, seen = self.windows.panel.times, ~np.isnan(self.actual[:, step])
        assert times is not None
        columns = {"actual": self.actual, **self.with_baselines()}
        frame = pd.DataFrame({name: values[seen, step] for name, values in columns.items()})
        return frame.groupby(times[self.target_periods[seen, step]].normalize()).mean()

    def residual_autocorrelation(self, lags: int, step: int = 0) -> Floats:
        """[lags + 1] by distance in rows, leaving gaps where windows are missing."""
        placed = np.full(self.origins[-1] - self.origins[0] + 1, np.nan)
        placed[self.origins - self.origins[0]] = self.residuals[:, step]
        return autocorrelation(placed, lags)

    def worst(self, count: int) -> Integers:
        """Positions of the windows with the largest errors, no two from the same episode."""
        errors = self.window_errors.copy()
        chosen: list[int] = []
        while len(chosen) < count and errors.max() >= 0:
            chosen.append(int(errors.argmax()))
            errors[np.abs(self.origins - self.origins[chosen[-1]]) < self.windows.layout.reach] = -1
        return np.array(chosen)

    @property
    def repeats_last_input(self) -> bool:
        last = self.baseline("naive")
        moved, changed = np.abs(self.values - last).mean(), np.nanmean(np.abs(self.actual - last))
        return bool(moved < REPEATING_SHARE * changed)

    def _means_by(self, grouping: str, columns: dict[str, Floats]) -> pd.DataFrame:
        frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
        groups = self.groups(grouping)
        assert groups is not None
        return frame.groupby(groups.ravel()).mean().dropna(how="all")

    @cached_property
    def _baselines(self) -> dict[str, Floats]:
        return {}
