"""What we assume of a provider, checked against its answers. No result quotes a key, an address or any content."""

from collections.abc import Sequence

from citelens.calling.outcome import Outcome
from citelens.doctor.offsets import offsets_hold
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.render.checkup import Check


def _model(outcomes: Sequence[Outcome], listed: Sequence[str] | None) -> Check:
    asked = outcomes[0].request.model
    if served := next((each.answer.model for each in outcomes if each.answer), None):
        if asked in served:
            return Check("model", "ok")
        return Check("model", "note", _("It is served by {model}, and priced as that.", model=served[:80]))
    if problem := next((each.problem for each in outcomes if each.problem and each.problem.kind == "model"), None):
        return Check("model", "failed", problem.message)
    return Check("model", "ok" if listed and asked in listed else "not_checked")


def _accepted(outcomes: Sequence[Outcome]) -> Check:
    if problem := next(filter(None, (outcome.problem for outcome in outcomes)), None):
        return Check("accepted", "failed", problem.message)
    return Check("accepted", "ok", _("{k} of {n}", k=len(outcomes), n=len(outcomes)))


def _streams(outcomes: Sequence[Outcome]) -> Check:
    if any(len(outcome.events) > 1 for outcome in outcomes):
        return Check("streams", "ok")
    return Check("streams", "note", _("Each answer came in one piece, so the Playground shows it only at its end."))


def _searched(answers: Sequence[Answer]) -> Check:
    if searched := sum(bool(answer.searches or answer.sources) for answer in answers):
        return Check("searched", "ok", _("{k} of {n}", k=searched, n=len(answers)))
    return Check(
        "searched", "failed", _("No answer shows a search. Check that this model, plan and gateway can search.")
    )


def _offsets(outcomes: Sequence[Outcome]) -> Check:
    answered = [(outcome.events, outcome.answer) for outcome in outcomes if outcome.answer]
    by_answer = [offsets_hold(events, answer) for events, answer in answered]
    held, total = sum(map(sum, by_answer)), sum(map(len, by_answer))
    count = _("{k} of {n}", k=held, n=total)
    # One search in nine cites nothing, so a single answer proves little.
    if sum(bool(answer.searches) and not answer.sources for _events, answer in answered) == len(answered) > 1:
        return Check(
            "offsets", "failed", _("It searched, but no answer cited anything. A gateway may be dropping them.")
        )
    if not total:
        return Check("offsets", "not_checked", _("No answer had a citation with a place."))
    if any(answer.unplaced for _events, answer in answered) or any(2 * sum(each) < len(each) for each in by_answer):
        return Check("offsets", "failed", f"{count}. {_('Highlights may be wrong; please report this.')}")
    return Check("offsets", "ok" if held == total else "note", count)


def _usage(answers: Sequence[Answer]) -> Check:
    if all(answer.usage and answer.usage.input and answer.usage.output for answer in answers):
        return Check("usage", "ok")
    return Check("usage", "failed", _("Token counts are missing, so the cost of tokens is unknown."))


def _price(outcomes: Sequence[Outcome]) -> Check:
    unknown = [(each.price, each.answer) for each in outcomes if each.price and each.answer and not each.price.is_whole]
    if any(answer.usage is None for _price, answer in unknown):
        return Check("price", "not_checked")
    if any(price.tokens is None or answer.searches is not None for price, answer in unknown):
        return Check("price", "failed", _("This model has no price here. Add yours on the Cost page."))
    if unknown:
        return Check("price", "note", _("It does not say how often it searched, so the budget assumes a search fee."))
    return Check("price", "ok")


def check_answers(outcomes: Sequence[Outcome], listed: Sequence[str] | None) -> list[Check]:
    """`listed` is the provider's list of models, if it gave one."""
    checks = [_model(outcomes, listed), _accepted(outcomes)]
    whole = [outcome for outcome in outcomes if outcome.problem is None]
    if not (answers := [outcome.answer for outcome in whole if outcome.answer]):
        return checks + [Check(name, "not_checked") for name in ("streams", "searched", "offsets", "usage", "price")]
    return [*checks, _streams(whole), _searched(answers), _offsets(whole), _usage(answers), _price(whole)]
