"""The one model that readers produce and everything else speaks."""

import re
from datetime import datetime
from typing import Literal

from msgspec import Struct

# "empty": nothing to measure. No text came, the only search failed, it ended on a tool call, or its citations were
# lost on the way. It is billed all the same.
Finish = Literal["complete", "cut_off", "blocked", "empty"]
SourceKind = Literal["web", "google", "maps", "file", "image", "unknown"]

# What Google's APIs put before a model's name: `models/`, or on Vertex AI `projects/…/publishers/google/models/`.
MODEL_PATH = re.compile(r"^(?:(?:projects|publishers)/.*/)?models/")


class Source(Struct, omit_defaults=True):
    """One cited chunk. Only the kind `web` counts as a citation; `google` is a weather or time box."""

    domain: str | None = None
    title: str | None = None
    uri: str | None = None
    kind: SourceKind = "web"
    page: str | None = None  # the page's own address, where known; `uri` may be a redirect


class Segment(Struct):
    """`text[start:end]`, in code points. `confidence` is parallel to `sources`, which index the answer's."""

    start: int
    end: int
    sources: list[int]
    confidence: list[float | None]


class Unplaced(Struct):
    """A segment that is nowhere in the answer's text."""

    text: str
    sources: list[int]


class Usage(Struct, omit_defaults=True):
    input: int = 0  # includes cached, cache_write and audio_input
    output: int = 0  # includes thoughts and image_output
    cached: int = 0
    thoughts: int = 0
    search: int = 0  # brought in by Google Search: free, and not part of input
    cache_write: int = 0
    audio_input: int = 0
    image_output: int = 0


class StatedCost(Struct, omit_defaults=True):
    """What the response itself says that it cost, in nano-dollars."""

    total: int
    search: int | None = None  # the part of the total, where it says that too


class Answer(Struct, omit_defaults=True):
    engine: str
    text: str = ""
    model: str | None = None  # as served
    sources: list[Source] = []
    segments: list[Segment] = []
    unplaced: list[Unplaced] = []
    queries: list[str] = []  # distinct and non-empty
    searches: int | None = 0  # None: the response does not say how often
    search_unsure: bool = False  # it does not even say whether; some gateways drop every sign of a search
    searched_in: Literal["web", "maps", "both"] = "web"  # Google Maps has prices of its own
    stated_cost: StatedCost | None = None
    usage: Usage | None = None
    finish: Finish = "complete"
    finish_reason: str | None = None  # the provider's own word; None if a stream broke off
    suggestions: str | None = None  # Google's HTML, untouched
    retrieval_score: float | None = None
    spans_inferred: bool = False  # the format marks where a citation stands, not what it covers
    vertex: bool = False
    google_grounded: bool = False  # Google Search made it, though it came by another engine
    id: str | None = None
    time: datetime | None = None

    @property
    def searched(self) -> bool:
        return self.searches != 0

    @property
    def status(self) -> str:
        """The status that its call is stored with."""
        return "failed" if self.finish == "empty" else self.finish

    @property
    def from_gemini(self) -> bool:
        """Whether Google's terms and billing rules apply, by whatever route it came."""
        return self.engine == "gemini" or self.google_grounded

    def name_model(self, name: str | None) -> None:
        """Take in the name that the model was asked by. It stands in where the response names none."""
        self.model = self.model or name
        if name and self.engine != "gemini" and "gemini" in name.lower():
            self.google_grounded = True
        elif name and self.engine == "gemini" and name.startswith(("projects/", "publishers/")):
            self.vertex = True
