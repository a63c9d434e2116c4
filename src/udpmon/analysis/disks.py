"""The disks of a disk test: how fast they were, and what they cost the stream."""

from __future__ import annotations

from typing import Iterator

from udpmon.analysis import pacing
from udpmon.model.finding import Finding, inconclusive, note
from udpmon.model.observation import DiskUse
from udpmon.model.pairing import ObservedPath
from udpmon.model.plan import Plan
from udpmon.model.result import DiskFigures


def _needed(path: ObservedPath, plan: Plan, end: str) -> float:
    """The bit/s that pass through this end's disk. A receiver's takes those of all its senders."""
    peak = plan.peak_of([path.path] if end == "sender" else plan.paths_to(path.path.receiver))
    return float(8 * peak.size * peak.packet_rate)


def _use(path: ObservedPath, end: str) -> DiskUse | None:
    side = path.send if end == "sender" else path.receive
    return side.facts.disk if side else None


def describe(path: ObservedPath, plan: Plan, end: str) -> DiskFigures | None:
    use = _use(path, end)
    if not use or not use.busy_ns:
        return None
    found = DiskFigures(
        bytes=use.bytes,
        longest_stall_ms=use.longest_stall_ns / 1e6,
        buffer_ms=8000 * use.buffer_bytes / _needed(path, plan, end),
        rate=8e9 * use.bytes / use.busy_ns if use.bytes else None,
    )
    if end == "sender":
        found.file_bytes = use.file_bytes
        found.waited_ms = sum(leg.sent.starved_ns for leg in path.legs) / 1e6
    else:
        found.dropped = use.dropped
    return found


def held_sender_up(path: ObservedPath) -> bool:
    """Whether the sender fell behind, and had to wait for a disk that can explain that."""
    (leg,) = path.legs
    use, sent = _use(path, "sender"), leg.sent
    if not use or not sent.starved_ns or pacing.held_rate(leg.tx, sent):
        return False
    too_slow = use.bytes * 1e9 < use.busy_ns * leg.tx.size * leg.tx.packet_rate * len(sent.flows)
    return too_slow or 2 * sent.starved_ns >= sent.last_sent_ns - sent.last_due_ns


def faults(path: ObservedPath, plan: Plan) -> Iterator[Finding]:
    """A disk is a host's, so it never fails a path. It does keep a run from passing."""
    for end in plan.spec.disks:
        host = path.sender_name if end == "sender" else path.receiver_name
        disk, needed = describe(path, plan, end), _needed(path, plan, end)
        if not disk:
            yield inconclusive("disk-unreported", host=host)
            continue
        # A buffer hides a slow disk for a while, but not for a whole scan.
        slow = disk.rate is not None and disk.rate < needed
        why = note("disk-stalled", stall=disk.longest_stall_ms / 1e3, buffer=disk.buffer_ms / 1e3)
        why = note("disk-rate", rate=disk.rate, needed=needed) if slow else why
        if disk.dropped:
            yield inconclusive("lost-at-disk", host=host, packets=disk.dropped, why=why)
        elif end == "sender" and held_sender_up(path):
            waited = (disk.waited_ms or 0) / 1e3
            yield inconclusive("held-up-by-disk", host=host, seconds=waited, why=why)
        elif slow:
            yield inconclusive("slow-disk", host=host, why=why)
