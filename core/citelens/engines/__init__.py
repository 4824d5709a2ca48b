"""Live calls through the providers' own SDKs, which load only when a call is made."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import cast

from citelens.engines import problems
from citelens.engines.base import Caller, Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.model.engines import ENGINES
from citelens.model.problems import MAYBE_BILLED, Problem
from citelens.settings import Settings

_LISTING_SECONDS = 15


def caller(engine: str) -> Caller:
    return cast(Caller, import_module(f"citelens.engines.{engine}"))


def thinking_levels(engine: str, model: str) -> tuple[str, ...]:
    return caller(engine).thinking_levels(model)


def connect(settings: Settings, engine: str, *, typed_key: str | None = None, typed_by: str = "") -> Connection:
    """The operator's connection, or the operator's endpoint with a key typed in a browser."""
    connection = caller(engine).connection(settings)
    if typed_key:
        connection = connection.with_typed_key(typed_key, typed_by)
    if not connection.is_usable:
        raise CitelensError(
            _(
                "There is no key for {engine}; set {name}.",
                engine=ENGINES[engine].label,
                name=ENGINES[engine].key_setting,
            )
        )
    if connection.flaw:
        raise CitelensError(connection.flaw)
    if connection.key and not (connection.key.isascii() and connection.key.isprintable()):
        raise CitelensError(
            _("The key for {engine} has characters that no key has; paste it again.", engine=ENGINES[engine].label)
        )
    if (extra := ENGINES[engine].extra) and not ENGINES[engine].is_installed:
        raise CitelensError(_("This engine needs the “{extra}” extra of Citelens; install it first.", extra=extra))
    return connection


def connect_as(settings: Settings, engine: str, author: str, typed_keys: Mapping[str, str]) -> Connection:
    """With the key that the author typed for this engine, if any. The demo takes no real key."""
    return connect(settings, engine, typed_key=None if settings.demo else typed_keys.get(engine), typed_by=author)


def list_models(connection: Connection) -> list[str] | Problem:
    """Costs nothing, so it also tells whether a key works."""
    try:
        return caller(connection.engine).models(replace(connection, timeout=_LISTING_SECONDS))
    except Exception as error:  # each SDK has its own errors
        problem = problems.from_exception(error, connection.key)
        return Problem("unreachable") if problem.kind in MAYBE_BILLED else problem


def usable_engines(settings: Settings, typed_keys: Mapping[str, str]) -> list[str]:
    with_key = {*connected_engines(settings), *typed_keys}
    return [name for name, engine in ENGINES.items() if engine.is_installed and name in with_key]


def connected_engines(settings: Settings) -> list[str]:
    """Those with a server-side key."""
    return [name for name in ENGINES if caller(name).connection(settings).is_usable]


def connection_name(settings: Settings, engine: str) -> str:
    return caller(engine).connection(settings).name
