"""The floor page: a control, and three charts of constant data that it swaps."""

import plotly.graph_objects as go
import streamlit as st

st.title("Floor")
step = ["7 days", "365 days"].index(
    st.segmented_control("Period", ["7 days", "365 days"], default="7 days", required=True)
)
for number, column in enumerate(st.columns(3)):
    column.plotly_chart(go.Figure(go.Bar(y=[(day + step + number) % 7 for day in range(30)])), key=str(number))
