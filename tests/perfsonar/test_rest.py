"""The client of pScheduler's API, against servers on loopback."""

import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from support.webserver import listening, make_certificate, serving, tls_context
from udpmon.perfsonar import rest


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("node"))


@contextmanager
def client_of(server, ca_file=None):
    with server as url, closing(rest.Client(url.split("/")[2], 30, ca_file=ca_file)) as client:
        yield client


def echo(method, target, headers, body):
    return 200, [method, target, headers["Content-Type"], json.loads(body or "null")]


def test_requests_and_replies_are_json(certificate):
    with client_of(serving(echo, tls_context(certificate)), str(certificate)) as client:
        posted = client.request("POST", "tasks", 30, {"a": 1}).json()
        assert posted == ["POST", "/pscheduler/tasks", "application/json", {"a": 1}]
        assert client.request("GET", "tasks?b", 30).json()[:2] == ["GET", "/pscheduler/tasks?b"]


def test_another_certificate_is_refused(certificate, tmp_path):
    trusted = str(make_certificate(tmp_path))
    server = serving(echo, tls_context(certificate))
    with client_of(server, trusted) as client, pytest.raises(rest.TlsFailure):
        client.request("GET", "tasks", 30)


def test_a_redirect_is_not_followed(certificate):
    server = serving(lambda *_: (302, None, {"Location": "/elsewhere"}), tls_context(certificate))
    with client_of(server) as client:
        reply = client.request("GET", "tasks", 30)
    assert (reply.status, reply.content_type, reply.json()) == (302, "text/html", None)


def test_silence_ends_at_the_deadline_and_the_next_request_connects_again(certificate):
    answer = threading.Event()
    server = serving(lambda *_: (200, answer.wait(30)), tls_context(certificate))
    with client_of(server) as client:
        with pytest.raises(rest.NoAnswer, match="timed out"):
            client.request("GET", "tasks", 0.05)
        answer.set()
        assert client.request("GET", "tasks", 30).json() is True


def test_a_reply_that_is_cut_short_is_no_answer(certificate):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n12")

    server = listening(Handler, tls_context(certificate))
    with client_of(server) as client, pytest.raises(rest.NoAnswer, match="cut short"):
        client.request("GET", "tasks", 30)
