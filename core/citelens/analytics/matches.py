"""Shows what a brand's names match in the latest answers and their prompts, so that a false match can be excluded."""

from collections.abc import Iterable

from msgspec import Struct

from citelens.i18n import _
from citelens.model.access import Viewpoint
from citelens.model.monitoring import Brand
from citelens.store.brands import latest_answers
from citelens.store.database import Database
from citelens.text.layout import lay_out, visible_text
from citelens.text.mentions import Scanner
from citelens.text.names import Span
from citelens.text.passage import Passage

_EXAMPLES = 5
_CONTEXT = 40


class Example(Struct, frozen=True):
    """A match, and the text on either side of it."""

    before: str
    match: str
    after: str

    def __str__(self) -> str:
        return self.before + self.match + self.after


class Spelling(Struct):
    text: str
    answers: int = 0
    examples: list[Example] = []


class Matches(Struct):
    searched: int  # answers
    mentioning: int
    spellings: list[Spelling]  # the commonest first
    branded_prompts: list[str]

    def describe(self) -> str:
        if not self.searched:
            return _("There are no answers to search yet.")
        return _("Mentioned in {n:,} of the latest {total:,} answers.", n=self.mentioning, total=self.searched)


def _example(text: str, start: int, end: int) -> Example:
    before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
    return Example(
        before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:],
        " ".join(text[start:end].split()),
        after if len(after) <= _CONTEXT else after[:_CONTEXT] + "…",
    )


def _longest(spans: Iterable[Span]) -> list[Span]:
    """Where a name and an alias overlap, as Kumo does in Kumo Books, the reader sees one match."""
    kept: list[Span] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or end > kept[-1][1]:
            kept.append((start, end))
    return kept


def matches(database: Database, brand: Brand, viewpoint: Viewpoint, latest: int) -> Matches:
    answers = latest_answers(database, viewpoint, latest)
    scanner, mentioning = Scanner([brand]), 0
    spellings: dict[str, Spelling] = {}
    for _prompt, answer in answers:
        passage = Passage(visible_text(lay_out(answer)))
        examples = [_example(passage.written, *span) for span in _longest(scanner.mentions(passage))]
        mentioning += bool(examples)
        # Each answer gives its first example of a spelling, so that the examples come from different answers.
        for text, example in {each.match: each for each in reversed(examples)}.items():
            spelling = spellings.setdefault(text, Spelling(text))
            spelling.answers += 1
            if len(spelling.examples) < _EXAMPLES and example not in spelling.examples:
                spelling.examples.append(example)
    prompts = dict.fromkeys(prompt for prompt, _answer in answers if prompt)
    ranked = sorted(spellings.values(), key=lambda each: (-each.answers, each.text))
    return Matches(len(answers), mentioning, ranked, list(filter(scanner.is_branded, prompts)))
