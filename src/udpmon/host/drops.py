"""Watches this host's interfaces during a run, for drops that may explain lost packets."""

from __future__ import annotations

import math
import time
from collections import deque
from typing import Callable, Iterable

from udpmon.host import history
from udpmon.host.backlogs import Backlogs
from udpmon.host.history import History, Span, Step
from udpmon.host.links import with_lower
from udpmon.host.queues import Queue
from udpmon.host.sampler import BUFFER_ERRORS, CHECKSUM_ERRORS, MIXED, Counter, Sample, Sampler
from udpmon.model.ports import PortEvidence, Rise

_REST_SECONDS = 1.0  # for how long a counter that rose is watched while the stream is off
_LONGEST_LINGER = history.TAIL_SECONDS + history.CACHE_SECONDS
# On a host with very many interfaces, samples are left out to keep their cost to this share.
_TIME_SHARE = 0.1
_LONGEST_GAP = 0.5


class DropWatch:
    """Samples every interface, because the one that a stream arrives on is known only later."""

    def __init__(
        self,
        sending: bool,
        read: Callable[[], Sample] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._sending = sending
        self._read = read or Sampler(sending)
        self._clock = clock
        self._watched: list[int] = []
        self._links = self._read().links
        self._first = self._latest = self._next_due = clock()
        self._histories: dict[Counter, History] = {}
        self._backlogs = Backlogs()
        self._queues: list[Queue] = []
        self._recent = deque([self._first], maxlen=16)  # the times of the last few samples
        self._earliest_begins: dict[int, float] = {}
        self._marks: dict[int, tuple[float, float]] = {}
        self._steps: dict[int, Step] = {}

    def watch(self, indexes: Iterable[int]) -> None:
        """Add interfaces that carry the stream. Their earlier drops count too."""
        self._watched = list(dict.fromkeys([*self._watched, *indexes]))

    def names(self) -> list[str]:
        """The watched interfaces' own names."""
        return [self._links[index].name for index in self._watched if index in self._links]

    def sample(self) -> None:
        """Read the counters. To be called about every 0.2 s."""
        if self._clock() >= self._next_due:
            self._sample()

    def begin(self, step: int) -> None:
        """Mark a step's first packet. Only the first call for a step counts."""
        if step not in self._marks:
            self._sample()
            self._mark(step, self._latest, math.inf)
            # If this process has just been held up, the step may have begun at any time since.
            opens = self._steps[step].opens
            earlier = (sampled for sampled in self._recent if sampled <= opens)
            self._earliest_begins[step] = max(earlier, default=self._recent[0])

    def end(self, step: int) -> None:
        """Mark a step's last packet."""
        self.begin(step)
        self._sample()
        self._mark(step, self._marks[step][0], self._latest)
        if self._sending:
            self._backlogs.end(step)

    def linger_seconds(self) -> float:
        """How much longer to go on sampling after the last step, until the evidence is final."""
        if not self._steps:
            return 0.0
        ports, steps = self._ports(), list(self._steps.values())
        last = list(self._steps.items())[-1]
        ended = min(steps[-1].end, self._latest)
        rose = {
            counter: spans[-1].end
            for counter, each in self._histories.items()
            if counter.interface in ports
            for step in steps
            if (spans := each.during(step))
        }
        physical = any(self._links[index].physical for index in ports if index in self._links)
        # Foreign frames may come in bursts, so rx_dropped is watched for as long as a cache is.
        if physical or any(counter.name == MIXED for counter in rose):
            wanted = _LONGEST_LINGER
        elif rose or ports & self._backlogs.stranded(*last).keys():
            wanted = min(max([ended, *rose.values()]) - ended + _REST_SECONDS, _LONGEST_LINGER)
        else:
            wanted = 0.0
        return max(ended + wanted - self._clock(), 0.0)

    def evidence(self, step: int) -> PortEvidence:
        """What is known so far about a step, which may still be running."""
        ports = self._ports()
        links = [self._links[index] for index in sorted(ports) if index in self._links]
        hidden = next((link.name for link in links if link.hidden_parent), None)
        if step not in self._steps:
            return PortEvidence(hidden_port=hidden)
        times, steps = self._steps[step], list(self._steps.values())
        histories = {c: each for c, each in self._histories.items() if c.interface in ports}
        totals = {counter: each.total(times) for counter, each in histories.items()}
        excuses = {
            counter: each.excuses(times, steps, self._first, self._latest)
            for counter, each in histories.items()
        }
        excused = {counter: sum(span.drops for span in spans) for counter, spans in excuses.items()}
        for counter, drops in _counted_twice(excused).items():
            excuses[counter] = history.reduced(excuses[counter], drops)
        for index, span in self._backlogs.stranded(step, times).items():
            if index in ports:
                excuses[Counter(index, "backlog")] = [span]
        peaks = self._backlogs.peaks(step) if self._sending else {}
        return PortEvidence(
            rises=self._rises({c: spans for c, spans in excuses.items() if spans}, step),
            total=sum(totals.values()) - sum(_counted_twice(totals).values()),
            backlog_bytes=sum(peaks.get(index, 0) for index in ports),
            checksum_errors=self._total(CHECKSUM_ERRORS, times),
            buffer_errors=self._total(BUFFER_ERRORS, times),
            hidden_port=hidden,
        )

    def _total(self, counter: Counter, step: Step) -> int:
        return self._histories[counter].total(step) if counter in self._histories else 0

    def _rises(self, excuses: dict[Counter, list[Span]], number: int) -> list[Rise]:
        """Put the spans on the step's own time axis. Even a late one overlaps its last packets."""
        step = self._steps[number]
        last_packets = min(step.end, self._latest) - history.HEAD_SECONDS
        rises = [
            Rise(
                counter=f"{self._links[counter.interface].name} {counter.name}",
                start=round(max(min(span.sent_after, last_packets) - step.begin, 0.0), 3),
                end=round(span.end - self._earliest_begins[number], 3),
                drops=span.drops,
            )
            for counter, spans in excuses.items()
            for span in history.coarsened(spans, max(history.MOST_SPANS // len(excuses), 1))
        ]
        return sorted(rises, key=lambda rise: (rise.end, rise.start))

    def _ports(self) -> set[int]:
        """The watched interfaces, and every other that their packets pass through."""
        ports = with_lower(self._watched, self._links)
        # A filter may divert arriving packets through the queue of an ifb device.
        filtered = any(queue.is_filter and queue.interface in ports for queue in self._queues)
        if filtered and not self._sending:
            ports |= {link.number for link in self._links.values() if link.kind == "ifb"}
        return ports & self._links.keys()

    def _mark(self, step: int, begin: float, end: float) -> None:
        self._marks[step] = (begin, end)
        self._steps = dict(zip(self._marks, history.with_margins(list(self._marks.values()))))

    def _sample(self) -> None:
        asked = self._clock()
        sample = self._read()
        start, now = self._latest, self._clock()
        self._latest, self._queues = now, sample.queues
        self._recent.append(now)
        self._forget_vanished(sample)
        self._backlogs.add(sample.queues, start, now, self._steps)
        sent_after = self._backlogs.sent_after
        steps = list(self._steps.values())
        for counter, drops in sample.gains.items():
            sent = sent_after.get(counter.interface, start) if counter.queued else start
            each = self._histories.setdefault(counter, History(counter.cached))
            each.add(Span(start, now, drops, sent), steps)
        self._next_due = now + min((now - asked) / _TIME_SHARE, _LONGEST_GAP)

    def _forget_vanished(self, sample: Sample) -> None:
        """Keep an interface that has gone only if the stream is known to have used it."""
        gone = self._links.keys() - sample.links.keys()
        if gone:
            gone -= self._ports()
            self._histories = {c: h for c, h in self._histories.items() if c.interface not in gone}
        kept = {index: link for index, link in self._links.items() if index not in gone}
        self._links = {**kept, **sample.links}


def _counted_twice(drops: dict[Counter, int]) -> dict[Counter, int]:
    """How many of each driver counter's drops a standard counter may already hold."""
    standard: dict[int, int] = {}
    for counter, count in drops.items():
        if counter.cached and not counter.repeated:
            standard[counter.interface] = standard.get(counter.interface, 0) + count
    twice = {}
    for counter, count in drops.items():
        if counter.repeated:
            twice[counter] = min(count, standard.get(counter.interface, 0))
            standard[counter.interface] = standard.get(counter.interface, 0) - twice[counter]
    return twice
