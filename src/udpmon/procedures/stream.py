"""A stream sends one rate for the whole duration, on one path or on several at once.

pScheduler's methods load this for nearly every spec, so it imports the analysis only to judge.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Sequence

from udpmon.model.procedure import Judgement, Point, Procedure, Program, Step

if TYPE_CHECKING:
    from udpmon.model.finding import Finding
    from udpmon.model.pairing import ObservedPath
    from udpmon.model.plan import Plan
    from udpmon.model.spec import Spec

DRAIN_SECONDS = 0.5


def packets_in_each_flow(spec: Spec) -> int:
    count = spec.count or math.ceil(spec.duration * spec.packet_rate)
    if spec.burst_size and not spec.count:
        period = spec.burst_size / spec.packet_rate + spec.burst_gap
        count = min(count, math.ceil(spec.duration / period) * spec.burst_size)
    return count


def only_step(spec: Spec) -> Step:
    # A sender that is behind gets extra time, and more if the spec asks for an exact count.
    limit = float(spec.duration) + (2.0 if spec.count else 0.5)
    if spec.burst_size:
        limit += min(float(spec.burst_size / spec.packet_rate), 1.0)
    point = Point(spec.packet_size, spec.packet_rate)
    return Step(point, packets_in_each_flow(spec), limit, DRAIN_SECONDS)


class Stream(Procedure):
    name = "stream"
    keys = frozenset(
        {
            "mode",
            "count",
            "parallel",
            "burst-size",
            "other-sources",
            "bidirectional",
            "disk",
            "launch-time",
        }
    )
    least_seconds = Fraction(1, 10)
    continuous = True

    def peak(self, plan: Plan) -> Point:
        return Point(plan.spec.packet_size, plan.spec.packet_rate)

    def warnings(self, plan: Plan) -> list[Finding]:
        from udpmon.analysis import verdict

        return verdict.too_short(packets_in_each_flow(plan.spec) * plan.spec.parallel, plan.spec)

    def steps(self, plan: Plan) -> Program:
        yield only_step(plan.spec)

    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        from udpmon.analysis import streams

        return streams.judge(path, paths, plan)

    def total(self, judged: Sequence[tuple[ObservedPath, Judgement]], plan: Plan) -> Judgement:
        from udpmon.analysis import streams

        return streams.total(judged, plan) or super().total(judged, plan)
