"""The frequency of a file, and the period of the regular calendar that each time belongs to."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecasting.data.frequency import (
    DAY,
    FIRST_MONDAY,
    HALF_MONTH,
    HOUR,
    MONTH,
    SECOND,
    WEEK,
    Frequency,
    day_in,
)

_ROUND_LENGTHS = np.array(
    [count * 10**power for power in range(6) for count in (1, 2, 5)]
    + [count * unit for unit in (SECOND, 60 * SECOND) for count in (1, 2, 3, 5, 6, 10, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)]
    + [count * DAY for count in (1, 2, 3, 7, 14)]
)
_FEWEST_WEEKS = 3  # to tell a weekday's opening hours from a gap
_LONGEST_CLOSURE = 10  # trading days; a longer hole is a gap in the data


@dataclass(frozen=True)
class Spacing:
    frequency: Frequency
    first: int  # the time of period 0, in microseconds
    positions: np.ndarray  # [times] periods from there, counting holidays and closed hours too
    irregular: bool = False  # events at any moment, not readings on a schedule
    rare_weekdays: tuple[int, ...] = ()  # of a trading calendar: counted in `positions` as well

    def times(self, positions: np.ndarray) -> np.ndarray:
        """The time [n] in microseconds at which each of these positions begins."""
        weekdays = self.frequency.weekdays + self.rare_weekdays
        counted = replace(self.frequency, weekdays=weekdays, weekday_hours=())
        return (
            counted.shifted(pd.Timestamp(self.first, unit="us"), positions)
            .to_numpy()
            .view(np.int64)
        )


def find_spacing(
    times: np.ndarray, own_gaps: np.ndarray | None = None, plain: bool = False
) -> Spacing:
    """The calendar of at least two sorted, distinct times [n] in microseconds.

    `own_gaps` are the distances within each of several series. `plain` is `plain_calendar`.
    """
    gaps, staggered = np.diff(times), False
    if own_gaps is not None and len(own_gaps):
        # Series on one schedule may each keep it at moments of their own.
        usual = np.median(own_gaps)
        if usual > 1.2 * np.median(gaps) and np.mean(np.abs(own_gaps / usual - 1) < 0.12) > 0.7:
            gaps, staggered = own_gaps, True
    spacing = _monthly(times, gaps, staggered) or _half_monthly(times, gaps)
    if spacing is None:
        spacing = _fixed(times, _length(times, gaps), staggered)
        spacing = _trading(spacing) or spacing
    return spacing if plain else _business_days(_weekday_hours(spacing), times)


def event_spacing(times: np.ndarray, found: Spacing, longest: int) -> Spacing:
    """The calendar for events: days, or hours in a short file, unless they keep a schedule.

    `longest` is the longest period that will do, in microseconds.
    """
    length, span = found.frequency.length, times[-1] - times[0]
    if not (times % DAY).any():
        on_schedule = not found.irregular and np.mean(np.diff(times) % length == 0) > 0.8
        if on_schedule or length >= MONTH // 2:
            return found
        length = DAY
    elif found.irregular or length < 5 * 60 * SECOND:
        length = DAY if span >= 14 * DAY else HOUR if span >= DAY else length
        length = math.gcd(length, longest) if longest < DAY else length
    else:
        return found
    slots = times // length
    spacing = Spacing(Frequency.of_length(length), int(slots[0]) * length, slots - slots[0])
    spacing = _trading(spacing) or spacing
    return replace(_weekday_hours(spacing), irregular=bool((times % length).any()))


def _commonest(values: np.ndarray) -> tuple[int, float]:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), counts.max() / len(values)


def _places_in_month(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each time's day [times], counted from the month's start and from its end, both from 1."""
    days = times.astype("M8[us]").astype("M8[D]")
    months = days.astype("M8[M]")
    return (days - months).astype(int) + 1, ((months + 1).astype("M8[D]") - days).astype(int)


def _half_monthly(times: np.ndarray, gaps: np.ndarray) -> Spacing | None:
    """Two days in each month, as for wages. Some may be moved off a weekend."""
    if len(times) < 6 or not 12 * DAY <= np.median(gaps) <= 18 * DAY:
        return None
    day, to_end = _places_in_month(times)
    counts = np.bincount(np.where(to_end == 1, 31, day), minlength=32)
    if counts[30] > counts[31]:  # The 30th, which in short months is the last day.
        counts[30:] = counts[30:].sum(), 0
    first, second = sorted(np.argsort(-counts, stable=True)[:2].tolist())
    if counts[first] + counts[second] < 0.6 * len(times) or not 13 <= second - first <= 17:
        return None
    ends = times[[0, -1]].astype("M8[us]").astype("M8[M]")
    months = np.arange(ends[0] - 1, ends[1] + 2)
    grid = day_in(months[:, None], np.array([first, second])).ravel().astype(np.int64) * DAY
    slots = np.searchsorted((grid[1:] + grid[:-1]) // 2, times)
    if len(np.unique(slots)) < 0.98 * len(times) or np.mean(gaps == 14 * DAY) > 0.9:
        return None
    frequency = Frequency(HALF_MONTH, day_of_month=first, second_day=second)
    return Spacing(frequency, int(grid[slots[0]]) + _commonest(times % DAY)[0], slots - slots[0])


def _monthly(times: np.ndarray, gaps: np.ndarray, staggered: bool) -> Spacing | None:
    typical = np.quantile(gaps, 0.3, method="lower")
    if typical < 25 * DAY:
        return None
    day, to_end = _places_in_month(times)
    usual_day, share = _commonest(day)
    if len(gaps) > 1 and _commonest(gaps)[1] > 0.9 and share < 0.6 and np.mean(to_end == 1) < 0.6:
        return None  # every 28 or 30 days, drifting through the months
    # Stamps around the turn of a month all belong to the side that most of them are on.
    at_end = np.mean(to_end <= 4) > 0.5 and (share < 0.8 or np.mean(to_end == 1) >= share)
    usual_day = 31 if at_end else 1 if np.mean(day <= 4) > 0.5 and share < 0.8 else usual_day
    centred = (times + (15 - min(usual_day, 30)) * DAY).astype("M8[us]").astype("M8[M]").astype(int)
    if len(np.unique(centred)) < (2 if staggered else 0.98 * len(times)):
        return None
    months, _ = _commonest(np.diff(np.unique(centred)))
    if abs(typical / (months * MONTH) - 1) > 0.2:
        return None
    phase, _ = _commonest(centred % months)
    slots = (centred - phase + months // 2) // months
    month = np.datetime64(int(slots[0] * months + phase), "M")
    start = int(day_in(month, usual_day).astype(np.int64)) * DAY + _commonest(times % DAY)[0]
    return Spacing(Frequency.of_months(months, usual_day), start, slots - slots[0])


def _length(times: np.ndarray, gaps: np.ndarray) -> int:
    usual, share = _commonest(gaps)
    if share >= 0.3 and np.mean(gaps % usual == 0) >= 0.8:
        return usual
    lengths = _ROUND_LENGTHS if (times % DAY).any() else _ROUND_LENGTHS[_ROUND_LENGTHS >= DAY]
    typical = float(np.median(gaps))
    if typical > 1.4 * lengths[-1]:
        return round(typical / DAY) * DAY
    if not ((times - times[0]) % DAY).any() and np.mean(gaps == DAY) >= 0.2:
        return DAY
    return int(lengths[np.abs(np.log(lengths / typical)).argmin()])


def _fixed(times: np.ndarray, length: int, staggered: bool) -> Spacing:
    phase, share = _commonest(times % length)
    centre = np.exp(2j * np.pi * (times % length / length)).mean()
    irregular = share < 0.5 and abs(centre) < 0.6 and not staggered
    if irregular:  # each event belongs to the period that it falls in
        phase = FIRST_MONDAY if length % WEEK == 0 else 0
    elif share < 0.5 and abs(centre) >= 0.6:  # jitter around a schedule
        turn = np.angle(centre) / (2 * np.pi)
        unit = DAY if length > DAY else HOUR if length == DAY else max(length // 12, 1)
        phase = 0 if abs(turn) < 0.15 and length <= DAY else round(turn % 1 * length / unit) * unit
    slots = (times - phase + (0 if irregular else length // 2)) // length
    first = int(slots[0]) * length + phase
    return Spacing(Frequency.of_length(length), first, slots - slots[0], irregular)


def _trading(spacing: Spacing) -> Spacing | None:
    """The same times on a calendar without the weekdays and hours that the file never has."""
    length = spacing.frequency.length
    if DAY % length or spacing.irregular:
        return None
    days, clock = np.divmod(spacing.first + spacing.positions * length, DAY)
    present = days[np.diff(days, prepend=days[0] - 1) > 0]
    hours = np.unique(clock)
    span = present[-1] - present[0] + 1
    counts = np.bincount((present + 3) % 7, minlength=7)
    is_open = counts > counts.max() / 10  # the odd Saturday session opens no other Saturday
    if span < 28:  # too short to show any closure but a weekend
        is_open[: 4 if span >= 14 else 5] = True
    skipped = np.count_nonzero(~is_open[(np.arange(present[0], present[-1]) + 3) % 7])
    closed_days = is_open.sum() >= 3 and skipped >= 2
    closed_hours = len(present) > 2 and 1 < len(hours) < 0.75 * DAY / length
    if not (closed_days or closed_hours):
        return None
    mask = is_open | (counts > 0)
    passed = np.busday_count(
        present[:1].astype("M8[D]"), days.astype("M8[D]"), weekmask=mask.tolist()
    )
    slots = passed * len(hours) + np.searchsorted(hours, clock)
    if len(np.unique(slots)) < 0.6 * span * len(hours) * is_open.sum() / 7:
        return None  # sparse, not closed
    frequency = replace(
        spacing.frequency,
        trading_days=True,
        weekdays=tuple(np.flatnonzero(is_open).tolist()),
        hours=tuple(hours.tolist()) if length < DAY else (),
    )
    rare = tuple(np.flatnonzero(mask & ~is_open).tolist())
    return Spacing(frequency, spacing.first, slots - slots[0], rare_weekdays=rare)


def _weekday_hours(spacing: Spacing) -> Spacing:
    """The same calendar, with the hours that each weekday is open if they differ."""
    frequency, hours = spacing.frequency, np.array(spacing.frequency.hours)
    if len(hours) < 2:
        return spacing
    times = spacing.times(np.unique(spacing.positions))
    weekday = (times // DAY + 3) % 7
    seen = np.zeros((7, len(hours)), int)
    np.add.at(seen, (weekday, np.searchsorted(hours, times % DAY)), 1)
    seen = seen[list(frequency.weekdays)]
    days = seen.max(axis=1, keepdims=True)
    is_open = seen > days / 10
    if is_open.all() or days.min() < _FEWEST_WEEKS:
        return spacing
    own = tuple(tuple(hours[row].tolist()) for row in is_open)
    return replace(spacing, frequency=replace(frequency, weekday_hours=own))


def _business_days(spacing: Spacing, times: np.ndarray) -> Spacing:
    """The same months, on their first or last business day if that is what the times are."""
    frequency = spacing.frequency
    if not frequency.months or frequency.day_of_month not in (1, 31):
        return spacing
    moved = replace(spacing, frequency=replace(frequency, business_day=True))
    fixed, rolled = (
        np.mean(option.times(spacing.positions) // DAY == times // DAY)
        for option in (spacing, moved)
    )
    on_weekdays = np.is_busday((times // DAY).astype("M8[D]")).all()
    return moved if on_weekdays and rolled > max(fixed, 0.6) else spacing


def open_periods(grid: np.ndarray, spacing: Spacing, with_holidays: bool) -> np.ndarray:
    """Which times of a trading calendar's `grid` [periods] to keep.

    Not the closed hours, and not the holidays, which are the days that the file lacks.
    """
    frequency, positions = spacing.frequency, spacing.positions
    day = np.unique(grid // DAY, return_inverse=True)[1]
    traded = np.unique(day[positions])
    following = np.searchsorted(traded, day)
    closure = traded[following] - traded[np.maximum(following - 1, 0)] - 1
    keep = (traded[following] == day) | (closure > _LONGEST_CLOSURE)
    if with_holidays:
        keep |= np.isin((grid // DAY + 3) % 7, frequency.weekdays)
    if frequency.weekday_hours:
        keep &= np.isin((grid - FIRST_MONDAY) % WEEK, frequency.week_slots())
        keep[positions] = True
    return keep
