"""Shares a run's duration out among its steps."""

from __future__ import annotations

import time
from fractions import Fraction

from udpmon.model.observation import SenderStep
from udpmon.model.procedure import Point, Step

SHORTEST_STEP_SECONDS = 0.03


class Budget:
    """The duration, counted from the first packet, and what each step costs beyond its own."""

    def __init__(self, seconds: Fraction | float, from_now: bool = False) -> None:
        """`from_now` is for a program whose first steps may get no answer."""
        self._seconds = float(seconds)
        self._previous = time.monotonic()
        self._end = self._previous + self._seconds if from_now else None
        self.round_trip = 0.0
        self.overhead = 0.0

    def record(self, report: SenderStep, sending_seconds: float | None = None) -> None:
        now = time.monotonic()
        if sending_seconds is None:
            sending_seconds = report.stream.elapsed_ns / 1e9 if report.stream else 0.0
        self.round_trip = (report.round_trip_ns or 0) / 1e9
        if self._end is None:
            self.overhead = 2 * self.round_trip  # one to start the step, and one to end it
            began = now - sending_seconds - self.overhead
            self._end = began + self._seconds - Step.drain_seconds
        elif report.status == "ok":
            self.overhead = max(now - self._previous - sending_seconds, 0)
        self._previous = now

    @property
    def left(self) -> float:
        return self._seconds if self._end is None else self._end - time.monotonic()

    def share(self, steps: int) -> float:
        """Seconds of traffic for each of this many more steps."""
        return self.left / steps - self.overhead


def timed(point: Point, seconds: float) -> Step:
    """A step that takes at most this long. Part of the time is kept back for a late sender."""
    count = max(2, round(point.packet_rate * Fraction(seconds - min(seconds / 10, 0.3))))
    return Step(point, count, max(seconds, float(1 / point.packet_rate) + SHORTEST_STEP_SECONDS))
