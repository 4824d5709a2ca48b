"""The engines that someone can ask: whether each has a key, and which models and options it offers.

`typed_keys` are the keys that were entered in a browser tab, by engine. They are used for the call, and never stored.
"""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from citelens import engines
from citelens.app.context import Context, reads
from citelens.engines.base import Connection
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs import model_lists
from citelens.model.access import Role
from citelens.model.engines import ENGINES, Engine, Sample
from citelens.model.problems import Problem
from citelens.model.setup import Request

TypedKeys = Mapping[str, str]


class KeySource(Enum):
    NONE = auto()
    SERVER = auto()
    TYPED = auto()


class EngineStatus(Struct):
    engine: Engine
    key: KeySource
    is_vertex: bool
    lacks_endpoint: bool


class ModelOptions(Struct):
    fields: set[str]  # the optional fields of a `Request` that it takes
    thinking_levels: tuple[str, ...]  # lowest first


def _connect(context: Context, engine: str, typed_keys: TypedKeys) -> Connection:
    return engines.connect_as(context.workspace.settings, engine, context.actor.name, typed_keys)


@reads()
def engine_statuses(context: Context, typed_keys: TypedKeys) -> list[EngineStatus]:
    statuses = []
    for name, engine in ENGINES.items():
        connection = engines.caller(name).connection(context.workspace.settings)
        key = KeySource.TYPED if name in typed_keys else KeySource.SERVER if connection.is_usable else KeySource.NONE
        lacks_endpoint = connection.needs_base_url and not connection.base_url
        statuses.append(EngineStatus(engine, key, connection.vertex, lacks_endpoint))
    return statuses


@reads()
def usable_engines(context: Context, typed_keys: TypedKeys) -> list[str]:
    """With no typed keys, these are the engines that monitors can use."""
    return engines.usable_engines(context.workspace.settings, typed_keys)


@reads()
def default_model(context: Context) -> str:
    return context.workspace.settings.model


@reads(Role.MEMBER)
def try_connection(context: Context, engine: str, typed_keys: TypedKeys) -> list[str] | Problem:
    """Lists its models, which costs nothing."""
    return engines.list_models(_connect(context, engine, typed_keys))


@reads(Role.MEMBER)
def check_key(context: Context, engine: str, key: str) -> bool:
    """Whether the key is known to work. Raises only if it is refused: some good keys and gateways list no models."""
    if not key:
        raise CitelensError(_("Paste a key first."))
    connection = _connect(context, engine, {engine: key})
    found = engines.list_models(connection)
    # Vertex AI lists models for no API key, good or bad.
    if isinstance(found, Problem) and found.kind == "bad_key" and not connection.vertex:
        raise CitelensError(found.message)
    return not isinstance(found, Problem)


@reads()
def model_options(context: Context, engine: str, model: str) -> ModelOptions:
    caller = engines.caller(engine)
    offered = caller.options(caller.connection(context.workspace.settings), model)
    return ModelOptions(offered, caller.thinking_levels(model))


@reads(Role.MEMBER)
def code_sample(context: Context, request: Request) -> Sample:
    """Without the images. It names the operator's cloud project, which a viewer has no need to know."""
    caller = engines.caller(request.engine)
    return caller.code(caller.connection(context.workspace.settings), replace(request, images=()))


@reads(Role.MEMBER)
def start_listing_models(context: Context, engine: str, typed_keys: TypedKeys) -> str:
    """Returns a ticket for `listed_models`."""
    return model_lists.start_listing(context.workspace, _connect(context, engine, typed_keys))


@reads(Role.MEMBER)
def listed_models(context: Context, ticket: str) -> list[str] | None:
    """None until they have come, and then given once. Empty if the engine would not list them."""
    return model_lists.collect(context.workspace, ticket)
