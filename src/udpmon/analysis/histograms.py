"""The engine's histograms: their percentiles, and their form in a result."""

from __future__ import annotations

from collections import Counter
from typing import Iterable, Mapping, Sequence, Tuple

from udpmon.model.observation import Bins, Gaps
from udpmon.model.result import Histogram

Edges = Tuple[float, float]


def joined(histograms: Iterable[Bins]) -> Bins:
    return sorted(each for histogram in histograms for each in histogram)


def total(bins: Bins) -> int:
    return sum(count for _, count in bins)


def percentile(bins: Bins, thousandths: int) -> int:
    """Nearest rank. It is exact, or at most 1/64 too high."""
    rank = max(-(-total(bins) * thousandths // 1000), 1)
    for largest, count in bins:
        rank -= count
        if rank <= 0:
            return largest
    raise ValueError("an empty histogram has no percentile")


def _histogram(counts: Mapping[Edges, int], unit: int) -> Histogram:
    edges = sorted(edges for edges, count in counts.items() if count)
    return Histogram(
        low=[low / unit for low, _ in edges],
        high=[high / unit for _, high in edges],
        count=[counts[each] for each in edges],
    )


def logarithmic(bins: Bins, parts_per_octave: int, unit: int = 1) -> Histogram | None:
    """Regroups the engine's fine bins into fewer."""
    counts: Counter[Edges] = Counter()
    for largest, count in bins:
        width = max((1 << largest.bit_length()) // (2 * parts_per_octave), 1)
        low = largest - largest % width
        counts[low, low + width] += count
    return _histogram(counts, unit) if bins else None


def of_gaps(flows: Sequence[Gaps]) -> tuple[Histogram | None, float | None]:
    """The histogram of the flows' gaps, and the centre of its fullest bin, in microseconds."""
    # Flows of different rates have different bins, which cannot be added.
    if flows[0].bins is None or len({(gaps.origin_ns, gaps.width_ns) for gaps in flows}) > 1:
        return None, None
    origin, width, top = flows[0].origin_ns, flows[0].width_ns, flows[0].top_ns
    shortest = min(gaps.min_ns for gaps in flows)
    longest = max(gaps.max_ns for gaps in flows)
    counts: Counter[Edges] = Counter()
    for gaps in flows:
        counts[min(shortest, 0), origin] += gaps.under
        counts[top, longest + 1] += gaps.over
        for index, count in gaps.bins or ():
            counts[origin + index * width, origin + (index + 1) * width] += count
    low, high = max(sorted(counts), key=lambda edges: counts[edges])
    # The outer bins may be of any width, and then their centres say nothing.
    return _histogram(counts, 1000), None if high - low > width else (low + high) / 2000
