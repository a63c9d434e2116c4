"""The stations' reservations and observations, as the rows of a page."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterable, NamedTuple

from udpmon.base import windows
from udpmon.base.windows import Window
from udpmon.network.model import Booking, Mesh, Path, Station

_SHOWN_AFTER_END_S = 7 * 86400


class Entry(NamedTuple):
    """A reservation, or with no booking an observation."""

    station: Station
    window: Window | None
    booking: Booking | None = None
    peer: Station | None = None


class Limits(NamedTuple):
    """An entry without times. It keeps a path open only if no entry with times applies to it."""

    entry: Entry
    permanent: list[Station]  # the far ends of the paths that are always open
    timed: bool  # whether some of its paths open and close
    window: Window | None  # in which one of those is open, now or next


def bookings(mesh: Mesh, now: float) -> list[Entry]:
    """The entries with times, each with the limits that those without times add."""
    return _in_order((_with_limits(entry) for entry in _entries(mesh) if entry.window), now)


def limits(mesh: Mesh, now: float) -> list[Limits]:
    paths: dict[int, list[Path]] = {}
    for path in mesh.paths:
        for booking in path.bookings:
            paths.setdefault(id(booking), []).append(path)
    untimed = (entry for entry in _entries(mesh) if not entry.window)
    return [_limits(entry, paths.get(id(entry.booking), []), now) for entry in untimed]


def observations(mesh: Mesh, now: float) -> list[Entry]:
    return _in_order((Entry(one, window) for one in mesh.stations for window in one.observing), now)


def _entries(mesh: Mesh) -> list[Entry]:
    by_id = {station.id: station for station in mesh.stations}
    return [
        Entry(station, booking.window, booking, by_id.get(booking.peer or ""))
        for station in mesh.stations
        for booking in station.reservations
    ]


def _with_limits(entry: Entry) -> Entry:
    station, _, booking, peer = entry
    assert booking, "only a reservation has limits"
    near = [each for each in station.reservations if each.peer in (None, booking.peer)]
    far = [each for each in (peer.reservations if peer else ()) if each.peer in (None, station.id)]
    stated = [booking, *(each for each in (*near, *far) if not each.window)]
    limited = replace(
        booking,
        capacity=min((each.capacity for each in stated if each.capacity), default=None),
        mtu=min((each.mtu for each in stated if each.mtu), default=None),
        vlan=next((each.vlan for each in stated if each.vlan), None),
    )
    return entry._replace(booking=limited)


def _limits(entry: Entry, paths: list[Path], now: float) -> Limits:
    ends = (end for path in paths if path.permanent for end in (path.sender, path.receiver))
    permanent = {end.id: end for end in ends if end.id != entry.station.id}
    open_times = windows.union(each for path in paths for each in path.reservation.windows)
    coming = next((window for window in open_times if window[1] > now), None)
    return Limits(entry, list(permanent.values()), bool(open_times), coming)


def _in_order(entries: Iterable[Entry], now: float) -> list[Entry]:
    """Current and future entries by their start, and then those that have lately ended."""

    def times(entry: Entry) -> Window:
        return entry.window or windows.ALWAYS

    shown = (entry for entry in entries if times(entry)[1] > now - _SHOWN_AFTER_END_S)
    return sorted(shown, key=lambda entry: (times(entry)[1] <= now, times(entry)[0]))
