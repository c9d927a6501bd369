"""Which columns hold the time, and the times that they give together."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forecasting.data.cells import Kind, mostly
from forecasting.data.clocks import read_clock, read_clocks, split_clock
from forecasting.data.numbers import read_numbers
from forecasting.data.numeric_times import numeric_form, numeric_stamps
from forecasting.data.stamps import Stamps, text_stamps, typed_stamps
from forecasting.data.step import DAY, HOUR, SECOND
from forecasting.data.table import Report, Table
from forecasting.data.vocabulary import MONTH_NUMBERS, mentions_time, time_part, unaccented

_BY_POSITION = ("year", "month", "day", "hour", "minute", "second")
_RANGES = {
    **{"year": (0, 2400), "quarter": (1, 4), "month": (1, 12), "week": (0, 53), "day": (1, 31)},
    **{"day of year": (1, 366), "hour": (0, 24), "minute": (0, 59), "second": (0, 60)},
    **{"period": (0, 100), "weekday": (0, 7)},
}
_DATE_PARTS = (("month", "day"), ("day of year",), ("week",), ("month",), ("quarter",), ("period",))
_SEARCHED_COLUMNS = 60


def find_time(table: Table) -> list[str]:
    """The columns of the time, the date first; none if the file has no calendar time."""
    names = table.names[:_SEARCHED_COLUMNS] + table.names[_SEARCHED_COLUMNS:][-5:]
    parts: dict[str, str] = {}
    for name in names:
        part = time_part(name)
        part = "minute" if part == "month" and {"month", "hour"} <= parts.keys() else part  # mm
        if part and _holds(part, table.sample(name)):
            parts.setdefault(part, name)
    dates = [name for name in names if _holds_dates(table, name)]
    variety = {name: len(pc.unique(table.column(name))) for name in dates} if dates[1:] else {}
    dates = [name for name in dates if 2 * variety.get(name, 1) > max(variety.values(), default=0)]
    numeric = [name for name in names if name not in parts.values() and numeric_form(table, name)]
    numeric = [name for name in numeric if mentions_time(name) or "year" not in parts]
    if dates and (numeric or "year" in parts):
        constant = 10 * len(set(table.sample(dates[0]))) <= max(
            10, len(table.sample(dates[0])) / 10
        )
        if constant and not _clock(table, names, dates[:1], parts):
            dates = []  # the day of the export, beside the years of the data
    if dates:
        date = dates[:1]
    elif "year" in parts and (rest := next((r for r in _DATE_PARTS if set(r) <= parts.keys()), ())):
        date = [parts[part] for part in ("year", *rest)]
    elif numeric:
        date = numeric[:1]
    elif "year" in parts and numeric_form(table, parts["year"]):
        date = [parts["year"]]
    else:
        return _unnamed_parts(table)
    return date + _clock(table, names, date, parts)


def _unnamed_parts(table: Table) -> list[str]:
    """Without a header: a year, a month and so on in the first columns, as far as times repeat."""
    opening, parts = table.take(slice(5_000)), []
    for name, part in zip(table.names[:-1], _BY_POSITION, strict=False):
        if name not in table.unnamed or not _holds(part, table.sample(name)):
            break
        parts.append(opening.text(name).to_pylist())
        if not all(re.fullmatch(r"(1[7-9]|20)\d\d|", year) for year in parts[0][:20]):
            break
        if len(parts) > 1 and len(set(zip(*parts, strict=True))) > 0.9 * len(opening):
            return table.names[: len(parts)]
    return []


def is_time_part(table: Table, name: str) -> bool:
    """Whether a column is named like a part of the time and holds what such a part holds."""
    return _holds(time_part(name), table.sample(name))


def _holds(part: str | None, sample: list[str]) -> bool:
    if not part or not sample:
        return False
    if part == "hour" and _is_clock(sample):
        return True
    return sum(_fits(part, cell) for cell in sample) >= 0.8 * len(sample)


def _fits(part: str, cell: str) -> bool:
    low, high = _RANGES[part]
    if match := re.fullmatch(r"(?:[QMWH]|KW ?)?(\d{1,4})(?:\.0)?", cell):
        return low <= int(match[1]) <= high
    return part in ("month", "period") and unaccented(cell).rstrip(".") in MONTH_NUMBERS


def _holds_dates(table: Table, name: str) -> bool:
    sample = table.sample(name)
    return 2 * len(sample) >= min(len(table), 100) and mostly(Kind.DATE, sample)


def _clock(table: Table, names: list[str], date: list[str], parts: dict[str, str]) -> list[str]:
    """The columns of the time of day, where the date has none and is the same for several rows."""
    opening = table.take(slice(5_000))
    dates = list(zip(*(opening.text(name).to_pylist() for name in date), strict=True))
    sample = opening.sample(date[0])
    _, own = split_clock(pa.array(sample, pa.string()), sample)
    if len(set(dates)) > 0.9 * len(dates) or np.nansum(read_clocks(own)[0]) > 0:
        return []
    for name in names:
        sample = table.sample(name)
        if name in date or not sample:
            continue
        if mostly(Kind.CLOCK, sample) or (mentions_time(name) and _is_clock(sample)):
            halves = [
                half for half in names if {*map(str.upper, table.sample(half))} == {"AM", "PM"}
            ]
            return [name, *halves[:1]]
    if "hour" in parts:
        return [parts[part] for part in ("hour", "minute", "second") if part in parts]
    return [parts["period"]] if parts.get("period", date[0]) not in date else []


def _is_clock(sample: list[str]) -> bool:
    """18.30, 1830, or a time of day beside a spreadsheet's empty date."""
    if all(re.fullmatch(r"([01]?\d|2[0-4])?[0-5]?\d", cell) for cell in sample):
        return max(map(int, sample)) >= 200
    return all(re.match(r"\d\d?[.h][0-5]\d$|(1899|1900)-.* \d\d?:", cell) for cell in sample)


def read_time(table: Table, names: list[str], order: str | None, report: Report) -> Stamps:
    """The time of each row from one column, from a date and a clock, or from parts."""
    in_parts = len(names) > 1 and numeric_form(table, names[0], told=True) in ("year", None)
    in_parts = in_parts and mostly(Kind.NUMBER, table.sample(names[0]))
    defaults = _BY_POSITION if in_parts else ("date", *_BY_POSITION[3:])
    roles = {defaults[0]: names[0]}
    for name, default in zip(names[1:], defaults[1:], strict=False):
        part = time_part(name)
        roles[part if part and part not in roles else default] = name
    beside, offsets = _time_of_day(table, roles, in_parts)
    column = table.cells[names[0]]
    if in_parts:
        stamps = text_stamps(_date_of_parts(table, roles), None, report, beside)
    elif pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        stamps = typed_stamps(table.column(names[0]))
        stamps = stamps if beside is None else stamps.later(beside)
    elif (form := numeric_form(table, names[0], told=True)) not in (None, "year", "digits"):
        stamps = numeric_stamps(read_numbers(table.column(names[0])).values, str(form), report)
        stamps = stamps if beside is None else stamps.later(beside)
    else:
        text = table.text(names[0])
        text = pc.replace_substring_regex(text, r"\.0+$", "") if form else text
        stamps = text_stamps(text, order, report, beside)
    return stamps if offsets is None else replace(stamps, offsets=offsets)


def _date_of_parts(table: Table, roles: dict[str, str]) -> pa.Array:
    text = {
        role: pc.replace_substring_regex(table.text(name), r"\.0+$", "")
        for role, name in roles.items()
    }
    rest = next((parts for parts in _DATE_PARTS if set(parts) <= roles.keys()), ())
    letter = {"week": "W", "quarter": "Q"}.get(rest[0], "") if rest else ""
    pieces = [text[part] for part in rest]
    if letter:
        pieces = [pc.replace_substring_regex(pieces[0], r"^\D*(\d)", letter + r"\1")]
    if rest == ("day of year",):
        pieces = [pc.utf8_lpad(pieces[0], 3, "0")]
    # A year that is written once stands for the rows below it too.
    years = pc.fill_null_forward(pc.if_else(pc.equal(text["year"], ""), None, text["year"]))
    years = pc.if_else(pc.equal(pieces[0], ""), "", years) if pieces else years
    if rest == ("month", "day"):
        years = pc.replace_substring_regex(years, r"^([5-9]\d)$", r"19\1")
        years = pc.replace_substring_regex(pc.utf8_lpad(years, 2, "0"), r"^(\d\d)$", r"20\1")
    return pc.binary_join_element_wise(years.fill_null(""), *pieces, " ")


def _time_of_day(
    table: Table, roles: dict[str, str], in_parts: bool
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Microseconds into the day [rows] from the columns after the date, and their UTC offsets."""
    slots = "period" in roles and (not in_parts or "day" in roles)
    name = roles["period"] if slots else roles.get("hour")
    if name is None:
        return None, None
    sample = table.sample(name)
    if sample and all(re.match(r"(1899|1900)-", cell) for cell in sample):
        return read_clocks(split_clock(table.text(name), sample)[1])
    if 2 * sum(read_clock(cell)[0] >= 0 for cell in sample) > len(sample):
        beside = [table.text(roles["minute"])] if "minute" in roles else []  # AM or PM
        clock, offsets = read_clocks(pc.binary_join_element_wise(table.text(name), *beside, " "))
        return clock, None if np.isnan(offsets).all() else offsets
    numbers = read_numbers(table.column(name)).values
    highest = np.nanmax(numbers, initial=0)
    if slots:  # settlement periods count from 1, with a few more on the day the clocks go back
        per_day = next((count for count in (24, 48) if highest <= count + 2), 96)
        return (numbers - np.nanmin(numbers, initial=1)) * (DAY // per_day), None
    clock = (numbers // 100 + numbers % 100 / 60 if highest > 100 else numbers) * HOUR
    for part, length in (("minute", 60 * SECOND), ("second", SECOND)):
        if part in roles:
            clock = clock + read_numbers(table.column(roles[part])).values * length
    return clock.round(), None
