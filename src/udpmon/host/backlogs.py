"""How full the interfaces' queues are during each step, and how long packets wait in them."""

from __future__ import annotations

import math
from typing import Iterable, Mapping, NamedTuple

from udpmon.host.history import Span, Step
from udpmon.host.queues import Queue

# A receiver waits at least this long for the packets that are still queued when a step ends.
DRAIN_SECONDS = 0.5


class _Filling(NamedTuple):
    """What is known of a queue since it was last seen empty."""

    empty_at: float
    peak: int
    sent: int


class _Leftover(NamedTuple):
    """A queue as it was at the end of a step, and the bytes of that which it has yet to send."""

    queue: Queue
    sent_after: float
    unsent: int


class Backlogs:
    """Follows the queues from sample to sample. Each dictionary is by interface index."""

    def __init__(self) -> None:
        # The earliest that a packet dropped before the latest sample can have entered its queue.
        self.sent_after: dict[int, float] = {}
        self._queues: dict[int, Queue] = {}
        self._fillings: dict[int, _Filling] = {}
        self._peaks: dict[int, dict[int, int]] = {}  # first by step
        self._leftovers: dict[int, dict[int, _Leftover]] = {}  # first by step

    def add(
        self, queues: Iterable[Queue], start: float, now: float, steps: Mapping[int, Step]
    ) -> None:
        """Take in the sample at `now`. The one before it was at `start`."""
        self._queues = {queue.interface: queue for queue in queues if not queue.is_filter}
        self._estimate_waits(start, now)
        for number, step in steps.items():
            if step.end == math.inf:
                self._note_peaks(self._peaks.setdefault(number, {}))
            elif now <= step.end + DRAIN_SECONDS:
                self._note_draining(self._leftovers.get(number, {}))

    def end(self, step: int) -> None:
        """Note that the step's last packet was sent just before the latest sample."""
        self._leftovers[step] = {
            index: _Leftover(queue, self.sent_after[index], queue.backlog - queue.delayed)
            for index, queue in self._queues.items()
            if queue.backlog > queue.delayed
        }

    def peaks(self, step: int) -> dict[int, int]:
        """The largest backlogs during a step, in bytes, without what netem holds on purpose."""
        return self._peaks.get(step, {})

    def stranded(self, number: int, step: Step) -> dict[int, Span]:
        """The packets that were still queued when the receiver may have stopped waiting."""
        return {
            index: Span(step.end, step.end, packets, left.sent_after)
            for index, left in self._leftovers.get(number, {}).items()
            if (packets := math.ceil(left.queue.length * left.unsent / left.queue.backlog))
        }

    def _estimate_waits(self, start: float, now: float) -> None:
        before, self._fillings, self.sent_after = self._fillings, {}, {}
        for index, queue in self._queues.items():
            was = before.get(index, _Filling(start, 0, queue.sent))
            peak, drained = max(was.peak, queue.backlog), queue.sent - was.sent
            # Twice the time that the peak takes to drain, since a fair queue serves flows unevenly.
            wait = 2 * peak * (now - start) / drained if drained > 0 else math.inf
            self.sent_after[index] = max(start - wait, was.empty_at)
            since = (was.empty_at, peak) if queue.backlog else (now, 0)
            self._fillings[index] = _Filling(*since, queue.sent)

    def _note_peaks(self, peaks: dict[int, int]) -> None:
        for index, queue in self._queues.items():
            if queue.backlog - queue.delayed > peaks.get(index, 0):
                peaks[index] = queue.backlog - queue.delayed

    def _note_draining(self, leftovers: dict[int, _Leftover]) -> None:
        for index in leftovers.keys() & self._queues.keys():
            left, queue = leftovers[index], self._queues[index]
            unsent = left.queue.backlog - (queue.sent - left.queue.sent)
            leftovers[index] = left._replace(unsent=max(min(unsent, left.unsent, queue.backlog), 0))
