"""Commands about one answer."""

import sys
from datetime import UTC
from pathlib import Path
from typing import Annotated

import typer

from citelens import clock
from citelens.cli.terminal import AsJson, InProject, announced_context, say, say_json, warn
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.engines import split_model
from citelens.pricing.money import Currency
from citelens.pricing.prices import Price, PriceList
from citelens.readers import files, framing
from citelens.readers.saved import only_response
from citelens.readers.times import time_of
from citelens.render.data import answer_data


def _show(answer: Answer, price: Price, as_json: bool) -> None:
    if as_json:
        say_json(answer_data(answer, price))
        return
    from citelens.render.markdown import with_citations

    say(with_citations(answer, links=False).rstrip() + "\n")
    for number, source in enumerate(answer.sources, 1):
        say(f"[{number}] {source.domain or source.title or _('(unknown)')}  {source.uri or ''}")
    for segment in answer.unplaced:
        say(_("Not placed: {text}", text=segment.text))
    if answer.queries:
        say(_("Searched for: {queries}", queries=" | ".join(answer.queries)))
    tokens, search = (_("unpriced") if part is None else Currency().show(part) for part in (price.tokens, price.search))
    figures = _(
        "{model} · billable searches: {searches} · tokens: {tokens} · search: {search}",
        model=answer.model or _("unknown model"),
        searches="–" if price.searches is None else price.searches,
        tokens=tokens,
        search=search,
    )
    say(f"{figures} {_('(list price)') if answer.stated_cost is None else _('(as the response states)')}")


def ask(
    prompt: str,
    model: Annotated[str | None, typer.Option(help="A model name, or ENGINE:NAME.")] = None,
    system: Annotated[str | None, typer.Option(help="A system instruction.")] = None,
    as_json: AsJson = False,
    project: InProject = None,
) -> None:
    """Ask one live question, and record it."""
    from citelens.app.asking import ask_and_wait
    from citelens.app.connections import default_model
    from citelens.app.settings import keeps_sources
    from citelens.model.setup import Request

    context = announced_context(project)
    engine, name = split_model(model or default_model(context))
    request = Request(prompt, model=name, engine=engine, system=system)
    reply = ask_and_wait(context, request, on_wait=warn if sys.stderr.isatty() else None, on_interrupt=warn)
    if reply.answer and (reply.answer.text or not reply.problem):
        _show(reply.answer, reply.price, as_json)
    if reply.unsaved:
        raise CitelensError(reply.unsaved)
    if reply.problem:
        raise CitelensError(reply.problem.full_message)
    if not as_json and reply.answer and reply.answer.from_gemini and keeps_sources(context) is None:
        warn(_("Recorded without its sources; CITELENS_KEEP_SOURCES decides whether they are kept."))


def inspect(file: Path, as_json: AsJson = False) -> None:
    """Read a saved response. Nothing is stored."""
    with files.open_file(file) as opened:
        saved = only_response(framing.values(files.lines(opened)))
    now = clock.now()
    _show(saved.answer, PriceList().price(saved.answer, time_of(saved, UTC, now) or now), as_json)
    if saved.answer.finish != "complete" and not as_json:
        warn(_("This is not a whole answer ({status}), so it would count in no rate.", status=saved.answer.status))
