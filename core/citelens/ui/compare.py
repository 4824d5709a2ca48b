"""Compare: variants of a question side by side, and which differences exceed the noise."""

from collections.abc import Callable, Sequence
from html import escape

import streamlit as st
from msgspec import Struct
from msgspec.structs import asdict

from citelens.analytics.intervals import Change
from citelens.analytics.repeats import Contrast, contrast
from citelens.calling import held_sources
from citelens.calling.bookkeeping import stored_request
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import ENGINES
from citelens.model.setup import Request
from citelens.render import numbers
from citelens.render import table as cells
from citelens.render.pieces import badge, unwanted_badge
from citelens.store import history
from citelens.ui import asking, components, say
from citelens.ui.answers import Reply, domain_marks, show_replies
from citelens.ui.models import model_picker
from citelens.ui.options import check_repeats, describe_options, repeats_field
from citelens.ui.session import Visit

LETTERS = "ABCD"
_PLACE = "compare"


class _Variant(Struct):
    request: Request
    replies: Sequence[Reply]
    first: int = 0  # which of them shows at first


def variants_form(visit: Visit) -> None:
    editors, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    count = (
        controls.segmented_control(
            _("Variants"), [2, 3, 4], default=2, required=True, key="variants", persist_state="session"
        )
        or 2
    )
    with controls:
        repeats = repeats_field("compare:repeats", 3)
    requests: list[Request] = []
    for letter, column in zip(LETTERS, editors.columns(count), strict=False):
        with column.container(border=True):
            hint = _("The same as A") if requests else _("Ask something that needs a search")
            prompt = st.text_area(
                _("Prompt {letter}", letter=letter),
                key=f"prompt:{letter}",
                placeholder=hint,
                height=96,
                persist_state="session",
            )
            system = st.text_area(_("System instruction"), key=f"system:{letter}", height=68, persist_state="session")
            engine, model = model_picker(visit, f"model:{letter}")
        requests.append(
            Request(
                prompt if prompt.strip() or not requests else requests[0].prompt,
                model=model,
                engine=engine,
                system=system.strip() or None,
            )
        )
    asked = controls.button(_("Compare"), type="primary", icon=":material/compare:", disabled=asking.is_busy(_PLACE))
    with st.container(gap="xsmall"), say.errors():
        check_repeats(repeats)
        say.caption(asking.cost_note(visit, requests, repeats))
        if requests[0].prompt and len(set(requests)) < len(requests):
            say.caption(_("Some variants are the same. Each is paid for, and only noise can tell them apart."))
        if asked and not all(request.model for request in requests):
            raise CitelensError(_("Type the model's name, or choose one from the list."))
        if asked and asking.start(visit, _PLACE, requests, repeats):
            st.rerun()


def _measures(visit: Visit, found: Contrast) -> cells.Table:
    formats: dict[str, tuple[str, Callable[[float | None], str]]] = {
        "coverage": (_("Coverage"), lambda value: numbers.percent(value, 0)),
        "searches": (_("Searches"), lambda value: numbers.number(value, 1)),
        "latency": (_("Latency"), numbers.seconds),
        "cost": (_("Cost at list price"), visit.money),
    }

    def cell(shown: str, change: Change | None) -> cells.Cell:
        verdict = cells.verdict(change) if change else ""
        return cells.Cell(
            f"{shown} {verdict}".strip(), escape(shown) + (badge(verdict, "strong" * change.is_real) if change else "")
        )

    rows = [
        [
            cells.text(label),
            *(cell(show(mean), change) for mean, change in zip(found.means[name], found.changes[name], strict=True)),
        ]
        for name, (label, show) in formats.items()
    ]
    return cells.Table(_columns(_("Mean"), found), [*rows, [cells.text(_("Answers")), *map(cells.number, found.sizes)]])


def _columns(label: str, found: Contrast) -> list[cells.Column]:
    return [cells.words(label), *(cells.Column(letter) for letter in LETTERS[: len(found.sizes)])]


def _count(hits: int, size: int, differs: bool) -> cells.Cell:
    count = _("{k} of {n}", k=hits, n=size)
    if differs:
        return cells.Cell(hits, count + badge(_("real"), "strong"), written=f"{count} {_('real')}")
    return cells.Cell(hits, count, written=count)


def _sources(found: Contrast, unwanted: set[str]) -> cells.Table:
    rows = []
    for domain, hits in found.cited.items():
        having = [letter for letter, hit in zip(LETTERS, hits, strict=False) if hit]
        note = badge(_("shared")) if len(having) == len(hits) else ""
        # A variant with no whole answer says nothing of what it would cite.
        if not note and all(found.sizes):
            note = badge(_("only {letters}", letters=", ".join(having)), "strong")
        counts = map(_count, hits, found.sizes, found.cited_differs[domain])
        rows.append([cells.text(domain, after=note + unwanted_badge() * (domain in unwanted)), *counts])
    return cells.Table(_columns(_("Domain"), found), rows)


def _side_by_side(visit: Visit, variants: Sequence[_Variant], key: str) -> None:
    found = contrast([[trial for reply in variant.replies if (trial := reply.trial)] for variant in variants])
    measures, sources = st.columns(2)
    with measures:
        components.table(_measures(visit, found), "compare", _("Mean"))
        say.caption(
            _(
                "Each variant is judged against A, allowing for the number of comparisons. It takes at "
                "least 3 repeats to judge a mean, and about 8 to judge a source."
            )
        )
    if found.cited and all(reply.sources_kept for each in variants for reply in each.replies if reply.trial):
        with sources:
            components.table(_sources(found, domain_marks(visit)[0]), "compare-sources", _("Sources"))
    for letter, column, variant in zip(LETTERS, st.columns(len(variants), gap="medium"), variants, strict=False):
        request = variant.request
        with column:
            say.heading(f"{letter} · {request.model}")
            say.caption(" · ".join([request.prompt[:200], *describe_options(asdict(request), limit=200)]))
            if max(len(request.prompt), len(request.system or "")) > 200:
                with st.expander(_("The whole prompt and instruction")):
                    st.text("\n\n".join(filter(None, [request.prompt, request.system])))
            if variant.replies:
                with show_replies(visit, variant.replies, f"{key}:{letter}", variant.first)[1]:
                    # The code names the operator's project, which a viewer has no need to know.
                    if visit.can_spend and request.prompt and request.engine in ENGINES:
                        asking.show_code(visit, request, f"{key}:{letter}")


def _from_history(visit: Visit, keys: Sequence[str]) -> None:
    found = [call for key in keys if (call := history.call_by_key(visit.db, key, visit.viewpoint))]
    if len(found) < max(len(keys), 2):
        say.info(_("There is no such answer, or it is private to its author."))
    if len(found) < 2:
        return
    # Each brings its repeats, unless they are repeats of each other.
    apart = len({call.run_key or call.key for call in found}) == len(found)
    variants = []
    for call in found:
        repeats = history.calls_in_run(visit.db, call.run_key, visit.viewpoint) if call.run_key and apart else [call]
        first = [each.key for each in repeats].index(call.key)
        variants.append(_Variant(stored_request(call), [Reply.stored(each) for each in repeats], first))
    _side_by_side(visit, variants, "-".join(call.key for call in found))


def comparison(visit: Visit) -> None:
    batches = asking.batches_of(_PLACE)
    if asking.is_busy(_PLACE):
        asking.show_running(batches)
        return
    if not visit.outage and held_sources.answers_await_decision(visit.workspace):
        asking.keeping_question(visit)
    wanted = st.query_params.get("calls")
    if asking.is_on_show(batches):
        asking.show_refusals(batches)
        variants = [_Variant(batch.request, [Reply.live(outcome) for outcome in batch.outcomes]) for batch in batches]
        _side_by_side(visit, variants, batches[0].id)
    elif wanted:
        _from_history(visit, wanted.split(",")[: len(LETTERS)])
    else:
        say.caption(_("Any two stored answers can be compared too: open one in History, and choose “Pick to compare”."))
