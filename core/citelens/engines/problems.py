"""Tells the kind of `Problem` from a provider's error."""

import re
from collections.abc import Sequence
from typing import Any

from citelens.engines.watching import Interruption
from citelens.model.problems import Problem
from citelens.readers.parts import Event
from citelens.store.database import storable

_REFUSALS = [
    (re.compile(pattern, re.IGNORECASE), kind)
    for pattern, kind in (
        ("api.key", "bad_key"),
        ("user location", "location"),
        ("usage limits", "no_quota"),
        ("(search|grounding).{0,40}(not (enabled|supported|allowed|available)|disabled)", "no_search"),
        ("token count|too long|context (length|window)", "too_long"),
        ("number of urls", "too_many_urls"),
        ("thinking.level|reasoning.effort", "thinking"),
        ("model name", "model"),
        ("tool", "tools"),
    )
]
# Providers send these under the same status as a rate limit or a bad request, but no retry cures them.
_OUT_OF_MONEY = re.compile(
    "spend(ing)?.(cap|limit)|insufficient.(user.)?quota|credit.balance|prepayment credit"
    "|billing.(hard.limit|error|not.active)|budget.(has been )?exceeded",
    re.IGNORECASE,
)
_BY_STATUS = {
    401: "bad_key",
    402: "no_quota",
    403: "forbidden",
    404: "model",
    413: "too_long",
    # Something in between gave up waiting. The provider may have gone on, and billed.
    **dict.fromkeys((408, 499, 504, 524, 598, 599), "timeout"),
    520: "broken",
}
# An error inside a stream has no status of its own, only one of these names.
_STATUS_BY_NAME = {
    **dict.fromkeys(("invalid_request_error", "invalid_prompt", "context_length_exceeded"), 400),
    **dict.fromkeys(("authentication_error", "invalid_api_key"), 401),
    "permission_error": 403,
    **dict.fromkeys(("not_found_error", "model_not_found"), 404),
    "request_too_large": 413,
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "slow_down"), 429),
    **dict.fromkeys(("api_error", "server_error", "overloaded_error", "server_is_overloaded"), 503),
    "timeout_error": 504,
}
_NEVER_CONNECTED = frozenset(
    ["ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "UnsupportedProtocol", "InvalidURL"]
)
_DETAIL_LENGTH = 500


def _seconds(value: object) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)s?", str(value))
    return float(found[1]) if found else None


def _status_named_in(error: Event) -> int | None:
    for name in (str(error.get("code")), str(error.get("type"))):
        if status := int(name) if re.fullmatch("[45][0-9][0-9]", name) else _STATUS_BY_NAME.get(name):
            return status
    return None


def _from_body(status: int | None, body: Any, retry_after: str | None = None) -> Problem:
    """`status` is None for an error that came inside a stream."""
    error = body.get("error", body) if isinstance(body, dict) else body
    error = error if isinstance(error, dict) else {"message": error}
    message = str(error.get("message") or "").strip()
    details = error.get("details")
    details = [each for each in details if isinstance(each, dict)] if isinstance(details, list) else []
    delay = _seconds(next((each["retryDelay"] for each in details if "retryDelay" in each), retry_after))
    status = status or _status_named_in(error)
    if (status or 0) < 500 and _OUT_OF_MONEY.search(str(error)):
        kind = "no_quota"
    elif status is None:
        kind = "broken"
    elif status == 429:
        daily = re.search(r"""quota(?:Id|_limit)['"]: ['"]\w*PerDay""", str(details))
        kind = "daily_quota" if daily else "rate_limit"
    elif status == 400:
        kind = next((kind for pattern, kind in _REFUSALS if pattern.search(message)), "invalid")
    else:
        kind = _BY_STATUS.get(status, "overloaded" if status >= 500 else "invalid")
    # A proxy's error page is markup, not words.
    return Problem(kind, None if message.startswith("<") else message or None, delay)


def _fit_to_store(problem: Problem, key: str | None) -> Problem:
    if problem.detail:
        # Some providers and gateways quote the key back, whole or in part.
        detail = problem.detail.replace(key, "…") if key else problem.detail
        problem.detail = None if problem.kind == "bad_key" else storable(detail[:_DETAIL_LENGTH])
    return problem


def from_events(events: Sequence[Event], key: str | None) -> Problem | None:
    """The error that a stream ended with, where the SDK passed it on as one more event."""
    last = events[-1] if events else {}
    error = last if last.get("type") == "error" else (last.get("response") or last).get("error")
    return _fit_to_store(_from_body(None, error), key) if error else None


def from_exception(error: Exception, key: str | None) -> Problem:
    """The SDKs raise unrelated classes, on two HTTP libraries, so they are told apart by shape and name."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    body = getattr(error, "body", None) or getattr(error, "details", None)
    lineage = {kind.__name__ for each in (error, error.__cause__) for kind in type(each).__mro__}
    if isinstance(error, Interruption):
        problem = Problem(str(error))
    elif isinstance(status, int) and status >= 300:
        headers = getattr(getattr(error, "response", None), "headers", None) or {}
        problem = _from_body(status, body, headers.get("retry-after"))
    elif body:
        problem = _from_body(None, body)
    elif lineage & _NEVER_CONNECTED:
        problem = Problem("unreachable")
    elif "GoogleAuthError" in lineage:
        # Fetching a token needs the network too, and Google marks what is worth another try.
        is_passing = "TransportError" in lineage or getattr(error, "retryable", False)
        problem = Problem("unreachable" if is_passing else "credentials")
    elif lineage & {"TimeoutException", "TimeoutError"}:
        problem = Problem("timeout")
    else:
        problem = Problem("broken")
    return _fit_to_store(problem, key)
