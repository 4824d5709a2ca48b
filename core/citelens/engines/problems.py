"""Why a call did not give an answer, in plain words, with the next step."""

import re
from typing import Any

from msgspec import Struct

from citelens.errors import UnreadableError
from citelens.i18n import N_, _

MAX_RETRY_DELAY = 120

MESSAGES = {
    "bad_key": N_("The API key was refused: it is wrong or has expired. Enter a valid key."),
    "credentials": N_("Google Cloud credentials are missing or expired. Run “gcloud auth application-default login”."),
    "forbidden": N_("This key may not use that model or API. Check the project's permissions and billing."),
    "location": N_("The API is not offered where this server is. Use Vertex AI, or a supported region."),
    "model": N_("That model does not exist here, or has been retired. Choose another model."),
    "too_long": N_("The prompt is longer than the model takes. Shorten it, or send fewer images."),
    "too_many_urls": N_("The prompt has more links than URL context takes. Remove some."),
    "thinking": N_("This model does not take that thinking level. Choose another, or the default."),
    "tools": N_("This model cannot combine search with the other tools. Turn off URL context and code execution."),
    "invalid": N_("The provider refused the request. Set the options back to their defaults, and try again."),
    "daily_quota": N_(
        "The daily quota is used up. Google resets it at midnight Pacific time; wait, or raise the quota."
    ),
    "no_quota": N_("This project has no quota or credit for that request. Check its billing and quotas."),
    "rate_limit": N_(
        "The provider is limiting requests. Wait a minute and try again. "
        "If it never clears, turn on billing: free-tier keys cannot search on Gemini 3 and later."
    ),
    "overloaded": N_("The provider is overloaded or failing. Try again shortly, or choose another model."),
    "unreachable": N_("The provider could not be reached. Check the network and the endpoint."),
    "timeout": N_("The provider stopped answering, and may bill the call. Try again, or raise CITELENS_TIMEOUT."),
    "broken": N_("The answer broke off before its end, and may be billed. Ask again."),
    "lost": N_("The process stopped during this call, so its outcome is unknown. Ask again."),
    "blocked": N_("The provider blocked this prompt or its answer. Reword the prompt."),
    "cut_off": N_("The answer was cut off before its end. Ask for a shorter one, or lower the thinking level."),
}
LABELS = {
    "bad_key": N_("Key refused"),
    "credentials": N_("No credentials"),
    "forbidden": N_("Not permitted"),
    "location": N_("Region not supported"),
    "model": N_("Unknown model"),
    "too_long": N_("Prompt too long"),
    "too_many_urls": N_("Too many links"),
    "thinking": N_("Thinking level refused"),
    "tools": N_("Tools refused"),
    "invalid": N_("Request refused"),
    "daily_quota": N_("Daily quota"),
    "no_quota": N_("No quota"),
    "rate_limit": N_("Rate limit"),
    "overloaded": N_("Overloaded"),
    "unreachable": N_("Unreachable"),
    "timeout": N_("Timed out"),
    "broken": N_("Broken stream"),
    "lost": N_("Lost in flight"),
    "blocked": N_("Blocked"),
    "cut_off": N_("Cut off"),
}
PASSING = frozenset(["rate_limit", "overloaded", "unreachable"])  # unbilled, and worth another try at once
MAYBE_BILLED = frozenset(["timeout", "broken", "lost"])

_REFUSALS = [
    (re.compile(pattern, re.IGNORECASE), kind)
    for pattern, kind in (
        ("api.key", "bad_key"),
        ("user location", "location"),
        ("credit balance", "no_quota"),
        ("token count|too long|context (length|window)", "too_long"),
        ("number of urls", "too_many_urls"),
        ("thinking.level|reasoning.effort", "thinking"),
        ("model name", "model"),
        ("tool", "tools"),
    )
]
_BY_STATUS = {
    401: "bad_key",
    402: "no_quota",
    403: "forbidden",
    404: "model",
    408: "timeout",
    413: "too_long",
    504: "timeout",
}


class Problem(Struct):
    kind: str
    detail: str | None = None  # the provider's own words
    retry_after: float | None = None

    @property
    def message(self) -> str:
        return _(MESSAGES[self.kind])

    @property
    def retry_notice(self) -> str:
        return _("{cause}: trying again in {seconds:.0f} s.", cause=_(LABELS[self.kind]), seconds=self.retry_after)


def _seconds(value: object) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)s?", str(value))
    return float(found[1]) if found else None


def from_response(status: int, body: Any, retry_after: str | None = None) -> Problem:
    error = body.get("error", body) if isinstance(body, dict) else body
    error = error if isinstance(error, dict) else {"message": error}
    message = str(error.get("message") or "").strip()
    details = [each for each in error.get("details") or () if isinstance(each, dict)]
    delay = _seconds(next((each["retryDelay"] for each in details if "retryDelay" in each), retry_after))
    if status == 429:
        daily = re.search(r"""quota(?:Id|_limit)['"]: ['"]\w*PerDay""", str(details))
        kind = "daily_quota" if daily else "no_quota" if error.get("code") == "insufficient_quota" else "rate_limit"
    elif status == 400:
        kind = next((kind for pattern, kind in _REFUSALS if pattern.search(message)), "invalid")
    else:
        kind = _BY_STATUS.get(status, "overloaded" if status >= 500 else "invalid")
    return Problem(kind, message or None, delay)


def from_exception(error: Exception, key: str | None) -> Problem:
    """The SDKs raise unrelated classes, on two HTTP libraries, so they are told apart by shape and name."""
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    lineage = {kind.__name__ for each in (error, error.__cause__) for kind in type(each).__mro__}
    if isinstance(status, int) and status >= 300:
        headers = getattr(getattr(error, "response", None), "headers", None) or {}
        body = getattr(error, "details", None) or getattr(error, "body", None)
        problem = from_response(status, body, headers.get("retry-after"))
    elif lineage & {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "UnsupportedProtocol", "InvalidURL"}:
        problem = Problem("unreachable", str(error))
    elif "GoogleAuthError" in lineage:
        problem = Problem("credentials")
    elif lineage & {"TimeoutException", "TimeoutError"}:
        problem = Problem("timeout")
    else:
        problem = Problem("broken", str(error) if isinstance(error, UnreadableError) else type(error).__name__)
    if problem.detail:
        # Some providers and gateways quote the key back, whole or in part.
        detail = problem.detail.replace(key, "…") if key else problem.detail
        problem.detail = None if problem.kind == "bad_key" else detail.replace("\0", "")[:500]
    return problem
