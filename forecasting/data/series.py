"""A clean time series: what the reader gives and everything else starts from."""

from dataclasses import dataclass, field
from datetime import timedelta, timezone

import numpy as np
import pandas as pd

from forecasting.data.choices import Choices
from forecasting.data.step import TimeStep
from forecasting.experiment.reading import Reading

__all__ = ["Series", "TimeStep"]


@dataclass(frozen=True, eq=False)
class Series:
    key: str  # SHA-256 of the file's hash and the reading options; caches key on it
    name: str  # the user's text: a catalogue title or a file name
    values: pd.DataFrame  # [rows, columns] float64 on a RangeIndex; NaN is missing, never filled
    labels: pd.DataFrame  # [rows, columns] categorical: text columns that can be features
    times: pd.DatetimeIndex | None  # [rows], the file's own clock, without a zone
    step: TimeStep | None
    default_target: str  # the first numeric column that is not an index, id or time part
    units: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader did, in plain sentences
    guessed: Reading = field(default_factory=Reading)  # the options that were in effect
    choices: Choices = field(default_factory=Choices)
    # (first row, minutes east of UTC) for each stretch of rows with one offset.
    utc_offsets: tuple[tuple[int, int], ...] = ()
    # Where a clock change would fold rows onto each other, all of `times` is in this one offset.
    steady_offset: int | None = None

    @property
    def rows(self) -> int:
        return len(self.values)

    def times_through(self, rows: int) -> pd.DatetimeIndex | None:
        """The times of rows `0..rows-1`, carried on past the end of the data where needed."""
        if self.times is None or self.step is None:
            return None
        if rows <= self.rows:
            return self.times[:rows]
        future = self.step.shifted(self.times[-1], np.arange(1, rows - self.rows + 1))
        return self.times.append(future)

    def stamps(self, rows: list[int]) -> list[str]:
        """ISO 8601 text for rows, also future ones, with the file's UTC offset if it has one.

        A series without times gives the row numbers.
        """
        times = self.times_through(max(rows, default=0) + 1)
        if times is None:
            return [str(row) for row in rows]
        if not self.utc_offsets:
            return [time.isoformat() for time in times[rows]]
        firsts, offsets = zip(*self.utc_offsets, strict=True)
        stamps = []
        for time, stretch in zip(times[rows], np.searchsorted(firsts, rows, "right"), strict=True):
            offset = offsets[stretch - 1]
            kept_in = offset if self.steady_offset is None else self.steady_offset
            stamps.append(time.tz_localize(_zone(kept_in)).tz_convert(_zone(offset)).isoformat())
        return stamps


def _zone(minutes: int) -> timezone:
    return timezone(timedelta(minutes=minutes))
