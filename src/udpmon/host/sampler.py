"""Reads every drop counter of this host, and says what each has gained since the last time."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterator, NamedTuple

from udpmon.host import counters
from udpmon.host.ethtool import DriverCounters
from udpmon.host.links import Link, read_links
from udpmon.host.queues import Queue, read_queues

# Driver counters that mean "this host was too slow to take the packet". The value says whether
# some kernels also add the counter to one of the interface's standard ones.
DRIVER_DROPS = {
    "rx_no_dma_resources": False,  # ixgbe: the ring was full
    "port.rx_dropped": False,  # i40e: the NIC's own buffer was full
    "port.rx_discards": False,  # the same, in later kernels
    "rx_dropped.nic": False,  # ice: the NIC's own buffer was full
    "rx_out_of_buffer": True,  # mlx5: the ring was full
    "rx_discards_phy": True,  # mlx5: the NIC's own buffer was full
    "port_rx_nodesc_drops": True,  # sfc: the ring was full
}
# This counter also takes in frames of unknown protocols and VLANs, which are never the stream's.
MIXED = "rx_dropped"


class Counter(NamedTuple):
    interface: int  # its index, or 0 for a counter of the whole host
    name: str
    cached: bool = False  # the driver may bring it up to date only now and then
    queued: bool = False  # its packets may have waited in the interface's queue
    repeated: bool = False  # a standard counter of the interface may count the same drops


CHECKSUM_ERRORS = Counter(0, "InCsumErrors")
BUFFER_ERRORS = Counter(0, "RcvbufErrors")
_BACKLOG_DROPS = Counter(0, "softnet_stat")


class Sample(NamedTuple):
    links: dict[int, Link]
    queues: list[Queue]
    gains: dict[Counter, int]


class Sampler:
    """Reads the counters of one direction. What the kernel refuses to tell stays as it was."""

    def __init__(self, sending: bool) -> None:
        self._sending = sending
        self._drivers = DriverCounters(DRIVER_DROPS)
        self._links: dict[int, Link] = {}
        self._queues: list[Queue] = []
        self._values: dict[Counter, int] = {}

    def __call__(self) -> Sample:
        with suppress(OSError):
            self._links = read_links()
        with suppress(OSError):
            self._queues = read_queues()
        values = dict(self._send_counters() if self._sending else self._receive_counters())
        gains = {
            counter: gain
            for counter, value in values.items()
            if (gain := _gain(self._values.get(counter, value), value))
        }
        self._values = values
        return Sample(self._links, self._queues, _name_backlog_drops(gains))

    def _send_counters(self) -> Iterator[tuple[Counter, int]]:
        masters = {link.master for link in self._links.values()}
        for link in self._links.values():
            # A VLAN, a macvlan or a bond only counts again what the port under it has refused.
            if link.parent is None and link.number not in masters:
                for name, value in link.send_drops.items():
                    yield Counter(link.number, name, cached=link.physical), value
        for queue in self._queues:
            if queue.kind != "ingress":
                yield _queue_counter(queue), queue.drops

    def _receive_counters(self) -> Iterator[tuple[Counter, int]]:
        for link in self._links.values():
            # A bond's counters are the sums of its members'.
            if link.kind != "bond":
                for name, value in link.receive_drops.items():
                    yield Counter(link.number, name, cached=link.physical), value
            if link.physical:
                for name, value in self._drivers.read(link.name).items():
                    yield Counter(link.number, name, True, repeated=DRIVER_DROPS[name]), value
        # An ifb device is the only place where arriving packets pass through a queue.
        ifbs = {link.number for link in self._links.values() if link.kind == "ifb"}
        for queue in self._queues:
            if queue.is_filter or queue.interface in ifbs:
                yield _queue_counter(queue), queue.drops
        udp = counters.protocol_counters()
        for counter in (CHECKSUM_ERRORS, BUFFER_ERRORS):
            yield counter, udp.get(f"Udp{counter.name}", 0) + udp.get(f"Udp6{counter.name}", 0)
        yield _BACKLOG_DROPS, counters.backlog_drops()


def _queue_counter(queue: Queue) -> Counter:
    name = f"{queue.kind} {'filter' if queue.is_filter else 'queue'}"
    return Counter(queue.interface, name, queued=not queue.is_filter)


def _gain(before: int, now: int) -> int:
    """What a counter has gained. One that fell has wrapped at 32 bits, or has been reset."""
    if now >= before:
        return now - before
    wrapped = now + (1 << 32) - before
    return wrapped if 0 < wrapped < 1 << 28 else 0


def _name_backlog_drops(gains: dict[Counter, int]) -> dict[Counter, int]:
    """Give a counter of their own to those of rx_dropped that a CPU's full input queue confirms.

    They then still excuse loss when foreign frames make the rest of rx_dropped worthless.
    """
    confirmed = gains.pop(_BACKLOG_DROPS, 0)
    for counter in [each for each in gains if each.name == MIXED and confirmed]:
        part = min(gains[counter], confirmed)
        gains[Counter(counter.interface, "netdev_max_backlog")] = part
        gains[counter] -= part
    return {counter: gain for counter, gain in gains.items() if gain}
