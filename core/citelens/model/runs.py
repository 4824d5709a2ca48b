"""A run asks prompts × setups × repeats. A Playground question, a comparison and a monitor's round are all runs."""

from enum import StrEnum

from msgspec import Struct

from citelens.model.units import Hash, Nano, Time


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
