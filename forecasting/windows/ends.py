"""The end of the data: where each series' forecast starts, and what to know before trusting it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecasting.arrays import Integers
from forecasting.data.panel import Panel
from forecasting.data.wording import counted, listed, quoted
from forecasting.errors import InputError, setting
from forecasting.windows.features import Features
from forecasting.windows.stacking import ranges
from forecasting.windows.windowed import Windows

FEWEST_DEAD_ROWS = 3


class MissingPlan(InputError):
    """A column known in advance lacks a value that the forecast needs."""


def caught_up(windows: Windows) -> Panel:
    """The panel, with empty rows up to the common end for series that stop just short of it."""
    panel, end = windows.panel, windows.layout.rows
    short = end - panel.first_periods - panel.lengths
    added = np.where((short > 0) & (short <= _patience(windows)), short, 0)
    if not added.any() or not _ends_together(windows):
        return panel
    lengths = panel.lengths + added
    starts = lengths.cumsum() - lengths
    places, everything = ranges(starts, starts + panel.lengths), pd.RangeIndex(lengths.sum())
    return replace(
        panel,
        key=f"{panel.key}-{end}",
        values=panel.values.set_axis(places).reindex(everything),
        labels=panel.labels.set_axis(places).reindex(everything),
        starts=starts,
    )


def last_origins(windows: Windows, needed: int) -> tuple[Integers, dict[int, str]]:
    """The origin of each series that can be forecast, and why each of the others cannot.

    `needed` rows of history must lie behind an origin. Series that end at about the same time
    all start from the common end, so that their forecasts are for the same dates.
    """
    panel, window = windows.panel, windows.window
    seen = windows.last_observed
    origins, reasons = seen.copy(), dict[int, str]()
    if _ends_together(windows):
        origins = panel.starts - panel.first_periods + windows.layout.rows - 1
        ended = np.flatnonzero((origins - seen > _patience(windows)) & (seen >= 0))
        stamps = panel.stamps(panel.periods[seen[ended]].tolist())
        reasons = {
            int(n): f"its values end on {plain_time(s)}" for n, s in zip(ended, stamps, strict=True)
        }
    reasons |= {
        int(n): f"it has no value of {quoted(window.target)}" for n in np.flatnonzero(seen < 0)
    }
    history = origins + 1 - windows.first_rows(seen.clip(0))
    for number in np.flatnonzero(history < needed).tolist():
        reasons.setdefault(number, f"it has {counted(history[number], 'row')} of {needed:,}")
    if panel.series_count == 1 and reasons:
        raise InputError(
            f"This run reads the last {needed:,} rows, and {panel.name} has {seen[0] + 1:,} up to "
            f"its last value of '{window.target}'. Give a file with more history."
        )
    usable = np.delete(np.arange(panel.series_count), list(reasons))
    unplanned = _unplanned(windows, origins[usable])
    reasons |= {int(usable[place]): reason for place, reason in unplanned.items()}
    if len(reasons) == panel.series_count:
        if unplanned:
            reason = next(iter(unplanned.values()))
            raise MissingPlan(
                f"No forecast can be made: {reason}. Add rows for the whole horizon with that "
                f"column filled and the target empty, or leave it out of {setting('known')}."
            )
        number, reason = next(iter(reasons.items()))
        raise InputError(f"No series can be forecast. Of {panel.title(number)}: {reason}.")
    return np.delete(origins, list(reasons)), dict(sorted(reasons.items()))


def planned_origins(windows: Windows) -> Integers:
    """For each series that has one, the last origin with all of its targets among the rows."""
    origins = windows.stacking.stops - 1 - windows.layout.reach
    return origins[origins >= windows.stacking.starts]


def filled_ahead(panel: Panel, name: str, origins: Integers, offsets: Integers) -> np.ndarray:
    """[windows, steps] whether a column has a value at each target of these origins."""
    column = panel.values[name] if name in panel.values else panel.labels[name]
    rows = origins[:, None] + offsets
    stops = (panel.starts + panel.lengths)[panel.starts.searchsorted(origins, "right") - 1]
    return column.notna().to_numpy().take(rows, mode="clip") & (rows < stops[:, None])


def plain_time(stamp: str) -> str:
    """An ISO 8601 stamp for a sentence."""
    return stamp.removesuffix("T00:00:00").replace("T", " ")


def end_notes(features: Features, origins: Integers) -> list[str]:
    """What was left out, filled in or never seen at the end of the series."""
    windows, panel = features.windows, features.windows.panel
    notes = _input_notes(features, origins)
    if windows.unfinished is not None:
        when = plain_time(panel.stamps([windows.unfinished])[0])
        notes.append(
            f"The last row, {when}, looks unfinished: it is far below what came before. It was "
            f"left out and is forecast too. If it is complete, turn off {setting('check_end')}."
        )
    if panel.series_count > 1:
        if not _ends_together(windows):
            notes.append("The series end at different times, so each is forecast from its own end.")
        elif len(silent := windows.series_of(origins[~windows.any_observed[origins]])):
            when = plain_time(panel.stamps([int(panel.periods[origins].max())])[0])
            notes.append(
                f"Every forecast starts after {when}, although there is no value on that date for "
                f"{listed(map(panel.title, silent), 3)}."
            )
        return notes
    origin = int(origins[0])
    blanks = panel.rows - 1 - origin
    if windows.any_observed[origin + 1 :].any():
        notes.append(f"The file has no plan, so this forecasts its own last {blanks:,} rows.")
    elif blanks > (windows.unfinished is not None) and not windows.window.known:
        notes.append(
            f"The last {blanks:,} rows have no target, so the forecast starts from "
            f"{plain_time(panel.stamps([origin])[0])}."
        )
    rows = origin + windows.layout.input_offsets
    if (share := np.isnan(windows.observed[rows[rows >= 0]]).mean()) > 0.5:
        notes.append(f"{share:.0%} of the last window is missing and was filled from the past.")
    if abs(windows.history[origin] - windows.observed[origin]) > 0:
        notes.append(
            f"The last value, {windows.observed[origin]:g}, is far from all before it, and was "
            "treated as missing."
        )
    return notes


def _input_notes(features: Features, origins: Integers) -> list[str]:
    windows, panel, notes = features.windows, features.windows.panel, []
    window, stacking = windows.window, windows.stacking
    for name in dict.fromkeys((*window.all_targets, *window.features, *window.known)):
        if window.all_targets == (name,):
            continue
        role = "target" if name in window.all_targets else "input"
        column = panel.values[name] if name in panel.values else panel.labels[name]
        latest = stacking.filled(np.where(column.notna(), np.arange(panel.rows), np.nan), -1)
        age = origins - np.maximum(latest[origins], stacking.first_rows(origins) - 1)
        stale = age >= min(window.lookback, max(FEWEST_DEAD_ROWS, window.lookback // 4))
        empty = (latest[origins] < 0) & (role == "target")
        problems = {
            "has no recent values, so its last one stands in": stale & ~empty,
            "has no values at all, and so no forecast": empty,
        }
        if (categories := features.preparation.categories.get(name)) is not None:
            unseen = (column.notna() & ~column.astype(str).isin(categories)).to_numpy()
            offsets = [0, *(windows.layout.target_offsets if name in window.known else ())]
            at_end = unseen.take(origins[:, None] + offsets, mode="clip").any(axis=1)
            problems["has a category that training never saw, which counts as none"] = at_end
        elif panel.series_count == 1 and name not in (*window.known, *window.all_targets):
            runs = np.diff(
                np.flatnonzero(
                    np.diff(column.to_numpy()[: origins[0] + 1], prepend=np.nan, append=np.nan)
                )
            )
            stuck = len(runs) > 2 and runs[-1] >= max(window.lookback, 8, 3 * runs[:-1].max())
            problems["has stopped changing, like a dead sensor"] = np.array([stuck])
        for problem, found in problems.items():
            titles = map(panel.title, windows.series_of(origins[found]))
            where = f" in {listed(titles, 3)}" if panel.series_count > 1 and found.any() else ""
            notes += [f"At the end, the {role} {quoted(name)}{where} {problem}."] * int(found.any())
    return notes


def _unplanned(windows: Windows, origins: Integers) -> dict[int, str]:
    """For each place among the origins that lacks a known value: the first one that it lacks."""
    panel, offsets, reasons = windows.panel, windows.layout.target_offsets, dict[int, str]()
    for name in reversed(windows.window.known):
        filled = filled_ahead(panel, name, origins, offsets)
        places = np.flatnonzero(~filled.all(axis=1))
        periods = panel.periods[origins[places]] + offsets[filled[places].argmin(axis=1)]
        for place, stamp in zip(places, panel.stamps(periods.tolist()), strict=True):
            reasons[int(place)] = f"{quoted(name)} has no value for {plain_time(stamp)}"
    return reasons


def _patience(windows: Windows) -> int:
    """For how many periods a series may be silent and still be taken to go on."""
    return max(windows.layout.reach, 3)


def _ends_together(windows: Windows) -> bool:
    seen = windows.last_observed
    silent = windows.layout.rows - 1 - windows.panel.periods[seen[seen >= 0]]
    return bool(len(silent) and np.mean(silent <= 1) >= 0.5)
