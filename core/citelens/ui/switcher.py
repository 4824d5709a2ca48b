"""The header's choice of project."""

from html import escape

import streamlit as st

from citelens.app import projects
from citelens.i18n import _, language
from citelens.model.projects import Project, ProjectState
from citelens.ui.session import Visit, switch_project


def _label(project: Project) -> str:
    return _("{name} (archived)", name=project.name) if project.state is ProjectState.ARCHIVED else project.name


def _follow(widget: str, shown: Project) -> None:
    """After Back, the browser may still send the choice of a switcher that the session has forgotten."""
    if (chosen := st.session_state.get(widget, shown.key)) != shown.key:
        switch_project(chosen)


def switcher(visit: Visit) -> None:
    """Someone who is limited to one project gets only its name."""
    current = visit.context.project
    offered = [current] if visit.outage else projects.list_projects(visit.context)
    st.session_state["offered"] = {each.key for each in offered}
    if len(offered) < 2:
        if visit.context.is_limited:
            name = escape(_label(current))
            st.container(key="only_project").html(f'<div title="{name}">{name}</div>')
        return
    offered.sort(key=lambda each: each.state is ProjectState.ARCHIVED)
    labels = {each.key: _label(each) for each in offered}
    # The browser remembers a choice by its label, so new labels need a new widget.
    key = f"switcher:{language.get()}:{current.key}:{hash(tuple(labels.values()))}"
    with st.container(key="switcher"):
        st.selectbox(
            _("Project"),
            list(labels),
            index=list(labels).index(current.key),
            format_func=labels.__getitem__,
            key=key,
            on_change=_follow,
            args=(key, current),
            label_visibility="collapsed",
        )
