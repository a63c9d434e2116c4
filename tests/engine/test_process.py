"""The engine as a real process on real sockets: a parent that stalls, ICMP errors, and damage."""

import json
import os
import signal
import socket
import sys
import time

import pytest

from lab.topology import network
from support import live
from support.drivers import MS, SECOND, named
from support.engines import PIPE_BYTES, Engine, pair
from support.simulation import stream


def total(events, key):
    return sum(event[key] for event in named(events, "interval"))


def test_a_receiver_whose_parent_reads_nothing_measures_on_and_loses_no_count(program):
    with pair(program, interval_ns=MS) as (sender, receiver):
        sender.order(stream(2 * MS, 100, 100, step=1))
        assert sender.read_until("step")["outcome"]["received"] == 100
        receiver.order("quit")
        receiver.read_until("end")
    assert len(json.dumps(named(receiver.events, "interval"))) > 2 * PIPE_BYTES
    assert total(receiver.events, "received") == 100


def test_a_sender_whose_parent_reads_nothing_sends_on_and_loses_no_count(program):
    with pair(program) as (sender, receiver):
        sender.order(stream(MS, 300, 100, step=1, interval_ns=MS // 4))
        assert receiver.read_until("step")["flows"][0]["expected"] == 300
        sender.read_until("step")
    assert len(json.dumps(named(sender.events, "interval"))) > 2 * PIPE_BYTES
    assert total(sender.events, "sent") == 300


@pytest.mark.slow
def test_a_parent_that_stalls_past_the_lifetime_gets_every_count_but_not_all_progress(program):
    with pair(program, interval_ns=MS, lifetime_s=12) as (sender, receiver):
        sender.order(stream(50 * MS, 120, 100, step=1))
        assert sender.read_until("step")["outcome"]["received"] == 120
        files = f"/proc/{receiver.child.pid}/fd"
        live.wait_for(lambda: len(os.listdir(files)) == 3)  # It has let its port go.
        assert receiver.read_until("step")["flows"][0]["received"] == 120
        receiver.child.stdout.read()
        assert receiver.child.wait(30) == -signal.SIGALRM
    assert total(receiver.events, "received") == 120
    assert len(named(receiver.events, "progress")) <= 4


def test_the_interfaces_are_the_kernels(program):
    with pair(program) as (sender, receiver):
        sender.order(stream(MS, 5, step=1))
        step = receiver.read_until("step")
    [peer] = named(receiver.events, "peer")
    assert [peer["interface"]] == step["interfaces"] == [socket.if_nametoindex("lo")]


def through(program, version, begin):
    """Streams from the moment that `begin` has broken the path until it has been broken for a
    while, and then stops. Returns the sender's last progress."""
    with network() as lab:
        address = lab.far.address if version == 4 else lab.far.address6
        lab.routers[0].sysctl({"ipv4/icmp_ratelimit": 0, "ipv6/icmp/ratelimit": 0})
        with pair(program, address, lab.near.prefix, lab.far.prefix, flows=2) as (sender, _):
            sender.order(stream(MS, 60_000, 1452, step=1))
            sender.read_until("started")
            begin(lab, f"{address[:-1]}0/24" if version == 4 else f"{address[:-1]}/64")
            while sender.read_until("progress")["peer-silent-ns"] < SECOND // 2:
                pass
            time.sleep(0.5)
            sender.order("stop")
            return sender.read_until("step")


def refused(step):
    return sum(flow["refused"] for flow in step["flows"])


@pytest.mark.root
@pytest.mark.slow
@pytest.mark.parametrize("version", [4, 6])
def test_a_routers_icmp_errors_are_not_the_senders_and_end_nothing(program, version):
    step = through(program, version, lambda lab, _: lab.routers[0].ip("link set to-far down"))
    assert "unreachable" in step["network-error"].lower()
    assert (step["status"], refused(step), step["neighbour-failures"]) == ("stopped", 0, 0)


@pytest.mark.root
@pytest.mark.slow
@pytest.mark.parametrize("version", [4, 6])
def test_a_route_that_the_sender_loses_is_its_own_fault(program, version):
    def begin(lab, prefix):
        lab.near.ip(f"route del {prefix}")
        lab.routers[0].ip("link set to-far down")  # so that the receiver falls silent

    step = through(program, version, begin)
    assert (step["status"], step["refused-because"]) == ("stopped", "Network is unreachable")
    assert refused(step) > 0


@pytest.mark.root
@pytest.mark.slow
@pytest.mark.parametrize("version", [4, 6])
def test_a_next_hop_that_does_not_answer_is_reported(program, version):
    def begin(lab, _):
        lab.near.sysctl({f"ipv{version}/neigh/eth0/retrans_time_ms": 50})
        lab.routers[0].ip("link set to-near down")
        lab.near.ip("neigh flush dev eth0")

    step = through(program, version, begin)
    assert step["status"] == "stopped"
    assert step["neighbour-failures"] > 0


# Sends 30 numbered datagrams to a port, every third and a run of ten with a wrong checksum, and
# between them batches that GRO keeps whole.
DAMAGER = """
import socket, struct, sys
port = int(sys.argv[1])
raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP)
good = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
good.setsockopt(socket.IPPROTO_UDP, 103, 4096)
for number in range(30):
    if number % 3 == 0 or 10 <= number < 20:
        header = struct.pack("!HHHH", 9, port, 8 + 4096, 1)
        raw.sendto(header + bytes([number]) * 4096, ("127.0.0.1", 0))
    else:
        good.sendto(bytes([number]) * 4096 * (1 + number % 2), ("127.0.0.1", port))
"""


@pytest.mark.root
@pytest.mark.parametrize("skim", [False, True])
def test_datagrams_with_bad_checksums_hide_no_others(plain, skim):
    good = [number for number in range(30) if number % 3 and not 10 <= number < 20]
    with network(routers=0) as lab:
        words = [*lab.near.prefix, plain.program("heads"), "run", f"skim={int(skim)}"]
        with live.process(words, stdin=-1) as child:
            reader = Engine(child)
            lab.near.run([sys.executable, "-c", DAMAGER, reader.read_until("ready")["port"]])
            reader.order("read")
            drained = reader.read_until("drained")
    heads = [(event["length"], event["head"]) for event in named(reader.events, "packet")]
    assert heads == [(4096, f"{n:02x}" * 128) for n in good for _ in range(1 + n % 2)]
    assert (drained["skim-failed"], drained["drops"]) == (False, 30 - len(good))
