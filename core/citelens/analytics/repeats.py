"""What holds across repeats of a question, and what differs between variants of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from citelens.analytics.intervals import ALPHA, fisher_p, unpaired_change
from citelens.analytics.measures import cited_domain, support
from citelens.model.answer import Answer
from citelens.model.citations import Change
from citelens.text.layout import lay_out


class Trial(Struct):
    """A completed answer, with what it took."""

    answer: Answer
    latency_ms: int | None
    cost: int | None


def domains_of(answer: Answer) -> list[str]:
    return [domain for domain in dict.fromkeys(map(cited_domain, answer.sources)) if domain]


def presence(answers: Sequence[Answer], items_of: Callable[[Answer], Iterable[str]]) -> dict[str, list[bool]]:
    """For each item, which answers have it; the steadiest first."""
    found = [dict.fromkeys(items_of(answer)) for answer in answers]
    counts = Counter(item for items in found for item in items)
    return {item: [item in items for items in found] for item, _count in counts.most_common()}


def is_known_unsourced(answer: Answer) -> bool:
    """Sources are reported last, and by some gateways never, so their absence can mean “not known”."""
    return not answer.sources and answer.finish == "complete" and not answer.search_unsure


def coverage(answer: Answer) -> float | None:
    """None where the response does not say what its sources back, or whether it had any."""
    if answer.segments or is_known_unsourced(answer):
        return support(answer, lay_out(answer.text)).coverage
    return None


MEASURES: dict[str, Callable[[Trial], float | None]] = {
    "coverage": lambda trial: coverage(trial.answer),
    "searches": lambda trial: trial.answer.searches,
    "latency": lambda trial: trial.latency_ms,
    "cost": lambda trial: trial.cost,
}


class Contrast(Struct):
    """Each list has an entry for each variant. Variants are judged against the first."""

    means: dict[str, list[float | None]]
    changes: dict[str, list[Change | None]]
    cited: dict[str, list[int]]
    cited_differs: dict[str, list[bool]]
    sizes: list[int]


def contrast(variants: Sequence[Sequence[Trial]]) -> Contrast:
    others = len(variants) - 1
    result = Contrast({}, {}, {}, {}, [len(trials) for trials in variants])
    for name, measure in MEASURES.items():
        values = [[value for trial in trials if (value := measure(trial)) is not None] for trials in variants]
        result.means[name] = [sum(each) / len(each) if each else None for each in values]
        alpha = ALPHA / others / len(MEASURES)
        changes = (unpaired_change(values[0], each, alpha=alpha) if values[0] and each else None for each in values[1:])
        result.changes[name] = [None, *changes]
    counts = [Counter(domain for trial in trials for domain in domains_of(trial.answer)) for trials in variants]
    everywhere = sum(counts, Counter())
    for domain, _count in everywhere.most_common():
        hits = result.cited[domain] = [each[domain] for each in counts]
        result.cited_differs[domain] = [
            fisher_p((hits[0], hit), (result.sizes[0], size)) <= ALPHA / others / len(everywhere)
            for hit, size in zip(hits, result.sizes, strict=True)
        ]
    return result
