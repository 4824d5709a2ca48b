"""Why a call did not give an answer, in plain words, with the next step."""

from msgspec import Struct

from citelens.i18n import N_, _

MESSAGES = {
    "bad_key": N_("The API key was refused: it is wrong or has expired. Enter a valid key."),
    "credentials": N_("Google Cloud credentials are missing or expired. Run “gcloud auth application-default login”."),
    "forbidden": N_("This key may not use that model or API. Check the project's permissions and billing."),
    "location": N_("The API is not offered where this server is. Use Vertex AI, or a supported region."),
    "model": N_("That model does not exist here, or has been retired. Choose another model."),
    "no_search": N_(
        "This account or model cannot search. Turn web search on with the provider, or choose another model."
    ),
    "too_long": N_("The prompt is longer than the model takes. Shorten it, or send fewer images."),
    "too_many_urls": N_("The prompt has more links than URL context takes. Remove some."),
    "thinking": N_("This model does not take that thinking level. Choose another, or the default."),
    "tools": N_("This model cannot combine search with the other tools. Turn off URL context and code execution."),
    "invalid": N_("The provider refused the request. Set the options back to their defaults, and try again."),
    "daily_quota": N_(
        "The daily quota is used up. Google resets it at midnight Pacific time; wait, or raise the quota."
    ),
    "no_quota": N_("This account is out of credit, or has reached its spending limit. Check its billing."),
    "rate_limit": N_(
        "The provider is limiting requests. Wait a minute and try again. "
        "If it never clears, turn on billing: free-tier keys cannot search on Gemini 3 and later."
    ),
    "overloaded": N_("The provider is overloaded or failing. Try again shortly, or choose another model."),
    "unreachable": N_("The provider could not be reached. Check the network and the endpoint."),
    "timeout": N_("The provider stopped answering, and may bill the call. Try again, or raise CITELENS_TIMEOUT."),
    "broken": N_("The answer broke off before its end, and may be billed. Ask again."),
    "endless": N_("The answer went on past the limit of time or size, and may be billed. Ask for a shorter one."),
    "web_page": N_("A web page came back in place of an answer. Check the endpoint, and any proxy or network sign-in."),
    "cancelled": N_("This call was cancelled on its way, and may be billed."),
    "withdrawn": N_("This call was cancelled before the provider took it. Nothing was spent."),
    "empty": N_("The provider ended without a usable answer, and bills the call. Ask again."),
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
    "no_search": N_("Cannot search"),
    "too_long": N_("Prompt too long"),
    "too_many_urls": N_("Too many links"),
    "thinking": N_("Thinking level refused"),
    "tools": N_("Tools refused"),
    "invalid": N_("Request refused"),
    "daily_quota": N_("Daily quota"),
    "no_quota": N_("Out of credit"),
    "rate_limit": N_("Rate limit"),
    "overloaded": N_("Overloaded"),
    "unreachable": N_("Unreachable"),
    "timeout": N_("Timed out"),
    "broken": N_("Broken stream"),
    "endless": N_("Over the limit"),
    "web_page": N_("Not an API"),
    "cancelled": N_("Cancelled"),
    "withdrawn": N_("Cancelled"),
    "empty": N_("No answer"),
    "lost": N_("Lost in flight"),
    "blocked": N_("Blocked"),
    "cut_off": N_("Cut off"),
}
PASSING = frozenset(["rate_limit", "overloaded", "unreachable"])  # unbilled, and worth another try at once
MAYBE_BILLED = frozenset(["timeout", "broken", "endless", "cancelled", "lost"])
ABOUT_THE_ANSWER = frozenset(["blocked", "cut_off", "empty"])  # their details say nothing of the provider's account


def quote_provider(detail: str) -> str:
    """Its own words, on one line."""
    return _("The provider said: {detail}", detail=" ".join(detail.split()))


class Problem(Struct):
    kind: str
    detail: str | None = None  # the provider's own words
    retry_after: float | None = None

    @property
    def message(self) -> str:
        return _(MESSAGES[self.kind])

    @property
    def full_message(self) -> str:
        return f"{self.message} {quote_provider(self.detail)}" if self.detail else self.message

    @property
    def retry_notice(self) -> str:
        return _("{cause}: trying again in {seconds:.0f} s.", cause=_(LABELS[self.kind]), seconds=self.retry_after)
