"""Every metric against a naive implementation, on random data, on every filter."""

import random
from datetime import date, timedelta
from statistics import mean
from zoneinfo import ZoneInfo

import pytest

from citelens import Answer, Segment, Source, clock
from citelens.analytics.citations import Citations
from citelens.analytics.comparison import Comparison
from citelens.analytics.intervals import level_interval
from citelens.jobs.analysis import current_snapshot
from citelens.model.monitoring import TaggedPrompt
from citelens.model.selection import Selection, bucket_last
from citelens.model.units import text_id
from citelens.store import brands, prompts
from citelens.store.preferences import set_preferences
from citelens.transfer.export_format import Exported, LedgerRow
from citelens.transfer.restoring import restore_calls
from tests import naive
from tests.support import PROJECT
from tests.test_citations import EVERYONE

ZONE = ZoneInfo("Asia/Kathmandu")
FIRST = date(2026, 8, 25)
PROMPTS = [None, "one", "two", "three", "four", "about Acme"]
TAGGED = {"one", "three", "about Acme"}
DOMAINS = ["acme.example", "acme.co.jp", "rival.example", "blog.example", "o'$calls.example", "", None]
BRANDS = {
    "Acme": (["acme.example", "acme.co.jp"], lambda source: source[0] in ("acme.example", "acme.co.jp")),
    "Rival": (
        ["rival.example", "blog.example/rival"],
        lambda source: source[0] == "rival.example" or source == ("blog.example", "/rival/post"),
    ),
    "Nobody": (["nobody.example"], lambda source: False),
}


def make(chance):
    engine = chance.choice(["gemini", "gemini", "openai"])
    paths = [None] if engine == "gemini" else ["/rival/post", "/rivalry", "/"]
    sources = list(
        {
            (domain, chance.choice(paths) if domain else None): 0
            for domain in chance.choices(DOMAINS, k=chance.randint(0, 5))
        }
    )
    text = " ".join(
        chance.choices(["lorem", "ipsum", "dolor", "東京", "ACME", "rivals", "Rival"], [9, 9, 9, 9, 1, 1, 1], k=12)
    )
    segments = {}
    for _ in range(chance.randint(0, 4) if sources else 0):
        numbers = chance.sample(range(len(sources)), chance.randint(1, min(3, len(sources))))
        span = tuple(sorted(chance.sample(range(len(text) + 1), 2)))
        segments[span] = (*span, numbers, [chance.choice([None, 0.0, 0.25, 0.75]) for _ in numbers])
    origin = chance.choice(["monitor", "import", "playground"])
    return naive.Made(
        FIRST + timedelta(chance.choice([*range(52), *range(55, 106)])),
        origin,
        chance.choice(PROMPTS),
        "set" if origin == "monitor" and chance.random() < 0.7 else None,
        engine,
        f"{engine}-{chance.randint(1, 2)}",
        text,
        sources,
        list(segments.values()),
        chance.choices(["complete", "cut_off", "blocked", "failed"], [17, 1, 1, 1])[0],
        chance.choice([None, None, f"{engine}-latest"]),
    )


def exported(made, chance):
    sources = [
        Source("google.com", kind="google")
        if domain is None
        else Source(domain or None, page=path and f"https://{domain}{path}")
        for domain, path in made.sources
    ]
    answer = Answer(made.engine, made.text, made.model, sources, [Segment(*each) for each in made.segments])
    row = LedgerRow(
        f"{chance.getrandbits(96):024x}",
        made.origin,
        "x",
        made.engine,
        "c",
        made.finish,
        requested_model=made.requested,
        model=made.model,
        sources_kept=True,
    )
    at = clock.day_start(made.day, ZONE) + chance.choice([0, clock.DAY - 1, chance.randrange(clock.DAY)])
    return Exported(row, answer, made.prompt, made.set_name, at=at)


def chosen(answers, selection, by):
    hides_branded = selection.branded == "exclude" or (selection.branded == "auto" and by == "brand")
    return [
        each
        for each in answers
        if each.finish == "complete"
        and (selection.first or date.min) <= each.day <= (selection.last or date.max)
        and each.origin in (selection.origins or [each.origin])
        and (selection.set_id is None or each.set_name)
        and (selection.tag is None or each.prompt in TAGGED)
        and selection.engine in (None, each.engine)
        and selection.model in (None, each.model)
        and not (hides_branded and each.prompt == "about Acme")
    ]


def owner(by, name):
    return BRANDS[name][1] if by == "brand" else lambda source: source[0] == name


@pytest.fixture
def world(either_database, space):
    chance, workspace = random.Random(5), space()
    set_preferences(workspace.db, time_zone=ZONE.key)
    for name, (sites, _owns) in BRANDS.items():
        brands.save_brand(workspace.db, PROJECT, name, sites, own=name == "Acme")
    prompts.save_set(
        workspace.db, PROJECT, "set", [TaggedPrompt(text, ["tag"] * (text in TAGGED)) for text in PROMPTS[1:]]
    )
    answers = [make(chance) for _ in range(500)]
    with workspace.db.write() as connection:
        restore_calls(connection, PROJECT, [exported(each, chance) for each in answers], True)
    return current_snapshot(workspace, PROJECT), answers


# Each period holds a whole month, for which the snapshot's sums stand in, and parts of others.
PERIOD = (date(2026, 10, 21), date(2026, 12, 5))
SELECTIONS = [
    Selection(),
    Selection(*PERIOD),
    Selection(date(2026, 11, 1), date(2026, 11, 30)),
    Selection(first=PERIOD[0]),
    Selection(*PERIOD, origins=("monitor", "import")),
    Selection(*PERIOD, set_id=1),
    Selection(*PERIOD, tag="tag"),
    Selection(*PERIOD, engine="openai"),
    Selection(*PERIOD, model="gemini-2"),
    Selection(*PERIOD, branded="include"),
    Selection(*PERIOD, branded="exclude"),
    Selection(*PERIOD, ("monitor",), 1, "tag", "gemini", branded="include"),
]


def test_standings(world):
    snapshot, everything = world
    for selection in SELECTIONS:
        for by in ("brand", "domain"):
            answers, scope = chosen(everything, selection, by), Citations(snapshot, selection, by, EVERYONE)
            rows = scope.standings()
            assert scope.totals.answers == len(answers) > 0
            assert {row.name for row in rows} == (
                set(BRANDS) if by == "brand" else {name for each in answers for name in each.domains()}
            )
            for row in rows:
                owns = owner(by, row.name)
                want = naive.metrics(answers, owns)
                assert {name: getattr(row, name) for name in want} == pytest.approx(want, abs=1e-5), (
                    selection,
                    row.name,
                )
                doubtful = ("blog.example", None) if row.name == "Rival" else ()
                assert row.unjudged == sum(doubtful in each.sources for each in answers)
                assert row.rate_max == pytest.approx(
                    naive.rate(answers, lambda each: doubtful in each.sources or any(map(owns, each.sources)))
                )
                rates = [
                    mean(each.values())
                    for each in naive.prompt_rates(answers, lambda each: any(map(owns, each.sources))).values()
                ]
                assert row.low == pytest.approx(
                    level_interval(len(rates), sum(rates), sum(each**2 for each in rates))[0]
                )
                if by == "brand":
                    assert row.mention_rate == pytest.approx(
                        naive.rate(answers, lambda each: row.name.lower() in each.text.lower().split())
                    )
            if by == "domain":
                assert scope.ranking() == [(row.name, pytest.approx(row.rate_min)) for row in rows]
                assert scope.call_ids(scope.citing(rows[0].name), 5)[0] == rows[0].cited


def is_hit(by, name):
    return lambda answer: any(map(owner(by, name), answer.sources))


def test_changes(world):
    snapshot, everything = world
    for selection in (each for each in SELECTIONS if each.previous()):
        for by, name in (("brand", "Acme"), ("brand", "Nobody"), ("domain", "rival.example")):
            comparison = Comparison(Citations(snapshot, selection, by, EVERYONE), selection.previous())
            want = naive.change(
                chosen(everything, selection.previous(), by), chosen(everything, selection, by), is_hit(by, name)
            )
            assert comparison.changes({name: 0.05})[name].difference == pytest.approx(want)
        moved = comparison.movers(2)
        assert moved
        for name, change in moved.items():
            assert change.difference == pytest.approx(
                naive.change(
                    chosen(everything, selection.previous(), by), chosen(everything, selection, by), is_hit(by, name)
                )
            )


def test_trends_leave_gaps_as_gaps(world):
    snapshot, everything = world
    gaps = 0
    for selection in SELECTIONS:
        for grain, by, name in (
            ("day", "brand", "Acme"),
            ("week", "domain", "blog.example"),
            ("month", "brand", "Acme"),
        ):
            trend = Citations(snapshot, selection, by, EVERYONE).trend([name], grain)
            assert sum(point.answers for point in trend.series[name] if point) == len(chosen(everything, selection, by))
            for start, point in zip(trend.starts, trend.series[name], strict=True):
                answers = chosen(everything, selection.within(start, bucket_last(start, grain)), by)
                assert (point and point.rate) == (
                    pytest.approx(naive.rate(answers, is_hit(by, name))) if answers else None
                )
                gaps += point is None
    assert gaps


def test_rates_by_prompt(world):
    snapshot, everything = world
    for selection in SELECTIONS:
        found = Citations(snapshot, selection, "brand", EVERYONE).by_prompt()
        want = naive.prompt_rates(chosen(everything, selection, "brand"), is_hit("brand", "Acme"))
        assert {prompt: rates.get("Acme", (0,))[0] for prompt, rates in found.items()} == pytest.approx(
            {text_id(prompt) if prompt else 0: mean(rates.values()) for prompt, rates in want.items()}
        )
