"""`udpmon send`, into a socket of the test's own."""

import io
import signal
import socket
import struct
import subprocess
import time

import astropy.units as u
import pytest
from baseband import vdif

import lab
from support import live
from udpmon.archive import open_archive


@pytest.fixture
def sink():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.bind((live.loopback_address(), 0))
        yield sock


def sending(env, sink, *options):
    host, port = sink.getsockname()
    return live.process([*live.UDPMON, "send", "-d", host, "--data-port", port, *options], env)


def send(env, sink, *options):
    """The result, and every datagram that came: few enough for any socket to hold."""
    with sending(env, sink, "--json", *options) as child:
        result = live.result_of(child)
    sink.setblocking(False)
    datagrams = []
    with pytest.raises(BlockingIOError):
        while True:
            datagrams.append(sink.recv(65536))
    return result, datagrams


@pytest.mark.parametrize("vtp", [True, False])
@pytest.mark.parametrize("name", ["VDIF", "VDIFL"])
def test_it_sends_a_samplers_frames_and_nothing_else(env, sink, vtp, name):
    options = ["--mode", f"{name}_1000-4-16-2", "--threads", 4, "--station", "Ef", "--count", 40]
    result, datagrams = send(env, sink, *options, *["--no-vtp"] * (not vtp))
    if vtp:
        assert [struct.unpack_from("<Q", each)[0] for each in datagrams] == list(range(40))
    frames = [vdif.VDIFFrame.fromfile(io.BytesIO(each[8 * vtp :])) for each in datagrams]
    assert {len(each) for each in datagrams} == {frames[0].nbytes + 8 * vtp}
    assert [frame["thread_id"] for frame in frames] == [0, 1, 2, 3] * 10
    assert {(f.header.station, f.header.nchan, f.header.bps, f.payload.nbytes) for f in frames} == {
        ("Ef", 4, 2, 1000)
    }
    times = [frame.header.get_time(frame_rate=125 * u.Hz).unix for frame in frames]
    assert [round((each - times[0]) * 125) for each in times] == [n // 4 for n in range(40)]
    assert abs(times[0] - time.time()) < 100

    assert (result["verdict"]["state"], result["packets"]) == ("inconclusive", {"sent": 40})
    assert "cannot see how many arrived" in live.reasons(result)
    assert result["series"] == f"send:{name}_1000-4-16-2+threads=4" + "+no-vtp" * (not vtp)
    assert result["offered"]["packet-size"] == len(datagrams[0])
    assert result["offered"]["data-rate"] == 4e6
    assert 0 < result["pacing"]["rate-ratio"] <= 1
    assert not {"throughput", "loss-location", "bounds"} & set(result)


def test_without_a_mode_it_sends_the_originals_packets(env, sink):
    _, datagrams = send(env, sink, "--packet-size", 100, "--spacing", 1000, "--count", 30)
    fields = [struct.unpack_from("<i4xqq", each) for each in datagrams]
    assert [each[:2] for each in fields] == [(4, number) for number in range(30)]
    assert all(stamp >= number * 10_000 for _, number, stamp in fields)
    assert {len(each) for each in datagrams} == {100}


def test_the_source_address_and_port(env, sink):
    source = live.loopback_address()
    with sending(env, sink, "--source", source, "--source-port", 4321, "--count", 1, "--json") as c:
        assert live.result_of(c)["sender"] == source
    assert sink.recvfrom(2000)[1] == (source, 4321)


def test_a_closed_port_is_named(env):
    words = ["send", "--json", "-d", live.loopback_address(), "-b", "1M", "-t", "0.3s"]
    with live.process([*live.UDPMON, *words], env) as child:
        result = live.result_of(child)
    assert "port 14233 met 'Connection refused'. Start the receiver" in live.reasons(result)


def hold(env):
    subprocess.run([*live.UDPMON, "hold", "--until", "2100-01-01T00:00Z"], env=env, check=True)


def test_a_held_host_sends_nothing(env, sink):
    hold(env)
    result, datagrams = send(env, sink, "--count", 5)
    assert (result["verdict"]["state"], datagrams) == ("idle", [])


@pytest.mark.parametrize(("how", "state"), [("hold", "idle"), ("ctrl-c", "inconclusive")])
def test_it_can_be_stopped(env, sink, tmp_path, how, state):
    kept = tmp_path / "kept.json"
    with sending(env, sink, "--json", "-b", "100k", "-t", "100s", "--output", kept) as child:
        live.read_until(child.stderr, r"\d s  sent .*bit/s  \d+ packets\n")
        live.wait_for(lambda: kept.exists() and "packets" in live.checked(kept.read_text()))
        if how == "hold":
            hold(env)
        else:
            child.send_signal(signal.SIGINT)
        result = live.result_of(child)
    assert (result["verdict"]["state"], result["partial"]) == (state, True)
    assert 0 < result["duration-s"] < 60


def test_the_result_is_shown_kept_and_archived(env, sink, tmp_path):
    kept, archive = tmp_path / "kept.json", tmp_path / "runs.db"
    with sending(env, sink, "--count", 5, "--output", kept, "--archive", archive) as child:
        shown = child.communicate(timeout=60)[0].decode()
    assert (child.returncode, shown.splitlines()[0]) == (3, "Verdict: INCONCLUSIVE")
    assert "5 sent" in shown
    with open_archive(str(archive)) as runs:
        assert list(runs.history()) == [live.checked(kept.read_text())]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mode VDIF_8000-1024-16-2 --threads 3", "give one of 1, 2, 4, 8, 16"),
        ("--mode VDIF_8000-1024-16-2 --threads 0", "give one of"),
        ("--mode Mark5B-512-8-2 --threads 2", "goes with a VDIF mode"),
        ("--no-vtp", "goes with a mode"),
        ("--mode VDIF_8001-1024-16-2", "multiple of 8"),
        ("--source-port 70000", "from 1 to 65535"),
        ("--packet-size 23", "24"),
    ],
)
def test_bad_input(env, sink, options, message):
    with sending(env, sink, *options.split()) as child:
        out, err = child.communicate(timeout=60)
    assert (child.returncode, out) == (2, b"")
    assert message in err.decode()


@pytest.mark.root
def test_frames_that_do_not_fit_the_mtu(env):
    with lab.network(routers=0, mtu=1500) as net:
        near, far = net.hosts
        words = ["send", "--json", "-d", far.address, "--mode", "VDIF_8000-64-4-2"]
        with live.process([*near.prefix, *live.UDPMON, *words], env) as child:
            result = live.result_of(child)
    assert result["verdict"]["state"] == "fail"
    assert "8040 bytes need an MTU of 8068, but eth0 has 1500" in live.reasons(result)
