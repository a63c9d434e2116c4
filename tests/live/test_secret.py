"""Control with a shared secret, between real processes."""

import contextlib
import json
import socket
import threading

import pytest

from support import live
from support.rounds import secrets_file
from udpmon import cli
from udpmon.model.load import load
from udpmon.model.spec import SERVE_PORT
from udpmon.run import client

OURS, OTHER = "a1" * 32, "b2" * 32
SHORT = ["--packet-size", "200", "--spacing", "1000", "--count", "100"]


@pytest.fixture
def host(tmp_path):
    """The environment of a host with these secrets."""

    def host(*keys, servers=()):
        folder = tmp_path / live.loopback_address()
        env = live.environment(folder)
        return {**env, "UDPMON_SECRETS": secrets_file(folder, keys, servers)} if keys else env

    return host


@pytest.fixture
def serve(stack, host):
    def serve(*keys):
        address, options = live.loopback_address(), ["--require-secret"] if keys else []
        server = stack.enter_context(live.serving(address, host(*keys), *options))
        server.address = address
        return server

    return serve


def arrived(result):
    return result.get("packets", {}).get("received")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [((), "only from a client that has its secret"), ((OTHER,), "Its secret is not in /")],
)
def test_a_client_without_the_secret_is_refused(serve, host, keys, cause):
    server = serve(OURS)
    result = live.run(host(*keys), "--dest", server.address, *SHORT)
    assert (result["succeeded"], arrived(result), cause in result["error"]) == (False, None, True)
    assert "begins" not in live.read_until(server.stderr, "(?s).*secret")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("servers", "clients"),
    [((OURS,), (OURS,)), ((OTHER, OURS), (OURS,)), ((OURS,), (OTHER, OURS)), ((), (OURS,))],
)
def test_one_secret_in_common_is_enough_and_an_open_server_needs_none(
    serve, host, servers, clients
):
    assert arrived(live.run(host(*clients), "--dest", serve(*servers).address, *SHORT)) == 100


def test_a_listed_server_must_prove_the_secret(serve, host):
    address = serve().address
    result = live.run(host(OURS, servers=[address]), "--dest", address, *SHORT)
    assert (arrived(result), "It asks for no secret" in result["error"]) == (None, True)


def test_the_secret_does_not_lift_the_rule_on_addresses(stack, host):
    address, options = live.loopback_address(), ["--require-secret", "--allow", "192.0.2.1"]
    stack.enter_context(live.serving(address, host(OURS), *options))
    result = live.run(host(OURS, servers=[address]), "--dest", address, *SHORT)
    assert "is not allowed here" in result["error"]


def test_a_pscheduler_task_is_not_lent_the_secret(serve, host, monkeypatch):
    for name, value in host(OURS).items():
        monkeypatch.setenv(name, value)
    _, far = client.run(load({"dest": serve(OURS).address, "count": 10}))
    assert "only from a client that has its secret" in far.error


@contextlib.contextmanager
def relay(server, change=lambda line: line):
    """Carries control connections on loopback. It gives its node, and the lines that it carried."""
    lines = []

    def carry(source, sink, change):
        with contextlib.suppress(OSError), source.makefile("rb") as reader:
            for line in reader:
                lines.append(line)
                sink.sendall(change(line))
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                near = stack.enter_context(listener.accept()[0])
                far = stack.enter_context(socket.create_connection((server.address, SERVE_PORT)))
                for way in ((near, far, change), (far, near, lambda line: line)):
                    threading.Thread(target=carry, args=way, daemon=True).start()

    with contextlib.ExitStack() as stack, socket.create_server((server.address, 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield "{}:{}".format(*listener.getsockname()), lines
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.slow
def test_the_secret_is_never_sent_and_a_recorded_connection_starts_nothing(serve, host):
    server = serve(OURS)
    with relay(server) as (node, lines):
        result = live.run(host(OURS), "--dest", server.address, "--dest-node", node, *SHORT)
    assert arrived(result) == 100
    assert OURS not in b"".join(lines).decode() + json.dumps(result)
    hello, _, proof, request = lines[:4]
    assert b'"spec"' in request
    with socket.create_connection((server.address, SERVE_PORT), 10) as again:
        again.sendall(hello + proof + request)
        with again.makefile() as answers:
            assert "did not prove" in json.loads([next(answers), next(answers)][1])["error"]


@pytest.mark.slow
def test_a_request_that_is_altered_on_the_way_is_not_obeyed(serve, host):
    server = serve(OURS)
    with relay(server, lambda line: line.replace(b'"count": 100', b'"count": 900')) as (node, _):
        result = live.run(host(OURS), "--dest", server.address, "--dest-node", node, *SHORT)
    assert (arrived(result), "altered on the way" in result["error"]) == (None, True)


@pytest.mark.slow
def test_a_connection_that_is_damaged_in_a_run_is_replaced(serve, host):
    server, damage = serve(OURS), [b"heartbeet"]

    def once(line):
        return line.replace(b"heartbeat", damage.pop()) if damage and b"heartbeat" in line else line

    with relay(server, once) as (node, lines):
        options = ["--dest-node", node, "--packet-size", "200", "--spacing", "10000"]
        result = live.run(host(OURS), "--dest", server.address, *options, "--count", "450")
    assert (arrived(result), sum(b'"resume"' in line for line in lines)) == (450, 1)


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        (None, 0o600, "No such file"),
        (OURS, 0o600, "it is not JSON"),
        ({"secrets": [OURS]}, 0o600, 'it is not like {"schema": 1'),
        ({"schema": 1, "secrets": OURS}, 0o600, "must be a list of 1 to 16"),
        ({"schema": 1, "secrets": [OURS[:31]]}, 0o600, "at least 32"),
        ({"schema": 1, "secrets": [OURS], OURS: 1}, 0o600, "takes only the keys"),
        ({"schema": 1, "secrets": [OURS], "servers": [OURS]}, 0o600, "has a secret, which is not"),
        ({"schema": 1, "secrets": [OURS]}, 0o644, "chmod o="),
    ],
)
def test_a_faulty_file_stops_the_server_and_is_not_repeated(
    tmp_path, monkeypatch, capsys, text, mode, cause
):
    path = tmp_path / "secrets.json"
    if text:
        path.write_text(text if isinstance(text, str) else json.dumps(text))
        path.chmod(mode)
    monkeypatch.setenv("UDPMON_SECRETS", str(path))
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    assert cli.main(["serve", "--port", "0", "--require-secret"]) == 3
    said = capsys.readouterr().err
    assert (cause in said, OURS[:20] in said) == (True, False), said


def test_systemd_may_pass_the_file(stack, host, tmp_path):
    secrets_file(tmp_path, [OURS])
    address, env = live.loopback_address(), {**host(), "CREDENTIALS_DIRECTORY": str(tmp_path)}
    stack.enter_context(live.serving(address, env, "--require-secret"))
    assert arrived(live.run(host(OURS, servers=[address]), "--dest", address, *SHORT)) == 100
