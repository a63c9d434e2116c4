"""How many workers each engine gets."""

from __future__ import annotations

import os
from typing import Sequence

from udpmon.host import cores
from udpmon.model.plan import Path, Plan
from udpmon.model.spec import Spec


def _loads(plan: Plan, paths: Sequence[Path], cost: cores.Cost) -> list[float]:
    peaks = (plan.along(path).peak for path in paths)
    loads = (cost.load(peak.size, float(peak.packet_rate)) for peak in peaks)
    return [load for load in loads for _ in range(plan.spec.parallel)]


def _count(spec: Spec, loads: Sequence[float], pinned: int | None) -> int:
    if spec.workers:
        return min(spec.workers, len(loads))
    return cores.workers(loads, len(os.sched_getaffinity(0)) if pinned is None else 1)


def to_send(plan: Plan, path: Path) -> int:
    cost = cores.SENDING if plan.spec.offload else cores.SENDING_SINGLY
    return _count(plan.spec, _loads(plan, [path], cost), plan.spec.sender_cpu)


def to_receive(plan: Plan, paths: Sequence[Path]) -> int:
    return _count(plan.spec, _loads(plan, paths, cores.RECEIVING), plan.spec.receiver_cpu)
