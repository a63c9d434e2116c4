"""Judges figures against the spec's limits, and gives a finding for each fault."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Iterator, Sequence

from udpmon.analysis import chance
from udpmon.analysis.location import Attribution
from udpmon.model.finding import Finding, finding, inconclusive, note, warn
from udpmon.model.load import DEFAULT_LOSS_WARN
from udpmon.model.result import DelayVariation, Figures, Pacing, Part
from udpmon.model.spec import Spec
from udpmon.model.state import State

OUTAGE_FAIL_MS = 1000  # about one correlator integration
OUTAGE_WARN_MS = 10
EXTENT_WARN = 100  # close to jive5ab's default window
VARIATION_WARN_US = 10_000
# A flow stands out if it loses this many times the share that the others do.
STANDS_OUT = 4


def faults(figures: Figures, blame: Attribution, spec: Spec, own_queue_ns: float) -> list[Finding]:
    """Whatever keeps these figures from passing, but for their number.

    `own_queue_ns` is the longest that packets waited in the sender's own port.
    """
    return [
        *loss(figures, blame, spec),
        *outage(figures),
        *slow_sender(figures.pacing),
        *disorder(figures, spec),
        *queueing(figures.delay_variation, own_queue_ns),
    ]


def needed_to_pass(spec: Spec) -> int:
    """No loss in N packets shows only that the ratio is under 3/N."""
    return math.ceil(3 / Fraction(str(spec.loss_warn or DEFAULT_LOSS_WARN)))


def too_short(sent: int, spec: Spec) -> list[Finding]:
    limit, needed = spec.loss_warn or DEFAULT_LOSS_WARN, needed_to_pass(spec)
    return [inconclusive("too-short", sent=sent, limit=limit, needed=needed)] * (sent < needed)


def loss(figures: Figures, blame: Attribution, spec: Spec) -> Iterator[Finding]:
    sent = figures.packets.sent
    if not sent:
        return
    others = blame.lost - blame.path
    for state, limit in ((State.FAIL, spec.loss_fail), (State.WARN, spec.loss_warn)):
        if blame.path / sent > limit:
            yield finding(
                state,
                "path-loss",
                lost=blame.path,
                sent=sent,
                share=blame.path / sent,
                limit=limit,
                besides=note("hosts-could-explain", more=others) if others else None,
                advice=_advice(figures, blame, spec),
            )
            return
        if blame.lost / sent > limit:
            yield from host_loss(blame, sent)
            if blame.path / sent <= spec.loss_warn:
                return


def _advice(figures: Figures, blame: Attribution, spec: Spec) -> Finding | None:
    pattern, rates = figures.loss_pattern, figures.rates
    sent_rate = (figures.pacing.throughput if figures.pacing else None) or 0
    if 2 * blame.damaged > blame.path:
        return note("advice-damage", damaged=blame.damaged)
    if figures.packets.received == 0:
        return note("advice-filter")
    if spec.burst_size:
        return note("advice-smaller-bursts")
    if pattern and pattern.longest_run > blame.lost / 2 > 1:
        return note("advice-outage")
    if rates and rates.throughput < 0.99 * sent_rate:
        return note("advice-delivered", rate=rates.wire_rate)
    return None


def host_loss(blame: Attribution, sent: int) -> Iterator[Finding]:
    """Only the causes that apply, the largest first."""
    causes: list[tuple[str, int, tuple[str, ...]]] = [
        ("lost-at-socket", blame.receiver, ()),
        ("refused-by-sender", blame.sender, ()),
        *((each.cause.value, each.packets, each.counters) for each in blame.suspects),
    ]
    for code, packets, counters in sorted(causes, key=lambda cause: -cause[1]):
        if packets:
            named = note("counters", names=counters) if counters else None
            yield inconclusive(code, packets=packets, share=packets / sent, counters=named)


def outage(figures: Figures) -> Iterator[Finding]:
    pattern = figures.loss_pattern
    if not pattern:
        return
    unexplained = pattern.longest_run - (figures.packets.lost - figures.loss_location.path)
    if unexplained < 2:
        return
    milliseconds = pattern.longest_outage_ms * unexplained / pattern.longest_run
    if milliseconds >= OUTAGE_WARN_MS:
        state = State.FAIL if milliseconds >= OUTAGE_FAIL_MS else State.WARN
        yield finding(state, "outage", ms=pattern.longest_outage_ms, packets=pattern.longest_run)


def slow_sender(pacing: Pacing | None) -> Iterator[Finding]:
    if pacing and not pacing.held:
        how = note("off-schedule")
        if pacing.throughput is not None:
            how = note("reached-only", rate=pacing.throughput, share=pacing.rate_ratio)
        yield inconclusive("slow-sender", how=how)


def disorder(figures: Figures, spec: Spec) -> Iterator[Finding]:
    packets = figures.packets
    if packets.corrupted:
        yield warn("corrupted", packets=packets.corrupted)
    duplicated = packets.duplicated or 0
    if duplicated > max(spec.loss_warn * packets.sent, 1):
        yield warn("duplicates", packets=duplicated, sent=packets.sent)
    if figures.reordering and figures.reordering.max_extent > EXTENT_WARN:
        yield warn("reordering", extent=figures.reordering.max_extent, window=EXTENT_WARN)


def queueing(variation: DelayVariation | None, own_queue_ns: float) -> Iterator[Finding]:
    if not variation or not (variation.growing or variation.p999_us > VARIATION_WARN_US):
        return
    if 2 * own_queue_ns / 1000 > variation.p999_us:
        yield inconclusive("sender-queue", seconds=own_queue_ns / 1e9)
    elif variation.growing:
        yield warn("delay-grows", ms=(variation.drift_ppm or 0) / 1000)
    else:
        yield warn("delay-varies", ms=variation.p999_us / 1000)


def uneven_flows(flows: Sequence[Part], spec: Spec) -> Iterator[Finding]:
    """A flow that is over the limit and far worse than the rest, which their total would hide."""
    rows = [(part.flow, part.figures) for part in flows if part.figures]
    sent = sum(figures.packets.sent for _, figures in rows)
    lost = sum(figures.packets.lost for _, figures in rows)
    number, worst = max(rows, key=lambda row: row[1].packets.loss or 0)
    packets = worst.packets
    others = (lost - packets.lost) / max(sent - packets.sent, 1)
    if len(rows) < 2 or packets.lost < 2:
        return
    if (packets.loss or 0) <= max(spec.loss_warn, STANDS_OUT * others):
        return
    # Among many flows, one is always the unluckiest. That is news only if the total looks good.
    luck = len(rows) * chance.of_at_most(lost - packets.lost, lost, 1 - packets.sent / sent)
    if luck > 0.001 and lost > spec.loss_warn * sent:
        return
    path = worst.loss_location.path
    state, advice = State.INCONCLUSIVE, "advice-flow-unplaced"
    if path > spec.loss_warn * packets.sent:
        failed = chance.at_least(path) > spec.loss_fail * packets.sent
        state, advice = State.FAIL if failed else State.WARN, "advice-flow"
    yield finding(
        state,
        "flow-loss",
        flow=number,
        lost=packets.lost,
        sent=packets.sent,
        share=packets.loss,
        others=others,
        advice=note(advice),
    )
