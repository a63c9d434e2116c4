"""A stream over time: its intervals and its outages."""

from __future__ import annotations

import itertools
from typing import Iterator, Sequence

from udpmon.base.jsonio import Json, utc
from udpmon.foreign.legacy.figures import defined
from udpmon.foreign.legacy.legs import Ends, Leg
from udpmon.foreign.legacy.receiving import MOST_OUTAGES
from udpmon.foreign.legacy.timerows import Timeline
from udpmon.foreign.legacy.verdict import OUTAGE_WARN_MS
from udpmon.model.spec import Spec


def due_s(sequence: int, spec: Spec) -> float:
    pauses = sequence // spec.burst_size if spec.burst_size else 0
    return float(sequence / spec.packet_rate + pauses * spec.burst_gap)


def seconds_of(leg: Leg, spec: Spec) -> float:
    """To the end of the last packet's own share of time."""
    tx = leg.tx
    if leg.running:
        return due_s(max(flow.sent for flow in leg.flows), spec)
    unsent = due_s(max(flow.sent for flow in leg.flows), spec) - tx["last-due-ns"] / 1e9
    return float(tx["last-sent-ns"] / 1e9 + max(unsent, 0))


def aligned(paths: Sequence[Ends]) -> tuple[int, list[list[Json]]]:
    """The width, in the spec's intervals, and each path's rows with both ends' counts."""
    pairs = [(Timeline(e.send["timeline"]), Timeline(e.station["timeline"])) for e in paths]
    width = max(each.width for pair in pairs for each in pair)
    tables = []
    for ends, (sent, seen) in zip(paths, pairs):
        sent.widen(width)
        seen.widen(width)
        rows = zip(sent.rows, itertools.chain(seen.rows, itertools.repeat({})))
        table = [{**at_receiver, **at_sender} for at_sender, at_receiver in rows]
        tables.append(_settled(table, ends.legs[0]))
    return width, tables


def _settled(rows: list[Json], leg: Leg) -> list[Json]:
    """Of a run that did not end, only the rows whose packets both ends have accounted for."""
    if not leg.running:
        return rows
    judged = sum(flow.sent for flow in leg.flows)
    totals = itertools.accumulate(row.get("sent", 0) for row in rows)
    return [
        row
        for row, total in zip(rows, totals)
        if total <= judged and row.get("received", 0) <= row.get("sent", 0)
    ]


def intervals(paths: Sequence[Ends], spec: Spec) -> list[Json]:
    width, tables = aligned(paths)
    seconds = float(width * spec.interval)
    end = max(seconds_of(ends.legs[0], spec) for ends in paths)
    grouped = [list(filter(None, rows)) for rows in itertools.zip_longest(*tables)]
    # A sender that ends a little late leaves a sliver, which joins the row before it.
    if len(grouped) > 1 and end - (len(grouped) - 1) * seconds < seconds / 10:
        grouped[-2:] = [grouped[-2] + grouped[-1]]
    running = any(ends.legs[0].running for ends in paths)
    found = []
    for index, rows in enumerate(grouped):
        start = index * seconds
        last = index == len(grouped) - 1 and not (running and end - start > seconds)
        found.append(_interval(rows, start, end - start if last else seconds, spec))
    return found


def _interval(rows: Sequence[Json], start: float, duration: float, spec: Spec) -> Json:
    sent, received, duplicated, reordered = (
        sum(row.get(key, 0) for row in rows)
        for key in ("sent", "received", "duplicated", "reordered")
    )
    timed = [row for row in rows if row.get("received", 0) > 1]
    spreads = [row["max-delay-ns"] - row["min-delay-ns"] for row in timed]
    return defined(
        {
            "start": round(start, 9),
            "duration": round(duration, 9),
            "sent": sent,
            "received": received,
            "lost": sent - received,
            "duplicated": duplicated,
            "reordered": reordered,
            "throughput": round(8.0 * spec.packet_size * received / duration, 1),
            "jitter": max(row["jitter-ns"] for row in timed) / 1e6 if timed else None,
            "delay-spread-us": max(spreads) / 1000 if timed else None,
        }
    )


def loss_runs(ends: Ends, runs: Sequence[tuple[int, int, int]]) -> Iterator[tuple[int, int, int]]:
    """The receiver's (flow, first, length) runs under the run's flow numbers, and the tails."""
    for flow in ends.legs[0].flows:
        yield from ((flow.number, *run[1:]) for run in runs if run[0] == flow.seen["flow"])
        if flow.tail:
            yield flow.number, flow.seen["expected"], flow.tail


def _sent_s(sequence: int, ends: Ends, spec: Spec) -> float:
    """When it was due, and as much later as the sender was at the start of its interval."""
    timeline = Timeline(ends.send["timeline"])
    late, before = 0.0, 0
    for index, row in enumerate(timeline.rows):
        first = before // spec.parallel
        if first > sequence:
            break
        late = max(float(index * timeline.width * spec.interval) - due_s(first, spec), 0.0)
        before += row.get("sent", 0)
    return due_s(sequence, spec) + late


def outages(paths: Sequence[Ends], spec: Spec) -> list[Json]:
    found: list[Json] = []
    for ends in paths:
        runs = [(run["flow"], run["first"], run["packets"]) for run in ends.station["outages"]]
        for flow, first, packets in loss_runs(ends, runs):
            milliseconds = float(packets * 1000 / spec.packet_rate)
            if packets > 1 and milliseconds >= OUTAGE_WARN_MS:
                offset = _sent_s(first, ends, spec)
                found.append(
                    {
                        "start": utc(ends.legs[0].tx["start-utc-ns"] / 1e9 + offset),
                        "offset-s": offset,
                        "duration-ms": milliseconds,
                        "packets": packets,
                        "flow": flow,
                    }
                )
    longest = sorted(found, key=lambda outage: -outage["packets"])[:MOST_OUTAGES]
    return sorted(longest, key=lambda outage: (outage["offset-s"], outage["flow"]))
