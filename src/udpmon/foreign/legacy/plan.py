"""What a spec asks of whom: the paths, the traffic on them, and the time that it needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from udpmon.base.formatting import format_rate
from udpmon.model.demand import Demand
from udpmon.model.modes import Mode
from udpmon.model.spec import Spec, ip_overhead, wire_overhead

# A slot is the duration and this. Each node works it out alone, so within a spec schema it must
# never change. It covers a late peer, the probes, a late sender and the wait for stragglers.
SETUP_SECONDS = 10
GATHER_SECONDS = 4

OVERLOAD = Fraction(5, 4)
SWEEP_SIZES = (256, 512, 1024, 1452, 4000, 8040)
SWEEP_PERCENTS = (5, 10, 20, 30, 45, 60, 80, 100)
SWEEP_STEP_SECONDS = 0.3
LATENCY_SIZES = (64, 256, 512, 1024, 1452, 4000, 8040)


class Path(NamedTuple):
    """One sender's flows to one receiver. The ends are participant numbers."""

    sender: int
    receiver: int
    first_flow: int  # among the flows to that receiver


class Point(NamedTuple):
    size: int
    packet_rate: Fraction


@dataclass(frozen=True)
class Plan:
    spec: Spec
    paths: tuple[Path, ...]
    hosts: tuple[str | None, ...]  # of each participant, as the spec names them

    @property
    def slot_seconds(self) -> int:
        gather = GATHER_SECONDS if self.spec.other_sources else 0
        return math.ceil(self.spec.duration) + SETUP_SECONDS + gather

    @property
    def frames(self) -> Mode | None:
        """The mode, if real frames are sent: at any other rate their times would be false."""
        return self.spec.mode if self.spec.measurement == "stream" else None

    def paths_from(self, participant: int) -> list[Path]:
        return [path for path in self.paths if path.sender == participant]

    def paths_to(self, participant: int) -> list[Path]:
        return [path for path in self.paths if path.receiver == participant]

    def overhead(self, ip_version: int) -> int:
        return wire_overhead(ip_version, self.spec.reservation.vlan is not None)

    def wire_rate(self, point: Point, ip_version: int) -> Fraction:
        return point.packet_rate * 8 * (point.size + self.overhead(ip_version))

    def _capacity(self, size: int, ip_version: int) -> Fraction | None:
        """The packet rate that fills the reservation."""
        capacity = self.spec.reservation.capacity
        return Fraction(capacity, 8 * (size + self.overhead(ip_version))) if capacity else None

    def ceiling(self, size: int, ip_version: int) -> Point:
        """The fastest that a sweep or ramp sends packets of this size."""
        rate = self.spec.packet_rate * self.spec.packet_size / size
        return Point(size, min(rate, self._capacity(size, ip_version) or rate))

    def overload(self, ip_version: int) -> Point:
        size = self.spec.packet_size
        return Point(size, OVERLOAD * (self._capacity(size, ip_version) or self.spec.packet_rate))

    def sizes(self, ip_version: int) -> list[int]:
        """Of a sweep or latency test. Those above the spec's own size may fail to pass."""
        spec = self.spec
        if spec.packet_sizes:
            return list(spec.packet_sizes)
        usual = SWEEP_SIZES if spec.measurement == "sweep" else LATENCY_SIZES
        largest = spec.packet_size if spec.mode else max(usual)
        if spec.reservation.mtu:
            largest = min(largest, spec.reservation.mtu - ip_overhead(ip_version))
        return sorted({size for size in usual if size <= largest} | {spec.packet_size})

    def sweep(self, ip_version: int) -> list[Point]:
        """Size by size, slowest first."""
        sizes = self.sizes(ip_version)
        room = int(self.spec.duration / SWEEP_STEP_SECONDS / len(sizes))
        stride = math.ceil(len(SWEEP_PERCENTS) / max(room, 1))
        points = []
        for size in sizes:
            top = self.ceiling(size, ip_version).packet_rate
            rates = [10**6 / spacing for spacing in self.spec.spacings] or [
                top * percent / 100 for percent in sorted(SWEEP_PERCENTS[::-stride])
            ]
            points += [Point(size, rate) for rate in rates if rate <= top]
        return points

    def peak(self, ip_version: int) -> Point:
        """The traffic of one flow at its heaviest."""
        spec = self.spec
        if spec.measurement == "stream":
            return Point(spec.packet_size, spec.packet_rate)
        if spec.overload:
            return self.overload(ip_version)
        points = self.sweep(ip_version) if spec.measurement == "sweep" else []
        return max(
            points or [self.ceiling(spec.packet_size, ip_version)],
            key=lambda point: self.wire_rate(point, ip_version),
        )

    def demand(self, participant: int, ip_version: int) -> Demand:
        """What the run asks of one host, in both directions together."""
        flows = self.spec.parallel * len(self.paths_from(participant) + self.paths_to(participant))
        return Demand(
            wire_rate=float(flows * self.wire_rate(self.peak(ip_version), ip_version)),
            seconds=float(self.spec.duration),
            flows=flows,
            port=self.spec.data_port,
        )

    def misfit(self, ip_version: int) -> str | None:
        """Why one station's traffic cannot fit the reservation."""
        spec, circuit = self.spec, self.spec.reservation
        what = spec.mode.name if spec.mode else "The stream"
        where = f"reservation {circuit.id}" if circuit.id else "the reservation"
        needed = spec.packet_size + ip_overhead(ip_version)
        if circuit.mtu and needed > circuit.mtu:
            return (
                f"{what} needs an MTU of {needed} bytes, but {where} has {circuit.mtu}."
                " Nothing was sent. Reserve a larger MTU or use smaller packets."
            )
        asked = Point(spec.packet_size, spec.packet_rate * spec.parallel)
        wire_rate = self.wire_rate(asked, ip_version)
        stated = spec.rate_given or spec.measurement == "stream"
        if circuit.capacity and stated and wire_rate > circuit.capacity:
            return (
                f"{what} needs {format_rate(wire_rate)} on the wire, but {where} has"
                f" {format_rate(circuit.capacity)}. Nothing was sent."
                f" Reserve at least {math.ceil(wire_rate / 10**6)} Mbit/s or lower the rate."
            )
        return None


def build(spec: Spec) -> Plan:
    """Participant 0 is the source, 1 the destination, and the rest are the other sources."""
    hosts = (spec.source, spec.dest, *spec.other_sources)
    receiver = 0 if spec.reverse else 1
    senders = [number for number in range(len(hosts)) if number != receiver]
    paths = [Path(sender, receiver, i * spec.parallel) for i, sender in enumerate(senders)]
    if spec.bidirectional:
        paths.append(Path(1, 0, 0))
    return Plan(spec, tuple(paths), hosts)
