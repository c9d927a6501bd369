"""Blank cells that are not missing values: they mean "as above", "not yet" or "none"."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.data.reader.table import Records, Report, Table, matching, run_starts
from forecasting.data.reader.tables.cells import Kind, mostly
from forecasting.data.reader.vocabulary import (
    TOTAL,
    mentions_time,
    names_code,
    names_id,
    names_series,
    time_part,
)
from forecasting.data.wording import counted, listed

NOTHING = "(blank)"
_LEADING_COLUMNS = 6
_OPENING_ROWS = 2_000
_MOST_WRITTEN = 2 / 3  # of the rows, in a column that heads groups of rows


def filled_down(table: Table, report: Report) -> Table:
    """The table with a date or an id on every row, where it stood only on a group's first.

    Pivot tables and merged cells are saved like that, often with groups inside groups.
    """
    opening = table.take(slice(_OPENING_ROWS))
    written = {name: _written(opening, name) for name in table.names[:_LEADING_COLUMNS]}
    full = [name for name, cells in written.items() if cells.mean() > _MOST_WRITTEN]
    sparse = [name for name, cells in written.items() if name not in full and cells[0]]
    keys = [name for name in full if not mostly(Kind.NUMBER, opening.sample(name))]
    if not (sparse and full):
        return table
    key = table.text((keys or full)[0])
    data = table.take(matching(key, ".") & ~matching(key, TOTAL))  # A subtotal is in no group.
    outer = next((name for name in sparse if _heads_groups(data, name, keys)), None)
    if outer is None:
        return table
    names = [outer]
    for name in table.names[table.names.index(outer) + 1 :]:
        if name not in sparse or not _written(data, name)[_written(data, names[-1])].all():
            break
        names.append(name)
    cells = dict(table.cells)
    for name in names:
        sources = np.arange(len(cells[name]))
        sources[data.rows] = np.maximum.accumulate(np.where(_written(data, name), data.rows, 0))
        cells[name] = cells[name].take(sources)
    report.notes.append(f"A blank cell in {listed(names)} is read as the one above it.")
    return replace(table, cells=cells)


def _written(table: Table, name: str) -> np.ndarray:
    return matching(table.text(name), ".")


def _heads_groups(table: Table, name: str, keys: list[str]) -> bool:
    """Whether a column names each group once. `keys` are the full columns of dates or text."""
    written = _written(table, name)
    heads = table.take(written)
    if not written[:1].any() or written.mean() > _MOST_WRITTEN:
        return False
    if len(heads.text(name).unique()) < len(heads):
        return False
    sample = heads.sample(name)
    if mostly(Kind.DATE, sample):
        return not any(mostly(Kind.DATE, table.sample(key)) for key in keys)
    if mostly(Kind.NUMBER, sample) and not (
        names_id(name) or names_series(name) or names_code(name)
    ):
        leads = name == table.names[0] and all(map(str.isdecimal, sample))
        if not (leads and keys) or time_part(name):  # as likely a measurement that is seldom taken
            return False
    # Where the other columns tell the rows apart, this one holds remarks, such as holidays.
    rest = pd.DataFrame({key: table.text(key).to_pandas() for key in keys})
    return bool(rest.duplicated().mean() >= 1 - _MOST_WRITTEN) if keys else len(heads) > 1


def without_empty_ends(records: Records, report: Report) -> Records:
    """Exports often list times that have no values yet, and a forecast should start before them."""
    filled = ~np.logical_and.reduce([np.isnan(column) for column in records.values.values()])
    same_series = np.diff(records.series) == 0
    # A plan may be in words, such as a promotion's kind.
    for name, label in records.labels.items():
        if not mentions_time(name) and np.diff(label.codes)[same_series].any():
            filled |= label.codes >= 0
    starts, rows = run_starts(records.series), np.arange(len(filled))
    last = np.maximum(np.maximum.reduceat(np.where(filled, rows, 0), starts), starts)
    # Times that were filled in further than the ids make a series with no name and no values.
    nameless = (records.ids == "").all(axis=1).to_numpy()[records.series[starts]]
    last[nameless & ~filled[last] & filled.any()] = -1
    keep = rows <= np.repeat(last, np.diff(starts, append=len(rows)))
    if keep.all():
        return records
    report.notes.append(f"Left out {counted((~keep).sum(), 'row')} with no values at the end.")
    return records.take(keep)


def with_blanks_as_nothing(records: Records, report: Report) -> Records:
    """The records, where a column only marks some rows, as for promotions or events.

    The other rows get 0 beside a mark such as 1 or x, and a category of their own beside text.
    """
    values = {
        name: np.nan_to_num(column) for name, column in records.values.items() if _marks(column)
    }
    labels = {
        name: label.set_categories(label.categories.union([NOTHING], sort=False)).fillna(NOTHING)
        for name, label in records.labels.items()
        if 0.02 <= np.mean(label.codes >= 0) <= 0.5
    }
    if values or labels:
        names = listed([*values, *labels])
        report.notes.append(f"A blank cell in {names} is read as none, and not as missing.")
    return replace(records, values=records.values | values, labels=records.labels | labels)


def _marks(column: np.ndarray) -> bool:
    """Whether a column [rows] holds only 1s, with many blanks between them."""
    ones = np.flatnonzero(column == 1)
    if len(ones) < 2 or len(ones) < np.count_nonzero(~np.isnan(column)):
        return False
    return len(ones) < 0.9 * (ones[-1] - ones[0] + 1)
