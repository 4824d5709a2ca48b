"""An answer's findings: the citations, mentions and queries that the figures are made of. They outlive its text."""

from msgspec import Struct

from citelens.analytics.measures import Cited, citations, support
from citelens.model.answer import Answer
from citelens.text.layout import lay_out, visible_text
from citelens.text.mentions import Scanner


class Findings(Struct, omit_defaults=True):
    cited: list[Cited] = []
    mentions: list[str] = []
    queries: list[str] = []


def find(answer: Answer, scanner: Scanner, *, sources_kept: bool = True) -> Findings:
    layout = lay_out(answer.text)
    cited = citations(answer, support(answer, layout)) if sources_kept else []
    return Findings(cited, scanner.find(visible_text(layout)) if scanner.terms else [], answer.queries)
