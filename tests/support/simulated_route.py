"""A diagnosis of a chain of simulated links, with routers between them that answer probes."""

import itertools
import json
import statistics
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Callable, Optional
from unittest import mock

from support import live, simulated
from udpmon.model import budget, plan
from udpmon.model import observation as seen
from udpmon.model.load import load
from udpmon.model.timeline import Timeline
from udpmon.run.supervisor import blank_observation
from udpmon.views.results import merged

FIRST_PORT = 40000
OVERHEAD = 66


@dataclass
class Link(simulated.Path):
    """The router at its far end sends at most `answers` errors a second."""

    answers: float = float("inf")
    bit_errors: float = 0.0
    port_loss: Callable[[int], float] = lambda port: 0.0
    loss_back: float = 0.0
    tokens: float = field(default=6.0, init=False)
    asked_at: float = field(default=0.0, init=False)

    def crossing(self, time, size, port) -> Optional[float]:
        bits = 8 * (size + OVERHEAD)
        kept = (1 - self.bit_errors) ** bits * (1 - self.port_loss(port))
        if size > (self.largest or size) or self.random.random() >= kept:
            return None
        return self.arrival(time, bits)

    def will_answer(self, time):
        self.tokens = min(self.tokens + min(self.answers, 1e9) * (time - self.asked_at), 6)
        self.asked_at = time
        if self.answers == 0 or (self.tokens < 1 and self.answers < 1e9):
            return False
        self.tokens -= 1
        return True


def address(number):
    """Of the sender (0), a router, or the receiver. Link k ends at number k + 1."""
    return f"192.0.2.{number + 1}"


class Diagnosis:
    def __init__(self, links, round_trip=0.001, seed=0, **keys):
        for number, link in enumerate(links):
            link.random.seed(f"{seed} {number}")
        raw = {"source": address(0), "dest": address(len(links)), "measurement": "diagnose"}
        spec = load(
            {"schema": 2, **raw, **({} if "mode" in keys else {"bandwidth": "10M"}), **keys}
        )
        self.plan, self.links, self.round_trip = plan.build(spec), links, round_trip
        self.now, self.ordered, self.sent, self.greeted = 0.0, [], [], False
        self.station = seen.Station([], Timeline.empty(), [])
        with mock.patch.object(budget, "time", self):
            program, report = self.plan.procedure.steps(self.plan), None
            while step := _next(program, report):
                report = self._perform(step)
                self.ordered.append(step)
                self.sent.append(report)
        blank = replace(blank_observation(bytes(16), 1.8e9), ip_version=4)
        near = seen.EndpointFacts(address(0), peer=address(len(links)))
        far = seen.EndpointFacts(port=5890, buffer_asked=1 << 22, buffer_granted=1 << 22)
        observations = [
            replace(blank, send=seen.Sending(self.sent, Timeline.empty(), near)),
            replace(blank, receive=seen.Receiving([self.station if self.greeted else None], far)),
        ]
        self.result = live.checked(json.dumps(merged(spec, observations)))
        self.faults = self.result.get("diagnosis", {}).get("faults")

    def monotonic(self):
        return self.now

    def _travel(self, time, size, port, hops=None):
        for link in self.links[:hops]:
            time = None if time is None else link.crossing(time, size, port)
        return time

    def _comes_back(self, hops=None):
        return all(link.random.random() >= link.loss_back for link in self.links[:hops])

    def _perform(self, step):
        size, port = step.point.size, FIRST_PORT + step.port
        report = seen.SenderStep(len(self.sent), "ok", False, size, float(step.point.packet_rate))
        report = replace(report, count=step.count, phase=step.phase, hop_rate=step.hop_rate)
        report.source_port = port
        if step.trace:
            _, report.hops = self._send(step, port, [], step.count / step.hop_rate)
            self.now += step.count / step.hop_rate + step.drain_seconds
            return report
        for _ in range(15):
            self.now += 0.01
            if self._travel(self.now, 128, port) is not None:
                break
            self.now += 0.09
        else:
            return replace(report, status="no-answer", answered=self.greeted)
        self.greeted = report.answered = True
        report.round_trip_ns = round(self.round_trip * 1e9)
        self.now += self.round_trip
        largest = min(link.largest or size for link in self.links)
        if largest < size:
            self.now += 3
            return replace(report, status="too-large", largest_size=largest)
        return self._ping(report, port) if step.pings else self._stream(report, step, port)

    def _ping(self, report, port):
        times = (self.now + number / report.packet_rate for number in range(report.count))
        echoes = sum(self._travel(time, report.size, port) is not None for time in times)
        back = sum(self._comes_back() for _ in range(echoes))
        self.now += report.count / report.packet_rate + self.round_trip
        return replace(report, pings=seen.Pings(report.count, back, 0, 1, [(1, back)], echoes))

    def _send(self, step, port, offsets, seconds):
        """The arrival time of each packet of the stream, and what became of the probes."""
        rounds = range(round(seconds * step.hop_rate))
        probes = [
            ((turn + place / len(step.hops)) / step.hop_rate, hop)
            for turn in rounds
            for place, hop in enumerate(step.hops)
        ]
        fates, trips, last = [], {hop: [] for hop in step.hops}, len(self.links)
        for offset, hop in sorted([*((offset, 0) for offset in offsets), *probes]):
            left = self.now + offset
            came = self._travel(left, step.point.size, port, hop or None)
            if not hop:
                fates.append(came)
            elif came is not None and (hop >= last or self.links[hop - 1].will_answer(left)):
                trips[hop] += [round((came - left + self.round_trip) * 1e9)] * self._comes_back(hop)
        rows = [
            seen.HopProbes(hop, len(rounds), len(ns), address(min(hop, last)), min(ns))
            if ns
            else seen.HopProbes(hop, len(rounds), 0)
            for hop, ns in trips.items()
        ]
        for row in filter(lambda row: row.answered, rows):
            row.median_ns, row.reached = round(statistics.median(trips[row.hop])), row.hop >= last
        return fates, rows or None

    def _stream(self, report, step, port):
        count, (length, rest) = step.count, step.burst or (step.count, 0)
        offsets = [n / report.packet_rate + n // length * rest for n in range(count)]
        fates, report.hops = self._send(step, port, offsets, offsets[-1])
        came = [(n, at - self.now) for n, at in enumerate(fates) if at is not None]
        expected, last = came[-1][0] + 1 if came else 0, round(offsets[-1] * 1e9)
        span = round((came[-1][1] - came[0][1]) * 1e9) if came else 0

        groups = itertools.groupby(range(count), lambda number: fates[number] is None)
        runs = [(run[0], len(run)) for run in (list(group) for lost, group in groups if lost)]
        long = [(n, size) for n, size in runs if size >= max(10, report.packet_rate / 100)]
        lengths = sorted(Counter(size for n, size in runs if n < expected).items())
        flow = seen.FlowSeen(0, expected, len(came), 0, 0, 0, 0, 1 << 20, 0, [], lengths)
        if len(came) > 1:
            delays = [round((at - offsets[n]) * 1e5) * 10_000 for n, at in came]
            least = min(delays)
            flow.gaps = seen.Gaps(len(came) - 1, span, 0.0, 1, 1, 0, 1, 1, 0, 0)
            flow.delay = seen.Delay(0, sorted(Counter(each - least for each in delays).items()))
        self.station.outages += [
            seen.Outage(0, *run, report.step) for run in long if run[0] < expected
        ]
        self.station.steps.append(
            seen.ReceiverStep(report.step, True, last, 0, 0, 0, 0, 1, 0, [0], [64], [flow])
        )
        in_outages = sum(size for _, size in long)
        sent = seen.Sent(
            *([seen.FlowSent(count, 0)], round((1.8e9 + self.now) * 1e9), last, 0, count),
            *(count - 1, last, last, 0, 0, 0, 1, 0, "none"),
            outcome=seen.Outcome(len(came), 0, span, None, len(runs), len(long), in_outages),
        )
        stride = max(round(len(came) * min(1 / 16, 0.25e9 / last)), 1)
        sent.statuses = [(came[i][0] + 1, i + 1) for i in range(stride, len(came), stride)]
        self.now += max(offsets[-1], came[-1][1] if came else 0) + self.round_trip + 0.1
        return replace(report, stream=sent)


def _next(program, report):
    try:
        return program.send(report)
    except StopIteration:
        return None
