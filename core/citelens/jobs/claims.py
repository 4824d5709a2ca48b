"""The rules for a run's slots, applied in the transactions that reserve and settle their calls.

A monitor pays for a slot at most `MAX_ATTEMPTS` times, whatever goes wrong, and pauses when going on would be waste.
Someone is watching a question, so each of its slots is asked once, and it never pauses.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from citelens.calling.bookkeeping import Claims, Entry
from citelens.calling.outcome import Outcome
from citelens.model.engines import model_spec
from citelens.model.problems import MAYBE_BILLED, PASSING, Problem
from citelens.model.runs import UNANSWERED_LIMIT, Run, Slot, SlotState, uses_gemini
from citelens.model.setup import Setup
from citelens.store import runs, slots
from citelens.store.database import Transaction
from citelens.store.preferences import Preferences
from citelens.workspace import Workspace

# What would fail every slot alike.
_PAUSING = frozenset(
    ["bad_key", "credentials", "forbidden", "location", "model", "no_search", "daily_quota", "no_quota"]
)
_WORTH_ANOTHER_ATTEMPT = PASSING | MAYBE_BILLED | _PAUSING | {"web_page", "empty"}
# From so many calls in a row with no answer, no more are sent than would reach the limit.
_DOUBTFUL_STREAK = 3


def _as_stored(transaction: Transaction, entries: Collection[Entry]) -> dict[Entry, Slot]:
    """Each entry's slot as it is now. One whose run was deleted has none."""
    ids = {entry: entry.slot.id for entry in entries if entry.slot}
    stored = slots.slots_by_id(transaction, ids.values())
    return {entry: stored[slot_id] for entry, slot_id in ids.items() if slot_id in stored}


class QuestionClaims(Claims):
    def __init__(self, workspace: Workspace, run_id: int, worker: str) -> None:
        self._workspace, self._run_id, self._worker = workspace, run_id, worker
        self.is_holding_back = False  # whether slots that wait were last turned away

    def admit(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Sequence[Entry]:
        if not slots.is_open_to(transaction, self._run_id, self._worker):
            return []
        stored = _as_stored(transaction, entries)
        return [entry for entry, slot in stored.items() if slot.state is SlotState.WAITING]

    def begin(self, transaction: Transaction, call_ids: dict[Entry, int]) -> None:
        claimed = {entry.slot.id: call_id for entry, call_id in call_ids.items() if entry.slot}
        slots.claim(transaction, claimed, self._worker)

    def spend(self, transaction: Transaction, nano: int) -> None:
        slots.add_spend(transaction, self._run_id, nano)

    def is_wanted(self) -> bool:
        with self._workspace.db.read() as connection:
            return slots.is_open_to(connection, self._run_id, self._worker)

    def end(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Collection[Entry]:
        stored, ended, unwanted = _as_stored(transaction, entries), {}, set(entries)
        for entry, slot in stored.items():
            # A worker that was taken for dead may come back with its answer: the first one stored wins.
            if slot.state is SlotState.DONE:
                continue
            unwanted.remove(entry)
            if (problem := entry.outcome.problem) is None:
                slot.state, slot.call_id, slot.problem = SlotState.DONE, entry.call_id, None
                ended[entry] = slot
            elif slot.state is SlotState.CLAIMED and slot.call_id == entry.call_id:
                slot.state, slot.problem = SlotState.FAILED, problem.kind
                ended[entry] = slot
        self._review(transaction, preferences, ended)
        slots.update_slots(transaction, ended.values())
        return unwanted

    def _review(self, transaction: Transaction, preferences: Preferences, ended: Mapping[Entry, Slot]) -> None:
        """May change the slots that have just ended, before they are written."""


class MonitorClaims(QuestionClaims):
    def __init__(self, workspace: Workspace, run_id: int, worker: str, setups: Mapping[int, Setup]) -> None:
        super().__init__(workspace, run_id, worker)
        self._models = {variant: model_spec(setup.engine, setup.model) for variant, setup in setups.items()}
        self._uses_gemini = {variant for variant, model in self._models.items() if uses_gemini([model])}

    def admit(self, transaction: Transaction, preferences: Preferences, entries: Sequence[Entry]) -> Sequence[Entry]:
        waiting = {each: each.slot.variant for each in super().admit(transaction, preferences, entries) if each.slot}
        run = slots.current_run(transaction, self._run_id)
        if run is None:
            return []
        if not self._workspace.keeps_sources(preferences) and self._uses_gemini.intersection(waiting.values()):
            runs.pause(transaction, run.id, "sources")
            return []
        admitted = self._within_doubt(transaction, run, waiting)
        self.is_holding_back = len(admitted) < len(waiting)
        return admitted

    def _within_doubt(self, transaction: Transaction, run: Run, variants: Mapping[Entry, int]) -> list[Entry]:
        """While a model gives no answers, the calls in flight will show whether the run should go on."""
        if max(run.unanswered.values(), default=0) < _DOUBTFUL_STREAK:
            return list(variants)
        admitted, in_flight = [], Counter(slots.claimed_by_variant(transaction, run.id))
        for entry, variant in variants.items():
            streak, others = run.unanswered.get(self._models[variant], 0), in_flight[variant]
            if streak < _DOUBTFUL_STREAK or not others or streak + others < UNANSWERED_LIMIT:
                admitted.append(entry)
                in_flight[variant] += 1
        return admitted

    def cannot_store(self, cause: str) -> None:
        runs.pause_run(self._workspace.db, self._run_id, "storage", cause)

    def _review(self, transaction: Transaction, preferences: Preferences, ended: Mapping[Entry, Slot]) -> None:
        if (run := slots.current_run(transaction, self._run_id)) is None:
            return
        # Each model has its own streak, so that a healthy one does not hide a dead one.
        streaks = dict(run.unanswered)
        for entry, slot in ended.items():
            model, problem, answer = self._models[slot.variant], entry.outcome.problem, entry.outcome.answer
            if problem is None:
                streaks.pop(model, None)
            else:
                pauses = problem.kind in _PAUSING
                if problem.kind != "withdrawn":
                    streaks[model] = streaks.get(model, 0) + 1
                    pauses = pauses or streaks[model] >= UNANSWERED_LIMIT
                _allow_another_attempt(slot, entry.outcome, problem, pauses=pauses)
                if pauses:
                    runs.pause(transaction, run.id, problem.kind, problem.detail)
            if answer and answer.from_gemini and not self._workspace.keeps_sources(preferences):
                runs.pause(transaction, run.id, "sources")
        if streaks != run.unanswered:
            slots.set_unanswered(transaction, run.id, streaks)


def _allow_another_attempt(slot: Slot, outcome: Outcome, problem: Problem, *, pauses: bool) -> None:
    """If it deserves one. What cost nothing, and was no fault of this slot, is not held against it."""
    if outcome.cost == 0 and outcome.answer is None and (pauses or problem.kind == "withdrawn"):
        slot.state, slot.attempts = SlotState.WAITING, slot.attempts - 1
    elif problem.kind in _WORTH_ANOTHER_ATTEMPT and slot.attempts < slots.MAX_ATTEMPTS:
        slot.state = SlotState.WAITING
