"""What counts as a mention of a brand, and as a prompt that names one."""

import json
import sqlite3
from contextlib import closing

import pytest

from citelens import clock
from citelens.app.brands import find_brand, find_matches
from citelens.app.context import open_context
from citelens.demo.simulator import Reply
from citelens.jobs.retention import apply_retention
from citelens.model.access import Actor, Role
from citelens.settings import load_settings
from tests.clients import two_projects
from tests.support import ROOT, ask, cited, envelope, store

pytestmark = pytest.mark.usefixtures("keeping")

# For each name: the answers that mention it, and those that do not.
SPELLING = {
    "Elan Cafe": (
        ["Try Élan Café.", "ELAN CAFÉ", "E\u0301lan\u00a0Cafe\u0301", "Elan-Cafe", "ElanCafe"],
        ["Elan Cafes"],
    ),
    "Lévora": (["Levora", "LÉVORA", "levora", "Lévora's range", "Ｌｅｖｏｒａ"], ["Levoras", "Clevora"]),
    "Marlo's": (["Marlo’s", "Marlos", "Marloʼs", "MARLO'S", "Marlo´s"], ["Marlo", "Marlow's"]),
    "LOreal": (["L'Oréal", "L’ORÉAL"], ["Boreal"]),
    "Brightline-IQ": (["Brightline IQ", "BrightlineIQ", "Brightline–IQ", "brightline iq"], ["Brightline"]),
    "Nord-Vik": (["Nord‑Vik", "Nordvik", "Nord\u00adVik"], ["Nord Viking"]),
    "Walmart": (["Wal-Mart", "Walmart™", "Walmart®", "Walmart²", "Walmart-owned", "Walmart[1]"], ["Walmart2"]),
    "Kestrel Labs": (
        ["**Kestrel** Labs", "Kestrel\nLabs", "`Kestrel Labs`", "[Kestrel Labs](https://x.net)"],
        ["- Kestrel\n- Labs", "| Kestrel | Labs |\n|-|-|", "Kestrel, Labs", "Kestrel. Labs"],
    ),
    "Ørsted": (["Orsted"], []),
    "Weißbräu": (["Weissbrau", "WEISSBRÄU"], []),
    "İpek": (["ipek", "İ: IPEK"], []),
    "Johnson & Johnson": (["Johnson and Johnson", "Johnson&Johnson", "Johnson &amp; Johnson"], ["Johnson"]),
    "AT&T": (["AT & T", "at&t"], ["att", "at t"]),
    "Dr Martens": (["Dr. Martens"], []),
    "J.Crew": (["J. Crew", "JCrew"], []),
    "Yahoo! JAPAN": (["Yahoo Japan", "Yahoo！JAPANで"], []),
    "C++": (["I like c++17", "C++."], ["C and C#"]),
    ".NET": (["Use .NET 8"], ["the NET result"]),
    "7-Eleven": (["7 Eleven", "7Eleven"], ["17-Eleven"]),
    "SmartHR": (["Smart HR", "smarthr"], ["smart HR tools"]),
    "Salesforce": (["salesforce"], ["your sales force", "Sales Force Automation"]),
    "Shell": (["Shell's"], ["She'll go", "a shell"]),
    "Don": (["Don sells it"], ["Don't"]),
}
LEGAL_FORMS = {
    "QZ Coatings LLC": (["QZ Coatings", "QZ Coatings, L.L.C.", "QZ Coatings Inc."], ["QZ"]),
    "Acme, Inc.": (["Acme", "acme", "Acme Corp"], ["Inc."]),
    "Borea Co., Ltd.": (["Borea"], []),
    "Cinder Co.,Ltd": (["Cinder"], ["a cinder block"]),
    "Vantor GmbH & Co. KG": (["Vantor"], []),
    "Nestlé S.A.": (["Nestle"], ["they nestle"]),
    "Tiffany & Co.": (["Tiffany"], []),
    "Ford Motor Company": (["Ford Motor"], []),
    "The Honest Company": (["The Honest Company"], ["The Honest Truth"]),
    "The Home Depot, Inc.": (["at Home Depot", "the Home Depot", "The Home Depot"], ["a home depot"]),
    "The North Face": (["North Face jackets", "TheNorthFace"], ["the north face of the Eiger"]),
    "The Coca-Cola Company": (["Coca-Cola"], []),
    "The Gap, Inc.": (["at Gap"], ["mind the gap"]),
    "The Times": (["in the Times"], ["Times Square", "the times"]),
    "Amazon.com, Inc.": (["on Amazon.", "Amazon.com"], ["https://amazon.com/a", "amazon.de"]),
    "The Limited": (["The Limited"], ["The end"]),
    "Costco": (["Costco"], ["Cost"]),
    "株式会社メルカリ": (["メルカリで売る", "(株)メルカリ", "メルカリ株式会社"], []),
    "サイボウズ　株式会社": (["サイボウズの製品"], []),
    "㈱良品計画": (["良品計画は"], []),
    "合同会社DMM": (["DMMの"], []),
    "一般社団法人クモ協会": (["クモ協会"], []),
    "ソラリスInc.": (["ソラリスは"], []),
    "株式会社光": (["光は老舗です", "株式会社光の", "光株式会社"], ["観光地", "光熱費"]),
}
JAPANESE = {
    "フリー": (
        ["フリーは便利", "フリー会計", "「フリー」", "ﾌﾘｰ", "弥生・フリー・マネー"],
        ["フリーランス", "バリアフリー"],
    ),
    "ライン": (["ラインで送る", "オンラインならライン"], ["オンラインで", "ｵﾝﾗｲﾝ", "ラインナップ", "ボーダーライン"]),
    "ソニ": ([], ["ソニー"]),
    "バス": (["ﾊﾞｽ", "ハ\u3099ス"], ["パス", "ハス"]),
    "マネーフォワード": (["マネー・フォワード", "マネー フォワード", "ﾏﾈｰ･ﾌｫﾜｰﾄﾞ"], []),
    "コカ・コーラ": (["コカコーラ", "コカ･コーラ"], []),
    "セブン-イレブン": (["セブンイレブン", "セブン‐イレブン", "セブン・イレブン", "セブンーイレブン"], []),
    "ローソンーストア": (["ローソンストア", "ロ－ソン－ストア"], ["ロソンストア"]),
    "ミニ-ストップ": (["ミニーストップ", "ミニ―ストップ"], []),
    "楽天": (["おすすめは楽天とfreeeです", "楽天市場", "楽天カード"], []),
    "楽天Pay": (["楽天 Pay", "楽天ｐａｙ"], ["楽天PayPay"]),
    "freee": (["おすすめは楽天とfreeeです", "ＦＲＥＥＥ会計", "Freee", "Try freee."], ["free", "freeee"]),
    "삼성": (["삼성은"], []),
}
EVERYDAY_WORDS = {
    "Zoom": (
        ["Zoom is good", "ZOOM", "Use zoom in Zoom", "Zoom, the app", "Zoom in 2024", "Give Zoom a try"],
        ["You can zoom in on each tile.", "optical zoom", "光学zoomの倍率", "zoom", "Lost? Zoom in on the map."],
    ),
    "Go": (["Google, then Go."], ["Where should I go?", "Google and Ergo", "a go-to tool", "Go to the shop."]),
    "Workday": (["Workday HCM"], ["After a long workday"]),
    "Asana": (["Asana is good"], ["Practise asana daily"]),
    "Google": (["google"], []),
    "Notion": (["Notion AI"], ["the notion that"]),
    "Slack": (["Slack-based"], ["cut some slack"]),
    "Best Buy": (["at Best Buy", "BestBuy", "bestbuy"], ["the best buy", "Best buy for the money"]),
    "Bank of America": (["Bank of America", "bank of america"], []),
    "OpenDoor": (["Opendoor", "Open Door"], ["an open door", "Open door policy"]),
    "mint": (["mint is an app", "Mint"], []),
    "Kumo Books": (["kumo books"], []),
    "iPhone": (["iphone", "IPHONE"], []),
}
ADDRESSES = {
    "Acme": (
        ["Acme (acme.com)", "Try Acme.It works", "Acme/Borea", "https://x.net/を見るとAcmeが", "Acme.js", "@acme"],
        [
            "([acme.com](https://acme.com/k))",
            "See acme.com.",
            "Acme.com",
            "ACME.CO.JP",
            "詳しくはacme.jpへ",
            "shop.acme.io",
        ],
    ),
    "Borea": (
        ["https://x.net Borea", "(https://x.net/a)Borea"],
        ["https://reviews.net/borea-kettle-test", "<https://x.net/?q=Borea>", "reviews.net/Borea", "borea@x.net"],
    ),
    "Cinder": (
        [],
        [
            "www.Cinder.io/kettles",
            "help@Cinder.io",
            "www.Cinder.Com",
            "https://x.org/wiki/Ash_(Cinder)",
            "ｗｗｗ．Ｃｉｎｄｅｒ．ｉｏ",
        ],
    ),
    "Dune": (["[Dune](https://x.net)"], ["[this test](https://x.net/Dune)", "http://localhost:80/Dune"]),
    "楽天": (["https://x.jp/aを見ると楽天が", "x.jpと楽天"], ["https://ja.wikipedia.org/wiki/楽天"]),
    "Booking.com": (
        ["Try Booking.com.", "booking.com"],
        ["https://booking.com/a", "www.booking.com", "Booking is easy"],
    ),
    "価格.com": (["価格.comで比べる"], ["価格は"]),
    "Node": (["Node.js"], []),
}


def answer(text, prompt="A question", sites=("other.example",), **more):
    return envelope(cited((text, list(sites))), prompt, **more)


def brand_rows(cli, *options):
    report = json.loads(cli("report", "share", "--by", "brand", "--json", *options).out)
    return report["answers"], {row["name"]: row for row in report["rows"]}


def mention_rate(cli, name):
    return brand_rows(cli)[1][name]["mention_rate"]


def matches(cli, name, *options):
    return json.loads(cli("brands", "matches", name, "--json", *options).out)


@pytest.mark.parametrize(
    "table",
    [SPELLING, LEGAL_FORMS, JAPANESE, EVERYDAY_WORDS, ADDRESSES],
    ids=["spelling", "legal forms", "japanese", "everyday words", "addresses"],
)
def test_what_is_a_mention(space, cli, table):
    wrong = []
    for number, (name, (mentions, others)) in enumerate(table.items()):
        cli("brands", "add", name, "--domain", f"brand{number}.example")
        for text in (*mentions, *others):
            store(space(), [answer(text, id=name)])
            if matches(cli, name, "--latest", 1)["mentioning"] != (text in mentions):
                wrong.append((name, text))
    assert wrong == []


def test_reports_count_by_the_same_rules(space, cli):
    mentioned = ["Elan Cafe", "Lévora", "Marlo's", "Brightline-IQ", "QZ Coatings LLC", "Kestrel Labs", "Nord-Vik"]
    absent = ["Acme", "Borea", "Cinder", "Dune", "Zoom", "ライン", "フリー"]
    text = (
        "Try Élan Café, Levora or Marlo’s. Also Brightline IQ, QZ Coatings, **Kestrel** Labs and Nord‑Vik. "
        "Details: [acme.com](https://acme.com/k), https://reviews.net/borea-kettle-test and www.cinder.io/kettles, "
        "or [this test](https://x.net/dune). You can zoom in. フリーランスもオンラインで使えます。"
    )
    store(space(), [answer(text)])
    for number, name in enumerate(mentioned + absent):
        cli("brands", "add", name, "--domain", f"brand{number}.example")
    rates = {name: row["mention_rate"] for name, row in brand_rows(cli)[1].items()}
    assert rates == dict.fromkeys(mentioned, 1) | dict.fromkeys(absent, 0)


def test_only_prompts_that_name_a_brand_are_left_out(space, cli):
    for name, domain in (("Acme", "acme.com"), ("Go", "go.dev"), ("ライン", "line.me"), ("Slack", "slack.com")):
        cli("brands", "add", name, "--domain", domain)
    store(space(), [answer("Alpha.", "What is a good kettle?", ["acme.com"])])
    store(
        space(), [answer("Alpha.", each) for each in ("Where should I go for kettles?", "オンラインで買えるケトルは？")]
    )
    branded = [
        "is acme any good",
        "Go or Rust?",
        "ラインの料金は？",
        "slackの使い方",
        "What is on https://www.acme.com/k?",
    ]
    store(space(), [answer("Alpha.", prompt) for prompt in branded])
    answers, rows = brand_rows(cli)
    assert (answers, rows["Acme"]["rate"]) == (3, pytest.approx(1 / 3))
    assert brand_rows(cli, "--include-branded")[0] == 8
    assert matches(cli, "Acme")["branded_prompts"] == [branded[4], branded[0]]


PROMPTS = {
    "Workday": (
        ["Workday pricing", "Is Workday hard to learn?", "workday vs sap", "Workday HCM setup"],
        ["Best desk chair for a long workday?", "Workday lunch ideas", "Chairs For A Long Workday"],
    ),
    "Asana": (
        ["Asana project templates", "is asana any good", "an asana alternative", "the price of asana"],
        ["Which asana helps my back?", "How To Hold A Hard Asana"],
    ),
    "Target": (
        ["Kettles at Target", "Target's return policy", "Target near me", "Target", "Targetの店舗"],
        ["Target audience research tools?", "I sell tea. Target market ideas?", "Is Target Audience Research Useful?"],
    ),
    "Go": (
        ["Go or Rust?", "Rust vs. Go", "Why learn Go?"],
        ["Go to market tools for startups?", "Where To Go?", "Best Go-To-Market tools"],
    ),
    "Box": (
        ["Box vs Dropbox", "Best Box Alternatives", "Is BOX safe for files?"],
        ["Best Box Fans For Summer", "Best Box Fans for Summer", "BEST BOX FANS", '1. "Box fans" for summer'],
    ),
    "Zoom": (
        [
            "Is Zoom better than Teams?",
            "Is Zoom Better Than Teams?",
            "How To Use Zoom",
            "Zoom keeps crashing",
            "Zoom, Meet or Teams?",
        ],
        ["Optical Zoom Vs Digital Zoom", "a camera with zoom", "Zoom lenses for birds?"],
    ),
    "Best Buy": (["Best Buy opening hours"], ["Best buy for students?"]),
    "Kumo": (["Kumo setup guide", "Best Kumo Tips", "a good kumo guide"], []),
}


def test_a_capital_that_any_word_would_have_does_not_make_a_prompt_branded(space, cli):
    store(space(), [answer("Alpha.", prompt) for both in PROMPTS.values() for prompts in both for prompt in prompts])
    for number, (name, (branded, _others)) in enumerate(PROMPTS.items()):
        cli("brands", "add", name, "--domain", f"brand{number}.example")
        assert sorted(matches(cli, name)["branded_prompts"]) == sorted(branded)
    assert brand_rows(cli)[0] == sum(len(others) for _branded, others in PROMPTS.values())


def test_what_matched_is_shown_and_can_be_excluded(either_database, space, cli):
    texts = ["LINE is a chat app. LINE!", "Use LINE.", "Line up here.", "The Yamanote Line is slow.", "Nothing."]
    store(space(), [*map(answer, texts), answer("Nothing.", "Is the Yamanote Line slow?")])
    cli("brands", "add", "LINE", "--domain", "line.me")
    found = matches(cli, "line")
    assert (found["searched"], found["mentioning"], found["branded_prompts"]) == (6, 4, ["Is the Yamanote Line slow?"])
    assert found["spellings"] == [
        {"text": "LINE", "answers": 2, "examples": [texts[1], texts[0]]},
        {"text": "Line", "answers": 2, "examples": [texts[3], texts[2]]},
    ]
    assert "Line (2)\n  The Yamanote Line is slow." in cli("brands", "matches", "LINE").out
    assert (brand_rows(cli)[0], mention_rate(cli, "LINE")) == (5, pytest.approx(4 / 5))

    cli("brands", "exclude", "LINE", "yamanote-line")
    assert (brand_rows(cli)[0], mention_rate(cli, "LINE")) == (6, pytest.approx(3 / 5 / 2))
    cli("brands", "exclude", "LINE", "Line")
    assert mention_rate(cli, "LINE") == pytest.approx(2 / 5 / 2)
    assert json.loads(cli("brands", "list", "--json").out)[0]["exclusions"] == ["yamanote-line", "Line"]
    cli("brands", "exclude", "LINE", "Line", "yamanote-line", "--undo")
    assert mention_rate(cli, "LINE") == pytest.approx(4 / 5)

    assert "nothing to exclude" in cli("brands", "exclude", "LINE", "online", status=1).err
    assert "is not excluded" in cli("brands", "exclude", "LINE", "Line", "--undo", status=1).err


def test_an_exclusion_is_one_brands_and_covers_only_its_phrase(space, cli):
    store(space(), map(answer, ["東京都の店", "東京都と京都の店"]))
    cli("brands", "add", "京都", "--domain", "a.example")
    cli("brands", "add", "Kyoto", "--domain", "b.example", "--alias", "京都")
    cli("brands", "exclude", "京都", "東京都")
    assert (mention_rate(cli, "京都"), mention_rate(cli, "Kyoto")) == (0.5, 1)


def test_erased_answers_keep_their_mentions_when_the_rules_change(space, cli):
    store(space(), [answer("Zoom in here.", time="2020-01-01"), answer("Zoom in there.", time=clock.now())])
    cli("brands", "add", "Zoom", "--domain", "zoom.us")
    assert apply_retention(space(), clock.now()) == 1
    cli("brands", "exclude", "Zoom", "zoom in")
    assert mention_rate(cli, "Zoom") == 0.5


def test_answers_that_the_first_release_searched_follow_the_new_rules_unless_erased(space, cli):
    home = load_settings().home
    home.mkdir()
    with closing(sqlite3.connect(home / "citelens.db")) as database, database:
        database.executescript((ROOT / "tests/schemas/0001.sql").read_text(encoding="utf-8"))
        # Both answers count as mentions, and one is erased. The aliases were stored, and searched for, as one.
        database.execute("""UPDATE brand SET name = 'ライン株式会社', aliases = '["LINE、ライン"]'""")
        database.execute("""UPDATE scan SET terms = '["line、ライン", "ライン株式会社"]'""")
        database.execute("""UPDATE finding SET body = json_set(body, '$.mentions', json('["ライン株式会社"]'))""")
        database.execute("UPDATE call SET text = 'オンラインで使えます。' WHERE id = 2")
    assert mention_rate(cli, "ライン株式会社") == 0.5


def test_what_matched_leaves_out_other_projects_and_other_peoples_private_answers(simulator, space, cli):
    cli("brands", "add", "Acme", "--domain", "acme.example")
    for author in ("me@x.example", "you@x.example"):
        simulator.script.append(Reply(events=[cited((f"Acme suits {author[:3]}.", ["a.example"]))]))
        ask(space(), f"Is Acme right for {author[:3]}?", author=author)
    _first, second = two_projects(space())
    store(space(), [envelope(cited(("Acme is elsewhere.", ["a.example"])), "Acme?")], second.project.id)
    me = open_context(space(), Actor("me@x.example", Role.MEMBER), None)
    found = find_matches(me, find_brand(me, "Acme").id)
    assert (found.searched, found.branded_prompts) == (1, ["Is Acme right for me@?"])
    assert [str(example) for example in found.spellings[0].examples] == ["Acme suits me@."]
