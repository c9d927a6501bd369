"""Coarser panels: longer periods, each stamped with its start, or the total of all series."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.config.reading import Reading
from forecasting.data.frequency import DAY, FIRST_MONDAY, WEEK, Frequency
from forecasting.data.panel import Panel
from forecasting.data.reader.table import Report
from forecasting.data.reader.times.events import levels
from forecasting.data.reader.times.placing import Placed, RowStack, merged
from forecasting.data.wording import counted, listed
from forecasting.errors import InputError, setting

_TOTAL_ID = re.compile(r"(?i)(grand |sub-?)?(total|totale|totaal)|gesamt|insgesamt|summe")


def resample(placed: Placed, reading: Reading, report: Report) -> Panel:
    """The panel at the frequency `reading.resample`."""
    panel, combining = placed.panel, placed.combining
    new, old, times = Frequency.parse(str(reading.resample)), panel.step, panel.times
    assert old is not None
    assert times is not None
    if new.iso == old.iso:
        return panel
    if new.length < old.length or (old.months and (new.months % old.months or not new.months)):
        raise InputError(
            f"{setting('resample')} needs a coarser frequency than the file's {old.iso}, made of "
            f"whole rows, not {new.iso}."
        )
    steady = panel.steady_offset
    if new.length >= DAY and not reading.plain_calendar:  # A day ends at midnight on the wall.
        times, steady = pd.DatetimeIndex(panel.local_times(len(times))), None
    periods = _periods(times, new)
    before = _periods(old.shifted(times[0], np.array([-1 - placed.quiet])), new)
    after = _periods(old.shifted(times[-1], np.array([1 + placed.quiet])), new)
    whole = (periods != before) & (periods != after)
    if old.trading_days and new.length <= DAY:
        starts, positions = np.unique(periods[whole], return_inverse=True)
        new = _trading_like(old, new, starts * new.length)
    else:
        positions = periods[whole] - periods[whole][:1]
        starts = periods[whole][:1] + np.arange(positions.max(initial=0) + 1)
    kept = whole[panel.periods]
    if len(starts) < 2 or not kept.any():
        raise InputError(f"The file covers under two whole periods of {new.iso}; resample finer.")
    series = np.repeat(np.arange(panel.series_count), panel.lengths)
    new_periods = positions[(np.cumsum(whole) - 1)[panel.periods[kept]]]
    stack = RowStack.of(series[kept], new_periods)
    sizes = np.zeros(stack.size)
    sizes[stack.rows] = np.bincount(positions)[new_periods]
    values, spoiled = {}, np.zeros(stack.size, bool)
    for name, column in panel.values.items():
        cells, rule = column.to_numpy()[kept], combining.rule_of(name)
        needed = 0 if placed.scattered else sizes if rule == "sum" else sizes / 2
        observed = np.bincount(stack.rows, ~np.isnan(cells), stack.size)
        values[name] = np.where(
            observed < needed, np.nan, merged(cells, stack.rows, stack.size, rule)
        )
        spoiled |= (observed < needed) & (observed > 0)
    labels = {name: label.array[kept] for name, label in panel.labels.items()}
    rule = reading.aggregate or combining.rule
    report.notes.append(f"Resampled from {old.duration(1)} to {new.duration(1)} by the {rule}.")
    if cut := len(np.unique(periods[~whole])):
        report.notes.append(f"Dropped {counted(cut, 'incomplete period')} at the ends.")
    if lost := panel.series_count - len(stack.series):
        report.notes.append(f"Left out {lost:,} series that had rows only in those periods.")
    if spoiled.any():
        report.notes.append(
            f"Left {counted(spoiled.sum(), 'incomplete period')} missing in some column: "
            + ("a sum needs every row." if rule == "sum" else "a period needs half of its rows.")
        )
    first_rows = np.flatnonzero(whole)[np.searchsorted(positions, np.arange(len(starts)))]
    offsets = {int(np.searchsorted(first_rows, row)): east for row, east in panel.utc_offsets}
    if steady is not None and reading.plain_calendar:
        offsets = {0: steady}
    return replace(
        stack.panel(values, labels, panel.ids),
        times=_starts(starts, new),
        step=new,
        utc_offsets=tuple(offsets.items()),
        steady_offset=steady,
    )


def _trading_like(old: Frequency, new: Frequency, starts: np.ndarray) -> Frequency:
    """The new frequency, open on the days and at the hours of the old one."""
    new = replace(new, trading_days=True, weekdays=old.weekdays)
    if new.length == DAY:
        return new
    own = [np.unique(np.array(hours) // new.length * new.length) for hours in old.weekday_hours]
    return replace(
        new,
        hours=tuple(np.unique(starts % DAY).tolist()),
        weekday_hours=tuple(tuple(hours.tolist()) for hours in own),
    )


def _periods(times: pd.DatetimeIndex, frequency: Frequency) -> np.ndarray:
    if frequency.months:
        return times.to_numpy().astype("M8[M]").astype(np.int64) // frequency.months
    return (times.to_numpy().view(np.int64) - _origin(frequency)) // frequency.length


def _starts(periods: np.ndarray, frequency: Frequency) -> pd.DatetimeIndex:
    if frequency.months:
        return pd.DatetimeIndex((periods * frequency.months).astype("M8[M]").astype("M8[us]"))
    return pd.DatetimeIndex((periods * frequency.length + _origin(frequency)).astype("M8[us]"))


def _origin(frequency: Frequency) -> int:
    return 0 if frequency.length % WEEK else FIRST_MONDAY


def total(panel: Panel, target: str, events: bool, report: Report) -> Panel:
    """The sum of the series in each period. Prices, rates and flags take their mean."""
    if panel.series_count == 1:
        return panel
    is_total = panel.ids.apply(lambda ids: ids.str.fullmatch(_TOTAL_ID)).any(axis=1).to_numpy()
    is_part = ~is_total | is_total.all()
    series = np.repeat(np.arange(panel.series_count), panel.lengths)
    rows = is_part[series]
    values, series, periods = panel.values[rows], series[rows], panel.periods[rows]
    averaged = levels({name: column.to_numpy() for name, column in values.items()}, target)
    # Without a stand-in, a gap in one series would look like a fall in the total.
    inside = values.groupby(series).bfill().notna()
    bridged = values.groupby(series).ffill().where(inside)
    calendar = pd.RangeIndex(panel.period_count)
    sums = bridged.groupby(periods).sum(min_count=1)
    sums[averaged] = values[averaged].groupby(periods).mean()
    sums = sums.where(values.groupby(periods).count() > 0).reindex(calendar)
    by_period = panel.labels[rows].groupby(periods)
    shared = [name for name in panel.labels if by_period[name].nunique().max() <= 1]

    note = f"Added up {int(is_part.sum()):,} series"
    report.notes.append(note + (f", with the mean for {listed(averaged)}." if averaged else "."))
    if not is_part.all():
        titles = [panel.title(int(number)) for number in np.flatnonzero(~is_part)[:3]]
        report.notes.append(f"The file's own totals, such as {listed(titles)}, are not added in.")
    gaps = (bridged[target].notna() & values[target].isna()).to_numpy()
    if count := np.count_nonzero(gaps & sums[target].notna().to_numpy()[periods]):
        report.notes.append(
            "In the total, a series' last known value stands in for "
            f"{counted(count, 'missing value')}."
        )
    members = bridged[target].groupby(periods).count()
    if (members := members[members > 0]).nunique() > 1 and not events:
        report.notes.append(
            f"The series start or end at different times, so the total covers between "
            f"{members.min():,} and {members.max():,} of them; its last period covers "
            f"{members.iloc[-1]:,}."
        )
    return panel.as_one_series(sums, by_period[shared].first().reindex(calendar))
