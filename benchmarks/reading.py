"""Reading a response"""

import json
from contextlib import suppress
from random import Random

from google.genai.types import GenerateContentResponse

import citelens
from benchmarks.data import SAMPLE_PROMPTS
from benchmarks.timing import side_by_side, table
from citelens.demo import wire, world
from citelens.pricing.prices import Price
from citelens.render.view import DisplayedAnswer, answer_view
from tests.support import cited, recordings


def _with_sdk(text):
    return GenerateContentResponse.model_validate(json.loads(text))


def _row(name, texts):
    answers = [citelens.read(text) for text in texts]
    actions = {
        "ours": lambda: [citelens.read(text) for text in texts],
        "sdk": lambda: [_with_sdk(text) for text in texts],
        "json": lambda: [json.loads(text) for text in texts],
        "view": lambda: [answer_view(DisplayedAnswer(answer, Price(1, 1, 1))) for answer in answers],
    }
    found = side_by_side(actions, rounds=21)
    each = {name: f"{value / len(texts) * 1e6:,.0f} µs" for name, value in found.items()}
    return name, each["ours"], each["sdk"], f"{found['sdk'] / found['ours']:.1f}×", each["json"], each["view"]


def run(_folder, _sizes):
    recorded = []
    for path in recordings("gemini/*.json"):
        # Only those that the SDK accepts can be compared.
        with suppress(ValueError):
            _with_sdk(text := path.read_text(encoding="utf-8"))
            recorded.append(text)
    random = Random(1)
    simulated = [
        wire.gemini_body(world.compose(prompt, "gemini", "gemini-3.8-flash", random)) for prompt in SAMPLE_PROMPTS
    ]
    long = cited(*((f"これは{number}番目の**文**です。\n", [f"s{number % 90}.example"]) for number in range(2000)))
    inputs = {
        f"{len(recorded)} recordings": recorded,
        "simulated": list(map(json.dumps, simulated)),
        "2,000 Japanese segments": [json.dumps(long)],
    }
    table(
        ["input", "`citelens.read`", "`json.loads` + SDK", "faster by", "`json.loads` alone", "highlighted view"],
        [_row(*each) for each in inputs.items() if each[1]],
    )
