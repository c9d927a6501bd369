"""From a file's bytes to a panel. Each stage has a module; this is their order."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from forecasting.config.reading import Reading
from forecasting.data.choices import Choices, NeedsChoice
from forecasting.data.cores import release_memory
from forecasting.data.frequency import DAY
from forecasting.data.panel import Panel
from forecasting.data.reader.formats.delimited import decoded, text_columns
from forecasting.data.reader.formats.monash import tsf_table
from forecasting.data.reader.formats.parquet import parquet_table
from forecasting.data.reader.formats.unpacking import Unpacked, unpack
from forecasting.data.reader.formats.workbooks import sheet_columns
from forecasting.data.reader.limits import check_shape
from forecasting.data.reader.table import Records, Report, Table
from forecasting.data.reader.tables import rows
from forecasting.data.reader.tables.blanks import (
    filled_down,
    with_blanks_as_nothing,
    without_empty_ends,
)
from forecasting.data.reader.tables.columns import TypedColumns, read_columns
from forecasting.data.reader.tables.layout import find_table, no_numbers
from forecasting.data.reader.tables.long import counter_column, group_rows, rows_where
from forecasting.data.reader.tables.sentinels import without_sentinels
from forecasting.data.reader.tables.targets import default_target, note_zeros_at_end
from forecasting.data.reader.tables.wide import (
    columns_as_series,
    melt,
    period_columns,
    rows_are_series,
    turn,
    unfold,
)
from forecasting.data.reader.times.ordering import put_in_order
from forecasting.data.reader.times.placing import in_file_order, on_calendar, only_one_time
from forecasting.data.reader.times.resampling import resample, total
from forecasting.data.reader.times.stamps import NO_TIME, Stamps, read_time
from forecasting.data.reader.times.time_columns import find_time
from forecasting.data.wording import listed, quoted
from forecasting.errors import InputError, setting


def read(content: bytes, reading: Reading, dates: tuple[str, str] | None = None) -> Panel:
    """The panel in a file, still without its key and name. `dates` cuts it to a data set."""
    _check_options(reading)
    report = Report()
    # Each form of a large file takes hundreds of megabytes, so it goes once the next one is made.
    file = unpack(content, reading.sheet)
    del content
    table, sheets = _table(file, reading, report)
    del file
    cells = len(table) * len(table.names)
    release_memory(cells)
    if not reading.plain_cells:
        table = filled_down(table, report)
    turned = bool(period_columns(table.names))
    table, told = _with_time_running_down(table, reading, report)
    check_shape(len(table), len(table.names))
    names = tuple(table.names)
    table, stamps = _data_rows(table, told, report)
    release_memory(cells)
    table, records, id_options = _in_order(table, stamps, told, dates, report)
    is_part = told.where or told.first_series
    file_times = partial(_all_times, stamps, told, dates) if stamps and is_part else None
    del stamps
    records, columns = _with_columns(records, table, told, report)
    del table
    release_memory(cells)
    if records.clock is not None and not reading.row_order:
        records = without_empty_ends(records, report)
    if not reading.plain_cells:
        records = with_blanks_as_nothing(records, report)
    targets = [name for name in columns.targets if name not in id_options] or columns.targets
    target, units = targets[0] if turned else default_target(records, targets), columns.units
    if not (reading.row_order or reading.keep_sentinels):
        records = without_sentinels(records, report)
    if reading.wide == "series" and not turned and len(records.values) > 1:
        one_unit = target in units and len({units.get(name) for name in records.values}) == 1
        units = {"value": units[target]} if one_unit else {}
        records, target = columns_as_series(records, report), "value"
    panel = _panel(records, target, told, file_times, report)
    note_zeros_at_end(panel, target, report)
    if panel.series_count > 1:
        report.notes.insert(
            0,
            f"The file holds {panel.series_count:,} series, told apart by {listed(panel.ids)}. "
            f"Pick one with {setting('where')}, add them up with {setting('total')}, or correct "
            f"the columns with {setting('ids')}.",
        )
    return replace(
        panel,
        default_target=target,
        units=units,
        timezone=reading.timezone if panel.times is not None else None,
        notes=tuple(report.notes),
        guessed=reading.changed(**report.guessed),
        choices=Choices(sheets, id_options, names),
    )


def _check_options(reading: Reading) -> None:
    """Refuse an option that `row_order` would leave without effect."""
    placing = {
        "resample": reading.resample,
        "aggregate": reading.aggregate == "count",
        "empty_periods": reading.empty_periods == "zero",
    }
    for name, given in placing.items():
        if given and reading.row_order:
            raise InputError(
                f"{setting(name)} places rows by time, so leave out {setting('row_order')}."
            )


def _table(file: Unpacked, reading: Reading, report: Report) -> tuple[Table, tuple[str, ...]]:
    """The file's table, and the names of the sheets or files that it could have come from."""
    sheets = file.members
    if file.kind == "parquet":
        table = parquet_table(file.content, report)
    elif file.kind == "tsf":
        table = tsf_table(decoded(file.content, reading.encoding, report))
    else:
        if file.kind == "workbook":
            cells, own = sheet_columns(file.content, None if sheets else reading.sheet, report)
            sheets = sheets or own
        else:
            cells = text_columns(file.content, reading, report)
        table = find_table(cells, reading.header_line, report)
    if file.member:
        report.guessed["sheet"] = file.member
        report.notes.append(
            f"Read {quoted(file.member)}, one of {len(sheets)} files ({setting('sheet')})."
        )
    if not len(table) or not table.names:
        raise no_numbers(1)
    return table, sheets


def _data_rows(table: Table, reading: Reading, report: Report) -> tuple[Table, Stamps | None]:
    """The rows that are data, without the time columns, and their times if there are any."""
    if not len(table):
        raise no_numbers(2)
    names = find_time(table) if reading.time is None else list(reading.time)
    if unknown := [name for name in names if name not in table.cells]:
        message = f"The file has no column {listed(unknown)}. Give {setting('time')} some of"
        raise NeedsChoice(f"{message} {listed(table.names, 12)}.", "time", table.names)
    stamps = read_time(table, names, reading.date_order, report) if names else None
    if stamps and reading.time is None and (stamps.clock == NO_TIME).all():
        names, stamps = [], None  # such as days without a year
    report.guessed["time"] = tuple(names)
    if stamps:
        keep = rows.timed_rows(table, stamps, names, report)
    else:
        report.notes.append(
            f"No column is read as the time, so rows are taken in order ({setting('time')})."
        )
        keep = rows.untimed_rows(table, report)
    table = table.take(keep)
    if not len(table):
        raise no_numbers(2)
    rows.check_overflow(table)
    return table.without(names), stamps and stamps.take(keep)


def _with_time_running_down(
    table: Table, reading: Reading, report: Report
) -> tuple[Table, Reading]:
    """The table with a row for each time, and the options as they apply to that table."""
    if not period_columns(table.names):
        return unfold(table, report), reading
    report.guessed["wide"] = reading.wide or (
        "series" if rows_are_series(table) or reading.total or reading.ids else "columns"
    )
    if report.guessed["wide"] == "columns":
        return turn(table.take(rows_where(table, reading.where)), report), reading.changed(
            where=(), ids=()
        )
    table, time, ids = melt(table, report)
    return table, reading.changed(time=(time,), ids=ids if reading.ids is None else reading.ids)


def _in_order(
    table: Table,
    stamps: Stamps | None,
    reading: Reading,
    dates: tuple[str, str] | None,
    report: Report,
) -> tuple[Table, Records, dict[str, tuple[str, ...]]]:
    """The wanted rows in order, their records without columns, and each id column's values."""
    counter = None if stamps else counter_column(table)
    clock = stamps.clock if stamps else counter[1] * DAY if counter else None
    groups = group_rows(table.without([counter[0]]) if counter else table, clock, reading, report)
    table, series = table.take(groups.keep).without(groups.spent), groups.series
    records = Records(series, groups.ids, {}, {})
    if stamps:
        ordered = put_in_order(stamps.take(groups.keep), series, reading, dates, report)
        order = ordered.rows
        records = replace(
            records,
            clock=ordered.clock,
            offsets=ordered.offsets,
            steady_offset=ordered.steady_offset,
        )
    elif counter and len(groups.ids) > 1:
        table, order = table.without([counter[0]]), np.lexsort((counter[1][groups.keep], series))
    else:
        order = np.argsort(series, stable=True)
    return table.take(order), replace(records, series=series[order]), groups.options


def _all_times(stamps: Stamps, reading: Reading, dates: tuple[str, str] | None) -> np.ndarray:
    """The times [n] of the whole file in order, also those of series that are not wanted."""
    return put_in_order(stamps, np.zeros(len(stamps.clock), int), reading, dates, Report()).clock


def _with_columns(
    records: Records, table: Table, reading: Reading, report: Report
) -> tuple[Records, TypedColumns]:
    """The records with the table's numbers and labels, and what else is known of those."""
    if reading.aggregate == "count":
        columns = TypedColumns({"count": np.ones(len(table))}, {}, {}, ["count"])
    else:
        columns = read_columns(table, records.clock is not None, reading, report)
    records = replace(records, values=columns.values, labels=columns.labels)
    return records, replace(columns, values={}, labels={})


def _panel(
    records: Records,
    target: str,
    reading: Reading,
    file_times: Callable[[], np.ndarray] | None,
    report: Report,
) -> Panel:
    if len(records.series) < 2 or (records.clock is not None and np.ptp(records.clock) == 0):
        raise only_one_time()
    if records.clock is None:
        _refuse_what_needs_times(reading)
    if records.clock is None or reading.row_order:
        panel = in_file_order(records)
        if panel.series_count > 1:
            report.notes.append("The series are taken in the file's order, aligned at their ends.")
        return total(panel, target, False, report) if reading.total else panel
    placed = on_calendar(records, target, reading, file_times, report)
    if reading.total:
        placed = replace(placed, panel=total(placed.panel, target, placed.combining.zeros, report))
    return resample(placed, reading, report) if reading.resample else placed.panel


def _refuse_what_needs_times(reading: Reading) -> None:
    given = [name for name in ("since", "until", "resample", "timezone") if getattr(reading, name)]
    given += ["aggregate"] * (reading.aggregate == "count")
    if given:
        raise InputError(
            f"{setting(given[0])} needs times, and this file has none. Name the columns that hold "
            f"them with {setting('time')}."
        )
