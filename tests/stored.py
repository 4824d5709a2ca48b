"""Looks at the calls that a workspace holds."""

from citelens.app import answers
from citelens.app.context import open_context
from citelens.model.access import OPERATOR
from citelens.model.calls import CallFilter


def as_operator(workspace):
    return open_context(workspace, OPERATOR, None)


def stored_calls(workspace, words="", *, actor=OPERATOR, project=None, **wanted):
    """What History finds, one for each call, newest first."""
    context = open_context(workspace, actor, project)
    return list(answers.calls_by_id(context, answers.history_ids(context, CallFilter(words, **wanted))))
