"""Hosts and registrable domains, however they are typed."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

import idna

from citelens.errors import CitelensError
from citelens.i18n import _

_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}")
_AUTHORITY = re.compile(r"https?://(?:[^/?#\\]*@)?([^/?#:\\]+)", re.IGNORECASE)


class Site(NamedTuple):
    """A domain, or a part of one: a subdomain, a path, or both."""

    domain: str
    host: str
    path: str

    def __str__(self) -> str:
        return self.host + self.path

    @property
    def is_whole_domain(self) -> bool:
        return self.host == self.domain and not self.path


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    # Hosts are looked up in Unicode, which spares encoding the whole list.
    return PublicSuffixList(accept_encoded_idn=False)


@lru_cache(maxsize=65536)
def _canonical_host(typed: str) -> str | None:
    """Lower case and Unicode, or None for what is no host name."""
    host = typed.lower().rstrip(".")
    try:
        if not host.isascii():
            host = idna.encode(host, uts46=True).decode().rstrip(".")
        if not _HOST.fullmatch(host):
            return None
        return idna.decode(host) if "xn--" in host else host
    except UnicodeError:
        return None


@lru_cache(maxsize=65536)
def registrable(typed_host: str) -> str | None:
    """`News.Example.co.jp` gives `example.co.jp`; a phrase gives None."""
    host = _canonical_host(typed_host)
    if host is None or host.rpartition(".")[2].isdigit():
        return host
    # Some suffixes, such as gov.uk, are sites themselves.
    return str(_suffixes().privatesuffix(host) or host).removeprefix("www.") if host.count(".") > 1 else host


def has_known_ending(host: str) -> bool:
    """True of acme.io, and not of Node.js."""
    ending = host.rpartition(".")[2].lower()
    return ending == "example" or _suffixes().publicsuffix(f"a.{ending}", accept_unknown=False) is not None


def is_web_url(url: str | None) -> bool:
    return url is not None and _AUTHORITY.match(url) is not None


def domain_of_url(url: str) -> str | None:
    found = _AUTHORITY.match(url)
    return registrable(found[1]) if found else None


def parse_site(typed: str) -> Site:
    """Read a domain, subdomain or path as a person types or pastes it."""
    text = normalize("NFKC", typed).strip()
    try:
        parts = urlsplit(text if "://" in text else "//" + text)
        host = _canonical_host((parts.hostname or "").removeprefix("*."))
    except ValueError:
        host = None
    domain = registrable(host) if host else None
    if not host or not domain:
        raise CitelensError(_("“{text}” is not a domain; write it like example.com or note.com/acme.", text=typed))
    return Site(domain, host if host == domain else host.removeprefix("www."), unquote(parts.path).lower().rstrip("/"))


def explain_part(site: Site) -> str:
    """What is given up by tracking less than a whole domain."""
    return _(
        "{site} is only a part of {domain}. Gemini names just the domain of a source, so its citations of {domain} "
        "cannot be judged, and the citation rate becomes a range.",
        site=site,
        domain=site.domain,
    )


def parts_of_domains(sites: Iterable[str]) -> list[Site]:
    """The subdomains and paths among the sites, unless their whole domain is there too."""
    parsed = [parse_site(site) for site in sites]
    whole = {site.domain for site in parsed if site.is_whole_domain}
    return [site for site in parsed if site.domain not in whole]


def site_holds(site: Site, url: str) -> bool:
    try:
        page = parse_site(url)
    except CitelensError:
        return False
    return f".{page.host}".endswith(f".{site.host}") and f"{page.path}/".startswith(f"{site.path}/")
