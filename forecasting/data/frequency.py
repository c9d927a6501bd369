"""The distance between rows, and the calendar arithmetic that follows from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from forecasting.data.wording import counted, quoted
from forecasting.errors import InputError, setting

SECOND = 1_000_000  # times are counted in microseconds
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY
FIRST_MONDAY = 4 * DAY  # 1970 began on a Thursday
YEAR_DAYS = 365.2425
MONTH = round(YEAR_DAYS / 12 * DAY)
WORKING_DAYS_A_YEAR = 252

HALF_MONTH = "P0.5M"

_ISO = re.compile(r"P(?:(\d{1,6})([YMWD])|T(\d{1,9}(?:\.\d{1,6})?)([HMS]))")
_FIXED = {"W": 7 * DAY, "D": DAY, "H": HOUR, "M": 60 * SECOND, "S": SECOND}


@dataclass(frozen=True)
class Frequency:
    iso: str  # PT15M, PT1H, P1D, P7D, P1M, P3M, P1Y...
    trading_days: bool = False  # rows exist only for the days that the file has
    weekdays: tuple[int, ...] = (0, 1, 2, 3, 4)  # with trading days: which ones, Monday is 0
    hours: tuple[int, ...] = ()  # with trading days, if finer: each row's microseconds into a day
    # `hours` for each of `weekdays`, if they differ
    weekday_hours: tuple[tuple[int, ...], ...] = ()
    day_of_month: int = 1  # for months; 31 is the month's end
    second_day: int = 0  # for half months: the later of the two days
    business_day: bool = False  # for months: their first or last day moves off a weekend

    @classmethod
    def parse(cls, text: str) -> "Frequency":
        """The frequency that a user wrote, in its usual spelling."""
        given = cls(text.strip().upper())
        if not _ISO.fullmatch(given.iso) or not 0 < given.length <= 1200 * MONTH:
            raise InputError(
                f"{quoted(text)} is not a frequency. Give {setting('resample')} as PT1H, P1D, P7D "
                "or P1M."
            )
        return cls.of_months(given.months) if given.months else cls.of_length(given.length)

    @classmethod
    def of_months(cls, months: int, day_of_month: int = 1) -> "Frequency":
        iso = f"P{months}M" if months % 12 else f"P{months // 12}Y"
        return cls(iso, day_of_month=day_of_month)

    @classmethod
    def of_length(cls, microseconds: int) -> "Frequency":
        for unit in "DHMS":
            count, rest = divmod(microseconds, _FIXED[unit])
            if not rest:
                return cls(f"P{count}D" if unit == "D" else f"PT{count}{unit}")
        return cls(f"PT{microseconds / SECOND:.6f}".rstrip("0") + "S")

    @property
    def months(self) -> int:
        """Calendar months in a row; 0 for half months and for rows of a fixed length."""
        if "T" in self.iso or self.iso[-1] not in "YM" or self.iso == HALF_MONTH:
            return 0
        return int(self.iso[1:-1]) * (12 if self.iso[-1] == "Y" else 1)

    @property
    def length(self) -> int:
        """The nominal length of a row in microseconds."""
        if self.months or self.second_day:
            return self.months * MONTH or MONTH // 2
        return round(float(self.iso[:-1].lstrip("PT")) * _FIXED[self.iso[-1]])

    def seasons(self) -> dict[str, int]:
        """Rows per "day", "week" and "year", shortest first; only those of at least 2 rows."""
        if self.months or self.second_day:
            rows = {"year": 12 / (self.months or 0.5)}
        elif self.weekday_hours:  # A day is then no fixed number of rows.
            rows = {"week": len(self.week_slots()), "year": 52 * len(self.week_slots())}
        elif self.trading_days:
            day, week = len(self.hours) or 1, len(self.weekdays)
            year = WORKING_DAYS_A_YEAR if week == 5 else 52 * week
            rows = {"day": day, "week": day * week, "year": day * year}
        else:
            day_rows = DAY / self.length
            rows = {"day": day_rows, "week": 7 * day_rows, "year": round(365 * day_rows)}
        return {name: int(count) for name, count in rows.items() if count >= 2 and count % 1 == 0}

    def duration(self, rows: int) -> str:
        """That many rows in words, such as "24 h", "5 days" or "12 months"."""
        if self.months or self.second_day:
            months = rows * (self.months or 0.5)
            if self.iso[-1] == "Y" or (months > 24 and months % 12 == 0):
                return counted(months / 12, "year")
            return counted(months, "month")
        if self.trading_days and rows >= len(self.hours):
            return counted(rows * len(self.weekdays) / len(self.week_slots()), "trading day")
        total = rows * self.length
        if self.length % (7 * DAY) == 0:
            return counted(total / (7 * DAY), "week")
        if self.length % DAY == 0 or total > 3 * DAY or (total > DAY and total % DAY == 0):
            return counted(round(total / DAY, 1 if total < 30 * DAY else 0), "day")
        if total >= 2 * HOUR or (total and total % HOUR == 0):
            return f"{round(total / HOUR, 1):g} h"
        if total >= 60 * SECOND:
            return f"{round(total / (60 * SECOND), 1):g} min"
        return f"{total / SECOND:g} s"

    def week_slots(self, clock: int = 0) -> np.ndarray:
        """[rows in a week] of a trading calendar: the microseconds from Monday's start to each.

        `clock` is the time of day of rows that last a whole day.
        """
        hours = self.weekday_hours or [self.hours or (clock,)] * len(self.weekdays)
        days = zip(self.weekdays, hours, strict=True)
        return np.sort([weekday * DAY + hour for weekday, own in days for hour in own])

    def shifted(self, time: pd.Timestamp, rows: np.ndarray) -> pd.DatetimeIndex:
        """The times that lie `rows` [n] rows after `time`, or before it where negative."""
        start = time.to_datetime64().astype("M8[us]")
        clock = start - start.astype("M8[D]")
        if self.months:
            days = day_in(start.astype("M8[M]") + rows * self.months, self.day_of_month)
            return pd.DatetimeIndex((self._rolled(days) if self.business_day else days) + clock)
        if self.second_day:
            later, half = np.divmod(rows + (time.day > self.day_of_month), 2)
            wanted = np.where(half, self.second_day, self.day_of_month)
            return pd.DatetimeIndex(day_in(start.astype("M8[M]") + later, wanted) + clock)
        if self.trading_days:
            slots = self.week_slots(int(clock.astype(np.int64)))
            week, within = divmod(int(start.astype(np.int64)) - FIRST_MONDAY, WEEK)
            later, slot = np.divmod(rows + np.searchsorted(slots, within, "right") - 1, len(slots))
            times = FIRST_MONDAY + (week + later) * WEEK + slots[slot]
            return pd.DatetimeIndex(times.astype("M8[us]"))
        return pd.DatetimeIndex(start + (rows * self.length).astype("m8[us]"))

    def following(
        self, time: pd.Timestamp, count: int, closed: Sequence[date] = ()
    ) -> pd.DatetimeIndex:
        """The times of the `count` rows after `time`, none of them on a `closed` day."""
        spare = len(closed) * (len(self.hours) or 1) if self.trading_days else 0
        times = self.shifted(time, np.arange(1, count + spare + 1))
        if not closed:
            return times
        days = times.to_numpy().astype("M8[D]")
        if self.business_day:
            return times + (self._rolled(days, closed) - days)
        return times[~np.isin(days, np.array(closed, "M8[D]"))][:count]

    def _rolled(self, days: np.ndarray, closed: Sequence[date] = ()) -> np.ndarray:
        """Each day, or the nearest business day within its month."""
        if self.day_of_month == 1:
            return np.busday_offset(days, 0, "forward", holidays=closed)
        return np.busday_offset(days, 0, "backward", holidays=closed)


def day_in(months: Any, day: Any) -> Any:
    """That day of each month, or the last day of one that is shorter."""
    return np.minimum(months.astype("M8[D]") + (day - 1), (months + 1).astype("M8[D]") - 1)
