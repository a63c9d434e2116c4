"""The figures and tables of other equipment's streams, from the lowest number to the highest."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator, Sequence, TypeVar

from udpmon.analysis import figures, location, timeline
from udpmon.analysis.location import Attribution, Cause, LossByTime
from udpmon.analysis.passive_streams import (
    Stream,
    restarted,
    span_seconds,
    station_modes,
    station_name,
)
from udpmon.analysis.verdict import OUTAGE_WARN_MS
from udpmon.base.jsonio import utc
from udpmon.model.observation import FlowSeen
from udpmon.model.passive import PassiveReceiving
from udpmon.model.plan import Plan
from udpmon.model.result import (
    DatedOutage,
    Interval,
    Measurement,
    Packets,
    Rates,
    Stated,
    StreamRow,
)
from udpmon.model.timeline import Row

T = TypeVar("T")


def _only(values: Sequence[T]) -> T | None:
    return values[0] if len(set(values)) == 1 else None


def _date(arrival_ns: float, seen: PassiveReceiving) -> str:
    return utc((arrival_ns + (seen.facts.utc_offset_ns or 0)) / 1e9)


def start(seen: PassiveReceiving) -> str:
    return _date(seen.port.start_ns, seen)


def _rates(packet_rates: Sequence[tuple[Stream, float]], plan: Plan) -> Rates:
    data = [
        8.0 * stream.payload_bytes * rate / stream.datagrams_per_frame
        for stream, rate in packet_rates
        if stream.origin.format != "udpmon"
    ]
    return Rates(
        throughput=sum(8.0 * each.origin.size * rate for each, rate in packet_rates),
        wire_rate=sum(8.0 * (each.origin.size + plan.overhead) * r for each, r in packet_rates),
        data_rate=sum(data) if data else None,
    )


def stated(streams: Sequence[Stream], plan: Plan) -> Stated:
    """What the frames state. A station that changed its mode has no one rate."""
    spec, modes = plan.spec, station_modes(streams)
    found = Stated(
        mode=spec.mode.name if spec.mode else _only([each.name for each in modes]),
        packet_size=_only([stream.origin.size for stream in streams]),
        duration_s=None if spec.open_ended else float(spec.duration),
        ip_version=plan.ip_version,
    )
    known = {stream for each in modes for stream in each.streams}
    stations = {(each.address, each.station) for each in modes}
    if modes and known == set(streams) and len(stations) == len(modes):
        found.rates = _rates([(each.streams[0], each.packet_rate) for each in modes], plan)
        found.spacing_us = _only([1e6 / each.packet_rate for each in modes])
        found.flows = len(modes)
    return found


def measure(
    streams: Sequence[Stream], seen: PassiveReceiving, plan: Plan
) -> tuple[Measurement, Attribution]:
    """For streams that have flows. They may have followed one another."""
    flows = [flow for stream in streams for flow in stream.flows]
    intervals = _intervals(streams, seen, float(plan.spec.interval))
    outages = sorted(_outages(streams, seen), key=lambda each: each.offset_s)
    blame = _blame(sum(flow.lost for flow in flows), seen, intervals, outages)
    size = max(stream.origin.size for stream in streams)
    found = figures.of_flows(flows, blame, plan, size, coarse=None)

    unplaced, packets = sum(stream.unplaced for stream in streams), found.packets
    whole = Packets.counted(packets.sent + unplaced, packets.received + unplaced)
    packets.sent, packets.received, packets.loss = whole.sent, whole.received, whole.loss
    packets.too_late = (packets.too_late or 0) + sum(each.counts.too_early for each in streams)
    packets.invalid = sum(stream.counts.invalid for stream in streams) or None
    if found.loss_pattern:
        found.loss_pattern.head = found.loss_pattern.tail = None
    if found.delay_variation and restarted(streams):
        found.delay_variation.buffer_frames = found.delay_variation.buffer_bytes = None

    first = min(stream.counts.first_ns for stream in streams)
    seconds = (max(stream.counts.last_ns for stream in streams) - first) / 1e9
    # N packets make N - 1 gaps.
    packet_rates = [(each, (each.received - 1) / seconds) for each in streams if seconds > 0]
    found.rates = _rates(packet_rates, plan) if packet_rates else None
    sent_bytes = sum(each.origin.size * flow.sent for each in streams for flow in each.flows)
    measured = Measurement(
        found,
        duration_s=seconds,
        bounds=figures.bounds(packets, sent_bytes / sum(flow.sent for flow in flows)),
        snr_cost=figures.snr_cost(packets),
        intervals=intervals or None,
        outages=outages or None,
    )
    return measured, blame


def _blame(
    lost: int, seen: PassiveReceiving, intervals: Sequence[Interval], outages: Sequence[DatedOutage]
) -> Attribution:
    suspects = []
    if seen.ports:
        width = intervals[0].duration if intervals else 1
        by_time = LossByTime(width, [max(each.lost, 0) for each in intervals])
        # Loss is dated by the next arrival, which is late by as long as the outage.
        late_s = max((each.duration_ms / 1000 for each in outages), default=0)
        suspects = [location.rises_suspect(Cause.RECEIVER_PORT, seen.ports, 1, by_time, late_s)]
    damaged = location.damaged_among(seen.port.drops, seen.ports)
    return location.attribute(lost, 0, seen.port.drops - damaged, suspects, damaged)


def _intervals(
    streams: Sequence[Stream], seen: PassiveReceiving, interval_s: float
) -> list[Interval]:
    """Lost packets count in the interval in which the next one arrived."""
    width, rows = interval_s * seen.timeline.width, list(seen.timeline.rows)
    end = (max(stream.counts.last_ns for stream in streams) - seen.port.start_ns) / 1e9
    datagrams = sum(stream.counts.datagrams for stream in streams)
    size = sum(stream.origin.size * stream.counts.datagrams for stream in streams) / datagrams
    # A packet that came late was missing in an earlier interval, and belongs there.
    for later in range(len(rows) - 1, 0, -1):
        late = max(rows[later].received - rows[later].sent, 0)
        rows[later] += Row(received=-late)
        rows[later - 1] += Row(received=late)
    while len(rows) > 1 and end - (len(rows) - 1) * width < width / 10:
        rows[-2:] = [rows[-2] + rows[-1]]
    found = []
    for index, row in enumerate(rows if end > 0 else ()):
        duration = end - index * width if index == len(rows) - 1 else width
        found.append(timeline.interval([row], index * width, duration, size))
    return found


def _outages(streams: Sequence[Stream], seen: PassiveReceiving) -> Iterator[DatedOutage]:
    flows = {flow.number: (stream, flow.packet_rate) for stream in streams for flow in stream.flows}
    for outage in (each for each in seen.outages if each.flow in flows):
        stream, rate = flows[outage.flow]
        began_ns = stream.first_ns_of_flow[outage.flow] + outage.first / rate * 1e9
        offset_s, milliseconds = (began_ns - seen.port.start_ns) / 1e9, outage.packets * 1000 / rate
        if milliseconds >= OUTAGE_WARN_MS:
            date, number = _date(began_ns, seen), stream.origin.stream
            yield DatedOutage(date, offset_s, milliseconds, outage.packets, number)


def _packets(flows: Sequence[FlowSeen], unplaced: int = 0) -> Packets | None:
    sent = sum(flow.expected for flow in flows) + unplaced
    packets = replace(
        Packets.counted(sent, sum(flow.received for flow in flows) + unplaced),
        duplicated=sum(flow.duplicated for flow in flows),
        reordered=sum(flow.reordered for flow in flows),
    )
    return packets if sent else None


def stream_rows(streams: Sequence[Stream], seen: PassiveReceiving) -> Iterator[StreamRow]:
    modes = station_modes(streams)
    for stream in streams:
        origin, seconds = stream.origin, span_seconds(stream.counts)
        row = StreamRow(
            stream=origin.stream,
            sender=origin.address,
            port=origin.port,
            format=origin.format,
            vtp=None if origin.format == "udpmon" else origin.vtp,
            station=_only(stream.stations),
            mode=_only([each.name for each in modes if stream in each.streams]),
            packet_size=origin.size,
            start=_date(stream.counts.first_ns, seen),
            duration_s=seconds,
        )
        if stream.wanted:
            row.packets = _packets([flow.seen for flow in stream.flows], stream.unplaced)
            row.invalid = stream.counts.invalid or None
            if stream.received > 1 and seconds > 0:
                row.throughput = 8.0 * origin.size * (stream.received - 1) / seconds
        yield row


def thread_rows(streams: Sequence[Stream], seen: PassiveReceiving) -> Iterator[StreamRow]:
    for stream in (each for each in streams if each.origin.format == "vdif"):
        for thread in sorted(stream.threads, key=lambda each: (each.station, each.thread)):
            yield StreamRow(
                stream=stream.origin.stream,
                station=station_name(thread.station),
                thread=thread.thread,
                frames_per_second=None if thread.rate_open else thread.frames_per_second or None,
                frame_time=utc(thread.frame_time),
                start=_date(thread.first_ns, seen),
                duration_s=span_seconds(thread),
                invalid=None if stream.counts.unread else thread.invalid,
                # A frame with a wrong time would count as lost, though it came.
                packets=_packets([thread.counts] if thread.counts and not thread.mistimed else []),
            )
