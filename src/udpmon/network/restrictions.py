"""The limits that a station list puts on a spec that a user has typed."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Sequence

from udpmon.base import windows
from udpmon.base.errors import InputError
from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.model.spec import Spec
from udpmon.network.model import Mesh, Path, Station
from udpmon.network.paths import between
from udpmon.network.specs import restrictions
from udpmon.views.sentences import sentence

# It stands for a host that the list lacks, and adds no limit.
_UNLISTED = Station("", "this host", None, "both", "", "", None, None, None, (), (), (), ())


def restricted(raw: Json, senders: Sequence[Station], receiver: Station) -> Json:
    """Add the list's reservations and observing times, which a form or an option can never lift.

    Of a typed limit and the list's, the stricter one counts.
    """
    asked = load(raw)
    listed = [between(sender, receiver) for sender in senders]
    written = dict(raw)
    quiet = windows.union((*asked.quiet, *(window for path in listed for window in path.quiet)))
    if quiet:
        written["quiet"] = windows.iso_windows(quiet)
    reservation = {**raw.get("reservation", {}), **_limits(asked, listed)}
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
    # A spec has one reservation, so its hosts cannot hold each of several senders to its own.
    misfit = first_misfit(load(written), listed) if len(listed) > 1 else None
    if misfit:
        raise InputError(f"other-sources: {misfit}")
    return written


def first_misfit(spec: Spec, paths: Sequence[Path]) -> str | None:
    """Why the traffic does not fit what the list reserves. There is a path for each sender."""
    whole = plan.build(spec)
    rates = []
    for path, sent in zip(paths, whole.paths):
        own = whole.along(sent)
        own = replace(own, spec=replace(own.spec, sender_modes=(), reservation=path.reservation))
        found = own.misfit()
        if found:
            return f"{path}: {sentence(found)}"
        rates.append(whole.peak_wire_rate(sent))
    total = _shared_capacity(paths)
    if total and sum(rates) > total:
        return (
            f"The senders need {format_rate(sum(rates, Fraction()))} on the wire together, but"
            f" {paths[0].receiver.name} takes {format_rate(total)}. Lower the rate, or leave a"
            " sender out."
        )
    return None


def _limits(asked: Spec, paths: Sequence[Path]) -> Json:
    """The keys of the reservation that the list sets, or makes stricter."""
    limits: Json = restrictions(paths[0]).get("reservation", {})
    booked = [path.reservation for path in paths]
    if asked.sender_modes:  # A slow sender's small circuit is no limit for a fast one.
        booked, limits = [], {key: limits[key] for key in limits.keys() - {"capacity", "mtu"}}
    capacities = [each.capacity for each in (asked.reservation, *booked)]
    total = _shared_capacity(paths)
    if total and not asked.rate_given and plan.build(asked).procedure.seeks_limit:
        capacities.append(total // len(paths))  # The capacity is then each sender's ceiling.
    mtus = [each.mtu for each in (asked.reservation, *booked)]
    for key, figures in (("capacity", capacities), ("mtu", mtus)):
        if any(figures):
            limits[key] = str(min(filter(None, figures)))
    return limits


def _shared_capacity(paths: Sequence[Path]) -> int | None:
    """What several senders may send together. A booking with no peer is the one way in for all."""
    receiver = paths[0].receiver
    shared = [booking.capacity for booking in receiver.reservations if booking.peer is None]
    known = filter(None, (receiver.total_capacity, *shared))
    return min(known, default=None) if len(paths) > 1 else None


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
