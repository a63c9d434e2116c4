"""The per-packet logs of a stream, as rows of whole numbers and times."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from udpmon.analysis import legs, timeline
from udpmon.base.jsonio import utc
from udpmon.model.plan import build
from udpmon.model.spec import Spec

Row = Sequence[object]


def _paths(spec: Spec, results: Sequence[Any]) -> list[legs.Ends]:
    paired = legs.pair(build(spec), [result or {} for result in results])
    return [ends for ends in paired if ends.legs]


def packet_times(spec: Spec, results: Sequence[Any]) -> Iterator[Row]:
    """First copies in order of arrival. Each time is Unix nanoseconds on its own host's clock."""
    yield "flow", "sequence", "sent_ns", "received_ns", "delay_ns", "ipdv_ns"
    for ends in _paths(spec, results):
        (leg,) = ends.legs
        numbers = {flow.seen["flow"]: flow.number for flow in leg.flows}
        start, offset = int(leg.tx["start-utc-ns"]), int(ends.receive["utc-offset-ns"])
        times = {
            (numbers[flow], int(sequence)): (start + sent, offset + arrived)
            for flow, sequence, sent, arrived in ends.receive.get("times", ())
            if flow in numbers
        }
        for (flow, sequence), (sent, arrived) in times.items():
            before = times.get((flow, sequence - 1))
            change = arrived - sent - (before[1] - before[0]) if before else ""
            yield flow, sequence, sent, arrived, arrived - sent, change


def lost_packets(spec: Spec, results: Sequence[Any]) -> Iterator[Row]:
    """One row for each run of lost packets."""
    yield "flow", "first_sequence", "packets", "due_s", "due_utc"
    for ends in _paths(spec, results):
        start = ends.legs[0].tx["start-utc-ns"] / 1e9
        runs = [(row[0], int(row[1]), int(row[2])) for row in ends.receive.get("lost", ())]
        for flow, first, packets in timeline.loss_runs(ends, runs):
            due = timeline.due_s(first, spec)
            yield flow, first, packets, f"{due:.9f}", utc(start + due)
