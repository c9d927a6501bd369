"""Records go onto one regular calendar: repeats are combined, and gaps get rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecasting.config.reading import Reading
from forecasting.data.frequency import DAY, SECOND, Frequency
from forecasting.data.panel import Panel
from forecasting.data.reader.limits import check_shape
from forecasting.data.reader.table import Records, Report, run_starts
from forecasting.data.reader.times.events import Combining, choose_combining
from forecasting.data.reader.times.ordering import distinct_times, shown
from forecasting.data.reader.times.spacing import Spacing, event_spacing, find_spacing, open_periods
from forecasting.data.wording import counted, listed
from forecasting.errors import InputError, setting

_RULES = {"mean": "their mean", "sum": "their sum", "last": "the last of them"}


@dataclass(frozen=True)
class RowStack:
    """Where records go in a panel that has a row for each period of each series."""

    series: np.ndarray  # [series] the number that each had among the records
    starts: np.ndarray  # [series]
    first_periods: np.ndarray  # [series]
    rows: np.ndarray  # [records]
    size: int  # the panel's rows

    @classmethod
    def of(cls, series: np.ndarray, periods: np.ndarray, until: int = 0) -> "RowStack":
        """For records [n] sorted by series and period. No series ends before period `until`."""
        firsts = run_starts(series)
        counts = np.diff(firsts, append=len(series))
        first_periods = periods[firsts]
        lengths = np.maximum(periods[firsts + counts - 1], until) - first_periods + 1
        starts = np.cumsum(lengths) - lengths
        rows = periods + np.repeat(starts - first_periods, counts)
        return cls(series[firsts], starts, first_periods, rows, int(lengths.sum()))

    def panel(
        self, values: dict[str, np.ndarray], labels: dict[str, pd.Categorical], ids: pd.DataFrame
    ) -> Panel:
        """A panel without times, from placed `values` [size] and unplaced `labels` [records]."""
        placed = {name: merged_label(label, self.rows, self.size) for name, label in labels.items()}
        ids = ids.iloc[self.series].reset_index(drop=True)
        return Panel(
            key="",
            name="",
            values=pd.DataFrame(values, copy=False),
            labels=pd.DataFrame(placed, index=pd.RangeIndex(self.size)),
            times=None,
            step=None,
            default_target=next(iter(values)),
            starts=self.starts,
            first_periods=self.first_periods,
            ids=ids if len(ids) > 1 else ids[[]],
        )


@dataclass(frozen=True)
class Placed:
    panel: Panel
    combining: Combining
    scattered: bool  # whether a row without a value may mean that nothing happened
    quiet: int  # how many periods in a row may pass without any event


def in_file_order(records: Records) -> Panel:
    """A row for each record. Several series are aligned at their ends, and lose their times."""
    lengths = np.diff(run_starts(records.series), append=len(records.series))
    periods = np.arange(lengths.sum()) + np.repeat(lengths.max() - np.cumsum(lengths), lengths)
    panel = RowStack.of(records.series, periods).panel(records.values, records.labels, records.ids)
    if records.clock is None or len(lengths) > 1:
        return panel
    return replace(
        panel,
        times=pd.DatetimeIndex(records.clock.astype("M8[us]")),
        step=find_spacing(distinct_times(records.clock)[0], plain=True).frequency,
        utc_offsets=_stretches(records.offsets, periods),
    )


def on_calendar(
    records: Records,
    target: str,
    reading: Reading,
    file_times: Callable[[], np.ndarray] | None,
    report: Report,
) -> Placed:
    """The panel of timed records. `file_times` gives all times, whatever `where` left out."""
    assert records.clock is not None
    times, moment = distinct_times(records.clock)
    own_gaps = (
        np.diff(records.clock)[np.diff(records.series) == 0] if len(records.ids) > 1 else None
    )
    spacing = find_spacing(
        times, None if own_gaps is None else own_gaps[own_gaps > 0], reading.plain_calendar
    )
    combining = choose_combining(
        records, spacing.positions[moment], spacing.irregular, target, reading
    )
    if combining.zeros:
        if file_times:  # That others had sales on a day shows that this series had none.
            times = np.union1d(times, file_times())
            times = times[times >= records.clock.min()]
            moment = np.searchsorted(times, records.clock)
            spacing = find_spacing(times, plain=reading.plain_calendar)
        longest = Frequency.parse(reading.resample).length if reading.resample else DAY
        spacing = event_spacing(times, spacing, longest)
        if (
            records.offsets is not None
            and records.steady_offset is not None
            and spacing.frequency.length >= DAY
        ):
            wall = records.clock + (records.offsets - records.steady_offset) * 60 * SECOND
            on_wall_clock = replace(records, clock=wall, steady_offset=None)
            return on_calendar(on_wall_clock, target, reading, None, report)
    frequency = spacing.frequency
    too_large = (
        f"That is with a row every {frequency.duration(1)}, gaps included. Keep fewer dates with "
        f"{setting('since')} and {setting('until')}, or give {setting('row_order')}."
    )
    check_shape(int(spacing.positions[-1]) + 1, len(records.values), way_out=too_large)
    grid, positions = _calendar(spacing, times, moment, combining.zeros, report)
    if len(grid) < 2:
        raise only_one_time()
    periods = positions[moment]
    # Later rows that lack the target are a plan, and no sign that nothing was sold.
    planned = periods > periods[~np.isnan(records.values[target])].max(initial=0)
    last_known = int(periods[planned].min() if planned.any() else len(grid)) - 1
    stack = RowStack.of(records.series, periods, last_known if combining.zeros else 0)
    check_shape(stack.size, len(records.values), way_out=too_large)

    repeats = int(np.count_nonzero(np.diff(stack.rows) == 0))
    crowded = repeats > 0.2 * len(periods) and not combining.copies
    scattered = combining.zeros or spacing.irregular or crowded or len(periods) < 0.7 * stack.size
    # A reading that an export repeats must not count twice in a sum.
    once = (
        (combining.copies or not scattered)
        if reading.resample
        else combining.copies and not reading.aggregate
    )
    first = replace(combining, rule="mean") if once else combining
    values = {
        name: merged(column, stack.rows, stack.size, first.rule_of(name))
        for name, column in records.values.items()
    }
    panel = replace(
        stack.panel(values, records.labels, records.ids),
        times=pd.DatetimeIndex(grid.astype("M8[us]")),
        step=frequency,
        utc_offsets=_stretches(records.offsets, periods),
        steady_offset=records.steady_offset,
    )
    if repeats and reading.aggregate != "count":
        _note_repeats(repeats, crowded, first, report)
    if combining.zeros:
        panel = _with_zeros(panel, stack, last_known, combining, report)
    else:
        _note_gaps(panel, stack, report)
    report.guessed["empty_periods"] = "zero" if combining.zeros else "missing"
    if not (
        reading.aggregate or combining.averaged or (combining.copies and combining.rule == "sum")
    ):
        report.guessed["aggregate"] = combining.rule
    quiet = (
        int(np.quantile(np.diff(positions), 0.99, method="higher")) - 1 if combining.zeros else 0
    )
    return Placed(panel, combining, bool(scattered), max(quiet, 0))


def only_one_time() -> InputError:
    return InputError(
        "The file has data for only one time, and a series needs at least two. If another "
        f"column holds the time, name it with {setting('time')}."
    )


def _calendar(
    spacing: Spacing, times: np.ndarray, moment: np.ndarray, zeros: bool, report: Report
) -> tuple[np.ndarray, np.ndarray]:
    """The calendar [periods] in microseconds, and the period of each of the distinct `times`."""
    frequency, positions = spacing.frequency, spacing.positions
    grid = spacing.times(np.arange(positions[-1] + 1)).copy()
    if frequency.trading_days:
        keep = open_periods(grid, spacing, with_holidays=zeros)
        grid, positions = grid[keep], (keep.cumsum() - 1)[positions]
        report.notes.append("Rows are trading days: weekends, holidays and closed hours have none.")
    if frequency.business_day:  # A holiday may have moved the day further than a weekend does.
        months = np.stack([grid[positions], times]).astype("M8[us]").astype("M8[M]")
        grid[positions] = np.where(months[0] == months[1], times, grid[positions])
    if spacing.irregular:
        report.notes.append(f"The times are irregular, so each row covers {frequency.duration(1)}.")
    elif moved := np.count_nonzero((grid[positions] != times)[moment]):
        report.notes.append(
            f"Moved {counted(moved, 'timestamp')} to the nearest interval of "
            f"{frequency.duration(1)}."
        )
    return grid, positions


def _stretches(offsets: np.ndarray | None, periods: np.ndarray) -> tuple[tuple[int, int], ...]:
    """(first period, minutes east of UTC) for each stretch of time with one offset."""
    if offsets is None:
        return ()
    order = np.argsort(periods, stable=True)
    last_of_period = order[np.diff(periods[order], append=periods.max() + 1) > 0]
    changes = last_of_period[run_starts(offsets[last_of_period])]
    return tuple(zip(periods[changes].tolist(), offsets[changes].tolist(), strict=True))


def _with_zeros(
    panel: Panel, stack: RowStack, last_known: int, combining: Combining, report: Report
) -> Panel:
    empty = panel.periods <= last_known
    empty[stack.rows] = False
    if not empty.any():
        return panel
    report.notes.append(
        f"Took {counted(empty.sum(), 'period')} without a row as 0, as in a list of sales. If "
        f"they are unknown, set {setting('empty_periods')} to missing."
    )
    values = {
        name: column if name in combining.averaged else column.mask(empty, 0.0)
        for name, column in panel.values.items()
    }
    return replace(panel, values=pd.DataFrame(values))


def _note_gaps(panel: Panel, stack: RowStack, report: Report) -> None:
    holes = np.diff(stack.rows) - 1
    if (holes > 0).any() and panel.step and panel.times is not None:
        before = panel.times.to_numpy().view(np.int64)[panel.periods[stack.rows[holes.argmax()]]]
        report.notes.append(
            f"Added {counted(holes[holes > 0].sum(), 'empty row')} for "
            f"{counted(np.count_nonzero(holes > 0), 'gap')}; the longest is "
            f"{panel.step.duration(int(holes.max()))}, after {shown(before)}."
        )


def _note_repeats(repeats: int, crowded: bool, combining: Combining, report: Report) -> None:
    note = f"Merged {counted(repeats, 'repeated timestamp')}: "
    if combining.copies and combining.rule != "sum":
        report.notes.append(f"{note}rows that the file repeats count once.")
        return
    note += f"rows of one time became {_RULES[combining.rule]}"
    note += f" (the mean for {listed(sorted(combining.averaged))})." if combining.averaged else "."
    if crowded:
        report.notes.insert(
            0,
            f"{note} {setting('aggregate')} changes that rule; if they are different series, name "
            f"the columns that tell them apart in {setting('ids')}.",
        )
    else:
        report.notes.append(note)


def merged(values: np.ndarray, positions: np.ndarray, rows: int, rule: str) -> np.ndarray:
    """A column [rows] from the observed `values` [n] at rising `positions` [n]."""
    one_each = (positions[1:] != positions[:-1]).all()
    if one_each and len(positions) == rows:
        return values
    column = np.full(rows, np.nan)
    if one_each:
        column[positions] = values
        return column
    observed = ~np.isnan(values)
    if not observed.all():
        values, positions = values[observed], positions[observed]
    if rule == "last":
        last = np.diff(positions, append=rows) > 0
        column[positions[last]] = values[last]
        return column
    counts = np.bincount(positions, minlength=rows)
    sums = np.bincount(positions, values, rows)
    return np.divide(sums, counts if rule == "mean" else 1, out=column, where=counts > 0)


def merged_label(label: pd.Categorical, positions: np.ndarray, rows: int) -> pd.Categorical:
    codes = merged(np.where(label.codes < 0, np.nan, label.codes), positions, rows, "last")
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), dtype=label.dtype)
