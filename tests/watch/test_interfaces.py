"""`udpmon watch --interface`, between network namespaces, beside a recorder."""

import contextlib
import ctypes.util
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from datetime import datetime, timezone

import pytest

import lab
from support import captures, live, sampler
from support.watching import (
    codes,
    counts,
    finish,
    play,
    player,
    schedule,
    script,
    stations,
    stream,
    timed,
    watching,
)

pytestmark = [
    pytest.mark.root,
    pytest.mark.slow,
    pytest.mark.skipif(not ctypes.util.find_library("pcap"), reason="needs libpcap"),
]

RECORDER = """
import collections, json, select, socket, sys
port = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
port.setsockopt(socket.SOL_SOCKET, 33, 1 << 25)  # SO_RCVBUFFORCE
port.bind(("::", 2630))
print("ready", flush=True)
got = collections.Counter()
while port in select.select([port, sys.stdin], [], [])[0]:
    got[port.recvfrom(9000)[1][0].replace("::ffff:", "")] += 1
print(json.dumps(got))
"""
KNOCK = """
import socket, sys
for family, address in zip((socket.AF_INET, socket.AF_INET6), sys.argv[1:]):
    socket.socket(family).connect_ex((address, 9))
"""
ONLY_NET_RAW = ["setpriv", "--bounding-set=-all,+net_raw"]


@pytest.mark.skipif(not shutil.which("tcpdump"), reason="needs tcpdump")
def test_eight_stations_live_and_from_a_capture(env, tmp_path):
    names = ["Ef", "Wb", "Mc", "Tr", "On", "Ys", "Nt", "Hh"]
    sent = {code: stream(0, 7, rate=250, vtp=0, station=code) for code in names}
    for place in range(100, 1700, 100):
        sent["Mc"] = sampler.delayed(sent["Mc"], place, by=2)
    sent["On"] = stream(0, 3, rate=250, vtp=5000, station="On") + stream(
        4, 3, rate=250, vtp=0, station="On"
    )
    sent["Ys"] = stream(0, 7, station="Ys", threads=(0, 1))
    sent["Hh"] = stream(0, 7, rate=250, vtp=0, station="Hh", payload=8000)
    with lab.network(routers=1, stations=8) as net, contextlib.ExitStack() as stack:
        hosts, far, file = (
            dict(zip(names, [net.near, *net.other_stations])),
            net.far,
            tmp_path / "a.pcap",
        )
        hosts["Hh"].ip("link set eth0 mtu 1500")
        faults = {
            "Wb": lab.Drop(f"ip saddr {hosts['Wb'].address} numgen inc mod 50 == 25"),
            "Tr": lab.Drop(f"ip saddr {hosts['Tr'].address} @th,72,8 {{ 3, 4 }}"),  # 512 numbers
            "Ys": lab.Drop(f"ip saddr {hosts['Ys'].address} numgen inc mod 101 == 50"),
            "Nt": lab.Drop(f"ip6 saddr {hosts['Nt'].address6} numgen inc mod 200 == 99"),
        }
        planted = {code: net.plant(fault) for code, fault in faults.items()}
        for host in hosts.values():  # so that no packet waits for a neighbour's address
            host.run(
                [
                    sys.executable,
                    "-c",
                    KNOCK,
                    far.address,
                    far.address6,
                ]
            )
        dump = [
            *far.prefix,
            "tcpdump",
            "-ieth0",
            "-s160",
            "-Zroot",
            "--immediate-mode",
            "-B16384",
            "-w",
            file,
        ]
        tcpdump = stack.enter_context(live.process(dump))
        live.read_until(tcpdump.stderr, "listening")
        recorder = stack.enter_context(script(far, RECORDER))
        subprocess.run([*live.UDPMON, "hold", "--until", "1h"], env=env, check=True)
        watch = stack.enter_context(
            watching(env, "--interface=eth0", prefix=[*far.prefix, *ONLY_NET_RAW])
        )
        players = [
            stack.enter_context(
                player(
                    tmp_path, host, far.address6 if code == "Nt" else far.address, timed(sent[code])
                )
            )
            for code, host in hosts.items()
        ]
        play(*players)
        live.read_until(watch.stderr, r"Tr at \S+: DARK")
        assert [each.wait(30) for each in players] == [0] * 8
        seen = finish(watch)
        tcpdump.send_signal(signal.SIGINT)
        assert b"\n0 packets dropped" in tcpdump.communicate(timeout=30)[1]
        recorded = json.loads(recorder.communicate(b"\n", 30)[0])
        lost = {code: planted[code].count() if code in planted else 0 for code in names}
    assert (lost["Wb"], lost["Tr"]) == (35, 512)
    with live.process([*live.UDPMON, "watch", "--json", "--pcap", file], env) as child:
        read = live.result_of(child)
    for rows in map(stations, (seen, read)):
        assert {code: counts(row) for code, row in rows.items()} == {
            code: (len(sent[code]) - lost[code], lost[code], 16 * (code == "Mc"), 0)
            for code in names
        }
        assert {row["sender"]: row["packets"]["received"] for row in rows.values()} == recorded
        assert [code for code, row in rows.items() if row["restarts"]] == ["On"]
        assert "station-was-dark" in codes(rows["Tr"])


@pytest.fixture
def net():
    with lab.network(routers=0) as made:
        yield made


def test_tagged_frames_for_another_host_as_on_a_mirror_port(env, net, tmp_path):
    kinds = [
        {"vlans": (7,)},
        {"vlans": (100, 7)},
        {"vlans": (7,), "version": 6, "piece": 400},
        {"piece": 400},
    ]
    each = [
        captures.packets(sampler.without(stream(0, 2, vtp=0, host=host), 99), **how)
        for host, how in enumerate(kinds, 1)
    ]
    other_port = captures.packets(stream(0, 2, vtp=0, host=9), vlans=(100, 7), port=99)
    frames = [(p.time, p.head.ljust(p.length, b"\0")) for p in captures.by_time(*each, other_port)]
    with contextlib.ExitStack() as stack:
        watch = stack.enter_context(watching(env, "--interface=eth0,lo", prefix=net.far.prefix))
        sender = stack.enter_context(player(tmp_path, net.near, "raw", frames))
        play(sender)
        assert sender.wait(30) == 0
        result = finish(watch)
    assert list(map(counts, result["stations"]["json"])) == [(249, 1, 0, 0)] * 4


def test_what_a_stalled_capture_missed_is_not_the_paths(env, net, tmp_path):
    frames = timed(stream(0, 8, rate=1000, vtp=0))
    options = ["--interface=eth0", "--buffer-size=1Mi", "--changes", "--duration=7s"]
    with contextlib.ExitStack() as stack:
        watch = stack.enter_context(watching(env, *options, prefix=net.far.prefix))
        play(stack.enter_context(player(tmp_path, net.near, net.far.address, frames)))
        live.read_until(watch.stderr, "arriving")
        (engine,) = live.engines_of(watch.pid)
        os.kill(engine, signal.SIGSTOP)
        time.sleep(2.5)
        os.kill(engine, signal.SIGCONT)
        out, said = watch.communicate(timeout=60)
    result = live.checked(out)
    assert result["packets"]["lost"] == result["loss-location"]["receiver"] > 1000
    assert codes(result)[0] == "capture-missed"
    assert result["verdict"]["state"] == "inconclusive"
    assert stations(result)["Ef"]["lost-s"] < 0.1
    assert b"DARK" not in said


def test_a_live_schedule_names_the_missing_and_ends_the_watch(env, net, tmp_path):
    scans, vex = [(0, 3), (5, 2)], tmp_path / "w.vex"
    frames = timed(stream(0, 3) + stream(5, 2))
    with contextlib.ExitStack() as stack:
        sender = stack.enter_context(player(tmp_path, net.near, net.far.address, frames))
        zero = int(time.time()) + 4
        vex.write_text(schedule(["Ef", "Wb"], scans, zero))
        watch = stack.enter_context(
            watching(env, "--interface=any", "--schedule", vex, prefix=net.far.prefix)
        )
        play(sender, at=zero)
        out, said = watch.communicate(timeout=60)
    rows = stations(live.checked(out))
    assert (counts(rows["Ef"]), codes(rows["Wb"])) == ((625, 0, 0, 0), ["station-missing"])
    assert rows["Wb"]["lost-s"] == pytest.approx(5)
    named = datetime.strptime(
        said.decode().partition(" UTC  Wb: MISSING")[0][-19:], "%Y-%m-%d %H:%M:%S"
    )
    assert named.replace(tzinfo=timezone.utc).timestamp() < zero + 3
    assert b"Ef: between scans" in said


def test_it_outlives_its_interface(env, net, tmp_path):
    make = ["link add tap0 up type veth peer tap1", "link set tap1 up"]
    net.far.ip(*make)
    with watching(env, "--interface=tap0,eth0", prefix=net.far.prefix) as watch:
        net.far.ip("link del tap0")
        with player(tmp_path, net.near, net.far.address, timed(stream(0, 2, vtp=0))) as sender:
            play(sender)
            assert sender.wait(30) == 0
        assert counts(finish(watch)) == (250, 0, 0, 0)


@pytest.mark.parametrize(
    ("prefix", "name", "status", "words"),
    [
        (["setpriv", "--bounding-set=-all"], "eth0", 3, "setcap cap_net_raw"),
        ([], "eth7", 2, "this host has only lo, eth0"),
    ],
)
def test_a_refusal_says_what_to_do(env, net, prefix, name, status, words):
    command = [*net.far.prefix, *prefix, *live.UDPMON, "watch", "--interface", name]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
