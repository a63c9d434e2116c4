"""How much loss the sender's own bursts can explain.

A policer or queue that carries the even stream has room for any packet that leaves a whole spacing
after the one before. So only bunched packets can be lost to our bursts, and the others are a
sample of what the path does by itself.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

from udpmon.analysis import chance, histograms
from udpmon.model.observation import Classes
from udpmon.model.pairing import Leg

# Fewer lost packets than this say too little of how often the path loses them.
LEAST_SAMPLE = 5
# To tell chance from crowding takes this many. Above this share, an overflow can look like chance.
LEAST_CHANCE_SAMPLE = 30
MOST_CHANCE_SHARE = 0.1
# Workers that catch up drift past each other, so one does not silence another for this long.
CROWDING_SECONDS = 0.01


class Tally(NamedTuple):
    sent: int
    lost: int


def explained(bunched: Tally, samples: Sequence[Tally], by_hosts: int, ahead: float) -> int:
    """Of the bunched packets that were lost, how many the path would not have lost anyway.

    The hosts' counters stand for `by_hosts` lost packets, which may all be in the samples. Bursts
    that ran `ahead` of the even stream by so many packets in all cannot have cost more than that.
    """
    anyway = 0.0
    for sample in samples:
        lost = max(sample.lost - by_hosts, 0)
        scale = bunched.sent / max(sample.sent, 1)
        alike = bunched.lost <= 2 * lost * scale + 2
        if lost >= LEAST_SAMPLE and alike:
            return 0
        anyway = max(anyway, chance.at_least(lost) * scale)
    return max(min(bunched.lost - int(anyway), round(ahead)), 0)


def _classes(leg: Leg) -> tuple[Classes, Classes] | None:
    """What was sent and received, if both ends counted the same packets by class."""
    sent, received = [], []
    for sending, flow in zip(leg.sent.flows, leg.flows):
        if not sending.sent_by_class or not flow.seen.received_by_class:
            return None
        if sending.sent != flow.sent:
            return None
        sent.append(sending.sent_by_class)
        received.append(flow.seen.received_by_class)
    return Classes(*map(sum, zip(*sent))), Classes(*map(sum, zip(*received)))


def _queue_stands(leg: Leg) -> bool:
    """A path that carries the even stream empties its queue between bursts."""
    variation = histograms.joined(
        flow.seen.delay.variation for flow in leg.flows if flow.seen.delay
    )
    if leg.sent.batch < 2 or not variation:
        return False
    return histograms.percentile(variation, 500) > 2e9 * leg.sent.batch / leg.tx.packet_rate


def _in_runs_under(leg: Leg, packets: float) -> int:
    runs = histograms.joined(flow.loss_runs for flow in leg.flows)
    return sum(length * count for length, count in runs if length < packets)


def _struck_by_chance(leg: Leg, sent: Classes, received: Classes) -> bool:
    """Whether every class lost the same share, in runs no longer than chance makes them. Packets
    that crowd each other are lost in runs, and at the tails of bursts or after stalls."""
    lost = sum(sent) - sum(received)
    share = lost / max(sum(sent), 1)
    runs = histograms.total(histograms.joined(flow.loss_runs for flow in leg.flows))
    if lost - (sent.bunched - received.bunched) < LEAST_SAMPLE:
        return False
    if lost < LEAST_CHANCE_SAMPLE or share > MOST_CHANCE_SHARE or runs < 0.9 * lost * (1 - share):
        return False
    return all(
        abs(count - came - share * count) <= 0.1 * share * count + 3 * math.sqrt(share * count) + 1
        for count, came in zip(sent, received)
    )


def _launched_late(leg: Leg) -> int:
    """A kernel that launches a packet n spacings late sends n more right behind it. The first of a
    burst passes, so its delay shows how long the burst can have been."""
    spacing_ns = 1e9 / (leg.tx.packet_rate * len(leg.flows))
    delays = (flow.seen.delay.variation for flow in leg.flows if flow.seen.delay)
    return sum(int(late / spacing_ns + 0.5) * count for late, count in histograms.joined(delays))


def of_leg(leg: Leg, by_hosts: int) -> int:
    if any(flow.seen.bursts for flow in leg.flows) or _queue_stands(leg):
        return 0  # The bursts were asked for, or the path is overloaded in any case.
    sent = leg.sent
    classes = _classes(leg)
    if len(sent.workers) > 1 or sent.launched:
        if classes and _struck_by_chance(leg, *classes):
            return 0
        # A burst that a worker cannot see may cost its even packets, so those are no sample.
        ahead = round(sent.ahead or 0) + (_launched_late(leg) if sent.launched else 0)
        outage = max(len(sent.workers) * sent.batch, CROWDING_SECONDS * leg.tx.packet_rate)
        return min(_in_runs_under(leg, outage), ahead)
    if classes is None:
        # All that is known then is that the start of a burst passes, so a longer run is an outage.
        return min(_in_runs_under(leg, sent.batch), sent.batched)
    even, leading, bunched = (Tally(sent, sent - got) for sent, got in zip(*classes))
    # Loss that comes and goes may strike only while we send in bursts, so the leaders count alone.
    samples = [Tally(even.sent + leading.sent, even.lost + leading.lost), leading]
    return explained(bunched, samples, by_hosts, sent.ahead or 0)
