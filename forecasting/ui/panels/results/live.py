"""Starting runs and watching them: progress, Stop and Restart."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from forecasting.config.experiment import Experiment
from forecasting.locations import ASSETS
from forecasting.metrics import wording
from forecasting.runs.planning import estimates
from forecasting.runs.store import queue
from forecasting.runs.store.records import Plan
from forecasting.runs.store.run import Run
from forecasting.runs.studies import study
from forecasting.ui import state
from forecasting.ui.services import services
from forecasting.ui.text import plain, problems_shown

POLL_SECONDS = 0.75
CLASS_POLL_SECONDS = 1.0
_STEADY = f"<script>{(ASSETS / 'steady.js').read_text('utf-8')}</script>"


def watched_or_active(slot: str) -> list[Run]:
    """The slot's runs. An empty slot, as in a new tab, takes those that are going."""
    if not state.watched(slot):
        state.watch(slot, [run for run in state.store().trainings() if run.active][:4])
    return state.watched(slot)


def while_active(slot: str, seen: list[Run], show: Callable[[list[Run]], None]) -> None:
    """Show the slot's runs, and again and again for as long as one of them is active.

    `seen` are those runs as the rest of the page saw them. It is drawn anew when one has ended.
    """
    active = [run.id for run in seen if run.active]
    every = CLASS_POLL_SECONDS if services().classroom else POLL_SECONDS

    @st.fragment(run_every=every if active else None)
    def poll() -> None:
        runs = state.watched(slot)
        if [run.id for run in runs if run.active] != active:
            st.rerun()
        with problems_shown():
            for run in runs:
                _status(slot, run)
            show(runs)

    poll()
    st.html(_STEADY, unsafe_allow_javascript=True)


def _status(slot: str, run: Run) -> None:
    if run.active:
        bar, button = st.columns([6, 1], vertical_alignment="center")
        share, text = progress(run)
        bar.progress(min(share, 1.0), plain(f"{run.title}: {text}"))
        button.button(
            "Stop",
            key=f"stop {run.id}",
            on_click=_stop,
            args=(run,),
            icon=":material/stop:",
            width="stretch",
        )
    elif run.state != "finished":
        which = "best" if run.experiment.training.keep == "best" else "last"
        kept = f"The weights of its {which} epoch so far are kept. " * (
            run.state != "diverged" and any(run.folder.path.glob("weights-*"))
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            say = st.info if run.state == "stopped" else st.warning
            verb = "was " * (run.state in ("stopped", "interrupted")) + run.state
            say(plain(f"{run.title} {verb}. {run.message} {kept}"))
            if run.state != "diverged":
                st.button(
                    "Restart",
                    key=f"restart {run.id}",
                    on_click=resume,
                    args=(slot, run),
                    icon=":material/replay:",
                )


@state.callback
def _stop(run: Run) -> None:
    state.store().stop(run.id)
    if state.store().find(run.id) is None:
        state.say(
            f"Others in the class asked for the same run as {run.title}, so it goes on for them "
            "and has left your list. Train brings it back."
        )


def progress(run: Run) -> tuple[float, str]:
    """The share of an active run that is done, and the words for it."""
    if run.state == "queued":
        with suppress(ValueError):  # It may have started just now.
            place = queue.waiting(services().database).index(run.id) + 1
            wait = services().dispatcher.waits.seconds_until(run.id)
            start = "" if wait is None else f", starts in about {wording.seconds(max(wait, 1))}"
            return 0.0, f"waiting, number {place} in the queue{start}"
    if run.plan.is_study:
        return study.progress(run)
    done = estimates.progress(run)
    if done.share >= 1:
        return 1.0, "scoring every held-out window"
    if done.seconds_left is None:
        return done.share, "getting ready"
    return done.share, f"training, at most {wording.seconds(done.seconds_left)} left"


def check(experiments: list[Experiment]) -> None:
    for experiment in experiments:
        state.client().check(Plan(experiment=experiment))


@state.callback
def train(slot: str, experiments: list[Experiment]) -> None:
    check(experiments)  # None starts unless all can.
    runs = []
    for experiment in experiments:  # Watched one by one, in case a class's limit is reached.
        runs.append(state.client().train(experiment))
        state.watch(slot, runs)
    state.watch("results", runs)


@state.callback
def resume(slot: str, run: Run) -> None:
    """Train longer, or restart what was interrupted. The new run takes the old one's place."""
    resumed = state.client().resume(run)
    state.watch(slot, [resumed if r.id == run.id else r for r in state.watched(slot)] or [resumed])


def time_estimate(experiments: list[Experiment]) -> float:
    earlier = state.store().runs()
    return sum(estimates.estimate(experiment, earlier) for experiment in experiments)
