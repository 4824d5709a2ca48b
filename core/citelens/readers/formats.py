"""Recognises a response's format by its content, and hands it to that format's reader.

A reader claims only what it understands: what is not read must never pass for an answer that cited nobody.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from citelens.errors import UnreadableError
from citelens.i18n import _
from citelens.model.answer import Answer
from citelens.readers import anthropic, chat, checks, foreign, gemini, interactions, openai
from citelens.readers.characters import mend, mend_answer
from citelens.readers.parts import Event, WrongFormError, has_redirects

# What walking JSON of the wrong shape raises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class Reader(Protocol):
    def recognises(self, event: Event) -> bool: ...

    def continues(self, previous: Event, event: Event) -> bool:
        """Whether `event` is the next event of the stream that `previous` is in."""

    def read(self, events: Sequence[Event]) -> Answer: ...


READERS: tuple[Reader, ...] = (gemini, chat, openai, anthropic, interactions)
_TEXT_AS_SENT: dict[Reader, Callable[[Sequence[Event], Answer], str]] = {
    chat: chat.text_as_sent,
    openai: openai.text_as_sent,
    interactions: interactions.text_as_sent,
}


def reader_for(event: object) -> Reader | None:
    if isinstance(event, dict):
        for reader in READERS:
            if reader.recognises(event):
                return reader
    return None


def continues(reader: Reader, previous: Event, event: object) -> bool:
    try:
        return isinstance(event, dict) and reader.recognises(event) and reader.continues(previous, event)
    except MALFORMED:
        return False


def read_events(events: Sequence[Event]) -> Answer:
    """One live call's events. It is paid for, so what is wrong with it becomes unknown, and the rest is kept."""
    reader = next(filter(None, map(reader_for, events)), None)
    if reader is None:
        raise _unrecognised(events[0] if events else None)
    answer, unread = _read(reader, [each for each in events if reader.recognises(each)])
    checks.drop_implausible(answer)
    if answer.finish == "complete" and unread:
        answer.finish, answer.finish_reason = "empty", "unread_citations"
    return mend_answer(answer)


def read_saved_events(events: Sequence[Event]) -> tuple[Answer, str]:
    """One saved body or stream, refused if anything is wrong with it. With it, the text that identifies it.

    Stored keys are made from that text, so it stays the same when a reader learns to add or leave out a passage.
    """
    reader = reader_for(events[0])
    if reader is None:
        raise _unrecognised(events[0])
    answer, unread = _read(reader, events)
    if unread:
        raise checks.unread_citations(unread)
    if not (answer.text or answer.finish_reason or answer.usage):
        raise _unrecognised(events[-1], _("This response holds no answer."))
    checks.check_model(answer.model)
    if problem := checks.drop_implausible(answer):
        raise UnreadableError(problem)
    try:
        sent = _TEXT_AS_SENT[reader](events, answer) if reader in _TEXT_AS_SENT else answer.text
    except MALFORMED as error:
        raise wrong_form(error) from error
    mended = mend_answer(answer)
    return mended, sent if mended is answer else sent.encode(errors="replace").decode()


def _unrecognised(value: object, otherwise: str | None = None) -> UnreadableError:
    if refused := foreign.refusal(value):
        return refused
    if isinstance(value, dict) and value.get("error"):
        return not_an_answer(value["error"])
    return UnreadableError(
        otherwise or _("This is not a Gemini, OpenAI, Anthropic, Perplexity or Chat Completions response.")
    )


def not_an_answer(error: object) -> UnreadableError:
    if isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    message = error.get("message", error) if isinstance(error, dict) else error
    return UnreadableError(_("This is an error, not an answer: {message}", message=mend(str(message)[:300].strip())))


def wrong_form(error: Exception) -> UnreadableError:
    """Python's own words for it would mean nothing to the user."""
    if isinstance(error, WrongFormError):
        return UnreadableError(_("The response has a field of the wrong form ({cause}).", cause=mend(str(error))))
    if isinstance(error, KeyError) and isinstance(error.args[0], str):
        return UnreadableError(_("The response is of the wrong form: it lacks “{field}”.", field=error.args[0][:40]))
    return UnreadableError(_("The response has a field of the wrong form. Save it exactly as the provider sent it."))


def _read(reader: Reader, events: Sequence[Event]) -> tuple[Answer, str | None]:
    """The answer, and the field whose citations were not read, if there is one."""
    try:
        answer = reader.read(events)
        unread = checks.look_for_unread(answer, events)
    except MALFORMED as error:
        raise wrong_form(error) from error
    checks.check_size(answer)
    if answer.finish == "complete" and (not answer.text or answer.text.isspace()):
        answer.finish = "empty"
    checks.drop_uncounted(answer)
    mark_google(answer)
    return answer, unread


def mark_google(answer: Answer) -> None:
    """A gateway may serve Gemini under any name, but its links give it away."""
    if not answer.from_gemini:
        answer.google_grounded = has_redirects(answer)
        answer.name_model(answer.model)
