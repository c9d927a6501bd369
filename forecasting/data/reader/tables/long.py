"""Long tables, which hold many series: the columns that tell them apart, and each row's series.

Ids are found from the table's structure. An id separates rows that share a time, and each of its
values comes back period after period. Names only break ties, and rule out prices and amounts.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from forecasting.config.reading import Reading
from forecasting.data.choices import NeedsChoice
from forecasting.data.frequency import HOUR
from forecasting.data.reader.table import Report, Table, as_text
from forecasting.data.reader.tables.cells import Kind, mostly
from forecasting.data.reader.tables.numbers import read_numbers
from forecasting.data.reader.times.ordering import distinct_times
from forecasting.data.reader.times.spacing import find_spacing
from forecasting.data.reader.vocabulary import (
    mentions_time,
    names_amount,
    names_code,
    names_id,
    names_index,
    names_series,
    names_terms,
)
from forecasting.data.wording import folded, listed, natural_order, quoted
from forecasting.errors import InputError, setting

Where = tuple[tuple[str, str], ...]
MAX_SERIES = 100_000
_DENSE = 0.6  # of the periods between a series' first and last, the share that has rows
_FEWEST_EVENTS = 4  # in the average series of a sparse table; three times that for a second id
_MOST_LEADING_IDS = 6
_EVENTS_IN_A_PERIOD = 8  # how coarsely to group irregular times, to see what shares a period


class _Cells(IntEnum):
    """What a column holds, from the least like an id to the most."""

    DOUBTFUL = 0  # such as a latitude or a price area: an id only if it leaves no time repeated
    WHOLE_NUMBERS = 1
    NAMES = 2  # text, or numbers under a name such as store_id


@dataclass(frozen=True)
class Grouping:
    keep: np.ndarray  # [rows] which rows meet `Reading.where`
    series: np.ndarray  # [kept rows] each row's position in `ids`
    ids: pd.DataFrame  # [series, id columns] in natural order
    spent: list[str]  # the columns that serve as ids or as conditions, and so hold no data
    options: dict[str, tuple[str, ...]]  # each of the file's id columns with its values


def group_rows(
    table: Table, clock: np.ndarray | None, reading: Reading, report: Report
) -> Grouping:
    """The series of a table that has lost its time columns. `clock` [rows] holds its times."""
    if unknown := [name for name in reading.ids or () if name not in table.cells]:
        raise NeedsChoice(
            f"The file has no column {listed(unknown)} beside its time. Give {setting('ids')} "
            f"some of {listed(table.names, 12)}, or none.",
            "ids",
            table.names,
        )
    keep = rows_where(table, reading.where)
    conditions = [name.strip() for name, _ in reading.where]
    rest = table.take(keep)
    asked = conditions or reading.total or reading.ids is not None
    found = list(reading.ids or table.ids) or _find_ids(table, clock, Report() if asked else report)
    if reading.first_series and found:
        keep = _first_series(table, found, keep, clock)
        rest = table.take(keep)
    if reading.ids is not None:
        names = list(reading.ids)
    elif conditions:
        # The ids of the whole file still hold where the remaining rows are too few to show them.
        names = found or _find_ids(rest, None if clock is None else clock[keep], report)
    else:
        names = found
    whole = {name: _coded(table, name) for name in dict.fromkeys([*found, *conditions])}
    coded = {name: whole.get(name) or _coded(table, name) for name in [*whole, *names]}
    fixed = [name for name in coded if np.ptp(coded[name][0][keep]) == 0]
    names = [name for name in names if name not in fixed]
    series, ids = _numbered(
        {name: (coded[name][0][keep], coded[name][1]) for name in names}, len(rest)
    )
    if len(ids) > MAX_SERIES:
        raise InputError(
            f"The file has {len(ids):,} series of {listed(names)}, and the limit is "
            f"{MAX_SERIES:,}. Keep fewer with {setting('where')}, or give fewer {setting('ids')}."
        )
    report.guessed["ids"] = tuple(names)
    _note_lookalikes(ids, report)
    options = {name: tuple(values) for name, (_, values) in coded.items()}
    return Grouping(keep, series, ids, [*names, *fixed], options)


def rows_where(table: Table, where: Where) -> np.ndarray:
    """Which rows [rows] meet every condition."""
    keep = np.ones(len(table), bool)
    for name, value in where:
        name, value = name.strip(), " ".join(value.split())
        if name not in table.cells:
            raise NeedsChoice(
                f"The file has no column {quoted(name)}. Give {setting('where')} as COLUMN=VALUE, "
                f"with one of {listed(table.names, 12)}.",
                "where",
                (),
            )
        codes, values = _coded(table, name)
        present = [values[code] for code in np.sort(pd.unique(codes[keep]))]
        if value not in present:
            raise NeedsChoice(
                f"No {'row' if keep.all() else 'remaining row'} has {quoted(value)} in "
                f"{quoted(name)}. Give {setting('where')} one of {listed(present, 12)}.",
                "where",
                [f"{name}={other}" for other in present],
            )
        keep &= codes == values.index(value)
    return keep


def counter_column(table: Table) -> tuple[str, np.ndarray] | None:
    """In a table without times, a column such as `t` that numbers the rows of each series."""
    for name in table.names[:-1]:
        if (names_index(name) or mentions_time(name)) and not names_id(name):
            if not all(map(str.isdecimal, table.sample(name))):
                continue
            counts = read_numbers(table.column(name)).values
            numbers = np.unique(counts)
            if 2 < len(numbers) < 0.75 * len(counts) and (np.diff(numbers) == 1).all():
                return name, counts.astype(np.int64)
    return None


def _first_series(
    table: Table, names: list[str], keep: np.ndarray, clock: np.ndarray | None
) -> np.ndarray:
    """Which of the kept rows [rows] are the first series. Categories of events are no series."""
    series, _ = _numbered({name: _coded(table, name) for name in names}, len(table))
    repeats = 0 if clock is None else pd.DataFrame({0: series, 1: clock}).duplicated().mean()
    if repeats > 0.05 and not any(names_series(name) or names_id(name) for name in names):
        return keep
    sizes = np.bincount(series[keep])[series[keep]]
    first = np.argmax(sizes > max(sizes.max() / 10, 1))  # not a mistyped id with a row or two
    return keep & (series == series[keep][first])


def _numbered(
    coded: dict[str, tuple[np.ndarray, list[str]]], rows: int
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's series [rows] and the ids [series, id columns], from the id columns' codes."""
    series = np.zeros(rows, np.int64)
    for codes, values in coded.values():
        series = pd.factorize(series * len(values) + codes, sort=True)[0]
    example = np.zeros(series.max() + 1, np.int64)
    example[series] = np.arange(rows)
    ids = {
        name: np.array(values, object)[codes[example]] for name, (codes, values) in coded.items()
    }
    return series, pd.DataFrame(ids, index=pd.RangeIndex(len(example)), dtype="str")


def _coded(table: Table, name: str, in_order: bool = True) -> tuple[np.ndarray, list[str]]:
    """Codes [rows] into a column's distinct cells, which have single plain spaces."""
    encoded = pc.dictionary_encode(table.column(name), null_encoding="encode")
    tidy = pc.replace_substring_regex(as_text(encoded.dictionary), r"[\s\pZ]+", " ")
    distinct = pc.dictionary_encode(tidy)
    values = distinct.dictionary.to_pylist()
    codes = distinct.indices.to_numpy().astype(np.int64)[encoded.indices.to_numpy()]
    if not in_order:
        return codes, values
    order = natural_order(values)
    return np.argsort(order)[codes], [values[position] for position in order]


def _note_lookalikes(ids: pd.DataFrame, report: Report) -> None:
    for name, column in ids.items():
        values = pd.Series(column.unique())
        plain = values.map(folded)
        if len(alike := plain[plain.duplicated()]):
            report.notes.append(
                f"Some ids in {quoted(name)} differ only in case, Unicode form or a final point "
                f"or .0, such as {listed(values[plain == alike.iloc[0]])}. They are read as "
                "different series; if they are one, spell them alike in the file."
            )


@dataclass(frozen=True)
class _Split:
    """The rows, divided into series by some columns."""

    series: np.ndarray  # [rows]
    count: int  # of series
    cells: int  # distinct pairs of a series and a period
    density: float  # the cells, as a share of the periods that the series span

    def by(self, codes: np.ndarray, periods: np.ndarray) -> "_Split":
        """Divided further, by a column's codes [rows]."""
        series = pd.factorize(self.series * (codes.max() + 1) + codes)[0]
        count, length = int(series.max()) + 1, int(periods.max()) + 1
        first, last = np.full(count, length), np.zeros(count, np.int64)
        np.minimum.at(first, series, periods)
        np.maximum.at(last, series, periods)
        if count * length <= 16 * len(series):  # Far quicker than hashing.
            seen = np.zeros(count * length, bool)
            seen[series * length + periods] = True
            cells = int(np.count_nonzero(seen))
        else:
            cells = len(pd.unique(series * length + periods))
        return _Split(series, count, cells, cells / (last - first + 1).sum())


def _find_ids(table: Table, clock: np.ndarray | None, report: Report) -> list[str]:
    """The columns that tell series apart, in the file's order."""
    kinds = _candidates(table)
    if clock is not None and kinds:
        periods, brief = _periods(clock)
        repeated = periods.max() + 1 < len(periods) and not brief
        if repeated and (found := _ids_of_repeats(table, kinds, periods, report)):
            return found
    for name in [name for name in kinds if kinds[name] is _Cells.NAMES]:
        codes, values = _coded(table, name, in_order=False)
        if 2 <= len(values) <= len(table) / 2 and _runs_apart(name, codes, clock):
            return [name]
    return []


def _candidates(table: Table) -> dict[str, _Cells]:
    """The columns that could be ids, going by a sample of their cells."""
    kinds, numeric = {}, []
    for name in table.names:
        sample = table.sample(name)
        whole = all(re.fullmatch(r"-?\d+(\.0)?", cell) for cell in sample)
        is_number = mostly(Kind.NUMBER, sample)
        numeric += [name] * is_number
        named = names_id(name) or names_series(name) or names_code(name)
        terms = names_terms(name) and not named
        if not sample or (is_number and (terms or (names_amount(name) and not named))):
            continue
        if terms:
            kinds[name] = _Cells.DOUBTFUL
        elif (named and whole) or not (
            is_number or mostly(Kind.DATE, sample) or mostly(Kind.CLOCK, sample)
        ):
            kinds[name] = _Cells.NAMES
        elif whole:
            kinds[name] = _Cells.WHOLE_NUMBERS
        elif 2 * len(set(sample)) <= len(sample):
            kinds[name] = _Cells.DOUBTFUL
    # Something must be left to forecast.
    return {name: kind for name, kind in kinds.items() if [name] != numeric or kind is _Cells.NAMES}


def _periods(clock: np.ndarray) -> tuple[np.ndarray, bool]:
    """Which rows [rows] would be merged, and whether that is only the hour of a clock change."""
    times, moment = distinct_times(clock)
    if len(times) > 1:
        spacing = find_spacing(times, plain=True)
        slots = spacing.positions // (_EVENTS_IN_A_PERIOD if spacing.irregular else 1)
        moment = distinct_times(slots)[1][moment]
    shared = clock[np.bincount(moment)[moment] > 1]
    return moment, 0 < len(shared) < 0.1 * len(clock) and bool(
        np.ptp(shared) < HOUR < np.ptp(clock)
    )


def _ids_of_repeats(
    table: Table, kinds: dict[str, _Cells], periods: np.ndarray, report: Report
) -> list[str]:
    """The ids of a table in which several rows share a period [rows]."""
    rows = len(table)
    codes = {name: _coded(table, name, in_order=False)[0] for name in kinds}
    codes = {name: found for name, found in codes.items() if 0 < found.max() < 0.6 * rows}
    whole = _Split(np.zeros(rows, np.int64), 1, int(periods.max()) + 1, 1.0)
    plain = {name: found for name, found in codes.items() if kinds[name] > _Cells.DOUBTFUL}
    chosen, split = _leading_key(plain, whole, periods) or _likeliest(codes, kinds, whole, periods)
    if split.cells < 0.95 * rows and not plain.keys() >= set(chosen):
        chosen, split = _likeliest(plain, kinds, whole, periods)
    for name in sorted(chosen[:-1], key=kinds.__getitem__):
        without = whole
        for other in [other for other in chosen if other != name]:
            without = without.by(codes[other], periods)
        if without.cells == split.cells:  # such as the state, once the town is known
            chosen.remove(name)
    passed_over = [
        name
        for name in codes
        if kinds[name] is _Cells.NAMES
        and codes[name].max() < rows / _FEWEST_EVENTS
        and 1.02 * split.cells < rows
        and 1.02 * split.cells < split.by(codes[name], periods).cells
    ]
    if passed_over:
        report.notes.append(
            f"Rows that differ in {listed(passed_over)} are combined, since they would leave "
            f"series of only a few rows. To keep them apart, name them in {setting('ids')}."
        )
    return [name for name in table.names if name in chosen]


def _leading_key(
    codes: dict[str, np.ndarray], split: _Split, periods: np.ndarray
) -> tuple[list[str], _Split] | None:
    """The first few columns, if they leave no period repeated and chance would have."""
    rows, crowds = len(periods), np.bincount(periods)
    for count, column in enumerate(list(codes.values())[:_MOST_LEADING_IDS], 1):
        split = split.by(column, periods)
        if split.cells > 0.99 * rows:
            shares = np.bincount(split.series) / rows
            by_chance = crowds @ (crowds - 1) / 2 * (shares @ shares)
            is_key = by_chance > 10 * (1 + rows - split.cells) and rows >= 3 * split.count
            return (list(codes)[:count], split) if is_key else None
    return None


def _likeliest(
    codes: dict[str, np.ndarray], kinds: dict[str, _Cells], split: _Split, periods: np.ndarray
) -> tuple[list[str], _Split]:
    """Add the likeliest id until no period is repeated within a series, or no column will do."""
    rows, crowd = len(periods), np.bincount(periods).max()
    chosen: list[str] = []

    def merit(name: str, trial: _Split) -> tuple[float, ...] | None:
        gain, named = trial.cells - split.cells, kinds[name] is _Cells.NAMES
        clear = gain > 0.02 * split.cells
        dense = trial.density >= _DENSE and trial.cells >= 1.5 * trial.count
        side_by_side = named or trial.count <= 3 * crowd
        if dense and side_by_side and (clear or gain > 0.5 * (rows - split.cells)):
            return 1, trial.cells, kinds[name]
        fewest = _FEWEST_EVENTS * (3 if chosen else 1)
        return (
            (0, -trial.count) if named and clear and trial.cells >= fewest * trial.count else None
        )

    while split.cells < rows:
        best = None
        for name in [name for name in codes if name not in chosen]:
            trial = split.by(codes[name], periods)
            if (score := merit(name, trial)) and (best is None or score > best[0]):
                best = score, name, trial
        if best is None:
            break
        _, name, split = best
        chosen.append(name)
    return chosen, split


def _runs_apart(name: str, codes: np.ndarray, clock: np.ndarray | None) -> bool:
    """Whether a column holds ids although its rows share no time."""
    changes = np.flatnonzero(np.diff(codes))
    in_blocks = len(changes) == codes.max()
    if clock is None:
        in_turns = names_series(name) and bool(np.ptp(np.bincount(codes)) <= 1)
        return in_turns or (in_blocks and (names_series(name) or names_id(name)))
    if not in_blocks:  # Sensors take turns; one that replaced another is still the same series.
        return names_series(name)
    gaps = np.diff(clock)
    usual = np.sign(np.sign(gaps).sum())
    starts_again = -usual * gaps[changes] >= min(HOUR, np.ptp(clock) / 4)  # not a clock change
    return bool((np.sign(gaps) == usual).mean() > 0.7 and starts_again.mean() > 0.5)
