"""Series: choose data and look at it."""

import streamlit as st

from forecasting.data.catalogue import CATALOGUE
from forecasting.ui import state
from forecasting.ui.glossary import define
from forecasting.ui.panels.setup import data, patterns, reading
from forecasting.ui.panels.setup.windows import target_control
from forecasting.ui.sequences import screens
from forecasting.ui.text import plain, problems_shown
from forecasting.windows.defaults import periods_with_target
from forecasting.windows.layout import Layout
from forecasting.windows.windowed import check_columns

MOST_PANELS = 6

with st.sidebar:
    data.picker()
    screens.task_choice()
entry = CATALOGUE.get(state.data())
st.title(plain(data.name()))

if state.task() != "forecast":
    screens.series()
elif series := data.series_or_remedy():
    window = state.experiment().window
    every = f", {series.step.duration(1)} apart" if series.step else ""
    many = f"{series.series_count:,} series, " * (series.series_count > 1)
    st.caption(
        plain(f"{many}{series.rows:,} rows{every}. {entry.description if entry else ''}"),
        help=define("series", "training rows", "validation rows", "test rows"),
    )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        reading.series_choice(series)
        target_control(series, window)
        others = st.multiselect(
            "Also plot",
            [name for name in series.values if name != window.target],
            key=f"plotted {state.data()}",
            max_selections=MOST_PANELS - 1,
            select_all=False,
            placeholder="Other columns",
            persist_state="session",
        )
    opened = None
    with problems_shown():
        check_columns(series, window)
        layout = Layout(window, periods_with_target(series, window.target))
        if opened := reading.one_of_many(series):
            shown, first = opened
            patterns.values(shown, first, [window.target, *others], layout)

    st.header("How it was read")
    reading.report(series, window)

    if opened:
        patterns.profiles(shown, window.target)
        patterns.autocorrelation(shown, layout)
    if entry:
        st.caption(plain(f"Data: {entry.credit}"))
