"""The lab itself, checked with plain sockets, so that its truth does not rest on the product."""

import json
import subprocess
import sys

import pytest

import lab
from support import live

pytestmark = [pytest.mark.root, pytest.mark.slow]

# It prints the number, delay, source address and source port of each packet that arrives.
RECEIVER = """
import json, select, socket, struct, sys, time
SO_RCVBUFFORCE, SO_TIMESTAMPNS = 33, 35
sock = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
sock.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
sock.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
sock.bind(("::", 5000))
print("ready", flush=True)
sys.stdin.read()
rows = []
while select.select([sock], [], [], float(sys.argv[1]))[0]:
    try:
        data, ((_, _, stamp),), _, source = sock.recvmsg(9000, 100, socket.MSG_DONTWAIT)
    except BlockingIOError:
        continue
    number, sent = struct.unpack_from("qd", data)
    seconds, nanoseconds = struct.unpack("ll", stamp)
    rows.append([number, seconds + nanoseconds / 1e9 - sent, *source[:2]])
print(json.dumps(rows))
"""
SENDER = """
import os, socket, struct, sys, time
address, (count, size, flows), gap = sys.argv[1], map(int, sys.argv[2:5]), float(sys.argv[5])
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
family = socket.AF_INET6 if ":" in address else socket.AF_INET
socks = [socket.socket(family, socket.SOCK_DGRAM) for _ in range(flows)]
for number in range(count):
    packet = struct.pack("qd", number, time.time()).ljust(size)
    socks[number % flows].sendto(packet, (address, 5000))
    time.sleep(gap)
"""


def arrivals(net, count=100, size=100, flows=1, gap=0, wait=0.1, address=None, ends=None):
    sender, receiver = ends or (net.near, net.far)
    words = [*receiver.prefix, sys.executable, "-Sc", RECEIVER, wait]
    with live.process(words, stdin=subprocess.PIPE) as child:
        live.read_until(child.stdout, "ready\n")
        address = address or receiver.address
        sender.run([sys.executable, "-Sc", SENDER, address, count, size, flows, gap])
        return json.loads(child.communicate(timeout=30)[0])


def numbers(rows):
    return [row[0] for row in rows]


@pytest.fixture
def net():
    with lab.network(routers=2) as made:
        yield made


def test_every_station_reaches_the_far_host_and_back_on_both_families():
    with lab.network(routers=3, stations=2) as net:
        for ends in [(net.near, net.far), (net.far, net.other_stations[0])]:
            for address in (ends[1].address, ends[1].address6):
                assert len(arrivals(net, 5, address=address, ends=ends)) == 5


@pytest.mark.parametrize(
    "fault, least, most",
    [
        (lab.RandomLoss(0.3, link=0), 200, 400),
        (lab.Damage(0.3), 200, 400),
        (lab.Policer(8e3), 985, 995),
        (lab.Policer(12e3, bucket_packets=50), 940, 950),
        (lab.Shaper(1e6, queue_bytes=2000, bucket_bytes=2000, link=0), 1, 990),
        (lab.PortShaper(1e6, queue_bytes=2000, bucket_bytes=2000), 1, 990),
        (lab.PortShaper(1e6, queue_bytes=3000, bucket_bytes=2000, silent=True), 1, 990),
        (lab.Mtu(127, silent=True), 1000, 1000),
        (lab.Mtu(128, silent=True), 0, 0),
        (lab.RandomLoss(1, reverse=True), 0, 0),
    ],
    ids=str,
)
def test_a_fault_counts_what_it_takes_and_can_be_mended(net, fault, least, most):
    planted = net.plant(fault)
    lost = 1000 - len(arrivals(net, 1000))
    assert least <= lost <= most
    # A queue also counts the odd packet of neighbour discovery.
    assert planted.count() - lost in range(5 if "Shaper" in str(fault) else 1)
    net.mend()
    assert len(arrivals(net)) == 100


def test_runs_of_loss_cross_the_flows(net):
    net.plant(lab.LossRuns(10, every=50))
    lost = set(range(100)) - set(numbers(arrivals(net, flows=4)))
    assert lost == {*range(20, 30), *range(70, 80)}


def test_loss_in_one_flow_spares_the_others(net):
    net.plant(lab.FlowLoss(every=5))
    assert set(range(100)) - set(numbers(arrivals(net, flows=4))) == {8, 28, 48, 68, 88}


@pytest.mark.parametrize("every", [None, 0.3])
def test_an_outage_comes_once_or_again_and_again(net, every):
    planted = net.plant(lab.Outage(0.15, after=0.1, every=every))
    seen = numbers(arrivals(net, 200, gap=0.004))
    holes = sum(after - before > 1 for before, after in zip(seen, seen[1:]))
    assert holes >= 2 if every else holes == 1
    assert planted.count() == 200 - len(seen)


def test_duplication(net):
    planted = net.plant(lab.Duplication())
    assert sorted(numbers(arrivals(net))) == sorted([*range(100)] * 2)
    assert planted.count() == 100


def test_a_router_tells_the_sender_of_a_narrow_link(net):
    net.plant(lab.Mtu(1400, link=1))
    arrivals(net, 2, size=2000)
    assert "mtu 1400" in net.near.run(f"ip route get {net.far.address}")


def test_masquerading_hides_the_near_side(net):
    net.plant(lab.Masquerade())
    assert {row[2] for row in arrivals(net)} == {f"::ffff:{net.links[1].near[0].address}"}
    assert arrivals(net, ends=(net.far, net.near)) == []


def test_management_outlives_a_dead_circuit():
    with lab.network(management=True) as net:
        net.plant(lab.DeadCircuit())
        assert arrivals(net) == arrivals(net, ends=(net.far, net.near)) == []
        assert len(arrivals(net, address=net.far.management_address)) == 100


@pytest.mark.parametrize("stations, wander", [(1, 0), (2, 0.02)])
def test_delay_keeps_every_packet_in_order(stations, wander):
    with lab.network(stations=stations) as net:
        net.plant(lab.Delay(0.1, wander))
        arrivals(net, 1, wait=0.3)  # The first packet waits for ARP.
        rows = arrivals(net, 2000, gap=0.0002, wait=0.3)
    assert numbers(rows) == list(range(2000))
    delays = sorted(row[1] for row in rows)
    assert 0.05 <= delays[0] <= delays[1000] < 0.055 + wander


def test_a_delay_line_that_loses_packets_says_so():
    with pytest.raises(lab.LabError, match="delay line lost"), lab.network() as net:
        net.plant(lab.Delay(0.01, wander=0.001))
        for device in json.loads(net.wires.run("ip -json link show type tun")):
            net.wires.run(f"tc qdisc replace dev {device['ifname']} root pfifo limit 0")
        arrivals(net, 1)
