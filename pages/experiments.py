"""Experiments: backtests, sweeps and searches."""

import streamlit as st

from forecasting.ui import state
from forecasting.ui.panels.results import live, studies
from forecasting.ui.panels.setup import headings
from forecasting.ui.text import problems_shown

st.title("Experiments")
with st.sidebar:
    kind = st.segmented_control(
        "Experiment",
        list(studies.PURPOSES),
        default="Backtest",
        required=True,
        key="kind",
        persist_state="session",
    )

with problems_shown():
    with st.sidebar:
        experiment = studies.subject()
    experiment.check_forecasts("A backtest or search")
    st.markdown(headings.task(experiment))
    st.caption(studies.PURPOSES[kind])
    with st.sidebar:
        plan = studies.form(experiment, kind)
    studies.start(plan)

studies.study_choice()
live.while_active("study", state.watched("study"), studies.report)
