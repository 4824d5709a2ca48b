"""Tables of stored calls: one row for each call, or for each group of repeats."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html import escape
from statistics import fmean

from citelens.i18n import N_, _
from citelens.model.calls import CallDetails, CallGroup, CallStatus, Origin, Removal
from citelens.model.problems import LABELS
from citelens.pricing.money import Currency
from citelens.render import table as cells
from citelens.render.pieces import badge
from citelens.render.results import letter
from citelens.render.setups import describe_setup, excerpt
from citelens.render.spreadsheet import to_csv
from citelens.text.layout import lay_out, visible_text

ORIGIN_LABELS: dict[str, str] = {
    Origin.PLAYGROUND: N_("Playground"),
    Origin.MONITOR: N_("Monitor"),
    Origin.IMPORT: N_("Import"),
}
_PROMPT_LENGTH = 150
ShowTime = Callable[[int], str]


def _state(call: CallDetails) -> str:
    """Empty for a whole answer."""
    if call.problem:
        return _(LABELS[call.problem])
    if call.removed:
        return _("erased") if call.removed is Removal.ERASED else _("deleted")
    return _("in flight") if call.status is CallStatus.PENDING else ""


def _state_badges(calls: Sequence[CallDetails]) -> str:
    states = Counter((state, bool(call.problem)) for call in calls if (state := _state(call)))
    return "".join(
        badge(state if len(calls) == 1 else f"{state} ×{count}", "warn" if is_problem else "")
        for (state, is_problem), count in states.most_common()
    )


def _excerpt(call: CallDetails) -> str:
    text = " ".join(visible_text(lay_out(call.text[:400])).split()) if call.text else ""
    return text if len(text) <= 90 and len(call.text or "") <= 400 else f"{text[:90]}…"


def _small(text: str) -> str:
    return f"<small>{escape(text)}</small>" if text else ""


def _sources(call: CallDetails) -> int | None:
    """Sources and searches are reported last, so an answer that broke off with none may have had some."""
    is_unknown = not call.answer or (call.status is CallStatus.UNKNOWN and not call.source_count)
    return None if is_unknown else call.source_count


def _searches(call: CallDetails) -> int | None:
    return None if call.status is CallStatus.UNKNOWN and not call.searches_made else call.searches_made


def _mean(values: Iterable[int | None], digits: int) -> cells.Cell:
    known = [value for value in values if value is not None]
    return cells.number(known[0] if len(known) == 1 else fmean(known), digits) if known else cells.unknown()


def _summed_cost(calls: Sequence[CallDetails], currency: Currency) -> cells.Cell:
    """A sum that lacks some of its calls says so."""
    known = [cost for call in calls if (cost := call.known_cost) is not None]
    if len(known) == len(calls):
        return cells.money(sum(known), currency)
    only_lacks_a_price = all(
        call.status not in (CallStatus.UNKNOWN, CallStatus.PENDING) and None not in (call.searches, call.input_tokens)
        for call in calls
        if call.known_cost is None
    )
    why = _("unpriced") if only_lacks_a_price else _("unknown")
    if not any(known):
        return cells.unknown(why)
    part = cells.money(sum(known), currency)
    return cells.Cell(part.value, part.html + badge(f"+ {why}"), written=f"{part.value} + {why}")


def _row(
    calls: Sequence[CallDetails], lead: CallDetails, at: str, currency: Currency, digits: int = 0
) -> list[cells.Cell]:
    return [
        cells.text(lead.prompt or _("(no prompt)"), pick=True, after=_state_badges(calls)),
        cells.term(at),
        cells.term(lead.model),
        cells.term(_(ORIGIN_LABELS[lead.origin])),
        _mean(map(_sources, calls), digits),
        _mean(map(_searches, calls), digits),
        _summed_cost(calls, currency),
    ]


def _columns(currency: Currency, model_label: str) -> list[cells.Column]:
    return [
        *map(cells.words, (_("Prompt"), _("Time"), model_label, _("Origin"))),
        cells.Column(_("Sources")),
        cells.Column(_("Searches")),
        cells.money_column(_("List cost"), currency),
    ]


def calls_table(calls: Sequence[CallDetails], chosen: str, time: ShowTime, currency: Currency) -> cells.Table:
    """Rows, and `chosen`, are named by their calls' keys."""
    rows = [_row([call], call, time(call.at), currency) for call in calls]
    for call, row in zip(calls, rows, strict=True):
        if call.key == chosen:
            row[0].html = f'<i class="chosen"></i>{row[0].html}'
    return cells.Table(_columns(currency, _("Model")), rows, ids=[call.key for call in calls])


def history_table(groups: Sequence[CallGroup], time: ShowTime, currency: Currency) -> cells.Table:
    """A row is named by the key of the call that it opens."""
    columns, rows = _columns(currency, _("Setup")), []
    calls_help = _("A run's repeats share a row, with their mean sources and searches, and their total cost.")
    columns.insert(4, cells.Column(_("Calls"), calls_help))
    digits = 1 if any(len(group.calls) > 1 for group in groups) else 0
    setups, prompts = [group.lead.setup for group in groups], [group.lead.prompt or "" for group in groups]
    for group in groups:
        lead = group.lead
        row = _row(group.calls, lead, time(group.position.at), currency, digits)
        if lead.prompt:
            row[0].html = cells.text(
                excerpt(lead.prompt, _PROMPT_LENGTH, prompts), after=_state_badges(group.calls)
            ).html
        row[0].html += _small(_excerpt(lead))
        row[1].html = " ".join(cells.term(part).html for part in str(row[1].value).split())  # two lines, if narrow
        row[2].html += _small(" · ".join(describe_setup(lead.setup, lead.image_count, limit=48, among=setups)))
        if lead.is_compared and lead.variant is not None:
            row[3] = cells.term(_("Comparison, {letter}", letter=letter(lead.variant)))
        rows.append([*row[:4], cells.number(len(group.calls)), *row[4:]])
    return cells.Table(columns, rows, ids=[group.lead.key for group in groups])


def calls_csv(calls: Iterable[CallDetails], time: ShowTime, currency: Currency, *, excerpts: bool = False) -> bytes:
    """A line for each call, repeats too."""

    def line(call: CallDetails) -> list[object]:
        prompt, *figures = (cell.written or cell.value for cell in _row([call], call, time(call.at), currency))
        setup = " · ".join(describe_setup(call.setup, call.image_count, limit=None))
        in_run = (setup, call.run_key, None if call.repeat is None else call.repeat + 1)
        return [prompt, _state(call) or _("Answered"), *([_excerpt(call)] if excerpts else []), *figures, *in_run]

    prompt, *figures = (column.label for column in _columns(currency, _("Model")))
    start = [_("Start of the answer")] if excerpts else []
    return to_csv([prompt, _("Outcome"), *start, *figures, _("Setup"), _("Run ID"), _("Repeat")], map(line, calls))
