"""Places a fault between two hops, from probes that expired at each.

A router may leave a probe unanswered, and an answer may be lost on its way back. Both only add to
a hop's loss. So a hop that loses clearly less than the stream is before the fault, whatever else is
true. A hop that loses as much is beyond it only if nothing else can explain that.
"""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, replace
from typing import Iterable, NamedTuple, Sequence

from udpmon.analysis import chance
from udpmon.analysis.chance import Count, pooled
from udpmon.analysis.samples import Sample
from udpmon.model.observation import HopProbes, SenderStep

# The chance of putting one hop on the wrong side, at one look.
RISK = 1e-4
# A queue is placed by its delay only if that is longer than this.
LEAST_QUEUE_NS = 10e6


@dataclass(frozen=True)
class Hop:
    """One hop's probes over several steps."""

    number: int
    address: str | None
    far: bool  # it is the receiver
    count: Count
    slower: Count  # of the steps that probed less often
    median_ns: float | None


class Span(NamedTuple):
    """`after` is None for the sender, and `before` for the receiver."""

    after: Hop | None = None
    before: Hop | None = None
    share: float = 0.0  # of the packets that reach it, which it loses
    wanted: int = 0  # probes for each hop that should narrow it; 0 if no number would
    between: Sequence[Hop] = ()  # whose answers show neither side
    queue_ns: float = 0.0  # the rise in the round trip, if that placed it


class Exposure(NamedTuple):
    """Steps with probes beside the stream, and what the stream lost in them."""

    samples: Sequence[Sample]
    own: Count  # to the fault that is being placed
    other: float  # the most that other faults on the way there can have cost, as a share
    overload: bool = False


def _unanswered(rows: Iterable[HopProbes]) -> Count:
    return pooled(Count(row.sent, *[row.sent - row.answered] * 2) for row in rows)


def slower(share: float) -> float:
    """How much less often to probe, so that a limit that cost this share of answers costs none."""
    return max(0.78 - 1.6 * share, 0.12)


def hops_of(steps: Sequence[SenderStep], share: float = 0.0) -> list[Hop]:
    """Up to the first that is the receiver. `share` is the loss that is being placed."""
    slow = (slower(share * 0.8) + 0.07) * max((step.hop_rate for step in steps), default=0)
    found = []
    for number in sorted({row.hop for step in steps for row in step.hops or ()}):
        rows = [(step, row) for step in steps for row in step.hops or () if row.hop == number]
        addresses = [row.address for _, row in rows if row.address]
        medians = [row.median_ns for _, row in rows if row.median_ns]
        found.append(
            Hop(
                number,
                statistics.mode(addresses) if addresses else None,
                any(row.reached for _, row in rows),
                _unanswered(row for _, row in rows),
                _unanswered(row for step, row in rows if step.hop_rate < slow),
                statistics.median(medians) if medians else None,
            )
        )
        if found[-1].far:
            break
    return found


def _below(count: Count, share: float, risk: float = RISK) -> bool:
    return share > 0 and chance.of_at_most(count.lost, count.sent, min(share, 0.999)) < risk


def _above(count: Count, share: float, risk: float = RISK) -> bool:
    return share < 1 and chance.of_at_least(count.lost, count.sent, share) < risk


def generous(calm: Sequence[Sample], back: float) -> set[int]:
    """The hops that answered every probe that the stream's loss, or the way back's, allows for."""
    numbers = {row.hop for sample in calm for row in sample.step.hops or () if row.address}
    for rate in {sample.step.hop_rate for sample in calm}:
        alike = [sample for sample in calm if sample.step.hop_rate == rate]
        there = pooled(sample.scattered for sample in alike).most_share
        there += pooled(sample.outages for sample in alike).share
        # Answers are longer than the echoes that measured the way back, and may suffer more.
        allowed = there + back + min(there / 2, 0.02)
        hops = hops_of([sample.step for sample in alike])
        numbers -= {hop.number for hop in hops if _above(hop.count, allowed, 1e-3)}
    return numbers


def by_loss(exposure: Exposure, trusted: set[int], back: float) -> list[Span]:
    """One span for each place at which the loss rises. `back` is the most that answers lose."""
    share, level, floor = exposure.own.share, exposure.own.least_share, exposure.other + back
    hops = hops_of([sample.step for sample in exposure.samples], share)
    if not hops or not hops[-1].far or not share:
        return [Span(share=share)]
    *routers, receiver = hops
    if exposure.overload:  # A probe meets a full queue or an empty bucket at its own phase.
        level = min(level, receiver.count.least_share - floor)
        # The calm steps have shown which routers answer this often.
        routers = [replace(hop, slower=hop.count) for hop in routers]
    elif _below(receiver.count, level):
        return [Span(share=share)]  # The fault spares the probes, so they cannot place it.
    return _staircase(routers, None, share, level, floor, trusted)


def wanted(share: float, floor: float) -> int:
    """The probes for each hop that tell a loss of this share from none, beside other loss."""
    return math.ceil(20 * (1 + 2 * floor / share) / share)


def _staircase(
    routers: Sequence[Hop],
    end: Hop | None,
    share: float,
    level: float,
    floor: float,
    trusted: set[int],
) -> list[Span]:
    """Works back from `end`, where the loss is `share`, and surely no less than `level`."""

    def loses(hop: Hop) -> bool:
        # A router that limits its answers loses far fewer when it is asked less often.
        lossy = _above(hop.count, floor) and _above(hop.slower, floor, 0.01)
        return lossy and hop.number in trusted

    after = next((hop for hop in reversed(routers) if _below(hop.count, level)), None)
    earlier = [hop for hop in routers if after and hop.number < after.number]
    later = [hop for hop in routers if not after or hop.number > after.number]
    beyond = (
        hop for hop in later if loses(hop) and (not after or hop.count.exceeds(after.count, 0.01))
    )
    before = next(beyond, end)
    between = [hop for hop in later if not before or hop.number < before.number]
    # A first bad hop that loses far less than the stream may have a second fault beyond it.
    doubtful = before is not None and before is not end and _below(before.count, share, 0.03)
    unsettled = doubtful or any(hop.number in trusted for hop in between)
    span = Span(after, before, share, wanted(share, floor) if unsettled else 0, between)
    if not after or not loses(after):
        return [span]
    first = max(after.count.share - floor, after.count.share / 2)
    least = after.count.least_share - floor
    return [
        *_staircase(earlier, after, first, least, floor, trusted),
        span._replace(share=max(share - first, share - level)),
    ]


def by_delay(loaded: Sequence[Sample], calm: Sequence[Sample], trusted: set[int]) -> Span | None:
    """A queue lies where the round trip under load rises most from one hop to the next."""
    usual = {hop.number: hop.median_ns for hop in hops_of([sample.step for sample in calm])}
    rises = [
        (hop, hop.median_ns - (usual[hop.number] or 0))
        for hop in hops_of([sample.step for sample in loaded])
        if hop.median_ns and hop.number in trusted and usual.get(hop.number)
    ]
    if not rises or not rises[-1][0].far:
        return None
    pairs = zip([(None, 0.0), *rises], rises)
    (after, low), (before, high) = max(pairs, key=lambda pair: pair[1][1] - pair[0][1])
    if high - low < max(LEAST_QUEUE_NS, 0.6 * rises[-1][1]):
        return None
    return Span(after, None if before.far else before, queue_ns=high - low)


def by_trace(failing: SenderStep, passing: SenderStep | None = None) -> Span:
    """Where probes stop being answered, and where those of another size still are.

    Both traces must be slow enough for a router that answers only once a second.
    """
    lost, kept = hops_of([failing]), hops_of([passing] if passing else [])
    # A router that refuses a probe does so in the name of every hop beyond it too.
    refused = {row.hop for row in failing.hops or () if row.refused}
    answering = [hop for hop in lost if hop.address and hop.number not in refused and not hop.far]
    after = answering[-1] if answering else None
    if refused:
        refuser = next(hop for hop in lost if hop.number == min(refused))
        if refuser.address and refuser.number > 1:
            after = next((hop for hop in answering if hop.address == refuser.address), refuser)
    unanswered = {hop.number for hop in lost if not hop.address} | refused
    beyond = (
        hop
        for hop in kept
        if hop.number in unanswered
        and (not after or hop.number > after.number or after.number in refused)
        and (not after or hop.address != after.address)
        and hop.count.lost == 0
        and not hop.far
    )
    return Span(after, next(beyond, None))
