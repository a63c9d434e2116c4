"""What the schedule and the station list show before anything is sent."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from udpmon.base import windows
from udpmon.base.errors import InputError, quoted
from udpmon.base.hosts import as_address
from udpmon.base.times import iso_time
from udpmon.base.windows import Window
from udpmon.model.finding import Finding, note
from udpmon.model.spec import ip_overhead
from udpmon.network import paths, schedules, vex
from udpmon.network.model import Booking, Mesh, Path, Station
from udpmon.preflight.model import Entry, Preflight, Readiness, mode_of, wire_rate

# A reservation that begins within this time may apply to a test.
_TESTING_S = 3600


def check(experiment: vex.Experiment, mesh: Mesh, correlator: str | None, now: float) -> Preflight:
    """A station that may still go is left `unknown`, with a path to test."""
    experiment = schedules.as_listed(experiment, mesh.stations)
    entries = [
        Entry(each, schedules.listed(each, mesh.stations)) for each in experiment.stations.values()
    ]
    receiver = _correlator(mesh, correlator, [each.station for each in entries if each.station])
    # A circuit that names no peer is the correlator's one way in, which all stations share.
    shared = [b for b in _during(receiver.reservations, experiment.window) if b.peer is None]
    capacity = _least([receiver.total_capacity, *(booking.capacity for booking in shared)])
    found = Preflight(experiment, receiver, entries, capacity, now)
    for entry in entries:
        _check_station(entry, found, mesh)
    planned = busiest({entry: entry.setup for entry in entries if entry.path})
    if capacity and wire_rate(planned) > capacity:
        over = note("over-total", needed=wire_rate(planned), name=receiver.name, total=capacity)
        found.together.decide(Readiness.NO_GO, over)
    if experiment.window[1] < now:
        found.notes.append(note("schedule-past", end=iso_time(experiment.window[1] // 1)))
    return found


def busiest(chosen: dict[Entry, vex.Setup]) -> dict[Entry, vex.Setup]:
    """Those that observe at the moment when they need the most."""
    groups = (
        {entry: setup for entry, setup in chosen.items() if _is_on(entry, first)}
        for first in chosen
    )
    return max(groups, key=wire_rate, default={})


def _is_on(entry: Entry, at_start_of: Entry) -> bool:
    start, end = entry.scheduled.window
    return start <= at_start_of.scheduled.window[0] < end or entry is at_start_of


def _correlator(mesh: Mesh, wanted: str | None, senders: Sequence[Station]) -> Station:
    receivers = [station for station in mesh.stations if station.receives]
    names = ", ".join(station.name for station in receivers[:20])
    if not receivers:
        raise InputError("the station list has no correlator; add one, or check the roles")
    if wanted is not None:
        station = mesh.find(wanted)
        if station is None or not station.receives:
            raise InputError(f"--correlator: {quoted(wanted)} is none of the list's: {names}")
        return station
    possible = [r for r in receivers if all(r.id in (s.sends_to or (r.id,)) for s in senders)]
    choices = [each for each in possible if not each.sends] or possible or receivers
    if len(choices) > 1:
        raise InputError(f"the list has several correlators; give --correlator, one of {names}")
    return choices[0]


def _check_station(entry: Entry, found: Preflight, mesh: Mesh) -> None:
    station, scheduled, receiver = entry.station, entry.scheduled, found.correlator
    if station is None:
        return entry.decide(Readiness.UNKNOWN, note("not-listed", code=entry.code))
    if station is receiver:
        return entry.decide(Readiness.GO, note("at-correlator"))
    if not scheduled.setups or not entry.setup.mode:
        return entry.decide(Readiness.UNKNOWN, note("no-mode"))
    try:
        path = paths.between(station, receiver, wire_rate=0)
    except InputError:
        return entry.decide(Readiness.NO_GO, note("never-up", name=receiver.name))
    then = _limited(path, scheduled.window).reservation
    address = as_address(station.address) or as_address(receiver.address)
    entry.ip_version = address.version if address else mesh.settings.options.get("ip-version", 4)
    entry.capacity, entry.vlan = then.capacity, then.vlan is not None
    faults = [*_outside_reservations(scheduled, path), *_over_mtu(entry, then.mtu)]
    needed = entry.wire_rate(entry.setup)
    if then.capacity and needed > then.capacity:
        name = mode_of(entry.setup).name
        entry.decide(
            Readiness.NO_GO, note("over-capacity", mode=name, needed=needed, has=then.capacity)
        )
    if faults or not entry.within(then.capacity):
        return entry.decide(Readiness.NO_GO, *faults)
    # The experiment itself must not be disturbed, at a station or at the correlator.
    quiet = windows.union((*path.quiet, found.experiment.window))
    entry.path = replace(_limited(path, (found.started, found.started + _TESTING_S)), quiet=quiet)


def _limited(path: Path, window: Window) -> Path:
    """The path with the limits of those bookings alone that apply in this time."""
    bookings = _during(path.bookings, window)
    reservation = replace(
        path.reservation,
        capacity=_least(booking.capacity for booking in bookings),
        mtu=_least(booking.mtu for booking in bookings),
        vlan=_least(booking.vlan for booking in bookings),
    )
    return replace(path, reservation=reservation)


def _during(bookings: Iterable[Booking], window: Window) -> list[Booking]:
    return [b for b in bookings if not b.window or windows.intersection([b.window], [window])]


def _least(figures: Iterable[int | None]) -> int | None:
    return min(filter(None, figures), default=None)


def _outside_reservations(scheduled: vex.ScheduledStation, path: Path) -> Iterator[Finding]:
    up = path.reservation.windows or (windows.ALWAYS,)
    outside = [
        scan
        for scan in scheduled.scans
        if scan.recorded and not any(start <= scan.start and scan.end <= end for start, end in up)
    ]
    if outside:
        yield note(
            "scans-unreserved",
            count=len(outside),
            scans=len(scheduled.scans),
            first=outside[0].name,
            times=(iso_time(outside[0].start // 1), iso_time(outside[-1].end // 1)),
        )


def _over_mtu(entry: Entry, mtu: int | None) -> Iterator[Finding]:
    largest = max(entry.scheduled.modes, key=lambda mode: mode.datagram_bytes)
    needed = largest.datagram_bytes + ip_overhead(entry.ip_version)
    if mtu and needed > mtu:
        yield note("over-mtu", mode=largest.name, needed=needed, has=mtu)
