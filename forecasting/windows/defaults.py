"""The window that a panel gets when the user has not chosen one."""

from functools import lru_cache
from typing import Any

import numpy as np

from forecasting.config.window import MAX_ROWS_BACK, MAX_SAMPLES, Window
from forecasting.data.leaks import repeats_future
from forecasting.data.panel import Panel
from forecasting.data.wording import counted, quoted
from forecasting.windows.ends import filled_ahead
from forecasting.windows.layout import Layout
from forecasting.windows.stacking import Stacking

COMFORTABLE_SAMPLES = 168
LOOKBACK_WITHOUT_SEASON = 24
# Many series can teach a long window: this many of the shortest season.
POOLED_SEASONS = {"day": 14, "week": 20, "year": 6}
POOLED_ROWS = (32, 700)


def default_window(panel: Panel, given: dict[str, Any], lookback: int | None = None) -> Window:
    """Fill in what `given` leaves open, shrinking lookback and delay to fit a short series.

    `lookback` replaces the one that the season suggests, unless a minimum history needs more.
    """
    many = panel.series_count > 1
    target = first_target(panel, given)
    pooled = {"min_history": 1, "partial_targets": True} if many else {}
    unknown = {"features": (target,), "lookback": given.get("min_history") or 1}
    draft = Window.checked({"target": target, **unknown, **pooled, **given})
    periods = periods_with_target(panel, target)
    training_rows = draft.cuts[0] if draft.cuts else periods * draft.split[0] // 100
    seasons = panel.seasons
    # The targets of a longer horizon start at once: "the next 24 hours".
    delay = 1 if draft.horizon > 1 else min(seasons.get("day", 1), max(1, training_rows // 8))
    if many:
        lookback = lookback or _pooled_lookback(seasons, draft.horizon, training_rows)
    lookback = lookback or _lookback(min(seasons.values(), default=None), training_rows)
    lookback = min(lookback, MAX_SAMPLES // 2 * draft.step, MAX_ROWS_BACK)
    window = draft.changed(**{"lookback": max(lookback, draft.lookback), "delay": delay, **given})
    leaking = leaks(panel, target).keys() - set(window.all_targets)
    columns = {
        "features": tuple(name for name in panel.values if name not in leaking),
        "known": tuple(n for n, share in planned_shares(panel, window).items() if share == 1),
    }
    return window.changed(**columns | given)


def first_target(panel: Panel, given: dict[str, Any]) -> str:
    """The target that these options name first, or else the file's own."""
    return given.get("target") or next(iter(given.get("targets") or [panel.default_target]))


def periods_with_target(panel: Panel, target: str) -> int:
    """The periods up to the target's last value."""
    if target not in panel.values:
        return panel.period_count
    return int(panel.periods[_last_rows(panel, target)].max(initial=0)) + 1


def planned_shares(panel: Panel, window: Window) -> dict[str, float]:
    """For each other column, the share of the horizon that it fills after the target ends."""
    if window.target not in panel.values or not len(origins := _last_rows(panel, window.target)):
        return {}
    periods = panel.periods[origins]
    origins = origins[periods == periods.max()]
    if periods.max() == panel.period_count - 1:
        return {}
    offsets, passed = (
        Layout(window, 0).target_offsets,
        {*window.all_targets, *leaks(panel, window.target)},
    )
    return {
        name: float(
            np.quantile(filled_ahead(panel, name, origins, offsets).mean(1), 0.5, method="higher")
        )
        for name in (*panel.values, *panel.labels)
        if name not in passed
    }


@lru_cache(maxsize=2)
def leaks(panel: Panel, target: str) -> dict[str, int]:
    """The columns that repeat the target's future, each with how many rows ahead."""
    if target not in panel.values:
        return {}
    rows = slice(None)
    if panel.series_count > 1:
        longest = panel.lengths.argmax()
        rows = slice(panel.starts[longest], panel.starts[longest] + panel.lengths[longest])
    columns = {name: column.to_numpy()[rows] for name, column in panel.values.items()}
    values = columns.pop(target)
    found = {name: repeats_future(column, values) for name, column in columns.items()}
    return {name: ahead for name, ahead in found.items() if ahead}


def column_notes(panel: Panel, window: Window) -> list[str]:
    """Which columns leak, which are taken as known in advance, and which only look so."""
    notes = []
    for name, ahead in leaks(panel, window.target).items():
        used = name in (*window.features, *window.known)
        notes.append(
            f"{quoted(name)} repeats the target's future, {counted(ahead, 'row')} ahead"
            + (
                ": with it as an input, every error is too good to be true."
                if used
                else ", and was left out."
            )
        )
    if window.known:
        notes.append(
            f"Known in advance: {', '.join(map(quoted, window.known))}. In every error quoted, "
            "what really happened stands in for their plan or forecast, so a poor one costs more."
        )
    for name, share in planned_shares(panel, window).items():
        if 0 < share < 1 and name not in window.known:
            notes.append(
                f"{quoted(name)} is filled for only {round(share * window.horizon):,} of the "
                f"{window.horizon:,} periods ahead, so its future is not used. To use it, fill it "
                "for all of them or forecast fewer."
            )
    return notes


@lru_cache(maxsize=2)
def _last_rows(panel: Panel, target: str) -> np.ndarray:
    """The last row with a value, of each series that has one."""
    rows = Stacking(panel.starts, panel.rows).last_where(panel.values[target].notna().to_numpy())
    return rows[rows >= 0]


def _lookback(season: int | None, training_rows: int) -> int:
    room = max(1, training_rows // 4)
    if season is None:
        return min(LOOKBACK_WITHOUT_SEASON, room)
    wanted = max(2, min(7, COMFORTABLE_SAMPLES // season))
    # Up to two seasons are worth half of the training rows; more, only a quarter.
    whole_seasons = max(min(wanted, room // season), min(2, training_rows // 2 // season))
    return whole_seasons * season or room


def _pooled_lookback(seasons: dict[str, int], horizon: int, training_rows: int) -> int:
    cycle, season = next(iter(seasons.items()), ("year", 1))
    wanted = np.clip(max(POOLED_SEASONS[cycle] * season, 2 * horizon), *POOLED_ROWS)
    rows = max(1, int(min(wanted, 0.7 * training_rows)))
    return rows // season * season if rows >= 2 * season else rows
