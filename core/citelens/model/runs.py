"""A run asks prompts × setups × repeats. A Playground question, a comparison and a monitor's round are all runs."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from citelens.i18n import N_, _
from citelens.model.access import Viewpoint
from citelens.model.budget import Cap, ShowsMoney
from citelens.model.engines import split_model
from citelens.model.problems import MESSAGES, quote_provider
from citelens.model.units import Hash, Nano, Time

MAX_SLOTS = 200_000
UNANSWERED_LIMIT = 10  # so many calls in a row to one model with no answer pause a run, whatever the cause
_PAUSE_REASONS = {
    "budget": N_("The budget stopped it. It can go on once the workspace's caps, on the Cost page, leave room."),
    "project_budget": N_(
        "The project's own cap stopped it. It can go on once that cap, on the Cost page, leaves room."
    ),
    "no_key": N_("The worker has no key or SDK for one of the run's engines. Set it on the server, and resume."),
    "sources": N_("Gemini's sources are not being kept, so there would be nothing to count. Keep them, and resume."),
    "provider": N_("The provider gave no answers. An admin can see why, and resume it."),
    "restored": N_("It was running when the backup was made."),
    "user": N_("Someone paused it."),
    "interrupted": N_("The command that ran it was ended. It waits, so that nothing is bought unasked."),
    "stale": N_("Nothing served it for hours. It waits, so that nothing is bought unasked."),
    "archived": N_("Its project was archived."),
    "storage": N_("Its answers cannot be stored. Check the database and its disk, and resume."),
}

# By `Progress.standing`.
STANDING_LABELS = {
    "running": N_("Running"),
    "paused": N_("Paused"),
    "cancelled": N_("Cancelled"),
    "finished": N_("Finished"),
    "partly_failed": N_("Finished, with failures"),
    "failed": N_("No answers"),
}


class RunKind(StrEnum):
    QUESTION = "question"  # asked in the Playground, or with `citelens ask`
    COMPARISON = "comparison"
    MONITOR = "monitor"  # of a prompt set; the only kind that the whole project sees


class RunState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


OPEN_STATES = (RunState.RUNNING, RunState.PAUSED)


class SlotState(StrEnum):
    WAITING = "waiting"
    CLAIMED = "claimed"
    DONE = "done"
    FAILED = "failed"


class Run(Struct, kw_only=True):
    id: int = 0
    key: str  # names it in URLs and exports
    project_id: int
    kind: RunKind
    set_id: int | None = None  # a monitor's
    repeats: int
    image_count: int = 0  # the images themselves are never stored
    concurrency: int
    author: str
    state: RunState = RunState.RUNNING
    reason: str | None = None  # why it is paused
    detail: str | None = None  # the provider's own words for that
    owner: str | None = None  # the one worker that may ask it; None when any may
    active_at: Time | None = None  # when it last asked, or was started or resumed
    unanswered: dict[str, int] = {}  # by model: calls in a row with no answer
    started_at: Time
    finished_at: Time | None = None
    spent_nano: Nano = 0
    imported: bool = False  # it came in an export, so it can be read but never resumed or retried


class Variant(Struct, kw_only=True):
    """A setup's place in a run, counted from 0. A comparison may hold one setup twice."""

    run_id: int
    position: int
    setup_id: Hash


class Slot(Struct, kw_only=True):
    """One answer that a run owes."""

    id: int = 0
    run_id: int
    prompt_id: Hash
    variant: int
    repeat: int
    state: SlotState = SlotState.WAITING
    attempts: int = 0
    worker: str | None = None  # the last to claim it
    call_id: int | None = None  # its latest attempt
    problem: str | None = None


class Progress(Struct):
    """How far a run has come."""

    run: Run
    models: list[str]  # one for each variant
    states: Counter[str]  # slots by their state
    failures: Counter[str]  # failed slots by the kind of problem

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def settled(self) -> int:
        return self.states[SlotState.DONE] + self.states[SlotState.FAILED]

    @property
    def is_changing(self) -> bool:
        """Calls in flight still end after a pause."""
        return self.run.state == RunState.RUNNING or self.states[SlotState.CLAIMED] > 0

    @property
    def needs_a_worker(self) -> bool:
        return self.run.state == RunState.RUNNING and self.run.owner is None

    @property
    def standing(self) -> str:
        """The run's state; or, for one that finished with failed slots, `failed` or `partly_failed`."""
        if self.run.state == RunState.FINISHED and self.failures:
            return "partly_failed" if self.states[SlotState.DONE] else "failed"
        return self.run.state

    def seen_from(self, viewpoint: Viewpoint) -> "Progress":
        run = self.run
        if not viewpoint.hides_account or run.kind is not RunKind.MONITOR or run.reason is None:
            return self
        return replace(self, run=replace(run, reason=reason_without_account(run.reason), detail=None))

    def describe(self, currency: ShowsMoney) -> str:
        return _(
            "{done:,} of {total:,} answered · {spent} at list price",
            done=self.states[SlotState.DONE],
            total=self.total,
            spent=currency.show(self.run.spent_nano),
        )

    @property
    def why_paused(self) -> str:
        run = self.run
        if run.state != RunState.PAUSED or run.reason is None:
            return ""
        sentences = [pause_message(run.reason)]
        for model, calls in run.unanswered.items():
            if calls >= UNANSWERED_LIMIT and run.reason in MESSAGES:
                sentences.insert(0, _("{n} calls in a row to {model} gave no answer.", n=calls, model=model))
        if run.detail:
            sentences.append(run.detail if run.reason == "storage" else quote_provider(run.detail))
        return " ".join(sentences)

    def explain_pause(self, caps: Sequence[Cap], currency: ShowsMoney) -> str:
        """`why_paused`; and if that was a cap, how it stands now, since it may have been raised."""
        ours = [cap for cap in caps if self.run.reason == ("budget" if cap.project is None else "project_budget")]
        if not (self.why_paused and ours):
            return self.why_paused
        return f"{self.why_paused} {_('Now: {caps}', caps=' '.join(cap.describe(currency) for cap in ours))}"


def reason_without_account(reason: str) -> str:
    """For someone who is not shown the provider's account, and could not put it right."""
    return reason if reason in _PAUSE_REASONS else "provider"


def pause_message(reason: str) -> str:
    return _(_PAUSE_REASONS.get(reason) or MESSAGES[reason])


def uses_gemini(models: Sequence[str]) -> bool:
    """As far as names tell. Under a gateway's alias, it shows only in the first answer."""
    return any("gemini" in " ".join(split_model(model)).lower() for model in models)
