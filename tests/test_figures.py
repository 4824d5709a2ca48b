"""A figure is right, and the same however the data came to be: through `citelens report`, and the alerts."""

import json
import random
from datetime import UTC, timedelta
from itertools import count, product
from statistics import mean

import duckdb
import pytest

from citelens import clock
from citelens.analytics.selection import Scope
from citelens.jobs import alerts
from citelens.jobs.analysis import read_current, scrub_snapshots
from citelens.jobs.retention import apply_retention
from citelens.model.selection import Selection
from citelens.store.alerts import recent_alerts
from tests import naive
from tests.support import PROJECT, cited, envelope, store
from tests.test_citations import EVERYONE

pytestmark = pytest.mark.usefixtures("keeping")

BEFORE, NOW = "2026-11-05T12:00Z", "2026-11-15T12:00Z"
PERIOD = ("--from", "2026-11-11", "--to", "2026-11-20")
FLASH, PRO = "gemini-3.8-flash", "gemini-3.1-pro"
_ids = count()


def answer(sites, prompt="A question", time=NOW, served=FLASH, requested=None, **more):
    response = cited(("A claim.", sites), model=served, responseId=f"answer-{next(_ids)}", **more)
    return envelope(response, prompt, time, **({"model": requested} if requested else {}))


def share(cli, *options):
    return {row["name"]: row for row in json.loads(cli("report", "share", "--json", *options).out)["rows"]}


def told(workspace):
    alerts.check_citations(workspace, clock.now())
    return [
        alerts.describe(each, None, workspace.preferences().currency) for each in recent_alerts(workspace.db, PROJECT)
    ]


def days_ago(days):
    return clock.now() - days * clock.DAY


def shifting_mix(before, now, requested=None):
    """Flash always cites us and searches once; Pro never does, and searches five times. 3:1 becomes 1:3."""
    does = {FLASH: (["us.example"], ["q"]), PRO: (["other.example"], list("abcde"))}
    return [
        answer(does[model][0], f"Prompt {prompt}", time, model, requested, queries=does[model][1])
        for prompt in range(20)
        for time, models in ((before, [FLASH] * 3 + [PRO]), (now, [FLASH] + [PRO] * 3))
        for model in models
    ]


@pytest.fixture
def us(cli):
    cli("brands", "add", "Us", "--domain", "us.example", "--own")


def test_a_change_of_model_mix_is_no_change(us, space, cli):
    store(space(), shifting_mix(BEFORE, NOW))
    for row in (share(cli, "--by", "brand", *PERIOD)["Us"], share(cli, *PERIOD)["us.example"]):
        assert row["rate"] == 0.25
        assert row["change"]["delta"] == 0
        assert row["change"]["real"] is False


def test_a_change_of_model_mix_raises_no_alert(us, space):
    store(space(), shifting_mix(days_ago(20), days_ago(2)))
    assert told(space()) == []


def test_a_change_behind_one_requested_model_is_real_and_says_so(us, space):
    store(space(), shifting_mix(days_ago(20), days_ago(2), requested="gemini-latest"))
    assert (
        "Us's citation rate changed by -50.0 points in the last 7 days, beyond the noise. The served model changed too."
        in told(space())
    )


def test_another_model_altogether_gives_no_change_and_no_new_domain(us, space, cli):
    weeks = [(20, FLASH, "us.example"), (2, PRO, "new.example")]
    store(space(), [answer([site], f"P{n}", days_ago(ago), model) for ago, model, site in weeks for n in range(15)])
    today = clock.day_of(clock.now(), UTC)
    period = ("--from", today - timedelta(13), "--to", today)
    assert share(cli, "--by", "brand", *period)["Us"]["change"] is None
    assert told(space()) == []


def test_a_domain_that_another_model_cited_before_is_not_new(space):
    weeks = [(20, FLASH, "a.example"), (20, PRO, "b.example"), (2, FLASH, "b.example")]
    store(space(), [answer([site], f"P{n}", days_ago(ago), model) for ago, model, site in weeks for n in range(15)])
    assert told(space()) == []


def test_report_share_gives_the_change_that_the_naive_reference_does(us, space, cli):
    chance, made = random.Random(3), {BEFORE: [], NOW: []}
    for time in made:
        for _ in range(150):
            sites = chance.sample(["us.example", "a.example", "b.example", "c.example"], chance.randint(1, 2))
            prompt, model = f"P{chance.randrange(12)}", chance.choice([FLASH, PRO])
            requested = chance.choice([None, "gemini-latest"])
            made[time].append(naive.Made(None, "", prompt, None, "gemini", model, "", sites, [], requested=requested))
    store(space(), [answer(a.sources, a.prompt, time, a.model, a.requested) for time in made for a in made[time]])
    rows = share(cli, *PERIOD)
    for name, row in rows.items():
        want = naive.change(made[BEFORE], made[NOW], lambda each: name in each.sources)
        assert row["change"]["delta"] == pytest.approx(want)
        assert row["change"]["low"] < want < row["change"]["high"]
    ours = share(cli, "--by", "brand", *PERIOD)["Us"]["change"]
    assert list(ours) == ["delta", "low", "high", "real"]
    assert ours["delta"] == rows["us.example"]["change"]["delta"]
    assert f"{abs(ours['delta']) * 100:.1f} (within noise)" in cli("report", "share", "--by", "brand", *PERIOD).out


@pytest.mark.parametrize(
    "period",
    [
        (),
        ("--from", "2026-11-11"),
        ("--from", "2026-11-01", "--to", "2026-11-30"),
        ("--from", "0001-01-01", "--to", "9999-12-31"),
        ("--from", "2026-11-01", "--to", "9999-12-31"),
    ],
)
def test_with_no_period_before_it_a_change_is_null(space, cli, period):
    store(space(), [answer(["a.example"], time=time) for time in (BEFORE, NOW)])
    assert share(cli, *period)["a.example"]["change"] is None


def test_two_prompts_give_a_bounded_interval(us, space, cli):
    cells = [("a", BEFORE, "us.example"), ("a", NOW, "x.example"), ("b", BEFORE, "x.example"), ("b", NOW, "x.example")]
    store(space(), [answer([site], prompt, time) for prompt, time, site in cells])
    change = share(cli, "--by", "brand", *PERIOD)["Us"]["change"]
    assert change == {"delta": -0.5, "low": -1, "high": 1, "real": False}


def test_intervals_of_a_change_cover_while_the_mix_moves(space, cli):
    """Each of 100 brands is one trial, with chances of its own for every prompt and model, which rise by a tenth."""
    chance, sites = random.Random(8), [f"site{number}.example" for number in range(100)]
    lines = []
    for prompt, (model, usual, counts) in product(range(15), [(FLASH, 0.6, (6, 2)), (PRO, 0.1, (2, 6))]):
        chances = {site: 0.9 * chance.betavariate(usual, 1 - usual) for site in sites}
        for time, rise, answers in zip((BEFORE, NOW), (0, 0.1), counts, strict=True):
            for _ in range(answers):
                hits = [site for site in sites if chance.random() < chances[site] + rise]
                lines.append(answer(hits, f"P{prompt}", time, model))
    store(space(), lines)
    changes = [row["change"] for row in share(cli, *PERIOD).values()]
    assert mean(each["delta"] for each in changes) == pytest.approx(0.1, abs=0.02)
    # The error rate is shared among the domains, so all the intervals hold at once.
    assert all(each["low"] <= 0.1 <= each["high"] for each in changes)


def test_tied_rows_keep_their_order(space, cli):
    """Every domain has the same rates on other prompts, so their sums differ only in the order of addition."""
    chance, sites = random.Random(1), [f"site{number:02}.example" for number in range(30)]
    times_cited = {site: chance.sample(range(1, 12), 11) for site in sites}
    store(
        space(),
        [
            answer([site for site in sites if repeat < times_cited[site][prompt]], f"P{prompt}")
            for prompt, repeat in product(range(11), range(13))
        ],
    )
    assert list(share(cli)) == sites
    assert len({cli("report", "share", "--json").out for _ in range(3)}) == 1


def test_a_sweep_at_any_moment_of_a_report_leaves_it_of_one_version(us, space, cli, monkeypatch):
    workspace, query = space(), Scope.rows
    store(workspace, [answer(["us.example"], f"P{n}", time) for n in range(2) for time in (BEFORE, NOW)])
    countdown = 0

    def sweep_then_query(*arguments):
        nonlocal countdown
        if (countdown := countdown - 1) == 0:
            store(workspace, [answer(["us.example"], f"P{n}") for n in range(2)])
            scrub_snapshots(workspace)
        return query(*arguments)

    monkeypatch.setattr(Scope, "rows", sweep_then_query)
    for moment in count(1):
        countdown = moment
        report = json.loads(cli("report", "share", "--json", "--by", "brand", *PERIOD).out)
        (row,) = report["rows"]
        assert (row["rate"], row["share"], row["cited"], row["change"]["delta"]) == (1, 1, report["answers"], 0)
        if countdown > 0:
            break
    assert moment > 5


def test_only_a_file_that_fails_to_read_is_rebuilt(space, cli):
    workspace = space()
    store(workspace, [answer(["a.example"], time=time) for time in ("2026-09-15", NOW)])
    want = share(cli)

    def files():
        scrub_snapshots(workspace)
        return {path.name for path in (workspace.home / "snapshot").rglob("*.parquet")}

    before = files()
    with pytest.raises(duckdb.ConversionException):
        read_current(
            workspace, PROJECT, lambda now: Scope(now, Selection(), EVERYONE).rows("SELECT model::INTEGER FROM $calls")
        )
    assert files() == before
    next((workspace.home / "snapshot").rglob("2026-09-citation_sums-*")).write_bytes(b"PAR1")
    assert share(cli) == want
    assert {name[:7] for name in files() - before} == {"2026-09"}


def test_retention_leaves_a_path_brands_figures_as_they_were(either_database, space, cli, monkeypatch, tmp_path):
    cli("brands", "add", "Acme", "--domain", "note.com/acme", "--own")
    cli("brands", "add", "Docs", "--domain", "docs.host.example")
    pages = {
        "a": ["https://note.com/acme/post", "https://note.com/else/post", "https://docs.host.example/x"],
        "b": ["https://note.com/acmeist", "https://www.host.example/"],
    }
    store(space(), [answer(sites, prompt, "2020-01-01") for prompt, sites in pages.items()])
    before = share(cli, "--by", "brand")
    assert [row["rate"] for row in before.values()] == [0.5, 0.5]
    assert apply_retention(space(), clock.now()) == 2
    assert share(cli, "--by", "brand") == before

    cli("export", "all.jsonl.gz")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("CITELENS_HOME", str(tmp_path / "elsewhere"))
        elsewhere.delenv("CITELENS_DATABASE_URL", raising=False)
        cli("import", "all.jsonl.gz")
        assert share(cli, "--by", "brand") == before

    cli("brands", "add", "Late", "--domain", "note.com/late")
    late = share(cli, "--by", "brand")["Late"]
    assert (late["rate"], late["cited"], late["may_cite"]) == (None, 0, 2)
    assert "0–2" in cli("report", "share", "--by", "brand").out


def test_an_unknown_count_of_searches_is_not_zero(space, cli):
    store(space(), [answer(["a.example"], queries=[])])
    assert json.loads(cli("report", "cost", "--json").out)["searches"] is None
    assert ["Billable", "searches", "–"] in [line.split() for line in cli("report", "cost").out.splitlines()]


def test_an_alert_from_a_clock_that_ran_ahead_silences_nothing(us, space, monkeypatch):
    def a_fall():
        weeks = [(20, "us.example"), (13, "us.example"), (2, "x.example"), (1, "x.example")]
        store(space(), [answer([site, "x.example"], f"P{n}", days_ago(ago)) for ago, site in weeks for n in range(15)])
        return told(space())

    with monkeypatch.context() as wrong:
        next_year = clock.now() + 365 * clock.DAY
        wrong.setattr(clock, "now", lambda: next_year)
        assert len(a_fall()) == 1
    assert len(a_fall()) == 2
    assert len(told(space())) == 2


@pytest.mark.parametrize(("doubtful", "is_real"), [(1, True), (20, False)])
def test_answers_that_may_cite_widen_a_change(space, cli, doubtful, is_real):
    cli("brands", "add", "Kumo", "--domain", "kumo.example", "--domain", "note.example/kumo", "--own")
    before = [answer(["note.example" if n < doubtful else "x.example"], f"Prompt {n}", BEFORE) for n in range(20)]
    now = [answer(["kumo.example" if n < 15 else "x.example"], f"Prompt {n}") for n in range(20)]
    store(space(), before + now)
    change = share(cli, "--by", "brand", *PERIOD)["Kumo"]["change"]
    assert (change["delta"], change["real"]) == (0.75, is_real)
    assert change["low"] < 0.75 - doubtful / 20 < 0.75 < change["high"]
