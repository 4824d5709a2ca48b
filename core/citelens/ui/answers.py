"""Shows an answer, live or stored, with its repeats and downloads."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

import streamlit as st
from msgspec.structs import replace
from streamlit.delta_generator import DeltaGenerator

from citelens.app.answers import SourceMarks, source_marks
from citelens.app.replies import Reply
from citelens.errors import StorageError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.problems import LABELS, Problem
from citelens.render.data import answer_data, indented_json
from citelens.render.markdown import as_markdown
from citelens.render.pieces import domain_colours
from citelens.render.repeats import citing_counts, steadiness_tables
from citelens.render.view import DisplayedAnswer, answer_document, answer_view
from citelens.ui import components, downloads, say, url
from citelens.ui.session import Visit

# Earlier releases stored these where the provider's words belong.
_EXCEPTION_NAME = re.compile(r"\w+(?:Error|Exception)")


def marks_for(visit: Visit) -> SourceMarks:
    """An answer is still shown if the database is away."""
    if not visit.outage:
        with suppress(StorageError):
            return source_marks(visit.context)
    return SourceMarks()


def _numbers(replies: Sequence[Reply]) -> list[int]:
    """From 1. A repeat keeps its number when others are deleted."""
    return [(reply.repeat or 0) + 1 for reply in replies]


def _comparable(replies: Sequence[Reply]) -> dict[int, Answer]:
    numbered = zip(_numbers(replies), replies, strict=True)
    return {number: trial.answer for number, reply in numbered if reply.has_sources and (trial := reply.trial)}


def _file_of(content: str) -> Callable[[], str]:
    return lambda: content


def _downloads(shown: DisplayedAnswer, prompt: str, key: str) -> None:
    markdown = as_markdown(shown.answer)
    offered = {
        "Markdown": (markdown, "md", "text/markdown"),
        "HTML": (answer_document(replace(shown, favicons=False), prompt or "Citelens"), "html", "text/html"),
        "JSON": (indented_json(answer_data(shown.answer, shown.price)), "json", "application/json"),
    }
    popover = st.popover(_("Copy or download"), icon=":material/ios_share:", key=f"{key}:share")
    for tab, (label, (content, suffix, mime)) in zip(popover.tabs(list(offered)), offered.items(), strict=True):
        with tab:
            words = _("Download {format}", format=label)
            downloads.button(words, _file_of(content), f"answer.{suffix}", mime, key=f"{key}:{suffix}")
        tab.code(content, language=None, height=220, width=420)


def _show_problem(problem: Problem, answer: Answer | None) -> None:
    (say.warning if answer and answer.text else say.error)(problem.message)
    if not problem.detail or _EXCEPTION_NAME.fullmatch(problem.detail):
        return
    if answer and problem.detail == answer.finish_reason:
        say.caption(_("The provider's reason for ending: {reason}", reason=problem.detail))
    elif problem.kind in ("unreachable", "broken", "timeout"):
        say.caption(_("Details: {detail}", detail=problem.detail))
    else:
        say.caption(_("The provider said: {detail}", detail=problem.detail))


def show_reply(visit: Visit, reply: Reply, key: str, among: Sequence[Reply] = ()) -> DisplayedAnswer | None:
    if reply.notice:
        say.warning(reply.notice)
    if reply.problem:
        _show_problem(reply.problem, reply.answer)
    if reply.answer is None or not (reply.answer.text or reply.answer.searched or reply.price.known):
        return None
    answers = list(_comparable(among).values()) if reply.trial else []
    marks = marks_for(visit)
    shown = DisplayedAnswer(
        answer=reply.answer,
        price=reply.price,
        latency_ms=reply.latency_ms,
        currency=visit.preferences.currency,
        sources_kept=reply.has_sources,
        reopened=reply.call is not None,
        repeats=len(answers),
        cited_in=citing_counts(answers),
        unwanted=marks.unwanted,
        favicons=marks.favicons,
        colours=domain_colours(marks.brands),
    )
    components.view(answer_view(shown), f"{key}:view")
    return shown


def show_repeat_grid(visit: Visit, replies: Sequence[Reply], key: str) -> None:
    answers = _comparable(replies)
    if len(answers) < 2:
        return
    say.heading(
        _("Across {n} repeats", n=len(answers)), _("Steady: in at least four fifths of the answers. Luck: in only one.")
    )
    whole = sum(reply.trial is not None for reply in replies)
    if broken := len(replies) - whole:
        say.caption(_("Calls that gave no whole answer are not counted: {n}.", n=broken))
    if without_sources := whole - len(answers):
        say.caption(_("Answers stored without their sources are not counted: {n}.", n=without_sources))
    tables = steadiness_tables(answers, marks_for(visit).unwanted)
    for number, (column, (label, table)) in enumerate(zip(st.columns(2), tables.items(), strict=True)):
        if table.rows:
            with column:
                components.table(table, f"{key}-repeats-{number}", label)


def _choose_repeat(replies: Sequence[Reply], first: int, in_url: str) -> int:
    numbers = list(map(str, _numbers(replies)))
    labels = [number if reply.trial else f"{number} ⚠" for number, reply in zip(numbers, replies, strict=True)]
    codes, default = numbers, numbers[first]
    if in_url == "call":
        codes, default = [reply.call.key if reply.call else "" for reply in replies], ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(_("Repeat"), width="content")
        return codes.index(url.segments(_("Repeat"), dict(zip(codes, labels, strict=True)), in_url, default))


def show_replies(
    visit: Visit, replies: Sequence[Reply], key: str, first: int = 0, in_url: str = "repeat"
) -> tuple[int, DeltaGenerator]:
    """One of the repeats, highlighted. Returns which, and the row of actions under it for the caller to add to.

    The parameter `in_url` follows the choice: "call" with the key of its call, and any other with its number.
    """
    chosen = first
    if len(replies) > 1:
        chosen = _choose_repeat(replies, first, in_url)
        if causes := Counter(_(LABELS[reply.problem.kind]) for reply in replies if reply.problem):
            say.caption("⚠ " + " · ".join(f"{cause} {count}" for cause, count in causes.most_common()))
    shown = show_reply(visit, replies[chosen], key, replies)
    actions = st.container(horizontal=True, vertical_alignment="center")
    if shown:
        with actions:
            _downloads(shown, replies[chosen].prompt, key)
    return chosen, actions
