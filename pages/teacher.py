"""Teacher: the class's queue and leaderboard. Only a teacher's navigation lists this page."""

import streamlit as st

from forecasting.ui.panels import teacher
from forecasting.ui.services import services

classroom = services().classroom
assert classroom

st.title("The class")
st.header("Queue")
teacher.queue(classroom)
st.header("Leaderboard")
teacher.leaderboard(classroom)
