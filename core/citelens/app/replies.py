"""What one call gave, in one shape whether it has just ended, was stored, or was pasted."""

from msgspec import Struct

from citelens.analytics.repeats import Trial
from citelens.calling.outcome import Outcome
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.model.calls import CallDetails, CallStatus, Removal
from citelens.model.problems import Problem
from citelens.pricing.prices import Price
from citelens.store import calls


class Reply(Struct):
    prompt: str
    answer: Answer | None
    price: Price
    problem: Problem | None = None
    latency_ms: int | None = None
    repeat: int | None = None  # counted from 0
    # Only if it was read back from the database, which holds no Search Suggestions, and perhaps no sources.
    call: CallDetails | None = None
    unsaved: str | None = None  # why a paid answer is not recorded yet

    @property
    def has_sources(self) -> bool:
        return self.call is None or self.call.sources_kept

    @property
    def trial(self) -> Trial | None:
        """Failed, blocked and cut-off calls are never in a denominator."""
        if self.answer is None or self.problem or self.answer.finish != "complete":
            return None
        return Trial(self.answer, self.latency_ms, self.price.known if self.price.is_whole else None)

    @property
    def notice(self) -> str | None:
        if self.unsaved:
            held = _("This answer is not recorded yet. The server keeps trying until it stops; download it to be safe.")
            return f"{held} {self.unsaved}"
        if self.call is None:
            return None
        if self.call.status is CallStatus.PENDING:
            return _("This call has not ended yet.")
        if self.call.removed is Removal.ERASED:
            return _("This answer's text and links have been erased. Its counts and its cost remain.")
        return _("This answer was deleted. Its cost remains.") if self.call.removed else None


def stored_reply(call: CallDetails) -> Reply:
    return Reply(
        call.prompt or "",
        None if call.answer is None or call.text is None else calls.unpack(call.answer, call.text),
        Price(call.searches, call.tokens_nano, call.search_nano),
        Problem(call.problem, call.detail) if call.problem else None,
        call.latency_ms,
        call.repeat,
        call,
    )


def live_reply(outcome: Outcome, repeat: int) -> Reply:
    price = outcome.price or Price(None, None, None)
    return Reply(
        outcome.request.prompt,
        outcome.answer,
        price,
        outcome.problem,
        outcome.latency_ms,
        repeat,
        None,
        outcome.unsaved,
    )
