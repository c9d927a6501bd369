"""Forecast: dated values beyond the end of the data, with intervals."""

import streamlit as st

from forecasting.ui import state
from forecasting.ui.panels.results import forecast, live, outlook
from forecasting.ui.panels.setup import data, headings
from forecasting.ui.text import problems_shown

forecast.refit_if_due()
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Forecast", width="content")
with st.sidebar:
    data.picker()
ready = None
with problems_shown():
    if series := data.series_or_remedy():
        experiment = state.experiment()
        experiment.check_forecasts("This page")
        with st.sidebar:
            forecast.settings(series, experiment)
        with top:
            forecast.ask_for_periods(series, experiment)
        ready = series
with st.sidebar:
    forecast.run_choice()

if watched := state.watched("forecast"):
    run = watched[0]
    if run.active:
        with problems_shown():
            headings.show([run.experiment])
    live.while_active("forecast", watched, forecast.progress)
    if not run.active:
        with problems_shown():
            with st.sidebar:
                newer, level = forecast.options(run)
            outlook.show(run, newer, level)
elif ready and state.data() in state.store().uploads():
    forecast.preview(ready)
else:
    st.info(
        "Say how far ahead you need to see. Lookback chooses the window and the model, checks them "
        "on the newest rows, and gives dated values with intervals.",
        icon=":material/lightbulb:",
    )
    data.drop_zone("Forecast your own file: drop it here")
