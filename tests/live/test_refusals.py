"""Each mistake gives one clear message and the documented exit status."""

import json
import socket
import subprocess

import pytest

from support import live
from udpmon import cli

QUICK = ["--packet-size", "200", "--spacing", "1000", "--count", "10"]


@pytest.mark.parametrize(
    "words, says",
    [
        ("run", "dest"),
        ("run --dest 127.0.0.1 --mode VDIF_8001-1024-16-2", "multiple of 8"),
        ("run --dest 127.0.0.1 --ip-version 6", "IPv4 address"),
        ("run --dest nowhere.example.net", "nowhere.example.net is unknown"),
        ("run --dest 127.0.0.1 --source 192.0.2.99", "not an address of this host"),
        ("run --dest 127.0.0.1 --output /no/such/folder/x.json", "cannot write"),
        ("run --dest 127.0.0.1 --measurement ramp --lost-packets x.csv", "stream only"),
        ("run --dest 127.0.0.1 --via 127.0.0.2 --via 127.0.0.2", "on the path twice"),
        ("run --dest 127.0.0.1 --via 127.0.0.2 --bidirectional", "one direction"),
        ("run --dest 127.0.0.1 --via nowhere.example.net", "nowhere.example.net is unknown"),
        ("run --dest 127.0.0.1 --via-node 127.0.0.2", "one --via-node for each --via"),
        ("run --dest 127.0.0.1 --via 127.0.0.2 --lost-packets x.csv", "one run"),
        ("serve --listen 192.0.2.99", "--allow"),
        ("serve --listen 192.0.2.99 --allow 192.0.2.0/24", "not an address of this host"),
        ("serve --allow 192.0.2.1/24", "192.0.2.1/24"),
    ],
)
def test_bad_input(words, says, capsys, monkeypatch, tmp_path):
    def no_such_name(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", no_such_name)
    for name in ("UDPMON_HOLD", "UDPMON_POLICY"):
        monkeypatch.setenv(name, live.environment(tmp_path)[name])
    assert cli.main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert says in err


def test_no_server(pair):
    pair.dest = live.loopback_address()
    assert "Start 'udpmon serve' there" in pair.run(*QUICK)["error"]


@pytest.mark.slow
def test_a_busy_data_port(pair):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as squatter:
        squatter.bind((pair.dest, 14233))
        assert f"UDP port 14233 on {pair.dest} is in use" in pair.run(*QUICK)["error"]
        with pytest.raises(BlockingIOError):
            squatter.recv(100, socket.MSG_DONTWAIT)


def test_a_busy_control_port(pair):
    words = [*live.UDPMON, "serve", "--listen", pair.dest]
    second = subprocess.run(words, env=pair.env, capture_output=True, text=True, timeout=30)
    assert second.returncode == 3
    assert "Address already in use" in second.stderr


@pytest.mark.slow
def test_a_busy_server(pair):
    pair.streaming("--bandwidth", "1M", "--duration", "60s")
    assert "busy with another measurement" in pair.run(*QUICK)["error"]


def test_a_client_that_is_not_allowed(pair, stack):
    pair.dest = live.loopback_address()
    stack.enter_context(live.serving(pair.dest, pair.server_env, "--allow", "192.0.2.0/24"))
    assert f"--allow {pair.source}" in pair.run(*QUICK)["error"]


def test_the_address_of_the_stream_must_be_allowed_too(pair, stack):
    """The relay's TCP comes from 127.0.0.1, and its UDP from its own address."""
    pair.dest = live.loopback_address()
    stack.enter_context(live.serving(pair.dest, pair.server_env, "--allow", "127.0.0.1"))
    pair.relay()
    result = pair.run(*QUICK)
    assert f"{pair.dest} is not allowed here" in result["error"]
    assert "packets" not in result


def test_the_servers_policy_caps_even_a_trusted_client(pair):
    with open(pair.server_env["UDPMON_POLICY"], "w") as policy:
        policy.write('{"schema": 1, "max-bandwidth": "10M"}')
    assert '"max-bandwidth": "21M"' in pair.run("--bandwidth", "20M")["error"]


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"GET / HTTP/1.0\r\n\r\n",
        b"[]\n",
        b"\xff\xfe\n",
        b"[" * 100_000 + b"\n",
        b'{"udpmon": 2}\n',
        b'{"udpmon": 1, "spec": 7}\n',
        b'{"udpmon": 1, "spec": {"dest": "127.0.0.1"}, "participant": 0, "token": 1}\n',
    ],
    ids=lambda value: repr(value[:12]),
)
def test_the_server_survives_a_bad_request(pair, request_bytes):
    with socket.create_connection((pair.dest, 14233), 20) as connection:
        connection.sendall(request_bytes)
        assert json.loads(connection.makefile().readline())["error"]
    assert pair.run(*QUICK)["packets"]["received"] == 10


@pytest.mark.parametrize(
    "answer", [b"SSH-2.0\r\n", b'{"result": {"succeeded": true, "receive": 7}}\n']
)
def test_a_server_that_is_not_ours(pair, answer):
    pair.dest = live.loopback_address()
    with socket.create_server((pair.dest, 14233)) as impostor:
        impostor.settimeout(30)
        client = pair.start(*QUICK)
        with impostor.accept()[0] as connection:
            connection.sendall(answer)
            assert not live.result_of(client)["succeeded"]


def test_the_result_is_printed_even_if_it_cannot_be_archived(pair, tmp_path):
    (tmp_path / "runs.sqlite").write_text("not a database, but somebody's notes\n" * 50)
    client = pair.start(*QUICK, "--archive", tmp_path / "runs.sqlite")
    out, err = client.communicate(timeout=60)
    assert live.checked(out)["packets"]["received"] == 10
    assert b"not archived" in err
    assert client.returncode == 3


def test_a_failed_run_is_filed_under_the_same_names_as_a_good_one(pair):
    """With no source in the spec, the sender goes by its address, even if it never sends."""
    good = live.run(pair.env, "--dest", pair.dest, *QUICK)
    failed = live.run(pair.env, "--dest", pair.dest, "--single-ended-port", 9, *QUICK)
    assert (good["succeeded"], failed["succeeded"]) == (True, False)
    assert all(good[key] == failed[key] for key in ("sender", "receiver", "series"))
