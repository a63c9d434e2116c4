"""The engine's histograms: their percentiles, and their form in a result."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Iterable, List, Mapping, Sequence, Tuple

from udpmon.base.jsonio import Json

Bins = List[Tuple[int, int]]  # each bin's largest value and count, in rising order
Edges = Tuple[float, float]


def joined(histograms: Iterable[Sequence[Sequence[int]]]) -> Bins:
    return sorted((largest, count) for histogram in histograms for largest, count in histogram)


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


def as_json(counts: Mapping[Edges, int], unit: int = 1) -> Json:
    edges = sorted(edges for edges, count in counts.items() if count)
    return {
        "low": [low / unit for low, _ in edges],
        "high": [high / unit for _, high in edges],
        "count": [counts[each] for each in edges],
    }


def _octave_edges(parts: int) -> Callable[[int], Edges]:
    """Bins that are each a few of the engine's: `parts` to an octave."""

    def edges(value: int) -> Edges:
        width = max((1 << value.bit_length()) // (2 * parts), 1)
        return value - value % width, value - value % width + width

    return edges


def logarithmic(bins: Bins, parts_per_octave: int, unit: int = 1) -> Json:
    edges = _octave_edges(parts_per_octave)
    counts: Counter[Edges] = Counter()
    for largest, count in bins:
        counts[edges(largest)] += count
    return as_json(counts, unit)


def of_gaps(flows: Sequence[Json]) -> tuple[Json, float | None]:
    """The histogram of the flows' gaps, and the centre of its fullest bin, in microseconds."""
    origin, width, top = (flows[0][key] for key in ("origin-ns", "width-ns", "top-ns"))
    shortest = min(gaps["min-ns"] for gaps in flows)
    longest = max(gaps["max-ns"] for gaps in flows)
    counts: Counter[Edges] = Counter()
    for gaps in flows:
        counts[min(shortest, 0), origin] += gaps["under"]
        counts[top, longest + 1] += gaps["over"]
        for index, count in gaps["bins"]:
            counts[origin + index * width, origin + (index + 1) * width] += count
    low, high = max(sorted(counts), key=lambda edges: counts[edges])
    # The outer bins may be of any width, and then their centres say nothing.
    return as_json(counts, 1000), None if high - low > width else (low + high) / 2000
