from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import citelens
from citelens import Answer, Segment, Source
from citelens.pricing.prices import Price
from citelens.render.highlight import highlight
from citelens.render.markdown import with_citations
from citelens.render.spreadsheet import to_csv
from citelens.render.view import DisplayedAnswer, answer_document, answer_view
from citelens.text.layout import lay_out
from tests.support import needs_recordings, recordings

SOURCE = Source("a.example", "a.example", "https://a.example/x")


class Page(HTMLParser):
    """The tags and characters of HTML, apart from what highlighting adds."""

    def __init__(self, html):
        super().__init__()
        self.flow, self.marked, self.tags, self.links = [], [], [], []
        self._segments, self._in_cite, self._spans, self._depth = (), False, [], 0
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "a":
            assert self._depth == 0, "a link inside a link"
            self._depth += 1
        if tag == "sup":
            self._in_cite = True
        elif tag == "mark":
            self._segments = tuple(sorted(map(int, attributes["data-segments"].split())))
        elif not self._in_cite:
            if tag == "span":
                self._spans.append(attributes.get("class") == "bare")
            if not (tag == "span" and self._spans[-1]):
                self.flow.append(f"<{tag}>")

    def handle_endtag(self, tag):
        self._depth -= tag == "a"
        if tag == "sup":
            self._in_cite = False
        elif tag == "mark":
            self._segments = ()
        elif not self._in_cite and not (tag == "span" and self._spans.pop()):
            self.flow.append(f"</{tag}>")

    def handle_data(self, data):
        if not self._in_cite:
            self.flow += data
            self.marked += [(character, self._segments) for character in data if not character.isspace()]


def answer_of(text, ranges=()):
    return Answer(
        "gemini", text, sources=[SOURCE], segments=[Segment(start, end, [0], [None]) for start, end in ranges]
    )


def html_of(text, ranges=()):
    return highlight(answer_of(text, ranges), lay_out(text))


def ranges_in(text):
    edges = st.integers(0, len(text))
    return st.lists(
        st.tuples(edges, edges).map(sorted).filter(lambda pair: pair[0] < pair[1]), max_size=5 if text else 0
    )


FRAGMENTS = [
    *[
        "*",
        "**",
        "_",
        "~~",
        "`",
        "``",
        "```",
        "\n",
        "\n\n",
        "\r\n",
        "  \n",
        " ",
        "\t",
        "    ",
        "# ",
        "> ",
        "- ",
        "1. ",
        "---",
    ],
    *[
        "|",
        "|a|b|\n|-|:-:|\n",
        "\\",
        "\\*",
        "\\|",
        "&amp;",
        "&#x1F600;",
        "&",
        "<",
        ">",
        "<br>",
        "<div>",
        "<script>",
        "\0",
    ],
    *[
        "[",
        "]",
        "](https://a.example/)",
        "](javascript:x)",
        "![",
        "<https://b.example>",
        "[r]: https://c.example\n",
        "[r]",
    ],
    *["word", "é", "e\u0301", "😀", "👩‍👩‍👧", "東京", "「", "」", "。", "：", "(", ")", "です", '"'],
]
any_markdown = st.lists(
    st.sampled_from(FRAGMENTS) | st.text(st.characters(codec="utf-8"), max_size=2), max_size=25
).map("".join)


@settings(max_examples=600)
@given(st.data(), any_markdown)
def test_highlighting_changes_neither_text_nor_structure(data, text):
    ranges = data.draw(ranges_in(text)) if text else []
    page = Page(html_of(text, ranges))
    assert page.flow == Page(html_of(text)).flow
    for tag, attributes in page.tags:
        assert tag not in ("script", "img", "div")
        assert attributes.get("href", "https://").startswith(("http://", "https://"))


# A document is a list of (Markdown, the one character it shows or None), so each character's place is known.
def syntax(markdown):
    return [(markdown, None)]


def wrapped(opening, inner, closing):
    return inner.map(lambda units: syntax(opening) + units + syntax(closing))


def joined(parts, separator=""):
    return [unit for number, part in enumerate(parts) for unit in syntax(separator * bool(number)) + part]


letters = st.lists(st.sampled_from("abé\u0301😀東京ｱ").map(lambda each: (each, each)), min_size=1, max_size=4).map(
    lambda units: [("x", "x"), *units, ("y", "y")]
)
special = st.sampled_from(
    [[("&amp;", "&")], [("&#x1F600;", "😀")], [("&lt;", "<")], [("\\", None), ("*", "*")], [("\\", None), ("[", "[")]]
)
japanese_bold = letters.map(
    lambda units: [("は", "は"), ("**", None), ("「", "「"), *units, ("」", "」"), ("**", None), ("で", "で")]
)
inline = st.lists(
    st.one_of(
        letters,
        st.tuples(letters, special, letters).map(joined),
        wrapped("**", letters, "**"),
        wrapped("*", letters, "*"),
        wrapped("`", letters, "`"),
        wrapped("`` ", letters, " ``"),
        wrapped("[", letters, "](https://x.example/xy)"),
        japanese_bold,
    ),
    min_size=1,
    max_size=4,
).map(lambda parts: joined(parts, " "))
blocks = st.one_of(
    inline,
    wrapped("### ", inline, ""),
    st.tuples(inline, inline).map(lambda two: syntax("> ") + joined(two, "\n> ")),
    st.tuples(inline, inline).map(lambda two: syntax("*   ") + joined(two, "\r\n    1. ")),
    st.tuples(inline, inline).map(lambda two: syntax("| ") + joined(two, " |\n|---|\n| ") + syntax(" |")),
    wrapped("```xy\n", letters, "\n```"),
)
documents = st.lists(blocks, min_size=1, max_size=3).map(lambda parts: joined(parts, "\n\n"))


@settings(max_examples=300)
@given(st.data(), documents)
def test_exactly_the_characters_in_a_range_are_marked(data, units):
    text = "".join(markdown for markdown, _shown in units)
    ranges = data.draw(ranges_in(text))
    want, position = [], 0
    for markdown, shown in units:
        if shown:
            want.append((shown, tuple(index for index, (start, end) in enumerate(ranges) if start <= position < end)))
        position += len(markdown)
    assert Page(html_of(text, ranges)).marked == want


@settings(max_examples=300)
@given(st.data(), documents)
def test_markdown_citations_leave_the_text_as_it_reads(data, units):
    text = "".join(markdown for markdown, _shown in units)
    ranges = data.draw(ranges_in(text))
    before = Page(html_of(text, ranges)).marked
    after = "".join(character for character, _segments in Page(html_of(with_citations(answer_of(text, ranges)))).marked)
    assert after.replace("1", "") == "".join(character for character, _segments in before)
    assert ("1" in after) == any(segments for _character, segments in before)


@needs_recordings
def test_recordings_render_as_another_markdown_parser_has_them():
    reference = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])

    def outline(html):
        return [each for each in Page(html).flow if not each.isspace() and each not in ("</br>", "</hr>")]

    compared = 0
    for path in recordings("gemini*/*"):
        answer = citelens.read(path.read_text(encoding="utf-8"))
        expected = reference.render(answer.text)
        # Where the reference leaves stars showing, we mean to differ: see the bold tests.
        if "**" not in expected and "&lt;br" not in expected:
            assert outline(highlight(answer, lay_out(answer.text))) == outline(expected), path.name
            compared += 1
    assert compared > 300


def test_a_segment_over_a_heading_and_a_paragraph_marks_both():
    page = Page(html_of("### Title\n\nBody", [(0, 15)]))
    assert "".join(page.flow) == "<h3>Title</h3><p>Body</p>"
    assert {segments for _character, segments in page.marked} == {(0,)}


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("これは**「東京」**です", "これは<strong>「東京」</strong>です"),
        ("**料金：**1000円", "<strong>料金：</strong>1000円"),
        ("約**50%**です", "約<strong>50%</strong>です"),
        ("**(a)**는 **b**", "<strong>(a)</strong>는 <strong>b</strong>"),
        ("`「**」あ`", "<code>「**」あ</code>"),
    ],
)
def test_bold_next_to_cjk_punctuation(text, want):
    assert "".join(Page(html_of(text)).flow) == f"<p>{want}</p>"


def test_outside_text_stays_text_everywhere_in_the_view():
    nasty = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
    text = f"{nasty}\n\n![pic](https://evil.example/p.png) [go](javascript:alert(1)) <mailto:a@b.example>"
    sources = [Source(nasty, nasty, "javascript:alert(1)"), Source("a.example", nasty, f"https://a.example/{nasty}")]
    answer = Answer(
        "gemini",
        text,
        nasty,
        sources,
        [Segment(0, len(text), [0, 1], [0.5, None])],
        [citelens.Unplaced(nasty, [0])],
        [nasty],
        1,
        suggestions=nasty,
    )
    shown = DisplayedAnswer(answer, Price(1, 1, 1))
    tags = Page(answer_view(shown)).tags
    assert not {tag for tag, _attributes in tags} & {"img", "script"}
    assert all(each["href"].startswith("https://a.example/") for _tag, each in tags if "href" in each)
    frame = next(attributes for tag, attributes in tags if tag == "iframe")
    assert frame["sandbox"] == "allow-popups allow-popups-to-escape-sandbox"
    assert frame["srcdoc"].endswith(nasty)
    assert "default-src 'none'" in frame["srcdoc"]
    assert [tag for tag, _attributes in Page(answer_document(shown, nasty)).tags].count("script") == 1


def test_bars_say_what_they_are_and_no_score_is_invented():
    answer = Answer(
        "gemini",
        "Claim.",
        sources=[SOURCE, SOURCE, Source("b.example")],
        segments=[Segment(0, 6, [0, 1, 2], [None] * 3)],
    )
    html = answer_view(DisplayedAnswer(answer, Price(1, 1, 1), repeats=5, cited_in={"a.example": 4}))
    assert "<b>2 domains</b>" in html
    assert "<b>4 of 5</b>" in html
    assert "Gemini confidence" not in html
    answer.segments[0].confidence[0] = 0.0
    assert "Gemini confidence" in answer_view(DisplayedAnswer(answer, Price(1, 1, 1)))


def test_markdown_with_citations():
    text = "**Wow!** It is `x y`.\n\n| a |\n|---|\n| b |"
    cite = " [1](https://a.example/x)"
    found = with_citations(answer_of(text, [(0, 6), (9, 17), (23, len(text))]))
    assert found == f"**Wow!**{cite} It is `x y`{cite}.\n\n| a |\n|---|\n| b{cite} |"


def test_csv_opens_in_japanese_excel_with_formulas_as_text():
    data = to_csv(["名前", "n"], [["=1+1", -2], [" @SUM(A1)", None], ["＝1", 0.5], ['a,"b"', 1]])
    assert data.decode() == '\ufeff名前,n\r\n\'=1+1,-2\r\n\' @SUM(A1),\r\n\'＝1,0.5\r\n"a,""b""",1\r\n'
