"""Workspaces of a year's monitoring: 500 prompts in 5 sets, 8 brands, and a long tail of 30,000 domains."""

import os
from random import Random

import msgspec
import numpy as np
from sqlalchemy import func, select

from citelens import clock
from citelens.analytics.findings import find
from citelens.demo import markets, world
from citelens.jobs.analysis import keep_up
from citelens.model.monitoring import TaggedPrompt
from citelens.model.units import text_id
from citelens.settings import load_settings
from citelens.store import brands, budget, calls, prompts
from citelens.store.database import insert_many, save
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL, FINDING, Scan
from citelens.text.mentions import Scanner
from citelens.workspace import open_workspace

PROMPTS, SETS, DOMAINS, FAVOURITES, BATCH = 500, 5, 30_000, 12, 20_000
SAMPLE_PROMPTS = [
    text
    for tagged in (markets.ENGLISH_PROMPTS, markets.JAPANESE_PROMPTS)
    for texts in tagged.values()
    for text in texts
]
COLUMNS = ("id", "key", "at", "origin", "author", "engine", "connection", "prompt_id", "set_id", "status", "latency_ms")
# Brings an answer to about 4.6 domains.
_BOOSTED = ("softreview.example", "openwiki.example", "coupon-farm.example", "cpa-blog.example")
PROJECT = 1
FIXED = {"project_id": PROJECT, "assumed_nano": 0, "budgeted": True, "links_followed": False}


def _template(value):
    """JSON with a `{n}` in place of each domain and the queries' stem."""
    return calls.to_json(value).replace("{", "{{").replace("}", "}}").replace("<<", "{").replace(">>", "}")


def _shapes(workspace, scanner):
    """Real answers and their real findings, into which each row puts domains of its own."""
    random, shapes = Random(1), []
    for number in range(400):
        engine, model = ("openai", "gpt-5.5") if number % 10 == 0 else ("gemini", "gemini-3.8-flash")
        answer = world.compose(random.choice(SAMPLE_PROMPTS), engine, model, random, dict.fromkeys(_BOOSTED, 0.5))
        for index, source in enumerate(answer.sources):
            source.domain = source.title = f"<<{index}>>"
            source.page = source.page and f"https://<<{index}>>/page{number % 7}"
        answer.queries = [f"<<stem>> {query.split()[-1]}" for query in answer.queries]
        *counts, packed, text = calls.answer_values(answer, True)
        values = (*calls.price_values(workspace.prices().price(answer, clock.now())), *counts)
        shapes.append(
            (
                engine,
                len(answer.sources),
                values,
                _template(msgspec.json.decode(packed)),
                text,
                _template(find(answer, scanner)),
            )
        )
    return shapes


def _fill(workspace, size):
    random, database = np.random.default_rng(size), workspace.db
    names = [f"site-{number}.example" for number in range(DOMAINS)]
    popularity = 1 / np.arange(2, DOMAINS + 2)
    popularity /= popularity.sum()
    set_preferences(database, time_zone="Asia/Tokyo", monthly_cap=10**6, daily_cap=10**6)
    brand_names = [*(site.name for site in markets.BRANDS), "Sixth", "Seventh", "Eighth"]
    for number, name in enumerate(brand_names):
        brands.save_brand(database, PROJECT, name, [names[2 * number + 1], names[40 + number]], own=number == 0)
    texts = [f"{SAMPLE_PROMPTS[number % len(SAMPLE_PROMPTS)]} ({number})" for number in range(PROMPTS)]
    for number in range(SETS):
        prompts.save_set(
            database,
            PROJECT,
            f"Set {number}",
            [TaggedPrompt(text, [f"tag {n % 6}"]) for n, text in enumerate(texts[number::SETS])],
        )
    scanner, ids = Scanner(brands.tracked_brands(database, PROJECT)), [text_id(text) for text in texts]
    shapes, favourites = _shapes(workspace, scanner), random.choice(DOMAINS, (PROMPTS, FAVOURITES), p=popularity)
    times = np.linspace(clock.now() - 364 * clock.DAY, clock.now(), size).astype(int).tolist()
    for first in range(0, size, BATCH):
        count = min(BATCH, size - first)
        asked = random.integers(PROMPTS, size=count)
        # Seven citations in ten go to the prompt's own favourites, and the rest anywhere.
        liked = favourites[asked[:, None], random.integers(FAVOURITES, size=(count, 40))]
        drawn = np.where(
            random.random((count, 40)) < 0.7, liked, random.choice(DOMAINS, (count, 40), p=popularity)
        ).tolist()
        rows, findings = [], []
        for offset, (prompt, shape) in enumerate(
            zip(asked.tolist(), random.integers(len(shapes), size=count).tolist(), strict=True)
        ):
            engine, sources, values, packed, text, found = shapes[shape]
            domains, call_id = (
                [names[each] for each in list(dict.fromkeys(drawn[offset]))[:sources]],
                first + offset + 1,
            )
            call = (
                call_id,
                calls.new_key(),
                times[call_id - 1],
                "monitor",
                "local",
                engine,
                engine,
                ids[prompt],
                prompt % SETS + 1,
                "complete",
                2000 + shape * 10,
            )
            rows.append((*call, *FIXED.values(), *values, packed.format(*domains, stem=prompt), text))
            findings.append((call_id, scanner.id, found.format(*domains, stem=prompt)))
        with database.write() as connection:
            save(connection, Scan(id=scanner.id, terms=scanner.terms))
            insert_many(connection, CALL, (*COLUMNS, *FIXED, *calls.PRICE_COLUMNS, *calls.ANSWER_COLUMNS), rows)
            insert_many(connection, FINDING, ("call_id", "scan_id", "body"), findings)
            calls.touch(connection, ((PROJECT, at) for at in times[first : first + count]))
    spend = select(func.min(CALL.c.at), func.sum(CALL.c.tokens_nano + CALL.c.search_nano)).group_by(
        CALL.c.at // calls.QUARTER
    )
    with database.write() as connection:
        for at, nano in connection.execute(spend).all():
            budget.charge(connection, PROJECT, at, nano)


def workspace_at(home):
    """Also makes it the workspace of the commands and dashboards that are started next."""
    os.environ["CITELENS_HOME"] = str(home)
    return open_workspace(load_settings())


def workspace_of(folder, size):
    workspace = workspace_at(folder / str(size))
    if not workspace.db.value(select(func.max(CALL.c.id))):
        _fill(workspace, size)
    keep_up(workspace)
    return workspace
