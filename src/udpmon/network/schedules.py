"""Joins VEX schedules to a station list."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from typing import Iterator, Sequence

from udpmon.base.errors import InputError
from udpmon.base.windows import Window
from udpmon.network import vex
from udpmon.network.model import Station

SUFFIXES = (".vex", ".vex2", ".vix", ".vax", ".vex.obs", ".vex.difx")
MOST_BYTES = 32 * 2**20  # of all the schedules that one list names


def listed(scheduled: vex.ScheduledStation, stations: Sequence[Station]) -> Station | None:
    """The list's station with this code. One without a code is matched by its name."""
    for station in stations:
        if (station.code or "").casefold() == scheduled.code.casefold():
            return station
    names = {name.casefold() for name in (scheduled.code, scheduled.site) if name}
    return next((s for s in stations if not s.code and s.name.casefold() in names), None)


def as_listed(experiment: vex.Experiment, stations: Sequence[Station]) -> vex.Experiment:
    """With what the schedule leaves open taken from each station's modes in the list."""
    settled = {}
    for code, scheduled in experiment.stations.items():
        station = listed(scheduled, stations)
        settled[code] = scheduled.as_listed(station.modes) if station else scheduled
    return replace(experiment, stations=settled)


def observing(
    stations: tuple[Station, ...], places: Sequence[str], notes: list[str]
) -> tuple[Station, ...]:
    """The stations, observing also in the schedules at these places that have not yet ended."""
    paths = [path for place in places for path in _files(place, notes)]
    if sum(os.path.getsize(path) for path in paths if os.path.exists(path)) > MOST_BYTES:
        raise InputError(
            f"the schedules hold over {MOST_BYTES // 2**20} MiB; move the past ones elsewhere"
        )
    added: dict[str, list[Window]] = {}
    for path in paths:
        experiment = vex.load(path)
        found = [(listed(each, stations), each.window) for each in experiment.stations.values()]
        for station, (start, end) in found:
            if station and end > max(start, time.time()):
                added.setdefault(station.id, []).append((start, end))
        if experiment.window[1] <= time.time():
            notes += [f"{path} is past, and is ignored"] if path in places else []
        elif not any(station for station, _ in found):
            notes.append(f"no station has a code of {path}, so it keeps no test away")
    return tuple(
        replace(each, observing=tuple(sorted([*each.observing, *added.get(each.id, ())])))
        for each in stations
    )


def _files(place: str, notes: list[str]) -> Iterator[str]:
    if not os.path.isdir(place):
        yield place
        return
    try:
        names = [name for name in sorted(os.listdir(place)) if not name.startswith(".")]
    except OSError as error:
        raise InputError(f"{place}: cannot be read: {error.strerror}") from None
    schedules = [name for name in names if name.lower().endswith(SUFFIXES)]
    if not schedules:
        notes.append(f"{place} has no file whose name ends in {', '.join(SUFFIXES)}")
    yield from (os.path.join(place, name) for name in schedules)
