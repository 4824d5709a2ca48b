"""A prompt is its text, in the one form in which it is stored and compared."""

from collections.abc import Iterable

from citelens.model.monitoring import TaggedPrompt
from citelens.readers.characters import mend


def clean_prompt(text: str) -> str:
    return str(mend(text)).replace("\r\n", "\n").strip()


def merge_duplicates(prompts: Iterable[TaggedPrompt]) -> list[TaggedPrompt]:
    merged: dict[str, dict[str, None]] = {}
    for prompt in prompts:
        if text := clean_prompt(prompt.text):
            merged.setdefault(text, {}).update(dict.fromkeys(tag.strip() for tag in prompt.tags if tag.strip()))
    return [TaggedPrompt(text, list(tags)) for text, tags in merged.items()]
