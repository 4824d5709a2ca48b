"""Builders and waits that several test files share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from citelens import engines
from citelens.calling import paid_call
from citelens.calling.outcome import Outcome
from citelens.model.engines import split_model
from citelens.model.setup import Request
from citelens.transfer.importing import Importer

PROJECT = 1  # the id of the project that every workspace starts with
ROOT = Path(__file__).parents[1]
RECORDINGS = ROOT.parent / "shared" / "responses"
REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/"
needs_recordings = pytest.mark.skipif(
    not RECORDINGS.exists(), reason="the recorded responses are not beside the checkout"
)


def lacking(reason):
    """A missing browser or server skips a test on a laptop, and fails it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def recordings(*patterns):
    return sorted(path for pattern in patterns for path in RECORDINGS.glob(pattern))


def chunk(site):
    """A domain as Google gives it, or a URL as a gateway does."""
    return {
        "web": {"uri": site, "title": "A page"}
        if "://" in site
        else {"uri": REDIRECT + site.encode().hex(), "title": site}
    }


def body(
    text="", *, chunks=(), supports=(), queries=("q",), model="gemini-3.8-flash", usage=None, finish="STOP", **more
):
    metadata = {"webSearchQueries": list(queries), "groundingChunks": list(chunks), "groundingSupports": list(supports)}
    return {
        "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": finish, "groundingMetadata": metadata}],
        "usageMetadata": usage or {"promptTokenCount": 100, "candidatesTokenCount": 500},
        "modelVersion": model,
        **more,
    }


def cited(*sentences, **more):
    """A body from (text, [sites]) pairs."""
    text, sites, supports = "", [], []
    for sentence, backing in sentences:
        sites += [site for site in backing if site not in sites]
        start = len(text.encode())
        text += sentence
        if backing:
            segment = {"startIndex": start, "endIndex": len(text.encode()), "text": sentence}
            supports.append({"segment": segment, "groundingChunkIndices": [sites.index(site) for site in backing]})
    return body(text, chunks=map(chunk, sites), supports=supports, **more)


def envelope(response, prompt="A question", time="2026-12-15T12:00:00Z", **more):
    return {"prompt": prompt, "time": time, "response": response, **more}


def write_lines(path, values):
    path = Path(path)
    path.write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values), encoding="utf-8")
    return path


def store(workspace, envelopes, project_id=PROJECT):
    path = write_lines(f"import-{time.monotonic_ns()}.jsonl", envelopes)
    importer = Importer(workspace, project_id)
    with path.open("rb") as file:
        importer.add_file(path.name, file)
    tally = importer.flush()
    assert not tally.rejections
    return tally


def ask(workspace, prompt="A question", model="gemini-3.8-flash", author="local", **options):
    engine, name = split_model(model)
    outcome = Outcome(Request(prompt, model=name, engine=engine, **options))
    return paid_call.ask(
        workspace, engines.connect(workspace.settings, engine), outcome, project_id=PROJECT, author=author
    )


def start(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "citelens", *map(str, arguments)], stdin=subprocess.DEVNULL, **options
    )


def ended(process, seconds=180):
    output = process.communicate(timeout=seconds)[0]
    return process.returncode, output


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
