"""Runs as they learn: their curves, their forecasts beside them, and what both mean."""

import numpy as np
import streamlit as st

from forecasting.baselines.registry import REGISTRY
from forecasting.config.experiment import Experiment
from forecasting.metrics import wording
from forecasting.metrics.verdicts import MIN_DIFFERENCE, skill
from forecasting.runs.background import is_large
from forecasting.runs.executing import setup_of
from forecasting.runs.explaining import comparing
from forecasting.runs.explaining.history import History, explanations, history, is_unsteady
from forecasting.runs.explaining.replay import Replay
from forecasting.runs.explaining.textbook import preset_behind
from forecasting.runs.loading import baselines_for, task_for
from forecasting.runs.store.records import Setup
from forecasting.runs.store.run import Run
from forecasting.ui import state
from forecasting.ui.charts.curves import Curves, curves_chart
from forecasting.ui.charts.replay import replay_chart
from forecasting.ui.controls import show_chart
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import textbook
from forecasting.ui.services import services
from forecasting.ui.text import plain

HEIGHT = 330
SAMPLED = "The chart uses a sample of the windows; the figures use all."


def curves(runs: list[Run]) -> None:
    runs = [run for run in runs if not run.plan.is_study and run.folder.setup()]
    if not runs:
        return
    if not comparing.comparable(runs):
        st.info("These runs are scored on different data or targets, so they get a chart each.")
        for run in runs:
            st.caption(plain(f"{run.title} on {run.data_name}"))
            curves([run])
        return
    labels = [run.name or run.experiment.model.label for run in runs]
    names = labels if len(set(labels)) == len(labels) else [run.title for run in runs]
    histories, first = [history(run, state.store()) for run in runs], runs[0]
    if not any(each.points for each in histories) and not (
        first.active and first.setup.baseline_lines
    ):
        return
    lines = list(map(_curves_of, runs, names, histories))
    replays = _replays(runs, names)
    left, *right = st.columns(1 + bool(replays))
    with left:
        _heading(first.setup.measure)
        show_chart(curves_chart(lines, first.setup, HEIGHT), f"live curves {first.id}", tall=True)
    for column in right:
        with column:
            _forecasts(runs, replays, histories[0])
    said = explanations(first, histories[0]) if len(runs) == 1 else []
    st.caption(
        plain(" ".join([_lines_in_words(first.setup), *said, *[SAMPLED] * bool(first.scores)])),
        help=define("baseline", "weights kept", "epoch"),
    )


def _lines_in_words(setup: Setup) -> str:
    lines = setup.baseline_lines
    best = min(lines, key=lines.__getitem__, default=None)
    drawn = [
        method for name, method in REGISTRY.items() if name in lines and name in ("naive", best)
    ]
    meanings = " and ".join(f"{method.label} ({method.meaning})" for method in drawn)
    return f"To beat: {meanings}." * bool(drawn)


def _heading(measure: str) -> None:
    st.markdown(
        "**Its error**, lower is better",
        help=define(measure, "training rows", "validation rows", "naive", "baseline", "epoch"),
    )


def _forecasts_heading(replay: Replay) -> None:
    series = f" of {plain(replay.titles[1])}" * bool(replay.titles[1])
    st.markdown(
        f"**Its forecasts**{series} on rows it never trains on",
        help=define("validation rows", "naive"),
    )


def _forecasts(runs: list[Run], replays: dict[str, Replay], shown: History) -> None:
    replay, rest_at = next(iter(replays.values())), None
    if not any(run.active for run in runs):
        rest_at = max(each.epochs[-1] for each in replays.values())
        if len(runs) == 1 and runs[0].result and runs[0].result.best_steps:
            kept = np.abs(replay.updates - runs[0].result.best_steps[0]).argmin()
            rest_at = replay.epochs[kept]
    _forecasts_heading(replay)
    chart = replay_chart(replays, HEIGHT, rest_at, shown.first_epoch * (len(runs) == 1))
    show_chart(chart, f"live replay {runs[0].id}", tall=True)


def _replays(runs: list[Run], names: list[str]) -> dict[str, Replay]:
    """Those that show the same stretch as the first. Runs from before they were kept have none."""
    found = {name: Replay.of(run.folder) for name, run in zip(names, runs, strict=True)}
    present = {name: replay for name, replay in found.items() if replay}
    first = next(iter(present.values()), None)
    return {n: r for n, r in present.items() if first and np.array_equal(r.places, first.places)}


def _curves_of(run: Run, name: str, shown: History) -> Curves:
    start = run.setup.fitted.correction.start if run.experiment.forecasts else None
    planned = shown.first_epoch + run.experiment.training.epochs
    from_the_start = bool(shown.points) and shown.points[0].epoch == 0
    origin = f"the {wording.label(start)} baseline" if start else "random weights"
    return Curves(
        name,
        shown.points,
        planned
        if run.active
        else max((point.epoch for point in shown.points), default=0) or planned,
        origin if from_the_start else None,
        shown.kept_update,
    )


def with_standings(runs: list[Run]) -> None:
    """The curves, under one line for each ended run on whether it beat the baselines."""
    for run in runs:
        if scores := run.scores:
            unit = "" if run.setup.fitted.preparation.pooled else run.setup.unit
            error = scores.validation_error() or 0
            parts = [
                f"**{plain(run.title)}: validation error {plain(wording.number(error, unit))}.**"
            ]
            for name in scores.to_beat:
                theirs = scores.validation_error(name) or 0
                share, unsteady = skill(error, theirs), is_unsteady(run, name)
                colour = "green" if error < theirs else "orange"
                colour = "gray" if unsteady or abs(share or 0) < MIN_DIFFERENCE else colour
                against = f"Against {wording.label(name)} ({wording.number(theirs)}) it"
                parts.append(
                    f":{colour}-badge[{plain(f'{against} {wording.contest(share, unsteady)}')}]"
                )
            st.markdown(" ".join(parts), help=define(scores.measure, "naive", "baseline"))
    curves(runs)


def before_training(experiment: Experiment) -> None:
    """The charts as they are before the first run, or a preset's recorded curves."""
    if textbook.recorded(preset_behind(experiment)):
        return
    if not experiment.forecasts:
        st.caption("Press **Train**. The network is worth having if it beats the linear baseline.")
        return
    st.caption(
        "Press **Train**. The network is worth having if its error falls below the dashed lines, "
        "which are the errors of simple forecasts."
    )
    if is_large(baselines_for(experiment)):  # Its baselines take too long to wait for.
        return
    task = task_for(experiment)
    setup, (left, right) = setup_of(task), st.columns(2)
    with left:
        _heading(setup.measure)
        chart = curves_chart([Curves("", [], experiment.training.epochs)], setup, HEIGHT)
        show_chart(chart, "lines to beat", tall=True)
    if len(task.held_out["validation"]):
        with right:
            _forecasts_heading(blank := Replay.blank(task))
            show_chart(replay_chart({"": blank}, HEIGHT), "stretch", tall=True)
    services().dispatcher.rehearse(experiment)
