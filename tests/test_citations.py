"""Brands, mentions and the snapshot's upkeep."""

import json
import os
import shutil
from datetime import date

import pytest
from sqlalchemy import select

from citelens import CitelensError, clock
from citelens.analytics import month_files
from citelens.analytics.citations import Citations
from citelens.analytics.leaders import gaps
from citelens.analytics.profiles import profile
from citelens.app.deleting import delete_answer
from citelens.demo.simulator import Reply, fault
from citelens.jobs.analysis import current_snapshot
from citelens.jobs.retention import apply_retention
from citelens.model.access import Viewpoint
from citelens.model.selection import Selection
from citelens.model.units import text_id
from citelens.store import brands
from citelens.store.tables import CALL
from citelens.text.domains import parse_site
from tests.stored import as_operator
from tests.support import PROJECT, ask, cited, envelope, store

pytestmark = pytest.mark.usefixtures("keeping")
EVERYONE = Viewpoint(PROJECT, sees_every_author=True)


def citing(*sites, text="A claim.", **more):
    return envelope(cited((text, list(sites))), **more)


def share(cli, *options):
    report = json.loads(cli("report", "share", "--json", *options).out)
    return report, {row["name"]: row for row in report["rows"]}


@pytest.mark.parametrize(
    ("typed", "domain", "site"),
    [
        ("HTTPS://WWW.Example.co.jp/", "example.co.jp", "example.co.jp"),
        ("ｅｘａｍｐｌｅ．ｃｏｍ", "example.com", "example.com"),
        ("team.github.io", "team.github.io", "team.github.io"),
        ("xn--wgv71a119e.jp", "日本語.jp", "日本語.jp"),
        ("www.日本語。jp", "日本語.jp", "日本語.jp"),
        (" note.com/Acme/?x=1 ", "note.com", "note.com/acme"),
        ("blog.example.com:443", "example.com", "blog.example.com"),
        ("www.gov.uk", "gov.uk", "gov.uk"),
    ],
)
def test_domains_however_they_are_typed(typed, domain, site):
    assert (parse_site(typed).domain, str(parse_site(typed))) == (domain, site)


@pytest.mark.parametrize("typed", ["", "acme", "two words.com", "http://[", "a..com"])
def test_what_is_no_domain_is_refused(typed):
    with pytest.raises(CitelensError, match="is not a domain"):
        parse_site(typed)


def test_a_link_is_a_citation_and_not_a_mention(space, cli):
    cli("brands", "add", "Acme", "--domain", "acme.example")
    store(space(), [citing("acme.example", text="Good. ([acme.example](https://acme.example/acme))")])
    assert share(cli, "--by", "brand")[1]["Acme"]["mention_rate"] == 0


def test_a_429_is_a_failed_call_and_never_not_cited(simulator, space, cli):
    simulator.script.extend([Reply(events=[cited(("Yes.", ["a.example"]))]), *[fault("rate_limit")] * 4])
    assert [ask(space()).status for _ in range(2)] == ["complete", "failed"]
    report, rows = share(cli)
    assert (report["answers"], report["left_out"]["failed"], rows["a.example"]["rate"]) == (1, 1, 1)


def test_playground_trials_count_only_until_there_is_anything_else(simulator, space, cli):
    simulator.script.append(Reply(events=[cited(("Yes.", ["trial.example"]))]))
    ask(space())
    assert list(share(cli)[1]) == ["trial.example"]
    store(space(), [citing("real.example", "https://www.google.com/search?q=weather")])
    assert list(share(cli)[1]) == ["real.example"]
    assert list(share(cli, "--origin", "playground")[1]) == ["trial.example"]


def test_answers_without_a_prompt_get_no_interval(space, cli):
    store(space(), [citing(site, prompt=None) for site in ("a.example", "a.example", "b.example", "Not a domain")])
    report, rows = share(cli)
    assert (report["answers_without_prompt"], rows["a.example"]["rate"], rows["a.example"]["low"]) == (4, 0.5, None)
    assert rows["(unknown)"]["cited"] == 1


def test_a_path_brand_on_gemini_is_a_range_and_never_zero(space, cli):
    cli("brands", "add", "Acme", "--domain", "note.com/acme")
    store(space(), [citing("note.com", prompt="a"), citing("other.example", prompt="b")])
    row = share(cli, "--by", "brand")[1]["Acme"]
    assert [row[key] for key in ("rate", "share", "rate_min", "rate_max", "unjudged")] == [None, None, 0, 0.5, 1]
    assert "0.0–50.0%" in cli("report", "share", "--by", "brand").out


def test_a_brand_edit_applies_to_all_history_except_erased_mentions(either_database, space, cli):
    store(space(), [citing("a.example", text="Kumo is good.", time=time) for time in ("2020-01-01", "2026-12-01")])
    store(
        space(),
        [citing("b.example", text="クモも良い。", time="2026-12-02"), citing("b.example", prompt="Is kumo good?")],
    )
    cli("brands", "add", "Kumo", "--domain", "a.example", "--own")
    report, rows = share(cli, "--by", "brand")
    assert (report["answers"], rows["Kumo"]["cited"], rows["Kumo"]["mention_rate"]) == (3, 2, pytest.approx(2 / 3))
    assert share(cli, "--by", "brand", "--include-branded")[0]["answers"] == 4
    assert apply_retention(space(), clock.now()) == 1
    assert share(cli, "--by", "brand")[1] == rows
    store(space(), [citing("c.example", time="2026-12-03")])
    cli("brands", "add", "kumo", "--domain", "b.example", "--alias", "クモ")
    row = share(cli, "--by", "brand")[1]["Kumo"]
    assert (row["cited"], row["mention_rate"]) == (3, pytest.approx(2 / 3))


def test_one_site_cannot_belong_to_two_brands(cli):
    cli("brands", "add", "One", "--domain", "a.example")
    assert "already belongs to “One”" in cli("brands", "add", "Two", "--domain", "WWW.A.example", status=1).err


def test_a_change_rereads_only_its_own_day(either_database, space, cli, monkeypatch):
    workspace = space()
    store(workspace, [citing("a.example", time=f"2026-{month}-{day}T20:00Z") for month in (10, 11) for day in (10, 11)])
    assert share(cli)[0]["answers"] == 4
    read, write_month = [], month_files.write_month
    monkeypatch.setattr(
        month_files,
        "write_month",
        lambda database, days, *rest: (read.extend(days), write_month(database, days, *rest)),
    )
    assert (share(cli)[0]["answers"], read) == (4, [])
    store(workspace, [citing("late.example", time="2026-10-10T21:00Z")])
    assert (share(cli)[1]["late.example"]["cited"], read) == (1, [date(2026, 10, 10)])
    latest = workspace.db.value(select(CALL.c.key).order_by(CALL.c.id.desc()))
    delete_answer(as_operator(workspace), latest)
    assert (list(share(cli)[1]), read) == (["a.example"], [date(2026, 10, 10)] * 2)
    assert json.loads(cli("report", "cost", "--json").out)["calls"] == 5


def rot(folder):
    """Damage that leaves the size and time as they were."""
    for path in folder.rglob("*-citation*"):
        status = path.stat()
        path.write_bytes(b"\0" * status.st_size)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda folder: (folder / "manifest.json").write_text("{"),
        lambda folder: [path.unlink() for path in folder.glob("*-calls-*")],
        lambda folder: [path.write_bytes(b"PAR1") for path in folder.glob("*-brand*")],
        rot,
    ],
)
def test_a_lost_or_damaged_snapshot_rebuilds_itself(space, cli, damage):
    cli("brands", "add", "Acme", "--domain", "a.example")
    store(space(), [citing("a.example"), citing("b.example", time="2026-01-01")])
    before = share(cli), share(cli, "--by", "brand")
    damage(space().home / "snapshot" / f"project-{PROJECT}")
    assert (share(cli), share(cli, "--by", "brand")) == before


def test_a_rebuild_reports_its_progress(space):
    store(space(), [citing("a.example", time=f"2026-11-{day}") for day in (10, 11, 12)])
    steps = []
    current_snapshot(space(), PROJECT, lambda done, total: steps.append(done / total))
    assert steps == sorted(steps)
    assert (len(steps) > 3, steps[-1]) == (True, 1)


def test_a_model_change_is_marked_where_it_happened(space):
    models = {1: "gemini-3.7-flash", 2: "gemini-3.7-flash", 3: "gemini-3.8-flash", 4: "gemini-3.7-flash"}
    store(
        space(),
        [envelope(cited(("A.", ["a.example"]), model=model), time=f"2026-11-0{day}") for day, model in models.items()],
    )
    trend = Citations(
        current_snapshot(space(), PROJECT), Selection(date(2026, 11, 2), date(2026, 11, 4)), "domain", EVERYONE
    ).trend(["a.example"], "day")
    assert trend.new_models == [[], ["gemini-3.8-flash"], []]


def test_gaps_and_a_brands_profile(space):
    workspace = space()
    brands.save_brand(workspace.db, PROJECT, "Us", ["us.example"], own=True)
    brands.save_brand(workspace.db, PROJECT, "Them", ["them.example"])
    ours = cited(
        ("Intro.\n\n", []),
        ("* **Fast** in 3 steps", ["https://us.example/a?utm_source=x#top", "friend.example"]),
        queries=["best app"],
    )
    store(
        workspace, [envelope(ours, "won"), citing("them.example", prompt="gap"), citing("x.example", prompt="neither")]
    )
    scope = Citations(current_snapshot(workspace, PROJECT), Selection(), "brand", EVERYONE)
    assert [(gap.prompt, gap.rivals) for gap in gaps(scope.by_prompt(), {"Us"})] == [(text_id("gap"), {"Them": 1})]
    found = profile(scope, "Us")
    assert ([each.text for each in found.sentences], found.forms, found.with_figures) == (
        ["Fast in 3 steps"],
        {"list": 1},
        1,
    )
    assert (found.pages, found.neighbours, found.queries) == (
        [("https://us.example/a", 1)],
        [("friend.example", 1)],
        [("best app", 1)],
    )
