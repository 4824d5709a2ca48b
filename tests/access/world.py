"""A workspace with one of everything in each of two projects. Each text says whose it is, so that a leak shows."""

from dataclasses import dataclass, replace

import citelens
from citelens import clock
from citelens.model.calls import CallRecord, CallStatus, Origin
from citelens.model.imports import Import
from citelens.model.monitoring import Alert, Brand, PromptSet, Schedule
from citelens.model.projects import Project
from citelens.model.runs import Run, RunKind, RunState, Slot, SlotState
from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.store import calls
from citelens.store.database import load, save
from citelens.store.setups import add_variants
from citelens.store.tables import Category, Prompt, SetItem, Spend
from tests.support import cited

ANN, BOB = "ann@agency.example", "bob@agency.example"  # Ann makes the calls
OURS, RIVAL, PRIVATE = "ours", "rival", "bobs"  # in every text of her project, of the other, and of Bob's questions
MODEL = "gemini-3.8-flash"
_NOW = clock.now()


@dataclass(frozen=True)
class Things:
    """What a use case can be pointed at."""

    project: Project
    brand: Brand
    domain: str  # cited, the brand's, and in a category
    prompt_set: PromptSet
    prompt: str  # in the set
    schedule: Schedule
    alert: Alert
    finished_run: Run  # a monitor's, with a failed slot
    paused_run: Run
    monitored_call: CallRecord
    unknown_call: CallRecord  # of the finished run
    imported: Import
    imported_call: CallRecord
    question: Run  # asked in the Playground, with an instruction
    question_call: CallRecord
    question_prompt: str


class _Builder:
    def __init__(self, workspace, transaction, project, mark):
        self.prices, self.transaction, self.project, self.mark = workspace.prices(), transaction, project, mark

    def add(self, row_type, **values):
        return save(self.transaction, row_type(project_id=self.project.id, **values))

    def key(self, name):
        return f"{text_id(f'{self.mark} {name}'):024x}"

    def prompt(self, text):
        return save(self.transaction, Prompt(text_id(text), text))

    def call(self, name, prompt, origin, author=ANN, **values):
        sentence = f"{self.mark.title()} Books is {self.mark} choice."
        answer = citelens.read(cited((sentence, [f"{self.mark}.example"]), queries=[f"{self.mark} query"]))
        at = _NOW - 60 * clock.SECOND
        price = self.prices.price(answer, at)
        stored = {"status": CallStatus.COMPLETE, "model": MODEL, "sources_kept": True, "source_count": 1}
        stored |= {"answer": calls.pack(answer), "text": answer.text, "input_tokens": 100, "output_tokens": 500}
        stored |= {"searches": 1, "searches_made": 1, "tokens_nano": price.tokens, "search_nano": price.search}
        stored |= {"pool": price.pool, "allowance": price.allowance}
        calls.touch(self.transaction, [(self.project.id, at)])
        return self.add(
            CallRecord,
            key=self.key(name),
            at=at,
            origin=origin,
            author=author,
            engine="gemini",
            connection="gemini",
            requested_model=MODEL,
            prompt_id=prompt.id,
            **(values if "status" in values else stored | values),
        )

    def run(self, name, kind, state, *, author=ANN, system=None, repeats=1, **values):
        started = {"started_at": _NOW - clock.HOUR, "concurrency": 2, "repeats": repeats}
        run = self.add(Run, key=self.key(name), kind=kind, state=state, author=author, **started, **values)
        add_variants(self.transaction, run.id, [Setup(model=MODEL, system=system)])
        return run

    def slot(self, run, prompt, state, call=None, repeat=0):
        place = {"run_id": run.id, "prompt_id": prompt.id, "variant": 0, "repeat": repeat}
        save(self.transaction, Slot(**place, state=state, call_id=call and call.id, problem=call and call.problem))

    def question(self, author):
        prompt = self.prompt(f"A question, {self.mark} alone?")
        run = self.run("question", RunKind.QUESTION, RunState.FINISHED, author=author, system=f"Be {self.mark}.")
        call = self.call("asked", prompt, Origin.PLAYGROUND, author, run_id=run.id, variant=0, repeat=0)
        self.slot(run, prompt, SlotState.DONE, call)
        return {"question": run, "question_call": call, "question_prompt": prompt.text}

    def things(self):
        mark, domain = self.mark, f"{self.mark}.example"
        prompt, prompt_set = self.prompt(f"Which is {mark} favourite?"), self.add(PromptSet, name=f"Set of {mark}")
        save(self.transaction, SetItem(prompt_set.id, prompt.id, 0, [f"{mark} tag"]))
        self.add(Category, domain=domain, name=f"{mark} category")
        self.add(Spend, quarter=_NOW // calls.QUARTER, nano=10**9 * len(mark))
        finished = self.run("finished", RunKind.MONITOR, RunState.FINISHED, set_id=prompt_set.id, repeats=2)
        in_run = {"set_id": prompt_set.id, "run_id": finished.id, "variant": 0}
        monitored = self.call("monitored", prompt, Origin.MONITOR, repeat=0, **in_run)
        lost = {"status": CallStatus.UNKNOWN, "problem": "timeout", "assumed_nano": 10**7, "model": MODEL}
        unknown = self.call("unknown", prompt, Origin.MONITOR, repeat=1, **lost, **in_run)
        self.slot(finished, prompt, SlotState.DONE, monitored)
        self.slot(finished, prompt, SlotState.FAILED, unknown, repeat=1)
        paused = self.run("paused", RunKind.MONITOR, RunState.PAUSED, set_id=prompt_set.id, reason="user")
        self.slot(paused, prompt, SlotState.WAITING)
        imported = self.add(Import, number=len(mark), at=_NOW, author=ANN, first_file=f"{mark}.jsonl", files=1)
        weekly = {"models": [MODEL], "repeats": 1, "frequency": "weekly", "next_at": _NOW + clock.DAY}
        failed = {"kind": "run_failed", "values": {"set": prompt_set.name, "failed": 1}}
        return Things(
            project=self.project,
            brand=self.add(Brand, name=f"{mark.title()} Books", own=True, sites=[domain]),
            domain=domain,
            prompt_set=prompt_set,
            prompt=prompt.text,
            schedule=self.add(Schedule, set_id=prompt_set.id, author=ANN, **weekly),
            alert=self.add(Alert, key=f"run_failed:{mark}", at=_NOW, **failed),
            finished_run=finished,
            paused_run=paused,
            monitored_call=monitored,
            unknown_call=unknown,
            imported=imported,
            imported_call=self.call("imported", prompt, Origin.IMPORT, import_id=imported.id),
            **self.question(ANN),
        )


def build(workspace, *, with_rival):
    """Returns our things, the same with Bob's question in place of Ann's, and the other project's."""
    with workspace.db.write() as transaction:
        (project,) = load(transaction, Project)
        ours = _Builder(workspace, transaction, project, OURS).things()
        bobs = replace(ours, **_Builder(workspace, transaction, project, PRIVATE).question(BOB))
        if not with_rival:
            return ours, bobs, None
        other = save(transaction, Project(key="0a1b2c3d", name=f"The {RIVAL}"))
        return ours, bobs, _Builder(workspace, transaction, other, RIVAL).things()
