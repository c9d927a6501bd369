"""Which column a file is about, where the user names no target."""

import numpy as np

from forecasting.data.leaks import repeats_future
from forecasting.data.panel import Panel
from forecasting.data.reader.table import Records, Report, run_starts
from forecasting.data.reader.times.events import is_flag
from forecasting.data.reader.vocabulary import names_amount, names_lag_of, names_level, names_terms
from forecasting.data.wording import counted, quoted

_MOST_PLANNED = 5  # columns; where more go on, the one that stops has most likely failed


def default_target(records: Records, targets: list[str]) -> str:
    """The likeliest target that is not another one's future, as `next_price` is of `price`."""
    starts = run_starts(records.series)
    lengths = np.diff(starts, append=len(records.series))
    first = starts[lengths.argmax()]
    columns = {name: records.values[name][first : first + lengths.max()] for name in targets}

    def is_input(name: str) -> bool:
        """A promotion's flag, or the price of each of many items."""
        return names_terms(name) and (len(starts) > 1 or is_flag(columns[name]))

    if any(map(names_amount, targets)):
        targets = sorted(targets, key=is_input)

    def is_future_of(name: str, other: str) -> bool:
        # A column also repeats the future of its own lag, which begins later or says what it is.
        begins, other_begins = (np.isnan(columns[each]).argmin() for each in (name, other))
        is_lag = other_begins > begins or names_lag_of(other, name)
        return not is_lag and bool(repeats_future(columns[name], columns[other]))

    while True:
        target = _planned_target(records, targets)
        others = [name for name in targets if name != target]
        if not any(is_future_of(target, other) for other in others):
            return target
        targets = others


def _planned_target(records: Records, targets: list[str]) -> str:
    """The first of the possible targets, or one that ends early because a plan follows it."""
    starts, rows = run_starts(records.series), np.arange(len(records.series))
    ends = np.r_[starts[1:], len(rows)] - 1
    blank = {}  # the rows that a column lacks at the end of the usual series
    for name in targets:
        column = records.values[name]
        if np.isnan(column[ends]).mean() > 0.5:
            last = np.maximum.reduceat(np.where(np.isnan(column), -1, rows), starts)
            blank[name] = np.median(ends - np.maximum(last, starts))
    # Sensors fail one by one and at any time, while all that is measured stops for a plan.
    if len(set(blank.values())) != 1 or max(blank.values()) >= np.median(ends - starts) / 3:
        return targets[0]
    early = next(iter(blank))
    # Sales that outlast the weather or the prices beside them are no plan.
    late_input = names_terms(early) or (names_amount(targets[0]) and names_level(early))
    # Nor is one last row, where a column lacks a value now and then.
    slip = blank[early] == 1 and np.isnan(records.values[early]).sum() > 2 * len(ends)
    one_sensor = len(targets) - len(blank) > _MOST_PLANNED and not names_amount(early)
    return targets[0] if late_input or slip or one_sensor else early


def note_zeros_at_end(panel: Panel, target: str, report: Report) -> None:
    """Formulas and exports fill a plan's empty target with 0, which looks like a closed shop."""
    if panel.values.shape[1] + panel.labels.shape[1] < 2:
        return
    active = np.flatnonzero(np.bincount(panel.periods, panel.values[target].to_numpy() != 0))
    zeros = panel.period_count - 1 - active.max(initial=0)
    if len(active) > 1 and zeros >= 3 * np.diff(active).max():
        report.notes.append(
            f"{quoted(target)} ends with {counted(zeros, 'period')} of 0, and the forecast will "
            "follow them. If those rows are a plan, empty their cells in that column."
        )
