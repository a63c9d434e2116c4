"""Where lost packets went. The path is blamed only for what no host can explain."""

from __future__ import annotations

from typing import Iterable, NamedTuple, Sequence

from udpmon.foreign.legacy import histograms
from udpmon.foreign.legacy.legs import Flow, Leg


class Location(NamedTuple):
    sender: int
    path: int
    receiver: int
    unknown: int


def locate(lost: int, refused: int, socket_drops: int, doubt: int = 0) -> Location:
    """`doubt` is the most that coarser or host-wide counters could stand for."""
    sender = min(refused, lost)
    receiver = min(socket_drops, lost - sender)
    unknown = min(doubt, lost - sender - receiver)
    return Location(sender, lost - sender - receiver - unknown, receiver, unknown)


def socket_drops(legs: Sequence[Leg]) -> int:
    """During these legs, which ran at one time into one socket."""
    return int(
        max(leg.rx["drops-after"] for leg in legs) - min(leg.rx["drops-before"] for leg in legs)
    )


def _segments(leg: Leg) -> int:
    """Packets that one drop in an interface or queue may stand for."""
    return int(leg.tx["batch"]) if leg.tx["offload"] == "gso" else 1


def _doubt_from_bursts(leg: Leg) -> int:
    """Loss that the sender's own batches may have caused, on a path that carries an even stream."""
    if not leg.tx["batched"] or any("bursts" in flow.seen for flow in leg.flows):
        return 0
    batch = leg.tx["batch"]
    variation = histograms.joined(
        flow.seen["delay"]["variation"] for flow in leg.flows if "delay" in flow.seen
    )
    # Such a path empties its queue between batches. A longer wait is an overload.
    if variation and histograms.percentile(variation, 500) > 2e9 * batch / leg.tx["packet-rate"]:
        return 0
    # It also passes the start of every batch, so a longer run of losses is an outage.
    runs = histograms.joined(flow.loss_runs for flow in leg.flows)
    return int(min(sum(length * n for length, n in runs if length < batch), leg.tx["batched"]))


def of_legs(legs: Sequence[Leg]) -> Location:
    """For legs that ran at one time into one socket."""
    flows = [flow for leg in legs for flow in leg.flows]
    drops = socket_drops(legs)
    # A counter goes up by one for a whole batch that offload made.
    joined = max(leg.rx["joined"] for leg in legs)
    largest = max(joined, *map(_segments, legs))
    doubt = drops * (joined - 1) + largest * sum(leg.rx.get("interface-drops", 0) for leg in legs)
    for leg in legs:
        # The sender's queue counts the drops that it reported to the sender, too.
        refused = sum(flow.refused for flow in leg.flows)
        doubt += max(leg.tx.get("interface-drops", 0) * _segments(leg) - refused, 0)
        doubt += _doubt_from_bursts(leg)
    lost = sum(flow.lost for flow in flows)
    return locate(lost, sum(min(flow.refused, flow.lost) for flow in flows), drops, doubt)


def of_part(flows: Sequence[Flow], whole: Location) -> Location:
    """For some of the flows into a socket, whose counters do not say whose packets they were."""
    lost = sum(flow.lost for flow in flows)
    if lost == sum(whole):
        return whole
    refused = sum(min(flow.refused, flow.lost) for flow in flows)
    if whole.path + whole.unknown == 0:
        return locate(lost, refused, lost)
    return locate(lost, refused, 0, whole.receiver + whole.unknown)


def summed(locations: Iterable[Location]) -> Location:
    return Location(*map(sum, zip(*locations)))
