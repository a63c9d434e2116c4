"""What the loss in a diagnosis follows: the rate, the source port, the packet size, or none.

Each test compares steps that differ in one thing. A passing event strikes only one step, so every
conclusion needs the same from two.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, Sequence

from udpmon.analysis import pacing
from udpmon.analysis.chance import Count, pooled
from udpmon.analysis.samples import WANDER_NS, Sample

# The chance of seeing a difference where there is none. Ports are many, so theirs is smaller.
RISK = 1e-3
PORT_RISK = 1e-6
# A bad port loses at least this many times the share that a good one does.
PORT_CONTRAST = 2
# A step is calm if it is this far below what came through an overload.
CALM_BELOW = 0.9
# A sender that manages less than the first share of the rate has not tested it. Stalls alone can
# cause that, so it is named as a fault only below the second.
HELD = 0.98
TOO_SLOW = 0.9
# A step of bursts has this many.
BURSTS = 5


class PortSplit(NamedTuple):
    worst: int
    best: int
    bad: list[int]
    good: list[int]


def scattered(samples: Sequence[Sample]) -> Count:
    return pooled(sample.scattered for sample in samples)


def is_the_paths(samples: Sequence[Sample]) -> bool:
    """Whether it is beyond our own bursts to explain the scattered loss of these steps."""
    return 3 * sum(sample.in_bursts for sample in samples) < 2 * scattered(samples).lost


def achieved_rate(sample: Sample) -> float:
    """On the wire, as far as the two hosts let it through."""
    trial, sent = sample.trial, sample.trial.sent
    kept = sent.packets - (trial.blame.lost - trial.blame.path - sample.in_bursts)
    own_queue_ns = min(pacing.own_queue_ns(sample.step, sample.step.packet_rate), trial.stretch_ns)
    late_ns = sent.last_sent_ns - sent.last_due_ns - min(sent.longest_stall_ns, WANDER_NS)
    seconds = (
        sent.packets / sample.step.packet_rate + (max(late_ns, 0) + max(own_queue_ns, 0)) / 1e9
    )
    return trial.wire_rate * kept / sample.step.packet_rate / seconds


class Symptoms:
    def __init__(self, samples: Sequence[Sample], loss_limit: float) -> None:
        self.samples, self._loss_limit = list(samples), loss_limit
        # The steps at the full rate, with no probes beside them.
        self.loads = self.of_phase("load")
        self.size = self.loads[-1].step.size if self.loads else 0

    def of_phase(self, phase: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.step.phase == phase]

    # The hosts.

    def is_spoilt(self, sample: Sample, least_share: float = HELD) -> bool:
        blame = sample.trial.blame
        # Where any packet may be lost, some in every burst are.
        by_hosts = blame.lost - blame.path - sample.in_bursts * self.loses
        lossy = by_hosts > self._loss_limit * sample.trial.sent.packets
        return lossy or achieved_rate(sample) < least_share * sample.trial.wire_rate

    @property
    def spoilt(self) -> list[Sample]:
        """The loads that a host could not carry, if that was the rule."""
        spoilt = [load for load in self.loads if self.is_spoilt(load, TOO_SLOW)]
        return spoilt if len(spoilt) == len(self.loads) > 1 and not self.overloaded else []

    # The rate.

    def is_strained(self, sample: Sample) -> bool:
        """It ended with lasting loss, or with a queue. Only a calm step can tell why."""
        late = sample.late
        return sample.queue_grew or (late.events >= 5 and late.share > self._loss_limit)

    def calm_beside(self, load: Sample) -> list[Sample]:
        return [
            sample
            for sample in self.of_phase("calm")
            if sample.port == load.port
            and sample.trial.wire_rate < CALM_BELOW * load.sustained_rate
        ]

    def may_be_bursts(self, load: Sample) -> bool:
        """Our own bursts could explain its loss, and none as long have been seen to pass."""
        harmless = (
            4 * each.scattered.share < load.late.share
            for each in self.of_phase("burst")
            if each.trial.wire_rate > load.trial.wire_rate
        )
        return 2 * load.in_bursts > load.scattered.lost and not any(harmless)

    def overloads(self, load: Sample) -> bool:
        calm = self.calm_beside(load)
        if not calm or not self.is_strained(load):
            return False
        if load.queue_grew and not all(sample.queue_grew for sample in calm):
            return True
        lossier = load.late.exceeds(scattered(calm), RISK / 10, times=1.2)
        return lossier and not self.may_be_bursts(load)

    @cached_property
    def overloaded(self) -> list[Sample]:
        """The loads that the path held back for their rate, if it did so twice."""
        found = list(filter(self.overloads, self.loads))
        return found if len(found) > 1 else []

    @property
    def limit(self) -> float | None:
        """The rate that comes through, on the wire, by the step that stood longest at it."""
        longest = max(self.overloaded, key=lambda load: load.late.sent or 1, default=None)
        return longest.sustained_rate if longest else None

    @property
    def absorbed(self) -> float:
        """The packets that the limit let through beyond its rate, after a rest."""
        passing = (self.limit or 0) / self.loads[-1].trial.wire_rate
        for sample in self.of_phase("burst"):
            sent, blame = sample.trial.sent.packets, sample.trial.blame
            paced = sample.trial.wire_rate <= 1.01 * self.loads[-1].trial.wire_rate
            if paced and 2 * blame.path > blame.lost and not (sample.outages.events or self.loses):
                return max((sent * (1 - passing) - blame.lost) / BURSTS, 1)
        return max(1, *(load.surplus(passing) for load in self.overloaded))

    @cached_property
    def unloaded(self) -> list[Sample]:
        """The steps that no rate limit touched."""
        limit = self.limit
        return [
            sample
            for sample in self.samples
            if sample.step.phase not in ("burst", "overload")
            and (limit is None or sample.trial.wire_rate < CALM_BELOW * limit)
        ]

    # The source port.

    @cached_property
    def by_port(self) -> dict[int, list[Sample]]:
        ports: dict[int, list[Sample]] = {}
        for sample in self.of_phase("port"):
            ports.setdefault(sample.port, []).append(sample)
        return ports

    @cached_property
    def ports(self) -> PortSplit | None:
        """Only ports that were tried twice can be the worst or the best."""
        counts = {port: scattered(samples) for port, samples in self.by_port.items()}
        twice = [port for port, samples in self.by_port.items() if len(samples) > 1]
        if len(twice) < 2:
            return None
        best, *_, worst = sorted(twice, key=lambda port: counts[port].share)
        high, low = counts[worst], counts[best]
        rest = pooled(count for port, count in counts.items() if port != worst)
        if not (high.exceeds(low, PORT_RISK, 1.2) or high.exceeds(rest, PORT_RISK, 1.2)):
            return None
        again = self.by_port[worst][-1].scattered
        if not again.exceeds(low, 0.01) or high.share < PORT_CONTRAST * low.share:
            return None
        if not is_the_paths(self.by_port[worst]):
            return None
        bad = [port for port, count in counts.items() if count.exceeds(low, 0.01, 1.2)]
        good = [port for port, count in counts.items() if high.exceeds(count, 0.01, 1.2)]
        return PortSplit(worst, best, sorted({worst, *bad}), sorted({best, *good} - {*bad}))

    # The packet size.

    @cached_property
    def ordinary(self) -> list[Sample]:
        """The steps that show what any packet suffers, whatever the rate and the port."""
        return [each for each in self.unloaded if not self.ports or each.port == self.ports.best]

    @property
    def large(self) -> Count:
        return scattered([each for each in self.ordinary if each.step.size == self.size])

    @property
    def small_samples(self) -> list[Sample]:
        return [each for each in self.ordinary if each.step.size < self.size]

    @property
    def small(self) -> Count:
        return scattered(self.small_samples)

    @property
    def loses(self) -> bool:
        # A port is chosen as the best for losing little, so a stray loss on it shows nothing.
        # Nor does the sliver of an outage that the start or the end of a step has cut off.
        strays = 2 * bool(self.ports or self.overloaded) + self.outages.events
        enough = self.large.events > strays
        return enough and self.large.share > self._loss_limit and is_the_paths(self.ordinary)

    @property
    def grows_with_size(self) -> bool:
        again = scattered([each for each in self.of_phase("size") if each.step.size == self.size])
        return self.large.exceeds(self.small, RISK, 1.2) and again.exceeds(self.small, 0.05)

    @property
    def small_ratio(self) -> float:
        """The wire size of the small packets, as a share of that of the large."""
        small, large = self.small_samples[0], self.loads[-1]
        bits = (each.trial.wire_rate / each.step.packet_rate for each in (small, large))
        return next(bits) / next(bits)

    @property
    def strikes_small(self) -> bool:
        """Small packets are lost far more often than bit errors alone would lose them."""
        if not self.small_samples:
            return False
        return self.small.exceeds(self.large, RISK, 2 * self.small_ratio)

    # Time.

    @property
    def outages(self) -> Count:
        return pooled(each.outages for each in self.unloaded)
