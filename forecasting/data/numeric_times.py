"""Times written as plain numbers: years, compact dates, epoch counts and spreadsheet serials."""

import re

import numpy as np

from forecasting.data.cells import Kind, mostly
from forecasting.data.clocks import with_colons
from forecasting.data.dates import date_readings
from forecasting.data.numbers import read_numbers
from forecasting.data.stamps import Stamps
from forecasting.data.step import DAY, SECOND
from forecasting.data.table import Report, Table
from forecasting.data.vocabulary import mentions_time, names_id, names_time, time_part

_EPOCH_UNITS = {"seconds": SECOND, "milliseconds": 1e3, "microseconds": 1, "nanoseconds": 1e-3}
_MONTH_DOT_YEAR = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d")
_SERIAL_OF_1970 = 25_569


def numeric_form(table: Table, name: str, told: bool = False) -> str | None:
    """How a column of numbers spells the time, if it does.

    Measurements can lie in any of these ranges, so unless the user `told` us, the column must be
    named as a time, or else lead the table and advance evenly.
    """
    named = told or names_time(name) or time_part(name) in ("year", "month", "day", "week")
    leads = len(table.names) > 1 and name in table.names[:2] and not names_id(name)
    if not (named or leads or mentions_time(name)) or not mostly(Kind.NUMBER, table.sample(name)):
        return None
    sample = table.sample(name)
    if np.mean([bool(_MONTH_DOT_YEAR.fullmatch(cell)) for cell in sample]) > 0.8:
        return "digits"
    values = read_numbers(table.take(slice(2_000)).text(name)).values
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    form = _form(values, sample)
    if named:
        return form
    steps = np.diff(values)
    if len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return None
    even = np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) >= 0.7
    blank = name in table.unnamed and name == table.names[0]
    if form in ("serial", "decimal year"):  # as likely a meter's reading or a row count
        return form if even and (mentions_time(name) or (blank and steps.mean() != 1)) else None
    return (
        form if even and (name == table.names[0] or mentions_time(name) or form != "year") else None
    )


def _form(values: np.ndarray, sample: list[str]) -> str | None:
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    whole = bool((values % 1 == 0).all())
    if 1000 <= low <= high <= 2400:
        if whole:
            return "year"
        months = np.round(values % 1 * 100, 6)
        return "year.month" if set(months) == set(range(1, 13)) else "decimal year"
    if whole and _are_digits(sample):
        return "digits"
    if 10_000 <= low <= high < 80_000:
        return "serial"
    for unit, length in _EPOCH_UNITS.items():
        if 1e8 <= high * length / SECOND < 5e9:
            return unit
    return None


def _are_digits(sample: list[str]) -> bool:
    """Whether nearly all are dates run together, as in 20240131 or 202401311200."""
    whole = [cell.removesuffix(".0") for cell in sample]
    cells = [with_colons(cell).partition(" ") for cell in whole if cell.isdigit()]
    real = [
        clock[:2] <= "24"
        and any(
            1 <= day.month <= 12 and 1 <= day.day <= 31 and (not clock or 1900 <= day.year < 2100)
            for day in date_readings(date).values()
        )
        for date, _, clock in cells
    ]
    return sum(real) > 0.95 * len(real)


def numeric_stamps(values: np.ndarray, form: str, report: Report) -> Stamps:
    """The times [rows] for a form that is a count, not a spelling."""
    if form in _EPOCH_UNITS:
        report.notes.append(f"Times are read as {form} since 1970, in UTC.")
        return Stamps.of(values * _EPOCH_UNITS[form], offset=0)
    if form == "serial":
        report.notes.append("Times are read as a spreadsheet's count of days.")
        return Stamps.of(np.round((values - _SERIAL_OF_1970) * 86_400) * SECOND)
    known = (values >= 1000) & (values <= 2400)
    years, fraction = np.divmod(np.where(known, values, 1970), 1)
    start = (years - 1970).astype(np.int64).astype("M8[Y]")
    gaps = np.diff(np.unique(values[known]))
    if form == "year.month":
        days = start.astype("M8[M]") + (fraction * 100).round().astype(int) - 1
    elif len(gaps) and np.median(gaps) > 0.07:  # months or longer, stamped at the start or middle
        days = start.astype("M8[M]") + (fraction * 12 + 0.1).astype(int)
    else:
        length = (start + 1).astype("M8[D]") - start.astype("M8[D]")
        days = start.astype("M8[D]") + (fraction * length.astype(int) + 0.1).astype(int)
    report.notes.append("Times are read as years with a fraction.")
    return Stamps.of(np.where(known, days.astype("M8[D]").astype(np.int64) * DAY, np.nan))
