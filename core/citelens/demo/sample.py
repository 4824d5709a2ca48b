"""Fills a workspace with two clients' simulated monitoring, with something to find on every page."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import product
from random import Random

from msgspec.structs import replace

from citelens import clock
from citelens.demo import markets, world
from citelens.jobs import alerts
from citelens.jobs.analysis import keep_up
from citelens.model.access import LOCAL_AUTHOR
from citelens.model.calls import CallStatus, Origin
from citelens.model.monitoring import UNWANTED, Frequency, Schedule, TaggedPrompt
from citelens.model.projects import Project
from citelens.model.runs import RunKind
from citelens.model.setup import Setup
from citelens.model.units import text_id
from citelens.pricing.estimate import assumed
from citelens.pricing.money import to_nano
from citelens.store import brands, calls, prompts
from citelens.store.database import save
from citelens.store.demo import count_against_caps
from citelens.store.preferences import set_preferences
from citelens.store.projects import living_projects
from citelens.store.runs import latest_of_set
from citelens.store.schedules import add_schedule
from citelens.transfer.export_format import Exported, ExportedRun, LedgerRow
from citelens.transfer.restoring import restore_calls
from citelens.workspace import Workspace

Sets = Mapping[str, Mapping[str, list[str]]]  # by the set's name, and then by tag
Lift = Mapping[str, float]  # see `world.compose`

DAYS = 90
REPEATS = 2
MODEL = "gemini-3.8-flash"
_GEMINI, _GPT = Setup(model=MODEL), Setup(model="gpt-5.5", engine="openai")
_TEAM = "marketing@kumobooks.example"

_SETS = {"English buyers": markets.ENGLISH_PROMPTS, "日本の経理担当者": markets.JAPANESE_PROMPTS}
_CATEGORIES = {
    "softreview.example": "review site",
    "hikaku-lab.example": "review site",
    "keiri-navi.example": "review site",
    "tax-office.example": "government",
    "coupon-farm.example": UNWANTED,
}
_WON, _LOST = markets.JAPANESE_PROMPTS["比較"][0], markets.ENGLISH_PROMPTS["buying"][1]
_QUESTION_REPEATS = 5
_ADVISE = "You advise small businesses. List the leading products, and then what to check."
_ADVISE_IN_JAPANESE = "中小企業の経理担当者に向けて、主な選択肢と選ぶときのポイントを説明してください。"
_COMPARED_DAYS_AGO = 0
_PREFER_OFFICIAL = "Prefer official sources, such as the tax office. Avoid forums and coupon sites."
_OFFICIAL_LIFT = {"tax-office.example": 1.0, "founders-forum.example": -1.0, "coupon-farm.example": -1.0}

_COFFEE_SETS = {"Coffee lovers": markets.COFFEE_PROMPTS}
_COFFEE_WEEKS, _COFFEE_REPEATS = 7, 3


class _Asker:
    """Makes up calls. One seed gives the same answers every time, as long as they are asked for in the same order."""

    def __init__(self, workspace: Workspace, seed: int) -> None:
        self.random, self._prices = Random(seed), workspace.prices()

    def new_key(self) -> str:
        return f"{self.random.getrandbits(96):024x}"

    def ask(self, at: int, prompt: str, setup: Setup, origin: Origin, lift: Lift) -> Exported:
        random, engine, model = self.random, setup.engine, setup.model
        connection = "import" if origin is Origin.IMPORT else engine
        author = _TEAM if origin is Origin.MONITOR else LOCAL_AUTHOR
        row = LedgerRow(self.new_key(), origin, author, engine, connection, CallStatus.COMPLETE, model, model)
        if origin is Origin.MONITOR and random.random() < 0.012:
            row.status, row.problem = CallStatus.FAILED, "overloaded"
            row.searches = row.tokens_nano = row.search_nano = 0
            if random.random() < 0.2:
                row.status, row.problem, row.assumed_nano = CallStatus.UNKNOWN, "timeout", 45_000_000
                row.searches = row.tokens_nano = row.search_nano = None
            return Exported(row, None, prompt, at=at)
        answer = world.compose(prompt, engine, model, random, lift)
        price = self._prices.price(answer, at)
        values = (*calls.answer_values(answer, True), *calls.price_values(price))
        for name, value in zip((*calls.ANSWER_COLUMNS, *calls.PRICE_COLUMNS), values, strict=True):
            if name in row.__struct_fields__:
                setattr(row, name, value)
        row.assumed_nano = assumed(price)
        row.latency_ms = round(random.lognormvariate(7.9, 0.3) + 600 * len(answer.queries))
        return Exported(row, answer, prompt, at=at)

    def monitor(
        self, start: int, sets: Sets, setup: Setup, repeats: int, lift: Callable[[str], Lift]
    ) -> Iterator[Exported]:
        """One run of each set."""
        runs = {
            name: ExportedRun(f"{text_id(f'{name} {start}'):024x}", RunKind.MONITOR, [setup], repeats) for name in sets
        }
        for turn, (repeat, (name, text)) in enumerate(product(range(repeats), _prompts_of(sets))):
            call = self.ask(start + turn * 2000, text, setup, Origin.MONITOR, lift(text))
            yield replace(call, set=name, run=runs[name], variant=0, repeat=repeat)

    def play(self, start: int, prompt: str, run: ExportedRun, variant: int, lift: Lift) -> Iterator[Exported]:
        """The repeats of one setup, in the Playground."""
        setup = run.setups[variant]
        assert setup is not None
        for repeat in range(run.repeats):
            call = self.ask(start + repeat, prompt, setup, Origin.PLAYGROUND, lift)
            yield replace(call, run=run, variant=variant, repeat=repeat)


def _prompts_of(sets: Sets) -> list[tuple[str, str]]:
    """Each with the name of its set."""
    return [(name, text) for name, tagged in sets.items() for texts in tagged.values() for text in texts]


def _lift(days_ago: int, prompt: str) -> dict[str, float]:
    """Our rate climbs in the last month, a rival's slips, and a new site turns up in the last week."""
    absent = (prompt == _WON and days_ago > 20) or (prompt == _LOST and days_ago < 32)
    return {
        markets.OWN.domain: -1 if absent else 0.3 * (days_ago < 28) + 0.5 * (days_ago < 7),
        "quillsum.example": -0.5 * (days_ago < 25),
        "founders-forum.example": -0.7 * (days_ago < 22),
        "ledger-digest.example": 0.22 * (days_ago < 5),
    }


def _playground_calls(
    workspace: Workspace, asker: _Asker, start: int, days_ago: int, setup: Setup
) -> Iterator[Exported]:
    """A question with repeats. Every other one has an instruction, and one is a comparison."""
    everything = _prompts_of(_SETS)
    prompt = everything[days_ago * 7 % len(everything)][1]
    if days_ago % 2:
        setup = replace(setup, system=_ADVISE if prompt.isascii() else _ADVISE_IN_JAPANESE)
    run = ExportedRun(asker.new_key(), RunKind.QUESTION, [setup], _QUESTION_REPEATS)
    lift = _lift(days_ago, prompt)
    if days_ago == _COMPARED_DAYS_AGO:
        run = replace(run, kind=RunKind.COMPARISON, setups=[setup, replace(setup, system=_PREFER_OFFICIAL)])
    yield from asker.play(start, prompt, run, 0, lift)
    if run.kind is RunKind.COMPARISON:
        yield from _Asker(workspace, 8).play(start + run.repeats, prompt, run, 1, lift | _OFFICIAL_LIFT)


def _accounting_calls(workspace: Workspace, now: int) -> Iterator[Exported]:
    asker, everything = _Asker(workspace, 7), _prompts_of(_SETS)
    for days_ago in reversed(range(DAYS)):
        start, lift = now - days_ago * clock.DAY - clock.HOUR, partial(_lift, days_ago)
        # Nothing was running for three days, which leaves a gap in the trend.
        if days_ago in (47, 48, 49):
            continue
        setup = _GEMINI if days_ago < 66 else Setup(model="gemini-3.7-flash")
        yield from asker.monitor(start, _SETS, setup, REPEATS * (4 if days_ago == 12 else 1), lift)
        if days_ago % 7 == 2:
            yield from asker.monitor(start + 600 * clock.SECOND, _SETS, _GPT, 1, lift)
        for turn in range(asker.random.randint(0, 4)):
            prompt, older = asker.random.choice(everything)[1], Setup(model="gemini-2.0-flash")
            yield asker.ask(start - turn * clock.HOUR, prompt, older, Origin.IMPORT, lift(prompt))
        if days_ago % 3 == 0:
            yield from _playground_calls(workspace, asker, start + clock.HOUR // 2, days_ago, setup)


def _coffee_calls(workspace: Workspace, now: int) -> Iterator[Exported]:
    asker = _Asker(workspace, 9)
    for weeks_ago in reversed(range(_COFFEE_WEEKS)):
        start = now - 7 * weeks_ago * clock.DAY - 2 * clock.HOUR
        yield from asker.monitor(start, _COFFEE_SETS, _GEMINI, _COFFEE_REPEATS, lambda _prompt: {})


def _fill_project(
    workspace: Workspace,
    project: Project,
    sites: Sequence[markets.FictionalSite],
    sets: Sets,
    lines: Iterable[Exported],
) -> None:
    """The first of the sites is the client's own brand."""
    database = workspace.db
    for site in sites:
        aliases = [site.japanese_name] if site.japanese_name != site.name else []
        brands.add_brand(database, project.id, site.name, [site.domain], aliases, own=site is sites[0])
    for name, tagged in sets.items():
        listed = [TaggedPrompt(text, [tag]) for tag, texts in tagged.items() for text in texts]
        prompts.save_set(database, project.id, name, listed)
    made = list(lines)
    with database.write() as transaction:
        restore_calls(transaction, project.id, made, True)
        count_against_caps(transaction, project.id)


def _schedule_sets(workspace: Workspace, project: Project, frequency: Frequency) -> None:
    """Each set goes on as it was last run."""
    for set_id in prompts.set_names(workspace.db, project.id):
        latest = latest_of_set(workspace.db, set_id)
        assert latest is not None
        last_day = clock.day_of(latest.run.started_at, workspace.preferences().zone)
        schedule = Schedule(
            project_id=project.id,
            set_id=set_id,
            models=[MODEL],
            repeats=latest.run.repeats,
            frequency=frequency,
            day=last_day.weekday() if frequency is Frequency.WEEKLY else 0,
            author=_TEAM,
            last_at=latest.run.started_at,
            last_run_id=latest.run.id,
        )
        add_schedule(workspace.db, schedule)


def fill(workspace: Workspace) -> None:
    now = clock.now()
    set_preferences(workspace.db, monthly_cap=Decimal(150))
    with workspace.db.write() as transaction:
        accounting = save(transaction, replace(living_projects(transaction)[0], name=markets.OWN.name))
        coffee = Project(key="coffee", name=markets.COFFEE_BRANDS[0].name, monthly_cap_nano=to_nano(Decimal(15)))
        coffee = save(transaction, coffee)

    _fill_project(workspace, accounting, markets.BRANDS, _SETS, _accounting_calls(workspace, now))
    for domain, category in _CATEGORIES.items():
        brands.set_category(workspace.db, accounting.id, domain, category)
    _schedule_sets(workspace, accounting, Frequency.DAILY)

    _fill_project(workspace, coffee, markets.COFFEE_BRANDS, _COFFEE_SETS, _coffee_calls(workspace, now))
    _schedule_sets(workspace, coffee, Frequency.WEEKLY)

    keep_up(workspace)
    alerts.check_citations(workspace, now)
