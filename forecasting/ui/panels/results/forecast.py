"""Asking for the next periods, and choosing the run and the data to forecast with."""

from contextlib import suppress

import streamlit as st

from forecasting.charts.series import series_chart
from forecasting.config.experiment import Experiment
from forecasting.config.window import MAX_HORIZON
from forecasting.data.panel import Panel
from forecasting.errors import InputError
from forecasting.runs.planning import setups
from forecasting.runs.planning.describing import usual_periods
from forecasting.runs.store.run import Run
from forecasting.ui import state
from forecasting.ui.controls import bound, folded, level_control, show_chart
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import learning
from forecasting.ui.panels.setup import headings, reading, windows
from forecasting.ui.text import plain, problems_shown, title

POINTS = {None: "Automatic", "median": "Median", "mean": "Mean"}


def settings(series: Panel, experiment: Experiment) -> None:
    """The sidebar's controls for the next forecast."""
    windows.target_control(series, experiment.window)
    bound(
        st.selectbox,
        "forecast model",
        _with_model(),
        lambda chosen: st.session_state.update({"forecast with model": chosen}),
        "Model",
        [False, True],
        format_func={False: "Automatic", True: f"{experiment.model.label}, as on Train"}.get,
        help="Automatic is the recipe of `lookback next`: classical methods for a short series, "
        "and a network that corrects them for a long one or for many.",
    )

    def more() -> None:
        windows.targets_control(series, experiment.window)
        asked = experiment  # Which columns are known by default depends on how far ahead it goes.
        with suppress(InputError):
            asked = _asked()
        windows.known_control(series, asked.window)
        bound(
            st.segmented_control,
            "point",
            POINTS[state.options().get("point")],
            _choose_point,
            title("point"),
            list(POINTS.values()),
            required=True,
            help=define(title("point")),
        )
        bound(
            st.toggle,
            "refit toggle",
            st.session_state.get("refits", True),
            lambda on: st.session_state.update(refits=on),
            "Refit on all the data",
            help=define("refit"),
        )

    folded("More about the forecast", more)


def _choose_point(label: str) -> None:
    if label == POINTS[None]:
        state.forget("point")
    else:
        state.change(point=label.lower())


def _with_model() -> bool:
    return bool(st.session_state.get("forecast with model", setups.chooses_model(state.options())))


def _periods(series: Panel) -> int:
    return int(st.session_state.get(f"periods {series.key}") or usual_periods(series))


def ask_for_periods(series: Panel, experiment: Experiment) -> None:
    name = state.store().source_name(experiment.data)
    st.number_input(
        "Forecast the next periods",
        1,
        MAX_HORIZON,
        usual_periods(series),
        key=f"periods {series.key}",
        width=220,
        persist_state="session",
        help=define("period"),
    )
    periods = _periods(series)
    span = series.step.duration(periods) if series.step else f"{periods:,} rows"
    offer = plain(f"{name}: the next {span} of {' and '.join(experiment.window.all_targets)}.")
    st.button(
        "Train and forecast",
        key="train and forecast",
        type="primary",
        icon=":material/play_arrow:",
        on_click=_start,
    )
    if not state.watched("forecast"):  # Above a forecast, it would read as its caption.
        st.caption(offer)


def preview(series: Panel) -> None:
    """What the button would do with the user's file, so that a misreading shows before the wait."""
    window = state.experiment().window
    with problems_shown():
        headings.show([asked := _asked()])
        window = asked.window
    st.subheader("How the file was read")
    reading.report(series, window)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reading.series_choice(series)
    if opened := reading.one_of_many(series):
        shown = opened[0]
        show_chart(series_chart(shown, [window.target], {}, range(shown.rows), 280), "preview")


def _asked() -> Experiment:
    return setups.forecast_of(state.experiment(), _periods(state.series()), _with_model())


@state.callback
def _start() -> None:
    start(_asked())


@state.callback
def start(experiment: Experiment) -> None:
    """Train, and note in the address that a refit is to follow."""
    run = state.client().train(experiment)
    for slot in ("forecast", "results"):
        state.watch(slot, [run])
    state.watch("refit", [run] * st.session_state.get("refits", True))


def refit_if_due() -> None:
    """Put the refit in the place of a run that was started with one to follow, once it ends."""
    for run in state.watched("refit"):
        if not run.active:
            state.watch("refit", [])
            if run.state == "finished" and run.holds_rows_out and run in state.watched("forecast"):
                refit(run)
            st.rerun()


@state.callback
def refit(run: Run) -> None:
    """A second tab, or an older address, gets the refit that has been made already."""
    made = (r for r in state.store().trainings() if r.plan.refit and r.plan.refit.run == run.id)
    usable = next((r for r in made if r.active or r.state == "finished"), None)
    state.watch("forecast", [usable or state.client().refit(run)])


def progress(runs: list[Run]) -> None:
    for run in runs:
        if run.active and run.plan.refit:
            st.caption(
                "Second of two stages: learning from the newest rows too.", help=define("refit")
            )
    learning.curves([run for run in runs if run.active and not run.plan.refit])


def run_choice() -> None:
    runs = {run.id: run for run in state.store().trainings() if run.experiment.forecasts}
    shown = next((run.id for run in state.watched("forecast")), None)
    bound(
        st.selectbox,
        "forecast run",
        shown,
        lambda run_id: state.watch("forecast", [runs[run_id]] if run_id else []),
        "Or forecast with a saved run",
        list(runs),
        index=None,
        format_func=lambda k: (
            f"{runs[k].title}{' (refit)' * bool(runs[k].plan.refit)}, {runs[k].data_name}"
        ),
        placeholder="Choose a run" if runs else "No runs yet",
        help=define("run"),
    )


def options(run: Run) -> tuple[str | None, int]:
    """The newer file, if any, and the interval's level."""
    level = level_control(define("interval"))
    file = st.file_uploader(
        "Apply this run to a newer file", key=f"newer {run.id}", help="Columns are matched by name."
    )
    if file and st.session_state.get("newer file", (None,))[0] != file.file_id:
        st.session_state["newer file"] = (
            file.file_id,
            state.store().upload(file.name, file.getvalue()),
        )
    return st.session_state["newer file"][1] if file else None, level
