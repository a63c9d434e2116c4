"""Ends that pause, die, come late or refuse."""

import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import live
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.run import supervisor
from udpmon.run.job import Job
from udpmon.views.results import merged

pytestmark = pytest.mark.slow

SLOW = ["--packet-size", "200", "--spacing", "1000"]
LONG = [*SLOW, "--duration", "60s"]


def pause(pid, seconds):
    os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)


def assert_port_is_free(address):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.bind((address, 14233))


def test_a_paused_receiver_is_blamed_and_not_the_path(pair):
    client = pair.streaming("--bandwidth", "100M", "--duration", "4s", "--buffer-size", "64Ki")
    pause(*live.engines_of(pair.server.pid), 0.2)
    result = live.result_of(client)
    where = result["loss-location"]
    assert where["receiver"] > 100
    assert where["path"] == 0
    assert result["verdict"]["state"] == "inconclusive"
    assert "receiver's socket" in live.reasons(result)


def test_a_buffer_that_is_not_granted_shows_both_sizes(pair):
    with open("/proc/sys/net/core/rmem_max") as file:
        most = int(file.read())
    if most >= 2**29:
        pytest.skip("this host grants any buffer")
    result = pair.run(*SLOW, "--count", 10, "--buffer-size", 2 * most)
    receiver = result["hosts"]["receiver"]
    assert (receiver["buffer-asked"], receiver["buffer-granted"]) == (2 * most, most)
    assert f"sysctl -w net.core.rmem_max={2 * most}" in " ".join(result["notes"])


@pytest.mark.paced
def test_a_paused_sender_catches_up_gently_and_says_so(pair):
    client = pair.streaming("--bandwidth", "20M", "--packet-size", 1250, "--duration", "4s")
    pause(*live.engines_of(client.pid), 0.05)
    result = live.result_of(client)
    assert result["pacing"]["max-late-us"] >= 49_000
    assert result["gaps"]["max-us"] >= 49_000
    assert result["loss-location"]["path"] == 0
    assert max(row["sent"] for row in result["intervals"]["json"][:3]) < 2220
    assert result["gaps"]["mean-us"] == pytest.approx(500, rel=0.01)


@pytest.mark.parametrize("victim", ["sender", "receiver"])
@pytest.mark.parametrize(
    "how", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)]
)
def test_a_vanished_engine_is_named_and_the_port_is_freed(pair, victim, how):
    client = pair.streaming(*SLOW, "--duration", "4s")
    engines = {"sender": client.pid, "receiver": pair.server.pid}
    engines = {role: live.engines_of(pid)[0] for role, pid in engines.items()}
    os.kill(engines[victim], how)
    result = live.result_of(client)
    assert not result["succeeded"]
    assert result["error"].startswith(f"The {victim}, {result[victim]}, failed.")
    live.wait_for(lambda: all(map(live.is_gone, engines.values())))
    assert_port_is_free(pair.dest)


def test_a_killed_server_stops_the_stream(pair):
    client = pair.streaming(*LONG)
    (engine,) = live.engines_of(pair.server.pid)
    pair.server.kill()
    result = live.result_of(client, timeout=30)
    assert f"The receiver, {pair.dest}, failed" in result["error"]
    assert live.is_gone(engine)


def test_a_killed_client_leaves_no_engine_and_a_result_file_and_a_free_server(pair, tmp_path):
    output = tmp_path / "soak.json"
    client = pair.streaming(*LONG, "--output", output)
    (engine,) = live.engines_of(client.pid)

    def two_intervals():
        return (
            output.exists()
            and len(json.loads(output.read_text()).get("intervals", {}).get("json", ())) > 1
        )

    live.wait_for(two_intervals)
    client.kill()
    live.wait_for(lambda: live.is_gone(engine))
    result = live.checked(output.read_text())
    assert result["partial"]
    assert result["verdict"]["state"] == "inconclusive"
    assert result["packets"]["received"] > 1000
    assert [row["lost"] for row in result["intervals"]["json"]][:2] == [0, 0]
    live.wait_for(lambda: not live.engines_of(pair.server.pid))
    assert pair.run(*SLOW, "--count", 10)["packets"]["received"] == 10


@pytest.mark.parametrize("direction", [[], ["--reverse"]])
def test_ctrl_c_gives_the_result_so_far(pair, direction):
    client = pair.streaming(*LONG, "--loss-warn", "0.01", *direction)
    client.send_signal(signal.SIGINT)
    result = live.result_of(client, timeout=30)
    assert result["succeeded"] and result["partial"]
    assert result["verdict"]["state"] == "inconclusive"
    assert "interrupted" in live.reasons(result)
    assert 300 < result["packets"]["sent"] == result["packets"]["received"] < 30_000


def hold(env):
    words = [*live.UDPMON, "hold", "--until", "2099-01-01T00:00:00Z"]
    subprocess.run(words, env=env, check=True, capture_output=True, timeout=30)


@pytest.mark.parametrize("side", ["env", "server_env"])
def test_a_hold_at_either_end_keeps_every_packet_off_the_path(pair, side):
    seen = []
    pair.relay(passes=lambda packet, forward: seen.append(packet))
    hold(getattr(pair, side))
    result = pair.run(*LONG)
    assert (result["succeeded"], result["verdict"]["state"], seen) == (True, "idle", [])
    assert "2099" in live.reasons(result)


@pytest.mark.parametrize("side", ["env", "server_env"])
def test_a_hold_stops_a_run_under_way(pair, side):
    client = pair.streaming(*LONG)
    hold(getattr(pair, side))
    result = live.result_of(client, timeout=30)
    assert result["verdict"]["state"] == "idle"
    assert result["partial"] and result["packets"]["lost"] == 0


def test_a_mode_that_does_not_fit_its_reservation_fails_unsent(pair):
    seen = []
    pair.relay(passes=lambda packet, forward: seen.append(packet))
    mode = ["--mode", "VDIF_8000-4096-32-2"]
    result = pair.run(*mode, "--reservation-capacity", "4G")
    assert result["verdict"]["state"] == "fail"
    assert "4.15" in live.reasons(result) and "4 Gbit/s" in live.reasons(result)
    result = pair.run(*mode, "--reservation-mtu", "1500")
    assert "8068" in live.reasons(result) and "1500" in live.reasons(result)
    assert seen == []


def two_participants(monkeypatch, tmp_path, receiver_late_by):
    """As under pScheduler, with no control connection."""
    monkeypatch.setenv("UDPMON_HOLD", str(tmp_path / "hold.json"))
    ends = {"source": live.loopback_address(), "dest": live.loopback_address()}
    spec = load({**ends, "count": 50, "spacing": 1000})
    start, token = time.time(), os.urandom(16)
    deadline = start + plan.build(spec).slot_seconds
    starts = [start] + ([] if receiver_late_by is None else [start + receiver_late_by])
    jobs = [Job(spec, number, token, at, deadline, None) for number, at in enumerate(starts)]
    with ThreadPoolExecutor() as pool:
        return live.checked(json.dumps(merged(spec, list(pool.map(supervisor.run, jobs)))))


def test_the_sender_waits_for_a_late_receiver(monkeypatch, tmp_path):
    packets = two_participants(monkeypatch, tmp_path, 2)["packets"]
    assert (packets["sent"], packets["lost"]) == (50, 0)


def test_a_receiver_that_never_comes_is_named_and_is_no_dead_path(monkeypatch, tmp_path):
    result = two_participants(monkeypatch, tmp_path, None)
    assert not result["succeeded"] and "packets" not in result
    assert f"The receiver, {result['receiver']}, gave no result" in result["error"]
