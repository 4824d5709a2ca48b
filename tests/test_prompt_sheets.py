"""No heading or title becomes a paid prompt, and no set is deleted while its run spends on."""

import io
import json
from pathlib import Path

import openpyxl
import pytest

from citelens.app import prompts
from citelens.app.opening import open_for_operator
from citelens.jobs import runs
from citelens.model.monitoring import TaggedPrompt
from citelens.store.runs import progress_of
from tests.support import PROJECT
from tests.test_prompt_files import workbook

KETTLES = ["fastest kettle", "kettle, quiet", "travel kettle"]
QUESTIONS = ["Which kettle is fastest?", "Is there a quiet kettle?", "What kettle suits travel?"]
JAPANESE = ["おすすめの会計ソフトは？", "請求書の作り方を教えて", "経費精算を楽にしたい"]
KEYWORDS = ["会計ソフト おすすめ", "請求書 作り方", "経費精算 アプリ"]
CONSOLE = 'fastest kettle,12,900,1.33%,11.2\n"kettle, quiet",3,150,2%,14\ntravel kettle,0,420,0%,22.5\n'
TWO_COLUMNS = 'fastest kettle,12\n"kettle, quiet",3\ntravel kettle,0\n'
COMMENTS = "# ------\n# Queries\n# ------\n#\n# Start date: 20270101\n"
TRENDS = """Category: All categories
"kettle: (1/4/26 - 1/4/27, Japan)"

TOP
fastest kettle,100
"kettle, quiet",50

RISING
travel kettle,Breakout
"""
FIRST_PROMPTS = [
    ("Compare steel and glass kettles", QUESTIONS),
    ("what is the best kettle", QUESTIONS),
    ("What questions should I ask a kettle maker?", QUESTIONS),
    ("best kettle 2027", KETTLES),
    ("customer service software", KETTLES),
    ("2027年 会計ソフト 比較", KEYWORDS),
    ("顧客管理 アプリ", KEYWORDS),
    ("1万円以下の会計ソフトを教えてください。", JAPANESE),
]
HEADINGS = [
    *((top, QUESTIONS) for top in ("What customers ask", "Questions to track.", "Please ask the following questions.")),
    *((top, KETTLES) for top in ("user input", "What people search for", "kettle report january 2027")),
    *((top, KEYWORDS) for top in ("2027年1月 ケトル調査", "調査 テーマ")),
    ("質問は以下のとおりです。", JAPANESE),
    ("Utterance", QUESTIONS[:1]),
]


def listed(top, texts, row="{}"):
    return "\n".join([*([top] if top else []), *map(row.format, texts)]) + "\n"


def add(cli, name, data, *options, status=0):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    output = cli("prompts", "add", name, "--set", "s", *options, status=status)
    if status:
        assert json.loads(cli("prompts", "list", "--json").out) == []
        return output.err
    found = json.loads(cli("prompts", "list", "--set", "s", "--json").out)
    assert not any(each["tags"] for each in found)
    return [each["text"] for each in found]


CLEAR = [
    ("Top queries,Clicks,Impressions,CTR,Position\n" + CONSOLE, KETTLES),
    ("上位のクエリ,クリック数,表示回数,CTR,掲載順位\n" + CONSOLE, KETTLES),
    ("Häufigste Suchanfragen,Klicks,Impressionen,CTR,Position\n" + CONSOLE, KETTLES),
    ("Top queries,Clicks\n" + TWO_COLUMNS, KETTLES),
    ("Search terms report\nSearch term,Clicks\n" + TWO_COLUMNS, KETTLES),
    ("Search term,Clicks\n" + TWO_COLUMNS + "Total: Account,15\n", KETTLES),
    (workbook([["query", "clicks"], *([text, 1, "a note at the side"] for text in KETTLES)]), KETTLES),
    (listed("Customer question", QUESTIONS), QUESTIONS),
    (listed("Search term", KETTLES), KETTLES),
    (listed("想定質問", JAPANESE), JAPANESE),
    (listed("No,想定質問,担当", JAPANESE, "1,{},営業企画部の山田と佐藤と鈴木"), JAPANESE),
    (listed("Prompts\nCustomer question", QUESTIONS), QUESTIONS),
    (f"{COMMENTS}Organic Google Search query,Clicks\n{TWO_COLUMNS},15,Grand total\n", KETTLES),
    (f"{COMMENTS}Nth day,Users\n0,5\n\n{COMMENTS}Search term,Users\n{TWO_COLUMNS}".replace("\n", "\r\n"), KETTLES),
    (TRENDS, KETTLES),
    (listed("prompt,note\nプロンプト,備考", JAPANESE, "{},後で"), JAPANESE),
    *((listed(first, texts), [first, *texts]) for first, texts in FIRST_PROMPTS),
    *((listed("", texts), texts) for texts in (QUESTIONS, KETTLES, JAPANESE, KEYWORDS)),
]


@pytest.mark.parametrize(("text", "texts"), CLEAR, ids=range(len(CLEAR)))
def test_clear_sheets_need_no_option(cli, text, texts):
    assert add(cli, "p.csv", text) == texts


DOUBTFUL = [
    *(("p.csv", listed(top, texts), ["--header", "1"], texts) for top, texts in HEADINGS),
    ("p.csv", listed("customer need,persona", KEYWORDS, "{},student"), ["--column", "customer need"], KEYWORDS),
    ("p.csv", listed("悩み 相談,担当", KEYWORDS, "{},田中"), ["--column", "悩み 相談"], KEYWORDS),
    ("p.csv", "Country,Clicks\nJapan,3\nPeru,2\n", ["--column", "Country"], ["Japan", "Peru"]),
    ("p.txt", listed("Spring campaign", QUESTIONS), ["--header", "1"], QUESTIONS),
    ("p.txt", listed("Everything that we want to watch in spring 2027", QUESTIONS), ["--header", "1"], QUESTIONS),
    ("p.txt", listed("2027年の監視リスト", KEYWORDS), ["--header", "1"], KEYWORDS),
    ("p.csv", listed("聞きたいこと", JAPANESE), ["--column", "聞きたいこと"], JAPANESE),
    ("p.csv", listed("語句", KEYWORDS), ["--column", "語句"], KEYWORDS),
    ("p.csv", listed("Our wording", KETTLES), ["--column", "our wording"], KETTLES),
    ("p.txt", listed("interview questions", KETTLES), ["--header", "0"], ["interview questions", *KETTLES]),
    ("p.csv", listed("Keyword,What they ask", QUESTIONS, "kettle,{}"), ["--column", "What they ask"], QUESTIONS),
    ("p.csv", listed("Question,Wording", QUESTIONS, "1,{}"), ["--column", "2"], QUESTIONS),
    ("p.csv", listed("Keyword,Customer question", QUESTIONS, "kettle,{}"), ["--column", "2"], QUESTIONS),
    ("p.csv", listed("Plan\nteam;ask;note", QUESTIONS, "SEO;{};later"), ["--column", "ask"], QUESTIONS),
    ("p.csv", listed("Prompts\nask,note", QUESTIONS, "{},later"), ["--column", "ask"], QUESTIONS),
    ("p.txt", "東京,天気\n大阪,天気\n", ["--whole-lines"], ["東京,天気", "大阪,天気"]),
    ("p.xlsx", workbook([["query"], ["One"]], [["query"], ["Two"]]), ["--sheet", "Sheet2"], ["Two"]),
]


@pytest.mark.parametrize(("name", "data", "options", "texts"), DOUBTFUL, ids=range(len(DOUBTFUL)))
def test_a_doubt_is_refused_until_an_option_settles_it(cli, name, data, options, texts):
    assert options[0] in add(cli, name, data, status=1)
    assert add(cli, name, data, *options) == texts


@pytest.mark.parametrize("column", ["Query", "0", "9"])
def test_a_wrong_column_lists_the_right_ones(cli, column):
    message = add(cli, "p.csv", "Top queries,Clicks\n" + TWO_COLUMNS, "--column", column, status=1)
    assert "The columns are: 1 “Top queries”, 2 “Clicks”." in message


def test_a_merged_cell_tags_each_of_its_rows(cli):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook([["Plan"], ["category", "prompt"], ["Speed", "One"], [None, "Two"], [None, "Three"]]))
    )
    for cells in ("A1:B1", "A3:A4"):
        book.worksheets[-1].merge_cells(cells)
    book.save("p.xlsx")
    cli("prompts", "add", "p.xlsx", "--set", "s")
    found = json.loads(cli("prompts", "list", "--set", "s", "--json").out)
    assert [(each["text"], each["tags"]) for each in found] == [("One", ["Speed"]), ("Two", ["Speed"]), ("Three", [])]


def test_deleting_a_set_stops_its_run_after_a_warning(simulator, either_database, keeping, space, cli):
    add(cli, "p.txt", listed("", QUESTIONS))
    run = runs.start_run(
        space(), PROJECT, prompts.find_set(open_for_operator(None), "s"), ["gemini-3.8-flash"], 1, "local"
    ).id
    assert "will be stopped" in cli("prompts", "remove", "s", status=1).err
    assert progress_of(space().db, run).run.state == "running"
    assert "will be stopped" in cli("prompts", "remove", "s", "--yes").err
    assert progress_of(space().db, run).run.state == "cancelled"
    assert json.loads(cli("prompts", "list", "--json").out) == []


def test_an_edit_from_a_stale_tab_keeps_what_others_changed():
    context, (one, two, three, four) = open_for_operator(None), map(TaggedPrompt, "1234")
    set_id = prompts.add_prompts(context, "s", [one, three]).set_id
    prompts.edit_set(context, set_id, shown=[one, two], edited=[one, two, four])
    assert prompts.prompts_in(context, set_id) == [one, four, three]
