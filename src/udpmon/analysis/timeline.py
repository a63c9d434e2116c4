"""A stream over time: its intervals and its outages. Every path here has one leg."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from udpmon.analysis.location import LossByTime
from udpmon.analysis.verdict import OUTAGE_WARN_MS
from udpmon.base.jsonio import utc
from udpmon.model.observation import MOST_OUTAGES, Outage, Sent
from udpmon.model.pairing import Leg, ObservedPath
from udpmon.model.result import DatedOutage, Interval
from udpmon.model.spec import Spec
from udpmon.model.timeline import Row, Timeline


def due_s(sequence: int, spec: Spec) -> float:
    pauses = sequence // spec.burst_size if spec.burst_size else 0
    return float(sequence / spec.packet_rate + pauses * spec.burst_gap)


def sending_seconds(sent: Sent, packets: int, spec: Spec) -> float:
    """To the end of the last packet's own share of time, with so many packets in each flow."""
    return sent.last_sent_ns / 1e9 + max(due_s(packets, spec) - sent.last_due_ns / 1e9, 0)


def seconds_of(leg: Leg, spec: Spec) -> float:
    packets = max(flow.sent for flow in leg.flows)
    return due_s(packets, spec) if leg.running else sending_seconds(leg.sent, packets, spec)


def longest_s(paths: Sequence[ObservedPath], spec: Spec) -> float:
    return max(seconds_of(path.legs[0], spec.sent_by(path.path.sender)) for path in paths)


def _timelines(path: ObservedPath) -> tuple[Timeline, Timeline]:
    assert path.send and path.station, "a path with a leg has both ends"
    return path.send.timeline, path.station.timeline


def aligned(paths: Sequence[ObservedPath]) -> tuple[int, list[list[Row]]]:
    """The width, in the spec's intervals, and each path's rows with both ends' counts."""
    width = max(each.width for path in paths for each in _timelines(path))
    tables = []
    for path in paths:
        sent, seen = (each.widened(width).rows for each in _timelines(path))
        pairs = zip(sent, itertools.chain(seen, itertools.repeat(Row())))
        rows = [replace(at_receiver, sent=at_sender.sent) for at_sender, at_receiver in pairs]
        tables.append(_settled(rows, path.legs[0]))
    return width, tables


def _settled(rows: list[Row], leg: Leg) -> list[Row]:
    """Of a run that did not end, only the rows whose packets both ends have accounted for."""
    if not leg.running:
        return rows
    judged = sum(flow.sent for flow in leg.flows)
    totals = itertools.accumulate(row.sent for row in rows)
    return [row for row, total in zip(rows, totals) if total <= judged and row.received <= row.sent]


def _side_by_side(paths: Sequence[ObservedPath], spec: Spec) -> tuple[float, list[list[Row]]]:
    """The length of an interval in seconds, and for each interval the rows of all the paths."""
    width, tables = aligned(paths)
    groups = itertools.zip_longest(*tables, fillvalue=Row())
    return float(width * spec.interval), list(map(list, groups))


def loss_by_time(paths: Sequence[ObservedPath], spec: Spec) -> LossByTime | None:
    if any(path.legs[0].running for path in paths):
        return None
    seconds, groups = _side_by_side(paths, spec)
    return LossByTime(seconds, [sum(max(r.sent - r.received, 0) for r in rows) for rows in groups])


def intervals(paths: Sequence[ObservedPath], spec: Spec) -> list[Interval]:
    seconds, groups = _side_by_side(paths, spec)
    end = longest_s(paths, spec)
    sizes = [spec.sent_by(path.path.sender).packet_size for path in paths]
    # A sender that ends a little late leaves a sliver, which joins the row before it.
    if len(groups) > 1 and end - (len(groups) - 1) * seconds < seconds / 10:
        groups[-2:] = [groups[-2] + groups[-1]]
    running = any(path.legs[0].running for path in paths)
    found = []
    for index, rows in enumerate(groups):
        start = index * seconds
        last = index == len(groups) - 1 and not (running and end - start > seconds)
        payload_bytes = sum(row.received * size for row, size in zip(rows, itertools.cycle(sizes)))
        mean_size = payload_bytes / max(sum(row.received for row in rows), 1)
        found.append(interval(rows, start, end - start if last else seconds, mean_size))
    return found


def interval(rows: Sequence[Row], start: float, duration: float, size: float) -> Interval:
    total = sum(rows, Row())
    timed = [row for row in rows if row.received > 1 and row.min_delay_ns is not None]
    spreads = [(row.max_delay_ns or 0) - (row.min_delay_ns or 0) for row in timed]
    return Interval(
        start=round(start, 9),
        duration=round(duration, 9),
        sent=total.sent,
        received=total.received,
        lost=total.sent - total.received,
        duplicated=total.duplicated,
        reordered=total.reordered,
        throughput=round(8.0 * size * total.received / duration, 1),
        jitter=max(row.jitter_ns or 0 for row in timed) / 1e6 if timed else None,
        delay_spread_us=max(spreads) / 1000 if timed else None,
    )


def loss_runs(leg: Leg, runs: Iterable[Outage]) -> Iterator[Outage]:
    """The receiver's runs of lost packets under the run's flow numbers, and each flow's tail."""
    runs = list(runs)
    for flow in leg.flows:
        yield from (replace(run, flow=flow.number) for run in runs if run.flow == flow.seen.flow)
        if flow.tail:
            yield Outage(flow.number, flow.seen.expected, flow.tail)


def _sent_s(sequence: int, timeline: Timeline, spec: Spec) -> float:
    """When it was due, and as much later as the sender was at the start of its interval."""
    late, before = 0.0, 0
    for index, row in enumerate(timeline.rows):
        first = before // spec.parallel
        if first > sequence:
            break
        late = max(float(index * timeline.width * spec.interval) - due_s(first, spec), 0.0)
        before += row.sent
    return due_s(sequence, spec) + late


def outages(paths: Sequence[ObservedPath], spec: Spec) -> list[DatedOutage]:
    found = []
    for path in paths:
        (leg,), own = path.legs, spec.sent_by(path.path.sender)
        for run in loss_runs(leg, path.station.outages if path.station else ()):
            milliseconds = float(run.packets * 1000 / own.packet_rate)
            if run.packets > 1 and milliseconds >= OUTAGE_WARN_MS:
                offset = _sent_s(run.first, _timelines(path)[0], own)
                start = utc(leg.sent.start_utc_ns / 1e9 + offset)
                found.append(DatedOutage(start, offset, milliseconds, run.packets, run.flow))
    longest = sorted(found, key=lambda outage: -outage.packets)[:MOST_OUTAGES]
    return sorted(longest, key=lambda outage: (outage.offset_s, outage.flow))
