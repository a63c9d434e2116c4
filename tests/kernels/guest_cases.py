"""Whole runs over VLANs, bonds, fq, fq_codel, netem and a real driver, which stock kernels have.

pytest does not collect this file by itself. test_stock_kernels.py runs it in each guest. Every
start of Python is slow to emulate, so the cases are few and share their servers.
"""

import re
from pathlib import Path

import pytest

import lab
from lab import kernels
from lab.namespace import output_of
from lab.planting import Planted
from support import blame, interfaces, live
from support.blame import STREAM, TOO_SLOW
from udpmon.host.ethtool import DriverCounters

# The last case takes over every NIC that it finds.
assert kernels.GUEST, "these cases run only inside an emulated kernel"


def stacked(kind, folder):
    """Both hosts have their addresses on top of eth0, which has the queues and the drops."""
    with lab.network() as net:
        interfaces.stack(net, kind)
        with lab.serving(net, folder) as commands:
            yield commands


@pytest.fixture(scope="module")
def vlan(tmp_path_factory):
    yield from stacked("vlan", tmp_path_factory.mktemp("vlan"))


@pytest.fixture(scope="module")
def bond(tmp_path_factory):
    yield from stacked("bond", tmp_path_factory.mktemp("bond"))


@pytest.fixture
def udpmon(request):
    commands = request.getfixturevalue(getattr(request, "param", "vlan"))
    yield commands
    commands.network.mend()


@pytest.fixture
def add_queue(udpmon):
    queues = Planted()
    yield queues.add_queue
    queues.remove()


@pytest.mark.parametrize("udpmon", ["bond"], indirect=True)
def test_a_router_s_loss_is_the_path_s(udpmon):
    loss = udpmon.network.plant(lab.RandomLoss(0.03, hits="data"))
    blame.assert_the_path_s(udpmon.run(*STREAM), loss.count())


@pytest.mark.parametrize("udpmon", ["bond"], indirect=True)
def test_drops_in_the_sending_port_are_not_the_path_s(udpmon):
    udpmon.network.plant(lab.PortShaper(TOO_SLOW, silent=True))
    blame.assert_a_port_s(udpmon.run(*STREAM), "sender")


@pytest.mark.parametrize("udpmon", ["bond", "vlan"], indirect=True)
def test_drops_in_the_receiving_port_are_not_the_path_s(udpmon):
    interfaces.drop_on_arrival(udpmon.network.far, 0.05)
    try:
        blame.assert_a_port_s(udpmon.run(*STREAM), "receiver")
    finally:
        udpmon.network.far.run("tc qdisc del dev eth0 ingress")


@pytest.mark.parametrize("rate", [3 * TOO_SLOW, TOO_SLOW], ids=["drained-soon", "left-full"])
def test_the_sender_s_fq_codel_drops_are_not_the_path_s(udpmon, add_queue, rate):
    near = udpmon.network.near
    add_queue(near, "eth0", f"tbf rate {rate:.0f}bit burst 10000 limit 10000")
    near.run("tc qdisc add dev eth0 parent 1: fq_codel")
    blame.assert_a_port_s(udpmon.run(*STREAM), "sender")


def test_the_sender_s_fq_drops_are_not_the_path_s(udpmon, add_queue):
    near = udpmon.network.near
    add_queue(near, "eth0", f"fq maxrate {TOO_SLOW:.0f}bit flow_limit 20")
    blame.assert_a_port_s(udpmon.run(*STREAM), "sender")


@pytest.mark.parametrize("on_the_sender", [False, True], ids=["on-a-link", "on-the-sender"])
def test_a_300_ms_path_has_exact_counts_and_its_loss_is_its_own(udpmon, add_queue, on_the_sender):
    net = udpmon.network
    delay = "netem delay 150ms limit 10000"
    add_queue(*((net.near, "eth0") if on_the_sender else (net.wires, net.far.port.wire)), delay)
    add_queue(net.wires, net.near.port.wire, delay)
    loss = net.plant(lab.RandomLoss(0.03, hits="data"))
    result = udpmon.run(*STREAM)
    blame.assert_the_path_s(result, loss.count())
    assert result["probes"]["round-trip-ms"] >= 300


def test_a_vlan_on_a_real_driver(tmp_path):
    nics = sorted(path.parent.name for path in Path("/sys/class/net").glob("*/device"))
    # Its counters are compared with ethtool's while the link is down, and so at rest.
    shown = re.findall(r"^ +(\S+): (\d+)$", output_of(["ethtool", "-S", nics[0]]), re.MULTILINE)
    assert len(shown) > 40
    assert DriverCounters(dict(shown)).read(nics[0]) == {name: int(n) for name, n in shown}

    with lab.network(routers=0) as net, lab.serving(net, tmp_path) as udpmon:
        for host, nic in zip(net.hosts, nics):
            host.ip("link del eth0")
            output_of(["ip", "link", "set", nic, "netns", host.name, "name", "port0"])
            host.ip(
                "link set port0 up",
                "link add data0 up link port0 type vlan id 7",
                f"address add {host.address}/24 dev data0",
            )
        for host in net.hosts:
            live.wait_for(lambda host=host: "LOWER_UP" in host.run("ip link show data0"), 60)
        result = udpmon.run(*STREAM, "--host-counters")
    blame.assert_clean(result)
    # Both ports have one name, and each raises about as many interrupts as the other.
    rose = result["hosts"]["receiver"]["counters"]["json"]
    assert 0 < rose["InterfaceInterrupts"] < 0.6 * rose["Interrupts"]
