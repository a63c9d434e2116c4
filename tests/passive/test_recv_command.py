"""`udpmon recv` on loopback. What it makes of each kind of stream is in test_passive_streams."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time

import pytest

from support import live
from support.sampler import vdif_stream, without
from udpmon.archive import open_archive
from udpmon.archive.conform import conform
from udpmon.archive.esmond_mapping import stock_figures


@contextlib.contextmanager
def receiving(env, *options):
    address = live.loopback_address()
    words = [*live.UDPMON, "recv", "--json", "--listen", address, *options]
    with live.process(words, env) as child, socket.socket(type=socket.SOCK_DGRAM) as sampler:
        live.read_until(child.stderr, rf"listening on {address} port 2630\n")
        sampler.connect((address, 2630))
        child.address, child.sampler = address, sampler
        yield child


def play(child, datagrams):
    """In small portions, so that no socket overflows."""
    for place, each in enumerate(datagrams):
        child.sampler.send(each.whole)
        if place % 20 == 19:
            time.sleep(0.01)


@pytest.mark.slow
def test_a_stream_is_counted_kept_and_archived_and_gets_no_answer(env, tmp_path):
    kept, archive = tmp_path / "kept.json", tmp_path / "runs.db"
    options = ["--loss-warn", "1%", "--output", kept, "--archive", archive]
    with receiving(env, *options) as child:
        play(child, without(vdif_stream(vtp=99, threads=(0, 1)), 7, 500))
        live.read_until(child.stderr, r"received .*bit/s .* VDIF_1000-2-4-2\n")
        so_far = live.checked(live.wait_for(lambda: kept.exists() and kept.read_text()))
        result = live.result_of(child)
        child.sampler.setblocking(False)
        with pytest.raises(BlockingIOError):
            child.sampler.recv(100)
    assert so_far["id"] == result["id"]
    assert (result["packets"]["sent"], result["packets"]["lost"]) == (1000, 2)
    assert (result["sender"], result["receiver"]) == ("127.0.0.1", child.address)
    assert json.loads(kept.read_text()) == result == conform(result)
    with open_archive(str(archive)) as runs:
        assert runs.latest("127.0.0.1", child.address, "recv:VDIF_1000-2-4-2") == result
    assert stock_figures(result, loss_rate=True) == {}


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["VDIF_1000-4-8-2 --threads 4 --no-vtp", "Mark5B-8-4-2"])
def test_it_understands_udpmon_send(env, mode):
    with receiving(env, "--mode", mode.split()[0]) as child:
        words = ["send", "--json", "-d", child.address, "-t", "1.2s", "--mode", *mode.split()]
        with live.process([*live.UDPMON, *words], env) as sender:
            sent = live.result_of(sender)
        child.send_signal(signal.SIGINT)
        result = live.result_of(child)
    assert result["packets"]["received"] == sent["packets"]["sent"]
    assert result["offered"]["wire-rate"] == sent["offered"]["wire-rate"]
    assert "partial" not in result


def test_the_duration_ends_a_stream_that_goes_on(env):
    with receiving(env, "-t", "0.5s") as child:
        words = ["send", "-d", child.address, "--data-port", 2630, "-b", "1M", "-t", "60s"]
        with live.process([*live.UDPMON, *words], env):
            result = live.result_of(child, timeout=30)
    assert result["duration-s"] <= 0.5
    assert result["packets"]["lost"] == 0


def test_ctrl_c_before_the_duration_is_no_pass(env):
    with receiving(env, "-t", "60s", "--loss-warn", "1%") as child:
        play(child, vdif_stream())
        child.send_signal(signal.SIGINT)
        result = live.result_of(child)
    assert (result["verdict"]["state"], result["partial"]) == ("inconclusive", True)
    assert result["packets"]["received"] == 500


def test_its_own_drops_are_charged_to_it(env):
    stream = vdif_stream(vtp=0)
    with receiving(env, "--buffer-size", "64Ki") as child:
        (engine,) = live.engines_of(child.pid)
        os.kill(engine, signal.SIGSTOP)
        play(child, stream[:400])
        os.kill(engine, signal.SIGCONT)
        live.read_until(child.stderr, "received")
        play(child, stream[400:420])
        child.send_signal(signal.SIGINT)
        result = live.result_of(child)
    assert result["loss-location"]["receiver"] == result["packets"]["lost"] > 200
    assert result["verdict"]["state"] == "inconclusive"


def test_the_wait_for_a_first_packet_ends(env):
    options = ["--wait", "0.2s", "--source", "127.0.0.1", "--mode", "vdif_8000-1024-16-2"]
    with receiving(env, *options) as child:
        result = live.result_of(child)
    assert "Nothing came to UDP port 2630" in live.reasons(result)
    assert (result["sender"], result["series"]) == ("127.0.0.1", "recv:VDIF_8000-1024-16-2")
    assert "packets" not in conform(result)


def test_a_port_that_is_in_use(env):
    with receiving(env) as first:
        words = [*live.UDPMON, "recv", "--json", "--listen", first.address]
        with live.process(words, env) as second:
            result = live.result_of(second)
    assert not result["succeeded"]
    assert "give another --data-port" in result["error"]


def test_a_hold_frees_the_recorders_port(env):
    with receiving(env) as child:
        subprocess.run([*live.UDPMON, "hold", "--until", "2100-01-01T00:00Z"], env=env, check=True)
        results = [live.result_of(child)]
    with live.process([*live.UDPMON, "recv", "--json", "--listen=127.0.0.1"], env) as child:
        results.append(live.result_of(child))
    for result in results:
        assert result["verdict"]["state"] == "idle"
        assert "watch-instead" in result["note-codes"]


def test_an_engine_that_dies(env):
    with receiving(env) as child:
        play(child, vdif_stream())
        live.read_until(child.stderr, "received")
        os.kill(live.engines_of(child.pid)[0], signal.SIGKILL)
        result = live.result_of(child)
    assert (result["succeeded"], result["partial"]) == (False, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--listen 192.0.2.1", "not an address of this host"),
        ("--listen 127.0.0.1:2630", "--listen: "),
        ("--listen 127.0.0.1 --source ::1", "IPv6"),
        ("--listen 127.0.0.1 --wait soon", "--wait: "),
        ("--listen 127.0.0.1 --mode VDIF-1024-16-2", "payload size"),
    ],
)
def test_bad_input(env, options, message):
    done = subprocess.run(
        [*live.UDPMON, "recv", *options.split()], env=env, capture_output=True, timeout=60
    )
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()
