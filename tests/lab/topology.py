"""Builds a chain of routers between test hosts.

    near ----+-- link 0 -- router 1 -- link 1 -- ... -- router N -- link N -- far
    stations-+

Every link is a bridge in one more namespace, `wires`. Faults live there, where no host or router
can see them in its own counters. With no routers, all hosts share link 0.
"""

import contextlib
import itertools
import os
from dataclasses import dataclass

from lab.namespace import LabError, Namespace, missing_programs

# Every address in a lab is in one of these ranges, which are reserved for examples and benchmarks.
RANGES = "198.51.100.0/24,198.18.0.0/16,192.0.2.0/24,2001:db8::/32"

_numbers = itertools.count()


@dataclass(frozen=True)
class Port:
    """Where a host or a router joins a link."""

    node: Namespace
    interface: str  # its name in the node
    wire: str  # the name of its other end, in `wires`
    mac: str
    address: str
    address6: str


@dataclass(frozen=True)
class Link:
    bridge: str
    near: list  # the ports on the side of the near host
    far: list

    @property
    def ports(self):
        return [*self.near, *self.far]


class Host(Namespace):
    """A test host. Its interface on the path is eth0, and that for management is mgmt0."""

    port = None
    management_address = None

    @property
    def address(self):
        return self.port.address

    @property
    def address6(self):
        return self.port.address6


class Network:
    """Router k, counted from 1, is `routers[k - 1]`, and a probe sees it as `links[k - 1].far`."""

    def __init__(self, stack, routers, stations, management, mtu):
        stem = f"udpmon-{os.getpid()}-{next(_numbers)}"
        self._planted, self.mtu = [], mtu
        self.wires = Namespace(f"{stem}-wires")
        self.hosts = [Host(f"{stem}-host{number}") for number in range(1, stations + 2)]
        self.near, self.far, *self.other_stations = self.hosts
        self.routers = [Namespace(f"{stem}-router{number + 1}") for number in range(routers)]
        for namespace in [self.wires, *self.hosts, *self.routers]:
            stack.enter_context(namespace.created())
            namespace.sysctl(self._settings(namespace))
        self.links = [self._link(number) for number in range(routers + 1)]
        links = [*self.links, self._management_link()] if management else self.links
        self._lay(links)
        for node in [*self.hosts, *self.routers]:
            ports = [port for link in links for port in link.ports if port.node is node]
            node.ip("link set lo up", *_addressing(ports), *self._routes(node))
        stack.callback(self.mend)

    def plant(self, fault):
        """Puts a fault in place. Faults on one link act in the order in which they were planted."""
        self._planted.append(fault.plant(self))
        return self._planted[-1]

    def mend(self):
        """Takes every fault away."""
        with contextlib.ExitStack() as stack:
            for planted in self._planted:
                stack.callback(planted.remove)
            self._planted = []

    def check(self):
        """Raises LabError if the lab itself has lost packets that no fault was meant to."""
        for planted in self._planted:
            planted.check()

    def _settings(self, namespace):
        if namespace is self.wires:
            return {"ipv6/conf/default/disable_ipv6": 1}
        forwards = int(namespace in self.routers)
        return {
            "ipv4/ip_forward": forwards,
            "ipv4/conf/all/rp_filter": 0,
            "ipv4/conf/default/rp_filter": 0,
            "ipv6/conf/all/forwarding": forwards,
            "ipv6/conf/default/accept_dad": 0,
        }

    def _link(self, number):
        four = f"198.18.{number}." if number else "198.51.100."
        six = f"2001:db8:{number}::" if number else "2001:db8::"

        def port(node, router_interface, place):
            interface = "eth0" if node in self.hosts else router_interface
            mac = f"02:00:00:00:{number:02x}:{place:02x}"
            wire = f"link{number}p{place}"
            made = Port(node, interface, wire, mac, f"{four}{place}", f"{six}{place}")
            if node in self.hosts:
                node.port = made
            return made

        chain = [self.near, *self.routers, self.far]
        near = [port(chain[number], "to-far", 1)]
        if number == 0:
            near += [port(host, None, place) for place, host in enumerate(self.other_stations, 3)]
        return Link(f"link{number}", near, [port(chain[number + 1], "to-near", 2)])

    def _management_link(self):
        ports = []
        for place, host in enumerate(self.hosts, 1):
            host.management_address = f"192.0.2.{place}"
            addresses = host.management_address, f"2001:db8:ffff::{place}"
            mac = f"02:00:00:00:ff:{place:02x}"
            ports.append(Port(host, "mgmt0", f"mgmt{place}", mac, *addresses))
        return Link("mgmt", ports, [])

    def _lay(self, links):
        # The kernel takes up to a second to notice a veth whose two ends have the same index.
        indexes = itertools.count(100)
        # A real wire carries single packets, so a batch is cut up as it leaves an interface.
        options = f"mtu {self.mtu} gso_max_segs 1"
        lines = []
        for link in links:
            lines.append(f"link add {link.bridge} up type bridge mcast_snooping 0")
            for port in link.ports:
                peer = f"{port.interface} address {port.mac} {options} netns {port.node.name}"
                lines += [
                    f"link add {port.wire} index {next(indexes)} {options} type veth peer {peer}",
                    f"link set {port.wire} master {link.bridge} up",
                ]
        self.wires.ip(*lines)

    def _routes(self, node):
        """Every node has a route to each link that it is not on, and none to anywhere else."""
        own = [n for n, link in enumerate(self.links) if node in [p.node for p in link.ports]]
        for number, link in enumerate(self.links):
            if number not in own:
                via = self.links[own[0]].near[0] if number < own[0] else self.links[own[-1]].far[0]
                first = link.near[0]
                yield f"route add {first.address[:-1]}0/24 via {via.address}"
                yield f"route add {first.address6[:-1]}/64 via {via.address6}"


def _addressing(ports):
    for port in ports:
        yield f"address add {port.address}/24 dev {port.interface}"
        yield f"address add {port.address6}/64 dev {port.interface} nodad"
        yield f"link set {port.interface} up"


@contextlib.contextmanager
def network(routers=1, stations=1, management=False, mtu=9000):
    """A network that is gone when the block ends. `near` is the first of the stations."""
    if missing_programs():
        raise LabError(f"the lab needs these programs: {', '.join(missing_programs())}")
    with contextlib.ExitStack() as stack:
        made = Network(stack, routers, stations, management, mtu)
        yield made
        made.check()
