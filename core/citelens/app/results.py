"""What a run got, for every kind of run; and an answer among its repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import Struct

from citelens.analytics.repeats import coverage
from citelens.app.answers import existing, existing_run, no_such_answer
from citelens.app.context import Context, projects_open_to, reads
from citelens.app.replies import Reply, live_reply, stored_reply
from citelens.calling.outcome import Outcome
from citelens.errors import StorageError
from citelens.jobs import questions
from citelens.jobs.questions import Place
from citelens.model.calls import CallDetails, CallStatus
from citelens.model.projects import Project
from citelens.model.results import PromptTallies
from citelens.model.runs import Progress, Run, RunKind
from citelens.model.setup import Setup
from citelens.model.units import Nano
from citelens.store import history, prompts, results, runs
from citelens.store.setups import setups_of

MOST_SIDE_BY_SIDE = 4
_MOST_PROMPTS_A_PAGE = 25
# Coverage is worked out from each answer's text, so a page holds fewer prompts where each has many answers.
_ANSWERS_A_PAGE = 300
_ANSWERS_AT_ONCE = 2_000


class Repeats(Struct, kw_only=True):
    """The answers to one prompt under one setup."""

    variant: int  # its place among those that are shown together, from 0; it stays when another is deleted
    prompt: str
    setup: Setup
    image_count: int
    replies: list[Reply]
    first: int  # which of them to show at first


class Results(Struct, kw_only=True):
    key: str
    kind: RunKind
    set_name: str | None = None  # a monitor's
    progress: Progress | None = None  # None while the database is away
    estimated: Nano = 0  # the part of what it spent that is for calls of unknown cost
    setups: dict[int, Setup] = {}  # by variant
    variants: list[Repeats] | None  # None if they are too many to stand side by side; see `table_page`


class OpenedAnswer(Struct):
    repeats: Repeats
    part_of: str | None  # the key of its run, if that asked more than these repeats
    is_compared: bool  # that run is a comparison


class TablePage(Struct):
    rows: list[PromptTallies]
    pages: int


class SideBySide(Struct):
    variants: list[Repeats]
    lacks_some: bool  # an answer that was asked for does not exist, or is another's


def _one_for_each_repeat(calls: Sequence[CallDetails], wanted: str | None = None) -> list[CallDetails]:
    """A monitor tries a failed repeat again. Its whole answer stands for it, or else its last try."""
    by_worth = sorted(calls, key=lambda call: (call.key == wanted, call.status is CallStatus.COMPLETE, call.id))
    return sorted({call.repeat: call for call in by_worth}.values(), key=lambda call: call.repeat or 0)


def _repeats(variant: int, prompt: str, setup: Setup, image_count: int, replies: list[Reply]) -> Repeats:
    whole = [number for number, reply in enumerate(replies) if reply.trial] or [0]
    first = next((number for number in whole if replies and replies[number].has_sources), whole[0])
    return Repeats(variant=variant, prompt=prompt, setup=setup, image_count=image_count, replies=replies, first=first)


def _around(call: CallDetails, among: Sequence[CallDetails], variant: int) -> Repeats:
    shown = _one_for_each_repeat(among or [call], call.key)
    found = _repeats(variant, call.prompt or "", call.asked_with, call.image_count, list(map(stored_reply, shown)))
    found.first = next((number for number, each in enumerate(shown) if each.key == call.key), 0)
    return found


def _side_by_side(context: Context, run: Run, setups: dict[int, Setup], ended: dict[Place, Outcome]) -> list[Repeats]:
    """With the answers that `ended` in this process as they came, in place of what was stored of them."""
    calls = results.calls_of(context.db, run.id, context.viewpoint)
    intact = {call.key for call in calls if not call.removed}
    for key in {outcome.key for outcome in ended.values()} - intact:
        questions.forget_call(context.workspace, run.id, key)
    prompt_ids = {slot.variant: slot.prompt_id for slot in results.slots_of(context.db, run.id)}
    texts, found = prompts.prompt_texts(context.db, set(prompt_ids.values())), []
    for variant, setup in setups.items():
        replies = [
            live_reply(outcome, call.repeat or 0)
            if (outcome := ended.get((variant, call.repeat or 0))) and outcome.key in intact
            else stored_reply(call)
            for call in _one_for_each_repeat([call for call in calls if call.variant == variant])
        ]
        prompt = texts.get(prompt_ids.get(variant, 0)) or next((reply.prompt for reply in replies), "")
        found.append(_repeats(variant, prompt, setup, run.image_count, replies))
    return found


def _stored_results(context: Context, key: str, ended: dict[Place, Outcome]) -> Results:
    run = existing_run(results.visible_run(context.db, key, context.viewpoint))
    with context.db.read() as connection:
        setups = setups_of(connection, [run.id])[run.id]
    is_monitor = run.kind is RunKind.MONITOR
    is_table = is_monitor and (not 0 < len(setups) <= MOST_SIDE_BY_SIDE or results.has_many_prompts(context.db, run.id))
    return Results(
        key=run.key,
        kind=run.kind,
        set_name=prompts.set_names(context.db, context.project.id).get(run.set_id) if run.set_id else None,
        progress=runs.progress_of(context.db, run.id).seen_from(context.viewpoint),
        estimated=results.spent_on_unknown_costs(context.db, run.id),
        setups=setups,
        variants=None if is_table else _side_by_side(context, run, setups, ended),
    )


@reads()
def open_run(context: Context, key: str, *, as_received: bool = False) -> Results:
    """`as_received` is for the tab that asked a question.

    While this process still holds that, its answers have their Search Suggestions and all of their sources, and they
    open with the database away.
    """
    question = questions.find(context.workspace, context.project.id, context.actor.name, key) if as_received else None
    if question is None:
        return _stored_results(context, key, {})
    ended = {place: each for place, each in sorted(question.outcomes.items()) if each.status != CallStatus.PENDING}
    try:
        return _stored_results(context, key, ended)
    except StorageError:
        variants = []
        for variant, request in question.requests.items():
            replies = [live_reply(each, repeat) for (its, repeat), each in ended.items() if its == variant]
            variants.append(_repeats(variant, request.prompt, request.setup, len(request.images), replies))
        return Results(key=key, kind=question.run.kind, variants=variants)


@reads()
def run_progress(context: Context, key: str) -> Progress:
    run = existing_run(results.visible_run(context.db, key, context.viewpoint))
    return runs.progress_of(context.db, run.id).seen_from(context.viewpoint)


def _answers_a_prompt(context: Context, run: Run) -> int:
    with context.db.read() as connection:
        return max(run.repeats * len(setups_of(connection, [run.id])[run.id]), 1)


@reads()
def table_page(context: Context, key: str, page: int, *, only_failed: bool = False) -> TablePage:
    """Prompts by setups. Pages count from 1, and one past the end gives the last."""
    run = existing_run(results.visible_run(context.db, key, context.viewpoint))
    size = max(min(_ANSWERS_A_PAGE // _answers_a_prompt(context, run), _MOST_PROMPTS_A_PAGE), 1)
    ids = results.prompts_of(context.db, run, only_failed=only_failed)
    pages = max(-(-len(ids) // size), 1)
    start = (min(max(page, 1), pages) - 1) * size
    return TablePage(results.tallies(context.db, run.id, ids[start : start + size], coverage), pages)


@reads()
def whole_table(context: Context, key: str, *, only_failed: bool = False) -> Iterator[PromptTallies]:
    """The rows of every page, read in parts."""
    run = existing_run(results.visible_run(context.db, key, context.viewpoint))
    size = max(_ANSWERS_AT_ONCE // _answers_a_prompt(context, run), 1)
    ids = results.prompts_of(context.db, run, only_failed=only_failed)
    parts = (ids[start : start + size] for start in range(0, len(ids), size))
    return (row for part in parts for row in results.tallies(context.db, run.id, part, coverage))


@reads()
def open_answer(context: Context, key: str) -> OpenedAnswer:
    call = existing(history.call_by_key(context.db, key, context.viewpoint))
    repeats = _around(call, results.repeats_of(context.db, call, context.viewpoint), 0)
    run = results.visible_run(context.db, call.run_key, context.viewpoint) if call.run_key else None
    if run is None or run.kind is RunKind.QUESTION:
        return OpenedAnswer(repeats, None, is_compared=False)
    return OpenedAnswer(repeats, run.key, is_compared=run.kind is RunKind.COMPARISON)


@reads()
def compare_answers(context: Context, keys: Sequence[str]) -> SideBySide:
    """Stored answers side by side. Each brings its repeats, unless some are repeats of each other."""
    keys = keys[:MOST_SIDE_BY_SIDE]
    found = [call for key in keys if (call := history.call_by_key(context.db, key, context.viewpoint))]
    if len(found) < 2:
        raise no_such_answer()
    groups = [results.repeats_of(context.db, call, context.viewpoint) or [call] for call in found]
    if len({group[0].id for group in groups}) < len(groups):
        groups = [[call] for call in found]
    variants = [_around(call, group, variant) for variant, (call, group) in enumerate(zip(found, groups, strict=True))]
    return SideBySide(variants, lacks_some=len(found) < len(keys))


@reads()
def project_holding(context: Context, keys: Sequence[str]) -> Project:
    """Where the actor can open one of these calls or runs: this project, if it will do."""
    projects, _is_limited = projects_open_to(context.workspace, context.actor)
    for project in sorted(projects, key=lambda each: each.id != context.project.id):
        viewpoint = replace(context, project=project).viewpoint
        for key in keys[:MOST_SIDE_BY_SIDE]:
            if results.visible_run(context.db, key, viewpoint) or history.call_by_key(context.db, key, viewpoint):
                return project
    raise no_such_answer()
