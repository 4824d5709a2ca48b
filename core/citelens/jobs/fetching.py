"""Fetches a cited link, touching only public addresses, within limits of time and size."""

import ipaddress
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx
from w3lib.encoding import html_to_unicode

MAX_HOPS = 5
MAX_BYTES = 256 * 1024
TIMEOUT_SECONDS = 5
MAX_TITLE_LENGTH = 300
_TRY_LATER = (408, 429)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchError(Exception):
    """The link stays as it was."""


class BusyError(FetchError):
    """The server could not answer this time, and may later."""


class UnreachableError(BusyError):
    """No server was reached: the name was not found, or the network is down."""


def resolve_host(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        embedded = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or embedded or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


class _TitleParser(HTMLParser):
    title = ""
    _inside = _found = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._inside = tag == "title" and not self._found
        self._found = self._found or self._inside

    def handle_endtag(self, tag: str) -> None:
        self._inside = False

    def handle_data(self, data: str) -> None:
        self.title += data * self._inside


class Fetcher:
    def __init__(
        self,
        resolve: Callable[[str], list[str]] = resolve_host,
        transport: httpx.BaseTransport | None = None,
        seconds_between: float = 0.5,
    ) -> None:
        self._resolve = resolve
        self._seconds_between = seconds_between
        self._next_request = 0.0
        self._transport = transport

    @contextmanager
    def _get(self, url: str) -> Iterator[httpx.Response]:
        time.sleep(max(self._next_request - time.monotonic(), 0))
        self._next_request = time.monotonic() + self._seconds_between
        try:
            target = httpx.URL(url)
            if target.scheme not in ("http", "https") or target.port not in (None, 80, 443) or target.userinfo:
                raise FetchError("not a plain web address")
            host = target.raw_host.decode()
            addresses = self._resolve(host)
            if not addresses or not all(map(_is_public, addresses)):
                raise FetchError("not a public address")
            # Connecting to the address that was checked leaves no second lookup to answer differently.
            headers = {"Host": target.netloc.decode(), "User-Agent": "Citelens", "Accept-Encoding": "identity"}
            with (
                httpx.Client(transport=self._transport, timeout=TIMEOUT_SECONDS, trust_env=False) as client,
                client.stream(
                    "GET", target.copy_with(host=addresses[0]), headers=headers, extensions={"sni_hostname": host}
                ) as response,
            ):
                if response.is_server_error or response.status_code in _TRY_LATER:
                    raise BusyError(f"status {response.status_code}")
                yield response
        except (OSError, httpx.ConnectError, httpx.ConnectTimeout) as error:
            # Resolvers report an outage and a name that does not exist alike.
            raise UnreachableError("no connection") from error
        except (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError) as error:
            raise BusyError("no whole reply") from error
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise FetchError("not a usable address or reply") from error

    def destination(self, redirect: str) -> str:
        """Where a redirect points. The page itself is not requested."""
        with self._get(redirect) as response:
            if not response.has_redirect_location:
                raise FetchError("not a redirect")
            return str(httpx.URL(redirect).join(response.headers["location"]))

    def title(self, url: str) -> str | None:
        for _hop in range(MAX_HOPS):
            with self._get(url) as response:
                if response.has_redirect_location:
                    url = str(httpx.URL(url).join(response.headers["location"]))
                    continue
                content_type = response.headers.get("content-type", "")
                if not response.is_success or "html" not in content_type.lower():
                    return None
                body, deadline = bytearray(), time.monotonic() + TIMEOUT_SECONDS
                # Raw, so that a compressed body cannot expand past the limit.
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) >= MAX_BYTES or time.monotonic() > deadline:
                        break
            parser = _TitleParser()
            parser.feed(html_to_unicode(content_type, bytes(body))[1])
            return " ".join(parser.title.split())[:MAX_TITLE_LENGTH] or None
        raise FetchError("too many redirects")
