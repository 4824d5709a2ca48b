"""Commands about one answer."""

import sys
from datetime import UTC
from pathlib import Path
from typing import Annotated

import typer

from citelens import clock
from citelens.cli.terminal import AsJson, say, say_json, warn, workspace
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.engines import split_model
from citelens.model.projects import TODO_PROJECT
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
) -> None:
    """Ask one live question, and record it."""
    from citelens import engines
    from citelens.calling import paid_call
    from citelens.calling.outcome import Outcome
    from citelens.model.access import LOCAL_AUTHOR
    from citelens.model.problems import Problem
    from citelens.model.setup import Request

    space = workspace()
    engine, name = split_model(model or space.settings.model)
    outcome = Outcome(Request(prompt, model=name, engine=engine, system=system))
    if sys.stderr.isatty():
        outcome.on_wait = warn
    try:
        paid_call.ask(
            space, engines.connect(space.settings, engine), outcome, project_id=TODO_PROJECT, author=LOCAL_AUTHOR
        )
    except KeyboardInterrupt:
        warn((outcome.problem if outcome.status == "unknown" and outcome.problem else Problem("withdrawn")).message)
        raise
    if outcome.answer and (outcome.answer.text or not outcome.problem):
        _show(outcome.answer, outcome.price or Price(None, None, None), as_json)
    if outcome.unsaved:
        raise CitelensError(outcome.unsaved)
    if outcome.problem:
        raise CitelensError(outcome.problem.full_message)
    if not as_json and outcome.answer and outcome.answer.from_gemini and space.keeps_sources() is None:
        warn(_("Recorded without its sources; CITELENS_KEEP_SOURCES decides whether they are kept."))


def inspect(file: Path, as_json: AsJson = False) -> None:
    """Read a saved response. Nothing is stored."""
    with files.open_file(file) as opened:
        saved = only_response(framing.values(files.lines(opened)))
    now = clock.now()
    _show(saved.answer, PriceList().price(saved.answer, time_of(saved, UTC, now) or now), as_json)
    if saved.answer.finish != "complete" and not as_json:
        warn(_("This is not a whole answer ({status}), so it would count in no rate.", status=saved.answer.status))
