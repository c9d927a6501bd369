"""One run's errors from several sides. Each view takes the held-out forecasts to look at."""

import numpy as np
import streamlit as st

from forecasting.charts import base
from forecasting.charts.predictions import (
    coverage_chart,
    daily_chart,
    errors_chart,
    residuals_chart,
)
from forecasting.charts.series import autocorrelation_chart
from forecasting.data import browsing
from forecasting.metrics import wording
from forecasting.metrics.scores import HeldOut
from forecasting.models.specs import RecurrentModel
from forecasting.runs.explaining.inside import look_inside, samples_used
from forecasting.runs.predictions import series_errors
from forecasting.runs.store.run import Run
from forecasting.ui.charts.inside import by_column_chart, by_lag_chart, traces_chart
from forecasting.ui.charts.windows import window_chart
from forecasting.ui.controls import error_column, level_control, show_chart
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import outcome
from forecasting.ui.panels.results.outcome import Judged
from forecasting.ui.panels.setup.browsing import MOST_LISTED, search_box
from forecasting.ui.services import services
from forecasting.ui.text import plain

WORST_WINDOWS = 5
DAILY = "daily means"
ORDERS = {"Largest error first": 1, "Smallest error first": -1}


def split_choice(run: Run) -> HeldOut:
    """Which held-out rows to look at. The test rows are on offer only once they were checked."""
    if not outcome.test_shown(run):
        return "validation"
    splits: list[HeldOut] = ["validation", "test"]
    return st.segmented_control("Rows", splits, default="validation", required=True, key="rows")


def overview(judged: Judged) -> None:
    if judged.many:
        _by_series(judged)
    else:
        outcome.predictions_over_actual(judged)
    st.subheader("Beside every baseline", help=define("MAE", "RMSE", "MASE", "bias"))
    st.table(judged.metrics.map(wording.number).rename(index=wording.label), border="horizontal")


def _by_series(judged: Judged) -> None:
    """The series in the order of their errors, and the forecast of the one that is ticked."""
    errors, panel = series_errors(judged.run, judged.split, judged.target), judged.panel
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = search_box(len(errors), "results")
        order = st.selectbox("Order", list(ORDERS), width=220)
    found = errors[browsing.search(panel, text)[errors.index]]
    listed = found[:: ORDERS[order]].head(MOST_LISTED)
    if listed.empty:
        st.caption("No scored series has those words.")
        return
    column, best = st.column_config.NumberColumn, wording.label(judged.scores.best_baseline)
    table = listed.assign(WAPE=100 * listed["WAPE"], bias=100 * listed["bias"])
    table.insert(0, "series", [panel.title(number) for number in listed.index])
    chosen = st.dataframe(
        table,
        key=f"series errors {judged.run.id} {judged.split} {judged.target} {order} {text}",
        hide_index=True,
        height=min(len(table), 6) * 35 + 38,
        on_select="rerun",
        selection_mode="single-row-required",
        column_config={
            "MASE": column(format="%.3f", help=define("MASE")),
            "baseline MASE": column(f"MASE of {best}", format="%.3f", help=define("baseline")),
            "MAE": error_column(define("MAE")),
            "WAPE": column(format="%.1f%%", help=define("WAPE")),
            "bias": column(format="%+.1f%%", help=define("bias")),
        },
    ).selection.rows
    st.caption(f"{len(listed):,} of {len(found):,} series. Tick one to open it.")
    outcome.one_series(judged, int(listed.index[chosen[0] if chosen else 0]))


def breakdown(judged: Judged) -> None:
    held_out = judged.held_out
    names = {wording.GROUPINGS[grouping]: grouping for grouping in held_out.groupings}
    choices = [*names, *[DAILY] * ("hour" in held_out.groupings)]
    if not choices:
        st.caption("With one target and no calendar, there is nothing to break the error down by.")
        return
    choice = st.segmented_control("Error by", choices, default=choices[0], required=True)
    if choice == DAILY:
        means = held_out.daily_means(outcome.horizon_step(judged.run))
        title = base.with_unit(judged.panel, held_out.windows.window.target)
        show_chart(daily_chart(means, title), "daily")
        error = wording.number((means["model"] - means["actual"]).abs().mean(), judged.unit)
        st.text(f"The daily mean of the forecasts is off by {error} on average.")
    else:
        show_chart(errors_chart(judged.sample, names[choice]), "breakdown")


def coverage(judged: Judged) -> None:
    held_out, calibration = judged.sample, judged.scores.calibration
    level = level_control(define("interval", "coverage"))
    if level not in calibration.intervals:
        st.caption(f"This run has too few validation errors for a {level}% interval.")
        return
    st.text(wording.coverage(held_out.coverage(calibration, level), level, judged.split))
    groupings = held_out.groupings[:2]
    for grouping, place in zip(groupings, st.columns(len(groupings) or 1), strict=False):
        with place:
            shares = held_out.coverage_by(grouping, calibration, level)
            show_chart(coverage_chart(shares, grouping, level), f"coverage {grouping}")


def residuals(judged: Judged) -> None:
    held_out = judged.held_out
    window = held_out.windows.window
    spread, memory = st.columns(2)
    with spread:
        st.caption(
            "A heap off zero is a bias; long tails are rare, large misses.", help=define("residual")
        )
        show_chart(residuals_chart(held_out), "residuals")
    with memory:
        st.caption(
            f"Errors {window.delay:,} or more rows apart are unrelated if no pattern is left.",
            help=define("autocorrelation"),
        )
        values = held_out.residual_autocorrelation(max(24, 4 * window.delay))
        show_chart(autocorrelation_chart(values), "residual autocorrelation")


def window_choice(judged: Judged) -> int:
    """A position among the split's windows, by slider or from the worst ones."""
    held_out, key = judged.held_out, f"window {judged.run.id} {judged.split}"
    if len(held_out.origins) == 1:
        return 0
    worst = held_out.worst(WORST_WINDOWS).tolist()
    st.session_state.setdefault(key, worst[0] + 1)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("The worst windows:", width="content")
        for position in worst:
            st.button(
                plain(wording.row(judged.panel, int(held_out.origins[position]))),
                key=f"{key} {position}",
                on_click=st.session_state.update,
                args=({key: position + 1},),
            )
    count = len(held_out.origins)
    position = int(st.slider("Window", 1, count, key=key, persist_state="session")) - 1
    origin = wording.row(judged.panel, int(held_out.origins[position]))
    st.caption(plain(f"Its origin: {origin}."), help=define("origin"))
    return position


def one_window(judged: Judged) -> None:
    held_out = judged.held_out[np.array([window_choice(judged)])]
    shown = ("model", *judged.scores.to_beat)
    forecasts = {name: v[0] for name, v in held_out.with_baselines().items() if name in shown}
    show_chart(window_chart(held_out.windows, int(held_out.origins[0]), forecasts), "one window")
    st.text(f"The model's error here: {wording.number(held_out.window_errors[0], judged.unit)}.")


def inside(judged: Judged) -> None:
    run, held_out = judged.run, judged.held_out
    if not isinstance(run.experiment.model, RecurrentModel):
        st.caption("Only a recurrent network has gates and a state to look at.")
        return
    windows, origin = held_out.windows, held_out.origins[[window_choice(judged)]]
    step, segment = outcome.horizon_step(run), run.experiment.model.segment
    with st.spinner("Tracing"):
        found = look_inside(run, services().workers, int(origin[0]), step, judged.target)
    layers = list(found.traces)
    layer = st.selectbox("Layer", layers, width=320) if layers[1:] else layers[0]
    offsets, inputs = windows.layout.input_offsets, windows.history_at(origin)[0]
    st.caption(
        "One row for each unit. States run from orange (negative) to blue (positive), and gates "
        "from pale (shut) to green (open)."
        + f" Each cell is one time step, which reads a segment of {segment} samples."
        * (segment > 1)
        + " This is the first ensemble member." * (run.experiment.training.seeds > 1),
        help=define("state", "gate", "time step"),
    )
    chart = traces_chart(
        offsets, inputs, windows.window.target, found.traces[layer], found.time_steps
    )
    show_chart(chart, "traces")
    st.subheader("Influence", help=define("influence"))
    if not found.influence.any():
        st.caption("The weights from before training were kept, so nothing has influence.")
        return
    used = wording.length(windows.panel, samples_used(found.influence, 0.9) * windows.window.step)
    st.text(
        f"This window moves the network's own part of the forecast by "
        f"{wording.number(found.change, judged.unit)}. "
        f"The newest {used} hold 90% of the influence."
    )
    title, (left, right) = f"absolute influence {judged.unit}", st.columns(2)
    with left:
        show_chart(by_lag_chart(offsets, found.influence, title), "by lag")
    with right:
        show_chart(by_column_chart(found.columns, found.influence, title), "by column")


VIEWS = {
    "Predictions": overview,
    "Errors": breakdown,
    "Coverage": coverage,
    "Residuals": residuals,
    "Single windows": one_window,
    "Inside this run": inside,
}


def views(run: Run, target: int) -> None:
    judged = Judged(run, split_choice(run), target)
    for tab, view in zip(
        st.tabs(list(VIEWS), key="view", on_change="rerun"), VIEWS.values(), strict=True
    ):
        if tab.open:
            with tab:
                view(judged)
