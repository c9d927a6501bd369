"""The teacher's view of the queue, of who has joined, and of the leaderboard."""

import pandas as pd
import streamlit as st

from forecasting.classroom import overseeing
from forecasting.runs.explaining.comparing import Row
from forecasting.ui import state
from forecasting.ui.controls import error_column
from forecasting.ui.panels import classroom
from forecasting.ui.panels.results import live
from forecasting.ui.services import services
from forecasting.ui.text import plain

REFRESH_SECONDS = 2


@st.fragment(run_every=REFRESH_SECONDS)
def queue() -> None:
    classroom.only_for_teacher()
    active = overseeing.active_runs(services().database)
    if not active:
        st.caption("Nothing is training or waiting.")
    for run, nicknames in active:
        row, window = Row(run, run.state), run.experiment.window
        what = f"{row.model} on {run.data_name}, {window.target}, lookback {window.lookback}"
        share, progress = live.progress(run)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(
                min(share, 1.0), f"**{plain(', '.join(nicknames))}** {plain(f'{what}: {progress}')}"
            )
            st.button("Stop", key=run.id, on_click=_stop, args=(run.id,), icon=":material/stop:")


def stop_reason() -> None:
    st.text_input(
        "Reason for a stop",
        key="stop reason",
        max_chars=overseeing.LONGEST_REASON,
        placeholder="Optional. Students whose run you stop will read it.",
    )


@state.callback
def _stop(run_id: str) -> None:
    if classroom.is_teacher():
        overseeing.stop(services().database, run_id, st.session_state.get("stop reason", ""))


@st.fragment(run_every=5 * REFRESH_SECONDS)
def students() -> None:
    classroom.only_for_teacher()
    activities = overseeing.activities(services().database)
    if not activities:
        st.caption("Nobody has joined yet.")
        return
    rows = [
        {
            "nickname": student.nickname,
            "waiting or training": activity.active,
            "finished": activity.finished,
            "of those, on own files": activity.on_own_files,
        }
        for student, activity in activities.items()
    ]
    st.dataframe(pd.DataFrame(rows), hide_index=True)
    st.caption(
        f"{len(rows)} joined. Runs on students' own files cannot be compared, so the leaderboard "
        "leaves them out."
    )


def personal_codes() -> None:
    """One at a time, since this page may be on a projector."""
    forgetful = st.selectbox(
        "Look up a personal code",
        overseeing.students(services().database),
        index=None,
        format_func=lambda student: student.nickname,
        placeholder="For a student who has lost theirs",
    )
    if forgetful:
        st.code(forgetful.personal_code, None)


@st.fragment(run_every=5 * REFRESH_SECONDS)
def leaderboard() -> None:
    classroom.only_for_teacher()
    boards: dict[int | None, list[dict[str, object]]] = {}
    titles = {}
    for nickname, row in overseeing.leaderboard(services().database):
        window = row.run.experiment.window
        titles[row.group] = (
            f"{row.run.data_name}: {window.target}, delay {window.delay}, horizon {window.horizon}"
        )
        cells: dict[str, object] = {
            "nickname": nickname,
            "model": row.model,
            "lookback": window.lookback,
            "step": window.step,
            f"validation {row.measure}": row.shared_validation,
        }
        boards.setdefault(row.group, []).append(cells)
    if not boards:
        st.caption("Each student's best run on catalogue or challenge data will appear here.")
    for group, rows in boards.items():
        st.subheader(plain(titles[group]))
        table = pd.DataFrame(rows)
        st.dataframe(table, hide_index=True, column_config={table.columns[-1]: error_column()})
