"""Which paths a mesh tests, in which modes, and when."""

from __future__ import annotations

from typing import Iterable, Iterator, List, Tuple

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.windows import Window
from udpmon.model import plan
from udpmon.model.series import series
from udpmon.model.spec import Reservation
from udpmon.model.windows import UNBOOKED
from udpmon.network import specs
from udpmon.network.model import Booking, Cell, Grid, Path, Settings, Station
from udpmon.network.reading.values import mode_order

MOST_TESTS = 10_000
MOST_WINDOWS_IN_TESTS = 500_000

_Pair = Tuple[Station, Station, List[str]]  # A sender, a receiver and their modes.


def build(
    settings: Settings, stations: tuple[Station, ...]
) -> tuple[tuple[Path, ...], tuple[Grid, ...]]:
    if not any(each.receives for each in stations) or not any(each.sends for each in stations):
        raise InputError("a mesh needs a telescope and a correlator; check the roles")
    _check_references(stations)
    cells = list(_cells(settings, _within_limits(_pairs(stations))))
    tested = tuple({id(cell.path): cell.path for cell in cells}.values())
    used = {station.id for path in tested for station in (path.sender, path.receiver)}
    for station in stations:
        if station.id not in used:
            raise InputError(
                f"{station.where}: {station.name} is on no path; check its modes, "
                "and the other stations' modes and sends-to"
            )
    return tested, _grids(stations, cells)


def between(sender: Station, receiver: Station, wire_rate: float | None = None) -> Path:
    """The path between any two stations, whether or not the mesh tests it.

    Of the provider's circuits, those count that can carry `wire_rate`; with 0, that is all of
    them. Without it, those count that are as large as the open or the next one.
    """
    quiet = windows.union((*sender.observing, *receiver.observing))
    named = [b for b in sender.reservations if b.peer == receiver.id]
    named += [b for b in receiver.reservations if b.peer == sender.id]
    ends = [[b for b in end.reservations if b.peer is None] for end in (sender, receiver)]
    bookings = (*named, *ends[0], *ends[1])
    named = _without_small_circuits(named, wire_rate)
    in_force = (*named, *ends[0], *ends[1])
    if sender.on_demand and receiver.on_demand and not any(b.window for b in in_force):
        return Path(sender, receiver, Reservation(windows=(UNBOOKED,)), quiet, bookings)
    if not bookings:
        return Path(sender, receiver, Reservation(), quiet, ())
    # A booking that names a peer is a whole circuit. One without covers only its own end, so the
    # path is then up only while both ends are.
    shared = windows.intersection(_open_times(ends[0]), _open_times(ends[1]))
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
        id=next((b.id for b in in_force if b.id), None) if _one_id(in_force) else None,
        windows=() if up == (windows.ALWAYS,) else up,
        capacity=_least(b.capacity for b in in_force),
        mtu=_least(b.mtu for b in in_force),
        vlan=next((b.vlan for b in in_force if b.vlan), None),
    )
    return Path(sender, receiver, reservation, quiet, bookings)


def _without_small_circuits(named: list[Booking], wire_rate: float | None) -> list[Booking]:
    """A spec has one capacity, so next week's small circuit must not lower today's."""
    booked = [b for b in named if b.from_provider]
    first = min(booked, key=lambda b: b.window or windows.ALWAYS, default=None)
    least = ((first and first.capacity) or 0) if wire_rate is None else wire_rate
    return [b for b in named if not b.from_provider or (b.capacity or least) >= least]


def _one_id(bookings: Iterable[Booking]) -> bool:
    return len({booking.id for booking in bookings if booking.id}) == 1


def _windows(bookings: list[Booking]) -> tuple[Window, ...]:
    return windows.union(booking.window for booking in bookings if booking.window)


def _open_times(bookings: list[Booking]) -> tuple[Window, ...]:
    """When these bookings are up. One without times counts as always only if none has times."""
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


def _pairs(stations: tuple[Station, ...]) -> Iterator[_Pair]:
    """Each sender and receiver that are tested, with the modes that both of them have."""
    receivers = {station.id: station for station in stations if station.receives}
    for sender in (station for station in stations if station.sends):
        wanted = set(sender.sends_to) or receivers
        for receiver in (each for each in receivers.values() if each.id in wanted):
            modes = [mode for mode in sender.modes if not receiver.modes or mode in receiver.modes]
            if not modes and sender.sends_to:
                raise InputError(
                    f"{sender.where}: {receiver.name} takes none of the modes of {sender.name}; "
                    "add one to its modes"
                )
            if modes and receiver is not sender:
                yield sender, receiver, modes


def _within_limits(pairs: Iterable[_Pair]) -> list[_Pair]:
    """Collect the pairs, and refuse a mesh that is too large before any of it is built."""
    collected, tests, windows_in_tests = [], 0, 0
    for sender, receiver, modes in pairs:
        collected.append((sender, receiver, modes))
        tests += len(modes)
        for end in (sender, receiver):
            windows_in_tests += len(modes) * (len(end.reservations) + len(end.observing))
        if tests > MOST_TESTS:
            raise InputError(
                f"the mesh has over {MOST_TESTS:,} tests, one for each path and mode; give fewer "
                "stations the role 'both', or limit their receivers with sends-to"
            )
        if windows_in_tests > MOST_WINDOWS_IN_TESTS:
            raise InputError(
                f"the tests of the mesh would carry over {MOST_WINDOWS_IN_TESTS:,} reservations "
                "and observations in all; remove those that are past or far off"
            )
    return collected


def _cells(settings: Settings, pairs: list[_Pair]) -> Iterator[Cell]:
    loader = specs.SpecLoader(settings)
    for sender, receiver, modes in pairs:
        path = between(sender, receiver)
        for mode in modes:
            spec = loader.load(path, mode)
            # A circuit is booked for one experiment, which may not use the station's largest mode.
            if any(booking.from_provider for booking in path.bookings):
                wire_rate = plan.build(spec).demand(0).wire_rate
                spec = loader.load(between(sender, receiver, wire_rate), mode)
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
