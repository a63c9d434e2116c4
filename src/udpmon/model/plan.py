"""What a spec asks of whom: the paths, the traffic on them, and the time that it needs."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Sequence

from udpmon.model.demand import Demand
from udpmon.model.finding import Finding, fail, note
from udpmon.model.modes import Mode
from udpmon.model.procedure import OneEnded, Point, Procedure, procedure_named
from udpmon.model.spec import Spec, ip_overhead, wire_overhead

# A slot is the duration and this. Each node works it out alone, so within a spec schema it must
# never change. It covers a late peer, the probes, a late sender and the wait for stragglers.
SETUP_SECONDS = 10
GATHER_SECONDS = 4
FILLING_SECONDS = 8  # for a sender to put its file on the disk
BUFFERING_SECONDS = 4  # for an engine to get the memory of its disk's buffer
FLUSHING_SECONDS = 2  # and to empty that


class Path(NamedTuple):
    """One sender's flows to one receiver. The ends are participant numbers."""

    sender: int
    receiver: int
    first_flow: int  # among the flows to that receiver


@dataclass(frozen=True)
class Plan:
    spec: Spec
    ip_version: int
    paths: tuple[Path, ...]
    hosts: tuple[str | None, ...]  # of each participant, as the spec names them

    @property
    def procedure(self) -> Procedure:
        return procedure_named(self.spec.measurement)

    @property
    def one_ended(self) -> bool:
        return isinstance(self.procedure, OneEnded)

    @property
    def slot_seconds(self) -> int:
        gather = GATHER_SECONDS if self.spec.other_sources else 0
        disks = (
            self.filling_seconds + self.buffering_seconds + FLUSHING_SECONDS * bool(self.spec.disks)
        )
        return math.ceil(self.spec.duration) + SETUP_SECONDS + gather + disks

    @property
    def buffering_seconds(self) -> int:
        return BUFFERING_SECONDS if self.spec.disks else 0

    @property
    def filling_seconds(self) -> int:
        return FILLING_SECONDS if "sender" in self.spec.disks else 0

    @property
    def frames(self) -> Mode | None:
        """The mode, if real frames are sent: at any other rate their times would be false."""
        return self.spec.mode if self.procedure.continuous else None

    def along(self, path: Path) -> Plan:
        """The plan with the traffic of this path, since each sender may have its own mode."""
        return replace(self, spec=self.spec.sent_by(path.sender))

    def paths_from(self, participant: int) -> list[Path]:
        return [path for path in self.paths if path.sender == participant]

    def paths_to(self, participant: int) -> list[Path]:
        return [path for path in self.paths if path.receiver == participant]

    @property
    def overhead(self) -> int:
        """Bytes that each packet costs on the wire beyond its size."""
        return wire_overhead(self.ip_version, self.spec.reservation.vlan is not None)

    def wire_rate(self, point: Point) -> Fraction:
        return point.packet_rate * 8 * (point.size + self.overhead)

    def capacity(self, size: int) -> Fraction | None:
        """The packet rate that fills the reservation."""
        capacity = self.spec.reservation.capacity
        return Fraction(capacity, 8 * (size + self.overhead)) if capacity else None

    def ceiling(self, size: int) -> Point:
        """The spec's rate in packets of this size, or the reserved capacity if that is less."""
        rate = self.spec.packet_rate * self.spec.packet_size / size
        return Point(size, min(rate, self.capacity(size) or rate))

    def sizes(self, usual: tuple[int, ...]) -> list[int]:
        """The spec's sizes, or else the usual ones. Those above its own size may fail to pass."""
        spec = self.spec
        if spec.packet_sizes:
            return list(spec.packet_sizes)
        largest = spec.packet_size if spec.mode else max(usual)
        if spec.reservation.mtu:
            largest = min(largest, spec.reservation.mtu - ip_overhead(self.ip_version))
        return sorted({size for size in usual if size <= largest} | {spec.packet_size})

    @property
    def peak(self) -> Point:
        return self.procedure.peak(self)

    def peak_wire_rate(self, path: Path) -> Fraction:
        return self.spec.parallel * self.wire_rate(self.along(path).peak)

    def peak_of(self, paths: Sequence[Path]) -> Point:
        """The payload of all these paths' flows together, as packets of the largest size."""
        peaks = [self.along(path).peak for path in paths]
        size = max(peak.size for peak in peaks)
        payload_rate = sum((peak.size * peak.packet_rate for peak in peaks), Fraction())
        return Point(size, self.spec.parallel * payload_rate / size)

    def demand(self, participant: int) -> Demand:
        """What the run asks of one host, in both directions together."""
        ends = {"sender": self.paths_from(participant), "receiver": self.paths_to(participant)}
        paths = ends["sender"] + ends["receiver"]
        return Demand(
            wire_rate=float(sum(map(self.peak_wire_rate, paths))),
            seconds=float(self.spec.duration),
            flows=self.spec.parallel * len(paths),
            port=self.spec.data_port,
            disk=any(ends[end] for end in self.spec.disks),
        )

    def warnings(self) -> list[Finding]:
        return self.procedure.warnings(self)

    def misfit(self) -> Finding | None:
        """Why one station's traffic cannot fit the reservation."""
        return next(filter(None, (self.along(path)._own_misfit() for path in self.paths)), None)

    def _own_misfit(self) -> Finding | None:
        spec, circuit = self.spec, self.spec.reservation
        what = spec.mode.name if spec.mode else note("the-stream")
        where = note("reservation", id=circuit.id) if circuit.id else note("the-reservation")
        mtu = spec.packet_size + ip_overhead(self.ip_version)
        if circuit.mtu and mtu > circuit.mtu:
            return fail("misfit-mtu", what=what, needed=mtu, where=where, reserved=circuit.mtu)
        rate = float(self.wire_rate(Point(spec.packet_size, spec.packet_rate * spec.parallel)))
        stated = spec.rate_given or self.procedure.continuous
        if circuit.capacity and stated and rate > circuit.capacity:
            return fail(
                "misfit-rate",
                what=what,
                needed=rate,
                where=where,
                reserved=circuit.capacity,
                megabits=math.ceil(rate / 10**6),
            )
        return None


def build(spec: Spec, ip_version: int | None = None) -> Plan:
    """Participant 0 is the source, 1 the destination, and the rest are the other sources.

    The IP version sets the overhead. Until names are looked up, it is the spec's or else 4.
    """
    hosts = (spec.source, spec.dest, *spec.other_sources)
    receiver = 0 if spec.reverse else 1
    senders = [number for number in range(len(hosts)) if number != receiver]
    paths = [Path(sender, receiver, i * spec.parallel) for i, sender in enumerate(senders)]
    if spec.bidirectional:
        paths.append(Path(1, 0, 0))
    return Plan(spec, ip_version or spec.ip_version or 4, tuple(paths), hosts)
