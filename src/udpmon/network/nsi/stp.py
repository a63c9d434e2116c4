"""Service termination points: a port's URN, and after `?vlan=` the VLANs that are meant."""

from __future__ import annotations

import re
from typing import Iterable

from udpmon.network.model import Station


def vlans(stp: str) -> list[range]:
    """The ranges of a label such as vlan=1780-1789,1800. An untagged port has none."""
    label = re.search(r"[?&]vlan=([0-9,-]+)", stp, re.IGNORECASE)
    ranges = re.findall(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", label[1]) if label else ()
    return [range(int(first), int(last or first) + 1) for first, last in ranges]


def vlan(stp: str) -> int | None:
    """The VLAN, if the label names just one."""
    ranges = vlans(stp)
    single = len(ranges) == 1 and len(ranges[0]) == 1
    return ranges[0][0] if single and 1 <= ranges[0][0] <= 4094 else None


def _port(stp: str) -> str:
    return stp.partition("?")[0].lower()


class Ports:
    """Finds the station at a circuit's end."""

    def __init__(self, stations: Iterable[Station]) -> None:
        self._by_port: dict[str, list[tuple[list[range], Station]]] = {}
        for station in stations:
            if station.stp:
                entry = vlans(station.stp), station
                self._by_port.setdefault(_port(station.stp), []).append(entry)

    def station(self, stp: str) -> Station | None:
        """A station that lists the VLAN comes before one that has the whole port."""
        sharing = self._by_port.get(_port(stp), [])
        firsts = [each.start for each in vlans(stp)]
        for listed, station in sharing:
            if any(number in each for each in listed for number in firsts[:1]):
                return station
        return next((station for listed, station in sharing if not listed), None)
