"""Sorts a table's columns into measurements, labels, and what is neither."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from forecasting.config.reading import Reading
from forecasting.data.cores import each
from forecasting.data.reader.table import Report, Table, factorised
from forecasting.data.reader.tables.cells import Kind, mostly
from forecasting.data.reader.tables.layout import no_numbers
from forecasting.data.reader.tables.numbers import Numbers, read_numbers, with_decimal_mark
from forecasting.data.reader.times.time_columns import is_time_part
from forecasting.data.reader.vocabulary import (
    MISSING,
    mentions_time,
    names_code,
    names_id,
    names_index,
    names_series,
    names_time,
    words_of,
)
from forecasting.data.wording import counted, folded, listed, quoted

MAX_CATEGORIES = 20
_TICKS = {"x", "X", "y", "Y", "✓", "✔"}
_ALSO_MEASUREMENTS = {"min", "q", "he", "mm", "an", "ss", "mn", "da", "period", "interval"}


@dataclass(frozen=True)
class TypedColumns:
    values: dict[str, np.ndarray]  # [rows] each
    labels: dict[str, pd.Categorical]
    units: dict[str, str]
    targets: list[str]  # the columns worth forecasting, in the file's order; at least one


def opening(rows: int) -> int:
    """How many rows a judgement about a column may see, so that later rows cannot sway it."""
    return min(2_000, max(rows // 2, 3))


def read_columns(table: Table, timed: bool, reading: Reading, report: Report) -> TypedColumns:
    """The table's rows are sorted by series and time, and its id and time columns are gone."""
    numbers: dict[str, Numbers] = {}
    labels: dict[str, pd.Categorical] = {}
    left_out: dict[str, list[str]] = {}
    read = each(partial(_numbers_unless_times, table), table.names, len(table))
    for name, found in zip(table.names, read, strict=True):
        if found is None:
            left_out.setdefault("other times", []).append(name)
        elif _is_numeric(found):
            numbers[name] = found
        elif not reading.plain_cells and (ticks := _ticks(table, name)):
            numbers[name] = ticks
        elif found.unread is None or not found.unread.any():
            left_out.setdefault("empty", []).extend({name} - table.unnamed)
        elif (label := _label(table, name, reading.plain_cells)) is not None:
            labels[name] = label
        else:
            left_out.setdefault("text that never changes or seldom repeats", []).append(name)
    if not numbers:
        raise no_numbers(len(table) + 1)
    for name in list(numbers):
        column = numbers[name].values
        is_code = not reading.keep_id_numbers and _is_code(name, column)
        if len(numbers) > 1 and (is_code or _is_bookkeeping(table, name, column, timed)):
            del numbers[name]
            left_out.setdefault("row counts, ids or parts of the time", []).append(name)
    values = with_decimal_mark(numbers, reading.decimal, report)
    report.notes += [
        f"Left out as {why}: {listed(names)}." for why, names in left_out.items() if names
    ]
    _note_missing(table, numbers, report)
    units = {name: found.unit or table.units.get(name, "") for name, found in numbers.items()}
    return TypedColumns(
        values, labels, {name: unit for name, unit in units.items() if unit}, _targets(numbers)
    )


def _numbers_unless_times(table: Table, name: str) -> Numbers | None:
    sample = table.take(slice(opening(len(table)))).sample(name)[:20]
    is_time = mostly(Kind.DATE, sample) or mostly(Kind.CLOCK, sample)
    return None if is_time else read_numbers(table.column(name))


def _is_numeric(found: Numbers) -> bool:
    count = int(np.count_nonzero(~np.isnan(found.values)))
    unread = 0 if found.unread is None else int(found.unread.sum())
    # Many cells of "<1" or "trace" do not make a column text, if its numbers vary.
    return count > unread or (5 * count > unread and len(pd.unique(found.values)) > 5)


def _ticks(table: Table, name: str) -> Numbers | None:
    """A column that has an x or a tick on some rows, and is blank on the rest, as 1 and NaN."""
    codes, cells = factorised(table.text(name))
    if len(cells) < 2 or "" not in cells or not _TICKS.issuperset(filter(None, cells)):
        return None
    values = np.where(codes == cells.index(""), np.nan, 1.0)
    return Numbers(values, values, truth=True)


def _label(table: Table, name: str, as_spelled: bool) -> pd.Categorical | None:
    """A column of text as categories, if it has few. Each goes by its first spelling."""
    codes, cells = factorised(table.text(name))
    if len(cells) > 10 * MAX_CATEGORIES:
        return None
    if not as_spelled:
        first: dict[str, str] = {}
        cells = [first.setdefault(folded(cell), cell) for cell in cells]
    missing = {"", *MISSING} - {"none", "x", "unknown"}
    kinds = [cell for cell in dict.fromkeys(cells) if cell.lower() not in missing]
    if not kinds or len(set(cells)) < 2 or len(kinds) > min(MAX_CATEGORIES, len(table) / 2):
        return None
    positions = np.array([kinds.index(cell) if cell in kinds else -1 for cell in cells])
    return pd.Categorical.from_codes(positions[codes], pd.Index(kinds))


def _is_code(name: str, values: np.ndarray) -> bool:
    """Whether whole numbers only name things, as batch numbers and postcodes do."""
    values = values[: opening(len(values))]
    if (values % 1 > 0).any() or not (values >= 0).any():
        return False
    if words_of(name).endswith(("code", " no", " nr", " number")) and _all_one_length(values):
        return True
    return names_code(name) and not words_of(name).endswith("code")  # A weather code is an input.


def _all_one_length(values: np.ndarray) -> bool:
    low, high = int(np.nanmin(values)), int(np.nanmax(values))
    return low >= 1000 and len(str(low)) == len(str(high))


def _is_bookkeeping(table: Table, name: str, values: np.ndarray, timed: bool) -> bool:
    values = values[: opening(len(values))]
    values = values[~np.isnan(values)]
    changes = np.diff(values)
    whole = len(values) > 0 and bool((values % 1 == 0).all())
    onward = len(changes) > 0 and bool((changes > 0).all() or (changes < 0).all())
    counts = whole and len(changes) > 1 and max(np.mean(changes == 1), np.mean(changes == -1)) > 0.9
    first = name == table.names[0]
    if whole and (names_id(name) or (names_series(name) and not changes.any())):
        return True
    if counts and first and not timed and values[0] in (0, 1) and len(values) > 10:
        return True
    if timed and onward and name in table.unnamed and _repeats_the_time(values):
        return True
    if name in table.unnamed or names_index(name):
        # An index that was saved after filtering or sorting has holes, yet no number twice.
        blank = first and name in table.unnamed and len(table.unnamed) == 1
        saved = blank or words_of(name).startswith(("unnamed", "index level"))
        return counts or (whole and saved and len(set(values)) == len(values))
    if timed and is_time_part(table.take(slice(opening(len(table)))), name):
        return words_of(name) not in _ALSO_MEASUREMENTS
    is_epoch = whole and timed and values.min() > 1e8
    return (names_time(name) and (onward or is_epoch)) or (mentions_time(name) and counts)


def _repeats_the_time(values: np.ndarray) -> bool:
    """Milliseconds since 1970, or years with a fraction."""
    return 1e12 < values[0] < 2e12 or (
        1700 < values[0] < 2200 and np.abs(np.diff(values)).max() < 0.1
    )


def _note_missing(table: Table, numbers: dict[str, Numbers], report: Report) -> None:
    if markers := sum(found.markers for found in numbers.values()):
        report.notes.append(f"Took {counted(markers, 'marker')} such as NA, ? or - as missing.")
    if infinite := {name: found.infinite for name, found in numbers.items() if found.infinite}:
        count = counted(sum(infinite.values()), "infinite value")
        report.notes.append(f"Took {count} (inf) in {listed(infinite)} as missing.")
    unread = {
        name: rows
        for name, found in numbers.items()
        if found.unread is not None and len(rows := np.flatnonzero(found.unread))
    }
    if unread:
        name, rows = next(iter(unread.items()))
        cell = table.take(rows[:1]).text(name)[0].as_py()
        report.notes.append(
            f"Took {counted(sum(map(len, unread.values())), 'cell')} of text among the numbers of "
            f"{listed(unread)} as missing, such as {quoted(cell)}."
        )


def _targets(numbers: dict[str, Numbers]) -> list[str]:
    """The columns worth forecasting: not a constant, a flag, a counter or mostly missing."""

    def flaws(name: str) -> tuple[bool, ...]:
        values = numbers[name].values
        early = values[: max(len(values) // 2, 3)]
        early = early[~np.isnan(early)]
        changes = np.diff(early)
        counter = len(changes) > 20 and bool((changes == 1).all())
        return not changes.any(), numbers[name].truth, counter, 10 * len(early) < len(values)

    return [name for name in numbers if not any(flaws(name))] or [min(numbers, key=flaws)]
