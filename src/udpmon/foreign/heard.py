"""The result of `udpmon recv`. Its counts run from the lowest number seen to the highest."""

from __future__ import annotations

from collections import Counter
from typing import Sequence

from udpmon.base.jsonio import Json, utc
from udpmon.foreign import doubts, lone, rows
from udpmon.foreign.hearing import Hearing
from udpmon.foreign.legacy import figures, hosts, legs, location
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.listening import is_timed
from udpmon.foreign.streams import Source, Stream, restarts, sources
from udpmon.host import buffers
from udpmon.model.spec import Spec

UNKNOWN = "unknown"
_UNSEEN = ("head", "tail")
_BUFFER = ("buffer-frames", "buffer-bytes")


def result(plan: Plan, own: Json) -> Json:
    spec, end = plan.spec, own.get("receive", {})
    hearing: Hearing = end.get("hearing") or Hearing(spec.mode)
    (ends,) = legs.pair(plan, [{}, own])
    main = max(
        hearing.wanted or hearing.streams, key=lambda each: each.facts["datagrams"], default=None
    )
    version = 6 if main and ":" in main.address else spec.ip_version or 4
    layers = figures.Layers(version, plan.overhead(version), None)
    described = hosts.describe(ends, plan, plan.peak(version))
    found: Json = {"offered": _offered(hearing, spec, layers)}
    if main:
        described["sender"] = {"address": main.address}
        found.update(_measured(hearing, ends, spec, layers))
        described["receiver"].update(_socket(hearing, end, main, found))
    obstacle = lone.obstacle(own)
    cut_short = obstacle or hearing.is_full or ("stopped" in own and is_timed(plan))
    findings = [obstacle] if obstacle else doubts.findings(hearing, found, plan, own)
    found = {
        "sender": spec.source or (main.address.lower() if main else UNKNOWN),
        "receiver": spec.dest,
        "notes": [
            *doubts.notes(hearing, found, plan, end.get("utc-offset-ns", 0)),
            *hosts.notes(ends, described, plan),
        ]
        or None,
        "partial": True if main and cut_short else None,
        **found,
        "hosts": described,
        "spec": {"json": spec.raw},
    }
    return lone.result(own, "recv", _traffic(found["offered"], main), findings, found)


def _traffic(offered: Json, main: Stream | None) -> str:
    """With a mode to expect, even a run that hears nothing joins that mode's series."""
    word: str = offered.get("mode") or (f"{main.format}-{main.size}B" if main else UNKNOWN)
    return word.replace("/", ":") + ("+ipv6" if offered["ip-version"] == 6 else "")


def _only(values: Sequence[object]) -> object:
    return values[0] if len(set(values)) == 1 else None


def _offered(hearing: Hearing, spec: Spec, layers: figures.Layers) -> Json:
    """What the frames state. A station that changed its mode has no one rate."""
    found = sources(hearing.wanted)
    offered = {
        "mode": spec.mode.name if spec.mode else _only([source.name for source in found]),
        "packet-size": _only([stream.size for stream in hearing.wanted]),
        "duration-s": float(spec.duration) if "duration" in spec.raw else None,
        "ip-version": layers.ip_version,
    }
    known = {stream for source in found for stream in source.streams}
    stations = {(source.address, source.station) for source in found}
    if found and known == set(hearing.wanted) and len(stations) == len(found):
        offered.update(_stated_rates(found, layers), flows=len(found))
    return figures.defined(offered)


def _stated_rates(found: Sequence[Source], layers: figures.Layers) -> Json:
    rates: Counter[str] = Counter()
    for source in found:
        rates.update(layers.rates(source.streams[0].size, source.packet_rate))
    return {
        **rates,
        "data-rate": float(sum(source.mode.data_bps for source in found)),
        "spacing-us": _only([1e6 / source.packet_rate for source in found]),
    }


def _measured(hearing: Hearing, ends: legs.Ends, spec: Spec, layers: figures.Layers) -> Json:
    latest, streams = hearing.latest, [stream for stream in hearing.wanted if stream.flows()]
    utc_offset = ends.receive["utc-offset-ns"]
    others = latest["strays"] + sum(stream.facts["datagrams"] for stream in hearing.unwanted)
    found = {
        "start": utc((latest["start-ns"] + utc_offset) / 1e9),
        "packets": {"received": 0} if not hearing.wanted else {},
        **rows.tables(hearing, utc_offset),
    }
    if streams:
        found.update(_totals(streams, ends.station["steps"][0], layers))
        found.update(rows.timeline(hearing, float(spec.interval), utc_offset))
    found["packets"]["foreign"] = others
    return found


def _totals(streams: Sequence[Stream], step: Json, layers: figures.Layers) -> Json:
    flows = _comparable([flow for stream in streams for flow in stream.flows()])
    where = location.locate(
        sum(flow.lost for flow in flows), 0, step["drops"], step["interface-drops"]
    )
    size = max(stream.size for stream in streams)
    leg = legs.Leg({"size": size, "batched": 0, "flows": []}, {}, tuple(flows))
    found = figures.of_flows(flows, [leg], where, layers)
    for key in ("throughput", "wire-rate"):  # Of streams that may have followed one another.
        found.pop(key, None)
    for key in _UNSEEN:
        found["loss-pattern"].pop(key, None)
    found.get("gaps", {}).pop("coarse", None)
    for key in _BUFFER if restarts(streams) else ():
        found.get("delay-variation", {}).pop(key, None)
    packets = found["packets"]
    unplaced = sum(stream.unplaced for stream in streams)
    packets.update(
        figures.packet_counts(packets["sent"] + unplaced, packets["received"] + unplaced)
    )
    packets["too-late"] += sum(stream.facts["too-early"] for stream in streams)
    sent_bytes = sum(stream.size * flow.sent for stream in streams for flow in stream.flows())
    return {**found, **_rates(streams, layers), **figures.consequences(packets, sent_bytes)}


def _comparable(flows: list[legs.Flow]) -> list[legs.Flow]:
    """Flows of different rates have different bins for their gaps, which cannot be added."""
    gaps = [flow.seen["gaps"] for flow in flows if "gaps" in flow.seen]
    if len({(each["origin-ns"], each["width-ns"]) for each in gaps}) > 1:
        for each in gaps:
            each.pop("bins", None)
    return flows


def _rates(streams: Sequence[Stream], layers: figures.Layers) -> Json:
    """N packets make N - 1 gaps."""
    first = min(stream.facts["first-ns"] for stream in streams)
    seconds = (max(stream.facts["last-ns"] for stream in streams) - first) / 1e9
    rates: Counter[str] = Counter()
    for stream in streams if seconds > 0 else ():
        packet_rate = (
            sum(flow.received for flow in stream.flows()) + stream.unplaced - 1
        ) / seconds
        rates.update(layers.rates(stream.size, packet_rate))
        if stream.format != "udpmon":
            frame_rate = packet_rate / stream.datagrams_per_frame
            rates.update({"data-rate": 8.0 * stream.payload_bytes * frame_rate})
    return {"duration-s": seconds, **rates}


def _socket(hearing: Hearing, end: Json, main: Stream, found: Json) -> Json:
    packet_rate = found.get("throughput", 0) / 8 / main.size
    held = buffers.held_ms(end["buffer-granted"], main.size, packet_rate) if packet_rate else None
    return figures.defined({"socket-drops": hearing.latest["drops"], "buffer-ms": held})
