"""A stored call: one request that may have been billed."""

from enum import StrEnum

from msgspec import Struct

from citelens.model.setup import Setup
from citelens.model.units import Hash, Nano, Time

NO_PROMPT = 0  # stands for the prompt of calls that have none, where figures go by prompt


class Origin(StrEnum):
    PLAYGROUND = "playground"  # private to its author
    MONITOR = "monitor"
    IMPORT = "import"


class CallStatus(StrEnum):
    PENDING = "pending"
    COMPLETE = "complete"
    CUT_OFF = "cut_off"
    BLOCKED = "blocked"
    FAILED = "failed"  # no answer
    UNKNOWN = "unknown"  # no answer, and perhaps billed


class Removal(StrEnum):
    ERASED = "erased"  # by retention: its prompt and findings stay
    DELETED = "deleted"  # by a user: only its cost stays


class CallRecord(Struct, kw_only=True):
    """The columns of the `call` table. The row outlives its answer, because it is the ledger."""

    id: int = 0
    key: str  # names the call in URLs and exports, and makes imports idempotent
    project_id: int
    at: Time
    origin: Origin
    author: str
    engine: str
    connection: str  # what allowances and rate limits are pooled by
    requested_model: str | None = None
    model: str | None = None  # as served, or else as requested
    prompt_id: Hash | None = None
    set_id: int | None = None

    # Its place in a run. Variants and repeats count from 0.
    run_id: int | None = None
    variant: int | None = None
    repeat: int | None = None

    status: CallStatus
    problem: str | None = None  # a kind of `Problem`
    latency_ms: int | None = None
    source_count: int = 0
    searches: int | None = None  # billable
    searches_made: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    # At list price. None is unknown.
    tokens_nano: Nano | None = None
    search_nano: Nano | None = None
    assumed_nano: Nano = 0  # stands in for whatever part of the cost is unknown
    pool: str | None = None  # the allowance of free searches that it draws on
    allowance: int = 0  # how many that holds
    budgeted: bool = False  # whether it counts against the caps

    sources_kept: bool = False
    links_followed: bool = False
    links_retry_at: Time | None = None  # after a passing failure, when to follow its links again
    alive_until: Time | None = None  # while pending: its process keeps moving this on
    removed: Removal | None = None

    import_id: int | None = None  # the import that added it
    # How an imported record with no id is known again; see `store.fingerprints`.
    fingerprint: Hash | None = None
    written_at: Time | None = None  # the record's own time without its offset, taken as UTC
    log: Hash | None = None  # shared by the calls of one file, and of its later versions

    detail: str | None = None  # the provider's error message
    answer: str | None = None  # JSON of the Answer, less its text
    text: str | None = None

    @property
    def known_cost(self) -> Nano | None:
        """At list price. None if any part of it is unknown."""
        has_ended = self.status not in (CallStatus.UNKNOWN, CallStatus.PENDING)
        if has_ended and self.tokens_nano is not None and self.search_nano is not None:
            return self.tokens_nano + self.search_nano + self.assumed_nano
        return None


class CallDetails(CallRecord, kw_only=True):
    """A call with what it asked."""

    prompt: str | None
    setup: Setup | None  # None if no run asked it, as for an import
    run_key: str | None
    image_count: int = 0
    is_compared: bool = False  # its run is a comparison

    @property
    def asked_with(self) -> Setup:
        """Of a call in no run, only the model is known."""
        return self.setup or Setup(model=self.requested_model or self.model or "", engine=self.engine)


class CallFilter(Struct, frozen=True):
    words: str = ""  # each must be in the prompt, the answer or the instruction
    origin: Origin | None = None
    status: CallStatus | None = None


class ListPosition(Struct, frozen=True):
    """A call's place in a list that has the newest first. Unlike a page number, newer calls do not move it."""

    at: Time
    id: int


class CallGroup(Struct):
    """A row of History: the calls of one run, prompt and setup that match a filter, or one call that is in no run."""

    position: ListPosition
    calls: list[CallDetails]  # in the order of their repeats

    @property
    def lead(self) -> CallDetails:
        """The one that the row quotes and opens: its first whole answer, if it has one."""
        return next((call for call in self.calls if call.status is CallStatus.COMPLETE), self.calls[0])
