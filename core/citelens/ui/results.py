"""The one view of a run's results, whoever started it.

One prompt under one setup is a highlighted answer with its repeats. A few variants stand side by side. Many prompts
are a table, whose cells open the first form.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import streamlit as st

from citelens.app import deleting, results
from citelens.app.connections import code_sample
from citelens.app.results import Repeats, Results
from citelens.app.settings import told_truly
from citelens.errors import NotFoundError
from citelens.i18n import _
from citelens.model.access import Role
from citelens.model.calls import CallDetails, Removal
from citelens.model.engines import ENGINES, model_spec
from citelens.model.runs import STANDING_LABELS, Progress, RunKind, RunState
from citelens.render.calls import ORIGIN_LABELS
from citelens.render.repeats import contrast_tables
from citelens.render.results import letter, setup_names, summary, tally_csv, tally_table
from citelens.render.setups import describe_setup, excerpt
from citelens.ui import components, say, url
from citelens.ui.answers import marks_for, show_repeat_grid, show_replies
from citelens.ui.session import Visit, move_to_project, on_its_own

STANDING_COLOURS = {
    "running": "blue",
    "paused": "orange",
    "cancelled": "gray",
    "finished": "green",
    "partly_failed": "orange",
    "failed": "red",
}
_SHOWN_LENGTH = 200
_SECONDS_WHILE_CHANGING = 2
_SECONDS_WHILE_PAUSED = 10


@contextmanager
def following_link(visit: Visit, keys: Sequence[str]) -> Iterator[None]:
    """Around what shows these calls or runs. If they are in another of the viewer's projects, the tab moves there."""
    try:
        yield
    except NotFoundError as missing:
        with suppress(NotFoundError):
            if (project := results.project_holding(visit.context, keys)).id != visit.context.project.id:
                move_to_project(project.key)
                st.rerun()
        say.info(str(missing))


def show_code(visit: Visit, repeats: Repeats, key: str) -> None:
    if visit.context.actor.role < Role.MEMBER or not repeats.prompt or repeats.setup.engine not in ENGINES:
        return
    sample = code_sample(visit.context, repeats.setup.asking(repeats.prompt))
    with st.popover(_("Get the code"), icon=":material/code:", key=f"{key}:code"):
        python, curl = st.tabs(["Python", "curl"])
        python.code(sample.python, language="python", width=520)
        curl.code(sample.curl, language="bash", width=520)
        if repeats.image_count:
            say.caption(_("The images are left out of the code."))


# One prompt under one setup


def _facts(visit: Visit, call: CallDetails) -> str:
    facts = [visit.time(call.at), _(ORIGIN_LABELS[call.origin]), call.model or _("unknown model")]
    if call.requested_model not in (None, call.model):
        facts.append(_("asked for as {model}", model=call.requested_model))
    if visit.context.actor.is_signed_in:
        facts.append(call.author)
    return " · ".join([*facts, *describe_setup(call.setup, call.image_count, limit=2 * _SHOWN_LENGTH)])


def _pick_to_compare(key: str) -> None:
    picked = st.session_state.get("to_compare")
    if picked not in (None, key):
        if st.button(_("Compare with the one picked"), icon=":material/compare:"):
            del st.session_state["to_compare"]
            st.switch_page("compare.py", query_params={"calls": f"{picked},{key}"} | url.place())
    elif st.button(_("Pick to compare"), icon=":material/compare:"):
        st.session_state["to_compare"] = key
        close_results()
        say.done(_("Picked. Now open the answer to compare it with."))


def _leave(*names: str) -> None:
    for name in [*names, *(each for each in st.query_params if each.startswith("repeat"))]:
        url.put(name, None)


def close_results() -> None:
    """Leaves the open answer, or else the open run with its filter."""
    _leave(*(["call"] if "call" in st.query_params else ["run", "show"]))


def _all_is_lost() -> str:
    return _(
        "Every answer here and its citations are deleted for good. So are the prompts and instructions that no other "
        "answer or prompt set uses. The cost stays in the ledger."
    )


def _offer_deleting_answer(visit: Visit, key: str, *, has_repeats: bool) -> None:
    offers = [(_("Delete"), _all_is_lost(), deleting.delete_answer)]
    if has_repeats:
        only_this = _(
            "This repeat's answer and citations are deleted for good. The prompt stays with the other repeats, and "
            "the cost stays in the ledger."
        )
        offers = [
            (_("Delete this repeat"), only_this, deleting.delete_answer),
            (_("Delete all repeats"), _all_is_lost(), deleting.delete_repeats),
        ]
    is_refused = not deleting.may_delete(visit.context, key)
    for label, consequence, delete in offers:
        if components.confirmed(label, consequence, f"{delete.__name__}:{key}", disabled=is_refused):
            with say.errors():
                is_scrubbed = delete(visit.context, key)
                close_results()
                say.done(told_truly(_("Deleted."), is_scrubbed))


def offer_deleting_run(visit: Visit, key: str, label: str) -> None:
    """To those who may delete this question or comparison."""
    with say.errors():
        if deleting.may_delete_run(visit.context, key) and components.confirmed(
            label, _all_is_lost(), f"delete_run:{key}"
        ):
            is_scrubbed = deleting.delete_run(visit.context, key)
            _leave("run", "asked")
            say.done(told_truly(_("Deleted."), is_scrubbed))


def _as_stored(visit: Visit, repeats: Repeats, in_url: str = "repeat") -> None:
    """Under what it asked, with what can be done to a stored answer."""
    question = st.container(border=True, gap="xsmall")
    question.text(repeats.prompt or _("(no prompt)"))
    earliest = repeats.replies[0].call
    chosen, actions = show_replies(visit, repeats.replies, earliest.key if earliest else "one", repeats.first, in_url)
    if call := repeats.replies[chosen].call:
        with question:
            say.caption(_facts(visit, call))
            if len(repeats.setup.system or "") > 2 * _SHOWN_LENGTH:
                st.expander(_("The whole instruction")).text(repeats.setup.system)
        with actions:
            if repeats.replies[chosen].trial:
                _pick_to_compare(call.key)
            if call.removed is not Removal.DELETED:
                _offer_deleting_answer(visit, call.key, has_repeats=len(repeats.replies) > 1)
    show_repeat_grid(visit, repeats.replies, "history")


def show_answer(visit: Visit, key: str) -> None:
    """A stored answer among its repeats."""
    with following_link(visit, [key]):
        opened = results.open_answer(visit.context, key)
        if opened.part_of and opened.part_of != st.query_params.get("run"):
            label = _("Open the whole comparison") if opened.is_compared else _("Open the whole run")
            parameters = {"run": opened.part_of} | url.place()
            st.page_link("history.py", label=label, icon=":material/grid_view:", query_params=parameters)
        _as_stored(visit, opened.repeats, "call")


# A few variants


def _name(repeats: Repeats) -> str:
    return f"{letter(repeats.variant)} · {model_spec(repeats.setup.engine, repeats.setup.model) or _('unknown model')}"


def _what_it_asked(repeats: Repeats, among: Sequence[Repeats]) -> None:
    setup = repeats.setup
    st.markdown(f"**{say.plain(_name(repeats))}**")
    options = describe_setup(setup, repeats.image_count, limit=_SHOWN_LENGTH, among=[each.setup for each in among])
    prompt = excerpt(repeats.prompt, _SHOWN_LENGTH, [each.prompt for each in among])
    say.caption(" · ".join([prompt or _("(no prompt)"), *options]))
    if max(len(repeats.prompt), len(setup.system or "")) > _SHOWN_LENGTH:
        with st.expander(_("The whole prompt and instruction")):
            st.text("\n\n".join(filter(None, [repeats.prompt, setup.system])))


def _variant(visit: Visit, repeats: Repeats, key: str) -> None:
    say.heading(_name(repeats))
    if repeats.replies:
        with show_replies(visit, repeats.replies, key, repeats.first, f"repeat{letter(repeats.variant)}")[1]:
            show_code(visit, repeats, key)


def side_by_side(visit: Visit, variants: Sequence[Repeats], key: str) -> None:
    trials = {letter(each.variant): [trial for reply in each.replies if (trial := reply.trial)] for each in variants}
    means, sources = contrast_tables(trials, marks_for(visit).unwanted, visit.preferences.currency)
    for column, repeats in zip(st.columns(len(variants)), variants, strict=True):
        with column.container(border=True, gap="xsmall", height="stretch"):
            _what_it_asked(repeats, variants)
    left, right = st.columns(2)
    with left:
        components.table(means, "compare", _("Mean"))
        say.caption(
            _(
                "Each variant is judged against {letter}, allowing for the number of comparisons. It takes at "
                "least 3 repeats to judge a mean, and about 8 to judge a source.",
                letter=next(iter(trials)),
            )
        )
    if sources.rows and all(reply.has_sources for each in variants for reply in each.replies if reply.trial):
        with right:
            components.table(sources, "compare-sources", _("Sources"))
    for column, repeats in zip(st.columns(len(variants), gap="medium"), variants, strict=True):
        with column:
            _variant(visit, repeats, f"{key}:{letter(repeats.variant)}")


# Many prompts


def _table(visit: Visit, found: Results, progress: Progress) -> None:
    context, currency = visit.context, visit.preferences.currency
    only_failed = False
    if progress.failures or "show" in st.query_params:
        choices = {"all": _("All prompts"), "failed": _("With failures")}
        only_failed = url.segments(_("Prompts"), choices, "show", "all") == "failed"
    # Kept apart from the widget, which forgets its page while one of the answers is open.
    remembered = f"results:{found.key}:{only_failed}"
    pager = f"{remembered}:pager"
    wanted = st.session_state[remembered] = st.session_state.get(pager, st.session_state.get(remembered, 1))
    page = results.table_page(context, found.key, wanted, only_failed=only_failed)
    if not page.rows:
        say.info(_("Nothing here has failed.") if only_failed else _("Every answer of this run has been deleted."))
        return
    say.caption(
        _("Each cell has the mean coverage of its answers, their mean sources and their cost. Click to read them.")
    )

    def every_page() -> bytes:
        return tally_csv(results.whole_table(context, found.key, only_failed=only_failed), found.setups, currency)

    if picked := components.table(
        tally_table(page.rows, found.setups, currency), "results", _("Results"), csv=every_page
    ):
        row, column = picked
        url.put("call", page.rows[row].by_variant[list(found.setups)[column - 1]].call_key)
        st.rerun()
    if page.pages > 1:
        st.session_state[pager] = min(wanted, page.pages)
        st.pagination(page.pages, key=pager)


# The run


def _heading(visit: Visit, found: Results, progress: Progress) -> None:
    run = progress.run
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = f":{STANDING_COLOURS[progress.standing]}-badge[{_(STANDING_LABELS[progress.standing])}]"
            # A question cannot be resumed, so it also ends as cancelled when the process that asks it stops.
            if run.kind is not RunKind.MONITOR and run.state is RunState.CANCELLED and "lost" in progress.failures:
                badge = f":orange-badge[{_('Interrupted')}]"
            st.markdown(f"**{say.plain(found.set_name)}** {badge}" if found.set_name else badge, width="content")
            author = [run.author] if visit.context.actor.is_signed_in else []
            say.caption(
                " · ".join([visit.time(run.started_at), ", ".join(progress.models), f"×{run.repeats}", *author])
            )
        say.line(summary(progress, visit.preferences.currency, found.estimated))
        if run.state in (RunState.RUNNING, RunState.PAUSED):
            st.progress(progress.settled / max(progress.total, 1))
        if found.variants is None:
            for variant, name in setup_names(found.setups).items():
                if options := describe_setup(found.setups[variant], limit=_SHOWN_LENGTH, among=found.setups.values()):
                    say.caption(" · ".join([name, *options]))
        if progress.why_paused:
            say.warning(progress.why_paused)


def _mark(progress: Progress) -> tuple[RunState, int, int]:
    return progress.run.state, progress.settled, progress.run.spent_nano


@on_its_own
def _redraw_on_change(visit: Visit, key: str, shown: tuple[RunState, int, int]) -> None:
    with suppress(NotFoundError):
        if _mark(results.run_progress(visit.context, key)) == shown:
            return
    st.rerun()


def show_run(
    visit: Visit, run_key: str, *, as_received: bool = False, show_one: Callable[[Visit, Repeats], None] = _as_stored
) -> None:
    """`as_received` is for the tab that asked it; see `results.open_run`. `show_one` lays out a single question."""
    with following_link(visit, [run_key]):
        found = results.open_run(visit.context, run_key, as_received=as_received)
        progress, variants = found.progress, found.variants
        # A question that simply finished needs no heading, and the tab that asked it has been told why it did not.
        has_news = progress and progress.run.state is not RunState.FINISHED and not as_received
        if progress and (found.kind is RunKind.MONITOR or has_news):
            _heading(visit, found, progress)
        if variants is None and progress:
            _table(visit, found, progress)
        elif variants and len(variants) > 1:
            side_by_side(visit, variants, found.key)
            if progress:
                offer_deleting_run(visit, found.key, _("Delete this comparison"))
        elif variants and variants[0].replies:
            show_one(visit, variants[0])
        elif variants:
            st.text(variants[0].prompt)
        if progress and (progress.is_changing or progress.run.state is RunState.PAUSED):
            seconds = _SECONDS_WHILE_CHANGING if progress.is_changing else _SECONDS_WHILE_PAUSED
            st.fragment(_redraw_on_change, run_every=seconds)(visit, run_key, _mark(progress))
