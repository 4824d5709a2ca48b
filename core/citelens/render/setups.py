"""A setup in words."""

from collections.abc import Iterable, Mapping

from msgspec.structs import asdict

from citelens.i18n import N_, _
from citelens.model.setup import Setup

OPTION_LABELS = {
    "system": N_("System instruction"),
    "images": N_("Images"),
    "temperature": N_("Temperature"),
    "thinking": N_("Thinking level"),
    "retrieval_threshold": N_("Dynamic retrieval threshold"),
    "url_context": N_("URL context"),
    "code_execution": N_("Code execution"),
    "time_range": N_("Only pages from these days"),
    "exclude_domains": N_("Excluded domains"),
}


def is_set(value: object) -> bool:
    """A temperature of 0 is set."""
    return value is not False and value not in (None, "", (), [])


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def excerpt(text: str, limit: int, among: Iterable[str] = ()) -> str:
    """At most about `limit` characters. If one of the texts `among` starts alike, it skips to where they part."""
    if len(text) <= limit:
        return text
    # In sorted order, the text that shares the most of its start stands next to it.
    ordered = sorted({text, *among})
    place = ordered.index(text)
    neighbours = ordered[max(place - 1, 0) : place] + ordered[place + 1 : place + 2]
    parting = max((_shared_start(text, each) for each in neighbours), default=0)
    head = limit // 4
    if parting < limit - head:
        return f"{text[:limit]}…"
    start = text.find(" ", parting - head, parting) + 1 or parting - head
    end = start + limit - head
    return f"{text[:head].rstrip()}…{text[start:end]}{'…' * (end < len(text))}"


def describe_options(
    options: Mapping[str, object], *, limit: int | None, instructions: Iterable[str] = ()
) -> list[str]:
    """A phrase for each option that is set, with its value cut to `limit` characters."""
    phrases = []
    for name, label in OPTION_LABELS.items():
        value = options.get(name)
        if value is True:
            phrases.append(_(label))
        elif is_set(value):
            parts = value if isinstance(value, list | tuple) else [value]
            text = (" – " if name == "time_range" else ", ").join(map(str, parts))
            phrases.append(f"{_(label)}: {text if limit is None else excerpt(text, limit, instructions)}")
    return phrases


def describe_setup(
    setup: Setup | None, image_count: int = 0, *, limit: int | None, among: Iterable[Setup | None] = ()
) -> list[str]:
    """All but its model. A long instruction is cut so as to tell it from those of the setups it is shown `among`."""
    if setup is None:
        return []
    instructions = [each.system for each in among if each and each.system]
    return describe_options(asdict(setup) | {"images": image_count or None}, limit=limit, instructions=instructions)
