"""The steps of each measurement. A program yields the next step and is sent the engine's report of
it, so that a ramp can search and a sweep can keep to its time."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from fractions import Fraction
from typing import Generator

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import outcome
from udpmon.foreign.legacy.plan import Plan, Point

STREAM_DRAIN_SECONDS = 0.5
STEP_DRAIN_SECONDS = 0.1
SHORTEST_STEP_SECONDS = 0.03
MOST_STEPS = 400  # keeps a result under 1 MB
RAMP_PERCENTS = (25, 50, 75, 100)
RAMP_STEPS = 12  # the duration is cut into this many
RAMP_RESOLUTION = 1.02
SHORTEST_PING_SPACING = Fraction(1, 1000)


@dataclass(frozen=True)
class Step:
    point: Point
    count: int  # in each flow
    limit_seconds: float  # a sender that is behind stops then
    drain_seconds: float = STEP_DRAIN_SECONDS
    phase: str | None = None
    optional: bool = False  # it is no fault if packets of this size do not pass


Program = Generator[Step, Json, None]


def program(plan: Plan, ip_version: int) -> Program:
    programs = {"stream": _stream, "sweep": _sweep, "ramp": _ramp, "latency": _latency}
    return programs[plan.spec.measurement](plan, ip_version)


def _stream(plan: Plan, ip_version: int) -> Program:
    spec = plan.spec
    count = spec.count or math.ceil(spec.duration * spec.packet_rate)
    if spec.burst_size and not spec.count:
        period = spec.burst_size / spec.packet_rate + spec.burst_gap
        count = min(count, math.ceil(spec.duration / period) * spec.burst_size)
    # A count is a promise, so it gets longer to be kept.
    limit = float(spec.duration) + (2.0 if spec.count else 0.5)
    if spec.burst_size:
        limit += min(float(spec.burst_size / spec.packet_rate), 1.0)
    yield Step(plan.peak(ip_version), count, limit, STREAM_DRAIN_SECONDS)


class _Budget:
    """The duration, counted from the first packet, and what each step costs beyond its own."""

    def __init__(self, seconds: Fraction) -> None:
        self._seconds = float(seconds)
        self._end: float | None = None
        self._previous = time.monotonic()
        self._overhead = 0.0

    def record(self, report: Json) -> None:
        now, streamed = time.monotonic(), report.get("elapsed-ns", 0) / 1e9
        if self._end is None:
            self._overhead = 2 * report.get("round-trip-ns", 0) / 1e9  # to start, and to end
            self._end = now - streamed - self._overhead + self._seconds - STEP_DRAIN_SECONDS
        elif report["status"] == "ok":
            self._overhead = now - self._previous - streamed
        self._previous = now

    def share(self, steps: int) -> float:
        """Seconds of traffic for each of this many more steps."""
        left = self._seconds if self._end is None else self._end - time.monotonic()
        return left / steps - self._overhead


def _timed(point: Point, seconds: float, phase: str | None = None, optional: bool = False) -> Step:
    # Part of the time is kept back for a sender that runs late.
    count = max(2, round(point.packet_rate * Fraction(0.9 * seconds)))
    limit = max(seconds, float(1 / point.packet_rate) + SHORTEST_STEP_SECONDS)
    return Step(point, count, limit, phase=phase, optional=optional)


def _sweep(plan: Plan, ip_version: int) -> Program:
    budget = _Budget(plan.spec.duration)
    points = plan.sweep(ip_version)[:MOST_STEPS]
    for done, point in enumerate(points):
        if budget.share(1) < SHORTEST_STEP_SECONDS:
            return
        seconds = max(budget.share(len(points) - done), SHORTEST_STEP_SECONDS)
        budget.record((yield _timed(point, seconds, optional=point.size > plan.spec.packet_size)))


def _latency(plan: Plan, ip_version: int) -> Program:
    budget = _Budget(plan.spec.duration)
    ceiling = plan.wire_rate(plan.peak(ip_version), ip_version)
    sizes = plan.sizes(ip_version)
    for done, size in enumerate(sizes):
        seconds = max(budget.share(len(sizes) - done), SHORTEST_STEP_SECONDS)
        rate = min(ceiling / (8 * (size + plan.overhead(ip_version))), 1 / SHORTEST_PING_SPACING)
        count = math.ceil(rate * Fraction(seconds))
        optional = size > plan.spec.packet_size
        budget.record((yield Step(Point(size, rate), count, seconds, optional=optional)))


class _Search:
    """Closes in on the highest packet rate that passes."""

    def __init__(self, ceiling: Fraction, loss_limit: float) -> None:
        self._floor = ceiling / 1000
        self._loss_limit = loss_limit
        self._passed: list[Fraction] = []
        self.failed: Fraction | None = None  # the lowest
        self._hints: list[Fraction] = []
        self._doubted: set[Fraction] = set()

    def record(self, rate: Fraction, report: Json) -> bool:
        """Returns False if a host spoilt the step, which then deserves one more try."""
        limit = outcome.limit_met(report, self._loss_limit)
        if limit == "host" and rate not in self._doubted:
            self._doubted.add(rate)
            return False
        if limit is None:
            self._passed.append(rate)
            return True
        self.failed = min(rate, self.failed or rate)
        seen = report.get("outcome", {})
        if seen.get("span-ns", 0) > 0:
            # What came through an overload is close to the answer.
            carried = Fraction((seen["received"] - 1) * 10**9, seen["span-ns"])
            if carried < 0.97 * rate:
                self._hints = [carried * 99 / 100, carried * 1008 / 1000]
        return True

    def next_rate(self) -> Fraction | None:
        high = self.failed
        if high is None or high < self._floor:
            return None
        low = max((rate for rate in self._passed if rate < high), default=Fraction(0))
        if high <= low * RAMP_RESOLUTION:
            return None
        while self._hints:
            hint = self._hints.pop(0)
            if low * 1.002 < hint < high:
                return hint
        return (low + high) / 2


def _ramp(plan: Plan, ip_version: int) -> Program:
    spec = plan.spec
    top = plan.ceiling(spec.packet_size, ip_version)
    budget = _Budget(spec.duration)
    search = _Search(top.packet_rate, spec.loss_warn)
    seconds = float(spec.duration) / RAMP_STEPS
    reserve = 2 if spec.overload else 1

    def attempt(rate: Fraction, phase: str, length: float) -> Program:
        while True:
            length = min(length, budget.share(reserve))
            if length < seconds / 2 or rate * length < 1:
                return
            report = yield _timed(Point(top.size, rate), length, phase)
            budget.record(report)
            if search.record(rate, report):
                return

    for percent in RAMP_PERCENTS:
        if search.failed is None:
            yield from attempt(top.packet_rate * percent / 100, "step", seconds)
    if search.failed is None:
        # A short step cannot show rare loss. Half the rest is kept for a search.
        yield from attempt(top.packet_rate, "step", budget.share(2))
    for _ in range(2 * RAMP_STEPS):
        rate = search.next_rate()
        if rate is not None:
            yield from attempt(rate, "search", seconds)
    if spec.overload:
        length = max(min(seconds, budget.share(1)), SHORTEST_STEP_SECONDS)
        yield _timed(plan.overload(ip_version), length, "overload")
