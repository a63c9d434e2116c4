"""The faults that can be planted. Each is a value that states its kind, its link and its size.

A fault on a link has these fields after its own:

- `link`: the link's number. The default is the last link, which leads to the far host.
- `reverse`: it acts on the way back, from far to near, instead.
- `hits`: "udp" (the default) spares the control connection and ICMP. "data" also spares the
  engines' own messages, and "everything" spares only ARP and neighbour discovery.

Its count is of the stream's data packets alone, so it can be compared with a result's.
"""

import sys
from dataclasses import dataclass
from typing import Optional

from lab.planting import RELEASE_PRIORITY, Lane, Planted

# The engines' own messages begin with "UDPMON", and data packets never do.
_DATA = f"meta l4proto udp @th,64,48 != 0x{b'UDPMON'.hex()}"
_HITS = {"data": _DATA, "udp": "meta l4proto udp", "everything": "meta protocol { ip, ip6 }"}
_SPARE_NEIGHBOURS = "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept"

# This does what `ethtool -K INTERFACE tx off` does.
_CHECKSUM_IN_SOFTWARE = """
import array, fcntl, socket, struct, sys
SIOCETHTOOL, ETHTOOL_STXCSUM = 0x8946, 0x17
value = array.array("I", [ETHTOOL_STXCSUM, 0])
request = struct.pack("16sP16x", sys.argv[1].encode(), value.buffer_info()[0])
fcntl.ioctl(socket.socket(), SIOCETHTOOL, request)
"""


def _at_random(share):
    return f"numgen random mod 1000000 < {round(share * 1_000_000)}" if share < 1 else ""


def _in_runs(length, every):
    """Matches `length` packets in the middle of each `every`."""
    first = (every - length) // 2
    return f"numgen inc mod {every} {{ {first}-{first + length - 1} }}"


class _Filter:
    """A fault made of nftables rules. A subclass says which packets it strikes, and how."""

    def match(self):
        raise NotImplementedError

    def strikes(self):
        yield self.match()

    def action(self, lane):
        return ["drop"]

    def sets(self):
        return []

    def preamble(self):
        return []

    def plant(self, network):
        planted = Planted()
        self.add_to(planted, network, self.reverse)
        return planted

    def add_to(self, planted, network, reverse):
        lane = Lane(network, self.link, reverse)
        rules = [_SPARE_NEIGHBOURS, *self.preamble()]
        rules += [f"{_HITS[self.hits]} {match} jump strike" for match in self.strikes()]
        strike = ["chain strike {", f"{_DATA} counter name struck", *self.action(lane), "}"]
        body = "\n".join(["counter struck {\n}", *self.sets(), *strike, lane.chain(rules)])
        planted.count_with(
            network.wires, planted.add_table(network.wires, "netdev", body), "struck"
        )


@dataclass(frozen=True)
class Drop(_Filter):
    """Drops what an nftables expression matches, for a fault that has no kind of its own."""

    expression: str
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return self.expression


@dataclass(frozen=True)
class RandomLoss(_Filter):
    """Drops each packet with the probability `share`."""

    share: float
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return _at_random(self.share)


@dataclass(frozen=True)
class BitErrors(_Filter):
    """Drops a packet if any of its bits on an Ethernet wire is struck, each with chance `rate`."""

    rate: float
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def strikes(self):
        # nftables cannot multiply, so each band of lengths has a rule of its own.
        edges = [0, *(round(64 * 1.1**power) for power in range(54))]
        for low, high in zip(edges, edges[1:]):
            share = 1 - (1 - self.rate) ** (8 * ((low + high) / 2 + 38))
            yield f"meta length {low + 1}-{high} {_at_random(share)}"


@dataclass(frozen=True)
class PortLoss(_Filter):
    """One bad link in a bundle of `members`, a power of two, chosen by the source port."""

    share: float
    members: int = 4
    bad: int = 0
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return f"udp sport & {self.members - 1} == {self.bad} {_at_random(self.share)}"


@dataclass(frozen=True)
class LossRuns(_Filter):
    """Drops `length` packets in a row out of `every`, whatever their flows."""

    length: int
    every: int
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return _in_runs(self.length, self.every)


@dataclass(frozen=True)
class FlowLoss(_Filter):
    """Drops one packet in `every` of one flow: that of the first source port to be seen."""

    every: int
    link: int = -1
    reverse: bool = False
    hits: str = "data"

    def sets(self):
        return ["set victim { type inet_service; size 1; flags dynamic; }"]

    def match(self):
        # Adding to a full set fails, and ends the rule, unless the port is in it already.
        return f"add @victim {{ udp sport }} {_in_runs(1, self.every)}"


@dataclass(frozen=True)
class Policer(_Filter):
    """Drops what exceeds `rate`, in bit/s of IP packets, and queues nothing.

    Its bucket holds a second of traffic. With `bucket_packets` it holds only that many packets.
    nftables then counts packets and not bytes, so the rate is true for those of `packet_bytes`.
    """

    rate: float
    bucket_packets: Optional[int] = None
    packet_bytes: int = 1480
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        if self.bucket_packets is None:
            return f"limit rate over {round(self.rate / 8)} bytes/second"
        packets = round(self.rate / 8 / self.packet_bytes)
        return f"limit rate over {packets}/second burst {self.bucket_packets} packets"


@dataclass(frozen=True)
class Outage(_Filter):
    """Drops all packets for `seconds`, from `after` seconds after the first data packet.

    With `every`, that repeats with this period. The times are good to a tick of the kernel.
    """

    seconds: float
    after: float = 1.0
    every: Optional[float] = None
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def _timers(self):
        end = self.after + self.seconds
        return {"period": self.every or 86_400, "before": self.after, "until": end}

    def sets(self):
        # Each set is a timer. It holds the type that all unicast packets share, until that expires.
        return [
            f"set in_{name} {{ type pkt_type; flags dynamic, timeout; timeout {s * 1000:.0f}ms; }}"
            for name, s in self._timers().items()
        ]

    def preamble(self):
        start = " ".join(f"add @in_{name} {{ meta pkttype }}" for name in self._timers())
        return [f"{_DATA} meta pkttype != @in_period {start}"]

    def match(self):
        return "meta pkttype != @in_before meta pkttype @in_until"


@dataclass(frozen=True)
class Damage(_Filter):
    """Changes the 24th byte of the UDP payload in a `share` of packets, and not their checksums."""

    share: float
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return _at_random(self.share)

    def action(self, lane):
        return ["meta l4proto udp @th,240,16 set @th,240,16 ^ 0x0010"]

    def plant(self, network):
        # A veth leaves the checksum to hardware that is not there, and the receiver trusts that.
        for port in Lane(network, self.link, self.reverse).entries:
            port.node.run([sys.executable, "-Sc", _CHECKSUM_IN_SOFTWARE, port.interface])
        return super().plant(network)


@dataclass(frozen=True)
class Duplication(_Filter):
    """Delivers a `share` of the packets twice. The copy escapes later faults on the same link."""

    share: float = 1.0
    link: int = -1
    reverse: bool = False
    hits: str = "udp"

    def match(self):
        return _at_random(self.share)

    def action(self, lane):
        return lane.for_each_exit("dup to {}")


@dataclass(frozen=True)
class DeadCircuit:
    """Drops everything in both directions, while the interfaces stay up."""

    link: int = -1

    def plant(self, network):
        planted = Planted()
        for reverse in (False, True):
            Drop("", self.link, hits="everything").add_to(planted, network, reverse)
        return planted


@dataclass(frozen=True)
class Mtu:
    """Limits a link to IP packets of `size` bytes, in both directions.

    The interfaces on the link get that MTU, so a router answers with ICMP, and a host's own port
    refuses. If it is `silent`, they keep theirs, and the link drops larger UDP packets.
    """

    size: int
    silent: bool = False
    link: int = -1

    def plant(self, network):
        planted = Planted()
        if self.silent:
            for reverse in (False, True):
                Drop(f"meta length > {self.size}", self.link).add_to(planted, network, reverse)
            return planted
        for port in network.links[self.link].ports:
            port.node.ip(f"link set {port.interface} mtu {self.size}")
            planted.undo.callback(port.node.ip, f"link set {port.interface} mtu {network.mtu}")
        return planted


def _token_bucket(shaper):
    """The rate counts every byte on an Ethernet wire, which is 24 more than the kernel sees."""
    sizes = f"burst {shaper.bucket_bytes} limit {shaper.queue_bytes}"
    return f"stab overhead 24 tbf rate {round(shaper.rate)}bit {sizes}"


@dataclass(frozen=True)
class Shaper:
    """A bottleneck of `rate` bit/s on the wire, with a queue. It holds and counts all traffic."""

    rate: float
    queue_bytes: int = 250_000
    bucket_bytes: int = 10_000
    link: int = -1
    reverse: bool = False

    def plant(self, network):
        planted, wires = Planted(), network.wires
        lane = Lane(network, self.link, self.reverse)
        for port in lane.exits:
            planted.add_queue(wires, port.wire, _token_bucket(self))
            planted.counters.append(lambda wire=port.wire: wires.queue_drops(wire))
        # A packet counts against its sender's socket until it is routed or freed, so the sender
        # would feel this queue as its own. Passing on a copy releases the original.
        release = lane.chain(lane.for_each_exit("dup to {} drop"), RELEASE_PRIORITY)
        planted.add_table(wires, "netdev", release)
        return planted


@dataclass(frozen=True)
class PortShaper:
    """A shaper on a host's own port, which makes that host the limit. `host` indexes `hosts`.

    A full queue refuses a new packet, which the sender is told. If it is `silent`, it drops the
    oldest one instead, and every send succeeds.
    """

    rate: float
    queue_bytes: int = 20_000
    bucket_bytes: int = 10_000
    silent: bool = False
    host: int = 0

    def plant(self, network):
        planted, host = Planted(), network.hosts[self.host]
        planted.add_queue(host, "eth0", _token_bucket(self))
        if self.silent:
            packets = max(self.queue_bytes // 1500, 1)
            host.run(f"tc qdisc add dev eth0 parent 1: pfifo_head_drop limit {packets}")
        planted.counters.append(lambda: host.queue_drops("eth0"))
        return planted


@dataclass(frozen=True)
class Masquerade:
    """A router hides the near side behind its own address, and lets only answers back in."""

    router: int = 0  # an index into `routers`

    def plant(self, network):
        planted = Planted()
        chains = """
            chain hide {
                type nat hook postrouting priority 100; oifname "to-far" masquerade
            }
            chain guard {
                type filter hook forward priority 0; iifname "to-far" ct state new drop
            }"""
        planted.add_table(network.routers[self.router], "inet", chains)
        return planted


@dataclass(frozen=True)
class Answers:
    """A router sends at most so many ICMP errors a second: None for no limit, and 0 for none.

    Left alone, it has Linux's own limit of one a second, after the first six.
    """

    router: int  # an index into `routers`
    per_second: Optional[int] = None

    def plant(self, network):
        planted, router = Planted(), network.routers[self.router]
        router.sysctl({"ipv4/icmp_ratemask": 0, "ipv6/icmp/ratemask": 0})
        defaults = {"ipv4/icmp_ratemask": 6168, "ipv6/icmp/ratemask": "0-1,3-127"}
        planted.undo.callback(router.sysctl, defaults)
        if self.per_second is not None:
            over = f"limit rate over {self.per_second}/second" if self.per_second else ""
            rules = f"{_SPARE_NEIGHBOURS}\nmeta l4proto {{ icmp, ipv6-icmp }} {over} drop"
            chain = f"chain answers {{\ntype filter hook output priority 0\n{rules}\n}}"
            planted.add_table(router, "inet", chain)
        return planted
