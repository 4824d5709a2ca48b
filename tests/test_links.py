"""Following links, with a fake resolver and a fake network: nothing here opens a socket."""

import json

import httpx
import pytest
from sqlalchemy import select

from citelens import clock
from citelens.monitor.fetching import MAX_BYTES, Fetcher, FetchError
from citelens.monitor.links import follow_links
from citelens.store import calls
from citelens.store.preferences import set_preferences
from citelens.store.tables import CALL
from tests.support import cited, envelope, store

PUBLIC = "93.184.216.34"


def fetcher(respond, addresses=None):
    requests = []

    def handle(request):
        requests.append(request)
        return respond(request)

    return Fetcher(lambda host: (addresses or {}).get(host, [PUBLIC]), httpx.MockTransport(handle), 0), requests


def redirect(to):
    return httpx.Response(302, headers={"location": to})


def page(chunks):
    return httpx.Response(200, headers={"content-type": "text/html"}, content=iter(chunks))


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.169.254",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "fd00::1",
    ],
)
def test_no_hop_reaches_an_address_that_is_not_public(address):
    fetch, requests = fetcher(
        lambda _request: redirect("http://inside.example/"), {"inside.example": [PUBLIC, address]}
    )
    with pytest.raises(FetchError, match="not a public address"):
        fetch.title("https://outside.example/")
    assert [(each.url.host, each.headers["host"]) for each in requests] == [(PUBLIC, "outside.example")]


@pytest.mark.parametrize(
    "target", ["file:///etc/passwd", "https://a.example:8080/", "https://u:p@a.example/", "/again"]
)
def test_odd_targets_and_loops_end(target):
    with pytest.raises(FetchError):
        fetcher(lambda _request: redirect(target))[0].title("https://a.example/")


def test_an_endless_page_is_read_only_up_to_the_limit():
    sent = []

    def endless():
        yield "<title>会計ソフトの 比較と選び方</title>".encode()
        while True:
            sent.append(1024)
            yield b"<p>" + b"x" * 1021

    assert fetcher(lambda _request: page(endless()))[0].title("https://a.example/") == "会計ソフトの 比較と選び方"
    assert sum(sent) <= MAX_BYTES


def test_following_fills_in_pages_and_titles_and_a_failure_changes_nothing(either_database, keeping, space, cli):
    workspace = space()
    cli("brands", "add", "Acme", "--domain", "note.com/acme")
    store(workspace, [envelope(cited(("A.", ["note.com", "gone.example"])), time=clock.now() - 1000)])

    def respond(request):
        if request.headers["host"] == "note.com":
            return page([b"<html><title>Acme &amp; co</title><svg><title>icon</title></svg>"])
        return (
            redirect("https://note.com/acme/n/1")
            if request.url.path.endswith(b"note.com".hex())
            else httpx.Response(404)
        )

    def rate():
        return json.loads(cli("report", "share", "--by", "brand", "--json").out)["rows"][0]["rate"]

    fetch, requests = fetcher(respond)
    assert (follow_links(workspace, fetch), requests, rate()) == (0, [], None)
    set_preferences(workspace.db, follow_links=True, read_titles=True)
    assert [follow_links(workspace, fetch) for _ in range(2)] == [1, 0]
    found, gone = calls.unpack(workspace.db.value(select(CALL.c.answer)), None).sources
    assert (found.page, found.title, gone.domain, gone.page) == (
        "https://note.com/acme/n/1",
        "Acme & co",
        "gone.example",
        None,
    )
    assert rate() == 1
