"""A run's forecast beyond the end of its data, or of a newer file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.arrays import Floats, Integers
from forecasting.config.reading import Reading
from forecasting.data import sources
from forecasting.data.choices import NeedsChoice
from forecasting.data.panel import Panel
from forecasting.data.wording import quoted
from forecasting.errors import InputError, setting
from forecasting.metrics.diagnosis import Predictions
from forecasting.metrics.intervals import DEFAULT_LEVEL, Calibration, Interval, check_level
from forecasting.metrics.wording import apart, number
from forecasting.runs.explaining.remarks import evidence
from forecasting.runs.loading import panel_for
from forecasting.runs.predictions import label_columns, restored, trained_weights
from forecasting.runs.store.run import Run
from forecasting.runs.training import member_outputs
from forecasting.tasks.forecaster import calibration_of
from forecasting.tasks.forecasting import ForecastTask
from forecasting.tasks.task import Outputs
from forecasting.windows import ends
from forecasting.windows.defaults import column_notes
from forecasting.windows.windowed import check_columns
from forecasting.worker.pool import Workers

SKIPPED_IN_A_NOTE = 10
SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True, eq=False)
class Forecast:
    # The id columns, `target` if there are several, then time, forecast, lower and upper.
    table: pd.DataFrame
    totals: pd.DataFrame  # the same without time: the sum over the horizon, with its interval
    task: ForecastTask
    origins: Integers  # [series that were forecast]
    level: int
    interval: Interval | None  # the first target's
    skipped: dict[str, str]  # the title of each series with no forecast -> why
    cautions: tuple[str, ...]  # about the data's end and its columns
    evidence: tuple[str, ...]  # the errors that were measured, and what the interval rests on

    @property
    def notes(self) -> tuple[str, ...]:
        """All that should be said beside the table."""
        sums = _total_notes(self.task, self.totals, self.level)
        return *self.cautions, *_skipped_notes(self.skipped), *self.evidence, *sums

    @cached_property
    def numbers(self) -> Floats:
        """[series, targets, steps, 3] the table's forecast, lower and upper."""
        shape = len(self.origins), len(self.task.forecasters), -1, 3
        return self.table[["forecast", "lower", "upper"]].to_numpy().reshape(shape)

    def only(self, place: int) -> "Forecast":
        """The forecast of one series, by its place among the origins."""
        targets = len(self.task.forecasters)
        rows = targets * self.task.signature.steps
        return replace(
            self,
            table=self.table.iloc[place * rows : (place + 1) * rows],
            totals=self.totals.iloc[place * targets : (place + 1) * targets],
            origins=self.origins[[place]],
        )

    @property
    def plan(self) -> pd.DataFrame:
        """The ids, time and known columns of each target, indexed by the panel's rows."""
        windows, panel = self.task.windows, self.task.windows.panel
        rows = windows.layout.target_rows(self.origins).ravel()
        ids = panel.ids.iloc[windows.series_of(self.origins).repeat(windows.window.horizon)]
        ids = ids.rename(columns={"time": "time id"})
        times = _stamps(panel, panel.periods[self.origins, None] + windows.layout.target_offsets)
        known = pd.concat([panel.values.reindex(rows), panel.labels.reindex(rows)], axis=1)
        return pd.concat(
            [
                ids.set_axis(rows),
                pd.Series(times, rows, name="time"),
                known[list(windows.window.known)],
            ],
            axis=1,
        )

    def for_people(self) -> pd.DataFrame:
        """The table to hand over: dates without a midnight, and no more decimals than matter."""
        table, steps = self.table.copy(), self.task.signature.steps
        if table["time"].str.endswith("T00:00:00").all():
            table["time"] = table["time"].str[:10]
        numbers = table[["forecast", "lower", "upper"]].to_numpy().reshape(-1, steps, 3)
        size = np.abs(np.nan_to_num(numbers)).max(axis=(1, 2))
        width = np.nan_to_num(numbers[..., 2] - numbers[..., 1]).min(axis=1)
        # A narrow interval around a large value needs more digits than the value alone.
        reference = np.where(width > 1e-12 * size, np.minimum(size, 1_000 * width), size)
        digits = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.where(reference > 0, reference, 1)))
        factors = 10 ** digits.clip(0)[:, None, None]
        table[["forecast", "lower", "upper"]] = ((numbers * factors).round() / factors).reshape(
            -1, 3
        )
        return table


def forecast(
    run: Run,
    workers: Workers,
    data: str | None = None,
    level: int = DEFAULT_LEVEL,
    plan: pd.DataFrame | None = None,
    step_back: bool = False,
) -> Forecast:
    """Forecast from the last observed target of `data`, by default the run's own source.

    `plan` is some rows of an earlier `Forecast.plan`, with other values in its known columns.
    With `step_back`, data that has no plan is forecast from as far before its end as it needs.
    """
    check_level(level)
    weights = trained_weights(run, workers)
    panel = _newer_panel(run, data) if data else panel_for(run.experiment)
    task = restored(run, panel)
    if (longer := ends.caught_up(task.windows)) is not task.windows.panel:
        task = restored(run, longer)
    if plan is not None:
        task = restored(
            run, _with_plan(task.windows.panel, plan[list(run.experiment.window.known)])
        )
    try:
        origins, skipped = ends.last_origins(task.windows, _history_needed(task))
    except ends.MissingPlan:
        if not step_back:
            raise
        origins, skipped = ends.planned_origins(task.windows), {}
    outputs = np.mean(member_outputs(task, run.experiment, weights, origins, workers), axis=0)
    made = task.predictions(Outputs(origins, outputs))
    calibrations = calibrations_of(run) or [_from_theory(each) for each in made]
    parts = [_tables(task, *pair, level) for pair in zip(made, calibrations, strict=True)]
    table, totals = (
        pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)
        for frames in zip(*parts, strict=True)
    )
    titled = {task.windows.panel.title(series): why for series, why in skipped.items()}
    interval = calibrations[0].intervals.get(level)
    about_columns = column_notes(task.windows.panel, run.experiment.window)
    cautions = *ends.end_notes(task.features, origins), *about_columns
    grounds = evidence(run, level)
    if interval is None:
        grounds.append(f"This run has too few validation errors for a {level}% interval.")
    return Forecast(table, totals, task, origins, level, interval, titled, cautions, tuple(grounds))


def calibrations_of(run: Run) -> list[Calibration]:
    """One for each target; none for a run that has no validation errors."""
    if run.plan.refit:
        return [kept.calibration for kept in run.plan.refit.targets]
    return [scores.calibration for scores in run.result.target_scores] if run.result else []


def _tables(
    task: ForecastTask, made: Predictions, calibration: Calibration, level: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One target's forecasts and totals, indexed by the number of their series."""
    windows = made.windows
    # A series may have one of several targets and never another, which then gets no forecast.
    has_values = windows.stacking.last_where(~np.isnan(windows.observed)) >= 0
    usable = has_values[windows.series_of(made.origins), None]
    made = replace(made, values=np.where(usable, made.values, np.nan))
    lower, upper = made.bounds(calibration, level)
    series, target = windows.series_of(made.origins), windows.window.target
    each = series.repeat(windows.window.horizon)
    columns = {"time": _stamps(windows.panel, made.target_periods), "forecast": made.values.ravel()}
    columns |= {"lower": lower.ravel(), "upper": upper.ravel()}
    total, margin = made.values.sum(axis=1), np.full(len(series), np.nan)
    if (interval := calibration.intervals.get(level)) and interval.total is not None:
        margin = interval.total * made.total_widths(made.widths(calibration.basis))
        groups = made.groups(calibration.grouping)
        margin *= calibration.corrections(level, made.moments, groups).mean(axis=1)
    # Errors can cancel in a total, but it cannot be surer to miss than all its periods together.
    totals = {
        "forecast": total,
        "lower": np.maximum(total - margin, lower.sum(axis=1)),
        "upper": np.minimum(total + margin, upper.sum(axis=1)),
    }
    return (
        pd.DataFrame(label_columns(task, each, target) | columns, each),
        pd.DataFrame(label_columns(task, series, target) | totals, series),
    )


def _stamps(panel: Panel, periods: Integers) -> np.ndarray:
    distinct, places = np.unique(periods.ravel(), return_inverse=True)
    return np.array(panel.stamps(distinct.tolist()), object)[places]


def _from_theory(made: Predictions) -> Calibration:
    if "ets" not in made.baselines.names:  # Format 1 fitted none.
        return Calibration(basis="fixed", windows=0, held_back=False, intervals={})
    none = made[np.zeros(0, int)]
    return calibration_of(none, none, "smoothing")


def _total_notes(task: ForecastTask, totals: pd.DataFrame, level: int) -> list[str]:
    window, series, notes = task.windows.window, len(totals) // len(task.forecasters), []
    for place, target in enumerate(window.all_targets if window.horizon > 1 else ()):
        own = totals.iloc[place :: len(task.forecasters)]
        total = f"The total of {quoted(target)} over the {window.horizon:,} periods"
        if series > 1:
            notes.append(f"{total} and all {series:,} series is {number(own['forecast'].sum())}.")
            continue
        low, middle, high = apart(*own[["lower", "forecast", "upper"]].iloc[0])
        interval = f", and its {level}% interval {low} to {high}" * bool(own["lower"].notna().all())
        notes.append(f"{total} is {middle}{interval}.")
    if window.point == "mean":
        notes.append(f"Each forecast is a mean, so that they add up ({setting('point')}).")
    return notes


def _skipped_notes(skipped: dict[str, str]) -> list[str]:
    notes = [f"No forecast for {title}: {why}." for title, why in skipped.items()]
    if more := len(notes[SKIPPED_IN_A_NOTE:]):
        return [*notes[:SKIPPED_IN_A_NOTE], f"No forecast for {more:,} more series either."]
    return notes


def _history_needed(task: ForecastTask) -> int:
    windows = task.windows
    needed = windows.layout.first_origin + 1
    if not windows.pooled and any(f.correction.start == "seasonal" for f in task.forecasters):
        return max(needed, task.forecasters[0].baselines.season or 0)
    return needed


def _with_plan(panel: Panel, plan: pd.DataFrame) -> Panel:
    values, labels = panel.values.copy(), panel.labels.astype(object)
    for name, column in plan.items():
        if name in values:
            values.loc[plan.index, name] = pd.to_numeric(column, errors="coerce").astype(float)
        else:
            labels.loc[plan.index, name] = column.astype(object)
    return replace(panel, values=values, labels=labels.astype("category"))


def _read_like(data: str, reading: Reading, earlier: Reading) -> Panel:
    """What the file cannot settle itself is settled as it was for the run's own file."""
    try:
        return sources.load(data, reading)
    except NeedsChoice as question:
        already_one_series = question.field == "where" and not question.options
        settled = () if already_one_series else getattr(earlier, question.field)
        if settled == getattr(reading, question.field):
            raise
        return _read_like(data, reading.changed(**{question.field: settled}), earlier)


def _newer_panel(run: Run, data: str) -> Panel:
    """Read with the run's own options. Only the end of its date range lapses, for a new file."""
    reading, guessed = run.experiment.reading, run.setup.reading
    if data == run.experiment.data:
        return panel_for(run.experiment)
    # What the reader took the rows to be must not change with the rows that a file happens to have.
    settled = {name: getattr(guessed, name) for name in ("where", "aggregate", "empty_periods")}
    own = reading.changed(until=None, **{name: v for name, v in settled.items() if v})
    try:
        panel = _read_like(data, own, guessed)
        _check_alike(run, panel)
    except InputError:
        if reading.header_line is None and reading.sheet is None:
            raise
        # Another export may have its table elsewhere.
        panel = _read_like(data, own.changed(header_line=None, sheet=None), guessed)
        _check_alike(run, panel)
    if run.setup.fitted.preparation.pooled and guessed.ids and set(guessed.ids) - set(panel.ids):
        with suppress(NeedsChoice):  # A file of one series may do without its id columns.
            return _with_ids(
                sources.load(data, panel.guessed.changed(ids=guessed.ids)), guessed.ids
            )
    return panel


def _with_ids(panel: Panel, names: tuple[str, ...]) -> Panel:
    """The reader drops an id column with one value, which a forecast's table must still have."""
    ids = {name: panel.ids.get(name, panel.choices.ids[name][0]) for name in names}
    return replace(
        panel, ids=pd.DataFrame(ids | dict(panel.ids.items()), panel.ids.index, dtype="str")
    )


def _check_alike(run: Run, panel: Panel) -> None:
    frequency, trained = panel.iso_step, run.setup.time_step
    if frequency != trained:
        raise InputError(
            f"The run was trained on rows {trained or 'without times'} apart, and "
            f"{panel.name} has {frequency or 'no times'}. Give a file with the same frequency."
        )
    prepared, window = run.setup.fitted.preparation, run.experiment.window
    check_columns(panel, window)
    if panel.series_count > 1 and not prepared.pooled:
        raise InputError(
            f"The run was trained on one series, and {panel.name} holds {panel.series_count:,}. "
            "Give a file with that series alone, or train on them all."
        )
    for name in (*window.features, *window.known):
        if name in panel.labels and name not in prepared.categories:
            raise InputError(f"'{name}' held numbers in training, and holds text in {panel.name}.")
