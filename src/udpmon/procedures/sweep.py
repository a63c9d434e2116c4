"""A sweep sends a short step at each of several packet sizes and rates."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Sequence

from udpmon.analysis import trials, verdict
from udpmon.model.budget import SHORTEST_STEP_SECONDS, Budget, timed
from udpmon.model.finding import inconclusive, note, passed
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement, Point, Procedure, Program
from udpmon.model.state import State

SIZES = (256, 512, 1024, 1452, 4000, 8040)
PERCENTS = (5, 10, 20, 30, 45, 60, 80, 100)
STEP_SECONDS = 0.3  # a short sweep has fewer rates, rather than shorter steps than this
USEFUL_STEP_SECONDS = 0.12  # likewise on a long path, where steps cost round trips
OVERTIME_SECONDS = 2.0  # lets the last size reach the ceiling on a very long path
MOST_STEPS = 400  # keeps a result under 1 MB


def _curves(plan: Plan) -> list[list[Point]]:
    """The points of each size, the slowest first."""
    sizes = plan.sizes(SIZES)
    room = int(plan.spec.duration / STEP_SECONDS / len(sizes))
    stride = math.ceil(len(PERCENTS) / max(room, 1))
    curves = []
    for size in sizes:
        top = plan.ceiling(size).packet_rate
        rates = [10**6 / spacing for spacing in plan.spec.spacings] or [
            top * percent / 100 for percent in sorted(PERCENTS[::-stride])
        ]
        curves.append([Point(size, rate) for rate in rates if rate <= top])
    return list(filter(None, curves))


def _spread(points: Sequence[Point], count: int) -> list[Point]:
    """So many of them, evenly spread, always with the last."""
    return [points[math.ceil(len(points) * i / count) - 1] for i in range(1, count + 1)]


class Sweep(Procedure):
    name = "sweep"
    keys = frozenset({"mode", "spacings", "packet-sizes"})
    default_seconds = Fraction(30)
    least_seconds = Fraction(3)
    seeks_limit = True
    keeps_gap_histograms = False  # Hundreds of them would serve nobody.

    def peak(self, plan: Plan) -> Point:
        points = [curve[-1] for curve in _curves(plan)] or [plan.ceiling(plan.spec.packet_size)]
        return max(points, key=plan.wire_rate)

    def steps(self, plan: Plan) -> Program:
        budget, curves, done = Budget(plan.spec.duration), _curves(plan), 0
        least = SHORTEST_STEP_SECONDS if plan.spec.spacings else -OVERTIME_SECONDS
        while curves:
            points = curves.pop(0)
            while points and done < MOST_STEPS and budget.share(1) >= least:
                if plan.spec.spacings:
                    seconds = budget.share(len(points) + sum(map(len, curves)))
                else:
                    points, seconds = self._fitted(points, curves, budget)
                point = points.pop(0)
                step = timed(point, max(seconds, SHORTEST_STEP_SECONDS))
                budget.record((yield replace(step, optional=point.size > plan.spec.packet_size)))
                done += 1

    def _fitted(
        self, points: list[Point], later: list[list[Point]], budget: Budget
    ) -> tuple[list[Point], float]:
        """The rest of a curve, thinned so that every size gets its turn, and each step's time."""
        overhead = max(2 * budget.round_trip + 0.05, budget.overhead - budget.round_trip)
        left = budget.left - len(later) * budget.round_trip  # Each new size is probed.
        steps = len(points) + sum(map(len, later))
        fitting = left / (overhead + USEFUL_STEP_SECONDS)
        if fitting >= steps:
            return points, left / steps - overhead
        count = max(min(round(len(points) * fitting / steps), int(fitting) - len(later)), 1)
        return _spread(points, count), USEFUL_STEP_SECONDS

    def judge(
        self, path: ObservedPath, paths: Sequence[ObservedPath], plan: Plan
    ) -> Judgement | None:
        if not path.legs:
            return None
        tried = [trials.of_leg(leg, plan) for leg in path.legs]
        limits = trials.limits(tried, plan.spec.loss_warn)
        parts = [trials.judge_step(*each, plan) for each in zip(path.legs, tried, limits)]
        totals, _ = trials.totals(path.legs, tried)
        received = [part.figures.rates for part in parts if part.figures and part.figures.rates]
        totals.rates = max(received, key=lambda rates: rates.wire_rate, default=None)

        by_rate = sorted(zip(tried, parts), key=lambda pair: pair[0].wire_rate)
        leads = [trials.lead_finding(*pair) for pair in by_rate]
        slowest = {each.state: each for each in reversed(leads) if each.state != State.PASS}
        judgement = Judgement(trials.measurement(path.legs, parts, totals), list(slowest.values()))
        self._add_points_left_out(judgement, path, plan)
        if not judgement.findings:
            top = trials.described(max(tried, key=lambda trial: trial.wire_rate))
            judgement.findings = [
                *verdict.too_short(totals.packets.sent, plan.spec),
                passed("sweep-passed", steps=len(parts), step=top),
            ]
        return judgement

    def _add_points_left_out(self, judgement: Judgement, path: ObservedPath, plan: Plan) -> None:
        curves, last = _curves(plan), path.last_step
        left = sum(map(len, curves)) - len(path.legs)
        if left <= 0 or not last or last.status != "ok" or path.legs[-1].running:
            return
        sent = {(leg.tx.size, leg.tx.packet_rate) for leg in path.legs}
        tops = {(curve[-1].size, float(curve[-1].packet_rate)) for curve in curves}
        if tops <= sent and not plan.spec.spacings:
            judgement.notes.append(note("sweep-thinned", points=left))
        else:
            judgement.findings.append(inconclusive("sweep-points-left-out", points=left))
            judgement.partial = True
