"""What an engine needs to read its stream from a disk, or to write it to one."""

from __future__ import annotations

from typing import IO, NamedTuple, Sequence

from udpmon.base.errors import UdpmonError
from udpmon.host import scratch
from udpmon.model.plan import Path, Plan
from udpmon.safety import policy

# A recorder's buffers hold about this much of a stream.
BUFFER_SECONDS = 0.5
LARGEST_BUFFER = 256 << 20
# A sender reads its file round and round. This is far more than any controller's cache holds.
LARGEST_PLAYED = 16 << 30
_SPARE_BYTES = 4 << 20  # for the last block of a flow


class Disk(NamedTuple):
    file: IO[bytes]
    buffer_bytes: int


def open_for(plan: Plan, paths: Sequence[Path], end: str) -> Disk | None:
    """For the engine at this end of these paths, if the spec asks for it."""
    if end not in plan.spec.disks:
        return None
    site = policy.load()
    if not site.scratch:
        raise UdpmonError(site.no_scratch)
    peak = plan.peak_of(paths)
    bytes_a_second = peak.size * peak.packet_rate
    flows = len(paths) * plan.spec.parallel
    size = int(bytes_a_second * plan.spec.duration) + flows * _SPARE_BYTES
    file = scratch.create(site.scratch, min(size, LARGEST_PLAYED) if end == "sender" else size)
    return Disk(file, min(int(bytes_a_second * BUFFER_SECONDS), LARGEST_BUFFER))
