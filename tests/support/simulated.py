"""Runs a procedure against a path that is a few formulas, on a clock that is a number.

The model sends every packet on time, and makes both ends' reports from what became of each.
"""

import itertools
import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from typing import Callable, Optional
from unittest import mock

from support import live
from udpmon.model import budget, plan
from udpmon.model import observation as seen
from udpmon.model.timeline import Timeline
from udpmon.run.supervisor import blank_observation
from udpmon.views.results import merged


@dataclass
class Path:
    """Rates are bit/s on the wire, and times are seconds."""

    rate: float = float("inf")
    bucket: float = 0.0  # of a policer at that rate
    queue: float = 0.0  # of a shaper at that rate
    loss: float = 0.0
    down: Callable[[float], bool] = lambda time: False
    wander: Callable[[float], float] = lambda time: 0.0
    round_trip: float = 0.001
    largest: Optional[int] = None
    seed: int = 0
    sender: float = float("inf")  # the fastest that the sender can go

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.free_at = float("-inf")  # when the bottleneck has sent all that it took

    def arrival(self, time, bits):
        if self.down(time) or self.random.random() < self.loss:
            return None
        wait = max(self.free_at - time, 0)
        if wait > self.bucket + self.queue + bits / self.rate:
            return None
        self.free_at = time + wait + bits / self.rate
        return time + (wait if self.queue else 0) + self.wander(time)


class Run:
    def __init__(self, spec, path):
        self.plan, self.path, self.now = plan.build(spec), path, 0.0
        self.sent, self.received, self.probed = [], [], 0
        with mock.patch.object(budget, "time", self):
            program, report = self.plan.procedure.steps(self.plan), None
            while report is None or report.status == "ok":
                try:
                    step = program.send(report)
                except StopIteration:
                    break
                report = self._perform(step)
                self.sent.append(report)
        blank = replace(blank_observation(bytes(16), 1.8e9), ip_version=4)
        facts = seen.EndpointFacts(buffer_asked=1 << 22, buffer_granted=1 << 22)
        station = seen.Station(self.received, Timeline.empty(), [])
        observations = [
            replace(blank, send=seen.Sending(self.sent, Timeline.empty(), facts)),
            replace(blank, receive=seen.Receiving([station], facts)),
        ]
        self.result = live.checked(json.dumps(merged(spec, observations)))

    def monotonic(self):
        return self.now

    def _perform(self, step):
        path, size = self.path, step.point.size
        report = seen.SenderStep(
            *(len(self.sent), "ok", False, size, float(step.point.packet_rate), step.count),
            *(step.phase, step.confirms, step.optional, True, True),
            round_trip_ns=round(path.round_trip * 1e9),
        )
        if path.largest and size > path.largest:
            return replace(report, status="too-large", size_passed=False)
        self.now += path.round_trip * (size > self.probed)
        self.probed = max(self.probed, size)
        return self._ping(report) if step.pings else self._stream(report, step)

    def _ping(self, report):
        answered = sum(self.path.random.random() >= self.path.loss for _ in range(report.count))
        trip = self.path.round_trip
        self.now += report.count / report.packet_rate + trip
        self.now += 0.5 if answered < report.count else 0
        bins = [(report.round_trip_ns, answered)]
        return replace(report, pings=seen.Pings(report.count, answered, 0, bins[0][0], bins))

    def _stream(self, report, step):
        start = self.now + self.path.round_trip
        bits, gap, count = 8 * (report.size + 66), 1 / report.packet_rate, step.count
        due, gap = round((count - 1) * gap * 1e9), max(gap, bits / self.path.sender)
        fates = [self.path.arrival(start + number * gap, bits) for number in range(count)]
        times = [(number, at) for number, at in enumerate(fates) if at is not None]
        last = round((count - 1) * gap * 1e9)
        span = round((times[-1][1] - times[0][1]) * 1e9) if times else 0
        self.now = max(start + count * gap, times[-1][1] if times else 0) + self.path.round_trip
        self.now += 0.02 if len(times) == count else 0.1

        expected = times[-1][0] + 1 if times else 0
        groups = itertools.groupby(fates[:expected], lambda fate: fate is None)
        runs = sorted(Counter(len(list(group)) for lost, group in groups if lost).items())
        flow = seen.FlowSeen(0, expected, len(times), 0, 0, 0, 0, 1 << 20, 0, [], runs)
        if len(times) > 1:
            delays = [at - number * gap for number, at in times]
            flow.gaps = seen.Gaps(len(times) - 1, span, 0.0, 1, 1, 0, 1, 1, 0, 0)
            flow.delay = seen.Delay(0, [(round((max(delays) - min(delays)) * 1e9), len(times))])
        self.received.append(
            seen.ReceiverStep(report.step, True, last, 0, 0, 0, 0, 1, 0, [0], [64], [flow])
        )
        sent = seen.Sent(
            *([seen.FlowSent(count, 0)], round((1.8e9 + start) * 1e9), last, 0, count, count - 1),
            *(due, last, 0, 0, 0, 1, 0, "none"),
            outcome=seen.Outcome(len(times), 0, span),
        )
        stride = max(round(len(times) * min(1 / 16, 0.25e9 / last)), 1)
        sent.statuses = [(times[i][0] + 1, i + 1) for i in range(stride, len(times), stride)]
        return replace(report, stream=sent)
