"""A latency test measures round trips with requests of several sizes."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Sequence

from udpmon.analysis import histograms, location
from udpmon.analysis.location import Attribution, Cause
from udpmon.model.budget import Budget
from udpmon.model.finding import Finding, finding, inconclusive, note, passed
from udpmon.model.observation import Pings
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement, Point, Procedure, Program, Step
from udpmon.model.result import Figures, Latency, Measurement, Packets, RoundTrips
from udpmon.model.state import State

SIZES = (64, 256, 512, 1024, 1452, 4000, 8040)
MOST_PER_SECOND = Fraction(1000)
# On a long path, waiting for answers takes most of the duration. Each size still gets this long,
# and the run may then take a part of the time that its slot has for setting up.
USEFUL_STEP_SECONDS = 0.25
OVERTIME_SECONDS = 4.0


def line_through(points: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The least-squares slope and intercept."""
    mean_x = sum(x for x, _ in points) / len(points)
    mean_y = sum(y for _, y in points) / len(points)
    spread = sum((x - mean_x) ** 2 for x, _ in points)
    slope = sum((x - mean_x) * (y - mean_y) for x, y in points) / spread
    return slope, mean_y - slope * mean_x


def _row(size: int, pings: Pings) -> RoundTrips:
    row, bins = RoundTrips(size, pings.sent, pings.received), pings.round_trips
    if bins:
        row.min_us = pings.min_ns / 1000
        row.median_us = histograms.percentile(bins, 500) / 1000
        row.p99_us = histograms.percentile(bins, 990) / 1000
        row.max_us = bins[-1][0] / 1000
        row.histogram = histograms.logarithmic(bins, 16, 1000)
    return row


def _summary(rows: list[RoundTrips]) -> Latency:
    answered = [row for row in rows if row.received]
    if not answered:
        return Latency(rows)
    lowest = min(row.min_us or 0.0 for row in answered)
    latency = Latency(rows, lowest, answered[0].median_us, answered[0].p99_us)
    if len(answered) > 1:
        slope, intercept = line_through([(row.packet_size, row.min_us or 0) for row in answered])
        latency.slope_ns_per_byte, latency.intercept_us = slope * 1000, intercept
    return latency


def _finding(packets: Packets, blame: Attribution, latency: Latency, plan: Plan) -> Finding:
    unanswered = note("unanswered", lost=packets.lost, sent=packets.sent, share=packets.loss)
    for state, limit in ((State.FAIL, plan.spec.loss_fail), (State.WARN, plan.spec.loss_warn)):
        if blame.path > limit * packets.sent:
            return finding(state, "requests-lost", unanswered=unanswered)
    if packets.lost > plan.spec.loss_warn * packets.sent or not packets.received:
        at_hosts = blame.lost - blame.path
        return inconclusive("requests-lost-at-hosts", unanswered=unanswered, packets=at_hosts)
    return passed(
        "round-trip",
        least_ms=(latency.min_us or 0) / 1000,
        median_ms=(latency.median_us or 0) / 1000,
    )


class LatencyTest(Procedure):
    name = "latency"
    keys = frozenset({"packet-sizes"})
    least_seconds = Fraction(1)
    least_packet_size = 64

    def peak(self, plan: Plan) -> Point:
        return plan.ceiling(plan.spec.packet_size)

    def steps(self, plan: Plan) -> Program:
        budget, sizes = Budget(plan.spec.duration), plan.sizes(SIZES)
        least = min(USEFUL_STEP_SECONDS, float(plan.spec.duration) / len(sizes) / 2)
        for done, size in enumerate(sizes):
            # At worst a step waits a round trip for its probe, and then for a lost answer.
            longest_wait = 2 * budget.round_trip + 0.5
            if budget.left + OVERTIME_SECONDS < least + longest_wait:
                return
            seconds = max(budget.share(len(sizes) - done), least)
            ceiling = plan.wire_rate(plan.peak) / (8 * (size + plan.overhead))
            rate = min(ceiling, MOST_PER_SECOND)
            count = math.ceil(rate * Fraction(seconds))
            optional = size > plan.spec.packet_size
            report = yield Step(Point(size, rate), count, seconds, pings=True, optional=optional)
            budget.record(report, seconds)

    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        steps = [(step, step.pings) for step in path.sender_steps if step.pings and step.pings.sent]
        if not steps:
            return None
        blames = []
        for step, pings in steps:
            port = location.port_suspect(Cause.SENDER_PORT, step, 1)
            port = port._replace(packets=max(port.packets - pings.refused, 0))
            lost, at_sender = pings.sent - pings.received, pings.refused + pings.drops
            blames.append(location.attribute(lost, at_sender, pings.peer_drops, [port]))
        blame = location.summed(blames)
        latency = _summary([_row(step.size, pings) for step, pings in steps])
        rows = latency.json
        packets = Packets.counted(sum(r.sent for r in rows), sum(r.received for r in rows))
        judgement = Judgement(
            Measurement(Figures(packets, blame.location), latency=latency),
            [_finding(packets, blame, latency, plan)],
        )
        left_out = tuple(plan.sizes(SIZES)[len(path.sender_steps) :])
        if left_out and path.sender_steps[-1].status == "ok":
            judgement.notes.append(note("latency-sizes-left-out", sizes=left_out))
        return judgement
