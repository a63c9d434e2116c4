"""Whether several stations' streams meet at one bottleneck."""

from __future__ import annotations

import statistics
from typing import Sequence

from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import timeline
from udpmon.foreign.legacy.legs import Ends
from udpmon.foreign.legacy.plan import Plan

LEAST_QUEUE_NS = 500_000


def _queueing_ns(rows: Sequence[Json]) -> float:
    """How far the delay typically rose above that of the empty path."""
    timed = [row for row in rows if "min-delay-ns" in row]
    empty = min((row["min-delay-ns"] for row in timed), default=0)
    # A queue that stands lifts even the smallest delay, which a passing stall does not.
    return float(statistics.median([row["min-delay-ns"] - empty for row in timed[1:]] or [0]))


def _lossy_rows(rows: Sequence[Json]) -> set[int]:
    return {i for i, row in enumerate(rows) if row.get("received", 0) < row.get("sent", 0)}


def shared(paths: Sequence[Ends], parts: Sequence[Json], plan: Plan) -> str | None:
    """A sentence, if the paths, which all have figures, show a common limit."""
    losses = [part["loss-location"]["path"] / max(part["packets"]["sent"], 1) for part in parts]
    worst = losses.index(max(losses))
    if losses[worst] <= plan.spec.loss_warn:
        return None
    _, tables = timeline.aligned(paths)
    queues = list(map(_queueing_ns, tables))
    lossy = list(map(_lossy_rows, tables))

    # Even streams can lock in phase so that one takes all the loss, but all wait in the queue.
    group = [i for i, queue in enumerate(queues) if abs(queue - queues[worst]) < queues[worst] / 4]
    evidence = f"share a bottleneck: they all wait {queues[worst] / 1e6:.3g} ms in its queue"
    if queues[worst] < LEAST_QUEUE_NS or len(group) < 2:
        group = [
            i
            for i, loss in enumerate(losses)
            if loss > max(losses[worst] / 4, plan.spec.loss_warn)
            and 2 * len(lossy[i] & lossy[worst]) > len(lossy[i] | lossy[worst])
        ]
        evidence = "seem to share a bottleneck: they lose alike, at the same times"
    if len(group) < 2:
        return None
    offered = sum(parts[i]["offered"]["wire-rate"] for i in group)
    arrived = sum(parts[i].get("wire-rate", 0) for i in group)
    return (
        f"{', '.join(paths[i].sender_name for i in group)} {evidence}. Together they offered"
        f" {format_rate(offered)} on the wire, and {format_rate(arrived)} arrived. Each may pass"
        f" alone: look where their paths join, such as the uplink of {paths[0].receiver_name}."
    )
