"""The one path of every paid call: check the budget, call, retry, read, record."""

import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import msgspec
from sqlalchemy import Connection as Transaction

from citelens import clock, engines
from citelens.answer import Answer
from citelens.cost import budget
from citelens.cost.estimate import assumed, expected_cost
from citelens.cost.prices import Price
from citelens.engines import problems
from citelens.engines.base import Connection, Request
from citelens.engines.problems import Problem
from citelens.errors import CitelensError, StorageError, UnreadableError
from citelens.i18n import _
from citelens.readers.formats import read_events
from citelens.readers.parts import Event
from citelens.store import calls, throttle
from citelens.store.database import save
from citelens.store.preferences import read_preferences
from citelens.store.prompts import clean_prompt, store_prompts, text_id
from citelens.store.tables import CALL, Call
from citelens.workspace import Workspace

MAX_PROMPT_LENGTH = 1_000_000
MAX_IMAGE_BYTES = 15 * 2**20
MAX_TRIES = 4
FIRST_BACKOFF_SECONDS = 1.0
_TOKENS_PER_IMAGE = 1_200
_MODEL_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9][\w.:@/-]{0,199}", re.ASCII)


@dataclass(eq=False)
class Outcome:
    """A call, from before it starts. Another thread may watch it fill in."""

    request: Request
    key: str = field(default_factory=calls.new_key)
    events: list[Event] = field(default_factory=list)
    retrying: Problem | None = None
    on_retry: Callable[[Problem], None] | None = None
    at: int = 0
    status: str = "pending"
    answer: Answer | None = None
    problem: Problem | None = None
    price: Price | None = None
    cost: int = 0  # as the budget counts it
    latency_ms: int | None = None
    unsaved: str | None = None  # why a paid answer could not be recorded

    def so_far(self) -> Answer | None:
        try:
            return read_events(self.events[:]) if self.events else None
        except UnreadableError:
            return None


class Claim(Protocol):
    """Work that must start and end in the same transactions as its call."""

    def begin(self, transaction: Transaction, call_id: int, estimate: int) -> None:
        """Raises to stop the call before anything is reserved."""

    def end(self, transaction: Transaction, call_id: int, outcome: Outcome, correction: int) -> bool:
        """False if the answer is not wanted after all; its cost is still recorded."""


def check_model_name(model: str) -> None:
    if not _MODEL_NAME.fullmatch(model):
        raise CitelensError(_("“{model}” is not a model name; write it like gemini-3.8-flash.", model=model[:80]))


def check_request(request: Request) -> None:
    if not request.prompt.strip():
        raise CitelensError(_("The prompt is empty."))
    if len(request.prompt) + len(request.system or "") > MAX_PROMPT_LENGTH:
        raise CitelensError(_("The prompt is over the limit of {limit:,} characters.", limit=MAX_PROMPT_LENGTH))
    if sum(len(image.data) for image in request.images) > MAX_IMAGE_BYTES:
        raise CitelensError(_("The images are over the limit of {limit} MB in all.", limit=MAX_IMAGE_BYTES // 2**20))
    check_model_name(request.model)


def estimate(workspace: Workspace, request: Request) -> int:
    tokens = len((request.prompt + (request.system or "")).encode()) // 3 + len(request.images) * _TOKENS_PER_IMAGE
    return expected_cost(workspace.db, workspace.prices(), request.engine, request.model, prompt_tokens=tokens)


def ask(
    workspace: Workspace,
    connection: Connection,
    outcome: Outcome,
    *,
    author: str,
    origin: calls.Origin = "playground",
    batch: str | None = None,
    set_id: int | None = None,
    claim: Claim | None = None,
) -> Outcome:
    """Raises only before anything is spent. From then on, whatever happens is in the outcome."""
    request = outcome.request
    check_request(request)
    reserved = estimate(workspace, request)
    throttle.wait_turn(workspace.db, connection.name, workspace.settings.requests_per_minute)
    prompt = clean_prompt(request.prompt)
    with workspace.db.write() as transaction:
        outcome.at = clock.now()
        call = Call(
            key=outcome.key,
            at=outcome.at,
            origin=origin,
            author=author,
            engine=request.engine,
            connection=connection.name,
            requested_model=request.model,
            model=request.model,
            prompt_id=text_id(prompt),
            set_id=set_id,
            batch=batch,
            status="pending",
            assumed_nano=reserved,
            budgeted=True,
            options=_stored_options(request),
        )
        call_id = save(transaction, call).id
        assert call_id is not None
        if claim:
            claim.begin(transaction, call_id, reserved)
        budget.check(transaction, read_preferences(transaction), outcome.at, reserved)
        budget.charge(transaction, outcome.at, reserved)
        store_prompts(transaction, [prompt])
        calls.touch(transaction, [outcome.at])
    try:
        _call_with_retries(workspace, connection, outcome)
    except KeyboardInterrupt:
        outcome.answer, outcome.problem = outcome.so_far(), Problem("lost")
        raise
    finally:
        _settle(workspace, outcome, call_id, reserved, claim)
    return outcome


def _stored_options(request: Request) -> str | None:
    options = msgspec.to_builtins(msgspec.structs.replace(request, images=()))
    options = {name: value for name, value in options.items() if value not in (None, (), [])}
    for name in ("prompt", "model", "engine"):
        options.pop(name, None)
    if request.images:
        options["image_count"] = len(request.images)
    return calls.to_json(options) if options else None


def stored_request(call: Any) -> Request:
    """What a stored call asked, less its images."""
    asked = {"prompt": call.prompt or "", "model": call.requested_model or call.model or "", "engine": call.engine}
    return msgspec.convert(msgspec.json.decode(call.options or "{}") | asked, Request)


def _call_with_retries(workspace: Workspace, connection: Connection, outcome: Outcome) -> None:
    """Only refusals are retried: a call that may have been billed is never sent again from here."""
    for attempt in range(1, MAX_TRIES + 1):
        _call_once(connection, outcome)
        problem = outcome.problem
        if problem is None or problem.kind not in problems.PASSING:
            return
        delay = problem.retry_after
        if delay is None:
            delay = FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.25)
        try:
            if problem.kind == "rate_limit":
                throttle.hold_everyone(workspace.db, connection.name, min(delay, problems.MAX_RETRY_DELAY))
            if attempt == MAX_TRIES or delay > problems.MAX_RETRY_DELAY:
                return
            outcome.retrying = Problem(problem.kind, retry_after=delay)
            if outcome.on_retry:
                outcome.on_retry(outcome.retrying)
            time.sleep(delay)
            throttle.wait_turn(workspace.db, connection.name, workspace.settings.requests_per_minute)
        except StorageError:
            return
        outcome.retrying = None


def _call_once(connection: Connection, outcome: Outcome) -> None:
    started = time.monotonic()
    failure = None
    try:
        for event in engines.caller(connection.engine).stream(connection, outcome.request):
            outcome.events.append(event)
            # The SDK's timeout is for each read, which a trickle never trips.
            if time.monotonic() - started > connection.timeout:
                raise TimeoutError
    except Exception as error:
        failure = problems.from_exception(error, connection.key)
    outcome.latency_ms = round((time.monotonic() - started) * clock.SECOND)
    answer = outcome.answer = outcome.so_far()
    if answer:
        answer.engine, answer.vertex = connection.engine, connection.vertex
        answer.model = answer.model or outcome.request.model
    if answer and (answer.finish_reason or (answer.segments and answer.finish == "complete")):
        outcome.problem = None if answer.finish == "complete" else Problem(answer.finish, answer.finish_reason)
    elif failure and (not outcome.events or failure.kind == "timeout"):
        outcome.problem = failure
    else:
        outcome.problem = Problem("broken", failure.detail if failure else None)


def _settle(workspace: Workspace, outcome: Outcome, call_id: int, reserved: int, claim: Claim | None) -> None:
    answer, problem = outcome.answer, outcome.problem
    if answer and (problem is None or problem.kind == answer.finish):
        status: str = answer.finish
    else:
        status = "unknown" if problem is None or problem.kind in problems.MAYBE_BILLED else "failed"
    try:
        with workspace.db.write() as transaction:
            preferences = read_preferences(transaction)
            if status == "unknown" or answer is None:
                price = Price(0, 0, 0) if status == "failed" else Price(None, None, None)
            else:
                price = workspace.prices(preferences).price(answer, outcome.at)
            stand_in = reserved if status == "unknown" else assumed(price)
            outcome.price, outcome.cost, outcome.status = price, price.known + stand_in, status
            values: dict[str, Any] = dict(zip(calls.PRICE_COLUMNS, calls.price_values(price), strict=True))
            values |= {"status": status, "assumed_nano": stand_in, "latency_ms": outcome.latency_ms}
            values |= {"problem": problem and problem.kind, "detail": problem and problem.detail}
            if answer:
                stored = calls.answer_values(answer, workspace.keeps_sources(preferences))
                values |= zip(calls.ANSWER_COLUMNS, stored, strict=True)
            if claim and not claim.end(transaction, call_id, outcome, outcome.cost - reserved) and answer:
                values |= {"removed": "deleted", "text": None, "answer": calls.pack_for_pricing(answer)}
            transaction.execute(CALL.update().where(CALL.c.id == call_id), values)
            budget.charge(transaction, outcome.at, outcome.cost - reserved)
            calls.touch(transaction, [outcome.at])
    except StorageError as error:
        outcome.status, outcome.unsaved = status, str(error)
