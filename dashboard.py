import streamlit as st

from citelens.ui.background import lifespan

# Through the shell, so that a cold link to any page meets the same navigation and sign-in.
app = st.App("pages/_shell.py", lifespan=lifespan)
