"""What every engine takes and gives."""

import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol, TypeVar

from pydantic import SecretStr

from citelens.model.engines import Sample
from citelens.model.setup import Request
from citelens.readers.parts import Event
from citelens.settings import Settings

Client = TypeVar("Client")
# Providers list these beside their text models.
NOT_FOR_ANSWERS = re.compile(
    "embedding|tts|live|realtime|audio|image|video|veo|omni|transcribe|translate|robotics|computer-use"
)


@dataclass(frozen=True)
class Connection:
    engine: str
    name: str  # what allowances and rate limits are pooled by; stored, so never made from the key
    key: str | None = field(repr=False)
    base_url: str | None = field(repr=False)
    timeout: float
    api_version: str | None = None
    vertex: bool = False
    project: str | None = None
    location: str | None = None
    style: str | None = None
    needs_base_url: bool = False
    typed: bool = False
    flaw: str | None = None  # why its settings cannot work together

    @property
    def is_usable(self) -> bool:
        return bool(self.key or self.project) and bool(self.base_url or not self.needs_base_url)

    def with_typed_key(self, key: str, author: str) -> "Connection":
        return replace(self, name=f"{self.name} ({author})", key=key.strip(), project=None, typed=True)


class Caller(Protocol):
    def connection(self, settings: Settings) -> Connection: ...

    def options(self, connection: Connection, model: str) -> set[str]:
        """The optional fields of `Request` that this backend takes."""

    def thinking_levels(self, model: str) -> tuple[str, ...]:
        """Those that the model takes together with search, lowest first."""

    def models(self, connection: Connection) -> list[str]:
        """Only those that can search and answer in text."""

    def stream(self, connection: Connection, request: Request) -> Iterator[Event]:
        """One HTTP request, never retried here. The SDK's errors pass through."""

    def code(self, connection: Connection, request: Request) -> Sample: ...


def shared_client(create: Callable[[Connection], Client]) -> Callable[[Connection], Client]:
    """Reuses the operator's clients and their sockets. A key typed in a browser is never held beyond its call."""
    cached, lock = lru_cache(maxsize=8)(create), threading.Lock()

    def client(connection: Connection) -> Client:
        with lock:
            return create(connection) if connection.typed else cached(connection)

    return client


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value().strip() if secret else None


def python_call(imports: str, function: str, arguments: Event) -> str:
    lines = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
    return f"{imports}\n\nresponse = {function}(\n{lines})\nprint(response)\n"
