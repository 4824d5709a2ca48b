"""A setup in words."""

from collections.abc import Mapping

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


def describe_options(options: Mapping[str, object], *, limit: int | None) -> list[str]:
    """A phrase for each option that is set, with its value cut to `limit` characters."""
    phrases = []
    for name, label in OPTION_LABELS.items():
        value = options.get(name)
        if value is True:
            phrases.append(_(label))
        elif is_set(value):
            parts = value if isinstance(value, list | tuple) else [value]
            text = (" – " if name == "time_range" else ", ").join(map(str, parts))
            phrases.append(f"{_(label)}: {text if limit is None or len(text) <= limit else text[:limit] + '…'}")
    return phrases


def describe_setup(setup: Setup | None, image_count: int = 0, *, limit: int | None) -> list[str]:
    """All but its model."""
    return describe_options(asdict(setup) | {"images": image_count or None}, limit=limit) if setup else []
