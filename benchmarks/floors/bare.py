"""A bare Streamlit app."""

import streamlit as st

st.title("Bare")
st.text_area("Prompt")
