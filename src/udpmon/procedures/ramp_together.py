"""A ramp of several senders into one receiver finds how much of their rates fits at one time.

The senders cannot see each other's losses, so none can search. All climb the same ladder instead,
by the clock, each sending the same share of its own rate.
"""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Sequence

from udpmon.analysis import figures
from udpmon.model.budget import SHORTEST_STEP_SECONDS, Budget, timed
from udpmon.model.finding import Finding, Verdict, finding, inconclusive, note, passed
from udpmon.model.plan import Plan
from udpmon.model.procedure import Judgement, Point, Program
from udpmon.model.result import Measurement, Part, Ramp
from udpmon.model.state import State

MOST_STEPS = 20
LOWEST_SHARE = 1 / 8
# The full rate has this much of the time, so that it can empty a policer's deep bucket.
TOP_PART = Fraction(1, 3)
# A sender that was on for less of its slot than this may have missed the others.
LEAST_OVERLAP = 0.45
_LIMITS = ("ceiling", "host", "loss", "path")  # A later one says more.


def _shares(plan: Plan) -> list[float]:
    """One for each step of a second or more. Each is the same factor above the one before."""
    count = min(1 + int(plan.spec.duration * (1 - TOP_PART)), MOST_STEPS)
    return [LOWEST_SHARE ** (1 - index / (count - 1)) for index in range(count)]


def _slots(plan: Plan) -> list[float]:
    """The seconds for each step."""
    whole, lower = float(plan.spec.duration), len(_shares(plan)) - 1
    return [whole * (1 - TOP_PART) / lower] * lower + [whole * TOP_PART]


def steps(plan: Plan) -> Program:
    slots, budget = _slots(plan), Budget(plan.spec.duration)
    top = plan.ceiling(plan.spec.packet_size)
    for index, share in enumerate(_shares(plan)):
        left = budget.share(1) - sum(slots[index + 1 :])
        seconds = max(min(left, slots[index]), SHORTEST_STEP_SECONDS)
        point = Point(top.size, top.packet_rate * Fraction(share))
        report = yield replace(timed(point, seconds), phase="step")
        budget.record(report)


def of_one_sender(own: Judgement, plan: Plan) -> Judgement:
    """`own` has judged its steps as those of any ramp."""
    if not _was_on_with_the_others(own.measured, plan):
        own.findings.append(inconclusive("ramp-not-together"))
    return own


def _was_on_with_the_others(own: Measurement, plan: Plan) -> bool:
    return all(
        step.offered and step.offered.duration_s >= LEAST_OVERLAP * slot
        for step, slot in zip(own.steps or (), _slots(plan))
    )


def total(each: Sequence[Judgement], plan: Plan) -> Judgement:
    """From each sender's own ramp. A step has passed only if it has on every path."""
    measured = [one.measured for one in each]
    by_step = list(zip(*(one.steps or () for one in measured)))
    rows = list(map(_row, by_step))
    cleared = [row for row, parts in zip(rows, by_step) if all(map(_cleared, parts, measured))]
    best = cleared[-1] if cleared else None
    limits = [one.ramp.limit for one in measured if one.ramp and one.ramp.limit]
    whole = Measurement(
        figures.summed([one.figures for one in measured]),
        duration_s=max(one.duration_s or 0 for one in measured),
        steps=rows,
        ramp=Ramp(limit=max(limits, key=_LIMITS.index)) if limits else None,
    )
    whole.figures.rates = None
    if not all(_was_on_with_the_others(one, plan) for one in measured):
        return Judgement(whole, [])
    if best and best.figures and best.offered:
        whole.figures = figures.summed([best.figures])
        whole.figures.rates = best.offered.rates
    state = max(found.state for one in each for found in one.findings)
    return Judgement(whole, _findings(state, best, len(each), plan))


def _row(parts: Sequence[Part]) -> Part:
    return Part(
        step=parts[0].step,
        phase=parts[0].phase,
        offered=figures.all_offered([part.offered for part in parts if part.offered]),
        figures=figures.summed([part.figures for part in parts if part.figures]),
        verdict=Verdict(each for part in parts if part.verdict for each in part.verdict.findings),
    )


def _cleared(step: Part, own: Measurement) -> bool:
    """Whether the step passed, and is no faster than its own path's ramp vouches for."""
    found = own.figures.rates
    if not (found and step.offered and step.verdict):
        return False
    return step.offered.rates.wire_rate <= found.wire_rate and step.verdict.state <= State.WARN


def _findings(state: State, best: Part | None, senders: int, plan: Plan) -> list[Finding]:
    if not best or not best.offered or best.step is None:
        return []
    share, rate = _shares(plan)[best.step], best.offered.rates.wire_rate
    if share == 1:
        return [passed("together-ceiling", senders=senders, rate=rate)]
    lead = note("together-carried", senders=senders, rate=rate, share=share)
    return [finding(state, "together-below-ceiling", carried=lead, ceiling=rate / share)]
