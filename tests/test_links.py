"""Following links, with a fake resolver and a fake network: nothing here opens a socket."""

import json
import socket

import httpx
import pytest
from sqlalchemy import select

from citelens import clock
from citelens.jobs.fetching import MAX_BYTES, Fetcher, FetchError
from citelens.jobs.links import follow_links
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


@pytest.mark.parametrize(
    ("content_type", "head", "encoding", "title"),
    [
        ("text/html; charset=Shift_JIS", "", "cp932", "①髙島屋"),
        ('TEXT/HTML; charset="EUC-JP"', "", "euc_jp", "価格"),
        ("text/html; charset=koi8-r", '<meta charset="utf-8">', "koi8_r", "Мир"),
        ("text/html; charset=iso-8859-1", "", "cp1252", "It’s café"),
        ("text/html", '<meta charset="gb2312">', "gbk", "价格"),
        ("text/html", "", "cp932", "会計ソフトの比較と選び方"),
        ("text/html; charset=nonsense", "", "utf-8", "価格"),
        ("text/html; charset=utf-8", "", "utf-16", "価格"),
    ],
)
def test_a_title_is_read_as_a_browser_reads_it(content_type, head, encoding, title):
    content = f"{head}<title>{title}</title>".encode(encoding)
    fetch, _requests = fetcher(
        lambda _request: httpx.Response(200, headers={"content-type": content_type}, content=iter([content]))
    )
    assert fetch.title("https://a.example/") == title


class Web:
    """Google's redirects and the pages behind them. `trouble` gives a host's error or status."""

    def __init__(self, **trouble):
        self.trouble, self.asked = trouble, []
        self.fetcher = Fetcher(self.resolve, httpx.MockTransport(self.respond), 0)

    def resolve(self, host):
        self.asked.append(name := host.partition(".")[0])
        if isinstance(self.trouble.get(name), socket.gaierror):
            raise self.trouble[name]
        return [PUBLIC]

    def respond(self, request):
        name = request.headers["host"].partition(".")[0]
        if isinstance(trouble := self.trouble.get(name), BaseException):
            raise trouble
        if trouble:
            return httpx.Response(trouble)
        if name == "vertexaisearch":
            return redirect(f"https://{bytes.fromhex(request.url.path.rpartition('/')[2]).decode()}/page")
        return page([f"<title>All about {name}</title>".encode()])


@pytest.fixture
def following(keeping, space, monkeypatch):
    """Follows one answer's links so many hours from now, and gives its sources' titles."""
    workspace, start = space(), clock.now()
    store(workspace, [envelope(cited(("A.", ["a.example", "b.example"])), time=start - 1000)])
    set_preferences(workspace.db, follow_links=True, read_titles=True)

    def follow(web, hours):
        monkeypatch.setattr(clock, "now", lambda: start + round(hours * clock.HOUR))
        follow_links(workspace, web.fetcher)
        return [source.title for source in calls.unpack(workspace.db.value(select(CALL.c.answer)), None).sources]

    return follow


READ = ["All about a", "All about b"]


@pytest.mark.parametrize("host", ["vertexaisearch", "a"])
@pytest.mark.parametrize(
    "trouble",
    [
        socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"),
        socket.gaierror(socket.EAI_NONAME, "Name or service not known"),
        httpx.ConnectError("no route"),
        httpx.ReadTimeout("silence"),
        429,
        503,
    ],
    ids=str,
)
def test_a_passing_failure_is_tried_again_later_and_only_what_failed(following, host, trouble):
    failed = following(Web(**{host: trouble}), 0)
    assert failed == ["a.example", "All about b" if host == "a" else "b.example"]
    web = Web()
    assert (following(web, 0), web.asked) == (failed, [])
    assert following(web, 0.2) == READ
    assert following(web, 48) == READ
    assert web.asked == (["a"] if host == "a" else ["vertexaisearch", "a", "vertexaisearch", "b"])


def test_a_link_that_is_gone_is_asked_for_once(following):
    web = Web(vertexaisearch=404)
    assert following(web, 0) == following(web, 48) == ["a.example", "b.example"]
    assert len(web.asked) == 2


def test_following_carries_on_after_an_interruption_and_after_the_clock_is_put_back(following):
    with pytest.raises(KeyboardInterrupt):
        following(Web(vertexaisearch=KeyboardInterrupt()), 0)
    assert following(Web(b=503), 20 * 24) == ["All about a", "b.example"]
    assert following(Web(), 1) == READ
