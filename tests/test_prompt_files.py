import io
import json
from pathlib import Path

import pytest
from openpyxl import Workbook

from citelens import UnreadableError
from citelens.app import prompts
from citelens.app.opening import open_for_operator
from citelens.model.monitoring import TaggedPrompt
from citelens.model.units import text_id
from citelens.readers.prompt_files import read_prompt_file
from citelens.store.prompts import prompts_by_tag
from tests.clients import two_projects

ROWS = [
    ("おすすめの会計ソフトは？", ["比較", "会計"]),
    ("Best CRM, for small teams?", ["crm"]),
    ("請求書の作り方を教えて", []),
]
CSV = (
    'prompt,tags\r\nおすすめの会計ソフトは？,"比較, 会計"\r\n'
    '"Best CRM, for small teams?",crm\r\n請求書の作り方を教えて,\r\n'
)
SEMICOLONS = (
    "Tags;Question\n比較、会計;おすすめの会計ソフトは？\ncrm;Best CRM, for small teams?\n;請求書の作り方を教えて\n"
)
NO_HEADER = "おすすめの会計ソフトは？\t比較|会計\nBest CRM, for small teams?\tcrm\n請求書の作り方を教えて\t\n"


def read(name, data):
    return [
        (each.text, each.tags)
        for each in read_prompt_file(name, data if isinstance(data, bytes) else data.encode()).prompts
    ]


def workbook(*sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *(("p.csv", CSV.encode(encoding)) for encoding in ("utf-8", "utf-8-sig", "cp932", "utf-16", "euc_jp")),
        ("p.CSV", CSV.replace("prompt,tags", "プロンプト,タグ").encode("cp932")),
        ("p.csv", "Prompts,\r\n,\r\n" + CSV + ",\r\n\r\n"),
        ("p.csv", "2027年の監視リスト\n\n" + CSV.replace("\r\n", "\r")),
        ("p.csv", "sep=;\n" + SEMICOLONS),
        ("p.txt", SEMICOLONS),
        ("p.csv", f"```csv\n{CSV}```\n"),
        ("p.tsv", NO_HEADER),
        ("p.txt", NO_HEADER.encode("utf-16")),
        ("p.csv", CSV.partition("\n")[2]),
        (
            "p.xlsx",
            workbook(
                [["Read me"]],
                [
                    ["一覧"],
                    [],
                    [None, "No", "質問", "タグ"],
                    *([None, n, text, ",".join(tags)] for n, (text, tags) in enumerate(ROWS)),
                ],
            ),
        ),
    ],
    ids=range(15),
)
def test_files_as_people_save_them(name, data):
    assert read(name, data) == ROWS


@pytest.mark.parametrize("name", ["p.txt", "p.csv"])
@pytest.mark.parametrize("header", ["", "Prompt\n", "質問\n"])
def test_a_plain_list_keeps_its_commas(name, header):
    texts = ["Best CRM, for small teams?", "Is 1,000 yen enough?", "Who won?"]
    assert read(name, header + "\n\n".join(texts)) == [(text, []) for text in texts]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Teë Tâmü-Teçvüré", "utf-8"), ("What’s the best café?", "cp1252"), ("東京の会計ソフト", "cp932")],
)
def test_short_files_are_not_taken_for_another_encoding(text, encoding):
    assert read("p.txt", text.encode(encoding)) == [(text, [])]


def test_a_quoted_prompt_may_span_lines_and_a_guarded_formula_comes_back():
    assert read("p.csv", 'prompt\n"Two\nlines, ""quoted"""\n\'=1+1\n') == [('Two\nlines, "quoted"', []), ("=1+1", [])]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("p.csv", "", "no prompts"),
        ("p.csv", "prompt,tags\n", "no prompts"),
        ("p.csv", "prompt,tags\nBest CRM, for teams,crm\n", "Line 2 has more cells"),
        ("p.csv", 'prompt,tags\n"Never closed,a\nNext,b\n', "unclosed quote"),
        ("p.csv", "team,owner,wording\nSEO,Kumo,What is best?\n", "not clear which column"),
        ("p.csv", "tags\ncrm\n", "may be a header"),
        ("p.csv", "Best CRM?, crm\nWho won?, sport\n", "not clear which column"),
        ("p.txt", "Weekly list\n\nBest CRM?\nWho won?\n", "Line 1 .* may be a header or a title"),
        ("p.xlsx", b"PK\x03\x04junk", "not a workbook"),
        ("p.xlsx", workbook([["One"]], [["Two"]]), "Several sheets"),
    ],
    ids=range(10),
)
def test_what_is_ambiguous_says_why(name, data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(name, data)


def test_duplicates_are_reported_and_their_tags_merged(either_database, cli):
    Path("p.csv").write_text("prompt,tags\nOne,a\nTwo,\n One ,b\n")
    assert "Added 2 to “s”; duplicates: 1." in cli("prompts", "add", "p.csv", "--set", "s").out
    assert "Added 0" in cli("prompts", "add", "p.csv", "--set", "s").out
    assert json.loads(cli("prompts", "list", "--set", "s", "--json").out) == [
        {"text": "One", "tags": ["a", "b"]},
        {"text": "Two", "tags": []},
    ]
    assert "The sets are: s." in cli("prompts", "list", "--set", "other", status=1).err


def test_an_edited_prompt_is_new_and_the_old_one_keeps_its_tags(either_database):
    context, old, new = open_for_operator(None), [TaggedPrompt("Old", ["t"])], [TaggedPrompt("New", ["t"])]
    set_id = prompts.add_prompts(context, "s", old).set_id
    prompts.edit_set(context, set_id, shown=old, edited=new)
    assert prompts.prompts_in(context, set_id) == new
    assert prompts_by_tag(context.db, context.project.id) == {"t": {text_id("Old"), text_id("New")}}


def test_two_projects_may_have_a_set_of_one_name_with_the_same_prompts(either_database, space, cli):
    first, second = two_projects(space())
    for project in ("default", "Second"):
        Path("p.csv").write_text(f"prompt,tags\nOne,{project}\n")
        assert "Added 1" in cli("prompts", "add", "p.csv", "--set", "s", "--project", project).out
    assert list(prompts_by_tag(second.db, second.project.id)) == ["Second"]
    cli("prompts", "remove", "s", "--yes")
    assert prompts.list_sets(first) == []
    assert "The sets are: –." in cli("prompts", "list", "--set", "s", status=1).err
    assert cli("prompts", "list", "--set", "s", "--project", "Second").out == "One [Second]\n"
