"""The limits that a station list puts on a spec that a user has typed."""

from __future__ import annotations

from typing import Sequence

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.jsonio import Json
from udpmon.model.load import load
from udpmon.network.model import Mesh, Station
from udpmon.network.paths import between
from udpmon.network.specs import restrictions

# It stands for a host that the list lacks, and adds no limit.
_UNLISTED = Station("", "this host", None, "both", "", "", None, None, None, (), (), (), ())


def restricted(raw: Json, senders: Sequence[Station], receiver: Station) -> Json:
    """Add the list's reservations and observing times, which a form or an option can never lift."""
    asked = load(raw)
    listed = [between(sender, receiver) for sender in senders]
    written = dict(raw)
    quiet = windows.union((*asked.quiet, *(window for path in listed for window in path.quiet)))
    if quiet:
        written["quiet"] = windows.iso_windows(quiet)
    reservation = {
        **raw.get("reservation", {}),
        **restrictions(listed[0]).get("reservation", {}),
    }
    booked = [asked.reservation, *(path.reservation for path in listed)]
    timed = [each.windows for each in booked if each.windows]
    if timed:
        shared = timed[0]
        for more in timed[1:]:
            shared = windows.intersection(shared, more)
        if not shared:
            raise InputError("the reservations of these stations are never open at the same time")
        reservation["windows"] = windows.iso_windows(shared)
    if reservation:
        written["reservation"] = reservation
    return written


def within_list(raw: Json, mesh: Mesh) -> Json:
    """For `udpmon run`, whose hosts may or may not be stations. Control goes to their nodes."""
    spec = load(raw)
    hosts = (spec.source or "", spec.dest, *spec.other_sources)
    stations = [mesh.station(host) for host in hosts]
    nodes = [_node(one, mesh) if one else host for one, host in zip(stations, hosts)]
    filled: Json = {"source-node": nodes[0], "dest-node": nodes[1], "other-source-nodes": nodes[2:]}
    filled = {key: value for key, value in filled.items() if value}
    receiver = stations.pop(0 if spec.reverse else 1) or _UNLISTED
    senders = [station or _UNLISTED for station in stations]
    if spec.mode and len(senders) == 1 and senders[0].code:
        filled["station"] = senders[0].code
    return restricted({**filled, **raw}, senders, receiver)


def _node(station: Station, mesh: Mesh) -> str:
    """In a list of pScheduler nodes, a host's port is not that of `udpmon serve`."""
    return station.node if mesh.settings.via == "serve" else station.host
