"""``udpmon doctor`` as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lab

MODE = ("--mode", "VDIF_8000-1024-16-2")


def doctor(*words, prefix=(), flags=(), **variables):
    return subprocess.run(
        [*prefix, sys.executable, *flags, "-m", "udpmon", "doctor", *words],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2] / "src"), **variables},
        timeout=100,
    )


def findings(*words, **settings):
    done = doctor("--json", *words, **settings)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (int(report["state"] == "fail"), "")
    return {finding["check"]: finding for finding in report["findings"]}


def test_loopback():
    found = findings("--dest", "127.0.0.1", *MODE)
    assert [found[check]["state"] for check in ("library", "route", "mtu")] == ["ok"] * 3
    assert "leaves by lo" in found["route"]["text"]


def test_faults_are_shown_with_their_fixes_and_nothing_changes(tmp_path):
    (tmp_path / "policy.json").write_text('{"trusted": 5}')
    (tmp_path / "hold.json").write_text('{"schema": 1, "until": "2999-01-01T00:00Z"}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    files = {"UDPMON_ENGINE": str(tmp_path / "none"), "UDPMON_HOLD": str(tmp_path / "hold.json")}
    done = doctor("--dest", "127.0.0.1", **files)
    assert (done.returncode, done.stderr) == (1, "")
    for words in ("FAIL    engine", "FAIL    policy", "WARN    hold", "fix: sudoedit"):
        assert words in done.stdout
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_python_without_the_libraries():
    found = findings("--dest", "127.0.0.1", flags=["-S"])
    assert found["library"]["state"] == "fail"
    assert found["library"]["fix"].endswith("install python3-jinja2")


def test_another_program_is_not_the_engine():
    assert findings("--dest", "127.0.0.1", UDPMON_ENGINE="/bin/true")["engine"]["state"] == "fail"


@pytest.mark.parametrize(
    "words",
    [
        ("--mode", "VDIF_8001-1024-16-2"),
        ("--mode", ""),
        ("--dest", "a b"),
        ("--dest", "127.0.0.1", "--template", "/no/such/file"),
    ],
)
def test_bad_input(words):
    done = doctor(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("udpmon doctor: ")
    assert done.stderr.count("\n") == 1


@pytest.mark.root
def test_a_real_route_and_the_fix_for_its_mtu():
    with lab.network(routers=0, mtu=1500) as network:
        near, far = network.hosts

        def examine(address):
            return findings("--dest", address, *MODE, prefix=near.prefix)

        narrow = examine(far.address)["mtu"]
        assert narrow["state"] == "fail"
        near.run(narrow["fix"].replace("sudo ", ""))
        mended = examine(far.address6)
        assert mended["mtu"]["text"] == "eth0 carries 9000 bytes; the stream needs 8088."
        assert mended["speed"]["state"] == "ok"  # veth says 10 Gbit/s

        near.run(f"ip route add {far.address} dev eth0 mtu 4000")
        assert "The route has an MTU of 4000" in examine(far.address)["mtu"]["text"]
        assert examine("203.0.113.1")["route"]["state"] == "fail"
