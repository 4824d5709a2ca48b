"""Fills a workspace with 90 days of simulated monitoring, with something to find on every page."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from random import Random

from sqlalchemy import select

from citelens import clock
from citelens.analytics.snapshot import Snapshot
from citelens.demo import world
from citelens.jobs import alerts, runs
from citelens.model.access import LOCAL_AUTHOR
from citelens.model.calls import Origin
from citelens.model.monitoring import UNWANTED, Schedule, TaggedPrompt
from citelens.model.projects import TODO_PROJECT
from citelens.pricing.estimate import assumed
from citelens.store import brands, budget, calls, prompts
from citelens.store.ledger import cost_of
from citelens.store.preferences import set_preferences
from citelens.store.schedules import add_schedule
from citelens.store.tables import CALL, RUN, SCHEDULE, SLOT
from citelens.transfer.exporting import Exported, LedgerRow, restore_calls
from citelens.workspace import Workspace

DAYS = 90
REPEATS = 2
MODEL = "gemini-3.8-flash"
SETS = {"English buyers": world.ENGLISH_PROMPTS, "日本の経理担当者": world.JAPANESE_PROMPTS}
_WON, _LOST = world.JAPANESE_PROMPTS["比較"][0], world.ENGLISH_PROMPTS["buying"][1]
_TEAM = "marketing@kumobooks.example"


def _lift(days_ago: int, prompt: str) -> dict[str, float]:
    """Our rate climbs in the last month, a rival's slips, and a new site turns up in the last week."""
    absent = (prompt == _WON and days_ago > 20) or (prompt == _LOST and days_ago < 32)
    return {
        world.OWN.domain: -1 if absent else 0.3 * (days_ago < 28) + 0.5 * (days_ago < 7),
        "quillsum.example": -0.5 * (days_ago < 25),
        "founders-forum.example": -0.7 * (days_ago < 22),
        "ledger-digest.example": 0.22 * (days_ago < 5),
    }


def _calls(workspace: Workspace, now: int) -> Iterator[Exported]:
    random, prices = Random(7), workspace.prices()

    def call(
        at: int, prompt: str, model: str, origin: Origin, set_name: str | None = None, batch: str | None = None
    ) -> Exported:
        engine = "gemini" if "gemini" in model else "openai"
        connection = "import" if origin == "import" else engine
        author = _TEAM if origin == "monitor" else LOCAL_AUTHOR
        row = LedgerRow(f"{random.getrandbits(96):024x}", origin, author, engine, connection, "complete", model, model)
        if origin == "monitor" and random.random() < 0.012:
            row.status, row.problem, row.searches, row.tokens_nano, row.search_nano = "failed", "overloaded", 0, 0, 0
            if random.random() < 0.2:
                row.status, row.problem, row.assumed_nano = "unknown", "timeout", 45_000_000
                row.searches = row.tokens_nano = row.search_nano = None
            return Exported(row, None, prompt, set_name, at=at)
        answer = world.compose(prompt, engine, model, random, _lift((now - at) // clock.DAY, prompt))
        price = prices.price(answer, at)
        values = (*calls.answer_values(answer, True), *calls.price_values(price))
        for name, value in zip((*calls.ANSWER_COLUMNS, *calls.PRICE_COLUMNS), values, strict=True):
            if name in row.__struct_fields__:
                setattr(row, name, value)
        row.assumed_nano = assumed(price)
        row.latency_ms = round(random.lognormvariate(7.9, 0.3) + 600 * len(answer.queries))
        return Exported(row, answer, prompt, set_name, at=at)

    everything = [(name, text) for name, tagged in SETS.items() for texts in tagged.values() for text in texts]
    for days_ago in reversed(range(DAYS)):
        start = now - days_ago * clock.DAY - clock.HOUR
        # Nothing was running for three days, which leaves a gap in the trend.
        if days_ago in (47, 48, 49):
            continue
        model = MODEL if days_ago < 66 else "gemini-3.7-flash"
        repeats = REPEATS * (4 if days_ago == 12 else 1)
        for turn, (_repeat, (name, text)) in enumerate(product(range(repeats), everything)):
            yield call(start + turn * 2000, text, model, Origin.MONITOR, name)
        if days_ago % 7 == 2:
            for turn, (name, text) in enumerate(everything):
                yield call(start + (300 + turn) * 2000, text, "gpt-5.5", Origin.MONITOR, name)
        for turn in range(random.randint(0, 4)):
            yield call(start - turn * clock.HOUR, random.choice(everything)[1], "gemini-2.0-flash", Origin.IMPORT)
        if days_ago % 3 == 0:
            text, batch = everything[days_ago * 7 % len(everything)][1], f"{random.getrandbits(96):024x}"
            for turn in range(5):
                yield call(start + clock.HOUR // 2 + turn, text, model, Origin.PLAYGROUND, batch=batch)


def _add_last_run(workspace: Workspace, set_id: int, now: int) -> None:
    """A daily schedule, and the run that its latest calls belong to."""
    started = now - clock.HOUR
    schedule = add_schedule(
        workspace.db,
        Schedule(
            project_id=TODO_PROJECT, set_id=set_id, models=[MODEL], repeats=REPEATS, frequency="daily", author=_TEAM
        ),
    )
    run_id = runs.start_run(workspace, TODO_PROJECT, set_id, [MODEL], REPEATS, _TEAM).id
    latest = workspace.db.rows(select(CALL).where(CALL.c.set_id == set_id, CALL.c.at >= started))
    repeat: Counter[int] = Counter()
    with workspace.db.write() as connection:
        for call in latest:
            slot = (
                SLOT.c.run_id == run_id,
                SLOT.c.prompt_id == call.prompt_id,
                SLOT.c.repeat == repeat[call.prompt_id],
            )
            state = "done" if call.status == "complete" else "failed"
            connection.execute(SLOT.update().where(*slot).values(state=state, call_id=call.id, problem=call.problem))
            repeat[call.prompt_id] += 1
        ended = {
            "state": "finished",
            "started_at": started,
            "finished_at": latest[-1].at,
            "spent_nano": sum(map(cost_of, latest)),
        }
        connection.execute(RUN.update().where(RUN.c.id == run_id), ended)
        connection.execute(
            SCHEDULE.update().where(SCHEDULE.c.id == schedule.id), {"last_at": started, "last_run_id": run_id}
        )


def fill(workspace: Workspace) -> None:
    database, now = workspace.db, clock.now()
    set_preferences(database, monthly_cap=Decimal(150))
    for site in world.BRANDS:
        aliases = [site.japanese_name] * (site.japanese_name != site.name)
        brands.save_brand(database, TODO_PROJECT, site.name, [site.domain], aliases, own=site is world.OWN)
    for category, domains in {
        "review site": ("softreview", "hikaku-lab", "keiri-navi"),
        "government": ("tax-office",),
        UNWANTED: ("coupon-farm",),
    }.items():
        for domain in domains:
            brands.set_category(database, TODO_PROJECT, f"{domain}.example", category)
    for name, tagged in SETS.items():
        prompts.save_set(
            database, TODO_PROJECT, name, [TaggedPrompt(text, [tag]) for tag, texts in tagged.items() for text in texts]
        )

    lines = list(_calls(workspace, now))
    spend: Counter[int] = Counter()
    for line in lines:
        if line.call.origin != "import" and line.at > now - 32 * clock.DAY:
            spend[line.at // calls.QUARTER] += cost_of(line.call)
    with database.write() as connection:
        restore_calls(connection, TODO_PROJECT, lines, True)
        connection.execute(CALL.update().where(CALL.c.origin != "import").values(budgeted=True))
        for quarter, nano in spend.items():
            budget.charge(connection, TODO_PROJECT, quarter * calls.QUARTER, nano)
    for set_id in prompts.set_names(database, TODO_PROJECT):
        _add_last_run(workspace, set_id, now)
    Snapshot(workspace)
    alerts.check_citations(workspace, now)
