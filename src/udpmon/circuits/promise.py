"""What was promised of one circuit, whether it was typed into the list or booked over NSI."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Iterator

from udpmon.base import windows
from udpmon.base.errors import InputError, UdpmonError, quoted, warn
from udpmon.base.windows import Window
from udpmon.circuits.needs import receivers_of
from udpmon.model.modes import Mode, ModeError, parse_mode
from udpmon.model.spec import Reservation
from udpmon.network import paths
from udpmon.network.model import Booking, Mesh, Path, Station
from udpmon.network.nsi import answers, reservations
from udpmon.network.nsi.circuit import Circuit
from udpmon.network.nsi.client import Client
from udpmon.network.nsi.reservations import OPEN_ENDED, Link


@dataclass(frozen=True)
class Promise:
    id: str | None
    sender: Station
    receiver: Station
    window: Window  # An end that nobody stated is infinite.
    capacity: int | None  # wire bit/s
    mtu: int | None
    vlan: int | None
    circuit: Circuit | None = None  # as the provider last described it

    @property
    def name(self) -> str:
        return f"Circuit {self.id}" if self.id else "The circuit"

    @property
    def one_way(self) -> bool:
        return bool(self.circuit and self.circuit.terms and self.circuit.terms.one_way)

    @property
    def modes(self) -> list[Mode]:
        """Those that it was booked for, or else the sender's."""
        found = []
        for word in self.circuit.description.split() if self.circuit else ():
            with suppress(ModeError):
                found.append(parse_mode(word))
        return found or list(map(parse_mode, self.sender.modes))

    @property
    def path(self) -> Path:
        """It states no MTU, so that a packet of any size can be tried."""
        up = windows.intersection([self.window], [OPEN_ENDED])
        quiet = windows.union((*self.sender.observing, *self.receiver.observing))
        reservation = Reservation(self.id, up, self.capacity, None, self.vlan)
        return Path(self.sender, self.receiver, reservation, quiet, ())


class Follower:
    """Keeps a promise up to date, since a booking can change or end at any time."""

    def __init__(self, mesh: Mesh, promise: Promise) -> None:
        self.promise = promise
        self.trouble: str | None = None  # why the provider could not be asked last time
        self._mesh = mesh
        nsi = mesh.settings.nsi
        self._client = Client(nsi) if nsi and promise.circuit else None

    def ask(self) -> Circuit | None:
        """The provider's word as of now. There is none for a typed circuit, or if it is silent."""
        known = self.promise.circuit
        if not self._client or not known:
            return None
        try:
            circuit = self._client.circuit(known.id) or replace(known, lifecycle="Terminated")
        except UdpmonError as error:
            self.trouble = str(error)
            return None
        self.trouble = None
        renewed = [_booked(link) for link in reservations.links(self._mesh, [circuit])]
        self.promise = next(filter(None, renewed), replace(self.promise, circuit=circuit))
        return circuit

    def complaints(self) -> str:
        circuit = self.promise.circuit
        return self._client.complaints(circuit.id) if self._client and circuit else ""


def find(mesh: Mesh, wanted: str | None, ends: list[Station]) -> Promise:
    """The circuit with that id and those ends. Of one pair's, it is the open or the next one."""
    now, found = time.time(), list(_typed(mesh))
    if mesh.settings.nsi and all(wanted is None or each.id != wanted for each in found):
        answer = answers.latest(mesh.settings.nsi)
        found += filter(None, map(_booked, reservations.links(mesh, answer.circuits)))
        if answer.trouble:
            warn(f"{answer.caveat(now)}")
    found = [
        each
        for each in found
        if wanted in (None, each.id) and all(end in (each.sender, each.receiver) for end in ends)
    ]
    if not found:
        which = f"circuit {quoted(wanted)}" if wanted else "circuit"
        raise InputError(
            f"no {which} joins {'those' if ends else 'two'} stations of the list; see 'udpmon "
            "circuit list', or the list's reservations"
        )
    standing = [
        each
        for each in found
        if (each.circuit.stands(now) if each.circuit else now < each.window[1])
    ]
    if not standing:
        last = found[-1]
        state = last.circuit.state(now) if last.circuit else "ended"
        raise InputError(f"{last.name} is not booked now or later: it is {state}")
    if len({frozenset((each.sender.id, each.receiver.id)) for each in standing}) > 1:
        pairs = sorted({f"{each.sender.name} to {each.receiver.name}" for each in standing})
        raise InputError(
            f"give a circuit's id, or --source and --dest for one of {', '.join(pairs)}"
        )
    return min(standing, key=lambda each: each.window)


def _booked(link: Link) -> Promise | None:
    terms, ends = link.circuit.terms, link.ends
    if not terms or not ends:
        return None
    mtu = terms.mtu or _limits(*ends).mtu
    return Promise(
        link.circuit.id, *ends, terms.window, terms.capacity, mtu, link.vlan, link.circuit
    )


def _limits(sender: Station, receiver: Station) -> Reservation:
    """What the typed reservations without times say of a path."""
    sender, receiver = (
        replace(end, reservations=tuple(each for each in end.reservations if not each.window))
        for end in (sender, receiver)
    )
    return paths.between(sender, receiver).reservation


def _typed(mesh: Mesh) -> Iterator[Promise]:
    for sender in (station for station in mesh.stations if station.sends):
        for receiver in receivers_of(mesh, sender):
            try:
                path = paths.between(sender, receiver)
            except InputError:  # The two ends' reservations never overlap.
                continue
            # One without times only states limits, unless it is all that the path has.
            timed = [booking for booking in path.bookings if booking.window]
            on_demand = mesh.settings.nsi and sender.stp and receiver.stp
            named = [booking for booking in path.bookings if booking.id or not on_demand]
            for booking in timed or named:
                yield from _promises(path, booking)


def _promises(path: Path, booking: Booking) -> Iterator[Promise]:
    """One for each time that it is up. A booking of one end is bound by those of the other."""
    up = path.reservation.windows or (windows.ALWAYS,)
    for window in windows.intersection([booking.window or windows.ALWAYS], up):
        bounds = [booking] + [
            each
            for each in path.bookings
            if not each.window
            or (
                not each.peer and not booking.peer and windows.intersection([each.window], [window])
            )
        ]
        yield Promise(
            booking.id,
            path.sender,
            path.receiver,
            window,
            capacity=min(filter(None, (each.capacity for each in bounds)), default=None),
            mtu=min(filter(None, (each.mtu for each in bounds)), default=None),
            vlan=next(filter(None, (each.vlan for each in bounds)), None),
        )
