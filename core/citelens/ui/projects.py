"""The projects, and who is limited to which, on the Settings page."""

from collections.abc import Callable

import streamlit as st

from citelens.app import projects, settings
from citelens.i18n import _
from citelens.model.projects import MAX_NAME_LENGTH, Project, ProjectState
from citelens.text.lists import same_name
from citelens.ui import gate, say
from citelens.ui.session import Visit, move_to_project, on_its_own


def _agreed(button: Callable[..., bool], label: str, key: str) -> bool:
    """A dialog's two answers. Cancel closes it."""
    with st.container(horizontal=True):
        agreed = button(label, type="primary", key=key)
        if button(_("Cancel"), key=f"cancel:{key}"):
            st.rerun()
    return agreed


@on_its_own
def _rename(visit: Visit, project: Project) -> None:
    with st.form(f"rename:{project.key}", border=False):
        name = st.text_input(_("Name"), project.name, max_chars=MAX_NAME_LENGTH, key=f"name:{project.key}")
        if st.form_submit_button(_("Save"), type="primary"):
            say.done(_("Renamed to “{name}”.", name=projects.rename_project(visit.context, project.key, name).name))


@on_its_own
def _archive(visit: Visit, project: Project) -> None:
    say.line(_("“{name}” becomes read-only, and its runs and schedules stop. Nothing is erased.", name=project.name))
    if _agreed(st.button, _("Archive"), f"do_archive:{project.key}"):
        say.done(_(projects.ARCHIVED, name=projects.archive_project(visit.context, project.key).name))


@on_its_own
def _delete(visit: Visit, project: Project) -> None:
    plan = projects.plan_deletion(visit.context, project.key)
    say.warning(plan.warning())
    with st.form(f"deleting:{project.key}", border=False):
        typed = st.text_input(_("Type the project's name to confirm"), key=f"confirm:{project.key}")
        if not _agreed(st.form_submit_button, _("Delete for good"), f"danger:delete:{project.key}"):
            return
    if not same_name(typed, plan.project.name):
        say.error(_("That is not its name, so nothing was deleted."))
        return
    with st.spinner(_("Erasing…")):
        is_scrubbed = projects.delete_project(visit.context, project.key)
    if project.key == visit.context.project.key:
        move_to_project("")
    say.done(settings.told_truly(_("Deleted “{name}”.", name=plan.project.name), is_scrubbed))


@on_its_own
def _lift(visit: Visit, who: str) -> None:
    say.warning(projects.lifting_warning(visit.context, who))
    if _agreed(st.button, _("Lift the limit"), f"danger:lift:{who}"):
        say.done(projects.lift_limit(visit.context, who).describe())


def _row(visit: Visit, project: Project, *, is_last_active: bool) -> None:
    is_archived = project.state is ProjectState.ARCHIVED
    why_not = _("The last active project cannot be archived or deleted.") if is_last_active else None
    with st.container(horizontal=True, vertical_alignment="center", key=f"project-{project.key}"):
        with st.container(horizontal=True, vertical_alignment="center", width=320):
            st.text(project.name, width="content")
            if is_archived:
                st.badge(_("archived"), color="gray")
        if st.button(_("Rename"), key=f"open_rename:{project.key}", type="tertiary", icon=":material/edit:"):
            st.dialog(_("Rename the project"))(_rename)(visit, project)
        if is_archived:
            if st.button(_("Restore"), key=f"restore:{project.key}", type="tertiary", icon=":material/unarchive:"):
                say.done(_(projects.RESTORED, name=projects.restore_project(visit.context, project.key).name))
        elif st.button(
            _("Archive"),
            f"archive:{project.key}",
            why_not,
            type="tertiary",
            icon=":material/archive:",
            disabled=is_last_active,
        ):
            st.dialog(_("Archive the project?"))(_archive)(visit, project)
        if st.button(
            _("Delete"),
            f"delete:{project.key}",
            why_not,
            type="tertiary",
            icon=":material/delete:",
            disabled=is_last_active,
        ):
            st.dialog(_("Delete the project?"))(_delete)(visit, project)


def _limits(visit: Visit, every: list[Project]) -> None:
    say.heading(_("Who sees which project"))
    say.caption(
        _(
            "A viewer or member sees every project unless you limit them here, which you can do before they are on "
            "the allow-list. Admins cannot be limited."
        )
    )
    for limit in projects.list_limits(visit.context):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(limit.describe(), width="content")
            if st.button(_("Lift the limit"), key=f"lift:{limit.who}", type="tertiary", icon=":material/lock_open:"):
                st.dialog(_("Lift the limit?"))(_lift)(visit, limit.who)
        if caution := limit.caution():
            say.warning(caution)
    if unlimited := projects.unlimited_people(visit.context):
        st.text(_(projects.UNLIMITED, people=", ".join(unlimited)))
    names, saves = {each.key: each.name for each in every}, st.session_state.get("limits_set", 0)
    with st.form(f"limit:{saves}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        who = st.text_input(_("Address or @domain"), placeholder="@client.example", width=260)
        keys = st.multiselect(
            _("May see only"), list(names), format_func=names.__getitem__, placeholder=_("Choose projects"), width=320
        )
        if not st.form_submit_button(_("Set the limit")):
            return
    limit = projects.set_limit(visit.context, who, keys)
    st.session_state["limits_set"] = saves + 1
    say.done(limit.caution() or limit.describe())


def manage_projects(visit: Visit) -> None:
    say.heading(_("Projects"))
    say.caption(_("Each has its own brands, prompts, runs, history and reports. Keys and prices are shared."))
    every = projects.list_projects(visit.context)
    active = [each for each in every if each.state is ProjectState.ACTIVE]
    with say.errors(), st.container(gap="xsmall"):
        for project in every:
            _row(visit, project, is_last_active=active == [project])
    with say.errors():
        with (
            st.form(f"new_project:{len(every)}", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            name = st.text_input(
                _("New project"), max_chars=MAX_NAME_LENGTH, placeholder=_("A client or a product"), width=320
            )
            is_added = st.form_submit_button(_("Create"))
        if is_added:
            say.done(
                _(
                    "Created “{name}”. Switch to it at the top of the page.",
                    name=projects.create_project(visit.context, name).name,
                )
            )
    if gate.has_provider() or projects.list_limits(visit.context):
        with say.errors():
            _limits(visit, every)
