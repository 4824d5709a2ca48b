"""Asking live: a question or a comparison, each of which becomes a run that is private to its author."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from citelens import clock, engines
from citelens.app.answers import existing_run
from citelens.app.connections import TypedKeys
from citelens.app.context import Context, changes, reads
from citelens.app.replies import Reply, live_reply
from citelens.calling import paid_call
from citelens.calling.paid_call import MAX_IMAGE_BYTES as MAX_IMAGE_BYTES
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs import presence, questions
from citelens.jobs.questions import Question
from citelens.model.access import Role
from citelens.model.answer import Answer
from citelens.model.calls import CallStatus
from citelens.model.problems import Problem
from citelens.model.runs import Run, RunKind, SlotState
from citelens.model.setup import Request
from citelens.model.units import Nano, text_id
from citelens.readers.prompt_text import clean_prompt
from citelens.store import budget, history, results, runs
from citelens.store.calls import new_key
from citelens.store.database import Transaction
from citelens.store.preferences import read_preferences
from citelens.store.prompts import prompt_texts, store_prompts
from citelens.store.setups import setups_of

MAX_REPEATS = 10
MAX_VARIANTS = 4
MAX_TEMPERATURE = 2
DOUBLE_CLICK_SECONDS = 1.5
_MEASURING_REPEATS = 5

# Looking for the same question and starting this one must be one step.
_starting = threading.Lock()


class Asked(Struct):
    key: str  # the run's
    is_new: bool  # False if the same question had been asked already, and nothing more was paid


class QuestionStatus(Struct):
    """A question that this process holds."""

    requests: list[Request]  # one for each variant, with its images
    repeats: int
    is_running: bool
    is_settled: bool  # nothing waits for the database either
    was_sent: bool  # some of it has been, so it has results
    refusal: str | None  # why some of it was never sent
    was_withdrawn: bool  # that was its author's wish


class Stream(Struct):
    """One variant of a question that is running."""

    so_far: Answer | None
    waiting_out: Problem | None
    ended: int
    repeats: int
    seconds: float


class Measuring(Struct):
    """What "Measure confidence" would ask."""

    request: Request
    repeats: int


def check_repeats(repeats: int) -> None:
    if not 1 <= repeats <= MAX_REPEATS:
        raise CitelensError(_("Repeats must be from 1 to {most}.", most=MAX_REPEATS))


def check_temperature(temperature: float | None) -> None:
    if not 0 <= (temperature or 0) <= MAX_TEMPERATURE:
        raise CitelensError(_("The temperature must be from 0 to {most}.", most=MAX_TEMPERATURE))


def _estimate(context: Context, requests: Sequence[Request], repeats: int) -> Nano:
    return repeats * sum(paid_call.estimate(context.workspace, context.project.id, each) for each in requests)


def _connect(context: Context, requests: Mapping[int, Request], typed_keys: TypedKeys) -> dict[int, Connection]:
    settings, author = context.workspace.settings, context.actor.name
    return {
        variant: engines.connect_as(settings, each.engine, author, typed_keys) for variant, each in requests.items()
    }


def _check_affordable(transaction: Transaction, context: Context, cost: Nano) -> None:
    """Refuses the whole question at once, rather than pay for some of its repeats."""
    budget.check(transaction, context.project.id, read_preferences(transaction), clock.now(), cost)


def _new_question(
    context: Context, kind: RunKind, requests: Sequence[Request], repeats: int, typed_keys: TypedKeys
) -> Question:
    check_repeats(repeats)
    for request in requests:
        if not request.model:
            raise CitelensError(_("Type the model's name, or choose one from the list."))
        paid_call.check_request(request)
        check_temperature(request.temperature)
    by_variant = dict(enumerate(requests))
    connections, cost = _connect(context, by_variant, typed_keys), _estimate(context, requests, repeats)
    prompts = [clean_prompt(request.prompt) for request in requests]
    places = [(variant, repeat) for repeat in range(repeats) for variant in by_variant]
    owner = presence.announce(context.workspace)
    run = Run(
        key=new_key(),
        project_id=context.project.id,
        kind=kind,
        repeats=repeats,
        image_count=max(len(request.images) for request in requests),
        concurrency=len(places),
        author=context.actor.name,
        owner=owner,
        started_at=clock.now(),
    )
    with context.db.write() as transaction:
        _check_affordable(transaction, context, cost)
        store_prompts(transaction, prompts)
        slots = [(text_id(prompts[variant]), variant, repeat) for variant, repeat in places]
        run = runs.create_run(transaction, run, [request.setup for request in requests], slots)
    question = Question(context.workspace, run, by_variant)
    question.expect(places, connections, owner)
    return question


def _own_questions(context: Context, kind: RunKind) -> list[Question]:
    held = questions.asked_by(context.workspace, context.project.id, context.actor.name)
    return [each for each in held if each.run.kind is kind]


def _held(context: Context, key: str) -> Question | None:
    return questions.find(context.workspace, context.project.id, context.actor.name, key)


def _was_just_asked(question: Question) -> bool:
    return time.monotonic() - question.asked_at < DOUBLE_CLICK_SECONDS and not question.was_cancelled


def _start(context: Context, kind: RunKind, requests: Sequence[Request], repeats: int, typed_keys: TypedKeys) -> Asked:
    """Neither the second click of a double click, nor a second tab, pays again."""
    with _starting:
        for earlier in _own_questions(context, kind):
            if list(earlier.requests.values()) == list(requests) and (earlier.is_running or _was_just_asked(earlier)):
                return Asked(earlier.run.key, is_new=False)
        question = _new_question(context, kind, requests, repeats, typed_keys)
        questions.start(question)
    return Asked(question.run.key, is_new=True)


@reads(Role.MEMBER)
def estimate(context: Context, requests: Sequence[Request], repeats: int) -> Nano:
    """At list price."""
    return _estimate(context, requests, repeats)


@changes()
def ask(context: Context, request: Request, repeats: int, typed_keys: TypedKeys) -> Asked:
    """Returns at once, while it is asked in the background."""
    return _start(context, RunKind.QUESTION, [request], repeats, typed_keys)


@changes()
def compare(context: Context, requests: Sequence[Request], repeats: int, typed_keys: TypedKeys) -> Asked:
    """Like `ask`, for several variants at once."""
    if not 2 <= len(requests) <= MAX_VARIANTS:
        raise CitelensError(_("A comparison has 2 to {most} variants.", most=MAX_VARIANTS))
    return _start(context, RunKind.COMPARISON, requests, repeats, typed_keys)


@changes()
def ask_and_wait(
    context: Context,
    request: Request,
    *,
    on_wait: Callable[[str], None] | None = None,
    on_interrupt: Callable[[str], None] | None = None,
) -> Reply:
    """For a command. Each callback is told, in a sentence, why the call is held up, or what Ctrl-C has left of it."""
    question = _new_question(context, RunKind.QUESTION, [request], 1, {})
    (outcome,) = question.outcomes.values()
    outcome.on_wait = on_wait
    try:
        question.ask(holds=False)
    except KeyboardInterrupt:
        problem = outcome.problem if outcome.status == CallStatus.UNKNOWN else None
        if on_interrupt:
            on_interrupt((problem or Problem("withdrawn")).message)
        raise
    if question.refusal:
        raise question.refusal
    return live_reply(outcome, 0)


def _measuring(context: Context, run: Run) -> Measuring | None:
    if run.kind is not RunKind.QUESTION or run.author != context.actor.name or run.imported:
        return None
    slots, question = results.slots_of(context.db, run.id), _held(context, run.key)
    answered = [
        call for call in results.calls_of(context.db, run.id, context.viewpoint) if call.status is CallStatus.COMPLETE
    ]
    # An answer whose sources were neither stored nor are still held has nothing to agree on.
    held = {outcome.key for outcome in question.outcomes.values()} if question else set()
    with_sources = sum(not call.removed and (call.sources_kept or call.key in held) for call in answered)
    repeats = min(_MEASURING_REPEATS - with_sources, MAX_REPEATS - len(slots))
    if not answered or repeats <= 0 or any(slot.state in (SlotState.WAITING, SlotState.CLAIMED) for slot in slots):
        return None
    if question and question.requests:
        return Measuring(question.requests[0], repeats)
    if run.image_count:
        return None  # they were never stored, and without them it would be another question
    with context.db.read() as connection:
        setup = setups_of(connection, [run.id])[run.id][0]
    (prompt,) = prompt_texts(context.db, [slots[0].prompt_id]).values()
    return Measuring(setup.asking(prompt), repeats)


@reads(Role.MEMBER)
def plan_measuring(context: Context, key: str) -> Measuring | None:
    """None unless it is the actor's own question, and has some whole answers, but too few to judge its sources by."""
    return _measuring(context, existing_run(results.visible_run(context.db, key, context.viewpoint)))


@changes()
def measure_confidence(context: Context, key: str, typed_keys: TypedKeys) -> None:
    """Adds the repeats of `plan_measuring` to the same run. With none to add, as on a second click, it does nothing."""
    with _starting:
        run = existing_run(results.visible_run(context.db, key, context.viewpoint))
        if (plan := _measuring(context, run)) is None:
            return
        connections = _connect(context, {0: plan.request}, typed_keys)
        cost, slots = _estimate(context, [plan.request], plan.repeats), results.slots_of(context.db, run.id)
        first = max(slot.repeat for slot in slots) + 1
        repeats, owner = range(first, first + plan.repeats), presence.announce(context.workspace)
        with context.db.write() as transaction:
            _check_affordable(transaction, context, cost)
            if not results.add_repeats(transaction, run.id, slots[0].prompt_id, repeats):
                return
            runs.reopen(transaction, run.id, owner=owner, concurrency=plan.repeats)
        question = _held(context, key) or Question(context.workspace, run, {0: plan.request})
        question.expect([(0, repeat) for repeat in repeats], connections, owner)
        questions.start(question)


@reads(Role.MEMBER)
def cancel(context: Context, key: str) -> None:
    """A call that is still waiting costs nothing. One that is on its way may be billed."""
    if question := _held(context, key):
        question.cancel()


@reads()
def standing(context: Context, key: str) -> QuestionStatus | None:
    """None unless it is the actor's own question, and this process still holds it."""
    if (question := _held(context, key)) is None:
        return None
    refusal = question.why_unsent
    return QuestionStatus(
        list(question.requests.values()),
        question.run.repeats,
        question.is_running,
        question.is_settled,
        any(each.status != CallStatus.PENDING for each in question.outcomes.values()),
        str(refusal) if refusal else None,
        isinstance(refusal, paid_call.WithdrawnError),
    )


@reads()
def streams(context: Context, key: str) -> list[Stream]:
    """One for each variant, or none once the question has ended."""
    if (question := _held(context, key)) is None or not question.is_running:
        return []
    found = []
    for variant in question.requests:
        outcomes = [each for place, each in question.outcomes.items() if place[0] == variant]
        found.append(
            Stream(
                so_far=next(filter(None, (each.so_far() for each in outcomes)), None),
                waiting_out=next(filter(None, (each.retrying for each in outcomes)), None),
                ended=sum(each.status != CallStatus.PENDING for each in outcomes),
                repeats=len(outcomes),
                seconds=time.monotonic() - question.asked_at,
            )
        )
    return found


@reads()
def held_up(context: Context, kind: RunKind) -> str | None:
    """The key of the actor's latest question that is waiting its turn. Asking again would only queue up behind it."""
    waiting = (each for each in _own_questions(context, kind) if any(one.retrying for one in each.outcomes.values()))
    return next((each.run.key for each in waiting), None)


@reads()
def sources_await_decision(context: Context) -> bool:
    """Whether a recent answer was stored without its sources, and nobody has decided yet whether to keep them."""
    return context.workspace.keeps_sources() is None and history.lately_lacked_sources(context.db, context.viewpoint)
