"""What stops a diagnosis's packets altogether: a block, an MTU, or a dead flow.

An outage can silence one step, so each needs a later trace that shows the same.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

from udpmon.analysis import placing
from udpmon.analysis.placing import Span
from udpmon.model.observation import SenderStep


class Barrier(NamedTuple):
    kind: str  # a Fault's
    step: SenderStep  # the first that it stopped
    span: Span
    ports: list[int]  # the source ports that it stopped


def reached(trace: SenderStep) -> bool:
    return any(row.reached for row in trace.hops or ())


def is_silent(step: SenderStep) -> bool:
    return step.status == "no-answer" and not step.stream


def _traces(steps: Sequence[SenderStep], port: int | None) -> list[SenderStep]:
    return [step for step in steps if step.phase == "trace" and step.source_port == port]


def working_ports(steps: Sequence[SenderStep]) -> list[int]:
    return sorted({step.source_port or 0 for step in steps if step.stream and step.stream.outcome})


def _dead(steps: Sequence[SenderStep]) -> list[Barrier]:
    working = working_ports(steps)
    silent = [step for step in steps if is_silent(step) and step.source_port not in working]
    answered = any(step.answered for step in steps if step.phase != "trace")
    for step in silent:
        traces = _traces(steps, step.source_port)
        # A firewall on the far host may answer for it, and let nothing in.
        if traces and not (answered and any(map(reached, traces))):
            ports = sorted({each.source_port or 0 for each in silent})
            kind = "flow" if answered else "blocked"
            return [Barrier(kind, step, placing.by_trace(traces[-1]), ports)]
    return []


def _too_large(steps: Sequence[SenderStep]) -> list[Barrier]:
    for step in steps:
        traces = _traces(steps[step.step :], step.source_port)
        if step.status == "too-large" and len(traces) > 1:
            large, small = traces[:2]
            if large.size > small.size and not reached(large):
                return [Barrier("mtu", step, placing.by_trace(large, small), [])]
    return []


def find(steps: Sequence[SenderStep]) -> list[Barrier]:
    return [*_dead(steps), *_too_large(steps)]
