"""The per-packet logs of a stream, as rows of whole numbers and times."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.analysis import timeline
from udpmon.base.jsonio import utc
from udpmon.model.observation import Outage, Receiving
from udpmon.model.pairing import Leg, Observations, pair
from udpmon.model.plan import build
from udpmon.model.spec import Spec

Row = Sequence[object]


def _legs(spec: Spec, observations: Observations) -> list[tuple[Leg, Receiving]]:
    paths = pair(build(spec), observations)
    return [(path.legs[0], path.receive) for path in paths if path.legs and path.receive]


def packet_times(spec: Spec, observations: Observations) -> Iterator[Row]:
    """First copies in order of arrival. Each time is Unix nanoseconds on its own host's clock."""
    yield "flow", "sequence", "sent_ns", "received_ns", "delay_ns", "ipdv_ns"
    for leg, receive in _legs(spec, observations):
        numbers = {flow.seen.flow: flow.number for flow in leg.flows}
        start, offset = leg.sent.start_utc_ns, receive.facts.utc_offset_ns or 0
        times = {
            (numbers[flow], sequence): (start + sent, offset + arrived)
            for flow, sequence, sent, arrived in receive.times
            if flow in numbers
        }
        for (flow, sequence), (sent, arrived) in times.items():
            before = times.get((flow, sequence - 1))
            change = arrived - sent - (before[1] - before[0]) if before else ""
            yield flow, sequence, sent, arrived, arrived - sent, change


def lost_packets(spec: Spec, observations: Observations) -> Iterator[Row]:
    """One row for each run of lost packets."""
    yield "flow", "first_sequence", "packets", "due_s", "due_utc"
    for leg, receive in _legs(spec, observations):
        for run in timeline.loss_runs(leg, (Outage(*row[:3]) for row in receive.lost)):
            due = timeline.due_s(run.first, spec)
            when = utc(leg.sent.start_utc_ns / 1e9 + due)
            yield run.flow, run.first, run.packets, f"{due:.9f}", when
