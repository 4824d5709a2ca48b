"""Each project's figures are its own, and a job prepares them while pages only look."""

import json
import threading
from functools import partial

import pytest
from sqlalchemy import select

from citelens import CitelensError, clock
from citelens.analytics import month_files, snapshot
from citelens.analytics.selection import Scope
from citelens.app import analysis, brands, citations, deleting, projects
from citelens.app.context import open_context
from citelens.errors import NotAllowedError, SnapshotGoneError
from citelens.jobs import analysis as job
from citelens.jobs import findings, local
from citelens.model.access import OPERATOR, Actor, Role
from citelens.model.selection import Selection, Subject
from citelens.render.report import citation_report
from citelens.store import calls
from citelens.store.tables import CALL, FINDING
from tests.support import cited, envelope, stored_bytes, wait_until, write_lines

pytestmark = pytest.mark.usefixtures("keeping")
CITATIONS, COST = Subject.CITATIONS, Subject.COST


def answer(name, site="a.example", text="A claim.", time="2026-12-15T12:00Z", **more):
    return envelope(cited((text, [site]), responseId=name, **more), f"Prompt {name}", time)


@pytest.fixture
def add(cli):
    return lambda project, *answers: cli("import", write_lines("log.jsonl", answers), "--project", project)


@pytest.fixture
def two(space):
    """Call it for the contexts of two projects."""

    def contexts():
        first = open_context(space(), OPERATOR, None)
        return first, open_context(space(), OPERATOR, projects.create_project(first, "Second").key)

    return contexts


@pytest.fixture
def held_up(monkeypatch):
    """Stops analysis, after its first answer, for as long as it is not set."""
    go_on, find, seen = threading.Event(), findings.find, []

    def find_slowly(*arguments, **options):
        seen.append(threading.current_thread())
        assert len(seen) == 1 or go_on.wait(60)
        return find(*arguments, **options)

    monkeypatch.setattr(findings, "find", find_slowly)
    monkeypatch.setattr(findings, "_AT_ONCE", 1)
    go_on.threads = seen
    yield go_on
    go_on.set()


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(analysis, "PAGE_PATIENCE_SECONDS", 60)


def counted(context, edition):
    return citations.leaders(context, edition, Selection(), "domain").totals.answers


def finish(context):
    assert job.Job(context.workspace, context.project.id).wait(60)


def test_a_project_has_only_its_own_answers_brands_and_findings(either_database, two, add, cli):
    first, second = two()
    brands.add_brand(first, "Kumo", ["a.example"], own=True)
    brands.add_brand(second, "Sora", ["b.example"], own=True)
    add("default", answer("1", "a.example", "Kumo and Sora."))
    add("Second", answer("2", "b.example", "Kumo and Sora.", model="gemini-3.1-pro"), answer("3", "c.example"))

    def rates(project, by):
        report = json.loads(cli("report", "share", "--json", "--by", by, "--project", project).out)
        return {row["name"]: (row["rate"], row["mention_rate"]) for row in report["rows"]}

    assert rates("default", "brand") == {"Kumo": (1, 1)}
    assert rates("Second", "brand") == {"Sora": (0.5, 0.5)}
    assert list(rates("default", "domain")) == ["a.example"]
    bodies = first.db.rows(select(FINDING.c.body).order_by(FINDING.c.call_id))
    assert [("kumo" in body.lower(), "sora" in body.lower()) for (body,) in bodies[:2]] == [
        (True, False),
        (False, True),
    ]
    for subject in Subject:
        assert analysis.work_out(first, subject, partial(analysis.facets, first)).models == ["gemini-3.8-flash"]
    with pytest.raises(SnapshotGoneError):
        counted(first, analysis.work_out(second, CITATIONS, lambda edition: edition))


def test_the_report_names_its_project_only_when_there_are_several(space, add):
    context = open_context(space(), OPERATOR, None)
    add("default", answer("1"))

    def html(context):
        make = partial(citations.report, context, selection=Selection(), chart_by="domain", grain="day")
        return citation_report(analysis.work_out(context, CITATIONS, make), None)

    assert "<h1>Citation report</h1>" in html(context)
    other = open_context(space(), OPERATOR, projects.create_project(context, "<b>Rival</b>").key)
    assert "<h1>Citation report · &lt;b&gt;Rival&lt;/b&gt;</h1>" in html(other)
    assert "a.example" not in html(other)
    assert "Rival" not in html(context)


def test_a_call_in_two_projects_draws_once_and_counts_once(either_database, two, add):
    first, second = two()
    searches = [f"query {number}" for number in range(3_000)]
    shared = answer("shared", queries=searches, time="2026-12-10T12:00Z")
    add("default", shared)
    add("Second", shared, answer("later", queries=searches))

    def spent(context, **reach):
        scope = Scope(job.current_ledger(context.workspace), Selection(), context.viewpoint, **reach)
        return scope.rows(f"SELECT count(*), sum(searches), sum(free) FROM $calls WHERE {scope.where()}")[0]

    assert spent(first) == (1, 3_000, 3_000)
    assert spent(second) == (2, 6_000, 5_000)
    assert spent(first, whole_workspace=True) == (2, 6_000, 5_000)
    add("default", answer("earlier", queries=searches, time="2026-12-05T12:00Z"))
    assert spent(second) == (2, 6_000, 2_000)
    assert spent(first, whole_workspace=True) == (3, 9_000, 5_000)


def test_a_large_import_shows_progress_and_holds_up_no_other_project(two, add, held_up, monkeypatch):
    monkeypatch.setattr(snapshot, "MANY_CALLS", 3)
    first, second = two()
    projects.set_limit(first, "ann@client.example", [second.project.key])
    limited = open_context(first.workspace, Actor("ann@client.example", Role.VIEWER), None)
    before = analysis.prepare(limited, CITATIONS).edition
    add("default", *(answer(str(number)) for number in range(4)))

    waiting = analysis.prepare(first, CITATIONS)
    assert waiting.edition is None
    wait_until(lambda: analysis.progress(first, CITATIONS, waiting.asked_at).fraction == 0.2)
    assert not analysis.progress(first, CITATIONS, waiting.asked_at).is_over
    assert analysis.prepare(limited, CITATIONS).edition == before
    assert analysis.progress(limited, CITATIONS, 0).fraction == 0
    cost = analysis.prepare(limited, COST)
    assert cost.is_complete
    assert analysis.progress(limited, COST, 0).fraction is None
    with pytest.raises(NotAllowedError):
        analysis.facets(limited, cost.edition, whole_workspace=True)
    monkeypatch.setattr(analysis, "DOWNLOAD_PATIENCE_SECONDS", 0)
    with pytest.raises(CitelensError, match="still being prepared"):
        analysis.with_complete_figures(first, CITATIONS, partial(counted, first))

    held_up.set()
    wait_until(lambda: analysis.progress(first, CITATIONS, waiting.asked_at).is_over)
    assert counted(first, analysis.prepare(first, CITATIONS).edition) == 4
    assert threading.current_thread() not in held_up.threads


def test_old_figures_say_so_and_never_outlast_a_deletion(two, add, held_up, monkeypatch):
    context, _other = two()
    add("default", answer("1", "secret.example"))
    assert counted(context, analysis.prepare(context, CITATIONS).edition) == 1
    add("default", answer("2"))
    monkeypatch.setattr(analysis, "PAGE_PATIENCE_SECONDS", 0)
    lagging = analysis.prepare(context, CITATIONS)
    assert not lagging.is_complete
    assert counted(context, lagging.edition) == 1

    # As when another machine deletes it, or the scrub has yet to get its turn.
    monkeypatch.setattr(deleting, "scrub_briefly", lambda _workspace: False)
    deleting.delete_answer(context, context.db.value(select(CALL.c.key).order_by(CALL.c.id)))
    assert analysis.prepare(context, CITATIONS).edition is None
    with pytest.raises(SnapshotGoneError):
        counted(context, lagging.edition)
    held_up.set()
    rows = analysis.with_complete_figures(
        context, CITATIONS, lambda edition: citations.cited_domains(context, edition, Selection(), 5)
    )
    assert rows == ["a.example"]


def test_a_run_that_never_pauses_does_not_keep_a_page_waiting(two, add, monkeypatch):
    context, _other = two()
    add("default", answer("1"))
    write_month = month_files.write_month

    def write_while_calls_change(*arguments):
        write_month(*arguments)
        with context.db.write() as transaction:
            calls.touch(transaction, [(context.project.id, clock.now())])

    monkeypatch.setattr(month_files, "write_month", write_while_calls_change)
    found = analysis.prepare(context, CITATIONS)
    assert found.is_complete
    assert counted(context, found.edition) == 1
    assert analysis.work_out(context, CITATIONS, partial(counted, context)) == 1
    finish(context)


def test_a_new_alias_shows_after_the_wait_and_only_its_project_is_searched(two, add, held_up):
    held_up.set()
    first, second = two()
    for project in ("default", "Second"):
        add(project, answer(project, text="クモは良い。"))
    other = analysis.prepare(second, CITATIONS).edition
    analysis.prepare(first, CITATIONS)
    brands.add_brand(first, "Kumo", ["k.example"], ["クモ"])
    (row,) = citations.leaders(first, analysis.prepare(first, CITATIONS).edition, Selection(), "brand").rows
    assert row.mention_rate == 1
    assert analysis.prepare(second, CITATIONS).edition == other
    assert len(held_up.threads) == 3


def test_a_closing_process_leaves_the_work_for_the_next(two, add, monkeypatch):
    context, _other = two()
    add("default", answer("1"))
    with monkeypatch.context() as closing:
        closing.setattr(local, "stopping", threading.Event())
        local.stopping.set()
        job.keep_up(context.workspace)
    assert not snapshot.Snapshot(context.workspace, context.project.id).may_be_shown
    assert analysis.work_out(context, CITATIONS, partial(counted, context)) == 1


def test_a_failed_job_says_why_and_can_be_tried_again(two, add):
    context, _other = two()
    add("default", answer("1"))
    (in_the_way := context.workspace.home / "snapshot").touch()
    failed = analysis.prepare(context, CITATIONS)
    assert failed.edition is None
    assert "Cannot write the analytics snapshot" in failed.failure
    assert analysis.progress(context, CITATIONS, failed.asked_at).failure == failed.failure
    with pytest.raises(CitelensError, match="Cannot write"):
        analysis.with_complete_figures(context, CITATIONS, partial(counted, context))
    in_the_way.unlink()
    assert counted(context, analysis.prepare(context, CITATIONS).edition) == 1


def test_a_scrub_leaves_no_file_of_a_deleted_project_or_an_older_release(two, add):
    first, second = two()
    add("Second", answer("1", "secret.example"))
    job.keep_up(first.workspace)
    (folder := first.workspace.home / "snapshot").joinpath("2026-12-calls-old.parquet").write_bytes(b"secret.example")
    assert any(snapshot.folder_of(first.workspace, second.project.id).glob("*.parquet"))
    projects.delete_project(first, second.project.key)
    assert not any(snapshot.folder_of(first.workspace, second.project.id).glob("*.parquet"))
    assert b"secret.example" not in stored_bytes(folder)


def test_a_scrub_does_not_analyse_a_large_import(two, add, held_up, monkeypatch):
    held_up.set()
    monkeypatch.setattr(snapshot, "MANY_CALLS", 3)
    context, _other = two()
    add("default", answer("1", "secret.example"))
    job.keep_up(context.workspace)
    add("default", *(answer(f"new {number}") for number in range(3)))
    deleting.delete_answer(context, context.db.value(select(CALL.c.key).order_by(CALL.c.id)))
    assert b"secret.example" not in stored_bytes(context.workspace.home / "snapshot")
    assert len(held_up.threads) == 1
    assert analysis.work_out(context, CITATIONS, partial(counted, context)) == 3
