"""The circuits that a pair of stations or a whole experiment needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Sequence

from udpmon.base.errors import InputError, quoted
from udpmon.base.hosts import as_address
from udpmon.base.windows import Window
from udpmon.model.modes import Mode
from udpmon.model.spec import wire_overhead
from udpmon.network import schedules, vex
from udpmon.network.model import Mesh, Station
from udpmon.network.nsi import stp
from udpmon.network.nsi.messages import MEGABIT
from udpmon.network.reading.listing import suggestion


@dataclass(frozen=True)
class Need:
    sender: Station
    receiver: Station
    modes: tuple[Mode, ...]
    capacity: int  # wire bit/s, in whole megabits
    window: Window  # without any margin
    experiment: str = ""

    @property
    def description(self) -> str:
        """For the provider's records. An acceptance reads the modes back from it."""
        modes = " ".join(mode.name for mode in self.modes)
        return " ".join(f"udpmon: {self.experiment} {self} {modes}".split())

    def __str__(self) -> str:
        return f"{self.sender.name} to {self.receiver.name}"


def station_called(mesh: Mesh, word: str) -> Station:
    station = mesh.find(word)
    if station is None:
        names = [each.name for each in mesh.stations]
        raise InputError(f"no station is called {quoted(word)}; {suggestion(word, names)}")
    return station


def receivers_of(mesh: Mesh, sender: Station) -> list[Station]:
    others = (each for each in mesh.stations if each.receives and each.id != sender.id)
    return [each for each in others if not sender.sends_to or each.id in sender.sends_to]


def of_pair(
    mesh: Mesh,
    sender: Station,
    receiver: Station | None,
    modes: Sequence[Mode],
    window: Window,
    experiment: str = "",
) -> Need:
    """With no receiver, it is the only one that the sender has."""
    receivers = [receiver] if receiver else receivers_of(mesh, sender)
    if len(receivers) != 1 or receivers[0].id == sender.id:
        raise InputError(f"name the station that {sender.name} sends to, with --dest")
    ends = sender, receivers[0]
    for end in ends:
        if not end.stp:
            raise InputError(f"{end.name} has no stp in the station list; add its port's URN")
    addresses = filter(None, (as_address(end.address) for end in ends))
    version = mesh.settings.options.get("ip-version") or next((a.version for a in addresses), 4)
    overhead = wire_overhead(version, any(stp.vlans(end.stp or "") for end in ends))
    wire_rate = max(8 * mode.packet_rate * (mode.datagram_bytes + overhead) for mode in modes)
    return Need(*ends, tuple(modes), math.ceil(wire_rate / MEGABIT) * MEGABIT, window, experiment)


def of_experiment(
    mesh: Mesh, experiment: vex.Experiment, only: Sequence[Station], receiver: Station | None
) -> tuple[list[Need], list[str]]:
    """A need for each station that can have a circuit, and a note for each that cannot."""
    experiment = schedules.as_listed(experiment, mesh.stations)
    needs, notes = [], list(experiment.notes)
    for code, scheduled in experiment.stations.items():
        station = schedules.listed(scheduled, mesh.stations)
        if (only and station not in only) or (station and station == receiver):
            continue
        if not station:
            notes.append(f"{code} gets no circuit: it is not in the station list.")
        elif not station.stp:
            notes.append(f"{code} gets no circuit: {station.name} has no stp.")
        elif not scheduled.modes or not all(setup.mode for setup in scheduled.setups):
            raise InputError(f"{code}: {' '.join(scheduled.assumptions)} Book it with --mode.")
        else:
            modes, window = scheduled.modes, scheduled.window
            needs.append(of_pair(mesh, station, receiver, modes, window, experiment.name))
            notes += [f"{code}: {assumption}" for assumption in scheduled.assumptions]
    for station in only:
        if all(need.sender != station for need in needs):
            raise InputError(f"{station.name} is not in {experiment.name}, or has no stp")
    if not needs:
        raise InputError(
            f"no station of {experiment.name} has both its code and an stp in the station list"
        )
    return needs, notes
