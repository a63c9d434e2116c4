"""Plots of a run's histograms. Counts are on a log scale: the rare case is the one that hurts."""

from __future__ import annotations

from typing import NamedTuple

from matplotlib.axes import Axes

from udpmon.base.formatting import format_number, format_size
from udpmon.base.jsonio import Json, lookup
from udpmon.views.phrases import items
from udpmon.views.report.canvas import BLUE, INK, RED, logarithmic

_FLOOR = 0.6  # so that a bin holding 1 has a bar
_WIDEST_LINEAR_RANGE = 30  # the last bin's end over the fullest bin's
_MOST_BARS_COUNTED = 20


class Bin(NamedTuple):
    low: float
    high: float
    held: int


def gaps(axes: Axes, result: Json) -> None:
    bins = _bins(result["gaps"]["histogram"])
    even = _without_overflow_bins(bins)
    _bars(axes, even, BLUE, may_stretch=even == bins)
    width = max(even[-1].high - even[0].low, bins[-1].low - bins[0].high) / 25
    for each in sorted(set(bins) - set(even)):
        longer = each.low > even[0].low
        axes.bar(
            each.low + width if longer else each.high - width,
            each.held - _FLOOR,
            width,
            _FLOOR,
            color="white",
            edgecolor=BLUE,
            hatch="////",
            label=f"All longer, to {format_number(each.high)} µs" if longer else "All shorter",
        )
    _count_axis(axes, max(each.held for each in bins))
    axes.set(xlabel="Time between arrivals (µs)", ylabel="Packets")
    _mark(axes, _planned_spacing(result), "Planned spacing", "--")


def _planned_spacing(result: Json) -> float | None:
    """Of the packets whose gaps these are. In a run of steps, they are those of one step."""
    mean = result["gaps"].get("mean-us")
    parts = items(result, "steps") or [result]
    own = (part for part in parts if lookup(part, "gaps.mean-us") == mean)
    spacing: float | None = lookup(next(own, {}), "offered.spacing-us")
    return spacing


def delay(axes: Axes, result: Json) -> None:
    variation = result["delay-variation"]
    _bars(axes, _bins(variation["histogram"]), BLUE)
    axes.set(xlabel="Delay above the minimum (µs)", ylabel="Packets")
    _mark(axes, variation.get("median-us"), "Median", "--")
    _mark(axes, variation.get("p999-us"), "99.9 %", ":")


def loss_runs(axes: Axes, result: Json) -> None:
    _whole_numbers(axes, result["loss-pattern"]["histogram"], RED)
    axes.set(xlabel="Packets lost in a row", ylabel="Runs")


def reordering(axes: Axes, result: Json) -> None:
    _whole_numbers(axes, result["reordering"]["histogram"], BLUE)
    axes.set(xlabel="Extent (packets)", ylabel="Reordered packets")


def round_trips(axes: Axes, result: Json) -> None:
    smallest = min(timed_sizes(result), key=lambda size: size["packet-size"])
    _bars(axes, _bins(smallest["histogram"]), BLUE)
    axes.set(xlabel=f"Round trip of {format_size(smallest['packet-size'])} (µs)", ylabel="Requests")
    _mark(axes, smallest.get("median-us"), "Median", "--")
    _mark(axes, smallest.get("p99-us"), "99 %", ":")


def timed_sizes(result: Json) -> list[Json]:
    return [size for size in items(result, "latency") if any(lookup(size, "histogram.count") or ())]


def _bins(histogram: Json) -> list[Bin]:
    return list(map(Bin, histogram["low"], histogram["high"], histogram["count"]))


def _without_overflow_bins(bins: list[Bin]) -> list[Bin]:
    """The bins less those that collect all values beyond the range.

    Drawn to scale, such a bin would look like a plateau.
    """
    usual = min(each.high - each.low for each in bins)
    ends = (bins[0], bins[-1])
    return [
        each for each in bins if each not in ends or each.high - each.low <= 1.5 * usual
    ] or bins


def _bars(axes: Axes, bins: list[Bin], colour: str, may_stretch: bool = True) -> None:
    first, fullest = bins[0], max(bins, key=lambda each: each.held)
    # Use a log scale if a few long waits would squeeze everything else into the first pixel.
    stretched = (
        may_stretch and first.high > 0 and bins[-1].high > _WIDEST_LINEAR_RANGE * fullest.high
    )
    left = first.high / 2 if stretched and first.low <= 0 else first.low
    edges = [max(edge, left) for low, high, _ in bins for edge in (low, low, high, high)]
    heights = [height for _, _, count in bins for height in (_FLOOR, count, count, _FLOOR)]
    axes.fill_between(edges, heights, _FLOOR, color=colour, linewidth=0.7)
    if stretched:
        logarithmic(axes, "x")
    _count_axis(axes, fullest.held)


def _whole_numbers(axes: Axes, histogram: Json, colour: str) -> None:
    """A labelled bar for each bin, since runs and extents are counted in whole packets."""
    counts = histogram["count"]
    if len(counts) > _MOST_BARS_COUNTED:
        _bars(axes, _bins(histogram), colour)
        return
    names = [
        format_number(low) + ("" if high - low <= 1 else f"-{format_number(high - 1)}")
        for low, high in zip(histogram["low"], histogram["high"])
    ]
    places = range(len(counts))
    axes.bar(places, [count - _FLOOR for count in counts], 0.7, _FLOOR, color=colour)
    axes.set_xticks(places)
    crowded = len(names) * max(map(len, names)) > 45
    axes.set_xticklabels(names, rotation=45 if crowded else 0, ha="right" if crowded else "center")
    axes.set_xlim(-0.7, max(len(counts), 5) - 0.3)
    axes.grid(False, axis="x")
    _count_axis(axes, max(counts))


def _count_axis(axes: Axes, highest: int) -> None:
    axes.set_ylim(_FLOOR, max(highest * 2, 10))
    logarithmic(axes, "y")


def _mark(axes: Axes, value: float | None, label: str, style: str) -> None:
    if value:
        axes.axvline(value, color=INK, linestyle=style, linewidth=1, label=label, zorder=0.9)
