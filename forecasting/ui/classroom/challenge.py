"""A challenge on screen: opening it, working on it, handing in, and the board."""

from contextlib import suppress
from functools import partial

import pandas as pd
import streamlit as st

from forecasting.classroom import challenges, marking, overseeing
from forecasting.classroom.challenges import Challenge
from forecasting.config.experiment import Experiment
from forecasting.data.wording import counted, quoted
from forecasting.errors import InputError, setting
from forecasting.locations import PAGES
from forecasting.metrics.scores import HELD_OUT
from forecasting.metrics.wording import number
from forecasting.runs.explaining.comparing import Row
from forecasting.runs.loading import baselines_for
from forecasting.runs.store.run import Run
from forecasting.ui import state
from forecasting.ui.controls import error_column, filled_columns
from forecasting.ui.panels import classroom
from forecasting.ui.services import services
from forecasting.ui.text import plain, problems_shown
from forecasting.windows.layout import SPLIT_NAMES

REFRESH_SECONDS = 5
SET_UP_PAGES = ("windows", "train")


def listed() -> list[Challenge]:
    return challenges.challenges(services().database)


@st.fragment(run_every=REFRESH_SECONDS)
def follow(seen: list[Challenge]) -> None:
    """Draw the page anew when a challenge opens or closes."""
    if [(c.id, c.state) for c in listed()] != [(c.id, c.state) for c in seen]:
        st.rerun()


def task(experiment: Experiment) -> str:
    window, bounds = experiment.window, baselines_for(experiment).windows.layout.bounds
    rows = ", ".join(f"{len(r):,} for {SPLIT_NAMES[split]}" for split, r in bounds.items() if r)
    return (
        f"Forecast {quoted(window.target)}, {counted(window.delay, 'row')} ahead, with a horizon "
        f"of {window.horizon:,}. Rows: {rows}."
    )


# The teacher


def opening() -> None:
    st.caption(
        "A challenge takes your present set-up: choose the data on the Series page, and the "
        "target, delay, horizon and split on the Windows page. Students get the rows before the "
        "test split, and choose the rest of the window and the model."
    )
    with problems_shown():
        experiment = state.experiment()
        exposed = challenges.exposure(services().database, experiment)
        st.markdown(plain(f"{state.store().source_name(experiment.data)}: {task(experiment)}"))
        with st.form("opening", border=False):
            title = st.text_input("Title", max_chars=challenges.LONGEST_TITLE)
            practice = False
            if exposed:
                st.warning(f"{exposed} For marks, upload a file that they do not have.")
                practice = st.checkbox("Open it for practice, though the test rows are no secret")
            if st.form_submit_button("Open the challenge", type="primary"):
                challenges.open_challenge(state.store(), title, experiment, practice)
                services().prepare_for_class()
                st.rerun()


@st.fragment(run_every=REFRESH_SECONDS)
def handed_in(challenge: Challenge) -> None:
    classroom.only_for_teacher()
    entries = {entry.workspace: entry for entry in challenge.entries()}
    students = overseeing.students(challenge.database)
    st.markdown(f"**{len(entries)} of {len(students)}** have handed in.")
    if missing := [each.nickname for each in students if each.workspace not in entries]:
        st.caption(plain(f"Still to come: {', '.join(missing)}"))
    rows = [
        {"nickname": e.nickname, "run": _described(e.run) if e.run else "", "sentence": e.sentence}
        for e in entries.values()
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows), hide_index=True)


def closing(challenge: Challenge) -> None:
    with st.popover("Close the challenge"):
        st.markdown("Nobody can hand in afterwards, and all will see the test errors.")
        wanted = st.button("Close and mark", type="primary")
    if wanted:
        mark(challenge)


def mark(challenge: Challenge) -> None:
    with st.spinner("Applying each run to the test rows"):
        marking.close(challenge, services().workers)
    st.rerun()


def marks(challenge: Challenge) -> None:
    with st.container(horizontal=True):
        st.download_button(
            "Download the marks",
            partial(marking.marks, challenge),
            "marks.csv",
            "text/csv",
            icon=":material/download:",
        )
        unscored = any(entry.problem for entry in challenge.entries())
        if unscored and st.button("Try the unscored runs again"):
            mark(challenge)


# Students


def start(challenge: Challenge) -> None:
    st.caption(
        "Choose the window and the model, train as often as you like, and hand in one run. The "
        "test rows are not in your data: your run meets them when the challenge closes."
    )
    if st.button("Work on the challenge", type="primary", icon=":material/play_arrow:"):
        _take_up(challenge)
        st.switch_page(PAGES / "windows.py")


def _take_up(challenge: Challenge) -> None:
    """Put what the challenge fixes into the set-up. A student's own choices on its data stay."""
    window, source = challenge.experiment.window, challenge.experiment.data
    own = state.options() if state.data() == source else {"lookback": window.lookback}
    state.set_up(source, own | challenge.fixed)


def reminder(url_path: str) -> None:
    """Warn of a set-up on the open challenge's data whose runs could not be handed in."""
    if url_path not in SET_UP_PAGES or not state.data().startswith("file:"):
        return
    with suppress(InputError):  # The page says what is wrong with the set-up.
        for challenge in listed():
            if challenge.state != "open" or challenge.experiment.data != state.data():
                continue
            if changed := ", ".join(map(setting, challenge.departures(state.experiment()))):
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    st.warning(plain(f"The challenge fixes {changed}, and takes no other runs."))
                    st.button("Use its settings", on_click=_take_up, args=(challenge,))


def handing_in(challenge: Challenge) -> None:
    store = state.store()
    for entry in challenge.entries():
        if entry.workspace == store.workspace and entry.run:
            st.success(plain(f"You handed in {_described(entry.run)}: “{entry.sentence}”"))
    fit: dict[str, str] = {}
    for run in store.trainings():
        if run.experiment.data == challenge.experiment.data and not run.active:
            with problems_shown():
                if objection := challenge.objection(run):
                    st.caption(plain(f"{run.title} cannot be handed in. {objection}"))
                else:
                    fit[run.id] = _described(run)
    if not fit:
        st.caption("Your runs on the challenge will appear here once they have ended.")
        return
    with st.form("handing in"):
        chosen = st.selectbox("Run", list(fit), format_func=lambda run_id: fit[run_id])
        sentence = st.text_input(
            "Why this one?",
            max_chars=challenges.LONGEST_SENTENCE,
            placeholder="One sentence, which the class will see on the board",
        )
        st.caption("Until the challenge closes, you can hand in another run in its place.")
        if st.form_submit_button("Hand in", type="primary"):
            with problems_shown():
                challenge.hand_in(store, chosen, sentence)
                st.rerun()


def _described(run: Run) -> str:
    made = f"{Row(run, run.state).model}, lookback {run.experiment.window.lookback}"
    with suppress(InputError):
        if scores := run.scores:
            made += f", validation {scores.measure} {number(scores.validation_error())}"
    return f"{run.title} ({made})"


# Everybody


def board(challenge: Challenge) -> None:
    table, measure = marking.board(challenge), marking.measure(challenge)
    errors = {split: f"{split} {measure}" for split in HELD_OUT}
    st.dataframe(
        filled_columns(table.rename(columns=errors)),
        hide_index=True,
        height="content",
        placeholder="",
        column_config=dict.fromkeys(errors.values(), error_column()),
    )
    st.caption(
        "Every run was chosen for its validation error, which therefore flatters it. Nobody chose "
        "on the test rows, so a run that loses places there was partly fitted to the luck of the "
        "validation rows. Rows without a nickname are the baselines."
    )
