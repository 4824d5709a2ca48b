"""What a run asked and got, read by prompt and setup."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from sqlalchemy import ColumnElement, Connection, func, or_, select

from citelens.model.access import Viewpoint
from citelens.model.answer import Answer
from citelens.model.calls import CallDetails, CallRecord, CallStatus
from citelens.model.results import PromptTallies, Tally
from citelens.model.runs import Run, RunKind, Slot, SlotState
from citelens.model.units import Nano
from citelens.store import calls, history
from citelens.store.database import Database, load, storable
from citelens.store.prompts import prompt_texts
from citelens.store.runs import add_slots
from citelens.store.tables import CALL, RUN, SET_ITEM, SLOT


def _visible_by_key(key: str, viewpoint: Viewpoint) -> list[ColumnElement[bool]]:
    where = [RUN.c.key == storable(key), RUN.c.project_id == viewpoint.project_id]
    if not viewpoint.sees_every_author:
        where.append(or_(RUN.c.kind == RunKind.MONITOR, RUN.c.author.in_(viewpoint.authors)))
    return where


def visible_run(database: Database, key: str, viewpoint: Viewpoint) -> Run | None:
    return next(iter(database.load(Run, *_visible_by_key(key, viewpoint))), None)


def run_to_change(transaction: Connection, key: str, viewpoint: Viewpoint) -> Run | None:
    return next(iter(load(transaction, Run, *_visible_by_key(key, viewpoint))), None)


def calls_to_change(transaction: Connection, run_id: int) -> list[CallRecord]:
    """For a run that is known to be small."""
    return load(transaction, CallRecord, CALL.c.run_id == run_id)


def slots_of(database: Database, run_id: int) -> list[Slot]:
    """For a run that is known to be small."""
    return database.load(Slot, SLOT.c.run_id == run_id, order=SLOT.c.id)


def calls_of(database: Database, run_id: int, viewpoint: Viewpoint) -> list[CallDetails]:
    """For a run that is known to be small. Oldest first."""
    return history.details(database, history.with_prompts(viewpoint).where(CALL.c.run_id == run_id).order_by(CALL.c.id))


def repeats_of(database: Database, call: CallDetails, viewpoint: Viewpoint) -> list[CallDetails]:
    """Every call of the same run, prompt and setup, with this one. Oldest first."""
    if call.run_id is None or call.prompt_id is None:
        return [call]
    alike = (CALL.c.run_id == call.run_id, CALL.c.prompt_id == call.prompt_id, CALL.c.variant == call.variant)
    return history.details(database, history.with_prompts(viewpoint).where(*alike).order_by(CALL.c.id))


def has_many_prompts(database: Database, run_id: int) -> bool:
    # One bound to a query, as only then does SQLite take it from the end of the index.
    least, most = (
        database.value(select(bound(SLOT.c.prompt_id)).where(SLOT.c.run_id == run_id)) for bound in (func.min, func.max)
    )
    return bool(least != most)


def prompts_of(database: Database, run: Run, *, only_failed: bool = False) -> list[int]:
    """Their ids, in the order of the run's set. Those that are not in it come last, in the order of asking."""
    asked = select(SLOT.c.prompt_id, func.min(SLOT.c.id).label("first")).where(SLOT.c.run_id == run.id)
    if only_failed:
        asked = asked.where(SLOT.c.state == SlotState.FAILED)
    each = asked.group_by(SLOT.c.prompt_id).subquery()
    in_set = (SET_ITEM.c.set_id == run.set_id) & (SET_ITEM.c.prompt_id == each.c.prompt_id)
    query = select(each.c.prompt_id).outerjoin_from(each, SET_ITEM, in_set)
    return [row.prompt_id for row in database.rows(query.order_by(SET_ITEM.c.position.nulls_last(), each.c.first))]


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def tallies(
    database: Database, run_id: int, prompt_ids: Sequence[int], coverage_of: Callable[[Answer], float | None]
) -> list[PromptTallies]:
    """In the order given."""
    found: defaultdict[int, defaultdict[int, Tally]] = defaultdict(lambda: defaultdict(Tally))
    slots = select(*SLOT.c["prompt_id", "variant", "state", "problem"])
    slots = slots.where(SLOT.c.run_id == run_id, SLOT.c.prompt_id.in_(prompt_ids))
    for prompt_id, variant, state, problem in database.rows(slots):
        tally = found[prompt_id][variant]
        if state is SlotState.DONE:
            tally.answered += 1
        elif state is SlotState.FAILED:
            tally.failures[problem or "lost"] += 1
        else:
            tally.owed += 1

    has_ended = CALL.c.status.not_in([CallStatus.UNKNOWN, CallStatus.PENDING])
    cost: ColumnElement[int] = CALL.c.tokens_nano + CALL.c.search_nano + CALL.c.assumed_nano
    asked = select(*CALL.c["prompt_id", "variant", "key", "status", "source_count", "answer", "text"])
    asked = asked.add_columns(cost.label("cost"), has_ended.label("has_ended"))
    asked = asked.where(CALL.c.run_id == run_id, CALL.c.prompt_id.in_(prompt_ids))
    whole = defaultdict(list)
    for call in database.rows(asked.order_by(*CALL.c["repeat", "id"])):
        tally = found[call.prompt_id][call.variant]
        tally.call_key = tally.call_key or call.key
        if call.has_ended and call.cost is not None:
            tally.cost += call.cost
        else:
            tally.unknown_costs += 1
        if call.status is CallStatus.COMPLETE:
            whole[call.prompt_id, call.variant].append(call)
    for (prompt_id, variant), answers in whole.items():
        tally = found[prompt_id][variant]
        tally.call_key = answers[0].key
        tally.sources = _mean([call.source_count for call in answers])
        tally.coverage = _mean([coverage_of(calls.unpack(call.answer, call.text)) for call in answers if call.text])
    texts = prompt_texts(database, prompt_ids)
    return [PromptTallies(texts[each], dict(found[each])) for each in prompt_ids if each in texts and found[each]]


def spent_on_unknown_costs(database: Database, run_id: int) -> Nano:
    """What a run's total counts for the calls that `tallies` gives no cost."""
    tokens, searches = CALL.c.tokens_nano, CALL.c.search_nano
    is_unknown = or_(CALL.c.status == CallStatus.UNKNOWN, tokens.is_(None), searches.is_(None))
    counted = func.sum(func.coalesce(tokens, 0) + func.coalesce(searches, 0) + CALL.c.assumed_nano)
    return int(
        database.value(select(counted).where(CALL.c.run_id == run_id, CALL.c.status != CallStatus.PENDING, is_unknown))
        or 0
    )


def add_repeats(transaction: Connection, run_id: int, prompt_id: int, repeats: range) -> bool:
    """To a question. False if it has been deleted, or another process has added them, since they were planned."""
    last = transaction.scalar(select(func.max(SLOT.c.repeat)).where(SLOT.c.run_id == run_id))
    if last != repeats.start - 1:
        return False
    add_slots(transaction, run_id, [(prompt_id, 0, repeat) for repeat in repeats])
    transaction.execute(RUN.update().where(RUN.c.id == run_id).values(repeats=repeats.stop))
    return True
