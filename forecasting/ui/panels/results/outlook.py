"""A run's forecast: any one series or their total, the plan behind it, and the downloads."""

from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd
import streamlit as st

from forecasting.charts.predictions import forecast_chart, total_chart
from forecasting.client import Forecast
from forecasting.data.files.safe_csv import csv_bytes
from forecasting.data.panel import Panel
from forecasting.data.wording import counted
from forecasting.metrics import wording
from forecasting.metrics.scores import Scores
from forecasting.models.specs import Baseline
from forecasting.runs.store.run import Run
from forecasting.ui import plans, state
from forecasting.ui.controls import show_chart
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import forecast, outcome, sharing
from forecasting.ui.panels.setup.browsing import TOTAL, series_picker
from forecasting.ui.text import bullets, in_app_words, plain

LISTED_SKIPS = 500
LISTED_NOTES = 12


@dataclass(frozen=True)
class Request:
    run: Run
    data: str | None
    level: int
    edits: plans.Edits = ()

    @property
    def plan(self) -> pd.DataFrame | None:
        """The edited rows of the plan."""
        if not self.edits:
            return None
        whole = _forecast(replace(self, edits=())).plan
        plan = whole.loc[sorted({row for (row, _), _ in self.edits})].astype(object)
        for (row, column), value in self.edits:
            plan.loc[row, column] = value
        return plan


@lru_cache(maxsize=3)
def _forecast(request: Request) -> Forecast:
    return state.client().forecast(request.run, request.data, request.level, request.plan)


def show(run: Run, data: str | None, level: int) -> None:
    as_filed = Request(run, data, level)
    with st.spinner("Forecasting"):
        before = _forecast(as_filed)
    request, windows = replace(as_filed, edits=plans.edits_of(before)), before.task.windows
    top = st.container(horizontal=True, vertical_alignment="center")
    with top:
        name = state.store().source_name(data or run.experiment.data)
        st.subheader(plain(f"{name}: {', '.join(windows.window.all_targets)}"))
        if request.edits:  # Before their forecast, so that edits which it refuses can be undone.
            _undo_button(windows.panel, len(request.edits))
    with st.spinner("Forecasting"):
        ahead = _forecast(request)
    top.download_button(
        "Download the forecast",
        lambda: csv_bytes(ahead.for_people()),
        "forecast.csv",
        "text/csv",
        icon=":material/download:",
        type="primary",
        on_click="ignore",
        help="One CSV file with every series and target.",
    )
    st.caption(plain(_about(run, ahead)))
    if request.edits and not plans.token():
        st.warning("So many edits would not outlast a reload. Download the forecast before that.")
    tested = state.store().find(run.plan.refit.run) if run.plan.refit else run
    if tested and tested.scores:
        _offer_the_baseline(tested, tested.scores)
    target, place = outcome.target_choice(run), _series_choice(ahead)
    known = bool(windows.window.known)
    if place == TOTAL:
        _total(ahead, before, target)
    elif place is not None:
        chart, *beside = st.columns([2, 1][: 1 + known])
        with chart:
            _one_series(ahead.only(place), before.only(place), target)
        for column in beside:
            with column:
                _plan_editor(request, ahead.only(place))
    _actions(request)
    if place is not None and place != TOTAL:
        _values(ahead.only(place))
    _notes(ahead)


def _series_choice(ahead: Forecast) -> int | None:
    """A place among the forecast's origins, or `TOTAL`."""
    windows = ahead.task.windows
    if windows.panel.series_count == 1:
        return 0
    numbers = windows.series_of(ahead.origins)
    chosen = series_picker(windows.panel, "forecast", numbers, total=True)
    return chosen if chosen is None or chosen == TOTAL else int(numbers.searchsorted(chosen))


def _total(ahead: Forecast, before: Forecast, target: int) -> None:
    windows, values = ahead.task.forecasters[target].windows, ahead.numbers[:, target, :, 0]
    show_chart(total_chart(windows, ahead.origins, values), "forecast", tall=True)
    change = values.sum() - before.numbers[:, target, :, 0].sum()
    st.markdown(
        f"**Over all {len(values):,} series and {values.shape[1]:,} periods: "
        f"{plain(wording.number(values.sum()))}.** {_moved(change)}"
        "Intervals do not add up across series. Open one series to see its own"
        + (", and to edit its plan." if windows.window.known else "."),
    )


def _one_series(one: Forecast, before: Forecast, target: int) -> None:
    windows, numbers = one.task.forecasters[target].windows, one.numbers[0, target]
    earlier = before.numbers[0, target, :, 0]
    change = numbers[:, 0].sum() - earlier.sum()
    others = {"with the file's plan": earlier} if (earlier != numbers[:, 0]).any() else None
    chart = forecast_chart(windows, int(one.origins[0]), numbers, one.level, others)
    show_chart(chart, "forecast", tall=True)
    what = f"The total over {len(numbers):,} periods" if len(numbers) > 1 else "The forecast"
    total = wording.estimate(one.totals.iloc[target, -3:], one.level)
    st.markdown(f"**{what}: {plain(total)}.** {_moved(change)}", help=define("total", "interval"))


def _moved(change: float) -> str:
    verb = "raise" if change > 0 else "lower"
    return f"Your edits {verb} it by {plain(wording.number(abs(change)))}. " * bool(change)


def _actions(request: Request) -> None:
    run, plan = request.run, request.plan
    with st.container(horizontal=True):
        sharing.report(run, request.data, request.level, plan)
        sharing.export(run, request.data, request.level, plan)
        if run.scores and not request.data:
            st.button(
                "Refit on all the data first",
                icon=":material/autorenew:",
                on_click=forecast.refit,
                args=(run,),
                help=define("refit"),
            )


def _values(one: Forecast) -> None:
    st.subheader("The values")
    values = one.for_people().iloc[:, len(one.task.windows.panel.ids.columns) :]
    columns = dict.fromkeys(
        ("forecast", "lower", "upper"), st.column_config.NumberColumn(format="%.12g")
    )
    st.dataframe(values, hide_index=True, placeholder="", column_config=columns)


def _plan_editor(request: Request, one: Forecast) -> None:
    known = list(one.task.windows.window.known)
    plan = one.plan[known]
    plan.insert(0, "", one.for_people()["time"].to_numpy()[: len(plan)])
    editors = st.session_state.get("plan editors", 0)
    key = f"plan {request.run.id} {request.data} {plan.index[0]} {editors}"

    def take() -> None:
        for position, cells in st.session_state[key]["edited_rows"].items():
            for name, value in cells.items():
                plans.edit(one.task.windows, int(plan.index[int(position)]), name, value)
                if value is None:
                    _renew_editor()

    st.markdown("**The plan,** which you can edit", help=define("plan", "known in advance"))
    st.data_editor(
        plan.reset_index(drop=True),
        key=key,
        on_change=take,
        hide_index=True,
        disabled=[""],
        height=340,
    )


def _renew_editor() -> None:
    """An editor remembers what was typed into it, and would go on showing what is undone."""
    st.session_state["plan editors"] = st.session_state.get("plan editors", 0) + 1


def _undo_button(panel: Panel, edits: int) -> None:
    def undo() -> None:
        plans.undo(panel)
        _renew_editor()

    st.button(f"Undo {counted(edits, 'edit')} to the plan", icon=":material/undo:", on_click=undo)


def _notes(ahead: Forecast) -> None:
    if ahead.cautions:
        st.subheader("Keep in mind")
        bullets(ahead.cautions[:LISTED_NOTES])
    if ahead.skipped:
        st.subheader(f"No forecast for {len(ahead.skipped):,} series")
        rows = list(ahead.skipped.items())[:LISTED_SKIPS]
        reasons = [(title, in_app_words(why)) for title, why in rows]
        st.dataframe(pd.DataFrame(reasons, columns=["series", "why"]), hide_index=True)
    st.subheader("How far to trust it", help=define("validation rows", "MAE", "MASE", "baseline"))
    bullets(ahead.evidence)
    if notes := ahead.task.windows.panel.notes:
        st.subheader("How the file was read")
        bullets(notes)


def _about(run: Run, ahead: Forecast) -> str:
    """Which model this is, what it learned from, and how far ahead it forecasts."""
    model, window = run.experiment.model.label, run.experiment.window
    label = f"{run.name} ({model})" if run.name else run.title
    task = wording.task(ahead.task.windows.panel, window)
    return f"{label}, trained on {run.data_name}. {task} Each forecast is a {window.point}."


def _offer_the_baseline(run: Run, scores: Scores) -> None:
    best, label = scores.best_baseline, wording.label(scores.best_baseline)
    found = scores.verdicts[best]
    # The combination is the default because a single winner is often just lucky.
    by_design = (
        getattr(run.experiment.model, "baseline", run.experiment.training.start) == "combined"
    )
    lost = (scores.validation_error(best) or 0) < (scores.validation_error() or 0) * (1 - 1e-6)
    if lost and (not by_design or (found and found.word == "worse")):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"On the validation rows, the {label} baseline did better than this model.")
            st.button(
                f"Forecast with the {label} baseline instead",
                on_click=forecast.start,
                args=(run.experiment.changed(model=Baseline(baseline=best)),),
            )
