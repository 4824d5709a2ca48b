import json

from citelens.app import answers, asking, deleting, results
from citelens.model.calls import CallFilter
from citelens.model.runs import RunKind
from citelens.model.setup import Request
from citelens.model.units import text_id
from tests.access.table import ADMIN, MEMBER, VIEWER, Case
from tests.access.world import MODEL
from tests.support import body

ONE, OTHER = Request("Why?", model=MODEL), Request("How?", model=MODEL)


def question(use, things):
    return use(things.question.key)


def calls_of(things):
    return [things.question_call, things.monitored_call]


CASES = [
    Case(answers.history_page, VIEWER, lambda use, things: use(CallFilter())),
    Case(answers.history_page, VIEWER, lambda use, things: use(CallFilter("be"))),
    Case(answers.history_ids, VIEWER, lambda use, things: use(CallFilter())),
    Case(answers.calls_by_id, VIEWER, lambda use, things: use([call.id for call in calls_of(things)])),
    Case(answers.reply_of, VIEWER, lambda use, things: use(things.question_call.key)),
    Case(answers.prompt_texts, VIEWER, lambda use, things: use([text_id(things.question_prompt)])),
    Case(answers.source_marks, VIEWER),
    Case(answers.read_pasted, VIEWER, lambda use, things: use(json.dumps(body("Pasted.")))),
    Case(results.open_run, VIEWER, question),
    Case(results.open_run, VIEWER, lambda use, things: use(things.finished_run.key)),
    Case(results.run_progress, VIEWER, question),
    Case(results.table_page, VIEWER, lambda use, things: use(things.question.key, 1)),
    Case(results.whole_table, VIEWER, question),
    Case(results.open_answer, VIEWER, lambda use, things: use(things.question_call.key)),
    Case(results.compare_answers, VIEWER, lambda use, things: use([call.key for call in calls_of(things)])),
    Case(results.project_holding, VIEWER, lambda use, things: use([things.question.key, things.question_call.key])),
    Case(deleting.may_delete, VIEWER, lambda use, things: use(things.question_call.key)),
    Case(deleting.delete_answer, MEMBER, lambda use, things: use(things.question_call.key), changes=True),
    Case(deleting.delete_answer, ADMIN, lambda use, things: use(things.monitored_call.key), changes=True),
    Case(deleting.delete_repeats, MEMBER, lambda use, things: use(things.question_call.key), changes=True),
    Case(deleting.delete_repeats, ADMIN, lambda use, things: use(things.monitored_call.key), changes=True),
    Case(deleting.may_delete_run, VIEWER, question),
    Case(deleting.delete_run, MEMBER, question, changes=True),
    Case(asking.estimate, MEMBER, lambda use, things: use([ONE], 2)),
    Case(asking.ask, MEMBER, lambda use, things: use(ONE, 1, {}), changes=True),
    Case(asking.compare, MEMBER, lambda use, things: use([ONE, OTHER], 1, {}), changes=True),
    Case(asking.ask_and_wait, MEMBER, lambda use, things: use(ONE), changes=True),
    Case(asking.plan_measuring, MEMBER, question),
    Case(asking.measure_confidence, MEMBER, lambda use, things: use(things.question.key, {}), changes=True),
    Case(asking.cancel, MEMBER, question),
    Case(asking.standing, VIEWER, question, varies=True),
    Case(asking.streams, VIEWER, question),
    Case(asking.held_up, VIEWER, lambda use, things: use(RunKind.QUESTION)),
    Case(asking.sources_await_decision, VIEWER),
]
