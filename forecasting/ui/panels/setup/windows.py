"""The Windows page: the window's controls, its picture, the shapes and the errors to beat."""

import numpy as np
import pandas as pd
import streamlit as st

from forecasting.baselines.registry import REGISTRY, Baselines
from forecasting.config.experiment import Experiment
from forecasting.config.fields import fields
from forecasting.config.window import MAX_HORIZON, MAX_ROWS_BACK, Window
from forecasting.data.panel import Panel
from forecasting.data.wording import counted
from forecasting.metrics import wording
from forecasting.metrics.scores import measure_of
from forecasting.runs.background import fitted_soon, is_fitted, is_large
from forecasting.runs.loading import baselines_for
from forecasting.ui import state
from forecasting.ui.charts.windows import window_chart
from forecasting.ui.controls import Apply, bound, control, controls, folded, show_chart
from forecasting.ui.glossary import define
from forecasting.ui.text import plain, problems_shown, title
from forecasting.windows.defaults import periods_with_target
from forecasting.windows.layout import SPLIT_NAMES, Layout
from forecasting.windows.pictures import nth_window

DEFAULT_MIN_HISTORY = 12
FITTING_POLL_SECONDS = 0.6


def target_control(series: Panel, window: Window, **look: object) -> None:
    names = list(series.values)
    shown = window.target if window.target in names else None
    bound(
        st.selectbox,
        "target",
        shown,
        lambda name: _choose_target(name, window),
        title("target"),
        names,
        help=define("target"),
        **look,
    )


def _choose_target(name: str, window: Window) -> None:
    """Another column takes the place of the first target, and cannot be known in advance."""
    changes: dict[str, object] = {"target": name}
    if window.targets:
        changes["targets"] = tuple(dict.fromkeys((name, *window.all_targets[1:])))
    if name in state.options().get("known", ()):
        changes["known"] = tuple(other for other in window.known if other != name)
    state.change(**changes)


def targets_control(series: Panel, window: Window) -> None:
    def apply(names: list[str]) -> None:
        target = window.target if window.target in names or not names else names[0]
        state.change(target=target, targets=names if names[1:] else ())

    _column_control("targets", window.all_targets, list(series.values), apply)


def known_control(series: Panel, window: Window) -> None:
    names = [name for name in (*series.values, *series.labels) if name not in window.all_targets]
    _column_control("known", window.known, names, lambda known: state.change(known=known))


def _column_control(name: str, chosen: tuple[str, ...], names: list[str], apply: Apply) -> None:
    field, shown = fields(Window)[name], [column for column in chosen if column in names]
    bound(
        st.multiselect,
        name,
        shown,
        apply,
        field.title,
        names,
        help=field.description,
        select_all=False,
        placeholder="None",
    )


def window_controls(series: Panel, window: Window) -> None:
    for name in ("lookback", "step", "delay", "horizon"):
        _length(series, window, name)
    least = min(window.lookback, DEFAULT_MIN_HISTORY)
    bound(
        st.toggle,
        "padding",
        bool(window.min_history),
        lambda on: state.change(min_history=least if on else None),
        "Pad short windows with zeros",
        help=fields(Window)["min_history"].description,
    )
    if window.min_history:
        _length(series, window, "min_history")
    _split(series, window)
    folded("Columns and derived features", lambda: _columns(series, window))
    folded("More about the window", lambda: _rules(window))


def _columns(series: Panel, window: Window) -> None:
    target_control(series, window)
    targets_control(series, window)
    names = [*series.values, *series.labels]
    _column_control("features", window.features, names, lambda v: state.change(features=v))
    known_control(series, window)
    controls(window, ("calendar", "holidays"))
    control(window, "lags", placeholder="such as 24, 168")
    control(window, "rolling", placeholder="such as 24")
    control(window, "season", placeholder="automatic")


def _rules(window: Window) -> None:
    controls(
        window, ("point", "floor", "future_inputs", "check_end", "partial_targets", "hold_back")
    )


def _length(series: Panel, window: Window, name: str) -> None:
    """A slider for feel and a box for an exact number; both are labelled with the duration."""
    field, rows = fields(Window)[name], getattr(window, name)
    spans = (rows - 1) * window.step + 1 if name == "horizon" else rows
    most = {"horizon": MAX_HORIZON, "min_history": window.lookback}.get(name, MAX_ROWS_BACK)

    def apply(value: int) -> None:
        shortened = name == "lookback" and value < (window.min_history or 0)
        state.change(**{name: value}, **({"min_history": value} if shortened else {}))

    st.markdown(
        f":small[**{field.title}** · {wording.length(series, spans)}]", help=field.description
    )
    stops = sorted(_stops(series, min(most, series.period_count), name == "horizon") | {rows})
    label, hidden = field.title, {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if stops[1:]:
            bound(
                st.select_slider, f"{name} slider", rows, apply, f"{label} slider", stops, **hidden
            )
        bound(st.number_input, name, rows, apply, label, 1, max(most, rows), width=76, **hidden)


def _stops(series: Panel, most: int, plain_count: bool) -> set[int]:
    """Round lengths that rise about geometrically, with the multiples of the seasons."""
    stops = {
        *range(1, 13),
        *np.outer([1, 1.5, 2, 3, 5, 7], 10 ** np.arange(1, 6)).astype(int).ravel().tolist(),
    }
    for season in series.step.seasons().values() if series.step and not plain_count else (24,):
        stops |= {season // 2 or 1, *(season * count for count in (1, 2, 3, 4, 5, 7))}
    return {stop for stop in stops if stop <= most}


def _split(series: Panel, window: Window) -> None:
    periods = periods_with_target(series, window.target)
    bounds = Layout(window, periods).bounds
    cuts = tuple(-(-100 * bounds[split].start // periods) for split in ("validation", "test"))
    if not window.cuts:
        cuts = (window.split[0], window.split[0] + window.split[1])

    def apply(cuts: tuple[int, int]) -> None:
        state.change(split=(cuts[0], cuts[1] - cuts[0], 100 - cuts[1]))

    label, help_text = "**Split**", define("training rows", "validation rows", "test rows")
    shown = tuple(min(cut, 100) for cut in cuts)
    bound(st.slider, "split", shown, apply, label, 0, 100, format="%d%%", help=help_text)
    span = series.step.duration if series.step else lambda rows: counted(rows, "row")
    lengths = (f"{SPLIT_NAMES[split]} {span(len(rows))}" for split, rows in bounds.items() if rows)
    st.caption(", ".join(lengths).capitalize())


@st.fragment
def moving_window(experiment: Experiment) -> None:
    # A session keeps a fragment's arguments, so it gets the small description and not the arrays.
    windows = baselines_for(experiment).windows
    count = sum(map(len, windows.origins.values()))
    chart = st.container()
    number = 1
    if count > 1:
        st.session_state["window number"] = min(st.session_state.get("window number", 1), count)
        number = st.slider(
            "Move the window along the series",
            1,
            count,
            key="window number",
            persist_state="session",
        )
    split, origin = nth_window(windows, number - 1)
    with chart:
        show_chart(window_chart(windows, origin, height=300), "window")
        st.caption(
            plain(
                f"Window {number:,} of {count:,}, in the {SPLIT_NAMES[split]} rows. Its origin, "
                f"the last row that the model sees, is {wording.row(windows.panel, origin)}."
            ),
            help=define("window", "origin", "sample"),
        )


def errors_to_beat(experiment: Experiment) -> None:
    """The quick baselines at once, and the others as soon as a thread has fitted them."""
    waiting = not fitted_soon(baselines_for(experiment))

    @st.fragment(run_every=FITTING_POLL_SECONDS if waiting else None)
    def table() -> None:
        baselines = baselines_for(experiment)
        if waiting and fitted_soon(baselines):
            st.rerun()  # Only a whole run of the page ends the polling.
        with problems_shown():
            _baselines_table(baselines)

    table()


def _baselines_table(baselines: Baselines) -> None:
    windows, rows = baselines.windows, []
    unit = "" if windows.pooled else windows.panel.units.get(windows.window.target, "")
    for name in baselines.names:
        meaning = REGISTRY[name].meaning
        if name == "seasonal" and baselines.season:
            meaning += f" ({wording.length(windows.panel, baselines.season)})"
            meaning += (
                "; the delay is whole seasons, so it equals naive" * baselines.seasonal_is_naive
            )
        ready = is_fitted(baselines) or (baselines.is_ready(name) and not is_large(baselines))
        error = wording.number(baselines.error(name, "validation")) if ready else "…"
        rows.append((wording.label(name), meaning, plain(error)))
    measure = measure_of(windows.pooled, windows.window.power)
    heading = plain(f"validation {measure}" + f" ({unit})" * bool(unit))
    table = pd.DataFrame(rows, columns=["baseline", "forecasts", heading])
    st.table(table, hide_index=True, border="horizontal")


def keras_code(layout: Layout) -> None:
    window, shift = layout.window, layout.keras_delay
    st.markdown(
        f"Keras and the textbooks count the delay from the window's **first** row, so a delay of "
        f"{window.delay:,} here is {shift:,} there."
        + " Keras gives only the first of several targets." * (window.horizon > 1)
        + " It does not pad, so it starts at the first full window." * bool(window.min_history)
    )
    st.code(layout.keras_code())
