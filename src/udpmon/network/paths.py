"""Which paths a mesh tests, in which modes, and when."""

from __future__ import annotations

from typing import Iterable, Iterator

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.windows import Window
from udpmon.model.series import series
from udpmon.model.spec import Reservation
from udpmon.network import specs
from udpmon.network.model import Booking, Cell, Grid, Path, Settings, Station
from udpmon.network.reading.values import mode_order


def build(
    settings: Settings, stations: tuple[Station, ...]
) -> tuple[tuple[Path, ...], tuple[Grid, ...]]:
    receivers = [station for station in stations if station.receives]
    if not receivers or not any(station.sends for station in stations):
        raise InputError("a mesh needs a telescope and a correlator; check the roles")
    _check_references(stations)
    cells = [cell for sender in stations for cell in _cells(settings, sender, receivers)]
    tested = tuple({id(cell.path): cell.path for cell in cells}.values())
    used = {station.id for path in tested for station in (path.sender, path.receiver)}
    for station in stations:
        if station.id not in used:
            raise InputError(
                f"{station.where}: {station.name} is on no path; check its modes, "
                "and the other stations' modes and sends-to"
            )
    return tested, _grids(stations, cells)


def between(sender: Station, receiver: Station) -> Path:
    """The path between any two stations, whether or not the mesh tests it."""
    quiet = windows.union((*sender.observing, *receiver.observing))
    named = [b for b in sender.reservations if b.peer == receiver.id]
    named += [b for b in receiver.reservations if b.peer == sender.id]
    ends = [[b for b in end.reservations if b.peer is None] for end in (sender, receiver)]
    bookings = (*named, *ends[0], *ends[1])
    if not bookings:
        return Path(sender, receiver, Reservation(), quiet, ())
    # A booking for the pair is a whole circuit. One for a station is only that end's part.
    shared = windows.intersection(_when(ends[0]), _when(ends[1]))
    if _windows(named):
        up = windows.union((*_windows(named), *(w for w in shared if w != windows.ALWAYS)))
    else:
        up = shared
    if not up:
        raise InputError(
            f"{sender.where}: the reservations of {sender.name} and {receiver.name} never "
            "overlap; check them, or leave the path out with sends-to"
        )
    reservation = Reservation(
        id=next((b.id for b in bookings if b.id), None) if _one_id(bookings) else None,
        windows=() if up == (windows.ALWAYS,) else up,
        capacity=_least(b.capacity for b in bookings),
        mtu=_least(b.mtu for b in bookings),
        vlan=next((b.vlan for b in bookings if b.vlan), None),
    )
    return Path(sender, receiver, reservation, quiet, bookings)


def _one_id(bookings: Iterable[Booking]) -> bool:
    return len({booking.id for booking in bookings if booking.id}) == 1


def _windows(bookings: list[Booking]) -> tuple[Window, ...]:
    return windows.union(booking.window for booking in bookings if booking.window)


def _when(bookings: list[Booking]) -> tuple[Window, ...]:
    """A booking without times states limits; it never opens the times between the others."""
    return _windows(bookings) or (windows.ALWAYS,)


def _least(figures: Iterable[int | None]) -> int | None:
    return min((figure for figure in figures if figure is not None), default=None)


def _check_references(stations: tuple[Station, ...]) -> None:
    by_id = {station.id: station for station in stations}
    for station in stations:
        if station.sends_to and not station.sends:
            raise InputError(
                f"{station.where}: {station.name} is a correlator, which sends nothing; "
                "remove sends-to, or give it the role 'both'"
            )
        for target in (by_id[key] for key in station.sends_to):
            if target is station or not target.receives:
                raise InputError(
                    f"{station.where}: {station.name} cannot send to {target.name}; "
                    "name another station whose role is correlator or both"
                )
        for booking in station.reservations:
            if booking.peer == station.id:
                raise InputError(f"{booking.where}: the peer is the circuit's other end; name that")


def _cells(settings: Settings, sender: Station, receivers: list[Station]) -> Iterator[Cell]:
    for receiver in receivers if sender.sends else ():
        if receiver is sender or (sender.sends_to and receiver.id not in sender.sends_to):
            continue
        common = [mode for mode in sender.modes if not receiver.modes or mode in receiver.modes]
        if not common and sender.sends_to:
            raise InputError(
                f"{sender.where}: {receiver.name} takes none of the modes of {sender.name}; "
                "add one to its modes"
            )
        if common:
            path = between(sender, receiver)
            for mode in common:
                spec = specs.checked(settings, path, mode)
                yield Cell(path, mode, series(spec), spec)


def _grids(stations: tuple[Station, ...], cells: list[Cell]) -> tuple[Grid, ...]:
    by_series: dict[tuple[str, str], dict[tuple[str, str], Cell]] = {}
    for cell in cells:
        pair = (cell.path.sender.id, cell.path.receiver.id)
        by_series.setdefault((cell.mode, cell.series), {})[pair] = cell
    grids = []
    for mode, name in sorted(by_series, key=lambda key: (mode_order(key[0]), key[1])):
        pairs = by_series[mode, name]
        rows, columns = ({pair[end] for pair in pairs} for end in (0, 1))
        senders = tuple(station for station in stations if station.id in rows)
        receivers = tuple(station for station in stations if station.id in columns)
        grids.append(Grid(mode, name, senders, receivers, pairs))
    return tuple(grids)
