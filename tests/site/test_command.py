"""``udpmon site`` and its configuration."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.site import HASH, PASSWORD, USER, write_config
from udpmon.base.errors import InputError
from udpmon.site import access, config
from udpmon.site.state import Site


def site(*words, typed=""):
    command = [sys.executable, "-m", "udpmon", "site", *map(str, words)]
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60)


def test_the_packaged_file_is_private_and_read_only():
    packaged = config.read(str(Path(config.__file__).with_name("site.yaml")))
    assert packaged.listen == ("127.0.0.1", 8233)
    assert packaged.testing is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"schema": 2}, "reads schema 1"),
        ({"station": "x"}, "did you mean 'stations'"),
        ({"listen": "everywhere"}, "ADDRESS:PORT"),
        ({"listen": "127.0.0.1:70000"}, "ADDRESS:PORT"),
        ({"url": "/udpmon"}, "https://ps.example.net/udpmon"),
        ({"max-age": "1:30"}, "max-age: '1:30' is not a duration"),
        ({"stations": "absent.yaml"}, "absent.yaml"),
        ({"tests": {"users": {}}}, "add a user"),
        ({"tests": {"users": {USER: HASH}, "via": "local"}}, "go together"),
        ({"tests": {"users": {USER: HASH}, "via": "local", "station": "Mars"}}, "no 'Mars'"),
        ({"tests": {"users": {USER: HASH}, "verify-tls": "absent.pem"}}, "no file"),
    ],
)
def test_a_fault_is_named(tmp_path, stations, keys, message):
    with pytest.raises(InputError, match=message):
        Site(config.read(str(write_config(tmp_path, **keys))))


@pytest.mark.parametrize("written", ["hunter2222", "22222222", "'hunter2222", "[hunter2222]"])
def test_a_password_is_refused_and_not_repeated(tmp_path, written):
    path = tmp_path / "site.yaml"
    path.write_text(f"schema: 1\ntests:\n  users:\n    alice: {written}\n")
    with pytest.raises(InputError) as refusal:
        config.read(str(path))
    assert "2222" not in str(refusal.value).replace(str(path), "")


def test_a_hash_from_the_command_logs_in(tmp_path):
    hashed = site("--hash-password", typed=f"{PASSWORD}\n").stdout.strip()
    users = config.read(str(write_config(tmp_path, tests={"users": {USER: hashed}}))).testing.users
    assert access.Logins(users).log_in(USER, PASSWORD, None)
    assert site("--hash-password", typed="short\n").returncode == 2


@pytest.mark.slow
def test_a_busy_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        done = site("--archive", tmp_path / "runs.sqlite", "--listen", address)
    assert done.returncode == 3
    assert "choose another with --listen" in done.stderr and "Traceback" not in done.stderr
