"""Why a mesh cannot work, and what its owner should know about one that can."""

from __future__ import annotations

import math
from typing import Iterator

from udpmon.base.formatting import format_duration, format_rate
from udpmon.model import plan
from udpmon.model.spec import ip_overhead
from udpmon.model.windows import UNBOOKED
from udpmon.network.model import Cell, Mesh
from udpmon.perfsonar.mesh import tasks
from udpmon.perfsonar.mesh.workload import Workload
from udpmon.views.sentences import sentence

# A host is crowded at this share of its time: slots at random places then leave gaps too short to
# use.
CROWDED = 0.7
# Specs travel in URLs, and Apache takes request lines of up to 8190 bytes.
MOST_WINDOWS = 100


def faults(mesh: Mesh, loads: list[Workload]) -> list[str]:
    found = list(_time_faults(mesh, loads))
    if mesh.settings.via == "pscheduler":
        found = [*_archive_faults(mesh, loads), *found, *_window_faults(mesh)]
    found += [fault for grid in mesh.grids for fault in _too_short(next(iter(grid.cells.values())))]
    found += [fault for cell in mesh.cells() for fault in _over_reservation(cell)]
    return list(dict.fromkeys(found))


def notes(mesh: Mesh, loads: list[Workload], now: float) -> Iterator[str]:
    settings = mesh.settings
    scheduled = settings.via == "pscheduler"
    yield from mesh.notes
    for load in loads:
        if scheduled and load.exclusive_s > CROWDED * settings.period_s:
            yield f"{load.station.name} is so busy that some runs will find no slot"
    booked = {
        station.id for station in mesh.stations if any(b.window for b in station.reservations)
    }
    for path in mesh.paths:
        if path.permanent and path.sender.id in booked:
            yield f"no reservation covers {path}, so it is tested at all times; see sends-to"
        if path.reservation.windows == (UNBOOKED,):
            yield f"no circuit is booked for {path}, so it stays idle"
        elif not path.permanent and path.reservation.windows[-1][1] < now:
            yield f"the last reservation of {path} is over, so it stays idle"
    permanent = [path for path in mesh.paths if path.permanent and scheduled]
    if settings.companions and permanent and not tasks.archives_companions(mesh):
        yield "there are no companion tasks: only esmond and logstash can store their results"
    elif "tcp" in settings.companions:
        spared = sum(not tasks.takes_tcp(path) for path in permanent)
        if spared:
            yield f"no TCP test on {spared} of the paths: it would not stop for their observations"


def _archive_faults(mesh: Mesh, loads: list[Workload]) -> Iterator[str]:
    senders = sum(load.sends for load in loads)
    if not mesh.settings.archives:
        yield "no archive is set; give the URL of an esmond, logstash or opensearch"
    if "sqlite" in mesh.settings.archives and senders > 1:
        yield (
            f"sqlite is a file on the sender, so {senders} senders would each keep their own and "
            "no grid could show them all; use esmond, logstash or opensearch"
        )


def _time_faults(mesh: Mesh, loads: list[Workload]) -> Iterator[str]:
    period_s = mesh.settings.period_s
    for load in loads:
        if load.exclusive_s > period_s:
            needed = format_duration(math.ceil(load.exclusive_s), exact=True)
            period = format_duration(period_s, exact=True)
            yield (
                f"{load.station.where}: {load.station.name} would need {needed} of "
                f"exclusive test time in a period of {period}; set the period to "
                f"{math.ceil(load.exclusive_s / CROWDED / 60)}min, shorten the duration, or test "
                "fewer modes"
            )


def _window_faults(mesh: Mesh) -> Iterator[str]:
    for path in mesh.paths:
        count = len(path.quiet) + len(path.reservation.windows)
        if count > MOST_WINDOWS:
            yield (
                f"{path.sender.where}: {path} has {count} reservations and observations, and a "
                f"task can carry {MOST_WINDOWS}; remove those that are past or far off"
            )


def _too_short(cell: Cell) -> Iterator[str]:
    for finding in plan.build(cell.spec).warnings():
        yield f"{cell.mode} could never pass in this duration: {sentence(finding)}"


def _over_reservation(cell: Cell) -> Iterator[str]:
    spec, family = cell.spec, cell.spec.ip_version or 4
    if not cell.path.bookings:
        return
    wire_rate = plan.build(spec).demand(0).wire_rate
    mtu = spec.packet_size + ip_overhead(family)
    # The provider's circuits come and go, and a mode is tested on those that can carry it.
    for booking in (each for each in cell.path.bookings if not each.from_provider):
        name = f"reservation {booking.id}" if booking.id else "the reservation"
        if booking.capacity and wire_rate > booking.capacity:
            yield (
                f"{booking.where}: {cell.mode} from {cell.path} needs {format_rate(wire_rate)} on "
                f"the wire, and {name} has {format_rate(booking.capacity)}; book more, or leave "
                "the mode out"
            )
        if booking.mtu and mtu > booking.mtu:
            yield (
                f"{booking.where}: {cell.mode} from {cell.path} needs an MTU of {mtu}, and {name} "
                f"has {booking.mtu}; book jumbo frames, or use a mode with smaller frames"
            )
