"""Credentials, TLS and the manners of our HTTP client."""

import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from support.archives import METHODS, answer
from support.esmond import BASE, TOKEN, Esmond
from support.webserver import listening, make_certificate, serving, tls_context
from udpmon.archive import ArchiveError, ArchiveUnavailable, config, open_archive
from udpmon.archive.url import backend_of, standard_url
from udpmon.base.errors import InputError


def store(**data):
    data = {key.replace("_", "-").replace("token", "_auth-token"): v for key, v in data.items()}
    return answer(data)


@contextmanager
def recording(header="Authorization", reply=(400, None)):
    """A server, and the values of one header that it has been sent."""
    seen = []
    with serving(lambda _, __, headers, ___: seen.append(headers[header]) or reply) as root:
        yield root, seen


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def tls_esmond(certificate):
    with serving(Esmond(), tls_context(certificate)) as root:
        yield root + BASE


def test_tls_is_verified_by_default(tls_esmond):
    reply = store(url=tls_esmond, token=TOKEN)
    assert "ca-file" in reply["error"]
    assert "retry" not in reply


def test_the_nodes_ca_and_token(tls_esmond, certificate, configure):
    configure(tls_esmond, token=TOKEN, ca_file=str(certificate))
    assert store(url=tls_esmond) == {"succeeded": True}


def test_a_certificate_for_another_name_is_final(tls_esmond, certificate, configure):
    by_name = tls_esmond.replace("127.0.0.1", "localhost")
    configure(by_name, token=TOKEN, ca_file=str(certificate))
    assert set(store(url=by_name)) == {"succeeded", "error"}


def test_a_task_may_risk_its_own_token_but_not_the_nodes(tls_esmond, configure):
    assert store(url=tls_esmond, token=TOKEN, verify_ssl=False) == {"succeeded": True}
    configure(tls_esmond, token=TOKEN)
    assert "no trusted TLS" in store(url=tls_esmond, verify_ssl=False)["error"]


def test_credentials_go_to_their_own_url_alone(configure, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password s3cret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with recording() as (root, seen), recording() as (other_root, seen_by_other):
        configure(root + BASE, token="s3cret")
        for near in ("/esmond/", BASE + "more/", BASE[:-1] + "2/", BASE.upper(), BASE + "../x"):
            store(url=root + near, backend="esmond")
        store(url=other_root + BASE)
        assert (seen, seen_by_other) == ([None] * 4, [None])
        store(url=root.upper() + BASE[:-1])
        store(url=root + BASE, token="the-tasks")
        assert seen[4:] == ["Token s3cret", "Token the-tasks"]


def test_a_redirect_is_not_followed(configure):
    with recording() as (elsewhere, seen):
        with recording(reply=(307, None, {"Location": elsewhere})) as (root, _):
            configure(root, token="s3cret")
            assert "redirects are not followed" in store(url=root)["error"]
        assert seen == []


def test_opensearch_takes_a_password_or_a_bearer_token(configure):
    with recording() as (root, seen):
        configure(root, username="Aladdin", password="open sesame")
        store(url=root)
        store(url=root, token="test:123£")
        store(url=root, token="abc")
    # The first two are the examples of RFC 7617.
    assert seen == ["Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==", "Basic dGVzdDoxMjPCow==", "Bearer abc"]


def test_a_server_that_echoes_the_token():
    with serving(lambda _, __, headers, ___: (401, {"detail": headers["Authorization"]})) as root:
        assert "(Token ***)" in store(url=root + BASE, token="s3cret")["error"]


def test_bind():
    with recording("Client-Address") as (root, seen):
        store(url=root, bind="127.0.0.7")
    assert seen == ["127.0.0.7"]


def test_a_reply_that_trickles_has_a_deadline():
    class Trickle(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX: ")
            for _ in range(100):
                self.wfile.write(b"x")
                time.sleep(0.05)

    with listening(Trickle) as root, pytest.raises(ArchiveUnavailable, match="did not answer"):
        open_archive(root + BASE, timeout_s=0.3).series()


@pytest.mark.parametrize("path", [BASE, "/opensearch"])
@pytest.mark.parametrize("reply", [(200, None), (200, {}), (200, [1]), (404, None), (404, {})])
def test_a_wrong_url_never_reads_as_empty(path, reply):
    with serving(lambda *_: reply) as root, pytest.raises(ArchiveError, match="check the URL"):
        open_archive(root + path).latest("a", "b")


@pytest.mark.parametrize(
    ("location", "url", "backend"),
    [
        (f"HTTPS://A.example.net:443{BASE}", f"https://a.example.net{BASE[:-1]}", "esmond"),
        ("esmond+http://a.example.net:81/ma/", "http://a.example.net:81/ma", "esmond"),
        ("http://[2001:DB8::1]:9200", "http://[2001:db8::1]:9200", "opensearch"),
        ("https://esmond.example.net/", "https://esmond.example.net", "opensearch"),
    ],
)
def test_urls(location, url, backend):
    assert (standard_url(location), backend_of(location)) == (url, backend)


@pytest.mark.parametrize(
    "rest", ["", "a:0", "a:65536", "a b", "a\\b", "a/../b", "a/%2e", "a#b", "[1", "a/\n", "a..b"]
)
def test_bad_urls(rest):
    with pytest.raises(InputError, match="plain path"):
        open_archive(f"https://{rest}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "line 1"),
        ('{"schema": 2}', "schema 1"),
        ('{"sqlite": "runs.sqlite"}', "absolute"),
        ('{"archives": [{"token": "t"}]}', 'no "url"'),
        ('{"archives": [{"url": "http://a", "tokn": "t"}]}', 'unknown key "tokn"'),
        ('{"archives": [{"url": "http://a", "username": "u"}]}', "password"),
        ('{"archives": [{"url": "http://a"}, {"url": "http://A/"}]}', "twice"),
    ],
)
def test_bad_configuration(tmp_path, text, message):
    (tmp_path / "archives.json").write_text(text)
    with pytest.raises(ArchiveError, match=message):
        config.load_config()


def test_the_packaged_configuration(monkeypatch):
    monkeypatch.setenv("UDPMON_ARCHIVE_CONFIG", str(Path(METHODS.parent, "archives.json")))
    assert config.load_config()[1:] == (True, config.NODE_SQLITE, {})
