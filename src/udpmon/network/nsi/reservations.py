"""Matches a provider's circuits to stations, and makes them the stations' reservations."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Iterable, Iterator, NamedTuple

from udpmon.base.formatting import format_rate
from udpmon.base.windows import Window
from udpmon.model import plan
from udpmon.network import paths
from udpmon.network.model import Booking, Mesh, Station
from udpmon.network.nsi import stp
from udpmon.network.nsi.answers import Answer
from udpmon.network.nsi.circuit import Circuit, Terms

# A spec's window needs both ends, so the years 2000 and 2200 stand for those that are absent.
OPEN_ENDED: Window = (946_684_800.0, 7_258_118_400.0)


class Link(NamedTuple):
    """A circuit with the stations at its ends. An end that is not in the list has none."""

    circuit: Circuit
    source: Station | None
    dest: Station | None

    def joins(self, one: Station, other: Station) -> bool:
        return {end and end.id for end in (self.source, self.dest)} == {one.id, other.id}

    @property
    def ends(self) -> tuple[Station, Station] | None:
        """The sender and the receiver, whichever way round the circuit was booked."""
        source, dest, terms = self.source, self.dest, self.circuit.terms
        if not source or not dest or not terms or source is dest:
            return None
        if not terms.one_way and dest.sends and source.receives:
            return (source, dest) if source.sends and dest.receives else (dest, source)
        return source, dest

    @property
    def vlan(self) -> int | None:
        """The VLAN at the sender's end. A provider may give the two ends different ones."""
        terms, ends = self.circuit.terms, self.ends
        if not terms:
            return None
        numbers = [stp.vlan(terms.source), stp.vlan(terms.dest)]
        return next(filter(None, numbers[:: -1 if ends and ends[0] is self.dest else 1]), None)


def links(mesh: Mesh, circuits: Iterable[Circuit]) -> list[Link]:
    """The circuits that join two stations, and the rest of our own, by their start."""
    ports, ours = stp.Ports(mesh.stations), mesh.settings.nsi and mesh.settings.nsi.requester
    found = []
    for circuit in circuits:
        terms = circuit.terms
        ends = map(ports.station, (terms.source, terms.dest)) if terms else (None, None)
        link = Link(circuit, *ends)
        if link.ends or circuit.requester == ours:
            found.append(link)
    return sorted(found, key=lambda link: (link.circuit.terms and link.circuit.terms.start) or 0)


def booking(link: Link, terms: Terms, peer: Station) -> Booking:
    return Booking(
        id=link.circuit.id,
        peer=peer.id,
        window=(terms.start or OPEN_ENDED[0], terms.end or OPEN_ENDED[1]),
        capacity=terms.capacity or None,
        mtu=terms.mtu,
        vlan=link.vlan,
        where="the provider",
        from_provider=True,
    )


def add(mesh: Mesh, answer: Answer | None) -> Mesh:
    """The mesh with the circuits that stand. With no answer, its on-demand paths are all shut."""
    now = time.time()
    standing = [
        one for one in links(mesh, answer.circuits if answer else ()) if one.circuit.stands(now)
    ]
    booked: dict[str, list[Booking]] = {}
    for link in standing:
        terms, ends = link.circuit.terms, link.ends
        # One that is not provisioned by its start is down by the requester's choice.
        if terms and ends and (link.circuit.provisioned or now < terms.window[0]):
            booked.setdefault(ends[0].id, []).append(booking(link, terms, ends[1]))
    stations = tuple(
        replace(
            station,
            reservations=(*station.reservations, *booked.get(station.id, ())),
            on_demand=station.stp is not None,
        )
        for station in mesh.stations
    )
    tested, grids = paths.build(mesh.settings, stations) if mesh.paths else ((), ())
    caveat = answer.caveat(now) if answer else None
    mesh = replace(mesh, stations=stations, paths=tested, grids=grids)
    notes = (*filter(None, [caveat]), *_unprovisioned(standing), *_too_small(mesh), *mesh.notes)
    return replace(mesh, notes=notes)


def _unprovisioned(standing: list[Link]) -> Iterator[str]:
    for link in standing:
        if link.ends and not link.circuit.provisioned:
            yield (
                f"circuit {link.circuit.id} of {link.ends[0].name} is reserved but not "
                "provisioned, and will not come up until it is"
            )


def _too_small(mesh: Mesh) -> Iterator[str]:
    for cell in mesh.cells():
        circuits = [booking for booking in cell.path.bookings if booking.from_provider]
        needed = plan.build(cell.spec).demand(0).wire_rate if circuits else 0
        for circuit in circuits:
            if circuit.capacity and circuit.capacity < needed:
                yield (
                    f"circuit {circuit.id} has {format_rate(circuit.capacity)}, and {cell.mode} "
                    f"needs {format_rate(needed)}, so {cell.path} is not tested in that mode on it"
                )
