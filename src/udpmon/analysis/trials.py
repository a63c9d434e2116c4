"""The steps of a sweep or a ramp, each as a trial of one rate.

The sender steers a ramp by what it knows alone, and the result is judged from both ends' reports.
Both make a `Trial` of each step, so that the same rules apply.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Sequence

from udpmon.analysis import bunching, figures, histograms, hosts, location, pacing, verdict
from udpmon.analysis.location import Attribution, Cause, Suspect
from udpmon.model.finding import Finding, Verdict, inconclusive, note, passed, warn
from udpmon.model.observation import Classes, SenderStep, Sent
from udpmon.model.pairing import Leg
from udpmon.model.plan import Plan
from udpmon.model.result import Figures, Measurement, Part
from udpmon.model.state import State

HARMLESS_DELAY_NS = 2e6
# Loss in fewer runs than this may be a passing event, and says nothing of a rate.
STEADY_RUNS = 5
# A queue cannot have been filling at a rate if one this much higher came through.
OUTRUN = 1.05


class Limit(enum.Enum):
    """What kept a step from passing."""

    LOSS = enum.auto()  # on the path
    QUEUE = enum.auto()  # on the path: it filled, and so hid an overload
    HOST = enum.auto()

    @property
    def is_path(self) -> bool:
        return self is not Limit.HOST


@dataclass(frozen=True)
class Trial:
    step: SenderStep
    sent: Sent
    wire_rate: float
    blame: Attribution
    runs: int  # of lost packets
    span_ns: int  # from the first arrival to the last
    variation_ns: int = 0  # of the delay, at most

    @property
    def loss(self) -> float:
        return self.blame.path / max(self.sent.packets, 1)

    @property
    def stretch_ns(self) -> int:
        """How much longer the packets took to arrive than to leave."""
        return self.span_ns - self.sent.last_sent_ns

    @property
    def sent_rate(self) -> float:
        """On the wire. It is less than was ordered if the sender fell behind."""
        return self.wire_rate * min(self.sent.last_due_ns / max(self.sent.last_sent_ns, 1), 1)

    @property
    def arrival_rate(self) -> float:
        """On the wire, over the whole step."""
        if self.span_ns <= 0:
            return 0.0
        packet_rate = (self.sent.packets - self.blame.lost - 1) * 1e9 / self.span_ns
        return self.wire_rate * min(packet_rate / self.step.packet_rate, 1)

    @property
    def sustained_rate(self) -> float:
        """What arrived once the loss had set in, when any bucket was empty and any queue full."""
        lost = self.blame.lost
        for expected, received in self.sent.statuses:
            missing, remaining = expected - received, self.sent.packets - expected
            if 10 * missing >= lost > missing and remaining >= 50:
                return self.sent_rate * max(1 - (lost - missing) / remaining, 0)
        return self.arrival_rate

    @property
    def own_queue_ns(self) -> float:
        return pacing.own_queue_ns(
            self.step, self.step.packet_rate * self.arrival_rate / self.wire_rate
        )


def _wire_rate(step: SenderStep, plan: Plan) -> float:
    return figures.rates(plan, step.size, step.packet_rate).wire_rate


def of_leg(leg: Leg, plan: Plan) -> Trial:
    (flow,) = leg.flows
    variation = flow.seen.delay.variation if flow.seen.delay else []
    return Trial(
        leg.tx,
        leg.sent,
        _wire_rate(leg.tx, plan),
        location.of_legs([leg]),
        runs=histograms.total(flow.loss_runs),
        span_ns=flow.seen.gaps.span_ns if flow.seen.gaps else 0,
        variation_ns=variation[-1][0] if variation else 0,
    )


def at_sender(step: SenderStep, plan: Plan) -> Trial | None:
    """None if the receiver's count did not come back."""
    sent = step.stream
    if not sent or not sent.outcome:
        return None
    outcome = sent.outcome
    lost = max(sent.packets - outcome.received, 0)
    port = location.port_suspect(Cause.SENDER_PORT, step, location.segments(step))
    suspects = [port._replace(packets=max(port.packets - sent.refused, 0))]
    by_class = sent.flows[0].sent_by_class
    if by_class and outcome.unbunched_received is not None:
        bunched = Classes(*by_class).bunched
        unbunched = sent.packets - bunched
        sample = bunching.Tally(unbunched, unbunched - outcome.unbunched_received)
        by_hosts = sent.refused + outcome.drops + suspects[0].packets
        tally = bunching.Tally(bunched, lost - sample.lost)
        suspects.append(
            Suspect(Cause.BURSTS, bunching.explained(tally, [sample], by_hosts, sent.ahead or 0))
        )
    blame = location.attribute(lost, sent.refused, outcome.drops, suspects)
    runs = lost if _lasted(sent, lost) else min(lost, 1)
    return Trial(step, sent, _wire_rate(step, plan), blame, runs, outcome.span_ns)


def _lasted(sent: Sent, lost: int) -> bool:
    """Whether the loss went on once it had begun, by the receiver's running counts."""
    totals = [
        expected - received for expected, received in sent.statuses if expected < sent.packets
    ]
    totals.append(lost)
    rises = [after > before for before, after in zip([0, *totals], totals) if after]
    return len(rises) >= min(3, len(totals)) and 3 * sum(rises) >= 2 * len(rises)


def limits(trials: Sequence[Trial], loss_limit: float) -> list[Limit | None]:
    """What kept each from passing. None is for a trial that passed."""
    outrun = [
        any(
            other.step.size == trial.step.size and other.arrival_rate > OUTRUN * trial.wire_rate
            for other in trials
        )
        for trial in trials
    ]
    # Those trials had no queue of our making, so they show how far the delay wanders by itself.
    calm = [trial for trial, slower in zip(trials, outrun) if slower and not trial.blame.lost]
    wander_ns = max((max(abs(each.stretch_ns), each.variation_ns) for each in calm), default=0)
    return [
        _limit(trial, loss_limit, float("inf") if slower else 2 * wander_ns)
        for trial, slower in zip(trials, outrun)
    ]


def _limit(trial: Trial, loss_limit: float, wander_ns: float) -> Limit | None:
    sent = trial.sent
    harmless = pacing.TOLERANCE * sent.last_sent_ns + HARMLESS_DELAY_NS + wander_ns
    excess = trial.stretch_ns - harmless
    # The sender's bursts and its catching up leave a queue too, and so does its own port.
    own = sent.max_late_ns + (sent.batch - 1) * 1e9 / trial.step.packet_rate
    if trial.loss > loss_limit:
        return Limit.LOSS
    if excess > own and 2 * trial.own_queue_ns < excess:
        return Limit.QUEUE
    lossy = trial.blame.lost > loss_limit * sent.packets
    return Limit.HOST if lossy or excess > 0 or not pacing.held_rate(trial.step, sent) else None


def ran_to_its_end(leg: Leg) -> bool:
    return leg.tx.status == "ok" and not leg.running and leg.sent.packets > 0


def judge_step(leg: Leg, trial: Trial, limit: Limit | None, plan: Plan) -> Part:
    """A row of the table of steps, with all its figures."""
    found = figures.of_legs([leg], trial.blame, plan)
    variation = found.delay_variation
    findings = verdict.faults(found, trial.blame, plan.spec, trial.own_queue_ns)
    if variation and variation.growing:  # A step is too short to tell growth from wander alone.
        findings = [each for each in findings if each.code != "delay-grows"]
    if limit is Limit.QUEUE:
        findings.append(warn("queue-filling"))
    elif limit is Limit.HOST and not any(each.state > State.WARN for each in findings):
        in_port = 2 * trial.own_queue_ns > trial.stretch_ns
        findings.append(
            inconclusive("sender-queue", seconds=trial.own_queue_ns / 1e9)
            if in_port
            else inconclusive("queue-of-own-bursts")
        )
    if not ran_to_its_end(leg):
        findings.append(inconclusive("step-unfinished"))
    tx = leg.tx
    return Part(
        step=tx.step,
        phase="mode" if tx.confirms else tx.phase,
        offered=figures.offered(plan, tx.size, tx.packet_rate, 1, tx.count / tx.packet_rate),
        figures=found,
        sender_cpu_load=hosts.cpu_load([leg.sent]),
        receiver_cpu_load=hosts.cpu_load([leg.rx]),
        verdict=Verdict(findings or [passed("step-passed")]),
    )


def described(trial: Trial) -> Finding:
    """A trial's rate and size, for a sentence."""
    return note("rate-and-size", rate=trial.wire_rate, size=trial.step.size)


def lead_finding(trial: Trial, part: Part) -> Finding:
    """The first reason of a step's verdict, with the rate at which it applies."""
    assert part.verdict, "every step is judged"
    return part.verdict.findings[0].within("at-step", step=described(trial))


def totals(legs: Sequence[Leg], trials: Sequence[Trial]) -> tuple[Figures, Attribution]:
    """The counts of all the steps together."""
    blame = location.summed(trial.blame for trial in trials)
    return figures.counts([leg.flows[0] for leg in legs], blame), blame


def measurement(legs: Sequence[Leg], parts: Sequence[Part], headline: Figures) -> Measurement:
    if not legs:
        return Measurement(figures=headline)
    first, last = legs[0].sent, legs[-1].sent
    for part in parts:
        part.figures = figures.brief(part.figures) if part.figures else None
    return Measurement(
        figures=headline,
        duration_s=(last.start_utc_ns + last.elapsed_ns - first.start_utc_ns) / 1e9,
        steps=list(parts),
    )
