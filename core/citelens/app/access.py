"""Who may see and do what."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from citelens.model.access import Role, domain_of
from citelens.settings import Settings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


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


def allow_list(settings: Settings) -> dict[str, Role]:
    """Each address, or @ and a domain, with the highest role that it is listed for."""
    lists = {Role.VIEWER: settings.viewers, Role.MEMBER: settings.members, Role.ADMIN: settings.admins}
    return {
        entry if "@" in entry else f"@{entry}": role
        for role, listed in lists.items()
        for entry in listed.lower().replace(",", " ").split()
    }


def is_believed(settings: Settings, email: object, verified: object) -> bool:
    """Entra ID, and Okta by default, do not say whether an address is verified. A "no" is always heeded."""
    is_verified = settings.trust_email if verified is None else verified in (True, "true")
    return is_verified and isinstance(email, str) and email.isascii() and "@" in email


def role_of(settings: Settings, email: object, verified: object) -> Role | None:
    """An entry for the address itself outranks one for its domain."""
    if not is_believed(settings, email, verified):
        return None
    address, listed = str(email).lower(), allow_list(settings)
    return listed.get(address, listed.get(domain_of(address)))
