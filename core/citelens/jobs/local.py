"""Work that must happen in this process, because it needs this machine's files or what is in this process's memory.

Each job runs as a DBOS workflow. DBOS is told its name and ids, and never an error, whose text may quote a prompt.
A command or the library calls the job's function itself, and so never loads DBOS.
"""

import contextvars
import itertools
import logging
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

from citelens.errors import CitelensError
from citelens.i18n import _, language
from citelens.workspace import Workspace

Ids = TypeVarTuple("Ids")
Job = Callable[[Workspace, *Ids], object]
F = TypeVar("F", bound=Callable[..., object])
_Key = tuple[Callable[..., object], Workspace, tuple[object, ...]]

# Set while the process is closing. A long job looks at it between its steps, and returns early.
stopping = threading.Event()

_MOST_ERRORS = 100
_log = logging.getLogger(__name__)


@dataclass
class _Ticket:
    """One job that has been started, and has not ended."""

    number: int
    language: str  # of whoever last asked, for its messages
    is_wanted: bool = True  # it has yet to run since it was last asked for
    is_at_work: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Home:
    """The workspace through whose database this process shares work with others."""

    process_id: str
    open_workspace: Callable[[], Workspace]
    takes_shared_work: bool


home: Home | None = None  # a worker sets it, before any job can start
_jobs: dict[str, Callable[..., object]] = {}
_lock = threading.Lock()
_numbers = itertools.count()
_tickets: dict[_Key, _Ticket] = {}
_errors: dict[_Key, str] = {}


def local_job(function: F) -> F:
    """Marks a function of a workspace and some ids as one that `start` may run. It can still be called directly."""
    _jobs[name_of(function)] = function
    return function


def name_of(job: Callable[..., object]) -> str:
    return f"{job.__module__}.{job.__qualname__}"


def start(job: Job[*Ids], workspace: Workspace, *ids: *Ids) -> None:
    """Returns at once. If the same job is at work, it runs once more afterwards, and never twice at once."""
    if name_of(job) not in _jobs or not all(isinstance(each, int | str) for each in ids):
        raise TypeError("Only a function marked @local_job can be started, and only with ids.")
    if ticket := _ask_for(key := (job, workspace, ids)):
        # DBOS may have yet to load, or be waiting for its database, and the caller must wait for neither.
        threading.Thread(target=_hand_over, args=[key, ticket], daemon=True).start()


def is_running(job: Job[*Ids], workspace: Workspace, *ids: *Ids) -> bool:
    """From the moment that it is started."""
    return (job, workspace, ids) in _tickets


def wait(job: Job[*Ids], workspace: Workspace, *ids: *Ids, seconds: float) -> bool:
    """Whether it has ended by then. One that was never started has."""
    ticket = _tickets.get((job, workspace, ids))
    return ticket is None or ticket.ended.wait(seconds)


def last_error(job: Job[*Ids], workspace: Workspace, *ids: *Ids) -> str | None:
    """In plain words, why it failed the last time that it ended."""
    return _errors.get((job, workspace, ids))


def wait_for_all(seconds: float) -> None:
    """For a process that is closing, with `stopping` set. Jobs that have not begun are dropped."""
    deadline = time.monotonic() + seconds
    with _lock:
        for key, ticket in list(_tickets.items()):
            if not ticket.is_at_work:
                _tickets.pop(key).ended.set()
        at_work = list(_tickets.values())
    for ticket in at_work:
        ticket.ended.wait(max(deadline - time.monotonic(), 0))


def attempt(action: Callable[[], object]) -> str | None:
    """Background work has nobody to raise an error to. It is logged, and comes back as a plain message."""
    try:
        action()
    except CitelensError as error:
        # An outage fails several actions a second, and is told once a minute.
        _tell_once(str(error), time.monotonic() // 60)
        return str(error)
    except Exception as error:
        # Where it happened, but not its text, which may quote a prompt or a key.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error("Background work failed. Traceback:\n%s%s", frames, type(error).__name__)
        return _("Background work failed ({kind}). The server's log says more.", kind=type(error).__name__)
    return None


@lru_cache(maxsize=8)
def _tell_once(message: str, _minute: float) -> None:
    _log.warning("%s", message)


def _ask_for(key: _Key) -> _Ticket | None:
    """A new ticket, unless the job has one already or the process is closing."""
    with _lock:
        if key in _tickets:
            _tickets[key].is_wanted, _tickets[key].language = True, language.get()
        elif not stopping.is_set():
            _tickets[key] = _Ticket(next(_numbers), language.get())
            return _tickets[key]
    return None


def _hand_over(key: _Key, ticket: _Ticket) -> None:
    def hand_over() -> None:
        from citelens.jobs import workflows

        workflows.start_here(ticket.number, name_of(key[0]), key[2])

    if error := attempt(hand_over):
        with _lock:
            _note(key, error)
            if _tickets.get(key) is ticket:
                _tickets.pop(key).ended.set()


def _note(key: _Key, error: str | None) -> None:
    _errors.pop(key, None)
    if error:
        _errors[key] = error
        if len(_errors) > _MOST_ERRORS:
            del _errors[next(iter(_errors))]


def do(number: int) -> None:
    """The body of a job's workflow."""
    with _lock:
        found = [(key, ticket) for key, ticket in _tickets.items() if ticket.number == number and not ticket.is_at_work]
        if not found:
            return
        ((key, ticket),) = found
        ticket.is_at_work, ticket.is_wanted = True, False
    job, workspace, ids = key
    while not ticket.ended.is_set():
        # In a context of its own: DBOS would record every call that a long job makes to it as a step.
        context = contextvars.Context()
        context.run(language.set, ticket.language)
        error = context.run(attempt, lambda: job(workspace, *ids))
        with _lock:
            _note(key, error)
            if not ticket.is_wanted or stopping.is_set():
                _tickets.pop(key).ended.set()
            ticket.is_wanted = False


def do_shared(name: str, ids: tuple[object, ...]) -> None:
    """The body of the workflow of a job that any process could have taken from a queue."""
    if home is not None and (ticket := _ask_for((_jobs[name], home.open_workspace(), ids))):
        do(ticket.number)
