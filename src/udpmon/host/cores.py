"""How many cores a stream needs: a model, from the cost of a packet that `make bench` measures.

The choice of workers, `udpmon doctor` and docs/guide/tuning.md all use these figures.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

# A worker needs the rest of its core to catch up after a stall.
MOST_LOAD = 0.7


class Cost(NamedTuple):
    """Nanoseconds of one core."""

    per_packet: float
    per_byte: float

    def load(self, size: int, packet_rate: float) -> float:
        """In cores."""
        return packet_rate * (self.per_packet + self.per_byte * size) / 1e9


# No interface helps: the kernel cuts each batch up, and hands the receiver one packet at a time.
SENDING = Cost(1200, 0.19)
SENDING_SINGLY = Cost(4340, 0.19)  # one packet a deadline
RECEIVING = Cost(1190, 0.01)


def needed(load: float) -> int:
    return max(math.ceil(load / MOST_LOAD), 1)


def largest_share(flows: int, workers: int) -> float:
    """Of equal flows, the share that the busiest worker has."""
    return math.ceil(flows / workers) / flows


def workers(loads: Sequence[float], cpus: int) -> int:
    """The fewest that carry flows of these loads, or else those that leave the busiest the least.

    Worker w of n has flows w, w + n, and so on.
    """

    def busiest(count: int) -> float:
        return max(MOST_LOAD, *(math.fsum(loads[first::count]) for first in range(count)))

    return min(range(1, min(len(loads), cpus) + 1), key=busiest)
