"""Streamlit pieces and Plotly figures. Nothing else in the package imports Streamlit."""
