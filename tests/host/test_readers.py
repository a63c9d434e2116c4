"""What DropWatch reads from a real kernel, against counts that the tests plant or `tc` gives."""

import contextlib
import ctypes
import os
import socket

import pytest

import lab
from lab import kernels
from support import interfaces
from support.interfaces import STACKS, TOP
from udpmon.host import netlink, route
from udpmon.host.drops import DropWatch
from udpmon.host.ethtool import DriverCounters
from udpmon.model.ports import PortEvidence

pytestmark = pytest.mark.root


@contextlib.contextmanager
def inside(namespace):
    """Moves this thread into a namespace until the block ends."""
    setns = ctypes.CDLL(None).setns
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{namespace.name}") as there:
        assert setns(there.fileno(), 0) == 0
        try:
            yield
        finally:
            assert setns(home.fileno(), 0) == 0


@contextlib.contextmanager
def watching(host, interface, sending):
    """Runs the block as step 0, in the host's namespace."""
    with inside(host):
        watch = DropWatch(sending)
        watch.begin(0)
        yield watch
        watch.end(0)
        watch.watch([socket.if_nametoindex(interface)])


def send(net, count, size=1000):
    with inside(net.near), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
        for _ in range(count):
            sock.sendto(bytes(size), (net.far.address, 5000))


@contextlib.contextmanager
def listener(net):
    """A socket on the far host. A first packet has reached it, so the neighbours are known."""
    with inside(net.far):
        sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    with sock:
        sock.bind(("", 5000))
        sock.settimeout(20)
        send(net, 1, size=10)
        sock.recv(10)
        yield sock


def by_counter(evidence):
    names = {rise.counter for rise in evidence.rises}
    return {name: sum(r.drops for r in evidence.rises if r.counter == name) for name in names}


@pytest.fixture
def net():
    with lab.network() as network:
        yield network


@pytest.mark.parametrize("kind", [*STACKS, "bridge", *(["vlan-on-bond"] if kernels.GUEST else [])])
def test_the_port_under_an_interface_is_read_and_each_drop_counts_once(net, kind):
    interfaces.stack(net, kind)
    interfaces.drop_on_arrival(net.far, 1)
    with listener(net):
        with watching(net.far, TOP, sending=False) as watch:
            send(net, 30)
            # A frame that is too long for a veth is counted in its rx_dropped.
            net.far.ip("link set eth0 mtu 1500")
            send(net, 12, size=4000)
        evidence = watch.evidence(0)
        assert by_counter(evidence) == {"eth0 ingress filter": 30, "eth0 rx_dropped": 12}
        assert (evidence.total, evidence.hidden_port, watch.names()) == (42, None, [TOP])

        shaper = net.plant(lab.PortShaper(100, queue_bytes=10_000))
        with watching(net.near, TOP, sending=True) as watch:
            send(net, 60)
        evidence = watch.evidence(0)
        expected = {"eth0 tbf queue": shaper.count(), "eth0 backlog": 9}
        assert by_counter(evidence) == pytest.approx(expected, abs=1)
        assert 40 <= evidence.total <= 44
        assert 9000 < evidence.backlog_bytes <= 10_000


def test_a_child_queue_s_drops_count_once(net):
    with listener(net):
        shaper = net.plant(lab.PortShaper(100, silent=True))
        with watching(net.near, "eth0", sending=True) as watch:
            send(net, 60)
        assert 30 < watch.evidence(0).total == pytest.approx(shaper.count(), abs=1)


def test_the_queues_of_a_multiqueue_port_count_once(net):
    net.near.ip("link add many0 up numtxqueues 4 type veth peer many1", "link set many1 up")
    net.near.sysctl({"ipv6/conf/all/disable_ipv6": 1})
    net.near.run("tc qdisc add dev many0 root handle 1: mq")
    for queue in range(1, 5):
        net.near.run(f"tc qdisc add dev many0 parent 1:{queue} pfifo limit 0")
    with watching(net.near, "many0", sending=True) as watch, raw_socket("many0") as sock:
        for _ in range(25):
            with pytest.raises(OSError, match="No buffer space"):
                sock.send(interfaces.foreign_frame(net.far.port.mac))
    assert by_counter(watch.evidence(0)) == {"many0 pfifo queue": 25}


def raw_socket(interface):
    sock = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    sock.bind((interface, 0))
    return sock


def test_a_shaper_on_arriving_packets_is_read(net):
    with listener(net):
        net.far.ip("link add slow0 up type ifb")
        net.far.run("tc qdisc add dev slow0 root tbf rate 100bit burst 5000 limit 5000")
        net.far.run("tc qdisc add dev eth0 ingress")
        divert = "u32 match ip protocol 17 0xff action mirred egress redirect dev slow0"
        net.far.run(f"tc filter add dev eth0 ingress protocol ip {divert}")
        with watching(net.far, "eth0", sending=False) as watch:
            send(net, 50)
    assert 40 < watch.evidence(0).total == pytest.approx(net.far.queue_drops("slow0"), abs=1)


def test_a_veth_s_peer_is_not_under_it(net):
    net.far.ip("link add left0 up type veth peer right0", "link set right0 up")
    with watching(net.far, "left0", sending=False) as watch, raw_socket("left0") as sock:
        for _ in range(9):
            sock.send(interfaces.foreign_frame("ff:ff:ff:ff:ff:ff"))
        peer = socket.if_nametoindex("right0")
    assert watch.evidence(0) == PortEvidence()
    watch.watch([peer])
    assert by_counter(watch.evidence(0)) == {"right0 rx_dropped": 9}


def test_a_port_in_another_namespace_is_named_as_hidden(net):
    net.routers[0].ip(f"link add guest0 link to-far netns {net.far.name} type macvlan")
    with watching(net.far, "guest0", sending=False) as watch:
        pass
    assert watch.evidence(0).hidden_port == "guest0"


def test_damage_and_overflow_are_told_apart(net):
    with listener(net) as sock:
        with watching(net.far, "eth0", sending=False) as watch:
            net.plant(lab.Damage(1))
            send(net, 7)
            net.mend()
            send(net, 1)
            sock.recv(2000)  # The kernel checks a long packet only when it is read.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            send(net, 20)
        sock.setblocking(False)
        held = 0
        with contextlib.suppress(BlockingIOError):
            while sock.recv(2000):
                held += 1
    assert held < 5
    assert watch.evidence(0) == PortEvidence(checksum_errors=7, buffer_errors=20 - held)


def test_an_interface_may_vanish_and_the_kernel_may_refuse(net, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    with inside(net.far):
        index = socket.if_nametoindex("eth0")
        assert route.interface_named(index)[:3] == ("eth0", index, 9000)
        watch = DropWatch(sending=False)
        watch.watch([index])
        watch.begin(0)
        net.far.ip("link del eth0")
        watch.end(0)
        assert (watch.names(), watch.evidence(0)) == (["eth0"], PortEvidence())
        assert route.interface_named(index) is None
        monkeypatch.setattr(netlink, "ask", refuse)
        watch = DropWatch(sending=True)
        watch.watch([1])
        watch.end(0)
        assert (watch.names(), watch.evidence(0)) == ([], PortEvidence())


def test_a_driver_s_own_counters_are_read_without_privilege(net):
    with inside(net.wires):
        peer = socket.if_nametoindex(net.far.port.wire)
    reader = DriverCounters(["peer_ifindex", "rx_no_dma_resources"])
    with inside(net.far):
        os.seteuid(65534)
        try:
            found = [reader.read(name) for name in ("eth0", "lo", "absent0")]
        finally:
            os.seteuid(0)
    assert found == [{"peer_ifindex": peer}, {}, {}]
