"""Pieces that several formats share: sources, offsets, queries and times."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from citelens.i18n import _
from citelens.model.answer import Answer, Source
from citelens.text.domains import domain_of_url, is_web_url, registrable

Event = dict[str, Any]

_REDIRECTS = ("https://vertexaisearch.cloud.google.com/", "http://vertexaisearch.cloud.google.com/")
_GOOGLE_BOX = re.compile(r"https?://(?:www\.)?google\.com/search\b")


class _SnakeCase(dict[str, str]):
    def __missing__(self, name: str) -> str:
        self[name] = re.sub("[A-Z]", r"_\g<0>", name).lower()
        return self[name]


_SNAKE = _SnakeCase()


class Streamed(dict[str, Any]):
    """An event that is known to come from a stream, where its content alone might pass for a whole body."""


class WrongFormError(ValueError):
    """A field that cannot be what its format says. The message is for the user."""


def field(item: Event, name: str) -> Any:
    """A field of Google's by its camelCase name. Saved responses mix that with snake_case, even within one body."""
    return item[name] if name in item else item.get(_SNAKE[name])


def optional_text(value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise WrongFormError(_("{value} is not text", value=str(value)[:40]))
    return value or None


def count(value: Any) -> int:
    if not value:
        return 0
    if type(value) is int and value > 0:
        return value
    try:
        if (number := int(value)) >= 0:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise WrongFormError(_("{value} is not a count", value=str(value)[:40]))


def is_redirect(uri: str) -> bool:
    return uri.startswith(_REDIRECTS)


def web_source(uri: object, title: object, domain: object = None) -> Source:
    if not (type(uri) is str and type(title) is str and uri and title):  # as nearly all are
        uri, title = optional_text(uri), optional_text(title)
    if uri and not uri.startswith(_REDIRECTS) and ((own := domain_of_url(uri)) or is_web_url(uri)):
        if own == "google.com" and _GOOGLE_BOX.match(uri):
            return Source(own, title, uri, "google")
        return Source(own, title, uri, "web", uri)
    # Behind a redirect, the title is the bare domain.
    return Source(registrable((optional_text(domain) if domain else None) or title or ""), title, uri)


def distinct_queries(queries: Iterable[str]) -> list[str]:
    return [query for query in dict.fromkeys(queries) if query and query.strip()]


def search_count(*counts: int, traces: bool) -> int | None:
    """The largest count given. Traces of a search with no count mean unknown, never none."""
    return max(counts) or (None if traces else 0)


def has_redirects(answer: Answer) -> bool:
    """Only Google Search gives such links."""
    for source in answer.sources:  # noqa: SIM110 (`any` takes twice as long)
        if source.uri and source.uri.startswith(_REDIRECTS):
            return True
    return False


def fail_for_search(answer: Answer, reason: object = None) -> None:
    """Every search failed, so the model answered from memory, which is not what was asked."""
    if answer.finish == "complete":
        answer.finish, answer.finish_reason = "empty", optional_text(reason) or "search_failed"


def fail_for_tool_call(answer: Answer) -> None:
    """It stopped to wait for a tool, whatever reason it gives. Its text is only "Let me search."."""
    if answer.finish == "complete" and not answer.sources:
        answer.finish, answer.finish_reason = "empty", "function_call"


def provider_time(value: object) -> datetime | None:
    """Unix time or RFC 3339. A time zeroed by a recorder or gateway is no time."""
    if not value:
        return None
    try:
        if isinstance(value, (int, float)) or str(value).isdigit():
            seconds = value if type(value) is int else float(str(value))
            # Some gateways count milliseconds; as seconds, those would be thousands of years away.
            moment = datetime.fromtimestamp(seconds / 1000 if seconds > 10**11 else seconds, UTC)
        else:
            moment = datetime.fromisoformat(str(value))
    except (ValueError, OverflowError, OSError):
        raise WrongFormError(_("{value} is not a time", value=str(value)[:40])) from None
    if moment.year <= 2000:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
