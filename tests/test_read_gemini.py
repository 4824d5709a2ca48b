import copy
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import citelens
from citelens.pricing.prices import PriceList
from citelens.render.view import DisplayedAnswer, answer_view
from tests.support import RECORDINGS, REDIRECT, body, chunk, cited, needs_recordings, recordings

NOW = 1_798_900_000_000


def highlighted(response):
    answer = citelens.read(response)
    return [answer.text[segment.start : segment.end] for segment in answer.segments]


def one_support(text, /, indices=(0,), chunks=None, **segment):
    supports = [{"segment": segment, "groundingChunkIndices": list(indices)}]
    return body(text, chunks=[chunk("a.example")] if chunks is None else chunks, supports=supports)


@needs_recordings
def test_every_recorded_segment_is_placed_exactly_and_renders():
    expected = json.loads((RECORDINGS / "expected.json").read_text())
    placed = 0
    for name, want in expected.items():
        answer = citelens.read((RECORDINGS / name).read_text(encoding="utf-8"))
        segments = [[segment.start, segment.end, segment.sources] for segment in answer.segments]
        found = [len(answer.text), len(answer.sources), len(answer.queries), segments]
        assert found == [want[key] for key in ("text_length", "chunks", "distinct_queries", "segments")], name
        html = answer_view(DisplayedAnswer(answer, PriceList().price(answer, NOW)))
        assert html.count("<tr data-segments") == sum(bool(sources) for _start, _end, sources in segments), name
        assert "vertexaisearch" not in str([source.domain for source in answer.sources])
        placed += len(segments)
    assert placed == 1472


@pytest.mark.parametrize(
    ("text", "end", "want"),
    [("東京です。大阪です。", 15, "東京です。"), ("éa😀", 3, "éa"), ("20°C", 5, "20°C"), ("a😀", 99, "a😀")],
)
def test_offsets_are_utf8_bytes(text, end, want):
    assert highlighted(one_support(text, endIndex=end)) == [want]


def test_part_index_makes_offsets_relative_to_that_part():
    response = one_support("", partIndex=1, endIndex=6)
    response["candidates"][0]["content"]["parts"] = [{"text": "東京です。"}, {"text": "大阪です。"}]
    assert highlighted(response) == ["大阪"]


def test_thoughts_are_not_part_of_the_text():
    response = one_support("", endIndex=2)
    response["candidates"][0]["content"]["parts"] = [{"text": "Hmm.", "thought": True}, {"text": "Yes"}]
    assert highlighted(response) == ["Ye"]


def test_a_common_segment_text_stays_at_its_offset():
    answer = citelens.read(one_support("**a** **b** **c**", startIndex=9, endIndex=11, text="**"))
    assert [(each.start, each.end) for each in answer.segments] == [(9, 11)]


def test_a_wrong_offset_takes_the_nearest_occurrence():
    answer = citelens.read(one_support("cat dog cat dog cat", startIndex=9, endIndex=12, text="cat"))
    assert (answer.segments[0].start, answer.segments[0].end) == (8, 11)


def test_text_that_is_nowhere_is_listed_and_never_guessed():
    answer = citelens.read(one_support("Something else", endIndex=5, text="Absent"))
    assert (answer.segments, answer.unplaced) == ([], [citelens.Unplaced("Absent", [0])])


def test_an_index_with_no_chunk_leaves_the_text_unsupported():
    answer = citelens.read(one_support("Claim.", chunks=[], endIndex=6))
    html = answer_view(DisplayedAnswer(answer, PriceList().price(answer, NOW)))
    assert answer.segments[0].sources == []
    assert "<mark" not in html
    assert "<b>0%</b>" in html


def test_a_search_with_no_sources_is_said_and_costed():
    response = body("Text.")
    response["candidates"][0]["groundingMetadata"] |= {"groundingChunks": None, "groundingSupports": None}
    answer = citelens.read(response)
    price = PriceList().price(answer, NOW)
    assert price.search == 14_000_000
    assert "It searched, but gave no sources." in answer_view(DisplayedAnswer(answer, price))


def test_metadata_and_usage_on_events_with_no_text_are_kept():
    last = one_support("", startIndex=3, endIndex=9, text="京で")
    del last["usageMetadata"], last["candidates"][0]["content"]
    events = [
        {"candidates": [{"content": {"parts": [{"text": text}]}, "groundingMetadata": {}}]} for text in ("東京", "です")
    ]
    events += [{}, last, {"usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 3}}]
    sse = "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events)
    for form in (events, iter(events), sse, json.dumps(events, indent=2), "\n".join(map(json.dumps, events))):
        answer = citelens.read(form)
        assert (answer.text, answer.segments[0].start, answer.usage.input, answer.finish) == (
            "東京です",
            1,
            7,
            "complete",
        )


def test_chunks_that_come_in_increments_are_counted_together():
    first = body("One. ", chunks=[chunk("a.example")], finish=None, responseId="r")
    second = one_support("Two.", indices=[1], chunks=[chunk("b.example")], startIndex=5, endIndex=9) | {
        "responseId": "r"
    }
    answer = citelens.read([first, second])
    assert answer.sources[answer.segments[0].sources[0]].domain == "b.example"


@pytest.mark.parametrize(("model", "billable"), [("gemini-3.8-flash", 2), ("gemini-2.5-flash", 1)])
def test_empty_and_repeated_queries_are_not_billed(model, billable):
    answer = citelens.read(body("x", queries=["", "a", "b", "a"], model=model))
    assert PriceList().price(answer, NOW).searches == billable


def test_other_kinds_of_chunk_keep_their_number():
    answer = citelens.read(
        one_support("Claim", [1], [{"retrievedContext": {"title": "f"}}, chunk("a.example"), {}], endIndex=5)
    )
    assert [source.kind for source in answer.sources] == ["file", "web", "unknown"]
    assert ">2</a></sup>" in answer_view(DisplayedAnswer(answer, PriceList().price(answer, NOW)))


def test_scores_stay_with_their_sources_and_zero_is_a_score():
    response = one_support("Claim", [7, 0, 1], [chunk("a.example"), chunk("b.example")], endIndex=5)
    response["candidates"][0]["groundingMetadata"]["groundingSupports"][0]["confidenceScores"] = [0.9, 0]
    assert citelens.read(response).segments[0].confidence == [0.0, None]


@pytest.mark.parametrize(
    ("web", "domain", "kind"),
    [
        ({"uri": REDIRECT + "x", "title": "Example.co.jp"}, "example.co.jp", "web"),
        ({"uri": REDIRECT + "x", "title": "A page title"}, None, "web"),
        ({"uri": REDIRECT + "x", "title": "A page", "domain": "a.example"}, "a.example", "web"),
        ({"uri": "https://news.example.com/a", "title": "other.com"}, "example.com", "web"),
        ({"uri": "https://www.google.com/search?q=weather"}, "google.com", "google"),
    ],
)
def test_a_sources_domain(web, domain, kind):
    source = citelens.read(body("x", chunks=[{"web": web}])).sources[0]
    assert (source.domain, source.kind) == (domain, kind)


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "blocked"),
        (body("x", finish="RECITATION"), "blocked"),
        (body("x", finish="MAX_TOKENS"), "cut_off"),
        ([body("x", finish=None), body("y", finish=None)], "cut_off"),
        (f'data: {json.dumps(body("x", finish=None))}\n\ndata: {{"candid', "cut_off"),
    ],
)
def test_how_an_answer_ended(response, finish):
    assert citelens.read(response).finish == finish


def test_sdk_objects_and_their_dumps_read_the_same():
    from google.genai.types import GenerateContentResponse

    response = cited(("東京です。", ["a.example"]), ("大阪です。", ["b.example", "a.example"]))
    sdk = GenerateContentResponse.model_validate(response)
    for form in (sdk, sdk.model_dump_json(), sdk.model_dump(mode="json"), "\ufeff" + json.dumps(response)):
        assert citelens.read(form) == citelens.read(response)


@given(
    st.lists(st.text(st.characters(codec="utf-8"), min_size=1, max_size=8), min_size=1, max_size=6),
    st.randoms(),
    st.booleans(),
)
def test_any_byte_range_gives_its_characters(pieces, chance, quoted):
    text = "".join(pieces)
    ranges = [sorted(chance.sample(range(len(text) + 1), 2)) for _ in range(4)]
    supports = [
        {
            "segment": {
                "startIndex": len(text[:a].encode()),
                "endIndex": len(text[:b].encode()),
                "text": text[a:b] if quoted else None,
            }
        }
        for a, b in ranges
    ]
    events = [{"candidates": [{"content": {"parts": [{"text": piece}]}}]} for piece in pieces]
    answer = citelens.read([*events, body(supports=supports)])
    assert [[segment.start, segment.end] for segment in answer.segments] == ranges


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("{not json", "not valid JSON"),
        ('{"hello": 1}', "not a Gemini"),
        ("[1, 2]", "not a Gemini"),
        ("[" * 400 + "]" * 400, "not a Gemini"),
        ('{"response":' * 600 + "1" + "}" * 600, "wrong form"),
        ('{"error": {"message": "Quota gone"}}', "Quota gone"),
        ('{"candidates": 3}', "wrong form"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps([body("a"), body("b")]), "more than one"),
        (json.dumps(body("a" * 1_000_001)), "limit of 1,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_its_cause(text, cause):
    with pytest.raises(citelens.UnreadableError, match=cause):
        citelens.read(text)


@needs_recordings
def test_a_field_of_any_wrong_type_never_crashes():
    chance = random.Random(1)
    junk = [None, "", "x", -1, 1.5, 10**30, True, [], {}, [None], ["x"], [[1]], {"a": 1}]

    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    outcomes = set()
    for path in recordings("[acip]*/*.json", "openai/*.json") + recordings("gemini/*.json")[::12]:
        original = json.loads(path.read_text(encoding="utf-8"))
        for _ in range(60):
            damaged = copy.deepcopy(original)
            holder, key = chance.choice(list(places(damaged)))
            holder[key] = chance.choice(junk)
            try:
                answer = citelens.read(damaged)
            except citelens.UnreadableError:
                outcomes.add("refused")
            else:
                answer_view(DisplayedAnswer(answer, PriceList().price(answer, NOW)))
                outcomes.add("read")
    assert outcomes == {"refused", "read"}
