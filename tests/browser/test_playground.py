import json
import re
from decimal import Decimal

from playwright.sync_api import expect
from sqlalchemy import select

import citelens
from citelens.demo.simulator import Reply
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL
from tests.browser.driving import go, settle
from tests.support import RECORDINGS, body, cited, stored_bytes, wait_until

LIT = re.compile(r"\blit\b")
OWN_FIXTURE = cited(
    ("**東京**は晴れです。", ["tenki.example"]), ("大阪は雨です。", ["ame.example"]), model="gemini-2.5-flash"
)


def japanese_stream():
    recorded = RECORDINGS / "gemini" / "ja-enakai-2.5-flash-01.json"
    response = json.loads(recorded.read_text(encoding="utf-8")) if recorded.exists() else OWN_FIXTURE
    text, last = citelens.read(response).text, response["candidates"][0] | {"content": {"parts": [{"text": ""}]}}
    pieces = [
        {"candidates": [{"content": {"parts": [{"text": text[at : at + 40]}]}}]} for at in range(0, len(text), 40)
    ]
    return citelens.read(response), [*pieces, response | {"candidates": [last]}]


def ask(page, prompt):
    page.get_by_role("textbox", name="Prompt", exact=True).fill(prompt)
    page.get_by_role("button", name="Ask").click()


def test_the_main_job(simulator, serve, tab):
    answer, events = japanese_stream()
    simulator.script.append(Reply(events=events))
    simulator.latency = 6
    dashboard = serve()
    page = go(tab(dashboard), "")
    ask(page, "今日の天気は？")
    page.wait_for_selector(".streaming")

    source = answer.segments[0].sources[0]
    mark, card = page.locator('mark[data-segments~="0"]').first, page.locator(f'.card[data-source="{source}"]')
    mark.hover()
    expect(card).to_have_class(LIT)
    expect(card).to_contain_text(answer.sources[source].domain)
    expect(page.locator(".tip")).to_contain_text("Corroboration")
    expect(go(page, page.url.split("/", 3)[3]).locator(".card").nth(source)).to_contain_text(
        answer.sources[source].domain
    )
    page.get_by_role("button", name="Yes, keep sources").click()
    expect(page.get_by_text("Keep the sources of Gemini answers?")).to_have_count(0)

    dashboard.stop()
    page = go(tab(serve()), "history")
    page.get_by_role("button", name="今日の天気は？").click()
    expect(page.locator(".card").nth(source)).to_contain_text(answer.sources[source].domain)
    assert "call=" in page.url
    expect(go(page, page.url.split("/", 3)[3]).get_by_text("Search Suggestions are never stored.")).to_be_visible()
    expect(go(page, "citations").get_by_role("button", name=answer.sources[source].domain)).to_be_visible()
    expect(go(page, "cost").get_by_role("row", name="gemini-2.5-flash")).to_contain_text("$0.0350")
    assert len(simulator.received) == 1


def test_no_click_rerun_or_reload_pays_twice_and_an_abandoned_call_is_recorded(simulator, space, serve, tab):
    simulator.latency = 4
    page = go(tab(serve()), "")
    page.get_by_role("textbox", name="Prompt", exact=True).fill("Only once")
    page.get_by_role("button", name="Ask").click(click_count=3, delay=60)
    page.wait_for_url(re.compile("asked="))
    page.keyboard.press("r")
    wait_until(lambda: simulator.received)
    page.reload()
    expect(page.get_by_text("Only once").last).to_be_visible()
    page.close()
    wait_until(lambda: space().db.value(select(CALL.c.status)) == "complete")
    assert len(simulator.received) == 1


def test_a_typed_key_stays_in_its_tab_and_errors_keep_the_prompt(simulator, space, serve, tab, monkeypatch):
    for name in (name for name in simulator.environment() if name.endswith("KEY")):
        monkeypatch.delenv(name)
    dashboard = serve()
    page = go(tab(dashboard), "")
    page.get_by_label("Gemini API key").fill("typed-secret")
    page.get_by_role("button", name="Use this key").click()
    simulator.script.extend(
        [Reply(404, {"error": {"message": "![x](https://evil.example/x.png) costs $1 or $2"}}), Reply(break_after=2)]
    )
    ask(page, "First")
    expect(page.get_by_text("Choose another model.")).to_be_visible()
    expect(page.get_by_text("costs $1 or $2")).to_be_visible()
    assert not page.locator("img[src*=evil]").count()
    ask(page, "Second")
    expect(page.get_by_text("broke off before its end")).to_be_visible()
    expect(page.locator(".answer")).to_contain_text("Most small teams")
    set_preferences(space().db, monthly_cap=Decimal("0.01"))
    ask(page, "Third")
    expect(page.get_by_text("Stopped by the budget")).to_contain_text("monthly cap")
    expect(page.get_by_role("textbox", name="Prompt", exact=True)).to_have_value("Third")
    assert [each.headers["x-goog-api-key"] for each in simulator.received] == ["typed-secret"] * 2
    expect(go(tab(dashboard), "").get_by_label("Gemini API key")).to_be_visible()
    assert b"typed-secret" not in stored_bytes(".")


def test_measuring_confidence_asks_again_and_shows_agreement(simulator, keeping, serve, tab):
    steady = ("Sure. ", ["steady.example"])
    simulator.script.extend(
        [Reply(events=[cited(steady, ("Luck.", ["luck.example"]))]), *[Reply(events=[cited(steady)])] * 4]
    )
    page = go(tab(serve()), "")
    ask(page, "Q")
    page.get_by_role("button", name="Measure confidence").click()
    expect(page.locator(".card").first).to_contain_text("5 of 5")
    expect(page.get_by_role("row", name="luck.example").last).to_contain_text("1 of 5")
    page.get_by_role("slider", name="Repeat agreement").fill("2")
    expect(page.locator("mark.weak")).to_have_text("Luck.")
    expect(page.get_by_text("The answer to:")).to_have_count(0)
    page.get_by_role("button", name="Options").click()
    page.get_by_label("System instruction").fill("Be brief")
    page.keyboard.press("Tab")
    expect(page.get_by_text("The answer to:")).to_have_text("The answer to: Q · gemini-3.8-flash")
    assert len(simulator.received) == 5


def test_a_pasted_response_works_by_keyboard_and_runs_nothing(serve, tab):
    script = "<script>parent.hacked = 1</script><img src='https://evil.example/a.png' onerror='parent.hacked = 1'>"
    response = cited(
        ("Strong claim. ", ["a.example", "b.example"]),
        ("Weak claim.", ["b.example"]),
        (f"\n\n{script}\n\n![i](https://evil.example/b.png)", []),
    )
    metadata = response["candidates"][0]["groundingMetadata"]
    metadata["searchEntryPoint"] = {"renderedContent": f"<style>body{{display:none}}</style>{script}"}
    for support, scores in zip(metadata["groundingSupports"], ([0.95, 0.9], [0.3]), strict=True):
        support["confidenceScores"] = scores
    page = tab(serve())
    fetched, frames = [], []
    page.route(re.compile("evil"), lambda route: (fetched.append(route.request.url), route.abort()))
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    go(page, "?view=paste").get_by_role("textbox").fill(json.dumps(response))
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".card")).to_have_count(2)
    settle(page)
    frames.clear()
    page.locator("mark").first.focus()
    expect(page.locator(".card.lit")).to_have_count(2)
    expect(page.locator(".tip")).to_contain_text(re.compile("Gemini confidence.*95%"))
    page.locator(".card").first.focus()
    expect(page.locator("mark.lit")).to_have_text("Strong claim.")
    page.get_by_role("slider", name="Gemini confidence").fill("50")
    expect(page.locator("mark.weak")).to_have_text("Weak claim.")
    assert (frames, fetched, page.evaluate("window.hacked")) == ([], [], None)

    page.get_by_role("button", name="Copy or download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Markdown").click()
    assert download.value.path().read_text().startswith("Strong claim. [1](https://vertexaisearch")


def test_the_answer_stays_on_screen_when_the_database_goes_away(simulator, new_postgres, serve, tab, monkeypatch):
    from sqlalchemy import create_engine, make_url

    url = make_url(new_postgres())
    monkeypatch.setenv("CITELENS_DATABASE_URL", url.render_as_string(hide_password=False))
    simulator.script.append(Reply(events=[body("A paid answer.")], hang=3))
    page = go(tab(serve()), "")
    ask(page, "Q")
    wait_until(lambda: simulator.received)
    with create_engine(
        url.set(drivername="postgresql+psycopg", database="postgres"), isolation_level="AUTOCOMMIT"
    ).connect() as admin:
        admin.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        admin.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{url.database}'"
        )
        expect(page.get_by_text("This answer is not recorded yet")).to_be_visible()
        expect(page.locator(".answer")).to_have_text("A paid answer.")
        admin.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")


def test_compare_live_and_from_history(simulator, keeping, serve, tab):
    page = go(tab(serve()), "compare")
    page.get_by_label("Prompt A").fill("Best accounting software?")
    page.get_by_label("Prompt B").fill("おすすめの会計ソフトは？")
    page.get_by_label("System instruction").last.fill("Be brief")
    page.get_by_role("button", name="Compare").last.click()
    expect(page.locator(".strip")).to_have_count(2)
    expect(page.get_by_role("row", name="Coverage")).to_contain_text(re.compile("real|within noise"))
    expect(page.get_by_text("only B").first).to_be_visible()
    assert len(simulator.received) == 6
    comparison = page.url.split("/", 3)[3]
    expect(go(page, comparison).get_by_label("Prompt B")).to_have_value("おすすめの会計ソフトは？")
    expect(page.get_by_label("System instruction").last).to_have_value("Be brief")
    page.get_by_role("button", name="Get the code").first.click()
    expect(page.get_by_text("generate_content").first).to_be_visible()

    go(page, "history").get_by_role("button", name="Best accounting").first.click()
    page.get_by_role("button", name="Pick to compare").click()
    page.get_by_role("button", name="おすすめの会計").first.click()
    page.get_by_role("button", name="Compare with the one picked").click()
    expect(page.get_by_role("row", name="Answers")).to_contain_text("33")
    go(page, comparison).get_by_role("button", name="Delete this comparison").click()
    page.get_by_role("button", name="Yes, go ahead").click()
    expect(page.get_by_text("Any two stored answers can be compared too")).to_be_visible()
    assert len(simulator.received) == 6
