"""Shows an answer, live or stored, with its repeats and downloads."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st
from msgspec import Struct
from msgspec.structs import replace
from streamlit.delta_generator import DeltaGenerator

from citelens.analytics.repeats import Trial, domains_of, presence
from citelens.calling.outcome import Outcome
from citelens.errors import StorageError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.problems import LABELS, Problem
from citelens.model.projects import TODO_PROJECT
from citelens.pricing.prices import Price
from citelens.render import table as cells
from citelens.render.data import answer_data, indented_json
from citelens.render.markdown import as_markdown
from citelens.render.pieces import badge, domain_colours, unwanted_badge
from citelens.render.view import Shown, answer_document, answer_view
from citelens.store import calls
from citelens.store.brands import tracked_brands, unwanted_domains
from citelens.ui import components, say
from citelens.ui.session import Visit

# Earlier releases stored these where the provider's words belong.
_EXCEPTION_NAME = re.compile(r"\w+(?:Error|Exception)")


class Reply(Struct):
    """What one call gave, whether it has just ended, was stored, or was pasted."""

    prompt: str
    answer: Answer | None
    price: Price
    problem: Problem | None = None
    latency_ms: int | None = None
    sources_kept: bool = True
    reopened: bool = False
    notice: str | None = None
    repeat: int | None = None  # its number among the repeats of its question, from 1

    @classmethod
    def live(cls, outcome: Outcome) -> "Reply":
        held = _("This answer is not recorded yet. The server keeps trying until it stops; download it to be safe.")
        notice = outcome.unsaved and f"{held} {outcome.unsaved}"
        price = outcome.price or Price(None, None, None)
        return cls(
            outcome.request.prompt,
            outcome.answer,
            price,
            outcome.problem,
            outcome.latency_ms,
            notice=notice,
            repeat=outcome.repeat,
        )

    @classmethod
    def stored(cls, call: Any) -> "Reply":
        notices = {
            "erased": _("This answer's text and links have been erased. Its counts and its cost remain."),
            "deleted": _("This answer was deleted. Its cost remains."),
        }
        return cls(
            call.prompt or "",
            None if call.text is None else calls.unpack(call.answer, call.text),
            Price(call.searches, call.tokens_nano, call.search_nano),
            call.problem and Problem(call.problem, call.detail),
            call.latency_ms,
            call.sources_kept,
            reopened=True,
            notice=_("This call has not ended yet.") if call.status == "pending" else notices.get(call.removed),
            repeat=None if call.repeat is None else call.repeat + 1,
        )

    @property
    def trial(self) -> Trial | None:
        """Failed, blocked and cut-off calls are never in a denominator."""
        if self.answer is None or self.problem or self.answer.finish != "complete":
            return None
        return Trial(self.answer, self.latency_ms, self.price.known if self.price.is_whole else None)


def domain_marks(visit: Visit) -> tuple[set[str], dict[str, str]]:
    """The unwanted domains, and brands' colours. An answer is still shown if the database is away."""
    if not visit.outage:
        with suppress(StorageError):
            return unwanted_domains(visit.db, TODO_PROJECT), domain_colours(tracked_brands(visit.db, TODO_PROJECT))
    return set(), {}


def _numbers(replies: Sequence[Reply]) -> list[int]:
    """A repeat keeps its number when others are deleted. Those stored without one are numbered as they come."""
    numbers = [reply.repeat for reply in replies if reply.repeat]
    return numbers if len(set(numbers)) == len(replies) else list(range(1, len(replies) + 1))


def _comparable(replies: Sequence[Reply]) -> dict[int, Answer]:
    numbered = zip(_numbers(replies), replies, strict=True)
    return {number: trial.answer for number, reply in numbered if reply.sources_kept and (trial := reply.trial)}


def _downloads(shown: Shown, prompt: str, key: str) -> None:
    markdown = as_markdown(shown.answer)
    offered = {
        "Markdown": (markdown, "md", "text/markdown"),
        "HTML": (answer_document(replace(shown, favicons=False), prompt or "Citelens"), "html", "text/html"),
        "JSON": (indented_json(answer_data(shown.answer, shown.price)), "json", "application/json"),
    }
    popover = st.popover(_("Copy or download"), icon=":material/ios_share:", key=f"{key}:share")
    for tab, (label, (content, suffix, mime)) in zip(popover.tabs(list(offered)), offered.items(), strict=True):
        tab.download_button(
            _("Download {format}", format=label),
            content,
            f"answer.{suffix}",
            mime,
            key=f"{key}:{suffix}",
            on_click="ignore",
        )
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


def show_reply(visit: Visit, reply: Reply, key: str, among: Sequence[Reply] = ()) -> Shown | None:
    if reply.notice:
        say.warning(reply.notice)
    if reply.problem:
        _show_problem(reply.problem, reply.answer)
    if reply.answer is None or not (reply.answer.text or reply.answer.searched or reply.price.known):
        return None
    answers = list(_comparable(among).values()) if reply.trial else []
    unwanted, colours = domain_marks(visit)
    shown = Shown(
        reply.answer,
        reply.price,
        reply.latency_ms,
        visit.preferences.currency,
        reply.sources_kept,
        reply.reopened,
        len(answers),
        {domain: sum(found) for domain, found in presence(answers, domains_of).items()},
        unwanted,
        visit.workspace.settings.favicons,
        colours,
    )
    components.view(answer_view(shown), f"{key}:view")
    return shown


def _steadiness(found: dict[str, list[bool]], numbers: Sequence[int], label: str, unwanted: set[str]) -> cells.Table:
    def verdict(hits: int) -> cells.Cell:
        word = _("steady") if hits >= 0.8 * len(numbers) else _("luck") if hits == 1 else _("sometimes")
        count = _("{k} of {n}", k=hits, n=len(numbers))
        return cells.Cell(hits, count + badge(word, "strong" * (hits >= 0.8 * len(numbers))), written=f"{count} {word}")

    return cells.Table(
        [cells.words(label), *(cells.Column(str(number)) for number in numbers), cells.Column(_("Repeat agreement"))],
        [
            [
                cells.text(name, after=unwanted_badge() * (name in unwanted)),
                *map(cells.presence, hits),
                verdict(sum(hits)),
            ]
            for name, hits in found.items()
        ],
    )


def show_repeat_grid(visit: Visit, replies: Sequence[Reply], key: str) -> None:
    answers = _comparable(replies)
    if len(answers) < 2:
        return
    say.heading(
        _("Across {n} repeats", n=len(answers)), _("Steady: in at least four fifths of the answers. Luck: in only one.")
    )
    if left_out := len(replies) - len(answers):
        say.caption(_("Calls that gave no whole answer are not counted: {n}.", n=left_out))
    grids = {
        _("Domain"): presence(list(answers.values()), domains_of),
        _("Query"): presence(list(answers.values()), lambda answer: answer.queries),
    }
    for number, (column, (label, found)) in enumerate(zip(st.columns(2), grids.items(), strict=True)):
        if found:
            with column:
                components.table(
                    _steadiness(found, list(answers), label, domain_marks(visit)[0]), f"{key}-repeats-{number}", label
                )


def show_replies(visit: Visit, replies: Sequence[Reply], key: str, first: int = 0) -> tuple[int, DeltaGenerator]:
    """One of the repeats, highlighted. Returns which, and the row of actions under it for the caller to add to."""
    chosen = first
    if len(replies) > 1:
        numbers = _numbers(replies)
        labels = {
            number: str(number) if reply.trial else f"{number} ⚠"
            for number, reply in zip(numbers, replies, strict=True)
        }
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(_("Repeat"), width="content")
            picked = st.segmented_control(
                _("Repeat"),
                numbers,
                default=numbers[first],
                required=True,
                format_func=labels.__getitem__,
                key=f"{key}:repeat:{numbers}",
                label_visibility="collapsed",
            )
        chosen = first if picked is None else numbers.index(picked)
        if causes := Counter(_(LABELS[reply.problem.kind]) for reply in replies if reply.problem):
            say.caption("⚠ " + " · ".join(f"{cause} {count}" for cause, count in causes.most_common()))
    shown = show_reply(visit, replies[chosen], key, replies)
    actions = st.container(horizontal=True, vertical_alignment="center")
    if shown:
        with actions:
            _downloads(shown, replies[chosen].prompt, key)
    return chosen, actions
