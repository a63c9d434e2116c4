"""Whether several stations' streams meet at one bottleneck."""

from __future__ import annotations

import statistics
from typing import Sequence

from udpmon.analysis import timeline
from udpmon.model.finding import Finding, note, warn
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.result import Figures
from udpmon.model.timeline import Row

LEAST_QUEUE_NS = 500_000


def _queueing_ns(rows: Sequence[Row]) -> float:
    """How far the delay typically rose above that of the empty path."""
    least = [row.min_delay_ns for row in rows if row.min_delay_ns is not None]
    # A queue that stands lifts even the smallest delay, which a passing stall does not.
    return statistics.median([each - min(least) for each in least[1:]] or [0])


def _lossy_rows(rows: Sequence[Row]) -> set[int]:
    return {i for i, row in enumerate(rows) if row.received < row.sent}


def shared(paths: Sequence[ObservedPath], parts: Sequence[Figures], plan: Plan) -> Finding | None:
    losses = [part.loss_location.path / max(part.packets.sent, 1) for part in parts]
    worst = losses.index(max(losses))
    if losses[worst] <= plan.spec.loss_warn:
        return None
    _, tables = timeline.aligned(paths)
    queues = list(map(_queueing_ns, tables))
    lossy = list(map(_lossy_rows, tables))

    # Even streams can lock in phase so that one takes all the loss, but all wait in the queue.
    group = [i for i, queue in enumerate(queues) if abs(queue - queues[worst]) < queues[worst] / 4]
    evidence = note("same-queue", ms=queues[worst] / 1e6)
    if queues[worst] < LEAST_QUEUE_NS or len(group) < 2:
        group = [
            i
            for i, loss in enumerate(losses)
            if loss > max(losses[worst] / 4, plan.spec.loss_warn)
            and 2 * len(lossy[i] & lossy[worst]) > len(lossy[i] | lossy[worst])
        ]
        evidence = note("same-loss")
    if len(group) < 2:
        return None
    return warn(
        "shared-bottleneck",
        senders=tuple(paths[i].sender_name for i in group),
        evidence=evidence,
        offered=float(sum(plan.peak_wire_rate(paths[i].path) for i in group)),
        arrived=sum(rates.wire_rate for rates in (parts[i].rates for i in group) if rates),
        receiver=paths[0].receiver_name,
    )
