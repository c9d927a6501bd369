"""Plotly figures. They take computed values and know nothing of Streamlit's state."""
