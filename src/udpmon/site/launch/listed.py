"""What the station list says of a test: whether it may run, and where the grid will show it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Iterator

from udpmon.base.errors import InputError
from udpmon.base.formatting import format_rate, format_time
from udpmon.base.windows import Window, union
from udpmon.model import plan
from udpmon.model.series import series
from udpmon.model.spec import Spec
from udpmon.model.windows import UNBOOKED, idle_reason
from udpmon.network.model import Cell, Mesh, Path, Station
from udpmon.network.paths import between
from udpmon.network.restrictions import first_misfit
from udpmon.site.launch.fields import Fault

# These keys leave the series as it is.
_SWAY_THE_VERDICT = (
    "loss-warn",
    "loss-fail",
    "data-port",
    "buffer-size",
    "sender-cpu",
    "receiver-cpu",
)


def paths(spec: Spec, mesh: Mesh) -> list[Path]:
    """One for each sender. The way back of a bidirectional test has the same restrictions."""
    hosts = (spec.raw["source"], spec.raw["dest"], *spec.raw.get("other-sources", ()))
    stations = [_station(mesh, host) for host in hosts]
    receiver = stations.pop(0 if spec.reverse else 1)
    return [between(sender, receiver) for sender in stations]


def objections(spec: Spec, mesh: Mesh, span: Window) -> list[Fault]:
    """Why the test may not run during this time. The list may be newer than the spec."""
    try:
        tested = paths(spec, mesh)
    except InputError as error:
        return [Fault(str(error))]
    stations = (*(path.sender for path in tested), tested[0].receiver)
    texts = [text for station in stations for text in _observing(station, span)]
    texts += [text for path in tested for text in _closed(path, span)]
    texts += _too_small(spec, tested)
    if texts:
        return list(map(Fault, texts))
    # Whatever else keeps the hosts idle was typed.
    for name, part in (("reservation-windows", replace(spec, quiet=())), ("quiet", spec)):
        reason = idle_reason(part, *span)
        if reason:
            return [Fault(reason.partition(": ")[2], (name,))]
    return []


def cell(spec: Spec, mesh: Mesh) -> Cell | None:
    """The cell of the grid that will show the run."""
    ends = (spec.dest, spec.source) if spec.reverse else (spec.source, spec.dest)
    key = (*ends, series(spec))
    return next((each for each in mesh.cells() if each.key == key), None)


def caution(spec: Spec, mesh: Mesh) -> str | None:
    """What the user should know before the test starts, if it is not what the grid would run."""
    shown, path = cell(spec, mesh), paths(spec, mesh)[0]
    if shown:
        return _unlike(spec, shown)
    if not spec.mode or spec.measurement != "stream":
        return None  # The forms say that only a stream in a mode can have a cell.
    modes = [each.mode for each in mesh.cells() if each.path == path]
    if not modes:
        why = f"The station list does not test {path}"
    elif spec.mode.name in modes:
        why = f"These options make a series of its own, {series(spec)}"
    else:
        why = f"The station list tests {path} only in {' and '.join(modes)}"
    return f"{why}, so the grid has no cell for this run. It will be under Archive."


def _unlike(spec: Spec, shown: Cell) -> str | None:
    keys = [key for key in _SWAY_THE_VERDICT if spec.raw.get(key) != shown.spec.raw.get(key)]
    if plan.build(spec).warnings() and not plan.build(shown.spec).warnings():
        keys += [key for key in ("duration", "count") if key in spec.raw]
    if not keys:
        return None
    return (
        f"Everyone will see this run in the cell of {shown.path}, but your {' and '.join(keys)}"
        " may give it another verdict than the station list's own test would get."
    )


def _station(mesh: Mesh, address: str) -> Station:
    for station in mesh.stations:
        if station.address == address:
            return station
    raise InputError(f"{address} is no longer in the station list")


def _observing(station: Station, span: Window) -> Iterator[str]:
    for start, end in union(station.observing):
        if start < span[1] and end > span[0]:
            if start <= span[0]:
                yield f"{station.name} is observing until {format_time(end)}. Test after that."
            else:
                yield (
                    f"{station.name} observes from {format_time(start)} until {format_time(end)},"
                    " and the test would run into that. Make it shorter, or test afterwards."
                )
            return


def _closed(path: Path, span: Window) -> Iterator[str]:
    booked = union(path.reservation.windows)
    opens, closes = next((each for each in booked if each[1] > span[0]), (math.inf, math.inf))
    if not booked or (opens <= span[0] and span[1] <= closes):
        return
    subject = f"The reservation from {path}"
    if booked == (UNBOOKED,):
        yield f"No circuit is booked from {path}. 'udpmon circuit book' books one."
    elif opens == math.inf:
        yield f"{subject} ended at {format_time(booked[-1][1])}. Add a new one to the station list."
    elif opens > span[0]:
        yield f"{subject} opens at {format_time(opens)}. Test after that."
    else:
        yield f"{subject} ends at {format_time(closes)}, before the test would. Make it shorter."


def _too_small(spec: Spec, tested: list[Path]) -> Iterator[str]:
    """A reservation can shrink after the spec has been made."""
    misfit = first_misfit(spec, tested)
    if misfit:
        yield misfit.replace(" Nothing was sent.", "")
    elif plan.build(spec).procedure.seeks_limit and not spec.rate_given:
        for path in tested:
            capacity = path.reservation.capacity
            if capacity and capacity < (spec.reservation.capacity or math.inf):
                yield f"The reservation from {path} now has only {format_rate(capacity)}."
