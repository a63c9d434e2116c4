"""A run's routes as rows of stops, with each fault marked on the links that may hold it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from udpmon.base.jsonio import Json, lookup
from udpmon.views import names
from udpmon.views.phrases import fill, items


@dataclass
class Stop:
    label: str  # the hop's number, or the host's role
    address: str | None  # None for a silent hop
    name: str = ""
    round_trip: str = ""
    untraced: bool = False  # whether unknown hops may lie between this stop and the next
    suspect: bool = False  # whether a fault may lie between this stop and the next
    faults: list[str] = field(default_factory=list)  # those whose span starts here
    host_faults: list[str] = field(default_factory=list)


class Drawing(NamedTuple):
    title: str
    stops: list[Stop]


def drawings(result: Json) -> list[Drawing]:
    found: list[Drawing] = []
    paths = items(result, "paths")
    for path in paths or [result]:
        title = f"From {names.end(path, 'sender')}" if paths else ""
        faults = lookup(path, "diagnosis.faults") or []
        if faults or lookup(path, "route.forward"):
            stops = _stops(path, "forward", "sender", "receiver")
            found.append(Drawing(title or "The data's way", stops))
            found += [_alone(fault) for fault in faults if not _mark(stops, fault)]
        if not paths and lookup(path, "route.reverse"):
            found.append(Drawing("The way back", _stops(path, "reverse", "receiver", "sender")))
    return found


def _stops(path: Json, direction: str, near: str, far: str) -> list[Stop]:
    stops = [
        Stop(fill("Hop {hop}", hop), hop.get("address"), round_trip=fill("{round-trip-ms:ms}", hop))
        for hop in lookup(path, f"route.{direction}") or []
    ]
    first, last = _host(path, near), _host(path, far)
    if stops and stops[-1].address == last.address:
        last.round_trip = stops.pop().round_trip
    else:
        (stops or [first])[-1].untraced = True
    return [first, *stops, last]


def _host(path: Json, end: str) -> Stop:
    name = path.get(end, "")
    address = lookup(path, f"hosts.{end}.address") or name
    return Stop(end.title(), address, "" if name == address else name)


def _mark(stops: list[Stop], fault: Json) -> bool:
    """Mark a fault, unless its addresses are not on this route."""
    addresses = [stop.address for stop in stops]
    after, before = fault.get("after", addresses[0]), fault.get("before", addresses[-1])
    if after not in addresses or before not in addresses[addresses.index(after) :]:
        return False
    first = addresses.index(after)
    last = addresses.index(before, first)
    stops[first].name = stops[first].name or fault.get("after-name", "")
    stops[last].name = stops[last].name or fault.get("before-name", "")
    kind = str(fault.get("kind", "")).replace("-", " ").replace("mtu", "MTU")
    (stops[first].faults if last > first else stops[first].host_faults).append(kind)
    for stop in stops[first:last]:
        stop.suspect = True
    return True


def _alone(fault: Json) -> Drawing:
    """A fault that probes placed on another route, as when only some source ports take it."""
    stops = [
        Stop("Good", fault.get("after", "the sender"), untraced=True),
        Stop("Bad", fault.get("before", "the receiver")),
    ]
    _mark(stops, fault)
    return Drawing("Off the route that was traced", stops)
