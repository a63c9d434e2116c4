"""When a drop counter rose, and which of its rises a step's packets can have caused.

Nothing here reads a clock or a counter. All times are seconds on one monotonic clock.
"""

from __future__ import annotations

import bisect
import itertools
import math
from typing import Callable, Hashable, Iterable, NamedTuple, Sequence

CACHE_SECONDS = 2.1  # ixgbe, the slowest driver known, updates its counters every 2 s
# A step is announced a little after its first packet, and its last is dropped a little later.
HEAD_SECONDS = 0.1
TAIL_SECONDS = 0.2
MOST_SPANS = 600
_BACKGROUND_SECONDS = 10.0  # how far before and after a step the background is measured
_LARGE_PART = 0.5  # a counter is worthless if its background explains this much of its rise


class Span(NamedTuple):
    """A counter rose by `drops` between the samples at `start` and `end`."""

    start: float
    end: float
    drops: int
    sent_after: float  # earlier than `start` by as long as the packets may have been queued


class Step(NamedTuple):
    """The times at which a step began and ended, and the margins around them."""

    opens: float
    begin: float
    end: float  # infinite while it runs
    closes: float
    next_opens: float


def with_margins(marks: Sequence[tuple[float, float]]) -> list[Step]:
    """Give each begin and end its margins, which stop short of the neighbouring steps."""
    ends = [-math.inf, *(end for _, end in marks)]
    opens = [min(max(begin - HEAD_SECONDS, last), begin) for (begin, _), last in zip(marks, ends)]
    return [
        Step(own, begin, end, max(min(end + TAIL_SECONDS, following), end), max(following, end))
        for (begin, end), own, following in zip(marks, opens, [*opens[1:], math.inf])
    ]


def _joined(spans: Iterable[Span], key: Callable[[Span], Hashable]) -> list[Span]:
    groups = (list(group) for _, group in itertools.groupby(spans, key))
    return [
        Span(
            group[0].start,
            group[-1].end,
            sum(span.drops for span in group),
            min(span.sent_after for span in group),
        )
        for group in groups
    ]


def coarsened(spans: Sequence[Span], most: int, borders: Sequence[float] = ()) -> list[Span]:
    """Join neighbours until about `most` are left, but never across one of the sorted borders."""
    if len(spans) <= most:
        return list(spans)
    first = spans[0].end
    width = (spans[-1].end - first) / most or 1.0

    def cell(span: Span) -> Hashable:
        return (
            min(int((span.end - first) / width), most - 1),
            bisect.bisect_right(borders, span.start),
            bisect.bisect_left(borders, span.end),
        )

    return _joined(spans, cell)


def reduced(spans: Sequence[Span], drops: int) -> list[Span]:
    """Take this many drops away, from each span in proportion to its own."""
    total = sum(span.drops for span in spans)
    if drops >= total:
        return []
    sums = itertools.accumulate((span.drops for span in spans), initial=0)
    kept = [so_far * (total - drops) // total for so_far in sums]
    return [span._replace(drops=b - a) for span, a, b in zip(spans, kept, kept[1:]) if b > a]


def _overlap(start: float, end: float, other_start: float, other_end: float) -> float:
    return max(min(end, other_end) - max(start, other_start), 0.0)


class History:
    """The rises of one counter during a run, in bounded memory."""

    def __init__(self, cached: bool) -> None:
        self._cached = cached
        self._spans: list[Span] = []
        self._most = 2 * MOST_SPANS

    def add(self, span: Span, steps: Sequence[Step]) -> None:
        self._spans.append(span)
        if len(self._spans) > self._most:
            self._spans = coarsened(self._spans, MOST_SPANS, sorted(itertools.chain(*steps)))
            self._most = len(self._spans) + MOST_SPANS

    def during(self, step: Step) -> list[Span]:
        """The spans that may hold drops of the step's packets."""
        return self._during(step, self._spans)

    def _during(self, step: Step, spans: Sequence[Span]) -> list[Span]:
        found = [span for span in spans if span.end > step.opens and span.sent_after < step.closes]
        if not self._cached:
            return found
        # One update after the step empties the driver's cache. Any further rise is not the step's.
        late = [span for span in spans if step.closes <= span.start < step.closes + CACHE_SECONDS]
        found += [max(late, key=lambda span: span.drops)] if late else []
        return found

    def total(self, step: Step) -> int:
        """The plain rise during the step. No drop is in the total of two steps."""
        return sum(span.drops for span in self.during(step) if span.end <= step.next_opens)

    def excuses(self, step: Step, steps: Sequence[Step], first: float, now: float) -> list[Span]:
        """The step's spans, less what the counter gains anyway while the stream is off.

        `first` and `now` are the times of the first and the latest sample.
        """
        own = self.during(step)
        if not own:
            return []
        before = self._off(max(step.opens - _BACKGROUND_SECONDS, first), step.opens, steps)
        after = self._off(step.closes, min(step.closes + _BACKGROUND_SECONDS, now), steps)
        both = (before[0] + after[0], before[1] + after[1])
        seconds = max(min(step.closes, now), own[-1].end) - min(step.opens, own[0].start)
        highest = max(_least_rate(*each) for each in (before, after, both))
        if highest * seconds >= _LARGE_PART * sum(span.drops for span in own):
            return []
        own = reduced(own, int(_least_rate(*both) * seconds))
        if self._cached:
            return [span._replace(sent_after=span.start - CACHE_SECONDS) for span in own]
        return own

    def _off(self, start: float, end: float, steps: Sequence[Step]) -> tuple[int, float]:
        """The drops between two times that no step can have caused, and the seconds they took."""
        if end <= start:
            return 0, 0.0
        spans = [span for span in self._spans if start < span.end and span.start < end]
        since = min([start, *(span.sent_after for span in spans)]) - CACHE_SECONDS
        until = spans[-1].end if spans else end
        steps = [step for step in steps if since <= step.closes and step.opens <= max(until, end)]
        ours = {span for step in steps for span in self._during(step, spans)}
        busy = sorted([*((s.opens, s.closes) for s in steps), *((s.start, s.end) for s in ours)])
        seconds, reached = end - start, start
        for low, high in busy:
            seconds -= _overlap(low, high, reached, end)
            reached = max(reached, high)
        # A span that reaches outside these times counts in proportion.
        drops = sum(
            span.drops * _overlap(span.start, span.end, start, end) / (span.end - span.start)
            for span in spans
            if span not in ours and span.end > span.start
        )
        return round(drops), seconds


def _least_rate(drops: int, seconds: float) -> float:
    """The rate that so many drops prove, at two standard deviations. A few strays prove none."""
    return max(drops - 2 * math.sqrt(drops), 0.0) / seconds if seconds > 0.01 else 0.0
