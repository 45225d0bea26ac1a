"""The links that serve prints, the token, and the types of the page's files."""

import mimetypes
import re
import socket
from types import SimpleNamespace

import psutil
import pytest
from fastapi.testclient import TestClient

from germeval.service.server import allowed_name, links_for_colleagues, local_link

LISTS = "/api/projects/example/lists"


@pytest.fixture
def serve(cli, example_model, tmp_path, monkeypatch):
    """Runs the command up to the point where it would answer, and gives its output and a client."""
    apps = []
    monkeypatch.setattr("germeval.service.server.run", lambda app, _: apps.append(app))
    monkeypatch.delenv("GERMEVAL_TOKEN", raising=False)

    def serve_(*flags):
        outcome = cli("serve", example_model, "--port", 0, "--workspace", tmp_path, *flags)
        return outcome, apps and TestClient(apps.pop(), base_url="http://localhost")

    return serve_


@pytest.mark.parametrize(
    ("host", "allowed", "links"),
    [
        ("127.0.0.1", [], []),
        ("127.0.0.1", ["books.example"], ["http://books.example/"]),
        ("127.0.0.1", ["books.example:8443"], ["http://books.example:8443/"]),
        ("127.0.0.1", ["https://books.example/genres"], ["https://books.example/genres/"]),
        ("0.0.0.0", ["books.example", "fd00::7"], ["http://books.example:8000/", "http://[fd00::7]:8000/"]),
        ("192.0.2.7", [], ["http://192.0.2.7:8000/"]),
        ("0.0.0.0", [], ["http://lektorat:8000/", "http://192.0.2.7:8000/"]),
    ],
)
def test_the_link_for_colleagues_opens_on_their_machines(host, allowed, links, monkeypatch):
    addresses = {"lo": "127.0.0.1", "wired": "192.0.2.7", "unplugged": "192.0.2.8", "unset": "169.254.0.9"}
    interfaces = {
        name: [SimpleNamespace(family=socket.AF_INET, address=at)] for name, at in addresses.items()
    }
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(socket, "gethostname", lambda: "lektorat")
    assert links_for_colleagues(host, 8000, allowed) == links
    assert "0.0.0.0" not in local_link(host, 8000)
    assert {allowed_name(each) for each in allowed} <= {"books.example", "fd00::7"}


def test_the_printed_link_has_the_name_and_the_token(serve):
    outcome, client = serve("--allow-host", "https://Books.example/")
    token = re.search(r"Link for colleagues: https://Books.example/\?token=(\w+)\n", outcome.out)[1]
    headers = {"Host": "books.example", "Authorization": f"Bearer {token}"}
    assert client.get(LISTS, headers=headers).status_code == 200


def test_a_token_that_is_set_is_required_on_loopback(serve, monkeypatch):
    assert serve()[1].get(LISTS).status_code == 200
    monkeypatch.setenv("GERMEVAL_TOKEN", "s3cret+/=\n")
    outcome, client = serve()
    assert "?token=s3cret%2B%2F%3D " in outcome.out
    assert client.get(LISTS).status_code == 401
    assert client.get(LISTS, headers={"Authorization": "Bearer s3cret+/="}).status_code == 200
    monkeypatch.setenv("GERMEVAL_TOKEN", "geheimer Schlüssel")
    outcome, _ = serve()
    assert outcome.status == 2 and "ASCII" in outcome.err


def test_the_page_works_where_the_registry_of_windows_calls_scripts_plain_text(serve, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    _, client = serve()
    for path, media_type in [
        ("/", "text/html"),
        ("/page/main.js", "text/javascript"),
        ("/page/base.css", "text/css"),
        ("/page/icon.svg", "image/svg+xml"),
        ("/static-offline-docs/swagger-ui-bundle.js", "text/javascript"),
        ("/page/missing.js", "application/problem+json"),
    ]:
        assert client.get(path).headers["Content-Type"].partition(";")[0] == media_type
