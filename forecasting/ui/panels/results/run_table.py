"""The table of all runs, and what can be done with the chosen ones."""

from collections import Counter
from datetime import datetime

import pandas as pd
import streamlit as st

from forecasting.config.fields import spelled
from forecasting.config.options import differences
from forecasting.locations import PAGES
from forecasting.metrics.wording import number
from forecasting.runs.explaining.comparing import Row, overview
from forecasting.runs.store.run import Run
from forecasting.ui import state
from forecasting.ui.controls import error_column, filled_columns
from forecasting.ui.glossary import define
from forecasting.ui.panels.results import live
from forecasting.ui.text import plain, title

MOST_CHOSEN = 8
NEWEST = 10
_column = st.column_config
COLUMNS = {
    "validation error": error_column(define("MAE", "MASE")),
    "gain over naive": _column.NumberColumn(
        format="%.1f%%", help="The share of the naive baseline's error that the run removes."
    ),
    "gain over best": _column.NumberColumn(format="%.1f%%", help="The same for the best baseline."),
    "place": _column.NumberColumn(
        help="1 is the lowest error among the runs with the same data and targets, on the "
        "validation windows that they all have."
    ),
    "out of": _column.NumberColumn(help="How many runs have the same data and targets."),
    "members' errors": _column.TextColumn(help=define("ensemble member")),
    **{
        name: _column.NumberColumn(help=define(name.capitalize()))
        for name in ("lookback", "step", "delay", "horizon")
    },
    "seconds": _column.NumberColumn(format="%.0f"),
    "started": _column.DatetimeColumn(format="D MMM, HH:mm"),
}


def table(runs: list[Run]) -> list[Run]:
    """Draw the table, and return the ticked runs: the newest, until the user picks.

    It never scrolls, and always lists the ticked runs, so that none can hide.
    """
    if not state.watched("results") and st.session_state.get("none ticked") != runs[0].id:
        state.watch("results", runs[:1])
    chosen, rows = {run.id for run in state.watched("results")}, overview(runs)
    ranked = Counter(row.group for row in rows if row.rank)
    if runs[NEWEST:] and not st.toggle(f"List all {len(runs):,} runs"):
        listed = st.session_state.setdefault("runs listed", set())
        listed |= chosen  # A row stays when its tick goes, so that the table does not jump.
        rows = [row for k, row in enumerate(rows) if k < NEWEST or row.run.id in listed]
    key = f"runs {hash(tuple(row.run.id for row in rows))}"

    def pick() -> None:
        ticked = st.session_state[key].selection.rows[:MOST_CHOSEN]
        state.watch("results", [rows[k].run for k in ticked])
        st.session_state["none ticked"] = None if ticked else runs[0].id

    titles = {run.id: run.title for run in runs}
    frame = pd.DataFrame([_cells(row, ranked[row.group], titles) for row in rows])
    st.dataframe(
        filled_columns(frame),
        key=key,
        hide_index=True,
        column_config=COLUMNS,
        on_select=pick,
        selection_mode="multi-row",
        selection_default={
            "selection": {"rows": [k for k, row in enumerate(rows) if row.run.id in chosen]}
        },
        height="content",
        placeholder="",
    )
    return state.watched("results")


def _cells(row: Row, ranked: int, titles: dict[str, str]) -> dict[str, object]:
    run, window, plan = row.run, row.run.experiment.window, row.run.plan
    parent = plan.continuation or plan.refit
    return {
        "run": run.title,
        "data": run.data_name,
        "model": row.model,
        "validation error": row.validation,
        "measure": row.measure * (row.validation is not None),
        "gain over naive": _percent(row.over_naive),
        "gain over best": _percent(row.over_best),
        "place": row.rank,
        "out of": row.rank and ranked,
        "state": row.state,
        "goes on from": titles.get(parent.run, "a deleted run") if parent else "",
        **{name: getattr(window, name) for name in ("lookback", "step", "delay", "horizon")},
        "members' errors": " to ".join(map(number, row.spread or ())),
        "seconds": row.seconds,
        "device": row.device,
        "target": ", ".join(window.all_targets),
        "started": datetime.fromtimestamp(run.created),
        "note": run.note,
    }


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1) + 0.0  # Never "-0.0".


def actions(runs: list[Run]) -> None:
    run = runs[0]
    with st.container(horizontal=True):
        if len(runs) == 1:
            if st.button("Load these settings", icon=":material/tune:"):
                state.adopt(run.experiment)
                state.watch("train", [run])
                st.switch_page(PAGES / "train.py")
            if run.state == "finished" and not run.plan.refit:
                st.button(
                    "Train longer",
                    icon=":material/more_time:",
                    on_click=live.resume,
                    args=("results", run),
                )
            forecasts = run.experiment.forecasts and not run.active
            if forecasts and st.button("Forecast", icon=":material/trending_up:"):
                state.watch("forecast", [run])
                st.switch_page(PAGES / "forecast.py")
            if st.button("Name and note", icon=":material/edit:"):
                st.session_state["naming"] = run.id
        if st.button("Delete", icon=":material/delete:"):
            confirm_delete(runs)
        elif st.session_state.get("naming") == run.id:  # It stays open when the run ends.
            _annotate(run)


@st.dialog("Name and note", on_dismiss=lambda: st.session_state.pop("naming", None))
def _annotate(run: Run) -> None:
    with st.form("annotate", border=False):
        name = st.text_input("Name", run.name, max_chars=100)
        note = st.text_area("Note", run.note, max_chars=5_000)
        if st.form_submit_button("Save", type="primary"):
            state.store().annotate(run.id, name, note)
            del st.session_state["naming"]
            st.rerun()


@st.dialog("Delete for good?")
def confirm_delete(runs: list[Run]) -> None:
    st.markdown(
        plain(f"{', '.join(run.title for run in runs)}: the weights and scores will be gone.")
    )
    if st.button("Yes, delete", type="primary"):
        for run in runs:
            state.callback(state.store().delete)(run.id)
        st.rerun()


def differing_settings(runs: list[Run]) -> None:
    differing = differences([run.experiment for run in runs])
    if len({run.experiment.data for run in runs}) > 1:
        differing = {"data": [run.data_name for run in runs]} | differing
    if not differing:
        st.caption("These runs have the same settings.")
        return
    rows = [[title(name), *map(spelled, values)] for name, values in differing.items()]
    titles = [f"{run.title} ({run.id[:4]})" if run.name else run.title for run in runs]
    st.dataframe(pd.DataFrame(rows, columns=["setting", *titles]), hide_index=True)
