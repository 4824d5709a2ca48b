"""Every use case, as each role, and from another project and another author."""

import ast
import inspect
import pkgutil
from collections.abc import Iterator
from functools import partial
from importlib import import_module

import pytest

import citelens.app
from citelens.app.context import USE_CASES
from citelens.errors import CitelensError, NotAllowedError, NotFoundError
from citelens.model.access import Role
from citelens.model.projects import Project, ProjectState
from citelens.store.tables import PROJECT, AccessLimit
from tests.access import cases
from tests.access.world import ANN, PRIVATE, RIVAL
from tests.support import ROOT


def modules_of(package):
    return [import_module(each.name) for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]


APP_MODULES = modules_of(citelens.app)
CASES = [case for module in modules_of(cases) for case in module.CASES]


def test_every_use_case_is_in_the_table():
    assert sorted({case.name for case in CASES}) == sorted(USE_CASES)


def test_whatever_takes_a_context_checks_it():
    unchecked = [
        f"{module.__name__}.{name}"
        for module in APP_MODULES
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ != "citelens.app.context" and not name.startswith("_")
        if "context" in inspect.signature(function).parameters and function not in USE_CASES.values()
    ]
    assert unchecked == []


def test_no_interface_reaches_through_its_context():
    """import-linter sees only imports."""
    interfaces = [
        path for folder in ("core/citelens/ui", "core/citelens/cli", "pages") for path in (ROOT / folder).rglob("*.py")
    ]
    reaches = [
        f"{path.name}:{node.lineno}"
        for path in interfaces
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("workspace", "db", "__wrapped__")
    ]
    assert reaches == []


def attempt(case, context, things):
    """All that the user gets, as text."""
    result = case.call(partial(case.use_case, context), things)
    return repr(list(result) if isinstance(result, Iterator) else result)


def contents_of(mark, told, *more):
    """Not names that the caller gave, which an error may repeat; nor Bob's domains, which are in the shared totals."""
    texts = (f"{mark} choice", f"be {mark}", f"{mark} query", f"{mark}.jsonl", f"{mark} tag", f"{mark} category", *more)
    return [text for text in texts if text in told.lower()]


def attempt_or_error(case, context, things):
    try:
        return attempt(case, context, things)
    except CitelensError as error:
        return str(error)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_use_case(case, new_world):
    is_refused_to_those_who_may_not(case, new_world())
    for role in (role for role in Role if role >= case.role):
        works_and_shows_only_ours(case, new_world, role)
    if not case.sweeping:
        leaves_others_alone(case, new_world())


def is_refused_to_those_who_may_not(case, here):
    contexts = {role: here.context(role) for role in Role}

    def refuses(role, error):
        before = here.rows()
        with pytest.raises(error):
            attempt(case, contexts[role], here.ours)
        assert here.rows() == before

    for role in (role for role in Role if role < case.role):
        refuses(role, NotAllowedError)
    # The contexts were opened before each of these changes, as a page's may have been.
    here.workspace.db.change(PROJECT.update().where(PROJECT.c.id == 1).values(state=ProjectState.ARCHIVED))
    if case.changes:
        refuses(Role.ADMIN, NotAllowedError)
    here.add(AccessLimit(ANN, here.add(Project(key="elsewhere", name="Elsewhere")).id))
    for role in (role for role in Role if case.role <= role < Role.ADMIN):
        refuses(role, NotFoundError)


def works_and_shows_only_ours(case, new_world, role):
    def result_in(here):
        here.add(AccessLimit(ANN, here.ours.project.id))
        return attempt(case, here.context(role), here.ours)

    result = result_in(new_world())
    assert not contents_of(PRIVATE, result, f"{PRIVATE} alone")
    if role is not Role.ADMIN or not case.sweeping:
        assert RIVAL not in result.lower()
    if role is case.role < Role.ADMIN and not (case.changes or case.varies):
        # Not even a count or a sum may depend on the other project.
        assert result == result_in(new_world(with_rival=False))


def leaves_others_alone(case, here):
    """Pointed at what is not Ann's, by ids and keys that she has come by."""
    their_rows = partial(here.rows_of, RIVAL, here.theirs, whole_project=True)
    bobs_rows = partial(here.rows_of, PRIVATE, here.bobs, whole_project=False)
    theirs_before, bobs_before = their_rows(), bobs_rows()
    here.add(AccessLimit(ANN, here.ours.project.id))
    for role in (role for role in Role if role >= case.role):
        assert not contents_of(RIVAL, attempt_or_error(case, here.context(role), here.theirs))
        assert not contents_of(PRIVATE, attempt_or_error(case, here.context(role), here.bobs))
    assert theirs_before <= their_rows()
    assert bobs_before <= bobs_rows()
