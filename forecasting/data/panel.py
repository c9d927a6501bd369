"""Clean time series, stacked in one table: what the reader gives and all else starts from.

The series of a panel share one calendar, whose places are called periods. Each series has a row
for every period from its first to its last. One series is a panel of one, and its rows are its
periods.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta, timezone
from functools import cached_property

import numpy as np
import pandas as pd

from forecasting.arrays import Integers
from forecasting.config.reading import Reading
from forecasting.config.regions import public_holidays
from forecasting.data.choices import Choices
from forecasting.data.frequency import Frequency
from forecasting.errors import InputError, setting

_YEARS_OF_HOLIDAYS = 20  # how far past the end of the data closed days are known


@dataclass(frozen=True, eq=False)
class Panel:
    key: str  # SHA-256 of the file's hash and the reading options; caches key on it
    name: str  # the user's text: a catalogue title or a file name
    values: pd.DataFrame  # [rows, columns] float64 on a RangeIndex; NaN is missing, never filled
    labels: pd.DataFrame  # [rows, columns] categorical: text columns that can be features
    times: pd.DatetimeIndex | None  # [periods], the file's own clock, without a zone
    step: Frequency | None
    default_target: str  # the column that the file seems to be about
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader did, in plain sentences
    guessed: Reading = field(default_factory=Reading)  # the options that were in effect
    choices: Choices = field(default_factory=Choices)
    # (first period, minutes east of UTC) for each stretch with one offset.
    utc_offsets: tuple[tuple[int, int], ...] = ()
    # Where a clock change would fold rows onto each other, all of `times` is in this one offset.
    steady_offset: int | None = None
    timezone: str | None = None  # if known, its rules give the offsets, future ones too
    closed_days: tuple[date, ...] = ()  # future holidays that get no rows
    # [series] the row and the period at which each series begins
    starts: Integers = field(default_factory=lambda: np.zeros(1, int))
    first_periods: Integers = field(default_factory=lambda: np.zeros(1, int))
    # [series, id columns] the text that tells the series apart; no columns for a lone series
    ids: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=pd.RangeIndex(1)))

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def series_count(self) -> int:
        return len(self.starts)

    @cached_property
    def lengths(self) -> Integers:
        """[series] the rows of each."""
        return np.diff(self.starts, append=self.rows)

    @cached_property
    def period_count(self) -> int:
        return int((self.first_periods + self.lengths).max())

    @cached_property
    def periods(self) -> Integers:
        """[rows] the period of each row."""
        return np.arange(self.rows) + np.repeat(self.first_periods - self.starts, self.lengths)

    @property
    def seasons(self) -> dict[str, int]:
        """Rows per "day", "week" and "year", shortest first. Rows without times have none."""
        return self.step.seasons() if self.step else {}

    @property
    def iso_step(self) -> str | None:
        """The time between rows as an ISO 8601 duration."""
        return self.step.iso if self.step else None

    def title(self, number: int) -> str:
        """What to call one series, such as "store 2, brand 1". It is the user's text."""
        cells = self.ids.iloc[number]
        return ", ".join(
            f"{name} {cell}" if cell.isdecimal() else cell or f"no {name}"
            for name, cell in cells.items()
        )

    def select(self, number: int) -> "Panel":
        """One of the series, as a panel of its own."""
        start, first, length = self.starts[number], self.first_periods[number], self.lengths[number]
        rows = slice(start, start + length)
        offsets = {max(0, int(period - first)): east for period, east in self.utc_offsets}
        values, labels = (t.iloc[rows].reset_index(drop=True) for t in (self.values, self.labels))
        return replace(
            self.as_one_series(values, labels),
            key=f"{self.key}-{number}",
            times=None if self.times is None else self.times[first : first + length],
            utc_offsets=tuple(item for item in offsets.items() if item[0] < length),
            ids=self.ids.iloc[[number]].reset_index(drop=True),
        )

    def as_one_series(self, values: pd.DataFrame, labels: pd.DataFrame) -> "Panel":
        """A panel on the same calendar whose one series has these columns [periods, columns]."""
        start, ids = np.zeros(1, int), pd.DataFrame(index=pd.RangeIndex(1))
        return replace(
            self, values=values, labels=labels, starts=start, first_periods=start, ids=ids
        )

    def times_through(self, periods: int) -> pd.DatetimeIndex | None:
        """The times of periods `0..periods-1`, carried on past the end of the data where needed."""
        if self.times is None or self.step is None:
            return None
        if periods <= len(self.times):
            return self.times[:periods]
        future = self.step.following(self.times[-1], periods - len(self.times), self.closed_days)
        return self.times.append(future)

    def local_times(self, periods: int) -> pd.DatetimeIndex | None:
        """`times_through` as the clock on the wall shows them, which is what habits follow."""
        times = self.times_through(periods)
        if times is None or self.steady_offset is None:
            return times
        return times + (self._offsets(times, np.arange(periods)) - self.steady_offset).astype(
            "m8[m]"
        )

    def with_holidays(self, region: str | None) -> "Panel":
        """The panel whose future leaves out the region's holidays, if its past lacks them.

        Each holiday is judged by its own past, since an exchange or a shop keeps only some. One
        that has no past in the file follows the majority.
        """
        times, frequency = self.times, self.step
        if not region or times is None or frequency is None:
            return self
        if not (frequency.trading_days or frequency.business_day):
            return self
        years = range(times[0].year, times[-1].year + _YEARS_OF_HOLIDAYS)
        names = pd.Series(public_holidays(region, years), dtype=object)
        names = names.map(lambda name: re.sub(r" \(.*?\)", "", name))  # such as "(observed)"
        days = pd.DatetimeIndex(names.index)
        if frequency.business_day:
            due = days.isin(frequency.shifted(times[0], np.arange(len(times))).normalize())
        else:
            due = days.day_of_week.isin(frequency.weekdays) & (days > times[0]) & (days < times[-1])
        lacking = (
            pd.Series(~days[due].isin(times.normalize())).groupby(names[due].to_numpy()).mean()
        )
        usually = lacking.mean() > 0.5 if len(lacking) else frequency.business_day
        closed = names.map(lacking).fillna(float(usually)).to_numpy() > 0.5
        closed_days = tuple(sorted(names.index[closed & (days > times[-1])]))
        if closed_days == self.closed_days:
            return self
        return replace(self, key=f"{self.key}-{region}", closed_days=closed_days)

    def holiday_flags(self, region: str, periods: int) -> np.ndarray:
        """[periods] whether each of periods `0..periods-1` is on a public holiday of the region."""
        times = self.local_times(periods)
        if times is None:
            raise InputError(
                f"Public holidays need dates, and this series has none. Leave out "
                f"{setting('holidays')}."
            )
        days = public_holidays(region, range(times.min().year, times.max().year + 1))
        return times.normalize().isin(pd.to_datetime(list(days)))

    def stamps(self, periods: list[int]) -> list[str]:
        """ISO 8601 text for periods, also future ones, with the file's UTC offset if it has one.

        A series without times gives the row numbers.
        """
        times = self.times_through(max(periods, default=0) + 1)
        if times is None:
            return [str(period) for period in periods]
        times = times[periods]
        if not self.utc_offsets:
            return [time.isoformat() for time in times]
        offsets = self._offsets(times, np.array(periods, int))
        if self.steady_offset is not None:
            times = times + (offsets - self.steady_offset).astype("m8[m]")
        return [
            time.tz_localize(timezone(timedelta(minutes=int(east)))).isoformat()
            for time, east in zip(times, offsets, strict=True)
        ]

    def _offsets(self, times: pd.DatetimeIndex, periods: np.ndarray) -> np.ndarray:
        """[n] minutes east of UTC at these periods, whose `times` [n] are on the panel's clock."""
        if self.timezone is None:
            firsts, offsets = zip(*self.utc_offsets, strict=True)
            return np.array(offsets)[np.searchsorted(firsts, periods, "right") - 1]
        if self.steady_offset is None:
            summer = np.ones(len(times), bool)
            zoned = times.tz_localize(self.timezone, ambiguous=summer, nonexistent="shift_forward")
        else:
            utc = times - pd.Timedelta(minutes=self.steady_offset)
            zoned = utc.tz_localize("UTC").tz_convert(self.timezone)
        east = zoned.tz_localize(None) - zoned.tz_convert(None)
        return east.to_numpy().astype("m8[m]").astype(int)
