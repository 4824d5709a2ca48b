"""Who may see and do what."""

from collections.abc import Mapping
from enum import IntEnum
from urllib.parse import urlsplit

from citelens.settings import Settings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


class Role(IntEnum):
    VIEWER = 1  # reads
    MEMBER = 2  # spends
    ADMIN = 3  # changes settings


def is_local(remote_address: str | None, headers: Mapping[str, str]) -> bool:
    """A browser on this machine, addressing it by a loopback name, with no proxy in between."""
    lowered = {name.lower(): value for name, value in headers.items()}
    hosts = [
        urlsplit("//" + lowered.get("host", "localhost")).hostname,
        urlsplit(lowered.get("origin", "//localhost")).hostname,
    ]
    return (
        remote_address in (None, "127.0.0.1", "::1", "::ffff:127.0.0.1")
        and all(host in _LOOPBACK_NAMES for host in hosts)
        and not any(name in lowered for name in _PROXY_HEADERS)
    )


def has_allow_list(settings: Settings) -> bool:
    return any(listed.strip() for listed in (settings.admins, settings.members, settings.viewers))


def role_of(settings: Settings, email: object, verified: object) -> Role | None:
    """An entry for the address itself outranks one for its domain."""
    if not isinstance(email, str) or not email.isascii() or "@" not in email or verified not in (True, "true"):
        return None
    lists = {Role.ADMIN: settings.admins, Role.MEMBER: settings.members, Role.VIEWER: settings.viewers}
    for wanted in (email.lower(), email.lower().rpartition("@")[2]):
        for role, listed in lists.items():
            if wanted in (entry.removeprefix("@") for entry in listed.lower().replace(",", " ").split()):
                return role
    return None
