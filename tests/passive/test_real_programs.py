"""Both directions against the real jive5ab and the original UDPmon.

They listen on every address, so each runs in a network namespace.
"""

import contextlib
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from baseband import vdif

import lab
from support import live, watching
from support.sampler import delayed, vdif_stream, without

pytestmark = pytest.mark.root

ASK = """
import socket, sys
with socket.create_connection(("127.0.0.1", 2620), 20) as control:
    replies = control.makefile()
    for command in sys.argv[1:]:
        control.sendall(command.encode() + b";\\n")
        print(replies.readline(), end="")
"""


def named_by(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {what}")
    return Path(os.environ[variable])


@pytest.fixture
def hosts():
    with lab.network(routers=0) as net:
        yield net.hosts


@pytest.fixture
def original():
    return named_by("UDPMON_TEST_UDPMON", "the folder of the original udpmon_send and udpmon_recv")


@pytest.fixture
def program():
    return named_by("UDPMON_TEST_JIVE5AB", "the jive5ab program")


def wait_for_port(host, protocol, port):
    live.wait_for(lambda: f":{port:04X} 00000000:0000" in host.run(f"cat /proc/net/{protocol}"))


@contextlib.contextmanager
def started_jive5ab(program, far):
    """Gives commands to it, and returns its last reply."""

    def ask(*commands):
        replies = far.run([sys.executable, "-c", ASK, *commands]).splitlines()
        print(*replies, sep="\n")
        assert all(re.match(r"!\w+ ?[=?] +[01]\b", reply) for reply in replies), replies
        return replies[-1]

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with live.process([*far.prefix, program, "--allow-root"], **quiet):
        wait_for_port(far, "tcp", 2620)
        yield ask


@pytest.fixture
def jive5ab(program, hosts):
    with started_jive5ab(program, hosts[1]) as ask:
        yield ask


def send(env, host, *options):
    with live.process([*host.prefix, *live.UDPMON, "send", "--json", *options], env) as child:
        return live.result_of(child)


@contextlib.contextmanager
def receiving(env, host, *options):
    with live.process([*host.prefix, *live.UDPMON, "recv", "--json", *options], env) as child:
        live.read_until(child.stderr, "listening")
        yield child


@pytest.mark.parametrize(("protocol", "options"), [("udps", []), ("pudp", ["--no-vtp"])])
def test_jive5ab_records_our_stream(env, hosts, jive5ab, tmp_path, protocol, options):
    mode, count, recording = "VDIF_8000-64-8-2", 2048, tmp_path / "scan.vdif"
    jive5ab(f"mode={mode}", "mtu=9000", f"net_protocol={protocol}:4M:128k")
    jive5ab(f"net2file=open:{recording},w")
    # At the close, jive5ab 3.1.0 may take the file for empty and remove it.
    kept = tmp_path / "kept.vdif"
    os.link(recording, kept)
    wait_for_port(hosts[1], "udp", 2630)
    options = [*options, "--mode", mode, "--threads", 2, "--station", "Ef", "--count", count]
    assert send(env, hosts[0], "-d", hosts[1].address, *options)["packets"] == {"sent": count}
    assert re.search(rf"total : {count} : loss : 0 .* out-of-order : 0 ", jive5ab("evlbi?"))
    jive5ab("net2file=close")

    # It keeps the blocks of its reordering window to itself.
    frames = kept.stat().st_size // 8032
    assert frames > count - 200
    with vdif.open(kept, "rb") as file:
        headers = [file.read_frame().header for _ in range(frames)]
    first = headers[0]["seconds"] * 500 + headers[0]["frame_nr"]
    assert [(h["seconds"] * 500 + h["frame_nr"] - first, h["thread_id"]) for h in headers] == [
        divmod(number, 2) for number in range(frames)
    ]
    assert not any(header["invalid_data"] for header in headers)


@pytest.mark.slow
@pytest.mark.parametrize(("protocol", "late"), [("udps", 2), ("udpsnor", 0)])
def test_a_watch_agrees_with_a_restarted_jive5ab(env, hosts, program, tmp_path, protocol, late):
    """Two packets are late each time. With udpsnor, jive5ab does not count those."""
    (near, far), own = hosts, []
    with contextlib.ExitStack() as stack:
        watches = [
            stack.enter_context(watching.watching(env, source, "--changes", prefix=far.prefix))
            for source in ("--interface=eth0", "--jive5ab=127.0.0.1")
        ]
        for first in (9000, 0):
            frames = without(vdif_stream(3, rate=500, vtp=first, payload=8000), 300, 301, 1100)
            frames = delayed(delayed(frames, 500, by=2), 900, by=1)
            with started_jive5ab(program, far) as ask:
                ask("mode=VDIF_8000-32-2-2", "mtu=9000", f"net_protocol={protocol}:4M:128k")
                ask(f"net2file=open:{tmp_path / str(first)},w")
                time.sleep(2)  # for the watch to ask it, here and after the stream
                with watching.player(tmp_path, near, far.address, watching.timed(frames)) as sender:
                    watching.play(sender)
                    assert sender.wait(30) == 0
                time.sleep(2)
                own.append(re.findall(r"(?:total|loss|out-of-order) : (\d+)", ask("evlbi?")))
        results = list(map(watching.finish, watches))
    assert own == [["1497", "3", str(late)]] * 2
    assert list(map(watching.counts, results)) == [(2994, 6, 4, 0), (2994, 6, 2 * late, 0)]
    assert ("recorder-sees-no-order" in results[1]["note-codes"]) is (not late)
    assert {each["offered"]["mode"] for each in results} == {"VDIF_8000-32-2-2"}


@pytest.mark.parametrize("protocol", ["udps", "pudp"])
def test_we_receive_a_recording_from_jive5ab(env, hosts, jive5ab, tmp_path, protocol):
    mode, recording = "VDIF_8000-64-4-2", tmp_path / "scan.vdif"
    frames = vdif_stream(2.4, rate=500, threads=(0, 1), payload=8000)
    recording.write_bytes(b"".join(each.whole for each in frames))
    with receiving(env, hosts[0]) as child:
        jive5ab(f"mode={mode}", "mtu=9000", f"net_protocol={protocol}:4M:128k", "ipd=1000")
        jive5ab(f"file2net=connect:{hosts[0].address}:{recording}")
        live.wait_for(lambda: ": connected" in jive5ab("file2net?"))
        jive5ab("file2net=on")
        result = live.result_of(child)
    assert (result["packets"]["received"], result["packets"]["lost"]) == (2400, 0)
    assert (result["offered"]["mode"], result["packets"]["foreign"]) == (mode, 0)
    assert result["streams"]["json"][0]["vtp"] is (protocol == "udps")


def test_the_original_receives_our_stream(env, original, hosts):
    near, far = hosts
    words = [*far.prefix, "stdbuf", "-oL", original / "udpmon_recv", "-S", 212992, "-T", 1]
    with live.process(words) as child:
        wait_for_port(far, "udp", 14233)
        send(env, near, "-d", far.address, "--spacing", 1000, "--packet-size", 200, "--count", 900)
        rows, received = [], 0
        while received < 900 and len(rows) < 20:
            row = live.read_until(child.stdout, r"(?m)^ *\d+;.*\n")[0].split(";")
            rows.append([int(cell) for cell in row[4:7]])
            received += rows[-1][0]
    assert [sum(column) for column in zip(*rows)] == [900, 0, 0]  # received, lost, out of order


def test_we_receive_the_originals_stream(env, original, hosts):
    near, far = hosts
    with receiving(env, near, "--data-port", 14233) as child:
        far.run(f"{original}/udpmon_send -d {near.address} -p 1472 -w 500 -l 2000")
        result = live.result_of(child)
    assert (result["packets"]["received"], result["packets"]["lost"]) == (2000, 0)
    assert (result["series"], result["packets"]["foreign"]) == ("recv:udpmon-1472B", 0)
    assert "delay-variation" in result
