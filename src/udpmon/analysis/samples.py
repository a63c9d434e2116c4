"""The steps of a diagnosis, each reduced to what the path did to it.

The sender steers by the receiver's short summary of each step, and the result is judged from both
ends' reports. Both make a `Sample`, so that the same rules apply.
"""

from __future__ import annotations

import itertools
import statistics
from dataclasses import dataclass
from functools import cached_property

from udpmon.analysis import histograms, trials
from udpmon.analysis.chance import Count
from udpmon.analysis.location import Cause
from udpmon.analysis.trials import Trial
from udpmon.model.observation import Bins, SenderStep
from udpmon.model.pairing import Leg
from udpmon.model.plan import Plan

# An outage is a run of lost packets that is at least this long, in packets and in time.
OUTAGE_PACKETS = 10
OUTAGE_SECONDS = 0.01
# An overload makes long runs too, but more often than this.
MOST_OUTAGES_A_SECOND = 5
# A delay may wander by less than this without any queue of our making.
WANDER_NS = 20e6


def shortest_outage(step: SenderStep) -> float:
    """In packets."""
    return max(OUTAGE_PACKETS, OUTAGE_SECONDS * step.packet_rate)


@dataclass(frozen=True)
class Sample:
    trial: Trial
    scattered: Count  # what the network dropped outside outages, if perhaps for our bursts
    outages: Count
    delays: Bins  # above the step's shortest; only the receiver knows them

    @property
    def step(self) -> SenderStep:
        return self.trial.step

    @property
    def port(self) -> int:
        return self.step.source_port or 0

    @property
    def seconds(self) -> float:
        return self.trial.sent.last_sent_ns / 1e9

    @property
    def in_bursts(self) -> int:
        """How many of the scattered losses the sender's own bursts could explain."""
        return min(_in_bursts(self.trial), self.scattered.lost)

    @property
    def queue_grew(self) -> bool:
        """The packets took longer to arrive than to leave, and not in the sender's own port."""
        trial = self.trial
        excess = trial.stretch_ns - trial.sent.max_late_ns
        return excess > max(WANDER_NS, 2 * trial.own_queue_ns)

    @cached_property
    def _intervals(self) -> list[tuple[int, int]]:
        """The packets sent and lost between the receiver's running counts."""
        sent = self.trial.sent
        counts = [(0, 0), *sent.statuses, (sent.packets, sent.packets - self.trial.blame.lost)]
        changes = ((b[0] - a[0], b[1] - a[1]) for a, b in zip(counts, counts[1:]))
        return [(packets, max(packets - came, 0)) for packets, came in changes if packets > 0]

    @cached_property
    def _onset(self) -> int:
        """The first interval in which the loss stood at the level that it ended at."""
        shares = [lost / packets for packets, lost in self._intervals]
        final = statistics.median(shares[-5:])
        lasting = (i for i, pair in enumerate(zip(shares, shares[1:])) if 2 * min(pair) >= final)
        return min(next(lasting, len(shares)) + 1, max(len(shares) - 3, 0))

    @property
    def seconds_to_onset(self) -> float:
        """For so long, a bucket may still have been emptying, or a queue filling."""
        return _count(self._intervals[: self._onset]).sent / self.step.packet_rate

    def surplus(self, passing: float) -> float:
        """The most packets that came through before the onset, beyond this share of those sent."""
        gains = (sent * (1 - passing) - lost for sent, lost in self._intervals[: self._onset])
        return max(itertools.accumulate(gains, lambda had, gain: max(had + gain, 0), initial=0.0))

    @cached_property
    def late(self) -> Count:
        """The rest of the step, without its outages. It is empty if a host lost most."""
        blame, intervals = self.trial.blame, self._intervals[self._onset :]
        if 2 * (blame.path + self.in_bursts) <= blame.lost:
            return Count()
        if self.outages.events:
            usual = statistics.median(lost / packets for packets, lost in intervals)
            intervals = [each for each in intervals if each[1] <= (1.3 * usual + 0.02) * each[0]]
        sent, lost, _ = _count(intervals)
        events = lost * self.scattered.events // max(self.scattered.lost, 1)
        return Count(sent, lost, events)

    @property
    def sustained_rate(self) -> float:
        """What came through on the wire, once any bucket was empty and any queue full."""
        trial = self.trial
        came = trial.sent.packets - trial.blame.lost + self.outages.lost
        on_average = trial.wire_rate * came * 1e9 / max(trial.span_ns, 1) / self.step.packet_rate
        return min(on_average, trial.sent_rate * (1 - self.late.share))


def _count(intervals: list[tuple[int, int]]) -> Count:
    lost = sum(lost for _, lost in intervals)
    return Count(sum(packets for packets, _ in intervals), lost, lost)


def _in_bursts(trial: Trial) -> int:
    return sum(each.packets for each in trial.blame.suspects if each.cause is Cause.BURSTS)


def _sample(trial: Trial, runs: int, outages: int, in_outages: int, delays: Bins) -> Sample:
    sent, blame = trial.sent.packets, trial.blame
    by_hosts, all_outages = blame.lost - blame.path - _in_bursts(trial), outages
    frequent = outages > MOST_OUTAGES_A_SECOND * max(trial.sent.last_sent_ns / 1e9, 1)
    # A long burst of ours may overrun a queue, so that must not pass for an outage either.
    unexplained = in_outages - by_hosts - min(_in_bursts(trial), outages * trial.sent.batch)
    if frequent or in_outages == sent or unexplained < shortest_outage(trial.step):
        outages, cut, scattered = 0, 0, blame.lost - by_hosts
        runs = scattered if blame.lost == sent else runs
    else:
        # What the hosts could explain may be of either sort, so it is taken from both.
        cut, scattered = in_outages - by_hosts, max(blame.lost - in_outages - by_hosts, 0)
        runs -= all_outages
    # Independent losses also fall side by side, the more often the more there are.
    events = runs / max(1 - scattered / (sent - cut), 1e-9)
    return Sample(
        trial,
        Count(sent - cut, scattered, min(round(events), scattered)),
        Count(sent, cut, outages),
        delays,
    )


def at_sender(step: SenderStep, plan: Plan) -> Sample | None:
    """None if the receiver's count did not come back."""
    trial = trials.at_sender(step, plan)
    outcome = trial and trial.sent.outcome
    if not trial or not outcome or not trial.sent.packets:
        return None
    return _sample(trial, outcome.runs, outcome.outages, outcome.in_outages, [])


def of_leg(leg: Leg, plan: Plan) -> Sample:
    (flow,) = leg.flows
    trial, shortest = trials.of_leg(leg, plan), shortest_outage(leg.tx)
    short = [(length, count) for length, count in flow.loss_runs if length < shortest]
    outages = trial.runs - histograms.total(short)
    in_outages = flow.lost - sum(length * count for length, count in short) if outages else 0
    delays = flow.seen.delay.variation if flow.seen.delay else []
    return _sample(trial, trial.runs, outages, in_outages, delays)
