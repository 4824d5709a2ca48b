"""Settings do what the providers' own SDKs, and their users, expect."""

import pytest

from citelens import engines
from citelens.model.engines import ENGINES


@pytest.fixture
def vertex(simulator, monkeypatch):
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", simulator.url)
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "true")
    return simulator


def test_the_enterprise_switch_goes_to_vertex_and_wins(vertex, cli, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "false")
    cli("ask", "Q")
    assert vertex.received[0].path.startswith("/v1beta1/publishers/google/models/")


@pytest.mark.parametrize(("version", "path"), [(None, "/v1beta/"), ("beta", "/v1beta/"), ("v1", "/v1/")])
def test_the_api_version(simulator, cli, monkeypatch, version, path):
    if version:
        monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", version)
    cli("ask", "Q")
    assert simulator.received[0].path.startswith(path + "models/")


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({}, "https://generativelanguage.googleapis.com/v1beta/models/"),
        ({"GOOGLE_GENAI_USE_VERTEXAI": "1"}, "https://aiplatform.googleapis.com/v1beta1/publishers/google/models/"),
        (
            {"GOOGLE_GENAI_USE_VERTEXAI": "1", "GOOGLE_CLOUD_LOCATION": "asia-northeast1"},
            "https://asia-northeast1-aiplatform.googleapis.com/v1beta1/publishers/google/models/",
        ),
    ],
)
def test_where_a_request_goes_with_no_base_url(cli, monkeypatch, settings, start):
    import httpx
    import httpx2

    addresses = []

    def refuse(_transport, request):
        addresses.append(str(request.url))
        raise OSError("This test has no network.")

    monkeypatch.setattr("google.auth.default", lambda **_options: pytest.fail("a key needs no credentials"))
    monkeypatch.setattr("socket.getaddrinfo", lambda *_arguments, **_options: pytest.fail("no name is looked up"))
    for library in (httpx, httpx2):
        monkeypatch.setattr(library.HTTPTransport, "handle_request", refuse)
    for name, value in (settings | {"GOOGLE_API_KEY": "fake-key"}).items():
        monkeypatch.setenv(name, value)
    cli("ask", "Q", status=1)
    assert addresses[0].startswith(start)


def test_a_location_that_cannot_be_kept_to_is_refused(vertex, cli, monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "asia-northeast1")
    assert "GOOGLE_CLOUD_PROJECT" in cli("ask", "Q", status=1).err
    assert not vertex.received


def test_openai_searches_from_no_place(simulator, cli):
    cli("ask", "Q", "--model", "gpt-5.5")
    assert simulator.received[0].body["tools"][0]["user_location"] == {"type": "approximate"}


@pytest.mark.parametrize("engine", ["gemini", "gateway", "openai"])
def test_only_models_that_can_answer_are_listed(simulator, space, engine):
    listed = engines.caller(engine).models(engines.connect(space().settings, engine))
    assert ENGINES[engine].default_model in listed
    assert not [name for name in listed if "image" in name or "realtime" in name or "embedding" in name]


@pytest.mark.parametrize(("error", "said"), [("TransportError", "could not be reached"), ("RefreshError", "gcloud")])
def test_a_network_error_while_refreshing_credentials_is_a_connection_problem(vertex, cli, monkeypatch, error, said):
    from google.auth import credentials, exceptions

    class Failing(credentials.Credentials):
        def refresh(self, request):
            raise getattr(exceptions, error)("No token.")

    monkeypatch.setattr("google.auth.default", lambda **_options: (Failing(), "demo"))
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "demo")
    assert said in cli("ask", "Q", status=1).err
    assert not vertex.received
