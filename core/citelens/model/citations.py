"""Citation figures. Rates and shares are fractions, and None is unknown; docs/metrics.md defines each."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from statistics import median
from typing import Literal

from msgspec import Struct, field

from citelens.i18n import _
from citelens.model.monitoring import Brand
from citelens.model.selection import Grain, Period, Selection

By = Literal["brand", "domain"]
# For each prompt and each name that is cited on it: the least and the most that its rate can be.
PromptRates = dict[int, dict[str, tuple[float, float]]]

# A served model's part of its engine's answers must move by this much to be worth a remark.
_NOTABLE_SHIFT = 0.2
_FIGURE = re.compile(r"\d")


def domain_label(name: str) -> str:
    return name or _("(unknown)")


class Tracked(Struct):
    """What a project follows."""

    brands: list[Brand]  # ours first
    categories: dict[str, str]  # by domain

    @property
    def own(self) -> list[str]:
        return [brand.name for brand in self.brands if brand.own]

    @property
    def main(self) -> By:
        """What the figures are about, unless the reader chooses."""
        return "brand" if self.brands else "domain"


class Totals(Struct):
    """The denominators."""

    answers: int = 0
    prompts: int = 0
    pairs: int = 0  # of an answer and a domain that it cites
    chars: float = 0  # of the text that has a source
    weighted: float = 0  # the same, with earlier segments weighing more
    promptless: int = 0  # answers with no prompt

    @property
    def written_prompts(self) -> int:
        """Without the one that the answers with no prompt count as."""
        return self.prompts - bool(self.promptless)


class Standing(Struct, kw_only=True):
    """One brand's or domain's row of the leaderboard."""

    name: str
    cited: int  # answers that certainly cite it
    # The citation rate: the fraction of answers that cite it, averaged over prompts. The two differ only where
    # some answers `may_cite` it, which the first counts as not citing it, and the second as citing it.
    rate_min: float
    rate_max: float
    low: float | None  # the rate's 95% interval, which takes two prompts
    high: float | None
    share: float | None  # its part of all pairs of an answer and a domain cited in it
    text_share: float | None  # its part of all the text that has a source
    prominence: float | None  # the text share, with earlier segments weighing more
    rank: float | None  # its mean place among an answer's domains, in the order first cited; 1 is best
    lead_rate: float | None  # the fraction of its segments that list it first
    confidence: float | None  # the mean of the API's own scores, which only old models gave
    mention_rate: float | None  # as the citation rate, for its names in the text; a domain has none
    unjudged: int  # citations of its domain that may or may not lie in its subdomain or path
    may_cite: int  # answers with only such citations; they are not among the `cited`

    @property
    def rate(self) -> float | None:
        return self.rate_min if self.rate_min == self.rate_max else None


class LeftOut(Struct):
    """Calls that match the filter, and are not among the counted answers."""

    failed: int
    blocked: int
    cut_off: int
    without_sources: int
    branded: int  # answers to prompts that name a brand
    awaiting_rescan: int  # counted, but not in the mention rates, as they have yet to be searched for a new name


class Leaders(Struct):
    totals: Totals
    rows: list[Standing]  # best first
    left_out: LeftOut
    hides_playground: bool  # there are Playground trials, which the usual filter leaves out


def place(row: Standing, rows: Sequence[Standing]) -> tuple[int, int] | None:
    """The best and the worst place that it may have, given ties and ranges. None where there is no order."""
    others = [other for other in rows if other.name != row.name]
    if not others or not any(each.rate_min for each in rows):
        return None
    ahead = sum(other.rate_min > row.rate_max for other in others)
    behind = sum(other.rate_max < row.rate_min for other in others)
    return 1 + ahead, len(rows) - behind


def best_rival(rows: Sequence[Standing], own: Collection[str]) -> Standing | None:
    """Of rows that are in order. None if no competitor is cited, or may be."""
    return next((row for row in rows if row.name not in own and row.rate_max), None)


class Change(Struct):
    difference: float
    low: float | None
    high: float | None
    units: int  # prompts, or repeats, that it rests on

    @property
    def is_real(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


class ModelMix(Struct):
    """Each served model's part of its engine's answers, over the prompts and engines that both periods have."""

    before: dict[str, float] = {}
    now: dict[str, float] = {}

    @property
    def changed(self) -> bool:
        return self.before.keys() != self.now.keys() or any(
            abs(part - self.before[model]) >= _NOTABLE_SHIFT for model, part in self.now.items()
        )


class Moves(Struct):
    """How the brands' rates changed on the period before."""

    changes: dict[str, Change] = {}
    paired_prompts: int = 0  # that one model was asked in both periods
    models: ModelMix = field(default_factory=ModelMix)


class Point(Struct):
    rate: float
    low: float | None
    high: float | None
    answers: int
    rate_max: float  # with the answers that only may cite it, which `high` covers too


class Trend(Struct):
    starts: list[date]
    series: dict[str, list[Point | None]]  # None where there are no answers
    new_models: list[list[str]]  # for each bucket
    periods: list[Period]  # the days that each bucket counts


class Lines(Struct):
    """A trend for a chart, and what it leaves out."""

    by: By
    grain: Grain
    trend: Trend | None  # None if no name has a rate
    has_more: bool  # more names have a rate than have a line
    only_ranges: list[str]  # names that answers only may cite, which have no line
    partly_ranges: list[str]  # names with a line, that further answers may cite


class Gap(Struct):
    """A prompt on which a competitor is cited, and we certainly are not."""

    prompt: int
    rivals: dict[str, float]  # their rates, the highest first


class Flip(Struct):
    """A prompt on which a brand is cited in only one of two periods."""

    prompt: int
    before: float
    now: float


class Sentence(Struct):
    text: str
    form: str  # a `text.layout.Form`
    call_id: int

    @property
    def has_figure(self) -> bool:
        return _FIGURE.search(self.text) is not None


class Profile(Struct):
    """One brand or domain. Its lists have a count of answers with each item, the highest first."""

    sentences: list[Sentence]  # that it backs, from the latest answers
    sampled: int  # how many answers those are
    pages: list[tuple[str, int]]
    neighbours: list[tuple[str, int]]  # domains that are cited with it
    queries: list[tuple[str, int]]
    in_doubt: bool = False  # some of the answers only may cite it

    @property
    def forms(self) -> dict[str, float]:
        counts = Counter(sentence.form for sentence in self.sentences)
        return {form: count / len(self.sentences) for form, count in counts.most_common()}

    @property
    def median_length(self) -> float:
        return median(len(sentence.text) for sentence in self.sentences)

    @property
    def with_figures(self) -> float:
        return sum(sentence.has_figure for sentence in self.sentences) / len(self.sentences)


class Having(Struct, frozen=True):
    """Narrows answers to those that cite a page or a domain, or that searched for a query."""

    kind: Literal["page", "domain", "query"]
    value: str


class CitingAnswers(Struct):
    """The answers behind a figure, as far as the reader may open them."""

    total: int
    ids: list[int]  # the newest first
    in_doubt: bool  # some of them only may cite the name


class CitationReport(Struct, kw_only=True):
    """All that the HTML report shows. Long lists are cut, and say how long they were."""

    project_name: str | None  # None for someone with only one project
    is_demo: bool
    made_at: int
    time_zone: str
    selection: Selection
    set_name: str | None
    tracked: Tracked
    brands: Leaders | None  # None with no brands
    moves: Moves
    lines: Lines
    gaps: list[Gap]
    gap_count: int
    prompt_rates: PromptRates
    prompt_count: int
    prompt_texts: dict[int, str]  # those that the reader may see
    domain_search: str
    domains: Leaders
    domain_count: int
