"""Service termination points: a port's URN, and after `?vlan=` the VLANs that are meant."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterable

from udpmon.base.errors import InputError, quoted
from udpmon.network.model import Station

_EXAMPLE = "urn:ogf:network:example.net:2027:topology:onsala?vlan=1782"


def checked(text: str) -> str:
    """A station's STP as it was typed. One that is misspelt would silently match no circuit."""
    port, mark, label = text.partition("?")
    if not re.fullmatch(r"(?i:urn):[!-~]{1,400}", port) or "#" in text:
        raise InputError(f"{quoted(text)} is not a port such as {_EXAMPLE}")
    if re.fullmatch(r"(?i:vlan)=[0-9]{1,4}(-[0-9]{1,4})?(,[0-9]{1,4}(-[0-9]{1,4})?){0,99}", label):
        if not all(each and each[0] >= 1 and each[-1] <= 4094 for each in vlans(text)):
            raise InputError(f"{quoted(label)}: VLANs run from 1 to 4094, the lower one first")
    elif mark and not re.fullmatch(r"(?!(?i:vlan))[A-Za-z]{1,20}=[0-9,-]{1,80}", label):
        raise InputError(f"{quoted(label)} is not a label such as vlan=1780-1789,1800")
    return text


def refuse_shared(stations: Iterable[Station]) -> None:
    """Each end of a circuit must belong to one station, or it would be booked again and again."""
    owners: dict[tuple[str, int], Station] = {}
    listed = [(station, station.stp) for station in stations if station.stp]
    users = Counter(_port(stp) for _, stp in listed)
    for station, stp in ((station, stp) for station, stp in listed if users[_port(stp)] > 1):
        for number in set().union(*vlans(stp)) or {0}:
            owner = owners.setdefault((_port(stp), number), station)
            if owner is not station:
                raise InputError(
                    f"{station.where}: the stp is also that of {owner.name}; give stations on "
                    "one port VLANs that differ"
                )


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
