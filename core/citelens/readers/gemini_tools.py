"""Which of Google's tools an answer used, and how often it searched.

Gemini can search and bill for it without listing a query in `groundingMetadata`, so every other sign counts too.
"""

import re
from collections.abc import Iterable

from citelens.model.answer import Answer
from citelens.readers.parts import Event, count, distinct_queries, field, has_redirects, search_count

_TOOL_PARTS = (
    *("toolCall", "toolResponse", "executableCode", "codeExecutionResult"),
    *("tool_call", "tool_response", "executable_code", "code_execution_result"),
)
# Gemini 2 writes its searches as code.
_SEARCH_IN_CODE = re.compile(r"\b(?:google_search\.search|concise_search|google_search)\(")


def is_tool_part(part: Event) -> bool:
    return any(map(part.get, _TOOL_PARTS))


class ToolUse:
    def __init__(self) -> None:
        self.web = self.maps = False
        self.other = False  # URL context, code or files, whose tokens are paid for
        self.used_tokens = False  # some tool brought tokens in
        self._called: list[str] = []  # queries in tool calls
        self._images: list[str] = []
        self._retrievals: list[str] = []
        self._billed = 0

    def see_tool(self, name: object, queries: Iterable[str] = ()) -> bool:
        """By any of its names, such as `GOOGLE_SEARCH_WEB` or `google_maps_call`. True if it is billed as a search."""
        name = str(name).lower()
        if "maps" in name:
            self.maps = True
        elif "google_search" in name or "web_search" in name:
            self.web = True
        else:
            self.other = True
            return False
        self._called += queries
        return True

    def see_part(self, part: Event) -> None:
        if call := field(part, "toolCall") or field(part, "toolResponse"):
            queries = (call.get("args") or {}).get("queries") or ()
            self.see_tool(field(call, "toolType") or "google_search", queries)
        elif code := field(part, "executableCode"):
            self.see_tool("google_search" if _SEARCH_IN_CODE.search(code.get("code") or "") else "code")

    def see_counts(self, counts: Iterable[tuple[object, object]]) -> None:
        """The provider's own (tool, calls). A stream repeats them."""
        searches = sum(count(calls) for tool, calls in counts if count(calls) and self.see_tool(tool))
        self._billed = max(self._billed, searches)

    def see_grounding(self, metadata: Event) -> None:
        self._images += metadata.get("imageSearchQueries") or metadata.get("image_search_queries") or ()
        self._retrievals += metadata.get("retrievalQueries") or metadata.get("retrieval_queries") or ()

    def count_searches(self, answer: Answer) -> None:
        """Call it once the answer has its sources and the queries that it lists."""
        kinds = {source.kind for source in answer.sources}
        self.other = self.other or "file" in kinds
        maps = self.maps or "maps" in kinds
        web = self.web or bool(answer.suggestions or self._images) or "image" in kinds or has_redirects(answer)
        listed, called = len(answer.queries), 0
        if maps:
            answer.searched_in = "both" if web else "maps"
            # Maps lists its queries as `webSearchQueries` or, on Vertex AI, as `retrievalQueries`.
            listed = listed or len(distinct_queries(self._retrievals))
        if self._called or self._images:
            listed += len(distinct_queries(self._images))
            called = len(distinct_queries(self._called))
            answer.queries = distinct_queries([*answer.queries, *self._called, *self._images])
        # With no other tool to explain them, these can only have come from a search.
        leftovers = not self.other and bool(self.used_tokens or kinds or answer.segments or answer.unplaced)
        answer.searches = search_count(listed, called, self._billed, traces=web or maps or leftovers)
        if answer.searches == 0 and any(self._retrievals):
            # A search of the user's own data on Vertex AI. It has a fee, though not Google Search's.
            answer.searches, answer.search_unsure = None, True
