"""What an answer must pass before it is believed, whatever its format."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

import msgspec
from msgspec.structs import astuple

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.readers.parts import Event
from citelens.text.domains import is_web_url

MAX_TEXT_LENGTH = 1_000_000
MAX_CITATIONS = 5_000
# Many times what the longest research agents use in one call.
MAX_TOKENS = 50_000_000
MAX_SEARCHES = 10_000
MAX_COST_USD = 1_000
MAX_MODEL_LENGTH = 300

_encode = msgspec.json.Encoder().encode
_CONTROL_CHARACTER = re.compile("[\0-\x1f\x7f\ud800-\udfff]")
_ABOUT_SEARCHES = re.compile(rb'earch_?[qercQERC]\w*":(?!null|\[\])')
_STARTS_AN_ADDRESS = re.compile(rb'"http(?<!\\"http)')  # one after a backslash is inside text or HTML
_CITATIONS = re.compile("citation|annotation|grounding|(?<!p)references|(?<!re)sources|search_?(?:result|info)", re.I)
_SEARCHES = re.compile("search_?quer|search_?entry|web_?search_?(?:request|count)", re.I)
# An envelope's other fields are the user's own, so only these exact names count there.
_BESIDE_A_RESPONSE = re.compile(
    "citations|sources|references|web_?search|(?:web_?)?search_?results|(?:vertex_ai_)?grounding_?(?:metadata|chunks)",
    re.IGNORECASE,
)
_LINKS = re.compile("search|links|urls", re.IGNORECASE)
# The formats' own lists, where an address is in the text, a tool's input or output, or a picture.
_NO_SOURCES = re.compile(
    "^(?:content|content_block|parts?|outputs?|steps?|item|result|arguments|tool_?calls|images|logprobs(?:_?result)?"
    "|reasoning_details|thinking_blocks|prompt|metadata|error|headers|automatic_?function_?calling_?history)$",
    re.IGNORECASE,
)
_ALTERNATIVES = ("candidates", "choices")  # only the first is read
# These hold the request, or pages that were fetched or recited but not cited.
_NOT_CITED = re.compile(
    "(?:full_?)?request|messages|input|instructions|tools|action|web_search_(?:calls|results)"
    "|(?:vertex_ai_)?(?:citation|url_?context)_?metadata",
    re.IGNORECASE,
)


def check_size(answer: Answer) -> None:
    if len(answer.text) > MAX_TEXT_LENGTH:
        raise UnreadableError(_("The answer is longer than the limit of {limit:,} characters.", limit=MAX_TEXT_LENGTH))
    if max(len(answer.segments), len(answer.sources)) > MAX_CITATIONS:
        raise UnreadableError(_("The answer has more than {limit:,} segments or sources.", limit=MAX_CITATIONS))


def check_model(name: str | None) -> None:
    if name and (len(name) > MAX_MODEL_LENGTH or _CONTROL_CHARACTER.search(name)):
        raise UnreadableError(_("The model's name is too long, or has a control character in it."))


def drop_implausible(answer: Answer) -> str | None:
    """Makes unknown the amounts that no call can reach, and says what was wrong."""
    problem = None
    usage = answer.usage
    if usage and max(usage.input + usage.output + usage.search, *astuple(usage)) > MAX_TOKENS:
        answer.usage = None
        problem = _("The token counts are not plausible: they come to more than {limit:,}.", limit=MAX_TOKENS)
    if (answer.searches or 0) > MAX_SEARCHES:
        answer.searches = None
        problem = _("The count of searches is not plausible: it is more than {limit:,}.", limit=MAX_SEARCHES)
    if answer.stated_cost and answer.stated_cost.total > MAX_COST_USD * 10**9:
        answer.stated_cost = None
        problem = _("The stated cost is not plausible: it is more than ${limit:,}.", limit=MAX_COST_USD)
    return problem


def drop_uncounted(answer: Answer) -> None:
    """No text is made from no tokens: gateways write zeros where they did not count."""
    if answer.usage and answer.text and not answer.usage.input:
        answer.usage = None


def look_for_unread(answer: Answer, events: Sequence[Event]) -> str | None:
    """Searches the response for what the reader found none of.

    Queries make the count of searches unknown. For cited addresses, it gives the name of the field that holds them.
    """
    lacks_sources = not answer.sources or (
        answer.sources[0].kind == "unknown" and all(source.kind == "unknown" for source in answer.sources)
    )
    if not lacks_sources and answer.searches != 0:
        return None
    try:
        # Walking a response costs more than reading it, and its JSON shows at once where there is no need.
        data = _encode(events)
        may_search = answer.searches == 0 and _ABOUT_SEARCHES.search(data) is not None
        may_cite = lacks_sources and _STARTS_AN_ADDRESS.search(data) is not None
    except (TypeError, UnicodeError):
        may_search, may_cite = answer.searches == 0, True
    if may_search and _find(list(events), _SEARCHES, lambda value: bool(str(value).strip())):
        answer.searches = None
    if not (may_cite and lacks_sources):
        return None
    return _find(list(events), _CITATIONS, _is_address) or next(filter(None, map(_list_of_links, events)), None)


def _list_of_links(holder: Event, within: str = "") -> str | None:
    """The name of a list that has addresses in it, whatever it is called, outside the fields that formats define."""
    for name, value in holder.items():
        if not value or _role(str(name), _NO_SOURCES) != "other":
            continue
        is_list = (isinstance(value, list) or _role(str(name), _LINKS) == "wanted") and name not in _ALTERNATIVES
        list_name = within or (str(name) if is_list else "")
        items = value if isinstance(value, list) else [value]
        for item in items[:1] if name in _ALTERNATIVES else items:
            if found := _list_of_links(item, list_name) if isinstance(item, dict) else _is_address(item) and list_name:
                return found
    return None


def check_envelope(answer: Answer, envelope: Event) -> None:
    """A log may keep the citations beside the response, and not in it."""
    if not answer.sources:
        beside = {name: value for name, value in envelope.items() if _BESIDE_A_RESPONSE.fullmatch(str(name))}
        if name := _find(beside, _BESIDE_A_RESPONSE, _is_address):
            raise unread_citations(name)


def _is_address(value: object) -> bool:
    return isinstance(value, str) and is_web_url(value)


@lru_cache(maxsize=4096)
def _role(name: str, names: re.Pattern[str]) -> Literal["skipped", "wanted", "other"]:
    return "skipped" if _NOT_CITED.fullmatch(name) else "wanted" if names.search(name) else "other"


def _find(value: object, names: re.Pattern[str], wanted: Callable[[object], bool], within: str = "") -> str | None:
    """The outermost field with one of the names that has a wanted value somewhere inside it."""
    if isinstance(value, list):
        for item in value:
            if item and (found := _find(item, names, wanted, within)):
                return found
    elif isinstance(value, dict):
        for name, item in value.items():
            if not item or (role := _role(str(name), names)) == "skipped":
                continue
            holder = within or (name if role == "wanted" else "")
            if holder or isinstance(item, (dict, list)):
                first_only = name in _ALTERNATIVES and isinstance(item, list)
                if found := _find(item[0] if first_only else item, names, wanted, holder):
                    return found
    elif within and wanted(value):
        return within
    return None


def unread_citations(name: str) -> UnreadableError:
    return UnreadableError(
        _(
            "This response has citations in “{field}”, in a form that Citelens does not read. "
            "Save the provider's own response instead.",
            field=name[:60],
        )
    )
