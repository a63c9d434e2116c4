"""A checked spec, with every default applied and every unit resolved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from udpmon.base.jsonio import Json
from udpmon.base.windows import Window
from udpmon.model.modes import Mode

SERVE_PORT = 14233
PSCHEDULER_PORT = 5201
MIN_PACKET_SIZE = 24
MAX_FLOWS = 32
# Senders of different modes all put their stamp behind the longest header, a VDIF frame's.
MIXED_STAMP_OFFSET = 40


def wire_overhead(ip_version: int, vlan: bool = False) -> int:
    """Bytes that a datagram costs on Ethernet beyond its UDP payload."""
    return (86 if ip_version == 6 else 66) + (4 if vlan else 0)


def ip_overhead(ip_version: int) -> int:
    """Bytes of a datagram that count against the MTU beyond its UDP payload."""
    return 48 if ip_version == 6 else 28


@dataclass(frozen=True)
class Reservation:
    id: str | None = None
    windows: tuple[Window, ...] = ()  # none: always
    capacity: int | None = None  # wire bit/s
    mtu: int | None = None
    vlan: int | None = None


@dataclass(frozen=True)
class Node:
    """Where a host takes its orders, if the spec says so apart from its address under test."""

    host: str
    port: int | None


@dataclass(frozen=True)
class Spec:
    raw: Json  # as it was given

    # Hosts are lower case, and addresses are in their standard form.
    source: str | None
    dest: str
    other_sources: tuple[str, ...]  # further stations that send to the same receiver
    nodes: tuple[Node | None, ...]  # of the source, the dest and each of the other sources
    ip_version: int | None  # as stated, or as an address implies
    ip_tos: int
    reverse: bool
    bidirectional: bool
    single_ended: bool
    single_ended_port: int  # TCP port of 'udpmon serve'
    data_port: int

    measurement: str
    mode: Mode | None
    station: str | None  # two-letter code for the VDIF header
    packet_size: int  # UDP payload bytes
    packet_rate: Fraction  # packets/s in one flow; the ceiling of a sweep, ramp or latency test
    rate_given: bool  # by mode, bandwidth or spacing
    parallel: int
    count: int | None  # packets in one flow
    duration: Fraction  # seconds; with a count, the time that it takes
    interval: Fraction  # seconds
    packet_sizes: tuple[int, ...]  # sweep and latency; none: the plan chooses
    spacings: tuple[Fraction, ...]  # sweep, in microseconds; none: the plan chooses
    overload: bool
    burst_size: int | None  # packets, sent at packet_rate
    burst_gap: Fraction  # seconds of silence after each burst

    loss_warn: float
    loss_fail: float
    reservation: Reservation
    quiet: tuple[Window, ...]

    buffer_size: int | None
    offload: bool  # the engines may batch packets when the rate needs it
    sender_cpu: int | None
    receiver_cpu: int | None
    histogram_width: Fraction | None  # microseconds
    histogram_origin: Fraction | None  # microseconds
    check_payload: bool
    one_way_delay: bool
    host_counters: bool

    # If the senders' modes differ: that of the first sender, and then of each of the other sources.
    sender_modes: tuple[Mode, ...] = ()

    workers: int | None = None  # at each end; none: as many as the rate needs
    disks: tuple[str, ...] = ()  # the ends that use one: sender, receiver or both of them
    launch_time: str | None = None  # the sender's queue that is to time the packets: fq or etf

    # Only `udpmon send` and `udpmon recv` set these. No key of a spec does.
    threads: int = 1  # VDIF threads, which share the mode's channels
    vtp: bool = True
    source_port: int | None = None
    wait_seconds: float = 0.0  # for the first packet
    open_ended: bool = False  # silence ends it, and the duration is only a limit

    def sent_by(self, participant: int) -> Spec:
        """The spec with this sender's own mode, packet size and rate."""
        if not self.sender_modes:
            return self
        mode = self.sender_modes[max(participant - 1, 0)]
        size, rate = mode.datagram_bytes, Fraction(mode.packet_rate)
        return replace(self, mode=mode, packet_size=size, packet_rate=rate)
