"""The entry point: `streamlit run app.py`."""

import streamlit as st

from forecasting.ui import server

app = st.App(server.NAVIGATION, lifespan=server.lifespan, middleware=server.middleware())
