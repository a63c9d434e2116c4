"""Whole runs to and from a scratch folder, with a sound disk and with one that shim.c slows."""

import json
import os
import signal
from pathlib import Path

import pytest

from support import live
from support.participants import spec_of
from udpmon.base.errors import UdpmonError
from udpmon.host import scratch
from udpmon.model.plan import build
from udpmon.model.series import series
from udpmon.safety import policy

# 400 Mbit/s in few packets. A slowed disk takes 168 Mbit/s at most.
FAST = ["--packet-size", 50_000, "--spacing", 1000, "--loss-warn", "1%"]


@pytest.fixture
def folder(tmp_path_factory):
    """On the checkout's disk, since the temporary folder may be in memory."""
    path = live.ROOT / "build" / f"scratch {os.getpid()}"
    path.mkdir(parents=True)
    yield path
    path.rmdir()  # It fails if a run has left anything there.


def write_policy(tmp_path, **keys):
    path = tmp_path / "policy.json"
    path.write_text(json.dumps({"schema": 1, "max-bandwidth": "1T", **keys}))
    return path


@pytest.fixture
def run_on_disk(run_with, tmp_path, folder):
    write_policy(tmp_path, scratch=str(folder))
    return lambda faults, *options: run_with(faults, *options)[0]


@pytest.mark.slow
def test_a_stream_goes_from_disk_to_disk_unchanged(run_on_disk):
    result = run_on_disk([], "--disk", "both", "--spacing", 2000, "--count", 200, "--check-payload")
    read, written = (result["hosts"][end]["disk"] for end in ("sender", "receiver"))
    assert (result["packets"]["received"], result["packets"]["corrupted"]) == (200, 0)
    assert (written["bytes"], written["dropped"], read["waited-ms"]) == (200 * 1452, 0, 0)
    for disk in (read, written):
        assert 0 < disk["longest-stall-ms"] <= 8000 * disk["bytes"] / disk["rate"] + 0.001


@pytest.mark.slow
def test_what_a_slow_disk_drops_is_charged_to_it(run_on_disk):
    result = run_on_disk(["slow-writes"], "--disk", "receiver", *FAST, "--count", 2000)
    disk, received = result["hosts"]["receiver"]["disk"], result["packets"]["received"]
    assert disk["rate"] < 168e6 and disk["longest-stall-ms"] >= 200
    assert disk["dropped"] == received - disk["bytes"] // 50_000 > 0
    assert (result["verdict"]["state"], result["loss-location"]["path"]) == ("inconclusive", 0)
    assert result["verdict"]["codes"][0] == "lost-at-disk"
    assert "disk" not in result["hosts"]["sender"]


@pytest.mark.slow
def test_a_slow_disk_does_not_pass_because_its_buffer_held_a_short_run(run_on_disk):
    result = run_on_disk(["slow-writes"], "--disk", "receiver", *FAST, "--count", 330)
    assert result["verdict"]["state"] == "inconclusive"
    assert "the stream needs 400 Mbit/s" in result["verdict"]["reasons"][0]


@pytest.mark.slow
def test_a_sender_that_waits_for_its_disk_says_so(run_on_disk):
    result = run_on_disk(["slow-reads"], "--disk", "sender", *FAST, "--duration", "3s")
    assert result["verdict"]["codes"][0] == "held-up-by-disk"
    assert "slow-sender" not in result["verdict"]["codes"]
    assert result["hosts"]["sender"]["disk"]["waited-ms"] > 0


@pytest.mark.slow
def test_a_disk_that_fails_is_named(run_on_disk):
    result = run_on_disk(["disk-error"], "--disk", "sender", "--count", 100)
    assert "cannot write to the scratch disk: Input/output error" in result["error"]


@pytest.mark.slow
def test_a_run_that_cannot_fit_sends_nothing(run_on_disk):
    result = run_on_disk([], "--disk", "receiver", "--bandwidth", "900G", "--duration", "1h")
    assert "too little room" in result["error"]
    assert "packets" not in result


@pytest.mark.slow
def test_the_file_bypasses_the_cache_and_goes_with_a_server_that_is_killed(tmp_path, folder):
    write_policy(tmp_path, scratch=str(folder))
    env, address = live.environment(tmp_path), live.loopback_address()
    options = ["--dest", address, "--disk", "receiver", "--spacing", 10_000]
    with live.serving(address, env) as server, live.running(env, *options) as client:
        live.read_until(client.stderr, r"1 s  sent")
        [engine] = live.engines_of(server.pid)
        files = Path(f"/proc/{engine}/fd").iterdir()
        [file] = (each for each in files if os.readlink(each).startswith(str(folder)))
        info = Path(f"/proc/{engine}/fdinfo/{file.name}").read_text().split()
        assert int(info[info.index("flags:") + 1], 8) & os.O_DIRECT
        assert file.stat().st_nlink == 0
        server.send_signal(signal.SIGKILL)
        live.wait_for(lambda: live.is_gone(engine))


@pytest.mark.parametrize(
    ("path", "cause"), [("/dev/shm", "is in memory"), ("/no/such/folder", "It must exist")]
)
def test_a_folder_that_cannot_serve_is_refused(path, cause):
    with pytest.raises(UdpmonError, match=cause):
        scratch.create(path, 4096)


def test_only_a_trusted_peer_may_use_a_disk_and_only_where_the_policy_says(tmp_path, monkeypatch):
    def refusal(participant, **keys):
        monkeypatch.setenv("UDPMON_POLICY", str(write_policy(tmp_path, **keys)))
        demand = build(spec_of(disk="receiver")).demand(participant)
        return policy.load().refusal("192.0.2.1", demand)

    assert '"scratch"' in refusal(1, trusted=["192.0.2.1"])
    assert '"trusted": ["192.0.2.1"]' in refusal(1, scratch="/data")
    assert refusal(1, scratch="/data", trusted=["192.0.2.1"]) is None
    assert refusal(0) is None
    with pytest.raises(UdpmonError, match="not an absolute path"):
        refusal(1, scratch="data")


def test_a_disk_test_has_a_series_of_its_own():
    assert series(spec_of(disk="both")) == "50000000bps-1452B+disk=both"


@pytest.mark.slow
def test_several_stations_play_to_one_recorder_with_a_worker_each(tmp_path, folder):
    write_policy(tmp_path, scratch=str(folder))
    env = live.environment(tmp_path)
    source, dest, other = (live.loopback_address() for _ in range(3))
    allow = ["--allow", "127.0.0.0/8"]
    with live.serving(dest, env, *allow), live.serving(other, env, *allow):
        hosts = ["--source", source, "--dest", dest, "--other-sources", other]
        stream = ["--spacing", 2000, "--count", 200, "--disk", "both", "--workers", 2]
        result = live.run(env, *hosts, *stream)
    receiver = result["hosts"]["receiver"]
    assert (result["packets"]["received"], receiver["disk"]["bytes"]) == (400, 400 * 1452)
    assert len(receiver["worker-loads"]) == 2
    assert all("disk" in path["hosts"]["sender"] for path in result["paths"]["json"])
