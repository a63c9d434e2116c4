"""The result of a stream, on one path or on several at once."""

from __future__ import annotations

from typing import Sequence

from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import figures, histograms, location, timeline, verdict
from udpmon.foreign.legacy.figures import Layers
from udpmon.foreign.legacy.legs import Ends, Leg
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.verdict import Finding

PREAMBLE_AND_GAP_BYTES = 24  # with the frame check: on the wire, but not in a queue


def _socket_locations(paths: Sequence[Ends]) -> dict[int, location.Location]:
    """For each receiver."""
    receivers = {ends.path.receiver for ends in paths if ends.legs}
    return {
        receiver: location.of_legs(
            [leg for ends in paths if ends.path.receiver == receiver for leg in ends.legs]
        )
        for receiver in receivers
    }


def _offered(plan: Plan, layers: Layers, flows: int) -> Json:
    spec = plan.spec
    return layers.offered(spec.packet_size, float(spec.packet_rate), flows, float(spec.duration))


def of_path(
    ends: Ends, paths: Sequence[Ends], plan: Plan, layers: Layers
) -> tuple[Json, list[Finding]]:
    """One path's figures and findings. It must have a leg."""
    (leg,) = ends.legs
    where = location.of_part(leg.flows, _socket_locations(paths)[ends.path.receiver])
    found = figures.of_legs([leg], where, layers)
    found["offered"] = _offered(plan, layers, plan.spec.parallel)
    return found, verdict.of_stream(found, plan.spec)


def total(paths: Sequence[Ends], plan: Plan, layers: Layers) -> Json:
    """The figures of all the paths that have a leg. One must."""
    paths = [ends for ends in paths if ends.legs]
    legs = [ends.legs[0] for ends in paths]
    locations = _socket_locations(paths)
    found = figures.of_legs(legs, location.summed(locations.values()), layers)
    packets = found["packets"]
    found.update(figures.consequences(packets, packets["sent"] * plan.spec.packet_size))
    flows = [
        {
            "flow": flow.number,
            "sender": ends.sender_name,
            "receiver": ends.receiver_name,
            **figures.of_flows(
                [flow], ends.legs, location.of_part([flow], locations[ends.path.receiver]), layers
            ),
        }
        for ends in paths
        for flow in ends.legs[0].flows
    ]
    outages = timeline.outages(paths, plan.spec)
    return figures.defined(
        {
            **found,
            "duration-s": max(timeline.seconds_of(leg, plan.spec) for leg in legs),
            "intervals": {"json": timeline.intervals(paths, plan.spec)},
            "outages": {"json": outages} if outages else None,
            "flows": {"json": list(map(figures.without_histograms, flows))},
            "bursts": _bursts(legs[0], plan, layers),
            "one-way-delay": _one_way_delay(paths[0]) if plan.spec.one_way_delay else None,
        }
    )


def counter_notes(paths: Sequence[Ends]) -> list[str]:
    notes = []
    for receiver, where in _socket_locations(paths).items():
        into = [ends for ends in paths if ends.path.receiver == receiver and ends.legs]
        drops = location.socket_drops([ends.legs[0] for ends in into])
        if drops > where.receiver:
            notes.append(
                f"The socket of {into[0].receiver_name} counted {drops:,} drops, but only"
                f" {where.receiver:,} packets are missing there: the rest were not of the stream."
            )
    return notes


def _bursts(leg: Leg, plan: Plan, layers: Layers) -> Json:
    spec, seen = plan.spec, leg.flows[0].seen.get("bursts")
    if not seen:
        return {}
    found: Json = {"size": spec.burst_size, "gap-us": float(spec.burst_gap * 10**6)}
    queued = histograms.joined([seen["queued"]])
    found["count"] = histograms.total(queued)
    if queued:
        packets = histograms.percentile(queued, 500)
        wire_bytes = spec.packet_size + layers.overhead
        found["overflowed"] = 2 * seen["overflowed"] > found["count"] and packets > 0
        found["buffer-packets"] = packets
        found["buffer-bytes"] = packets * (wire_bytes - PREAMBLE_AND_GAP_BYTES)
        found["drain-wire-rate"] = 8e9 * wire_bytes * seen["gaps"] / seen["span-ns"]
    return found


def burst_findings(result: Json) -> list[Finding]:
    """Says what the loss of a burst test means, ahead of the loss itself."""
    bursts, where = result.get("bursts", {}), result["loss-location"]
    if not bursts.get("overflowed") or 2 * where["path"] <= result["packets"]["lost"]:
        return []
    reason = (
        f"Bursts of {bursts['size']:,} packets overflow a buffer of about"
        f" {bursts['buffer-packets']:,} packets ({bursts['buffer-bytes']:,} bytes) in front of a"
        f" {format_rate(bursts['drain-wire-rate'])} bottleneck."
        " Pace the sender, or deepen that queue."
    )
    return [Finding("fail", reason)]


def _one_way_delay(ends: Ends) -> Json:
    """By the clocks if they vouch for themselves; the round trip bounds it in any case."""
    leg = ends.legs[0]
    delays = [flow.seen["delay"]["first-min-ns"] for flow in leg.flows if "delay" in flow.seen]
    if not delays or "round-trip-ns" not in leg.tx:
        return {}
    half = leg.tx["round-trip-ns"] / 2
    errors = [end.get("clock-error-ns", half) for end in (ends.send, ends.receive)]
    denied = False in (result.get("clock-synchronized") for result in (ends.sender, ends.receiver))
    delay = min(delays) + ends.receive["utc-offset-ns"] - leg.tx["start-utc-ns"]
    if denied or sum(errors) >= half or ends.receive.get("clock-steps") or delay < -sum(errors):
        return {"min-ms": half / 1e6, "uncertainty-ms": half / 1e6, "method": "round-trip"}
    return {"min-ms": delay / 1e6, "uncertainty-ms": sum(errors) / 1e6, "method": "clocks"}
